"""RFS: a regression on the classes whose loss resists outliers and whose penalty switches whole features off.

Reference: Nie, Huang, Cai and Ding, Efficient and robust feature selection via joint L2,1-norms minimization, 2010.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textfs.learners.descent import Descent, improve_ridge, until_settled
from textfs.selection.base import Selection, WeightedSelector, best_first, weights_or_ones
from textfs.selection.information import default_pool, information_pool
from textfs.selection.matrices import Matrix, dense, is_text_like, require_room, solve_positive, standardized
from textfs.selection.parameters import Count, Flag, Positive, Share, parameterized
from textfs.settings import DEFAULT_TERMS

# Reweighting divides by the lengths of rows, many of which tend to 0.
_SMALLEST_LENGTH = 1e-8
_LARGEST_DIRECT = 600
_GRADIENT_STEPS = 5


@parameterized
class RFS(WeightedSelector):
    """`rfs`: minimises the summed row lengths of XW - Y, plus `penalty` times those of W, for one-hot Y.

    A constant column is added to `X` for the intercept.

    Parameters
    ----------
    pool : the number of candidates, the best by information gain. None takes every column of a table, and of text
        twice `k`, but at least 1,000.
    standardize : scale columns to mean 0 and variance 1 first. None does so for a table, and not for text.
    iterations, tol : stop after this many, or once the objective falls by less than this share.

    Attributes
    ----------
    scores_ : (features,) the length of each column's row of W; 0 outside the pool.
    objective_ : the objective after each iteration. It never rises.

    >>> RFS(k=1).fit([[1, 0], [0, 0], [1, 1], [0, 1]], ["a", "a", "b", "b"]).selected_
    array([1])
    """

    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    penalty: Positive = 1.0
    standardize: Flag | None = None
    iterations: Count = 100
    tol: Share = 1e-4

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        text = is_text_like(X)
        pool = information_pool(X, y, self.pool or (default_pool(self.k) if text else None), sample_weight)
        self.preselected_ = "ig", len(pool)
        classes = np.unique(y)
        require_room("RFS's regression", 6 * max(len(pool), len(y)) * len(classes), "set a smaller pool")
        X = X[:, pool]
        if not text if self.standardize is None else self.standardize:
            X = standardized(X, sample_weight)
        X = (sparse.hstack if sparse.issparse(X) else np.hstack)([X, np.ones((len(y), 1))])
        descent = self._descent(X, y[:, None] == classes, weights_or_ones(sample_weight, y))
        lengths, self.objective_ = until_settled("Robust regression", descent, self.iterations, self.tol)
        return self._from_pool(pool, best_first(lengths, self.k), lengths)

    def _descent(self, X: Matrix, Y: np.ndarray, weights: np.ndarray) -> Descent:
        """With rows scaled by their last errors and columns by their last lengths, a step is plain ridge regression."""
        W = np.zeros((X.shape[1], Y.shape[1]))
        errors, lengths = np.ones(len(Y)), np.ones(len(W))
        while True:
            trust = np.sqrt(weights / np.maximum(errors, _SMALLEST_LENGTH))[:, None]
            freedom = np.sqrt(np.maximum(lengths, _SMALLEST_LENGTH) / self.penalty)[:, None]
            W = freedom * _ridge(X * trust * freedom.T, trust * Y, W / freedom)
            errors, lengths = row_norms(X @ W - Y), row_norms(W)
            yield lengths[:-1], weights @ errors + self.penalty * lengths.sum()


def _ridge(X: Matrix, Y: np.ndarray, start: np.ndarray) -> np.ndarray:
    """With a penalty of 1, through the smaller side of `X`. If both are large, any descent lowers the objective too."""
    if min(X.shape) > _LARGEST_DIRECT:
        return improve_ridge(X, Y, start, 1, (X**2).sum(axis=0)[:, None] + 1, _GRADIENT_STEPS)[0]
    is_tall = len(Y) >= len(start)
    system = dense(X.T @ X if is_tall else X @ X.T)
    # With repeated rows or columns, a ridge that is lost in rounding would leave the system singular.
    ridge = np.maximum(1, 1e-13 * np.diag(system))
    return solve_positive(system, ridge, X.T @ Y) if is_tall else X.T @ solve_positive(system, ridge, Y)
