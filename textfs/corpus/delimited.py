"""CSV, TSV and other lines of cells parted by a delimiter."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from textfs.corpus.access import too_large
from textfs.corpus.header import find_header, name_columns, names_found
from textfs.corpus.lines import Line
from textfs.corpus.rows import SAMPLE_ROWS, Cells, Table
from textfs.errors import CorpusError, SettingsError
from textfs.settings import MAX_DOCUMENT_BYTES, ReadSettings

_CANDIDATES = ("\t", ",", ";", "|")
_CSV_DELIMITERS = (",", ";")
_SAMPLE_CHARACTERS = 2**22
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
# The csv module takes one character, so a longer delimiter goes in as one that no decoded text holds.
_STAND_IN = "\ud800"


def read_delimited(lines: Iterator[Line], name: str, suffix: str, settings: ReadSettings, *, is_pipe: bool) -> Table:
    head = _sample_lines(lines, settings, is_pipe)
    delimiter = _typed_delimiter(settings.delimiter)
    if head and (hint := _EXCEL_HINT.fullmatch(head[0].text)):
        delimiter, head = delimiter or hint[1], head[1:]
    delimiter = delimiter or _find_delimiter(head, suffix, settings)
    trial = _try_parsing(head, delimiter)
    named = find_header(trial, settings)[1]
    parser = _Parser(chain(head, lines), name, delimiter, width=_usual_width(trial)[0], exported=named)
    cells = iter(parser)
    sample = list(islice(cells, max(1, len(trial))))
    return name_columns(sample, cells, settings, delimiter)


def _typed_delimiter(typed: str | None) -> str | None:
    if typed is not None and any(character in typed for character in '"\r\n'):
        raise SettingsError("The delimiter cannot hold a quote or a line break: give what stands between the cells.")
    return typed and ("\t" if typed.lower() == "tab" else typed.replace("\\t", "\t"))


def _sample_lines(lines: Iterator[Line], settings: ReadSettings, is_pipe: bool) -> list[Line]:
    """The first lines. From a pipe, the very first will do when it and the options leave nothing to find."""
    head: list[Line] = []
    size = count = 0
    for line in lines:
        if not head and not line.text.strip():
            continue
        head.append(line)
        size += len(line.text) + 1
        count += bool(line.text)
        if count >= 5 * SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(head) > 3):
            break
        if is_pipe and len(head) == 1 and _settles_columns(line, settings):
            break
    return head


def _settles_columns(line: Line, settings: ReadSettings) -> bool:
    typed = _typed_delimiter(settings.delimiter)
    rows = [cells.values for each in ([typed] if typed else _CANDIDATES) for cells in _try_parsing([line], each)]
    numbered = (settings.text_column or "").isdecimal()
    return any(names_found(row, settings) or (numbered and len(row) > 1) for row in rows)


def _find_delimiter(head: list[Line], suffix: str, settings: ReadSettings) -> str:
    """The delimiter that reveals a header, or else the one that parts most rows alike."""
    expected = "," if suffix == ".csv" else "\t"
    trials = {each: _try_parsing(head, each) for each in dict.fromkeys((expected, *_CANDIDATES))}

    def merit(delimiter: str) -> tuple[int, float]:
        rows = trials[delimiter]
        start, named = find_header(rows, settings)
        names = names_found(rows[start].values, settings) if named else 0
        if names and len(rows[start].values) == 1:  # one column, whatever its texts hold
            return names, float(delimiter == expected)
        share = _usual_width(rows[start:])[1]
        parted = sum(len(cells.values) > 1 for cells in rows[start:]) / max(1, len(rows) - start)
        # Texts are full of commas but seldom hold a tab.
        return names, (share + parted + 0.5 * (delimiter == "\t") if parted > 0.5 else 0.0)

    return max(trials, key=merit)


def _usual_width(rows: list[Cells]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    if not rows:
        return 1, 0.0
    width, count = Counter(len(cells.values) for cells in rows).most_common(1)[0]
    return width, count / len(rows)


def _try_parsing(head: list[Line], delimiter: str) -> list[Cells]:
    rows: list[Cells] = []
    width = Counter(line.text.count(delimiter) + 1 for line in head if delimiter in line.text).most_common(1)
    with suppress(CorpusError):  # the wrong delimiter, or a quoted cell that runs on past the sample
        for cells in islice(_Parser(head, "", delimiter, width[0][0] if width else 1, exported=True), SAMPLE_ROWS):
            rows.append(cells)
    return rows


class _Parser:
    """Rows of cells. Programs quote cells; people and scripts join them and leave quotes in the text.

    In CSV a quoted cell is always taken as one. With other delimiters it must be well formed and, unless the file
    looks `exported`, have had a reason for its quotes.
    """

    def __init__(self, lines: Iterable[Line], name: str, delimiter: str, width: int, *, exported: bool) -> None:
        self._lines = iter(lines)
        self._returned: deque[Line] = deque()
        self._name = name
        self._delimiter = delimiter
        self._width = width
        self._exported = exported
        self._is_csv = delimiter in _CSV_DELIMITERS
        self._opening_quote = re.compile(f'(?:^|{re.escape(delimiter)}){" ?" if self._is_csv else ""}"')
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))

    def __iter__(self) -> Iterator[Cells]:
        while line := self._next_line():
            cells = self._quoted_row(line) if '"' in line.text and self._opening_quote.search(line.text) else None
            cells = cells or Cells(line.number, line.text.split(self._delimiter), line.damaged)
            if any(value.strip("\x1a").strip() for value in cells.values):
                yield cells

    def _next_line(self) -> Line | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def _quoted_row(self, first: Line) -> Cells | None:
        """The row that starts at `first`, or None if its quotes are only text."""
        used = [first]
        # Lines that a false quote has run over once are not run over again, which keeps the time linear.
        may_continue = not self._returned
        single = self._delimiter if len(self._delimiter) == 1 else _STAND_IN

        def feed() -> Iterator[str]:
            size = 0
            while (size := size + len(used[-1].text) + 1) <= MAX_DOCUMENT_BYTES + 1:
                yield used[-1].text.replace(self._delimiter, single) + used[-1].end
                if not may_continue or not (line := self._next_line()):
                    return
                used.append(line)
            if self._is_csv or not self._are_rows(used[:SAMPLE_ROWS]):
                raise too_large(f"The row at line {first.number} of {self._name}", "Split it, or close its quote.")

        spaced = self._is_csv and f'{self._delimiter} "' in first.text
        try:
            row = next(csv.reader(feed(), delimiter=single, strict=True, skipinitialspace=spaced))
        except csv.Error:
            if self._is_csv and len(used) > 1:
                raise CorpusError(
                    f"The quote that opens a cell on line {first.number} of {self._name} is not closed properly: "
                    'end the cell with a quote, and write a quote inside it as "".'
                ) from None
        else:
            values = [value.replace(single, self._delimiter) for value in row]
            if self._is_csv or self._quotes_are_meant(used, values):
                return Cells(first.number, values, any(line.damaged for line in used))
        self._returned.extend(used[1:])
        return None

    def _quotes_are_meant(self, used: list[Line], values: list[str]) -> bool:
        if len(used) > 1:
            return any('"' in value for value in values) or not self._are_rows(used)
        plain = used[0].text.split(self._delimiter)
        if len(values) < len(plain):
            return len(plain) != self._width or self._exported
        all_quoted = all(cell.startswith('"') or not cell for cell in plain)
        needed = any('"' in value for value, cell in zip(values, plain, strict=False) if cell.startswith('"'))
        return self._exported or all_quoted or needed

    def _are_rows(self, lines: list[Line]) -> bool:
        """Would each of these lines be a whole row by itself?"""
        rows = (line.text.split(self._delimiter) for line in lines if line.text)
        return self._width > 1 and all(len(row) >= self._width and row[0] for row in rows)
