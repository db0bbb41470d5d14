"""The default search: IGISCA's two stages and sine-cosine step, guided by what the classifier knows of each term."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from textfs.selection.base import Selection, best_first
from textfs.selection.filters import MIXED, Presence, balanced_ranking, mixed_pool
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import CountOrZero, Positive, Several, Share, one_of, parameterized
from textfs.selection.rfe import RFE
from textfs.selection.sine_cosine.fitness import BayesFitness, Fitness, NeighborFitness, RidgeFitness, SvmFitness
from textfs.selection.sine_cosine.search import Found, SineCosineSearch, waves
from textfs.settings import DEFAULT_TERMS, TrainSettings


class _Habits(NamedTuple):
    """What suits each classifier, found on training folds of long and short texts."""

    smallest_pool: int  # NB and KNN overfit rare terms, and the SVM's penalty protects it from them
    widest_pool: int  # times the size, where the documents are long enough to judge that many terms
    svm_share: float  # of the starting ranking; the rest is the pool's own order
    anchor: float  # holding on to the start keeps the search from fitting the noise of its own documents


_HABITS = {
    "ridge": _Habits(10_000, 3, 0, 0),
    "nb": _Habits(1000, 10, 0.5, 0.3),
    "knn": _Habits(1000, 3, 0.5, 0.3),
    "svm": _Habits(10_000, 2, 0.85, 0.15),
}
_FitnessName = Annotated[str, one_of(_HABITS)]
RIDGE_SEARCH = {"population": 2, "iterations": 8, "guidance": 0.8, "wave": 0.5, "w_max": 0.3, "w_min": 0.0}
"""Ridge regression knows each term's worth so well that a few long steps will do."""
_ELIMINATE_DOWN_TO = 1000  # further down, elimination leaves short documents with no term
_ELIMINATION_KEEP = 0.6
_FEW = 100
_VALUES_PER_TERM = 100  # of the matrix, for each term of a pool that is widened
_LEAST_REACH = 0.2


@parameterized
class IGISCA(SineCosineSearch):
    """`igisca`: information gain picks `pool` terms, and a search keeps at most `k` of them.

    A position lies in [-1, 1] for each term, and above 0 selects. Each iteration asks the `fitness` ("ridge", "nb",
    "knn" or "svm") what every term is worth near the destination. Individuals move towards that ranking by random
    steps of up to `guidance`, and then take a sine-cosine step of up to `wave`. The next destination is a weighted
    mean of the better half. With `iterations=0` the result is the starting ranking. A kept term's score is its final
    position. A search cannot choose its own size, so `k=None` stands for the default of 1,000.

    >>> X = np.array([[1, 0, 1], [0, 1, 1]] * 10)
    >>> sorted(IGISCA(k=2).fit(X, [0, 1] * 10).selected_.tolist())
    [0, 1]
    """

    fitness: _FitnessName = "nb"
    population: Several = 10
    iterations: CountOrZero = 24
    alpha: Share = 0.998
    guidance: Share = 0.4
    wave: Share = 0.05
    svm_c: Positive = TrainSettings.svm_c

    @property
    def idle_parameters(self) -> list[str]:
        """Those that this fitness does not read."""
        return {"nb": [], "ridge": ["nb_alpha", "svm_c"]}.get(str(self.fitness), ["nb_alpha"])

    def _preselect(self, X: Matrix, y: np.ndarray) -> tuple[str, np.ndarray]:
        most, size = X.shape[1], self.k or DEFAULT_TERMS
        habits = _HABITS[self.fitness]
        widened = min(habits.widest_pool * size, X.size // _VALUES_PER_TERM)
        wanted = max((3 if self.fitness == "ridge" else 2) * size, habits.smallest_pool, widened)
        # However small the corpus, the last quarter of the spare candidates is of no use.
        pool = self.pool or min(wanted, most - max(0, most - max(size, _FEW)) // 4)
        if self.fitness in ("nb", "knn"):
            return "ig-balanced", balanced_ranking(Presence.of(X, y), pool).order
        # A wide pool by class alone would hold too many rare terms of the small classes.
        return MIXED, mixed_pool(X, y, pool)

    def _start(self, X: Matrix, y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        """The pool's own order, blended with the order of an SVM's weights."""
        pool, share = X.shape[1], _HABITS[self.fitness].svm_share
        in_order = _positions(-np.arange(pool), size)
        if not share or size == pool:
            return in_order
        survivors = max(size, _ELIMINATE_DOWN_TO) if self.fitness == "svm" else pool
        strength = RFE(survivors, pool, _ELIMINATION_KEEP, self.svm_c, rng).fit(X, y).scores_
        return _positions((1 - share) * in_order + share * _positions(strength, size), size)

    def _guide(self, X: Matrix, y: np.ndarray, start: np.ndarray, rng: np.random.Generator) -> Fitness:
        if self.fitness == "nb":
            return BayesFitness(X, y, rng, self.nb_alpha)
        if self.fitness == "knn":
            return NeighborFitness(X, y, start, rng)
        if self.fitness == "svm":
            return SvmFitness(X, y, start, self.svm_c)
        return RidgeFitness(X, y, rng)

    def _generations(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> Iterator[Found]:
        size = min(self.k or DEFAULT_TERMS, X.shape[1])
        X = X if self.fitness == "ridge" else X.sorted_indices()  # so that nothing sorts it in place
        start, anchor = self._start(X, y, size, rng), _HABITS[self.fitness].anchor
        if size == X.shape[1]:  # there is only one subset
            yield Found(start > 0, start, np.nan)
            return
        guide = self._guide(X, y, start > 0, rng)
        best = self._ranked(start[None], 0, guide.losses)[0]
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
            # Swinging by its way to the target, no term moves as one with another that says the same.
            swing = (positions - target, 0) if self.fitness == "ridge" else (positions, destination, _LEAST_REACH)
            positions += self.wave * swings * amplitude * waves(rng, *swing)
            # Measured from the last place that fits, as averaging rankings would otherwise shrink every subset.
            edge = np.partition(positions, -size, axis=1)[:, -size, None] - 1e-9
            positions = np.clip(positions - edge, -1, 1)
            # The best is scored again, since the KNN and SVM losses are estimates made near the destination.
            ranked = self._ranked(np.vstack([positions, best.position]), 0, guide.losses)
            best, destination = ranked[0], shares @ [each.position for each in ranked[:half]] / shares.sum()
            yield best

    def _report(self, best: Found) -> Selection:
        return self._from_pool(self.pool_, best_first(best.position, best.mask.sum()), best.position, -1)


def _positions(values: np.ndarray, size: int) -> np.ndarray:
    """Ranks as positions: near 1 for the highest value, above 0 for the best `size`, and towards -1 for the rest."""
    ranks = np.empty(len(values))
    ranks[best_first(values)] = np.arange(len(values)) + 0.5
    return (size - ranks) / (size + ranks)
