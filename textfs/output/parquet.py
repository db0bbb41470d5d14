"""Rows as a Parquet file. It states its types first, and only the last row settles them, so the rows wait on disk."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO
from uuid import UUID

import pyarrow as arrow
from pyarrow.parquet import ParquetWriter

from textfs.runtime.display import value_text

_MOST_DIGITS = 38


def write_parquet(batches: Iterable[Sequence[Mapping[str, Any]]], file: BinaryIO, spool_folder: Path) -> None:
    """A column keeps the type that all its tables state. Otherwise it gets the one that holds all its values."""
    columns = defaultdict[str, _Column](_Column)
    tables: list[Mapping[str, Any]] = []
    with tempfile.TemporaryFile(dir=spool_folder) as spool:
        for batch in batches:
            for row in batch or getattr(batch, "examples", ()):
                for name, value in row.items():
                    columns[name].add(value)
            tables += [types for types in getattr(batch, "types", ()) if types not in tables]
            if batch:
                pickle.dump(list(batch), spool)
        for name, column in columns.items():
            column.settle({types.get(name) for types in tables})
        schema = arrow.schema({name: column.type for name, column in columns.items()})
        spool.seek(0)
        with ParquetWriter(file, schema) as writer, suppress(EOFError):
            while True:
                rows = pickle.load(spool)
                values = {name: [column.converted(row.get(name)) for row in rows] for name, column in columns.items()}
                writer.write_table(arrow.table(values, schema))


class _Column:
    """Arrow's own inference would make True 1.0 beside a fraction, and cut a time to its date beside a date.

    `_parts` has a column for each field of the objects, and under None, one for the items of the lists.
    """

    def __init__(self) -> None:
        self._kinds: set[Any] = set()
        self._parts = defaultdict[str | None, _Column](_Column)
        self._example = self._stated = None
        self._low = self._high = self._scale = 0

    def add(self, value: Any) -> None:
        if value is None:
            return
        kind, self._example = type(value), value
        if kind is list:
            for item in value:
                self._parts[None].add(item)
        elif kind is dict:
            for name, item in value.items():
                self._parts[name].add(item)
        elif kind is int or (kind is Decimal and value.is_finite()):
            self._low, self._high = min(self._low, int(value)), max(self._high, int(value))
            if kind is Decimal:
                self._scale = max(self._scale, -value.as_tuple().exponent)
        self._kinds.add(float if isinstance(value, float) else getattr(value, "tzinfo", None) or kind)

    def settle(self, stated: set[Any]) -> None:
        # Arrow builds no list or structure of an extension type, such as UUID, from Python's values.
        if len(stated) == 1 and "extension<" not in str(*stated)[1:]:
            (self._stated,) = stated

    @cached_property
    def type(self) -> Any:
        """Where no type holds every value, text does."""
        kinds, size = self._kinds, max(-self._low, self._high)
        digits = len(str(size)) + self._scale
        if self._stated is not None:
            return self._stated
        if kinds == {list}:
            return arrow.list_(self._parts[None].type)
        if kinds == {dict} and self._parts:  # Parquet has no empty structure
            return arrow.struct({str(name): part.type for name, part in self._parts.items()})
        if kinds == {int, float} and size <= 2**53:
            return arrow.float64()
        if kinds == {date, datetime}:
            return arrow.timestamp("us")
        if kinds == {int} and size < 2**63:
            return arrow.int64()
        if kinds == {int} and not self._low and size < 2**64:
            return arrow.uint64()
        if kinds and kinds <= {int, Decimal} and digits <= _MOST_DIGITS:
            return arrow.decimal128(digits, self._scale)
        if len(kinds) <= 1 and kinds.isdisjoint([int, Decimal, dict, tuple, UUID]):
            with suppress(arrow.ArrowException):
                return arrow.array([self._example]).type
        return arrow.string()

    @cached_property
    def _is_text(self) -> bool:
        return arrow.types.is_string(self.type)

    def converted(self, value: Any) -> Any:
        if value is None or self._stated is not None:
            return value.bytes if isinstance(value, UUID) else value
        if self._is_text:
            return value_text(value)
        if isinstance(value, list):
            return list(map(self._parts[None].converted, value))
        if isinstance(value, dict):
            return {str(name): self._parts[name].converted(item) for name, item in value.items()}
        return datetime.combine(value, time()) if type(value) is date and datetime in self._kinds else value
