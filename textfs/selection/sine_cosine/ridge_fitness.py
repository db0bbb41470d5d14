"""Ridge regression, which is cheap enough to judge subsets of any size."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.examples import balanced
from textfs.learners.products import dots, squared
from textfs.selection.sine_cosine.fitness import Mapper, row_scales

_PENALTY = np.float32(1.5)
_FIRST_STEPS, _STEPS = 6, 2
_MOST_TARGETS = 16


class _Solution(NamedTuple):
    loss: float
    weights: np.ndarray  # (kept terms, targets)
    residuals: np.ndarray  # (documents, targets)


def class_codes(classes: int, rng: np.random.Generator) -> np.ndarray:
    """A target of unit length for each class. Many classes share a few columns, nearly at right angles."""
    if classes <= _MOST_TARGETS:
        return np.eye(classes, dtype=np.float32) if classes > 2 else np.array([[-1], [1]], np.float32)
    codes = np.linalg.qr(rng.normal(size=(classes, _MOST_TARGETS)))[0].astype(np.float32)
    return codes / np.linalg.norm(codes, axis=1, keepdims=True)


class RidgeFitness:
    """The loss is the objective of ridge regression with a bias on the classes' codes, as a share of its value at 0.

    Each individual takes a few conjugate-gradient steps from the weights of the search's destination.
    """

    def __init__(self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, mapper: Mapper = map) -> None:
        # Rows are scaled by the roots of their weights, after which the regression is a plain one.
        self._roots = roots = np.sqrt(balanced(y, 0.5))[:, None]
        self._X = X.tocsc()
        self._X.data *= (roots[:, 0] * row_scales(squared(X), np.ones(X.shape[1], np.float32)))[self._X.indices]
        self._targets = self._centred(roots * class_codes(int(y.max()) + 1, rng)[y])
        spread = squared(self._X).sum(axis=0)[:, None] - (self._X.T @ roots) ** 2 / len(y)
        self._curvature = np.maximum(spread, 0) + _PENALTY
        self._start = np.zeros((X.shape[1], self._targets.shape[1]), np.float32)
        self._solved: dict[bytes, _Solution] = {}
        self._map = mapper

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - self._roots * (self._roots.T @ values / len(values))

    def losses(self, masks: np.ndarray) -> np.ndarray:
        new = {mask.tobytes(): mask for mask in masks if mask.tobytes() not in self._solved}
        self._solved |= dict(zip(new, self._map(self._solve, new.values()), strict=True))
        return np.array([self._solved[mask.tobytes()].loss for mask in masks]) / np.square(self._targets).sum()

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """For a kept term, what dropping it would cost; for any other, what adding it would save."""
        self.losses(mask[None])
        self._solved = {mask.tobytes(): (solution := self._solved[mask.tobytes()])}
        best = self._X.T @ solution.residuals / self._curvature
        best[mask], self._start[:] = solution.weights, 0
        self._start[mask] = solution.weights
        return np.square(best).sum(axis=1) * self._curvature[:, 0]

    def _solve(self, mask: np.ndarray) -> _Solution:
        X, weights, curvature = self._X[:, np.flatnonzero(mask)], self._start[mask], self._curvature[mask]
        residuals, direction, size = self._targets - self._centred(X @ weights), np.zeros_like(weights), np.ones(1, "f")
        for _ in range(_STEPS if self._solved else _FIRST_STEPS):
            descent = X.T @ residuals - _PENALTY * weights
            size, before = dots(descent, descent / curvature), size
            direction = descent / curvature + size / (before + 1e-20) * direction
            change = self._centred(X @ direction)
            length = size / (dots(change, change) + _PENALTY * dots(direction, direction) + 1e-20)
            weights, residuals = weights + length * direction, residuals - length * change
        loss = np.square(residuals).sum(dtype=float) + _PENALTY * np.square(weights).sum(dtype=float)
        return _Solution(loss, weights, residuals)
