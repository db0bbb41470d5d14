"""Excel workbooks (xlsx)."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO

from textfs.corpus.access import is_pipe
from textfs.corpus.document import Skipped
from textfs.corpus.header import find_header, name_columns, names_found
from textfs.corpus.lines import repair
from textfs.corpus.rows import SAMPLE_ROWS, Cells, SpelledFloat, Table, cell_text, is_blank
from textfs.errors import CorpusError, LimitError, TextfsError
from textfs.settings import MAX_WORKBOOK_BYTES, ReadSettings

_LAST_ROW = 2**20
_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_workbook(file: BinaryIO, name: str, settings: ReadSettings) -> Table:
    """The first visible sheet whose header names the columns, or else the first that holds anything."""
    import openpyxl  # slow to import

    with _parsing(name):
        file = io.BytesIO(file.read(MAX_WORKBOOK_BYTES)) if is_pipe(file) else file
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise LimitError(
                    f"{name} unpacks to over the limit of {MAX_WORKBOOK_BYTES // 2**20:,} MB: save it as CSV."
                )
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheets = []
    for sheet in visible:
        rows = _sheet_rows(sheet, name)
        if sample := list(islice(rows, SAMPLE_ROWS)):
            sheets.append((sheet.title, sample, rows))
    if not sheets:
        return Table([], iter(()))
    title, sample, rows = max(sheets, key=lambda sheet: _merit(sheet[1], settings))
    table = name_columns(sample, rows, name, settings)
    if len(sheets) > 1:
        table.notes.append(f"Only the sheet {title!r} is read.")
        table.left_out += [Skipped(f"{name}:{other}", "another sheet") for other, _, _ in sheets if other != title]
    return table


def _merit(sample: list[Cells], settings: ReadSettings) -> tuple[int, bool]:
    start, named = find_header(sample, settings)
    names = names_found([cell_text(value) for value in sample[start].values], settings) if named else 0
    return names, any(len(cells.values) > 1 for cells in sample)


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which do not matter here
            yield
    except TextfsError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise CorpusError(
            f"{name} is damaged, has a password or is not an xlsx workbook: open it and save it again as xlsx or CSV."
        ) from error


def _sheet_rows(sheet: Any, name: str) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some programs state too small a size, which would cut the table short
    rows = enumerate(islice(sheet.iter_rows(), _LAST_ROW), 1)
    while True:
        with _parsing(name):
            batch = [(number, [_value(cell) for cell in row]) for number, row in islice(rows, SAMPLE_ROWS)]
        if not batch:
            return
        for number, values in batch:
            while values and is_blank(values[-1]):
                values.pop()
            if values:
                yield Cells(number, values)


def _value(cell: Any) -> Any:
    """A cell as Excel shows it, where that could matter to a label or a text."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return repair(_ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value))[0]
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if digits := _FIXED_DIGITS.fullmatch(cell.number_format or ""):
            shown = f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}"
            if shown != str(value) and float(shown) == value:
                return SpelledFloat(shown) if digits[1] == "0" and digits[2] else shown
        return int(value) if value == int(value) and abs(value) < 1e15 else value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
