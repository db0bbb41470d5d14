"""`weighted-nb`: naive Bayes with a weight for each term and class (compare Zaidi et al., 2013).

    score[c] = bias[c] + sum over t of x[t] * ratio[t, c] * (exp(s + u[c] + w[t]) + v[t, c])

Plain naive Bayes counts twice what two terms say together. The weights mend that. A linear SVM's margin is
then added to the score: the two err on different documents.
"""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.descent import lbfgs_steps
from textfs.learners.examples import Examples, balanced
from textfs.learners.hurrying import FEWEST_STEPS, is_late
from textfs.learners.naive_bayes import log_ratios
from textfs.learners.products import cores_for, dots, for_products, in_threads
from textfs.learners.quick_svm import quick_svm
from textfs.learners.soft_labels import fit_soft_bayes
from textfs.learners.table import linear
from textfs.model.scorers import LinearScorer
from textfs.runtime.progress import stage
from textfs.settings import TrainSettings

FOLDS = 5
_STEPS = 20
_NEARLY_ALL = 0.8
_MARGIN_SHARE, _COST_SHARE = 7.0, 0.3  # beside naive Bayes, a smoother SVM than the best one alone adds most
_BALANCE = 0.5  # half way between accuracy and the mean recall of the classes
_SCALE_PENALTY, _CLASS_PENALTY, _TERM_PENALTY = 0.1, 1.0, 5.0
# Divided by the terms in a document: the longer the documents, the more of their terms say the same thing.
_PAIR_PENALTY = 40.0
_MOST_PAIRS = 2**22  # past this, v would take gigabytes, and stays 0


