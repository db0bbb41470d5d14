"""FSA-DFI's grades: how well each feature, on its own, puts each sample in its class.

All the zeros of a column get the same outputs from its classifier. One grade for each class and one for each non-zero
entry therefore hold the whole (features, samples) table exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from textfs.errors import SettingsError
from textfs.learners.products import in_threads
from textfs.runtime.progress import stage
from textfs.selection.fuzzy.least_learning import HiddenLayer
from textfs.selection.matrices import require_room

# A node's slope is at most 1, so on [0, 1] a polynomial of this degree matches it to 1e-14.
_DEGREE = 12
# Directions of the hidden layer that cannot move any output by this much are left out.
_OUTPUT_TOLERANCE = 1e-8
_BLOCK_NUMBERS = 2**19
# From here on, one LAPACK call for each system costs more than the arithmetic.
_MANY_SYSTEMS = 100


@dataclass(frozen=True)
class Grades:
    """The grade of every sample under every feature, from 0 to 1; above 0.5 means rightly classified.

    Column j's non-zero entries are `rows[starts[j]:starts[j + 1]]`, with their grades at the same places of `present`.
    Any other sample of class c has the grade `absent[j, c]`. A column that does not `vary` has no meaningful grades.
    """

    y: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    present: np.ndarray
    absent: np.ndarray
    varies: np.ndarray

    @classmethod
    def blank(cls, X: sparse.csc_array, y: np.ndarray) -> "Grades":
        features, classes = X.shape[1], y.max() + 1
        require_room("FSA-DFI's grades for each term and class", features * classes, "set a pool, or a higher --min-df")
        return cls(y, X.indptr, X.indices, np.zeros(X.nnz), np.zeros((features, classes)), np.zeros(features, bool))

    def of(self, column: int) -> np.ndarray:
        """One column's grades, (samples,)."""
        entries = slice(self.starts[column], self.starts[column + 1])
        grades = self.absent[column][self.y]
        grades[self.rows[entries]] = self.present[entries]
        return grades


def grade(own: np.ndarray, rival: np.ndarray, sharpness: float) -> np.ndarray:
    """The membership of a sample whose class got the output `own`, and the best other class `rival`."""
    room = np.abs(1 - rival)
    room[room < 1e-12] = np.inf
    # The sigmoid as a tanh, which is faster and cannot overflow.
    grades = np.tanh((own - rival) * (0.5 * sharpness / room))
    grades += 1
    grades /= 2
    return grades


def _grades_by_class(outputs: np.ndarray, sharpness: float) -> np.ndarray:
    """For outputs (classes, points), the grade that a sample of each class would get at each point."""
    best = outputs.max(axis=0)
    grades = grade(outputs, best, sharpness)
    # Only the leading class has another rival than the best.
    leaders = outputs.argmax(axis=0)
    grades[leaders, np.arange(len(best))] = _grades_by_sample(outputs.copy(), leaders, sharpness)
    return grades


def _grades_by_sample(outputs: np.ndarray, y: np.ndarray, sharpness: float) -> np.ndarray:
    """For outputs (classes, samples), which it overwrites, the grade of each sample."""
    outputs = np.ascontiguousarray(outputs)
    places = y * len(y) + np.arange(len(y))
    own = outputs.ravel()[places]
    outputs.ravel()[places] = -np.inf
    return grade(own, outputs.max(axis=0), sharpness)


class _Basis:
    """The hidden layer of one input, turned onto its principal directions and written as polynomials.

    Ridge regression does not notice the turn, and the nodes are so alike that a handful of directions is all it uses.
    """

    def __init__(self, layer: HiddenLayer, fit_strength: float) -> None:
        points = chebyshev.chebpts1(4 * _DEGREE)
        nodes = layer((points[:, None] + 1) / 2)
        nodes -= nodes.mean(axis=0)
        turned = nodes @ np.linalg.svd(nodes, full_matrices=False)[2].T
        reach = np.ptp(turned, axis=0)
        self.size = max(1, int(np.count_nonzero((fit_strength * reach**2 > _OUTPUT_TOLERANCE) & (reach > 1e-13))))
        self._coefficients = polynomial.polyfit(points, turned[:, : self.size], _DEGREE)[1:].T

    def __call__(self, centred: np.ndarray) -> np.ndarray:
        """(size, points) for inputs (points,) that are scaled to [-1, 1], up to a constant in each direction."""
        powers = np.empty((_DEGREE, len(centred)))
        powers[0] = centred
        for degree in range(1, _DEGREE):
            np.multiply(powers[degree - 1], centred, out=powers[degree])
        return self._coefficients @ powers


