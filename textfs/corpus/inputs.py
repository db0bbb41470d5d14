"""Documents to classify, from a file, a folder or a stream."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from textfs.corpus.access import STREAM_NAME, AccessError, readable_name, reading
from textfs.corpus.columns import choose_columns
from textfs.corpus.document import Document, Skipped
from textfs.corpus.folders import BROKEN_LINK, NO_ACCESS, NOT_TEXT, OnSkip, read_content, walk
from textfs.corpus.lines import NotTextError, TextStream, split_lines
from textfs.corpus.litter import is_document
from textfs.corpus.rows import SAMPLE_ROWS, Row
from textfs.corpus.tables import TABLE_SUFFIXES, TableReader
from textfs.errors import CorpusError, LimitError
from textfs.settings import ReadSettings


def read_inputs(source: Path | BinaryIO, settings: ReadSettings, *, lines: bool, on_skip: OnSkip) -> Iterator[Document]:
    """Stream one document for each file, table row or, with `lines`, line. `on_skip` hears of what is left out."""
    for document in read_tolerantly(source, settings, lines=lines, on_skip=on_skip):
        if document.error is None:
            yield document
        elif _is_folder(source) and isinstance(document.error, NotTextError | AccessError):
            on_skip(Skipped(document.id, NOT_TEXT if isinstance(document.error, NotTextError) else NO_ACCESS))
        else:
            raise document.error


def read_tolerantly(
    source: Path | BinaryIO, settings: ReadSettings, *, lines: bool, on_skip: OnSkip
) -> Iterator[Document]:
    """Like `read_inputs`, but what cannot be read comes as a document with an `error`, and the rest follows."""
    if not isinstance(source, Path) or not _is_folder(source):
        yield from _read_file(source, settings, lines, on_skip, by_suffix=True)
        return
    lost: list[Document] = []

    def sort_out(skipped: Skipped) -> None:
        if skipped.reason in (BROKEN_LINK, NO_ACCESS):
            lost.append(Document(skipped.id, "", error=AccessError(f"{skipped.id}: {skipped.reason}. Check the path.")))
        else:
            on_skip(skipped)

    try:
        for path in walk(source, sort_out):
            for document in _read_file(path, settings, lines, on_skip, by_suffix=False):
                if isinstance(document.error, NotTextError) and not is_document(path.name):
                    on_skip(Skipped(document.id, NOT_TEXT))
                else:
                    yield document
    except AccessError as error:
        yield Document(readable_name(source), "", error=error)
    yield from lost


def _is_folder(source: Path | BinaryIO) -> bool:
    return isinstance(source, Path) and os.path.isdir(source)  # noqa: PTH112 (Path.is_dir can raise)


def _read_file(
    source: Path | BinaryIO, settings: ReadSettings, lines: bool, on_skip: OnSkip, *, by_suffix: bool
) -> Iterator[Document]:
    name, suffix = (readable_name(source), source.suffix.lower()) if isinstance(source, Path) else (STREAM_NAME, "")
    is_table = (settings.text_column, settings.label_column, settings.delimiter) != (None, None, None)
    try:
        with reading(name), source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            if lines:
                stream = TextStream(file, name, settings.encoding)
                for line in split_lines(stream, name):
                    text = "" if line.error else line.text
                    yield Document(f"{name}:{line.number}", text, None, stream.encoding, line.damaged, error=line.error)
            elif is_table or (by_suffix and suffix in TABLE_SUFFIXES):
                yield from _read_rows(TableReader(file, name, suffix, settings), settings, on_skip)
            elif (content := read_content(file, name)) is not None:
                yield Document(name, content)
            else:
                raise NotTextError(name)
    except (CorpusError, LimitError) as error:
        yield Document(name, "", error=error)


def _read_rows(reader: TableReader, settings: ReadSettings, on_skip: OnSkip) -> Iterator[Document]:
    table = reader.table
    for skipped in table.left_out:
        on_skip(skipped)
    while (first := next(table.rows, None)) and first.error:
        yield Document(reader.id_of(first), "", error=first.error)
    if first is None:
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
