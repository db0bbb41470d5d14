"""Learn from held-out training folds how often a given lead over the other classes is right."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from textfs.model.calibration import Calibration
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.held_out import out_of_fold
from textfs.training.selecting import plain

_FOLDS = 5
_ENOUGH_DOCUMENTS = 3000
_QUICK_SELECTORS = ("none", "df", "mi", "chi2", "ig", "ig-balanced")


def calibrate(corpus: CountedCorpus, y: np.ndarray, settings: TrainSettings, terms: int) -> Calibration:
    """Each fold selects its own terms, since scores on documents that chose the terms are overconfident.

    A slow selector is stood in for by a ranking with as many terms.
    """
    if settings.selector_params.get("k", 0) is None:  # with nothing to eliminate, rfe is the search's pre-selection
        settings = replace(plain(settings, "rfe", terms), pool=terms)
    else:
        selector = settings.selector if settings.selector in _QUICK_SELECTORS else "ig-balanced"
        settings = plain(settings, selector, None if selector == "none" else terms)
    rows, scores = out_of_fold(corpus, y, settings, _FOLDS, "Calibrating scores", _ENOUGH_DOCUMENTS)
    return fit_calibration(scores, y[rows])


def fit_calibration(scores: np.ndarray, y: np.ndarray) -> Calibration:
    """Fit to held-out `scores` (documents, classes) and their true classes, by the likelihood of the best guess."""
    if not len(y):
        return Calibration()
    rows = np.arange(len(y))
    best = scores.argmax(axis=1)
    # As in Platt scaling, a few right answers are not taken for certainty.
    right = np.where(best == y, (len(y) + 1) / (len(y) + 2), 1 / (len(y) + 2) / scores.shape[1])
    typical_gap = max(float(np.mean(scores.max(axis=1) - scores.mean(axis=1))), 1e-3)

    def candidate(point: np.ndarray) -> Calibration:
        steepness, power, floor = np.exp(point).tolist()
        return Calibration(steepness / typical_gap**power, power, floor)

    def loss(point: np.ndarray) -> float:
        probabilities = candidate(point).probabilities(scores)
        confidence = probabilities[rows, best]
        likelihood = right * np.log(confidence) + (1 - right) * np.log1p(-confidence)
        return float(-likelihood.sum() + point[1] ** 2)  # with little evidence, the power stays near 1

    bounds = np.log([(1e-2, 1e2), (0.25, 2), (1e-4, 0.99)])
    return candidate(minimize(loss, np.log([3, 1, 0.01]), method="L-BFGS-B", bounds=bounds).x.round(4))
