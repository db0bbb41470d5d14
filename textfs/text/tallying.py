"""The terms of many texts at once. Tokens become numbers as soon as they are cut, and arrays do the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from textfs.text.analyzer import ASCII, HEADS, NEGATES, PAIRS, SPLITS, TERM, Analyzer

_PASSAGE = 2**18  # characters at a time, which bounds the memory that a huge document takes
# A key holds a row above a term's number. That of a phrase is those of its two words.
_TERM_BITS, _WORD_BITS = np.uint64(48), np.uint64(24)
_TERM_MASK, _WORD_MASK = np.uint64(2**48 - 1), np.uint64(2**24 - 1)

Tally = tuple[np.ndarray, np.ndarray]  # keys and their counts
_Passage = tuple[int, str, bool]  # its row, its text, and whether it takes every phrase


class TermCounts(NamedTuple):
    """A CSR matrix (texts, terms). None of the terms from `words` on is a word."""

    terms: list[str]
    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray
    words: int


def _passages(body: str) -> Iterator[str]:
    """Cut, if need be, where no term can span."""
    start = 0
    while len(body) - start > _PASSAGE:
        ends = (body.rfind(mark, start + _PASSAGE // 2, start + _PASSAGE) + 1 for mark in "\n 。,")
        yield body[start : (start := next(filter(None, ends), start + _PASSAGE))]
    yield body[start:]


def _tally(rows: np.ndarray, numbers: np.ndarray) -> Tally:
    return np.unique(rows.astype(np.uint64) << _TERM_BITS | numbers.astype(np.uint64), return_counts=True)


def _joined(tallies: list[Tally]) -> Tally:
    keys, counts = zip(*tallies, strict=True)
    return np.concatenate(keys), np.concatenate(counts)


class _Counter:
    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer
        self.numbers: defaultdict[str, int] = defaultdict()
        self.numbers.default_factory = self.numbers.__len__
        self.tokens: list[str] = []
        self.kinds = np.empty(0, np.uint8)
        self.words, self.phrases, self.grams = list[Tally](), list[Tally](), list[Tally]()

    def numbered(self, tokens: list[str]) -> np.ndarray:
        numbers = np.fromiter(map(self.numbers.__getitem__, tokens), np.intp, len(tokens))
        self._learn_new_tokens()
        return numbers

    def _learn_new_tokens(self) -> None:
        new = list(islice(reversed(self.numbers), len(self.numbers) - len(self.tokens)))[::-1]
        self.tokens += new
        self.kinds = np.concatenate([self.kinds, np.fromiter(map(self.analyzer.kind_of, new), np.uint8, len(new))])

    def add(self, passages: list[_Passage]) -> None:
        rows, texts, take_every = zip(*passages, strict=True)
        row_of, (owners, words) = np.array(rows), self._cut(texts)
        kinds = self.kinds[words]
        is_term = kinds & TERM > 0
        self.words.append(_tally(row_of[owners[is_term]], words[is_term]))
        first, second = self._pairs(words, kinds, owners, np.array(take_every))
        self.phrases.append(_tally(row_of[owners[first]], words[first] << int(_WORD_BITS) | words[second]))
        parts = list(map(self.analyzer.without_banned, texts))
        starts, grams = self.analyzer.character_grams("\n".join(parts))
        self.grams.append(_tally(np.repeat(row_of, [len(part) + 1 for part in parts])[starts], grams))

    def _cut(self, texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """For each word in order, which text it is in and its number."""
        (cut, pieces), number_of = self.analyzer.segmenter, self.numbers.__getitem__
        numbers, ends = list[int](), [0]
        for text in texts:
            numbers += map(number_of, cut(text))
            ends.append(len(numbers))
        words, owners = np.fromiter(numbers, np.intp, len(numbers)), np.repeat(np.arange(len(ends) - 1), np.diff(ends))
        self._learn_new_tokens()
        if len(joined := np.flatnonzero(self.kinds[words] >= SPLITS)):
            splits = [pieces(self.tokens[word]) or [] for word in words[joined].tolist()]
            lengths = np.ones(len(words), np.intp)
            lengths[joined] = list(map(len, splits))
            words, owners = np.repeat(words, lengths), np.repeat(owners, lengths)
            words[np.repeat(lengths > 1, lengths)] = self.numbered([piece for split in splits for piece in split])
        return owners, words

    def _pairs(
        self, words: np.ndarray, kinds: np.ndarray, owners: np.ndarray, take_every: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places of the first and second word of each phrase, by the rules of `Analyzer.terms`."""
        starts = (kinds & PAIRS > 0) & (take_every[owners] | (kinds & NEGATES > 0))
        first = np.flatnonzero((starts | (kinds & HEADS > 0))[:-1] & (owners[1:] == owners[:-1]))
        third = np.minimum(first + 2, len(words) - 1)
        is_english = (kinds[first] & kinds[third] & ASCII > 0) & (owners[third] == owners[first])
        second = np.where(is_english & (words[first + 1] == self.numbers.get(" ", -1)), third, first + 1)
        is_phrase = starts[first] & (kinds[second] & PAIRS > 0)
        for place in np.flatnonzero(~is_phrase & (kinds[first] & HEADS > 0)):
            phrase = f"{self.tokens[words[first[place]]]} {self.tokens[words[second[place]]]}"
            is_phrase[place] = phrase in self.analyzer.forced
        return first[is_phrase], second[is_phrase]

    def entries(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Rows, places in `tokens` and counts: of the words, the phrases and the grams."""
        keys, counts = _joined(self.words)
        yield keys >> _TERM_BITS, (keys & _TERM_MASK).astype(np.intp), counts
        for tallies in (self.phrases, self.grams):
            keys, counts = _joined(tallies)
            distinct, which = np.unique(keys & _TERM_MASK, return_inverse=True)
            if tallies is self.grams:
                is_term: list | None = list(
                    map(self.analyzer.is_gram_term, terms := self.analyzer.gram_terms(distinct))
                )
            else:
                halves = (
                    map(self.tokens.__getitem__, half.tolist())
                    for half in (distinct >> _WORD_BITS, distinct & _WORD_MASK)
                )
                is_term = self.analyzer.phrase_terms(terms := list(map(" ".join, zip(*halves, strict=True))))
            kept = slice(None) if is_term is None else np.array(is_term, bool)[which]
            yield keys[kept] >> _TERM_BITS, self.appended(terms)[which[kept]], counts[kept]

    def appended(self, terms: list[str]) -> np.ndarray:
        """Numbers for distinct terms. None is a counted token too, unless the user's dictionary has it."""
        numbers = np.arange(len(self.tokens), len(self.tokens) + len(terms))
        self.tokens += terms
        if self.analyzer.settings.user_words:
            numbers[:] = list(map(self.numbers.get, terms, numbers.tolist()))
        return numbers


def count_terms(bodies: Iterable[str], analyzer: Analyzer, *, in_order: bool = False) -> TermCounts:
    """Of a batch of texts, under 65,536, that `Analyzer.body` gave. With `in_order`, the terms are sorted."""
    counter, waiting, size, literals = _Counter(analyzer), list[_Passage](), 0, list[tuple[int, str, int]]()
    for row, body in enumerate(bodies):
        every = analyzer.takes_every_phrase(body)
        for text in _passages(body) if len(body) > _PASSAGE else (body,):
            if size + len(text) > _PASSAGE and waiting:
                counter.add(waiting)
                waiting, size = [], 0
            waiting.append((row, text, every))
            size += len(text)
        if analyzer.forced:
            literals += [(row, *each) for each in analyzer.literal_counts(body).items()]
    counter.add(waiting)
    entries = []
    if literals:
        places, terms, times = zip(*literals, strict=True)
        entries.append((np.array(places, np.uint64), counter.numbered(list(terms)), np.array(times)))
    words = len(counter.tokens)
    rows, numbers, counts = (np.concatenate(each) for each in zip(*entries, *counter.entries(), strict=True))
    counter.numbers.default_factory = None  # it refers to itself, which would keep it alive

    is_used = np.bincount(numbers, minlength=len(counter.tokens)) > 0
    used, columns = list(compress(counter.tokens, is_used.tolist())), np.cumsum(is_used) - 1
    words = len(used) if in_order else int(np.count_nonzero(is_used[:words]))
    if in_order:
        by_term = sorted(range(len(used)), key=used.__getitem__)
        used, columns = list(map(used.__getitem__, by_term)), np.argsort(by_term)[columns] if used else columns
    keys = rows.astype(np.intp) << 32 | columns[numbers]
    keys, counts = keys[order := np.argsort(keys)], counts[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, counts = keys[firsts], np.add.reduceat(counts, firsts)
    indptr = np.searchsorted(keys, np.arange(waiting[-1][0] + 2) << 32)
    return TermCounts(used, indptr, (keys & (2**32 - 1)).astype(np.int32), counts.astype(np.int32), words)
