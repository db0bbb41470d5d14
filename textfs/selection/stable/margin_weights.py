"""Margin-based sample weights: samples whose local view of the features is unusual count less.

Reference: 李云's survey of stable feature selection; the algebra follows Yu, Han and Berens, 2012.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import check_classification_targets

from textfs.errors import CorpusError, SettingsError
from textfs.selection.base import Matrix, Selection, Selector
from textfs.selection.distances import hits_and_misses, squared_distances
from textfs.selection.stable.wrapper import Wrapper, takes_weights


def margin_weights(X: Any, y: Any) -> np.ndarray:
    """One weight for each row of `X` (samples, features), with mean 1. Time grows with the square of the samples.

    A weight is inversely proportional to the mean distance from the sample's margin vector to all the others.

    >>> X = [[0, 0], [1, 0], [0, 2], [4, 4], [5, 4], [1, 1.5]]
    >>> margin_weights(X, [0, 0, 0, 1, 1, 1]).round(2)
    array([1.23, 1.09, 1.02, 1.02, 0.86, 0.77])
    """
    margins = margin_vectors(X, y)
    spread = np.zeros(margins.shape[0])
    for rows, squares in squared_distances(margins, "Weighing documents", onwards=True):
        distances = np.sqrt(squares)
        spread[rows] += distances.sum(axis=1, dtype=np.float64)
        spread[rows.stop :] += distances[:, len(distances) :].sum(axis=0, dtype=np.float64)
    if not spread.all():
        return np.ones(len(spread))
    return 1 / spread / np.mean(1 / spread)


def margin_vectors(X: Any, y: Any) -> Matrix:
    """|x - nearest sample of another class| - |x - nearest of its own| for each row x; sparse if `X` is.

    A sample that is alone in its class has no second term. The lowest row wins a tie.
    """
    X, y = check_X_y(X, y, accept_sparse="csr", dtype=(np.float64, np.float32))
    check_classification_targets(y)
    classes, y = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise CorpusError("Margin weights got only one class: give samples of at least two.")
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
    hits, misses = (each[:, 0] for each in hits_and_misses(X, y, 1))
    return abs(X - X[misses]) - abs(X - X[hits])


class MarginWeighted(Wrapper):
    """Runs `selector` with the `margin_weights` of its training samples, and keeps what it keeps.

    Attributes
    ----------
    sample_weight_ : (samples,) the weights.
    selector_ : the fitted copy of `selector`, whose `selected_` and `scores_` these are.

    >>> from textfs.selection.filters import InformationGain
    >>> MarginWeighted(InformationGain(k=1)).fit([[1, 1], [0, 1], [1, 0], [0, 0]], ["a", "a", "b", "b"]).selected_
    array([1])
    """

    k = None

    def __init__(self, selector: Selector) -> None:
        self.selector = selector

    def _members(self) -> list[Any]:
        return [self.selector]

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        (selector,) = self._checked_members()
        if not takes_weights(selector):
            inner = selector._members() if isinstance(selector, Wrapper) else []
            name = type(next((member for member in inner if not takes_weights(member)), selector)).__name__
            raise SettingsError(
                f"{name} cannot use sample weights: leave them out, or choose a selector such as ig, rfe or fsa-dfi."
            )
        self.sample_weight_ = margin_weights(X, y)
        self.selector_ = clone(selector).fit(X, y, sample_weight=self.sample_weight_)
        self.stopped_early_ = getattr(self.selector_, "stopped_early_", False)
        self.preselected_ = self.selector_.preselected_
        return Selection(self.selector_.selected_, self.selector_.scores_)
