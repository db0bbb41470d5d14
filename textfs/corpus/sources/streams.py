"""Bytes that can be read only once: what a compressed file unpacks to, and a pipe whose start has been looked at."""

import io
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

from textfs.errors import CorpusError, LimitError, TextfsError
from textfs.runtime.compression import decompressor

MAX_EXPANSION = 200
MAX_EXPANDED_BYTES = 2**26
BLOCK_BYTES = 2**16
_PACKED_BYTES = 2**12  # the less is read ahead, the sooner the expansion shows


class CutShortError(CorpusError):
    """All that came before it has been given."""


class DamagedError(CutShortError):
    """The stream that starts at byte `start` of the file is corrupt, so whatever it gave may be garbled."""

    start: int = 0
    cause: str = ""


_DAMAGE: dict[tuple[str, int, int, int], DamagedError | None] = {}  # a table is opened several times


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
    """Damage shows only after the bytes that it garbles. So a file that can be read twice is `checked` instead."""
    return Stream(_unpacked_blocks(blocks_of(file, _PACKED_BYTES), compression, name), file)


def checked(file: BinaryIO, compression: str, name: str) -> Any:
    """Like `decompressed`, but a damaged stream gives nothing."""
    facts = os.fstat(file.fileno())
    version = name, facts.st_ino, facts.st_mtime_ns, facts.st_size
    if version not in _DAMAGE:
        _DAMAGE[version] = _find_damage(file, compression, name)
        file.seek(0)
    damage = _DAMAGE[version]
    if damage is None:
        return decompressed(file, compression, name)
    return Stream(_blocks_before(damage, file, compression, name), file)


def _find_damage(file: BinaryIO, compression: str, name: str) -> DamagedError | None:
    try:
        for _ in _unpacked_blocks(blocks_of(file, _PACKED_BYTES), compression, name):
            pass
    except DamagedError as error:
        return error.with_traceback(None)
    except (CutShortError, LimitError):  # reading meets these again, in their place
        pass
    return None


def _blocks_before(damage: DamagedError, file: BinaryIO, compression: str, name: str) -> Iterator[bytes]:
    if damage.start:
        sound = iter(lambda: file.read(min(_PACKED_BYTES, damage.start - file.tell())), b"")
        yield from _unpacked_blocks(sound, compression, name)
    left_out = f"its rows from byte {damage.start:,} on are" if damage.start else "its rows are"
    raise CutShortError(f"{name} is damaged ({damage.cause}), so {left_out} not read: copy or download it again.")


def _unpacked_blocks(packed: Iterator[bytes], compression: str, name: str) -> Iterator[bytes]:
    """What expands past the limit is held back, so that a file is refused before any time goes into its rows."""
    held, given = bytearray(), 0
    try:
        for block, taken in _streams(packed, compression, name):
            held += block
            if given + len(held) <= MAX_EXPANSION * taken:
                given += len(held)
                yield bytes(held)
                held.clear()
            elif len(held) > MAX_EXPANDED_BYTES:
                raise LimitError(
                    f"{name} unpacks to over the limit of {MAX_EXPANSION} times its size: "
                    "if that is right, unpack it first."
                )
    except CutShortError:
        if held:
            yield bytes(held)
        raise
    if held:
        yield bytes(held)


def _streams(packed: Iterator[bytes], compression: str, name: str) -> Iterator[tuple[bytes, int]]:
    """The blocks of one stream after another, each with the number of packed bytes taken so far."""
    stream: Any = None
    start, taken, has_started = 0, 0, False
    for data in packed:
        taken += len(data)
        while True:
            if stream is None:
                data = data.lstrip(b"\0")  # padding may follow a stream
                if not data:
                    break
                stream, start, has_started = decompressor(compression), taken - len(data), True
            try:
                block = stream.decompress(data, BLOCK_BYTES)
            except Exception as error:  # each library has its own
                damage = DamagedError(
                    f"{name} is damaged ({error}), and the rows read from it may be garbled: copy or download it again."
                )
                damage.start, damage.cause = start, str(error)
                raise damage from None
            if block:
                yield block, taken
            if stream.eof:
                stream, data = None, stream.unused_data
            elif block:
                data = getattr(stream, "unconsumed_tail", b"")  # only zlib hands back what it has not yet used
            else:
                break
    if stream is not None or not has_started:
        raise CutShortError(f"{name} is cut short, so only its whole rows are read: copy or download it again.")
