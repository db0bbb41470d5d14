"""Lines to rows of cells, telling quotes that enclose a cell from quotes that are text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import chain

from textfs.corpus.formats.lines import Line
from textfs.corpus.formats.rows import MAX_COLUMNS, SAMPLE_ROWS, Cells
from textfs.corpus.sources.access import too_large
from textfs.corpus.sources.streams import CutShortError
from textfs.errors import CorpusError, LimitError, TextfsError
from textfs.settings import MAX_DOCUMENT_BYTES

_CSV_DELIMITERS = (",", ";")
# In standard CSV, a lone quote after a backslash can only end a cell.
_ESCAPED_QUOTE = re.compile(r'\\"(?![",;]|\s*$)')
# The csv module takes one character, so a longer delimiter goes in as one that no decoded text holds.
_STAND_IN = "\ud800"


class Quoting(Enum):
    """How far the writer is believed to have quoted cells. Spreadsheets do; scripts often just join them."""

    UNLIKELY = auto()
    LIKELY = auto()
    CERTAIN = auto()


class RowParser:
    """The rows that are not blank. `head` is the first lines, and `rest` the others."""

    def __init__(self, head: Sequence[Line], rest: Iterable[Line], name: str, delimiter: str, quoting: Quoting) -> None:
        self._head = head
        self._lines = chain(head, rest)
        self._returned: deque[Line] = deque()
        self._name = name
        self._delimiter = delimiter
        widths = Counter(line.text.count(delimiter) + 1 for line in head if delimiter in line.text)
        self._width = min(widths, key=lambda width: (-widths[width], width), default=1)
        self._is_csv = delimiter in _CSV_DELIMITERS
        self._quoting = Quoting.CERTAIN if self._is_csv else quoting
        self._opening_quote = re.compile(f'(?:^|{re.escape(delimiter)}){" ?" if self._is_csv else ""}"')
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))

    def __iter__(self) -> Iterator[Cells]:
        while line := self._next_line():
            cells = self._quoted_row(line) if '"' in line.text and self._opening_quote.search(line.text) else None
            cells = cells or Cells(line.number, line.text.split(self._delimiter), line.damaged, line.error)
            if len(cells.values) > MAX_COLUMNS + 2:  # a text full of delimiters; it is put together again later
                cells.values[MAX_COLUMNS:-1] = [self._delimiter.join(cells.values[MAX_COLUMNS:-1])]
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
        may_escape = self._is_csv or (self._delimiter in " \t" and self._quoting is not Quoting.UNLIKELY)  # R does
        escape = "\\" if may_escape and _ESCAPED_QUOTE.search(first.text.replace(self._delimiter, ",")) else None
        error: TextfsError | None = None
        try:
            row = next(csv.reader(feed(), delimiter=single, strict=True, skipinitialspace=spaced, escapechar=escape))
        except LimitError as oversize:
            error = oversize
        except csv.Error:
            if isinstance(used[-1].error, CutShortError) and (self._is_csv or not self._are_rows(used[:-1])):
                return Cells(first.number, ["\ufffd"], error=used[-1].error)
            if self._is_csv and len(used) > 1:
                error = CorpusError(
                    f"The quote that opens a cell on line {first.number} of {self._name} is not closed properly: "
                    'end the cell with a quote, and write a quote inside it as "".'
                )
        else:
            values = [value.replace(single, self._delimiter) for value in row]
            if self._quoting is Quoting.CERTAIN or self._quotes_are_meant(used, values):
                error = next((line.error for line in used if line.error), None)
                return Cells(first.number, values, any(line.damaged for line in used), error)
        self._returned.extend(used[1:])
        return Cells(first.number, ["\ufffd"], error=error) if error else None

    def _quotes_are_meant(self, used: list[Line], values: list[str]) -> bool:
        if len(used) > 1:
            return any('"' in value for value in values) or not self._are_rows(used)
        if self._quoting is Quoting.LIKELY:
            return True
        plain = used[0].text.split(self._delimiter)
        if len(values) < len(plain):
            return len(plain) != self._width
        all_quoted = all(cell.startswith('"') or not cell for cell in plain)
        needed = any('"' in value for value, cell in zip(values, plain, strict=False) if cell.startswith('"'))
        return all_quoted or needed

    def _are_rows(self, lines: list[Line]) -> bool:
        """Would each of these lines be a whole row by itself?"""
        rows = [line.text.split(self._delimiter) for line in lines if line.text]
        if self._width == 1 or not all(len(row) >= self._width and row[0] for row in rows):
            return False
        if self._quoting is Quoting.UNLIKELY:
            return True
        return any(cell in self._recurring for row in rows[1:] for cell in enumerate(row))

    @cached_property
    def _recurring(self) -> set[tuple[int, str]]:
        """The cells that several of the first lines share, as labels are shared, with their positions."""
        rows = (line.text.split(self._delimiter, self._width) for line in self._head)
        counts = Counter(cell for row in rows if len(row) == self._width for cell in enumerate(row) if cell[1])
        return {cell for cell, count in counts.items() if count > 1}
