"""`svm`: the linear SVM that both selects terms and classifies."""

import math
import threading
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from textfs.learners.descent import FEWEST_STEPS, descend
from textfs.learners.examples import Examples, balanced, linear
from textfs.learners.products import cores_for, for_products, in_threads, squared
from textfs.model.blocks import LinearScorer
from textfs.progress import stage
from textfs.runtime.deadline import is_late
from textfs.settings import TrainSettings

_LABEL_SET_STEPS = 30
_MOST_CLASSES = 32  # at a time, which keeps a block in the processor's cache
_LANES = 4  # which the processor multiplies at once
# The shares of a class's own documents, and of the others, that are usually inside the margin.
_OWN_ACTIVE, _OTHERS_ACTIVE = np.float32(0.3), np.float32(0.05)
_LIBLINEAR = threading.Lock()  # all threads would draw from its one random generator


def fit_svm(X: Any, y: np.ndarray, c: float, seed: int | None, weights: np.ndarray | None = None) -> LinearSVC:
    """One class against the rest, with the classes weighted equally."""
    # On text the dual is the faster at any shape, and a tighter tolerance only costs time.
    is_text = sparse.issparse(X)
    dual = is_text or X.shape[1] > X.shape[0]
    svm = LinearSVC(C=c, class_weight="balanced", dual=dual, tol=1e-2 if is_text else 1e-6, random_state=seed)
    if is_text:
        X = sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), X.shape)
    with _LIBLINEAR, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        return svm.fit(X, y, sample_weight=weights)


def opposed_classes(y: np.ndarray) -> np.ndarray:
    """Those that are each set against the rest. Of two, the second will do."""
    return np.arange(y.shape[1]) if y.ndim == 2 else np.arange(int(y.max() == 1), y.max() + 1)


def one_against_rest(solutions: list[np.ndarray], y: np.ndarray) -> LinearScorer:
    """From a column for each of the `opposed_classes`, of its weights and then its bias."""
    found = np.column_stack(solutions)
    if y.ndim == 1 and y.max() == 1:
        found = found * [-1, 1]
    return linear(found[:-1], found[-1])


def signs_and_costs(examples: Examples, c: float, classes: np.ndarray, balance: float = 1) -> tuple[np.ndarray, ...]:
    """(documents, classes) each. As in liblinear, against "the rest" only a class's own are reweighted."""
    y, weights = examples.y, examples.weights
    if examples.is_sets:  # each label of a set is a problem of two classes
        own = y[:, classes]
        costs = np.column_stack([balanced(column, balance, weights) for column in own.T])
    else:
        own = y[:, None] == classes
        costs = np.where(own | (y.max() == 1), balanced(y, balance, weights)[:, None], weights[:, None])
    return 2 * own.astype(np.float32) - 1, np.float32(c) * costs


def quick_svm(examples: Examples, c: float, steps: int = 10, balance: float = 1) -> LinearScorer:
    """Nearly the SVM of `fit_svm`, for unit rows.

    On long texts it is three times as fast as liblinear, and it can share its classes among threads and be hurried.
    """
    X, y = sparse.csr_array(examples.X, dtype=np.float32), examples.y
    steps = FEWEST_STEPS if is_late() else steps  # for all classes alike
    forward, squares, mean = for_products(X), squared(X), X.T @ np.full((len(y), 1), 1 / len(y), np.float32)

    def solve(classes: np.ndarray) -> np.ndarray:
        signs, costs = signs_and_costs(examples, c, classes, balance)
        # A rare label of a set costs so much that its documents all but leave the margin.
        felt = costs if y.ndim == 1 else np.minimum(costs, np.float32(2 * c / 3))
        active = 2 * felt * np.where(signs > 0, _OWN_ACTIVE, _OTHERS_ACTIVE)
        curvature = 1 + np.vstack([squares.T @ active, active.sum(axis=0)])

        def precondition(descent: np.ndarray) -> np.ndarray:
            """As if the columns were centred: what all documents share would otherwise take most of the steps."""
            scaled = np.vstack([descent[:-1] - mean * descent[-1], descent[-1]]) / curvature
            scaled[-1] -= (mean * scaled[:-1]).sum(axis=0)
            return scaled

        start = np.zeros_like(curvature)
        start[-1] = np.average(signs, axis=0, weights=costs)
        return descend(X, signs, costs, start, precondition, steps, forward)[0]

    classes = opposed_classes(y)
    width = min(_MOST_CLASSES, _LANES * math.ceil(len(classes) / (2 * _LANES)))  # two blocks at least, for two cores
    blocks, solutions = np.split(classes, range(width, len(classes), width)), []
    with stage("Fitting margins", len(blocks)) as progress:
        for solution in in_threads(solve, blocks, cores_for(X.nnz * len(classes))):
            solutions.append(solution)
            progress.advance()
    return one_against_rest(solutions, y)


def fit(examples: Examples, settings: TrainSettings) -> LinearScorer:
    if examples.is_sets:
        return quick_svm(examples, settings.svm_c, _LABEL_SET_STEPS)
    svm = fit_svm(examples.X, examples.y, settings.svm_c, settings.seed, examples.weights)
    return one_against_rest([np.vstack([svm.coef_.T, svm.intercept_])], examples.y)
