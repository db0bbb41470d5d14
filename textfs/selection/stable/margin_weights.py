"""Margin-based sample weights: samples whose local view of the features is unusual count less.

Reference: 李云's survey of stable feature selection; the algebra follows Yu, Han and Berens, 2012.
"""

from typing import Any

import numpy as np
from scipy.stats import hmean
from sklearn.base import clone
from sklearn.utils import check_X_y

from textfs.errors import SettingsError
from textfs.selection.base import ACCEPTED, Selection, Selector, numbered_classes, samples_in_use
from textfs.selection.large_margin.neighbors import hits_and_misses
from textfs.selection.matrices import Matrix, squared_distances
from textfs.selection.parameters import parameterized
from textfs.selection.stable.ensemble import Wrapper, taking_no_weights


def margin_weights(X: Any, y: Any) -> np.ndarray:
    """One weight for each row of `X` (samples, features), with mean 1. Time grows with the square of the samples.

    A weight is inversely proportional to the mean distance from the sample's margin vector to all the others.

    >>> X = [[0, 0], [1, 0], [0, 2], [4, 4], [5, 4], [1, 1.5]]
    >>> margin_weights(X, [0, 0, 0, 1, 1, 1]).round(2)
    array([1.23, 1.09, 1.02, 1.02, 0.86, 0.77])
    """
    blocks = squared_distances(margin_vectors(X, y), "Weighing documents")
    spread = np.concatenate([np.sqrt(squares, dtype=float).sum(axis=1) for _, squares in blocks])
    if not spread.all():
        return np.ones(len(y))
    return hmean(spread) / spread


def margin_vectors(X: Any, y: Any) -> Matrix:
    """|x - nearest sample of another class| - |x - nearest of its own| for each row x; sparse if `X` is.

    A sample that is alone in its class has no second term. The lowest row wins a tie.
    """
    X, y, _ = samples_in_use(*check_X_y(X, y, **ACCEPTED))
    hits, misses = hits_and_misses(X, numbered_classes("Margin weights", y)[1], 1)[:, :, 0]
    return abs(X - X[misses]) - abs(X - X[hits])


@parameterized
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

    selector: Selector

    k = None

    def _members(self) -> list[Any]:
        return [self.selector]

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        unfit = taking_no_weights(*self._checked_members())
        if unfit:
            raise SettingsError(
                f"{unfit[0]} cannot use sample weights: leave them out, "
                "or choose a selector such as ig, rfe or fsa-dfi."
            )
        self.sample_weight_ = margin_weights(X, y)
        self.selector_ = clone(self.selector).fit(X, y, sample_weight=self.sample_weight_)
        self.preselected_, self.stopped_early_ = self.selector_.preselected_, self.selector_.stopped_early_
        return Selection(self.selector_.selected_, self.selector_.scores_)
