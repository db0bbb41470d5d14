"""`--auto`: choose what the user left open, one decision at a time, by cross-validation on the training documents."""

import math
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from textfs.corpus.labels.cells import is_set
from textfs.learners.products import using_cores
from textfs.learners.table import CLASSIFIERS, classifier_of
from textfs.recipe.effects import without_unread
from textfs.runtime.processes import job_count
from textfs.runtime.progress import stage
from textfs.runtime.workers import Workers
from textfs.selection import make_selector
from textfs.settings import AUTO_SECONDS, VOCABULARY_SIZES, TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.choosing import sized
from textfs.training.held_out import Folds
from textfs.training.metrics import paired_error
from textfs.training.selecting import Candidates
from textfs.training.validating import CrossValidation, Trial, is_heavy

_CLEARLY, _LEAST_GAIN = 2, 0.003  # standard errors, as the best of a dozen trials is ahead by one through luck alone
_LARGEST_CONTEST = 3000  # with more terms, the selectors do alike
_HEAVY_RFE = {"keep": 0.5}  # with that many counts, halving is as accurate as smaller steps


@dataclass(frozen=True)
class Tuning:
    """The choice, and every trial in the order run. Trial scores chose the winner, so they flatter it."""

    choice: TrainSettings
    trials: list[Trial]
    stopped_early: bool
    """Whether Ctrl-C or the clock cost trials."""
    folds: int
    left_out: int = 0
    """How many choices the budget had no room for."""


def tune(folds: Folds, settings: TrainSettings, fixed: Collection[str], workers: Workers) -> Tuning:
    """`settings` are those of the plain command, and stay unless clearly beaten. `fixed` names fields that must.

    It ends in time for the final fit to be done within `settings.max_time` too.
    """
    started, seconds, documents = time.monotonic(), settings.max_time or AUTO_SECONDS, folds.documents
    usual = first = replace(settings, max_time=None)
    with stage("Tuning", stoppable=True):
        is_cut_short = False
        if usual.chooses_size:
            candidates = Candidates(folds.examples(), usual, documents.forced_columns)
            with using_cores(job_count(workers.run.jobs)):
                first, _, is_cut_short = sized(candidates, folds, replace(usual, max_time=seconds / 2))
            first = replace(first, max_time=None)
            del candidates
        validation = CrossValidation(documents, first, seconds, started + seconds, workers, folds.lesson)
        plan = _Plan(validation, fixed, first, documents, is_linear=bool(folds.vectors))
        for choice in plan.choices() if validation.splits else ():
            validation.run(choice)
    trials, is_cut_short = list(validation.trials.values()), is_cut_short or validation.cut_short
    choice = usual if (choice := plan.preferred()) == first and not is_cut_short else without_unread(choice)
    return Tuning(choice, trials, is_cut_short, len(validation.splits), len(validation.unaffordable))


def _with_selector(settings: TrainSettings, corpus: CountedCorpus, name: str = TrainSettings.selector) -> TrainSettings:
    parameters = _HEAVY_RFE if name == "rfe" and is_heavy(corpus) else {}
    return replace(settings, selector=name, selector_params=dict(parameters))


