"""Texts, labels and data frames that are already in memory."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from textfs.corpus.document import Document
from textfs.corpus.formats.rows import SAMPLE_ROWS, Row, Table, cell_text, field_of, record_table
from textfs.corpus.labels.columns import choose_columns
from textfs.errors import CorpusError
from textfs.settings import ReadSettings

FRAME_NAME = "the data frame"


def plain_value(value: Any) -> Any:
    """A Python value, with None for every library's way to say that it is missing."""
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if getattr(value, "ndim", None) == 1:  # pandas holds a Parquet file's lists as arrays
        return value.tolist()
    is_missing = type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    return None if is_missing else value


def label_text(value: Any) -> str:
    """A label as a model stores it; empty if it is missing. One gap turns a column of whole numbers into floats.

    >>> [label_text(value) for value in (10.0, 1.5, float("nan"), "体育")]
    ['10', '1.5', '', '体育']
    """
    value = plain_value(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def frame_rows(data: Any) -> list[Row] | None:
    """The rows of a data frame, a dict of columns, a list of dicts or a 2-D array. None for anything else."""
    names: Iterable[Any]
    if isinstance(data, list) and data and all(isinstance(record, Mapping) for record in data):
        names = dict.fromkeys(name for record in data for name in record)
        rows: Iterable[Any] = ([record.get(name) for name in names] for record in data)
    elif isinstance(data, Mapping):
        if any(isinstance(column, str) for column in data.values()) or len(set(map(len, data.values()))) > 1:
            raise CorpusError('A dict must hold columns of one length, as in {"text": [...], "label": [...]}.')
        names, rows = data, zip(*data.values(), strict=True)
    elif hasattr(type(data), "columns"):
        import narwhals

        try:
            frame = narwhals.from_native(data).lazy().collect()
        except (TypeError, ValueError) as error:
            raise CorpusError(f"Cannot read {FRAME_NAME} ({error}): give its text and label columns alone.") from error
        names, rows = frame.columns, frame.iter_rows()
    elif getattr(data, "ndim", None) == 2:
        names, rows = (f"column_{number + 1}" for number in range(data.shape[1])), data
    else:
        return None
    header = list(map(str, names))
    return [Row(number, dict(zip(header, map(plain_value, row), strict=True))) for number, row in enumerate(rows)]


def frame_table(rows: list[Row]) -> Table:
    return replace(record_table(iter(rows[SAMPLE_ROWS:]), rows[:SAMPLE_ROWS]), name=FRAME_NAME)


def column_values(column: Any, what: str) -> list[Any]:
    """The values of a list, an array, a series, or a frame of one column."""
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        raise CorpusError(f"Expected several {what} but got a single one: wrap it in a list.")
    if (rows := frame_rows(column)) is None:
        return list(map(plain_value, column.to_pylist() if hasattr(column, "to_pylist") else column))
    if rows and len(rows[0].cells) != 1:
        raise CorpusError(f"The {what} have {len(rows[0].cells)} columns: give one.")
    return [value for row in rows for value in row.cells.values()]


def documents_from_texts(texts: Any, settings: ReadSettings = ReadSettings()) -> Iterator[Document]:  # noqa: B008
    """Documents named by their position, from 0. A frame's text column is found as a file's would be."""
    if (rows := frame_rows(texts)) is not None:
        if rows:
            columns = choose_columns(frame_table(rows), lambda: rows, settings, labelled=False)
            yield from (Document(str(row.line), row_text(row, columns.text), row=row.cells) for row in rows)
        return
    is_series = hasattr(texts, "dtype") or hasattr(texts, "to_pylist")
    is_plain = isinstance(texts, Iterable) and not isinstance(texts, str | bytes) and not is_series
    for position, text in enumerate(texts if is_plain else column_values(texts, "texts")):
        text = _frame_text(text) if is_series else text
        if type(text) is not str and not isinstance(text, str | bytes):
            raise CorpusError(f"Text {position} is a {type(text).__name__}: give strings, with '' for a missing one.")
        yield Document(str(position), text)


def row_text(row: Row, columns: tuple[str, ...]) -> str | bytes:
    texts = [_frame_text(field_of(row.cells, column)) for column in columns]
    return texts[0] if len(texts) == 1 else "\n".join(filter(None, map(cell_text, texts)))


def _frame_text(cell: Any) -> str | bytes:
    """An empty cell is an empty text, and a number is what the reader of the file made of a text such as 666."""
    return cell if isinstance(cell, str | bytes) else cell_text(cell) if isinstance(cell, list) else label_text(cell)


def is_matrix(labels: Any) -> bool:
    """Whether there is a column for each label."""
    shape: Any = getattr(labels, "shape", ())
    return len(shape) == 2 and shape[1] > 1
