"""SR_FS: keep the features from which the whole matrix is best rebuilt. It needs no labels.

It minimises ||B - XW||^2 + penalty * (sum of the lengths of W's rows) by reweighting: given a guess r of the row
lengths, W is the ridge solution with penalty / (2 r_j) on row j. Feature j's *pull* is
2 ||X[:, j]' (B - XW)|| / penalty. At the optimum it is 1 where r_j > 0, and at most 1 elsewhere.

Reference: 何威, 刘星毅, 程德波, 胡荣耀, 基于稀疏学习的鲁棒自表达属性选择算法, 2016,
doi 10.3969/j.issn.1000-386x.2016.11.045.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from textfs.errors import warn
from textfs.learners.descent import Descent, until_settled
from textfs.learners.products import in_threads
from textfs.progress import stage
from textfs.selection.base import Selection, Selector, best_first
from textfs.selection.filters import document_frequency
from textfs.selection.matrices import (
    BLOCK_NUMBERS,
    DENSE_SHARE,
    Matrix,
    dense,
    is_text_like,
    require_room,
    solve_positive,
    standardized,
    variances,
)
from textfs.selection.parameters import Count, Flag, Jobs, Share, between, generator, parameterized
from textfs.settings import DEFAULT_TERMS

_Alpha = Annotated[float, between(1e-9, 1, closed=False)]

LEAST_ADMITTED = 600  # features that a screening brings into play, if so many pull
_TEXT_ALPHA = 0.01
_TABLE_ALPHA = 0.1
_ITERATIONS = 300
_PAPER_TEXT_POOL = 1500
_PAPER_TEXT_ITERATIONS = 30
_SINGLE_PRECISION_ALPHA = 1e-3  # below this the ridge systems are too ill-conditioned for float32
_ACTIVE_SHARE = 1e-3
_SMALLEST_LENGTH = 1e-12
_FEW_SAMPLES = 500
_OVERSAMPLING = 14
_POWER_STEPS = 4
_STEPS_PER_SCREENING = 3
_LARGEST_SHARE = 0.6  # features move at once and overlap, so full steps of their own overshoot


@parameterized
class _SelfRepresentation(Selector):
    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    alpha: _Alpha | None = None
    standardize: Flag | None = None
    iterations: Count | None = None
    tol: Share = 1e-6

    _needs_labels = False

    def _text_pool(self) -> int | None:
        return None

    def _solve(self, X: Matrix, alpha: float, text: bool) -> tuple[np.ndarray, np.ndarray]:
        """The lengths of W's rows, and the pulls that order those of equal length. It sets `objective_`."""
        raise NotImplementedError

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        text, pool = is_text_like(X), np.arange(X.shape[1])
        size = self.pool or (self._text_pool() if text else None)
        if size and size < len(pool):
            pool = np.sort(best_first(document_frequency(X) if text else variances(X), size))
            X, self.preselected_ = X[:, pool], ("df" if text else "variance", size)
        if not text if self.standardize is None else self.standardize:
            X = standardized(X)
        if X.max() == X.min() == 0:
            warn("Every column is constant, so SR_FS keeps the first ones.")
            self.objective_, self.n_active_ = np.zeros(1), 0
            return Selection(pool[: self.k], np.zeros(self.n_features_in_))

        lengths, pulls = self._solve(X, self.alpha or (_TEXT_ALPHA if text else _TABLE_ALPHA), text)
        order = np.lexsort((-pulls, -lengths))[: self.k]
        self.n_active_ = int(np.sum(lengths > _ACTIVE_SHARE * lengths.max()))
        if 2 * self.n_active_ < len(order) < len(pool):
            warn(
                f"SR_FS gives weight to only {self.n_active_} of the {len(order)} terms kept, "
                "and the others are those nearest to getting some: set alpha lower, or ask for fewer."
            )
        return self._from_pool(pool, order, lengths)


