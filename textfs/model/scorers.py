"""Class scores from arrays. Each scorer takes unit-length TF-IDF rows in CSR form."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textfs.settings import CLOSEST_DISTANCE

_BLOCK_CELLS = 2**22
_SHORT_ROW_CELLS = 600
_DENSE_CELLS = 2**24
# Similarities are rounded to this, so that the order of a sum never decides between two neighbours.
_SIMILARITY_DECIMALS = 9


@dataclass(frozen=True)
class LinearScorer:
    """Naive Bayes or a linear SVM: `weights` is (terms, classes) and `bias` is (classes,)."""

    weights: np.ndarray
    bias: np.ndarray

    def scores(self, rows: Any) -> np.ndarray:
        """(documents, classes)."""
        values, bounds = rows.data.astype(np.float64), rows.indptr.tolist()
        scores = np.zeros((len(bounds) - 1, len(self.bias)))
        if len(values) * len(self.bias) < _SHORT_ROW_CELLS * len(scores):  # a call for each row would cost more
            filled, columns = np.flatnonzero(np.diff(rows.indptr)), rows.indices.astype(np.intp)
            for label, weights in enumerate(self.weights.T):
                scores[filled, label] = np.add.reduceat(values * weights.take(columns), rows.indptr[filled])
            return scores + self.bias
        for row in range(len(scores)):
            span = slice(bounds[row], bounds[row + 1])
            scores[row] = values[span] @ self.weights[rows.indices[span]]
        return scores + self.bias


@dataclass(frozen=True)
class NeighborScorer:
    """Cosine KNN over the training rows (`data`, `indices`, `indptr`), whose class numbers are `targets`.

    A neighbour votes with 1 / distance. One with no similarity does not vote, and all that tie for the last place do.
    With `label_sets`, a row is there once for each of its labels, and the target `classes` stands for none.
    """

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    targets: np.ndarray
    ids: list[str]
    neighbors: int
    terms: int
    classes: int
    label_sets: bool = False

    @cached_property
    def _by_term(self) -> Any:
        by_term = self._matrix(self).T.tocsr()
        crowded = by_term.nnz * 20 > self.terms * len(self.targets)
        return by_term.toarray() if crowded and self.terms * len(self.targets) <= _DENSE_CELLS else by_term

    def _matrix(self, rows: Any) -> Any:
        from scipy import sparse  # linear models start faster without it

        shape = (len(rows.indptr) - 1, self.terms)
        return sparse.csr_array((rows.data.astype(np.float64), rows.indices, rows.indptr), shape=shape)

    def nearest(self, rows: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For every vote: the row that receives it, the training document that casts it, and their similarity."""
        matrix = self._matrix(rows)
        step = max(1, _BLOCK_CELLS // max(len(self.targets), self.terms if self._is_dense else 1))
        last = min(self.neighbors, len(self.targets))
        found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))]
        for start in range(0, matrix.shape[0], step):
            block = matrix[start : start + step]
            similarity = block.toarray() @ self._by_term if self._is_dense else (block @ self._by_term).toarray()
            similarity.round(_SIMILARITY_DECIMALS, out=similarity)
            least = np.partition(similarity, -last, axis=1)[:, -last, None]
            row, voter = np.nonzero(similarity >= np.maximum(least, np.finfo(float).tiny))
            found.append((row + start, voter, similarity[row, voter]))
        row, voter, closeness = map(np.concatenate, zip(*found, strict=True))
        return row, voter, closeness

    def mean_row(self, rows: list[int]) -> np.ndarray:
        """(terms,): the mean of these training rows."""
        total = np.zeros(self.terms)
        for row in rows:
            span = slice(self.indptr[row], self.indptr[row + 1])
            total[self.indices[span]] += self.data[span]
        return total / max(1, len(rows))

    @property
    def _is_dense(self) -> bool:
        return isinstance(self._by_term, np.ndarray)

    def scores(self, rows: Any) -> np.ndarray:
        """Each class's share of the votes (documents, classes). For label sets, how far it is past half of the most."""
        row, voter, similarity = self.nearest(rows)
        # Training rows are in an order set by their content, so this breaks ties without regard to class names.
        precedence = 1 + 1e-9 * np.sqrt(1 - voter / len(self.targets))
        votes = np.zeros((len(rows.indptr) - 1, self.classes + self.label_sets))
        np.add.at(votes, (row, self.targets[voter]), precedence / np.maximum(1 - similarity, CLOSEST_DISTANCE))
        if self.label_sets:
            return votes[:, :-1] / np.maximum(votes.max(axis=1, keepdims=True), np.finfo(float).tiny) - 0.5
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), np.finfo(float).tiny)


Scorer = LinearScorer | NeighborScorer
