"""What the margin methods share: nearest hits and misses, and distances that are linear in the weights."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.errors import LimitError
from textfs.selection.base import Selection, Selector, best_first
from textfs.selection.information import default_pool, information_pool
from textfs.selection.matrices import Matrix, is_text_like, require_room, squared_distances, standardized, variances
from textfs.selection.parameters import Count, parameterized
from textfs.settings import DEFAULT_TERMS

# Every step compares all pairs of samples. At either limit a fit takes minutes.
MOST_SAMPLES = 10_000
MOST_PRODUCTS = 10**11


def hits_and_misses(X: Matrix, y: np.ndarray, count: int) -> np.ndarray:
    """Each sample's `count` nearest of its own class, and of other classes: (2, samples, count), nearest first.

    The lowest row wins a tie. Where there are too few, the sample's own number fills the rest.
    """
    found = np.empty((2, len(y), count), np.intp)
    # Documents with no term in common are all equally far, but for rounding.
    slack = 1 + 64 * np.finfo(X.dtype).eps
    for rows, squares in squared_distances(X, "Finding neighbours"):
        np.fill_diagonal(squares[:, rows], np.inf)
        own, is_same = np.arange(len(y))[rows], y[rows, None] == y
        for neighbors, is_eligible in zip(found, (is_same, ~is_same), strict=True):
            left = np.where(is_eligible, squares, np.inf)
            for place in range(count):
                least = left.min(axis=1)
                nearest = (left <= slack * least[:, None]).argmax(axis=1)
                left[own - rows.start, nearest] = np.inf
                neighbors[rows, place] = np.where(np.isfinite(least), nearest, own)
    return found


class Gaps:
    """Squared differences, feature by feature, from each sample to each of its `neighbors` (samples, count).

    `squares` is (samples x count, features). `real` (samples, count) is false where there were too few.
    """

    def __init__(self, X: Matrix, neighbors: np.ndarray) -> None:
        own = np.indices(neighbors.shape)[0]
        differences = X[own.ravel()] - X[neighbors.ravel()]
        self.squares, self.real = differences * differences, neighbors != own

    def distances(self, weights: np.ndarray) -> np.ndarray:
        return (self.squares @ weights).reshape(self.real.shape)

    def gradient(self, slopes: np.ndarray) -> np.ndarray:
        """By the weights, of a loss that has these `slopes` by the `distances`."""
        return self.squares.T @ slopes.ravel()


def nearest_gaps(X: Matrix, y: np.ndarray, weights: np.ndarray, count: int) -> tuple[Gaps, Gaps]:
    """To the nearest hits and the nearest misses, by the distance that `weights` give."""
    hits, misses = hits_and_misses(X @ sparse.diags_array(np.sqrt(weights)), y, count)
    return Gaps(X, hits), Gaps(X, misses)


def shortfalls(hits: Gaps, misses: Gaps, weights: np.ndarray, margins: np.ndarray | float) -> np.ndarray:
    """(samples, hits, misses): how much farther each miss would have to be, to lie a margin beyond each hit."""
    short = (hits.distances(weights) + margins)[:, :, None] - misses.distances(weights)[:, None, :]
    return np.maximum(short, 0) * (hits.real[:, :, None] & misses.real[:, None, :])


@parameterized
class NeighborWeighting(Selector):
    """Keeps the features of the highest weight in a squared distance. A subclass supplies `_weights`.

    Parameters
    ----------
    pool : the number of candidates, the best by information gain. None takes every column of a table, and of text
        twice `k`, but at least 1,000.
    neighbors : how many hits (of its own class) and misses (of others) each sample is compared with.

    Attributes
    ----------
    scores_ : (features,) the weights, which start at 1; -1 for a constant column or one outside the pool.
    objective_ : the loss at the start and after each step.
    """

    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    neighbors: Count = 5
    iterations: Count = 10

    def _weights(self, X: Matrix, y: np.ndarray, count: int) -> np.ndarray:
        """For columns that vary, scaled so that two samples are a squared distance of 1 apart on average."""
        raise NotImplementedError

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        name, samples, count = type(self).__name__, len(y), min(self.neighbors, len(y) - 1)
        if samples > MOST_SAMPLES:
            raise LimitError(
                f"{name} compares all pairs of samples, and {samples:,} are above its limit of {MOST_SAMPLES:,}: "
                "give it fewer, or choose a selector such as rfe."
            )
        text = is_text_like(X)
        pool = information_pool(X, y, self.pool or (default_pool(self.k) if text else None))
        self.preselected_, X = ("ig", len(pool)), X[:, pool]
        X = sparse.csr_array(X, dtype=float) if text else X
        values = X.nnz if text else samples * len(pool)
        if samples * values > MOST_PRODUCTS:
            raise LimitError(
                f"{name} would compare {samples:,} samples on {len(pool):,} columns, which takes too long: "
                "set a smaller pool."
            )
        require_room(f"{name}'s neighbours", 8 * count * (values + samples * count), "set a smaller pool or neighbors")
        # Unit rows, or documents with few of the pool's terms would be everyone's neighbours.
        X = normalize(X) if text else standardized(X)
        spread, weights = variances(X), np.full(len(pool), -1.0)
        self.objective_, varies = np.empty(0), spread > 1e-12
        if varies.any():
            weights[varies] = self._weights(X[:, varies] / np.sqrt(2 * spread.sum()), y, count)
        return self._from_pool(pool, best_first(weights, self.k), weights, -1)
