"""Bytes that can be read only once: what a compressed file unpacks to, and a pipe whose start has been looked at."""

import io
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, BinaryIO

from textfs.errors import CorpusError, LimitError, TextfsError
from textfs.runtime.compression import open_compressed

MAX_EXPANSION = 200
MAX_EXPANDED_BYTES = 2**26
BLOCK_BYTES = 2**16
_PACKED_BYTES = 2**12  # the less is read ahead, the sooner the expansion shows


class CutShortError(CorpusError):
    """All that came before it has been given."""


class Stream(io.BufferedIOBase):
    """`blocks`, which stem from `source`, as a file. If they end in an error, every further read raises it."""

    def __init__(self, blocks: Iterator[bytes], source: BinaryIO) -> None:
        self._blocks, self._source = blocks, source
        self._block = io.BytesIO()
        self._error: TextfsError | None = None

    def fileno(self) -> int:
        return self._source.fileno()

    def read1(self, size: int = -1) -> bytes:
        if self._error:
            raise self._error
        if block := self._block.read(size):
            return block
        try:
            self._block = io.BytesIO(next(self._blocks, b""))
        except TextfsError as error:
            self._error = error
            raise
        return self._block.read(size)

    def read(self, size: int | None = -1) -> bytes:
        found = io.BytesIO()
        while block := self.read1(-1 if size is None or size < 0 else size - found.tell()):
            if found.write(block) and found.tell() == size:
                break
        return found.getvalue()


def blocks_of(file: BinaryIO, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Each as soon as it arrives."""
    read = getattr(file, "read1", file.read)
    return iter(lambda: read(size), b"")


def decompressed(file: BinaryIO, compression: str, name: str) -> Any:
    return Stream(_unpacked_blocks(file, compression, name), file) if compression else file


def _unpacked_blocks(file: BinaryIO, compression: str, name: str) -> Iterator[bytes]:
    """What expands past the limit is held back, so that a file is refused before any time goes into its rows."""
    source, taken, given = Stream(blocks_of(file, _PACKED_BYTES), file), 0, 0

    def take(size: int) -> bytes:
        nonlocal taken
        # gzip asks for the fields of its header by their sizes, and they must come whole.
        block = source.read(size) if size < _PACKED_BYTES else source.read1(size)
        taken += len(block)
        return block

    held, cause = bytearray(), ""
    with open_compressed(SimpleNamespace(read=take), compression, "rb") as unpacking:
        try:
            for block in blocks_of(unpacking):
                held += block
                if given + len(held) <= MAX_EXPANSION * taken:
                    given += len(held)
                    yield bytes(held)
                    held.clear()
                elif len(held) > MAX_EXPANDED_BYTES:
                    break
        except Exception as error:  # each library has its own
            cause = str(error)
    if len(held) > MAX_EXPANDED_BYTES:
        raise LimitError(
            f"{name} unpacks to over the limit of {MAX_EXPANSION} times its size: if that is right, unpack it first."
        )
    if held:
        yield bytes(held)
    if cause or not taken:
        raise CutShortError(
            f"{name} is cut short or damaged ({cause or 'it is empty'}), so only its whole rows up to there are read: "
            "copy or download it again."
        )
