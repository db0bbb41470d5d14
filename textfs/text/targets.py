"""Labels as arrays: class numbers (documents,), or for label sets, 0 and 1 (documents, labels)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textfs.corpus.document import is_set, names_in


def encode(labels: np.ndarray, known: Sequence[str] = ()) -> tuple[list[str], np.ndarray]:
    """The names, which are `known` and then the others in order, and the array."""
    distinct, which = np.unique(labels, return_inverse=True)
    names = [*known, *sorted({name for label in distinct for name in names_in(label)} - set(known))]
    numbers = {name: number for number, name in enumerate(names)}
    if not any(map(is_set, distinct)):
        return names, np.array([numbers[label] for label in distinct], np.intp)[which]
    y = np.zeros((len(distinct), len(names)), np.int8)
    for row, label in zip(y, distinct, strict=True):
        row[[numbers[name] for name in names_in(label)]] = 1
    return names, y[which]


def class_sizes(y: np.ndarray) -> np.ndarray:
    return np.bincount(y) if y.ndim == 1 else y.sum(axis=0)


def class_members(y: np.ndarray, weights: np.ndarray, classes: int = 0) -> Any:
    """A CSR array (classes, documents) of each member's weight. Times a matrix, it gives the sums of each class."""
    from scipy import sparse  # `info` and `--help` start faster without it

    rows, labels = np.nonzero(y) if y.ndim == 2 else (np.arange(len(y)), y)
    shape = max(classes, len(class_sizes(y))), len(y)
    shares = weights[rows] * y[rows, labels] if y.ndim == 2 else weights
    return sparse.csr_array((shares, np.array([labels, rows], np.int32)), shape)


def as_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their class numbers: a row once for each of its labels, and in one more class if it has none."""
    rows, classes = np.nonzero(np.column_stack([y, ~y.any(axis=1)]))
    return rows, classes


def rarest_labels(y: np.ndarray) -> np.ndarray:
    """A class for each label set. Splitting each such class evenly keeps the share of every label, the rare best."""
    return np.where(y.any(axis=1), np.where(y, class_sizes(y), np.inf).argmin(axis=1), y.shape[1])