@parameterized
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

    rank: Count = 50
    random_state: Any = 0
    n_jobs: Jobs | None = None

    def _solve(self, X: Matrix, alpha: float, text: bool) -> tuple[np.ndarray, np.ndarray]:
        """Start from W = 0 and work only on the features that pull.

        Plain reweighting multiplies a length by its pull, so it can neither leave zero nor get there. Here each guess
        also moves by a share of the step that would be exact for that feature alone. A guess that would raise the
        objective is dropped, and the share halved.
        """
        if not text or alpha < _SINGLE_PRECISION_ALPHA:
            X = X.astype(float)
        X = X.tocsc() if sparse.issparse(X) else X
        target = _main_directions(X, self.rank, generator(self.random_state))
        reach = _reach(X, target)
        penalty = 2 * alpha * float(reach.max())
        energy = row_norms(X.T, squared=True).astype(float)
        own_step = penalty / (2 * np.where(energy, energy, np.inf))
        lengths, pulls, objective = np.zeros_like(reach), 2 * reach / penalty, [_sum_of_squares(target)]

        system = _FeatureSystem(X, target, penalty)
        is_screened = len(target) > min(len(lengths), _FEW_SAMPLES)
        solve = system.step if is_screened else partial(_sample_step, X, target, penalty)
        weights, share, is_settled, until_screening = target[:0], _LARGEST_SHARE, False, 0
        with stage("Self-representation") as progress:
            for _ in range(self.iterations or _ITERATIONS):
                if is_screened and (is_settled or until_screening <= 0):
                    pulls = system.all_pulls(weights)
                    # Once nothing waits, little will change: look again much later, or at the end.
                    until_screening = 5 * _STEPS_PER_SCREENING
                    if system.admit(pulls):
                        until_screening, is_settled = _STEPS_PER_SCREENING, False
                if is_settled:
                    break
                at = system.in_play if is_screened else slice(None)
                guess = lengths[at] + share * (pulls[at] - 1) * own_step[at]
                step = solve(np.where(guess > _SMALLEST_LENGTH, guess, 0))
                fall = objective[-1] - step.objective
                # Two overshoots can have the same objective, so the pulls must be near their optimum too.
                is_flat = abs(fall) <= self.tol * step.objective and step.pulls.max() <= 1 + 10 * self.tol**0.5
                is_settled = is_flat or share < 1e-8
                if fall >= 0:
                    lengths[at], pulls[at], _, weights = step
                    objective.append(step.objective)
                    until_screening -= 1
                share = min(_LARGEST_SHARE, 1.1 * share) if fall > 0 else share / 2
                progress.advance()
        self.objective_ = np.array(objective)
        return lengths, pulls


