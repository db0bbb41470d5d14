"""Selectors x sizes x classifiers on identical splits, beside no selection and plain information gain."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata

from textfs.corpus import open_parts
from textfs.errors import SettingsError
from textfs.experiments.cells import Experiment, Series, listed, run_cells, selector_names, settings_grid, with_spread
from textfs.experiments.corpora import by_folds, by_test_corpus, count_corpora
from textfs.experiments.significance import SIGNIFICANT, holm, mcnemar, mcnemar_over_folds, verdict_sentences
from textfs.option import require_whole
from textfs.recipe.effects import refuse_unread
from textfs.recipe.selectors import bare_selector, plain
from textfs.runtime.display import Block, Result, Table, percent, table_of
from textfs.runtime.workers import Workers
from textfs.settings import (
    DEFAULT_FOLDS,
    DEFAULT_TERMS,
    LABEL_SET_CLASSIFIER,
    ReadSettings,
    RunSettings,
    TextSettings,
    TrainSettings,
)
from textfs.text.wordlists import text_settings
from textfs.training.metrics import NAMES, measures

_TEXTBOOK_SEARCHES = ("igsca", "igisca-paper")
_TEXTBOOK_SELECTORS = ("mi", "chi2", "ig", *_TEXTBOOK_SEARCHES)
_TEXTBOOK_POOLS = (100, 500, 1300)
_SCOPES = {
    "folds": "Mean ± standard deviation over {splits} folds of {documents:,} distinct documents. "
    "Everything is learned inside each training fold.",
    "unseen": "Scores are of the {documents:,} unseen test documents; ± is the standard deviation over bootstrap "
    'resamples of them. "all" is of all {all_documents:,}, with any training texts and repeats.',
    "all": "Scores are of all {documents:,} test documents, none of which is new; ± is the standard deviation over "
    "bootstrap resamples of them.",
}


@dataclass(frozen=True, repr=False)
class Comparison(Experiment):
    always_answer: bool = False
    repeats: int = 1

    def against_best(self, among: Sequence[Series]) -> list[dict[str, Any]]:
        """For each, the p-value that it is as accurate as the most accurate of them, and the verdict."""
        best = int(np.round([np.mean(series.split_accuracies()) for series in among], 12).argmax())
        rights = [series.rights() for series in among]
        theirs = rights.pop(best)
        if len(self.data.splits) == 1:
            found = [mcnemar(own[0], theirs[0]) for own in rights]
        else:
            found = [mcnemar_over_folds(list(map(np.subtract, own, theirs)), self.repeats) for own in rights]
        verdicts = [
            {"p_value": p, "best": False, "verdict": "worse" if p < SIGNIFICANT else "tie"} for p in holm(found)
        ]
        verdicts.insert(best, {"p_value": 1.0, "best": True, "verdict": "best"})
        return verdicts

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """What `compare --json` prints, baselines first."""
        rows = [
            {
                **series.summary(),
                "baseline": _is_baseline(series.settings),
                "scored_on": self.data.scored_on,
                "splits": len(self.data.splits),
                "documents": sum(map(len, self.data.scored)) // self.repeats,
                **series.other_scores(),
                "split_accuracies": series.split_accuracies(),
                **verdict,
            }
            for series, verdict in zip(self.series, self.against_best(self.series), strict=True)
        ]
        smallest = min(rows, key=lambda row: (row["verdict"] == "worse", row["terms"], -row["accuracy"]))
        return [row | {"smallest_tie": row is smallest} for row in rows]

    def contests(self) -> list[list[dict[str, Any]]]:
        """For each `size` and classifier, the named rows that select, with verdicts among these alone."""
        groups = defaultdict(list)
        for row in self.named_rows():
            if row["selector"] != "none":
                size = row["terms_asked"] or row["series"].settings.pool or row["terms"]
                groups[size, row["classifier"]].append(row | {"size": size})
        contests = [groups[key] for key in sorted(groups, key=lambda key: key[0])]
        for rows in contests:
            for row, verdict in zip(rows, self.against_best([row["series"] for row in rows]), strict=True):
                row.update(verdict)
        return contests

    def verdict(self) -> list[str]:
        """Sentences that name the best row, its ties, the smallest of these, and the best selector at each size."""
        return verdict_sentences(self.named_rows(), self.contests())

    def vocabularies(self) -> list[dict[str, Any]]:
        """What `--vocabularies` writes: the terms that each row kept on each split, best first."""
        return [
            {
                "selector": row["name"],
                "classifier": row["classifier"],
                "terms_asked": row["terms_asked"],
                "split": split,
                "rank": rank,
                "term": term,
                "score": score,
            }
            for row in self.named_rows()
            for split, trial in enumerate(row["series"].trials, start=1)
            for rank, term, score in zip(count(1), self.data.terms[trial.selected].tolist(), trial.term_scores.tolist())
        ]

    def blocks(self) -> Iterator[Block]:
        lines = []
        for row in self.named_rows():
            line = {
                "selector": row["name"],
                "classifier": row["classifier"],
                "asked": _asked(row),
                "terms": f"{row['terms']:,}",
                **{NAMES[key]: with_spread(row, key) for key in measures(self.data.y)},
                "p": "best" if row["best"] else f"{row['p_value']:.3f}",
            }
            if row["scored_on"] == "unseen":
                line |= {"all: accuracy": percent(row["all_accuracy"]), "all: macro-F1": percent(row["all_macro_f1"])}
            if row["scored_on"] != "all" and row["without_near_copies_documents"] < row["documents"] * self.repeats:
                line["without near copies"] = percent(row["without_near_copies_accuracy"])
            line |= {"no answer": f"{row['unanswered']:,}", "seconds": f"{row['seconds']:.2f}"}
            lines.append(line | {"verdict": row["verdict"]})
        yield table_of(lines)
        for paragraphs in (self.verdict(), [self.explanation()]):
            yield ""
            for paragraph in paragraphs:
                yield from textwrap.wrap(paragraph, 100, break_on_hyphens=False)

    def explanation(self) -> str:
        """What the scores and their spread are of."""
        scope = _SCOPES[self.data.scored_on].format_map(self.rows[0])
        sets = " Accuracy is of exactly right label sets, and no threshold is tuned." if self.data.y.ndim == 2 else ""
        silence = "is answered all the same" if self.always_answer else "gets no answer, which counts as wrong"
        return (
            f"{scope} A document with no selected term {silence}.{sets} "
            f"p is of the accuracy against the best row's, by {self.test_name} with Holm's correction for all pairs."
        )

    @property
    def test_name(self) -> str:
        return "McNemar's test" if len(self.data.splits) == 1 else "McNemar's test, widened where the folds disagree,"


class Ranking(Result):
    """The same comparison on several corpora. `mean_ranks` are by accuracy, from 1 for the best. Ties share ranks."""

    def __init__(self, comparisons: dict[str, Comparison]) -> None:
        self.comparisons = comparisons
        self.figures: list[Path] = []
        self.cells = sum(each.cells for each in comparisons.values())
        self.reused = sum(each.reused for each in comparisons.values())
        # For each method, its row in every corpus.
        self._alike = list(zip(*(each.named_rows() for each in comparisons.values()), strict=True))
        errors = np.round([[-row["accuracy"] for row in rows] for rows in self._alike], 12)
        self.mean_ranks: list[float] = rankdata(errors, axis=0).mean(axis=1).tolist()
        self.rows = [
            {"corpus": name, **row, "mean_rank": rank}
            for name, comparison in comparisons.items()
            for row, rank in zip(comparison.rows, self.mean_ranks, strict=True)
        ]

    def methods(self) -> list[list[str]]:
        """For each row, its selector, classifier and size."""
        return [
            [rows[0]["name"], "/".join(dict.fromkeys(row["classifier"] for row in rows)), _asked(rows[0])]
            for rows in self._alike
        ]

    def records(self) -> list[dict[str, Any]]:
        return self.rows

    def vocabularies(self) -> list[dict[str, Any]]:
        return [{"corpus": name, **term} for name, each in self.comparisons.items() for term in each.vocabularies()]

    def blocks(self) -> Iterator[Block]:
        for name, comparison in self.comparisons.items():
            yield from (name, *comparison.blocks(), "")
        lines = [
            [*method, f"{rank:.2f}", f"{sum(row['verdict'] != 'worse' for row in rows)} of {len(rows)}"]
            for method, rank, rows in zip(self.methods(), self.mean_ranks, self._alike, strict=True)
        ]
        yield Table(["selector", "classifier", "asked", "mean rank", "best or tie"], lines)


def _asked(row: dict[str, Any]) -> str:
    return f"{row['terms_asked']:,}" if row["terms_asked"] else "-"


def compare(
    corpus: Any,
    selectors: Any = TrainSettings.selector,
    terms: int | Iterable[int] | None = None,
    classifiers: str | Iterable[str] | None = None,
    *,
    test: Any = None,
    folds: int | None = None,
    repeats: int | None = None,
    always_answer: bool = False,
    textbook: bool = False,
    settings: TrainSettings | None = None,
    text: TextSettings | None = None,
    read: ReadSettings | None = None,
    run: RunSettings | None = None,
) -> Comparison:
    """Score on `test`, or on `folds` folds; given neither, on the corpus's own test part, or else on five folds.

    `settings` holds what the rows share, as `settings_grid` describes. With `textbook`, the selectors of the
    sine-cosine paper come first, and without a pool in `settings`, each size is also the pool of its searches.

    >>> compare("corpora/sample", ["chi2", "rfe"], [50, 200], ["nb", "svm"]).rows[0]["selector"]  # doctest: +SKIP
    'none'
    """
    if test is not None and (folds, repeats) != (None, None):
        flag = "--repeats" if folds is None else "--folds"
        raise SettingsError(f"--test and {flag} are two ways to get a score: give one of them.")
    require_whole("--repeats", repeats)
    require_whole("--folds", folds, 2)
    names, sizes, shared = selector_names(selectors), listed("terms", terms), settings or TrainSettings()
    if textbook:
        names = listed("selectors", [*_TEXTBOOK_SELECTORS, *names])
        if sizes == [None]:
            sizes = listed("terms", shared.terms or shared.pool or _TEXTBOOK_POOLS)
    grid = with_baselines(names, sizes, shared.classifier if classifiers is None else classifiers, shared)
    train, test = open_parts(corpus, None, read or ReadSettings(), test, own_test=not (folds or repeats))
    if train.layout.label_sets and classifiers is None and shared.classifier == TrainSettings.classifier:
        grid = with_baselines(names, sizes, LABEL_SET_CLASSIFIER, shared)
    if textbook and not shared.pool:
        grid = [replace(one, pool=one.terms) if one.selector in _TEXTBOOK_SEARCHES else one for one in grid]
    refuse_unread(grid)
    if shared.voting != TrainSettings.voting and not shared.ensemble:  # the rows have dropped it
        raise SettingsError("--voting has no effect without an ensemble: drop it, or add --ensemble N.")

    with Workers(run or RunSettings()) as workers:
        corpora = count_corpora([train] if test is None else [train, test], text or text_settings(), workers)
        if test is None:
            data = by_folds(corpora[0], folds or DEFAULT_FOLDS, repeats or 1, shared)
        else:
            data = by_test_corpus(corpora[0], corpora[1], shared.keep_duplicates)
        del corpora  # `data` holds a second copy of the counts
        rows = [[(split, one) for split in range(len(data.splits))] for one in grid]
        return Comparison(
            data, *run_cells(data, rows, workers, always_answer=always_answer), always_answer, repeats or 1
        )


def with_baselines(
    names: list[str], sizes: list[int | None], classifiers: str | Iterable[str], shared: TrainSettings
) -> list[TrainSettings]:
    """`settings_grid`, after no selection and plain `ig` at each size and with each classifier."""
    grid = settings_grid(names, sizes, classifiers, shared)
    if sizes == [None]:  # a search with no cap is set against a vocabulary as large as its pool
        found = [bare_selector(one).k or one.pool or DEFAULT_TERMS for one in grid if one.selector != "none"]
        sizes = listed("terms", found or shared.terms or DEFAULT_TERMS)
    baselines = settings_grid(["none", "ig"], sizes, [one.classifier for one in grid], plain(shared, "ig", None))
    return baselines + [one for one in grid if not _is_baseline(one)]


def _is_baseline(settings: TrainSettings) -> bool:
    return settings.selector in ("none", "ig") and settings == plain(settings, settings.selector, settings.terms)
