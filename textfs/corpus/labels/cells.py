"""Cells to labels. A set of labels travels as one string, so that copies and folds are handled as for one label."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

from textfs.corpus.formats.rows import SpelledFloat, cell_text
from textfs.errors import CorpusError

Items = tuple[str | tuple[str, ...], ...]
"""What a cell lists, in order. An inner tuple is a path."""
Answer = tuple[Items, ...]
"""The items of each label column."""

YES = frozenset({"1", "1.", "1.0", "true", "yes", "y", "是", "√", "✓"})
_FLAGS = YES | {"", "0", "0.0", "false", "no", "n", "否"}
_SET = "\x1f"
_LONGEST_LIST = 2**20  # Python's parser takes hundreds of bytes for each character
_EXCEL_ERROR = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)")
_CALL = r"(?:np\.\w{1,12}|array|tensor|list|set|c)\("
_PRINTED = re.compile(
    rf"""(?:\[.*\]|\{{(?:\s*['"](?:choices|taxonomy)['"].*|[^:]*)\}}|(?:{_CALL}|\((?=\)|.*,)).*\))""", re.S
)
_TOKEN = re.compile(
    rf"""(?:('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)|(-?\d[\d.]*+|True|False))(\s*+:)?|([\]}}])"""
    rf"|{_CALL}|dtype=[^)]*+|None|nan|[\s,()]"
)
_BRACKETED = re.compile(r"[\[{]([^\[\]{}:]*)[\]}]")
_VECTOR = re.compile(r"(?:[01](?:\.0?)?|true|false)(?:[\s,;|]++(?:[01](?:\.0?)?|true|false))++")
_WHOLE = re.compile(r"(0|-?[1-9]\d*)(?:\.0*)?")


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


def literal(text: str) -> Any:
    """The list or map that JSON, Python, NumPy or R printed so, or else the text.

    >>> literal("['a' 'b']"), literal("array([1., 0.], dtype=float32)"), literal("{0: 'a'}"), literal("[a]")
    (['a', 'b'], ['1.', '0.'], {'0': 'a'}, '[a]')
    """

    def with_comma(token: re.Match[str]) -> str:  # NumPy prints none, and Python would run 'a' 'b' together
        item = token[1] or (token[2] and repr(token[2])) or token[4]
        return item + (":" if token[3] else ",") if item else ""

    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_float=SpelledFloat)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if len(text) < _LONGEST_LIST:
            with warnings.catch_warnings(action="ignore"):
                items = ast.literal_eval(f"[{_TOKEN.sub(with_comma, text)}]")
            return items[0] if len(items) == 1 and not isinstance(items[0], str) else items
    return text


def cell_items(cell: Any, as_text: Callable[[Any], str] = cell_text, depth: int = 0) -> Items:
    """A list or an object is never itself a name. A list in a list is a path, and {name: 1, other: 0} is the name."""
    if isinstance(cell, str) and not depth and _PRINTED.fullmatch(cell := cell.strip()):
        cell = literal(cell)
    if not isinstance(cell, list | tuple | set | frozenset | dict):
        return () if _EXCEL_ERROR.fullmatch(text := as_text(cell).strip()) or not text else (text,)
    if depth > 8:
        raise CorpusError(
            "A label cell is nested too deeply: give a name or a list of them, or another --label-column."
        )
    if isinstance(cell, dict) and len(cell) > 1 and all(as_text(each).lower() in _FLAGS for each in cell.values()):
        return tuple(str(name) for name, each in cell.items() if as_text(each).lower() in YES)
    items: list[str | tuple[str, ...]] = []
    for each in cell.values() if isinstance(cell, dict) else sorted(cell, key=str) if isinstance(cell, set) else cell:
        inner = cell_items(each, as_text, depth + 1)
        is_path = isinstance(each, list) and not isinstance(cell, dict) and len(inner) > 1
        items += [tuple(map(str, inner))] if is_path and all(isinstance(step, str) for step in inner) else inner
    return tuple(items)


def flags_in(answer: Answer) -> list[str]:
    """Its 0s and 1s, if it holds nothing else: one in each column, or several in one cell."""
    if len(answer) > 1:
        cells = ["".join(map(str, items)).lower() for items in answer]
        return cells if _FLAGS.issuperset(cells) else []
    text = " ".join(map(str, answer[0])).lower()
    return re.split(r"[\s,;|]+", text) if _VECTOR.fullmatch(text) else []


def _spelling_key(name: str) -> str:
    name = bracketed[1] if (bracketed := _BRACKETED.fullmatch(name)) else name
    return number[1] if (number := _WHOLE.fullmatch(name)) else name


class LabelReader:
    """Turns answers into labels. `[1, 0]` and `1.0` can only be understood beside the corpus's other `answers`.

    The answers `in_names` are those of sources that spell labels out, even if the first source has vectors.
    """

    def __init__(
        self,
        answers: Counter[Answer],
        in_names: Collection[Answer],
        columns: Collection[str],
        separator: str | None,
        level_separator: str | None,
        named: Callable[[str], str],
    ) -> None:
        self.separator, self._named = separator, named
        filled = {answer: count for answer, count in answers.items() if any(answer)}
        items = {item for answer in chain(filled, in_names) for item in chain(*answer)}
        self.level_separator = level_separator or ("/" if any(isinstance(item, tuple) for item in items) else None)
        # [a, b] is how Spark and Java print a list. Without such a cell, [a] is a name.
        self._unquoted = any("," in item and _BRACKETED.fullmatch(item) for item in items if isinstance(item, str))
        widths = Counter[int]()
        for answer, count in filled.items():
            widths[len(flags_in(answer))] += count
        width = max(widths, key=widths.__getitem__, default=0)
        is_vector = len(widths) == 1 or (width > 2 and len(columns) < 2)  # [0, 1] may as well be two numbered labels
        self.positions = list(columns if len(columns) > 1 else map(str, range(width))) * (is_vector and width > 0)
        self._spellings: dict[str, str] = {}
        numbers = [item for item in items if isinstance(item, str) and _WHOLE.fullmatch(item)]
        if len(numbers) == len(items) and not all("." in number for number in numbers):
            self.spell_like(map(_spelling_key, numbers))

    def spell_like(self, known: Iterable[str]) -> None:
        """Let 1.0 be the known label 1, and 1 the known 1.0."""
        known = sorted(known)
        self._spellings = {_spelling_key(name): name for name in known} | {name: name for name in known}

    def spelled(self, name: str) -> str:
        return self._spellings.get(name) or self._spellings.get(_spelling_key(name), name)

    def __call__(self, answer: Answer, is_in_names: bool = False) -> list[str]:
        if self.positions and any(answer) and not is_in_names:
            if len(flags := flags_in(answer)) != len(self.positions):
                raise CorpusError(
                    f"The labels are vectors of {len(self.positions)} zeros and ones, but one cell holds "
                    f"{str(list(chain(*answer)))[:80]}: mend that cell."
                )
            return [self._named(name) for name, flag in zip(self.positions, flags, strict=True) if flag in YES]
        return self.labels_in(chain(*answer))

    def labels_in(self, items: Iterable[str | tuple[str, ...]]) -> list[str]:
        """The distinct labels. A parent beside its own path adds nothing."""
        names = dict.fromkeys(self.spelled(self._named(name)) for item in items for name in self._split(item))
        paths = [name.split(level) for name in names] if (level := self.level_separator) and len(names) > 1 else []
        parents = {str(level).join(path[:depth]) for path in paths for depth in range(1, min(len(path), 100))}
        return [name for name in names if name not in parents]

    def _split(self, item: str | tuple[str, ...]) -> Iterable[str]:
        if isinstance(item, tuple):
            return [(self.level_separator or "/").join(item)]
        if self._unquoted and (listed := _BRACKETED.fullmatch(item)):
            return filter(None, map(str.strip, listed[1].split(",")))
        return filter(None, map(str.strip, item.split(self.separator))) if self.separator else [item]
