"""The terms of many texts at once. Tokens become numbers as soon as they are cut, and arrays do the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.text.analyzer import Analyzer, is_ideograph
from textfs.text.kinds import ASCII, HEADS, HIDDEN, JOINED, NEGATED, NEGATES, PAIRS, SKIPPED, SPACE, SPLITS, TERM
from textfs.text.negation import MOST_DEGREES, negate_all
from textfs.text.normalizing import code_points
from textfs.text.packing import Terms, numbered
from textfs.text.seeking import SOUGHT_PREFIX
from textfs.text.segmenting import TEXT_END

if TYPE_CHECKING:
    from textfs.text.counting import CountedCorpus

_PASSAGE = 2**18  # characters
_PASSAGES_AT_ONCE = 4  # which bounds the memory that a huge document takes


class TermCounts(NamedTuple):
    """A CSR matrix (texts, terms)."""

    terms: Terms
    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray

    def linked(self, initials: str, links: Callable[[str], Sequence[int]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`links` gives numbers for a term of these initials. For each in a text: the row, the entry, and it."""
        places = np.flatnonzero(np.isin(self.terms.initials, code_points(initials)))
        lists, sizes = list(map(links, self.terms.take(places).strings())), np.zeros(len(self.terms), np.intp)
        sizes[places] = list(map(len, lists))
        entries = np.flatnonzero((sizes > 0).take(self.indices))
        times = sizes[held := self.indices[entries]]
        which = np.repeat(np.cumsum(sizes)[held] - np.cumsum(times), times) + np.arange(times.sum())
        entries, numbers = np.repeat(entries, times), np.fromiter(chain.from_iterable(lists), np.intp)
        return np.searchsorted(self.indptr, entries, "right") - 1, entries, numbers[which]


def term_counts(corpus: "CountedCorpus") -> TermCounts:
    """A corpus as a model takes a batch."""
    return TermCounts(Terms.of(corpus.terms.tolist()), corpus.counts.indptr, corpus.counts.indices, corpus.counts.data)


class _Found(NamedTuple):
    """For each occurrence, its row and its place in `terms`, where a term may stand more than once."""

    terms: Terms
    rows: np.ndarray
    places: np.ndarray


