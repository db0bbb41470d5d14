"""The linear SVM that both selects terms and classifies."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from textfs.selection.base import Matrix


def fit_svm(X: Matrix, y: np.ndarray, c: float, seed: int | None, weights: np.ndarray | None = None) -> LinearSVC:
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
