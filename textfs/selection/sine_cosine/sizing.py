"""How many terms a search should keep, judged on documents that had no say in the terms."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.runtime.progress import stage
from textfs.selection.rfe import mixed_pool
from textfs.selection.weighted_bayes import dealt_folds
from textfs.settings import VOCABULARY_SIZES

_ENOUGH_DOCUMENTS = 1200
_MOST_WEIGHTS = 2**24
_WIDEST_TIE = 0.005  # however noisy the corpus
_SILENCE_COST = 5  # users mind no answer more than a wrong one
_SHARPNESS = 4.0

Fit = Callable[[sparse.csr_array, np.ndarray], tuple[np.ndarray, np.ndarray]]


def choose_size(
    X: sparse.csr_array, y: np.ndarray, fit: Fit, pool: int | None, alpha: float, hurry: Callable[[], bool]
) -> int:
    """Go down the sizes until alpha * error + (1 - alpha) * size / largest is clearly worse than its best.

    The search's own loss cannot judge this: the more terms it may choose, the better it fits its own documents.
    """
    largest = min(X.shape[1], pool or min(VOCABULARY_SIZES[0], _MOST_WEIGHTS // (int(y.max()) + 1)))
    sizes = [largest, *(size for size in VOCABULARY_SIZES if size < 0.8 * largest)]
    folds = _ranked_folds(X, y, largest) if len(sizes) > 1 else []
    chosen, best, fewest_unanswered = largest, None, 1.0
    with stage("Choosing the size", len(sizes)) as progress:
        for size in sizes if folds else ():
            if hurry():
                break
            errors, unanswered = np.hstack([_errors(X[:, order[:size]], y, fit, *rows) for *rows, order in folds])
            fitness = alpha * errors + (1 - alpha) * size / largest
            best = fitness if best is None or fitness.mean() < best.mean() else best
            fewest_unanswered = min(fewest_unanswered, unanswered.mean())
            tie = min(2 * np.std(fitness - best) / np.sqrt(len(best)), _WIDEST_TIE)
            is_silent = _SILENCE_COST * alpha * (unanswered.mean() - fewest_unanswered) > 1 - alpha
            if fitness.mean() > best.mean() + tie or is_silent:
                break
            chosen = size
            progress.advance()
    return chosen


def _ranked_folds(X: sparse.csr_array, y: np.ndarray, size: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Training rows, held-out rows, and the terms in the order that the training rows give."""
    fold_of = np.where(np.bincount(y)[y] > 1, dealt_folds(y), -1)
    folds: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    for fold in np.unique(fold_of[fold_of >= 0]):
        if sum(len(held) for _, held, _ in folds) < _ENOUGH_DOCUMENTS:
            train = np.flatnonzero(fold_of != fold)
            folds.append((train, np.flatnonzero(fold_of == fold), mixed_pool(X[train], y[train], size)))
    return folds


def _errors(X: sparse.csr_array, y: np.ndarray, fit: Fit, train: np.ndarray, held: np.ndarray) -> np.ndarray:
    """For each held-out document, a smoothed error, which is less noisy than right or wrong; and if it has no term."""
    X = normalize(X)
    weights, bias = fit(X[train], y[train])
    scores = X[held] @ weights + bias
    odds = np.exp(_SHARPNESS * (scores - scores.max(axis=1, keepdims=True)))
    unanswered = np.diff(X.indptr)[held] == 0
    return np.array([np.where(unanswered, 1, 1 - odds[np.arange(len(held)), y[held]] / odds.sum(axis=1)), unanswered])
