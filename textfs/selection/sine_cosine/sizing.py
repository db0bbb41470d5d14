"""How many terms a search should keep, judged on documents that had no say in the terms."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.learners.weighted_bayes import dealt_folds
from textfs.runtime.progress import giving_up, stage
from textfs.selection.rfe import mixed_pool
from textfs.settings import HEAVY_COUNTS, VOCABULARY_SIZES

_ENOUGH_DOCUMENTS = 1200
_MOST_WEIGHTS = 2**24
_WIDEST_TIE = 0.003  # however noisy the corpus
_SILENCE_COST = 5  # users mind no answer more than a wrong one
_SHARPNESS = 4.0

Fit = Callable[[sparse.csr_array, np.ndarray], tuple[np.ndarray, np.ndarray]]
_Judgement = tuple[np.ndarray, float]  # each held-out document's fitness, and the share with no term


def choose_size(
    X: sparse.csr_array, y: np.ndarray, fit: Fit, pool: int | None, alpha: float, hurry: Callable[[], bool]
) -> int:
    """Go down the sizes until alpha * error + (1 - alpha) * size / largest is clearly worse than its best.

    The search's own loss cannot judge this: the more terms it may choose, the better it fits its own documents.
    """
    largest = min(X.shape[1], pool or min(VOCABULARY_SIZES[0], _MOST_WEIGHTS // (int(y.max()) + 1)))
    sizes = [largest, *(size for size in VOCABULARY_SIZES if size < 0.8 * largest)]
    folds = _ranked_folds(X, y, largest) if len(sizes) > 1 else []
    if not folds:
        return largest
    with stage("Choosing the size", len(sizes)) as progress:

        @cache
        def judged(size: int) -> _Judgement | None:
            with giving_up(hurry):
                errors, unanswered = np.hstack([fold.errors(size, fit) for fold in folds])
                progress.advance()
                return alpha * errors + (1 - alpha) * size / largest, unanswered.mean()
            return None

        # The largest costs most. It has little to add where the third is as good as the second.
        if X.nnz > HEAVY_COUNTS and not pool and (chosen := _smallest_as_good(sizes[1:], judged, alpha)) < sizes[1]:
            return chosen
        return _smallest_as_good(sizes, judged, alpha)


def _smallest_as_good(sizes: list[int], judged: Callable[[int], _Judgement | None], alpha: float) -> int:
    chosen, best, fewest_unanswered = sizes[0], None, 1.0
    for size in sizes:
        if (judgement := judged(size)) is None:
            break
        fitness, unanswered = judgement
        best = fitness if best is None or fitness.mean() < best.mean() else best
        fewest_unanswered = min(fewest_unanswered, unanswered)
        tie = min(2 * np.std(fitness - best) / np.sqrt(len(best)), _WIDEST_TIE)
        is_silent = _SILENCE_COST * alpha * (unanswered - fewest_unanswered) > 1 - alpha
        if fitness.mean() > best.mean() + tie or is_silent:
            break
        chosen = size
    return chosen


class _Fold:
    """Its terms are in the order that its training rows give."""

    def __init__(self, X: sparse.csr_array, y: np.ndarray, is_held: np.ndarray, size: int) -> None:
        train, self._y, self._truth = X[~is_held], y[~is_held], y[is_held]
        order = mixed_pool(train, self._y, size)
        self._train, self._held = train[:, order], X[is_held][:, order]

    def __len__(self) -> int:
        return len(self._truth)

    def errors(self, size: int, fit: Fit) -> np.ndarray:
        """For each held-out document a smoothed error, less noisy than right or wrong; and if it has no term."""
        train, held = (normalize(each[:, :size]) for each in (self._train, self._held))
        weights, bias = fit(train, self._y)
        scores = held @ weights + bias
        odds = np.exp(_SHARPNESS * (scores - scores.max(axis=1, keepdims=True)))
        unanswered = np.diff(held.indptr) == 0
        errors = 1 - odds[np.arange(len(self)), self._truth] / odds.sum(axis=1)
        return np.array([np.where(unanswered, 1, errors), unanswered])


def _ranked_folds(X: sparse.csr_array, y: np.ndarray, size: int) -> list[_Fold]:
    fold_of, folds = np.where(np.bincount(y)[y] > 1, dealt_folds(y), -1), list[_Fold]()
    for fold in np.unique(fold_of[fold_of >= 0]):
        if sum(map(len, folds)) < _ENOUGH_DOCUMENTS:
            folds.append(_Fold(X, y, fold_of == fold, size))
    return folds
