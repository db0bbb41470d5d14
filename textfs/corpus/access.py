"""Opening files, with failures that name the cause and the remedy."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from textfs.corpus.decoding import decode
from textfs.errors import CorpusError, LimitError
from textfs.settings import MAX_DOCUMENT_BYTES

STREAM_NAME = "-"
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class AccessError(CorpusError):
    """The system will not give us the file."""


def readable_name(path: Path | str) -> str:
    """A path as text. Unpacking a Windows archive elsewhere often leaves names in GBK."""
    name = str(path)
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


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    with reading(path), path.open("rb") as file:
        yield file


def is_pipe(file: BinaryIO) -> bool:
    """Whether it can be read only once, and may make us wait. On Windows, even a pipe claims to be seekable."""
    try:
        return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except (OSError, AttributeError):
        return not file.seekable()


def is_too_large(text: str) -> bool:
    return 4 * len(text) > MAX_DOCUMENT_BYTES and len(text.encode(errors="replace")) > MAX_DOCUMENT_BYTES


def too_large(what: str, remedy: str = "Split it into smaller documents.") -> LimitError:
    return LimitError(f"{what} is over the limit of {MAX_DOCUMENT_BYTES // 2**20} MB for one document. {remedy}")