@parameterized
class PaperSRFS(_SelfRepresentation):
    """`sr-fs-paper`: SR_FS as published, min ||X - XW||^2 + lambda * (sum of the lengths of W's rows).

    Parameters and attributes are those of `SRFS`. W is (features, features), so on text `pool` defaults to the 1,500
    most frequent terms (1.5 times `k`, if that is more), and `iterations` to 30.

    >>> X = [[1, 1, 0, 0.1], [2, 2, 0, 0], [0, 0, 3, 0], [0, 1, 1, 0.1], [1, 0, 1, 0]]
    >>> PaperSRFS(k=1, standardize=False).fit(X).selected_
    array([2])
    """

    def _text_pool(self) -> int:
        return max(_PAPER_TEXT_POOL, 3 * (self.k or 0) // 2)

    def _solve(self, X: Matrix, alpha: float, text: bool) -> tuple[np.ndarray, np.ndarray]:
        samples, features = X.shape
        cells = 5 * features**2 if features <= samples else 3 * samples * features
        require_room("The self-representation of every feature", cells, "set a smaller pool, or use sr-fs")
        X = X.astype(float)
        solve: Callable[[np.ndarray], _Step]
        if features <= samples:
            gram = _inner_products(X, 0)
            solve = partial(_self_step, gram, 2 * alpha * row_norms(gram).max())
        else:
            X = dense(X)
            target = _main_directions(X, samples, None)
            solve = partial(_sample_step, X, target, 2 * alpha * _reach(X, target).max())

        def descent(lengths: np.ndarray) -> Descent:
            while True:
                lengths, _, objective, _ = solve(np.maximum(lengths, _SMALLEST_LENGTH))
                yield lengths, objective

        steps = self.iterations or (_PAPER_TEXT_ITERATIONS if text else _ITERATIONS)
        lengths, self.objective_ = until_settled("Self-representation", descent(np.ones(features)), steps, self.tol)
        return lengths, lengths  # none reaches 0, so there are no ties for the pulls to break


class _Step(NamedTuple):
    """One ridge solution, for the features in play. `weights` is W, where that is worked out."""

    lengths: np.ndarray
    pulls: np.ndarray
    objective: float
    weights: Any = None


def _sample_step(X: Matrix, target: np.ndarray, penalty: float, guess: np.ndarray) -> _Step:
    """As a (samples, samples) system, by the Woodbury identity. Every feature is in play."""
    active = np.flatnonzero(guess)
    scaled = X[:, active] * np.sqrt(2 * guess[active])
    dual = solve_positive(dense(scaled @ scaled.T), penalty, target)
    pulls = 2 * _reach(X, dual)
    return _Step(guess * pulls, pulls, _sum_of_squares(penalty * dual) + penalty * guess @ pulls)


def _self_step(gram: np.ndarray, penalty: float, guess: np.ndarray) -> _Step:
    """For the target X itself, where W = I - (X'X + D)^-1 D for the ridges D = penalty / (2 guess)."""
    ridges = penalty / (2 * guess)
    factor = linalg.cholesky((gram + np.diag(ridges)).T, lower=True, overwrite_a=True)
    half = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    weights = (half + half.T) * -ridges
    np.fill_diagonal(weights, 1 - ridges * np.diag(half))
    lengths = row_norms(weights)
    loss = np.trace(gram) - np.vdot(gram, weights) - ridges @ lengths**2
    return _Step(lengths, lengths / guess, loss + penalty * lengths.sum())


class _FeatureSystem:
    """The ridge step through the inner products of the features in play: those that were ever admitted."""

    def __init__(self, X: Matrix, target: np.ndarray, penalty: float) -> None:
        self._X, self._target, self._penalty = X, target, penalty
        self._total = _sum_of_squares(target)
        self.in_play = np.arange(0)
        self._gram = np.zeros((0, 0), target.dtype)

    def admit(self, pulls: np.ndarray) -> bool:
        """Bring the waiting features that pull hardest into play. False if none is waiting."""
        waiting = np.setdiff1d(np.flatnonzero(pulls > 1), self.in_play)
        if not len(waiting):
            return False
        known = len(self.in_play)
        self.in_play = np.append(self.in_play, waiting[best_first(pulls[waiting], max(LEAST_ADMITTED, known // 2))])
        require_room("The inner products of the features in use", 3 * len(self.in_play) ** 2, "set alpha higher")
        chosen = self._X[:, self.in_play]
        products = _inner_products(chosen, known)
        self._gram = np.block([[self._gram, products[:known]], [products.T]])
        self._moments = chosen.T @ self._target
        return True

    def step(self, guess: np.ndarray) -> _Step:
        active, moments = np.flatnonzero(guess), self._moments
        rows, weights = self._gram[active], np.zeros_like(moments)
        weights[active] = solve_positive(rows.take(active, 1), self._penalty / (2 * guess[active]), moments[active])
        slopes = moments - rows.T @ weights[active]
        loss, lengths = self._total - np.sum(weights * (moments + slopes), dtype=float), row_norms(weights)
        pulls = 2 * row_norms(slopes) / self._penalty
        return _Step(lengths, pulls, loss + self._penalty * lengths.sum(dtype=float), weights)

    def all_pulls(self, weights: np.ndarray) -> np.ndarray:
        """Of every feature, under the `weights` of an earlier step."""
        residual = self._target - self._X[:, self.in_play[: len(weights)]] @ weights
        return 2 * _reach(self._X, residual) / self._penalty


def _reach(X: Matrix, target: np.ndarray) -> np.ndarray:
    """The length of X[:, j]' target for each column j."""
    return row_norms(X.T @ target).astype(float)


def _sum_of_squares(values: np.ndarray) -> float:
    return np.square(values, dtype=float).sum()


def _inner_products(X: Matrix, start: int) -> np.ndarray:
    """X' X[:, start:] as a dense array."""
    if not sparse.issparse(X) or X.nnz < DENSE_SHARE * np.prod(X.shape):
        return dense(X.T @ X[:, start:])
    X = X.tocsr()

    def of_block(rows: slice) -> np.ndarray:
        block = X[rows].toarray()
        return block.T @ block[:, start:]

    return np.asarray(sum(in_threads(of_block, gen_batches(X.shape[0], 1 + BLOCK_NUMBERS // X.shape[1]))))


def _main_directions(X: Matrix, rank: int, random: np.random.Generator | None) -> np.ndarray:
    """The first `rank` columns of U Sigma, where X = U Sigma V'. Given `random`, a large X gets a randomised SVD."""
    samples, width, dtype = X.shape[0], rank + _OVERSAMPLING, X.dtype
    if random and min(X.shape) > max(width, _FEW_SAMPLES):
        require_room("The target", 4 * max(X.shape) * width, "set a lower rank")
        image = random.standard_normal((samples, width)).astype(dtype)
        with stage("Finding the main directions", _POWER_STEPS) as progress:
            for _ in range(_POWER_STEPS):
                basis = linalg.qr(image, mode="economic")[0]
                image = X @ (X.T @ basis)
                progress.advance()
        # X times an orthonormal basis of X' basis, from what is already at hand (the Nyström form).
        values, vectors = _leading(basis.T @ image, width)
        X = image @ (vectors / np.sqrt(values))
    require_room("The target", 3 * samples * min(X.shape), "set a lower rank")
    is_wide = samples <= X.shape[1]
    values, vectors = _leading(dense(X @ X.T if is_wide else X.T @ X), rank)
    return (vectors * np.sqrt(values) if is_wide else X @ vectors).astype(dtype)


def _leading(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` eigenvalues that are clear of rounding, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(symmetric.astype(float))
    kept = np.flatnonzero(values > 10 * np.finfo(symmetric.dtype).eps * values[-1])[::-1][:count]
    return values[kept], vectors[:, kept]
