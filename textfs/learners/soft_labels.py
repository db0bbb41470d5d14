"""Learn from class probabilities, and spread a few known labels over many documents.

A row of `targets` (documents, classes) holds a document's probabilities, and its sum is the document's weight.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from textfs.learners.naive_bayes import log_ratios
from textfs.learners.products import dots
from textfs.runtime.progress import stage

OWN_WEIGHT = 5
_MOST_ROUNDS = 6
_PARTS = 4
_SHARPNESS = 2.5
_ANCHOR = 0.2  # the first guess keeps a say, or the classes would drift to whatever clusters the pile has
_ENCODER_SHARE = 2.0
_SMOOTHING = 0.25  # occurrences
_TEACHER_PENALTY, _STUDENT_PENALTY, _ENCODER_PENALTY = 5.0, 1.0, 0.02
_STEPS = 8


def _standardized(scores: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(axis=1, keepdims=True)
    return centred / (centred.std() or 1)


def _surprises(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights (documents, 1), the class shares, and the targets less what those shares expect."""
    weights, shares = targets.sum(axis=1, keepdims=True), targets.sum(axis=0) / targets.sum()
    return weights, shares, targets - weights * shares


def ridge(
    X: sparse.csr_array, targets: np.ndarray, penalty: float, steps: int = _STEPS
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares around the class shares, by conjugate gradients on all classes at once."""
    weights, shares, surprises = _surprises(targets)
    residual = X.T @ surprises
    solution, direction, size = np.zeros_like(residual), residual.copy(), np.square(residual).sum(axis=0)
    for _ in range(steps):
        bent = X.T @ (weights * (X @ direction)) + penalty * direction
        length = size / (dots(direction, bent) + 1e-20)
        solution += length * direction
        residual -= length * bent
        size, before = np.square(residual).sum(axis=0), size
        direction = residual + size / (before + 1e-20) * direction
    return solution, shares


def _encoder_scores(embeddings: np.ndarray, targets: np.ndarray) -> np.ndarray:
    weights, _, surprises = _surprises(targets)
    centred = embeddings - (weights * embeddings).sum(axis=0) / weights.sum()
    spread = (weights * centred).T @ centred + _ENCODER_PENALTY * np.sqrt(weights.sum()) * np.eye(centred.shape[1])
    return embeddings @ np.linalg.solve(spread, centred.T @ surprises).astype(np.float32)


def spread_labels(X: sparse.csr_array, y: np.ndarray, embeddings: np.ndarray | None) -> np.ndarray:
    """Probabilities for the rows of `X` that follow the `len(y)` labelled ones.

    Naive Bayes, ridge regression and the encoder vote, and learn again from their vote. Nothing evens out the classes.
    """
    known, smoothing = len(y), _SMOOTHING * float(X.data.mean())
    targets = np.zeros((X.shape[0], y.max() + 1), np.float32)
    targets[np.arange(known), y] = OWN_WEIGHT
    pile, guesses = X[known:], targets[known:]
    parts = [(rows, pile[rows]) for rows in (slice(start, None, _PARTS) for start in range(_PARTS))]
    first = None
    # The fewer the classes, the likelier that the pile has a stronger split of its own, such as by subject.
    rounds = min(_MOST_ROUNDS, max(1, targets.shape[1] - 1))
    with stage("Labelling the pile", rounds) as progress:
        for _ in range(rounds):
            sums, bayes = X.T @ targets, np.zeros_like(guesses)
            for rows, part in parts:  # a document must not vouch for its own guess
                bayes[rows] = part @ log_ratios(sums - part.T @ guesses[rows], smoothing)
            votes = _standardized(bayes) + _standardized(pile @ ridge(X, targets, _TEACHER_PENALTY)[0])
            if embeddings is not None:
                votes += _ENCODER_SHARE * _standardized(_encoder_scores(embeddings, targets)[known:])
            votes = _standardized(votes)
            first = votes if first is None else first
            guesses[:] = softmax(_SHARPNESS * _standardized(votes + _ANCHOR * first), axis=1)
            progress.advance()
    return guesses


def fit_soft_bayes(
    X: sparse.csr_array, targets: np.ndarray, smoothing: float, c: float
) -> tuple[np.ndarray, np.ndarray]:
    """Naive Bayes plus ridge regression, in equal parts: weights (terms, classes) and bias (classes,)."""
    ratios = log_ratios(X.T @ targets, smoothing * float(X.data.mean()) / 8)  # guesses are smooth already
    weights, shares = ridge(X, targets, _STUDENT_PENALTY / c)
    bayes_unit, ridge_unit = (float((X @ each).std()) or 1 for each in (ratios, weights))
    return ratios / bayes_unit + weights / ridge_unit, shares / ridge_unit
