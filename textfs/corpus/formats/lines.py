"""A stream of bytes as text, piece by piece or line by line, without waiting for more than is needed."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from textfs.corpus.decoding import ASCII, EVIDENCE_BYTES, codec_for, decode, detect_encoding
from textfs.corpus.sources.access import is_pipe, is_too_large, opened, readable_name, too_large
from textfs.corpus.sources.folders import read_content
from textfs.corpus.sources.litter import MAGIC_BYTES, is_binary
from textfs.corpus.sources.streams import CutShortError
from textfs.errors import CorpusError, TextfsError
from textfs.settings import MAX_DOCUMENT_BYTES

_BLOCK_BYTES = 2**16
_LOOKAHEAD_BYTES = 2**22

# Like errors="replace", but with a mark that no valid text holds, so that damage can be traced to its row.
_DAMAGE = "\udcfd"
_MARK_DAMAGE = "textfs.mark"
codecs.register_error(_MARK_DAMAGE, lambda error: (_DAMAGE, error.end))
_SURROGATE = re.compile("[\ud800-\udfff]")


class NotTextError(CorpusError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not a text file: unpack it, or save it as plain text, CSV or xlsx.")


class Line(NamedTuple):
    number: int
    text: str
    end: str
    damaged: bool
    error: TextfsError | None = None


def repair(text: str) -> tuple[str, bool]:
    """Put U+FFFD for damage and for halves of surrogate pairs, and say whether there were any."""
    if text.isprintable():
        return text, False
    text, count = _SURROGATE.subn("\ufffd", text)
    return text, count > 0


class TextStream:
    """Pieces of text as they arrive, with damage still to `repair`. `encoding` holds for those given so far."""

    def __init__(self, file: BinaryIO, name: str, encoding: str | None) -> None:
        self.name = name
        self.is_pipe = is_pipe(file)
        self.encoding = codecs.lookup(encoding or "utf-8").name
        self._encoding_named = encoding is not None
        self._read = getattr(file, "read1", file.read)

    def __iter__(self) -> Iterator[str]:
        held = ""
        for piece in self._decode():
            piece = held + piece
            held = "\r" if piece.endswith("\r") and not self.is_pipe else ""  # keeps CRLF in one piece
            yield piece.removesuffix(held)
        yield held

    def _decode(self) -> Iterator[str]:
        block = self._read(_BLOCK_BYTES)
        if is_binary(self.name, block[:MAGIC_BYTES]):
            raise NotTextError(self.name)
        if not self._encoding_named:
            while block and block.isascii():  # the same in every candidate
                yield block.decode("ascii")
                block = self._read(_BLOCK_BYTES)
            if not block:
                return
            block = self._gather_evidence(block)
            self.encoding = detect_encoding(block)
        decoder = codecs.getincrementaldecoder(codec_for(self.encoding, self._encoding_named))(_MARK_DAMAGE)
        try:
            while block:
                yield decoder.decode(block)
                block = self._read(_BLOCK_BYTES)
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise CorpusError(
                f"{self.name} cannot be read as {self.encoding} ({error}): give another --encoding, such as utf-16-le."
            ) from error

    def _gather_evidence(self, block: bytes) -> bytes:
        """Read on until the encoding can be told. A pipe's writer may await our answer, so there a line must do."""
        gathered = bytearray(block)
        evidence = len(block.translate(None, ASCII))
        block = block.lstrip(ASCII) or block
        with suppress(CutShortError):  # it comes again
            while evidence <= 8 * EVIDENCE_BYTES and len(gathered) < _LOOKAHEAD_BYTES:
                if (self.is_pipe and (b"\n" in block or b"\r" in block)) or not (block := self._read(_BLOCK_BYTES)):
                    break
                gathered += block
                evidence += len(block.translate(None, ASCII))
        return bytes(gathered)


def split_lines(pieces: Iterable[str], name: str) -> Iterator[Line]:
    """Only LF, CRLF and CR end a line. Where the stream is cut short, an error takes the place of the half line."""
    line = Line(0, "", "", False)
    try:
        for line in _split_lines(pieces, name):
            yield line
    except CutShortError as error:
        yield Line(line.number + 1, "\ufffd", "\n", False, error)


def _split_lines(pieces: Iterable[str], name: str) -> Iterator[Line]:
    number = 1
    started: list[str] = []
    size = 0
    after_return = False
    for piece in pieces:
        if not piece:
            continue
        # A line goes out at its CR without waiting to see whether LF follows.
        rest = piece.removeprefix("\n") if after_return else piece
        after_return = piece.endswith("\r")
        for part in io.StringIO(rest, newline=""):
            text = part.rstrip("\r\n")
            size += len(text)
            if size <= MAX_DOCUMENT_BYTES:
                started.append(text)
            elif size - len(text) <= MAX_DOCUMENT_BYTES:  # said at once, since the line may never end
                yield _too_long(number, name)
            if end := part[len(text) :]:
                if size <= MAX_DOCUMENT_BYTES:
                    yield _line(number, started, end, name)
                number, started, size = number + 1, [], 0
    if size <= MAX_DOCUMENT_BYTES and (last := _line(number, started, "", name)).text:
        yield last


def _line(number: int, parts: list[str], end: str, name: str) -> Line:
    # Files joined with cat have a byte-order mark at the start of each.
    text, damaged = repair("".join(parts).removeprefix("\ufeff"))
    return _too_long(number, name) if is_too_large(text) else Line(number, text, end, damaged)


def _too_long(number: int, name: str) -> Line:
    return Line(number, "\ufffd", "\n", False, too_large(f"Line {number} of {name}"))


def read_lines(path: Path | str) -> list[str]:
    """The lines of a small text file, such as a word list, in any supported encoding."""
    name = readable_name(path)
    with opened(Path(path)) as file:
        content = read_content(file, name)
    if content is None:
        raise CorpusError(f"{name} is not a text file: save it as plain text, one entry a line.")
    return [line.text for line in split_lines([decode(content).text], name)]
