"""What every learner takes, and what the linear ones give."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from textfs.model.blocks import LinearScorer
from textfs.text.targets import as_classes

OWN_WEIGHT = 5  # the most that a labelled document counts beside a guess


@dataclass(frozen=True)
class Examples:
    """Rows `X` with their `targets` (documents, classes), and `weights`: a document of weight 2 counts as two.

    A row of `targets` holds a single 1, or probabilities, or with `is_sets`, a 1 for each label.
    """

    X: sparse.csr_array
    targets: sparse.csr_array
    weights: np.ndarray
    is_sets: bool = False

    @classmethod
    def of(cls, X: sparse.csr_array, y: np.ndarray) -> Self:
        """From class numbers, or label sets as rows of 0 and 1."""
        ones = np.ones(len(y), np.float32)
        if y.ndim == 2:
            return cls(X, sparse.csr_array(y, dtype=np.float32), ones, is_sets=True)
        return cls(X, sparse.csr_array((ones, y.astype(np.int32), np.arange(len(y) + 1, dtype=np.int32))), ones)

    def with_pile(self, pile: "Examples | None") -> Self:
        """The labelled documents weigh more, so that they count most with any selector and classifier."""
        if not pile:
            return self
        weight = min(max(2 * len(pile.weights) // len(self.weights), 2), OWN_WEIGHT)
        X, targets = sparse.vstack([self.X, pile.X], "csr"), sparse.vstack([self.targets, pile.targets], "csr")
        return replace(self, X=X, targets=targets, weights=np.r_[weight * self.weights, pile.weights])

    @property
    def is_soft(self) -> bool:
        return not self.is_sets and self.targets.nnz > len(self.weights)

    @cached_property
    def y(self) -> np.ndarray:
        """Each document's likeliest class, or its set."""
        if self.is_sets:
            return self.targets.astype(np.int8).toarray()
        return self.targets.toarray().argmax(axis=1) if self.is_soft else self.targets.indices.astype(np.intp)

    @cached_property
    def members(self) -> sparse.csr_array:
        """(classes, documents): how much each document counts for each class. Times `X`, the sums of each class."""
        return sparse.csr_array(self.targets.T * self.weights)

    @property
    def priors(self) -> np.ndarray:
        return self.members.sum(axis=1, dtype=float) / self.weights.sum(dtype=float)

    def repeated(self) -> tuple[np.ndarray, np.ndarray]:
        """For what takes neither sets nor weights: row numbers and classes, once for each label and unit of weight."""
        rows, classes = as_classes(self.y) if self.is_sets else (np.arange(len(self.y)), self.y)
        times = np.ceil(self.weights[rows]).astype(int)
        return np.repeat(rows, times), np.repeat(classes, times)


def balanced(y: np.ndarray, power: float, weights: np.ndarray | None = None) -> np.ndarray:
    """`weights` over (class size)^`power`, with the same sum. At 1 the classes count equally, and at 0 as they are."""
    weights = np.ones(len(y)) if weights is None else weights
    evened = weights * np.bincount(y, weights)[y] ** -power
    return (evened * (weights.sum() / evened.sum())).astype(np.float32)


def linear(weights: np.ndarray, bias: np.ndarray) -> LinearScorer:
    return LinearScorer(np.ascontiguousarray(weights, np.float32), bias.astype(np.float32))
