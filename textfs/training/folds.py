"""The one set of folds of a training run: for the size, the calibration, the thresholds and the familiarity.

Each fold selects its own terms, and is taught anew, since scores on documents that had a say are overconfident.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from textfs.learners.examples import Examples
from textfs.progress import stage
from textfs.recipe.selectors import bare_selector, plain
from textfs.runtime.deadline import Deadline, is_late
from textfs.selection import FILTERS
from textfs.settings import DEFAULT_FOLDS, HEAVY_COUNTS, LARGEST_FITTED_SEARCH, VOCABULARY_SIZES, TrainSettings
from textfs.text.counts import CountedCorpus
from textfs.text.targets import class_sizes, encode
from textfs.training.cross_validation import Fit, Outcome, cross_validate, select
from textfs.training.dataset import Dataset, Split, stratified_folds
from textfs.training.metrics import is_unanswered
from textfs.training.pile import Lesson
from textfs.training.provenance import chosen_terms
from textfs.training.vector_space import NOTHING, learn_space

ENOUGH = 3000  # held-out documents
_ENOUGH_IF_SLOW = 1200
_CLASS_EVIDENCE = 1500
_MOST_SCORES = 2**20
_FOLD_ITERATIONS = 3
_SHORT_STEP_ITERATIONS = 10  # with fewer, NB and KNN seem to do best with the fewest terms
_LITTLE_GAIN = 3000  # terms, from which the search moves accuracy by about 0.3 points
_SURE_SHARE = 0.1

SLOW_FIT = 10**7  # counts times classes
_MOST_WEIGHTS = 2**24
_LARGEST_CHEAP = 3000  # terms
_MUCH = 0.025  # of the loss
_ALWAYS_TRIED = 300  # terms, so that a user sees what a small vocabulary would cost


class OutOfFold(NamedTuple):
    """The rows that were `held` out by the first `splits` folds, with their `scores`, and which were answered."""

    splits: int
    held: np.ndarray
    scores: np.ndarray
    is_answered: np.ndarray

    def answered(self) -> tuple[np.ndarray, np.ndarray]:
        """Their rows and scores."""
        return self.held[self.is_answered], self.scores[self.is_answered]

    def right(self, y: np.ndarray) -> np.ndarray:
        return self.is_answered & (self.scores.argmax(axis=1) == y[self.held])


class Folds:
    """`brief` held-out documents judge a size. Promises for each class need `ample`: all, unless the corpus is vast."""

    def __init__(
        self, documents: CountedCorpus, seed: int, lesson: Lesson | None = None, count: int = DEFAULT_FOLDS
    ) -> None:
        self.documents, self.lesson = documents, lesson
        labels, y = encode(documents.labels)
        self.is_heavy = documents.counts.nnz > HEAVY_COUNTS
        self.brief = _ENOUGH_IF_SLOW if documents.counts.nnz * len(labels) > SLOW_FIT else ENOUGH
        self.ample = max(self.brief, min(_CLASS_EVIDENCE * len(y) / class_sizes(y).min(), _MOST_SCORES / len(labels)))
        self._outcomes: dict[str, Outcome] = {}

        # Of the user's list, the terms that the held-out documents helped to choose are chosen again.
        listed, chosen, self._barred = documents.forced_columns, chosen_terms(documents), NOTHING
        self._is_reopened = bool(chosen and listed)
        if self._is_reopened:
            # Any fold would choose the very best terms, so those that the list lacks were taken out by hand.
            ranking = TrainSettings(selector="ig-balanced", terms=max(round(_SURE_SHARE * len(listed)), 1))
            self._barred = np.setdiff1d(select(Examples.of(documents.counts, y), ranking).space.columns, listed)
        forced = [column for column in listed if documents.terms[column] not in chosen]

        splits = self.dealt(count, seed)
        if self.is_heavy and count == DEFAULT_FOLDS and class_sizes(y).min() >= 2 * count:
            # The later folds only add evidence. Held out two at a time they cost under half, and err towards caution.
            first = _covering(splits, self.brief)
            splits[first:] = [_merged(*splits[place : place + 2]) for place in range(first, len(splits), 2)]
        splits = [split for split in splits if y.ndim == 2 or len(np.unique(y[split.train])) == len(labels)]
        self.dataset = Dataset(documents.terms, labels, documents.counts, y, splits, forced)
        if lesson:
            self.dataset = replace(self.dataset, teach=lesson.teach)

    def dealt(self, count: int, seed: int) -> list[Split]:
        return [split._replace(barred=self._barred) for split in stratified_folds(self.documents, count, seed)]

    def reopened(self, settings: TrainSettings) -> TrainSettings:
        """With a selector, if a fold has a whole vocabulary to choose again."""
        if not (self._is_reopened and settings.only_forced_terms):
            return settings
        return replace(plain(settings, "ig-balanced", len(self.documents.forced_columns)), only_forced_terms=False)

    def examples(self) -> Examples:
        """All the documents, and the pile as they label it."""
        dataset = self.dataset
        return Examples.of(dataset.counts, dataset.y).with_pile(dataset.teach(np.arange(len(dataset.y))))

    def scores(self, settings: TrainSettings, sizes: list[int], enough: float) -> Iterator[OutOfFold]:
        """For each size, on as many folds as hold `enough` documents. When time is up, the first fold will do."""
        splits, settings = self.dataset.splits, self.reopened(settings)
        searched = _covering(splits, self.brief)
        wanted = [
            [Fit(number, [_stand_in(settings, size, number < searched)]) for number in range(_covering(splits, enough))]
            for size in sizes
        ]
        fresh = cross_validate(
            self.dataset, [fit for fits in wanted for fit in fits if repr(fit) not in self._outcomes]
        )
        for fits in wanted:
            parts = [(NOTHING, np.empty((0, len(self.dataset.labels))), np.empty(0, bool))]
            for fit in fits:
                if repr(fit) not in self._outcomes:
                    if fit.split and is_late():
                        break
                    (self._outcomes[repr(fit)],) = next(fresh)
                outcome = self._outcomes[repr(fit)]
                parts.append((splits[fit.split].test, outcome.scores, ~is_unanswered(outcome.predicted)))
            yield OutOfFold(len(parts) - 1, *map(np.concatenate, zip(*parts, strict=True)))

    def choose_size(self, settings: TrainSettings, deadline: Deadline) -> tuple[int, dict[int, float]]:
        """The size with the least alpha * loss + (1 - alpha) * log10(size), and the accuracy of each size tried.

        The search's own loss cannot judge this: the more terms it may choose, the better it fits its own documents.
        """
        forced, y, classes = self.documents.forced_columns, self.dataset.y, len(self.dataset.labels)
        candidates = learn_space(self.dataset.counts, settings, forced)
        most = len(candidates.columns)
        if settings.pool or settings.selector_params:  # these steer a search, so it must have something to leave out
            most = max(1, min(most, settings.pool or most) * 3 // 4)
        largest = max(len(forced), min(most, VOCABULARY_SIZES[0], _MOST_WEIGHTS // classes))
        sizes = [largest, *(size for size in VOCABULARY_SIZES if len(forced) <= size < 0.8 * largest)]
        if len(sizes) == 1:
            return largest, {}
        losses, accuracies = dict[int, float](), dict[int, float]()
        is_slow = int(candidates.frequency.sum()) * classes > SLOW_FIT
        alpha = bare_selector(settings).get_params()["alpha"]

        def cost(size: int) -> float:
            # Where fits are slow one fold judges, and only a wide lead there is more than chance.
            doubt = _MUCH if is_slow and size < _LARGEST_CHEAP else 0
            return alpha * (losses[size] + doubt) + (1 - alpha) * np.log10(size)

        def attempt(some: list[int]) -> None:
            for size, found in zip(some, self.scores(settings, some, self.brief), strict=True):
                progress.advance()
                if found.is_answered.any():
                    accuracies[size] = float(found.right(y).mean())
                    losses[size] = _log_loss(found, y) + 2 * (1 - accuracies[size])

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


def _covering(splits: list[Split], documents: float) -> int:
    """How many of the splits it takes to hold out that many documents."""
    return min(len(splits), 1 + int(np.searchsorted(np.cumsum([len(split.test) for split in splits]), documents)))


def _merged(first: Split, second: Split | None = None) -> Split:
    second = second or first
    return first._replace(train=np.intersect1d(first.train, second.train), test=np.union1d(first.test, second.test))


def _stand_in(settings: TrainSettings, terms: int, searches: bool) -> TrainSettings:
    """What selects in a fold: a filter itself, the default search for a few iterations, and else a ranking."""
    if settings.selector != TrainSettings.selector or settings.ensemble:
        selector = settings.selector if settings.selector in FILTERS else "ig-balanced"
        return plain(settings, selector, None if selector == "none" else terms)
    parameters = {name: value for name, value in settings.selector_params.items() if name != "k"}
    most = _FOLD_ITERATIONS
    if searches and settings.classifier in ("nb", "knn") and terms <= LARGEST_FITTED_SEARCH:
        most = _SHORT_STEP_ITERATIONS
    parameters["iterations"] = min(parameters.get("iterations", most), most)
    # Folds that only add evidence keep the ranking that the search starts from, where that scores much the same.
    pool = settings.pool if searches or terms < _LITTLE_GAIN else terms
    return replace(settings, terms=terms, pool=pool, selector_params=parameters, max_time=None)


def _log_loss(found: OutOfFold, y: np.ndarray) -> float:
    """At the best temperature. It is far less noisy than the error rate."""
    rows, scores = found.answered()
    gaps = (scores - scores[np.arange(len(rows)), y[rows], None]) / (scores.std(axis=1).mean() or 1)
    best = minimize_scalar(lambda scale: logsumexp(scale * gaps, axis=1).sum(), bounds=(0, 20), options={"xatol": 0.01})
    silence = (len(found.held) - len(rows)) * np.log(10 * scores.shape[1])  # users mind no answer more than a guess
    return (best.fun + silence) / len(found.held)
