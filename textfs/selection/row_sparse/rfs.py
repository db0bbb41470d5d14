"""RFS: a regression on the classes whose loss resists outliers and whose penalty switches whole features off.

Reference: Nie, Huang, Cai and Ding, Efficient and robust feature selection via joint L2,1-norms minimization, 2010.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from textfs.runtime.progress import stage
from textfs.selection.base import Matrix, Selection, WeightedSelector, best_first
from textfs.selection.levels import default_pool, information_pool
from textfs.selection.matrices import dense, is_text_like, require_flag, require_given, require_room, standardized
from textfs.selection.row_sparse.solvers import solve_positive
from textfs.settings import DEFAULT_TERMS, require_number, require_whole

# Reweighting divides by the lengths of rows, many of which tend to 0.
_SMALLEST_LENGTH = 1e-8
_LARGEST_DIRECT = 600
_GRADIENT_STEPS = 5


@dataclass(repr=False, eq=False)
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
    pool: int | None = None
    penalty: float = 1.0
    standardize: bool | None = None
    iterations: int = 100
    tol: float = 1e-4

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        require_given(self, "penalty", "iterations", "tol")
        require_whole("pool", self.pool)
        require_number("penalty", self.penalty)
        require_flag("standardize", self.standardize, optional=True)
        require_whole("iterations", self.iterations)
        require_number("tol", self.tol, 0, 1, closed=True)
        text, scores = is_text_like(X), np.zeros(X.shape[1])
        pool = information_pool(X, y, self.pool or (default_pool(self.k) if text else None), sample_weight)
        self.preselected_ = "ig", len(pool)
        require_room("RFS's regression", 6 * max(len(pool), len(y)) * int(y.max() + 1), "set a smaller pool")
        X = X[:, pool].astype(np.float64)
        if not text if self.standardize is None else self.standardize:
            X = standardized(X, sample_weight)
        constant = np.ones((len(y), 1))
        X = sparse.hstack([X, constant], format="csr") if sparse.issparse(X) else np.hstack([X, constant])
        lengths = self._row_lengths(X, y, np.ones(len(y)) if sample_weight is None else sample_weight)[:-1]
        scores[pool] = lengths
        return Selection(pool[best_first(lengths, self.k)], scores)

    def _row_lengths(self, X: Matrix, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        targets = (y[:, None] == np.arange(y.max() + 1)).astype(np.float64)
        solve = _solve_directly if min(X.shape) <= _LARGEST_DIRECT else _improve_by_gradients
        W = np.zeros((X.shape[1], targets.shape[1]))
        errors, lengths = np.ones(X.shape[0]), np.ones(X.shape[1])
        objective: list[float] = []
        with stage("Robust regression", self.iterations) as progress:
            for _ in range(self.iterations):
                trust = weights / np.maximum(errors, _SMALLEST_LENGTH)
                W = solve(X, targets, trust, self.penalty / np.maximum(lengths, _SMALLEST_LENGTH), W)
                errors = row_norms(X @ W - targets)
                value = weights @ errors + self.penalty * row_norms(W).sum()
                if objective and value > objective[-1]:  # only the floor on the lengths can do this
                    break
                lengths = row_norms(W)
                objective.append(value)
                progress.advance()
                if len(objective) > 1 and objective[-2] - value <= self.tol * objective[-2]:
                    break
        self.objective_ = np.array(objective)
        return lengths


def _solve_directly(X: Matrix, Y: np.ndarray, trust: np.ndarray, ridge: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The W of (X' diag(trust) X + diag(ridge)) W = X' diag(trust) Y, through the smaller side of `X`."""
    if X.shape[0] >= X.shape[1]:
        trusted = X.T * trust
        return _solve_damped(dense(trusted @ X), ridge, trusted @ Y)
    spread = X * (1 / ridge)
    return spread.T @ _solve_damped(dense(spread @ X.T), 1 / trust, Y)


def _solve_damped(system: np.ndarray, ridge: np.ndarray, right: np.ndarray) -> np.ndarray:
    # With repeated rows or columns, a ridge that is lost in rounding would leave the system singular.
    return solve_positive(system, np.maximum(ridge, 1e-13 * np.diag(system)), right)


def _improve_by_gradients(
    X: Matrix, Y: np.ndarray, trust: np.ndarray, ridge: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """A few conjugate-gradient steps on the same system. Any descent on it also lowers the objective."""
    trust, ridge = trust[:, None], ridge[:, None]
    diagonal = (X * X).T @ trust + ridge
    W, direction, last_size = start.copy(), np.zeros_like(start), np.inf
    residual = X.T @ (trust * (Y - X @ W)) - ridge * W
    for _ in range(_GRADIENT_STEPS):
        size = np.sum(residual**2 / diagonal, axis=0) + np.finfo(float).tiny
        direction = residual / diagonal + size / last_size * direction
        image = X.T @ (trust * (X @ direction)) + ridge * direction
        length = size / (np.sum(direction * image, axis=0) + np.finfo(float).tiny)
        W += length * direction
        residual -= length * image
        last_size = size
    return W
