"""`--auto`: choose what the user left open, one decision at a time, by cross-validation on the training documents.

The corpus and the budget decide what is tried. The clock is only an emergency stop.
"""

import math
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from textfs.learners.table import CLASSIFIERS, classifier_of
from textfs.model.heads import decide
from textfs.progress import current_observer, stage
from textfs.recipe.effects import without_unread
from textfs.recipe.selectors import plain
from textfs.runtime.deadline import Deadline
from textfs.runtime.workers import Workers
from textfs.selection import FILTERS, make_selector
from textfs.selection.sine_cosine.fitness import stratified_sample
from textfs.settings import (
    AUTO_SECONDS,
    DEFAULT_FOLDS,
    DEFAULT_TERMS,
    LARGEST_FITTED_SEARCH,
    VOCABULARY_SIZES,
    TrainSettings,
)
from textfs.text.targets import as_classes, rarest_labels
from textfs.training import metrics
from textfs.training.calibration import uncalibrated
from textfs.training.cross_validation import Fit, Outcome, cross_validate
from textfs.training.dataset import Dataset
from textfs.training.folds import Folds
from textfs.training.vector_space import document_frequencies

_CLEARLY = 2  # standard errors, as the best of a dozen trials is ahead by one through luck alone
_LEAST_GAIN = 0.003
_WIDEST_TIE = 0.002
_LARGEST_CONTEST = 3000  # with more terms, the selectors do alike
_TOY_DOCUMENTS = 500
_WORK_SHARE = 0.6  # of the seconds allowed, so that even one core is done in time
_OPENING_SHARE = 0.3  # of the work
_FINAL_FIT_IN_FOLDS = 1.6  # all the documents, then the folds that calibrate


class Costs:
    """Seconds of one core of an ordinary machine, to within a factor of two or so, to learn from all the documents."""

    def __init__(self, folds: Folds) -> None:
        examples = folds.examples()
        self._documents, self._classes = examples.targets.shape
        self._values, self._fits = examples.X.nnz, 1 + examples.is_sets  # sets take a fit for each label
        self._terms = int(np.sum(document_frequencies(examples.X) > 1)) or 1

    def _svm(self, terms: float) -> float:
        """Selected terms are the commoner ones, so a few of them hold many of the values."""
        values = self._values * (terms / self._terms) ** 0.25
        return 5.5e-8 * (values + 10 * self._documents) * (self._classes - (self._classes == 2))

    def _kept(self, choice: TrainSettings) -> int:
        return self._terms if choice.selector == "none" else min(choice.terms or DEFAULT_TERMS, self._terms)

    def selecting(self, choice: TrainSettings) -> float:
        if choice.selector in FILTERS:
            return 0.0
        terms = self._kept(choice)
        pool = min(choice.pool or max(10_000, 2 * terms), self._terms)
        is_ridge = terms > LARGEST_FITTED_SEARCH or classifier_of(choice).fitness == "ridge"
        fits = {"rfe": max(1, math.ceil(math.log(terms / pool, 0.7))), "igisca": 1 if is_ridge else 10}
        return fits.get(choice.selector, 10) * self._svm(math.sqrt(pool * terms)) * (choice.ensemble or 1)

    def fitting(self, choice: TrainSettings) -> float:
        terms = self._kept(choice)
        own = {"knn": 1.2e-8 * self._documents**2, "weighted-nb": 1e-6 * terms * self._classes * self._fits}
        slicing = 0.06 + 6e-8 * self._values
        return slicing + classifier_of(choice).cost * self._svm(terms) * self._fits + own.get(choice.classifier, 0)


@dataclass(frozen=True)
class Trial:
    """For label sets, `accuracy` is micro-F1."""

    choice: TrainSettings
    accuracy: float
    macro_f1: float
    terms: int
    right: np.ndarray = field(repr=False)

    @property
    def score(self) -> float:
        """Mostly accuracy: macro-F1 hangs on the smallest classes, and is too noisy to lead."""
        return 0.9 * self.accuracy + 0.1 * self.macro_f1

    def ties_with(self, best: "Trial", slack: float = 1) -> bool:
        """Within one standard error, and never more than 0.2 points behind however noisy the corpus."""
        return best.score - self.score <= slack * min(metrics.paired_error(self.right, best.right), _WIDEST_TIE)

    def to_dict(self) -> dict[str, Any]:
        return {"settings": asdict(self.choice), "terms": self.terms, "selection_score": self.score}


@dataclass(frozen=True)
class Tuning:
    """The choice, and every trial in the order run. Trial scores chose the winner, so they flatter it.

    `stopped_early` is whether Ctrl-C or the clock cost trials. The budget had no room for `left_out` choices.
    """

    choice: TrainSettings
    trials: list[Trial]
    stopped_early: bool
    folds: int
    left_out: int


