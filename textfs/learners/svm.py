"""`svm`: the linear SVM that both selects terms and classifies."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from textfs.learners.examples import Examples
from textfs.learners.quick_svm import quick_svm
from textfs.learners.table import linear
from textfs.model.scorers import Scorer
from textfs.settings import TrainSettings

_LABEL_SET_STEPS = 30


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


def fit(examples: Examples, settings: TrainSettings) -> Scorer:
    if examples.is_sets:
        return linear(*quick_svm(examples, settings.svm_c, _LABEL_SET_STEPS))
    svm = fit_svm(examples.X, examples.y, settings.svm_c, settings.seed, examples.weights)
    signs = np.array([-1, 1]) if len(svm.classes_) == 2 else 1  # a column for each class even then
    return linear(svm.coef_.T * signs, svm.intercept_ * signs)
