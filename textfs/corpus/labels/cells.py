"""Cells to labels. A set of labels travels as one string, so that copies and folds are handled as for one label."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from textfs.corpus.formats.rows import cell_text

_SET = "\x1f"
_EXCEL_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)")
_JSON_LIST = re.compile(r'\[\s*["\]]|\{\s*"choices"')
_NUMBER_FIRST = re.compile(r"(\d+)[\s,:=]+(.+)")
_NUMBER_LAST = re.compile(r"(.+?)[\s,:=]+(\d+)")
_YES = frozenset({"1", "1.0", "true", "yes", "y", "是", "√", "✓"})
_NO = frozenset({"", "0", "0.0", "false", "no", "n", "否"})


def as_set(names: Iterable[str]) -> str:
    return _SET + _SET.join(sorted(set(names)))


def is_set(label: str) -> bool:
    return label.startswith(_SET)


def names_in(label: str) -> list[str]:
    """
    >>> names_in(as_set(["b", "a"])), names_in(as_set([])), names_in("a")
    (['a', 'b'], [], ['a'])
    """
    return list(filter(None, label.split(_SET))) if is_set(label) else [label]


def cell_labels(cell: Any, separator: str | None = None) -> list[str]:
    """The distinct names in a cell. A list or an object is never itself a name."""
    if isinstance(cell, str) and _JSON_LIST.match(cell):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if isinstance(cell, list | tuple | set | frozenset | dict):
        items = cell.values() if isinstance(cell, dict) else cell
        return list(dict.fromkeys(label for item in items for label in cell_labels(item, separator)))
    if _EXCEL_ERROR.fullmatch(text := cell_text(cell).strip()):
        return []
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(separator) if separator else [text]))))


def is_flag(cell: Any) -> bool:
    text = cell_text(cell).strip().lower()
    return text in _YES or text in _NO


def flagged(columns: Sequence[str], cells: Sequence[Any]) -> list[str]:
    return [column for column, cell in zip(columns, cells, strict=True) if cell_text(cell).strip().lower() in _YES]


def names_by_number(lines: tuple[str, ...]) -> dict[str, str]:
    """Each line is a name, with its number before or after it, or else numbered from 0."""
    for pattern, number in ((_NUMBER_FIRST, 1), (_NUMBER_LAST, 2)):
        if all(found := list(map(pattern.fullmatch, lines))):
            return {match[number]: match[3 - number] for match in found if match}
    return {str(number): name for number, name in enumerate(lines)}
