"""Opening files, with failures that name the cause and the remedy."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

from textfs.corpus.decoding import decode
from textfs.corpus.sources.streams import checked, decompressed
from textfs.errors import CorpusError, LimitError, TextfsError
from textfs.runtime.compression import compression_of
from textfs.settings import MAX_DOCUMENT_BYTES, MAX_WORKBOOK_BYTES

STREAM_NAME = "-"
UNPACKED: dict[str, str] = {}
"""For each temporary folder, the archive that it holds, which is what users know its files by."""
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class AccessError(CorpusError):
    """The system will not give us the file."""


def readable_name(path: Path | str) -> str:
    """A path as text. Unpacking a Windows archive elsewhere often leaves names in GBK."""
    name = str(path)
    for folder, archive in UNPACKED.items():
        name = name.replace(folder, archive, 1)
    if not _ESCAPED_BYTE.search(name):
        return name
    return str(Path(*(decode(os.fsencode(p)).text if _ESCAPED_BYTE.search(p) else p for p in Path(name).parts)))


@contextmanager
def reading(name: Path | str) -> Iterator[None]:
    """Turn the system's errors about `name` into ours."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise AccessError(f"{readable_name(name)} does not exist: check the path.") from error
    except OSError as error:
        raise AccessError(
            f"Cannot read {readable_name(name)}: {error.strerror or error}. "
            "Check the path and its permissions, and if it is open in Excel or another program, close it."
        ) from error


def require_present(*paths: Path) -> None:
    """Say that a path is wrong before the long work, and not after it."""
    for path in paths:
        with reading(path):
            path.stat()


@contextmanager
def parsing(name: str, kind: str, remedy: str) -> Iterator[None]:
    """Libraries pass on whatever their zip and XML parsers raise, and one in Rust may panic."""
    try:
        yield
    except BaseException as error:
        is_damage = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, TextfsError | MemoryError) or not is_damage:
            raise
        raise CorpusError(f"{name} is damaged, has a password or is not {kind}: {remedy}.") from error


def require_unpacked_size(archive: ZipFile, name: str, limit: int, remedy: str) -> None:
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise LimitError(f"{name} unpacks to over the limit of {limit >> 20:,} MB: {remedy}.")


@contextmanager
def opened(path: Path, name: str | None = None) -> Iterator[BinaryIO]:
    """Unpacked, if its name says that it is compressed."""
    with reading(name or path), path.open("rb") as file:
        if compression_of(path):
            unpack = decompressed if is_pipe(file) else checked
            yield unpack(file, compression_of(path), name or readable_name(path))
        else:
            yield file


def is_pipe(file: BinaryIO) -> bool:
    """Whether it can be read only once, and may make us wait. On Windows, even a pipe claims to be seekable."""
    try:
        return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except (OSError, AttributeError):
        return not file.seekable()


def seekable(file: BinaryIO, name: str) -> BinaryIO:
    """For the formats that are read from their end."""
    if file.seekable() and not is_pipe(file):
        return file
    if len(content := file.read(MAX_WORKBOOK_BYTES + 1)) > MAX_WORKBOOK_BYTES:
        raise LimitError(f"{name} is over the limit of {MAX_WORKBOOK_BYTES >> 20:,} MB: give it as a plain file.")
    return io.BytesIO(content)


def is_too_large(text: str) -> bool:
    return 4 * len(text) > MAX_DOCUMENT_BYTES and len(text.encode(errors="replace")) > MAX_DOCUMENT_BYTES


def too_large(what: str, remedy: str = "Split it into smaller documents.") -> LimitError:
    return LimitError(f"{what} is over the limit of {MAX_DOCUMENT_BYTES // 2**20} MB for one document. {remedy}")
