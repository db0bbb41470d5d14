"""Eight information-theoretic selectors: one greedy forward search, and a small criterion each.

Reference: Brown, Pocock, Zhao and Luján, Conditional likelihood maximisation, JMLR 13, 2012.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textfs.runtime.progress import stage
from textfs.selection.base import Matrix, Selection, WeightedSelector
from textfs.selection.levels import (
    DECIMALS,
    TABLE_BINS,
    Levels,
    default_pool,
    entropy,
    information_pool,
    weight_shares,
    x_log_x,
)
from textfs.selection.matrices import is_text_like, require_given, require_room
from textfs.settings import DEFAULT_TERMS, require_choice, require_number, require_whole


class _Pair(NamedTuple):
    """What each candidate x shares with one picked column s and the class y, in nats."""

    redundancy: np.ndarray  # I(x; s)
    overlap: np.ndarray  # I(x; s) - I(x; s | y)
    added: np.ndarray  # I(x; y | s)
    symmetric: np.ndarray  # I(x, s; y) / H(x, s, y)


class _Criterion(NamedTuple):
    """Takes a `term` from each picked column, `fold`s them, and gives the `merit` of (I(x; y), folded, picks, beta)."""

    term: Callable[[_Pair], np.ndarray]
    fold: np.ufunc
    merit: Callable[[np.ndarray, np.ndarray, int, float], np.ndarray]


_PAIRWISE = {
    "mrmr": _Criterion(lambda pair: pair.redundancy, np.add, lambda own, total, picks, beta: own - total / picks),
    "mifs": _Criterion(lambda pair: pair.redundancy, np.add, lambda own, total, picks, beta: own - beta * total),
    "jmi": _Criterion(lambda pair: pair.added, np.add, lambda own, total, picks, beta: total / picks),
    "cmim": _Criterion(lambda pair: pair.added, np.minimum, lambda own, least, picks, beta: least),
    "cife": _Criterion(lambda pair: pair.overlap, np.add, lambda own, total, picks, beta: own - total),
    "icap": _Criterion(lambda pair: pair.overlap.clip(0), np.add, lambda own, total, picks, beta: own - total),
    "disr": _Criterion(lambda pair: pair.symmetric, np.add, lambda own, total, picks, beta: total / picks),
}
CRITERIA = (*_PAIRWISE, "cmi")


@dataclass(repr=False, eq=False)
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

    criterion: str = "mrmr"
    k: int | None = DEFAULT_TERMS
    pool: int | None = None
    bins: int | None = None
    beta: float = 1.0

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        require_choice("criterion", self.criterion, CRITERIA)
        require_whole("pool", self.pool)
        require_whole("bins", self.bins, 2)
        require_given(self, "beta")
        require_number("beta", self.beta, closed=True)
        bins = self.bins or (None if is_text_like(X) else TABLE_BINS)
        pool = information_pool(X, y, self.pool or default_pool(self.k), sample_weight)
        self.preselected_ = "ig", len(pool)
        cells = len(pool) * int(y.max() + 1) * (bins or 2) ** 2
        require_room("The table of joint counts", cells, "set fewer bins, or a smaller pool")
        levels, shares = Levels(X[:, pool], bins), weight_shares(sample_weight, len(y))

        spread = levels.entropy_given(np.zeros_like(y), shares)
        relevance = spread - levels.entropy_given(y, shares)
        available = spread.round(DECIMALS) > 0
        limit = max(1, min(self.k or len(pool), int(available.sum())))
        order: list[int] = []
        merits: list[float] = []
        if self.criterion == "cmi":
            rounds = _conditional_merits(levels, y, shares, relevance, order)
        else:
            rounds = _pairwise_merits(levels, y, shares, relevance, order, _PAIRWISE[self.criterion], self.beta)
        with stage("Picking terms", limit) as progress:
            while len(order) < limit:
                merit = next(rounds).round(DECIMALS)
                best = int(np.where(available, merit, -np.inf).argmax())
                if order and self.criterion == "cmi" and merit[best] <= 0:
                    break
                order.append(best)
                merits.append(merit[best])
                available[best] = False
                progress.advance()
        scores = np.full(X.shape[1], min(0.0, *merits))
        scores[pool[order]] = merits
        return Selection(pool[order], scores)


def _pairwise_merits(
    levels: Levels,
    y: np.ndarray,
    shares: np.ndarray,
    relevance: np.ndarray,
    picked: list[int],
    criterion: _Criterion,
    beta: float,
) -> Iterator[np.ndarray]:
    """Every column's merit, and again each time the caller has added a column to `picked`."""
    yield relevance
    classes = y.max() + 1
    by_class = levels.table(y, shares, classes)
    alone = -x_log_x(by_class.sum(axis=0)).sum(axis=0)
    folded = None
    while True:
        last = levels.of(picked[-1])
        # Count only the samples that hold the picked term, and get the others by subtraction.
        held = levels.table(np.maximum(last - 1, 0) * classes + y, shares * (last > 0), (levels.count - 1) * classes)
        held = held.reshape(-1, *by_class.shape)
        joint = np.concatenate([(by_class - held.sum(axis=0))[None], held])
        with_last = -x_log_x(joint.sum(axis=1)).sum(axis=(0, 1))
        with_both = -x_log_x(joint).sum(axis=(0, 1, 2))
        redundancy = alone + entropy(last, shares) - with_last
        together = with_last + entropy(y, shares) - with_both
        added = together - relevance[picked[-1]]
        term = criterion.term(_Pair(redundancy, relevance - added, added, together / with_both))
        folded = term if folded is None else criterion.fold(folded, term)
        yield criterion.merit(relevance, folded, len(picked), beta)


def _conditional_merits(
    levels: Levels, y: np.ndarray, shares: np.ndarray, relevance: np.ndarray, picked: list[int]
) -> Iterator[np.ndarray]:
    """I(x; y | all of `picked`) for every column x, and again each time the caller has added one."""
    yield relevance
    cells, classes = np.zeros_like(y), y.max() + 1
    while True:
        cells = np.unique(cells * levels.count + levels.of(picked[-1]), return_inverse=True)[1]
        kinds, cells_by_class = np.unique(cells * classes + y, return_inverse=True)
        # A cell that holds one class has nothing left to tell.
        unsettled = shares * (np.bincount(kinds // classes)[cells] > 1)
        yield levels.entropy_given(cells, unsettled) - levels.entropy_given(cells_by_class, unsettled)