class _Plan:
    """Proposes choices in order of what they usually gain. Each is scored before the next is drawn."""

    def __init__(
        self,
        validation: CrossValidation,
        fixed: Collection[str],
        first: TrainSettings,
        corpus: CountedCorpus,
        is_linear: bool,
    ) -> None:
        self._validation, self._fixed, self._first = validation, fixed, first
        tuned = {each.parameters[0] for each in CLASSIFIERS.values()} & set(fixed)
        takers = [
            name for name, each in CLASSIFIERS.items() if tuned <= set(each.parameters) and not each.is_superseded
        ]
        self._classifiers = [name for name in takers if "classifier" not in fixed and not (is_linear and name == "knn")]
        usual = "nb-svm" if is_set(corpus.labels[0]) else TrainSettings.classifier
        self._usual, self._corpus = usual if usual in self._classifiers else first.classifier, corpus
        self._sizes = [size for size in VOCABULARY_SIZES if size >= len(corpus.forced_columns)]
        # Options of a selector belong to that selector.
        self._selector_is_open = not {"selector", *TrainSettings.OF_THE_SELECTOR} & set(fixed)
        has_size = self._selector_is_open or "k" in make_selector(first.selector).get_params()
        self._size_is_open = has_size and "terms" not in fixed and "k" not in first.selector_params

    def _contenders(self) -> list[Trial]:
        """Best first. The default classifier is usually the best, so another must beat it by a standard error.

        Nor may another buy its accuracy from the small classes, by losing more macro-F1 than that.
        """
        trials = sorted(self._validation.trials.values(), key=lambda trial: -trial.score)
        usual = [trial for trial in trials if trial.choice.classifier == self._usual]
        if not usual:
            return trials
        floor = usual[0].accuracy + usual[0].macro_f1
        trials = [
            trial
            for trial in trials
            if trial.choice.classifier == self._usual or trial.accuracy + trial.macro_f1 >= floor
        ]
        is_close = trials[0].score - usual[0].score <= paired_error(trials[0].right, usual[0].right)
        return usual if is_close else trials

    def _best(self) -> Trial:
        return self._contenders()[0]

    def _varied(self, **changes: Any) -> TrainSettings:
        return replace(self._best().choice, **changes)

    def preferred(self) -> TrainSettings:
        """The smallest vocabulary among the trials that tie with the best and clearly beat the first."""
        if not (first := self._validation.trial(self._first)):
            return self._first
        # A document that is held out once in each shuffle is still one document.
        clearly = _CLEARLY * max(1, len(first.right) / len(self._corpus)) ** 0.5
        tied = [
            trial
            for trial in self._contenders()
            if trial.ties_with(self._best())
            and trial.score - first.score > max(clearly * paired_error(trial.right, first.right), _LEAST_GAIN)
        ] or [first]
        # Folds differ a little in how many terms they keep, which is no difference in size.
        small = [trial for trial in tied if trial.terms <= 1.1 * min(other.terms for other in tied)]
        return max(small, key=lambda trial: trial.score).choice

    def choices(self) -> Iterator[TrainSettings]:
        yield self._first
        if not self._validation.trials:
            return
        if classifiers := self._classifiers:
            yield self._varied(classifier=self._usual)
        if self._selector_is_open and self._size_is_open:
            if is_heavy(self._corpus):  # trials with every term would take all the time
                yield self._varied(terms=self._sizes[:2][-1] if self._sizes else self._first.terms)
            else:
                yield (widest := self._varied(selector="none", terms=None))
                yield widest if "min_df" in self._fixed else replace(widest, min_df=1)
        yield from self._parameter()
        for classifier in sorted(classifiers, key=lambda name: name == "knn"):  # the slowest, and seldom the best
            yield self._varied(classifier=classifier)
        if self._selector_is_open and (self._best().choice.terms or math.inf) <= _LARGEST_CONTEST:
            for selector in ("rfe", "igisca", "ig-balanced", "fsa-dfi"):
                yield _with_selector(self._best().choice, self._corpus, selector)
        yield from self._parameter()
        yield from self._smaller()

    def _parameter(self) -> Iterator[TrainSettings]:
        """Walk the classifier's parameter up, or failing that down, for as long as it helps."""
        _, (name, *_), values, *_ = classifier_of(start := self._best().choice)
        if name in self._fixed:
            return
        place = values.index(getattr(start, name))
        for direction in (values[place + 1 :], values[:place][::-1]):
            for value in direction:
                yield (choice := self._varied(**{name: value}))
                if self._best().choice != choice:
                    break
            if self._best().choice != start:
                return

    def _smaller(self) -> Iterator[TrainSettings]:
        """Shrink the vocabulary until that clearly costs."""
        best = self._best()
        # Most selectors are slow at the largest sizes, so one that the user chose is tried from the middle down.
        limit = best.terms if self._selector_is_open else min(best.choice.pool or math.inf, VOCABULARY_SIZES[1])
        for terms in (size for size in self._sizes if size < limit and self._size_is_open):
            choice = replace(best.choice, terms=terms)
            yield (choice := _with_selector(choice, self._corpus) if self._selector_is_open else choice)
            if (trial := self._validation.trial(choice)) and not trial.ties_with(self._best(), slack=2):
                return
