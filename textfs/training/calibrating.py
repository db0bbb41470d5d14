"""Learn from held-out training folds how often a given lead over the other classes is right."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from textfs.errors import CorpusError
from textfs.model.calibration import Calibration
from textfs.progress import Observer, observing, stage
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.classifiers import fit_scorer
from textfs.training.folds import stratified_folds
from textfs.training.selecting import choose_terms

_FOLDS = 5
_ENOUGH_DOCUMENTS = 1500
_QUICK_SELECTORS = ("none", "df", "mi", "chi2", "ig", "ig-balanced")


def calibrate(corpus: CountedCorpus, y: np.ndarray, settings: TrainSettings, terms: int) -> Calibration:
    """Each fold selects its own terms, since scores on documents that chose the terms are overconfident.

    A slow selector is stood in for by `ig-balanced` with as many terms.
    """
    selector = settings.selector if settings.selector in _QUICK_SELECTORS else "ig-balanced"
    settings = replace(
        settings,
        selector=selector,
        terms=None if selector == "none" else terms,
        pool=None,
        selector_params={},
        ensemble=None,
        sample_weights=False,
    )
    scores, truth = [np.empty((0, y.max() + 1))], [y[:0]]
    with stage("Calibrating scores"), observing(Observer()):
        for train, test in stratified_folds(corpus, _FOLDS, settings.seed):
            counts = corpus.counts[train]
            if sum(map(len, truth)) >= _ENOUGH_DOCUMENTS:
                break
            if len(np.unique(y[train])) <= y.max():
                continue
            try:
                space = choose_terms(counts, y[train], settings).space
            except CorpusError:  # in a tiny corpus, a fold can be left with no term
                continue
            scorer = fit_scorer(space.vectors(counts), y[train], settings)
            held_out = space.vectors(corpus.counts[test])
            answered = np.diff(held_out.indptr) > 0
            scores.append(scorer.scores(held_out)[answered])
            truth.append(y[test][answered])
    return fit_calibration(np.concatenate(scores), np.concatenate(truth))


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
