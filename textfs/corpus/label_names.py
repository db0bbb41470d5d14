"""The names of numbered labels, from a list, a table or a map."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from textfs.corpus.cells import literal
from textfs.corpus.formats.header import cell_texts
from textfs.corpus.formats.lines import read_lines
from textfs.corpus.reader import WORKBOOK_SUFFIXES, detect
from textfs.corpus.source import Source
from textfs.errors import CorpusError
from textfs.settings import ReadSettings

_NUMBER = re.compile(r" ?-?\d+(?:\.0)? ?")
_NUMBER_FIRST = re.compile(r"^(\d+)[\s,:=，：]+(.+)")
_NUMBER_LAST = re.compile(r"^(.*?[^\s,:=，：])[\s,:=，：]++(\d+)$")
_STRUCTURE = re.compile(r"""\{|\[\s*["'{\[]""")
_HEADER = re.compile(r"(?:label|class|category)?[ _]?(?:name)?|标签|类别|名称|类别名称", re.IGNORECASE)


def label_name_lines(given: Path | Mapping[Any, Any] | Iterable[Any]) -> tuple[str, ...]:
    """What `--label-names` gave, as the lines that a model stores."""
    if isinstance(given, Mapping):
        given = [json.dumps({str(key): str(value) for key, value in given.items()}, ensure_ascii=False)]
    elif isinstance(given, Path) and given.suffix.lower() in WORKBOOK_SUFFIXES:
        sheet = detect(Source(given), ReadSettings(no_header=True))[0]
        given = ["\t".join(cell_texts(row.cells.values())) for row in sheet.rows()]
    elif isinstance(given, Path):
        given = read_lines(given)
    return tuple(filter(None, (str(line).strip() for line in given)))


def names_by_number(lines: tuple[str, ...]) -> dict[str, str]:
    """In a table or a map, the first column of numbers and the first of names. A plain list is numbered from 0."""
    if not lines:
        return {}
    columns = _columns(_structure_rows(lines)) if _STRUCTURE.match(lines[0]) else _table_columns(lines)
    if not columns:
        raise CorpusError('--label-names is not valid JSON: write it as {"0": "name", ...}, or give a name a line.')
    keys = max(columns, key=_are_numbers)
    columns.remove(keys)
    if not columns:
        return {str(number): name for number, name in enumerate(keys)}
    names = max(columns, key=lambda column: all(column) and not _are_numbers(column))
    pairs = {(key.removesuffix(".0"), name) for key, name in zip(keys, names, strict=True) if name}
    if len(dict(pairs)) < len(pairs):
        raise CorpusError("--label-names gives one number several names: give each number once.")
    return dict(pairs)


def _columns(rows: Iterable[Iterable[Any]]) -> list[list[str]]:
    return list(map(cell_texts, zip(*rows, strict=False)))


def _are_numbers(column: list[str]) -> bool:
    return all(map(_NUMBER.fullmatch, column))


def structure_of(lines: tuple[str, ...]) -> Any:
    """What they hold as JSON, a Python literal or JSON Lines; or else a text."""
    data = literal("\n".join(lines))
    return literal(f"[{','.join(lines)}]") if isinstance(data, str) else data


def _structure_rows(lines: tuple[str, ...]) -> list[Iterable[Any]]:
    data = structure_of(lines)
    if isinstance(data, dict):  # a model's configuration holds the map among other things
        inner = map(data.get, ("id2label", "label2id", "names", "labels", "classes"))
        data = next((each for each in inner if isinstance(each, dict | list)), data)
    if isinstance(data, dict):
        return list(data.items())
    records = data if isinstance(data, list) else []
    return [each.values() if isinstance(each, dict) else each if isinstance(each, list) else [each] for each in records]


def _table_columns(lines: tuple[str, ...]) -> list[list[str]]:
    """Below any titles and header, by the first way to part the lines that gives numbers. Else they are one column."""
    short = [" ".join(line[:9999].splitlines()) for line in lines]
    ways = [_delimited_rows(short, each) for each in "\t,;|"]
    ways += [[pattern.split(line)[1:-1] for line in short] for pattern in (_NUMBER_FIRST, _NUMBER_LAST)]
    for rows in ways:
        for start in range(min(4, len(rows) - 1) or 1):
            columns = _columns(rows[start:])
            if len(columns) > 1 and any(map(_are_numbers, columns)):
                return columns
    return [list(lines[1:] if _HEADER.fullmatch(lines[0]) else lines)]


def _delimited_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Where most filled rows have a number, the others are notes, which like empty rows would spoil the column."""
    rows = [next(csv.reader([line], delimiter=delimiter)) for line in lines]
    numbered = [row for row in rows if any(map(_NUMBER.fullmatch, row))]
    return numbered if 2 * len(numbered) > sum(map(any, rows)) else rows
