"""Class scores to probabilities."""

from dataclasses import dataclass

import numpy as np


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
