"""Documents to classify, from a file, a folder or a stream."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from textfs.corpus.document import Document, Skipped
from textfs.corpus.formats.extracting import PACKED_SUFFIXES, file_document
from textfs.corpus.formats.lines import NotTextError, TextStream, split_lines
from textfs.corpus.formats.rows import DOUBTFUL_HEADER, SAMPLE_ROWS, Row, Table, field_of
from textfs.corpus.formats.tables import TABLE_SUFFIXES, read_tables, table_documents
from textfs.corpus.labels.columns import ColumnError, choose_columns
from textfs.corpus.sources.access import STREAM_NAME, AccessError, is_pipe, opened, readable_name, reading
from textfs.corpus.sources.archives import unpacked
from textfs.corpus.sources.folders import BROKEN_LINK, NO_ACCESS, NOT_TEXT, OnSkip, read_content, walk
from textfs.corpus.sources.litter import is_binary, is_document
from textfs.corpus.sources.pipes import recognised
from textfs.corpus.sources.splits import is_about
from textfs.errors import CorpusError, LimitError, MissingExtraError, TextfsError, TextfsWarning
from textfs.runtime.compression import compression_of, format_suffix
from textfs.settings import ReadSettings

_PROSE_SUFFIXES = (".txt", ".md", ".html", ".htm")
ROW_FLAGS = "if each line is a document, add --lines, and if it is a table, --text-column"


def read_inputs(source: Path | BinaryIO, settings: ReadSettings, *, lines: bool, on_skip: OnSkip) -> Iterator[Document]:
    """Stream one document for each file, table row or, with `lines`, line. `on_skip` hears of what is left out."""
    for document in read_tolerantly(source, settings, lines=lines, on_skip=on_skip):
        if document.error is None:
            yield document
        elif _is_folder(source):
            on_skip(passed_over(document))
        else:
            raise document.error


def passed_over(document: Document) -> Skipped:
    """One file in a folder that cannot be read. A limit is still an error."""
    if not isinstance(error := document.error, CorpusError | MissingExtraError):
        raise error or ValueError(document.id)
    reason = NOT_TEXT if isinstance(error, NotTextError) else NO_ACCESS if isinstance(error, AccessError) else None
    return Skipped(document.id, reason or str(error).replace(document.id, "it").removesuffix("."))


def read_tolerantly(
    source: Path | BinaryIO, settings: ReadSettings, *, lines: bool, on_skip: OnSkip
) -> Iterator[Document]:
    """Like `read_inputs`, but what cannot be read comes as a document with an `error`, and the rest follows."""
    source = unpacked(source) if isinstance(source, Path) else source
    if not isinstance(source, Path) or not _is_folder(source):
        yield from read_alone(source, settings, lines, on_skip)
        return
    lost: list[Document] = []

    def sort_out(skipped: Skipped) -> None:
        if skipped.reason in (BROKEN_LINK, NO_ACCESS):
            lost.append(Document(skipped.id, "", error=AccessError(f"{skipped.id}: {skipped.reason}. Check the path.")))
        else:
            on_skip(skipped)

    try:
        paths, are_shards = files_in(source, sort_out)
        for path in paths:
            is_rows = are_shards and is_shard(path)
            if are_shards or compression_of(path):
                documents = read_alone(path, settings, lines, on_skip)
            else:
                documents = read_file(path, settings, lines, on_skip, is_table=is_flagged(settings))
            for document in documents:
                if isinstance(document.error, NotTextError) and not (is_document(path.name) or is_rows):
                    on_skip(Skipped(document.id, NOT_TEXT))
                else:
                    yield document
    except AccessError as error:
        yield Document(readable_name(source), "", error=error)
    yield from lost


def _is_folder(source: Path | BinaryIO) -> bool:
    return isinstance(source, Path) and os.path.isdir(source)  # noqa: PTH112 (Path.is_dir can raise)


def files_in(folder: Path, on_skip: OnSkip) -> tuple[list[Path], bool]:
    """The files to read, and whether they are shards: most are tables or compressed. Notes on those are left out."""
    paths = list(walk(folder, on_skip))
    shards = {path for path in paths if is_shard(path)}
    notes = {path for path in paths if path.name[0] == "_" or is_about(path)} if shards else set()
    notes |= {path for path in paths if is_binary(path.name, b"") and not is_document(path.name)} - shards
    if 2 * len(shards - notes) <= len(paths) - len(notes):
        return paths, False
    for path in sorted(notes):
        on_skip(Skipped(readable_name(path), "not a shard"))
    return [path for path in paths if path not in notes], True


def is_shard(path: Path) -> bool:
    return format_suffix(path) in TABLE_SUFFIXES or (bool(compression_of(path)) and not is_binary(path.name, b""))


def is_flagged(settings: ReadSettings) -> bool:
    return bool(settings.text_columns or settings.label_column or settings.delimiter)


def read_alone(
    source: Path | BinaryIO, settings: ReadSettings, lines: bool, on_skip: OnSkip, shard: str | None = None
) -> Iterator[Document]:
    """A file or a pipe, as the flags, its name or the model's corpus say. What is named as a `shard` must hold rows."""
    is_table = is_flagged(settings)
    if isinstance(source, Path):
        is_table = is_table or format_suffix(source) in TABLE_SUFFIXES
        with suppress(TextfsError, OSError):
            if not (is_table or lines) and source.is_file():
                with opened(source) as file:
                    is_table = _is_like_the_corpus(file, settings)
        lines = lines or (settings.like.lines and not is_table and format_suffix(source) in ("", ".txt"))
    return read_file(source, settings, lines, on_skip, is_table=is_table, shard=shard, may_guess=True)


