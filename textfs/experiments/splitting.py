"""The splits on which an experiment tries every method."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from textfs.errors import CorpusError, TextfsWarning, listing
from textfs.settings import TextSettings
from textfs.text.counting import CountedCorpus
from textfs.text.stopwords import stopped
from textfs.text.targets import encode
from textfs.training.folds import Split, holdout_split, learnable, stratified_folds


@dataclass(frozen=True)
class HeldOut:
    """One count matrix (documents, terms), and the splits of it on which every method is tried.

    `y` holds places in `labels`. `scored` has, for each split, the places within its test rows that the scores are of:
    one for each text that its training rows lack. `scored_on` is "all" if a test corpus had no such text, and then
    every place is listed. `far` has those of them that are not even near copies. `stopped` has the columns that
    its training rows make stopwords of.
    """

    terms: np.ndarray
    labels: list[str]
    counts: sparse.csr_array
    y: np.ndarray
    splits: list[Split]
    scored: list[np.ndarray]
    far: list[np.ndarray]
    scored_on: Literal["folds", "resamples", "unseen", "all"]
    features: str = TextSettings.features
    stopped: Sequence[np.ndarray] = ()


def by_folds(corpus: CountedCorpus, folds: int, seed: int, keep_duplicates: bool = False, repeats: int = 1) -> HeldOut:
    corpus = learnable(corpus, keep_duplicates)
    splits = stratified_folds(corpus, folds, seed)
    if not splits:
        raise CorpusError("No class has two different texts, so none can be held out: add documents, or give --test.")
    if len(splits) < folds:
        message = f"Only {len(splits)} texts can be held out, so there are {len(splits)} folds, not {folds}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    splits += [split for repeat in range(1, repeats) for split in stratified_folds(corpus, folds, seed + repeat)]
    return _within(corpus, splits, "folds")


def by_resamples(corpus: CountedCorpus, holdout: float, seeds: Iterable[int], keep_duplicates: bool = False) -> HeldOut:
    """For each seed, another share `holdout` of each class is held out."""
    corpus = learnable(corpus, keep_duplicates)
    return _within(corpus, [holdout_split(corpus, holdout, seed) for seed in seeds], "resamples")


def by_test_corpus(train: CountedCorpus, test: CountedCorpus, keep_duplicates: bool = False) -> HeldOut:
    # In an order that their content decides, so that the bootstrap does not depend on the names of files.
    test = test.take(np.lexsort((test.exact_digests, test.labels, test.fingerprints)))
    unseen, far = _new_rows(train, test)
    train = learnable(train, keep_duplicates)
    if unknown := sorted(set(encode(test.labels)[0]) - set(encode(train.labels)[0])):
        message = f"The training corpus lacks these labels, so their documents count as wrong: {listing(unknown)}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    if not len(unseen):
        message = "Every test document is also in training, so the scores say nothing about new ones."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    labels, y = encode(np.concatenate([train.labels, test.labels]))
    counts = sparse.vstack([train.counts, test.over_terms(train.terms)], format="csr")
    split = Split(np.arange(len(train)), np.arange(len(train), len(y)))
    scored = unseen if len(unseen) else np.arange(len(test))
    scored_on: Literal["unseen", "all"] = "unseen" if len(unseen) else "all"
    features, lost = train.settings.features, stopped(train)[1]
    return HeldOut(train.terms, labels, counts, y, [split], [scored], [far], scored_on, features, [lost])


def _new_rows(train: CountedCorpus, test: CountedCorpus) -> tuple[np.ndarray, np.ndarray]:
    unseen = test.unseen_rows(train.fingerprints)
    return unseen, unseen[~test.nearly_in(train)[unseen]]


def _within(corpus: CountedCorpus, splits: list[Split], scored_on: Literal["folds", "resamples"]) -> HeldOut:
    labels, y = encode(corpus.labels)
    scored, far = zip(*(_new_rows(*map(corpus.take, split)) for split in splits), strict=True)
    lost, features = [stopped(corpus.take(split.train))[1] for split in splits], corpus.settings.features
    return HeldOut(corpus.terms, labels, corpus.counts, y, splits, list(scored), list(far), scored_on, features, lost)
