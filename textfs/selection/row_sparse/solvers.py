"""Solvers for min ||B - XW||^2 + penalty * (sum of the lengths of W's rows), which switches whole features off.

All of them reweight: given a guess r of the row lengths, W is the ridge solution with penalty / (2 r_j) on row j.
Feature j's *pull* is 2 ||X[:, j]' (B - XW)|| / penalty. At the optimum it is 1 where r_j > 0, and at most 1 elsewhere.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.utils.extmath import row_norms

from textfs.learners.products import in_threads
from textfs.runtime.progress import stage
from textfs.selection.base import Matrix, best_first
from textfs.selection.matrices import dense, require_room

SMALLEST_LENGTH = 1e-12

_BLOCK_ENTRIES = 2**19
_BLOCK_NUMBERS = 2**21
_FEW_SAMPLES = 500
_OVERSAMPLING = 14
_POWER_STEPS = 4
_LEAST_ADMITTED = 600
_STEPS_PER_SCREENING = 3
# Features move at once and overlap, so full steps of their own overshoot.
_LARGEST_SHARE = 0.6
# Columns this full are cheaper in a dense product than in a sparse one.
_DENSE_SHARE = 0.03


class Solution(NamedTuple):
    """The row `lengths` of W and the `pulls`, both (features,), and the `objective` after each iteration."""

    lengths: np.ndarray
    pulls: np.ndarray
    objective: np.ndarray


class Columns:
    """A matrix (samples, features) in fixed blocks of columns, whose products are the same on any number of threads."""

    def __init__(self, X: Matrix, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs
        if sparse.issparse(X):
            self.X = X = sparse.csc_array(X)
            cuts = np.searchsorted(X.indptr, np.arange(0, X.nnz, _BLOCK_ENTRIES)[1:])
            edges = np.unique([0, *cuts, X.shape[1]])
            self._blocks = [X[:, start:stop] for start, stop in pairwise(edges)]
        else:
            self.X, self._blocks = X, [X]

    def outer_product(self, P: np.ndarray) -> np.ndarray:
        """X X' P, without the (features, width) array in the middle."""
        return np.asarray(sum(in_threads(lambda block: block @ (block.T @ P), self._blocks, self.n_jobs)))

    def reach(self, P: np.ndarray) -> np.ndarray:
        """The length of X[:, j]' P for each column j."""
        parts = in_threads(lambda block: row_norms(block.T @ P), self._blocks, self.n_jobs)
        return np.concatenate(list(parts), dtype=np.float64)


