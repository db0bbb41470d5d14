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

from textfs.corpus.memory import is_matrix
from textfs.errors import CorpusError
from textfs.learners.products import using_cores
from textfs.option import require_whole
from textfs.runtime.workers import job_count
from textfs.selection.matrices import Matrix, dense
from textfs.selection.parameters import check_parameters
from textfs.text.targets import as_classes

ACCEPTED = {"accept_sparse": "csr", "dtype": (np.float64, np.float32)}

# BLAS sums in an order that depends on its threads, and the same seed must give the same result.
# The libraries are found once, since that takes longer than a small fit.
one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")


class Selection(NamedTuple):
    """`order`: the kept columns, best first. `scores`: one per column, higher is better."""

    order: np.ndarray
    scores: np.ndarray


def best_first(scores: np.ndarray, k: int | None = None) -> np.ndarray:
    """The columns of the `k` highest scores; the lowest index wins a tie."""
    return np.argsort(-scores, kind="stable")[:k]


class Selector(SelectorMixin, BaseEstimator):
    """Keeps at most `k` columns.

    A subclass supplies `_select`. If it is `parameterized`, the types of its fields check their values.

    Attributes
    ----------
    selected_ : (kept,) column numbers, best first.
    scores_ : (features,) the method's own score for each column, higher is better.
    preselected_ : the ranking that narrowed the columns first, and how many it left.
    stopped_early_ : whether `max_time` or a stop request cut the work short.
    """

    k: int | None

    is_filter: ClassVar[bool] = False  # a filter only counts, and so is quick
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
        check_parameters(self)
        name = type(self).__name__
        if self._needs_labels:
            X, y = validate_data(self, X, y, multi_output=is_matrix(y), **ACCEPTED)
        else:
            X = validate_data(self, X, **ACCEPTED)
            y = np.zeros(X.shape[0], int)
        if is_matrix(y):  # label sets
            rows, y = as_classes(dense(y))
            X, sample_weight = X[rows], None if sample_weight is None else np.asarray(sample_weight)[rows]
        if self._positive_only:
            check_non_negative(X, name)
        X, y, sample_weight = samples_in_use(X, y, sample_weight)
        if self._needs_labels:
            y = numbered_classes(name, y)[1]
        self.preselected_ = "none", X.shape[1]
        self.stopped_early_ = False
        with one_thread(), using_cores(job_count(getattr(self, "n_jobs", None) or 1)):
            order, scores = self._select(X, y, sample_weight)
        self.selected_, self.scores_ = np.asarray(order, np.intp), np.asarray(scores, float)
        return self

    def _from_pool(self, pool: np.ndarray, order: np.ndarray, scores: np.ndarray, others: float = 0) -> Selection:
        """A selection among the columns `pool` as one among all columns, of which the `others` share a score."""
        widened = np.full(self.n_features_in_, others, float)
        widened[pool] = scores
        return Selection(pool[order], widened)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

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


def check_labels(y: np.ndarray) -> None:
    """Refuse continuous targets, without taking many small classes for them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        check_classification_targets(y)


def numbered_classes(method: str, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, of which `method` needs at least two, and each sample's number among them."""
    check_labels(y)
    classes, numbers = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise CorpusError(f"{method} got only one class: give samples of at least two.")
    return classes, numbers


def samples_in_use(X: Matrix, y: np.ndarray, sample_weight: Any = None) -> tuple[Matrix, np.ndarray, np.ndarray | None]:
    """Those that have some weight. Sparse rows get sorted indices and no stored zeros, so stored means present."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        if not (X.has_canonical_format and X.data.all()):
            X = X.copy()
            X.sum_duplicates()
            X.eliminate_zeros()
    if sample_weight is None:
        return X, y, None
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != y.shape:
        raise ValueError(f"sample_weight has shape {weights.shape}: give one weight for each of {len(y)} samples.")
    if weights.min() < 0 or not weights.any():
        raise ValueError("Sample weights must not be negative or all zero: give at least one non-zero weight.")
    rows = np.flatnonzero(weights)
    return X[rows], y[rows], weights[rows]


def weights_or_ones(sample_weight: np.ndarray | None, y: np.ndarray) -> np.ndarray:
    return np.ones(len(y)) if sample_weight is None else sample_weight
