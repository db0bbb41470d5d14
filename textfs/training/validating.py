"""Cross-validated trials of whole configurations, within a deadline."""

import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs import metrics
from textfs.errors import CorpusError, TextfsWarning
from textfs.parallel import Workers
from textfs.progress import Observer, time_limit
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.folds import Split, stratified_folds
from textfs.training.trials import UNANSWERED, Outcome, run_trials

_FOLDS = 5
_FOLDS_IF_HEAVY = 4
_HEAVY_COUNTS = 4_000_000
_TOY_DOCUMENTS = 500
_F1_SHARE = 0.1
_WIDEST_TIE = 0.002
_OPENING_TRIALS = 2  # words, then words with character grams
_TRIAL_SHARE = 1 / 6  # of the whole time
_TRIAL_SHARE_IF_FEW = 1 / 3
_FEW_HELD_OUT = 1500
_FINAL_FIT_IN_FOLDS = 1.6  # all the documents, then the folds that calibrate


class Choice(NamedTuple):
    features: str
    settings: TrainSettings


@dataclass(frozen=True)
class Trial:
    choice: Choice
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
        return {
            "features": self.choice.features,
            "settings": asdict(self.choice.settings),
            "terms": self.terms,
            "selection_score": self.score,
        }


class CrossValidation:
    """Scores choices on the same folds, and remembers them.

    Where time is short, the opening trials give up folds, for themselves and for every other trial: what to try
    matters more than how exactly it is scored.
    """

    def __init__(self, corpus: CountedCorpus, seed: int, workers: Workers, deadline: float, progress: Observer) -> None:
        self._corpus, self._workers, self._deadline, self._progress = corpus, workers, deadline, progress
        self._whole_time = deadline - time.monotonic()
        self._y = np.unique(corpus.labels, return_inverse=True)[1]
        self._counts: dict[str, sparse.csr_array] = {}
        self._pace = 0.0  # seconds for a fold, per root of the counts: most of the work is on a pool of fixed size
        is_heavy = corpus.counts.nnz > _HEAVY_COUNTS
        # A second shuffle makes close calls less a matter of luck, where it is cheap and the corpus is no toy.
        shuffles = 1 if is_heavy or len(corpus) < _TOY_DOCUMENTS else 2
        folds = _FOLDS_IF_HEAVY if is_heavy else _FOLDS
        self.splits = [split for extra in range(shuffles) for split in stratified_folds(corpus, folds, seed + extra)]
        self.gave_up_folds = False
        self.trials: dict[str, Trial] = {}

    def trial(self, choice: Choice) -> Trial:
        return self.trials[repr(choice)]

    def run(self, choice: Choice) -> bool:
        """Score `choice`. False if a stop was asked for, or the time left is needed for the final fit."""
        if repr(choice) in self.trials:
            return True
        if choice.features not in self._counts:
            self._counts[choice.features] = self._corpus.with_features(choice.features).counts
        counts = self._counts[choice.features]
        alike = [trial.fold_seconds for trial in self.trials.values() if trial.choice.features == choice.features]
        expected = alike[-1] if alike else self._pace * math.sqrt(counts.nnz)
        is_opening = len(self.trials) < _OPENING_TRIALS
        limit = self._fold_limit(1 if is_opening else self._rounds(len(self.splits)))
        if self._progress.stop_requested or expected > limit:
            return False
        started = time.monotonic()
        outcomes = self._opening_folds(choice, counts) if is_opening else self._all_folds(choice, counts, limit)
        if not outcomes:
            return False
        fold_seconds = (time.monotonic() - started) / self._rounds(len(outcomes))
        self._pace = fold_seconds / math.sqrt(max(counts.nnz, 1))
        if len(outcomes) < len(self.splits):
            self._keep_folds(len(outcomes))
        self._record(choice, outcomes, fold_seconds)
        self._progress.advance()
        return True

    def _rounds(self, folds: int) -> int:
        return -(-folds // self._workers.width)

    def _fold_limit(self, rounds: int) -> float:
        """How long a fold may take, if after `rounds` of them the final fit of any trial is still to end in time."""
        left = self._deadline - time.monotonic()
        slowest = max((trial.fold_seconds for trial in self.trials.values()), default=0)
        return min(left / (rounds + _FINAL_FIT_IN_FOLDS), (left - _FINAL_FIT_IN_FOLDS * slowest) / rounds)

    def _all_folds(self, choice: Choice, counts: sparse.csr_array, limit: float) -> list[Outcome]:
        """The outcome of every fold, or nothing."""
        outcomes = []
        tasks = ((split, choice.settings, limit) for split in self.splits)
        for outcome in self._workers.map(_run_fold, tasks, counts, self._y):
            if outcome is None or self._progress.stop_requested:
                return []
            outcomes.append(outcome)
            # Work that reports no progress can only be given up between folds.
            if outcome.seconds > limit and len(outcomes) < len(self.splits):
                return []
        return outcomes

    def _opening_folds(self, choice: Choice, counts: sparse.csr_array) -> list[Outcome]:
        """The outcomes of as many folds as are affordable."""
        outcomes: list[Outcome] = []
        tasks = ((split, choice.settings, self._fold_limit(1)) for split in self._affordable_splits(outcomes))
        # No fold is queued, so that none is begun before it is known to be affordable.
        for outcome in self._workers.map(_run_fold, tasks, counts, self._y, ahead=1):
            if self._progress.stop_requested:
                return []
            if outcome is None:
                break
            outcomes.append(outcome)
        return outcomes

    def _affordable_splits(self, done: list[Outcome]) -> Iterator[Split]:
        """The splits, up to a round that would take too long. `done` grows as their outcomes arrive."""
        held_out = 0
        for place, split in enumerate(self.splits):
            if done and place % self._workers.width == 0:
                seconds = done[-1].seconds
                share = _TRIAL_SHARE_IF_FEW if held_out < _FEW_HELD_OUT else _TRIAL_SHARE
                if self._rounds(place + 1) * seconds > share * self._whole_time or seconds > self._fold_limit(1):
                    return
            held_out += len(split.test)
            yield split

    def _keep_folds(self, folds: int) -> None:
        self.splits, self.gave_up_folds = self.splits[:folds], True
        for trial in list(self.trials.values()):
            self._record(trial.choice, trial.outcomes[:folds], trial.fold_seconds)

    def _record(self, choice: Choice, outcomes: list[Outcome], fold_seconds: float) -> None:
        truth = np.concatenate([self._y[split.test] for split in self.splits])
        predicted = np.concatenate([outcome.predicted for outcome in outcomes])
        self.trials[repr(choice)] = Trial(
            choice,
            metrics.accuracy(truth, predicted),
            metrics.macro_f1(truth, predicted),
            round(np.mean([outcome.terms for outcome in outcomes])),
            fold_seconds,
            truth == predicted,
            outcomes,
        )


def _run_fold(task: tuple[Split, TrainSettings, float], counts: sparse.csr_array, y: np.ndarray) -> Outcome | None:
    """None if the fold was given up, for taking more seconds than the task allows."""
    (train, test), settings, seconds = task
    try:
        # Only the warnings of the final fit matter.
        with time_limit(seconds), warnings.catch_warnings(action="ignore", category=TextfsWarning):
            return run_trials(counts[train], y[train], counts[test], [settings])[1][0]
    except CorpusError:  # with these features the fold has no terms, and so no answers
        return Outcome(np.full(len(test), UNANSWERED), 0, 0.0)
    except TimeoutError:
        return None
