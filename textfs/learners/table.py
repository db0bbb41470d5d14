"""The classifiers: one record each. A fit takes unit rows and class numbers from 0, and keeps only arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from textfs.model.scorers import LinearScorer, NeighborScorer, Scorer
from textfs.runtime.progress import stage
from textfs.settings import TrainSettings, require_choice
from textfs.text.targets import as_classes, class_members


class Classifier(NamedTuple):
    """`--auto` walks the setting `parameter` along `grid`. A search judges its terms by the `fitness` of that name."""

    fit: Callable[[Any, np.ndarray, TrainSettings], Scorer]
    parameter: str
    grid: tuple[float, ...]
    fitness: str
    fit_soft: Callable[[Any, np.ndarray, TrainSettings], Scorer] | None = None
    """Takes probabilities (documents, classes). A classifier without it learns the likeliest class."""


def _linear(weights: np.ndarray, bias: np.ndarray) -> LinearScorer:
    return LinearScorer(np.ascontiguousarray(weights, np.float32), bias.astype(np.float32))


def _naive_bayes(X: Any, y: np.ndarray, settings: TrainSettings) -> Scorer:
    members = class_members(y, np.ones(len(y)))
    sums = (members @ X).toarray() + settings.nb_alpha
    return _linear(np.log(sums / sums.sum(axis=1, keepdims=True)).T, np.log(members.sum(axis=1) / len(y)))


def _weighted_bayes(X: Any, y: np.ndarray, settings: TrainSettings) -> Scorer:
    from textfs.learners.weighted_bayes import fit_weighted_bayes

    return _linear(*fit_weighted_bayes(X, y, settings.smoothing))


def _soft_bayes(X: Any, y: np.ndarray, settings: TrainSettings) -> Scorer:
    from textfs.learners.soft_labels import fit_soft_bayes

    return _linear(*fit_soft_bayes(X, y, settings.smoothing))


def _neighbors(X: Any, y: np.ndarray, settings: TrainSettings) -> Scorer:
    if y.ndim == 2:
        rows, targets = as_classes(y)
        X = X[rows]
        return NeighborScorer(
            X.data, X.indices, X.indptr, targets, [], settings.neighbors, X.shape[1], y.shape[1], True
        )
    return NeighborScorer(X.data, X.indices, X.indptr, y, [], settings.neighbors, X.shape[1], int(y.max()) + 1)


def _svm(X: Any, y: np.ndarray, settings: TrainSettings) -> Scorer:
    from textfs.learners.svm import fit_svm, svm_weights

    return _linear(*svm_weights(fit_svm(X, y, settings.svm_c, settings.seed)))


def _bayes_svm(X: Any, y: np.ndarray, settings: TrainSettings) -> Scorer:
    from textfs.learners.svm import fit_bayes_svm

    if y.max() == 1:
        weights, bias = fit_bayes_svm(X, y == 1, settings.svm_c, settings.seed)
        return _linear(np.outer(weights, [-1, 1]), np.array([-bias, bias]))
    fits = [fit_bayes_svm(X, y == label, settings.svm_c, settings.seed) for label in range(y.max() + 1)]
    return _linear(np.column_stack([weights for weights, _ in fits]), np.array([bias for _, bias in fits]))


_LABEL_SET_STEPS = 30
_COSTS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
CLASSIFIERS = {
    "weighted-nb": Classifier(_weighted_bayes, "smoothing", (0.2, 0.6, 2.0, 6.0, 20.0), "nb", _soft_bayes),
    "nb": Classifier(_naive_bayes, "nb_alpha", (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0), "nb", _naive_bayes),
    "knn": Classifier(_neighbors, "neighbors", (1, 3, 5, 10, 20, 40, 80), "knn"),
    "svm": Classifier(_svm, "svm_c", _COSTS, "svm"),
    "nb-svm": Classifier(_bayes_svm, "svm_c", _COSTS, "svm"),
}


def classifier_of(settings: TrainSettings) -> Classifier:
    require_choice("classifier", settings.classifier, CLASSIFIERS)
    return CLASSIFIERS[settings.classifier]


def fit_scorer(X: Any, y: np.ndarray, settings: TrainSettings, soft: np.ndarray | None = None) -> Scorer:
    """For label sets, a score above 0 speaks for the label. `soft` holds the probabilities behind a taught `y`."""
    fit, *_, fit_soft = classifier_of(settings)
    if soft is not None and fit_soft:
        return fit_soft(X, soft, settings)
    if y.ndim == 1 or fit is _neighbors:
        return fit(X, y, settings)
    if fit is _svm:
        from textfs.learners.quick_svm import quick_svm

        return _linear(*quick_svm(X, y, settings.svm_c, _LABEL_SET_STEPS))
    weights, bias = np.zeros((X.shape[1], y.shape[1])), np.where(y.any(axis=0), 1.0, -1.0)
    with stage("Fitting each label", y.shape[1]) as progress:
        for label in np.flatnonzero(y.any(axis=0) & ~y.all(axis=0)):
            pair = fit(X, y[:, label].astype(np.intp), settings)
            assert isinstance(pair, LinearScorer)
            weights[:, label], bias[label] = pair.weights @ [-0.5, 0.5], pair.bias @ [-0.5, 0.5]
            progress.advance()
    return _linear(weights, bias)
