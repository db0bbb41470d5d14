"""Bytes to text."""

import codecs
import re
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
    size = 0
    for match in _RUN.finditer(content):
        run = _REPEATED_PAIR.sub(rb"\1", match[0])
        if (key := run.rstrip(ASCII)) not in runs:
            # A piece of a larger file may start inside a character, so the first run is shown only if it is needed.
            size += len(run) if runs else 0
            runs[key] = run
        if size >= EVIDENCE_BYTES:
            return _undamaged(b" ".join(list(runs.values())[1:]))
    return _undamaged(b" ".join(runs.values()))


def _undamaged(evidence: bytes) -> bytes:
    """One bad byte makes chardet rule UTF-8 out. So where its characters fill most of the bytes, it sees only those."""
    evidence = evidence[: 2 * EVIDENCE_BYTES]
    whole = b"".join(_UTF8_CHARACTER.findall(evidence))
    return whole if len(whole) > max(9, 0.7 * len(evidence.translate(None, ASCII))) else evidence


def detect_encoding(content: bytes) -> str:
    import chardet  # not needed for --text or a named encoding

    found = chardet.detect(
        _evidence(content),
        max_bytes=EVIDENCE_BYTES,
        include_encodings=_CANDIDATES,
        no_match_encoding=_DEFAULT,
        empty_input_encoding="ascii",
        compat_names=False,
    )
    name = codecs.lookup(found["encoding"] or _DEFAULT).name
    return "big5" if name == "big5hkscs" else name


def codec_for(encoding: str, is_named: bool) -> str:
    """What chardet calls Big5 has Hong Kong's characters. Those who name it mean Windows' version, with the euro."""
    return encoding if encoding != "big5" else "cp950" if is_named else "big5hkscs"


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Decode a file. Bytes that are not valid become U+FFFD and mark it as damaged."""
    is_named, encoding = bool(encoding), codecs.lookup(encoding).name if encoding else detect_encoding(content)
    text = content.decode(codec := codec_for(encoding, is_named), errors="replace")
    # A file may also hold a properly encoded U+FFFD.
    damaged = "\ufffd" in text and len(content.decode(codec, errors="ignore")) < len(text)
    damaged |= encoding == _DEFAULT and not is_named and bool(GARBLED.match(text))
    return Decoded(text.removeprefix("\ufeff"), encoding, damaged)
