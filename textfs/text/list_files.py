"""The one reader of lists of words, whatever parts their entries and whatever columns stand beside them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from textfs.corpus import read_inputs
from textfs.corpus.label_names import label_name_lines, structure_of
from textfs.corpus.memory import label_text
from textfs.corpus.source import Source
from textfs.errors import SettingsError, warn
from textfs.settings import ReadSettings
from textfs.text.terms import CHARACTER_PREFIX, IDEOGRAPH

_LONGEST_ENTRY = 100

_TERM_COLUMN = re.compile(r'(?i)(^|[,;\t{] ?)"?term"?( ?[,;\t:]|\s*$)')
_TITLE_LINES = 5
_HEADER = re.compile(r"(?i)(stop|key)?[ _]?words?|terms|tokens?|词|词语|词汇|词条|单词|关键词|停用词")
_STRUCTURE = re.compile(r"""[\[{]\s*(["'{\[\]}]|$)""")
_SEPARATOR = re.compile(r"[\t,;|，、；]")
_BETWEEN_IDEOGRAPHS = re.compile(f"{IDEOGRAPH.pattern} ?{_SEPARATOR.pattern} ?{IDEOGRAPH.pattern}")
_NUMBER = re.compile(r"[-+]?\d[\d.]*(e-?\d+)?%?")
# After a Latin word, only the usual tags are tags: "machine learning" is one entry.
_EXTRAS = re.compile(r"(?i)(?:(?<![a-z])[ /][a-z]+| (?:n[rstzx]?|vn?|eng)|[ :：=] ?\d[\d.]*)(?: [a-z]+| [\d.]+)*$")
_RANK = re.compile(r"^\d+[.)]? (?=[^\d ])")


class Entry(NamedTuple):
    """`frequency` is the first whole number after the word. Only a table of `vocab` gives a `document_frequency`."""

    word: str
    frequency: int | None = None
    document_frequency: int = 0


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """A list is looked at before it is read, and a pipe gives its content only once."""
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_bytes(Source(path).content(is_text=False))
        yield copy


def table_rows(path: Path) -> list[tuple[str, dict[str, Any]]] | None:
    """Each row's place, and its cells by lower-case column name; None unless it is a table with a column `term`."""
    with _rereadable(path) as file:
        return _term_rows(file, path) if _has_term_column(label_name_lines(file)) else None


def _has_term_column(lines: tuple[str, ...]) -> bool:
    headers = [*lines[:1], *(line for line in lines[:_TITLE_LINES] if re.search("[,;\t]", line))]
    return any(map(_TERM_COLUMN.search, headers))


def _term_rows(file: Path, path: Path) -> list[tuple[str, dict[str, Any]]]:
    """`file` is `path`, or a copy of it."""
    rows = []
    for each in read_inputs(file, ReadSettings(text_column="term"), lines=False, on_skip=lambda _: None):
        cells = {str(name).strip().lower(): getattr(cell, "plain", cell) for name, cell in (each.row or {}).items()}
        rows.append((each.id.replace(str(file), str(path)), cells | {"term": str(each.content)}))
    return rows


def read_entries(path: Path, *, has_phrases: bool = True, has_counts: bool = False) -> list[Entry]:
    """Unless it `has_phrases`, a space parts entries too. If it `has_counts`, any line may end in a count and a tag."""
    with _rereadable(path) as file:
        lines = label_name_lines(file)
        table = _term_rows(file, path) if _has_term_column(lines) else None
    if table is not None:
        entries = [_entry_of(cells) for _, cells in table if str(cells.get("kind")).strip().lower() != "rule"]
    else:
        entries = _entries_in(_rows(lines), path, has_phrases, has_counts)
    entries = [entry for entry in entries if 0 < len(entry.word) <= _LONGEST_ENTRY]
    if not entries and not table:
        raise SettingsError(f"{path} holds no word that a text could match: write one on each line, or drop the flag.")
    return entries


def _entry_of(cells: dict[str, Any]) -> Entry:
    prefix = CHARACTER_PREFIX if str(cells.get("kind")).strip().lower() == "chars" else ""
    others = [label_text(cell) for name, cell in cells.items() if name.startswith(("freq", "count"))]
    documents = _count([label_text(cells.get("document_frequency"))], digits=9)
    return Entry(prefix + cells["term"], _count(others), documents or 0)


def _count(cells: list[str], digits: int = 30) -> int | None:
    return next((int(cell) for cell in cells if cell.isdecimal() and len(cell) <= digits), None)


def _rows(lines: tuple[str, ...]) -> list[list[str]]:
    """The cells of each line, or of each record of JSON."""
    lines = tuple(line for line in lines if not line.startswith(("# ", "// ", "```")))
    if lines and _STRUCTURE.match(lines[0]):
        data = structure_of(lines)
        if not isinstance(data, str):
            return list(_records(data))
    is_parted = 2 * sum(bool(_SEPARATOR.search(line)) for line in lines) > len(lines)
    rows = []
    for line in lines:
        cells = _SEPARATOR.split(line) if is_parted or _BETWEEN_IDEOGRAPHS.search(line) else [line]
        cells = [" ".join(cell.strip(" \"'“”‘’[]").split()) for cell in cells] if len(cells) > 1 else cells
        rows.append(list(filter(None, cells)))
    return rows


def _records(data: Any) -> Iterator[list[str]]:
    """A map has words as its keys, or holds lists of them."""
    if isinstance(data, dict):
        lists = [each for each in data.values() if isinstance(each, list)]
        data = list(chain(*lists)) if lists else list(data.items())
    for record in data:
        if isinstance(record, dict):
            record = [record[key] for key in sorted(record, key=lambda key: not _HEADER.fullmatch(str(key)))]
        yield list(filter(None, map(label_text, record if isinstance(record, list | tuple) else [record])))


def _entries_in(rows: list[list[str]], path: Path, has_phrases: bool, has_counts: bool) -> list[Entry]:
    rows = _word_columns(list(filter(None, rows)), path)
    words = [cell for row in rows for cell in row if not _NUMBER.fullmatch(cell)]
    # One entry such as "iphone 15" or "维生素 c" is a phrase. Where most are like that, those are columns.
    if len(words) > 1 or not "".join(words).isascii():
        has_counts |= 2 * sum(bool(_EXTRAS.search(word)) for word in words if not word[0].isdigit()) > len(words)
    has_ranks = 2 * sum(bool(_RANK.match(word)) for word in words) > max(len(words), 2)
    entries = []
    for row in rows:
        places = [place for place, cell in enumerate(row) if not _NUMBER.fullmatch(cell)]
        for place in places or range(len(row)):
            cell = row[place]
            text = " ".join((_RANK.sub("", cell) if has_ranks else cell).split())
            word = _EXTRAS.sub("", text) if has_counts else text
            count = _count(re.findall(r"[\d.]+", text[len(word) :]) + row[place + 1 : place + 2])
            is_several = not has_phrases or sum(bool(IDEOGRAPH.search(piece)) for piece in word.split()) > 2
            entries += [Entry(piece, count) for piece in (word.split() if is_several else [word])]
    return entries


def _word_columns(rows: list[list[str]], path: Path) -> list[list[str]]:
    """Of a table, only the words and the numbers after them. Other rows are lists, in which every cell counts."""
    width, numbered = mode([*map(len, rows), 0]), [any(map(_NUMBER.fullmatch, row)) for row in rows]
    for line, row in enumerate(rows[:_TITLE_LINES] if any(numbered) else rows[:1]):
        names = [place for place, cell in enumerate(row) if _HEADER.fullmatch(cell)]
        if names and len(row) > 1 and len(rows) > 1 and not numbered[line]:
            return [_word_and_numbers(each[names[0] :]) for each in rows[line + 1 :] if each[names[0] :]]
    has_numbers = all(numbered[1:])
    is_tagged = all(len(row) == 2 and row[1].isascii() and not row[0].isascii() for row in rows)
    if width < 2 or not (is_tagged or (len(rows) > 1 and (has_numbers or max(map(len, rows)) == width < 4))):
        return rows
    if not (has_numbers or is_tagged):
        warn(f"{path} is read as a table, whose first column has the words. If all are words, give each its own line.")
    return list(map(_word_and_numbers, rows))


def _word_and_numbers(row: list[str]) -> list[str]:
    start = next((place for place, cell in enumerate(row) if not _NUMBER.fullmatch(cell)), 0)
    return [row[start], *filter(_NUMBER.fullmatch, row[start + 1 :])]
