"""Many terms in a few arrays. Python's strings and dictionaries would take most of the time of counting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

TERM_END = "\u3000"  # which no normalised text holds
_BASE = 0x9E3779B97F4A7C15
_BLOCK = 2**13  # terms
_MOST_SLOT_BITS = 18  # a table that stays in the processor's cache


@cache
def _powers(bits: int) -> np.ndarray:
    """The first 2**bits powers of the base, and those of its inverse."""
    factors = np.array([[_BASE], [pow(_BASE, -1, 2**64)]], np.uint64).repeat(2**bits, axis=1)
    factors[:, 0] = 1
    return np.cumprod(factors, axis=1, out=factors)


def _points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _bounds(lengths: np.ndarray) -> np.ndarray:
    bounds = np.zeros(len(lengths) + 1, np.intp)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def code_of(term: str) -> int:
    """Its entry of `Terms.codes`. Models store such codes, so the formula cannot change.

    >>> code_of("房间") == Terms.of(["房间"]).codes.item()
    True
    """
    code = 0
    for character in reversed(term):
        code = (code * _BASE + ord(character)) % 2**64
    return code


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

    @classmethod
    def of(cls, strings: Collection[str]) -> "Terms":
        return cls.between(_points("".join(strings)), _bounds(np.fromiter(map(len, strings), np.intp, len(strings))))

    @classmethod
    def listed(cls, text: str) -> tuple["Terms", np.ndarray]:
        """As `distinct`, for a text in which `TERM_END` follows each term."""
        points, end = _points(text), ord(TERM_END)
        ended, places = cls.between(points, np.r_[0, np.flatnonzero(points == end) + 1]).distinct()
        return cls.between(ended.points[ended.points != end], ended.bounds - np.arange(len(ended) + 1)), places

    @classmethod
    def between(cls, points: np.ndarray, bounds: np.ndarray) -> "Terms":
        """A code is a polynomial in the term's code points, so one running sum gives them all."""
        codes = np.empty(len(bounds) - 1, np.uint64)
        for start in range(0, len(codes), _BLOCK):
            own = bounds[start : start + _BLOCK + 1] - bounds[start]
            powers, inverses = _powers(int(size := own[-1]).bit_length())
            sums = np.zeros(size + 1, np.uint64)
            np.multiply(points[bounds[start] : bounds[start] + size], powers[:size], out=sums[1:])
            np.cumsum(sums, out=sums)
            codes[start : start + _BLOCK] = np.diff(sums.take(own)) * inverses.take(own[:-1])
        return cls(points, bounds, codes)

    @classmethod
    def chained(cls, parts: Sequence["Terms"]) -> "Terms":
        points, lengths, codes = zip(*((part.points, part.lengths, part.codes) for part in parts), strict=True)
        return cls(np.concatenate(points), _bounds(np.concatenate(lengths)), np.concatenate(codes))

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
        strings = self.take(rough := np.argsort(keys)).strings()
        order = np.array(sorted(range(len(strings)), key=strings.__getitem__), np.intp)
        return np.array(strings, dtype=object)[order], rough[order]

    def take(self, places: np.ndarray) -> "Terms":
        starts = self.bounds.take(places)
        bounds = _bounds(lengths := self.bounds[1:].take(places) - starts)
        points = self.points.take(np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1]))
        return Terms(points, bounds, self.codes.take(places))

    def paired(self, first: np.ndarray, second: np.ndarray) -> "Terms":
        """The terms at those places, joined by a space."""
        places = np.column_stack([first, np.full(len(first), len(self)), second])
        parts = Terms.chained([self, Terms.of(" ")]).take(places.ravel())
        return Terms.between(parts.points, parts.bounds[::3])

    def distinct(self) -> tuple["Terms", np.ndarray]:
        """Each term once, and the place among those of each of ours."""
        kept, places = numbered(self.codes)
        return self.take(kept), places


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where one of each distinct key stands, and each key's number among those. It is sooner than sorting them."""
    bits = min(len(keys).bit_length() + 1, _MOST_SLOT_BITS)
    slots = keys * np.uint64(_BASE)
    slots = np.right_shift(slots, np.uint64(64 - bits), out=slots).view(np.int64)
    table = np.full(2**bits, -1, np.int32)
    table[slots] = np.arange(len(keys), dtype=np.int32)
    kept = table[filled := np.flatnonzero(table >= 0)]
    table[filled] = np.arange(len(filled))
    numbers = table.take(slots).astype(np.intp)
    displaced = np.flatnonzero(keys.take(kept).take(numbers) != keys)
    _, first, which = np.unique(keys[displaced], return_index=True, return_inverse=True)
    numbers[displaced] = len(kept) + which
    return np.concatenate([kept, displaced[first]]), numbers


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
        order, numbers = np.argsort(codes), np.arange(len(codes), dtype=np.int32) + (len(self._codes) - 1)
        places = np.searchsorted(self._codes, codes[order])
        self._codes = np.insert(self._codes, places, codes[order])
        self._numbers = np.insert(self._numbers, places, numbers[order])
        return numbers

    def find(self, terms: Terms) -> np.ndarray:
        """The number of each, or -1."""
        places, order = np.empty(len(terms), np.intp), np.argsort(terms.codes)
        places[order] = np.searchsorted(self._codes, terms.codes[order])  # several times sooner in order
        return np.where(self._codes[places] == terms.codes, self._numbers[places], np.int32(-1))
