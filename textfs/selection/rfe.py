"""Recursive feature elimination with a linear SVM (Guyon, Weston, Barnhill and Vapnik, 2002)."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.learners.svm import fit_svm
from textfs.progress import stage
from textfs.selection.base import Selection, WeightedSelector, best_first
from textfs.selection.filters import MIXED, mixed_pool
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import Count, Positive, ProperShare, generator, parameterized
from textfs.settings import DEFAULT_TERMS, TrainSettings

_SMALLEST_POOL = 10_000


@parameterized
class RFE(WeightedSelector):
    """`rfe`: fit an SVM, keep the share `keep` of the terms with the largest squared weights, and repeat.

    It starts from `pool` terms (by default 10,000, or twice `k`). Sparse rows are scaled to unit length in each round;
    dense data is used as it is, so standardise it first. A term's score is its sum of squared weights in the last
    round that it reached, less 1 for each round by which it fell short.

    >>> RFE(k=1).fit([[1, 0.1], [-1, 0.2], [1, 0.2], [-1, 0.1]], [0, 1, 0, 1]).selected_
    array([0])
    """

    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    keep: ProperShare = 0.7
    svm_c: Positive = TrainSettings.svm_c
    random_state: Any = 0

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        seed = int(generator(self.random_state).integers(2**31))
        wanted, columns = self.k or X.shape[1], np.arange(X.shape[1])
        size = self.pool or max(_SMALLEST_POOL, 2 * wanted)
        if size < len(columns):
            columns = np.sort(mixed_pool(X, y, size, sample_weight))
        self.preselected_ = MIXED, len(columns)
        sizes = [max(wanted, int(len(columns) * self.keep))]
        while sizes[-1] > wanted:
            sizes.append(max(wanted, int(sizes[-1] * self.keep)))
        scores = np.full(X.shape[1], -len(sizes), float)
        X = X[:, columns]
        with stage("Weighing terms", len(sizes)) as progress:
            for short, kept in enumerate(sizes, start=1 - len(sizes)):
                rows = normalize(X) if sparse.issparse(X) else X
                strength = np.square(fit_svm(rows, y, self.svm_c, seed, sample_weight).coef_).sum(axis=0)
                scores[columns] = short + strength / (1 + strength) if short else strength
                best = np.sort(best_first(strength, kept))
                X, columns = X[:, best], columns[best]
                progress.advance()
        return Selection(columns[best_first(scores[columns])], scores)
