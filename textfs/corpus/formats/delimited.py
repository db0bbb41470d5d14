"""CSV, TSV and other lines of cells parted by a delimiter, and fastText's lines."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from statistics import multimode

from textfs.corpus.formats.header import Grid, find_header, grid_of, grid_table
from textfs.corpus.formats.lines import TextLine, lines_of
from textfs.corpus.source import CutShortError, Source, too_large
from textfs.corpus.table import MAX_COLUMNS, SAMPLE_ROWS, Row, Table, names_found
from textfs.errors import CorpusError, LimitError, SettingsError, TextfsError
from textfs.settings import MAX_DOCUMENT_BYTES, Layout, ReadSettings

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__\S|[,，]__label__[^\s,]+\s*$")
_LABEL_AND_COMMA = re.compile(r"__label__[^\s,，]++\s*+[,，](?!\s*__label__)")
_LABEL_MARK = "[,，;；|、]?__label__"

_CANDIDATES = "\t,;|"
_MADE_UP = re.compile(r"_[!|#]_|[|#:@$^~;]{2,8}|[\x01\x02\x1f]")
_QUOTED_AND_SPACED = re.compile(r'"[^"]*"(?: "[^"]*")+')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 2**22
# In standard CSV, a lone quote after a backslash can only end a cell.
_ESCAPED_QUOTE = re.compile(r'\\"(?![",;]|\s*$)')
# The csv module takes one character, so a longer delimiter goes in as one that no decoded text holds.
_STAND_IN = "\ud800"


def fasttext_tables(source: Source, settings: ReadSettings) -> list[Table]:
    """A text with `__label__NAME` before or after it."""
    # Where a comma follows nearly every label, it ends the name. Elsewhere a name may hold one.
    sample = [line.text for line in islice(lines_of(source), 1 if source.is_live else SAMPLE_ROWS) if line.text.strip()]
    has_commas = len(list(filter(_LABEL_AND_COMMA.search, sample))) > 0.9 * len(sample)
    comma = "[,，]" if has_commas else r",(?!\S)"
    marked = re.compile(rf"{_LABEL_MARK}(\S+?)(?:(?={_LABEL_MARK}\S)|\s*{comma}|(?!\S))")

    def rows() -> Iterator[Row]:
        for line in lines_of(source):
            if line.text.strip():
                labels, text = list(dict.fromkeys(marked.findall(line.text))), marked.sub("", line.text).strip()
                label = labels if len(labels) > 1 else "".join(labels)
                yield Row(line.number, {"label": label, "text": text}, line.damaged, error=line.error)

    return [Table(["label", "text"], rows)]


def delimited_tables(source: Source, settings: ReadSettings) -> list[Table]:
    head = _sample_lines(source, settings)
    hint = _EXCEL_HINT.fullmatch(head[0].text)
    start = head.pop(0).number if hint else 0
    delimiter = _typed_delimiter(settings) or (hint[1] if hint else _find_delimiter(head, source.suffix, settings))
    trial = _trial(head, delimiter)
    named = find_header(trial, settings) is not None
    dialect = _Dialect(head, delimiter, named, is_strict=named and source.suffix == ".csv")
    cut = None if named else _label_cut(trial)

    def rows() -> Iterator[Row]:
        for row in dialect.rows(islice(lines_of(source), start, None), source.name):
            if cut and len(row.cells) > 2:
                row.cells[:] = delimiter.join(row.cells[:cut]), delimiter.join(row.cells[cut:])
            yield row

    return [grid_table(rows, max(1, len(trial)), source.name, settings, delimiter)]


def is_header(line: str, settings: ReadSettings) -> bool:
    """Whether a line has several cells, of which one names the text column or the label's."""
    cells = _rough_cells(line, settings)
    return bool(_EXCEL_HINT.fullmatch(line) or (len(cells) > 1 and names_found(cells, settings)))


def _rough_cells(line: str, settings: ReadSettings) -> list[str]:
    """Before the delimiter is known."""
    return re.split(
        re.escape(_typed_delimiter(settings)) or f"[{_CANDIDATES}]", line.replace('"', ""), maxsplit=MAX_COLUMNS
    )


