"""Learn from class probabilities, and spread a few known labels over many documents.

A row of `targets` (documents, classes) holds a document's probabilities, and its sum is the document's weight.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from textfs.learners.examples import OWN_WEIGHT, Examples, linear
from textfs.learners.naive_bayes import log_ratios
from textfs.learners.products import dots
from textfs.model.blocks import LinearScorer
from textfs.progress import stage
from textfs.settings import TrainSettings

_MOST_ROUNDS = 6
_PARTS = 4
_SHARPNESS = 2.5
_ANCHOR = 0.2  # the first guess keeps a say, or the classes would drift to whatever clusters the pile has
_ENCODER_SHARE = 2.0
_SMOOTHING = 0.25  # occurrences
_TEACHER_PENALTY = 5.0
_ENCODER_PENALTY = 0.02


def _standardized(scores: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(axis=1, keepdims=True)
    return centred / (centred.std() or 1)


def ridge(X: sparse.csr_array, targets: np.ndarray, penalty: float, steps: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares around the class shares, by conjugate gradients on all classes at once."""
    weights, shares = targets.sum(axis=1, keepdims=True), targets.sum(axis=0) / targets.sum()
    direction = residual = X.T @ (targets - weights * shares)
    solution = np.zeros_like(residual)
    for _ in range(steps):
        bent, size = X.T @ (weights * (X @ direction)) + penalty * direction, dots(residual, residual)
        length = size / (dots(direction, bent) + 1e-20)
        solution += length * direction
        residual = residual - length * bent
        direction = residual + dots(residual, residual) / (size + 1e-20) * direction
    return solution, shares


def spread_labels(X: sparse.csr_array, y: np.ndarray, embeddings: Sequence[np.ndarray]) -> np.ndarray:
    """Probabilities for the rows of `X` that follow the `len(y)` labelled ones.

    Naive Bayes, ridge regression and the encoder vote, and learn again from their vote. Nothing evens out the classes.
    """
    known, smoothing = len(y), _SMOOTHING * float(X.data.mean())
    targets = np.zeros((X.shape[0], y.max() + 1), np.float32)
    targets[np.arange(known), y] = OWN_WEIGHT
    pile, guesses, first = X[known:], targets[known:], None
    parts = [normalize(each - each.mean(axis=0)) / len(embeddings) ** 0.5 for each in embeddings]
    joined = np.hstack(parts) if parts else None
    # The fewer the classes, the likelier that the pile has a stronger split of its own, such as by subject.
    rounds = min(_MOST_ROUNDS, max(1, int(y.max())))
    with stage("Labelling the pile", rounds) as progress:
        for _ in range(rounds):
            sums, bayes = X.T @ targets, np.zeros_like(guesses)
            for start in range(_PARTS):  # a document must not vouch for its own guess
                part = pile[start::_PARTS]
                bayes[start::_PARTS] = part @ log_ratios(sums - part.T @ guesses[start::_PARTS], smoothing)
            votes = _standardized(bayes) + _standardized(pile @ ridge(X, targets, _TEACHER_PENALTY)[0])
            if joined is not None:
                weights, encoder = targets.sum(axis=1), Ridge(_ENCODER_PENALTY * float(targets.sum()) ** 0.5)
                encoder.fit(joined, targets / np.maximum(weights, 0.5)[:, None], weights)
                votes += _ENCODER_SHARE * _standardized(joined[known:] @ np.atleast_2d(encoder.coef_).T)
            votes = _standardized(votes)
            first = votes if first is None else first
            guesses[:] = softmax(_SHARPNESS * _standardized(votes + _ANCHOR * first), axis=1)
            progress.advance()
    return guesses


def fit_soft_bayes(examples: Examples, settings: TrainSettings) -> LinearScorer:
    """Naive Bayes plus ridge regression, in equal parts."""
    X, targets = examples.X, examples.members.T.toarray()
    ratios = log_ratios(X.T @ targets, settings.smoothing * float(X.data.mean()) / 8)  # guesses are smooth already
    weights, shares = ridge(X, targets, 1 / settings.svm_c)
    bayes_unit, ridge_unit = ((X @ each).std() or 1 for each in (ratios, weights))
    return linear(ratios / bayes_unit + weights / ridge_unit, shares / ridge_unit)
