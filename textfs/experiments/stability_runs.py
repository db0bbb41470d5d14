"""How far a selector's terms change with its training data, and with its seed."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from textfs.corpus.opening import open_parts
from textfs.errors import SettingsError
from textfs.experiments.cells import run_cells
from textfs.experiments.corpora import ReadListener, count_corpora
from textfs.experiments.grid import selector_names, settings_grid
from textfs.experiments.series import Series, with_spread
from textfs.experiments.splitting import HeldOut, by_resamples
from textfs.recipe.effects import refuse_unread
from textfs.recipe.selectors import bare_selector
from textfs.runtime.display import Block, Result, Table
from textfs.runtime.workers import Workers
from textfs.selection.stable.measures import jaccard, kuncheva, nogueira, selection_frequency, spearman
from textfs.settings import (
    STABILITY_HOLDOUT,
    STABILITY_RUNS,
    ReadSettings,
    RunSettings,
    TextSettings,
    TrainSettings,
    require_number,
    require_whole,
)
from textfs.text.analyzer import described
from textfs.text.wordlists import text_settings
from textfs.training.held_out import Outcome


class Variations(NamedTuple):
    """One setting's runs: on other `data` with one seed, and with another `seed` on the same data."""

    data: Series
    seed: Series

    def frequencies(self) -> list[dict[str, Any]]:
        """Each term that some run kept, with the share of runs that did; the steadiest first."""
        by_data, by_seed = (selection_frequency(trial.selected for trial in series.trials) for series in self)
        columns: Any = {**by_data, **by_seed}
        method = {"selector": str(self.data.settings.selector), "terms_asked": bare_selector(self.data.settings).k}
        return [
            {
                **method,
                **described(term, self.data.data.features),
                "frequency": by_data.get(column, 0.0),
                "seed_frequency": by_seed.get(column, 0.0),
            }
            for column, term in zip(columns, self.data.data.terms[list(columns)], strict=True)
        ]


