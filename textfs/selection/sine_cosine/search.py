"""What the sine-cosine searches share: two stages, a shrinking step, and the ways to stop early."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.products import in_threads
from textfs.runtime.processes import job_count
from textfs.runtime.progress import current_observer, giving_up, stage
from textfs.selection.base import Matrix, Selection, Selector, best_first
from textfs.selection.matrices import generator, require_given, require_jobs
from textfs.selection.sine_cosine.fitness import Mapper, stratified_sample
from textfs.settings import require_number, require_whole

_OPTIONAL = {"k", "pool", "fitness", "max_time", "random_state", "n_jobs"}
_SHORT_SECONDS = 2  # a search that has run for less may finish its generation
_WORTH_THREADS = 100_000  # stored values


class Found(NamedTuple):
    """The best subset so far: a mask over the pool, the position that gave it, and its fitness (lower is better)."""

    mask: np.ndarray
    position: np.ndarray
    fitness: float


class SineCosineSearch(Selector):
    """Pre-select a pool of columns, then search its subsets. A subclass supplies the pool and the generations.

    Attributes
    ----------
    pool_ : (pool,) the pre-selected columns.
    convergence_ : (generations,) the fitness of the best subset. It guides the search and is no measure of accuracy.
    stopped_early_ : whether `max_time` or a stop request ended the search.
    """

    pool: int | None
    population: int
    iterations: int
    w_max: float
    w_min: float
    alpha: float
    max_time: float | None
    max_samples: int
    nb_alpha: float
    random_state: Any
    n_jobs: int | None

    _positive_only: ClassVar[bool] = True
    _ranking = "ig"

    def _preselect(self, X: Matrix, y: np.ndarray) -> Selection:
        raise NotImplementedError

    def _generations(
        self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, mapper: Mapper
    ) -> Iterator[Found]:
        """Yield after the first population and after each iteration. `X` holds the pool's columns, best first."""
        raise NotImplementedError

    def _report(self, pool: Selection, best: Found) -> Selection:
        """Keep the order and scores of the pre-selection."""
        return Selection(pool.order[best.mask], pool.scores)

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        self._started = time.monotonic()
        self._check_parameters()
        rng = generator(self.random_state)
        X = sparse.csr_array(X, dtype=np.float32)
        with stage("Searching", self.iterations + 1, stoppable=True) as progress:
            pool = self._preselect(X, y)
            X, self.preselected_ = X[:, pool.order], (self._ranking, len(pool.order))
            if len(y) > self.max_samples:
                rows = stratified_sample(y, self.max_samples, rng)
                X, y = X[rows], y[rows]
            convergence, jobs = [], job_count(self.n_jobs or 1) if X.nnz > _WORTH_THREADS else 1
            # Stopped before its first generation, a search keeps the best of the pool.
            order = np.linspace(1, 0, len(pool.order), endpoint=False)
            best, is_stopped = Found(np.arange(len(order)) < (self.k or len(order)), order, np.nan), True

            def mapper(work: Callable[[Any], Any], parts: Iterable[Any]) -> Iterator[Any]:
                for result in in_threads(work, parts, jobs):
                    current_observer().advance(0)
                    yield result

            with giving_up(lambda: self._must_stop() and time.monotonic() - self._started > _SHORT_SECONDS):
                for best in self._generations(X, y, rng, mapper):
                    convergence.append(best.fitness)
                    progress.advance()
                    if self._must_stop():
                        break
                else:
                    is_stopped = False
        self.pool_, self.convergence_ = pool.order, np.array(convergence)[~np.isnan(convergence)]
        self.stopped_early_ = is_stopped and len(convergence) <= self.iterations
        return self._report(pool, best)

    def _must_stop(self) -> bool:
        is_late = self.max_time is not None and time.monotonic() - self._started >= self.max_time
        return is_late or current_observer().stop_requested

    def _check_parameters(self) -> None:
        require_given(self, *sorted(self.get_params(deep=False).keys() - _OPTIONAL))
        require_jobs(self.n_jobs)
        for name in ("pool", "max_samples"):
            require_whole(name, getattr(self, name))
        require_whole("population", self.population, 2)
        require_whole("iterations", self.iterations, 0)
        for name in ("w_max", "w_min", "alpha"):
            require_number(name, getattr(self, name), 0, 1, closed=True)
        require_number("max_time", self.max_time)
        require_number("nb_alpha", self.nb_alpha)

    def _schedule(self) -> Iterator[tuple[float, float]]:
        """For each iteration, the amplitude r1, from 2 down to 0, and the inertia, from `w_max` down to `w_min`."""
        for iteration in range(1, self.iterations + 1):
            done = iteration / self.iterations
            yield 2 - 2 * done, self.w_max - (self.w_max - self.w_min) * done

    def _masks(self, positions: np.ndarray, threshold: float) -> np.ndarray:
        """The terms above `threshold`, and of those the `k` highest."""
        masks = positions > threshold
        for mask, position in zip(masks, positions, strict=True):
            if self.k is not None and np.count_nonzero(mask) > self.k:
                mask[best_first(position)[self.k :]] = False
        return masks

    def _fitness(self, losses: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An empty subset is never the best."""
        sizes = masks.sum(axis=1)
        return np.where(sizes > 0, self.alpha * losses + (1 - self.alpha) * sizes / masks.shape[1], np.inf)


def waves(rng: np.random.Generator, positions: np.ndarray, destination: Any, least: float = 0.0) -> np.ndarray:
    """(sin r2 or cos r2) * |r3 * destination - position|, the second factor being at least `least`."""
    # Over a whole turn the sine and the cosine have one distribution, so the coin that picks between them is moot.
    angle, reach = rng.random((2, *positions.shape), dtype=np.float32)
    return np.sin(np.float32(2 * np.pi) * angle) * np.maximum(np.abs(2 * reach * destination - positions), least)


def ranking(fitness: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Individuals from best to worst: by fitness, then by fewer terms."""
    return np.lexsort((masks.sum(axis=1), fitness))
