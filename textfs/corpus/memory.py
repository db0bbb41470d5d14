"""Texts, labels and data frames that are already in memory, as tables."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from textfs.corpus.columns import choose_text
from textfs.corpus.document import Document
from textfs.corpus.table import SAMPLE_ROWS, Row, Table, cell_text, field_of, record_columns
from textfs.errors import CorpusError
from textfs.settings import ReadSettings

_FRAME_NAME = "the data frame"
_TEXT = "@text"  # no name of a user's column


class MemoryTable(Table):
    """Its documents are named by their position, from 0, and bytes are left for a worker to decode."""

    def as_text(self, cell: Any) -> str:
        return _as_text(cell)

    def documents(self) -> Iterator[tuple[Document, Row]]:
        for row in self.rows():
            text = field_of(row.cells, self.texts[0])
            if len(self.texts) > 1 or not isinstance(text, (str, bytes)):
                text = self.text_of(row)
            yield Document(str(row.line), text, row=row.cells), row


def _as_text(cell: Any) -> str:
    return cell_text(cell) if isinstance(cell, (str, bytes, list)) else label_text(cell)


def _plain_value(value: Any) -> Any:
    """A Python value, with None for every library's way to say that it is missing."""
    if getattr(value, "ndim", None) in (0, 1):  # pandas holds a Parquet file's lists as arrays
        value = value.tolist()
    is_missing = type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    return None if is_missing else value


def label_text(value: Any) -> str:
    """A label as a model stores it; empty if it is missing. One gap turns a column of whole numbers into floats.

    >>> [label_text(value) for value in (10.0, 1.5, float("nan"), "体育")]
    ['10', '1.5', '', '体育']
    """
    value = _plain_value(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def frame_rows(data: Any) -> list[Row] | None:
    """The rows of a data frame, a dict of columns, a list of dicts or a 2-D array. None for anything else."""
    names: Iterable[Any]
    if isinstance(data, list) and data and all(isinstance(record, Mapping) for record in data):
        names = dict.fromkeys(name for record in data for name in record)
        rows: Iterable[Any] = (map(record.get, names) for record in data)
    elif isinstance(data, Mapping):
        if any(isinstance(column, str) for column in data.values()) or len(set(map(len, data.values()))) > 1:
            raise CorpusError('A dict must hold columns of one length, as in {"text": [...], "label": [...]}.')
        names, rows = data, zip(*data.values(), strict=True)
    elif hasattr(type(data), "columns"):
        import narwhals

        try:
            frame = narwhals.from_native(data).lazy().collect()
        except (TypeError, ValueError) as error:
            raise CorpusError(f"Cannot read {_FRAME_NAME} ({error}): give its text and label columns alone.") from error
        names, rows = frame.columns, frame.iter_rows()
    elif getattr(data, "ndim", None) == 2:
        names, rows = (f"column_{number + 1}" for number in range(data.shape[1])), data
    else:
        return None
    header = list(map(str, names))
    return [Row(number, dict(zip(header, map(_plain_value, row), strict=True))) for number, row in enumerate(rows)]


def frame_table(rows: list[Row]) -> Table:
    return MemoryTable(record_columns(rows[:SAMPLE_ROWS]), lambda: rows, name=_FRAME_NAME)


def labelled_texts(texts: Any, labels: Any, settings: ReadSettings) -> Table:
    """Texts with their `labels`, or without those a list of (text, label). Its columns need no finding."""
    if labels is None:
        pairs = column_values(texts, "texts")
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise CorpusError("The texts have no labels: give one label for each, as in train(texts, labels).")
        texts, labels = [text for text, _ in pairs], [label for _, label in pairs]
    texts = [document.content for document in documents_from_texts(texts, settings)]
    labels = labels.toarray() if hasattr(labels, "toarray") else labels
    if is_matrix(labels) and not hasattr(labels, "columns"):
        labels = dict(enumerate(labels.T))
    rows = frame_rows(labels) or [Row(at, {"label": cell}) for at, cell in enumerate(column_values(labels, "labels"))]
    if len(texts) != len(rows):
        raise CorpusError(f"There are {len(texts):,} texts but {len(rows):,} labels: give one label for each.")
    table = MemoryTable([], lambda: rows, name="the texts", texts=(_TEXT,), labels=tuple(rows[0].cells if rows else ()))
    for row, text in zip(rows, texts, strict=True):
        row.cells[_TEXT] = text
    return table


def column_values(column: Any, what: str) -> list[Any]:
    """The values of a list, an array, a series, or a frame of one column."""
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        raise CorpusError(f"Expected several {what} but got a single one: wrap it in a list.")
    rows = frame_rows(column)
    if rows is None:
        return list(map(_plain_value, column.to_pylist() if hasattr(column, "to_pylist") else column))
    if rows and len(rows[0].cells) != 1:
        raise CorpusError(f"The {what} have {len(rows[0].cells)} columns: give one.")
    return [value for row in rows for value in row.cells.values()]


def documents_from_texts(texts: Any, settings: ReadSettings = ReadSettings()) -> Iterator[Document]:  # noqa: B008
    """Documents named by their position, from 0. A frame's text column is found as a file's would be."""
    rows = frame_rows(texts)
    if rows is not None:
        table = frame_table(rows)
        choose_text(table, settings)
        yield from (document for document, _ in table.documents())
        return
    if hasattr(texts, "dtype") or hasattr(texts, "to_pylist"):
        # An empty cell is an empty text, and a number is what the reader of the file made of a text such as 666.
        texts = [text if isinstance(text, str | bytes) else _as_text(text) for text in column_values(texts, "texts")]
    is_plain = isinstance(texts, Iterable) and not isinstance(texts, str | bytes)
    for position, text in enumerate(texts if is_plain else column_values(texts, "texts")):
        if not isinstance(text, (str, bytes)):
            raise CorpusError(f"Text {position} is a {type(text).__name__}: give strings, with '' for a missing one.")
        yield Document(str(position), text)


def is_matrix(labels: Any) -> bool:
    """Whether there is a column for each label."""
    shape: Any = getattr(labels, "shape", ())
    return len(shape) == 2 and shape[1] > 1
