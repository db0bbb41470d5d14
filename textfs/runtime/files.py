"""Files that are replaced whole or not at all."""

import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textfs.errors import OutputError
from textfs.runtime.edits import replace_result

_STANDARD_STREAMS = (1, 2)


def identity(file: Path | int) -> tuple[int, int] | None:
    """The same for every name, link and descriptor of one file or folder. None for what is absent or only a stream."""
    with suppress(OSError, ValueError):
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
        if status.st_ino and (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return status.st_dev, status.st_ino
    return None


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
            os.close(os.open(path, os.O_WRONLY))  # on Windows, only trying shows that a program holds it


@contextmanager
def replacing(path: Path, *, durable: bool = True, keep_edits: bool = False) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only once every byte is written; if `durable`, is on the disk.

    With `keep_edits`, an earlier file that a person has changed is moved aside.
    """
    check_writable(path)
    with writing(path):
        if stream := _as_stream(path):
            with stream:
                yield stream
            return
        target = path.resolve()
        partial = target.with_name(f"{_partial_prefix(target)}{os.urandom(6).hex()}.partial")
        earlier = target.stat() if target.exists() else None
        try:
            # The earlier file may be private, so its successor is until it has the same owners and mode.
            with open(partial, "xb", opener=lambda name, how: os.open(name, how, 0o600 if earlier else 0o666)) as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            if earlier:
                with suppress(OSError, AttributeError):
                    os.chown(partial, earlier.st_uid, earlier.st_gid)
                partial.chmod(stat.S_IMODE(earlier.st_mode))
            if keep_edits:
                replace_result(partial, target)
            else:
                partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()


def clear_partials(path: Path) -> None:
    """Remove what killed runs had written of `path`."""
    with suppress(OSError):
        for partial in (target := path.resolve()).parent.glob(f"{_partial_prefix(target)}*.partial"):
            partial.unlink()


def _partial_prefix(target: Path) -> str:
    """The name itself may be too long to add to."""
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-"


def _as_stream(path: Path) -> BinaryIO | None:
    """A device, a pipe, or a file that the shell has opened for us is written to, and never replaced."""
    for descriptor in _STANDARD_STREAMS:
        if identity(path) == identity(descriptor) is not None:
            return os.fdopen(os.dup(descriptor), "wb")
    is_descriptor = path.parent.name == "fd" and path.absolute().parts[1] in ("dev", "proc")
    return path.open("ab") if is_descriptor or (path.exists() and not path.is_file()) else None


@contextmanager
def writing(path: Path) -> Iterator[None]:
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


def files_in(source: object) -> list[Path]:
    """Those that an option names: one path, or a list of `Path`s. Any other value is data in memory, and has none."""
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    if isinstance(source, list | tuple) and all(isinstance(each, Path) for each in source):
        return list(source)
    return []
