"""Parquet files."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from textfs.corpus.document import Origin
from textfs.corpus.source import Source, parsing
from textfs.corpus.table import SAMPLE_ROWS, Row, Table, record_columns
from textfs.errors import LimitError, import_extra
from textfs.settings import MAX_DOCUMENT_BYTES, MAX_WORKBOOK_BYTES, ReadSettings

_KIND = "a Parquet file", "write it again"


def parquet_tables(source: Source, settings: ReadSettings) -> list[Table]:
    name = source.name
    parquet = import_extra("pyarrow.parquet", "parquet", f"Reading {name}")
    with parsing(name, *_KIND), source.seekable() as file:
        plain = parquet.ParquetFile(file)
        texts = [column.path for column in plain.schema if column.physical_type == "BYTE_ARRAY"]
        packed = parquet.ParquetFile(file, read_dictionary=texts)
        longest = max((_longest_value(packed, group, texts, name) for group in range(plain.num_row_groups)), default=1)
        origin = Origin("parquet", {field.name: field.type for field in plain.schema_arrow})
    at_once = max(1, min(SAMPLE_ROWS, MAX_DOCUMENT_BYTES // longest))

    def rows() -> Iterator[Row]:
        with parsing(name, *_KIND), source.seekable() as file:
            batches = parquet.ParquetFile(file).iter_batches(at_once)
            yield from map(Row, count(1), (record for batch in batches for record in _records(batch, name)))

    return [Table(record_columns(list(islice(rows(), at_once))), rows, origin)]


def _records(batch: Any, name: str) -> list[dict[str, Any]]:
    try:
        return batch.to_pylist()
    except ValueError:
        if "[ns" in str(batch.schema):  # Python's own times end at microseconds, so Arrow uses those of pandas
            import_extra("pandas", "frames", f"Reading the nanoseconds in {name}")
        raise


def _longest_value(packed: Any, group: int, texts: list[str], name: str) -> int:
    """Refuse a row group past the limit. Its stated size counts a repeated value once, so measure the dictionaries."""
    from pyarrow import compute

    facts, longest = packed.metadata.row_group(group), 1
    size, values = facts.total_byte_size, sum(facts.column(each).num_values for each in range(facts.num_columns))
    expanded = 4 * values
    for path in texts if max(size, expanded) <= MAX_WORKBOOK_BYTES else ():
        for array in packed.read_row_group(group, [path]).column(0).chunks:
            while array.type.num_fields:  # down through lists and structures
                array = array.values if hasattr(array, "values") else array.field(0)
            if hasattr(array, "dictionary"):
                lengths = compute.binary_length(array.dictionary)
                longest = max(longest, compute.max(lengths).as_py() or 0)
                expanded += compute.sum(lengths.take(array.indices)).as_py() or 0
    if max(size, expanded) > MAX_WORKBOOK_BYTES:
        raise LimitError(f"A row group of {name} unpacks to over {MAX_WORKBOOK_BYTES >> 20:,} MB: use smaller ones.")
    return longest
