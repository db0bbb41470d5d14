"""The one cross-validation: split a corpus, learn everything on one side, and score the other."""

import math
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.errors import CorpusError, TextfsError, TextfsWarning
from textfs.learners.examples import Examples
from textfs.learners.hurrying import is_late
from textfs.model.calibration import SetCalibration
from textfs.model.decision import NO_TERMS, decide
from textfs.recipe.selectors import plain
from textfs.runtime.progress import time_limit
from textfs.selection.base import one_thread
from textfs.selection.sine_cosine.sizing import SLOW_FIT
from textfs.settings import DEFAULT_FOLDS, FILTERS, TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.text.targets import class_sizes, encode
from textfs.text.word_vectors import WordVectors
from textfs.training.folds import Split, stratified_folds
from textfs.training.metrics import is_unanswered
from textfs.training.selecting import Candidates
from textfs.training.steering import Steering, steering_of
from textfs.training.teaching import Lesson, Taught

_NOTHING = np.empty(0, np.int32)
ENOUGH, _ENOUGH_IF_SLOW = 3000, 1200  # held-out documents
_CLASS_EVIDENCE, _MOST_SCORES = 1500, 2**20
_FOLD_ITERATIONS = 3
_LITTLE_GAIN = 3000  # terms, from which the search moves accuracy by about 0.3 points


class Task(NamedTuple):
    """Select once, as the first of `variants` says, then fit the classifier of each; give up after `seconds`."""

    split: Split
    variants: Sequence[TrainSettings]
    seconds: float = math.inf
    with_term_scores: bool = False
    forced: Sequence[int] = ()
    taught: Taught | None = None
    always_answer: bool = False
    barred: np.ndarray | None = None


class Outcome(NamedTuple):
    """`scores` (held-out documents, classes) and what `decide` made of them. `seconds` include the selection.

    `selected` (best first) and `candidates` are columns of the count matrix. With a `failure`, nothing is answered.
    """

    predicted: np.ndarray
    scores: np.ndarray = _NOTHING
    seconds: float = 0.0
    selected: np.ndarray = _NOTHING
    convergence: np.ndarray = _NOTHING
    candidates: np.ndarray = _NOTHING
    term_scores: np.ndarray = _NOTHING
    warnings: Sequence[str] = ()
    failure: TextfsError | TimeoutError | None = None


def uncalibrated(y: np.ndarray) -> SetCalibration:
    """The labels with a score above 0, and at least one unless a twentieth of the sets `y` are empty."""
    return SetCalibration(may_be_empty=bool(np.mean(y.any(axis=1)) < 0.95))


class Fold:
    """The training side of a task, which may be asked for several selections."""

    def __init__(self, task: Task, counts: sparse.csr_array, y: np.ndarray) -> None:
        self._task, self._counts, self._width, y = task, counts, len(class_sizes(y)), y[task.split.train]
        self._classes = np.unique(y) if y.ndim == 1 else np.arange(y.shape[1])
        self._y = np.searchsorted(self._classes, y) if y.ndim == 1 else y

    @cached_property
    def _candidates(self) -> Candidates:
        task, examples = self._task, Examples.of(self._counts[self._task.split.train], self._y)
        examples = task.taught.joined(examples) if task.taught else examples
        return Candidates(examples, task.variants[0], task.forced, task.barred)

    def outcomes(self, variants: Sequence[TrainSettings], jobs: int | None = 1) -> list[Outcome]:
        started, results, task = time.perf_counter(), [], self._task
        chosen, rule = self._candidates.choose(variants[0], jobs), None if self._y.ndim == 1 else uncalibrated(self._y)
        held_out, selecting = chosen.space.vectors(self._counts[task.split.test]), time.perf_counter() - started
        for settings in variants:
            started, scores = time.perf_counter(), np.full((len(task.split.test), self._width), -np.inf)
            scores[:, self._classes] = chosen.fit(settings).scores(held_out)
            predicted = decide(scores, None if task.always_answer else held_out, rule)
            results.append((predicted, scores, selecting + time.perf_counter() - started))
        if getattr(selector := chosen.selector, "stopped_early_", False) and variants[0].max_time:
            warnings.warn(
                "The search ran out of time, so its result depends on the machine.", TextfsWarning, stacklevel=2
            )
        ranked = (self._candidates.space.columns, selector.scores_) if task.with_term_scores else (_NOTHING, _NOTHING)
        convergence = np.array(getattr(selector, "convergence_", []), dtype=float)
        return [Outcome(*result, chosen.space.columns, convergence, *ranked) for result in results]


def run_trials(task: Task, counts: sparse.csr_array, y: np.ndarray) -> list[Outcome]:
    """An outcome for each variant. Warnings and failures are returned, so that they cross from a worker to us."""
    caught = warnings.catch_warnings(record=True, action="always", category=TextfsWarning)
    try:
        with one_thread(), time_limit(task.seconds), caught as heard:
            outcomes = Fold(task, counts, y).outcomes(task.variants)
    except (TextfsError, TimeoutError) as failure:
        return [Outcome(np.full(y[task.split.test].shape, NO_TERMS), failure=failure)] * len(task.variants)
    return [each._replace(warnings=[str(warning.message) for warning in heard]) for each in outcomes]


