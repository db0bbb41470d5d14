"""Filters: one score per term from its presence and absence, whatever its weight.

Each score is a plain function of `X` (documents, terms), `y` (documents,) and optional sample weights.

>>> information_gain([[1, 1], [0, 1]], ["a", "b"]).round(3)
array([0.693, 0.   ])
"""

from collections import deque
from collections.abc import Callable
from itertools import islice, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import entr

from textfs.selection.base import Selection, Selector, WeightedSelector, best_first
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import parameterized
from textfs.settings import DEFAULT_TERMS
from textfs.text.targets import class_members

# Sums that are equal on paper differ in their last bits; rounding lets the lowest index win those ties.
DECIMALS = 12
MIXED = "ig+ig-balanced"  # the ranking of `mixed_pool`


class Presence(NamedTuple):
    """Documents of each class that hold each term (classes, terms), and the class sizes."""

    counts: sparse.csr_array
    sizes: np.ndarray

    @classmethod
    def of(cls, X: Matrix, y: Any, sample_weight: Any = None) -> "Presence":
        X, y = sparse.csr_array(X), np.unique(y, return_inverse=True)[1]
        weights = np.ones(len(y), np.int32) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        present = sparse.csr_array(((X.data != 0).astype(weights.dtype), X.indices, X.indptr), X.shape)
        counts = (class_members(y, weights) @ present).tocsc().tocsr()  # which sorts them
        return cls(counts.astype(float), np.bincount(y, weights))

    def gains(self) -> np.ndarray:
        counts, total = self.counts, self.sizes.sum()
        costs = _split_cost(counts.data, np.repeat(self.sizes, np.diff(counts.indptr)))
        within = np.bincount(counts.indices, costs, counts.shape[1])
        return np.maximum((_split_cost(counts.sum(axis=0), total) - within) / total, 0).round(DECIMALS)


def presence_counts(X: Matrix, y: Any, sample_weight: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """`Presence` as a dense array, with the sizes as a column."""
    counts, sizes = Presence.of(X, y, sample_weight)
    return counts.toarray(), sizes[:, None]


def x_log_x(counts: np.ndarray) -> np.ndarray:
    """x ln x, and 0 for 0 or for the tiny negative that a subtraction leaves in its place."""
    return -entr(np.maximum(counts, 0))


def _split_cost(present: np.ndarray, size: np.ndarray) -> np.ndarray:
    """`size` times the entropy of presence among `size` documents."""
    return x_log_x(size) - x_log_x(present) - x_log_x(size - present)


def document_frequency(X: Matrix, y: Any = None, sample_weight: Any = None) -> np.ndarray:
    """The number of documents that hold each term."""
    return presence_counts(X, np.zeros(np.shape(X)[0]), sample_weight)[0][0]


def information_gain(X: Matrix, y: Any, sample_weight: Any = None) -> np.ndarray:
    """H(class) - H(class | term present or absent), in nats."""
    return Presence.of(X, y, sample_weight).gains()


def chi_square(X: Matrix, y: Any, sample_weight: Any = None) -> np.ndarray:
    """The 2 x 2 statistic of term against class, for the class where it is largest."""
    counts, sizes = presence_counts(X, y, sample_weight)
    total, frequency = sizes.sum(), counts.sum(axis=0)
    spread = frequency * (total - frequency) * sizes * (total - sizes)
    excess = (counts * total - frequency * sizes) ** 2
    return total * (excess / np.where(spread > 1e-9, spread, np.inf)).max(axis=0).round(DECIMALS)


def mutual_information(X: Matrix, y: Any, sample_weight: Any = None) -> np.ndarray:
    """ln(P(term | class) / P(term)) for the class where it is largest; 0 for a term that never occurs."""
    counts, sizes = presence_counts(X, y, sample_weight)
    overall = counts.sum(axis=0) / sizes.sum()
    lift = np.divide((counts / sizes).max(axis=0), overall, out=np.ones_like(overall), where=overall > 0)
    return np.log(lift).round(DECIMALS)


def balanced_ranking(presence: Presence, k: int | None) -> Selection:
    """Let the classes take turns at their best remaining term by one-versus-rest information gain.

    A term's score is its gain for the class that took it, or its best such gain if none did.
    """
    counts, sizes = presence
    total, frequency = sizes.sum(), counts.sum(axis=0)
    k = k or len(frequency)
    undivided = _split_cost(frequency, total)
    scores = np.zeros(len(frequency))
    queues = []
    for (start, stop), size in zip(pairwise(counts.indptr), sizes, strict=True):
        terms, inside = counts.indices[start:stop], counts.data[start:stop]
        is_typical = inside * total > frequency[terms] * size * (1 + 1e-12)
        typical, inside = terms[is_typical], inside[is_typical]
        divided = _split_cost(inside, size) + _split_cost(frequency[typical] - inside, total - size)
        gains = ((undivided[typical] - divided) / total).round(DECIMALS)
        scores[typical] = np.maximum(scores[typical], gains)
        best = best_first(gains, k)
        queues.append((gains[best].tolist(), typical[best].tolist()))
    # Turns go by strength, not by class name, so that renaming a class changes nothing.
    queues.sort(key=lambda queue: [(-gain, term) for gain, term in islice(zip(*queue, strict=True), 50)])
    turns = deque(zip(*queue, strict=True) for queue in queues)
    taken: dict[int, float] = {}
    while turns and len(taken) < k:
        turn = turns.popleft()
        for gain, term in turn:
            if term not in taken:
                taken[term] = gain
                turns.append(turn)
                break
    order = np.fromiter(taken, np.intp)
    scores[order] = list(taken.values())
    return Selection(np.append(order, np.delete(np.arange(len(scores)), order))[:k], scores)


def mixed_pool(X: Matrix, y: np.ndarray, size: int, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """`size` columns, taken in turn from the rankings of `ig-balanced` and `ig`."""
    presence = Presence.of(X, y, sample_weight)
    in_turn = np.column_stack([balanced_ranking(presence, size).order, best_first(presence.gains(), size)])
    return np.array(list(dict.fromkeys(in_turn.ravel().tolist()))[:size])


@parameterized
class _Filter(WeightedSelector):
    k: int | None = DEFAULT_TERMS

    is_filter = True
    _score: ClassVar[Callable[..., np.ndarray]]

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        scores = type(self)._score(X, y, sample_weight)
        return Selection(best_first(scores, self.k), scores)


class DocumentFrequency(_Filter):
    """`df`: the `k` terms found in the most documents. It needs no labels."""

    _score = document_frequency
    _needs_labels = False


class MutualInformation(_Filter):
    """`mi`: the `k` terms with the highest pointwise mutual information with some class."""

    _score = mutual_information


class ChiSquare(_Filter):
    """`chi2`: the `k` terms with the highest chi-square statistic for some class."""

    _score = chi_square


class InformationGain(_Filter):
    """`ig`: the `k` terms whose presence says most about the class.

    >>> InformationGain(k=1).fit([[1, 1], [1, 0]], ["a", "b"]).selected_
    array([1])
    """

    _score = information_gain


class BalancedInformationGain(_Filter):
    """`ig-balanced`: `k` terms, an equal share for each class however small it is."""

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        return balanced_ranking(Presence.of(X, y, sample_weight), self.k)


class AllTerms(Selector):
    """`none`: keeps every term, in order of information gain so that the vocabulary reads best first."""

    k = None
    is_filter = True

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        scores = information_gain(X, y)
        return Selection(best_first(scores), scores)
