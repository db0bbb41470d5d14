"""Arrays kept on disk between runs, by key. Losing any of them at any moment costs only time."""

import hashlib
import io
import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from textfs.errors import OutputError, SettingsError
from textfs.runtime.files import replacing
from textfs.runtime.versions import versions
from textfs.settings import CACHE_MEGABYTES

_SUFFIX = ".textfs-cache"
_CHECKSUM_BYTES = 4


def _checksum(packed: bytes) -> bytes:
    """Of the whole entry: a zip's own checksums miss damage to its directory and to an array's declared shape."""
    return zlib.crc32(packed).to_bytes(_CHECKSUM_BYTES, "little")


def _usual_folder() -> Path | None:
    """None for a user without a home folder, as in many containers."""
    from platformdirs import user_cache_path

    with suppress(RuntimeError, KeyError, OSError):
        if (folder := user_cache_path("textfs")).is_absolute():
            return folder
    return None


class Cache:
    """Entries appear by rename and carry checksums, so concurrent or killed runs never leave a wrong one.

    TEXTFS_CACHE_DIR moves the folder, and TEXTFS_CACHE_MB bounds its size. A disabled cache holds nothing.
    """

    def __init__(self, enabled: bool = True) -> None:
        root = (os.environ.get("TEXTFS_CACHE_DIR") or _usual_folder()) if enabled else None
        self.enabled = root is not None
        self.folder = Path(root or "", "entries")
        megabytes = os.environ.get("TEXTFS_CACHE_MB", str(CACHE_MEGABYTES))
        if not megabytes.isdecimal():
            raise SettingsError(f"TEXTFS_CACHE_MB is {megabytes!r}: set it to a whole number of megabytes.")
        self._bound = int(megabytes) * 2**20
        self._untrimmed = 0

    @staticmethod
    def key(*parts: object) -> str:
        """A key for values whose `repr` says all about them, which holds until textfs or a library changes."""
        return hashlib.sha256(ascii((versions(), *parts)).encode()).hexdigest()[:40]

    def get(self, key: str) -> dict[str, np.ndarray] | None:
        if not self.enabled:
            return None
        path = self.folder / (key + _SUFFIX)
        try:
            with path.open("rb") as file:
                checksum, packed = file.read(_CHECKSUM_BYTES), file.read()
        except OSError:
            return None
        if not packed or checksum != _checksum(packed):
            return None
        with suppress(OSError):
            os.utime(path)
        with np.load(io.BytesIO(packed), allow_pickle=False) as entry:
            return dict(entry)

    def put(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        if not self.enabled:
            return
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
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
        if not self.enabled:
            return
        self._untrimmed = 0
        entries = []
        for path in [*self.folder.glob(f"*{_SUFFIX}"), *self.folder.glob(".*.partial")]:
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        kept = 0
        for _, size, path in sorted(entries, reverse=True):
            kept += size
            if kept > self._bound:
                with suppress(OSError):
                    path.unlink()
