"""FSA-DFI's grades: how well each feature, on its own, puts each sample in its class.

All the zeros of a column get the same outputs from its classifier. One grade for each class and one for each non-zero
entry therefore hold the whole (features, samples) table exactly.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from textfs.errors import SettingsError
from textfs.learners.products import in_threads
from textfs.progress import stage
from textfs.selection.fuzzy.least_learning import HiddenLayer
from textfs.selection.matrices import ranges, require_room

_DEGREE = 12  # a node's slope is at most 1, so on [0, 1] a polynomial of this degree matches it to 1e-14
_OUTPUT_TOLERANCE = 1e-8

Outputs = Callable[[sparse.csc_array, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Fits a classifier to each column of a block, whose entries and zeros (columns,) have been scaled to [0, 1].

It gives the outputs at the entries (entries, classes), and at each column's zeros (columns, classes).
"""


class Grades(NamedTuple):
    """The grade of every sample under every feature, from 0 to 1; above 0.5 means rightly classified.

    `present` (features, samples) has those of the non-zero entries. Any other sample of class c has `absent[j, c]`.
    """

    y: np.ndarray
    present: sparse.csr_array
    absent: np.ndarray

    def of(self, column: int) -> np.ndarray:
        """One column's grades, (samples,)."""
        entries = slice(*self.present.indptr[column : column + 2])
        grades = self.absent[column][self.y]
        grades[self.present.indices[entries]] = self.present.data[entries]
        return grades


def grade(own: np.ndarray, rival: np.ndarray, sharpness: float) -> np.ndarray:
    """The membership of a sample whose class got the output `own`, and the best other class `rival`."""
    room = np.abs(1 - rival)
    # The sigmoid as a tanh, which is faster and cannot overflow.
    return (1 + np.tanh(sharpness / 2 * (own - rival) / np.where(room < 1e-12, np.inf, room))) / 2


def grade_columns(X: sparse.csc_array, y: np.ndarray, outputs: Outputs, numbers: int, sharpness: float) -> Grades:
    """For columns that all vary, in blocks that need about so many `numbers` at once; with 1, column by column."""
    features, classes, lengths = X.shape[1], y.max() + 1, np.diff(X.indptr)
    require_room("FSA-DFI's grades for each term and class", features * classes, "set a pool, or a higher --min-df")
    require_room("One term's outputs for each class", lengths.max() * classes, "use fewer documents or classes")
    present, absent = X.T.astype(float), np.empty((features, classes))

    def fill(columns: slice) -> int:
        block = X[:, columns]
        low, span = ranges(block)
        block.data = (block.data - low.repeat(lengths[columns])) / span.repeat(lengths[columns])
        at_entries, at_zero = outputs(block, np.clip(-low / span, 0, 1))
        places = np.arange(block.nnz), y[block.indices]
        own = at_entries[places]
        at_entries[places] = -np.inf
        rival = np.asfortranarray(at_entries).max(axis=1)  # far quicker than along short rows
        entries = slice(X.indptr[columns.start], X.indptr[columns.stop])
        present.data[entries] = grade(own, rival, sharpness)
        second, best = np.hsplit(np.sort(at_zero)[:, -2:], 2)
        absent[columns] = grade(at_zero, np.where(at_zero == best, second, best), sharpness)
        return len(low)

    with stage("Grading terms", features) as progress:
        for width in in_threads(fill, blocks((lengths + _DEGREE) * (classes + _DEGREE), numbers)):
            progress.advance(width)
    return Grades(y, present, absent)


def blocks(costs: np.ndarray, most: int) -> list[slice]:
    """Runs of neighbours whose `costs` add up to about `most`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(costs) // most)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts, len(costs)])]


def _basis(layer: HiddenLayer, fit_strength: float) -> Callable[[np.ndarray], np.ndarray]:
    """The hidden layer of one input, turned onto its principal directions and written as polynomials.

    Ridge regression does not notice the turn, and the nodes are so alike that a handful of directions is all it uses.
    Those that cannot move any output by `_OUTPUT_TOLERANCE` are left out.
    """
    points = chebyshev.chebpts1(4 * _DEGREE)
    nodes = layer((points[:, None] + 1) / 2)
    left, strengths, _ = np.linalg.svd(nodes - nodes.mean(axis=0), full_matrices=False)
    reach = np.ptp(left, axis=0) * strengths
    size = max(1, np.count_nonzero((fit_strength * reach**2 > _OUTPUT_TOLERANCE) & (reach > 1e-13)))
    coefficients = polynomial.polyfit(points, (left * strengths)[:, :size], _DEGREE)
    return lambda inputs: polynomial.polyvander(2 * inputs - 1, _DEGREE) @ coefficients


def machine_outputs(y: np.ndarray, memberships: np.ndarray, layer: HiddenLayer, C: float) -> Outputs:
    """Of a fuzzy least learning machine for each column, all solved at once."""
    total = memberships.sum()
    shares, basis = np.bincount(y, memberships) / total, _basis(layer, C * total)

    def outputs(block: sparse.csc_array, zeros: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lengths, rows = np.diff(block.indptr), block.indices
        # Nodes are measured from their value at zero, so zeros add nothing to any sum.
        nodes = basis(block.data) - basis(zeros).repeat(lengths, axis=0)
        width, size = len(zeros), nodes.shape[1]
        # Each column has its own nodes in this block-diagonal matrix, so one product sums over every column's entries.
        places = np.arange(width * size).reshape(width, size).repeat(lengths, axis=0)
        design = sparse.csr_array((nodes.ravel(), places.ravel(), np.arange(0, nodes.size + 1, size)))
        weights = memberships[rows, None]
        moments = (design.T @ (weights * nodes)).reshape(width, size, -1)
        by_class = (design.T @ (weights * (y[rows, None] == np.arange(len(shares))))).reshape(width, size, -1)
        sums = by_class.sum(axis=2, keepdims=True)
        system = moments - sums * sums.mT / total + np.eye(size) / C
        coefficients = np.linalg.solve(system, 2 * (by_class - sums * shares))
        at_zero = 2 * shares - 1 - (sums * coefficients).sum(axis=1) / total
        return design @ coefficients.reshape(width * size, -1) + at_zero.repeat(lengths, axis=0), at_zero

    return outputs


def learner_outputs(y: np.ndarray, memberships: np.ndarray, learner: Any) -> Outputs:
    """Of a scikit-learn classifier, fitted to each class against the rest. It takes one column at a time."""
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

    def outputs(column: sparse.csc_array, zero: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = np.full((len(y) + 1, 1), zero)  # the extra one asks for the output at zero
        inputs[column.indices, 0] = column.data
        if y.max() == 1:
            found = np.outer(against_rest(1, inputs), [-1, 1])
        else:
            found = np.column_stack([against_rest(label, inputs) for label in np.unique(y)])
        return found[column.indices], found[-1:]

    return outputs
