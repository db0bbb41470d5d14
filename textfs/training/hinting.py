"""How far each hint pushes: hard at first, and less for every held-out document that says otherwise."""

from bisect import bisect_left
from functools import cache

import numpy as np

from textfs.model.calibration import Calibration, SetCalibration
from textfs.model.decision import decide
from textfs.model.model import Model
from textfs.model.rules import HINT, Rule
from textfs.text.tallying import TermCounts

_WON_SHARE = 0.75
_STUBBORNNESS = 5.0  # nats of evidence that it takes to give a hint up
_SHARES = np.linspace(1, 0, 21)
_MOST_TEXTS = 500


def weighed_rules(model: Model, counted: TermCounts, scores: np.ndarray, y: np.ndarray) -> list[Rule]:
    """The model's rules, with the hints' weights. `scores` and `y` are of the held-out documents in `counted`."""
    rules, hints = list(model.user_rules), model.rule_table.fired(counted).of_kind(HINT)
    full_weight = cache(lambda label: _full_weight(model.calibration, scores, label))
    for number, rule in enumerate(rules):
        if rule.rule == HINT:
            rows, label = hints.rows[hints.numbers == number], model.labels.index(rule.label)
            weights, merits = _SHARES * full_weight(label), -_STUBBORNNESS * (1 - _SHARES) ** 2
            if len(rows):
                merits += [_likelihood(model.calibration, _pushed(scores[rows], label, w), y[rows]) for w in weights]
            rules[number] = rule._replace(weight=float(f"{weights[merits.argmax()]:.4g}"))
    return rules


def _pushed(scores: np.ndarray, label: int, weight: float) -> np.ndarray:
    return scores + weight * (np.arange(scores.shape[1]) == label)


def _full_weight(calibration: Calibration | SetCalibration, scores: np.ndarray, label: int) -> float:
    """The least that wins three in four of the texts that lack the label. So it suits any classifier's scale."""

    def is_given(scores: np.ndarray) -> np.ndarray:
        decided = decide(scores, None, calibration)
        return decided[:, label] > 0 if decided.ndim == 2 else decided == label

    unit, others = float(np.ptp(scores, axis=1).mean()) or 1.0, scores[~is_given(scores)]
    if not len(others := others[:: len(others) // _MOST_TEXTS + 1]):
        return unit
    weights = (unit * np.geomspace(0.01, 100, 200)).tolist()
    is_enough = lambda weight: is_given(_pushed(others, label, weight)).mean() >= _WON_SHARE  # noqa: E731
    return weights[bisect_left(weights, True, hi=len(weights) - 1, key=is_enough)]


def _likelihood(calibration: Calibration | SetCalibration, scores: np.ndarray, y: np.ndarray) -> float:
    chances = calibration.probabilities(scores)
    right = np.where(y, chances, 1 - chances) if y.ndim == 2 else chances[np.arange(len(y)), y]
    return float(np.log(np.maximum(right, 1e-9)).sum())
