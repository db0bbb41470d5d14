"""The terms of many texts at once, as `Analyzer.terms` finds them in one.

Tokens become numbers as soon as they are cut, and arrays do the rest.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from textfs.text.analyzer import (
    ASCII,
    DEGREE,
    DENIES,
    HEADS,
    HIDDEN,
    JOINED,
    MOST_DEGREES,
    NEGATED,
    NEGATES,
    PAIRS,
    SKIPPED,
    SPACE,
    SPLITS,
    TERM,
    Analyzer,
    is_ideograph,
)
from textfs.text.normalization import code_points
from textfs.text.segmentation import TEXT_END
from textfs.text.terms import Terms, numbered, ranges

PASSAGE_CHARACTERS = 2**18
_PASSAGES_AT_ONCE = 4  # which bounds the memory that a huge document takes


class TermCounts(NamedTuple):
    """A CSR matrix (texts, terms)."""

    terms: Terms
    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray

    def of_text(self, row: int) -> dict[str, int]:
        entries = slice(self.indptr[row], self.indptr[row + 1])
        return dict(zip(self.terms.take(self.indices[entries]).strings(), self.data[entries].tolist(), strict=True))

    def among(self, is_wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries of the terms that are marked, and the row of each."""
        entries = np.flatnonzero(is_wanted.take(self.indices))
        return entries, np.repeat(np.arange(len(self.indptr) - 1), np.diff(np.searchsorted(entries, self.indptr)))

    def starting_with(self, initials: str) -> Iterator[tuple[int, str, int]]:
        """The row, the term and the count, for each term that starts with one of these characters."""
        entries, rows = self.among(np.isin(self.terms.initials, code_points(initials)))
        terms = self.terms.take(self.indices[entries]).strings()
        return zip(rows.tolist(), terms, self.data[entries].tolist(), strict=True)


class _Occurrences(NamedTuple):
    """For each, its row and its place in `terms`, where a term may stand more than once or never occur."""

    terms: Terms
    rows: np.ndarray
    places: np.ndarray


def count_terms(bodies: Sequence[str], analyzer: Analyzer) -> TermCounts:
    """Of a batch of texts that `Analyzer.body` gave."""
    passages = list(map(_passages, map(analyzer.anonymous, bodies)))
    texts = list(chain.from_iterable(passages))
    rows = np.repeat(np.arange(len(bodies), dtype=np.int32), list(map(len, passages)))
    takes_every = np.fromiter(map(analyzer.takes_every_phrase, bodies), bool)[rows]
    turns = np.cumsum(list(map(len, texts))) // (_PASSAGES_AT_ONCE * PASSAGE_CHARACTERS)
    tallies, matched = [], _matched(bodies, analyzer)
    for start, end in pairwise([*np.unique(turns, return_index=True)[1], len(texts)]):
        tallies.append(_tally(_found(texts[start:end], rows[start:end], takes_every[start:end], analyzer) + matched))
        matched = []
    parts, each = zip(*tallies, strict=True)
    (terms, rows, places), counts = _tally(parts, np.concatenate(each)) if len(tallies) > 1 else tallies[0]
    occurs = np.bincount(places, minlength=len(terms)) > 0
    indptr = np.searchsorted(rows, np.arange(len(bodies) + 1, dtype=rows.dtype))
    indices = np.cumsum(occurs, dtype=np.int32).take(places) - 1
    return TermCounts(terms.take(np.flatnonzero(occurs)), indptr, indices, counts.astype(np.int32))


