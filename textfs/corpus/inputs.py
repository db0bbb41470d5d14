"""Documents to classify, from a file, a folder or a stream."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from textfs.corpus.access import STREAM_NAME, opened, readable_name, reading
from textfs.corpus.columns import choose_columns
from textfs.corpus.document import Document, Skipped
from textfs.corpus.folders import OnSkip, read_content, read_folder, walk
from textfs.corpus.lines import NotTextError, TextStream, split_lines
from textfs.corpus.rows import SAMPLE_ROWS, Row
from textfs.corpus.tables import TABLE_SUFFIXES, TableReader
from textfs.settings import ReadSettings


def read_inputs(source: Path | BinaryIO, settings: ReadSettings, *, lines: bool, on_skip: OnSkip) -> Iterator[Document]:
    """Stream one document for each file, table row or, with `lines`, line. `on_skip` hears of what is left out."""
    if not isinstance(source, Path):
        with reading("standard input"):
            yield from _read_file(source, STREAM_NAME, "", settings, lines, on_skip)
        return
    with reading(source):
        is_folder = source.is_dir()
    if not is_folder:
        yield from _read_path(source, settings, lines, on_skip)
    elif lines or _asks_for_table(settings):
        for path in walk(source, on_skip):
            try:
                yield from _read_path(path, settings, lines, on_skip)
            except NotTextError:
                on_skip(Skipped(readable_name(path), "not a text file"))
    else:
        yield from read_folder(source, None, on_skip)


def _asks_for_table(settings: ReadSettings) -> bool:
    return (settings.text_column, settings.label_column, settings.delimiter) != (None, None, None)


def _read_path(path: Path, settings: ReadSettings, lines: bool, on_skip: OnSkip) -> Iterator[Document]:
    with opened(path) as file:
        yield from _read_file(file, readable_name(path), path.suffix.lower(), settings, lines, on_skip)


def _read_file(
    file: BinaryIO, name: str, suffix: str, settings: ReadSettings, lines: bool, on_skip: OnSkip
) -> Iterator[Document]:
    if lines:
        stream = TextStream(file, name, settings.encoding)
        for line in split_lines(stream, name):
            yield Document(f"{name}:{line.number}", line.text, encoding=stream.encoding, damaged=line.damaged)
    elif suffix in TABLE_SUFFIXES or _asks_for_table(settings):
        yield from _read_rows(TableReader(file, name, suffix, settings), settings, on_skip)
    elif (content := read_content(file, name)) is not None:
        yield Document(name, content)
    else:
        raise NotTextError(name)


def _read_rows(reader: TableReader, settings: ReadSettings, on_skip: OnSkip) -> Iterator[Document]:
    table = reader.table
    for skipped in table.left_out:
        on_skip(skipped)
    if (first := next(table.rows, None)) is None:
        return
    sample = [first]

    @cache
    def first_rows() -> list[Row]:
        sample.extend(islice(table.rows, SAMPLE_ROWS))
        return sample

    columns = choose_columns(table, first_rows, reader.name, settings, labelled=False)
    table.rows = chain(sample, table.rows)
    for row in reader.rows(columns):
        yield reader.document(reader.id_of(row), row, columns)
