"""From summed scores to answers: one label or a set of them, either of which may be paths with levels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta

from textfs.model.blocks import TINY
from textfs.model.familiarity import Ceiling
from textfs.model.prediction import Candidate, Prediction
from textfs.model.promises import Cuts
from textfs.model.rules import KINDS, Fired
from textfs.settings import AnswerSettings

NO_TERMS, LOW_SCORE, UNFAMILIAR, RULED_OUT = -1, -2, -3, -4
REASONS = {NO_TERMS: "no-terms", LOW_SCORE: "low-score", UNFAMILIAR: "unfamiliar", RULED_OUT: "ruled-out"}
NO_RULE = 2**31 - 1

_SURE = 0.7  # what a label of a set needs in an unfamiliar text
_Number = Annotated[float, Meta(gt=-1e12, lt=1e12)]


@dataclass(frozen=True)
class Calibration:
    """softmax(-scale * gap ** power), where a gap is the distance below the best score, mixed with `floor` of chance.

    It never reorders the classes. The power lets one form fit log-likelihoods, margins and vote shares.
    """

    scale: Annotated[float, Meta(gt=0, lt=1e12)] = 1.0
    power: Annotated[float, Meta(gt=0, lt=10)] = 1.0
    floor: Annotated[float, Meta(ge=0, lt=1)] = 0.0

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(documents, classes) in and out."""
        odds = np.exp(-self.scale * (scores.max(axis=1, keepdims=True) - scores) ** self.power)
        return (1 - self.floor) * odds / odds.sum(axis=1, keepdims=True) + self.floor / scores.shape[1]

    def best_probability(self, scores: list[float]) -> float:
        """The same for the best class of one text, in a fifth of the time."""
        best = max(scores)
        odds = sum([math.exp(-self.scale * (best - score) ** self.power) for score in scores])
        return (1 - self.floor) / odds + self.floor / len(scores)


