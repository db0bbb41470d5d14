"""What every selector shares: input checks, the fitted attributes and the scikit-learn interface."""

import warnings
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data
from threadpoolctl import ThreadpoolController

from textfs.corpus.sources.memory import is_matrix
from textfs.errors import CorpusError
from textfs.settings import require_whole
from textfs.text.targets import as_classes

Matrix = Any  # a dense array or a SciPy CSR array, (samples, features), float32 or float64

# BLAS sums in an order that depends on its threads, and the same seed must give the same result.
# The libraries are found once, since that takes longer than a small fit.
one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")


class Selection(NamedTuple):
    """`order`: the kept columns, best first. `scores`: one per column, higher is better."""

    order: np.ndarray
    scores: np.ndarray


def check_labels(y: np.ndarray) -> None:
    """Refuse continuous targets, without taking many small classes for them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        check_classification_targets(y)


def best_first(scores: np.ndarray, k: int | None = None) -> np.ndarray:
    """The columns of the `k` highest scores; the lowest index wins a tie."""
    return np.argsort(-scores, kind="stable")[:k]


class Selector(SelectorMixin, BaseEstimator):
    """Keeps at most `k` columns. A subclass supplies `_select`.

    Attributes
    ----------
    selected_ : (kept,) column numbers, best first.
    scores_ : (features,) the method's own score for each column, higher is better.
    preselected_ : the ranking that narrowed the columns first, and how many it left.
    """

    k: int | None

    _needs_labels: ClassVar[bool] = True
    _positive_only: ClassVar[bool] = False

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        """Choose columns of `X`, without changing it.

        `y` holds class numbers from 0, each in use (all 0 for a method that needs no labels). `sample_weight` is None
        or positive. `self.k` may be None, or above the number of columns.
        """
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn which columns of `X` (samples, features) to keep for `y`: labels (samples,), or 0 and 1 for each."""
        return self._fit(X, y, None)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        require_whole("k", self.k)
        accepted = {"accept_sparse": "csr", "dtype": (np.float64, np.float32)}
        if self._needs_labels and is_matrix(y):  # label sets
            X, y = validate_data(self, X, y, multi_output=True, **accepted)
            rows, y = as_classes(y.toarray() if sparse.issparse(y) else y)
            X, sample_weight = X[rows], None if sample_weight is None else np.asarray(sample_weight)[rows]
        elif self._needs_labels:
            X, y = validate_data(self, X, y, **accepted)
            check_labels(y)
        else:
            X = validate_data(self, X, **accepted)
            y = np.zeros(X.shape[0])
        if self._positive_only:
            check_non_negative(X, type(self).__name__)
        if sparse.issparse(X):
            X = _canonical(X)
        if sample_weight is not None:
            sample_weight = _checked_weights(sample_weight, len(y))
            if not sample_weight.all():
                rows = np.flatnonzero(sample_weight)
                X, y, sample_weight = X[rows], y[rows], sample_weight[rows]
        classes, y = np.unique(y, return_inverse=True)
        if self._needs_labels and len(classes) < 2:
            raise CorpusError(f"{type(self).__name__} got only one class: give samples of at least two.")
        self.preselected_ = "none", X.shape[1]
        with one_thread():
            order, scores = self._select(X, y, sample_weight)
        self.selected_ = np.asarray(order, dtype=np.intp)
        self.scores_ = np.asarray(scores, dtype=np.float64)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[self.selected_] = True
        return mask

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self._positive_only
        tags.target_tags.required = self._needs_labels
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class WeightedSelector(Selector):
    """A selector that can weigh its samples: a weight of 2 counts as the sample twice."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn which columns of `X` (samples, features) to keep for `y` and `sample_weight` (samples,)."""
        return self._fit(X, y, sample_weight)


def _canonical(X: Matrix) -> Matrix:
    """A CSR array with sorted indices and no stored zeros, so that stored means present."""
    X = sparse.csr_array(X)
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def _checked_weights(sample_weight: Any, samples: int) -> np.ndarray:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}: give one weight for each of {samples} samples.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("Sample weights must not be negative or all zero: give at least one non-zero weight.")
    return weights
