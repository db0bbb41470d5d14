"""Rows of results as a table, TSV, CSV, JSON Lines or a workbook."""

import csv
import io
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

from textfs.corpus.formats.rows import Shown
from textfs.errors import OutputError
from textfs.runtime.display import aligned_rows, as_text, layout, safe, to_json
from textfs.runtime.files import replacing

Row = Mapping[str, Any]

_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SHEET_ROWS, _CELL_CHARACTERS = 2**20, 32_767


def write_result(result: Any, format: str, output: Path | None) -> None:
    """A `Result`; for "tex", that of `compare`."""
    if format == "table":
        with text_output(output) as stream:
            stream.write(as_text(result.blocks()) + "\n")
    elif format == "tex":
        from textfs.report.latex import latex_table

        with text_output(output) as stream:
            stream.write(latex_table(result))
    else:
        write_records(result.records(), format, output)


def write_records(records: Sequence[Row], format: str, output: Path | None) -> None:
    if format == "json":
        with text_output(output) as stream:
            stream.write(to_json(records, indent=2) + "\n")
    else:
        write_rows([records], format, output)


def write_rows(batches: Iterable[Sequence[Row]], format: str, output: Path | None) -> None:
    """Write each batch as soon as it comes. The first row sets the columns. A file appears only once it is whole."""
    if format == "xlsx":
        assert output is not None
        _write_workbook(_cells(batches), output)
        return
    # Excel needs the byte order mark to show Chinese; programs that read a pipe do not want it.
    with text_output(output, "utf-8-sig" if format == "csv" else "utf-8") as stream:
        if format == "jsonl":
            chunks: Iterable[str] = ("".join(to_json(row) + "\n" for row in batch) for batch in batches)
        elif format == "table":
            chunks = _table(_cells(batches))
        else:
            chunks = _delimited(_cells(batches), "," if format == "csv" else "\t", stream.isatty())
        for chunk in chunks:
            stream.write(chunk)
            stream.flush()


@contextmanager
def text_output(output: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    with replacing(output) as file:
        stream = io.TextIOWrapper(file, encoding, errors="backslashreplace", newline="")
        try:
            yield stream
        finally:
            stream.detach()


def _cells(batches: Iterable[Sequence[Row]]) -> Iterator[list[list[Any]]]:
    """Each batch as lists of cells, the first with the header on top."""
    columns: dict[str, Any] = {}
    for batch in batches:
        header = []
        if batch and not columns:
            columns = {name: None for row in batch for name in row}
            header.append(list(columns))
        if late := [name for name in dict.fromkeys(chain.from_iterable(batch)) if name not in columns]:
            raise OutputError(f"The column {late[0]!r} is not in the first rows: use --format jsonl for such input.")
        yield header + [list(map(row.get, columns)) for row in batch]


def _text(value: Any) -> str:
    if value is None or type(value) is str:
        return value or ""
    return to_json(value) if isinstance(value, (list, dict, bool)) else str(value)


def _table(batches: Iterable[list[list[Any]]]) -> Iterator[str]:
    shape = None
    for batch in filter(None, batches):
        lines = [[safe("-" if cell is None else _text(cell)) for cell in row] for row in batch]
        shape = shape or layout(lines)
        yield "\n".join(aligned_rows(lines, *shape)) + "\n"


def _delimited(batches: Iterable[list[list[Any]]], delimiter: str, on_terminal: bool) -> Iterator[str]:
    shown: Callable[[str], str] = safe if on_terminal else str

    def inert(cell: Any) -> str:
        """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
        text = shown(_text(cell))
        return "'" + text if isinstance(cell, str) and _FORMULA.match(text) else text

    # The writer's own CRLF makes it quote both CR and LF. Each row gives back what `write` returned.
    writer = csv.writer(SimpleNamespace(write=lambda line: line.removesuffix("\r\n") + "\n"), delimiter=delimiter)
    return ("".join(writer.writerow(map(inert, row)) for row in batch) for batch in batches)


def _write_workbook(batches: Iterable[list[list[Any]]], output: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    too_much = OutputError(f"{output} would pass Excel's limits on rows or cell length: write a .csv file.")

    def cell(value: Any) -> Any:
        if isinstance(value, Shown):
            written = WriteOnlyCell(sheet, value.value)
            written.number_format = value.number_format or written.number_format
            return written
        # Excel keeps 15 digits, and knows no time zones.
        is_long = isinstance(value, int) and abs(value) >= 10**15
        if not isinstance(value, str | list | dict | bytes) and not is_long and not getattr(value, "tzinfo", None):
            return None if isinstance(value, float) and not math.isfinite(value) else value
        text = _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], _text(value))
        if len(text) > _CELL_CHARACTERS:
            raise too_much
        written = WriteOnlyCell(sheet, text)
        written.data_type = "s"  # never a formula
        return written

    try:
        for number, row in enumerate((row for batch in batches for row in batch), start=1):
            if number > _SHEET_ROWS:
                raise too_much
            sheet.append([cell(value) for value in row])
            sheet.auto_filter.ref = f"A1:{get_column_letter(len(row))}{number}"
    except BaseException:
        sheet.close()
        raise
    with replacing(output) as file:
        workbook.save(file)
