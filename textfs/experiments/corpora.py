"""The corpora of an experiment: read, and split for every method alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs.corpus import Corpus, open_any
from textfs.corpus.checks import check_labels
from textfs.errors import CorpusError, listing, warn
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings, RunSettings, TextSettings, TrainSettings
from textfs.text.counts import CountedCorpus, count_corpus
from textfs.text.noise import stopped, with_boilerplate, with_stopwords
from textfs.text.targets import encode
from textfs.text.wordlists import text_settings
from textfs.training.dataset import Dataset, Split, learnable, stratified_folds, with_test_part
from textfs.training.vector_space import learn_space


def count_corpora(
    sources: Sequence[Corpus],
    text: TextSettings,
    workers: Workers,
    *,
    is_learned: bool = False,
) -> list[CountedCorpus]:
    """Unless `text` is a model's, and so `is_learned`, its repeated lines are those of the first corpus."""
    if not is_learned:
        text = with_boilerplate(text, sources[0], workers, sources[0].settings.encoding)
    corpora = []
    for source in sources:
        corpora.append(count_corpus(source, text, workers)[0])
        if source is sources[0] and not is_learned:
            check_labels(source)
    workers.release()  # the segmenter's dictionaries are of no more use
    return corpora


class Matrices(NamedTuple):
    """TF-IDF with unit rows, (documents, terms), and labels (documents,). Rescale the rows after selecting columns."""

    terms: np.ndarray
    X: sparse.csr_array
    y: np.ndarray
    X_test: sparse.csr_array
    y_test: np.ndarray


def vectorize(
    train: Any,
    test: Any = None,
    *,
    min_df: int | None = None,
    read: ReadSettings | None = None,
    run: RunSettings | None = None,
    **text_options: Any,
) -> Matrices:
    """The distinct documents of `train`, and the unseen ones of `test` over the terms and IDF of `train`.

    `text_options` are those of `TextClassifier`: features, stopwords, strip and the others that make terms.
    """
    sources = [open_any(each, None, read or ReadSettings()) for each in (train, test) if each is not None]
    with Workers(run or RunSettings()) as workers:
        counted = count_corpora(sources, text_settings(**text_options), workers)
    corpus = with_stopwords(learnable(counted[0]))
    held_out = corpus if test is None else counted[1]
    held_out = held_out.take(held_out.unseen_rows(corpus.fingerprints))
    space = learn_space(corpus.counts, TrainSettings(min_df=min_df))
    X_test = space.vectors(held_out.over_terms(corpus.terms))
    return Matrices(corpus.terms[space.columns], space.vectors(corpus.counts), corpus.labels, X_test, held_out.labels)


@dataclass(frozen=True)
class ScoredDataset(Dataset):
    """Each split bars the columns that its training rows make stopwords of.

    `scored` has, for each split, the places within its test rows that the scores are of: one for each text that its
    training rows lack. `far` has those of them that are not even near copies. `scored_on` is "folds", or for a test
    corpus "unseen"; or "all" if that has no new text, and then every place is listed.
    """

    scored: list[np.ndarray] = field(default_factory=list)
    far: list[np.ndarray] = field(default_factory=list)
    scored_on: str = "folds"
    features: str = TextSettings.features


def by_splits(corpus: CountedCorpus, splits: list[Split]) -> ScoredDataset:
    labels, y = encode(corpus.labels)
    data = ScoredDataset(corpus.terms, labels, corpus.counts, y, [], features=corpus.settings.features)
    for split in splits:
        train = corpus.take(split.train)
        unseen, far = new_rows(corpus.take(split.test), train.fingerprints, train)
        data.splits.append(split._replace(barred=stopped(train)[1]))
        data.scored.append(unseen)
        data.far.append(far)
    return data


def by_folds(corpus: CountedCorpus, folds: int, repeats: int, settings: TrainSettings) -> ScoredDataset:
    corpus = learnable(corpus, settings.keep_duplicates)
    splits = [split for repeat in range(repeats) for split in stratified_folds(corpus, folds, settings.seed + repeat)]
    dealt = len(splits) // repeats
    if not dealt:
        raise CorpusError("No class has two different texts, so none can be held out: add documents, or give --test.")
    if dealt < folds:
        message = f"Only {dealt} texts can be held out, so there are {dealt} folds, not {folds}."
        warn(message)
    return by_splits(corpus, splits)


def by_test_corpus(train: CountedCorpus, test: CountedCorpus, keep_duplicates: bool) -> ScoredDataset:
    # In an order that their content decides, so that the bootstrap does not depend on the names of files.
    test = test.take(np.lexsort((test.exact_digests, test.labels, test.fingerprints)))
    scored, far = new_rows(test, train.fingerprints, train)
    train, scored_on = learnable(train, keep_duplicates), "unseen"
    data = with_test_part(train, test)
    unknown = sorted(set(data.labels) - set(encode(train.labels)[0]))
    if unknown:
        message = f"The training corpus lacks these labels, so their documents count as wrong: {listing(unknown)}."
        warn(message)
    if not len(scored):
        message = "Every test document is also in training, so the scores say nothing about new ones."
        warn(message)
        scored, scored_on = np.arange(len(test)), "all"
    data = replace(data, splits=[data.splits[0]._replace(barred=stopped(train)[1])])
    return ScoredDataset(
        **vars(data), scored=[scored], far=[far], scored_on=scored_on, features=train.settings.features
    )


def new_rows(test: CountedCorpus, fingerprints: np.ndarray, train: CountedCorpus | None) -> tuple[np.ndarray, Any]:
    """A row for each text without one of these `fingerprints`; and those that are no near copy of one in `train`."""
    unseen = test.unseen_rows(fingerprints)
    return unseen, unseen[~test.nearly_in(train)[unseen]] if train else None
