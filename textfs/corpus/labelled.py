"""Labelled documents from any origin: what every corpus does, and the one that is already in memory."""

import re
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from textfs.corpus.access import readable_name
from textfs.corpus.columns import BY_NAME, Columns, choose_columns
from textfs.corpus.document import Document, Skipped
from textfs.corpus.memory import (
    FRAME_NAME,
    column_values,
    documents_from_texts,
    frame_rows,
    frame_table,
    label_text,
    row_text,
)
from textfs.corpus.rows import Table, field_of
from textfs.errors import CorpusError, TextfsWarning
from textfs.settings import Layout, ReadSettings

_MOST_LISTED = 50
_SAMPLE = 400
_LONGEST_SAMPLED = 200_000
_NUMBER_FIRST = re.compile(r"(\d+)[\s,:=]+(.+)")
_NUMBER_LAST = re.compile(r"(.+?)[\s,:=]+(\d+)")


def _names_by_number(lines: tuple[str, ...]) -> dict[str, str]:
    """Each line is a name, with its number before or after it, or else numbered from 0."""
    for pattern, number in ((_NUMBER_FIRST, 1), (_NUMBER_LAST, 2)):
        if all(found := list(map(pattern.fullmatch, lines))):
            return {match[number]: match[3 - number] for match in found if match}
    return {str(number): name for number, name in enumerate(lines)}


class Corpus(ABC):
    """Labelled documents in a stable order, read anew by each iteration.

    An iteration also fills `skipped`, the `sizes` of the classes, and an even `sample` of the documents.
    """

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self.path = path
        self.settings = settings
        self.name = readable_name(path)
        self.notes: list[str] = []
        self.layout = Layout(lines=settings.lines, label_names=settings.label_names)
        self.skipped: list[Skipped] = []
        self.sizes: Counter[str] = Counter()
        self.sample: list[Document] = []
        self._names = _names_by_number(settings.label_names or settings.like.label_names)

    def __iter__(self) -> Iterator[Document]:
        self.skipped, self.sizes, self.sample, stride = [], Counter(), [], 1
        for number, document in enumerate(self._read()):
            self.sizes[document.label or ""] += 1
            if number % stride == 0 and len(document.content) < _LONGEST_SAMPLED:
                self.sample.append(document)
                if len(self.sample) == _SAMPLE:
                    self.sample, stride = self.sample[::2], 2 * stride
            yield document

    @abstractmethod
    def _read(self) -> Iterator[Document]: ...

    def labels(self) -> Iterator[str]:
        """Every label at least once, with as little reading as will do."""
        return (document.label or "" for document in self._read())

    def _named(self, label: str) -> str:
        if label not in self._names and self.settings.label_names and label.isdecimal():
            raise CorpusError(
                f"--label-names has no name for the label {label} of {self.name}: "
                "give a name a line, for the labels from 0, or on each line a number and its name."
            )
        return self._names.get(label, label)

    def _is_wanted(self, label: str) -> bool:
        return not self.settings.classes or label in self.settings.classes

    def _require_classes(self, present: Collection[str]) -> None:
        if unknown := [label for label in self.settings.classes or () if label not in present]:
            listed = ", ".join(map(repr, sorted(present)[:_MOST_LISTED])) + ", ..." * (len(present) > _MOST_LISTED)
            raise CorpusError(f"{self.name} has no class {unknown[0]!r}: choose --classes from {listed}.")

    def _note_columns(self, table: Table, columns: Columns) -> None:
        def shown(column: str) -> str:
            return f"column {column!r}" if table.named else f"column {table.columns.index(column) + 1}"

        label = columns.label != BY_NAME and shown(columns.label or "")
        note = f"Text is read from {' and '.join(map(shown, columns.text))} and labels from "
        note += (label or "the name of each file or sheet") + " (no header)" * (not table.named) + "."
        self.notes += [note] * (note not in self.notes)
        if not self.layout.columns:
            found = (tuple(table.columns), columns.text, columns.label, table.named, table.delimiter)
            self.layout = Layout(*found, self.layout.lines, self.layout.label_names)


class MemoryCorpus(Corpus):
    """A data frame, texts with their `labels`, or a list of (text, label)."""

    def __init__(self, data: Any, labels: Any, settings: ReadSettings) -> None:
        super().__init__(Path("the texts"), settings)
        if labels is None and isinstance(data, tuple) and len(data) == 2 and not isinstance(data[0], str):
            data, labels = data
        if labels is not None:
            documents = list(documents_from_texts(data, settings))
        elif rows := frame_rows(data):
            self.name = FRAME_NAME
            columns = choose_columns(frame_table(rows), lambda: rows, settings, labelled=True)
            self._note_columns(frame_table(rows), columns)
            documents = [Document(str(row.line), row_text(row, columns.text)) for row in rows]
            labels = [field_of(row.cells, columns.label or "") for row in rows]
        else:
            pairs = column_values(data, "texts")
            if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
                raise CorpusError("The texts have no labels: give one label for each, as in train(texts, labels).")
            documents, labels = list(documents_from_texts(pair[0] for pair in pairs)), [pair[1] for pair in pairs]
        labels = column_values(labels, "labels")
        if len(documents) != len(labels):
            raise CorpusError(
                f"There are {len(documents):,} texts but {len(labels):,} labels: give one label for each."
            )
        if any(isinstance(label, list | tuple | set) for label in labels):
            raise CorpusError("Some texts have a list of labels: give one label for each.")
        self._documents = [
            replace(each, label=self._named(label_text(label)), row=None)
            for each, label in zip(documents, labels, strict=True)
        ]
        if not (present := {each.label for each in self._documents if each.label}):
            raise CorpusError("No text has a label: give each text one label.")
        self._require_classes(present)
        if missing := sum(not each.label for each in self._documents):
            warnings.warn(f"Texts with no label are left out: {missing:,}.", TextfsWarning, stacklevel=2)

    def _read(self) -> Iterator[Document]:
        self.skipped += [Skipped(each.id, "no label") for each in self._documents if not each.label]
        return (each for each in self._documents if each.label and self._is_wanted(each.label))
