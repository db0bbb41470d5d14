"""Bytes to text."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "big5")
_DEFAULT = "gb18030"
ASCII = bytes(range(128))

# Shown whole files, chardet misjudges a few in a thousand of Fudan's.
# Only bytes outside ASCII tell the candidates apart. Sixty characters settle it; more cost time and meet more damage.
EVIDENCE_BYTES = 128
# GB18030 and Big5 characters may end in an ASCII digit or letter.
_RUN = re.compile(rb"(?:[\x80-\xff]++[\x30-\x7e]?)++")
_REPEATED_PAIR = re.compile(rb"([\x80-\xff]{2})\1++")
_UTF8_CHARACTER = re.compile(rb"[\xe1-\xec\xee\xef][\x80-\xbf]{2}")
# Big5 is valid GB18030, but comes out full of private characters.
GARBLED = re.compile("(?:[^\ue000-\uf8ff]{0,12}[\ue000-\uf8ff]){8}")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class Decoded(NamedTuple):
    text: str
    encoding: str
    damaged: bool


def _evidence(content: bytes) -> bytes:
    """The bytes to show chardet. NULs, English and repeats, such as rows of wide spaces, only mislead it."""
    if content.startswith(_BYTE_ORDER_MARKS):
        return content[:8]
    runs: dict[bytes, bytes] = {}
    for match in _RUN.finditer(content):
        run = _REPEATED_PAIR.sub(rb"\1", match[0])
        runs.setdefault(run.rstrip(ASCII), run)
        # A piece of a larger file may start inside a character, so the first run is shown only if it is needed.
        _, *later = runs.values()
        if sum(map(len, later)) >= EVIDENCE_BYTES:
            return _undamaged(later)
    return _undamaged(runs.values())


def _undamaged(runs: Iterable[bytes]) -> bytes:
    """One bad byte makes chardet rule UTF-8 out. So where its characters fill most of the bytes, it sees only those."""
    evidence = b" ".join(runs)[: 2 * EVIDENCE_BYTES]
    whole = b"".join(_UTF8_CHARACTER.findall(evidence))
    return whole if len(whole) > max(9, 0.7 * len(evidence.translate(None, ASCII))) else evidence


def find_encoding(content: bytes, named: str | None = None) -> tuple[str, str]:
    """The name to report, and the codec to use.

    What chardet calls Big5 has Hong Kong's characters. Those who name it mean Windows' version, with the euro.
    """
    name = codecs.lookup(named or _detected(content)).name
    if named:
        return name, "cp950" if name == "big5" else name
    return name.removesuffix("hkscs"), name


def _detected(content: bytes) -> str:
    import chardet  # not needed for --text or a named encoding

    found = chardet.detect(
        _evidence(content),
        max_bytes=EVIDENCE_BYTES,
        include_encodings=_CANDIDATES,
        no_match_encoding=_DEFAULT,
        empty_input_encoding="ascii",
        compat_names=False,
    )
    return found["encoding"] or _DEFAULT


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Decode a file. Bytes that are not valid become U+FFFD and mark it as damaged."""
    name, codec = find_encoding(content, encoding)
    text = content.decode(codec, errors="replace")
    # A file may also hold a properly encoded U+FFFD.
    damaged = "\ufffd" in text and len(content.decode(codec, errors="ignore")) < len(text)
    is_garbled = name == _DEFAULT and not encoding and bool(GARBLED.match(text))
    return Decoded(text.removeprefix("\ufeff"), name, damaged or is_garbled)
