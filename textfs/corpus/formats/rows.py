"""What every table format is read into."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Self

from textfs.corpus.decoding import decode
from textfs.corpus.document import Origin, Skipped
from textfs.errors import TextfsError

DOUBTFUL_HEADER = "is taken for the header; if it is a document, add --no-header"
SAMPLE_ROWS = 200
MAX_COLUMNS = 2**14  # as in Excel


class Cells(NamedTuple):
    """A row before its columns have names."""

    line: int
    values: list[Any]
    damaged: bool = False
    error: TextfsError | None = None


class Row(NamedTuple):
    """`fault` is the reason why the cells cannot be trusted to be in their columns; with an `error` there are none."""

    line: int
    cells: dict[str, Any]
    damaged: bool = False
    fault: str | None = None
    error: TextfsError | None = None


@dataclass(eq=False)
class Table:
    """`title` is the name of the sheet or file. `delimiter` parted the cells, and `named` is if the file has a header.

    A `doubtful_header` is the line of one that bears no known name. `encoding()` holds for the rows given so far.
    """

    columns: list[str]
    rows: Iterator[Row]
    named: bool = True
    delimiter: str | None = None
    doubtful_header: int | None = None
    left_out: list[Skipped] = field(default_factory=list)
    name: str = ""
    title: str = ""
    encoding: Callable[[], str] = lambda: "utf-8"
    origin: Origin | None = None


class Shown(str):
    """A workbook's cell as text. `value` and `number_format` put it back in a workbook, and `plain` anywhere else."""

    value: Any
    plain: Any
    number_format: str | None


class SpelledFloat(float):
    """A number that remembers how it was written, so that the label 1.10 does not become 1.1."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number


def cell_text(value: Any) -> str:
    """A cell as it was typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return decode(value).text
    if isinstance(value, SpelledFloat):
        return value.spelling
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | bool) else str(value)


def field_of(cells: Any, path: str) -> Any:
    """The value under a name or a dotted path. Through a list, a path takes every item, unless it numbers one.

    >>> field_of({"notes": [{"tags": ["a"]}, {"tags": ["b", "c"]}]}, "notes.tags")
    ['a', 'b', 'c']
    """
    step, _, rest = path.partition(".")
    if isinstance(cells, Mapping):
        return cells.get(path) if path in cells or not rest else field_of(cells.get(step), rest)
    if not isinstance(cells, list):
        return None
    if step.isdecimal():
        item = cells[int(step)] if len(step) < 10 and int(step) < len(cells) else None
        return field_of(item, rest) if rest else item
    found = [value for item in cells if (value := field_of(item, path)) is not None]
    return [each for value in found for each in (value if isinstance(value, list) else [value])]


def field_paths(value: Any, prefix: str = "") -> Iterator[str]:
    """The path of everything in a record that is not itself made of fields."""
    if isinstance(value, Mapping) and value:
        yield from (path for key, item in value.items() for path in field_paths(item, f"{prefix}{key}."))
    elif isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        yield from (path for item in value for path in field_paths(item, prefix))
    elif prefix:
        yield prefix[:-1]


def record_table(rows: Iterator[Row], sample: list[Row]) -> Table:
    """A table of records, whose first ones are `sample`."""
    columns = dict.fromkeys(path for row in sample for path in field_paths(row.cells))
    parents = {path[:end] for path in columns for end, character in enumerate(path) if character == "."}
    parents -= {key for row in sample for key, value in row.cells.items() if isinstance(value, str)}
    return Table([path for path in columns if path not in parents], chain(sample, rows))


def is_blank(value: Any) -> bool:
    return not cell_text(value).strip()


def is_number(text: str) -> bool:
    return any(map(str.isdigit, text[:3])) and not text.strip("0123456789+-.,:/% ")
