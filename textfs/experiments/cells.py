"""Run many trials in parallel, keep each finished one on disk so that a run can resume, and sum them up.

A cell is one selection on one split, with every classifier that can share it.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from textfs.errors import TextfsError, TextfsWarning
from textfs.experiments.corpora import ScoredDataset
from textfs.learners.examples import Examples
from textfs.progress import stage
from textfs.recipe.selectors import bare_selector, build_selector, method_name
from textfs.runtime.cache import Cache, versions
from textfs.runtime.display import Result, percent
from textfs.runtime.workers import Workers
from textfs.selection.own import OwnSelector
from textfs.settings import TrainSettings
from textfs.training.cross_validation import Fit, Fold, Outcome, classes_spoken_for, cross_validate, run_trials
from textfs.training.metrics import accuracy, is_unanswered, measures

Answers = tuple[np.ndarray, np.ndarray]  # true and predicted classes
Runs = Sequence[tuple[int, TrainSettings]]  # each with the number of its split

CODE = versions()  # on import, so that it is of the code that runs, though a notebook's user edits it later
_KEPT = ("predicted", "seconds", "selected", "convergence", "candidates", "term_scores")
_BOOTSTRAPS = 200


@dataclass(frozen=True)
class Series:
    """One setting's `trials`, on the splits with these numbers."""

    settings: TrainSettings
    data: ScoredDataset
    splits: Sequence[int]
    trials: list[Outcome]

    def summary(self) -> dict[str, Any]:
        """Means over the trials, with their standard deviation; for a single trial, that of a bootstrap."""
        answers, scores = self._answers(self.data.scored), {}
        for name, measure in measures(self.data.y).items():
            values = [measure(*pair) for pair in answers]
            scores[name] = fmean(values)
            if len(answers) == 1:
                (truth, predicted), rng = answers[0], np.random.default_rng(self.settings.seed)
                draws = (rng.integers(len(truth), size=len(truth)) for _ in range(_BOOTSTRAPS))
                values = [measure(truth[rows], predicted[rows]) for rows in draws]
            scores[f"{name}_std"] = round(float(np.std(values, ddof=1)), 12)
        return {
            "selector": str(self.settings.selector),
            "classifier": self.settings.classifier,
            "terms": round(fmean(len(trial.selected) for trial in self.trials)),
            "terms_asked": bare_selector(self.settings).k,
            **scores,
            "unanswered": int(is_unanswered(self.pooled()[1]).sum()),
            "seconds": round(fmean(trial.seconds for trial in self.trials), 4),
            "ensemble": self.settings.ensemble,
            "sample_weights": self.settings.sample_weights,
        }

    def other_scores(self) -> dict[str, Any]:
        """The mean scores on all documents, with training texts, repeats and empty ones; and without near copies."""
        scores: dict[str, Any] = {}
        for prefix, places in (("all", [slice(None)] * len(self.data.far)), ("without_near_copies", self.data.far)):
            answers = [pair for pair in self._answers(places) if len(pair[0])]
            scores[f"{prefix}_documents"] = sum(len(truth) for truth, _ in answers)
            for name, measure in measures(self.data.y).items():
                scores[f"{prefix}_{name}"] = fmean(measure(*pair) for pair in answers) if answers else None
        return scores

    def split_accuracies(self) -> list[float]:
        return [accuracy(*pair) for pair in self._answers(self.data.scored)]

    def pooled(self) -> Answers:
        """The true and the predicted classes of the scored documents of all trials together."""
        truth, predicted = map(np.concatenate, zip(*self._answers(self.data.scored), strict=True))
        return truth, predicted

    def top_terms(self, count: int) -> dict[str, list[str]]:
        """For each class, the best `count` terms that speak for it in the first trial."""
        data, selected = self.data, self.trials[0].selected
        train = data.splits[self.splits[0]].train
        y = data.y[train]
        classes, y = np.unique(y, return_inverse=True) if y.ndim == 1 else (np.arange(y.shape[1]), y)
        owners = classes[classes_spoken_for(Examples.of(data.counts[train][:, selected], y))]
        return {data.labels[own]: data.terms[selected[owners == own][:count]].tolist() for own in classes}

    def _answers(self, places: Sequence[Any]) -> list[Answers]:
        return [
            (self.data.y[self.data.splits[split].test][places[split]], trial.predicted[places[split]])
            for split, trial in zip(self.splits, self.trials, strict=True)
        ]


