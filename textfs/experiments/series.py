"""One setting's trials, summed up."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from textfs import metrics
from textfs.experiments.cells import Trial
from textfs.experiments.grid import method_name, terms_asked
from textfs.experiments.held_out import HeldOut
from textfs.settings import TrainSettings
from textfs.training.fitting import classes_spoken_for
from textfs.training.trials import UNANSWERED

_BOOTSTRAPS = 200
_MEASURES = {"accuracy": metrics.accuracy, "macro_f1": metrics.macro_f1}

Answers = tuple[np.ndarray, np.ndarray]  # true and predicted classes


@dataclass(frozen=True)
class Series:
    settings: TrainSettings
    data: HeldOut
    trials: list[Trial]

    @property
    def name(self) -> str:
        return method_name(self.settings)

    def summary(self) -> dict[str, Any]:
        """Means over the trials, with their standard deviation; for a single trial, that of a bootstrap."""
        answers = self._answers()
        kept = fmean(len(trial.selected) for trial in self.trials)
        scores = {}
        for name, measure in _MEASURES.items():
            samples = answers if len(answers) > 1 else _bootstrap(answers[0], self.settings.seed)
            scores[name] = fmean(measure(*pair) for pair in answers)
            scores[f"{name}_std"] = round(float(np.std([measure(*pair) for pair in samples], ddof=1)), 12)
        return {
            "selector": self.settings.selector,
            "classifier": self.settings.classifier,
            "terms": round(kept),
            "terms_asked": terms_asked(self.settings),
            **scores,
            "unanswered": sum(int(np.count_nonzero(predicted == UNANSWERED)) for _, predicted in answers),
            "seconds": round(fmean(trial.seconds for trial in self.trials), 4),
            "ensemble": self.settings.ensemble,
            "sample_weights": self.settings.sample_weights,
        }

    def on_all_documents(self) -> dict[str, float]:
        """The mean scores with training texts, repeats and empty documents left in."""
        answers = self._answers(everything=True)
        return {name: fmean(measure(*pair) for pair in answers) for name, measure in _MEASURES.items()}

    def pooled(self) -> Answers:
        """The scored documents of all trials together."""
        truth, predicted = map(np.concatenate, zip(*self._answers(), strict=True))
        return truth, predicted

    def top_terms(self, count: int) -> dict[str, list[str]]:
        """For each class, the best `count` terms that speak for it in the first trial."""
        selected, train = self.trials[0].selected, self.data.splits[self.trials[0].split].train
        classes, y = np.unique(self.data.y[train], return_inverse=True)
        owners = classes[classes_spoken_for(self.data.counts[train][:, selected], y)]
        return {self.data.labels[own]: self.data.terms[selected[owners == own][:count]].tolist() for own in classes}

    def _answers(self, *, everything: bool = False) -> list[Answers]:
        answers = []
        for trial in self.trials:
            places = slice(None) if everything else self.data.scored[trial.split]
            answers.append((self.data.y[self.data.splits[trial.split].test][places], trial.predicted[places]))
        return answers


def _bootstrap(answers: Answers, seed: int) -> Iterator[Answers]:
    truth, predicted = answers
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(_BOOTSTRAPS))
    return ((truth[rows], predicted[rows]) for rows in draws)
