"""A table of a corpus, which is read several times: for its columns, its labels and its rows."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from textfs.corpus.formats.rows import Row, Table
from textfs.corpus.formats.tables import TABLE_SUFFIXES, WORKBOOK_SUFFIXES, read_tables
from textfs.corpus.labels.columns import BY_NAME, ColumnError, Columns, GuessesError, NoLabelError, choose_columns
from textfs.corpus.labels.own_tables import is_error_list
from textfs.corpus.sources.access import is_pipe, opened, readable_name
from textfs.corpus.sources.folders import walk
from textfs.corpus.sources.splits import split_name
from textfs.corpus.sources.streams import CutShortError
from textfs.errors import CorpusError, TextfsError
from textfs.runtime.compression import format_suffix
from textfs.settings import ReadSettings

_UNNAMED_SHEET = re.compile(r"(?:sheet|工作表) ?\d*", re.IGNORECASE)


class TableSource(NamedTuple):
    """`table` has no rows to give, and `open` reads it anew. An `optional` one merely lies beside a training part.

    `source` is the place of its path among those that the user gave.
    """

    table: Table
    open: Callable[[], AbstractContextManager[Table]]
    optional: bool
    source: int = 0

    def rows(self) -> Iterator[Row]:
        with self.open() as table:
            for row in table.rows:
                if not row.error:
                    yield row
                elif not isinstance(row.error, CutShortError):
                    raise row.error


def table_sources(path: Path, settings: ReadSettings, optional: bool) -> list[TableSource]:
    name, suffix = readable_name(path), format_suffix(path)
    if (settings.encoding or settings.delimiter or settings.no_header) and _holds_errors(path):
        settings = ReadSettings()  # those flags are for the user's own files
    with opened(path) as file:
        if suffix in WORKBOOK_SUFFIXES:
            sheets = read_tables(file, name, suffix, settings)
            return [TableSource(each, partial(_again, each, list(each.rows)), optional) for each in sheets]
        piped = file.read() if is_pipe(file) else None  # a pipe can be read only once

    @contextmanager
    def reopened() -> Iterator[Table]:
        with opened(path) if piped is None else io.BytesIO(piped) as file:
            yield read_tables(file, name, suffix, settings)[0]

    with reopened() as table:
        return [TableSource(table, reopened, optional)]


def _holds_errors(path: Path) -> bool:
    if path.is_file():  # no pipe, which can be read only once
        with suppress(TextfsError), opened(path) as file:
            return is_error_list(read_tables(file, path.name, format_suffix(path), ReadSettings())[0].columns)
    return False


def holds_rows(path: Path) -> bool:
    """By its name. A plain .json file among documents is most often one of them."""
    return format_suffix(path) in TABLE_SUFFIXES and path.suffix.lower() != ".json"


def has_own_labels(place: Path, settings: ReadSettings) -> bool:
    """Whether the first table at `place` names its label column, so that the folders above it are no classes."""
    if settings.text_columns and not settings.label_columns:  # which asks for rows that are labelled by their folder
        return False
    try:
        for path in filter(holds_rows, islice(walk(place, lambda _: None), 5) if place.is_dir() else [place]):
            return not labelled_columns(table_sources(path, settings, False)[0], settings, False).guessed
    except CorpusError as error:
        return isinstance(error, GuessesError)
    return False


def _again(table: Table, rows: list[Row]) -> AbstractContextManager[Table]:
    return nullcontext(replace(table, rows=iter(rows)))


def labelled_columns(source: TableSource, settings: ReadSettings, is_one_of_several: bool) -> Columns:
    """Where one of several tables has no label column, its name is the label."""
    table = source.table
    if next(source.rows(), None) is None:
        raise CorpusError(f"{table.name} holds no rows: give a table with a text and a label in each row.")
    is_titled = is_one_of_several and not split_name(table.title)[0] and not _UNNAMED_SHEET.fullmatch(table.title)
    try:
        columns = choose_columns(table, source.rows, settings, labelled=True)
    except NoLabelError as error:
        if not is_titled:
            raise
        if table.delimiter and format_suffix(table.name) not in TABLE_SUFFIXES:
            raise ColumnError(f"{error} If each file is a class with a document a line, add --lines.") from None
        return choose_columns(table, source.rows, replace(settings, label_column=BY_NAME), labelled=True)
    if (is_titled or (is_one_of_several and settings.like.columns)) and columns.guessed and table.named:
        raise ColumnError(
            f"The label of {table.name} could be its column {columns.labels[0]!r} or its name: "
            f"give that column as --label-column, or --label-column {BY_NAME}."
        )
    return columns
