"""Arrays kept on disk between runs, by key. Losing any of them at any moment costs only time."""

import hashlib
import io
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from textfs.errors import OutputError, SettingsError
from textfs.runtime.files import replacing
from textfs.runtime.state import user_folder
from textfs.settings import CACHE_MEGABYTES

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "chardet", "jieba", "rjieba", "opencc")
_SUFFIX = ".textfs-cache"
_CHECKSUM_BYTES = 4


@cache
def versions() -> dict[str, str]:
    """What decides a result besides its inputs. Our own code has a digest, since it can change within a version."""
    from importlib.metadata import PackageNotFoundError, version

    sources = sorted(path.read_text(encoding="utf-8") for path in Path(__file__).parents[1].rglob("*.py"))
    found = {
        "Python": "{}.{}".format(*sys.version_info),
        "textfs": hashlib.sha256("".join(sources).encode()).hexdigest()[:12],
    }
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found


def _checksum(packed: bytes) -> bytes:
    """Of the whole entry: a zip's own checksums miss damage to its directory and to an array's declared shape."""
    return zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES)


class Cache:
    """Entries appear by rename and carry checksums, so concurrent or killed runs never leave a wrong one.

    TEXTFS_CACHE_DIR moves the folder, and TEXTFS_CACHE_MB bounds its size. Without a `folder`, it holds nothing.
    """

    def __init__(self, enabled: bool = True) -> None:
        self.folder = user_folder("TEXTFS_CACHE_DIR", user_cache_path, "entries") if enabled else None
        megabytes = os.environ.get("TEXTFS_CACHE_MB", str(CACHE_MEGABYTES))
        if not megabytes.isdecimal():
            raise SettingsError(f"TEXTFS_CACHE_MB is {megabytes!r}: set it to a whole number of megabytes.")
        self._bound = int(megabytes) * 2**20
        self._untrimmed = 0

    @staticmethod
    def key(*parts: object) -> str:
        """A key for values whose `repr` says all about them, which holds until textfs or a library changes."""
        return hashlib.sha256(ascii((versions(), parts)).encode()).hexdigest()

    def get(self, key: str) -> dict[str, np.ndarray] | None:
        if not self.folder:
            return None
        path = self.folder / (key + _SUFFIX)
        with suppress(OSError), path.open("rb") as file:
            checksum, packed = file.read(_CHECKSUM_BYTES), file.read()
            if packed and checksum == _checksum(packed):
                with suppress(OSError):  # a cache that is only readable still serves
                    os.utime(path)
                return dict(np.load(io.BytesIO(packed), allow_pickle=False))
        return None

    def put(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        if not self.folder:
            return
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)  # type: ignore[arg-type]
        packed = buffer.getvalue()
        with suppress(OSError, OutputError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # entries hold the user's words
            with replacing(self.folder / (key + _SUFFIX), durable=False) as file:
                file.writelines([_checksum(packed), packed])
        self._untrimmed += len(packed)
        if self._untrimmed > self._bound // 20:
            self.trim()

    def trim(self) -> None:
        """Delete the entries used longest ago, and what killed runs left, until the rest fits the bound."""
        if not self.folder:
            return
        self._untrimmed = kept = 0
        entries = []
        for path in [*self.folder.glob(f"*{_SUFFIX}"), *self.folder.glob(".*.partial")]:
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        for _, size, path in sorted(entries, reverse=True):
            kept += size
            if kept > self._bound:
                with suppress(OSError):
                    path.unlink()
