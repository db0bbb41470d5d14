"""Parquet files."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from typing import Any

from textfs.corpus.document import Origin
from textfs.corpus.source import Source, parsing
from textfs.corpus.table import SAMPLE_ROWS, Row, Table, record_columns
from textfs.errors import LimitError, import_extra
from textfs.settings import MAX_DOCUMENT_BYTES, MAX_WORKBOOK_BYTES, ReadSettings

_KIND = "a Parquet file", "write it again"
_MEASURED_AT_ONCE = MAX_WORKBOOK_BYTES // MAX_DOCUMENT_BYTES


class FarTime(str):
    """A time beyond Python's years, as text. Arrow takes it back as the number that it was."""

    number: int

    def __index__(self) -> int:
        return self.number


def parquet_tables(source: Source, settings: ReadSettings) -> list[Table]:
    name = source.name
    parquet = import_extra("pyarrow.parquet", "parquet", f"Reading {name}")
    # Counted in nanoseconds, the times of Spark and Hive would wrap round after the year 2262.
    opened = partial(parquet.ParquetFile, coerce_int96_timestamp_unit="us")
    with parsing(name, *_KIND), source.seekable() as file:
        plain = opened(file)
        texts = [column.path for column in plain.schema if column.physical_type == "BYTE_ARRAY"]
        packed = opened(file, read_dictionary=texts)
        longest = max((_longest_value(plain, packed, group, name) for group in range(plain.num_row_groups)), default=1)
        origin = Origin("parquet", {field.name: field.type for field in plain.schema_arrow})
    at_once = max(1, min(SAMPLE_ROWS, MAX_DOCUMENT_BYTES // longest))

    def rows() -> Iterator[Row]:
        with parsing(name, *_KIND), source.seekable() as file:
            batches = opened(file).iter_batches(at_once)
            yield from map(Row, count(1), (record for batch in batches for record in _records(batch, name)))

    return [Table(record_columns(list(islice(rows(), at_once))), rows, origin)]


def _records(batch: Any, name: str) -> list[dict[str, Any]]:
    try:
        return batch.to_pylist()
    except OverflowError:
        return list(map(_value, batch.to_struct_array()))
    except ValueError:
        if "[ns" in str(batch.schema):  # Python's own times end at microseconds, so Arrow uses those of pandas
            import_extra("pandas", "frames", f"Reading the nanoseconds in {name}")
        raise


def _value(scalar: Any) -> Any:
    """As Python has it, but for the times that it cannot hold."""
    from pyarrow import repeat

    with suppress(OverflowError):
        return scalar.as_py()
    if hasattr(scalar, "items"):
        return {name: _value(field) for name, field in scalar.items()}
    if hasattr(scalar, "values"):
        return list(map(_value, scalar.values))
    (time,) = repeat(scalar, 1).to_numpy(zero_copy_only=False)
    far = FarTime(time)
    far.number = int(time.astype("int64"))
    return far


def _longest_value(plain: Any, packed: Any, group: int, name: str) -> int:
    """Refuse a row group past the limit. Its stated size counts a repeated value or prefix once, so measure those."""
    from pyarrow import compute

    facts, longest = plain.metadata.row_group(group), 1
    columns = list(map(facts.column, range(facts.num_columns)))
    expanded = 4 * sum(column.num_values for column in columns)

    def require_size() -> None:
        if max(facts.total_byte_size, expanded) > MAX_WORKBOOK_BYTES:
            raise LimitError(
                f"A row group of {name} unpacks to over {MAX_WORKBOOK_BYTES >> 20:,} MB: use smaller ones."
            )

    require_size()
    for column in (each for each in columns if each.physical_type == "BYTE_ARRAY"):
        paths = [column.path_in_schema]
        if "DELTA" in str(column.encodings):  # Arrow cannot read these as a dictionary
            for batch in plain.iter_batches(_MEASURED_AT_ONCE, [group], paths):
                longest, expanded = max(longest, batch.nbytes), expanded + batch.nbytes
                require_size()
            continue
        for array in packed.read_row_group(group, paths).column(0).chunks:
            while array.type.num_fields:  # down through lists and structures
                array = array.values if hasattr(array, "values") else array.field(0)
            if hasattr(array, "dictionary"):
                lengths = compute.binary_length(array.dictionary)
                longest = max(longest, compute.max(lengths).as_py() or 0)
                expanded += compute.sum(lengths.take(array.indices)).as_py() or 0
        require_size()
    return longest
