"""What a pipe holds, which no name tells."""

import re
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

from textfs.corpus.decoding import decode
from textfs.corpus.formats.tables import starts_table
from textfs.corpus.sources.streams import BLOCK_BYTES, CutShortError, Stream, blocks_of, decompressed
from textfs.settings import ReadSettings

_SIGNATURES = {
    ".gz": b"\x1f\x8b\x08", ".bz2": rb"BZh\d1AY&SY", ".xz": b"\xfd7zXZ", ".zst": rb"\(\xb5/\xfd",
    ".parquet": b"PAR1\x15", ".xlsx": b"PK\x03\x04", ".xls": b"\xd0\xcf\x11\xe0",
}  # fmt: skip


def recognised(file: BinaryIO, name: str, settings: ReadSettings, *, lines: bool) -> tuple[Any, str, bool]:
    """The unpacked stream from its start, the suffix that its signature stands for, and whether it is a table."""
    file, head = _peeked(file)
    if (suffix := _suffix_of(head)) in (".gz", ".bz2", ".xz", ".zst"):
        file, head = _peeked(decompressed(file, suffix, name))
        suffix = _suffix_of(head)
    return file, suffix, bool(suffix) or (not lines and starts_table(decode(head, settings.encoding).text, settings))


def _suffix_of(head: bytes) -> str:
    return next((suffix for suffix, signature in _SIGNATURES.items() if re.match(signature, head)), "")


def _peeked(file: BinaryIO) -> tuple[Any, bytes]:
    """One line must do, since the writer may await our answer."""
    head = b""
    with suppress(CutShortError):  # it comes again
        for block in blocks_of(file):
            head += block
            if b"\n" in block or b"\r" in block or len(head) >= BLOCK_BYTES or _suffix_of(head):
                break
    return Stream(chain([head] * bool(head), blocks_of(file)), file), head
