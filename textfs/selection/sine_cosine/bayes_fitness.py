"""Cross-validated naive Bayes for a whole generation of subsets at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.examples import balanced
from textfs.learners.products import squared
from textfs.selection.sine_cosine.fitness import (
    Mapper,
    by_term_and_class,
    class_positions,
    row_scales,
    sole_matches,
)

_FOLDS = 5
_SHARPNESS = 2.0
_BLOCK_CELLS = 2**23


class _Fold:
    """The held-out rows of one fold."""

    def __init__(self, X: sparse.csr_array, y: np.ndarray, rows: np.ndarray) -> None:
        self.X, self.y = X[rows], y[rows]
        self.squares, self.presence = squared(self.X), self.X.sign()
        self.weights = balanced(y, 0.5)[rows] / len(y)
        self.classes = int(y.max()) + 1
        training_sizes = np.maximum(np.bincount(y) - np.bincount(self.y, minlength=self.classes), 1e-3)
        self.log_prior = np.log(training_sizes / training_sizes.sum()).astype(np.float32)
        self.by_class = by_term_and_class(self.X, self.y, self.classes)


class _Fitted(NamedTuple):
    """One fold's model and scores. Shapes: terms t, classes c, individuals m, held-out documents n."""

    shares: np.ndarray  # (t, c, m) P(term | class), also for terms outside the subset
    evidence: np.ndarray  # (n, c, m) log scores without the prior
    probabilities: np.ndarray  # (n, c, m)


_Summand = Callable[[_Fold, np.ndarray, _Fitted], np.ndarray]


class BayesFitness:
    """The loss is the weighted mean of 1 - softmax(2 * log scores)[true class] over five fixed folds.

    A document with no term of the subset gets no answer, so its loss is 1.
    """

    def __init__(
        self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, alpha: float, mapper: Mapper = map
    ) -> None:
        self.fold_of = (class_positions(y, rng) + rng.integers(_FOLDS, size=y.max() + 1)[y]) % _FOLDS
        self._folds = [_Fold(X, y, np.flatnonzero(self.fold_of == fold)) for fold in np.unique(self.fold_of)]
        self._alpha = np.float32(alpha)
        self._map = mapper

    def losses(self, masks: np.ndarray) -> np.ndarray:
        cells = self._folds[0].classes * max(masks.shape[1], len(self._folds[0].y))
        step = max(1, _BLOCK_CELLS // cells)
        return np.concatenate([self._losses(masks[start : start + step]) for start in range(0, len(masks), step)])

    def _losses(self, masks: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(masks.any(axis=0))

        def loss(fold: _Fold, scales: np.ndarray, fitted: _Fitted) -> np.ndarray:
            return fold.weights @ (1 - fitted.probabilities[np.arange(len(fold.y)), fold.y] * (scales > 0))

        return self._sum_over_folds(masks, used, loss)

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """Minus the derivative of the loss by each term's entry in the mask, with the class sums held still."""

        def values(fold: _Fold, scales: np.ndarray, fitted: _Fitted) -> np.ndarray:
            shares, evidence, probabilities = (array[:, :, 0] for array in fitted)
            rows = np.arange(len(fold.y))
            pull = -probabilities
            pull[rows, fold.y] += 1
            pull *= (_SHARPNESS * fold.weights * probabilities[rows, fold.y])[:, None]
            spread = fold.X.T @ (pull * scales)
            own_evidence = (spread * np.log(shares)).sum(axis=1)
            crowding = shares @ spread[mask].sum(axis=0)
            dilution = fold.squares.T @ (scales[:, 0] ** 2 * (pull * evidence).sum(axis=1)) / 2
            return own_evidence - crowding - dilution + _coverage(fold, mask, shares)

        return self._sum_over_folds(mask[None], np.arange(len(mask)), values)

    def _sum_over_folds(self, masks: np.ndarray, used: np.ndarray, summand: _Summand) -> np.ndarray:
        """Fit every fold for every mask over the columns `used`, and add up what `summand` makes of each fold."""
        individuals, pool = masks.shape
        classes = self._folds[0].classes
        kept = np.ascontiguousarray(masks.T[used], dtype=np.float32)
        sum_rows = (used[:, None] * classes + np.arange(classes)).ravel()

        def own_sums(fold: _Fold) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
            X = fold.X if len(used) == pool else fold.X[:, used]
            scales = row_scales(squared(X), kept)
            by_class = fold.by_class if len(used) == pool else fold.by_class[sum_rows]
            return X, scales, (by_class @ scales).reshape(len(used), classes, individuals)

        parts = list(self._map(own_sums, self._folds))
        total = sum(sums for _, _, sums in parts)

        def held_out(number: int) -> np.ndarray:
            fold, (X, scales, own) = self._folds[number], parts[number]
            shares = np.maximum(total - own, 0) + self._alpha
            shares /= np.maximum(np.einsum("tcm,tm->cm", shares, kept), self._alpha)
            logs = np.log(shares)
            logs *= kept[:, None, :]
            evidence = (X @ logs.reshape(len(used), -1)).reshape(len(fold.y), classes, individuals)
            evidence *= scales[:, None, :]
            return summand(fold, scales, _Fitted(shares, evidence, _softmax(evidence + fold.log_prior[:, None])))

        return np.array(list(self._map(held_out, range(len(parts)))), dtype=np.float64).sum(axis=0)


def _softmax(scores: np.ndarray) -> np.ndarray:
    """Sharpened probabilities along the second axis."""
    odds = np.exp(np.maximum(_SHARPNESS * (scores - scores.max(axis=1, keepdims=True)), -30))  # no slow subnormals
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _coverage(fold: _Fold, mask: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What each term earns from the documents that it alone would answer."""
    rows, terms = sole_matches(fold.presence, mask)
    chances = _softmax(np.log(shares[terms]) + fold.log_prior)[np.arange(len(rows)), fold.y[rows]]
    return np.bincount(terms, fold.weights[rows] * chances, len(mask))
