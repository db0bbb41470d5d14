"""The vector space that training documents define."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textfs.errors import CorpusError
from textfs.settings import DEFAULT_TERMS, TrainSettings
from textfs.text.tfidf import inverse_document_frequency, tfidf

NOTHING = np.empty(0, np.intp)


class VectorSpace(NamedTuple):
    """Some columns of a count matrix, with their document frequency and IDF."""

    columns: np.ndarray
    frequency: np.ndarray
    idf: np.ndarray

    def keep(self, places: np.ndarray) -> "VectorSpace":
        return VectorSpace(*(each[places] for each in self))

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        """TF-IDF (documents, columns), with rows of unit length over these columns alone."""
        kept = counts[:, self.columns]
        return sparse.csr_array(tuple(tfidf(kept, self.idf)), shape=kept.shape)


def require_terms(counts: sparse.csr_array) -> None:
    if not counts.nnz:
        raise CorpusError(
            "The documents hold no terms, only stopwords, numbers or punctuation: "
            "check the text, --encoding and --drop-lines, or try --stopwords none."
        )


def document_frequencies(counts: sparse.csr_array) -> np.ndarray:
    frequency = np.zeros(counts.shape[1], np.int32)
    np.add.at(frequency, counts.indices, np.int32(1))  # bincount would first copy the indices at twice their size
    return frequency


def learn_space(
    counts: sparse.csr_array, settings: TrainSettings, forced: Sequence[int] = (), barred: np.ndarray = NOTHING
) -> VectorSpace:
    """The candidate terms: by default those in two or more documents, or all where that would leave too few."""
    frequency = document_frequencies(counts)
    frequency[barred] = 0
    columns = np.flatnonzero(frequency >= (settings.min_df or 2))
    if settings.min_df is None and len(columns) < DEFAULT_TERMS:
        columns = np.flatnonzero(frequency)
    if len(forced):
        occurring = np.intersect1d(forced, np.flatnonzero(frequency))
        columns = occurring if settings.only_forced_terms else np.union1d(columns, occurring)
    if not len(columns):
        require_terms(counts)
        raise CorpusError(f"No term occurs in {settings.min_df} documents: lower --min-df.")
    return VectorSpace(columns, frequency[columns], inverse_document_frequency(frequency[columns], counts.shape[0]))
