"""Cross-validated trials of whole configurations, within a budget of work."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from textfs.errors import CorpusError
from textfs.learners.table import classifier_of
from textfs.model.decision import decide
from textfs.recipe.selectors import plain
from textfs.runtime.progress import current_observer
from textfs.runtime.workers import Workers
from textfs.selection.sine_cosine.fitness import stratified_sample
from textfs.settings import HEAVY_COUNTS, TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.text.targets import as_classes, encode, rarest_labels
from textfs.training import metrics
from textfs.training.costs import Shape
from textfs.training.folds import Split, stratified_folds
from textfs.training.held_out import Outcome, Task, run_trials, uncalibrated
from textfs.training.steering import steering_of
from textfs.training.teaching import Lesson

_FOLDS = 5
_FOLDS_IF_HEAVY = 4
_TOY_DOCUMENTS = 500
_F1_SHARE = 0.1
_WIDEST_TIE = 0.002
_WORK_SHARE = 0.6  # of the seconds allowed, so that even one core is done in time
_OPENING_SHARE = 0.3  # of the work
_FINAL_FIT_IN_FOLDS = 1.6  # all the documents, then the folds that calibrate
_LABEL_RATIOS = (0.9, 0.95, 1.0, 1.05)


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
        return (1 - _F1_SHARE) * self.accuracy + _F1_SHARE * self.macro_f1

    def ties_with(self, best: "Trial", slack: float = 1) -> bool:
        """Within one standard error, and never more than 0.2 points behind however noisy the corpus."""
        return best.score - self.score <= slack * min(metrics.paired_error(self.right, best.right), _WIDEST_TIE)

    def to_dict(self) -> dict[str, Any]:
        return {"settings": asdict(self.choice), "terms": self.terms, "selection_score": self.score}


def is_heavy(corpus: CountedCorpus) -> bool:
    return corpus.counts.nnz > HEAVY_COUNTS


class CrossValidation:
    """Scores choices on the same folds, and remembers them.

    The corpus and `seconds` decide the folds, and which choices are affordable. The clock is only an emergency stop.
    """

    def __init__(
        self,
        corpus: CountedCorpus,
        first: TrainSettings,
        seconds: float,
        deadline: float,
        workers: Workers,
        lesson: Lesson | None,
    ) -> None:
        self._corpus, self._workers, self._lesson = corpus, workers, lesson
        self._deadline, self._y = deadline, encode(corpus.labels)[1]
        self._steering = steering_of(corpus, self._y)
        # A second shuffle makes close calls less a matter of luck, where it is cheap and the corpus is no toy.
        shuffles = 1 if is_heavy(corpus) or len(corpus) < _TOY_DOCUMENTS else 2
        folds = _FOLDS_IF_HEAVY if is_heavy(corpus) else _FOLDS
        splits = [split for extra in range(shuffles) for split in stratified_folds(corpus, folds, first.seed + extra)]
        counts = sparse.vstack([corpus.counts, lesson.pile.counts], format="csr") if lesson else corpus.counts
        self._shape, self._work = Shape.of(counts, self._y).share(1 - 1 / folds), _WORK_SHARE * seconds
        # What to try matters more than how exactly it is scored, so a small budget gets fewer folds, then a sample.
        affordable = _OPENING_SHARE * self._work / (self._shape.selecting(first) + self._shape.fitting(first))
        self.splits = splits[: max(2, int(affordable) // 2 * 2)] if affordable < len(splits) else splits
        if affordable < 2:
            self._shape, rng = self._shape.share(affordable / 2), np.random.default_rng(first.seed)
            self.splits = [self._sampled(split, affordable / 2, rng) for split in self.splits]
        self._selections: dict[str, tuple[TrainSettings, list[np.ndarray]]] = {}
        self._slowest = 0.0
        self.cut_short = False
        self.unaffordable: set[str] = set()
        self.trials: dict[str, Trial] = {}

    def _sampled(self, split: Split, share: float, rng: np.random.Generator) -> Split:
        y = self._y[split.train]
        rows = stratified_sample(y if y.ndim == 1 else rarest_labels(y), round(share * len(y)), rng, least=3)
        return Split(split.train[rows], split.test)

    def trial(self, choice: TrainSettings) -> Trial | None:
        return self.trials.get(repr(choice))

    def _start_of(self, choice: TrainSettings) -> tuple[TrainSettings, list[np.ndarray] | None]:
        """What is left to do of `choice`, and each fold's terms to do it on: a selection is made once."""
        if found := self._selections.get(_selection_of(choice)):
            return plain(choice, "none", None), found[1]
        larger = [
            (len(kept[0]), kept)
            for earlier, kept in self._selections.values()
            if earlier.selector == choice.selector == "rfe" and len(kept[0]) > self._shape.kept(choice)
        ]
        return choice, min(larger, key=lambda each: each[0])[1] if larger else None

    def run(self, choice: TrainSettings) -> None:
        """Score `choice`, unless it would take the work that is left, or a stop was asked for."""
        if repr(choice) in self.trials:
            return
        rest, among = self._start_of(choice)
        cost = len(self.splits) * (
            self._shape.selecting(rest, len(among[0]) if among else None) + self._shape.fitting(choice)
        )
        if self.trials and cost > self._work:
            self.unaffordable.add(repr(choice))
            return
        self._work -= cost
        outcomes = None if self.cut_short else self._run_folds(rest, among)
        if outcomes is None:
            self.cut_short = True
            return
        if choice.selector != "none" and not any(outcome.failure for outcome in outcomes):
            self._selections[_selection_of(choice)] = choice, [outcome.selected for outcome in outcomes]
        self._record(choice, outcomes)
        current_observer().advance()

    def _run_folds(self, choice: TrainSettings, among: list[np.ndarray] | None) -> list[Outcome] | None:
        """None if the clock or the user stopped it."""
        done, steering = list[Outcome](), self._steering
        for start in range(0, len(self.splits), width := self._workers.width):
            left = self._deadline - time.monotonic() - _FINAL_FIT_IN_FOLDS * self._slowest
            if left <= 0 or current_observer().stop_requested:
                return None
            tasks = [
                Task(
                    split, [choice if among else steering.reopened(choice)], left, forced=steering.forced,
                    barred=np.delete(np.arange(len(self._corpus.terms)), among[number]) if among else steering.barred,
                    taught=self._lesson.teach(split.train) if self._lesson else None,
                )
                for number, split in enumerate(self.splits[start : start + width], start)
            ]  # fmt: skip
            for (outcome,) in self._workers.map(run_trials, tasks, self._corpus.counts, self._y):
                if isinstance(outcome.failure, TimeoutError):
                    return None
                if outcome.failure and not isinstance(outcome.failure, CorpusError):
                    raise outcome.failure
                self._slowest = max(self._slowest, outcome.seconds)
                done.append(outcome if self._y.ndim == 2 else outcome._replace(scores=np.empty(0)))
                current_observer().advance(0)
        return done

    def _record(self, choice: TrainSettings, outcomes: list[Outcome]) -> None:
        truth = np.concatenate([self._y[split.test] for split in self.splits])
        predicted = np.concatenate([outcome.predicted for outcome in outcomes])
        if truth.ndim == 2:
            scores = [np.zeros(each.predicted.shape) if each.failure else each.scores for each in outcomes]
            truth, predicted = _at_best_threshold(truth, predicted, np.concatenate(scores))
        self.trials[repr(choice)] = Trial(
            choice,
            (metrics.accuracy if truth.ndim == 1 else metrics.micro_f1)(truth, predicted),
            metrics.macro_f1(truth, predicted),
            round(np.mean([len(outcome.selected) for outcome in outcomes])),
            metrics.is_right(truth, predicted),
        )


def _selection_of(choice: TrainSettings) -> str:
    """Equal for choices that may share their terms. A classifier's parameter hardly steers a selector."""
    fitness = classifier_of(choice).fitness if choice.selector.startswith(("igisca", "igsca")) else None
    return repr((choice.selector, choice.terms, choice.min_df, fitness))


def _at_best_threshold(truth: np.ndarray, predicted: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Label sets as calibration would decide them, with a document once for each of its labels."""
    rule, ranked = uncalibrated(truth), np.sort(scores, axis=None)[::-1]
    cuts = [0.0, *(ranked[min(int(ratio * truth.sum()), ranked.size - 1)] for ratio in _LABEL_RATIOS)]
    rows = as_classes(truth)[0]
    tried = (np.where(predicted < 0, predicted, decide(scores - cut, None, rule))[rows] for cut in cuts)
    return truth[rows], max(tried, key=lambda each: metrics.micro_f1(truth[rows], each))
