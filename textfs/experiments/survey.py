"""One pass over a corpus that keeps a few hundred bytes about each document. Workers import it, so it stays light."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from textfs.corpus import Corpus, Document
from textfs.corpus.document import names_in
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.batches import Batch, ReadSummary, batched, decoded
from textfs.text.cleaning import cleaned, line_shapes
from textfs.text.near_copies import sketch
from textfs.text.noise import LineTally
from textfs.text.normalization import EMPTY_FINGERPRINT, fingerprint, word_points

# Three pieces of this length tell a document's class, and segmenting all of it would take most of the time.
_PIECE = 400


class Entry(NamedTuple):
    """A document that is not empty."""

    id: str
    label: str
    fingerprint: int


@dataclass(frozen=True)
class ClassSize:
    documents: int
    distinct: int


def groups(entries: Iterable[Entry], key: Callable[[Entry], Hashable] = attrgetter("fingerprint")) -> list[list[Entry]]:
    """The largest first."""
    found = defaultdict(list)
    for entry in entries:
        found[key(entry)].append(entry)
    return sorted(found.values(), key=len, reverse=True)


def _read_batch(batch: Batch, settings: TextSettings, encoding: str | None, for_training: bool) -> list[tuple]:
    """Each document's facts, fingerprint and sketch; and for training, the shapes of its lines and an excerpt."""
    analyzer, readings = analyzer_for(settings), []
    for document in batch.documents:
        text, facts = decoded(document, encoding)
        body = analyzer.body(text)
        points = word_points(body)
        if len(body) > 3 * _PIECE:
            body = "\n".join(body[third * len(body) // 3 :][:_PIECE] for third in range(3))
        lines, excerpt = (line_shapes(cleaned(text, settings)), body) if for_training else ([], "")
        readings.append((facts, fingerprint(points), sketch(points), lines, excerpt))
    return readings


class Part:
    """The training or the test corpus, filled in as `read` is iterated. `sketches` are by fingerprint."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.summary, self.lines = corpus, ReadSummary(), LineTally()
        self.labels: Counter[str] = Counter()
        self.entries: list[Entry] = []
        self.sketches: dict[int, np.ndarray] = {}

    def read(self, settings: TextSettings, workers: Workers, *, for_training: bool) -> Iterator[Document]:
        """Yield each entry as a document. For training, the first copy of each text holds an excerpt."""
        corpus = self.corpus
        batches = workers.map(_read_batch, batched(corpus), settings, corpus.settings.encoding, for_training)
        for document, text, own_sketch, lines, excerpt in chain.from_iterable(batches):
            is_empty, is_new = text == EMPTY_FINGERPRINT, text not in self.sketches
            self.summary.add(document.id, document.encoding, document.damaged, empty=is_empty)
            self.labels.update(names_in(document.label))
            if is_empty:
                continue
            self.entries.append(Entry(document.id, document.label, text))
            if is_new:
                self.sketches[text] = own_sketch
                self.lines.add(lines, "|".join(names_in(document.label)))
            yield Document(document.id, excerpt if is_new else "", document.label)
        self.summary.skipped, self.summary.notes = corpus.skipped, corpus.notes
        self.summary.corrections = corpus.corrections

    @property
    def distinct(self) -> int:
        return len(self.sketches)

    @cached_property
    def classes(self) -> dict[str, ClassSize]:
        """The largest first."""
        texts = defaultdict(set)
        for entry in self.entries:
            for label in names_in(entry.label):
                texts[label].add(entry.fingerprint)
        return {label: ClassSize(count, len(texts[label])) for label, count in self.labels.most_common()}

    @cached_property
    def duplicates(self) -> list[list[str]]:
        """The ids of each repeated text."""
        return [[entry.id for entry in group] for group in groups(self.entries) if len(group) > 1]

    @property
    def extra_copies(self) -> int:
        return len(self.entries) - self.distinct

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": self.corpus.name,
            **self.summary.to_dict(),
            "notes": self.summary.notes,
            "distinct": self.distinct,
            "classes": {label: asdict(size) for label, size in self.classes.items()},
            "duplicates": self.duplicates,
            "disagreements": list(map(asdict, self.corpus.disagreements)),
        }
