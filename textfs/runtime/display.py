"""Results as text and as HTML. Whatever comes from a user's files passes through `safe`, and so stays text."""

import base64
import html
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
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
_ASCII_OR_IDEOGRAPHS = re.compile(r"[\x00-\x7f\u4e00-\u9fa5]+")
_NUMBER = re.compile(r"[-+]?[\d,.]*( ± [\d.]+)?%?")


class Table(NamedTuple):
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
        columns = {name: [row.get(name) for row in records] for name in {name: 0 for row in records for name in row}}
        if library != "pandas":
            columns = {name: _of_one_type(values, backend) for name, values in columns.items()}
        return narwhals.from_dict(columns, backend=backend).to_native()

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        def cells(tag: str, row: Iterable[object]) -> str:
            return "".join(f"<{tag}>{html.escape(safe(str(cell)))}</{tag}>" for cell in row)

        def table(block: Table) -> str:
            rows = "".join(f"<tr>{cells('td', row)}</tr>" for row in block.rows)
            return f"<table><thead><tr>{cells('th', block.header)}</tr></thead><tbody>{rows}</tbody></table>"

        parts = (table(block) if isinstance(block, Table) else cells("p", [block]) for block in self.blocks() if block)
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _of_one_type(values: list[Any], backend: Any) -> list[Any]:
    """Only pandas mixes types in a column. Elsewhere whole numbers beside fractions are floats, and a mix is text."""
    import narwhals

    kinds = {float if isinstance(each, float) else str if isinstance(each, str) else type(each) for each in values}
    kinds.discard(type(None))
    if kinds == {int, float} and all(abs(each) <= 2**53 for each in values if isinstance(each, int)):
        return [None if each is None else float(each) for each in values]
    if len(kinds) <= 1:
        with suppress(Exception):  # lists and objects can be mixed inside, and each library has its own errors
            narwhals.from_dict({"trial": values}, backend=backend)
            return values
    return [each if each is None else to_json(each) if isinstance(each, dict | list) else str(each) for each in values]


def _escape(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1] if match[0] != "\x7f" else r"\u007f"


def safe(text: str) -> str:
    return text if text.isprintable() else _ACTIVE.sub(_escape, text)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _for_json(value: Any) -> str | None:
    if isinstance(value, Decimal):
        return f"{_NUMBER_MARK}{value:f}" if value.is_finite() else None
    return value_text(value)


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


@cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, allow_nan=False, indent=indent, default=_for_json)


def to_json(value: Any, indent: int | None = None) -> str:
    try:
        text = _encoder(indent).encode(value)
    except ValueError:
        text = _encoder(indent).encode(_finite(value))
    return _ACTIVE_IN_JSON.sub(_escape, _MARKED_NUMBER.sub(r"\1", text) if _NUMBER_MARK in text else text)


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


@cache
def _character_width(character: str) -> int:
    return 1 + (unicodedata.east_asian_width(character) in "WF")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    others = _ASCII_OR_IDEOGRAPHS.sub("", text)  # usually few
    return 2 * (len(text) - len(others)) - len(text.encode("ascii", "ignore")) + sum(map(_character_width, others))


def aligned_rows(rows: Sequence[Sequence[str]], widths: Sequence[int], right: Sequence[bool]) -> list[str]:
    columns = []
    for cells, room, flush in zip(zip(*rows, strict=True), widths, right, strict=True):
        pad = str.rjust if flush else str.ljust
        padded = {cell: pad(cell, room + len(cell) - _width(cell)) for cell in set(cells)}
        columns.append(map(padded.__getitem__, cells))
    return list(map(str.rstrip, map("  ".join, zip(*columns, strict=True))))


def layout(lines: Sequence[Sequence[str]]) -> tuple[list[int], list[bool]]:
    """The width of each column, and whether it holds only numbers below its header."""
    columns = list(zip(*lines, strict=True))
    numeric = [all(_NUMBER.fullmatch(cell) for cell in column[1:]) for column in columns]
    return [max(map(_width, column)) for column in columns], numeric


def as_text(blocks: Iterable[Block]) -> str:
    """Tables get aligned columns, with numbers flush right."""
    lines = []
    for block in blocks:
        if isinstance(block, str):
            lines.append(safe(block))
        else:
            rows = [[safe(str(cell)) for cell in row] for row in (block.header, *block.rows)]
            lines += aligned_rows(rows, *layout(rows))
    return "\n".join(lines)
