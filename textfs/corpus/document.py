"""One document, as it was found."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from textfs.errors import TextfsError

_SET = "\x1f"


class Origin(NamedTuple):
    """The format of a row's table, as `--format` names it, and the Arrow types that it states for its columns."""

    format: str
    types: Mapping[str, Any] = {}


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one takes five times as long to make
class Document:
    """A file's bytes, left for a worker to decode, or text from a table row or a line.

    `encoding` and `damaged` describe content that is already text. `row` holds the cells of the table row that the
    text came from, by column name, where they are to be written back. With an `error`, it could not be read.
    """

    id: str
    content: bytes | str
    label: str | None = None
    encoding: str | None = None
    damaged: bool = False
    row: Mapping[str, Any] | None = None
    error: TextfsError | None = None
    origin: Origin | None = None

    @property
    def labels(self) -> list[str]:
        """In a corpus of label sets, `label` packs any number of names."""
        return [] if self.label is None else names_in(self.label)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, folder or row that gave no document, and why."""

    id: str
    reason: str


OnSkip = Callable[[Skipped], None]


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A document whose annotators differ, and the label that it got."""

    id: str
    votes: list[str]
    label: str
    tied: bool


def as_set(names: Iterable[str]) -> str:
    """A set of labels travels as one string, so that copies and folds are handled as for one label."""
    return _SET + _SET.join(sorted(set(names)))


def is_set(label: str) -> bool:
    return label.startswith(_SET)


def names_in(label: str) -> list[str]:
    """
    >>> names_in(as_set(["b", "a"])), names_in(as_set([])), names_in("a")
    (['a', 'b'], [], ['a'])
    """
    return list(filter(None, label.split(_SET))) if is_set(label) else [label]
