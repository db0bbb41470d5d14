"""A user's own selector, which is a scikit-learn selector or a function that scores columns, as one of ours."""

import pickle
import traceback
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from textfs.errors import SettingsError, TextfsError
from textfs.runtime.own_code import packed
from textfs.selection.base import Selection, Selector, best_first
from textfs.selection.matrices import Matrix
from textfs.selection.parameters import parameterized
from textfs.settings import DEFAULT_TERMS

_SIZE_PARAMETERS = ("k", "n_features_to_select", "max_features")


class OwnSelector(str):
    """The name of a user's selector. It carries the selector, so it goes wherever a name does, workers included."""

    source: Any

    def __deepcopy__(self, _: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (str(self), packed(self.source))


def own_selector(name: str, source: Any) -> OwnSelector:
    if isinstance(source, type):
        try:
            source = source()
        except TypeError as error:
            raise SettingsError(f"{name} needs arguments ({error}): give an instance of it, or defaults.") from error
    if not (hasattr(source, "get_support") if hasattr(source, "fit") else callable(source)):
        raise SettingsError(f"{name} is no selector: it needs fit and get_support, or to be a function of (X, y).")
    own = OwnSelector(name)
    own.source = source
    return own


def _unpacked(name: str, source: bytes) -> OwnSelector:
    return own_selector(name, pickle.loads(source))


def parameters_of(source: Any, deep: bool = False) -> dict[str, Any]:
    return source.get_params(deep=deep) if hasattr(source, "get_params") else {}


@parameterized
class SelectorAdapter(Selector):
    """`source` has `fit` and `get_support`, or is a function of `(X, y)` that gives a score for each column.

    `k` becomes the selector's own `k`, `n_features_to_select` or `max_features`. With None its size stands.

    >>> from sklearn.feature_selection import chi2
    >>> SelectorAdapter(chi2, k=1).fit([[1, 1], [1, 0]], ["a", "b"]).selected_
    array([1])
    """

    source: Any
    k: int | None = DEFAULT_TERMS
    random_state: Any = 0

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        columns = X.shape[1]
        try:
            kept, scores = self._ask(X.copy(), y.copy(), np.arange(columns))
        except (TextfsError, TimeoutError, MemoryError):
            raise
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise SettingsError(
                f"Your selector failed in {Path(place.filename).name}, line {place.lineno} ({type(error).__name__}: "
                f"{' '.join(str(error).split())[:300]}). It must take a SciPy CSR array and class numbers."
            ) from error
        if scores.size != columns:
            raise SettingsError(f"Your selector gave {scores.size:,} scores for {columns:,} terms: give one each.")
        if not len(kept):
            raise SettingsError("Your selector kept no term: loosen its threshold, or give --terms.")
        scores = np.fmax(scores, -np.inf)  # NaN comes last
        finite = scores[np.isfinite(scores)]
        # A model holds its scores in single precision.
        bounded = scores.clip(finite.min(initial=0), finite.max(initial=0)).clip(-1e38, 1e38)
        return Selection(kept[best_first(scores[kept], self.k)], bounded)

    def _ask(self, X: Matrix, y: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not hasattr(self.source, "fit"):
            scores = self.source(X, y)  # scikit-learn's tests give their p-values too
            return columns, np.asarray(scores[0] if isinstance(scores, tuple) else scores, float).ravel()
        selector = clone(self.source, safe=False)
        parameters = parameters_of(selector, deep=True)
        for name, value in parameters.items():
            if name.endswith("random_state") and value is None:
                selector.set_params(**{name: self.random_state})
        sizes = [name for name in _SIZE_PARAMETERS if name in parameters]
        if sizes and self.k:
            selector.set_params(**{sizes[0]: min(self.k, len(columns))})
        selector.fit(X, y)
        return columns[selector.get_support()], _scores(selector, len(columns))


def _scores(selector: Any, columns: int) -> np.ndarray:
    """Whatever a fitted selector says of each column, higher being better."""
    for owner in (selector, getattr(selector, "estimator_", None)):
        for name in ("scores_", "ranking_", "variances_", "feature_importances_", "coef_"):
            values = getattr(owner, name, None)
            if isinstance(values, np.ndarray | list) and np.shape(values)[-1:] == (columns,):
                values = np.asarray(values, float).reshape(-1, columns)
                return (np.abs(values) if name == "coef_" else -values if name == "ranking_" else values).sum(axis=0)
    return np.zeros(columns)
