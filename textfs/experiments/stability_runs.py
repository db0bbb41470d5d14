"""How far a selector's terms change with its training data, and with its seed."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from textfs.corpus import open_parts
from textfs.errors import SettingsError
from textfs.experiments.cells import (
    Experiment,
    Runs,
    Series,
    listed,
    run_cells,
    selector_names,
    settings_grid,
    with_spread,
)
from textfs.experiments.corpora import ScoredDataset, by_splits, count_corpora
from textfs.option import require_number, require_whole
from textfs.recipe.effects import refuse_unread
from textfs.runtime.display import Block, Table
from textfs.runtime.workers import Workers
from textfs.selection.stable.measures import jaccard, kuncheva, nogueira, selection_frequency, spearman
from textfs.settings import STABILITY_HOLDOUT, STABILITY_RUNS, ReadSettings, RunSettings, TextSettings, TrainSettings
from textfs.text.terms import described
from textfs.text.wordlists import text_settings
from textfs.training.cross_validation import Outcome
from textfs.training.dataset import holdout_split, learnable

_MEASURES = "nogueira", "jaccard", "kuncheva", "spearman"


@dataclass(frozen=True, repr=False)
class Stability(Experiment):
    """`varied` names what changes from run to run in each of the `series`."""

    varied: list[str]

    @cached_property
    def vocabulary(self) -> np.ndarray:
        """The columns that were a candidate in some run. Every measure of every row is taken over these."""
        return np.unique(np.concatenate([trial.candidates for trial in self.series[0].trials]))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What `stability --json` prints: a row for each selector, size and thing varied. What is undefined is None."""
        return [
            {
                "selector": series.settings.selector,
                "varied": varied,
                **self._measures(series.trials),
                **series.summary(),
                "runs": len(series.trials),
                "vocabulary": len(self.vocabulary),
                "noise_kept": fmean(np.mean(trial.selected >= len(self.data.terms)) for trial in series.trials),
            }
            for varied, series in zip(self.varied, self.series, strict=True)
        ]

    def variations(self) -> list[tuple[dict[str, Any], Series]]:
        """For each selector and size, its named row on other data, and its runs with other seeds, which come next."""
        return [(row, after["series"]) for row, after in pairwise(self.named_rows()) if row["varied"] == "data"]

    def frequencies(self) -> list[dict[str, Any]]:
        """What `--frequencies` writes."""
        return [term for pair in self.variations() for term in term_frequencies(*pair)]

    def blocks(self) -> Iterator[Block]:
        lines = [
            [
                row["name"],
                f"{row['terms']:,}",
                f"noise ({row['noise_kept']:.0%} of those kept)" if row["varied"] == "noise" else row["varied"],
                *("-" if row[key] is None else f"{row[key]:.3f}" for key in _MEASURES),
                with_spread(row, "accuracy"),
                with_spread(row, "macro_f1"),
                f"{row['seconds']:.2f}",
            ]
            for row in self.named_rows()
        ]
        header = ["selector", "terms", "varied", *map(str.title, _MEASURES), "accuracy", "macro-F1", "seconds"]
        yield Table(header, lines)
        yield from ("", *textwrap.wrap(self.explanation(), 100))

    def explanation(self) -> str:
        """What was varied, and how to read the measures."""
        train, test, _ = map(len, self.data.splits[0])
        return (
            f'"data": {len(self.data.splits)} resamples of {train:,} of the {train + test:,} documents, with one seed. '
            f'"seed": as many seeds on the first resample, where anything else is varied too. '
            f"Scores are of the documents left out. "
            f"Nogueira is 1 if all runs keep the same terms, and 0 for random picks among {len(self.vocabulary):,}."
        )

    def _measures(self, trials: list[Outcome]) -> dict[str, float | None]:
        """Over the real terms, which come before any noise."""
        terms, features = len(self.data.terms), len(self.vocabulary)
        subsets = [trial.selected[trial.selected < terms] for trial in trials]
        measures = {
            "nogueira": nogueira(subsets, features),
            "jaccard": jaccard(subsets),
            "kuncheva": kuncheva(subsets, features),
            "spearman": spearman(ranking(trial, self.vocabulary) for trial in trials),
        }
        return {name: None if math.isnan(value) else round(value, 12) for name, value in measures.items()}


def term_frequencies(row: dict[str, Any], seeded: Series) -> list[dict[str, Any]]:
    """Each term that a run of one of the `variations` kept, with the share of runs that did; the steadiest first."""
    data = seeded.data
    by_data, by_seed = (
        selection_frequency(data.terms[trial.selected] for trial in series.trials) for series in (row["series"], seeded)
    )
    return [
        {
            "selector": row["selector"],
            "terms_asked": row["terms_asked"],
            **described(str(term), data.features),
            "frequency": by_data.get(term, 0.0),
            "seed_frequency": by_seed.get(term, 0.0),
        }
        for term in by_data | by_seed
    ]


