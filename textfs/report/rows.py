"""Rows of results as a table, TSV, CSV, JSON Lines, Parquet or a workbook."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

from textfs.errors import OutputError
from textfs.runtime.compression import compression_of, open_compressed
from textfs.runtime.display import aligned_rows, as_text, layout, safe, to_json, value_text
from textfs.runtime.files import clear_partials, replacing

Row = Mapping[str, Any]

_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")


class Batch(list[Row]):
    """Rows, with the Arrow `types` that each of their tables states. With no rows, `examples` give the columns."""

    types: Sequence[Mapping[str, Any]] = ({},)
    examples: Sequence[Row] = ()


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


def write_rows(batches: Iterable[Sequence[Row]], format: str, output: Path | None, *, keep_edits: bool = True) -> None:
    """Write each batch as soon as it comes. The first row sets the columns. A file appears only once it is whole."""
    if output is not None:
        clear_partials(output)
        if format == "xlsx":
            from textfs.report.workbook import write_workbook

            with replacing(output, keep_edits=keep_edits) as file:
                return write_workbook(chain.from_iterable(_cells(batches)), file, output)
        if format == "parquet":
            from textfs.report.parquet import write_parquet

            with replacing(output, keep_edits=keep_edits) as file:
                return write_parquet(batches, file, output)
    is_compressed = output is not None and compression_of(output)
    # Excel needs the byte order mark to show Chinese; programs that read a pipe do not want it.
    with text_output(output, "utf-8-sig" if format == "csv" else "utf-8", keep_edits=keep_edits) as stream:
        if format == "jsonl":
            chunks: Iterable[str] = ("".join(to_json(row) + "\n" for row in batch) for batch in batches)
        elif format == "table":
            chunks = _table(_cells(batches))
        else:
            chunks = _delimited(_cells(batches), "," if format == "csv" else "\t", stream.isatty())
        for chunk in chunks:
            stream.write(chunk)
            if not is_compressed:  # it would make the bytes depend on the batches
                stream.flush()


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


def _cells(batches: Iterable[Sequence[Row]]) -> Iterator[list[list[Any]]]:
    """Each batch as lists of cells, the first with the header on top."""
    columns: dict[str, Any] = {}
    examples: Sequence[Row] = ()
    for batch in batches:
        header, examples = [], getattr(batch, "examples", ())
        if batch and not columns:
            columns = {name: None for row in batch for name in row}
            header.append(list(columns))
        if late := [name for name in dict.fromkeys(chain.from_iterable(batch)) if name not in columns]:
            raise OutputError(f"The column {late[0]!r} is not in the first rows: use --format jsonl for such input.")
        yield header + [list(map(row.get, columns)) for row in batch]
    if examples and not columns:
        yield [list(examples[0])]


def _table(batches: Iterable[list[list[Any]]]) -> Iterator[str]:
    shape = None
    for batch in filter(None, batches):
        lines = [[safe("-" if cell is None else value_text(cell)) for cell in row] for row in batch]
        shape = shape or layout(lines)
        yield "\n".join(aligned_rows(lines, *shape)) + "\n"


def _delimited(batches: Iterable[list[list[Any]]], delimiter: str, on_terminal: bool) -> Iterator[str]:
    shown: Callable[[str], str] = safe if on_terminal else str

    def inert(cell: Any) -> str:
        """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
        text = shown(value_text(cell))
        return "'" + text if isinstance(cell, str) and _FORMULA.match(text) else text

    # The writer's own CRLF makes it quote both CR and LF. Each row gives back what `write` returned.
    writer = csv.writer(SimpleNamespace(write=lambda line: line.removesuffix("\r\n") + "\n"), delimiter=delimiter)
    return ("".join(writer.writerow(map(inert, row)) for row in batch) for batch in batches)
