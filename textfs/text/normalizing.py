"""One spelling for text that looks the same, and a fingerprint for texts that say the same."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

# Normalising sorts each run of combining marks in quadratic time, so it sees bounded pieces.
_PIECE = 1024
_LONGEST_CLUSTER = 32
_BASIC_PLANE = 0x10000
_BREAKING = re.compile("[\0\n\ud800-\udfff]")


def normalize(text: str) -> str:
    """NFKC and lower case, without NULs.

    >>> normalize("显卡ＧＰＵ２０２４")
    '显卡gpu2024'
    """
    if len(text) <= _PIECE and text.isprintable():  # no NUL or surrogate, then
        return _nfkc(text).lower()
    return "".join(map(_nfkc, _pieces(text))).lower()


def normalize_all(texts: Sequence[str]) -> list[str]:
    """`normalize` of each, in one call if all are short lines."""
    if texts and max(map(len, texts)) <= _PIECE and not _BREAKING.search("".join(texts)):
        return _nfkc("\n".join(texts)).lower().split("\n")
    return list(map(normalize, texts))


def _nfkc(text: str) -> str:
    """This is the definition of NFKC, and on Chinese it is four times faster than asking for NFKC by name."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text))


def _pieces(text: str) -> Iterator[str]:
    # Lone surrogates, as JSON and file names can hold, cannot be passed to the segmenter.
    text = text.replace("\0", "").encode("utf-16-le", errors="replace").decode("utf-16-le")
    start = 0
    while start < len(text):
        end = start + _PIECE
        while end < min(len(text), start + _PIECE + _LONGEST_CLUSTER) and continues(text[end]):
            end += 1
        yield text[start:end]
        start = end


def continues(character: str) -> bool:
    """Whether normalising can join it to the character before: a mark, or the vowel or ending of a Hangul syllable."""
    first = unicodedata.normalize("NFKD", character)[0]
    return first == "\0" or unicodedata.category(first).startswith("M") or "\u1160" <= first <= "\u11ff"


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), dtype="<u4")


@cache
def _word_table() -> np.ndarray:
    """Whether each code point is a word character. Past the basic plane, only the ideograph planes are."""
    basic = np.arange(_BASIC_PLANE, dtype="<u4").tobytes().decode("utf-32-le", errors="replace")
    table = np.zeros(0x110000, dtype=bool)
    table[code_points(re.sub(r"\W+", "", basic))] = True
    table[0x20000:0x40000] = True
    return table


def is_word_character(points: np.ndarray) -> np.ndarray:
    return _word_table().take(points)


def word_points(normalized: str) -> np.ndarray:
    """The code points of its word characters."""
    points = code_points(normalized)
    return points[is_word_character(points)]


def digest(data: bytes) -> int:
    """64 bits of SHA-256."""
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little")


def fingerprint(points: np.ndarray) -> int:
    """Equal for texts with the same `word_points`, whatever their spacing and punctuation.

    Models store these, so the definition must never change.
    """
    return digest(points.tobytes())


EMPTY_FINGERPRINT = digest(b"")
