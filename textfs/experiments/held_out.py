"""One count matrix, and the splits of it on which every method of an experiment is tried."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import sparse

from textfs.corpus import open_corpus
from textfs.errors import CorpusError, TextfsWarning, listing
from textfs.experiments.evaluation import unseen_rows
from textfs.parallel import Workers
from textfs.settings import ReadSettings, TextSettings
from textfs.text.counting import CountedCorpus, count_corpus
from textfs.text.summary import ReadSummary
from textfs.text.wordlists import text_settings
from textfs.training.fitting import learnable
from textfs.training.folds import Split, holdout_split, stratified_folds

ReadListener = Callable[[Path, ReadSummary], None]


@dataclass(frozen=True)
class HeldOut:
    """`counts` is (documents, terms), and `y` holds places in `labels`.

    `scored` has, for each split, the places within its test rows that the scores are of: one for each text that its
    training rows lack. `scored_on` is "all" if a test corpus had no such text, and then every place is listed.
    """

    terms: np.ndarray
    labels: list[str]
    counts: sparse.csr_array
    y: np.ndarray
    splits: list[Split]
    scored: list[np.ndarray]
    scored_on: Literal["folds", "resamples", "unseen", "all"]


def count_corpora(
    paths: Iterable[Path],
    text: TextSettings | None,
    read: ReadSettings | None,
    workers: Workers,
    on_read: ReadListener | None,
) -> list[CountedCorpus]:
    """Segment each corpus once. All are opened first, so that a wrong path costs no reading."""
    text = text or text_settings()
    sources = [(path, open_corpus(path, read or ReadSettings())) for path in paths]
    corpora = []
    for path, source in sources:
        counted, summary = count_corpus(source, text, workers)
        corpora.append(counted)
        if on_read is not None:
            on_read(path, summary)
    workers.release()  # the segmenter's dictionaries are of no more use
    return corpora


def by_folds(corpus: CountedCorpus, folds: int, seed: int, keep_duplicates: bool = False) -> HeldOut:
    corpus = learnable(corpus, keep_duplicates)
    splits = stratified_folds(corpus, folds, seed)
    if not splits:
        raise CorpusError("No class has two different texts, so none can be held out: add documents, or give --test.")
    if len(splits) < folds:
        message = f"Only {len(splits)} texts can be held out, so there are {len(splits)} folds, not {folds}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    return _within(corpus, splits, "folds")


def by_resamples(corpus: CountedCorpus, holdout: float, seeds: Iterable[int], keep_duplicates: bool = False) -> HeldOut:
    """For each seed, another share `holdout` of each class is held out."""
    corpus = learnable(corpus, keep_duplicates)
    return _within(corpus, [holdout_split(corpus, holdout, seed) for seed in seeds], "resamples")


def by_test_corpus(train: CountedCorpus, test: CountedCorpus, keep_duplicates: bool = False) -> HeldOut:
    # In an order that their content decides, so that the bootstrap does not depend on the names of files.
    test = test.take(np.lexsort((test.exact_digests, test.labels, test.fingerprints)))
    unseen = unseen_rows(test, train.fingerprints)
    train = learnable(train, keep_duplicates)
    if unknown := sorted(set(test.labels) - set(train.labels)):
        message = f"The training corpus lacks these labels, so their documents count as wrong: {listing(unknown)}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    if not len(unseen):
        message = "Every test document is also in training, so the scores say nothing about new ones."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    labels, y = np.unique(np.concatenate([train.labels, test.labels]), return_inverse=True)
    return HeldOut(
        terms=train.terms,
        labels=labels.tolist(),
        counts=sparse.vstack([train.counts, test.over_terms(train.terms)], format="csr"),
        y=y,
        splits=[Split(np.arange(len(train)), np.arange(len(train), len(y)))],
        scored=[unseen if len(unseen) else np.arange(len(test))],
        scored_on="unseen" if len(unseen) else "all",
    )


def _within(corpus: CountedCorpus, splits: list[Split], scored_on: Literal["folds", "resamples"]) -> HeldOut:
    labels, y = np.unique(corpus.labels, return_inverse=True)
    scored = [unseen_rows(corpus.take(test), corpus.fingerprints[train]) for train, test in splits]
    return HeldOut(corpus.terms, labels.tolist(), corpus.counts, y, splits, scored, scored_on)
