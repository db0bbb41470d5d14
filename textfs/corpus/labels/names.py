"""The names of numbered labels, from a list, a table or a map."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from textfs.corpus.formats.lines import read_lines
from textfs.corpus.formats.rows import cell_text
from textfs.corpus.formats.tables import WORKBOOK_SUFFIXES, read_tables
from textfs.corpus.labels.cells import literal
from textfs.corpus.sources.access import opened
from textfs.errors import CorpusError
from textfs.settings import ReadSettings

_NUMBER = re.compile(r" ?-?\d+(?:\.0)? ?")
_NUMBER_FIRST = re.compile(r"(\d+)[\s,:=，：]+(.+)")
_NUMBER_LAST = re.compile(r"(.*?[^\s,:=，：])[\s,:=，：]++(\d+)")
_STRUCTURE = re.compile(r"""\{|\[\s*["'{\[]""")
_HEADER = re.compile(r"(?:label|class|category)?[ _]?(?:name)?|标签|类别|名称|类别名称", re.IGNORECASE)


def label_name_lines(source: Path | Mapping[Any, Any] | Iterable[Any]) -> tuple[str, ...]:
    """What `--label-names` gave, as the lines that a model stores."""
    if isinstance(source, Mapping):
        source = [json.dumps({str(key): str(value) for key, value in source.items()}, ensure_ascii=False)]
    elif isinstance(source, Path) and source.suffix.lower() in WORKBOOK_SUFFIXES:
        with opened(source) as file:
            sheet = read_tables(file, str(source), source.suffix.lower(), ReadSettings(no_header=True))[0]
        source = ["\t".join(map(cell_text, row.cells.values())) for row in sheet.rows]
    elif isinstance(source, Path):
        source = read_lines(source)
    return tuple(filter(None, (str(line).strip() for line in source)))


def names_by_number(lines: tuple[str, ...]) -> dict[str, str]:
    """In a table or a map, the first column of numbers and the first of names. A plain list is numbered from 0."""
    is_structure = bool(lines and _STRUCTURE.match(lines[0]))
    for rows in [_structure_rows(lines)] if is_structure else _table_rows(lines):
        columns = [[cell_text(cell).strip() for cell in column] for column in zip(*rows, strict=False)]
        numbers = [column for column in columns if all(map(_NUMBER.fullmatch, column))]
        names = [column for column in columns if column not in numbers and all(column)]
        if (numbers and names) or len(numbers) > 1 or (is_structure and columns):
            keys, values = (numbers[0], names[0]) if numbers and names else (columns[0], columns[-1])
            keys = [key.removesuffix(".0") for key in keys] if len(columns) > 1 else list(map(str, range(len(rows))))
            if len(found := dict(zip(keys, values, strict=True))) < len(set(zip(keys, values, strict=True))):
                raise CorpusError("--label-names gives one number several names: give each number once.")
            return found
    if is_structure:
        raise CorpusError('--label-names is not valid JSON: write it as {"0": "name", ...}, or give a name a line.')
    return {str(number): name for number, name in enumerate(lines[bool(lines and _HEADER.fullmatch(lines[0])) :])}


def _structure_rows(lines: tuple[str, ...]) -> list[list[Any]]:
    data = literal("\n".join(lines))
    data = literal(f"[{','.join(lines)}]") if isinstance(data, str) else data  # JSON Lines
    if isinstance(data, dict):  # a model's configuration holds the map among other things
        inner = [data[key] for key in ("id2label", "label2id", "names", "labels", "classes") if key in data]
        data = next((each for each in inner if isinstance(each, dict | list)), data)
    records = list(data.items()) if isinstance(data, dict) else data if isinstance(data, list) else []
    cells = (list(each.values()) if isinstance(each, dict) else each for each in records)
    return [list(each) if isinstance(each, list | tuple) else [each] for each in cells]


def _table_rows(lines: tuple[str, ...]) -> Iterable[list[Any]]:
    """Each way to part the lines into cells, below a header and titles, which hold no number."""
    short = [" ".join(line[:9999].splitlines()) for line in lines]
    ways: list[list[Any]] = [[next(csv.reader([line], delimiter=each), []) for line in short] for each in "\t,;|"]
    for pattern in (_NUMBER_FIRST, _NUMBER_LAST):
        ways.append([match.groups() if (match := pattern.fullmatch(line)) else [line] for line in short])
    for rows in ways:
        start = next((at for at, row in enumerate(rows) if any(map(_NUMBER.fullmatch, row))), 0)
        if not start or (len(rows) - start > 1 and start < 4):
            yield rows[start:]
