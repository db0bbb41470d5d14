"""The files that arguments name, and files that are replaced whole or not at all."""

import glob
import hashlib
import os
import stat
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from textfs.errors import OutputError, warn
from textfs.runtime.compression import compression_of, format_suffix
from textfs.runtime.state import recall, remember

STANDARD_INPUT, STANDARD_OUTPUT, STANDARD_ERROR = range(3)


def named_paths(source: object) -> list[Path]:
    """A string or a path names a file or folder, and so do the `Path`s in a list. Any other value is data in memory."""
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    if isinstance(source, list | tuple) and all(isinstance(each, os.PathLike) for each in source):
        return list(map(Path, source))
    return []


def expanded(arguments: Iterable[str], literal_flags: Collection[str]) -> list[str]:
    """With `~`, variables and wildcards expanded, as Windows leaves to a program.

    A path that exists stays as it is, and so do the values of `literal_flags`. A bracket is no wildcard there.
    """
    result: list[str] = []
    is_literal = False
    for argument in arguments:
        if is_literal or argument.partition("=")[0] in literal_flags or os.path.lexists(argument):
            result.append(argument)
        else:
            path = os.path.expandvars(os.path.expanduser(argument))  # noqa: PTH111 (Path would respell the rest)
            found = glob.glob(path.replace("[", "[[]"), recursive=True)  # noqa: PTH207 (the pattern may be absolute)
            result += sorted(found) or [path]
        is_literal = not is_literal and argument in literal_flags
    return result


def identity(file: Path | int) -> tuple[int, int] | None:
    """The same for every name, link and descriptor of one file or folder. None for what is absent or only a stream."""
    with suppress(OSError, ValueError):
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
        if status.st_ino and stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR):
            return status.st_dev, status.st_ino
    return None


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_writable(path: Path) -> None:
    """Refuse a hopeless destination before long work starts."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise OutputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise OutputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):  # noqa: PTH110
        raise OutputError(f"Cannot write {path}: permission denied. Change its permissions, or choose another path.")
    if identity(path):
        with writing(path):
            path.open("ab").close()  # on Windows, only trying shows that a program holds it


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's errors into ours."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "check free space and permissions"
        if isinstance(error, PermissionError):
            remedy = "if it is open in Excel or another program, close it"
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file is intact; {remedy}, "
            "or choose another path."
        ) from error


@contextmanager
def replacing(path: Path, *, durable: bool = True, keep_edits: bool = False) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once every byte is written; if `durable`, is on the disk.

    `keep_edits` is for tables. An earlier one that a person has changed is moved aside, and what killed runs had
    written of it is removed.
    """
    check_writable(path)
    with writing(path):
        stream = _as_stream(path)
        if stream:
            with stream:
                yield stream
            return
        target = path.resolve()
        prefix = f".{zlib.crc32(os.fsencode(target.name)):08x}-"  # the name itself may be too long to add to
        if keep_edits:
            _remove(target.parent.glob(f"{prefix}*.partial"))
        partial = target.with_name(f"{prefix}{os.urandom(6).hex()}.partial")
        earlier = target.stat() if target.exists() else None
        try:
            # The earlier file may be private, so its successor is until it has the same owners and mode.
            partial.touch(0o600 if earlier else 0o666, exist_ok=False)
            with partial.open("wb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            if earlier:
                with suppress(OSError, AttributeError):
                    os.chown(partial, earlier.st_uid, earlier.st_gid)
                partial.chmod(stat.S_IMODE(earlier.st_mode))
            if keep_edits and _is_edited(target, partial):
                _replace_edited(target, partial)
            else:
                partial.replace(target)
        finally:
            _remove([partial])


def move_aside(path: Path, folder: Path) -> Path:
    """Move `a.csv.gz` into `folder` as `a.edited.csv.gz`, or as `a.edited-2.csv.gz` and so on if that is taken."""
    cut = len(path.name) - len(format_suffix(path) + compression_of(path))
    for number in count(1):
        mark = ".edited" if number == 1 else f".edited-{number}"
        aside = folder / (path.name[:cut] + mark + path.name[cut:])
        with suppress(FileExistsError):
            aside.touch(exist_ok=False)  # creating it, unlike looking for it, gives a name to only one of two runs
            break
    try:
        return path.replace(aside)
    except OSError:
        aside.unlink()
        raise


def _is_edited(target: Path, successor: Path) -> bool:
    """Whether `target` holds something that textfs did not write. A digest is known even after a move or a copy."""
    digest = file_digest(successor)
    remember("written", digest)
    earlier = file_digest(target) if target.exists() and target.stat().st_size else digest
    return earlier != digest and recall("written", earlier) is None


def _replace_edited(target: Path, successor: Path) -> None:
    aside = move_aside(target, target.parent)
    try:
        successor.replace(target)
    except BaseException:
        aside.replace(target)
        raise
    message = f"{target.name} was edited, or is not known to come from textfs, so it was moved to {aside}."
    warn(message)


def _remove(paths: Iterable[Path]) -> None:
    with suppress(OSError):
        for path in paths:
            path.unlink()


def _as_stream(path: Path) -> BinaryIO | None:
    """A device, a pipe, or a file that the shell has opened for us is written to, and never replaced."""
    for descriptor in STANDARD_OUTPUT, STANDARD_ERROR:
        if identity(path) == identity(descriptor) is not None:
            return os.fdopen(os.dup(descriptor), "wb")
    is_descriptor = path.parent.name == "fd" and path.absolute().parts[1] in ("dev", "proc")
    return path.open("ab") if is_descriptor or (path.exists() and not path.is_file()) else None
