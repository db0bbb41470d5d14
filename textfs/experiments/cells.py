"""Selectors x sizes x classifiers: check the grid, run its cells in parallel, and keep each so that a run can resume.

A cell is one selection on one split, with every classifier that can share it.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from textfs.errors import SettingsError, TextfsError, TextfsWarning, warn
from textfs.experiments.corpora import ScoredDataset
from textfs.learners.examples import Examples
from textfs.progress import Observer, observing, stage
from textfs.recipe.selectors import bare_selector, build_selector, method_name, plain
from textfs.runtime.cache import Cache, versions
from textfs.runtime.display import Result, percent
from textfs.runtime.workers import Workers
from textfs.selection import SELECTORS, parameter_names, selector_name
from textfs.selection.own import OwnSelector
from textfs.settings import TrainSettings
from textfs.training.cross_validation import Fit, Fold, Outcome, classes_spoken_for, cross_validate, run_trials
from textfs.training.metrics import accuracy, is_right, is_unanswered, measures

Answers = tuple[np.ndarray, np.ndarray]  # true and predicted classes
Runs = Sequence[tuple[int, TrainSettings]]  # each with the number of its split

CODE = versions()  # on import, so that it is of the code that runs, though a notebook's user edits it later
_KEPT = ("predicted", "seconds", "selected", "convergence", "candidates", "term_scores")
_BOOTSTRAPS = 200


def settings_grid(
    names: list[str], sizes: list[int | None], classifiers: str | Iterable[str], shared: TrainSettings
) -> list[TrainSettings]:
    """One setting for each combination, without repeats. `shared` supplies all else.

    Its `pool` goes to the selectors that pre-select. Its `selector_params` are named NAME, for every selector that has
    such a parameter, or SELECTOR.NAME.

    >>> shared = TrainSettings(selector_params={"keep": 0.5})
    >>> [(one.selector, one.terms, one.selector_params) for one in settings_grid(["ig", "rfe"], [50], "nb", shared)]
    [('ig', 50, {}), ('rfe', 50, {'keep': 0.5})]
    """
    kinds, sizes = listed("classifiers", classifiers), [shared.terms] if sizes == [None] else sizes
    accepted = {name: parameter_names(name) for name in names}
    if shared.pool is not None and not any("pool" in own for own in accepted.values()):
        raise SettingsError(f"None of {', '.join(names)} has a pre-selection: drop --pool, or add a selector that has.")
    parameters = _share_out(shared.selector_params, accepted)
    grid = []
    for name in names:
        if "k" not in accepted[name]:
            grid += [plain(replace(shared, classifier=classifier), name, None) for classifier in kinds]
            continue
        pool = shared.pool if "pool" in accepted[name] else None
        own = replace(shared, selector=name, pool=pool, selector_params=parameters[name])
        grid += [replace(own, terms=size, classifier=classifier) for size in sizes for classifier in kinds]
        _rehearse(grid[-1])
    for settings in grid:
        build_selector(settings)
    return grid


def selector_names(selectors: Any) -> list[str]:
    """From one selector, several, or a mapping from names of the user's choice. No two get the same name."""
    if isinstance(selectors, Mapping):
        selectors = [
            name if SELECTORS.get(name) is each else selector_name(each, name) for name, each in selectors.items()
        ]
    names: list[str] = []
    for name in map(selector_name, listed("selectors", selectors)):
        names.append(selector_name(name, f"{name} #{len(names) + 1}") if name in names else name)
    return names


def listed(option: str, values: Any) -> list[Any]:
    """One value or several, without repeats. They need not be hashable."""
    many = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not many:
        raise SettingsError(f"--{option} is empty: give one or more, with commas between them.")
    return [each for place, each in enumerate(many) if each not in many[:place]]


def _share_out(given: Mapping[str, Any], accepted: dict[str, list[str]]) -> dict[str, dict[str, Any]]:
    """Each selector's parameters. One that names its selector overrides one that does not."""
    parameters: dict[str, dict[str, Any]] = {name: {} for name in accepted}
    for path in sorted(given, key=lambda path: ("." in path, path)):
        owner, dot, parameter = path.rpartition(".")
        owners = [name for name in accepted if not dot or name in (owner, owner.replace("_", "-"))]
        if not owners:
            raise SettingsError(f"--param {path} is for a selector that is not listed: use {', '.join(accepted)}.")
        takers = [name for name in owners if parameter in accepted[name]]
        if not takers:
            valid = "; ".join(f"{name} has {', '.join(accepted[name]) or 'none'}" for name in owners)
            raise SettingsError(f"There is no parameter {parameter!r} to set: {valid}.")
        for name in takers:
            parameters[name][parameter] = given[path]
    return parameters


class _Impatient(Observer):
    stop_requested = True


def _rehearse(settings: TrainSettings) -> None:
    """Selectors check their values only when fitted, so fit one on a toy now, and not an hour into the run."""
    if isinstance(settings.selector, OwnSelector) or not (settings.selector_params or settings.sample_weights):
        return
    selector, toy = build_selector(replace(settings, ensemble=None)), sparse.random_array((20, 12), density=0.3, rng=0)
    with warnings.catch_warnings(action="ignore"), observing(_Impatient()):
        try:
            selector.fit(toy, np.arange(20) % 2)
        except SettingsError as error:
            raise SettingsError(f"{settings.selector}: {error}") from error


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

    def rights(self) -> list[np.ndarray]:
        """For each trial, 1 for each scored document that it got right, and else 0."""
        return [is_right(*pair).astype(int) for pair in self._answers(self.data.scored)]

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
    """`series` holds what is behind each of `rows`. `reused` of the `cells` came from an earlier run.

    `figures` are the files that `--figure` wrote.
    """

    data: ScoredDataset
    series: list[Series]
    cells: int
    reused: int
    figures: list[Path] = field(default_factory=list, kw_only=True)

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
        warn(str(message))
    series = [
        Series(runs[0][1], data, [split for split, _ in runs], [outcomes[split, repr(each)] for split, each in runs])
        for runs in rows
    ]
    return series, len(fits), len(fits) - len(missing)


def _run_cell(fold: Fold, counts: sparse.csr_array, y: np.ndarray) -> dict[str, np.ndarray]:
    """Arrays with an entry for each variant. The warnings are returned, so that they cross from a worker to us.

    Unless the scores of all candidates are asked for, `term_scores` are those of the `selected` terms.
    """
    method = method_name(fold.fit.variants[0])
    try:
        with warnings.catch_warnings(record=True, action="always", category=TextfsWarning) as heard:
            outcomes = run_trials(fold._replace(fit=fold.fit._replace(with_term_scores=True)), counts, y)
        if outcomes[0].failure:
            raise outcomes[0].failure
    except TextfsError as failure:
        raise type(failure)(f"{method}: {failure}") from failure
    if not fold.fit.with_term_scores:
        first = outcomes[0]
        kept = first.term_scores[np.searchsorted(first.candidates, first.selected)]
        outcomes = [each._replace(candidates=first.selected, term_scores=kept) for each in outcomes]
    arrays = {name: np.array([getattr(each, name) for each in outcomes]) for name in _KEPT}
    return arrays | {"warnings": np.array([f"{method}: {each.message}" for each in heard])}
