"""A table's row as a document and the votes on its labels."""

from collections.abc import Callable
from typing import Any, NamedTuple

from textfs.corpus.document import Document
from textfs.corpus.formats.rows import Row, Table, cell_text, field_of
from textfs.corpus.labels.annotations import annotations_of, is_cancelled, votes_in
from textfs.corpus.labels.cells import cell_items
from textfs.corpus.labels.columns import BY_NAME, Columns
from textfs.corpus.labels.joining import Votes


class Entry(NamedTuple):
    """`ids` and `table` are hashes, as in a `Mark`. With a `fault`, the row is skipped."""

    document: Document
    votes: Votes
    ids: tuple[int, ...] = ()
    table: int = 1
    fault: str | None = None
    source: int = 0


def _unguarded(cell: Any) -> Any:
    """Without the apostrophe that we put before a label such as `+`, which a spreadsheet would take for a formula."""
    return cell[1:] if isinstance(cell, str) and cell.startswith(("'+", "'-", "'=", "'@")) else cell


def row_entry(
    document: Document,
    row: Row,
    table: Table,
    columns: Columns,
    as_text: Callable[[Any], str] = cell_text,
    source: int = 0,
) -> Entry:
    cells = {**row.cells, BY_NAME: table.title} if BY_NAME in columns.labels else row.cells
    if columns.of_errors:
        cells = cells | {name: _unguarded(cells.get(name)) for name in columns.labels}
    annotator = cell_text(field_of(cells, columns.annotators[0])) if columns.annotators else ""
    votes = tuple(
        (who or annotator, tuple(cell_items(cell, as_text) for cell in given))
        for who, given in votes_in(cells, columns.labels, columns.annotated)
    )
    fault = row.fault
    if is_cancelled(cells, columns.labels) or not votes:
        fault = fault or ("cancelled by its annotator" if votes or annotations_of(cells) else "no label")
    elif columns.lack_text(row):
        fault = fault or "no text column"
    elif row.damaged and "\ufffd" in str(votes):
        fault = fault or "damaged label"
    ids = tuple(hash(as_text(field_of(cells, column))) for column in columns.ids)
    return Entry(document, votes, ids, hash(table.name), fault, source)
