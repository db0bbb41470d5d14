"""`weighted-nb`: naive Bayes with a weight for each term and class (compare Zaidi et al., 2013).

    score[c] = bias[c] + sum over t of x[t] * ratio[t, c] * (exp(s + u[c] + w[t]) + v[t, c])

Plain naive Bayes counts twice what two terms say together. The weights mend that. A linear SVM's margin is
then added to the score: the two err on different documents.
"""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.descent import FEWEST_STEPS, lbfgs_steps
from textfs.learners.examples import Examples, balanced, linear
from textfs.learners.naive_bayes import log_ratios
from textfs.learners.products import cores_for, for_products, in_threads
from textfs.learners.soft_labels import fit_soft_bayes
from textfs.learners.svm import quick_svm
from textfs.model.blocks import LinearScorer
from textfs.progress import stage
from textfs.runtime.deadline import is_late
from textfs.settings import TrainSettings

MOST_PAIRS = 2**22  # past this, v would take gigabytes, and is left out
BALANCE = 0.5  # half way between accuracy and the mean recall of the classes
_FOLDS = 5
_STEPS = 20
_MARGIN_SHARE = 7.0
_COST_SHARE = 0.3  # beside naive Bayes, a smoother SVM than the best one alone adds most
_TERM_PENALTY = 5.0
# Divided by the terms in a document: the longer the documents, the more of their terms say the same thing.
_PAIR_PENALTY = 40.0


class _Part(NamedTuple):
    """Some `rows` over the `columns` that they use, and the `ratios` that the other rows give."""

    rows: np.ndarray
    columns: np.ndarray
    X: sparse.csr_array
    forward: sparse.sparray
    ratios: np.ndarray


def dealt_folds(y: np.ndarray) -> np.ndarray:
    """Each class's rows in five even runs, since copies and near copies of a text are next to each other."""
    folds = np.empty(len(y), np.intp)
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        folds[rows] = (np.arange(len(rows)) * _FOLDS // len(rows) + rows[0]) % _FOLDS
    return folds


def _scale(logarithm: np.ndarray) -> np.ndarray:
    """Bounded, since a line search can try a step that would overflow."""
    return np.exp(np.minimum(logarithm, 15))


class Objective:
    """The penalised log loss, with each document scored by the ratios of the other folds.

    A point holds bias, s, u, w and v, each in units that make the loss about equally curved in every direction.
    """

    def __init__(self, examples: Examples, smoothing: float) -> None:
        X, y, members = sparse.csr_array(examples.X, dtype=np.float32), examples.y, examples.members
        sums, fold_of = (members @ X).T.toarray(order="C"), dealt_folds(y)
        terms, classes = sums.shape
        smoothing *= float(X.data.mean()) if X.nnz else 1  # in occurrences, which weigh less in a long document
        self._ratios = log_ratios(sums, smoothing)
        self._y, self._shares = y, balanced(y, BALANCE, examples.weights)
        self._cores = cores_for(X.nnz * classes)

        def part(fold: int) -> _Part:
            rows = np.flatnonzero(fold_of == fold)
            held = X[rows]
            ratios = log_ratios(sums - (members[:, rows] @ held).T.toarray(order="C"), smoothing)
            columns = np.flatnonzero(np.bincount(held.indices))
            held = held[:, columns]
            return _Part(rows, columns, held, for_products(held), ratios[columns])

        self._parts = list(in_threads(part, np.unique(fold_of), self._cores))
        pair_penalty, unit = _PAIR_PENALTY * len(y) / max(X.nnz, 1), 3 / len(y) ** 0.5
        by_class = unit * classes**0.5
        self._shapes = [(classes,), (1,), (classes,), (terms, 1), (terms if sums.size <= MOST_PAIRS else 0, classes)]
        self._penalties = [0, 0.1, 1, _TERM_PENALTY, pair_penalty]
        self._units = [by_class, unit, by_class, (2 * _TERM_PENALTY) ** -0.5, (2 * pair_penalty) ** -0.5]
        self._ends = np.cumsum(list(map(math.prod, self._shapes)))
        self.start = np.zeros(self._ends[-1], np.float32)

    def parameters(self, point: np.ndarray) -> list[np.ndarray]:
        pieces = zip(np.split(point, self._ends[:-1]), self._shapes, self._units, strict=True)
        return [unit * piece.reshape(shape) for piece, shape, unit in pieces]

    def scorer(self, point: np.ndarray) -> LinearScorer:
        bias, s, u, w, v = self.parameters(point)
        return LinearScorer(self._ratios * (_scale(s + u) * _scale(w) + (v if len(v) else 0)), bias)

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        bias, s, u, w, v = parameters = self.parameters(point)
        of_class, of_term = _scale(s + u), _scale(w)

        def evaluated(part: _Part) -> tuple[float, np.ndarray, np.ndarray]:
            """The log loss, and its slope by the bias and by each weight. The large arrays are changed in place."""
            truth, shares = (np.arange(len(part.rows)), self._y[part.rows]), self._shares[part.rows]
            weights = of_term[part.columns] * of_class
            if len(v):
                weights += v[part.columns]
            weights *= part.ratios
            scores = part.forward @ weights + bias
            scores -= scores.max(axis=1, keepdims=True)
            own = scores[truth]
            errors = np.exp(np.maximum(scores, -30, out=scores), out=scores)  # no slow subnormals
            totals = errors.sum(axis=1)
            errors *= (shares / totals)[:, None]
            errors[truth] -= shares
            loss = np.sum(shares * (np.log(totals) - own), dtype=float)
            return loss, errors.sum(axis=0), part.X.T @ errors * part.ratios

        slopes = [2 * penalty * each for penalty, each in zip(self._penalties, parameters, strict=True)]
        total = sum(np.sum(slope * each, dtype=float) for slope, each in zip(slopes, parameters, strict=True)) / 2
        by_bias, by_s, by_u, by_w, by_v = slopes
        results = in_threads(evaluated, self._parts, self._cores)
        for part, (loss, by_own_bias, by_weight) in zip(self._parts, results, strict=True):
            scales = of_term[part.columns]
            by_class = of_class * (scales[:, 0] @ by_weight)
            total += loss
            by_bias += by_own_bias
            by_s += by_class.sum()
            by_u += by_class
            by_w[part.columns] += scales * (by_weight @ of_class[:, None])
            if len(v):
                by_v[part.columns] += by_weight
        return total, np.concatenate([unit * slope for unit, slope in zip(self._units, slopes, strict=True)], axis=None)


def fit(examples: Examples, settings: TrainSettings) -> LinearScorer:
    if examples.is_soft:
        return fit_soft_bayes(examples, settings)
    with stage("Weighing terms", _STEPS) as progress:
        objective = Objective(examples, settings.smoothing)
        point = objective.start
        for step, better in enumerate(islice(lbfgs_steps(objective, point), _STEPS), 1):
            point = better
            progress.advance()
            if step >= FEWEST_STEPS and is_late():
                break
    bayes = objective.scorer(point)
    del objective  # two copies of the rows
    svm = quick_svm(examples, _COST_SHARE * settings.svm_c, balance=BALANCE)
    return linear(bayes.weights + _MARGIN_SHARE * svm.weights, bayes.bias + _MARGIN_SHARE * svm.bias)
