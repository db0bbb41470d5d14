"""A negated word counts against what it says alone, until training has seen it negated often enough to know better."""

from collections.abc import Sequence

import numpy as np

from textfs.text.analyzer import NEGATOR_INITIALS, negated_word
from textfs.text.tallying import TermCounts
from textfs.text.weighting import SparseRows

_HALVING_DOCUMENTS = 10


class Negation:
    """Each negated occurrence of a word, and of its ideographs, loses `turn` times its share of that term's value."""

    def __init__(self, strength: float, terms: Sequence[str], frequencies: np.ndarray) -> None:
        self._strength, self._frequencies = strength, frequencies
        self._columns = {term: column for column, term in enumerate(terms)}

    def turn(self, term: str) -> float:
        seen = int(self._frequencies[self._columns[term]]) if term in self._columns else 0
        return self._strength / (1 + seen / _HALVING_DOCUMENTS)

    def columns_negated_by(self, term: str) -> list[int]:
        if (word := negated_word(term)) is None:
            return []
        return [self._columns[part] for part in [word, *word * (len(word) > 1)] if part in self._columns]

    def turned(self, rows: SparseRows, counts: np.ndarray, counted: TermCounts) -> SparseRows:
        """`rows` are the vectors of `counted`, and `counts` what each of their values was made from."""
        owners, entries, columns = counted.linked(NEGATOR_INITIALS, self.columns_negated_by)
        negating, which = np.unique(counted.indices[entries], return_inverse=True)
        turns = np.array(list(map(self.turn, counted.terms.take(negating).strings())))[which] * counted.data[entries]
        keys, which = np.unique(owners * len(self._columns) + columns, return_inverse=True)
        own = np.repeat(np.arange(len(rows.indptr) - 1) * len(self._columns), np.diff(rows.indptr)) + rows.indices
        hit = np.flatnonzero(np.append(keys, -1)[places := np.searchsorted(keys, own)] == own)
        values = rows.data.copy()
        values[hit] *= 1 - np.bincount(which, turns, len(keys))[places[hit]] / counts[hit]
        return rows._replace(data=values)