def _passages(body: str) -> list[str]:
    """Cut, if need be, where no term can span."""
    passages, start = [], 0
    while len(body) - start > PASSAGE_CHARACTERS:
        limit = start + PASSAGE_CHARACTERS
        ends = (body.rfind(mark, limit - PASSAGE_CHARACTERS // 2, limit) + 1 for mark in "\n 。,")
        end = next(filter(None, ends), limit)
        passages.append(body[start:end])
        start = end
    return [*passages, body[start:]]


def _matched(bodies: Sequence[str], analyzer: Analyzer) -> list[_Occurrences]:
    found = [(row, term) for row, body in enumerate(bodies) for term, _ in analyzer.matches(body)]
    rows = np.array([row for row, _ in found], int)
    return [_Occurrences(Terms.of([term for _, term in found]), rows, np.arange(len(rows)))]


def _found(texts: list[str], rows: np.ndarray, takes_every: np.ndarray, analyzer: Analyzer) -> list[_Occurrences]:
    """The words, the phrases and the grams."""
    table, words, kinds = _tokens(texts, analyzer)
    sizes = np.diff(np.flatnonzero((table.initials == ord(TEXT_END)).take(words)), prepend=-1)
    owners, counted = np.repeat(rows, sizes), np.flatnonzero(kinds & TERM)
    phrases, firsts = _phrases(table, words, kinds, np.repeat(takes_every, sizes), analyzer)
    starts, grams = analyzer.grams("\n".join(map(analyzer.without_banned, texts)))
    kept, places = numbered(grams)
    spelled = analyzer.gram_terms(grams[kept])
    is_counted = np.fromiter(map(analyzer.is_gram_term, spelled), bool).take(places)
    if analyzer.hides_negated:
        is_counted &= ~np.isin(starts, _hidden_places(texts, table, words, kinds), kind="table")
    gram_owners = np.repeat(rows, np.fromiter(map(len, texts), int) + 1).take(starts)
    return [
        _Occurrences(table, owners.take(counted), words.take(counted)),
        _Occurrences(phrases, owners[firsts], np.arange(len(firsts))),
        _Occurrences(Terms.of(spelled), gram_owners[is_counted], places[is_counted]),
    ]


def _tokens(texts: list[str], analyzer: Analyzer) -> tuple[Terms, np.ndarray, np.ndarray]:
    """A table of tokens, the texts as places in that table, and the kind at each of those places."""
    table, words = Terms.listed(analyzer.segmenter.cut_all(texts))
    kinds = analyzer.kinds(table)
    joined = np.flatnonzero(kinds.take(words) == SPLITS)
    if len(joined):
        splits = list(map(analyzer.segmenter.pieces, table.take(words[joined]).strings()))
        pieces = Terms.of([piece for split in splits for piece in split])
        words = np.insert(words, np.repeat(joined, list(map(len, splits))), np.arange(len(pieces)) + len(table))
        table, kinds = Terms.chained([table, pieces]), np.r_[kinds, analyzer.kinds(pieces)]
        words = words[kinds.take(words) != SPLITS]
    kinds = kinds.take(words)
    denied = np.flatnonzero(kinds & DENIES) + 1  # each text ends in a token of no kind
    for _ in range(MOST_DEGREES):
        is_degree = kinds[denied] & DEGREE > 0
        kinds[denied[is_degree]] = SKIPPED
        denied += is_degree
    denied = denied[kinds[denied] & DENIES == 0]
    kinds[denied] = np.where(kinds[denied] & PAIRS, HIDDEN | NEGATED, HIDDEN)
    return table, words, kinds


def _phrases(
    table: Terms, words: np.ndarray, kinds: np.ndarray, takes_every: np.ndarray, analyzer: Analyzer
) -> tuple[Terms, np.ndarray]:
    """Each phrase, and the place of its first word."""
    starts = (kinds & PAIRS > 0) & (takes_every | (kinds & NEGATES > 0))
    first = np.flatnonzero(starts | (kinds & HEADS > 0))
    is_english = kinds[first] & kinds.take(first + 2, mode="clip") & ASCII > 0
    second = first + 1 + (is_english & (kinds[first + 1] & SPACE > 0))
    for _ in range(MOST_DEGREES):
        second += kinds[second] == SKIPPED
    is_phrase = starts[first] & (kinds[second] & (PAIRS | NEGATED) > 0)
    if analyzer.is_steered:
        spelled = table.paired(words[first], words[second]).strings()
        is_phrase |= np.fromiter(map(analyzer.forced.__contains__, spelled), bool)
        is_phrase &= np.fromiter(map(analyzer.is_phrase_term, spelled), bool)
    first, second = first[is_phrase], second[is_phrase]
    return table.paired(words[first], words[second]), first


def _hidden_places(texts: list[str], table: Terms, words: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Where the ideographs that negation hides stand in the joined texts. The tokens hold them in the same order."""
    sizes = np.add.reduceat(is_ideograph(table.points), table.bounds[:-1], dtype=np.int32).take(words)
    tokens = np.flatnonzero(kinds >= JOINED)
    lengths = sizes[tokens] - (kinds[tokens] & HIDDEN == 0)
    numbers = ranges(np.cumsum(sizes)[tokens] - lengths, lengths)
    return np.flatnonzero(is_ideograph(code_points("\n".join(texts))))[numbers]


def _tally(parts: Sequence[_Occurrences], counts: Any = None) -> tuple[_Occurrences, np.ndarray]:
    """Each row's terms once, in order, and how often they occur. `counts` has that for each entry of the parts."""
    terms, columns = Terms.chained(part.terms for part in parts).distinct()
    bits, last_row = len(terms).bit_length(), max(int(part.rows.max(initial=0)) for part in parts)
    columns = columns.astype(np.int32 if bits + last_row.bit_length() < 32 else np.int64)  # half as long to sort
    each = []
    for part in parts:
        each.append(part.rows.astype(columns.dtype) << bits | columns.take(part.places))
        columns = columns[len(part.terms) :]
    if counts is None:
        keys, counts = np.unique(np.concatenate(each), return_counts=True)
    else:
        keys, which = np.unique(np.concatenate(each), return_inverse=True)
        counts = np.bincount(which, counts)
    return _Occurrences(terms, keys >> bits, keys & (2**bits - 1)), counts
