"""The descents that the linear fits share. They keep to single precision, and take all classes at once."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from textfs.learners.products import dots
from textfs.progress import stage

Descent = Iterator[tuple[np.ndarray, float]]
"""After each step, a score for every column and the objective."""

FEWEST_STEPS = 2  # which a fit takes however late it is
_MEMORY = 4
_MOST_HALVINGS = 20


def lbfgs_steps(function: Callable[[np.ndarray], tuple[float, np.ndarray]], point: np.ndarray) -> Iterator[np.ndarray]:
    """Ever better points, until none is found. `function` gives the loss and its slope.

    With millions of parameters, SciPy's L-BFGS takes longer than the function that it minimises.
    """
    loss, slope = function(point)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    scale = None
    while np.linalg.norm(slope) > 1e-5:
        direction, shares = -slope, []
        for step, change, curvature in reversed(history):
            shares.append(step @ direction / curvature)
            direction -= shares[-1] * change
        direction *= scale or 1 / np.linalg.norm(slope)
        for step, change, curvature in history:
            direction += (shares.pop() - change @ direction / curvature) * step
        for _ in range(_MOST_HALVINGS):
            new_loss, new_slope = function(point + direction)
            if new_loss < loss + 1e-4 * float(slope @ direction):
                break
            direction *= 0.5
        else:
            return
        change = new_slope - slope
        curvature = direction @ change
        if curvature > 1e-12:
            history.append((direction, change, curvature))
            scale = curvature / (change @ change)
        point = point + direction
        yield point
        if loss - new_loss < 1e-7 * abs(loss):
            return
        loss, slope = new_loss, new_slope


def descend(
    X: sparse.sparray,
    signs: np.ndarray,
    costs: np.ndarray,
    weights: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray],
    steps: int,
    by_column: sparse.sparray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Conjugate gradients on an SVM's `weights` (terms + 1, classes), whose last row is the bias.

    It gives the better weights, and how far each margin is short of 1. `by_column` is `for_products(X)`.
    """
    forward = X if by_column is None else by_column
    shortfall = 1 - signs * (forward @ weights[:-1] + weights[-1])
    direction = previous = np.zeros_like(weights)
    progress, stiffness = np.ones_like(weights[0]), 2 * costs
    for _ in range(steps):
        pull = stiffness * signs * np.maximum(shortfall, 0)
        descent = np.vstack([X.T @ pull, pull.sum(axis=0)]) - weights
        scaled = precondition(descent)
        direction = scaled + np.maximum(dots(scaled, descent - previous) / progress, 0) * direction
        previous, progress = descent, dots(scaled, descent) + 1e-20
        change = signs * (forward @ direction[:-1] + direction[-1])
        length, weighted = np.zeros_like(progress), stiffness * change
        for _ in range(2):  # Newton steps along the direction
            left = shortfall - length * change
            active = weighted * (left > 0)
            slope = dots(active, left) - dots(weights + length * direction, direction)
            length += slope / (dots(active, change) + dots(direction, direction) + 1e-20)
        weights = weights + length * direction
        shortfall -= length * change
    return weights, shortfall


def improve_ridge(
    X: Any,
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
