"""Columns as a few discrete levels, the entropies counted from them, and the information-gain pool."""

import numpy as np
from scipy import sparse

from textfs.selection.base import Matrix, best_first
from textfs.selection.filters import information_gain
from textfs.selection.matrices import dense, is_text_like, require_room

TABLE_BINS = 5
# Sums that are equal on paper differ in their last bits; rounding lets the lowest index win those ties.
DECIMALS = 11


def x_log_x(shares: np.ndarray) -> np.ndarray:
    """x ln x, and 0 for 0 or for the tiny negative that a subtraction leaves in its place."""
    return shares * np.log(np.where(shares > 0, shares, 1))


def entropy(groups: np.ndarray, shares: np.ndarray) -> float:
    """H(group) in nats, for each sample's group number and its share of the total weight."""
    return -float(x_log_x(np.bincount(groups, shares)).sum())


class Levels:
    """A matrix whose entries are level numbers below `count`. Level 0 is not stored, so text stays sparse.

    With `bins` None the two levels are absent and present; otherwise they are `bins` equal parts of a column's range.
    """

    def __init__(self, X: Matrix, bins: int | None) -> None:
        self.count = bins or 2
        self.columns = X.shape[1]
        if bins is None:
            codes = sparse.csr_array(X != 0).astype(np.int32)
        else:
            require_room("The binned matrix", X.shape[0] * X.shape[1], "leave bins unset, or set a smaller pool")
            values = dense(X).astype(np.float64)
            span = np.ptp(values, axis=0)
            positions = (values - values.min(axis=0)) / np.where(span > 0, span, 1)
            codes = sparse.csr_array(np.minimum(positions * bins + 1e-9, bins - 1).astype(np.int32))
        self._by_column = codes.tocsc()
        self._present = codes.astype(bool).astype(np.float64)
        places = (codes.data - 1).astype(np.int64) * self.columns + codes.indices
        shape = (X.shape[0], (self.count - 1) * self.columns)
        self._one_hot = sparse.csr_array((self._present.data, places, codes.indptr), shape)

    def of(self, column: int) -> np.ndarray:
        """One column's levels, (samples,)."""
        entries = slice(*self._by_column.indptr[column : column + 2])
        levels = np.zeros(self._by_column.shape[0], dtype=np.intp)
        levels[self._by_column.indices[entries]] = self._by_column.data[entries]
        return levels

    def table(self, groups: np.ndarray, shares: np.ndarray, size: int) -> np.ndarray:
        """The weight in each (group, level, column), for `size` groups. Samples of no share cost no time."""
        rows = np.flatnonzero(shares)
        members = sparse.csr_array((shares[rows], (groups[rows], rows)), (size, len(shares)))
        table = np.empty((size, self.count, self.columns))
        table[:, 1:] = (members @ self._one_hot).toarray().reshape(size, -1, self.columns)
        table[:, 0] = np.bincount(groups, shares, size)[:, None] - table[:, 1:].sum(axis=1)
        return table

    def entropy_given(self, groups: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """H(column | group) for every column. Unlike `table`, it stays sparse however many groups there are."""
        rows = np.flatnonzero(shares)
        sizes = np.bincount(groups, shares)
        members = sparse.csr_array((shares[rows], (groups[rows], rows)), (len(sizes), len(shares)))
        present = members @ self._present
        stored = present if self.count == 2 else members @ self._one_hot
        size = np.repeat(sizes, np.diff(present.indptr))
        at_level_0 = np.bincount(present.indices, x_log_x(size) - x_log_x(size - present.data), self.columns)
        return at_level_0 - np.bincount(stored.indices % self.columns, x_log_x(stored.data), self.columns)


def information_pool(X: Matrix, y: np.ndarray, size: int | None, sample_weight: np.ndarray | None) -> np.ndarray:
    """The `size` columns that say most about the class, in column order: by presence in text, by bins in a table."""
    if size is None or size >= X.shape[1]:
        return np.arange(X.shape[1])
    if is_text_like(X):
        gains = information_gain(X, y, sample_weight)
    else:
        levels, shares = Levels(X, TABLE_BINS), weight_shares(sample_weight, len(y))
        gains = (levels.entropy_given(np.zeros_like(y), shares) - levels.entropy_given(y, shares)).round(DECIMALS)
    return np.sort(best_first(gains, size))


def default_pool(k: int | None, least: int = 1000) -> int:
    """Twice the terms to keep, but enough to leave a real choice when they are few."""
    return max(least, 2 * (k or 0))


def weight_shares(sample_weight: np.ndarray | None, samples: int) -> np.ndarray:
    return np.full(samples, 1 / samples) if sample_weight is None else sample_weight / sample_weight.sum()
