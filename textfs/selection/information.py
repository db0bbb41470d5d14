"""Eight information-theoretic selectors, and the information-gain pool that other methods start from too.

Reference: Brown, Pocock, Zhao and Luján, Conditional likelihood maximisation, JMLR 13, 2012.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from scipy import sparse

from textfs.progress import stage
from textfs.selection.base import Selection, WeightedSelector, best_first, weights_or_ones
from textfs.selection.filters import information_gain, x_log_x
from textfs.selection.matrices import Matrix, dense, is_text_like, ranges, require_room
from textfs.selection.parameters import Count, Several, between, one_of, parameterized
from textfs.settings import DEFAULT_TERMS

CRITERIA = ("mrmr", "mifs", "jmi", "cmim", "cife", "icap", "disr", "cmi")
_Criterion = Annotated[str, one_of(CRITERIA)]
_Weight = Annotated[float, between(0, np.inf)]

_TABLE_BINS = 5
# Sums that are equal on paper differ in their last bits; rounding lets the lowest index win those ties.
_DECIMALS = 11


class _Binned:
    """A matrix whose entries are bin numbers below `bins`. Bin 0 is not stored, so text stays sparse.

    With `bins` None the two bins are absent and present; otherwise they are equal parts of a column's range.
    Samples count by their `shares` of the total weight, and those of no share cost no time.
    """

    def __init__(self, X: Matrix, bins: int | None) -> None:
        samples, self._columns = X.shape
        self.bins = bins or 2
        if bins:
            require_room("The binned matrix", samples * self._columns, "leave bins unset, or set a smaller pool")
            low, span = ranges(X)
            X = np.minimum((dense(X) - low) / np.where(span, span, 1) * bins + 1e-9, bins - 1)
        codes = sparse.csr_array((X if bins else X != 0).astype(int))
        self._by_column, self._present = codes.tocsc(), codes.sign().astype(float)
        places = (codes.data - 1) * self._columns + codes.indices
        shape = samples, (self.bins - 1) * self._columns
        self._one_hot = sparse.csr_array((self._present.data, places, codes.indptr), shape)

    def column(self, number: int) -> np.ndarray:
        return self._by_column[:, [number]].toarray().ravel()

    def table(self, groups: np.ndarray, shares: np.ndarray, size: int) -> np.ndarray:
        """The weight in each (group, bin, column), for `size` groups."""
        members = _members(groups, shares, size)
        stored = (members @ self._one_hot).toarray().reshape(size, -1, self._columns)
        in_bin_0 = members.sum(axis=1)[:, None] - stored.sum(axis=1)
        return np.hstack([in_bin_0[:, None], stored])

    def entropy_given(self, groups: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """H(column | group) for every column. Unlike `table`, it stays sparse however many groups there are."""
        members = _members(groups, shares, groups.max() + 1)
        present = members @ self._present
        stored = present if self.bins == 2 else members @ self._one_hot
        size = np.repeat(members.sum(axis=1), np.diff(present.indptr))
        in_bin_0 = np.bincount(present.indices, x_log_x(size) - x_log_x(size - present.data), self._columns)
        return in_bin_0 - np.bincount(stored.indices % self._columns, x_log_x(stored.data), self._columns)

    def entropies(self, y: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """H(column) and I(column; y)."""
        spread = self.entropy_given(np.zeros_like(y), shares)
        return spread, spread - self.entropy_given(y, shares)


def _members(groups: np.ndarray, shares: np.ndarray, size: int) -> sparse.csr_array:
    rows = np.flatnonzero(shares)
    return sparse.csr_array((shares[rows], (groups[rows], rows)), (size, len(shares)))


def _shares(sample_weight: np.ndarray | None, y: np.ndarray) -> np.ndarray:
    weights = weights_or_ones(sample_weight, y)
    return weights / weights.sum()


def information_pool(X: Matrix, y: np.ndarray, size: int | None, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """The `size` columns that say most about the class, in column order: by presence in text, by bins in a table."""
    if size is None or size >= X.shape[1]:
        return np.arange(X.shape[1])
    if is_text_like(X):
        gains = information_gain(X, y, sample_weight)
    else:
        gains = _Binned(X, _TABLE_BINS).entropies(y, _shares(sample_weight, y))[1].round(_DECIMALS)
    return np.sort(best_first(gains, size))


def default_pool(k: int | None) -> int:
    """Twice the terms to keep, but enough to leave a real choice when they are few."""
    return max(1000, 2 * (k or 0))


@parameterized
class GreedyInformation(WeightedSelector):
    """Starts from the column that says most about the class, then adds the best by `criterion`, up to `k`.

    Parameters
    ----------
    criterion : mrmr, mifs, jmi, cmim, cife, icap, disr or cmi. Only cmi can stop before `k`: it does once no column
        says anything more about the class.
    pool : the number of candidates, the best by information gain. None is twice `k`, and at least 1,000.
    bins : cut each column into this many equal ranges. None uses presence for text and five bins for a table.
    beta : the weight of redundancy in mifs.

    Attributes
    ----------
    selected_ : (kept,) columns in the order picked. Constant columns are left out.
    scores_ : (features,) a column's merit at the moment it was picked, in nats (for disr a ratio, after the first
        pick). Columns that were not picked have the lowest of those merits, or 0 if that is lower.

    >>> X = [[1, 1, 0], [1, 1, 1], [0, 0, 1], [0, 0, 0]]
    >>> GreedyInformation("mrmr", k=2).fit(X, ["a", "b", "c", "d"]).selected_
    array([0, 2])
    """

    criterion: _Criterion = "mrmr"
    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    bins: Several | None = None
    beta: _Weight = 1.0

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        bins = self.bins or (None if is_text_like(X) else _TABLE_BINS)
        pool = information_pool(X, y, self.pool or default_pool(self.k), sample_weight)
        self.preselected_ = "ig", len(pool)
        cells = len(pool) * int(y.max() + 1) * (bins or 2) ** 2
        require_room("The table of joint counts", cells, "set fewer bins, or a smaller pool")
        binned, shares = _Binned(X[:, pool], bins), _shares(sample_weight, y)

        spread, relevance = binned.entropies(y, shares)
        available = spread.round(_DECIMALS) > 0
        limit = max(1, min(self.k or len(pool), available.sum()))
        picked: list[int] = []
        if self.criterion == "cmi":
            later_merits = _conditional_merits(binned, y, shares, picked)
        else:
            later_merits = self._pairwise_merits(binned, y, shares, picked)
        scores = np.full(len(pool), np.nan)
        with stage("Picking terms", limit) as progress:
            for _ in range(limit):
                merits = (next(later_merits) if picked else relevance).round(_DECIMALS)
                best = np.where(available, merits, -np.inf).argmax().item()
                if picked and self.criterion == "cmi" and merits[best] <= 0:
                    break
                picked.append(best)
                scores[best], available[best] = merits[best], False
                progress.advance()
        lowest = np.nanmin(scores, initial=0)
        return self._from_pool(pool, np.array(picked), np.fmax(scores, lowest), lowest)

    def _pairwise_merits(
        self, binned: _Binned, y: np.ndarray, shares: np.ndarray, picked: list[int]
    ) -> Iterator[np.ndarray]:
        """The merit of every column x, each time the caller has added a column s to `picked`."""
        classes = y.max() + 1
        by_class = binned.table(y, shares, classes)
        spread, relevance = binned.entropies(y, shares)
        of_classes = -x_log_x(np.bincount(y, shares)).sum()
        sums, least_added = np.zeros((4, len(spread))), np.inf
        while True:
            last = binned.column(picked[-1])
            # Count only the samples that hold the picked term, and get the others by subtraction.
            held = binned.table((last - 1) * classes + y, shares * (last > 0), (binned.bins - 1) * classes)
            held = held.reshape(-1, *by_class.shape)
            joint = np.concatenate([[by_class - held.sum(axis=0)], held])
            with_last = -x_log_x(joint.sum(axis=1)).sum(axis=(0, 1))  # H(x, s)
            with_both = -x_log_x(joint).sum(axis=(0, 1, 2))  # H(x, s, y)
            shared = spread + spread[picked[-1]] - with_last  # I(x; s)
            together = with_last + of_classes - with_both  # I(x, s; y)
            added = together - relevance[picked[-1]]  # I(x; y | s)
            overlap = relevance - added  # I(x; s) - I(x; s | y)
            sums += shared, overlap, overlap.clip(0), together / with_both
            redundancy, overlaps, clipped_overlaps, symmetric = sums
            least_added = np.minimum(least_added, added)
            yield {
                "mrmr": relevance - redundancy / len(picked),
                "mifs": relevance - self.beta * redundancy,
                "jmi": relevance - overlaps / len(picked),
                "cmim": least_added,
                "cife": relevance - overlaps,
                "icap": relevance - clipped_overlaps,
                "disr": symmetric / len(picked),
            }[self.criterion]


def _conditional_merits(binned: _Binned, y: np.ndarray, shares: np.ndarray, picked: list[int]) -> Iterator[np.ndarray]:
    """I(x; y | all of `picked`) for every column x, each time the caller has added one."""
    cells, classes = np.zeros_like(y), y.max() + 1
    while True:
        cells = np.unique(cells * binned.bins + binned.column(picked[-1]), return_inverse=True)[1]
        kinds, cells_by_class = np.unique(cells * classes + y, return_inverse=True)
        # A cell that holds one class has nothing left to tell.
        unsettled = shares * (np.bincount(kinds // classes)[cells] > 1)
        yield binned.entropy_given(cells, unsettled) - binned.entropy_given(cells_by_class, unsettled)
