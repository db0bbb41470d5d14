"""What a term is: a word, a phrase of two words with a space between them, or a gram of characters.

Many terms are packed into a few arrays, since strings and dictionaries would take most of the time of counting.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from textfs.text.normalization import code_points

# Text is lower-cased, so no word can start like these. The terms of the user's rules are counted under the second.
CHARACTER_PREFIX = "CHAR:"
SOUGHT_PREFIX = "RULE: "
TERM_END = "\u3000"  # which no normalised text holds
IDEOGRAPH = re.compile(r"[\u3400-\u9fff\U00020000-\U0003ffff]")

_BASE = 0x9E3779B97F4A7C15
_MOST_REMEMBERED = 2**18
_MOST_SLOT_BITS = 18  # a table that stays in the processor's cache


class Memo(dict[str, Any]):
    """A function's results for terms. Through `map`, looking them up is several times faster than an `lru_cache`."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self._function = function

    def __missing__(self, term: str) -> Any:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[term] = value = self._function(term)
        return value


def unprefixed(term: str) -> str:
    return term.removeprefix(CHARACTER_PREFIX).removeprefix(SOUGHT_PREFIX)


def spelling(term: str) -> str:
    """The characters of a term, as they stand in a Chinese text."""
    return unprefixed(term).replace(" ", "")


def is_word(term: str) -> bool:
    """Single characters and phrases say little about where a text is from."""
    return len(term) > 1 and " " not in term and CHARACTER_PREFIX not in term


def term_kind(term: str, features: str) -> str:
    """Among readable terms, a single ideograph counts wherever it stands, and needs no prefix: it is never a word."""
    if term.startswith(CHARACTER_PREFIX) or (features == "readable" and IDEOGRAPH.fullmatch(term)):
        return "chars"
    return "phrase" if " " in term else "word"


def described(term: str, features: str) -> dict[str, str]:
    return {"term": unprefixed(term), "kind": term_kind(term, features)}


def code_of(term: str) -> int:
    """Its entry of `Terms.codes`. Models store such codes, so the formula cannot change.

    >>> code_of("房间") == Terms.of(["房间"]).codes.item()
    True
    """
    code = 0
    for character in reversed(term):
        code = (code * _BASE + ord(character)) % 2**64
    return code


def _bounds(lengths: np.ndarray) -> np.ndarray:
    return np.cumulative_sum(lengths, include_initial=True)