def read_file(
    source: Path | BinaryIO, settings: ReadSettings, lines: bool, on_skip: OnSkip,
    *, is_table: bool, shard: str | None = None, may_guess: bool = False,
) -> Iterator[Document]:  # fmt: skip
    """What cannot be read comes as a document with an `error`."""
    name = shard or (readable_name(source) if isinstance(source, Path) else STREAM_NAME)
    suffix = format_suffix(source) if isinstance(source, Path) else ""
    try:
        with reading(name), opened(source, name) if isinstance(source, Path) else nullcontext(source) as file:
            is_stream = may_guess and bool(name == STREAM_NAME or compression_of(name) or is_pipe(file))
            is_one = suffix in PACKED_SUFFIXES or (suffix in _PROSE_SUFFIXES and not is_pipe(file))
            if is_stream and suffix not in (*TABLE_SUFFIXES, *PACKED_SUFFIXES):
                file, suffix, starts_table = recognised(file, name, settings, lines=lines)
                is_table = is_table or starts_table
            if lines:
                stream = TextStream(file, name, settings.encoding)
                for line in split_lines(stream, name):
                    text = "" if line.error else line.text
                    yield Document(f"{name}:{line.number}", text, None, stream.encoding, line.damaged, error=line.error)
            elif is_table:
                for table in read_tables(file, name, suffix, settings):
                    yield from _read_rows(table, settings, on_skip)
            elif shard:
                raise ColumnError(f"{name} is not known to hold rows: {ROW_FLAGS}.")
            elif (content := read_content(file, name, is_packed=suffix in PACKED_SUFFIXES)) is None:
                raise NotTextError(name)
            elif is_stream and _is_like_the_corpus(io.BytesIO(content), settings):
                yield from read_file(io.BytesIO(content), settings, False, on_skip, is_table=True, shard=name)
            else:
                if is_stream and not is_one and len(content.strip().splitlines()) > 1:
                    what = "Standard input" if name == STREAM_NAME else name
                    warnings.warn(f"{what} is read as one document: {ROW_FLAGS}.", TextfsWarning, stacklevel=2)
                yield file_document(name, content, settings.encoding)
    except (CorpusError, LimitError, MissingExtraError) as error:
        yield Document(name, "", error=error)


def _is_like_the_corpus(file: BinaryIO, settings: ReadSettings) -> bool:
    """Whether a file whose name says nothing is a table with the columns that a model was trained on."""
    like = settings.like
    if len(like.columns) < 2:
        return False
    with suppress(TextfsError):
        (table,) = read_tables(file, "", "", settings)
        rows = list(islice(table.rows, SAMPLE_ROWS))
        wanted = like.text_columns if like.named else like.columns
        whole = sum(all(field_of(row.cells, column) not in (None, "") for column in wanted) for row in rows)
        is_alike = (
            table.named if like.named else (table.delimiter, tuple(table.columns)) == (like.delimiter, like.columns)
        )
        return is_alike and whole > max(len(rows) / 2, like.delimiter in (",", ";", " ") and not like.named)
    return False


def _read_rows(table: Table, settings: ReadSettings, on_skip: OnSkip) -> Iterator[Document]:
    for skipped in table.left_out:
        on_skip(skipped)
    if table.doubtful_header:
        on_skip(Skipped(f"{table.name}:{table.doubtful_header}", f"line {table.doubtful_header} {DOUBTFUL_HEADER}"))
    while (first := next(table.rows, None)) and first.error:
        yield Document(f"{table.name}:{first.line}", "", error=first.error)
    if first is None:
        return
    sample = [first]

    @cache
    def first_rows() -> list[Row]:
        sample.extend(islice(table.rows, SAMPLE_ROWS))
        return sample

    columns = choose_columns(table, first_rows, settings, labelled=False)
    for document, row in table_documents(replace(table, rows=chain(sample, table.rows)), columns):
        if document.content or document.error or not columns.lack_text(row):
            yield document
        else:
            fields = " or ".join(map(repr, columns.text))
            error = CorpusError(f"{document.id} has no field {fields}: add it, or name another with --text-column.")
            yield replace(document, error=error)
