"""What a trial should cost, from the shape of the corpus alone, so that no clock decides what `--auto` tries.

Costs are seconds of one core of an ordinary machine, to within a factor of two or so.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.learners.table import classifier_of
from textfs.settings import DEFAULT_TERMS, FILTERS, LARGEST_FITTED_SEARCH, TrainSettings

_PER_VALUE = 6e-8  # to slice, weigh and rank the counts
_PER_SVM_PRODUCT = 5.5e-8
_PER_DENSE_WEIGHT = 1e-6
_PER_PAIR = 6e-8  # of documents, for KNN
_OVERHEAD = 0.05


class Shape(NamedTuple):
    """Of the training side of a fold. `terms` are those in two documents or more."""

    documents: float
    values: float
    terms: int
    classes: int
    label_sets: bool

    @classmethod
    def of(cls, counts: sparse.csr_array, y: np.ndarray) -> "Shape":
        terms = max(1, int(np.count_nonzero(np.bincount(counts.indices) > 1)))
        return cls(counts.shape[0], counts.nnz, terms, y.shape[1] if y.ndim == 2 else int(y.max()) + 1, y.ndim == 2)

    def share(self, share: float) -> "Shape":
        return self._replace(documents=share * self.documents, values=share * self.values)

    def _svm(self, terms: float) -> float:
        """Selected terms are the commoner ones, so a few of them hold many of the values."""
        values = self.values * min(1, terms / self.terms) ** 0.25
        return _PER_SVM_PRODUCT * (values + 10 * self.documents) * (self.classes - (self.classes == 2))

    def kept(self, choice: TrainSettings) -> int:
        return self.terms if choice.selector == "none" else min(choice.terms or DEFAULT_TERMS, self.terms)

    def selecting(self, choice: TrainSettings, candidates: int | None = None) -> float:
        if choice.selector in FILTERS:
            return 0.0
        terms = self.kept(choice)
        pool = min(choice.pool or max(10_000, 2 * terms), candidates or self.terms)
        rounds = max(1, math.ceil(math.log(max(pool / terms, 1)) / math.log(1 / 0.7)))
        is_ridge = terms > LARGEST_FITTED_SEARCH or classifier_of(choice).fitness == "ridge"
        fits = rounds if choice.selector == "rfe" else 1 if choice.selector == "igisca" and is_ridge else 10
        return fits * self._svm(math.sqrt(pool * terms)) * (choice.ensemble or 1)

    def fitting(self, choice: TrainSettings) -> float:
        terms = self.kept(choice)
        if choice.classifier == "knn":
            fit = _PER_PAIR * self.documents**2 / 4
        else:
            fit = classifier_of(choice).cost * self._svm(terms) * (1 + self.label_sets)  # a fit for each label
        if classifier_of(choice).file == "weighted_bayes":
            fit = (fit + _PER_DENSE_WEIGHT * terms * self.classes) * (1 + self.label_sets)
        return _OVERHEAD + _PER_VALUE * self.values + fit
