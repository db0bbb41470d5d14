"""Rows as an xlsx workbook. What Excel would change or cannot hold goes in as text."""

import datetime
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from textfs.corpus.formats.rows import Shown
from textfs.errors import OutputError
from textfs.runtime.display import value_text

# Excel reads _x0041_ as A, which is also its way to write what XML cannot hold.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SHEET_ROWS, _CELL_CHARACTERS, _DIGITS = 2**20, 32_767, 15


def write_workbook(rows: Iterable[list[Any]], file: BinaryIO, output: Path) -> None:
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    too_much = OutputError(f"{output} would pass Excel's limits on rows or cell length: write a .csv file.")

    def cell(value: Any) -> Any:
        value, number_format = (value.value, value.number_format) if isinstance(value, Shown) else (value, None)
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return None
        if isinstance(value, float) and math.isfinite(value):
            written = WriteOnlyCell(sheet, float.__repr__(value))  # openpyxl would drop the last digit
            written.data_type = "n"
        elif _fits(value):
            written = WriteOnlyCell(sheet, value)
        else:
            text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value_text(value))
            if len(text) > _CELL_CHARACTERS:
                raise too_much
            written = WriteOnlyCell(sheet, text)
            written.data_type = "s"  # never a formula
        if number_format:
            written.number_format = number_format
        return written

    try:
        for number, row in enumerate(rows, start=1):
            if number > _SHEET_ROWS:
                raise too_much
            sheet.append([cell(value) for value in row])
            sheet.auto_filter.ref = f"A1:{get_column_letter(len(row))}{number}"
    except BaseException:
        sheet.close()
        raise
    workbook.save(file)


def _fits(value: Any) -> bool:
    """Excel keeps 15 digits and milliseconds, and knows no time zones and no year before 1900."""
    if isinstance(value, Decimal):
        return value.is_finite() and abs(value) < 10**_DIGITS and Decimal(f"{float(value):.{_DIGITS}g}") == value
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        is_finer = any(getattr(value, unit, 0) % 1000 for unit in ("microsecond", "microseconds", "nanosecond"))
        return getattr(value, "year", 1900) >= 1900 and not (is_finer or getattr(value, "tzinfo", None))
    return isinstance(value, int) and abs(value) < 10**_DIGITS
