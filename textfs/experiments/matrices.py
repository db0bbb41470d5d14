"""The matrices that the selectors see, for experiments in Python."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from textfs.corpus.opening import open_any
from textfs.experiments.corpora import count_corpora
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings, RunSettings, TrainSettings
from textfs.text.stopwords import with_stopwords
from textfs.text.wordlists import text_settings
from textfs.training.folds import learnable
from textfs.training.vectors import learn_space


@dataclass(frozen=True)
class Matrices:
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
    read, text = read or ReadSettings(), text_settings(**text_options)
    with Workers(run or RunSettings()) as workers:
        counted = count_corpora(
            [open_any(each, None, read) for each in (train, test) if each is not None], text, workers
        )
    corpus = with_stopwords(learnable(counted[0]))
    held_out = corpus if test is None else counted[1]
    held_out = held_out.take(held_out.unseen_rows(corpus.fingerprints))
    space = learn_space(corpus.counts, TrainSettings(min_df=min_df))
    return Matrices(
        corpus.terms[space.columns],
        space.vectors(corpus.counts),
        corpus.labels,
        space.vectors(held_out.over_terms(corpus.terms)),
        held_out.labels,
    )
