"""A person's edits to a result, which the next run moves aside instead of replacing.

The record of what textfs wrote is a folder of empty files, each named by the digest of one result's content. So it
needs no lock, holds no text or path, and still applies to a result that was moved or copied.
"""

import hashlib
import os
import warnings
from contextlib import suppress
from pathlib import Path

from textfs.errors import TextfsWarning
from textfs.runtime.compression import compression_of, format_suffix
from textfs.runtime.state import state_folder

_MOST_RECORDS = 10_000


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def replace_result(new: Path, target: Path) -> None:
    """Put `new` in the place of `target`, whose content is kept unless it is nothing, or textfs wrote it."""
    digest = file_digest(new)
    _record(digest)
    earlier = file_digest(target) if target.exists() and target.stat().st_size else digest
    if earlier == digest or _is_recorded(earlier):
        new.replace(target)
        return
    aside = move_aside(target, target.parent)
    try:
        new.replace(target)
    except BaseException:
        aside.replace(target)
        raise
    message = f"{target.name} was edited, or is not known to come from textfs, so it was moved to {aside}."
    warnings.warn(message, TextfsWarning, stacklevel=2)


def move_aside(path: Path, folder: Path) -> Path:
    """Move `a.csv.gz` into `folder` as `a.edited.csv.gz`, or as `a.edited-2.csv.gz` and so on if that is taken."""
    cut = len(path.name) - len(format_suffix(path) + compression_of(path))
    stem, extension = path.name[:cut], path.name[cut:]
    aside, number = folder / f"{stem}.edited{extension}", 1
    while not _claim(aside):
        number += 1
        aside = folder / f"{stem}.edited-{number}{extension}"
    try:
        return path.replace(aside)
    except OSError:
        aside.unlink()
        raise


def _claim(path: Path) -> bool:
    """Creating the file, unlike looking for it, gives a name to only one of two runs."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _is_recorded(digest: str) -> bool:
    folder = state_folder("written")
    return folder is not None and os.path.exists(folder / digest)  # noqa: PTH110 (Path.exists can raise)


def _record(digest: str) -> None:
    """A record that is lost, or cannot be written, only makes a later run keep a file that it could have replaced."""
    folder = state_folder("written")
    if folder is None:
        return
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / digest).touch()
        records = list(folder.glob("?" * len(digest)))
        if len(records) > _MOST_RECORDS:
            for oldest in sorted(records, key=os.path.getmtime)[: -_MOST_RECORDS // 2]:
                oldest.unlink(missing_ok=True)