class _Fold(NamedTuple):
    """Held-out rows over the `columns` that they use, and the `ratios` that the other rows give."""

    X: sparse.csr_array
    forward: sparse.sparray
    y: np.ndarray
    shares: np.ndarray
    columns: np.ndarray | slice
    ratios: np.ndarray

    def _errors(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """The log loss, and its slope by each of `scores`, which it overwrites."""
        truth = np.arange(len(self.y)), self.y
        scores -= scores.max(axis=1, keepdims=True)
        own = scores[truth]
        errors = np.exp(np.maximum(scores, -30, out=scores), out=scores)  # no slow subnormals
        totals = errors.sum(axis=1)
        errors *= (self.shares / totals)[:, None]
        errors[truth] -= self.shares
        return np.sum(self.shares * (np.log(totals) - own), dtype=np.float64), errors

    def slopes(self, weights: np.ndarray, bias: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log loss, and its slope by `bias` and by the `weights` (terms, classes) of the columns."""
        loss, errors = self._errors(self.forward @ (self.ratios * weights[self.columns]) + bias)
        by_weight = self.X.T @ errors
        by_weight *= self.ratios
        return loss, errors.sum(axis=0), by_weight

    def factor_slopes(self, by_class: np.ndarray, by_term: np.ndarray, bias: np.ndarray) -> tuple[Any, ...]:
        """As `slopes`, for weights that are a product and need not be built: by the logarithm of each factor."""
        X = sparse.csr_array(
            (self.X.data * by_term[self.columns][self.X.indices], self.X.indices, self.X.indptr), self.X.shape
        )
        evidence = X @ self.ratios
        evidence *= by_class
        loss, errors = self._errors(evidence + bias)
        by_bias, of_classes = errors.sum(axis=0), dots(errors, evidence)
        errors *= by_class
        return loss, by_bias, of_classes, np.einsum("ij,ij->i", X.T @ errors, self.ratios)


def dealt_folds(y: np.ndarray) -> np.ndarray:
    """Each class's rows in `FOLDS` even runs, since copies and near copies of a text are next to each other."""
    folds = np.empty(len(y), np.intp)
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        folds[rows] = (np.arange(len(rows)) * FOLDS // len(rows) + rows[0]) % FOLDS
    return folds


class Objective:
    """The penalised log loss, with each document scored by the ratios of the other folds.

    A point holds bias, s, u, w and v, each in units that make the loss about equally curved in every direction.
    """

    def __init__(self, examples: Examples, smoothing: float) -> None:
        X, y, members = sparse.csr_array(examples.X, dtype=np.float32), examples.y, examples.members
        terms, classes = X.shape[1], int(y.max()) + 1
        sums, fold_of = (members @ X).T.toarray(order="C"), dealt_folds(y)
        smoothing *= float(X.data.mean()) if X.nnz else 1  # in occurrences, which weigh less in a long document
        self.ratios = log_ratios(sums, smoothing)
        shares = balanced(y, _BALANCE, examples.weights)
        self._cores = cores_for(X.nnz * classes)

        def prepared(rows: np.ndarray) -> _Fold:
            held = X[rows]
            columns = np.flatnonzero(np.bincount(held.indices, minlength=terms))
            ratios = log_ratios(sums - (members[:, rows] @ held).T.toarray(order="C"), smoothing)
            if len(columns) > _NEARLY_ALL * terms:
                return _Fold(held, for_products(held), y[rows], shares[rows], slice(None), ratios)
            return _Fold(held := held[:, columns], for_products(held), y[rows], shares[rows], columns, ratios[columns])

        self._folds = []
        with stage("Counting by class", FOLDS) as progress:
            for fold in in_threads(
                prepared, (np.flatnonzero(fold_of == each) for each in np.unique(fold_of)), self._cores
            ):
                self._folds.append(fold)
                progress.advance()
        pair_penalty, overall = _PAIR_PENALTY * len(y) / max(X.nnz, 1), 3 / len(y) ** 0.5
        pairs = (terms, classes) if terms * classes <= _MOST_PAIRS else (1, 1)
        self._shapes = [(1, classes), (1, 1), (1, classes), (terms, 1), pairs]
        self._penalties = [0.0, _SCALE_PENALTY, _CLASS_PENALTY, _TERM_PENALTY, pair_penalty]
        self._units = [overall * classes**0.5, overall, overall * classes**0.5, (2 * _TERM_PENALTY) ** -0.5]
        self._units.append((2 * pair_penalty) ** -0.5 * (pairs != (1, 1)))
        self.size = sum(rows * columns for rows, columns in self._shapes)

    def parameters(self, point: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([rows * columns for rows, columns in self._shapes])
        parts = zip(np.split(point.astype(np.float32, copy=False), ends[:-1]), self._shapes, self._units, strict=True)
        return [unit * part.reshape(shape) for part, shape, unit in parts]

    def _with_pairs(self, bias: Any, s: Any, u: Any, w: Any, v: Any) -> tuple[Any, ...]:
        weights = (scales := _scale(s + u) * _scale(w)) + v
        loss, by_bias, by_weight = 0.0, np.zeros_like(bias), np.zeros_like(weights)
        found = in_threads(lambda fold: fold.slopes(weights, bias), self._folds, self._cores)
        for fold, (own_loss, own_by_bias, own_by_weight) in zip(self._folds, found, strict=True):
            loss, by_bias = loss + own_loss, by_bias + own_by_bias
            by_weight[fold.columns] += own_by_weight
        return loss, by_bias, *[by_weight * scales] * 3, by_weight

    def _without_pairs(self, bias: Any, s: Any, u: Any, w: Any, v: Any) -> tuple[Any, ...]:
        factors, by_term = (_scale(s + u), _scale(w[:, 0])), np.zeros_like(w)
        losses, by_bias, by_class, own = zip(
            *in_threads(lambda fold: fold.factor_slopes(*factors, bias), self._folds, self._cores), strict=True
        )
        for fold, slopes in zip(self._folds, own, strict=True):
            by_term[fold.columns, 0] += slopes
        return sum(losses), np.sum(by_bias, axis=0)[None], *[np.sum(by_class, axis=0)[None]] * 2, by_term, v

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = self.parameters(point)
        loss, *by_part = (self._with_pairs if self._units[-1] else self._without_pairs)(*parameters)
        slopes = []
        for part, slope, penalty, unit in zip(parameters, by_part, self._penalties, self._units, strict=True):
            shared = tuple(axis for axis, length in enumerate(part.shape) if length == 1)
            loss += penalty * np.square(part).sum(dtype=np.float64)
            slopes.append((unit * (slope.sum(axis=shared, keepdims=True) + 2 * penalty * part)).ravel())
        return float(loss), np.concatenate(slopes, dtype=np.float32)


def _scale(logarithm: np.ndarray) -> np.ndarray:
    """Bounded, since a line search can try a step that would overflow."""
    return np.exp(np.minimum(logarithm, 15))


def fit(examples: Examples, settings: TrainSettings) -> LinearScorer:
    if examples.is_soft:
        return linear(*fit_soft_bayes(examples.X, examples.members.T.toarray(), settings.smoothing, settings.svm_c))
    objective = Objective(examples, settings.smoothing)
    point = np.zeros(objective.size, np.float32)
    with stage("Weighing terms", _STEPS) as progress:
        for step, better in enumerate(islice(lbfgs_steps(objective, point), _STEPS), 1):
            point = better
            progress.advance()
            if step >= FEWEST_STEPS and is_late():
                break
    bias, s, u, w, v = objective.parameters(point)
    share, cost, balance = _MARGIN_SHARE, _COST_SHARE * settings.svm_c, _BALANCE
    if settings.classifier == "weighted-nb-2":  # the second release's blend
        share, cost, balance = 3.0, 1.0, 1.0
    margins, offsets = quick_svm(examples, cost, balance=balance)
    weights = objective.ratios * (_scale(s + u) * _scale(w) + v)
    return linear(weights + share * margins, bias[0] + share * offsets)