def ranking(trial: Outcome, vocabulary: np.ndarray) -> np.ndarray:
    """A value for each column of `vocabulary`, higher for a better term. What the run lacked ties with its worst.

    Kept terms come first, as a search may report the scores of its pre-selection, which are the same for every seed.
    """
    is_known, values = np.isin(trial.candidates, vocabulary), np.ones(len(vocabulary))
    values[np.isin(vocabulary, trial.candidates)] = rankdata(trial.term_scores[is_known], method="dense")
    return values + len(vocabulary) * np.isin(vocabulary, trial.selected)


def with_noise(data: ScoredDataset, terms: int, seed: int) -> ScoredDataset:
    """With more columns: copies of real ones that repeat, each dealt to other documents at random."""
    rng, documents = np.random.default_rng(seed), data.counts.shape[0]
    frequency = np.bincount(data.counts.indices)
    noise = data.counts[:, rng.choice(np.flatnonzero(frequency >= min(2, frequency.max())), terms)].tocsc()
    noise.indices[:] = np.concatenate(
        [np.sort(rng.choice(documents, size, replace=False)) for size in np.diff(noise.indptr)]
    )
    return replace(data, counts=sparse.hstack([data.counts, noise.tocsr()], format="csr"))


def measure_stability(
    corpus: Any,
    selectors: Any = TrainSettings.selector,
    terms: int | Iterable[int] | None = None,
    *,
    runs: int = STABILITY_RUNS,
    holdout: float = STABILITY_HOLDOUT,
    vary: Mapping[str, Sequence[Any]] | None = None,
    noise: int | None = None,
    settings: TrainSettings | None = None,
    text: TextSettings | None = None,
    read: ReadSettings | None = None,
    run: RunSettings | None = None,
) -> Stability:
    """Select on `runs` resamples that each leave out a share `holdout`, and with `runs` seeds on the first of them.

    `settings` holds what the rows share, as `settings_grid` describes. A corpus's own test part is not read.
    On the first resample, `vary` also gives a parameter each of its values, and `noise` adds that many noise terms.

    >>> measure_stability("corpora/sample", "ig", 50, runs=3).rows[1]["nogueira"]  # doctest: +SKIP
    1.0
    """
    require_whole("--runs", runs, 2)
    require_number("--holdout", holdout, 0, 1)
    require_whole("--noise", noise)
    names, sizes, shared = selector_names(selectors), listed("terms", terms), settings or TrainSettings()
    grid = settings_grid(names, sizes, shared.classifier, shared)
    refuse_unread(grid)
    if any("random_state" in one.selector_params for one in grid):
        raise SettingsError("The parameter random_state would hide the variation by seed: give --seed instead.")
    # More runs extend this list, so the earlier ones are reused.
    seeds = [shared.seed, *np.random.SeedSequence(shared.seed).generate_state(runs - 1).tolist()]
    grids = {}  # for each parameter, a grid for each of its values
    for name, values in (vary or {}).items():
        if len(values) < 2:
            raise SettingsError(f"--vary needs two or more values of {name}: write {name}=A,B.")
        versions = (replace(shared, selector_params={**shared.selector_params, name: value}) for value in values)
        grids[name] = [settings_grid(names, sizes, shared.classifier, each) for each in versions]
    plan: list[tuple[int, str, Runs]] = []  # the place in the grid, what is varied, and the runs
    for place, one in enumerate(grid):
        plan.append((place, "data", [(split, one) for split in range(runs)]))
        plan.append((place, "seed", [(0, replace(one, seed=seed)) for seed in seeds]))
        for name, changed in grids.items():
            if any(each[place] != changed[0][place] for each in changed):  # else the selector has no such parameter
                plan.append((place, name, [(0, each[place]) for each in changed]))

    source, _ = open_parts(corpus, None, read or ReadSettings(), own_test=False)
    with Workers(run or RunSettings()) as workers:
        counted = learnable(count_corpora([source], text or text_settings(), workers)[0], shared.keep_duplicates)
        data = by_splits(counted, [holdout_split(counted, holdout, seed) for seed in seeds])
        series, cells, reused = run_cells(data, [row for _, _, row in plan], workers, with_term_scores=True)
        if noise:
            noisy = [Series(one, data, [0] * runs, []) for one in grid]
            for seed in seeds:
                rows = [[(0, one)] for one in grid]
                found, more, again = run_cells(with_noise(data, noise, seed), rows, workers, with_term_scores=True)
                cells, reused = cells + more, reused + again
                for whole, part in zip(noisy, found, strict=True):
                    whole.trials.extend(part.trials)
            plan += [(place, "noise", []) for place in range(len(grid))]
            series += noisy
    order = sorted(range(len(plan)), key=lambda row: plan[row][0])
    return Stability(data, [series[row] for row in order], cells, reused, [plan[row][1] for row in order])
