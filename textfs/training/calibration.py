"""Learn from held-out training folds how often a given lead over the other classes is right."""

from dataclasses import astuple, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from textfs.model.heads import Calibration, SetCalibration
from textfs.text.targets import as_classes
from textfs.training.metrics import micro_f1

_LEVELS = np.linspace(0, 1, 6)[:, None]
_SINGLE_CLASSES = 100
_THRESHOLDS = sorted(np.linspace(0.05, 0.9, 18).round(2).tolist(), key=lambda each: abs(each - 0.5))
_TRUSTED_POSITIVES = 200
_LEAST_ANSWER = 0.1
_CLEAR = 0.003
_START, _PULLS = np.log([3, 1, 0.01]), np.array([0.3, 1, 0])  # for the steepness, the power and the floor


def spread(scores: np.ndarray) -> float:
    """How far apart the classes' scores usually are."""
    return float((scores - scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else scores).std()) or 1.0


def uncalibrated(y: np.ndarray) -> SetCalibration:
    """The labels with a score above 0, and at least one unless a twentieth of the sets `y` are empty."""
    return SetCalibration(may_be_empty=bool(np.mean(y.any(axis=1)) < 0.95))


def calibrate(scores: np.ndarray, y: np.ndarray, rows: np.ndarray) -> Calibration | SetCalibration:
    """`scores` are those of the held-out `rows`."""
    if y.ndim == 2:
        return fit_set_calibration(scores, y[rows]) if len(rows) else replace(uncalibrated(y), least=_LEAST_ANSWER)
    return fit_calibration(scores, y[rows])


def fit_calibration(scores: np.ndarray, y: np.ndarray, most: np.ndarray | float = 1.0) -> Calibration:
    """Fit to held-out `scores` (documents, classes) and their true classes, by the likelihood of the best guess.

    `most` is the probability that each document's is then lowered to, if it is higher.
    """
    if not len(y):
        return Calibration()
    best, classes = scores.argmax(axis=1), scores.shape[1]
    # Far down the ranking, classes are taken in groups at their mean gap, so that thousands cost no more than 200.
    starts = np.unique(np.r_[: min(classes, _SINGLE_CLASSES), np.geomspace(1, classes, 200)[:-1].astype(int) - 1])
    widths = np.diff(starts, append=classes)
    gaps = np.add.reduceat(np.sort(scores.max(axis=1, keepdims=True) - scores), starts, axis=1) / widths
    # As in Platt scaling, a few right answers are not taken for certainty.
    right = np.where(best == y, (len(y) + 1) / (len(y) + 2), 1 / (len(y) + 2) / scores.shape[1])
    typical_gap = max(float(np.mean(scores.max(axis=1) - scores.mean(axis=1))), 1e-3)

    def candidate(point: np.ndarray) -> Calibration:
        steepness, power, floor = np.exp(point).tolist()
        return Calibration(steepness / typical_gap**power, power, floor)

    def loss(point: np.ndarray) -> float:
        scale, power, floor = astuple(candidate(point))
        confidence = (1 - floor) / (np.exp(-scale * gaps**power) @ widths) + floor / classes
        confidence = np.minimum(confidence, most)
        likelihood = right * np.log(confidence) + (1 - right) * np.log1p(-confidence)
        # The likelihood hardly minds a curve that is too high in one range and too low in the next. A user does.
        nearness = np.maximum(1 - np.abs(confidence - _LEVELS) / _LEVELS[1], 0)
        misfit = np.square(nearness @ (confidence - right)) / (nearness @ (confidence * (1 - confidence)) + 1)
        # With little evidence the curve stays near its start, or a few easy documents would make any lead look sure.
        return float(misfit.sum() / 2 - likelihood.sum() + _PULLS @ (point - _START) ** 2)

    bounds = np.log([(1e-2, 1e2), (0.25, 2), (1e-4, 0.99)])
    return candidate(minimize(loss, _START, method="L-BFGS-B", bounds=bounds).x.round(4))


def fit_set_calibration(scores: np.ndarray, y: np.ndarray) -> SetCalibration:
    """Fit to held-out `scores` and label sets. What a label has of its own is drawn towards what all have.

    For the thresholds a document counts once for each of its labels, or the many with one would outvote second labels.
    """
    rows = as_classes(y)[0]
    # Where every document has a label, an empty answer is never right.
    emptiness = (False,) if y.any(axis=1).all() else (True, False)
    rules = [
        (replace(fitted, thresholds=(threshold,), may_be_empty=empty), probabilities)
        for fitted in (_fit_sigmoid(scores, y, most_lag) for most_lag in (0, None))
        for probabilities in [fitted.probabilities(scores[rows])]
        for empty in emptiness
        for threshold in _THRESHOLDS
    ]
    y = y[rows]
    # A lag gives truer probabilities, so it is only given up for clearly better answers.
    best, probabilities = max(rules, key=lambda rule: micro_f1(y, rule[0].chosen(rule[1])) + _CLEAR * (rule[0].lag > 0))
    is_forced = replace(best, thresholds=(1.0,)).chosen(probabilities)
    thresholds = []
    for truth, chances in zip(y.T[:, :, None], (probabilities + is_forced).T[:, :, None], strict=True):
        own = max((*best.thresholds, *_THRESHOLDS), key=lambda each: micro_f1(truth, chances > each))
        trust = int(truth.sum()) / (int(truth.sum()) + _TRUSTED_POSITIVES)
        thresholds.append(round(trust * own + (1 - trust) * best.thresholds[0], 4))
    return replace(best, thresholds=tuple(thresholds), least=_LEAST_ANSWER)


def _fit_sigmoid(scores: np.ndarray, y: np.ndarray, most_lag: float | None) -> SetCalibration:
    unit = float(scores.std()) or 1.0
    features = np.stack([scores, scores - scores.max(axis=1, keepdims=True)]) / unit

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, shared, own = point[:2], point[2], point[3:]
        odds = np.tensordot(slopes, features, 1) + shared + own
        errors, penalties = expit(odds) - y, np.r_[0.1, 0.1, 0.1, np.full(len(own), 2.0)] * point
        gradient = np.r_[np.tensordot(features, errors), errors.sum(), errors.sum(axis=0)] + penalties
        return float(np.sum(np.logaddexp(0, odds) - y * odds) + penalties @ point / 2), gradient

    bounds = [(1e-3, None), (0, most_lag), *[(None, None)] * (1 + y.shape[1])]
    point = minimize(loss, np.r_[1, np.zeros(2 + y.shape[1])], jac=True, method="L-BFGS-B", bounds=bounds).x.round(4)
    return SetCalibration(float(point[0] / unit), float(point[1] / unit), tuple((point[2] + point[3:]).tolist()))