@dataclass(frozen=True)
class SetCalibration:
    """For label sets: sigmoid(slope * score - lag * (best score - score) + offset), and when a label is given.

    `offsets` and `thresholds` have an entry for each label, or one for all. Unless a set `may_be_empty`, a familiar
    text with no label over its threshold gets its best one, if that has the probability `least`.
    """

    slope: _Number = 1.0
    lag: _Number = 0.0
    offsets: tuple[_Number, ...] = (0.0,)
    thresholds: tuple[_Number, ...] = (0.5,)
    may_be_empty: bool = False
    least: _Number = 0.0

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(documents, labels) in and out."""
        odds = self.slope * scores - self.lag * (scores.max(axis=1, keepdims=True) - scores) + self.offsets
        return (1 + np.tanh(odds / 2)) / 2

    def chosen(self, probabilities: np.ndarray, is_familiar: np.ndarray | bool = True) -> np.ndarray:
        is_sure = np.reshape(is_familiar, (-1, 1)) | (probabilities >= _SURE)
        chosen = (probabilities > self.thresholds) & is_sure
        if not self.may_be_empty:
            is_empty = ~chosen.any(axis=1) & is_familiar & (probabilities.max(axis=1) >= self.least)
            chosen[is_empty, probabilities[is_empty].argmax(axis=1)] = True
        return chosen


def decide(scores: np.ndarray, rows: Any, calibration: Calibration | SetCalibration | None = None) -> np.ndarray:
    """The `decisions` of a bare scorer, for the `scores` of CSR `rows`. Without those, every document is answered."""
    if isinstance(calibration, SetCalibration):
        decisions = calibration.chosen(calibration.probabilities(scores)).astype(np.int8)
    else:
        decisions = scores.argmax(axis=1)
    if rows is not None:
        decisions[np.diff(rows.indptr) == 0] = NO_TERMS
    return decisions


class Level(NamedTuple):
    """Labels that are paths, cut to one depth; and for each label, its place among these names."""

    names: list[str]
    places: np.ndarray

    def summed(self, values: np.ndarray) -> np.ndarray:
        """(documents, labels) to (documents, names)."""
        return values @ np.eye(len(self.names))[self.places]


def levels_of(labels: Sequence[str], separator: Any) -> list[Level]:
    """From the top down to the labels themselves; none without a separator."""
    paths = [label.split(separator) for label in labels if separator]
    levels = []
    for depth in range(max(map(len, paths), default=0)):
        names, places = np.unique([separator.join(path[: depth + 1]) for path in paths], return_inverse=True)
        levels.append(Level(names.tolist(), places))
    return levels


class Evidence(NamedTuple):
    """What the blocks found, with an entry or a row for each text. `matched` counts the known terms and words."""

    scores: np.ndarray
    matched: np.ndarray
    familiarity: np.ndarray
    fired: Fired


@dataclass
class Verdicts:
    """What a head made of that. It fills them in step by step.

    `decisions` has each text's class, or a negative key of `REASONS`; for label sets, a row of 0 and 1, or of that key.
    `ruling` is the number of the rule that decided, or `NO_RULE`. The masks are (texts, labels): `chosen` has the
    labels before any is held back, `is_open` those that `--recall` may give, and `forced` those that a rule does.
    """

    scores: np.ndarray
    probabilities: np.ndarray
    fired: Fired
    decisions: np.ndarray
    ruling: np.ndarray
    is_open: np.ndarray
    forced: np.ndarray
    chosen: Any = None


@dataclass(frozen=True)
class Head(ABC):
    """`shares` are the probabilities of a text with no term."""

    labels: list[str]
    calibration: Any
    shares: np.ndarray
    ceiling: Ceiling
    levels: list[Level]
    level_separator: str | None

    gives_sets: ClassVar[bool]

    def settle(self, evidence: Evidence, wanted: AnswerSettings, cuts: Cuts) -> Verdicts:
        """First the hints, then calibration and the ceiling, then the other rules, and last the options."""
        scores, matched, familiarity, fired = evidence
        is_bare, has_rules = matched == 0, len(fired.rows)
        favoured = barred = np.zeros(scores.shape, bool)
        if has_rules:
            # For each kind, text and label, the first such rule that fired.
            _, always, never = firsts = np.full((len(KINDS), *scores.shape), NO_RULE, np.int32)
            np.minimum.at(firsts, (fired.kinds, fired.rows, fired.labels), fired.numbers)
            np.add.at(scores, (fired.rows, fired.labels), fired.weights)
            is_bare[fired.rows[fired.weights > 0]] = False
            favoured, barred = always < NO_RULE, never < NO_RULE
        probabilities = self.calibration.probabilities(scores)
        if np.count_nonzero(familiarity < self.ceiling.familiarities[-1]):
            # Each row moves towards `rest` until it fits under the ceiling, so its labels keep their order.
            best, rest = probabilities.max(axis=1), 0 if self.gives_sets else 1 / len(self.labels)
            share = np.maximum(best - self.ceiling.at(familiarity), 0) / np.maximum(best - rest, 1e-12)
            probabilities += share[:, None] * (rest - probabilities)
        refusals = UNFAMILIAR * (familiarity < wanted.min_familiarity)
        if np.count_nonzero(is_bare):
            scores[is_bare] = probabilities[is_bare] = self.shares
            refusals[is_bare] = NO_TERMS
        is_open, ruling = (refusals == 0)[:, None] & ~barred, np.full(len(scores), NO_RULE)
        verdicts = Verdicts(scores, probabilities, fired, refusals, ruling, is_open, favoured & ~barred)
        unbarred = self._choose(verdicts, favoured, barred, familiarity, cuts)
        if has_rules:
            giving = always.min(axis=1, initial=NO_RULE, where=verdicts.chosen & verdicts.forced)
            verdicts.ruling = np.where(giving < NO_RULE, giving, never.min(axis=1, initial=NO_RULE, where=unbarred))
        return verdicts

    @abstractmethod
    def _choose(
        self, verdicts: Verdicts, favoured: np.ndarray, barred: np.ndarray, familiarity: np.ndarray, cuts: Cuts
    ) -> Any:
        """Fill in `chosen` and the `decisions`, which come as refusals or 0. It returns the labels but for `never`."""

    @abstractmethod
    def complete(
        self, prediction: Prediction, verdicts: Verdicts, row: int, wanted: AnswerSettings
    ) -> tuple[list[int], int | None] | None:
        """All but the explanation, for which it returns the labels and their rival."""

    def _candidates(self, chances: np.ndarray, numbers: Any) -> tuple[Candidate, ...]:
        return tuple(Candidate(self.labels[number], float(chances[number])) for number in numbers)

    def _parent(self, chances: np.ndarray, label: int, wanted: AnswerSettings) -> Candidate | None:
        """The nearest ancestor that reaches the threshold. There is no record of how precise a parent is."""
        for names, places in () if wanted.precision else self.levels[-2::-1]:
            below = chances[places == places[label]]
            score = float(1 - np.prod(1 - below) if self.gives_sets else below.sum())
            if score >= wanted.threshold:
                return Candidate(names[places[label]], min(score, 1.0))
        return None


class OneLabelHead(Head):
    gives_sets = False

    def _choose(
        self, verdicts: Verdicts, favoured: np.ndarray, barred: np.ndarray, familiarity: np.ndarray, cuts: Cuts
    ) -> Any:
        scores, probabilities, refusals = verdicts.scores, verdicts.probabilities, verdicts.decisions
        texts, labels, unbarred = np.arange(len(scores)), np.arange(len(self.labels)), None
        if len(verdicts.fired.rows):  # the labels that the rules leave, if they leave any, share the probability
            unbarred = labels == np.where(_or_else(favoured, True), scores, -np.inf).argmax(axis=1, keepdims=True)
            allowed, ruled = _or_else(verdicts.forced, _or_else(~barred, True)), (favoured | barred).any(axis=1)
            left = np.maximum(probabilities[ruled], TINY) * allowed[ruled]
            probabilities[ruled], scores[~allowed] = left / left.sum(axis=1, keepdims=True), -np.inf
            verdicts.is_open &= allowed
            refusals[verdicts.forced.any(axis=1)] = 0
            refusals[barred.all(axis=1)] = RULED_OUT
            unbarred[refusals == NO_TERMS] = False
        best = scores.argmax(axis=1)
        is_low = probabilities[texts, best] < cuts.least[best]
        if np.count_nonzero(is_low):
            refusals[is_low & (refusals == 0) & ~verdicts.forced[texts, best]] = LOW_SCORE
        for label, cut in reversed(cuts.recalled.items()):  # so the first one wins
            is_recalled = verdicts.is_open[:, label] & (probabilities[:, label] >= cut)
            best[is_recalled], refusals[is_recalled] = label, 0
        verdicts.chosen = labels == best[:, None]
        verdicts.decisions = np.where(refusals, refusals, best)
        return unbarred

    def complete(
        self, prediction: Prediction, verdicts: Verdicts, row: int, wanted: AnswerSettings
    ) -> tuple[list[int], int | None] | None:
        decision, chances = int(verdicts.decisions[row]), verdicts.probabilities[row]
        if decision < 0:
            prediction.label, prediction.reason = None, REASONS[decision]
        if decision in (NO_TERMS, RULED_OUT):
            prediction.score = None
            return None
        ranking, given = (-verdicts.scores[row]).argsort(stable=True).tolist(), int(verdicts.chosen[row].argmax())
        prediction.top = self._candidates(chances, ranking[: wanted.top or 0])
        parent = self._parent(chances, given, wanted) if decision == LOW_SCORE else None
        if parent:
            (prediction.label, prediction.score), prediction.reason = parent, None
        return [given], ranking[1] if given == ranking[0] else ranking[0]


def _or_else(mask: np.ndarray, other: Any) -> np.ndarray:
    """The rows of `mask`, and of `other` where those are empty."""
    return np.where(mask.any(axis=1, keepdims=True), mask, other)


class LabelSetHead(Head):
    """Each label is decided apart, and a rule touches only its own."""

    gives_sets = True

    def _choose(
        self, verdicts: Verdicts, favoured: np.ndarray, barred: np.ndarray, familiarity: np.ndarray, cuts: Cuts
    ) -> Any:
        probabilities, refusals = verdicts.probabilities, verdicts.decisions[:, None]
        is_familiar = familiarity >= self.ceiling.familiarities[-2]
        unbarred = self.calibration.chosen(probabilities, is_familiar) & (refusals == 0)
        probabilities[verdicts.forced], probabilities[barred] = 1, 0
        sure = verdicts.forced.copy()
        for label, cut in cuts.recalled.items():
            sure[:, label] |= verdicts.is_open[:, label] & (probabilities[:, label] >= cut)
        verdicts.chosen = (unbarred & ~barred) | sure
        given = sure | (verdicts.chosen & (probabilities >= cuts.least))
        verdicts.decisions = np.where(given.any(axis=1, keepdims=True), given, refusals).astype(np.int8)
        return unbarred

    def complete(
        self, prediction: Prediction, verdicts: Verdicts, row: int, wanted: AnswerSettings
    ) -> tuple[list[int], int | None] | None:
        decisions, chances, chosen = verdicts.decisions[row], verdicts.probabilities[row], verdicts.chosen[row]
        ranking = (-chances).argsort(stable=True)
        given: dict[str, tuple[Candidate, int]] = {}
        for number in ranking[chosen[ranking]].tolist():
            if decisions[number]:
                given.setdefault(self.labels[number], (self._candidates(chances, [number])[0], number))
                continue
            parent = self._parent(chances, number, wanted)  # it stands in for a label under its threshold
            if parent and not any(label.startswith(f"{parent.label}{self.level_separator}") for label in given):
                given.setdefault(parent.label, (parent, number))
        answers = dict(sorted(given.values(), key=lambda each: -each[0].score))
        prediction.labels = tuple(answers)
        prediction.label, prediction.score = next(iter(answers), (None, float(chances.max())))
        if not answers:
            is_ruled_out = prediction.rule and not chosen.any()
            prediction.reason = REASONS[decisions[0] or (RULED_OUT if is_ruled_out else LOW_SCORE)]
        if decisions[0] == NO_TERMS:
            prediction.score = None
            return None
        prediction.top = self._candidates(chances, ranking[: wanted.top or 0])
        return list(answers.values()), None
