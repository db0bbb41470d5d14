"""From counts to class scores. A model has a bag of its terms, and may have another of borrowed words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from textfs.settings import CLOSEST_DISTANCE
from textfs.text.analyzer import DENYING_INITIALS, NEGATORS
from textfs.text.counter import TermCounts
from textfs.text.terms import TermIndex
from textfs.text.tfidf import SparseRows, tfidf

BLOCK_CELLS = 2**22
DENSE_CELLS = 2**24
"""KNN holds this many similarities at once, and its training rows as a dense array of at most this size."""

_SHORT_ROW_CELLS = 600
# Similarities are rounded to this, so that the order of a sum never decides between two neighbours.
_SIMILARITY_DECIMALS = 9
_NEGATOR_INITIALS = "".join({word[0] for word in NEGATORS})
_HALVING_DOCUMENTS = 10

TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class LinearScorer:
    """Naive Bayes or a linear SVM: `weights` is (terms, classes) and `bias` is (classes,)."""

    weights: np.ndarray
    bias: np.ndarray

    def scores(self, rows: Any) -> np.ndarray:
        """(documents, classes), for TF-IDF rows in CSR form."""
        values, columns, bounds = rows.data.astype(float), rows.indices, rows.indptr
        scores = np.zeros((len(bounds) - 1, len(self.bias)))
        if len(values) * len(self.bias) < _SHORT_ROW_CELLS * len(scores):  # a call for each row would cost more
            filled, columns = np.flatnonzero(np.diff(bounds)), columns.astype(np.intp)
            for label, weights in enumerate(self.weights.T):
                scores[filled, label] = np.add.reduceat(values * weights.take(columns), bounds[filled])
        else:
            for row, (start, end) in enumerate(pairwise(bounds.tolist())):
                scores[row] = values[start:end] @ self.weights[columns[start:end]]
        return scores + self.bias


@dataclass(frozen=True)
class NeighborScorer:
    """Cosine KNN over the training rows (`data`, `indices`, `indptr`), whose class numbers are `targets`.

    A neighbour votes with 1 / distance. One with no similarity does not vote, and all that tie for the last place do.
    With `label_sets`, a row is there once for each of its labels, and the target `classes` stands for none.
    Each vote is divided by the size of its class to the power `balance`, as a large class has more rows to be near.
    """

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    targets: np.ndarray
    ids: Annotated[list[str], Meta(min_length=1)]
    neighbors: Annotated[int, Meta(gt=0)]
    terms: int
    classes: int
    label_sets: bool = False
    balance: Annotated[float, Meta(ge=0, le=1)] = 0.0

    def _matrix(self, rows: Any) -> Any:
        from scipy import sparse  # linear models start faster without it

        return sparse.csr_array((rows.data, rows.indices, rows.indptr), (len(rows.indptr) - 1, self.terms), float)

    @cached_property
    def _documents(self) -> Any:
        return self._matrix(self)

    @cached_property
    def _by_term(self) -> Any:
        by_term = self._matrix(self).T.tocsr()
        return by_term.toarray() if math.prod(by_term.shape) < min(20 * by_term.nnz, DENSE_CELLS) else by_term

    def nearest(self, rows: Any) -> Any:
        """For every vote: the row that receives it, the training document that casts it, and their similarity."""
        matrix, by_term, found = self._matrix(rows), self._by_term, []
        is_dense = isinstance(by_term, np.ndarray)
        step = max(1, BLOCK_CELLS // (max(by_term.shape) if is_dense else len(self.targets)))
        last = min(self.neighbors, len(self.targets))
        for start in range(0, matrix.shape[0] or 1, step):
            block = matrix[start : start + step]
            similarity = block.toarray() @ by_term if is_dense else (block @ by_term).toarray()
            similarity.round(_SIMILARITY_DECIMALS, out=similarity)
            least = np.partition(similarity, -last)[:, -last, None]
            row, voter = np.nonzero(similarity >= np.maximum(least, TINY))
            found.append((row + start, voter, similarity[row, voter]))
        return tuple(map(np.concatenate, zip(*found, strict=True)))

    def mean_row(self, rows: Any) -> np.ndarray:
        """(terms,): the mean of these training rows."""
        return self._documents[rows].sum(axis=0) / max(1, len(rows))

    def scores(self, rows: Any) -> np.ndarray:
        """Each class's share of the votes (documents, classes). For label sets, how far it is past half of the most."""
        row, voter, similarity = self.nearest(rows)
        # Training rows are in an order set by their content, so this breaks ties without regard to class names.
        precedence = 1 + 1e-9 * np.sqrt(1 - voter / len(self.targets))
        votes = np.zeros((len(rows.indptr) - 1, self.classes + self.label_sets))
        np.add.at(votes, (row, self.targets[voter]), precedence / np.maximum(1 - similarity, CLOSEST_DISTANCE))
        votes /= np.maximum(np.bincount(self.targets, minlength=votes.shape[1]), 1) ** self.balance
        if self.label_sets:
            return votes[:, :-1] / votes.max(axis=1, keepdims=True, initial=TINY) - 0.5
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), TINY)


