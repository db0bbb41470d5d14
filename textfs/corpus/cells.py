"""Cells to labels: printed lists, vectors, paths, numbers, and names that are joined in one cell."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from textfs.corpus.table import SpelledFloat, cell_text
from textfs.errors import CorpusError

Items = tuple[str | tuple[str, ...], ...]
"""What a cell lists, in order. An inner tuple is a path."""
Answer = tuple[Items, ...]
"""The items of each label column."""

YES = frozenset({"1", "1.", "1.0", "true", "yes", "y", "是", "√", "✓"})
_FLAGS = YES | {"", "0", "0.0", "false", "no", "n", "否"}
_MOST_LEVELS = 100
_LONGEST_LIST = 2**20  # Python's parser takes hundreds of bytes for each character
_COLLECTIONS = list | tuple | set | frozenset | dict
# Nothing, an error of Excel's, or a missing value as pandas, SQL and Hive write it.
_NO_LABEL = re.compile(r"|#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)|NaN|<NA>|NULL|\\N")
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

SINGLE_CLASSES = "none"
"""As `--label-separator`: every name is one class, whatever it holds."""
_NEVER_IN_NAMES = "|\n;；"
_USUAL_SEPARATORS = "|\n,，;；"
_SEPARATORS = "|\n,，;；、#/+& "
_FEWEST_JOINED = 3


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
    if isinstance(cell, str) and not depth and _PRINTED.fullmatch(cell.strip()):
        cell = literal(cell.strip())
    if not isinstance(cell, _COLLECTIONS):
        text = as_text(cell).strip()
        if text.isdecimal():  # a Chinese keyboard may type １ for 1
            text = unicodedata.normalize("NFKC", text)
        return () if _NO_LABEL.fullmatch(text) else (text,)
    if depth > 8:
        raise CorpusError(
            "A label cell is nested too deeply: give a name or a list of them, or another --label-column."
        )
    if isinstance(cell, dict):
        flags = {str(name): as_text(each).lower() for name, each in cell.items()}
        if len(flags) > 1 and _FLAGS.issuperset(flags.values()):
            return tuple(name for name, flag in flags.items() if flag in YES)
        return tuple(item for each in cell.values() for item in cell_items(each, as_text, depth + 1))
    items: list[Any] = []
    for each in sorted(cell, key=str) if isinstance(cell, set) else cell:
        inner = cell_items(each, as_text, depth + 1)
        is_path = isinstance(each, list) and len(inner) > 1 and tuple not in map(type, inner)
        items += [inner] if is_path else inner
    return tuple(items)


def flags_in(answer: Answer) -> list[str]:
    """Its 0s and 1s, if it holds nothing else: one in each column, or several in one cell."""
    if len(answer) > 1:
        cells = ["".join(map(str, items)).lower() for items in answer]
        return cells if _FLAGS.issuperset(cells) else []
    text = " ".join(map(str, answer[0])).lower()
    return re.split(r"[\s,;|]+", text) if _VECTOR.fullmatch(text) else []


def vector_width(answers: Counter[Answer], columns: int) -> int:
    """How many 0s and 1s stand for the labels of a document, if that is what these `answers` are."""
    widths = Counter[int]()
    for answer in filter(any, answers):
        widths[len(flags_in(answer))] += answers[answer]
    width = max(widths, key=widths.__getitem__, default=0)
    return width if len(widths) == 1 or columns < 2 < width else 0  # [0, 1] may as well be two numbered labels


def count_names(answers: Iterable[Answer]) -> Counter[str]:
    """How many cells hold each name, before any is split."""
    return Counter(item for answer in answers for items in answer for item in items if isinstance(item, str))


def _spelling_key(name: str) -> str:
    match = _WHOLE.fullmatch(name.strip("[]{}")) or _BRACKETED.fullmatch(name)
    return match[1] if match else name


class LabelReader:
    """Turns answers into labels. `[a]` and `1.0` can only be understood beside the corpus's other `answers`.

    `positions` are the labels that the places of a vector stand for, and `named` gives a numbered label its name.
    """

    def __init__(
        self,
        answers: Iterable[Answer],
        positions: Sequence[str],
        separator: str | None,
        level_separator: str | None,
        named: Callable[[str], str],
    ) -> None:
        self.positions, self._named = positions, named
        self.separator = None if separator == SINGLE_CLASSES else separator
        items = {item for answer in answers for item in chain(*answer)}
        names = {item for item in items if isinstance(item, str)}
        self.level_separator = level_separator or ("/" if names < items else None)
        # [a, b] is how Spark and Java print a list. Without such a cell, [a] is a name.
        self._are_unquoted = any("," in name for name in filter(_BRACKETED.fullmatch, names))
        are_numbers = names == items and all(map(_WHOLE.fullmatch, names)) and any("." not in name for name in names)
        self.spell_like(map(_spelling_key, names if are_numbers else ()))

    def spell_like(self, known: Iterable[str]) -> None:
        """Let 1.0 be the known label 1, and 1 the known 1.0."""
        known = sorted(known)
        self._spellings = {_spelling_key(name): name for name in known} | {name: name for name in known}

    def spelled(self, name: str) -> str:
        return self._spellings.get(name) or self._spellings.get(_spelling_key(name), name)

    def __call__(self, answer: Answer, is_vector: bool = False) -> list[str]:
        """The distinct labels. A parent beside its own path adds nothing."""
        if is_vector and any(answer):
            flags = flags_in(answer)
            if len(flags) != len(self.positions):
                raise CorpusError(
                    f"The labels are vectors of {len(self.positions)} zeros and ones, but one cell holds "
                    f"{str(list(chain(*answer)))[:80]}: mend that cell."
                )
            return [self._named(name) for name, flag in zip(self.positions, flags, strict=True) if flag in YES]
        parts = filter(None, (part.strip() for item in chain(*answer) for part in self._split(item)))
        names = dict.fromkeys(self.spelled(self._named(part)) for part in parts)
        level = self.level_separator or ""
        paths = [name.split(level, _MOST_LEVELS) for name in names if level]
        parents = {level.join(path[:depth]) for path in paths for depth in range(1, len(path))}
        return [name for name in names if name not in parents]

    def _split(self, item: str | tuple[str, ...]) -> list[str]:
        if isinstance(item, tuple):
            return [str(self.level_separator).join(item)]
        if self._are_unquoted and _BRACKETED.fullmatch(item):
            return item[1:-1].split(",")
        return item.split(self.separator) if self.separator else [item]


def _parts(names: Collection[str], separator: str) -> dict[str, list[str]]:
    """Of each name that has several."""
    split = {name: list(filter(None, map(str.strip, name.split(separator)))) for name in names}
    return {name: parts for name, parts in split.items() if len(set(parts)) > 1}


def joined_names(names: Collection[str], level_separator: str | None, are_sets: bool = False) -> dict[str, list[str]]:
    """The names that look like several labels, by their separator. Labels that `are_sets` had no need of an odd one."""
    found: dict[str, list[str]] = {}
    for separator in _USUAL_SEPARATORS if are_sets else _SEPARATORS:
        split = {} if separator in (level_separator or "") else _parts(names, separator)
        # In a path such as 体育|足球, a child is never a class of its own, nor the start of another path.
        starts = {*names, *(parts[0] for parts in split.values())}
        for name, parts in split.items():
            if starts.intersection(parts[1:]) if separator in _NEVER_IN_NAMES else all(part in names for part in parts):
                found.setdefault(separator, []).append(name)
    return found


def clear_separator(sizes: Mapping[str, int], level_separator: str | None) -> str | None:
    """What joins the labels, if that is beyond doubt. `sizes` counts the cells that hold each name."""
    for separator, joined in joined_names(sizes, level_separator).items():
        split = _parts(sizes, separator)
        known = [[part in sizes for part in parts] for parts in split.values()]
        are_labels = all(map(any, known)) and 2 * sum(map(all, known)) > len(known)
        # A few stray cells must not change the kind of model, and one 体育/娱乐 may well be a class.
        is_common = sum(sizes[name] for name in split) >= max(_FEWEST_JOINED, sum(sizes.values()) / 100)
        is_varied = separator in _USUAL_SEPARATORS or len(joined) >= _FEWEST_JOINED
        labels = {part for name in sizes for part in split.get(name, [name])}
        if are_labels and is_common and is_varied and not joined_names(labels, level_separator, are_sets=True):
            return separator
    return None