def _typed_delimiter(settings: ReadSettings) -> str:
    typed = settings.delimiter or ""
    if re.search('["\r\n]', typed):
        raise SettingsError("The delimiter cannot hold a quote or a line break: give what stands between the cells.")
    return re.sub(r"\\t|\A(?i:tab)\Z", "\t", typed)


def _sample_lines(source: Source, settings: ReadSettings) -> list[TextLine]:
    """The first lines that are not blank. From a live pipe, one will do if it and the flags leave nothing to find."""
    head, size = [], 0
    for line in islice((line for line in lines_of(source) if line.text.strip()), _SAMPLE_LINES):
        head.append(line)
        size += len(line.text)
        if size > _SAMPLE_CHARACTERS and len(head) > 3:
            break
        if source.is_live and len(head) == 1:
            cells = _rough_cells(line.text, settings)
            if names_found(cells, settings) or (len(cells) > 1 and "".join(settings.text_columns).isdecimal()):
                break
    return head


def _find_delimiter(head: list[TextLine], suffix: str, settings: ReadSettings) -> str:
    """The delimiter that reveals a header, or else the one that parts most rows alike."""
    like, first = settings.like, head[0].text
    if like.delimiter and len(like.columns) > 1 and _is_alike(_trial(head, like.delimiter), like):
        return like.delimiter
    if _QUOTED_AND_SPACED.fullmatch(first) or (
        re.fullmatch(r"[\w. ]+", first) and names_found(first.split(), settings) == 2
    ):
        return " "  # as R writes a table
    expected, made_up = "," if suffix == ".csv" else "\t", _MADE_UP.findall(first)[:3]

    def merit(delimiter: str) -> tuple[int, float]:
        grid = _trial(head, delimiter)
        place = find_header(grid, settings)
        grid = grid[place:]
        names = 0 if place is None else names_found(grid[0], settings)
        if names and len(grid[0]) == 1:  # one column, whatever its texts hold
            return names, delimiter == expected
        even, parted = _evenness(grid), sum(len(row) > 1 for row in grid) / max(1, len(grid))
        if delimiter in made_up and min(even, parted) < 0.8:
            return 0, 0
        # Texts are full of commas but seldom hold a tab, or _!_.
        rarity = 0.5 if delimiter == "\t" else 0.4 if delimiter in made_up and suffix != ".csv" else 0
        return names, even + parted + rarity if parted > 0.5 else 0

    return max(dict.fromkeys([expected, *made_up, *_CANDIDATES]), key=merit)


def _trial(head: list[TextLine], delimiter: str) -> Grid:
    # An error comes of the wrong delimiter, or of a quoted cell that runs on past the sample.
    rows = islice(_Dialect(head, delimiter).rows(head, ""), SAMPLE_ROWS)
    return grid_of(takewhile(lambda row: not row.error, rows))


def _is_alike(grid: Grid, like: Layout) -> bool:
    if like.named:
        return any(len(row) > 1 and set(like.text_columns) <= set(row) for row in grid[:1])
    width = len(like.columns)
    return bool(width == 2 and _label_cut(grid)) or sum(len(row) == width for row in grid) > 0.8 * len(grid)


def _evenness(grid: Grid) -> float:
    """The share of rows that have the commonest number of cells."""
    return max(Counter(map(len, grid)).values()) / len(grid) if grid else 1


def _label_cut(grid: Grid) -> int:
    """Uneven rows are a label and a text that holds the delimiter: 1 if the label is first, -1 if last, or else 0."""
    parted = [row for row in grid if len(row) > 1]
    if _evenness(parted) > 0.8 or len(parted) < 0.8 * len(grid):
        return 0
    first, last = (len({row[end] for row in parted}) <= 0.7 * len(parted) for end in (0, -1))
    return first - last


