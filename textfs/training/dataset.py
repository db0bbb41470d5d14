"""Which documents are learned from, and stratified splits in which those that are alike stay together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.corpus.document import names_in
from textfs.errors import CorpusError
from textfs.learners.examples import Examples
from textfs.text.counts import CountedCorpus
from textfs.text.normalization import EMPTY_FINGERPRINT
from textfs.text.targets import encode, rarest_labels
from textfs.training.vector_space import NOTHING, require_terms

KEYWORD_ID = "(a keyword)"
"""Of a keyword that stands among the labelled documents. It is learned from, and never held out."""


class Split(NamedTuple):
    """Row numbers in rising order, and the columns that may not be selected on its `train` rows."""

    train: np.ndarray
    test: np.ndarray
    barred: np.ndarray = NOTHING


@dataclass(frozen=True)
class Dataset:
    """`counts` (documents, terms), their targets `y` as places in `labels`, and the splits to cross-validate on.

    The columns `forced` are always selected. `teach` gives a pile of further examples, as some of the rows label it.
    """

    terms: np.ndarray
    labels: list[str]
    counts: sparse.csr_array
    y: np.ndarray
    splits: list[Split]
    forced: Sequence[int] = ()
    teach: Callable[[np.ndarray], Examples | None] = lambda rows: None


def with_test_part(train: CountedCorpus, test: CountedCorpus, labels: Sequence[str] = ()) -> Dataset:
    """Both over the terms of `train`, with one split between them. The known `labels` keep their numbers."""
    names, y = encode(np.concatenate([train.labels, test.labels]), labels)
    counts = sparse.vstack([train.counts, test.over_terms(train.terms)], format="csr")
    return Dataset(train.terms, names, counts, y, [holding_out(np.arange(len(y)) >= len(train))])


def learnable(corpus: CountedCorpus, keep_duplicates: bool = False) -> CountedCorpus:
    """The documents to learn from, with near copies side by side, in an order that only their content decides."""
    labels = set(corpus.labels[corpus.fingerprints != EMPTY_FINGERPRINT])
    if not labels:
        raise CorpusError("Every document is empty: check the files, --drop-lines, and for a table --text-column.")
    if len(labels) == 1:
        only = "|".join(names_in(*labels))
        raise CorpusError(f"All the documents are of one class, {only!r}: training needs at least two classes.")
    require_terms(corpus.counts)
    rows, corpus = corpus.learnable_rows(keep_duplicates), corpus.grouped()
    return corpus.take(rows[np.argsort(corpus.groups[rows], kind="stable")])


def holding_out(is_held: np.ndarray) -> Split:
    return Split(np.flatnonzero(~is_held), np.flatnonzero(is_held))


def _texts_by_class(corpus: CountedCorpus, seed: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The number of each document's text, and each class's text numbers, shuffled. Near copies are one text."""
    text_of = np.unique(corpus.grouped().groups, return_inverse=True)[1]
    y = encode(corpus.labels)[1]
    labels = corpus.class_numbers() if y.ndim == 1 else rarest_labels(y)
    class_of = np.full(text_of.max() + 1, labels.max())
    np.minimum.at(class_of, text_of, labels)
    shuffled = np.random.default_rng(seed).permutation(len(class_of))
    classes = [shuffled[class_of[shuffled] == label] for label in np.unique(class_of)]
    return text_of, sorted(classes, key=lambda texts: texts[0])


def stratified_folds(corpus: CountedCorpus, folds: int, seed: int) -> list[Split]:
    """Up to `folds` splits. A class with a single text is never held out, since nothing could learn it."""
    text_of, classes = _texts_by_class(corpus, seed)
    dealt = np.concatenate([NOTHING, *(texts for texts in classes if len(texts) > 1)])
    held = (np.isin(text_of, dealt[fold::folds]) & (corpus.ids != KEYWORD_ID) for fold in range(min(folds, len(dealt))))
    return [holding_out(is_held) for is_held in held if is_held.any()]


def holdout_split(corpus: CountedCorpus, fraction: float, seed: int) -> Split:
    """Hold out about `fraction` of the texts of each class, leaving each class at least one."""
    text_of, classes = _texts_by_class(corpus, seed)
    held = np.concatenate([texts[: min(round(fraction * len(texts)), len(texts) - 1)] for texts in classes])
    if not len(held):
        raise CorpusError(f"A share of {fraction:g} holds out no document: raise it, or add documents.")
    return holding_out(np.isin(text_of, held))
