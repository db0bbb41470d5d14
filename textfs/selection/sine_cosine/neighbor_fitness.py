"""Leave-one-out nearest neighbours for a whole generation of subsets at once."""

import numpy as np
from scipy import sparse

from textfs.learners.products import squared
from textfs.selection.filters import presence_counts
from textfs.selection.sine_cosine.fitness import Mapper, class_positions, row_scales, sole_matches

_QUERIES = 4000
_SHORTLIST = 24
_TEMPERATURE = 0.07
_REFRESH_EVERY = 5
_BLOCK_ROWS = 500


class NeighborFitness:
    """The loss is the weighted mean share of a document's soft votes, exp(cosine / 0.07), that go to other classes.

    Near subsets have nearly the same neighbours, so only a shortlist votes. It follows the search's destination.
    """

    def __init__(self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, mapper: Mapper = map) -> None:
        self._X, self._squares, self._y, self._map = X, squared(X), y, mapper
        # Classes are sampled in proportion to their total weight, the root of their size, which wastes the least.
        roots = np.sqrt(np.bincount(y))
        self.queries = np.flatnonzero(class_positions(y, rng) < (_QUERIES * roots / roots.sum())[y])
        weights = (roots / np.maximum(np.bincount(y[self.queries]), 1))[y[self.queries]]
        self._weights = (weights / weights.sum()).astype(np.float32)
        self._blocks: list[tuple[slice, np.ndarray, sparse.csr_array]] = []
        self._moves = 0
        self._presence, counts = X[self.queries].sign(), presence_counts(X, y)[0]
        self._purity = np.maximum(counts - 1, 0) / np.maximum(counts.sum(axis=0) - 1, 1)  # without the query itself

    def _shortlist(self, mask: np.ndarray) -> None:
        """For each block of queries: their neighbours, and the termwise products of each such pair."""
        kept = self._X[:, np.flatnonzero(mask)]
        scales = row_scales(self._squares, mask.astype(np.float32))
        size = min(_SHORTLIST, len(self._y) - 1)

        def block(start: int) -> tuple[slice, np.ndarray, sparse.csr_array]:
            span = slice(start, start + _BLOCK_ROWS)
            queries = self.queries[span]
            similarity = np.ascontiguousarray((kept @ kept[queries].T.toarray(order="C")).T) * scales
            similarity[np.arange(len(queries)), queries] = -1
            neighbors = np.argpartition(similarity, -size, axis=1)[:, -size:].copy()
            return span, neighbors, self._X[np.repeat(queries, size)] * self._X[neighbors.ravel()]

        self._blocks = list(self._map(block, range(0, len(self.queries), _BLOCK_ROWS)))

    def _votes(
        self, block: tuple[slice, np.ndarray, sparse.csr_array], kept: np.ndarray, scales: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cosines and vote shares (queries, shortlist, individuals), and where the two classes agree."""
        span, neighbors, products = block
        queries = self.queries[span]
        cosines = (products @ kept).reshape(*neighbors.shape, -1) * scales[neighbors] * scales[queries, None]
        votes = np.expm1(cosines / _TEMPERATURE)  # no similarity, no vote
        votes /= votes.sum(axis=1, keepdims=True) + 1
        return cosines, votes, (self._y[neighbors] == self._y[queries, None])[:, :, None]

    def losses(self, masks: np.ndarray) -> np.ndarray:
        if not self._blocks:
            self._shortlist(masks[0])
        kept = np.ascontiguousarray(masks.T, dtype=np.float32)
        scales = row_scales(self._squares, kept)

        def loss(block: tuple[slice, np.ndarray, sparse.csr_array]) -> np.ndarray:
            _, votes, agree = self._votes(block, kept, scales)
            return self._weights[block[0]] @ (1 - (votes * agree).sum(axis=1))

        return np.array(list(self._map(loss, self._blocks)), dtype=np.float64).sum(axis=0)

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """Minus the derivative of the loss by each term's entry in the mask."""
        if self._moves % _REFRESH_EVERY == 0:
            self._shortlist(mask)
        self._moves += 1
        kept = mask[:, None].astype(np.float32)
        scales = row_scales(self._squares, kept)
        rows, terms = sole_matches(self._presence, mask)
        values, stretch = np.zeros(len(mask)), np.zeros(len(self._y))
        np.add.at(values, terms, self._weights[rows] * self._purity[self._y[self.queries[rows]], terms])
        for block in self._blocks:
            span, neighbors, products = block
            queries = self.queries[span]
            cosines, votes, agree = (array[:, :, 0] for array in self._votes(block, kept, scales))
            right = (votes * agree).sum(axis=1, keepdims=True)
            growth = votes + (1 - votes.sum(axis=1, keepdims=True))
            pull = self._weights[span, None] * growth * (agree - right) / _TEMPERATURE
            values += products.T @ (pull * scales[neighbors, 0] * scales[queries]).ravel()
            stretch[queries] += (pull * cosines).sum(axis=1)
            stretch += np.bincount(neighbors.ravel(), (pull * cosines).ravel(), len(stretch))
        return values - self._squares.T @ (stretch * scales[:, 0] ** 2).astype(np.float32) / 2
