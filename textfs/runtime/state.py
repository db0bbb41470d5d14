"""What textfs remembers on this machine, outside any model or result."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path


def state_folder(name: str) -> Path | None:
    """None for a user without a home folder, as in many containers."""
    chosen = os.environ.get("TEXTFS_STATE_DIR")
    if chosen:
        return Path(chosen, name)
    with suppress(RuntimeError, KeyError, OSError):
        folder = user_state_path("textfs")
        if folder.is_absolute():
            return folder / name
    return None


def remember_path(path: str) -> str:
    """A key that a model can hold in place of the path."""
    key, folder = hashlib.sha256(os.fsencode(path)).hexdigest()[:16], state_folder("paths")
    if folder:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / key).write_bytes(os.fsencode(path))
    return key


def recall_path(key: object) -> str | None:
    """None on any other machine."""
    folder = state_folder("paths")
    if folder and isinstance(key, str) and key.isalnum():
        with suppress(OSError):
            return os.fsdecode((folder / key).read_bytes())
    return None
