"""Logistic regression on the vectors of documents, which are never built unless that takes less room."""

from itertools import islice

import numpy as np
from scipy import sparse
from scipy.special import expit, log_softmax

from textfs.learners.descent import lbfgs_steps
from textfs.learners.examples import Examples, balanced

_STEPS = 30
_PENALTY = 1.0
_BALANCE = 0.5  # as in `weighted-nb`


def log_loss(scores: np.ndarray, targets: np.ndarray, is_sets: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each document's loss, and its slope by each score. The labels of a set are decided apart."""
    if is_sets:
        return (np.logaddexp(0, scores) - targets * scores).sum(axis=1), expit(scores) - targets
    logs = log_softmax(scores, axis=1)
    return -(targets * logs).sum(axis=1), np.exp(np.maximum(logs, -30)) - targets  # no slow subnormals


def fit_logistic(examples: Examples, table: np.ndarray, steps: int = _STEPS) -> tuple[np.ndarray, np.ndarray]:
    """A document is its row of `examples.X` times `table`. Weights (dimensions, classes), and bias (classes,)."""
    used = np.flatnonzero(np.bincount(examples.X.indices, minlength=len(table)))
    X, table, targets = examples.X[:, used], table[used], examples.targets.toarray()
    if len(targets) < len(table):
        X, table = sparse.eye_array(len(targets), dtype=np.float32, format="csr"), X @ table
    shares = examples.weights if examples.is_sets else balanced(examples.y, _BALANCE, examples.weights)
    mean = (shares @ X) @ table / shares.sum()  # centring, and a bias in small units, make the descent quick
    unit = np.float32(table.shape[1] ** -0.5)

    def parted(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = point.reshape(-1, targets.shape[1])
        return rows[:-1], unit * rows[-1] - mean @ rows[:-1]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = parted(point)
        losses, errors = log_loss(X @ (table @ weights) + bias, targets, examples.is_sets)
        errors *= shares[:, None]
        by_bias = errors.sum(axis=0)
        by_weight = table.T @ (X.T @ errors) - np.outer(mean, by_bias) + _PENALTY * weights
        total = np.sum(shares * losses, dtype=float) + _PENALTY / 2 * np.square(weights).sum(dtype=float)
        return float(total), np.vstack([by_weight, unit * by_bias]).ravel()

    start = np.zeros((table.shape[1] + 1) * targets.shape[1], np.float32)
    return parted([start, *islice(lbfgs_steps(loss, start), steps)][-1])
