"""Cross-validated trials of whole configurations, within a deadline."""

import math
import time
import warnings
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs import metrics
from textfs.errors import CorpusError, TextfsWarning
from textfs.parallel import Workers
from textfs.progress import Observer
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
    """Scores choices on the same folds, and remembers them."""

    def __init__(self, corpus: CountedCorpus, seed: int, workers: Workers, deadline: float, progress: Observer) -> None:
        self._corpus, self._workers, self._deadline, self._progress = corpus, workers, deadline, progress
        self._y = np.unique(corpus.labels, return_inverse=True)[1]
        self._counts: dict[str, sparse.csr_array] = {}
        self._pace = 0.0  # seconds for a fold, per root of the counts: most of the work is on a pool of fixed size
        is_heavy = corpus.counts.nnz > _HEAVY_COUNTS
        # A second shuffle makes close calls less a matter of luck, where it is cheap and the corpus is no toy.
        shuffles = 1 if is_heavy or len(corpus) < _TOY_DOCUMENTS else 2
        folds = _FOLDS_IF_HEAVY if is_heavy else _FOLDS
        self.splits = [split for extra in range(shuffles) for split in stratified_folds(corpus, folds, seed + extra)]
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
        final_fit = _FINAL_FIT_IN_FOLDS * max([expected, *alike])
        started, rounds = time.monotonic(), -(-len(self.splits) // self._workers.width)
        if self._progress.stop_requested or started + rounds * expected + final_fit > self._deadline:
            return False
        outcomes = []
        tasks = ((split, choice.settings) for split in self.splits)
        for outcome in self._workers.map(_run_fold, tasks, counts, self._y):
            outcomes.append(outcome)
            out_of_time = time.monotonic() + _FINAL_FIT_IN_FOLDS * outcome.seconds > self._deadline
            if len(outcomes) < len(self.splits) and (self._progress.stop_requested or out_of_time):
                return False
        fold_seconds = (time.monotonic() - started) / rounds
        self._pace = fold_seconds / math.sqrt(max(counts.nnz, 1))
        truth = np.concatenate([self._y[split.test] for split in self.splits])
        predicted = np.concatenate([outcome.predicted for outcome in outcomes])
        self.trials[repr(choice)] = Trial(
            choice,
            metrics.accuracy(truth, predicted),
            metrics.macro_f1(truth, predicted),
            round(np.mean([outcome.terms for outcome in outcomes])),
            fold_seconds,
            truth == predicted,
        )
        self._progress.advance()
        return True


def _run_fold(task: tuple[Split, TrainSettings], counts: sparse.csr_array, y: np.ndarray) -> Outcome:
    (train, test), settings = task
    try:
        with warnings.catch_warnings(action="ignore", category=TextfsWarning):  # only the final fit's matter
            return run_trials(counts[train], y[train], counts[test], [settings])[1][0]
    except CorpusError:  # with these features the fold has no terms, and so no answers
        return Outcome(np.full(len(test), UNANSWERED), 0, 0.0)
