"""Distances between all samples, a block at a time, and the nearest among them."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textfs.runtime.progress import stage
from textfs.selection.base import Matrix

_BLOCK_NUMBERS = 2**22
# A column this full is cheaper in a dense product than in a sparse one.
_DENSE_SHARE = 0.04
_DENSE_NUMBERS = 2**25


def squared_distances(X: Matrix, name: str, *, onwards: bool = False) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows, each with its squared Euclidean distances to all rows, or from its own first row `onwards`."""
    samples = X.shape[0]
    if sparse.issparse(X):
        frequency = np.bincount(X.indices, minlength=X.shape[1])
        by_frequency = np.argsort(-frequency, kind="stable")
        width = min(np.count_nonzero(frequency > _DENSE_SHARE * samples), _DENSE_NUMBERS // samples)
        full, thin = X[:, by_frequency[:width]].toarray(), X[:, by_frequency[width:]]
    else:
        full, thin = X.copy(), sparse.csr_array((samples, 1), dtype=X.dtype)
    # Distances ignore a shift, and a large one would swamp them in the subtraction below.
    full -= np.median(full, axis=0)
    lengths = row_norms(full, squared=True) + row_norms(thin, squared=True)
    height = max(1, _BLOCK_NUMBERS // samples)
    with stage(name, samples) as progress:
        for start in range(0, samples, height):
            rows, first = slice(start, start + height), start if onwards else 0
            products = full[rows] @ full[first:].T + (thin[first:] @ thin[rows].T).toarray().T
            squares = np.maximum(lengths[rows, None] + lengths[first:] - 2 * products, 0)
            np.fill_diagonal(squares[:, start - first :], 0)
            yield rows, squares
            progress.advance(len(squares))


def hits_and_misses(X: Matrix, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's `count` nearest of its own class, and of other classes: two arrays (samples, count), nearest first.

    The lowest row wins a tie. Where there are too few, the sample's own number fills the rest.
    """
    everyone = np.arange(len(y))
    hits, misses = np.empty((2, len(y), count), np.intp)
    for rows, squares in squared_distances(X, "Finding neighbours"):
        own, same = everyone[rows], y[rows, None] == y
        squares[own - own[0], own] = np.inf
        hits[rows] = _nearest(np.where(same, squares, np.inf), own, count)
        misses[rows] = _nearest(np.where(same, np.inf, squares), own, count)
    return hits, misses


def _nearest(squares: np.ndarray, own: np.ndarray, count: int) -> np.ndarray:
    # Documents with no term in common are all equally far, but for rounding.
    slack, found = 1 + 64 * np.finfo(squares.dtype).eps, []
    for _ in range(count):
        least = squares.min(axis=1)
        nearest = (squares <= slack * least[:, None]).argmax(axis=1)
        squares[np.arange(len(own)), nearest] = np.inf
        found.append(np.where(np.isfinite(least), nearest, own))
    return np.column_stack(found)