def contenders(trials: Collection[Trial], usual: str) -> list[Trial]:
    """Best first. The `usual` classifier is usually the best, so another must beat it by a standard error.

    Nor may another buy its accuracy from the small classes, by losing more macro-F1 than that.
    """
    ranked = sorted(trials, key=lambda trial: -trial.score)
    own = [trial for trial in ranked if trial.choice.classifier == usual]
    if not own:
        return ranked
    floor = own[0].accuracy + own[0].macro_f1
    ranked = [each for each in ranked if each.choice.classifier == usual or each.accuracy + each.macro_f1 >= floor]
    return own if ranked[0].score - own[0].score <= metrics.paired_error(ranked[0].right, own[0].right) else ranked


def preferred(trials: list[Trial], usual: str, documents: int) -> TrainSettings:
    """The smallest vocabulary among the trials that tie with the best and clearly beat the first."""
    first, ranked = trials[0], contenders(trials, usual)
    clearly = _CLEARLY * max(1, len(first.right) / documents) ** 0.5  # held out in two shuffles, a document is one
    tied = [
        trial
        for trial in ranked
        if trial.ties_with(ranked[0])
        and trial.score - first.score > max(clearly * metrics.paired_error(trial.right, first.right), _LEAST_GAIN)
    ]
    # Folds differ a little in how many terms they keep, which is no difference in size.
    return next((each for each in tied if all(each.terms <= 1.1 * other.terms for other in tied)), first).choice


def tune(folds: Folds, settings: TrainSettings, fixed: Collection[str], workers: Workers, is_linear: bool) -> Tuning:
    """`settings` are those of the plain command, and stay unless clearly beaten. `fixed` names fields that must.

    It ends in time for the final fit to be done within `settings.max_time` too.
    """
    seconds = settings.max_time or AUTO_SECONDS
    plain_choice = first = replace(settings, max_time=None)
    with stage("Tuning", stoppable=True):
        whole, sizing = Deadline(seconds), Deadline(seconds / 2, abandons=True)
        if first.chooses_size:
            first = replace(first, terms=folds.choose_size(first, sizing)[0])
        tuner = _Tuner(folds, first, seconds, fixed, workers, is_linear)
        deadline = Deadline(whole.left - min(_FINAL_FIT_IN_FOLDS * tuner.first_cost, seconds / 3), abandons=True)
        with deadline.applied():
            if tuner.dataset.splits and not deadline.is_over():
                tuner.explore()
    trials, is_cut_short = list(tuner.trials.values()), sizing.has_cut or deadline.has_cut
    choice = preferred(trials, tuner.usual, len(folds.documents)) if trials else first
    choice = plain_choice if choice == first and not is_cut_short else without_unread(choice)
    return Tuning(choice, trials, is_cut_short, len(tuner.dataset.splits), len(tuner.unaffordable))


