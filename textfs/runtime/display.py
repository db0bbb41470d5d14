"""Results as text, JSON and HTML. Whatever comes from a user's files passes through `safe`, and so stays text."""

import base64
import html
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from textfs.errors import import_extra

# Control characters, line separators, and the marks that reverse the direction of text.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ACTIVE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# The json module writes no decimals, so they pass through it as strings, under a mark that no decoded text holds.
_NUMBER_MARK = "\udfff"
_MARKED_NUMBER = re.compile(f'"{_NUMBER_MARK}(-?[0-9.]+)"')
_NUMBER = re.compile(r"[-+]?[\d,.]*( ± [\d.]+)?%?")


class Table(NamedTuple):
    """A table that is printed for people."""

    header: Sequence[str]
    rows: Iterable[Sequence[object]]


Block = str | Table


class Result:
    """Prints as its command would, shows as tables in a notebook, and turns into a data frame."""

    def blocks(self) -> Iterator[Block]:
        """Lines and tables, for people."""
        raise NotImplementedError

    def records(self) -> list[dict[str, Any]]:
        """The rows of `to_frame`."""
        raise NotImplementedError

    def to_frame(self, library: str = "pandas") -> Any:
        """A data frame of "pandas", "polars" or "pyarrow"."""
        import narwhals

        backend, records = import_extra(library, "frames", "to_frame"), self.records()
        columns = {name: [row.get(name) for row in records] for name in column_names(records)}
        if library != "pandas":
            columns = {name: _of_one_type(values, backend) for name, values in columns.items()}
        return narwhals.from_dict(columns, backend=backend).to_native()

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        def cells(tag: str, row: Iterable[object]) -> str:
            return "".join(f"<{tag}>{html.escape(_shown(cell))}</{tag}>" for cell in row)

        def table(block: Table) -> str:
            rows = "".join(f"<tr>{cells('td', row)}</tr>" for row in block.rows)
            return f"<table><thead><tr>{cells('th', block.header)}</tr></thead><tbody>{rows}</tbody></table>"

        parts = (table(block) if isinstance(block, Table) else cells("p", [block]) for block in self.blocks() if block)
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def table_of(rows: Sequence[Mapping[str, object]]) -> Table:
    """Of one or more rows that have the same keys."""
    return Table(list(rows[0]), [list(row.values()) for row in rows])


def column_names(rows: Iterable[Iterable[str]]) -> dict[str, None]:
    """The keys of all the rows, in the order in which they first appear."""
    return {name: None for row in rows for name in row}


def _of_one_type(values: list[Any], backend: Any) -> list[Any]:
    """Only pandas mixes types in a column. Elsewhere whole numbers beside fractions are floats, and a mix is text."""
    import narwhals

    kinds = {float if isinstance(each, float) else type(each) for each in values if each is not None}
    if kinds == {int, float} and all(abs(each) <= 2**53 for each in values if isinstance(each, int)):
        return [None if each is None else float(each) for each in values]
    if len(kinds) <= 1:
        with suppress(Exception):  # lists and objects can be mixed inside, and each library has its own errors
            narwhals.from_dict({"trial": values}, backend=backend)
            return values
    return [None if each is None else value_text(each) for each in values]


def _escape(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1]


def safe(text: str) -> str:
    """With escapes for the characters that a terminal would act on."""
    return text if text.isprintable() else _ACTIVE.sub(_escape, text)


def value_text(value: Any) -> str:
    """A cell of any type as text. Bytes that are not UTF-8 go in Base64."""
    if type(value) is str:
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return f"{value:f}"
    return to_json(value) if isinstance(value, list | dict | bool) else str(value)


def _shown(cell: Any) -> str:
    return "-" if cell is None else safe(value_text(cell))


def _for_json(value: Any) -> str | None:
    if isinstance(value, Decimal):
        return _NUMBER_MARK + value_text(value) if value.is_finite() else None
    return value_text(value)


@cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, allow_nan=False, indent=indent, default=_for_json)


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON has no NaN or infinity, so they become null."""
    try:
        text = _encoder(indent).encode(value)
    except ValueError:
        return to_json(json.loads(json.dumps(value, default=_for_json), parse_constant=lambda _: None), indent)
    return _ACTIVE_IN_JSON.sub(_escape, _MARKED_NUMBER.sub(r"\1", text) if _NUMBER_MARK in text else text)


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


@cache
def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_is_wide, text), len(text))


def aligned(batches: Iterable[Sequence[Sequence[object]]]) -> Iterator[str]:
    """The lines of each batch of rows, with numbers flush right. The first has the header, and sets the widths."""
    formats: list[tuple[int, Any]] = []
    for rows in filter(None, batches):
        columns = [list(map(_shown, column)) for column in zip(*rows, strict=True)]
        formats = formats or [
            (max(map(_width, column)), str.rjust if all(map(_NUMBER.fullmatch, column[1:])) else str.ljust)
            for column in columns
        ]
        padded = (
            [pad(cell, width + len(cell) - _width(cell)) for cell in column]
            for column, (width, pad) in zip(columns, formats, strict=True)
        )
        yield "\n".join("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join(
        safe(block) if isinstance(block, str) else next(aligned([[block.header, *block.rows]])) for block in blocks
    )
