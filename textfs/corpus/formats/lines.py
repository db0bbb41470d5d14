"""A source as text, piece by piece or line by line, without waiting for more than is needed."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from textfs.corpus.source import (
    ASCII,
    EVIDENCE_BYTES,
    CutShortError,
    Source,
    decode,
    find_encoding,
    is_too_large,
    too_large,
)
from textfs.errors import CorpusError, TextfsError
from textfs.settings import MAX_DOCUMENT_BYTES

_LOOKAHEAD_BYTES = 2**22
_SURROGATE = re.compile("[\ud800-\udfff]")

# Like errors="replace", but with a mark that no valid text holds, so that damage can be traced to its row.
_MARK_DAMAGE = "textfs.mark"
codecs.register_error(_MARK_DAMAGE, lambda error: ("\udcfd", error.end))


class TextLine(NamedTuple):
    number: int
    text: str = "\ufffd"  # one with an error is not blank
    end: str = "\n"
    damaged: bool = False
    error: TextfsError | None = None


def repair(text: str) -> tuple[str, bool]:
    """Put U+FFFD for damage and for halves of surrogate pairs, and say whether there were any."""
    if text.isprintable():
        return text, False
    text, count = _SURROGATE.subn("\ufffd", text)
    return text, count > 0


def text_pieces(source: Source) -> Iterator[str]:
    """The text as it arrives, with damage still to `repair`. Its first bytes outside ASCII settle its encoding."""
    decoder, line_ends = None, io.IncrementalNewlineDecoder(None, translate=False)  # keeps CRLF in one piece
    for block in chain(_gathered_blocks(source), [b""]):
        if not (source.codec or block.isascii()):
            source.encoding, source.codec = find_encoding(block)
        if source.codec and not decoder:
            decoder = codecs.getincrementaldecoder(source.codec)(_MARK_DAMAGE)
        try:
            text = decoder.decode(block, not block) if decoder else block.decode()
        except UnicodeError as error:
            raise CorpusError(
                f"{source.name} cannot be read as {source.encoding} ({error}): "
                "give another --encoding, such as utf-16-le."
            ) from error
        yield line_ends.decode(text, source.is_live or not block)


def _gathered_blocks(source: Source) -> Iterator[bytes]:
    """Bytes outside ASCII are held back until they tell the encoding. From a live pipe, one line must do."""
    held = b""
    try:
        for block in source.text_blocks():
            held += block
            if (
                source.codec
                or held.isascii()
                or len(held.translate(None, ASCII)) > 8 * EVIDENCE_BYTES
                or len(held) >= _LOOKAHEAD_BYTES
                or (source.is_live and re.search(b"[\r\n]", held.lstrip(ASCII)))
            ):
                yield held
                held = b""
    except CutShortError:
        yield held
        raise
    yield held


def text_start(source: Source) -> str:
    """The first piece of the text that is not blank, from its first character."""
    return next(filter(None, (piece.removeprefix("\ufeff").lstrip() for piece in text_pieces(source))), "")


def lines_of(source: Source) -> Iterator[TextLine]:
    """Only LF, CRLF and CR end a line. Where the stream is cut short, an error takes the place of the half line."""
    number, started, after_return = 1, "", False
    try:
        for piece in filter(None, text_pieces(source)):
            # A line goes out at its CR without waiting to see whether LF follows.
            for part in io.StringIO(piece.removeprefix("\n") if after_return else piece, newline=""):
                is_whole = part[-1] in "\r\n"
                if len(started) <= MAX_DOCUMENT_BYTES:
                    started += part
                    if is_whole or len(started) > MAX_DOCUMENT_BYTES:  # said at once, since the line may never end
                        yield _line(number, started, source.name)
                if is_whole:
                    number, started = number + 1, ""
            after_return = piece.endswith("\r")
        if 0 < len(started) <= MAX_DOCUMENT_BYTES:
            yield _line(number, started, source.name)
    except CutShortError as error:
        yield TextLine(number, error=error)


def _line(number: int, whole: str, name: str) -> TextLine:
    bare = whole.rstrip("\r\n")
    if is_too_large(bare):
        return TextLine(number, error=too_large(f"Line {number} of {name}"))
    # Files joined with cat have a byte-order mark at the start of each.
    text, damaged = repair(bare.removeprefix("\ufeff"))
    return TextLine(number, text, whole[len(bare) :], damaged)


def read_lines(path: Path | str) -> list[str]:
    """The lines of a small text file, such as a word list, in any supported encoding."""
    text = decode(Source(Path(path)).content()).text
    return [line.strip("\n\ufeff") for line in io.StringIO(text, newline=None)]
