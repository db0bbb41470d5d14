"""The words that a model knows from word vectors: a second bag of words, whose scores are added to the terms'."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textfs.model.scorers import LinearScorer
from textfs.text.packing import TermIndex
from textfs.text.weighting import SparseRows


@dataclass(frozen=True)
class Borrowed:
    """Each of `words` has a `rarity`, which serves as its IDF, and a row of `shared_weights` (rows, classes)."""

    words: list[str]
    rarity: np.ndarray
    word_rows: np.ndarray
    shared_weights: np.ndarray

    @cached_property
    def index(self) -> TermIndex:
        return TermIndex(self.words)

    def weights(self, columns: np.ndarray) -> np.ndarray:
        """(words, classes)."""
        return self.shared_weights.take(self.word_rows[columns], 0)

    def scores(self, rows: SparseRows) -> np.ndarray:
        """For rows of unit length over `words`."""
        scorer = LinearScorer(self.shared_weights, np.zeros(self.shared_weights.shape[1]))
        return scorer.scores(rows._replace(indices=self.word_rows.take(rows.indices)))
