"""One pass over a corpus that keeps a few hundred bytes about each document."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from textfs.corpus import Corpus, Document
from textfs.corpus.labels.cells import names_in
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.batches import Batch, batched, decoded
from textfs.text.cleaning import cleaned
from textfs.text.near_copies import sketch
from textfs.text.normalizing import EMPTY_FINGERPRINT, fingerprint, word_points
from textfs.text.repeated_lines import LineTally, line_shapes
from textfs.text.summary import ReadSummary

# This much of a document tells its class, and segmenting all of it would take most of the time.
EXCERPT_CHARACTERS = 1200
_EXCERPT_PIECES = 3


class Entry(NamedTuple):
    """A document that is not empty."""

    id: str
    label: str
    fingerprint: int


class _Reading(NamedTuple):
    document: Document
    fingerprint: int
    sketch: np.ndarray
    lines: list[str]
    excerpt: str


def _excerpt(body: str) -> str:
    if len(body) <= EXCERPT_CHARACTERS:
        return body
    starts = (piece * len(body) // _EXCERPT_PIECES for piece in range(_EXCERPT_PIECES))
    return "\n".join(body[start : start + EXCERPT_CHARACTERS // _EXCERPT_PIECES] for start in starts)


def _read_batch(batch: Batch, settings: TextSettings, encoding: str | None, for_training: bool) -> list[_Reading]:
    analyzer = analyzer_for(settings)
    readings = []
    for document in batch.documents:
        text, facts = decoded(document, encoding)
        points = word_points(body := analyzer.body(text))
        lines, excerpt = (line_shapes(cleaned(text, settings)), _excerpt(body)) if for_training else ([], "")
        readings.append(_Reading(facts, fingerprint(points), sketch(points), lines, excerpt))
    return readings


@dataclass
class Survey:
    """Filled as `read` is iterated. `sketches` has one for each distinct text, by fingerprint."""

    corpus: Corpus
    summary: ReadSummary = field(default_factory=ReadSummary)
    labels: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    sketches: dict[int, np.ndarray] = field(default_factory=dict)
    lines: LineTally = field(default_factory=LineTally)

    def read(self, settings: TextSettings, workers: Workers, *, for_training: bool) -> Iterator[Document]:
        """Yield each entry as a document. For training, the first copy of each text holds an excerpt."""
        encoding = self.corpus.settings.encoding
        for readings in workers.map(_read_batch, batched(self.corpus), settings, encoding, for_training):
            for reading in readings:
                document, label = reading.document, reading.document.label or ""
                is_empty = reading.fingerprint == EMPTY_FINGERPRINT
                self.summary.add(document.id, document.encoding, document.damaged, empty=is_empty)
                self.labels += names_in(label)
                if is_empty:
                    continue
                self.entries.append(Entry(document.id, label, reading.fingerprint))
                is_new = reading.fingerprint not in self.sketches
                if is_new:
                    self.sketches[reading.fingerprint] = reading.sketch
                    self.lines.add(reading.lines, "|".join(names_in(label)))
                yield Document(document.id, reading.excerpt if is_new else "", label)
        self.summary.skipped, self.summary.notes = self.corpus.skipped, self.corpus.notes
