"""Locality preserving projection (He and Niyogi, 2003), a baseline of the SR_FS paper."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.extmath import svd_flip
from sklearn.utils.validation import check_is_fitted, validate_data

from textfs.selection.matrices import require_room
from textfs.selection.parameters import Count, check_parameters, parameterized


@parameterized
class LPP(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Projects a dense table on the `k` directions along which neighbours stay closest. It keeps no column as it is.

    Two samples are joined, with weight 1, if either is among the other's `neighbors` nearest.

    Attributes
    ----------
    components_ : (directions, features) the solutions a of X'LX a = lambda X'DX a, for centred X.
    eigenvalues_ : (directions,) their lambda, in rising order.

    >>> LPP(k=1, neighbors=1).fit_transform([[0, 0], [0, 1], [5, 0], [5, 1]]).ravel().round(2)
    array([-0.5, -0.5,  0.5,  0.5])
    """

    k: Count = 2
    neighbors: Count = 5

    def fit(self, X: Any, y: Any = None) -> Self:
        check_parameters(self)
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        require_room("The decomposition", 3 * X.size, "use fewer samples or features")
        self.mean_ = X.mean(axis=0)
        graph = kneighbors_graph(X, min(self.neighbors, len(X) - 1))
        graph = graph.maximum(graph.T)
        # In the basis of the principal components, X'DX is never singular.
        left, strengths, right = linalg.svd(X - self.mean_, full_matrices=False)
        rank = max(1, np.count_nonzero(strengths > 1e-9 * strengths[0]))
        basis = left[:, :rank]
        weighted = (graph @ np.ones((len(X), 1))) * basis
        values, vectors = linalg.eigh(basis.T @ (weighted - graph @ basis), basis.T @ weighted)
        components = (vectors[:, : self.k].T / np.maximum(strengths[:rank], 1e-300)) @ right[:rank]
        self.eigenvalues_, self.components_ = values[: self.k], svd_flip(None, components, u_based_decision=False)[1]
        self._n_features_out = len(components)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return (validate_data(self, X, dtype=np.float64, reset=False) - self.mean_) @ self.components_.T
