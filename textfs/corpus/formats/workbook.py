"""Workbooks: xlsx, xls, xlsb and ods."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Any, BinaryIO

from textfs.corpus.formats.header import name_columns
from textfs.corpus.formats.rows import SAMPLE_ROWS, Cells, Shown, Table, is_blank
from textfs.corpus.sources.access import parsing, require_unpacked_size, seekable
from textfs.errors import LimitError
from textfs.settings import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, ReadSettings

_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")
_NUMBER_STYLE = re.compile(rb'<xf [^>]*numFmtId="(?!0"|49")')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>')


def read_workbook(file: BinaryIO, name: str, settings: ReadSettings) -> list[Table]:
    """A table for each sheet that holds anything. A hidden one has no columns."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    tables = []
    with parsing(name, "a workbook", "open it and save it again as CSV or xlsx"):
        file = seekable(file, name)
        formats = _number_formats(file, name) if zipfile.is_zipfile(file) else {}
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                tables.append(Table([], iter(()), name=f"{name}:{sheet.name}", title=sheet.name))
            elif sheet.typ == SheetTypeEnum.WorkSheet and (rows := list(_rows(book, sheet.name, formats))):
                table = name_columns(rows[:SAMPLE_ROWS], rows[SAMPLE_ROWS:], name, settings)
                tables.append(replace(table, name=f"{name}:{sheet.name}", title=sheet.name))
    return tables


def _number_formats(file: BinaryIO, name: str) -> dict[tuple[str, int, int], str]:
    """By sheet, row and column: calamine gives none. It also holds a sheet as a full grid, so check the sizes."""
    with zipfile.ZipFile(file) as archive:
        require_unpacked_size(archive, name, MAX_WORKBOOK_BYTES, "save it as CSV")
        for member in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            row, columns = 0, {b"A"}
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                row = max(row, int(cell[2]))
                columns.add(cell[1])
            width = max(reduce(lambda number, letter: 26 * number + letter - 64, each, 0) for each in columns)
            if row * width > MAX_SHEET_CELLS:
                raise LimitError(f"A sheet of {name} spans too many cells: delete stray far ones, or save it as CSV.")
        if "xl/styles.xml" not in archive.namelist() or not _NUMBER_STYLE.search(archive.read("xl/styles.xml")):
            return {}
    import openpyxl  # slow to import

    formats = {}
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # it reads fewer workbooks than calamine
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets:
            sheet.reset_dimensions()  # some programs state too small a size
            for cell in (cell for cells in sheet.iter_rows() for cell in cells):
                if cell.value is not None and not isinstance(cell.value, str) and cell.number_format != "General":
                    formats[sheet.title, cell.row, cell.column] = cell.number_format
    return formats


def _rows(book: Any, title: str, formats: dict[tuple[str, int, int], str]) -> Iterator[Cells]:
    sheet = book.get_sheet_by_name(title)
    grid = [
        [_shown(value, formats.get((title, row, column))) for column, value in enumerate(values, 1)]
        if values.count("") < len(values)
        else []
        for row, values in enumerate(sheet.to_python(skip_empty_area=False), 1)
    ]
    # Only downwards: a title merged across the top is still one cell.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for values in grid[top + 1 : bottom + 1]:
            if left < len(values) and not all(map(is_blank, values)):
                values[left] = grid[top][left] if grid[top] else ""
    for number, values in enumerate(grid, 1):
        while values and is_blank(values[-1]):
            values.pop()
        if values:
            yield Cells(number, values)


def _shown(value: Any, number_format: str | None) -> Any:
    """A cell as Excel shows it, where that could matter to a label or a text."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    is_number = type(value) in (int, float)
    if isinstance(value, str) or (is_number and not number_format):
        return value
    text = str(value).upper() if isinstance(value, bool) else str(value)
    if is_number and (digits := _FIXED_DIGITS.fullmatch(number_format or "")):
        fixed = f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}"
        text = fixed if float(fixed) == value else text
    cell = Shown(text.removesuffix(" 00:00:00"))
    is_text = isinstance(value, datetime.date | datetime.time | datetime.timedelta) or re.match(r"0\d", text)
    cell.value, cell.plain, cell.number_format = value, str(cell) if is_text else value, number_format
    return cell
