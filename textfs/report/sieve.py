"""`--only`: which answers are kept, and how many of each class."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from textfs.corpus import Document
from textfs.errors import SettingsError, listing
from textfs.model.model import Model
from textfs.model.results import Prediction
from textfs.runtime.display import Block, Table

Answered = list[tuple[Document, Prediction]]


@dataclass
class Sieve:
    """A row with several labels counts under each, and one with none under its reason, in brackets."""

    labels: tuple[str, ...]
    kept: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)

    def sift(self, batch: Answered) -> Answered:
        wanted, passed = set(self.labels), []
        kept: list[str] = []
        dropped: list[str] = []
        for answer in batch:
            prediction = answer[1]
            names = prediction.answer if prediction.labels else [prediction.label or f"({prediction.reason})"]
            if wanted.isdisjoint(names):
                dropped += names
            else:
                kept += names
                passed.append(answer)
        self.kept.update(kept)
        self.dropped.update(dropped)
        return passed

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