def _passages(body: str) -> Iterator[str]:
    """Cut, if need be, where no term can span."""
    start = 0
    while len(body) - start > _PASSAGE:
        ends = (body.rfind(mark, start + _PASSAGE // 2, start + _PASSAGE) + 1 for mark in "\n 。,")
        yield body[start : (start := next(filter(None, ends), start + _PASSAGE))]
    yield body[start:]


def _tokens(texts: Sequence[str], analyzer: Analyzer) -> tuple[Terms, np.ndarray, np.ndarray]:
    """A table of tokens, their kinds, and the texts as places in that table."""
    table, words = Terms.listed(analyzer.segmenter.cut_all(texts))
    kinds = analyzer.kinds(table)
    if len(joined := np.flatnonzero(kinds.take(words) == SPLITS)):
        splits = [analyzer.segmenter.pieces(token) or [] for token in table.take(words[joined]).strings()]
        pieces, lengths = Terms.of([piece for split in splits for piece in split]), list(map(len, splits))
        words = np.insert(words, np.repeat(joined, lengths), np.arange(len(pieces)) + len(table))
        table, kinds = Terms.chained([table, pieces]), np.concatenate([kinds, analyzer.kinds(pieces)])
        words = words[kinds.take(words) != SPLITS]
    return table, kinds, words


def _phrases(
    table: Terms, kinds: np.ndarray, words: np.ndarray, take_every: np.ndarray, analyzer: Analyzer
) -> tuple[Terms, np.ndarray]:
    """Each phrase and where it starts, by the rules of `Analyzer.terms`. The other arrays follow `words`."""
    starts = (kinds & PAIRS > 0) & (take_every | (kinds & NEGATES > 0))
    first = np.flatnonzero(starts | (kinds & HEADS > 0))
    is_english = kinds[first] & kinds.take(first + 2, mode="clip") & ASCII > 0
    second = first + 1 + (is_english & (kinds[first + 1] & SPACE > 0))
    for _ in range(MOST_DEGREES):
        second += kinds[second] == SKIPPED
    is_phrase = starts[first] & (kinds[second] & (PAIRS | NEGATED) > 0)
    if len(headed := np.flatnonzero(~is_phrase & (kinds[first] & HEADS > 0))):
        spelled = table.paired(words[first[headed]], words[second[headed]]).strings()
        is_phrase[headed] = list(map(analyzer.forced.__contains__, spelled))
    phrases, first = table.paired(words[first[is_phrase]], words[second[is_phrase]]), first[is_phrase]
    if analyzer.is_steered:
        counted = np.flatnonzero(list(map(analyzer.is_phrase_term, phrases.strings())))
        return phrases.take(counted), first[counted]
    return phrases, first


def _among(terms: Terms, is_term: np.ndarray, rows: np.ndarray, places: np.ndarray) -> _Found:
    places = np.where(is_term, np.cumsum(is_term, dtype=np.int32) - 1, np.int32(-1)).take(places)
    counted = np.flatnonzero(places >= 0)
    return _Found(terms.take(np.flatnonzero(is_term)), rows.take(counted), places.take(counted))


def _hidden_places(texts: list[str], table: Terms, kinds: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Where the ideographs that negation hides stand in the joined texts. The tokens hold them in the same order."""
    sizes = np.add.reduceat(is_ideograph(table.points), table.bounds[:-1], dtype=np.int32).take(words)
    tokens = np.flatnonzero(kinds >= JOINED)
    ends, lengths = np.cumsum(sizes)[tokens], sizes[tokens] - (kinds[tokens] & HIDDEN == 0)
    numbers = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    return np.flatnonzero(is_ideograph(code_points("\n".join(texts))))[numbers]


def _found(texts: list[str], rows: np.ndarray, take_every: np.ndarray, analyzer: Analyzer) -> list[_Found]:
    """The words, the phrases and the grams."""
    table, listed_kinds, words = _tokens(texts, analyzer)
    kinds = listed_kinds.take(words)
    negate_all(kinds)
    sizes = np.diff(np.flatnonzero((table.initials == ord(TEXT_END)).take(words)), prepend=-1)
    owners = np.repeat(rows, sizes)
    phrases, starts = _phrases(table, kinds, words, np.repeat(take_every, sizes), analyzer)
    places, grams = analyzer.character_grams("\n".join(map(analyzer.without_banned, texts)))
    if analyzer.hides_negated:
        is_shown = np.isin(places, _hidden_places(texts, table, kinds, words), invert=True, kind="table")
        places, grams = places[is_shown], grams[is_shown]
    counted = np.flatnonzero(kinds & TERM)
    owners_of_words, words = owners.take(counted), words.take(counted)
    kept, grams_at = numbered(grams)
    spelled, gram_owners = analyzer.gram_terms(grams[kept]), np.repeat(rows, np.fromiter(map(len, texts), int) + 1)
    is_term = np.fromiter(map(analyzer.is_gram_term, spelled), bool, len(spelled))
    return [
        _among(table, np.bincount(words, minlength=len(table)) > 0, owners_of_words, words),
        _Found(phrases, owners[starts], np.arange(len(starts))),
        _among(Terms.of(spelled), is_term, gram_owners.take(places), grams_at),
    ]


def _sought(bodies: Sequence[str], analyzer: Analyzer) -> _Found:
    rows, numbers = analyzer.seeker.in_texts(bodies)
    found, places = np.unique(numbers, return_inverse=True)
    return _Found(Terms.of([SOUGHT_PREFIX + analyzer.seeker.terms[number] for number in found.tolist()]), rows, places)


def _tally(parts: Sequence[_Found], counts: np.ndarray | None = None) -> tuple[_Found, np.ndarray]:
    """Each row's terms once, in order, and how often they occur. `counts` has that for each entry of the parts."""
    terms, columns = Terms.chained([part.terms for part in parts]).distinct()
    bits, last_row = len(terms).bit_length(), max(int(part.rows.max(initial=0)) for part in parts)
    columns = columns.astype(np.int32 if bits + last_row.bit_length() < 32 else np.int64)  # half as long to sort
    own_columns = np.split(columns, np.cumsum([len(part.terms) for part in parts[:-1]], dtype=int))
    keys = np.concatenate(
        [
            part.rows.astype(own.dtype, copy=False) << bits | own.take(part.places)
            for part, own in zip(parts, own_columns, strict=True)
        ]
    )
    if counts is None:
        keys, counts = np.unique(keys, return_counts=True)
    else:
        keys, which = np.unique(keys, return_inverse=True)
        counts = np.bincount(which, counts)
    return _Found(terms, keys >> bits, keys & (2**bits - 1)), counts


def count_terms(bodies: Iterable[str], analyzer: Analyzer) -> TermCounts:
    """Of a batch of texts that `Analyzer.body` gave."""
    tallies, literals = list[tuple[_Found, np.ndarray]](), list[tuple[int, str, int]]()
    texts, rows, take_every, size = list[str](), list[int](), list[bool](), 0
    bodies = list(bodies)
    sought = [_sought(bodies, analyzer)] if analyzer.seeker.terms else []

    def tally_waiting() -> None:
        tallies.append(_tally([*_found(texts, np.array(rows, np.int32), np.array(take_every), analyzer), *sought]))
        sought.clear()

    for row, body in enumerate(bodies):
        anonymous = analyzer.anonymous(body)
        for text in _passages(anonymous) if len(body) > _PASSAGE else (anonymous,):
            if size + len(text) > _PASSAGES_AT_ONCE * _PASSAGE:
                tally_waiting()
                texts, rows, take_every, size = [], [], [], 0
            texts.append(text)
            rows.append(row)
            take_every.append(analyzer.takes_every_phrase(body))
            size += len(text)
        if analyzer.forced:
            literals += [(row, *each) for each in analyzer.literal_counts(body).items()]
    tally_waiting()
    if literals:
        owners, terms, times = zip(*literals, strict=True)
        tallies.append((_Found(Terms.of(terms), np.array(owners), np.arange(len(terms))), np.array(times)))
    parts, each = zip(*tallies, strict=True)
    found, counts = _tally(parts, np.concatenate(each)) if len(tallies) > 1 else tallies[0]
    indptr = np.searchsorted(found.rows, np.arange(rows[-1] + 2, dtype=found.rows.dtype))
    return TermCounts(found.terms, indptr, found.places.astype(np.int32), counts.astype(np.int32))
