"""What textfs remembers on this machine, outside any model or result: paths, and which results it wrote.

Each record is a file that is named by a digest, so none needs a lock. One that cannot be written is simply lost.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

_MOST_RECORDS = 10_000


def user_folder(variable: str, usual: Callable[[str], Path], name: str) -> Path | None:
    """`name` in the folder that the variable gives, or in the usual one. None for a user without a home folder."""
    chosen = os.environ.get(variable)
    if chosen:
        return Path(chosen, name)
    with suppress(RuntimeError, KeyError, OSError):
        folder = usual("textfs") / name
        if folder.is_absolute():
            return folder
    return None


def remember(kind: str, key: str, content: bytes = b"") -> None:
    """When there are too many records of a kind, the older half is forgotten."""
    folder = user_folder("TEXTFS_STATE_DIR", user_state_path, kind)
    if folder:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / key).write_bytes(content)
            records = list(folder.glob("?" * len(key)))
            if len(records) > _MOST_RECORDS:
                for oldest in sorted(records, key=os.path.getmtime)[: -_MOST_RECORDS // 2]:
                    oldest.unlink()


def recall(kind: str, key: object) -> bytes | None:
    """The key may come from a model file, so it must not lead out of the folder."""
    folder = user_folder("TEXTFS_STATE_DIR", user_state_path, kind)
    if folder and isinstance(key, str) and key.isalnum():
        with suppress(OSError):
            return (folder / key).read_bytes()
    return None


def remember_path(path: str) -> str:
    """A key that a model can hold in place of the path."""
    encoded = os.fsencode(path)
    key = hashlib.sha256(encoded).hexdigest()[:16]
    remember("paths", key, encoded)
    return key


def recall_path(key: object) -> str | None:
    """None on any other machine."""
    path = recall("paths", key)
    return os.fsdecode(path) if path else None
