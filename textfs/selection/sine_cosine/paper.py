"""IGISCA and IGSCA as published (文武, 万玉辉, 文志云: 基于正余弦算法的文本特征选择)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from textfs.selection.base import Matrix, Selection, best_first
from textfs.selection.filters import information_gain
from textfs.selection.sine_cosine.fitness import Mapper
from textfs.selection.sine_cosine.holdout_fitness import holdout_accuracy
from textfs.selection.sine_cosine.search import Found, SineCosineSearch, ranking, waves
from textfs.settings import DEFAULT_TERMS, SEARCH_SAMPLES, TrainSettings, require_whole


@dataclass(repr=False, eq=False)
class PaperIGISCA(SineCosineSearch):
    """`igisca-paper`: information gain picks `pool` terms (by default twice `k`), and a search with inertia thins them.

    fitness = alpha * (1 - accuracy) + (1 - alpha) * kept / pool, with accuracy on a stratified 30% of the samples.
    `fitness` is "nb" or "knn", which score a generation at once, or any scikit-learn classifier, which is refitted for
    each individual. `accuracies_` (generations, population) holds every accuracy, with NaN where KNN gave up
    on a subset that could no longer beat the best.

    >>> X = np.array([[1, 0, 1], [0, 1, 1]] * 10)
    >>> len(PaperIGISCA(k=2, iterations=5).fit(X, [0, 1] * 10).selected_)
    2
    """

    k: int | None = DEFAULT_TERMS
    pool: int | None = None
    fitness: Any = "nb"
    population: int = 40
    iterations: int = 80
    w_max: float = 0.9
    w_min: float = 0.3
    alpha: float = 0.9
    max_time: float | None = None
    max_samples: int = SEARCH_SAMPLES
    nb_alpha: float = TrainSettings.nb_alpha
    neighbors: int = TrainSettings.neighbors
    random_state: int | None = 0
    n_jobs: int | None = None

    @property
    def idle_parameters(self) -> list[str]:
        """Those that this fitness does not read."""
        return [name for name, reader in (("nb_alpha", "nb"), ("neighbors", "knn")) if self.fitness != reader]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_whole("neighbors", self.neighbors)

    def _preselect(self, X: Matrix, y: np.ndarray) -> Selection:
        scores = information_gain(X, y)
        return Selection(best_first(scores, self.pool or 2 * (self.k or DEFAULT_TERMS)), scores)

    def _generations(
        self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, mapper: Mapper
    ) -> Iterator[Found]:
        accuracy = holdout_accuracy(X.tocsc().tocsr(), y, rng, self.fitness, self.nb_alpha, self.neighbors, mapper)
        self.accuracies_ = np.empty((0, self.population))

        def fittest(positions: np.ndarray, to_beat: float) -> Found:
            masks = self._masks(positions, 0.5)
            room = to_beat - (1 - self.alpha) * masks.mean(axis=1)
            self.accuracies_ = np.vstack([self.accuracies_, accuracy(masks, 1 - room / max(self.alpha, 1e-12))])
            fitness = np.nan_to_num(self._fitness(1 - self.accuracies_[-1], masks), nan=np.inf, posinf=np.inf)
            first = ranking(fitness, masks)[0]
            return Found(masks[first], positions[first], fitness[first])

        positions = rng.random((self.population, X.shape[1]), dtype=np.float32)
        if not (positions > 0.5).any():
            positions[0] = 1
        best = fittest(positions, np.inf)
        yield best
        for amplitude, inertia in self._schedule():
            positions = np.clip(inertia * positions + amplitude * waves(rng, positions, best.position), 0, 1)
            best = min(best, fittest(positions, best.fitness), key=lambda found: (found.fitness, found.mask.sum()))
            yield best


@dataclass(repr=False, eq=False)
class IGSCA(PaperIGISCA):
    """`igsca`: the paper's baseline, the same search with no inertia decay and accuracy alone as its fitness."""

    w_max: float = 1.0
    w_min: float = 1.0
    alpha: float = 1.0
