"""What Lmba and SQP-FW share: their input, their limits, and distances that are linear in the weights."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.errors import LimitError
from textfs.selection.base import Matrix, Selection, Selector, best_first
from textfs.selection.distances import hits_and_misses
from textfs.selection.levels import default_pool, information_pool
from textfs.selection.matrices import is_text_like, require_given, require_room, standardized
from textfs.settings import DEFAULT_TERMS, require_whole

# Every step compares all pairs of samples. At either limit a fit takes minutes.
MOST_SAMPLES = 10_000
MOST_PRODUCTS = 10**11


@dataclass(frozen=True)
class Gaps:
    """Squared differences, feature by feature, from each sample to each of its neighbours.

    `squares` is (samples x neighbours, features). `real` (samples, neighbours) is false where there were too few.
    """

    squares: Matrix
    real: np.ndarray

    @classmethod
    def of(cls, X: Matrix, neighbors: np.ndarray) -> "Gaps":
        own = np.arange(len(neighbors))
        differences = X[np.repeat(own, neighbors.shape[1])] - X[neighbors.ravel()]
        return cls(differences * differences, neighbors != own[:, None])

    def distances(self, weights: np.ndarray) -> np.ndarray:
        return (self.squares @ weights).reshape(self.real.shape)

    def gradient(self, slopes: np.ndarray) -> np.ndarray:
        """By the weights, of a loss that has these `slopes` by the `distances`."""
        return self.squares.T @ slopes.ravel()


def nearest_gaps(X: Matrix, y: np.ndarray, weights: np.ndarray, count: int) -> tuple[Gaps, Gaps]:
    """To the nearest hits and the nearest misses, by the distance that `weights` give."""
    scaled = X @ sparse.diags_array(np.sqrt(weights))
    hits, misses = hits_and_misses(scaled, y, count)
    return Gaps.of(X, hits), Gaps.of(X, misses)


def shortfalls(hits: Gaps, misses: Gaps, weights: np.ndarray, margins: np.ndarray | float) -> np.ndarray:
    """(samples, hits, misses): how much farther each miss would have to be, to lie a margin beyond each hit."""
    short = (hits.distances(weights) + margins)[:, :, None] - misses.distances(weights)[:, None, :]
    return np.maximum(short, 0) * (hits.real[:, :, None] & misses.real[:, None, :])


@dataclass(repr=False, eq=False)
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
    pool: int | None = None
    neighbors: int = 5
    iterations: int = 10

    def _check(self) -> None:
        require_given(self, "neighbors", "iterations")
        for name in ("pool", "neighbors", "iterations"):
            require_whole(name, getattr(self, name))

    def _weights(self, X: Matrix, y: np.ndarray, count: int) -> np.ndarray:
        """For columns that vary, scaled so that two samples are a squared distance of 1 apart on average."""
        raise NotImplementedError

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        self._check()
        name, samples, count = type(self).__name__, len(y), min(self.neighbors, len(y) - 1)
        if samples > MOST_SAMPLES:
            raise LimitError(
                f"{name} compares all pairs of samples, and {samples:,} are above its limit of {MOST_SAMPLES:,}: "
                "give it fewer, or choose a selector such as rfe."
            )
        text, scores = is_text_like(X), np.full(X.shape[1], -1.0)
        pool = information_pool(X, y, self.pool or (default_pool(self.k) if text else None), None)
        self.preselected_, X = ("ig", len(pool)), X[:, pool]
        X = sparse.csr_array(X, dtype=np.float64) if text else X
        values = X.nnz if text else samples * len(pool)
        if samples * values > MOST_PRODUCTS:
            raise LimitError(
                f"{name} would compare {samples:,} samples on {len(pool):,} columns, which takes too long: "
                "set a smaller pool."
            )
        require_room(f"{name}'s neighbours", 8 * count * (values + samples * count), "set a smaller pool or neighbors")
        # Unit rows, or documents with few of the pool's terms would be everyone's neighbours.
        X = normalize(X) if text else standardized(X)
        variances = np.ravel((X * X).mean(axis=0) - X.mean(axis=0) ** 2)
        self.objective_, varies = np.empty(0), variances > 1e-12
        if varies.any():
            scores[pool[varies]] = self._weights(X[:, varies] / np.sqrt(2 * variances.sum()), y, count)
        return Selection(pool[best_first(scores[pool], self.k)], scores)
