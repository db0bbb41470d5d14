"""One pass over a corpus that keeps a little about each document. Workers import it, so it stays light."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from textfs.corpus import Corpus
from textfs.corpus.document import names_in
from textfs.progress import stage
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
    """A document that is not empty. A set of labels is joined by bars."""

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
    """The training or the test corpus. `sketches` and `excerpts` are by fingerprint, and `classes` largest first.

    `duplicates` has the ids of each repeated text.
    """

    def __init__(self, corpus: Corpus, settings: TextSettings, workers: Workers, *, for_training: bool) -> None:
        self.corpus, self.summary, self.lines = corpus, ReadSummary(), LineTally()
        self.entries: list[Entry] = []
        self.sketches: dict[int, np.ndarray] = {}
        self.excerpts: dict[int, str] = {}
        sizes, texts = Counter[str](), defaultdict(set)
        batches = workers.map(_read_batch, batched(corpus), settings, corpus.settings.encoding, for_training)
        with stage("Reading documents") as progress:
            for document, text, own_sketch, lines, excerpt in chain.from_iterable(batches):
                progress.advance()
                names, is_empty = names_in(document.label), text == EMPTY_FINGERPRINT
                self.summary.add(document.id, document.encoding, document.damaged, empty=is_empty)
                sizes.update(names)
                if is_empty:
                    continue
                entry = Entry(document.id, "|".join(names), text)
                self.entries.append(entry)
                for name in names:
                    texts[name].add(text)
                if text not in self.sketches:
                    self.sketches[text], self.excerpts[text] = own_sketch, excerpt
                    self.lines.add(lines, entry.label)
        self.summary.skipped, self.summary.corrections = corpus.skipped, corpus.corrections
        self.classes = {label: ClassSize(count, len(texts[label])) for label, count in sizes.most_common()}
        self.duplicates = [[entry.id for entry in group] for group in groups(self.entries) if len(group) > 1]
        self.distinct = len(self.sketches)
        self.extra_copies = len(self.entries) - self.distinct

    def facts(self) -> dict[str, Any]:
        return {
            "path": self.corpus.name,
            **self.summary.to_dict(),
            "notes": self.corpus.notes,
            "distinct": self.distinct,
            "classes": self.classes,
            "duplicates": self.duplicates,
            "disagreements": self.corpus.disagreements,
        }
