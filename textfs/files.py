"""Files that are replaced whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textfs.errors import OutputError


def check_writable(path: Path) -> None:
    """Refuse a hopeless destination before long work starts."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise OutputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise OutputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):  # noqa: PTH110
        raise OutputError(f"Cannot write {path}: permission denied. Change its permissions, or choose another path.")


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once every byte is written; if `durable`, is on the disk."""
    check_writable(path)
    target = path.resolve()
    partial = target.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        if path.exists() and not path.is_file():  # a device or pipe must be written to, never replaced
            with path.open("wb") as file:
                yield file
            return
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file is intact; "
            "check free space and permissions, or choose another path."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