@dataclass(frozen=True, repr=False)
class Stability(Result):
    """`reused` of the `cells` came from an earlier run. `others` has what else was varied, for each `variations`."""

    data: HeldOut
    variations: list[Variations]
    cells: int
    reused: int
    others: Sequence[dict[str, Series]] = ()

    def _varied(self) -> Iterator[tuple[str, Series]]:
        for number, pair in enumerate(self.variations):
            yield from pair._asdict().items()
            yield from self.others[number].items() if self.others else ()

    @property
    def series(self) -> list[Series]:
        """What is behind each of `rows`."""
        return [series for _, series in self._varied()]

    @cached_property
    def vocabulary(self) -> np.ndarray:
        """The columns that were a candidate in some run. Every measure of every row is taken over these."""
        return np.unique(np.concatenate([trial.candidates for trial in self.variations[0].data.trials]))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What `stability --json` prints: a row for each selector, size and thing varied. What is undefined is None."""
        return [
            {
                "selector": series.settings.selector,
                "varied": varied,
                **self._measures([self._without_noise(trial) for trial in series.trials]),
                **series.summary(),
                "runs": len(series.trials),
                "vocabulary": len(self.vocabulary),
                "noise_kept": fmean(np.mean(trial.selected >= len(self.data.terms)) for trial in series.trials),
            }
            for varied, series in self._varied()
        ]

    def frequencies(self) -> list[dict[str, Any]]:
        """What `--frequencies` writes."""
        return [row for pair in self.variations for row in pair.frequencies()]

    def records(self) -> list[dict[str, Any]]:
        return self.rows

    def blocks(self) -> Iterator[Block]:
        measures = ("nogueira", "jaccard", "kuncheva", "spearman")
        yield Table(
            ["selector", "terms", "varied", *map(str.title, measures), "accuracy", "macro-F1", "seconds"],
            [
                [
                    series.name,
                    f"{row['terms']:,}",
                    row["varied"] + f" ({row['noise_kept']:.0%} of those kept)" * (row["varied"] == "noise"),
                ]
                + ["-" if row[key] is None else f"{row[key]:.3f}" for key in measures]
                + [with_spread(row, "accuracy"), with_spread(row, "macro_f1"), f"{row['seconds']:.2f}"]
                for series, row in zip(self.series, self.rows, strict=True)
            ],
        )
        yield from ("", *textwrap.wrap(self.explanation(), 100))

    def explanation(self) -> str:
        """What was varied, and how to read the measures."""
        train, test = map(len, self.data.splits[0])
        return (
            f'"data": {len(self.data.splits)} resamples of {train:,} of the {train + test:,} documents, with one seed. '
            f'"seed": as many seeds on the first resample, where anything else is varied too. '
            f"Scores are of the documents left out. "
            f"Nogueira is 1 if all runs keep the same terms, and 0 for random picks among {len(self.vocabulary):,}."
        )

    def _without_noise(self, trial: Outcome) -> Outcome:
        is_real = trial.candidates < len(self.data.terms)
        selected = trial.selected[trial.selected < len(self.data.terms)]
        return trial._replace(
            selected=selected, candidates=trial.candidates[is_real], term_scores=trial.term_scores[is_real]
        )

    def _measures(self, trials: list[Outcome]) -> dict[str, float | None]:
        subsets, features = [trial.selected for trial in trials], len(self.vocabulary)
        measures = {
            "nogueira": nogueira(subsets, features),
            "jaccard": jaccard(subsets),
            "kuncheva": kuncheva(subsets, features),
            "spearman": spearman(ranking(trial, self.vocabulary) for trial in trials),
        }
        return {name: None if math.isnan(value) else round(value, 12) for name, value in measures.items()}


def ranking(trial: Outcome, vocabulary: np.ndarray) -> np.ndarray:
    """A value for each column of `vocabulary`, higher for a better term. What the run lacked ties with its worst.

    Kept terms come first, as a search may report the scores of its pre-selection, which are the same for every seed.
    """
    values = np.ones(len(vocabulary))
    values[np.searchsorted(vocabulary, trial.candidates)] = rankdata(trial.term_scores, method="dense")
    values[np.searchsorted(vocabulary, trial.selected)] += len(vocabulary)
    return values


def with_noise(data: HeldOut, terms: int, seed: int) -> HeldOut:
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
    on_read: ReadListener | None = None,
) -> Stability:
    """Select on `runs` resamples that each leave out a share `holdout`, and with `runs` seeds on the first of them.

    `settings` holds what the rows share, as `settings_grid` describes. A corpus's own test part is not read.
    On the first resample, `vary` also gives a parameter each of its values, and `noise` adds that many noise terms.

    >>> measure_stability("corpora/sample", "ig", 50, runs=3).rows[1]["nogueira"]  # doctest: +SKIP
    1.0
    """
    require_whole("--runs", runs, 2)
    require_number("--holdout", holdout, 0, 1)
    shared = settings or TrainSettings()
    require_whole("--noise", noise)
    selectors, terms = selector_names(selectors), list(terms) if isinstance(terms, Iterable) else terms
    grid = settings_grid(selectors, terms, shared.classifier, shared)
    refuse_unread(grid)
    changed = {}
    for name, values in (vary or {}).items():
        if len(values) < 2:
            raise SettingsError(f"--vary needs two or more values of {name}: write {name}=A,B.")
        versions = (replace(shared, selector_params={**shared.selector_params, name: value}) for value in values)
        changed[name] = list(
            zip(*(settings_grid(selectors, terms, shared.classifier, each) for each in versions), strict=True)
        )
    if any("random_state" in one.selector_params for one in grid):
        raise SettingsError("The parameter random_state would hide the variation by seed: give --seed instead.")
    # More runs extend this list, so the earlier ones are reused.
    seeds = [shared.seed, *np.random.SeedSequence(shared.seed).generate_state(runs - 1).tolist()]
    wanted = []
    for one in grid:
        wanted += [(split, one) for split in range(runs)] + [(0, replace(one, seed=seed)) for seed in seeds]
    source, _ = open_parts(corpus, None, read or ReadSettings(), own_test=False)
    with Workers(run or RunSettings()) as workers:
        counted = count_corpora([source], text or text_settings(), workers, on_read)[0]
        data = by_resamples(counted, holdout, seeds, shared.keep_duplicates)
        del counted  # `data` holds a second copy of the counts
        finished = []

        def outcomes_of(held_out: HeldOut, cells: list[tuple[int, TrainSettings]]) -> list[Outcome]:
            finished.append(run_cells(held_out, cells, workers, with_term_scores=True))
            return finished[-1].outcomes

        trials = outcomes_of(data, wanted)
        others: list[dict[str, Series]] = [{} for _ in grid]
        for name, rows in changed.items():
            for own, one, row in zip(others, grid, rows, strict=True):
                if any(each != row[0] for each in row):  # else the selector has no such parameter
                    own[name] = Series(one, data, [0] * len(row), outcomes_of(data, [(0, each) for each in row]))
        noisy = [outcomes_of(with_noise(data, noise, seed), [(0, one) for one in grid]) for seed in seeds if noise]
        for own, one, outcomes in zip(others, grid, zip(*noisy, strict=True), strict=False):
            own["noise"] = Series(one, data, [0] * runs, list(outcomes))
    spans = [slice(start, start + runs) for start in range(0, len(wanted), runs)]
    series = [Series(wanted[span][0][1], data, [split for split, _ in wanted[span]], trials[span]) for span in spans]
    cells, reused = sum(each.cells for each in finished), sum(each.reused for each in finished)
    return Stability(data, list(map(Variations, series[::2], series[1::2])), cells, reused, others)
