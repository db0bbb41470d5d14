"""Class scores to probabilities."""

from dataclasses import dataclass

import numpy as np

SCORE_DECIMALS = 10  # so that the order of a sum, which depends on the rest of the batch, does not show
SURE = 0.7  # what a label of a set needs in an unfamiliar text


@dataclass(frozen=True)
class Calibration:
    """softmax(-scale * gap ** power), where a gap is the distance below the best score, mixed with `floor` of chance.

    It never reorders the classes. The power lets one form fit log-likelihoods, margins and vote shares.
    """

    scale: float = 1.0
    power: float = 1.0
    floor: float = 0.0

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(documents, classes) in and out."""
        odds = np.exp(-self.scale * (scores.max(axis=1, keepdims=True) - scores) ** self.power)
        return (1 - self.floor) * odds / odds.sum(axis=1, keepdims=True) + self.floor / scores.shape[1]


@dataclass(frozen=True)
class SetCalibration:
    """For label sets: sigmoid(slope * score - lag * (best score - score) + offset), and when a label is given.

    `offsets` and `thresholds` have an entry for each label, or one for all. Unless a set `may_be_empty`, a familiar
    text with no label over its threshold gets its best one, if that has the probability `least`.
    """

    slope: float = 1.0
    lag: float = 0.0
    offsets: tuple[float, ...] = (0.0,)
    thresholds: tuple[float, ...] = (0.5,)
    may_be_empty: bool = False
    least: float = 0.0

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(documents, labels) in and out."""
        odds = self.slope * scores - self.lag * (scores.max(axis=1, keepdims=True) - scores) + self.offsets
        return (1 + np.tanh(odds / 2)) / 2

    def chosen(self, probabilities: np.ndarray, is_familiar: np.ndarray | bool = True) -> np.ndarray:
        is_sure = np.reshape(is_familiar, (-1, 1)) | (probabilities >= SURE)
        chosen = (probabilities > self.thresholds) & is_sure
        if not self.may_be_empty:
            bare = np.flatnonzero(~chosen.any(axis=1) & is_familiar & (probabilities.max(axis=1) >= self.least))
            chosen[bare, probabilities[bare].argmax(axis=1)] = True
        return chosen
