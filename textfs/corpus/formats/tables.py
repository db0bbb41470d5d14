"""Any table format, as documents."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from textfs.corpus.document import Document, Origin, Skipped
from textfs.corpus.formats.delimited import is_header, read_delimited
from textfs.corpus.formats.fasttext import has_label, read_fasttext
from textfs.corpus.formats.header import names_found
from textfs.corpus.formats.json_records import read_json
from textfs.corpus.formats.lines import TextStream, split_lines
from textfs.corpus.formats.parquet import read_parquet
from textfs.corpus.formats.rows import Row, Table, cell_text, field_of
from textfs.corpus.formats.workbook import read_workbook
from textfs.corpus.labels.columns import Columns
from textfs.corpus.sources.access import is_too_large, too_large
from textfs.errors import CorpusError
from textfs.runtime.compression import plain_path
from textfs.settings import ReadSettings

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES)

_JSON_START = re.compile(r'\{\s*(?:"|\Z)|\[\s*(?:\{|\[\s*"|\Z)')
_MARKUP_LINE = re.compile(r"\s*<[?!]?[A-Za-z][^\t]*>\s*")


def read_tables(file: BinaryIO, name: str, suffix: str, settings: ReadSettings) -> list[Table]:
    """One pass over a file in whichever format it has. Of a workbook: the best sheet, and those with its columns."""
    title = unicodedata.normalize("NFC", plain_path(name).stem)
    if suffix == ".parquet":
        return [replace(read_parquet(file, name), name=name, title=title)]
    if suffix not in WORKBOOK_SUFFIXES:
        stream = TextStream(file, name, settings.encoding)
        table = _read_text_table(stream, suffix, settings)
        return [replace(table, name=name, title=title, encoding=lambda: stream.encoding)]
    sheets = [replace(sheet, origin=Origin("xlsx")) for sheet in read_workbook(file, name, settings)]
    sheets = sheets or [Table([], iter(()))]

    def names(sheet: Table) -> int:
        return names_found(sheet.columns, settings) if sheet.named else 0

    best = max(sheets, key=lambda sheet: (names(sheet), min(len(sheet.columns), 2)))
    wanted = {column for column in best.columns if not names(best) or names_found([column], settings)}
    fits = wanted.issubset if names(best) else wanted.__eq__
    alike = [sheet for sheet in sheets if sheet is best or (sheet.columns and fits(set(sheet.columns)))]
    best.left_out += [Skipped(sheet.name, "another sheet") for sheet in sheets if sheet not in alike]
    return alike if len(alike) > 1 else [replace(best, name=name, title=title)]


def starts_table(head: str, settings: ReadSettings) -> bool:
    """Whether the first line is that of JSON records or of fastText's format, or is a header."""
    first = re.split("[\r\n]", head.lstrip(), maxsplit=1)[0]
    return bool(_JSON_START.match(head.lstrip())) or has_label(first) or is_header(first, settings)


def table_documents(table: Table, columns: Columns) -> Iterator[tuple[Document, Row]]:
    """An id is "path:line". Later records on the same line of JSON get "path:line#2" and so on."""
    last_line = on_line = 0
    only_column = columns.text[0] if len(columns.text) == 1 else ""
    for row in table.rows:
        last_line, on_line = row.line, on_line + 1 if row.line == last_line else 1
        row_id = f"{table.name}:{row.line}#{on_line}" if on_line > 1 else f"{table.name}:{row.line}"
        row = _rejoined(row, table, columns) if table.delimiter else row
        if not only_column or type(text := row.cells.get(only_column)) is not str:
            text = "\n".join(filter(None, (cell_text(field_of(row.cells, column)) for column in columns.text)))
        if row.error or is_too_large(text):
            yield Document(row_id, "", error=row.error or too_large(row_id)), row
        else:
            yield Document(row_id, text, None, table.encoding(), row.damaged, row.cells, None, table.origin), row


def _rejoined(row: Row, table: Table, columns: Columns) -> Row:
    """Cells to spare are parts of a text that holds the delimiter, where there is no doubt which column that is."""
    names = table.columns
    if not table.delimiter or len(row.cells) <= len(names) or not (columns.certain or len(names) <= 2):
        return row
    values, start = list(row.cells.values()), names.index(columns.text[-1])
    stop = start + len(values) - len(names) + 1
    values[start:stop] = [table.delimiter.join(values[start:stop])]
    return Row(row.line, dict(zip(names, values, strict=True)), row.damaged)


def _read_text_table(stream: TextStream, suffix: str, settings: ReadSettings) -> Table:
    rest = iter(stream)
    head = []
    start = ""
    for piece in rest:
        head.append(piece)
        if start := piece.removeprefix("\ufeff").lstrip():
            break
    pieces = chain(head, rest)
    if settings.delimiter is None and (suffix in JSON_SUFFIXES or _JSON_START.match(start)):
        return replace(read_json(pieces, stream.name, suffix, is_pipe=stream.is_pipe), origin=Origin("jsonl"))
    lines = split_lines(pieces, stream.name)
    first = next((line for line in lines if line.text.strip()), None)
    if first is None:
        return Table([], iter(()))
    if settings.delimiter is None and suffix != ".csv" and _MARKUP_LINE.fullmatch(first.text):
        raise CorpusError(f"{stream.name} is XML or HTML, not a table: export its texts and labels as CSV or JSON.")
    lines = chain([first], lines)
    if settings.delimiter is None and suffix != ".csv" and has_label(first.text):
        return read_fasttext(lines)
    table = read_delimited(lines, stream.name, suffix, settings, is_pipe=stream.is_pipe)
    return replace(table, origin=Origin("tsv" if table.delimiter == "\t" else "csv"))
