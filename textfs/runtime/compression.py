"""gzip, bzip2, xz and zstd, as a file's name asks for them."""

import gzip
import importlib
import os
import sys
import zlib
from pathlib import PurePath
from typing import Any

from textfs.errors import import_extra

_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd", ".zstd": "compression.zstd"}


def compression_of(path: PurePath | str) -> str:
    """The suffix that names it, or nothing."""
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122 (several times faster, and called for every file)
    return suffix if suffix in _MODULES else ""


def plain_path(path: PurePath | str) -> PurePath:
    """The name that a file would have if it were unpacked."""
    path = path if isinstance(path, PurePath) else PurePath(path)
    return path.with_suffix("") if compression_of(path) else path


def format_suffix(path: PurePath | str) -> str:
    """The suffix of what a file holds.

    >>> format_suffix("a.JSONL.gz"), format_suffix("a.csv"), format_suffix("a.gz")
    ('.jsonl', '.csv', '')
    """
    return plain_path(path).suffix.lower()


def open_compressed(file: Any, compression: str, mode: str) -> Any:
    """Closing the result leaves `file` open."""
    if compression == ".gz":
        # With no name or time in the header, the same rows give the same bytes. Level 6 is the gzip command's.
        return gzip.GzipFile("", mode, 6, file, mtime=0)
    return _module(compression).open(file, mode, **_options(compression, mode))


def decompressor(compression: str) -> Any:
    """For one stream. A file may hold several, and the libraries' own readers stop silently at a bad one."""
    if compression == ".gz":
        return zlib.decompressobj(wbits=31)
    name = {".bz2": "BZ2Decompressor", ".xz": "LZMADecompressor"}.get(compression, "ZstdDecompressor")
    return getattr(_module(compression), name)(**_options(compression, "rb"))


def _options(compression: str, mode: str) -> dict[str, Any]:
    """Unlike the others, zstd by default writes no checksum, and refuses what `--long` made."""
    if not compression.startswith(".zst"):
        return {}
    zstd = _module(compression)
    window = zstd.DecompressionParameter.window_log_max
    return {"options": {window: window.bounds()[1]} if mode == "rb" else {zstd.CompressionParameter.checksum_flag: 1}}


def _module(compression: str) -> Any:
    if compression.startswith(".zst") and sys.version_info < (3, 14):
        return import_extra("backports.zstd", "zstd", "A zstd file")
    return importlib.import_module(_MODULES[compression])
