"""JSON Lines and JSON arrays, one record at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import count, islice, repeat
from typing import Any

from textfs.corpus.formats.lines import repair
from textfs.corpus.formats.rows import SAMPLE_ROWS, Row, SpelledFloat, Table, record_table
from textfs.corpus.labels.column_names import LABEL_NAMES, TEXT_NAMES, matching
from textfs.corpus.sources.access import too_large
from textfs.corpus.sources.streams import CutShortError
from textfs.errors import CorpusError, LimitError
from textfs.settings import MAX_DOCUMENT_BYTES, MAX_JSON_DEPTH

_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile(rf"[\ud800-\udfff]|{_ESCAPED_SURROGATE.pattern}")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*\{")
_CONTINUATION = re.compile(r"[ \t]+[^\s{]|\}")
_SPREAD = re.compile(r"[\[{] *\r?\n")
_LONGEST_INTEGER = 600
_FLOAT_DIGITS = 17
_MINUS_ZERO = re.compile(r"-0(?![\d.])")
_LONGEST_TOKEN = len(r"\ud83d\ude00")


def read_json(pieces: Iterable[str], name: str, suffix: str, *, is_pipe: bool) -> Table:
    rows = _Scanner(pieces, name, one_a_line=suffix in (".jsonl", ".ndjson")).rows()
    sample: list[Row] = []
    for row in islice(rows, SAMPLE_ROWS):
        sample.append(row)
        if is_pipe and not row.error:
            break
    return record_table(rows, sample)


def _records_in(whole: dict[str, Any]) -> list[Any]:
    """The records of a file that is one object: around an array of them, or as pandas lays out a frame."""
    values = list(whole.values())
    if isinstance(names := whole.get("columns"), list) and isinstance(rows := whole.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows if isinstance(row, list)]
    if len(values) > 1 and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if not all(map(str.isdecimal, values[0])) and not matching(whole, None, TEXT_NAMES):
            return values
        return [{name: column[index] for name, column in whole.items()} for index in values[0]]
    lists = [value for value in values if isinstance(value, list) and len(value) > 1]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1 and matching(whole, None, TEXT_NAMES):
        return [dict(zip(whole, row, strict=True)) for row in zip(*lists, strict=True)]
    arrays = [value for value in lists if all(isinstance(item, dict) for item in value)]
    return arrays[0] if len(arrays) == 1 and not matching(whole, None, LABEL_NAMES) else []


def _integer(spelling: str) -> int | float:
    # Python takes quadratic time over a huge integer, and refuses one.
    return int(spelling) if len(spelling) < _LONGEST_INTEGER and spelling != "-0" else SpelledFloat(spelling)


def _fraction(spelling: str) -> float | Decimal:
    """A float would round one with more digits than any float is written with."""
    if _FLOAT_DIGITS < len(spelling) < _LONGEST_INTEGER:
        digits = spelling.replace(".", "").strip("-0")
        if len(digits) > _FLOAT_DIGITS and digits.isdecimal():
            return Decimal(spelling)
    return SpelledFloat(spelling)


def _repaired(value: Any) -> Any:
    if isinstance(value, str):
        return repair(value)[0]
    if isinstance(value, dict):
        return {_repaired(key): _repaired(item) for key, item in value.items()}
    return [_repaired(item) for item in value] if isinstance(value, list) else value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            item
            for each in level
            if isinstance(each, dict | list)
            for item in (each.values() if isinstance(each, dict) else each)
        ]
    return any(isinstance(each, dict | list) for each in level)


class _Scanner:
    """Lets the json module parse one record at a time from a window that slides over the text.

    ijson would refuse NaN and raw tabs, which real exports hold, and gives no line numbers.
    """

    def __init__(self, pieces: Iterable[str], name: str, *, one_a_line: bool) -> None:
        self._pieces = iter(pieces)
        self._one_a_line = one_a_line
        self._name = name
        self._text = ""
        self._at = 0
        self._line = 1
        self._tried_to = 0
        self._is_first = True
        self._cut: CutShortError | None = None
        self._decoder = json.JSONDecoder(parse_float=_fraction, parse_int=_integer, strict=False)

    def rows(self) -> Iterator[Row]:
        in_array = False
        while character := self._peek():
            line = self._line
            try:
                if character == "]" and in_array:
                    in_array = False
                    self._advance(self._at + 1)
                elif character == "[" and not in_array and self._opens_records():
                    in_array = True
                    self._advance(self._at + 1)
                    continue
                elif not in_array and not self._is_first and (plain := self._plain_lines()):
                    yield from plain
                else:
                    yield from [self._record()] if in_array else self._unwrapped(self._record())
                    if in_array and self._peek() not in (",", "]", ""):
                        line = self._line
                        raise self._invalid("a comma is missing", line)
            except (CorpusError, LimitError) as error:
                if error is self._cut:
                    break
                yield Row(line, {}, error=error)
                self._skip_record()
                in_array = in_array and bool(self._peek())
            if self._peek() == ",":
                self._advance(self._at + 1)
        if self._cut or in_array:
            yield Row(self._line, {}, error=self._cut or self._invalid("the array is never closed", self._line))

    def _plain_lines(self) -> list[Row]:
        """The window's whole lines in one call, if each is one object that needs no care. That is the usual case."""
        if self._line <= self._tried_to:
            return []
        block = self._text[self._at : self._text.rfind("\n") + 1].replace("\r\n", "\n")
        lines = block.split("\n")[:-1]
        self._tried_to = self._line + len(lines)
        if not lines or block.count("}\n{") != len(lines) - 1 or len(block) > MAX_DOCUMENT_BYTES:
            return []
        longest = max(map(len, lines))
        try:
            block.encode()  # which fails on damage
            is_spelled = longest >= _LONGEST_INTEGER or _MINUS_ZERO.search(block)
            values = json.loads(
                "[" + ",\n".join(lines) + "]", parse_float=_fraction, parse_int=_integer if is_spelled else None
            )
        except (ValueError, RecursionError):
            return []
        if len(values) != len(lines) or set(map(type, values)) != {dict} or _ESCAPED_SURROGATE.search(block):
            return []
        if longest > 2 * MAX_JSON_DEPTH and any(
            line.count("[") + line.count("{") > MAX_JSON_DEPTH and _too_deep(value)
            for line, value in zip(lines, values, strict=True)
        ):
            return []
        fields = zip(count(self._line), values, repeat(False), repeat(None), repeat(None))
        self._at, self._line, self._tried_to = self._text.rfind("\n") + 1, self._line + len(lines), 0
        return list(map(tuple.__new__, repeat(Row), fields))

    def _opens_records(self) -> bool:
        return not self._one_a_line or bool(_ARRAY_OF_OBJECTS.match(self._text, self._at))

    def _skip_record(self) -> None:
        """Go on at the next line that does not just continue an indented record."""
        while True:
            end = self._text.find("\n", self._at)
            self._advance(len(self._text) if end < 0 else end + 1)
            is_last = self._at == len(self._text) and not self._widen()
            if is_last or (end >= 0 and not _CONTINUATION.match(self._text, self._at)):
                return

    def _unwrapped(self, row: Row) -> Iterator[Row]:
        if self._is_first and (records := _records_in(row.cells)) and not self._peek():
            yield from (Row(row.line, record, row.damaged and "\ufffd" in str(record)) for record in records)
        else:
            yield row
        self._is_first = False

    def _record(self) -> Row:
        line = self._line
        value, end = self._parse()
        source = self._text[self._at : end]
        if len(source) > MAX_DOCUMENT_BYTES:
            raise self._too_large()
        if source.count("[") + source.count("{") > MAX_JSON_DEPTH and _too_deep(value):
            raise self._nested()
        self._advance(end)
        damaged = False
        if _SURROGATE.search(source):
            damaged = repair(json.dumps(value, ensure_ascii=False, default=str))[1]
            value = _repaired(value)
        if isinstance(value, list):
            value = {f"column_{number}": item for number, item in enumerate(value, 1)}
        return Row(line, value if isinstance(value, dict) else {"text": value}, damaged)

    def _parse(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
                # A number at the edge of the window may go on.
                if not isinstance(value, int | float | Decimal) or end + 2 < len(self._text) or not self._widen():
                    return value, end
            except RecursionError:
                raise self._nested() from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN >= len(self._text)
                if not cut or not self._widen():
                    if cut and self._cut:
                        raise self._cut from None
                    stop = len(self._text[: error.pos].rstrip())
                    # A record written on one line is blamed there: a cut string runs into the next.
                    is_spread = not self._one_a_line and _SPREAD.match(self._text, self._at)
                    line = self._line + self._text.count("\n", self._at, stop) * bool(is_spread)
                    raise self._invalid(error.msg.removesuffix(" at").removesuffix(" starting").lower(), line) from None

    def _widen(self) -> bool:
        """Double the window, so that parsing it again stays linear; the end of a record's first line will also do."""
        pending = self._text[self._at :]
        if len(pending) > MAX_DOCUMENT_BYTES:
            raise self._too_large()
        on_first_line = "\n" not in pending
        added: list[str] = []
        size = 0
        try:
            for piece in self._pieces:
                added.append(piece)
                size += len(piece)
                if size > len(pending) or (on_first_line and "\n" in piece):
                    break
        except CutShortError as error:
            self._cut = error
        if size:
            self._text, self._at = "".join([pending, *added]), 0
        return size > 0

    def _peek(self) -> str:
        """The next character that is not space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._text) or not self._widen():
                return self._text[self._at : self._at + 1]

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _invalid(self, cause: str, line: int) -> CorpusError:
        return CorpusError(f"Line {line} of {self._name} is not valid JSON ({cause}): mend or remove that record.")

    def _too_large(self) -> LimitError:
        return too_large(f"The record at line {self._line} of {self._name}", "Write one short record a line.")

    def _nested(self) -> LimitError:
        return LimitError(
            f"The record at line {self._line} of {self._name} is nested over the limit of {MAX_JSON_DEPTH} levels: "
            "keep only its text and label."
        )
