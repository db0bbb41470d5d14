"""Lmba: feature weights by gradient descent on a nearest-neighbour loss.

A reconstruction from the abstract of Li and Lu, 2009. The loss is theirs in outline; all constants are ours.
"""

import numpy as np

from textfs.progress import stage
from textfs.selection.large_margin.neighbors import Gaps, NeighborWeighting, nearest_gaps, shortfalls
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import Positive, parameterized

_FIRST_STEP = 0.5


def loss_and_gradient(
    roots: np.ndarray, hits: Gaps, misses: Gaps, margins: np.ndarray, push: float
) -> tuple[float, np.ndarray]:
    """By the square roots of the weights, in which the descent runs so that no weight can fall below 0."""
    weights = roots**2
    short = shortfalls(hits, misses, weights, margins)
    inside = push * (short > 0)
    gradient = hits.gradient(1 + inside.sum(axis=2)) - misses.gradient(inside.sum(axis=1))
    return float(hits.distances(weights).sum() + push * short.sum()), 2 * roots * gradient


@parameterized
class Lmba(NeighborWeighting):
    """`lmba`: pulls each sample's hits in, and pushes its misses out to a margin beyond them.

    The hits and each sample's margin are fixed at the start, and the misses are found anew at each step. `push` is the
    weight of the pushing against the pulling. The other parameters are those of `NeighborWeighting`.

    >>> Lmba(k=1).fit([[1, 0], [0, 0], [1, 1], [0, 1]], ["a", "a", "b", "b"]).selected_
    array([1])
    """

    push: Positive = 10.0

    def _weights(self, X: Matrix, y: np.ndarray, count: int) -> np.ndarray:
        roots = np.ones(X.shape[1])
        objective = []
        hits, misses = nearest_gaps(X, y, roots, count)
        margins = abs(misses.distances(roots) - hits.distances(roots))[:, :1]
        with stage("Weighing terms", self.iterations) as progress:
            for step in range(1, self.iterations + 1):
                if step > 1:
                    misses = nearest_gaps(X, y, roots**2, count)[1]
                loss, gradient = loss_and_gradient(roots, hits, misses, margins, self.push)
                objective.append(loss)
                if not gradient.any():
                    break
                roots = roots - _FIRST_STEP / np.sqrt(step) * gradient / abs(gradient).max()
                progress.advance()
        self.objective_ = np.array(objective)
        return roots**2
