"""Workbooks: xlsx, xls, xlsb and ods."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import chain
from typing import Any, BinaryIO

from textfs.corpus.document import Skipped
from textfs.corpus.formats.header import grid_table, used_width
from textfs.corpus.source import Source, parsing, require_unpacked_size
from textfs.corpus.table import SAMPLE_ROWS, Row, Shown, Table, names_found
from textfs.errors import LimitError
from textfs.settings import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, ReadSettings

_FIXED_DIGITS = re.compile(r"(0+)(?:\.(0+))?")
_NUMBER_STYLE = re.compile(rb'<xf [^>]*numFmtId="(?!0"|49")')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>')


def workbook_tables(source: Source, settings: ReadSettings) -> list[Table]:
    """The visible sheet that best names its columns, and those like it."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    name, sheets = source.name, {}
    with parsing(name, "a workbook", "open it and save it again as CSV or xlsx"), source.seekable() as file:
        formats = _number_formats(file, name) if zipfile.is_zipfile(file) else {}
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                sheets[sheet.name] = Table([], list)
            elif sheet.typ == SheetTypeEnum.WorkSheet:
                rows = list(_rows(book, sheet.name, formats))
                if rows:
                    sheets[sheet.name] = grid_table(rows.copy, SAMPLE_ROWS, name, settings)

    def merit(sheet: Table) -> tuple[int, int]:
        return names_found(sheet.columns, settings), min(len(sheet.columns), 2)

    best = max(sheets.values(), key=merit, default=Table([], list))
    wanted = {column for column in best.columns if names_found([column], settings)}
    alike = {}
    for title, table in sheets.items():
        if wanted <= set(table.columns) if wanted else set(table.columns) == set(best.columns):
            alike[title] = table
        else:
            best.left_out.append(Skipped(f"{name}:{title}", "another sheet"))
    if len(alike) < 2:
        return [best]
    for title, table in alike.items():
        table.name, table.title = f"{name}:{title}", title
    return list(alike.values())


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
            for cell in chain.from_iterable(sheet.iter_rows()):
                if cell.value is not None and not isinstance(cell.value, str) and cell.number_format != "General":
                    formats[sheet.title, cell.row, cell.column] = cell.number_format
    return formats


def _rows(book: Any, title: str, formats: dict[tuple[str, int, int], str]) -> Iterator[Row]:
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
            if left < len(values) and used_width(values):
                values[left] = grid[top][left] if grid[top] else ""
    for number, values in enumerate(grid, 1):
        del values[used_width(values) :]
        if values:
            yield Row(number, values)


def _shown(value: Any, number_format: str | None) -> Any:
    """A cell as Excel shows it, where that could matter to a label or a text."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    is_number = type(value) in (int, float)
    if isinstance(value, str) or (is_number and not number_format):
        return value
    text = str(value).upper() if isinstance(value, bool) else str(value)
    digits = _FIXED_DIGITS.fullmatch(number_format or "")
    if is_number and digits:
        fixed = f"{value:0{len(digits[0])}.{len(digits[2] or '')}f}"
        text = fixed if float(fixed) == value else text
    cell = Shown(text.removesuffix(" 00:00:00"))
    is_text = isinstance(value, datetime.date | datetime.time | datetime.timedelta) or re.match(r"0\d", text)
    cell.value, cell.plain, cell.number_format = value, str(cell) if is_text else value, number_format
    return cell
