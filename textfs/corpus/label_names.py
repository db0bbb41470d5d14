"""The names of numbered labels, from a list, a table or a map."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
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
    is_structure = _STRUCTURE.match(lines[0])
    for rows in [_structure_rows(lines)] if is_structure else _table_rows(lines):
        columns = list(map(cell_texts, zip(*rows, strict=False)))
        numbers = [column for column in columns if all(map(_NUMBER.fullmatch, column))]
        names = [column for column in columns if column not in numbers and all(column)]
        if is_structure and len(columns) == 1:
            return _numbered(columns[0])
        if (numbers and names) or len(numbers) > 1 or (is_structure and columns):
            keys, values = (numbers[0], names[0]) if numbers and names else (columns[0], columns[-1])
            pairs = {(key.removesuffix(".0"), value) for key, value in zip(keys, values, strict=True)}
            if len(dict(pairs)) < len(pairs):
                raise CorpusError("--label-names gives one number several names: give each number once.")
            return dict(pairs)
    if is_structure:
        raise CorpusError('--label-names is not valid JSON: write it as {"0": "name", ...}, or give a name a line.')
    return _numbered(lines[1:] if _HEADER.fullmatch(lines[0]) else lines)


def _numbered(names: Iterable[str]) -> dict[str, str]:
    return {str(number): name for number, name in enumerate(names)}


def _structure_rows(lines: tuple[str, ...]) -> list[Iterable[Any]]:
    data = literal("\n".join(lines))
    data = literal(f"[{','.join(lines)}]") if isinstance(data, str) else data  # JSON Lines
    if isinstance(data, dict):  # a model's configuration holds the map among other things
        inner = map(data.get, ("id2label", "label2id", "names", "labels", "classes"))
        data = next((each for each in inner if isinstance(each, dict | list)), data)
    if isinstance(data, dict):
        return list(data.items())
    records = data if isinstance(data, list) else []
    return [each.values() if isinstance(each, dict) else each if isinstance(each, list) else [each] for each in records]


def _table_rows(lines: tuple[str, ...]) -> Iterator[list[Any]]:
    """Each way to part the lines into cells, below a header and titles, which hold no number."""
    short = [" ".join(line[:9999].splitlines()) for line in lines]
    ways = [[next(csv.reader([line], delimiter=each)) for line in short] for each in "\t,;|"]
    ways += [[pattern.split(line)[1:-1] or [line] for line in short] for pattern in (_NUMBER_FIRST, _NUMBER_LAST)]
    for rows in ways:
        start = next((at for at, row in enumerate(rows) if any(map(_NUMBER.fullmatch, row))), 0)
        if not start or start < min(4, len(rows) - 1):
            yield rows[start:]
