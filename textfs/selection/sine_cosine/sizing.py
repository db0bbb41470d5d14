"""How many terms a search should keep, judged on documents that had no say in the terms."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.learners.examples import Examples
from textfs.learners.table import fit_scorer
from textfs.learners.weighted_bayes import dealt_folds
from textfs.runtime.progress import giving_up, stage
from textfs.selection.rfe import mixed_pool
from textfs.settings import VOCABULARY_SIZES, TrainSettings

_MOST_WEIGHTS = 2**24
SLOW_FIT = 10**7  # counts times classes
_LARGEST_CHEAP, _MUCH = 3000, 0.025
_ALWAYS_TRIED = 300  # so that a user sees what a small vocabulary would cost

Judge = Callable[[int], tuple[float, float] | None]
"""The held-out loss and accuracy of a size, or None if no document can be held out."""


def choose_size(
    X: sparse.csr_array, classes: int, judge: Judge, most: int, least: int, alpha: float, hurry: Callable[[], bool]
) -> tuple[int, dict[int, float]]:
    """The size with the least alpha * loss + (1 - alpha) * log10(size), and the accuracy of each size tried.

    The search's own loss cannot judge this: the more terms it may choose, the better it fits its own documents.
    """
    largest = max(least, min(most, VOCABULARY_SIZES[0], _MOST_WEIGHTS // classes))
    sizes = [largest, *(size for size in VOCABULARY_SIZES if least <= size < 0.8 * largest)]
    losses, accuracies = dict[int, float](), dict[int, float]()
    is_slow = X.nnz * classes > SLOW_FIT

    def cost(size: int) -> float:
        # Where fits are slow one fold judges, and only a wide lead there is more than chance.
        doubt = _MUCH if is_slow and size < _LARGEST_CHEAP else 0
        return alpha * (losses[size] + doubt) + (1 - alpha) * np.log10(size)

    def best() -> int:
        return min(losses, key=cost, default=largest)

    # The large sizes cost most, so where fits are slow each is tried only if the step before it gained much.
    costly = [size for size in sizes[:-2] if size > _LARGEST_CHEAP and is_slow]
    with stage("Choosing the size", len(sizes)) as progress, giving_up(hurry):
        for size in (sizes[len(costly) :] + costly[::-1]) * (len(sizes) > 1):
            if size in costly and len(losses) > 1:
                *_, below, top = map(losses.__getitem__, sorted(losses))
                is_promising = top < below - _MUCH
            else:
                is_promising = size >= _ALWAYS_TRIED or best() == min(losses, default=largest)
            if is_promising and (judged := judge(size)):
                losses[size], accuracies[size] = judged
            progress.advance()
    return best(), dict(sorted(accuracies.items(), reverse=True))


def ranking_judge(X: sparse.csr_array, y: np.ndarray, most: int) -> Judge:
    """For a bare matrix, which has no folds of its own: the default classifier on the pre-selection, in one fold."""
    is_held = (dealt_folds(y) == 0) & (np.bincount(y)[y] > 1)
    order = cache(lambda: mixed_pool(X[~is_held], y[~is_held], min(most, VOCABULARY_SIZES[0])))

    def judge(size: int) -> tuple[float, float]:
        kept = normalize(X[:, order()[:size]])
        scores = fit_scorer(Examples.of(kept[~is_held], y[~is_held]), TrainSettings()).scores(held := kept[is_held])
        right = float(np.mean((scores.argmax(axis=1) == y[is_held]) & (np.diff(held.indptr) > 0)))
        return 1 - right, right

    return judge if is_held.any() else lambda _: None
