"""Negation in the models of format 3, which count a negated word and then turn it against what it says alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from textfs.text.negation import NEGATORS
from textfs.text.tallying import TermCounts
from textfs.text.weighting import SparseRows

NEGATOR_INITIALS = "".join(sorted({word[0] for word in NEGATORS}))
_HALVING_DOCUMENTS = 10


def negated_word(term: str) -> str | None:
    """The word that a term negates, if it does.

    >>> [negated_word(term) for term in ("不太 方便", "不香", "不太", "非常 好")]
    ['方便', '香', None, None]
    """
    head, _, word = term.partition(" ")
    if word:
        return word if head in NEGATORS else None
    return term[1:] if term[0] in "不没沒" and term not in NEGATORS else None


def negated_parts(term: str) -> list[str]:
    """The word that it negates, if any, and that word's ideographs."""
    return [word, *word * (len(word) > 1)] if (word := negated_word(term)) else []


class Negation:
    """Each negated occurrence of a word, and of its ideographs, loses `turn` times its share of that term's value.

    It turns rows over `terms`. `frequencies` has the number of training documents that hold each term of the model.
    """

    def __init__(self, strength: float, terms: Sequence[str], frequencies: Mapping[str, int]) -> None:
        self._strength, self._frequencies = strength, frequencies
        self._columns = {term: column for column, term in enumerate(terms)}

    def turn(self, term: str) -> float:
        return self._strength / (1 + self._frequencies.get(term, 0) / _HALVING_DOCUMENTS)

    def columns_negated_by(self, term: str) -> list[int]:
        return [self._columns[part] for part in negated_parts(term) if part in self._columns]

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
