"""`--auto`: choose what the user left open, one decision at a time, by cross-validation on the training documents."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from textfs.runtime.progress import stage
from textfs.runtime.workers import Workers
from textfs.selection import make_selector
from textfs.settings import AUTO_SECONDS, DEFAULT_TERMS, TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.classifiers import CLASSIFIERS, classifier_of
from textfs.training.folds import learnable
from textfs.training.validating import Choice, CrossValidation, Trial

_SIZES = (30_000, 10_000, 3000, 1000, 300, 100)
_LARGEST_SEARCH = 3000
_SELECTOR_OPTIONS = ("selector_params", "pool", "ensemble", "sample_weights")


@dataclass(frozen=True)
class Tuning:
    """The choice, and every trial in the order run. Trial scores chose the winner, so they flatter it."""

    choice: Choice
    trials: list[Trial]
    stopped_early: bool
    """Whether Ctrl-C or the clock cost trials or folds."""
    folds: int


def tune(corpus: CountedCorpus, settings: TrainSettings, fixed: Collection[str], workers: Workers) -> Tuning:
    """`fixed` names the fields of `settings` that must stay, and "features" if those of `corpus` must.

    It ends in time for the final fit to be done within `settings.max_time` too.
    """
    deadline = time.monotonic() + (settings.max_time or AUTO_SECONDS)
    documents = learnable(corpus, settings.keep_duplicates)
    with stage("Tuning", stoppable=True) as progress:
        validation = CrossValidation(documents, settings.seed, workers, deadline, progress)
        plan = _Plan(validation, fixed, _first_guess(corpus, replace(settings, max_time=None), fixed))
        for choice in plan.choices() if validation.splits else ():
            validation.run(choice)
    return Tuning(plan.preferred(), list(validation.trials.values()), validation.cut_short, len(validation.splits))


def _usual_selector(terms: int | None) -> str:
    """From about 1,000 terms up, elimination is as good as the search, and quicker."""
    return "none" if terms is None else "igisca" if terms < DEFAULT_TERMS else "rfe"


def _first_guess(corpus: CountedCorpus, settings: TrainSettings, fixed: Collection[str]) -> Choice:
    """What usually wins, and so what is used if there is no time to try anything."""
    if "classifier" not in fixed:
        implied = [name for name, classifier in CLASSIFIERS.items() if classifier.parameter in fixed]
        settings = replace(settings, classifier=implied[0] if implied else "svm")
    if not {"selector", *_SELECTOR_OPTIONS} & set(fixed):
        settings = replace(settings, selector=_usual_selector(settings.terms))
    elif "selector" not in fixed and "sample_weights" in fixed:
        settings = replace(settings, selector="rfe")
    return Choice(corpus.settings.features if "features" in fixed else "words", settings)


class _Plan:
    """Proposes choices in order of what they usually gain. Each is scored before the next is drawn."""

    def __init__(self, validation: CrossValidation, fixed: Collection[str], first: Choice) -> None:
        self._validation, self._fixed, self._first = validation, fixed, first
        # Options of a selector belong to that selector.
        self._selector_is_open = not {"selector", *_SELECTOR_OPTIONS} & set(fixed)
        has_size = self._selector_is_open or "k" in make_selector(first.settings.selector).get_params()
        self._size_is_open = has_size and "terms" not in fixed and "k" not in first.settings.selector_params

    def _best(self) -> Trial:
        return max(self._validation.trials.values(), key=lambda trial: trial.score)

    def _varied(self, **changes: Any) -> Choice:
        best = self._best().choice
        return Choice(changes.pop("features", best.features), replace(best.settings, **changes))

    def preferred(self) -> Choice:
        """The smallest vocabulary among the trials that tie with the best."""
        if not self._validation.trials:
            return self._first
        tied = [trial for trial in self._validation.trials.values() if trial.ties_with(self._best())]
        # Folds differ a little in how many terms they keep, which is no difference in size.
        small = [trial for trial in tied if trial.terms <= 1.1 * min(other.terms for other in tied)]
        return max(small, key=lambda trial: trial.score).choice

    def choices(self) -> Iterator[Choice]:
        yield self._first
        if not self._validation.trials:
            return
        richer = self._first._replace(features=self._first.features if "features" in self._fixed else "both")
        # Character grams gain little on long texts until they are thinned out, and unthinned they are slow to fit.
        yield self._sized(richer, _SIZES[1]) if self._size_is_open and self._selector_is_open else richer
        yield from self._smaller()
        yield from self._parameter()
        if self._selector_is_open and self._size_is_open:
            yield self._sized(self._best().choice, _SIZES[0])
            yield self._varied(selector="none", terms=None, features=richer.features)
        if "features" not in self._fixed and self._best().choice.features == "both":
            yield self._varied(features="chars")
        if "classifier" not in self._fixed:
            for classifier in CLASSIFIERS:
                yield self._varied(classifier=classifier)
        if self._selector_is_open and (self._best().choice.settings.terms or _SIZES[0]) <= _LARGEST_SEARCH:
            for selector in ("rfe", "igisca", "ig-balanced", "fsa-dfi"):
                yield self._varied(selector=selector)
        if self._selector_is_open and self._size_is_open and "min_df" not in self._fixed:
            yield self._varied(selector="none", terms=None, min_df=1)
        yield from self._parameter()
        yield from self._smaller()

    def _parameter(self) -> Iterator[Choice]:
        """Walk the classifier's parameter up, or failing that down, for as long as it helps."""
        _, name, values, _ = classifier_of(self._best().choice.settings)
        if name in self._fixed:
            return
        start = values.index(getattr(self._best().choice.settings, name))
        for direction in (values[start + 1 :], values[:start][::-1]):
            for value in direction:
                yield (choice := self._varied(**{name: value}))
                if self._best().choice != choice:
                    break
            if getattr(self._best().choice.settings, name) != values[start]:
                return

    def _sized(self, choice: Choice, terms: int) -> Choice:
        settings = replace(choice.settings, terms=terms)
        if self._selector_is_open:
            settings = replace(settings, selector=_usual_selector(terms))
        return choice._replace(settings=settings)

    def _smaller(self) -> Iterator[Choice]:
        """Shrink the vocabulary until that clearly costs."""
        best = self._best()
        # Most selectors are slow at the largest sizes, so one that the user chose is tried from the middle down.
        limit = best.terms if self._selector_is_open else min(best.choice.settings.pool or _SIZES[1], _SIZES[1])
        for terms in (size for size in _SIZES if size < limit and self._size_is_open):
            yield (choice := self._sized(best.choice, terms))
            if (trial := self._validation.trial(choice)) and not trial.ties_with(self._best(), slack=2):
                return
