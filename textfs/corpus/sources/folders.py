"""Folders of files, one document a file."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from textfs.corpus.document import Skipped
from textfs.corpus.sources.access import readable_name, reading, too_large
from textfs.corpus.sources.litter import MAGIC_BYTES, is_binary, is_litter
from textfs.errors import CorpusError
from textfs.settings import MAX_DOCUMENT_BYTES

OnSkip = Callable[[Skipped], None]
BROKEN_LINK, NO_ACCESS, NOT_TEXT = "broken link or special file", "cannot be read", "not a text file"
_BLOCK_BYTES = 2**16


def list_folder(folder: Path, on_skip: OnSkip = lambda _: None) -> Iterator[tuple[Path, bool]]:
    """The files and folders directly inside, without litter, each with whether it is a folder."""
    with reading(folder), os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in entries:
        path = folder / entry.name
        try:
            is_folder, is_file = entry.is_dir(), entry.is_file()
        except OSError:
            is_folder = is_file = False
        if is_litter(entry.name):
            on_skip(Skipped(readable_name(path), "hidden or system file"))
        elif is_folder or is_file:
            yield path, is_folder
        else:
            on_skip(Skipped(readable_name(path), BROKEN_LINK))


def walk(folder: Path, on_skip: OnSkip) -> Iterator[Path]:
    """Every file below `folder`, in name order. Links are followed, but not to a folder twice or to one above."""
    real = folder.resolve()
    visited = {real, *real.parents}
    open_folders = [iter(list(list_folder(folder, on_skip)))]
    while open_folders:
        for path, is_folder in open_folders[-1]:
            if not is_folder:
                yield path
            elif (real := path.resolve()) in visited:
                on_skip(Skipped(readable_name(path), "link to a folder already read"))
            else:
                visited.add(real)
                try:
                    open_folders.append(iter(list(list_folder(path, on_skip))))
                    break
                except CorpusError:
                    on_skip(Skipped(readable_name(path), NO_ACCESS))
        else:
            open_folders.pop()


def read_content(file: BinaryIO, name: str, *, is_packed: bool = False) -> bytes | None:
    """All the bytes of one document, or None for a binary file that is not known to be a packed one."""
    blocks: list[bytes] = []
    size = 0
    while block := file.read(_BLOCK_BYTES):
        if not blocks and not is_packed and is_binary(name, block[:MAGIC_BYTES]):
            return None
        blocks.append(block)
        size += len(block)
        if size > MAX_DOCUMENT_BYTES:
            raise too_large(name, "Split it; if each line is a document, add --lines or --text-column.")
    return None if not blocks and is_binary(name, b"") else b"".join(blocks)
