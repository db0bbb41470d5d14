"""What the sine-cosine searches share: two stages, a shrinking step, and the ways to stop early."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.products import cores_for, using_cores
from textfs.progress import stage
from textfs.runtime.deadline import Deadline
from textfs.selection.base import Selection, Selector, best_first
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import Count, CountOrZero, Jobs, Positive, Several, Share, generator, parameterized
from textfs.selection.sine_cosine.fitness import stratified_sample
from textfs.settings import DEFAULT_TERMS, TrainSettings

_MULTIPLICATIONS = 10  # for each stored value, to judge one subset


class Found(NamedTuple):
    """A subset: a mask over the pool, the position that gave it, and its fitness (lower is better)."""

    mask: np.ndarray
    position: np.ndarray
    fitness: float

    def cost(self) -> tuple[float, int]:
        """Fewer terms win a tie."""
        return self.fitness, self.mask.sum()


@parameterized
class SineCosineSearch(Selector):
    """Pre-select a pool of columns, then search its subsets. A subclass supplies the pool and the generations.

    Attributes
    ----------
    pool_ : (pool,) the pre-selected columns.
    convergence_ : (generations,) the fitness of the best subset. It guides the search and is no measure of accuracy.
    """

    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    fitness: Any = "nb"
    population: Several = 40
    iterations: CountOrZero = 80
    w_max: Share = 0.9
    w_min: Share = 0.3
    alpha: Share = 0.9
    max_time: Positive | None = None
    max_samples: Count = 12_000
    nb_alpha: Positive = TrainSettings.nb_alpha
    random_state: Any = 0
    n_jobs: Jobs | None = None

    _positive_only = True

    def _preselect(self, X: Matrix, y: np.ndarray) -> tuple[str, np.ndarray]:
        """The name of a ranking, and its best columns in order."""
        raise NotImplementedError

    def _generations(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> Iterator[Found]:
        """Yield after the first population and after each iteration. `X` holds the pool's columns, best first."""
        raise NotImplementedError

    def _report(self, best: Found) -> Selection:
        raise NotImplementedError

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        deadline = Deadline(self.max_time, abandons=True)
        X, rng = sparse.csr_array(X, dtype=np.float32), generator(self.random_state)
        with stage("Searching", self.iterations + 1, stoppable=True) as progress:
            name, self.pool_ = self._preselect(X, y)
            size = len(self.pool_)
            X, self.preselected_ = X[:, self.pool_], (name, size)
            if len(y) > self.max_samples:
                rows = stratified_sample(y, self.max_samples, rng)
                X, y = X[rows], y[rows]
            # Stopped before its first generation, a search keeps the best of the pool.
            best = Found(np.arange(size) < (self.k or size), np.linspace(1, 0, size, endpoint=False), np.nan)
            convergence = []
            with deadline.applied(), using_cores(cores_for(_MULTIPLICATIONS * X.nnz)):
                for best in self._generations(X, y, rng):
                    convergence.append(best.fitness)
                    progress.advance()
            self.stopped_early_ = deadline.has_cut and len(convergence) <= self.iterations
        self.convergence_ = np.array(convergence)[~np.isnan(convergence)]
        return self._report(best)

    def _schedule(self) -> Iterator[tuple[float, float]]:
        """For each iteration, the amplitude r1, from 2 down to 0, and the inertia, from `w_max` down to `w_min`."""
        for iteration in range(1, self.iterations + 1):
            done = iteration / self.iterations
            yield 2 - 2 * done, self.w_max - (self.w_max - self.w_min) * done

    def _ranked(
        self, positions: np.ndarray, threshold: float, losses: Callable[[np.ndarray], np.ndarray]
    ) -> list[Found]:
        """Individuals from best to worst. Each selects the terms above `threshold`, and of those the `k` highest.

        An empty subset is never the best, and neither is one whose loss is NaN.
        """
        masks = positions > threshold
        for mask, position in zip(masks, positions, strict=True):
            if self.k and np.count_nonzero(mask) > self.k:
                mask[best_first(position)[self.k :]] = False
        sizes = masks.sum(axis=1)
        fitness = self.alpha * losses(masks) + (1 - self.alpha) * sizes / masks.shape[1]
        fitness[(sizes == 0) | np.isnan(fitness)] = np.inf
        return sorted(map(Found, masks, positions, fitness), key=Found.cost)


def waves(rng: np.random.Generator, positions: np.ndarray, destination: Any, least: float = 0.0) -> np.ndarray:
    """(sin r2 or cos r2) * |r3 * destination - position|, the second factor being at least `least`."""
    # Over a whole turn the sine and the cosine have one distribution, so the coin that picks between them is moot.
    angle, reach = rng.random((2, *positions.shape), dtype=np.float32)
    return np.sin(2 * np.pi * angle) * np.maximum(np.abs(2 * reach * destination - positions), least)
