"""The linear SVM that both selects terms and classifies."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

_ODDS_SMOOTHING = 0.5


def fit_svm(X: Any, y: np.ndarray, c: float, seed: int | None, weights: np.ndarray | None = None) -> LinearSVC:
    """One class against the rest, with the classes weighted equally."""
    # On text the dual is the faster at any shape, and a tighter tolerance only costs time.
    is_text = sparse.issparse(X)
    dual = is_text or X.shape[1] > X.shape[0]
    svm = LinearSVC(C=c, class_weight="balanced", dual=dual, tol=1e-2 if is_text else 1e-6, random_state=seed)
    if is_text:
        X = sparse.csr_array((X.data, X.indices.astype(np.int32, copy=False), X.indptr.astype(np.int32)), X.shape)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return svm.fit(X, y, sample_weight=weights)


def svm_weights(svm: LinearSVC) -> tuple[np.ndarray, np.ndarray]:
    """Weights (terms, classes) and bias (classes,), with a column for each class even if there are two."""
    if len(svm.classes_) == 2:
        return np.vstack([-svm.coef_, svm.coef_]).T, np.concatenate([-svm.intercept_, svm.intercept_])
    return svm.coef_.T, svm.intercept_


def fit_bayes_svm(X: sparse.csr_array, is_inside: np.ndarray, c: float, seed: int) -> tuple[np.ndarray, float]:
    """Weights (terms,) and bias for one class: the mean of a plain SVM and one on terms scaled by their log-odds.

    Compare Wang and Manning, 2012. The scaling lets one telling word decide, however much else the text says.
    """
    inside = np.bincount(X[is_inside].indices, minlength=X.shape[1])
    outside = np.bincount(X.indices, minlength=X.shape[1]) - inside
    shares = [
        (counts + _ODDS_SMOOTHING * size) / np.sum(counts + _ODDS_SMOOTHING * size)
        for counts, size in ((inside, 1), (outside, np.mean(~is_inside) / np.mean(is_inside)))
    ]
    scales = np.abs(np.log(shares[0] / shares[1]))
    scales /= np.sqrt(inside @ scales**2 / max(inside.sum(), 1)) or 1  # so that C means the same for both
    scaled = sparse.csr_array((X.data * scales[X.indices], X.indices, X.indptr), X.shape)
    plain, weighed = (fit_svm(rows, is_inside, c, seed) for rows in (X, scaled))
    return (plain.coef_[0] + weighed.coef_[0] * scales) / 2, (plain.intercept_[0] + weighed.intercept_[0]) / 2
