"""The default search: IGISCA's two stages and sine-cosine step, guided by what the classifier knows of each term."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.learners.quick_svm import quick_svm
from textfs.learners.weighted_bayes import fit_weighted_bayes
from textfs.selection.base import Matrix, Selection, best_first
from textfs.selection.filters import Presence, balanced_ranking
from textfs.selection.rfe import RFE, mixed_pool
from textfs.selection.sine_cosine.bayes_fitness import BayesFitness
from textfs.selection.sine_cosine.fitness import GuidingFitness, Mapper
from textfs.selection.sine_cosine.neighbor_fitness import NeighborFitness
from textfs.selection.sine_cosine.search import Found, SineCosineSearch, ranking, waves
from textfs.selection.sine_cosine.sizing import choose_size
from textfs.selection.sine_cosine.svm_fitness import SvmFitness
from textfs.settings import (
    DEFAULT_TERMS,
    LARGEST_SEARCH,
    SEARCH_SAMPLES,
    TrainSettings,
    require_choice,
    require_number,
)


class _Habits(NamedTuple):
    """What suits each classifier, found on training folds of long and short texts."""

    smallest_pool: int  # NB and KNN overfit rare terms, and the SVM's penalty protects it from them
    svm_share: float  # of the starting ranking; the rest is the pool's own order
    anchor: float  # holding on to the start keeps the search from fitting the noise of its own documents


_HABITS = {"nb": _Habits(1000, 0.5, 0.3), "knn": _Habits(1000, 0.5, 0.3), "svm": _Habits(10_000, 0.85, 0.15)}
_ELIMINATE_DOWN_TO = 1000  # further down, elimination leaves short documents with no term
_ELIMINATION_KEEP = 0.6
_ODDS_PER_MARGIN = 6.0
_MOST_SEARCHED_WEIGHTS = 2**19
_LARGEST_BAYES_SEARCH = 1000  # with more, its steps cost weighted-nb accuracy on the training folds of four corpora
_WAVE = 0.05
_LEAST_REACH = 0.2


class IGISCA(SineCosineSearch):
    """`igisca`: class-balanced information gain picks `pool` terms, and a search keeps at most `k` of them.

    A position lies in [-1, 1] for each term, and above 0 selects. Each iteration asks the classifier (`fitness`: "nb",
    "knn" or "svm") what every term is worth near the destination. Individuals move towards that ranking by random
    steps of up to `guidance`, and around the destination by the sine-cosine step. The next destination is a weighted
    mean of the better half. fitness = alpha * loss + (1 - alpha) * kept / pool. With `iterations=0` the result is the
    starting ranking. A kept term's score is its final position.

    With `k=None` that fitness, taken on held-out folds, first chooses the size, `size_`: a lower `alpha` keeps fewer.
    Above 3,000 the pre-selection then stands as it is, and for "nb", above 1,000 the starting ranking.

    >>> X = np.array([[1, 0, 1], [0, 1, 1]] * 10)
    >>> sorted(IGISCA(k=2).fit(X, [0, 1] * 10).selected_.tolist())
    [0, 1]
    """

    def __init__(
        self,
        k: int | None = DEFAULT_TERMS,
        pool: int | None = None,
        fitness: str = "nb",
        population: int = 10,
        iterations: int = 24,
        w_max: float = 0.9,
        w_min: float = 0.3,
        alpha: float = 0.995,
        guidance: float = 0.4,
        max_time: float | None = None,
        max_samples: int = SEARCH_SAMPLES,
        nb_alpha: float = TrainSettings.nb_alpha,
        svm_c: float = TrainSettings.svm_c,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.pool = pool
        self.fitness = fitness
        self.population = population
        self.iterations = iterations
        self.w_max = w_max
        self.w_min = w_min
        self.alpha = alpha
        self.guidance = guidance
        self.max_time = max_time
        self.max_samples = max_samples
        self.nb_alpha = nb_alpha
        self.svm_c = svm_c
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        super()._check_parameters()
        require_choice("fitness", self.fitness, _HABITS)
        require_number("guidance", self.guidance, 0, 1, closed=True)
        require_number("svm_c", self.svm_c)

    def _preselect(self, X: Matrix, y: np.ndarray) -> Selection:
        self.size_ = self.k or choose_size(X, y, self._judge, self.pool, self.alpha, self._must_stop)
        size = self.pool or max(2 * self.size_, _HABITS[self.fitness].smallest_pool)
        if self.k is None and (self.size_ > LARGEST_SEARCH or self.size_ * (y.max() + 1) > _MOST_SEARCHED_WEIGHTS):
            size = self.size_
        # A wide pool by class alone would hold too many rare terms of the small classes.
        if self.fitness == "svm" or self.k is None:
            return Selection(mixed_pool(X, y, size), np.zeros(X.shape[1]))
        return balanced_ranking(Presence.of(X, y), size)

    def _judge(self, X: sparse.csr_array, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A linear scorer whose scores are about log odds."""
        if self.fitness != "svm":
            return fit_weighted_bayes(X, y)
        weights, bias = quick_svm(X, y, self.svm_c)
        return _ODDS_PER_MARGIN * weights, _ODDS_PER_MARGIN * bias

    def _start(self, X: sparse.csr_array, y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        """The pool's own order, blended with the order of an SVM's weights."""
        pool, share = X.shape[1], _HABITS[self.fitness].svm_share
        survivors = max(size, _ELIMINATE_DOWN_TO) if self.fitness == "svm" else pool
        if self.k is None and survivors == pool:
            strength = np.square(quick_svm(normalize(X), y, self.svm_c)[0]).sum(axis=1)
        else:
            strength = RFE(survivors, pool, _ELIMINATION_KEEP, self.svm_c, rng).fit(X, y).scores_
        return _positions((1 - share) * _positions(-np.arange(pool), size) + share * _positions(strength, size), size)

    def _guide(self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, mapper: Mapper) -> GuidingFitness:
        if self.fitness == "nb":
            return BayesFitness(X, y, rng, self.nb_alpha, mapper)
        return NeighborFitness(X, y, rng, mapper) if self.fitness == "knn" else SvmFitness(X, y, self.svm_c, mapper)

    def _generations(
        self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, mapper: Mapper
    ) -> Iterator[Found]:
        pool = X.shape[1]
        size = min(self.size_, pool)
        if size == pool and self.k is None:  # there is only one subset
            yield Found(np.ones(pool, bool), _positions(-np.arange(pool), size), np.nan)
            return
        start, anchor = self._start(X, y, size, rng), _HABITS[self.fitness].anchor
        if self.k is self.pool is None and self.fitness == "nb" and size > _LARGEST_BAYES_SEARCH:
            yield Found(start > 0, start, np.nan)
            return
        guide = self._guide(X, y, rng, mapper)
        best = Found(start > 0, start, self._fitness(guide.losses(start[None] > 0), start[None] > 0)[0])
        yield best

        half = self.population // 2
        shares = np.log(half + 0.5) - np.log(np.arange(1, half + 1))
        destination, positions = start, np.tile(start, (self.population, 1))
        for amplitude, inertia in self._schedule():
            values = guide.term_values(_positions(destination, size) > 0)
            target = (1 - anchor) * _positions(values, size) + anchor * start
            steps, swings = rng.random((2, self.population, 1))
            positions = destination + inertia * (positions - destination)
            positions += self.guidance * steps * (target - positions)
            positions += _WAVE * swings * amplitude * waves(positions, destination, rng, _LEAST_REACH)
            # Measured from the last place that fits, as averaging rankings would otherwise shrink every subset.
            positions = np.clip(positions - _edge(positions, size), -1, 1)
            # The best is scored again, since the KNN and SVM losses are estimates made near the destination.
            candidates = np.vstack([positions, best.position])
            masks = self._masks(candidates, 0)
            fitness = self._fitness(guide.losses(masks), masks)
            order = ranking(fitness, masks)
            best = Found(masks[order[0]], candidates[order[0]], fitness[order[0]])
            destination = shares @ candidates[order[:half]] / shares.sum()
            yield best

    def _report(self, pool: Selection, best: Found) -> Selection:
        scores = np.full(len(pool.scores), -1.0)
        scores[pool.order] = best.position
        return Selection(pool.order[best_first(best.position, int(best.mask.sum()))], scores)


def _positions(values: np.ndarray, size: int) -> np.ndarray:
    """Ranks as positions: near 1 for the highest value, above 0 for the best `size`, and towards -1 for the rest."""
    ranks = np.empty(len(values))
    ranks[best_first(values)] = np.arange(len(values)) + 0.5
    return (size - ranks) / (size + ranks)


def _edge(positions: np.ndarray, size: int) -> np.ndarray:
    return np.partition(positions, -size, axis=1)[:, -size, None] - 1e-9