class _Dialect:
    """Makes rows of lines like those of `head`, telling quotes that enclose a cell from quotes that are text.

    Spreadsheets quote cells, and scripts often just join them. So quotes count for more if the table is `named`, and
    always if it `is_strict`. The csv module reads only the rows in which a quote opens a cell.
    """

    def __init__(self, head: Sequence[TextLine], delimiter: str, named: bool = True, is_strict: bool = False) -> None:
        self._delimiter, self._named, self._is_strict = delimiter, named, is_strict
        self._is_csv = delimiter in (",", ";")
        self._opening_quote = re.compile(f'(?:^|{re.escape(delimiter)}){" ?" if self._is_csv else ""}"')
        sample = [line.text.split(delimiter, MAX_COLUMNS) for line in head if delimiter in line.text]
        self._width = min(multimode(map(len, sample)), default=1)
        self._counts = Counter(chain(*sample))
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))

    def rows(self, lines: Iterable[TextLine], name: str) -> Iterator[Row]:
        """Those that are not blank."""
        lines, delimiter = iter(lines), self._delimiter
        passed: deque[TextLine] = deque()  # the lines that a false quote has run over
        while line := passed.popleft() if passed else next(lines, None):
            row = None
            if '"' in line.text and self._opening_quote.search(line.text):
                used = [line]
                # No line is run over twice, which keeps the time linear.
                row = self._quoted_row(used, () if passed else lines, name)
                if row is None or row.fault:
                    passed += used[1:]
            row = row or Row(line.number, line.text.split(delimiter), line.damaged, None, line.error)
            if len(row.cells) > MAX_COLUMNS + 2:  # a text full of delimiters; it is put together again later
                row.cells[MAX_COLUMNS:-1] = [delimiter.join(row.cells[MAX_COLUMNS:-1])]
            if "".join(row.cells).strip().strip("\x1a"):
                yield row

    def _quoted_row(self, used: list[TextLine], rest: Iterable[TextLine], name: str) -> Row | None:
        """The row that starts in `used`, to which its other lines are added. None if its quotes are only text."""
        first, delimiter = used[0], self._delimiter
        single = delimiter if len(delimiter) == 1 else _STAND_IN

        def feed() -> Iterator[str]:
            size = len(first.text)
            yield first.text.replace(delimiter, single) + first.end
            for line in rest:
                used.append(line)
                size += len(line.text) + 1
                if size > MAX_DOCUMENT_BYTES:
                    raise too_large(f"The row at line {first.number} of {name}", "Split it, or close its quote.")
                yield line.text.replace(delimiter, single) + line.end

        is_spaced = self._is_csv and f'{delimiter} "' in first.text
        may_escape = self._is_csv or (self._named and delimiter in " \t")  # R does
        escape = "\\" if may_escape and _ESCAPED_QUOTE.search(first.text.replace(delimiter, ",")) else None
        error: TextfsError | None
        try:
            cells = next(
                csv.reader(feed(), delimiter=single, strict=True, skipinitialspace=is_spaced, escapechar=escape)
            )
        except LimitError as oversize:
            error = None if self._are_rows(used[:SAMPLE_ROWS]) else oversize
        except csv.Error:
            error = None
            if isinstance(used[-1].error, CutShortError) and not self._are_rows(used[:-1]):
                return Row(first.number, [used[-1].text], error=used[-1].error)
            if self._is_csv and len(used) > 1:
                error = CorpusError(
                    f"The quote that opens a cell on line {first.number} of {name} is not closed properly: "
                    'end the cell with a quote, and write a quote inside it as "".'
                )
        else:
            cells = [cell.replace(single, delimiter) for cell in cells]
            if not (self._is_csv or self._is_strict or self._are_quotes_meant(used, cells)):
                return None
            error = next((line.error for line in used if line.error), None)
            return Row(first.number, cells, any(line.damaged for line in used), None, error)
        return Row(first.number, ["\ufffd"], fault="open quote", error=error) if error else None

    def _are_quotes_meant(self, used: list[TextLine], cells: list[str]) -> bool:
        if len(used) > 1:
            return '"' in "".join(cells) or not self._are_rows(used)
        if self._named:
            return True
        plain = used[0].text.split(self._delimiter)
        if len(cells) < len(plain):
            return len(plain) != self._width
        quoted = [cell for cell, typed in zip(cells, plain, strict=False) if typed[:1] in '"']
        return len(quoted) == len(plain) or '"' in "".join(quoted)

    def _are_rows(self, lines: list[TextLine]) -> bool:
        """Would each line be a whole row by itself? Under a header, one must also repeat a cell, as labels do."""
        rows = [line.text.split(self._delimiter) for line in lines if line.text]
        if self._is_csv or self._width == 1 or not all(len(row) >= self._width and row[0] for row in rows):
            return False
        return not self._named or any(self._counts[cell] > 1 for cell in chain(*rows[1:]) if cell)
