"""Rows of results as a printed table, TSV, CSV, JSON, JSON Lines, Parquet or a workbook."""

import csv
import datetime
import io
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from decimal import Decimal
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, TextIO
from zipfile import ZipFile

from textfs.corpus.table import FORMULA, MAX_COLUMNS, Shown
from textfs.errors import OutputError, import_extra
from textfs.runtime.compression import compression_of, open_compressed
from textfs.runtime.display import aligned, column_names, safe, to_json, value_text
from textfs.runtime.files import replacing

Records = Sequence[Mapping[str, Any]]

# Excel reads _x0041_ as A, which is also its way to write what XML cannot hold.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SHEET_ROWS, _CELL_CHARACTERS, _DIGITS = 2**20, 32_767, 15
_SHEET_END = b"</worksheet>"


class RowBatch(list[Mapping[str, Any]]):
    """Rows, with the Arrow `types` that each of their tables states. With no rows, `examples` give the columns."""

    types: Records = ()
    examples: Records = ()


def write_records(records: Records, format: str, output: Path | None) -> None:
    if format == "json":
        with text_output(output) as stream:
            print(to_json(records, indent=2), file=stream)
    else:
        write_rows([records], format, output)


def write_rows(batches: Iterable[Records], format: str, output: Path | None, *, keep_edits: bool = True) -> None:
    """Write each batch as soon as it comes. The first rows set the columns. A file appears only once it is whole."""
    if output and format in ("xlsx", "parquet"):
        with replacing(output, keep_edits=keep_edits) as file:
            if format == "xlsx":
                return _write_workbook(chain.from_iterable(_cells(batches)), file, output)
            import_extra("pyarrow.parquet", "parquet", f"Writing {output}")
            from textfs.output.parquet import write_parquet  # it loads pyarrow

            return write_parquet(batches, file, output.parent)
    # Excel needs the byte order mark to show Chinese; programs that read a pipe do not want it.
    with text_output(output, "utf-8-sig" if format == "csv" else "utf-8", keep_edits=keep_edits) as stream:
        if format == "jsonl":
            chunks: Iterable[str] = ("\n".join(map(to_json, batch)) for batch in batches)
        elif format == "table":
            chunks = aligned(_cells(batches))
        else:
            chunks = _delimited(_cells(batches), "," if format == "csv" else "\t", stream.isatty())
        for chunk in filter(None, chunks):
            # Flushing a compressed file would make its bytes depend on the batches.
            print(chunk, file=stream, flush=not compression_of(output or ""))


@contextmanager
def text_output(output: Path | None, encoding: str = "utf-8", *, keep_edits: bool = True) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        return
    kind = compression_of(output)
    with (
        replacing(output, keep_edits=keep_edits) as file,
        open_compressed(file, kind, "wb") if kind else nullcontext(file) as packing,
    ):
        stream = io.TextIOWrapper(packing, encoding, errors="backslashreplace", newline="")
        try:
            yield stream
        finally:
            stream.detach()


def _cells(batches: Iterable[Records]) -> Iterator[list[list[Any]]]:
    """Each batch as lists of cells, the first with the header on top."""
    columns: dict[str, None] = {}
    examples: Records = ()
    for batch in batches:
        names, header, examples = column_names(batch), [], getattr(batch, "examples", ())
        if names and not columns:
            columns, header = names, [list(names)]
        for name in names:
            if name not in columns:
                raise OutputError(f"The column {name!r} is not in the first rows: use --format jsonl for such input.")
        yield header + [list(map(row.get, columns)) for row in batch]
    if examples and not columns:
        yield [list(examples[0])]


def _delimited(batches: Iterable[list[list[Any]]], delimiter: str, on_terminal: bool) -> Iterator[str]:
    def inert(cell: Any) -> str:
        """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
        text = safe(value_text(cell)) if on_terminal else value_text(cell)
        return "'" + text if isinstance(cell, str) and FORMULA.match(text) else text

    # The writer's own CRLF makes it quote both CR and LF. Each row gives back what `write` returned.
    writer = csv.writer(SimpleNamespace(write=lambda line: line.removesuffix("\r\n")), delimiter=delimiter)
    return ("\n".join(writer.writerow(map(inert, row)) for row in batch) for batch in batches)


def _write_workbook(rows: Iterable[list[Any]], file: BinaryIO, output: Path) -> None:
    """What Excel would change or cannot hold goes in as text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    too_much = OutputError(f"{output} would pass Excel's limits on rows, columns or cell length: write a .csv file.")
    no_room = OSError("the temporary folder has no room for its rows")

    def cell(value: Any) -> Any:
        if isinstance(value, Shown):
            written = cell(value.value)
            written.number_format = value.number_format or written.number_format
        elif isinstance(value, float) and math.isfinite(value):
            written = WriteOnlyCell(sheet, float.__repr__(value))  # openpyxl would drop the last digit
            written.data_type = "n"
        elif _fits_excel(value):
            written = WriteOnlyCell(sheet, value)
        else:
            text = _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value_text(value))
            if len(text.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:  # to Excel, an emoji is two
                raise too_much
            written = WriteOnlyCell(sheet, text or None)
            written.data_type = "s"  # never a formula
        return written

    try:
        with closing(sheet):
            for number, row in enumerate(rows, start=1):
                if number > _SHEET_ROWS or len(row) > MAX_COLUMNS:
                    raise too_much
                sheet.append(list(map(cell, row)))
                sheet.auto_filter.ref = f"A1:{get_column_letter(len(row))}{number}"
    except Exception as error:
        if type(error).__name__ == "SerialisationError":  # of lxml, which openpyxl uses if it is there
            raise no_room from error
        raise
    workbook.save(packed := io.BytesIO())  # on a full disk, openpyxl would leave its zip file open
    with ZipFile(packed).open(sheet.path[1:]) as written:
        written.seek(-len(_SHEET_END), io.SEEK_END)
        if written.read() != _SHEET_END:  # lxml says nothing if its last write fails
            raise no_room
    file.write(packed.getbuffer())


def _fits_excel(value: Any) -> bool:
    """Excel keeps 15 digits and milliseconds, and knows no time zones and no year before 1900."""
    if isinstance(value, int | Decimal):
        return Decimal(f"{Decimal(value):.{_DIGITS}g}") == value and abs(value) < 10**_DIGITS
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        is_finer = any(getattr(value, unit, 0) % 1000 for unit in ("microsecond", "microseconds", "nanosecond"))
        return getattr(value, "year", 1900) >= 1900 and not (is_finer or getattr(value, "tzinfo", None))
    return value is None
