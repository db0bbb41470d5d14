"""L-BFGS in single precision. With millions of parameters, SciPy's takes longer than the function that it minimises."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

_MEMORY = 4
_MOST_HALVINGS = 20


def lbfgs_steps(function: Callable[[np.ndarray], tuple[float, np.ndarray]], point: np.ndarray) -> Iterator[np.ndarray]:
    """Ever better points, until none is found. `function` gives the loss and its slope."""
    (loss, slope), history = function(point), deque[tuple[np.ndarray, np.ndarray, float]](maxlen=_MEMORY)
    while (size := float(np.linalg.norm(slope))) > 1e-5:
        direction, shares = -slope, []
        for step, change, curvature in reversed(history):
            shares.append(float(step @ direction) / curvature)
            direction -= shares[-1] * change
        direction *= history[-1][2] / float(history[-1][1] @ history[-1][1]) if history else 1 / size
        for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
            direction += (share - float(change @ direction) / curvature) * step
        for _ in range(_MOST_HALVINGS):
            new_loss, new_slope = function(new_point := point + direction)
            if new_loss < loss + 1e-4 * float(slope @ direction):
                break
            direction *= 0.5
        else:
            return
        if (curvature := float(direction @ (change := new_slope - slope))) > 1e-12:
            history.append((direction, change, curvature))
        is_settled, point, loss, slope = loss - new_loss < 1e-7 * abs(loss), new_point, new_loss, new_slope
        yield point
        if is_settled:
            return
