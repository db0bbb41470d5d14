"""Ridge regression, exactly or by a few steps, and the loop that repeats a step until its objective settles."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from scipy import linalg

from textfs.learners.products import dots
from textfs.progress import stage
from textfs.selection.matrices import Matrix

Descent = Iterator[tuple[np.ndarray, float]]
"""After each step, a score for every column and the objective."""


def solve_positive(system: np.ndarray, ridge: float | np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve (system + diag(ridge)) Z = right by Cholesky, overwriting the symmetric `system`."""
    system[np.diag_indices_from(system)] += ridge
    return linalg.cho_solve(linalg.cho_factor(system.T, lower=True, overwrite_a=True), right, check_finite=False)


def improve_ridge(
    X: Matrix,
    targets: np.ndarray,
    weights: np.ndarray,
    penalty: float | np.floating,
    curvature: np.ndarray,
    steps: int,
    centred: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Conjugate gradients on ||targets - centred(X weights)||^2 + penalty ||weights||^2: the weights and residuals.

    `curvature` (features, 1) is the diagonal of the system. Each target takes steps of its own length.
    """
    residuals, direction, before = targets - centred(X @ weights), np.zeros_like(weights), np.inf
    for _ in range(steps):
        descent = X.T @ residuals - penalty * weights
        scaled = descent / curvature
        size = dots(descent, scaled)
        direction = scaled + size / before * direction
        change = centred(X @ direction)
        length = size / (dots(change, change) + penalty * dots(direction, direction) + 1e-20)
        weights, residuals, before = weights + length * direction, residuals - length * change, size + 1e-20
    return weights, residuals


def until_settled(name: str, descent: Descent, steps: int, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The last scores, and the objective of each step, up to one that gains only the share `tolerance`.

    A step that raises the objective ends the descent too, and is dropped.
    """
    objective = [np.inf]
    with stage(name, steps) as progress:
        for scores, value in islice(descent, steps):
            if value > objective[-1]:
                break
            best = scores
            objective.append(value)
            progress.advance()
            if value >= (1 - tolerance) * objective[-2]:
                break
    return best, np.array(objective[1:])
