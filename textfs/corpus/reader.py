"""`detect` looks at a source and says what tables it holds. The readers make documents of files, folders and pipes."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from textfs.corpus.columns import ColumnError, choose_text
from textfs.corpus.document import Document, OnSkip, Skipped
from textfs.corpus.folders import BROKEN_LINK, NO_ACCESS, is_about, unpacked, walk
from textfs.corpus.formats.delimited import FASTTEXT_LABEL, delimited_tables, fasttext_tables, is_header
from textfs.corpus.formats.extraction import file_document
from textfs.corpus.formats.json_records import json_tables
from textfs.corpus.formats.lines import lines_of, text_start
from textfs.corpus.formats.mailbox import mailbox_tables
from textfs.corpus.formats.parquet import parquet_tables
from textfs.corpus.formats.workbook import workbook_tables
from textfs.corpus.partitions import partition_of, with_cells
from textfs.corpus.source import (
    STREAM_NAME,
    AccessError,
    NotTextError,
    Source,
    decode,
    is_binary,
    is_part,
    readable_name,
    source_name,
)
from textfs.corpus.table import SAMPLE_ROWS, Table
from textfs.errors import CorpusError, LimitError, MissingExtraError, TextfsError, warn
from textfs.runtime.compression import compression_of, format_suffix, plain_path
from textfs.settings import ReadSettings

Format = Callable[[Source, ReadSettings], list[Table]]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".et", ".ett")
FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), delimited_tables),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), json_tables),
    **dict.fromkeys(WORKBOOK_SUFFIXES, workbook_tables),
    ".parquet": parquet_tables,
    ".mbox": mailbox_tables,
}
"""By suffix, the function that finds the tables of a source. A new format is one such function and one row."""

ROW_FLAGS = "if each line is a document, add --lines, and if it is a table, --text-column"
_REASONS: dict[type, str] = {NotTextError: "not a text file", AccessError: NO_ACCESS}
_JSON_START = re.compile(r'\{\s*(?:"|\Z)|\[\s*(?:\{|\[\s*"|\Z)')
_MARKUP_LINE = re.compile(r"\s*<[?!]?[A-Za-z][^\t]*>\s*")
# Names that promise something to read, unlike that of a picture or a program.
_DOCUMENT_NAME = re.compile(
    r"\.(?:txt|pdf|caj|ofd|rtf|epub|mobi|doc[xm]?|xls[xmb]?|ppt[xm]?|od[tsp]|wps|ett?|dps)\Z", re.I
)


def detect(source: Source, settings: ReadSettings) -> list[Table]:
    """The tables of a source, in whichever format it has. Only a workbook holds several."""
    tables = _format_of(source, settings)(source, settings)
    for table in tables:
        table.source, table.name = source, table.name or source.name
        table.title = table.title or unicodedata.normalize("NFC", plain_path(source.name).stem)
    return tables


def _format_of(source: Source, settings: ReadSettings) -> Format:
    """A text may show a format other than its name does."""
    format = FORMATS.get(source.suffix, delimited_tables)
    if format not in (delimited_tables, json_tables):
        return format
    start = text_start(source)
    if not start:
        return lambda *_: [Table([], list)]
    if settings.delimiter:
        return delimited_tables
    if format is json_tables or _JSON_START.match(start):
        return json_tables
    first = next((line.text for line in lines_of(source) if line.text.strip()), "")
    if source.suffix != ".csv" and _MARKUP_LINE.fullmatch(first):
        raise CorpusError(f"{source.name} is XML or HTML, not a table: export its texts and labels as CSV or JSON.")
    return fasttext_tables if FASTTEXT_LABEL.search(first) else format


def _holds_table(source: Source, settings: ReadSettings) -> bool:
    """Whether it is a stream or a part that starts as a table does, or has the columns that a model was trained on."""
    if source.is_unnamed:
        head = decode(source.head(), settings.encoding).text.lstrip()
        first = re.split("[\r\n]", head)[0]
        if _JSON_START.match(head) or FASTTEXT_LABEL.search(first) or is_header(first, settings):
            return True
    like = settings.like
    with suppress(TextfsError):
        for table in detect(source, settings) if len(like.columns) > 1 else ():
            if like.named:
                return table.named and set(like.text_columns) <= set(table.columns)
            are_whole = [all(row.cells.values()) for row in islice(table.rows(), SAMPLE_ROWS)]
            least = 1 if like.delimiter in (",", ";", " ") else 0  # one line of prose may hold those
            is_alike = table.delimiter == like.delimiter and tuple(table.columns) == like.columns
            return is_alike and sum(are_whole) > max(least, len(are_whole) / 2)
    return False


def is_flagged(settings: ReadSettings) -> bool:
    return bool(settings.text_columns or settings.label_column or settings.delimiter)


def read_file(
    origin: Path | BinaryIO,
    settings: ReadSettings,
    lines: bool,
    on_skip: OnSkip,
    shard: str | None = None,
    *,
    is_table: bool | None = None,
    given: Sequence[Path] = (),
) -> Iterator[Document]:
    """A file or a pipe as lines, rows or one document. What cannot be read comes as a document with an `error`.

    Unless `is_table` says, the flags, its name, its start or the model's corpus do. A named `shard` must hold rows.
    The folders between a `given` one and the file may be columns.
    """
    name, may_guess = shard or source_name(origin), is_table is None
    try:
        source = Source(origin, settings.encoding, name, may_wait=False)
        if may_guess and not lines:
            is_table = is_flagged(settings) or source.suffix in FORMATS
            lines = settings.like.lines and not is_table and name != STREAM_NAME and source.suffix in ("", ".txt")
            is_table = is_table or (not lines and _holds_table(source, settings))
        if is_table and not lines:
            for table in detect(source, settings):
                yield from _read_rows(source, with_cells(table, partition_of(Path(name), given)), settings, on_skip)
            return
        source.is_read_again = False
        if lines:
            for number, text, _, damaged, error in lines_of(source):
                yield Document(f"{name}:{number}", "" if error else text, None, source.encoding, damaged, error=error)
        elif shard:
            raise ColumnError(f"{name} is not known to hold rows: {ROW_FLAGS}.")
        else:
            document = file_document(source, settings.encoding)
            is_prose = isinstance(document.content, str) or (source.is_file and source.suffix in (".txt", ".md"))
            if may_guess and source.is_unnamed and not is_prose and len(document.content.strip().splitlines()) > 1:
                what = "Standard input" if name == STREAM_NAME else name
                warn(f"{what} is read as one document: {ROW_FLAGS}.")
            yield document
    except (CorpusError, LimitError, MissingExtraError) as fault:
        yield Document(name, "", error=fault)


def _read_rows(source: Source, table: Table, settings: ReadSettings, on_skip: OnSkip) -> Iterator[Document]:
    for skipped in table.left_out:
        on_skip(skipped)
    choose_text(table, settings)
    source.is_read_again = False
    for document, row in table.documents():
        if document.content or document.error or not table.lacks_text(row):
            yield document
        else:
            fields = " or ".join(map(repr, table.texts))
            error = CorpusError(f"{document.id} has no field {fields}: add it, or name another with --text-column.")
            yield replace(document, error=error)


def read_tolerantly(
    origin: Path | BinaryIO, settings: ReadSettings, *, lines: bool, on_skip: OnSkip
) -> Iterator[Document]:
    """Like `read_inputs`, but what cannot be read comes as a document with an `error`, and the rest follows."""
    origin = unpacked(origin) if isinstance(origin, Path) else origin
    if isinstance(origin, Path) and os.path.isdir(origin):  # noqa: PTH112 (Path.is_dir can raise)
        return _read_folder(origin, settings, lines, on_skip)
    return read_file(origin, settings, lines, on_skip)


def _read_folder(folder: Path, settings: ReadSettings, lines: bool, on_skip: OnSkip) -> Iterator[Document]:
    left_out: list[Skipped] = []
    try:
        paths, are_shards = files_in(folder, left_out.append)
    except AccessError as error:
        yield Document(readable_name(folder), "", error=error)
        return
    for skipped in left_out:
        if skipped.reason in (BROKEN_LINK, NO_ACCESS):
            yield Document(skipped.id, "", error=AccessError(f"{skipped.id}: {skipped.reason}. Check the path."))
        else:
            on_skip(skipped)
    for path in paths:
        is_table = None if are_shards or compression_of(path) else is_flagged(settings)
        for document in read_file(
            path, settings, lines, on_skip, is_table=is_table, given=[Path(readable_name(folder))]
        ):
            if isinstance(document.error, NotTextError) and not (
                _DOCUMENT_NAME.search(path.name) or (are_shards and is_shard(path))
            ):
                on_skip(passed_over(document))
            else:
                yield document


def read_inputs(origin: Path | BinaryIO, settings: ReadSettings, *, lines: bool, on_skip: OnSkip) -> Iterator[Document]:
    """Stream one document for each file, table row or, with `lines`, line. `on_skip` hears of what is left out."""
    for document in read_tolerantly(origin, settings, lines=lines, on_skip=on_skip):
        if document.error:
            raise document.error
        yield document


def passed_over(document: Document) -> Skipped:
    """One file in a folder that cannot be read. A limit is still an error."""
    error = document.error
    if isinstance(error, LimitError):
        raise error
    cause = str(error).replace(document.id, "it").removesuffix(".")
    return Skipped(document.id, _REASONS.get(type(error), cause))


def files_in(folder: Path, on_skip: OnSkip) -> tuple[list[Path], bool]:
    """The files to read, and whether they are shards: most are tables or compressed. Notes on those are left out."""
    paths = list(walk(folder, on_skip))
    notes = set(filter(_is_note, paths))
    others = [path for path in paths if path not in notes]
    if 2 * sum(map(is_shard, others)) <= len(others):
        return paths, False
    for path in sorted(notes):
        on_skip(Skipped(readable_name(path), "not a shard"))
    return others, True


def _is_note(path: Path) -> bool:
    is_other = is_binary(path.name) and not (_DOCUMENT_NAME.search(path.name) or is_shard(path))
    return is_other or path.name.startswith("_") or is_about(path)


def is_table_name(path: Path | str) -> bool:
    return format_suffix(path) in FORMATS or is_part(path)


def is_shard(path: Path) -> bool:
    return is_table_name(path) or (bool(compression_of(path)) and not is_binary(path.name))
