"""`nb-svm`: the mean of a plain SVM and one on terms scaled by their log-odds (compare Wang and Manning, 2012).

The scaling lets one telling word decide, however much else the text says.
"""

import numpy as np
from scipy import sparse

from textfs.learners.examples import Examples
from textfs.learners.products import presence
from textfs.learners.svm import fit_svm, one_against_rest, opposed_classes
from textfs.model.blocks import Scorer
from textfs.settings import TrainSettings

_ODDS_SMOOTHING = 0.5


def fit(examples: Examples, settings: TrainSettings) -> Scorer:
    X, y, weights = examples.X, examples.y, examples.weights.astype(float)
    held = presence(X).T

    def one_class(is_inside: np.ndarray) -> np.ndarray:
        """Its weights, and then its bias."""
        inside, outside = weights * is_inside, weights * ~is_inside
        counts = held @ inside
        own, others = counts + _ODDS_SMOOTHING, held @ outside + _ODDS_SMOOTHING * outside.sum() / inside.sum()
        scales = np.abs(np.log(own / own.sum() / (others / others.sum())))
        scales /= np.sqrt(counts @ scales**2 / max(counts.sum(), 1)) or 1  # so that C means the same for both
        scaled = sparse.csr_array((X.data * scales[X.indices], X.indices, X.indptr), X.shape)
        plain, weighed = (fit_svm(rows, is_inside, settings.svm_c, settings.seed, weights) for rows in (X, scaled))
        return np.r_[plain.coef_[0] + weighed.coef_[0] * scales, plain.intercept_ + weighed.intercept_] / 2

    return one_against_rest([one_class(y == label) for label in opposed_classes(y)], y)