Scorer = LinearScorer | NeighborScorer


@dataclass(frozen=True)
class BorrowedWords:
    """What word vectors lent. Each word has a `rarity`, which serves as its IDF, and a row of `shared_weights`."""

    words: Annotated[list[Annotated[str, Meta(min_length=2)]], Meta(min_length=1)]
    rarity: np.ndarray
    word_rows: np.ndarray
    shared_weights: np.ndarray


def negated_parts(term: str) -> list[str]:
    """The word that a term negates, if it does, and that word's ideographs.

    >>> [negated_parts(term) for term in ("不太 方便", "不香", "不太", "非常 好")]
    [['方便', '方', '便'], ['香'], [], []]
    """
    head, _, word = term.partition(" ")
    if word:
        word = word if head in NEGATORS else ""
    elif term[0] in DENYING_INITIALS and term not in NEGATORS:
        word = term[1:]
    return [word, *word] if len(word) > 1 else list(word)


@dataclass(frozen=True)
class Bag:
    """Terms that are weighed together by TF-IDF, and scored. Each has one of the scorer's `rows`.

    Some earlier models count a negated word, and then turn it against what it says alone. They have a strength of
    `negation`, which is less for a negated form that many training documents hold, as `frequencies` tells.
    """

    terms: list[str]
    idf: np.ndarray
    rows: np.ndarray
    scorer: Any
    negation: float
    frequencies: Mapping[str, int]

    @cached_property
    def index(self) -> TermIndex:
        return TermIndex(self.terms)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    @cached_property
    def weights(self) -> np.ndarray:
        """A linear scorer's, in the precision of one text's values."""
        return self.scorer.weights.astype(float)

    def vectors(self, counted: TermCounts, columns: np.ndarray) -> SparseRows:
        """A batch as the scorer takes it. `columns` is what `index` finds for the batch's terms."""
        entries = np.flatnonzero((columns >= 0).take(counted.indices))
        indptr = np.searchsorted(entries, counted.indptr)
        counts, columns = counted.data[entries], columns.take(counted.indices[entries])
        values = tfidf(SparseRows(counts, columns, indptr), self.idf).data
        if self.negation:
            cells = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr)) * len(self.terms) + columns
            values *= 1 - self._turns(counted.starting_with(_NEGATOR_INITIALS), cells) / counts
        return SparseRows(values, self.rows.take(columns), indptr)

    def vector(self, occurrences: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The same for one text: its columns, and their values."""
        counts = Counter(map(self.columns.get, occurrences))
        counts.pop(None, 0)
        columns, times = np.fromiter(counts, np.intp), np.fromiter(counts.values(), float)
        values = (1 + np.log(times)) * self.idf[columns]
        values /= math.hypot(*values.tolist())
        if self.negation:
            values *= 1 - self._turns(((0, term, 1) for term in occurrences), columns) / times
        return columns, values

    def _turns(self, entries: Iterable[tuple[int, str, int]], cells: np.ndarray) -> np.ndarray:
        """How many occurrences each of the `cells`, which are places in the flattened counts, loses to negation."""
        turns: dict[int, float] = defaultdict(float)
        for row, term, count in entries:
            for part in filter(self.columns.__contains__, negated_parts(term)):
                doubt = 1 + self.frequencies.get(term, 0) / _HALVING_DOCUMENTS
                turns[row * len(self.terms) + self.columns[part]] += count * self.negation / doubt
        return np.array([turns.get(cell, 0) for cell in cells.tolist()])
