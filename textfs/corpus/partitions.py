"""Folders named NAME=VALUE, in which Spark and Hive keep a column of a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from textfs.corpus.source import readable_name
from textfs.corpus.table import Table

PARTITION = re.compile(r"(\w[\w% -]*)=(?:__HIVE_DEFAULT_PARTITION__|(.*))")


def partition_of(path: Path, given: Sequence[Path]) -> dict[str, str]:
    """The cells that the folders above a file stand for. Those that hold all the `given` paths are only their place."""
    return {
        unquote(match[1]): unquote(match[2] or "")
        for folder in reversed(path.parents)
        if (match := PARTITION.fullmatch(readable_name(folder.name)))
        and not all(each.is_relative_to(folder) for each in given)
    }


def with_cells(table: Table, cells: dict[str, str]) -> Table:
    """With these cells in every row."""
    if not cells:
        return table
    return replace(
        table,
        columns=list(dict.fromkeys([*table.columns, *cells])),
        rows=lambda: (row._replace(cells=row.cells | cells) for row in table.rows()),
        named=True,
    )