@dataclass(frozen=True, repr=False)
class Experiment(Result):
    """`series` holds what is behind each of `rows`. `reused` of the `cells` came from an earlier run."""

    data: ScoredDataset
    series: list[Series]
    cells: int
    reused: int

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What `--json` prints."""
        raise NotImplementedError

    def records(self) -> list[dict[str, Any]]:
        return self.rows

    def named_rows(self) -> list[dict[str, Any]]:
        """Each with its method's `name`, and its `series`."""
        pairs = zip(self.rows, self.series, strict=True)
        return [row | {"name": method_name(series.settings), "series": series} for row, series in pairs]


def with_spread(row: dict[str, Any], key: str) -> str:
    return f"{percent(row[key])} ± {percent(row[f'{key}_std'])}"


def run_cells(
    data: ScoredDataset, rows: Sequence[Runs], workers: Workers, **asked: bool
) -> tuple[list[Series], int, int]:
    """A series for each of `rows`, the number of cells, and how many of them were reused. `asked` goes to each `Fit`.

    Cells of a user's own selector are never kept: no key could cover all the code and files that it may use.
    """
    cells: dict[tuple[int, str], dict[str, TrainSettings]] = defaultdict(dict)
    for runs in rows:
        for split, settings in runs:
            # The classifier shows in the selector only where it is a search's fitness.
            selection = settings.selector, settings.min_df, build_selector(settings).get_params()
            cells[split, repr(selection)][repr(settings)] = settings
    fits = [Fit(split, list(variants.values()), **asked) for (split, _), variants in cells.items()]

    store = Cache(workers.run.cache)
    common = joblib.hash((CODE, data.counts.indptr, data.counts.indices, data.counts.data, data.y))
    keys = [store.key(common, joblib.hash(data.splits[fit.split]), fit[1:]) for fit in fits]
    results: list[Any] = list(map(store.get, keys))
    missing = [place for place, arrays in enumerate(results) if arrays is None]
    with stage("Running cells", len(fits)) as progress:
        progress.advance(len(fits) - len(missing))
        finished = cross_validate(data, [fits[place] for place in missing], workers, _run_cell)
        for place, arrays in zip(missing, finished, strict=True):
            results[place] = arrays
            if not isinstance(fits[place].variants[0].selector, OwnSelector):
                store.put(keys[place], arrays)
            progress.advance()
    store.trim()

    outcomes = {
        (fit.split, repr(settings)): Outcome(**{name: arrays[name][place] for name in _KEPT})
        for fit, arrays in zip(fits, results, strict=True)
        for place, settings in enumerate(fit.variants)
    }
    # Every fold tends to say the same thing with other numbers.
    kinds = {re.sub(r"\d[\d,.]*", "", message): message for arrays in results for message in arrays["warnings"]}
    for message in kinds.values():
        warnings.warn(str(message), TextfsWarning, stacklevel=2)
    series = [
        Series(runs[0][1], data, [split for split, _ in runs], [outcomes[split, repr(each)] for split, each in runs])
        for runs in rows
    ]
    return series, len(fits), len(fits) - len(missing)


def _run_cell(fold: Fold, counts: sparse.csr_array, y: np.ndarray) -> dict[str, np.ndarray]:
    """Arrays with an entry for each variant. The warnings are returned, so that they cross from a worker to us."""
    method = method_name(fold.fit.variants[0])
    try:
        with warnings.catch_warnings(record=True, action="always", category=TextfsWarning) as heard:
            outcomes = run_trials(fold, counts, y)
        if outcomes[0].failure:
            raise outcomes[0].failure
    except TextfsError as failure:
        raise type(failure)(f"{method}: {failure}") from failure
    arrays = {name: np.array([getattr(each, name) for each in outcomes]) for name in _KEPT}
    return arrays | {"warnings": np.array([f"{method}: {each.message}" for each in heard])}
