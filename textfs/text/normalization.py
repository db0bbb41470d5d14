"""One spelling for text that looks the same, and a fingerprint for texts that say the same."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from opencc import OpenCC

from textfs.settings import TextSettings

_BEFORE_ZHU = "[显名原专编论土巨卓昭]"
AMBIGUOUS = {
    r"乾(?!\s{0,9}[隆坤])": "干",
    r"瞭(?!\s{0,9}望)": "了",
    rf"著(?<!{_BEFORE_ZHU}著)(?<!{_BEFORE_ZHU}\s著)(?<!{_BEFORE_ZHU}\r\n著)(?!\s{{0,9}}[名作称述书者])": "着",
}
"""Simplified script has these characters too, in the words that the patterns leave alone, even across a line end."""

EMOJI = "\u231a\u231b\u23e9-\u23f3\u2600-\u2775\u2794-\u27bf\u2b50\u2b55\U0001f300-\U0001faff"
"""The ranges of a character class."""

# Normalising sorts each run of combining marks in quadratic time, so it sees bounded pieces.
_PIECE = 1024
_LONGEST_CLUSTER = 32


def normalize(text: str) -> str:
    """NFKC and lower case, without NULs.

    >>> normalize("显卡ＧＰＵ２０２４")
    '显卡gpu2024'
    """
    if len(text) <= _PIECE and text.isprintable():  # no NUL or surrogate, then
        return _nfkc(text).lower()
    return "".join(map(_nfkc, _pieces(text))).lower()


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


def simplifier(settings: TextSettings) -> Callable[[str], str]:
    """Traditional script to simplified, a character for a character, so that every word keeps its place."""
    if not settings.simplify:
        return str
    if "opencc_phrases" in settings.legacy:
        return _opencc_simplifier("mainland_only" in settings.legacy)
    pairs = dict(re.findall("(.)(.)", settings.character_pairs))
    # On text that is simplified already, a search is many times quicker than `str.translate`.
    traditional = re.compile(f"[{re.escape(''.join(pairs))}]")

    def simplified(text: str) -> str:
        text = traditional.sub(lambda match: pairs[match[0]], text)
        for pattern, plain in AMBIGUOUS.items():
            if pattern[0] in text:
                text = re.sub(pattern, plain, text)
        return text

    return simplified


def _opencc_simplifier(is_mainland_only: bool) -> Callable[[str], str]:
    tables = OpenCC("t2s" if is_mainland_only else "hk2s"), OpenCC("s2t"), OpenCC("tw2s")
    convert, from_simplified, from_taiwan = (table.convert for table in tables)

    def simplified(text: str) -> str:
        text = "".join(map(convert, re.findall(r"(?s).{1,4096}[^\n。]{0,4096}", text)))  # bounded, and whole sentences
        if is_mainland_only or "著" not in text:
            return text
        # Taiwan writes 著 for 着. Its table would spoil simplified words such as 显著, so it is shown traditional ones.
        return re.sub(r"\w{0,3}著\w{0,3}", lambda near: from_taiwan(from_simplified(near[0])), text)

    return simplified


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


@cache
def word_characters(with_emoji: bool) -> np.ndarray:
    """Whether each code point is a word character. Past the basic plane, only the ideograph planes are."""
    table = np.zeros(0x110000, bool)
    table[code_points(re.sub(r"\W+", "", "".join(map(chr, range(0x10000)))))] = True
    table[0x20000:0x40000] = True
    if with_emoji:
        table[code_points(re.sub(f"[^{EMOJI}]+", "", "".join(map(chr, range(0x20000)))))] = True
    return table


def word_points(normalized: str, with_emoji: bool = True) -> np.ndarray:
    """The code points of its word characters."""
    points = code_points(normalized)
    return points[word_characters(with_emoji).take(points)]


def digest(data: bytes) -> int:
    """64 bits of SHA-256."""
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little")


def fingerprint(points: np.ndarray) -> int:
    """Equal for texts with the same `word_points`, whatever their spacing and punctuation.

    Models store these, so the definition must never change for a model.
    """
    return digest(points.tobytes())


EMPTY_FINGERPRINT = digest(b"")