def ranges(starts: np.ndarray | int, lengths: np.ndarray) -> np.ndarray:
    """The numbers of all these ranges, in one array.

    >>> ranges(np.array([7, 2]), np.array([2, 3]))
    array([7, 8, 2, 3, 4])
    """
    bounds = _bounds(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


@dataclass(frozen=True)
class Terms:
    """Term i is `points[bounds[i] : bounds[i + 1]]`, and is told from others by `codes[i]`, a 64-bit hash of that.

    Among ten million terms, the chance that any two share a code is about one in 300,000.

    >>> terms, places = Terms.of(["房间", "不 满意", "房间"]).distinct()
    >>> len(terms), terms.take(places).strings()
    (2, ['房间', '不 满意', '房间'])
    """

    points: np.ndarray
    bounds: np.ndarray
    codes: np.ndarray

    @staticmethod
    def of(strings: Collection[str]) -> "Terms":
        return _coded(code_points("".join(strings)), _bounds(np.fromiter(map(len, strings), np.intp)))

    @staticmethod
    def listed(text: str) -> tuple["Terms", np.ndarray]:
        """As `distinct`, for a text in which `TERM_END` follows each term."""
        points, end = code_points(text), ord(TERM_END)
        ended, places = _coded(points, np.r_[0, np.flatnonzero(points == end) + 1]).distinct()
        return _coded(ended.points[ended.points != end], _bounds(ended.lengths - 1)), places

    @staticmethod
    def chained(parts: Iterable["Terms"]) -> "Terms":
        columns = zip(*((part.points, part.lengths, part.codes) for part in parts), strict=True)
        points, lengths, codes = map(np.concatenate, columns)
        return Terms(points, _bounds(lengths), codes)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def initials(self) -> np.ndarray:
        return self.points.take(self.bounds[:-1])

    def strings(self) -> list[str]:
        ended = np.insert(self.points, self.bounds[1:], ord(TERM_END))
        return ended.tobytes().decode("utf-32-le", "surrogatepass").split(TERM_END)[:-1]

    def sorted(self) -> tuple[np.ndarray, np.ndarray]:
        """The strings in order, and the place of each. Sorting by three characters first leaves Python little to do."""
        keys = np.zeros(len(self), np.int64)
        for offset in range(3):
            keys = keys << 21 | self.points.take(self.bounds[:-1] + offset, mode="clip") * (self.lengths > offset)
        rough = np.argsort(keys)
        strings = np.array(self.take(rough).strings(), object)
        order = np.argsort(strings, stable=True)
        return strings[order], rough[order]

    def take(self, places: np.ndarray) -> "Terms":
        starts = self.bounds.take(places)
        lengths = self.bounds.take(places + 1) - starts
        return Terms(self.points.take(ranges(starts, lengths)), _bounds(lengths), self.codes.take(places))

    def paired(self, first: np.ndarray, second: np.ndarray) -> "Terms":
        """The terms at those places, joined by a space."""
        places = np.column_stack([first, np.full_like(first, len(self)), second])
        parts = Terms.chained([self, Terms.of(" ")]).take(places.ravel())
        return _coded(parts.points, parts.bounds[::3])

    def distinct(self) -> tuple["Terms", np.ndarray]:
        """Each term once, and the place among those of each of ours."""
        kept, places = numbered(self.codes)
        return self.take(kept), places


def _coded(points: np.ndarray, bounds: np.ndarray) -> Terms:
    """A code is a polynomial in the term's code points."""
    lengths = np.diff(bounds)
    powers = np.uint64(_BASE) ** np.arange(lengths.max(initial=0), dtype=np.uint64)
    return Terms(points, bounds, np.diff(_bounds(powers.take(ranges(0, lengths)) * points).take(bounds)))


def are_ordered(terms: Terms) -> np.ndarray:
    """Which are phrases or grams with the prefix."""
    found = terms.initials == ord(CHARACTER_PREFIX[0])
    found[np.searchsorted(terms.bounds, np.flatnonzero(terms.points == ord(" ")), "right") - 1] = True
    return found


def are_words(terms: Terms) -> np.ndarray:
    """`is_word` for each."""
    return (terms.lengths > 1) & ~are_ordered(terms)


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where one of each distinct key stands, and each key's number among those. It is sooner than sorting them."""
    bits = min(len(keys).bit_length() + 1, _MOST_SLOT_BITS)
    slots = (keys * _BASE >> (64 - bits)).view(np.int64)
    table = np.full(2**bits, -1, np.int32)
    table[slots] = np.arange(len(keys), dtype=np.int32)
    filled = np.flatnonzero(table >= 0)
    kept = table[filled]
    table[filled] = np.arange(len(filled))
    numbers = table.take(slots).astype(np.intp)
    displaced = np.flatnonzero(keys.take(kept).take(numbers) != keys)
    _, first, which = np.unique(keys[displaced], return_index=True, return_inverse=True)
    numbers[displaced] = len(kept) + which
    return np.r_[kept, displaced[first]], numbers


class TermIndex:
    """Numbers terms in the order in which they were added.

    >>> TermIndex(["好", "房间"]).find(Terms.of(["房间", "房"]))
    array([ 1, -1], dtype=int32)
    """

    def __init__(self, strings: Collection[str] = ()) -> None:
        self._codes, self._numbers = np.array([2**64 - 1], np.uint64), np.array([-1], np.int32)
        self.add(Terms.of(strings).codes)

    def add(self, codes: np.ndarray) -> np.ndarray:
        """The numbers of the terms with these codes, which must be new."""
        order, numbers = np.argsort(codes), np.arange(len(codes)) + len(self._codes) - 1
        places = np.searchsorted(self._codes, codes[order])
        self._codes = np.insert(self._codes, places, codes[order])
        self._numbers = np.insert(self._numbers, places, numbers[order])
        return numbers

    def find(self, terms: Terms) -> np.ndarray:
        """The number of each, or -1."""
        order = np.argsort(terms.codes)
        places = np.empty_like(order)
        places[order] = np.searchsorted(self._codes, terms.codes[order])  # several times sooner in order
        return np.where(self._codes[places] == terms.codes, self._numbers[places], -1)