def _solve_each(systems: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve many tiny positive definite systems (count, size, size) by eliminating in all of them at once."""
    count, size, _ = systems.shape
    if count < _MANY_SYSTEMS:
        return np.linalg.solve(systems, right)
    rows = np.ascontiguousarray(np.concatenate([systems, right], axis=2).transpose(1, 2, 0))
    for pivot in range(size):
        rows[pivot, pivot + 1 :] /= rows[pivot, pivot]
        for other in range(size):
            if other != pivot:
                rows[other, pivot + 1 :] -= rows[other, pivot] * rows[pivot, pivot + 1 :]
    return np.ascontiguousarray(rows[:, size:].transpose(2, 0, 1))


def _blocks(lengths: np.ndarray, classes: int) -> Iterator[np.ndarray]:
    """The columns that have entries, in cache-sized groups whose lengths differ by less than a tenth."""
    columns = np.flatnonzero(lengths)
    bands = (np.log(lengths[columns]) / np.log(1.1)).astype(np.int16)
    for band in np.unique(bands):
        members = columns[bands == band]
        width = max(1, _BLOCK_NUMBERS // ((int(lengths[members].max()) + _DEGREE) * (classes + _DEGREE)))
        for start in range(0, len(members), width):
            yield members[start : start + width]


def machine_grades(
    X: sparse.csc_array,
    y: np.ndarray,
    memberships: np.ndarray,
    layer: HiddenLayer,
    C: float,
    sharpness: float,
    n_jobs: int | None = None,
) -> Grades:
    """Grade by a fuzzy least learning machine on each column, solving a block of columns at a time."""
    grades = Grades.blank(X, y)
    samples, classes, total = len(y), y.max() + 1, memberships.sum()
    shares = np.bincount(y, memberships) / total
    basis = _Basis(layer, C * total)
    lengths = np.diff(X.indptr)
    require_room("One term's outputs for each class", int(lengths.max()) * classes, "use fewer documents or classes")

    def fill(columns: np.ndarray) -> int:
        width, length = len(columns), lengths[columns].max()
        real = np.arange(length) < lengths[columns, None]
        # Short columns repeat their last entry, with no weight.
        entries = np.minimum(X.indptr[columns, None] + np.arange(length), X.indptr[columns + 1, None] - 1)
        rows, values = X.indices[entries].astype(np.intp), X.data[entries].astype(np.float64)
        labels, weights = y[rows], memberships[rows] * real

        # Nodes are measured from their value at zero, so zeros add nothing to any sum. A full column has no zero.
        origin = np.where(lengths[columns] < samples, 0, values[:, 0])
        low, high = np.minimum(values.min(axis=1), origin), np.maximum(values.max(axis=1), origin)
        scale = 2 / np.where(high > low, high - low, np.inf)
        nodes = np.ones((basis.size + 1, width, length))
        np.subtract(
            basis(((values - low[:, None]) * scale[:, None] - 1).ravel()).reshape(-1, width, length),
            basis((origin - low) * scale - 1)[:, :, None],
            out=nodes[:-1],
        )

        weighted = nodes[:-1] * weights
        cells = (np.arange(width)[:, None] * classes + labels).ravel()
        by_class = np.stack([np.bincount(cells, part.ravel(), width * classes) for part in weighted])
        by_class = by_class.reshape(-1, width, classes).transpose(1, 0, 2)
        moments = weighted.transpose(1, 0, 2) @ nodes.transpose(1, 2, 0)
        sums = moments[:, :, -1:]
        system = moments[:, :, :-1] - sums * sums.transpose(0, 2, 1) / total + np.eye(basis.size) / C
        coefficients = _solve_each(system, 2 * (by_class - sums * shares))
        at_zero = 2 * shares - 1 - sums.transpose(0, 2, 1) @ coefficients / total

        # By far the largest array, so it is no more precise than the input.
        outputs = np.empty((classes, width, length), X.dtype)
        with_intercept = np.concatenate([coefficients, at_zero], axis=1).astype(X.dtype, copy=False)
        nodes = nodes.astype(X.dtype, copy=False)
        np.matmul(with_intercept.transpose(0, 2, 1), nodes.transpose(1, 0, 2), out=outputs.transpose(1, 0, 2))
        grades.present[entries.ravel()] = _grades_by_sample(outputs.reshape(classes, -1), labels.ravel(), sharpness)
        grades.absent[columns] = _grades_by_class(np.ascontiguousarray(at_zero[:, 0].T), sharpness).T
        grades.varies[columns] = high > low
        return width

    # Until glibc has seen a large array freed, it hands each block's scratch memory back to the system, and faulting
    # it in again adds half to the time. This array is never touched, so it costs nothing.
    np.empty(30 * 2**20, np.uint8)
    with stage("Grading terms", int(np.count_nonzero(lengths))) as progress:
        for width in in_threads(fill, _blocks(lengths, classes), n_jobs):
            progress.advance(width)
    return grades


def learner_grades(
    X: sparse.csc_array,
    y: np.ndarray,
    memberships: np.ndarray,
    learner: Any,
    sharpness: float,
    n_jobs: int | None = None,
) -> Grades:
    """Grade by a scikit-learn classifier, fitted to each column (scaled to [0, 1]) and each class against the rest."""
    grades = Grades.blank(X, y)
    weighing = {} if np.all(memberships == 1) else {"sample_weight": memberships}
    if weighing and not has_fit_parameter(learner, "sample_weight"):
        raise SettingsError(
            f"{type(learner).__name__} takes no sample weights: choose another learner, "
            'or set membership="uniform" and balanced=False.'
        )

    def against_rest(label: int, inputs: np.ndarray) -> np.ndarray:
        fitted = clone(learner).fit(inputs[:-1], (y == label).astype(int), **weighing)
        if hasattr(fitted, "decision_function"):
            return fitted.decision_function(inputs)
        return 2 * fitted.predict_proba(inputs)[:, 1] - 1

    def fill(column: int) -> None:
        entries = slice(X.indptr[column], X.indptr[column + 1])
        rows = X.indices[entries]
        values = np.zeros(len(y) + 1)  # the extra one asks for the output at zero
        values[rows] = X.data[entries]
        low, high = values[:-1].min(), values[:-1].max()
        if low == high:
            return
        inputs = ((values.clip(low, high) - low) / (high - low))[:, None]
        if y.max() == 1:
            outputs = np.outer([-1, 1], against_rest(1, inputs))
        else:
            outputs = np.array([against_rest(label, inputs) for label in range(y.max() + 1)])
        grades.present[entries] = _grades_by_sample(outputs[:, rows], y[rows], sharpness)
        grades.absent[column] = _grades_by_class(outputs[:, -1:], sharpness)[:, 0]
        grades.varies[column] = True

    with stage("Grading terms", X.shape[1]) as progress:
        for _ in in_threads(fill, range(X.shape[1]), n_jobs):
            progress.advance()
    return grades
