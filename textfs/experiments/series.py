"""One setting's trials, summed up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from textfs.experiments.splitting import HeldOut
from textfs.learners.examples import Examples
from textfs.recipe.selectors import bare_selector, method_name
from textfs.runtime.display import percent
from textfs.settings import TrainSettings
from textfs.training.held_out import Outcome
from textfs.training.metrics import accuracy, is_unanswered, measures
from textfs.training.selecting import classes_spoken_for

_BOOTSTRAPS = 200

Answers = tuple[np.ndarray, np.ndarray]  # true and predicted classes


@dataclass(frozen=True)
class Series:
    settings: TrainSettings
    data: HeldOut
    splits: Sequence[int]
    trials: list[Outcome]

    @property
    def name(self) -> str:
        return method_name(self.settings)

    def summary(self) -> dict[str, Any]:
        """Means over the trials, with their standard deviation; for a single trial, that of a bootstrap."""
        answers = self._answers(self.data.scored)
        kept = fmean(len(trial.selected) for trial in self.trials)
        scores = {}
        for name, measure in measures(self.data.y).items():
            samples = answers if len(answers) > 1 else _bootstrap(answers[0], self.settings.seed)
            scores[name] = fmean(measure(*pair) for pair in answers)
            scores[f"{name}_std"] = round(float(np.std([measure(*pair) for pair in samples], ddof=1)), 12)
        return {
            "selector": str(self.settings.selector),
            "classifier": self.settings.classifier,
            "terms": round(kept),
            "terms_asked": bare_selector(self.settings).k,
            **scores,
            "unanswered": sum(int(np.count_nonzero(is_unanswered(predicted))) for _, predicted in answers),
            "seconds": round(fmean(trial.seconds for trial in self.trials), 4),
            "ensemble": self.settings.ensemble,
            "sample_weights": self.settings.sample_weights,
        }

    def other_scores(self) -> dict[str, Any]:
        """The mean scores on all documents, with training texts, repeats and empty ones; and without near copies."""
        scores: dict[str, Any] = {}
        for prefix, places in (("all", None), ("without_near_copies", self.data.far)):
            answers = [pair for pair in self._answers(places) if len(pair[0])]
            scores[f"{prefix}_documents"] = sum(len(truth) for truth, _ in answers)
            for name, measure in measures(self.data.y).items():
                scores[f"{prefix}_{name}"] = fmean(measure(*pair) for pair in answers) if answers else None
        return scores

    def split_accuracies(self) -> list[float]:
        return [accuracy(*pair) for pair in self._answers(self.data.scored)]

    def pooled(self) -> Answers:
        """The scored documents of all trials together."""
        truth, predicted = map(np.concatenate, zip(*self._answers(self.data.scored), strict=True))
        return truth, predicted

    def top_terms(self, count: int) -> dict[str, list[str]]:
        """For each class, the best `count` terms that speak for it in the first trial."""
        selected, train = self.trials[0].selected, self.data.splits[self.splits[0]].train
        y = self.data.y[train]
        classes, y = np.unique(y, return_inverse=True) if y.ndim == 1 else (np.arange(y.shape[1]), y)
        owners = classes[classes_spoken_for(Examples.of(self.data.counts[train][:, selected], y))]
        return {self.data.labels[own]: self.data.terms[selected[owners == own][:count]].tolist() for own in classes}

    def _answers(self, places: list[np.ndarray] | None) -> list[Answers]:
        answers = []
        for split, trial in zip(self.splits, self.trials, strict=True):
            kept = slice(None) if places is None else places[split]
            answers.append((self.data.y[self.data.splits[split].test][kept], trial.predicted[kept]))
        return answers


def with_spread(row: dict[str, Any], key: str) -> str:
    return f"{percent(row[key])} ± {percent(row[f'{key}_std'])}"


def _bootstrap(answers: Answers, seed: int) -> Iterator[Answers]:
    truth, predicted = answers
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(_BOOTSTRAPS))
    return ((truth[rows], predicted[rows]) for rows in draws)
