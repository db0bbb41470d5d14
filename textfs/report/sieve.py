"""`--only`: which answers are kept, and how many of each class."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress

from textfs.corpus import Document
from textfs.errors import SettingsError, listing
from textfs.model.model import Model
from textfs.model.results import Prediction
from textfs.runtime.display import Block, Table

Answered = list[tuple[Document, Prediction]]


def fields_of(batch: Answered) -> set[str]:
    return set().union(*(document.row for document, _ in batch if document.row))


@dataclass
class Sieve:
    """A row with several labels counts under each, and one with none under its reason, in brackets.

    `fields` names the cells of all the rows so far, whether kept or dropped.
    """

    labels: tuple[str, ...]
    kept: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    fields: set[str] = field(default_factory=set)

    def sift(self, batch: Answered) -> Answered:
        self.fields |= fields_of(batch)
        wanted = set(self.labels)
        answers = [tuple(each.answer) if each.labels else each.label or f"({each.reason})" for _, each in batch]
        passing = set()
        for answer, count in Counter(answers).items():
            names = [answer] if isinstance(answer, str) else answer
            if is_kept := not wanted.isdisjoint(names):
                passing.add(answer)
            (self.kept if is_kept else self.dropped).update(dict.fromkeys(names, count))
        return list(compress(batch, map(passing.__contains__, answers)))

    def blocks(self) -> Iterator[Block]:
        names = sorted({*self.kept, *self.dropped}, key=lambda name: (-self.kept[name], -self.dropped[name], name))
        rows = [(name, f"{self.kept[name]:,}", f"{self.dropped[name]:,}") for name in names]
        yield Table(["class", "kept", "dropped"], rows)


def sieve_for(model: Model, only: Iterable[object] | None) -> Sieve | None:
    """Where labels have levels, a parent stands for all that is below it."""
    if only is None:
        return None
    known, named = sorted({*model.labels, *(name for level in model.levels for name in level.names)}), [*map(str, only)]
    if unknown := [name for name in named or [""] if name not in known]:
        raise SettingsError(f"The model has no class {unknown[0]!r}: give --only for each of {listing(known, 50)}.")
    parents = tuple(f"{name}{model.layout.level_separator}" for name in named if model.levels)
    return Sieve(tuple(name for name in known if name in named or name.startswith(parents)))
