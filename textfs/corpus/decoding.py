"""Bytes to text."""

import codecs
import re
from typing import NamedTuple

_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "big5")
_DEFAULT = "gb18030"
# The name that chardet gives -> the codec that also reads what may follow the bytes it saw.
_SUPERSETS = {"ascii": "utf-8"}

# Only bytes outside ASCII tell the candidates apart. A few hundred settle it; more cost time and meet more damage.
EVIDENCE_BYTES = 256
_EVIDENCE = re.compile(rb"[\x00-\x7f]*+((?:[\x00-\x7f]*+[\x80-\xff]){1,%d}+)" % EVIDENCE_BYTES)


class Decoded(NamedTuple):
    text: str
    encoding: str
    damaged: bool


def detect_encoding(content: bytes) -> str:
    import chardet  # not needed for --text or a named encoding

    evidence = _EVIDENCE.match(content)
    start, end = evidence.span(1) if evidence else (0, EVIDENCE_BYTES)
    found = chardet.detect(
        content[start:],
        max_bytes=end - start + 3,  # to the end of the last character
        include_encodings=_CANDIDATES,
        no_match_encoding=_DEFAULT,
        compat_names=False,
    )
    name = codecs.lookup(found["encoding"] or _DEFAULT).name
    return _SUPERSETS.get(name, name)


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Decode a file. Bytes that are not valid become U+FFFD and mark it as damaged."""
    encoding = codecs.lookup(encoding).name if encoding else detect_encoding(content)
    text = content.decode(encoding, errors="replace")
    # A file may also hold a properly encoded U+FFFD.
    damaged = "\ufffd" in text and len(content.decode(encoding, errors="ignore")) < len(text)
    return Decoded(text.removeprefix("\ufeff"), encoding, damaged)
