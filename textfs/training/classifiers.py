"""Fit a classifier, and keep only its arrays."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from textfs.model.scorers import LinearScorer, NeighborScorer, Scorer
from textfs.selection.rfe import fit_svm
from textfs.settings import TrainSettings


def fit_scorer(X: sparse.csr_array, y: np.ndarray, settings: TrainSettings, ids: Sequence[str] = ()) -> Scorer:
    """`X` holds unit rows, and `y` class numbers from 0, each in use. Only KNN keeps `ids`."""
    classes = int(y.max()) + 1
    if settings.classifier == "knn":
        return NeighborScorer(X.data, X.indices, X.indptr, y, list(ids), settings.neighbors, X.shape[1], classes)
    if settings.classifier == "nb":
        weights, bias = _naive_bayes(X, y, classes, settings.nb_alpha)
    else:
        weights, bias = _svm(X, y, settings)
    return LinearScorer(np.ascontiguousarray(weights.T, np.float32), bias.astype(np.float32))


def _naive_bayes(X: sparse.csr_array, y: np.ndarray, classes: int, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    members = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y)))), shape=(classes, len(y)))
    sums = (members @ X).toarray() + alpha
    return np.log(sums / sums.sum(axis=1, keepdims=True)), np.log(np.bincount(y) / len(y))


def _svm(X: sparse.csr_array, y: np.ndarray, settings: TrainSettings) -> tuple[np.ndarray, np.ndarray]:
    svm = fit_svm(X, y, settings.svm_c, settings.seed)
    if len(svm.classes_) == 2:
        return np.vstack([-svm.coef_, svm.coef_]), np.concatenate([-svm.intercept_, svm.intercept_])
    return svm.coef_, svm.intercept_
