"""Bytes to text."""

import codecs
from typing import NamedTuple

_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "big5")
_DEFAULT = "gb18030"


class Decoded(NamedTuple):
    text: str
    encoding: str
    damaged: bool


def detect_encoding(content: bytes) -> str:
    import chardet  # not needed for --text or a named encoding

    found = chardet.detect(content, include_encodings=_CANDIDATES, no_match_encoding=_DEFAULT, compat_names=False)
    return codecs.lookup(found["encoding"] or _DEFAULT).name


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Decode a file. Bytes that are not valid become U+FFFD and mark it as damaged."""
    encoding = encoding or detect_encoding(content)
    text = content.decode(encoding, errors="replace")
    return Decoded(text.removeprefix("\ufeff"), encoding, "\ufffd" in text)
