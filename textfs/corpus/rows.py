"""What every table format is read into."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from textfs.corpus.document import Skipped
from textfs.errors import TextfsError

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


@dataclass
class Table:
    """`delimiter` is what parted the cells, and `named` is whether the file itself names its columns."""

    columns: list[str]
    rows: Iterator[Row]
    named: bool = True
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)
    left_out: list[Skipped] = field(default_factory=list)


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
    if isinstance(value, SpelledFloat):
        return value.spelling
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    return json.dumps(value, ensure_ascii=False)


def is_blank(value: Any) -> bool:
    return not cell_text(value).strip()


def is_number(text: str) -> bool:
    return any(map(str.isdigit, text[:3])) and not text.strip("0123456789+-.,:/% ")
