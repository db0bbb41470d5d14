"""The least-squares SVM (Suykens and Vandewalle, 1999), one of the learners that the FSA-DFI paper tries."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.validation import check_is_fitted, validate_data

from textfs.selection.fuzzy.least_learning import PAPER_RIDGE, Machine
from textfs.selection.matrices import require_room
from textfs.selection.parameters import Positive, parameterized


@parameterized
class LeastSquaresSVM(Machine):
    """Solves [0, 1'; 1, K + I / C] [b; a] = [0; y] for each class, with K = exp(-distance^2 / (2 sigma^2)).

    >>> LeastSquaresSVM().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[0.5], [4.5]]).tolist()
    ['a', 'b']
    """

    C: Positive = PAPER_RIDGE
    sigma: Positive = 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from dense `X` (samples, features) and `y`. A sample's weight multiplies its C."""
        X, y, weights = self._samples(X, y, sample_weight)
        # Equal samples act as one with their mean target, so the zeros of a term cost one row.
        self.points_, point_of = np.unique(X, axis=0, return_inverse=True)
        require_room("The kernel matrix", 3 * len(self.points_) ** 2, "use fewer samples, or another learner")
        sums = np.zeros((len(self.points_), len(self.classes_)))
        np.add.at(sums, (point_of.ravel(), y), weights)
        totals = sums.sum(axis=1)
        system = np.pad(self._kernel(self.points_) + np.diag(1 / (self.C * totals)), (1, 0), constant_values=1)
        system[0, 0] = 0
        targets = np.pad(2 * sums / totals[:, None] - 1, ((1, 0), (0, 0)))
        solution = linalg.lu_solve(linalg.lu_factor(system), targets)
        self.intercept_, self.dual_coef_ = solution[0], solution[1:]
        return self

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        return rbf_kernel(X, self.points_, gamma=0.5 / self.sigma**2)

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        points, point_of = np.unique(validate_data(self, X, dtype=np.float64, reset=False), axis=0, return_inverse=True)
        return (self._kernel(points) @ self.dual_coef_ + self.intercept_)[point_of.ravel()]