class _Tuner:
    """Scores choices on the same folds, in order of what they usually gain, while the budget of work lasts."""

    def __init__(
        self, folds: Folds, first: TrainSettings, seconds: float, fixed: Collection[str], workers: Workers, linear: bool
    ) -> None:
        self._folds, self._first, self._fixed, self._workers = folds, first, fixed, workers
        self._selections: dict[str, Dataset] = {}
        self.trials: dict[str, Trial] = {}
        self.unaffordable: set[str] = set()
        y = folds.dataset.y

        tuned = {each.parameters[0] for each in CLASSIFIERS.values()}.intersection(fixed)
        self._classifiers = [
            name
            for name, each in CLASSIFIERS.items()
            if tuned <= set(each.parameters) and "classifier" not in fixed and not (linear and name == "knn")
        ]
        usual = "nb-svm" if y.ndim == 2 else TrainSettings.classifier
        self.usual = usual if usual in self._classifiers else first.classifier

        count = DEFAULT_FOLDS - folds.is_heavy
        splits = folds.dealt(count, first.seed)
        if not folds.is_heavy and len(y) >= _TOY_DOCUMENTS:  # a second shuffle makes close calls less a matter of luck
            splits += folds.dealt(count, first.seed + 1)
        self._costs = Costs(folds)
        self.first_cost = (1 - 1 / count) * (self._costs.selecting(first) + self._costs.fitting(first))
        # What to try matters more than how exactly it is scored, so a small budget gets fewer folds, then a sample.
        affordable = _OPENING_SHARE * _WORK_SHARE * seconds / self.first_cost
        share = min(1, affordable / 2)
        if affordable < len(splits):
            splits = splits[: max(2, int(affordable) // 2 * 2)]
        if share < 1:
            classes, rng = y if y.ndim == 1 else rarest_labels(y), np.random.default_rng(first.seed)
            for number, split in enumerate(splits):
                rows = stratified_sample(classes[split.train], round(share * len(split.train)), rng, least=3)
                splits[number] = split._replace(train=split.train[rows])
        self.dataset = replace(folds.dataset, splits=splits)
        self._work = _WORK_SHARE * seconds / (share * (1 - 1 / count) * max(len(splits), 1))  # in the units of `Costs`

    @property
    def _best(self) -> Trial:
        return contenders(self.trials.values(), self.usual)[0]

    def explore(self) -> None:
        first, fixed, is_heavy = self._first, self._fixed, self._folds.is_heavy
        sizes = [size for size in VOCABULARY_SIZES if size >= len(self._folds.documents.forced_columns)]
        # Options of a selector belong to that selector.
        selector_is_open = {"selector", *TrainSettings.OF_THE_SELECTOR}.isdisjoint(fixed)
        has_size = selector_is_open or "k" in make_selector(first.selector).get_params()
        size_is_open = has_size and "terms" not in fixed and "k" not in first.selector_params

        self._try(first)
        self._vary(classifier=self.usual)
        if selector_is_open and size_is_open and is_heavy:  # trials with every term would take all the time
            self._vary(terms=min(sizes[:2], default=first.terms))
        elif selector_is_open and size_is_open:
            widest = replace(self._best.choice, selector="none", terms=None)
            self._try(widest)
            self._try(widest if "min_df" in fixed else replace(widest, min_df=1))
        self._walk_parameter()
        for classifier in sorted(self._classifiers, key=lambda name: name == "knn"):  # slowest, and seldom the best
            self._vary(classifier=classifier)
        if selector_is_open and (self._best.choice.terms or math.inf) <= _LARGEST_CONTEST:
            for selector in ("rfe", "igisca", "ig-balanced", "fsa-dfi"):
                # With that many counts, halving is as accurate as smaller steps.
                self._vary(selector=selector, selector_params={"keep": 0.5} if is_heavy and selector == "rfe" else {})
        self._walk_parameter()

        # Shrink the vocabulary until that clearly costs. Most selectors are slow at the largest sizes, so one that
        # the user chose is tried from the middle down.
        start, limit = self._best.choice, min(first.pool or math.inf, VOCABULARY_SIZES[1])
        if selector_is_open:
            start, limit = replace(start, selector=TrainSettings.selector, selector_params={}), self._best.terms
        for terms in sizes if size_is_open else ():
            trial = self._try(replace(start, terms=terms)) if terms < limit else None
            if trial and not trial.ties_with(self._best, slack=2):
                return

    def _walk_parameter(self) -> None:
        """Walk the classifier's parameter up, or failing that down, for as long as it helps."""
        start = self._best
        classifier = classifier_of(start.choice)
        name, grid = classifier.parameters[0], classifier.grid
        if name in self._fixed:
            return
        now = getattr(start.choice, name)
        for direction in ([each for each in grid if each > now], [each for each in reversed(grid) if each < now]):
            for value in direction:
                if self._vary(**{name: value}) is not self._best:
                    break
            if self._best is not start:
                return

    def _vary(self, **changes: Any) -> Trial | None:
        return self._try(replace(self._best.choice, **changes))

    def _try(self, choice: TrainSettings) -> Trial | None:
        """Score `choice`, unless that would take the work that is left."""
        if repr(choice) in self.trials:
            return self.trials[repr(choice)]
        # A selection is made once. A classifier's parameter hardly steers a selector.
        fitness = choice.selector.startswith(("igisca", "igsca")) and classifier_of(choice).fitness
        selection = repr((choice.selector, choice.terms, choice.min_df, fitness))
        dataset = self._selections.get(selection, self.dataset)
        rest = self._folds.reopened(choice) if dataset is self.dataset else plain(choice, "none", None)
        cost = self._costs.selecting(rest) + self._costs.fitting(choice)
        if self.trials and cost > self._work:
            self.unaffordable.add(repr(choice))
            return None
        self._work -= cost
        fits = [Fit(number, [rest]) for number in range(len(dataset.splits))]
        outcomes = [outcome for (outcome,) in cross_validate(dataset, fits, self._workers)]
        if rest.selector != "none" and not choice.only_forced_terms:
            columns, pairs = np.arange(len(dataset.terms)), zip(dataset.splits, outcomes, strict=True)
            splits = [split._replace(barred=np.delete(columns, outcome.selected)) for split, outcome in pairs]
            self._selections[selection] = replace(dataset, splits=splits)
        truth = np.concatenate([dataset.y[split.test] for split in dataset.splits])
        self.trials[repr(choice)] = trial = _scored(choice, truth, outcomes)
        current_observer().advance()
        return trial


def _scored(choice: TrainSettings, truth: np.ndarray, outcomes: list[Outcome]) -> Trial:
    predicted, measure = np.concatenate([outcome.predicted for outcome in outcomes]), metrics.accuracy
    if truth.ndim == 2:  # as calibration would decide them, with a document once for each of its labels
        scores, rule = np.concatenate([outcome.scores for outcome in outcomes]), uncalibrated(truth)
        cuts = [0, *np.quantile(scores, np.maximum(1 - truth.mean() * np.array([0.9, 0.95, 1, 1.05]), 0))]
        rows, measure = as_classes(truth)[0], metrics.micro_f1
        tried = [np.where(predicted < 0, predicted, decide(scores - cut, None, rule))[rows] for cut in cuts]
        truth = truth[rows]
        predicted = max(tried, key=lambda each: measure(truth, each))
    terms = round(np.mean([len(outcome.selected) for outcome in outcomes]))
    right = metrics.is_right(truth, predicted)
    return Trial(choice, measure(truth, predicted), metrics.macro_f1(truth, predicted), terms, right)
