"""One document, as it was found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from textfs.errors import TextfsError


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
        from textfs.corpus.labels.cells import names_in

        return [] if self.label is None else names_in(self.label)


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, folder or row that gave no document, and why."""

    id: str
    reason: str


class CorrectionNote(str):
    """The line of a summary that tells how many texts a later source labelled anew."""

    texts: int


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A document whose annotators differ, and the label that it got."""

    id: str
    votes: list[str]
    label: str
    tied: bool
