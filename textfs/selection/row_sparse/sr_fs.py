"""SR_FS: keep the features from which the whole matrix is best rebuilt. It needs no labels.

Reference: 何威, 刘星毅, 程德波, 胡荣耀, 基于稀疏学习的鲁棒自表达属性选择算法, 2016,
doi 10.3969/j.issn.1000-386x.2016.11.045.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from textfs.errors import TextfsWarning
from textfs.selection.base import Matrix, Selection, Selector, best_first
from textfs.selection.filters import document_frequency
from textfs.selection.matrices import generator, is_text_like, require_flag, require_given, require_jobs, standardized
from textfs.selection.row_sparse.solvers import Columns, Solution, principal_target, solve_plain, solve_screened
from textfs.settings import DEFAULT_TERMS, require_number, require_whole

TEXT_ALPHA = 0.01
TABLE_ALPHA = 0.1
PAPER_TEXT_POOL = 1500
PAPER_TEXT_ITERATIONS = 30
ITERATIONS = 300

# Below this alpha the ridge systems are too ill-conditioned for float32.
_SINGLE_PRECISION_ALPHA = 1e-3
_ACTIVE_SHARE = 1e-3


class _SelfRepresentation(Selector):
    _needs_labels = False

    pool: int | None
    alpha: float | None
    standardize: bool | None
    iterations: int | None
    tol: float

    def _default_pool(self, text: bool) -> int | None:
        return None

    def _solve(self, X: Matrix, alpha: float, text: bool) -> Solution:
        raise NotImplementedError

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        require_whole("pool", self.pool)
        require_number("alpha", self.alpha, 1e-9, 1)
        require_flag("standardize", self.standardize, optional=True)
        require_whole("iterations", self.iterations)
        require_given(self, "tol")
        require_number("tol", self.tol, 0, 1, closed=True)
        text, scores = is_text_like(X), np.zeros(X.shape[1])
        pool, size = np.arange(X.shape[1]), self.pool or self._default_pool(text)
        if size is not None and size < len(pool):
            merit = document_frequency(X) if text else _variances(X)
            pool = np.sort(best_first(merit, size))
            X, self.preselected_ = X[:, pool], ("df" if text else "variance", size)
        if not text if self.standardize is None else self.standardize:
            X = standardized(X)
        if X.max() == X.min() == 0:
            warnings.warn("Every column is constant, so SR_FS keeps the first ones.", TextfsWarning, stacklevel=2)
            self.objective_, self.n_active_ = np.zeros(1), 0
            return Selection(pool[: self.k], scores)

        lengths, pulls, self.objective_ = self._solve(X, self.alpha or (TEXT_ALPHA if text else TABLE_ALPHA), text)
        scores[pool] = lengths
        order = pool[np.lexsort((-pulls, -lengths))[: self.k]]
        self.n_active_ = int(np.count_nonzero(lengths > _ACTIVE_SHARE * lengths.max()))
        if 2 * self.n_active_ < len(order) < len(pool):
            warnings.warn(
                f"SR_FS gives weight to only {self.n_active_} of the {len(order)} terms kept, "
                "and the others are those nearest to getting some: set alpha lower, or ask for fewer.",
                TextfsWarning,
                stacklevel=2,
            )
        return Selection(order, scores)


def _variances(X: Matrix) -> np.ndarray:
    X = X.astype(np.float64)
    return (X * X).mean(axis=0) - X.mean(axis=0) ** 2


@dataclass(repr=False, eq=False)
class SRFS(_SelfRepresentation):
    """`sr-fs`: the `k` columns that best rebuild the matrix's `rank` main directions. It takes a whole vocabulary.

    Minimises ||B - XW||^2 + lambda * (sum of the lengths of W's rows), where B is the first columns of U Sigma.

    Parameters
    ----------
    pool : consider only this many columns: the most frequent in text, those of highest variance in a table.
    rank : the number of directions. At the full rank of `X` this is the paper's objective.
    alpha : lambda as a share of the value that would switch every column off. None: 0.01 for text, 0.1 for a table.
    standardize : scale columns to mean 0 and variance 1 first. None does so for a table, and not for text.
    iterations, tol : stop after this many (None: 300), or once the objective falls by less than this share.

    Attributes
    ----------
    scores_ : (features,) the length of each column's row of W. Columns at 0 are ordered by how near they are to
        getting some weight.
    objective_ : the objective at the start and after each step. It never rises.
    n_active_ : the number of columns that score above a thousandth of the best.

    >>> X = [[1, 1, 0, 0.1], [2, 2, 0, 0], [0, 0, 3, 0], [0, 1, 1, 0.1], [1, 0, 1, 0]]
    >>> SRFS(k=2, standardize=False).fit(X).scores_.round(2)
    array([0.67, 0.67, 0.9 , 0.  ])
    """

    k: int | None = DEFAULT_TERMS
    pool: int | None = None
    rank: int = 50
    alpha: float | None = None
    standardize: bool | None = None
    iterations: int | None = None
    tol: float = 1e-6
    random_state: Any = 0
    n_jobs: int | None = None

    def _solve(self, X: Matrix, alpha: float, text: bool) -> Solution:
        require_given(self, "rank")
        require_whole("rank", self.rank)
        require_jobs(self.n_jobs)
        single = text and alpha >= _SINGLE_PRECISION_ALPHA
        columns = Columns(X if single else X.astype(np.float64, copy=False), self.n_jobs)
        target = principal_target(columns, self.rank, generator(self.random_state))
        return solve_screened(columns, target, alpha, self.iterations or ITERATIONS, self.tol)


@dataclass(repr=False, eq=False)
class PaperSRFS(_SelfRepresentation):
    """`sr-fs-paper`: SR_FS as published, min ||X - XW||^2 + lambda * (sum of the lengths of W's rows).

    Parameters and attributes are those of `SRFS`. W is (features, features), so on text `pool` defaults to the 1,500
    most frequent terms (1.5 times `k`, if that is more), and `iterations` to 30.

    >>> X = [[1, 1, 0, 0.1], [2, 2, 0, 0], [0, 0, 3, 0], [0, 1, 1, 0.1], [1, 0, 1, 0]]
    >>> PaperSRFS(k=1, standardize=False).fit(X).selected_
    array([2])
    """

    k: int | None = DEFAULT_TERMS
    pool: int | None = None
    alpha: float | None = None
    standardize: bool | None = None
    iterations: int | None = None
    tol: float = 1e-6

    def _default_pool(self, text: bool) -> int | None:
        return max(PAPER_TEXT_POOL, 3 * (self.k or 0) // 2) if text else None

    def _solve(self, X: Matrix, alpha: float, text: bool) -> Solution:
        iterations = self.iterations or (PAPER_TEXT_ITERATIONS if text else ITERATIONS)
        return solve_plain(X.astype(np.float64, copy=False), alpha, iterations, self.tol)
