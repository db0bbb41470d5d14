"""Which column holds the text, and which the label."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from textfs.corpus.column_names import LABEL_NAMES, TEXT_NAMES, Vocabulary, matching
from textfs.corpus.rows import Row, Table, cell_text, is_number
from textfs.errors import CorpusError
from textfs.settings import ReadSettings

_MOST_CLASSES = 10_000
_MOST_LISTED = 30
_WORDS = re.compile(r"[^\x00-\x7f]|[A-Za-z,.] [A-Za-z]")


class ColumnError(CorpusError):
    """The user must name a column."""


class Columns(NamedTuple):
    text: str
    label: str | None


@dataclass
class _Profile:
    """What the cells of one column are like."""

    filled: int = 0
    characters: int = 0
    numbers: int = 0
    wordy: int = 0
    values: set[int] = field(default_factory=set)

    def add(self, text: str) -> None:
        if text:
            self.filled += 1
            self.characters += len(text)
            self.numbers += is_number(text)
            self.wordy += bool(_WORDS.search(text))
            if len(self.values) < _MOST_CLASSES:
                self.values.add(hash(text))

    @property
    def repeats(self) -> bool:
        return len(self.values) < _MOST_CLASSES and len(self.values) <= 0.7 * self.filled


def choose_columns(
    table: Table, rows: Callable[[], Iterable[Row]], name: str, settings: ReadSettings, *, labelled: bool
) -> Columns:
    """Go by the flags, then by the header, and only then by what `rows` hold. Refuse to guess."""

    def unclear(cause: str, flags: str) -> ColumnError:
        listed = [f"{number} {column[:40]!r}" for number, column in enumerate(table.columns[:_MOST_LISTED], 1)]
        if not table.named:
            first = next(iter(rows()), Row(0, {})).cells
            listed = [f"{n} ({cell_text(cell)[:12]!r}...)" for n, cell in enumerate(first.values(), 1)][:_MOST_LISTED]
        remedy = f"Give {flags} (a name, or a number from 1)"
        if len(table.columns) == 1 and table.delimiter:
            remedy += ", and --delimiter if the cells are parted by something else"
        return ColumnError(f"{cause} in {name}. Its columns are: {', '.join(listed)}. {remedy}.")

    def by_name(flag: str | None, option: str, vocabulary: Vocabulary) -> list[str]:
        found = matching(table.columns, flag, vocabulary)
        if flag is None or len(found) == 1:
            return found
        if flag.isdecimal() and len(flag) < 10 and 1 <= int(flag) <= len(table.columns):
            return [table.columns[int(flag) - 1]]
        raise unclear(f"There is no column {flag!r}", option)

    @cache
    def profiles() -> dict[str, _Profile]:
        found = {column: _Profile() for column in table.columns}
        for row in rows():
            for column, cell in row.cells.items():
                if column in found and not row.fault and not row.error:
                    found[column].add(cell_text(cell).strip())
        return {column: profile for column, profile in found.items() if profile.filled}

    texts = by_name(settings.text_column, "--text-column", TEXT_NAMES)
    labels = by_name(settings.label_column if labelled else None, "--label-column", LABEL_NAMES)
    if settings.text_column is not None and (settings.label_column is None or not labelled):
        labels = matching([column for column in table.columns if column not in texts], None, LABEL_NAMES)
    elif settings.text_column is None and settings.label_column is not None and labelled:
        texts = matching([column for column in table.columns if column not in labels], None, TEXT_NAMES)

    if not texts and len(table.columns) == 1 and not (labelled and labels):
        texts = table.columns
    texts = texts or _likely_texts({column: each for column, each in profiles().items() if column not in labels})
    if len(texts) != 1:
        both = labelled and len(labels) != 1
        raise unclear("Cannot tell which column holds the text", "--text-column" + both * " and --label-column")
    if not labelled:
        return Columns(texts[0], None)
    labels = labels or _likely_labels({column: each for column, each in profiles().items() if column not in texts})
    if len(labels) != 1:
        raise unclear("Cannot tell which column holds the label", "--label-column and --text-column")
    if labels == texts:
        raise unclear("One column cannot be both text and label", "another --text-column or --label-column")
    return Columns(texts[0], labels[0])


def _likely_texts(profiles: dict[str, _Profile]) -> list[str]:
    found = [column for column, profile in profiles.items() if profile.numbers <= profile.filled / 2]
    found = [column for column in found if profiles[column].wordy >= profiles[column].filled / 2] or found
    found = [column for column in found if not profiles[column].repeats] or found
    longest = max((profiles[column].characters for column in found), default=0)
    return [column for column in found if profiles[column].characters * 2 > longest]


def _likely_labels(profiles: dict[str, _Profile]) -> list[str]:
    # A few rows may each have a label of their own; many that do are numbered, not labelled.
    found = [column for column, profile in profiles.items() if profile.repeats or profile.filled < 20]
    found = [column for column in found if len(profiles[column].values) > 1] or found
    return [column for column in found if profiles[column].repeats] or found
