"""The SVM of `svm.fit_svm` by conjugate gradients, for many classes at once. Ten steps nearly settle it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from textfs.learners.examples import Examples, balanced
from textfs.learners.hurrying import FEWEST_STEPS, is_late
from textfs.learners.products import cores_for, dots, for_products, in_threads, squared
from textfs.runtime.progress import stage

_STEPS = 10
_MOST_CLASSES = 32  # at a time, which keeps a block in the processor's cache
_LANES = 4  # which the processor multiplies at once
# The shares of a class's own documents, and of the others, that are usually inside the margin.
_OWN_ACTIVE, _OTHERS_ACTIVE = np.float32(0.3), np.float32(0.05)


def signs_and_costs(examples: Examples, c: float, classes: np.ndarray, balance: float = 1) -> tuple[np.ndarray, ...]:
    """(documents, classes) each. As in liblinear, against "the rest" only a class's own are reweighted."""
    y, weights = examples.y, examples.weights
    if examples.is_sets:  # each label of a set is a problem of two classes
        own = y[:, classes] > 0
        costs = np.column_stack([balanced(column.astype(np.intp), balance, weights) for column in own.T])
    else:
        own, evened = y[:, None] == classes, balanced(y, balance, weights)[:, None]
        costs = evened if y.max() == 1 else np.where(own, evened, weights[:, None])
    return np.where(own, np.float32(1), np.float32(-1)), np.float32(c) * costs


def descend(
    X: sparse.sparray,
    signs: np.ndarray,
    costs: np.ndarray,
    weights: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray],
    steps: int,
    by_column: sparse.sparray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Improve `weights` (terms + 1, classes), whose last row is the bias. Also how far each margin is short of 1.

    `by_column` is `for_products(X)`.
    """
    forward = X if by_column is None else by_column
    shortfall = 1 - signs * (forward @ weights[:-1] + weights[-1])
    direction = previous = np.zeros_like(weights)
    progress, stiffness = np.ones(weights.shape[1], dtype=np.float32), 2 * costs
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
            length = length + slope / (dots(active, change) + dots(direction, direction) + 1e-20)
        weights = weights + length * direction
        shortfall -= length * change
    return weights, shortfall


def quick_svm(examples: Examples, c: float, steps: int = _STEPS, balance: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """Weights (terms, classes) and bias (classes,), for unit rows."""
    X, y = sparse.csr_array(examples.X, dtype=np.float32), examples.y
    steps = FEWEST_STEPS if is_late() else steps  # for all classes alike
    forward, squares, mean = for_products(X), squared(X), (X.T @ np.full(len(y), 1 / len(y), np.float32))[:, None]

    def solve(classes: np.ndarray) -> np.ndarray:
        signs, costs = signs_and_costs(examples, c, classes, balance)
        # A rare label of a set costs so much that its documents all but leave the margin.
        felt = costs if y.ndim == 1 else np.minimum(costs, np.float32(2 * c / 3))
        active = 2 * felt * np.where(signs > 0, _OWN_ACTIVE, _OTHERS_ACTIVE)
        curvature = 1 + np.vstack([squares.T @ active, active.sum(axis=0)])

        def precondition(descent: np.ndarray) -> np.ndarray:
            """As if the columns were centred: what all documents share would otherwise take most of the steps."""
            scaled = (descent - np.vstack([mean, np.zeros((1, 1), np.float32)]) * descent[-1]) / curvature
            scaled[-1] -= (mean * scaled[:-1]).sum(axis=0)
            return scaled

        start = np.zeros_like(curvature)
        start[-1] = (costs * signs).sum(axis=0) / costs.sum(axis=0)
        return descend(X, signs, costs, start, precondition, steps, forward)[0]

    classes = y.shape[1] if y.ndim == 2 else int(y.max()) + 1
    is_pair, parts = y.ndim == 1 and classes == 2, 2 * -(-classes // (2 * _MOST_CLASSES))
    width = _LANES * -(-classes // (_LANES * parts))
    blocks = [np.ones(1, int)] if is_pair else np.split(np.arange(classes), range(width, classes, width))
    found = []
    with stage("Fitting margins", len(blocks)) as progress:
        for block in in_threads(solve, blocks, cores_for(X.nnz * classes)):
            found.append(block)
            progress.advance()
    solution = np.hstack([-found[0], found[0]] if is_pair else found)
    return solution[:-1], solution[-1]
