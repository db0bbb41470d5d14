"""JSON Lines and JSON arrays, one record at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import count, islice
from typing import Any

from textfs.corpus.document import Origin
from textfs.corpus.formats.lines import repair, text_pieces, text_start
from textfs.corpus.source import CutShortError, Source, too_large
from textfs.corpus.table import LABEL_NAMES, SAMPLE_ROWS, TEXT_NAMES, Row, SpelledFloat, Table, matching, record_columns
from textfs.errors import CorpusError, LimitError
from textfs.settings import MAX_DOCUMENT_BYTES, MAX_JSON_DEPTH, ReadSettings

_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*\{")
_CONTINUATION = re.compile(r"[ \t]+[^\s{]|\}")
_SPREAD = re.compile(r"[\[{] *\r?\n")
_LONGEST_INTEGER = 600
_FLOAT_DIGITS = 17
_LONGEST_TOKEN = len(r"\ud83d\ude00")


def json_tables(source: Source, settings: ReadSettings) -> list[Table]:
    def rows() -> Iterator[Row]:
        return _Scanner(source).rows()

    sample, scanned = [], rows()
    for row in islice(scanned, SAMPLE_ROWS):
        sample.append(row)
        if source.is_live and not row.error:
            break
    records = _records_in(row.cells) if len(sample) == 1 else []
    if records and not next(scanned, None) and text_start(source).startswith("{"):
        inner = [Row(row.line, record, row.damaged and "\ufffd" in str(record)) for record in records]
        return [Table(record_columns(inner[:SAMPLE_ROWS]), lambda: inner, Origin("jsonl"))]
    return [Table(record_columns(sample), rows, Origin("jsonl"))]


def _records_in(whole: dict[str, Any]) -> list[Any]:
    """The records of a file that is one object: around an array of them, or as pandas lays out a frame."""
    match whole:
        case {"columns": list(names), "data": list(rows)}:
            return [dict(zip(map(str, names), row, strict=False)) for row in rows if isinstance(row, list)]
    values, has_text = list(whole.values()), matching(whole, TEXT_NAMES)
    if len(values) > 1 and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if not (has_text or all(map(str.isdecimal, values[0]))):
            return values
        return [{name: column[index] for name, column in whole.items()} for index in values[0]]
    lists = [value for value in values if isinstance(value, list) and len(value) > 1]
    if has_text and len(lists) == len(values) > 1 == len(set(map(len, lists))):
        return [dict(zip(whole, row, strict=True)) for row in zip(*lists, strict=True)]
    arrays = [value for value in lists if set(map(type, value)) == {dict}]
    return arrays[0] if len(arrays) == 1 and not matching(whole, LABEL_NAMES) else []


def _integer(spelling: str) -> int | float:
    # Python takes quadratic time over a huge integer, and refuses one.
    return int(spelling) if len(spelling) < _LONGEST_INTEGER and spelling != "-0" else SpelledFloat(spelling)


def _fraction(spelling: str) -> float | Decimal:
    """A float would round one with more digits than any float is written with."""
    digits = spelling.replace(".", "").strip("-0")
    is_long = _FLOAT_DIGITS < len(digits) < _LONGEST_INTEGER and digits.isdecimal()
    return Decimal(spelling) if is_long else SpelledFloat(spelling)


def _may_be_damaged(text: str) -> bool:
    with suppress(UnicodeError):
        text.encode()
        return bool(_ESCAPED_SURROGATE.search(text))
    return True


def _may_be_deep(text: str) -> bool:
    return len(text) > MAX_JSON_DEPTH < text.count("[") + text.count("{")


def _repaired(value: Any, levels: int = MAX_JSON_DEPTH) -> Any:
    """A RecursionError tells that it has more `levels`."""
    if not isinstance(value, dict | list):
        return repair(value)[0] if isinstance(value, str) else value
    if not levels:
        raise RecursionError
    if isinstance(value, list):
        return [_repaired(item, levels - 1) for item in value]
    return {_repaired(key): _repaired(item, levels - 1) for key, item in value.items()}


_DECODER = json.JSONDecoder(parse_float=_fraction, parse_int=_integer, strict=False)


class _Scanner:
    """Lets the json module parse one record at a time from a window that slides over the text.

    ijson would refuse NaN and raw tabs, which real exports hold, and gives no line numbers.
    """

    def __init__(self, source: Source) -> None:
        self._pieces, self._name = text_pieces(source), source.name
        self._one_a_line = source.suffix in (".jsonl", ".ndjson")
        self._text, self._at, self._line = "", 0, 1
        self._tried_to = 0  # the line up to which `_plain_lines` has looked
        self._cut: CutShortError | None = None

    def rows(self) -> Iterator[Row]:
        in_array = False
        while character := self._peek():
            opens = character == "[" and (not self._one_a_line or _ARRAY_OF_OBJECTS.match(self._text, self._at))
            if character == ",":
                self._at += 1
            elif character == "]" if in_array else opens:
                in_array = not in_array
                self._at += 1
            elif not in_array and self._line > self._tried_to:
                yield from self._plain_lines()
            else:
                try:
                    yield self._record()
                    if in_array and self._peek() not in ",]":
                        raise self._invalid("a comma is missing")
                except (CorpusError, LimitError) as error:
                    if error is self._cut:
                        break
                    yield Row(self._line, {}, error=error)
                    self._skip_record()
                    in_array = in_array and bool(self._peek())
        if self._cut or in_array:
            yield Row(self._line, {}, error=self._cut or self._invalid("the array is never closed"))

    def _plain_lines(self) -> Iterator[Row]:
        """The window's whole lines in one call, if each is one object that needs no care. That is the usual case."""
        block = self._text[self._at : self._text.rfind("\n") + 1]
        first, lines, records = self._line, block.split("\n")[:-1], []
        self._tried_to = first + len(lines)
        if len(block) <= MAX_DOCUMENT_BYTES and not _may_be_damaged(block) and not any(map(_may_be_deep, lines)):
            with suppress(ValueError, RecursionError):
                records = _DECODER.decode(f"[{','.join(lines)}]")
        if len(records) == len(lines) and set(map(type, records)) == {dict}:
            self._advance(self._at + len(block))
            self._tried_to -= 1
            yield from map(Row, count(first), records)

    def _record(self) -> Row:
        line = self._line
        try:
            value, end = self._parse()
            text = self._text[self._at : end]
            repaired = _repaired(value) if _may_be_damaged(text) or _may_be_deep(text) else value
        except RecursionError:
            raise LimitError(
                f"The record at line {line} of {self._name} is nested over the limit of {MAX_JSON_DEPTH} levels: "
                "keep only its text and label."
            ) from None
        self._require_size(text)
        self._advance(end)
        damaged = [repaired] != [value]  # in a list, NaN equals itself
        if isinstance(repaired, list):
            repaired = {f"column_{number}": item for number, item in enumerate(repaired, 1)}
        return Row(line, repaired if isinstance(repaired, dict) else {"text": repaired}, damaged)

    def _parse(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                # A number at the edge of the window may go on.
                if not self._text[end - 1].isdigit() or end + 2 < len(self._text) or not self._widen():
                    return value, end
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN >= len(self._text)
                if is_cut and self._widen():
                    continue
                if is_cut and self._cut:
                    raise self._cut from None
                # A record written on one line is blamed there: a cut string runs into the next.
                is_spread = not self._one_a_line and _SPREAD.match(self._text, self._at)
                below = self._text[self._at : error.pos].rstrip().count("\n") if is_spread else 0
                raise self._invalid(re.sub("( starting)? at$", "", error.msg.lower()), below) from None

    def _skip_record(self) -> None:
        """Go on at the next line that does not just continue an indented record."""
        while True:
            end = self._text.find("\n", self._at) + 1
            self._advance(end or len(self._text))
            is_last = self._at == len(self._text) and not self._widen()
            if is_last or (end and not _CONTINUATION.match(self._text, self._at)):
                return

    def _widen(self) -> bool:
        """Double the window, so that parsing it again stays linear; the end of a record's first line will also do."""
        pending, added = self._text[self._at :], ""
        self._require_size(pending)
        try:
            for piece in self._pieces:
                added += piece
                if len(added) > len(pending) or ("\n" in piece and "\n" not in pending):
                    break
        except CutShortError as error:
            self._cut = error
        if added:
            self._text, self._at = pending + added, 0
        return bool(added)

    def _peek(self) -> str:
        """The next character that is not space, or nothing at the end."""
        while True:
            match = _NOT_SPACE.search(self._text, self._at)
            self._advance(match.start() if match else len(self._text))
            if match or not self._widen():
                return match[0] if match else ""

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _invalid(self, cause: str, below: int = 0) -> CorpusError:
        return CorpusError(
            f"Line {self._line + below} of {self._name} is not valid JSON ({cause}): mend or remove that record."
        )

    def _require_size(self, text: str) -> None:
        if len(text) > MAX_DOCUMENT_BYTES:
            raise too_large(f"The record at line {self._line} of {self._name}", "Write one short record a line.")
