"""Word vectors as the pipeline uses them: for the words that it can count, centred and of unit length."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from textfs.errors import ModelError
from textfs.progress import stage
from textfs.settings import TextSettings
from textfs.text.analyzer import TERM, analyzer_for
from textfs.text.cleaning import IDENTIFIER
from textfs.text.counts import CountedCorpus
from textfs.text.segmentation import dictionary_counts
from textfs.text.terms import TermIndex, Terms, are_words
from textfs.text.tfidf import tfidf
from textfs.text.vector_files import read_table

_COMMON = 200_000  # a rarer word is kept only if it is in jieba's dictionary, or it would seldom be cut out whole
_RARE = 30_000  # the rank from which words count as equally rare
_MOST_WEIGHTS = 2**23
_LEAST_COVERAGE, _WORDS_FOR_ALL = 0.2, 100_000


@dataclass(frozen=True)
class WordVectors:
    """Each of `words`, the commonest first, has a `rarity` and one of the `rows` of `table` (rows, dimensions)."""

    source: str
    words: list[str]
    rarity: np.ndarray
    rows: np.ndarray
    table: np.ndarray

    @cached_property
    def _index(self) -> TermIndex:
        return TermIndex(self.words)

    def narrowed(self, text: TextSettings, classes: int = 1) -> Self:
        """Without stopwords and banned words, and with no more rows than a model of so many classes has room for."""
        is_kept = (analyzer_for(text).kinds(Terms.of(self.words)) & TERM > 0) & (self.rows < _MOST_WEIGHTS // classes)
        words, rows = list(compress(self.words, is_kept.tolist())), self.rows[is_kept]
        table = self.table[: rows.max(initial=0) + 1]
        return replace(self, words=words, rarity=self.rarity[is_kept], rows=rows, table=table)

    def bags(self, corpus: CountedCorpus) -> sparse.csr_array:
        """(documents, rows): the known words, weighed as a model weighs them. Times `table`, the documents' vectors."""
        places = self._index.find(Terms.of(corpus.terms.tolist()))
        known, places = corpus.counts[:, np.flatnonzero(places >= 0)], places[places >= 0]
        values, columns, bounds = tfidf(known, self.rarity[places])
        return sparse.csr_array((values, self.rows[places][columns], bounds), (len(corpus), len(self.table)))

    def require_language(self, corpus: CountedCorpus) -> None:
        """Only words in the corpus's main script count, as Chinese texts hold English ones. Less is asked of a toy."""
        terms = Terms.of(corpus.terms.tolist())
        times, is_latin = corpus.counts.sum(axis=0) * are_words(terms), terms.initials < 128
        times *= is_latin == (times @ is_latin > times.sum() / 2)
        share = times @ (self._index.find(terms) >= 0) / max(times.sum(), 1)
        if share <= min(_LEAST_COVERAGE, len(self.words) / _WORDS_FOR_ALL):
            raise ModelError(
                f"The vectors {self.source} know only {share:.0%} of the words in the documents: choose vectors of "
                "their language and script, such as zh_core_web_md for Chinese."
            )


def load_vectors(source: str | Path, text: TextSettings, may_download: bool = True) -> WordVectors:
    with stage("Reading the vectors"):
        words, rows, table = read_table(source, may_download)
        spelled = analyzer_for(text).spelled("\n".join(word.replace("\n", " ") for word in words)).split("\n")
        is_word, dictionary, rank_of = re.compile(r"\w\w+").fullmatch, dictionary_counts(), dict[str, int]()
        for rank, word in enumerate(spelled):
            if (rank < _COMMON or word in dictionary) and is_word(word) and not IDENTIFIER.search(word):
                rank_of.setdefault(word, rank)
        if not rank_of or not np.ptp(table, axis=0).any():
            raise ModelError(f"The vectors {source} tell no two words apart: choose vectors of whole words.")
        ranks = np.fromiter(rank_of.values(), np.intp)
        table /= max(table.max(), -table.min())  # or the squares could overflow
        table -= table.mean(axis=0)
        table /= np.maximum(np.sqrt(np.einsum("ij,ij->i", table, table)), 1e-12)[:, None]
    # By Zipf's law, a word's rank tells its frequency.
    rarity = np.log(10 * (np.minimum(ranks, _RARE) + 10)).astype(np.float32)
    return WordVectors(str(source), list(rank_of), rarity, rows[ranks].astype(np.int32), table)
