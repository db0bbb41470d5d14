"""Cross-validated trials of whole configurations, within a deadline."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from textfs.errors import CorpusError
from textfs.runtime.progress import Observer
from textfs.runtime.workers import Workers
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.text.targets import encode
from textfs.training import metrics
from textfs.training.folds import stratified_folds
from textfs.training.held_out import Outcome, Task, run_trials
from textfs.training.teaching import Lesson

_FOLDS = 5
_FOLDS_IF_HEAVY = 4
_HEAVY_COUNTS = 4_000_000
_TOY_DOCUMENTS = 500
_F1_SHARE = 0.1
_WIDEST_TIE = 0.002
_OPENING_TRIALS = 2  # the SVM, then weighted naive Bayes
_TRIAL_SHARE = 1 / 6  # of the whole time
_TRIAL_SHARE_IF_FEW = 1 / 3
_FEW_HELD_OUT = 1500
_FINAL_FIT_IN_FOLDS = 1.6  # all the documents, then the folds that calibrate


@dataclass(frozen=True)
class Trial:
    """For label sets, `accuracy` is micro-F1."""

    choice: TrainSettings
    accuracy: float
    macro_f1: float
    terms: int
    fold_seconds: float
    right: np.ndarray = field(repr=False)
    outcomes: list[Outcome] = field(repr=False)

    @property
    def score(self) -> float:
        """Mostly accuracy: macro-F1 hangs on the smallest classes, and is too noisy to lead."""
        return (1 - _F1_SHARE) * self.accuracy + _F1_SHARE * self.macro_f1

    def ties_with(self, best: "Trial", slack: float = 1) -> bool:
        """Within one standard error, and never more than 0.2 points behind however noisy the corpus."""
        return best.score - self.score <= slack * min(metrics.paired_error(self.right, best.right), _WIDEST_TIE)

    def to_dict(self) -> dict[str, Any]:
        return {"settings": asdict(self.choice), "terms": self.terms, "selection_score": self.score}


class CrossValidation:
    """Scores choices on the same folds, and remembers them.

    Where time is short, the opening trials give up folds, for themselves and for every other trial: what to try
    matters more than how exactly it is scored.
    """

    def __init__(
        self,
        corpus: CountedCorpus,
        seed: int,
        workers: Workers,
        deadline: float,
        progress: Observer,
        lesson: Lesson | None,
    ) -> None:
        self._lesson = lesson
        self._corpus, self._workers, self._deadline, self._progress = corpus, workers, deadline, progress
        self._whole_time = deadline - time.monotonic()
        self._y = encode(corpus.labels)[1]
        self.is_heavy = is_heavy = corpus.counts.nnz > _HEAVY_COUNTS
        # A second shuffle makes close calls less a matter of luck, where it is cheap and the corpus is no toy.
        shuffles = 1 if is_heavy or len(corpus) < _TOY_DOCUMENTS else 2
        folds = _FOLDS_IF_HEAVY if is_heavy else _FOLDS
        self.splits = [split for extra in range(shuffles) for split in stratified_folds(corpus, folds, seed + extra)]
        self.cut_short = False
        self.trials: dict[str, Trial] = {}

    def trial(self, choice: TrainSettings) -> Trial | None:
        return self.trials.get(repr(choice))

    def run(self, choice: TrainSettings) -> None:
        """Score `choice`, unless a stop was asked for, or it would take the time that others or the final fit need."""
        if repr(choice) in self.trials:
            return
        started, outcomes = time.monotonic(), self._run_folds(choice)
        self.cut_short |= len(outcomes) < len(self.splits)
        if not outcomes:
            return
        if len(outcomes) < len(self.splits):
            self.splits = self.splits[: len(outcomes)]
            for trial in list(self.trials.values()):
                self._record(trial.choice, trial.outcomes[: len(outcomes)], trial.fold_seconds)
        self._record(choice, outcomes, (time.monotonic() - started) / self._rounds(len(outcomes)))
        self._progress.advance()

    def _rounds(self, folds: int) -> int:
        return -(-folds // self._workers.width)

    def _fold_limit(self, rounds: int) -> float:
        """How long a fold may take, if after `rounds` of them the final fit of any trial is still to end in time."""
        left = self._deadline - time.monotonic()
        slowest = max((trial.fold_seconds for trial in self.trials.values()), default=0)
        return min(left / (rounds + _FINAL_FIT_IN_FOLDS), (left - _FINAL_FIT_IN_FOLDS * slowest) / rounds)

    def _run_folds(self, choice: TrainSettings) -> list[Outcome]:
        """The outcome of every fold or of none; for an opening trial, of as many as are affordable."""
        is_opening, width = len(self.trials) < _OPENING_TRIALS, self._workers.width
        limit = self._fold_limit(1 if is_opening else self._rounds(len(self.splits)))
        if not is_opening:  # a slow trial must leave time for the next
            limit = min(limit, max(limit / 2, 2 * max(trial.fold_seconds for trial in self.trials.values())))
        if self._progress.stop_requested or limit <= min((t.fold_seconds for t in self.trials.values()), default=0):
            return []
        done: list[Outcome] = []
        forced = self._corpus.forced_columns
        for start in range(0, len(self.splits), width):
            tasks = [
                Task(
                    split,
                    [choice],
                    limit,
                    forced=forced,
                    taught=self._lesson.teach(split.train) if self._lesson else None,
                )
                for split in self.splits[start : start + width]
            ]
            outcomes = [each for (each,) in self._workers.map(run_trials, tasks, self._corpus.counts, self._y)]
            for outcome in outcomes:
                if outcome.failure and not isinstance(outcome.failure, CorpusError | TimeoutError):
                    raise outcome.failure
            if self._progress.stop_requested or any(isinstance(each.failure, TimeoutError) for each in outcomes):
                return done if is_opening and not self._progress.stop_requested else []
            done += [outcome._replace(scores=np.empty(0)) for outcome in outcomes]
            seconds = max(outcome.seconds for outcome in outcomes)
            if is_opening:
                few = sum(len(outcome.predicted) for outcome in done) < _FEW_HELD_OUT
                share, limit = _TRIAL_SHARE_IF_FEW if few else _TRIAL_SHARE, self._fold_limit(1)
                if self._rounds(len(done) + 1) * seconds > share * self._whole_time or seconds > limit:
                    break
            elif seconds > limit and len(done) < len(self.splits):  # work that reports no progress ends only here
                return []
        return done

    def _record(self, choice: TrainSettings, outcomes: list[Outcome], fold_seconds: float) -> None:
        truth = np.concatenate([self._y[split.test] for split in self.splits])
        predicted = np.concatenate([outcome.predicted for outcome in outcomes])
        self.trials[repr(choice)] = Trial(
            choice,
            (metrics.accuracy if truth.ndim == 1 else metrics.micro_f1)(truth, predicted),
            metrics.macro_f1(truth, predicted),
            round(np.mean([len(outcome.selected) for outcome in outcomes])),
            fold_seconds,
            metrics.is_right(truth, predicted),
            outcomes,
        )