class OutOfFold(NamedTuple):
    """Of the rows that were `held` out, the `rows` that were answered, and their `scores`."""

    held: np.ndarray
    rows: np.ndarray
    scores: np.ndarray

    def right(self, y: np.ndarray) -> np.ndarray:
        return np.isin(self.held, self.rows[self.scores.argmax(axis=1) == y[self.rows]])


class Folds:
    """The one set of folds of a training run: for the size, the calibration, the thresholds and the familiarity.

    Each fold selects its own terms, and is taught anew, since scores on documents that had a say are overconfident.
    """

    def __init__(
        self,
        documents: CountedCorpus,
        seed: int,
        lesson: Lesson | None = None,
        jobs: int | None = 1,
        count: int = DEFAULT_FOLDS,
        vectors: WordVectors | None = None,
    ) -> None:
        self.documents, self.lesson, self.vectors, self._jobs = documents, lesson, vectors, jobs
        self.labels, self.y = encode(documents.labels)
        self.splits = stratified_folds(documents, count, seed) if count else []
        self._open: tuple[int, Fold] | None = None  # one at a time, as each is as large as the counts
        self._outcomes: dict[tuple[int, str], Outcome] = {}

    @cached_property
    def steering(self) -> Steering:
        return steering_of(self.documents, self.y)

    def examples(self) -> Examples:
        """All the documents, and the pile as they label it."""
        examples = Examples.of(self.documents.counts, self.y)
        return self.lesson.teach(np.arange(len(self.y))).joined(examples) if self.lesson else examples

    @cached_property
    def bags(self) -> sparse.csr_array:
        """`WordVectors.bags` of the documents, and then of the pile. They learn nothing, so all folds share them."""
        assert self.vectors
        corpora = [self.documents, self.lesson.pile] if self.lesson else [self.documents]
        return sparse.vstack(list(map(self.vectors.bags, corpora)), format="csr")

    def outcomes(
        self, settings: TrainSettings, terms: int, enough: float = ENOUGH
    ) -> Iterator[tuple[Split, Outcome | None]]:
        """With `terms` terms, on as many folds as hold `enough` documents."""
        y, settings, held = self.y, _stand_in(self.steering.reopened(settings), terms), 0
        for number, split in enumerate(self.splits):
            if held < enough and (y.ndim == 2 or len(np.unique(y[split.train])) > y.max()):
                own = _unsearched(settings) if held >= self.brief else settings
                if held and (number, repr(own)) not in self._outcomes and is_late():
                    return
                held, outcome = held + len(split.test), None
                with suppress(CorpusError):  # a tiny fold can be left with no term
                    outcome = self._outcome(number, own)
                yield split, outcome

    @cached_property
    def brief(self) -> int:
        """The held-out documents that judge a size: fewer if the fits are slow."""
        return _ENOUGH_IF_SLOW if self.documents.counts.nnz * len(self.labels) > SLOW_FIT else ENOUGH

    @property
    def ample(self) -> float:
        """The held-out documents that promises for each class need: all, unless the corpus is vast."""
        for_smallest = _CLASS_EVIDENCE * len(self.y) / class_sizes(self.y).min()
        return max(self.brief, min(for_smallest, _MOST_SCORES / len(self.labels)))

    def scores(self, settings: TrainSettings, terms: int, enough: float = ENOUGH) -> OutOfFold:
        """Those of `outcomes`."""
        held, rows, scores = [_NOTHING], [np.empty(0, np.intp)], [np.empty((0, len(self.labels)))]
        for (_, test), outcome in self.outcomes(settings, terms, enough):
            held.append(test)
            if outcome:
                rows.append(test[answered := ~is_unanswered(outcome.predicted)])
                scores.append(outcome.scores[answered])
        return OutOfFold(np.concatenate(held), np.concatenate(rows), np.concatenate(scores))

    def _outcome(self, number: int, settings: TrainSettings) -> Outcome:
        if (key := (number, repr(settings))) not in self._outcomes:
            if self._open is None or self._open[0] != number:
                split, documents = self.splits[number], self.documents
                taught = self.lesson.teach(split.train) if self.lesson else None
                task = Task(split, [settings], forced=self.steering.forced, taught=taught, barred=self.steering.barred)
                self._open = number, Fold(task, documents.counts, self.y)
            with one_thread():
                (self._outcomes[key],) = self._open[1].outcomes([settings], self._jobs)
        return self._outcomes[key]


def _unsearched(settings: TrainSettings) -> TrainSettings:
    """Folds that only add evidence keep the ranking that the search starts from, where that scores much the same."""
    is_search = settings.selector == TrainSettings.selector
    return replace(settings, pool=settings.terms) if is_search and (settings.terms or 0) >= _LITTLE_GAIN else settings


def _stand_in(settings: TrainSettings, terms: int) -> TrainSettings:
    """What selects in a fold: a filter itself, the default search for a few iterations, and else a ranking."""
    if settings.selector == TrainSettings.selector and not settings.ensemble:
        parameters = {name: value for name, value in settings.selector_params.items() if name != "k"}
        parameters["iterations"] = min(parameters.get("iterations", _FOLD_ITERATIONS), _FOLD_ITERATIONS)
        return replace(settings, terms=terms, selector_params=parameters, max_time=None)
    selector = settings.selector if settings.selector in FILTERS else "ig-balanced"
    return plain(settings, selector, None if selector == "none" else terms)
