"""Recursive feature elimination with a linear SVM (Guyon, Weston, Barnhill and Vapnik, 2002)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.learners.svm import fit_svm
from textfs.runtime.progress import stage
from textfs.selection.base import Matrix, Selection, WeightedSelector, best_first
from textfs.selection.filters import Presence, balanced_ranking
from textfs.selection.matrices import generator, require_given
from textfs.settings import DEFAULT_TERMS, TrainSettings, require_number, require_whole

MIXED = "ig+ig-balanced"
_SMALLEST_POOL = 10_000


def mixed_pool(X: Matrix, y: np.ndarray, size: int, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """`size` columns, taken in turn from the rankings of `ig-balanced` and `ig`."""
    presence = Presence.of(X, y, sample_weight)
    balanced, plain = balanced_ranking(presence, size).order.tolist(), best_first(presence.gains(), size).tolist()
    return np.array(list(dict.fromkeys(column for pair in zip_longest(balanced, plain) for column in pair))[:size])


@dataclass(repr=False, eq=False)
class RFE(WeightedSelector):
    """`rfe`: fit an SVM, keep the share `keep` of the terms with the largest squared weights, and repeat.

    It starts from `pool` terms (by default 10,000, or twice `k`). Sparse rows are scaled to unit length in each round;
    dense data is used as it is, so standardise it first. A term's score is its sum of squared weights in the last
    round that it reached, less 1 for each round by which it fell short.

    >>> RFE(k=1).fit([[1, 0.1], [-1, 0.2], [1, 0.2], [-1, 0.1]], [0, 1, 0, 1]).selected_
    array([0])
    """

    k: int | None = DEFAULT_TERMS
    pool: int | None = None
    keep: float = 0.7
    svm_c: float = TrainSettings.svm_c
    random_state: Any = 0

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        require_whole("pool", self.pool)
        require_number("keep", self.keep, 0, 1)
        require_number("svm_c", self.svm_c)
        require_given(self, "keep", "svm_c")
        seed = int(generator(self.random_state).integers(2**31))
        wanted = self.k or X.shape[1]
        size = self.pool or max(_SMALLEST_POOL, 2 * wanted)
        columns = np.arange(X.shape[1]) if size >= X.shape[1] else np.sort(mixed_pool(X, y, size, sample_weight))
        scores, self.preselected_ = np.zeros(X.shape[1]), (MIXED, len(columns))
        sizes = list(self._sizes(len(columns), wanted))
        with stage("Weighing terms", len(sizes)) as progress:
            X, scores[:] = X[:, columns], -len(sizes)
            for done, kept in enumerate(sizes, start=1):
                rows = normalize(X) if sparse.issparse(X) else X
                strength = np.square(fit_svm(rows, y, self.svm_c, seed, sample_weight).coef_).sum(axis=0)
                last = done == len(sizes)
                scores[columns] = strength if last else done - len(sizes) + strength / (1 + strength)
                best = np.sort(best_first(strength, kept))
                X, columns = X[:, best], columns[best]
                progress.advance()
        return Selection(columns[best_first(scores[columns])], scores)

    def _sizes(self, size: int, wanted: int) -> Iterator[int]:
        """The number of terms left after each round."""
        while True:
            size = min(size, max(wanted, math.floor(size * self.keep)))
            yield size
            if size <= wanted:
                return
