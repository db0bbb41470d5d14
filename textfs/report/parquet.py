"""Rows as a Parquet file. It states its types first, and only the last row settles them, so the rows wait on disk."""

import datetime
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO
from uuid import UUID

from textfs.errors import import_extra
from textfs.runtime.display import value_text

_GROUP_BYTES = 2**24


def write_parquet(batches: Iterable[Sequence[Mapping[str, Any]]], file: BinaryIO, output: Path) -> None:
    """A column keeps the type that all its tables state. Otherwise it gets the one that holds all its values."""
    arrow, parquet = (import_extra(name, "parquet", f"Writing {output}") for name in ("pyarrow", "pyarrow.parquet"))
    columns, stated, waiting = defaultdict[str, _Column](lambda: _Column(arrow)), list[Mapping[str, Any]](), 0
    with tempfile.TemporaryFile(dir=output.parent) as spool:
        for batch in batches:
            rows = batch or getattr(batch, "examples", ())
            for name in dict.fromkeys(name for row in rows for name in row):
                columns[name].add([row.get(name) for row in rows])
            stated += [types for types in getattr(batch, "types", [{}]) if types not in stated]
            if batch:
                pickle.dump(list(batch), spool)
                waiting += 1
        for name, column in columns.items():
            column.settle({types.get(name) for types in stated})
        schema = arrow.schema({name: column.type for name, column in columns.items()})
        spool.seek(0)
        with parquet.ParquetWriter(file, schema) as writer:
            group = []
            for left in reversed(range(waiting)):
                rows = pickle.load(spool)
                arrays = [column.array([row.get(name) for row in rows]) for name, column in columns.items()]
                group.append(arrow.table(arrays, schema=schema))
                if not left or sum(table.nbytes for table in group) > _GROUP_BYTES:
                    writer.write_table(arrow.concat_tables(group))
                    group.clear()


class _Column:
    """Arrow's own inference would make True 1.0 beside a fraction, and cut a time to its date beside a date."""

    def __init__(self, arrow: Any) -> None:
        self._arrow, self._types, self._whole = arrow, set[Any](), [0, 0]
        self._items: _Column | None = None
        self._fields: defaultdict[str, _Column] | None = None
        self._is_stated = False
        self.type: Any = None

    def add(self, values: list[Any]) -> None:
        arrow, kinds = self._arrow, defaultdict(list)
        for value in values:
            kinds[type(value)].append(value)
        for kind, alike in kinds.items():
            if kind is list:
                self._items = self._items or _Column(arrow)
                self._items.add([item for value in alike for item in value])
            elif kind is dict:
                self._fields = self._fields or defaultdict(lambda: _Column(arrow))
                for name in dict.fromkeys(name for value in alike for name in value):
                    self._fields[name].add([value[name] for value in alike if name in value])
            elif kind is int:
                self._types.add(arrow.int64())
                self._whole = [min(self._whole[0], *alike), max(self._whole[1], *alike)]
            elif alike[0] is not None:
                found = arrow.string()
                with suppress(arrow.ArrowException, ValueError, TypeError, OverflowError):
                    found = found if issubclass(kind, str | tuple | UUID) else arrow.array(alike).type
                self._types.add(found)

    def settle(self, stated: set[Any]) -> None:
        only = next(iter(stated)) if len(stated) == 1 else None
        # Arrow builds no list or structure of an extension type, such as UUID, from Python's values.
        self._is_stated = only is not None and "extension<" not in str(only)[1:]
        self.type = only if self._is_stated else self._common_type()

    def _common_type(self) -> Any:
        """Where no type holds every value, text does."""
        arrow, types, (low, high) = self._arrow, set(self._types), self._whole
        for inner in filter(None, [self._items, *(self._fields or {}).values()]):
            inner.settle(set())
        if self._items:
            types.add(arrow.list_(self._items.type))
        if self._fields is not None:
            fields = {str(name): field.type for name, field in self._fields.items()}
            types.add(arrow.struct(fields) if fields else arrow.string())  # Parquet has no empty structure
        if types == {arrow.int64()} and -(2**63) <= low <= high < 2**63:
            return arrow.int64()
        if types == {arrow.int64()} and 0 <= low <= high < 2**64:
            return arrow.uint64()
        if types == {arrow.int64(), arrow.float64()} and max(-low, high) <= 2**53:
            return arrow.float64()
        if types == {arrow.date32(), arrow.timestamp("us")}:
            return arrow.timestamp("us")
        if types and all(map(arrow.types.is_decimal, decimals := types - {arrow.int64()})):
            scale = max((each.scale for each in decimals), default=0)
            whole = max([len(str(max(-low, high))), *(each.precision - each.scale for each in decimals)])
            return arrow.decimal128(whole + scale, scale) if whole + scale <= 38 else arrow.string()
        return arrow.string() if len(types) > 1 else next(iter(types), arrow.null())

    def array(self, values: list[Any]) -> Any:
        if not self._is_stated:
            values = list(map(self._converted, values))
        elif storage := getattr(self.type, "storage_type", None):
            plain = [value.bytes if isinstance(value, UUID) else value for value in values]
            return self.type.wrap_array(self._arrow.array(plain, storage))
        return self._arrow.array(values, self.type)

    def _converted(self, value: Any) -> Any:
        if value is None:
            return None
        if self._arrow.types.is_string(self.type):
            return value_text(value)
        if self._items:
            return list(map(self._items._converted, value))
        if self._fields:
            return {str(name): self._fields[name]._converted(item) for name, item in value.items()}
        if type(value) is datetime.date and self._arrow.types.is_timestamp(self.type):
            return datetime.datetime.combine(value, datetime.time())
        return value
