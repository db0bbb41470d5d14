"""Any table format, as documents."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from textfs.corpus.access import is_too_large, too_large
from textfs.corpus.columns import Columns
from textfs.corpus.delimited import read_delimited
from textfs.corpus.document import Document
from textfs.corpus.fasttext import has_label, read_fasttext
from textfs.corpus.json_records import read_json
from textfs.corpus.lines import TextStream, split_lines
from textfs.corpus.rows import Row, Table, cell_text
from textfs.corpus.workbook import read_workbook
from textfs.settings import ReadSettings

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *JSON_SUFFIXES, *WORKBOOK_SUFFIXES)

_JSON_START = re.compile(r'\{\s*(?:"|\Z)|\[\s*(?:\{|\[\s*"|\Z)')


class TableReader:
    """One pass over a table in whichever format it has."""

    def __init__(self, file: BinaryIO, name: str, suffix: str, settings: ReadSettings) -> None:
        self.name = name
        self._stream: TextStream | None = None
        self._last_line = self._on_line = 0
        if suffix in WORKBOOK_SUFFIXES:
            self.table = read_workbook(file, name, settings)
        else:
            self._stream = TextStream(file, name, settings.encoding)
            self.table = _read_text_table(self._stream, suffix, settings)

    def id_of(self, row: Row) -> str:
        """Call once a row for "path:line". Later records on the same line of JSON get "path:line#2" and so on."""
        self._on_line = self._on_line + 1 if row.line == self._last_line else 1
        self._last_line = row.line
        return f"{self.name}:{row.line}" + (f"#{self._on_line}" if self._on_line > 1 else "")

    def rows(self, columns: Columns) -> Iterator[Row]:
        """With at most one other column, cells to spare can only be parts of a text that holds the delimiter."""
        names, delimiter = self.table.columns, self.table.delimiter
        for row in self.table.rows:
            if delimiter and len(names) <= 2 and len(row.cells) > len(names):
                values = list(row.cells.values())
                start = names.index(columns.text)
                stop = start + len(values) - len(names) + 1
                values[start:stop] = [delimiter.join(values[start:stop])]
                yield Row(row.line, dict(zip(names, values, strict=True)), row.damaged)
            else:
                yield row

    def document(self, row_id: str, row: Row, columns: Columns, label: str | None = None) -> Document:
        """Without a label, the document keeps its row so that it can be written back."""
        text = cell_text(row.cells.get(columns.text))
        if row.error or is_too_large(text):
            return Document(row_id, "", error=row.error or too_large(row_id))
        encoding = self._stream.encoding if self._stream else "utf-8"
        return Document(row_id, text, label, encoding, row.damaged, row.cells if label is None else None)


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
        return read_json(pieces, stream.name, suffix, is_pipe=stream.is_pipe)
    lines = split_lines(pieces, stream.name)
    first = next((line for line in lines if line.text.strip()), None)
    if first is None:
        return Table([], iter(()))
    lines = chain([first], lines)
    if settings.delimiter is None and suffix != ".csv" and has_label(first.text):
        return read_fasttext(lines)
    return read_delimited(lines, stream.name, suffix, settings, is_pipe=stream.is_pipe)
