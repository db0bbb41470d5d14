"""Parquet files."""

from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from textfs.corpus.formats.rows import SAMPLE_ROWS, Row, Table, record_table
from textfs.corpus.sources.access import parsing
from textfs.corpus.sources.memory import plain_value
from textfs.errors import LimitError, import_extra
from textfs.settings import MAX_WORKBOOK_BYTES


def read_parquet(file: BinaryIO, name: str) -> Table:
    parquet = import_extra("pyarrow.parquet", "parquet", f"Reading {name}")

    def rows() -> Iterator[Row]:
        with parsing(name, "a Parquet file", "write it again"):
            opened = parquet.ParquetFile(file)
            groups = map(opened.metadata.row_group, range(opened.num_row_groups))
            if any(group.total_byte_size > MAX_WORKBOOK_BYTES for group in groups):
                raise LimitError(
                    f"A row group of {name} unpacks to over {MAX_WORKBOOK_BYTES >> 20:,} MB: use smaller ones."
                )
            records = (record for batch in opened.iter_batches(SAMPLE_ROWS) for record in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield Row(number, {key: plain_value(value) for key, value in record.items()})

    return record_table(every := rows(), list(islice(every, SAMPLE_ROWS)))
