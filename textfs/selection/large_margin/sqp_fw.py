"""SQP-FW: feature weights from a sequence of quadratic programs, with neighbours that agree with the weights.

A reconstruction from the abstract of Takeuchi and Sugiyama, 2011. The form of the loss and the line search are ours.
"""

import numpy as np
from scipy.optimize import Bounds, minimize

from textfs.learners.descent import Descent, until_settled
from textfs.selection.large_margin.neighbors import Gaps, NeighborWeighting, nearest_gaps, shortfalls
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import Positive, parameterized

_MARGIN = 1.0
_SHARES = (1, 1 / 2, 1 / 4)
_TOLERANCE = 1e-3
_SOLVER_STEPS = 100


def loss_and_gradient(weights: np.ndarray, hits: Gaps, misses: Gaps, ridge: float) -> tuple[float, np.ndarray]:
    short, pairs = shortfalls(hits, misses, weights, _MARGIN), hits.real.shape[1] ** 2
    gradient = (hits.gradient(short.sum(axis=2)) - misses.gradient(short.sum(axis=1))) / pairs + ridge * (weights - 1)
    return float(np.sum(short**2) / pairs + ridge * np.sum((weights - 1) ** 2)), 2 * gradient


def solve(start: np.ndarray, hits: Gaps, misses: Gaps, ridge: float) -> np.ndarray:
    """The best weights of 0 or more for these neighbours: a quadratic program, with its slacks written as hinges."""
    return minimize(
        loss_and_gradient,
        start,
        args=(hits, misses, ridge),
        method="L-BFGS-B",
        jac=True,
        bounds=Bounds(0, np.inf),
        options={"maxiter": _SOLVER_STEPS},
    ).x


@parameterized
class SQPFW(NeighborWeighting):
    """`sqp-fw`: minimises the squared shortfalls of the margins, with hits and misses that follow the weights.

    Each step solves for the present neighbours, and moves as far towards that solution as lowers the loss with the
    neighbours found there, so `objective_` never rises. `penalty` holds the weights near 1. The other parameters are
    those of `NeighborWeighting`.

    >>> SQPFW(k=1).fit([[1, 0], [0, 0], [1, 1], [0, 1]], ["a", "a", "b", "b"]).selected_
    array([1])
    """

    penalty: Positive = 1.0

    def _weights(self, X: Matrix, y: np.ndarray, count: int) -> np.ndarray:
        descent = self._descent(X, y, count)
        weights, self.objective_ = until_settled("Weighing terms", descent, self.iterations + 1, _TOLERANCE)
        return weights

    def _descent(self, X: Matrix, y: np.ndarray, count: int) -> Descent:
        weights = np.ones(X.shape[1])
        gaps = nearest_gaps(X, y, weights, count)
        # In units of the gaps, so that one penalty suits ten columns and ten thousand.
        ridge = self.penalty * sum((each.squares * each.squares).sum() for each in gaps) / gaps[0].real.size
        loss = loss_and_gradient(weights, *gaps, ridge)[0]
        while True:
            yield weights, loss
            start, before, solution = weights, loss, solve(weights, *gaps, ridge)
            for share in _SHARES:
                weights = (1 - share) * start + share * solution
                gaps = nearest_gaps(X, y, weights, count)
                loss = loss_and_gradient(weights, *gaps, ridge)[0]
                if loss < before:
                    break
            else:
                return
