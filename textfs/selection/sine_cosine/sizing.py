"""How many terms a search should keep, judged on documents that had no say in the terms."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.learners.examples import Examples
from textfs.learners.table import fit_scorer
from textfs.learners.weighted_bayes import dealt_folds
from textfs.progress import stage
from textfs.runtime.deadline import Deadline
from textfs.selection.rfe import mixed_pool
from textfs.settings import VOCABULARY_SIZES, TrainSettings

_MOST_WEIGHTS = 2**24
SLOW_FIT = 10**7  # counts times classes
_LARGEST_CHEAP, _MUCH = 3000, 0.025
_ALWAYS_TRIED = 300  # so that a user sees what a small vocabulary would cost

Judge = Callable[[list[int]], Iterable[tuple[int, float, float]]]
"""Each of these sizes with its held-out loss and accuracy; or nothing, if no document can be held out."""


def best_size(
    judge: Judge, counts: int, classes: int, most: int, least: int, alpha: float, deadline: Deadline
) -> tuple[int, dict[int, float]]:
    """The size with the least alpha * loss + (1 - alpha) * log10(size), and the accuracy of each size tried.

    The search's own loss cannot judge this: the more terms it may choose, the better it fits its own documents.
    `counts` is the number of values in the matrix.
    """
    largest = max(least, min(most, VOCABULARY_SIZES[0], _MOST_WEIGHTS // classes))
    sizes = [largest, *(size for size in VOCABULARY_SIZES if least <= size < 0.8 * largest)]
    if len(sizes) == 1:
        return largest, {}
    losses, accuracies = dict[int, float](), dict[int, float]()
    is_slow = counts * classes > SLOW_FIT

    def cost(size: int) -> float:
        # Where fits are slow one fold judges, and only a wide lead there is more than chance.
        doubt = _MUCH if is_slow and size < _LARGEST_CHEAP else 0
        return alpha * (losses[size] + doubt) + (1 - alpha) * np.log10(size)

    def attempt(some: list[int]) -> None:
        for size, loss, accuracy in judge(some):
            progress.advance()
            losses[size], accuracies[size] = loss, accuracy

    costly = [size for size in sizes[:-2] if size > _LARGEST_CHEAP and is_slow]
    with deadline.applied(), stage("Choosing the size", len(sizes)) as progress:
        attempt([size for size in sizes[len(costly) :] if size >= _ALWAYS_TRIED or size == largest])
        if sizes[-1] < _ALWAYS_TRIED and losses and min(losses, key=cost) == min(losses):
            attempt(sizes[-1:])
        # The large sizes cost most, so where fits are slow each is tried only if the step before it gained much.
        for size in reversed(costly):
            by_size = [losses[each] for each in sorted(losses)]
            if len(by_size) > 1 and by_size[-1] < by_size[-2] - _MUCH:
                attempt([size])
    return min(losses, key=cost, default=largest), dict(sorted(accuracies.items(), reverse=True))


def ranking_judge(X: sparse.csr_array, y: np.ndarray, most: int) -> Judge:
    """For a bare matrix, which has no folds of its own: the default classifier on the pre-selection, in one fold."""
    is_held = (dealt_folds(y) == 0) & (np.bincount(y)[y] > 1)
    order = cache(lambda: mixed_pool(X[~is_held], y[~is_held], min(most, VOCABULARY_SIZES[0])))

    def judge(sizes: list[int]) -> Iterator[tuple[int, float, float]]:
        for size in sizes if is_held.any() else ():
            kept = normalize(X[:, order()[:size]])
            held = kept[is_held]
            scores = fit_scorer(Examples.of(kept[~is_held], y[~is_held]), TrainSettings()).scores(held)
            right = float(np.mean((scores.argmax(axis=1) == y[is_held]) & (np.diff(held.indptr) > 0)))
            yield size, 1 - right, right

    return judge
