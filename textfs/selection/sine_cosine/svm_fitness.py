"""A class-balanced linear SVM for a whole generation of subsets at once."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.examples import Examples
from textfs.learners.products import squared
from textfs.learners.quick_svm import descend, signs_and_costs
from textfs.selection.sine_cosine.fitness import Mapper, row_scales, sole_matches

_UNANSWERED_COST = 0.5
_FIRST_STEPS = 40
_DESTINATION_STEPS = 10
_INDIVIDUAL_STEPS = 4


class _Solution(NamedTuple):
    weights: np.ndarray  # (kept terms + 1, classes); the last row is the bias
    scores: np.ndarray  # (documents, classes)
    objective: float


class SvmFitness:
    """The loss is the objective of scikit-learn's `LinearSVC(class_weight="balanced")`, as a share of its value at 0.

    A document with no term of the subset gets no answer, and costs extra.

    Neighbouring subsets have nearly the same weights, so each individual takes a few conjugate-gradient steps from
    the weights of the search's destination in place of a fit from nothing.
    """

    def __init__(self, X: sparse.csr_array, y: np.ndarray, c: float, mapper: Mapper = map) -> None:
        self._X, self._squares, self._by_term = X, squared(X), X.tocsc()
        self._pool_scales = row_scales(self._squares, np.ones((X.shape[1], 1), np.float32))
        self._signs, self._costs = signs_and_costs(Examples.of(X, y), c, np.arange(y.max() == 1, y.max() + 1))
        self._at_zero = float(self._costs.sum(dtype=np.float64))
        self._start = np.zeros((X.shape[1] + 1, self._signs.shape[1]), dtype=np.float32)
        self._curvature = np.ones_like(self._start)
        self._presence, self._unanswered_cost = X.sign(), _UNANSWERED_COST * c
        self._warm = False
        self._map = mapper

    def losses(self, masks: np.ndarray, steps: int = _INDIVIDUAL_STEPS) -> np.ndarray:
        if not self._warm:
            self.term_values(masks[0])
        objectives = self._map(lambda mask: self._solve(mask, steps).objective, masks)
        return np.array(list(objectives)) / self._at_zero

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """What each term's weights save at their one-dimensional optimum."""
        scales = row_scales(self._squares, mask[:, None].astype(np.float32))
        if not self._warm:
            self._update_curvature(scales, self._costs / 4)
        solution = self._solve(mask, _DESTINATION_STEPS if self._warm else _FIRST_STEPS)
        self._warm = True
        slack = np.maximum(1 - self._signs * solution.scores, 0)
        pull = 2 * self._costs * self._signs * slack
        reach = np.where(scales > 0, scales, self._pool_scales)
        self._update_curvature(reach, self._costs * (slack > 0))
        # Terms outside the subset start where one Newton step would put them.
        self._start[:-1] = self._X.T @ (pull * reach) / self._curvature[:-1]
        self._start[np.append(mask, True)] = solution.weights
        saving = (self._start[:-1] ** 2 * self._curvature[:-1]).sum(axis=1) / 2
        saving += self._unanswered_cost * np.bincount(sole_matches(self._presence, mask)[1], minlength=len(mask))
        return saving / self._at_zero

    def _update_curvature(self, scales: np.ndarray, active_costs: np.ndarray) -> None:
        self._curvature[:-1] = 1 + 2 * (self._squares.T @ (active_costs * scales**2))
        self._curvature[-1] = 1 + 2 * active_costs.sum(axis=0)

    def _solve(self, mask: np.ndarray, steps: int) -> _Solution:
        X = self._by_term[:, np.flatnonzero(mask)]
        scales = row_scales(squared(X), np.ones(X.shape[1], np.float32))
        X.data *= scales[X.indices]
        rows = np.append(mask, True)
        curvature = self._curvature[rows]
        weights, shortfall = descend(
            X, self._signs, self._costs, self._start[rows], lambda slope: slope / curvature, steps
        )
        penalty = (self._costs * np.maximum(shortfall, 0) ** 2).sum(dtype=np.float64)
        penalty += self._unanswered_cost * np.count_nonzero(scales == 0)
        objective = penalty + np.square(weights).sum(dtype=np.float64) / 2
        return _Solution(weights, self._signs * (1 - shortfall), objective)
