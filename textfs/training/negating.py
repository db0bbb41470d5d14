"""Whether negation turns a word's sense in this corpus. It does in reviews, and seldom in news."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from textfs.model.model import Model
from textfs.model.scorers import LinearScorer
from textfs.text.tallying import TermCounts
from textfs.text.targets import class_members

STRENGTH = 1.25
_MOST_CLASSES = 5  # opposites or grades; among more, no class is the opposite of another
_FOLDS = 5
_STANDARD_ERRORS = 1.5


def learn_negation(model: Model, counted: TermCounts, y: np.ndarray) -> float:
    """`STRENGTH` if, in cross-validation, it clearly makes naive Bayes surer of the right classes; else 0."""
    is_readable = model.text.features == "readable" and isinstance(model.scorer, LinearScorer)
    if not is_readable or y.ndim == 2 or len(model.labels) > _MOST_CLASSES:
        return 0.0
    shape = len(y), len(model.terms)
    both = [sparse.csr_array(tuple(rows), shape) for rows in replace(model, negation=STRENGTH).vectors(counted)]
    scores, folds = np.zeros((2, len(y), len(model.labels))), np.arange(len(y)) * _FOLDS // len(y)
    for fold in range(_FOLDS):
        sums = (class_members(y, 1.0 * (folds != fold)) @ both[0]).toarray() + 2 * both[0].data.mean()
        for own, X in zip(scores, both, strict=True):
            own[folds == fold] = X[folds == fold] @ np.log(sums / sums.sum(axis=1, keepdims=True)).T
    gains = _log_likelihoods(scores[1], y) - _log_likelihoods(scores[0], y)
    return STRENGTH * bool(gains.sum() > _STANDARD_ERRORS * np.linalg.norm(gains) + 1e-3)


def _log_likelihoods(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of each document, at the best scale, since naive Bayes is overconfident."""

    def at(scale: float) -> np.ndarray:
        return log_softmax(scale * scores + np.log(np.bincount(y)), axis=1)[np.arange(len(y)), y]

    return at(minimize_scalar(lambda scale: -at(scale).sum(), bounds=(0, 20), method="bounded").x)
