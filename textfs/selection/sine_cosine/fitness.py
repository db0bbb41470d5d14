"""What the guided search asks of a classifier, and the arithmetic that the classifiers share."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np
from scipy import sparse

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""The built-in `map`, or a thread pool's. Work is cut the same way for both, so the sums do not depend on threads."""


class GuidingFitness(Protocol):
    def losses(self, masks: np.ndarray) -> np.ndarray:
        """The loss (individuals,) of each subset in `masks` (individuals, pool), from 0 to about 1."""

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """For each term (pool,), about how much lower the loss is with it than without it, near the subset `mask`."""


def row_scales(squares: sparse.csr_array, masks: np.ndarray) -> np.ndarray:
    """What makes each row unit length under each of `masks` (terms, individuals); 0 for a row left empty."""
    lengths = np.sqrt(squares @ masks)
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def by_term_and_class(X: sparse.csr_array, y: np.ndarray, classes: int) -> sparse.csr_array:
    """Row (term, class) holds that term's weights in that class's documents: one product gives all the class sums."""
    entries, shape = X.tocoo(), (X.shape[1] * classes, len(y))
    index_type = sparse.get_index_dtype(maxval=max(shape))
    rows = entries.col.astype(index_type) * classes + y.astype(index_type)[entries.row]
    return sparse.csr_array((entries.data, (rows, entries.row)), shape=shape)


def sole_matches(presence: sparse.csr_array, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (row, term) pairs in which the term is the row's only one of the subset, or would be if it were added.

    Such a term decides whether the document gets an answer at all, which no derivative sees.
    """
    matches = presence @ mask.astype(np.float32)
    bare = np.flatnonzero(matches <= 1)
    entries = presence[bare].tocoo()
    alone = mask[entries.col] == (matches[bare][entries.row] == 1)
    return bare[entries.row[alone]], entries.col[alone]


def class_positions(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each sample's place, from 0, in a shuffle of its class."""
    shuffled = rng.permutation(len(y))
    order = shuffled[np.argsort(y[shuffled], kind="stable")]
    sizes = np.bincount(y)
    positions = np.empty(len(y), dtype=np.intp)
    positions[order] = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return positions


def stratified_sample(y: np.ndarray, size: int, rng: np.random.Generator, least: int = 50) -> np.ndarray:
    """About `size` rows: the same share of each class, but no fewer than `least` of a class that has them."""
    quota = np.maximum(np.bincount(y) * size / len(y), least)
    return np.flatnonzero(class_positions(y, rng) < quota[y])