def solve_positive(system: np.ndarray, ridge: float | np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve (system + diag(ridge)) Z = right by Cholesky, overwriting the symmetric `system`."""
    system[np.diag_indices_from(system)] += ridge
    factor = linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, right, check_finite=False)


class _Step(NamedTuple):
    """One ridge solution. `lengths` and `pulls` are those of the features in play; `weights` is W's `active` rows."""

    lengths: np.ndarray
    pulls: np.ndarray
    loss: float
    active: np.ndarray | None = None
    weights: np.ndarray | None = None


class _SampleSystem:
    """The ridge step as a (samples, samples) system, by the Woodbury identity. Every feature is in play."""

    def __init__(self, columns: Columns, target: np.ndarray, penalty: float) -> None:
        self._columns, self._target, self._penalty = columns, target, penalty
        self.in_play = np.arange(columns.X.shape[1])

    def step(self, guess: np.ndarray) -> _Step:
        active = np.flatnonzero(guess)
        scaled = self._columns.X[:, active] * np.sqrt(2 * guess[active])
        dual = solve_positive(dense(scaled @ scaled.T), self._penalty, self._target)
        pulls = 2 * self._columns.reach(dual)
        return _Step(guess * pulls, pulls, _sum_of_squares(self._penalty * dual))


class _FeatureSystem:
    """The ridge step through the inner products of the features in play: those that were ever admitted."""

    def __init__(self, columns: Columns, target: np.ndarray, penalty: float) -> None:
        self._columns, self._target, self._penalty = columns, target, penalty
        self._total = _sum_of_squares(target)
        self.in_play = np.arange(0)
        self._gram = np.zeros((0, 0), target.dtype)
        self._moments = np.zeros((0, target.shape[1]), target.dtype)

    def admit(self, pulls: np.ndarray) -> bool:
        """Bring the waiting features that pull hardest into play. False if none is waiting."""
        waiting = np.setdiff1d(np.flatnonzero(pulls > 1), self.in_play)
        if not len(waiting):
            return False
        known = len(self.in_play)
        new = waiting[best_first(pulls[waiting], max(_LEAST_ADMITTED, known // 2))]
        self.in_play = np.concatenate([self.in_play, new])
        require_room("The inner products of the features in use", 3 * len(self.in_play) ** 2, "set alpha higher")
        chosen = self._columns.X[:, self.in_play]
        products = _inner_products(chosen, known, self._columns.n_jobs)
        self._gram = np.block([[self._gram, products[:known]], [products.T]])
        self._moments = np.vstack([self._moments, chosen[:, known:].T @ self._target])
        return True

    def step(self, guess: np.ndarray) -> _Step:
        active = np.flatnonzero(guess)
        rows = self._gram[active]
        weights = solve_positive(rows.take(active, axis=1), self._penalty / (2 * guess[active]), self._moments[active])
        slopes = self._moments - rows.T @ weights
        explained = float(np.sum(weights * (self._moments + slopes)[active], dtype=np.float64))
        lengths = np.zeros(len(guess))
        lengths[active] = row_norms(weights)
        return _Step(lengths, 2 * row_norms(slopes) / self._penalty, self._total - explained, active, weights)

    def all_pulls(self, step: _Step) -> np.ndarray:
        residual = self._target - self._columns.X[:, self.in_play[step.active]] @ step.weights
        return 2 * self._columns.reach(residual) / self._penalty


class _SelfSystem:
    """The ridge step for the target X itself, where W = I - penalty S (S X'X S + penalty I)^-1 / S for S^2 = 2 r."""

    def __init__(self, gram: np.ndarray, penalty: float) -> None:
        self._gram, self._penalty = gram, penalty

    def step(self, guess: np.ndarray) -> _Step:
        scale = np.sqrt(2 * guess)
        system = self._gram * np.outer(scale, scale)
        system[np.diag_indices_from(system)] += self._penalty
        factor = linalg.cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        half = linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        weights = (half + half.T) * np.outer(-self._penalty * scale, 1 / scale)
        np.fill_diagonal(weights, 1 - self._penalty * np.diag(half))
        lengths = row_norms(weights)
        explained = np.vdot(self._gram, weights) + self._penalty * np.sum(lengths**2 / scale**2)
        return _Step(lengths, lengths / guess, float(np.trace(self._gram) - explained))


def _sum_of_squares(values: np.ndarray) -> float:
    return float(np.square(values, dtype=np.float64).sum())


def _inner_products(X: Matrix, start: int, n_jobs: int | None) -> np.ndarray:
    """X' X[:, start:] as a dense array."""
    if not sparse.issparse(X) or X.nnz < _DENSE_SHARE * X.shape[0] * X.shape[1]:
        return dense(X.T @ X[:, start:])
    X, height = X.tocsr(), max(1, _BLOCK_NUMBERS // X.shape[1])

    def of_block(first: int) -> np.ndarray:
        block = X[first : first + height].toarray()
        return block.T @ block[:, start:]

    return np.asarray(sum(in_threads(of_block, range(0, X.shape[0], height), n_jobs)))


def solve_screened(columns: Columns, target: np.ndarray, alpha: float, iterations: int, tolerance: float) -> Solution:
    """Start from W = 0 and work only on the features that pull. The penalty is `alpha` times the least that keeps W 0.

    Plain reweighting multiplies a length by its pull, so it can neither leave zero nor get there. Here each guess
    also moves by a share of the step that would be exact for that feature alone. A guess that would raise the
    objective is dropped, and the share halved.
    """
    samples, features = columns.X.shape
    reach = columns.reach(target)
    penalty = 2 * alpha * float(reach.max())
    system = (_FeatureSystem if samples > min(features, _FEW_SAMPLES) else _SampleSystem)(columns, target, penalty)
    energy = row_norms(columns.X.T, squared=True).astype(np.float64)
    own_step = penalty / (2 * np.where(energy > 0, energy, np.inf))
    lengths, pulls, objective = np.zeros(features), 2 * reach / penalty, [_sum_of_squares(target)]
    accepted, share, settled, since_screening = None, _LARGEST_SHARE, False, _STEPS_PER_SCREENING
    with stage("Self-representation") as progress:
        for _ in range(iterations):
            if isinstance(system, _FeatureSystem) and (settled or since_screening >= _STEPS_PER_SCREENING):
                pulls = pulls if accepted is None else system.all_pulls(accepted)
                admitted = system.admit(pulls)
                # Once nothing waits, little will change: look again much later, or at the end.
                since_screening = 0 if admitted else -4 * _STEPS_PER_SCREENING
                settled = settled and not admitted
            if settled:
                break
            at = system.in_play
            guess = lengths[at] + share * (pulls[at] - 1) * own_step[at]
            step = system.step(np.where(guess > SMALLEST_LENGTH, guess, 0))
            value = step.loss + penalty * step.lengths.sum()
            fall = objective[-1] - value
            # Two overshoots can have the same objective, so the pulls must be near their optimum too.
            flat = abs(fall) <= tolerance * value and step.pulls.max() <= 1 + 10 * tolerance**0.5
            settled = flat or share < 1e-8
            if fall >= 0:
                lengths[at], pulls[at], accepted = step.lengths, step.pulls, step
                objective.append(value)
                since_screening += 1
            share = min(_LARGEST_SHARE, 1.1 * share) if fall > 0 else share / 2
            progress.advance()
    return Solution(lengths, pulls, np.array(objective))


def solve_plain(X: Matrix, alpha: float, iterations: int, tolerance: float) -> Solution:
    """Reweight from lengths of 1 with the target X itself, as SR_FS does. `alpha` is as in `solve_screened`."""
    samples, features = X.shape
    cells = 5 * features**2 if features <= samples else 3 * samples * features
    require_room("The self-representation of every feature", cells, "set a smaller pool, or use sr-fs")
    system: _SelfSystem | _SampleSystem
    if features <= samples:
        gram = _inner_products(X, 0, None)
        penalty = 2 * alpha * float(row_norms(gram).max())
        system = _SelfSystem(gram, penalty)
    else:
        columns = Columns(dense(X))
        target = principal_target(columns, samples)
        penalty = 2 * alpha * float(columns.reach(target).max())
        system = _SampleSystem(columns, target, penalty)
    lengths, objective = np.ones(features), []
    with stage("Self-representation", iterations) as progress:
        for _ in range(iterations):
            lengths, pulls, loss, *_ = system.step(np.maximum(lengths, SMALLEST_LENGTH))
            objective.append(loss + penalty * lengths.sum())
            progress.advance()
            if len(objective) > 1 and objective[-2] - objective[-1] <= tolerance * objective[-2]:
                break
    return Solution(lengths, pulls, np.array(objective))


def principal_target(columns: Columns, rank: int, random: np.random.Generator | None = None) -> np.ndarray:
    """The first `rank` columns of U Sigma, where X = U Sigma V'. Given `random`, a large X gets a randomised SVD."""
    X = columns.X
    samples, width = X.shape[0], rank + _OVERSAMPLING
    if random is None or min(X.shape) <= max(width, _FEW_SAMPLES):
        require_room("The target", 3 * samples * min(X.shape), "set a lower rank")
        wide = samples <= X.shape[1]
        values, vectors = _leading(dense(X @ X.T if wide else X.T @ X), rank)
        return (vectors * np.sqrt(values) if wide else X @ vectors).astype(X.dtype)
    require_room("The target", 4 * max(X.shape) * width, "set a lower rank")
    image = random.standard_normal((samples, width)).astype(X.dtype)
    with stage("Finding the main directions", _POWER_STEPS) as progress:
        for _ in range(_POWER_STEPS):
            basis = linalg.qr(image, mode="economic", check_finite=False)[0]
            image = columns.outer_product(np.ascontiguousarray(basis))
            progress.advance()
    # X times an orthonormal basis of X' basis, from what is already at hand (the Nyström form).
    values, vectors = _leading(basis.T @ image, width)
    projected = image @ (vectors / np.sqrt(values))
    return (projected @ _leading(projected.T @ projected, rank)[1]).astype(X.dtype)


def _leading(symmetric: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` eigenvalues that are clear of rounding, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(symmetric.astype(np.float64))
    kept = np.flatnonzero(values > 10 * np.finfo(symmetric.dtype).eps * values[-1])[::-1][:count]
    return values[kept], vectors[:, kept]
