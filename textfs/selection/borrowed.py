"""A scikit-learn selector, or a function that scores columns, as one of ours."""

import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from textfs.errors import SettingsError, TextfsError
from textfs.selection.base import Matrix, Selection, Selector, best_first
from textfs.settings import DEFAULT_TERMS

_SIZE_PARAMETERS = ("k", "n_features_to_select", "max_features")


def parameters_of(source: Any) -> dict[str, Any]:
    return source.get_params(deep=False) if hasattr(source, "get_params") else {}


@dataclass(repr=False, eq=False)
class Borrowed(Selector):
    """`source` has `fit` and `get_support`, or is a function of `(X, y)` that gives a score for each column.

    `k` becomes the selector's own `k`, `n_features_to_select` or `max_features`. With None its size stands.

    >>> from sklearn.feature_selection import chi2
    >>> Borrowed(chi2, k=1).fit([[1, 1], [1, 0]], ["a", "b"]).selected_
    array([1])
    """

    source: Any
    k: int | None = DEFAULT_TERMS
    random_state: Any = 0

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        try:
            kept, scores = self._ask(X.copy(), y.copy())
        except (TextfsError, TimeoutError, MemoryError):
            raise
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise SettingsError(
                f"Your selector failed in {Path(place.filename).name}, line {place.lineno} ({type(error).__name__}: "
                f"{' '.join(str(error).split())[:300]}). It must take a SciPy CSR array and class numbers."
            ) from error
        if scores.shape != (X.shape[1],):
            raise SettingsError(f"Your selector gave {scores.size:,} scores for {X.shape[1]:,} terms: give one each.")
        if not len(kept):
            raise SettingsError("Your selector kept no term: loosen its threshold, or give --terms.")
        order, finite = (
            kept[best_first(np.where(np.isnan(scores), -np.inf, scores)[kept], self.k)],
            scores[np.isfinite(scores)],
        )
        low, high = finite.min(initial=0), finite.max(initial=0)
        return Selection(order, np.nan_to_num(scores, nan=low, neginf=low, posinf=high).clip(-1e38, 1e38))

    def _ask(self, X: Matrix, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not hasattr(self.source, "fit"):
            scores = self.source(X, y)  # scikit-learn's tests give their p-values too
            return np.arange(X.shape[1]), np.asarray(scores[0] if isinstance(scores, tuple) else scores, float).ravel()
        selector = clone(self.source, safe=False)
        if own := parameters_of(selector):
            seeds = [
                name for name, value in selector.get_params().items() if name.endswith("random_state") and value is None
            ]
            sizes = [name for name in _SIZE_PARAMETERS if name in own and self.k][:1]
            selector.set_params(
                **dict.fromkeys(seeds, self.random_state), **dict.fromkeys(sizes, min(self.k or 0, X.shape[1]))
            )
        selector.fit(X, y)
        return np.arange(X.shape[1])[selector.get_support()], _scores(selector, X.shape[1])


def _scores(selector: Any, columns: int) -> np.ndarray:
    """Whatever a fitted selector says of each column, higher being better."""
    for owner in (selector, getattr(selector, "estimator_", None)):
        for name in ("scores_", "ranking_", "variances_", "feature_importances_", "coef_"):
            values = getattr(owner, name, None)
            if isinstance(values, np.ndarray | list) and np.shape(values)[-1:] == (columns,):
                values = np.asarray(values, float).reshape(-1, columns)
                return (np.abs(values) if name == "coef_" else -values if name == "ranking_" else values).sum(axis=0)
    return np.zeros(columns)
