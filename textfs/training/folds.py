"""Which documents are learned from, and stratified splits in which those that are alike stay together."""

from typing import NamedTuple

import numpy as np

from textfs.corpus.labels.cells import names_in
from textfs.errors import CorpusError
from textfs.settings import require_number, require_whole
from textfs.text.counting import CountedCorpus
from textfs.text.normalizing import EMPTY_FINGERPRINT
from textfs.text.targets import encode, rarest_labels
from textfs.training.vectors import require_terms

KEYWORD_ID = "(a keyword)"
"""Of a keyword that stands among the labelled documents. It is learned from, and never held out."""


class Split(NamedTuple):
    """Row numbers, in rising order."""

    train: np.ndarray
    test: np.ndarray


def learnable(corpus: CountedCorpus, keep_duplicates: bool = False) -> CountedCorpus:
    """The documents to learn from, with near copies side by side, in an order that only their content decides."""
    labels = list(set(corpus.labels[corpus.fingerprints != EMPTY_FINGERPRINT]))
    if not labels:
        raise CorpusError("Every document is empty: check the files, --drop-lines, and for a table --text-column.")
    if len(labels) == 1:
        only = "|".join(names_in(labels[0]))
        raise CorpusError(f"All the documents are of one class, {only!r}: training needs at least two classes.")
    require_terms(corpus.counts)
    rows, corpus = corpus.learnable_rows(keep_duplicates), corpus.grouped()
    rows = rows[np.argsort(corpus.groups[rows], kind="stable")]
    return corpus if np.array_equal(rows, np.arange(len(corpus))) else corpus.take(rows)


def _texts_by_class(corpus: CountedCorpus, seed: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The number of each document's text, and each class's text numbers, shuffled. Near copies are one text."""
    text_of = np.unique(corpus.grouped().groups, return_inverse=True)[1]
    y = encode(corpus.labels)[1]
    labels = corpus.class_numbers() if y.ndim == 1 else rarest_labels(y)
    class_of = np.full(text_of.max(initial=-1) + 1, labels.max(initial=0))
    np.minimum.at(class_of, text_of, labels)
    shuffled = np.random.default_rng(seed).permutation(len(class_of))
    classes = [shuffled[class_of[shuffled] == label] for label in np.unique(class_of)]
    return text_of, sorted(classes, key=lambda texts: texts[0])


def stratified_folds(corpus: CountedCorpus, folds: int, seed: int) -> list[Split]:
    """Up to `folds` splits. A class with a single text is never held out, since nothing could learn it."""
    require_whole("folds", folds, 2)
    text_of, classes = _texts_by_class(corpus, seed)
    fold_of = np.full(len(corpus), -1)
    dealt = np.concatenate([np.empty(0, np.intp), *(texts for texts in classes if len(texts) > 1)])
    fold_of[dealt] = np.arange(len(dealt)) % folds
    held = [(fold_of[text_of] == fold) & (corpus.ids != KEYWORD_ID) for fold in range(min(folds, len(dealt)))]
    return [Split(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held if rows.any()]


def holdout_split(corpus: CountedCorpus, fraction: float, seed: int) -> Split:
    """Hold out about `fraction` of the texts of each class, leaving each class at least one."""
    require_number("holdout", fraction, 0, 1)
    text_of, classes = _texts_by_class(corpus, seed)
    held = np.zeros(len(corpus), dtype=bool)
    for texts in classes:
        held[texts[: min(round(fraction * len(texts)), len(texts) - 1)]] = True
    rows = held[text_of]
    if not rows.any():
        raise CorpusError(f"A share of {fraction:g} holds out no document: raise it, or add documents.")
    return Split(np.flatnonzero(~rows), np.flatnonzero(rows))
