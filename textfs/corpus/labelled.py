"""Labelled documents from any origin: what every corpus does, and the one that is already in memory."""

import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from textfs.corpus.document import Document, Skipped
from textfs.corpus.formats.rows import Table, field_of
from textfs.corpus.labels.cells import as_set, cell_labels, flagged, is_flag, names_by_number
from textfs.corpus.labels.columns import BY_NAME, Columns, choose_columns
from textfs.corpus.sources.access import readable_name
from textfs.corpus.sources.memory import (
    FRAME_NAME,
    column_values,
    documents_from_texts,
    frame_rows,
    frame_table,
    is_matrix,
    label_text,
    row_text,
)
from textfs.errors import CorpusError, TextfsWarning
from textfs.settings import Layout, ReadSettings

_MOST_LISTED = 50
_SAMPLE = 400
_LONGEST_SAMPLED = 200_000


class Corpus(ABC):
    """Labelled documents in a stable order, read anew by each iteration.

    An iteration also fills `skipped`, the `sizes` of the classes, and an even `sample` of the documents.
    """

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self.path = path
        self.settings = settings
        self.name = readable_name(path)
        self.notes: list[str] = []
        separator = settings.label_separator or settings.like.label_separator
        self.layout = Layout(
            lines=settings.lines or settings.like.lines,
            label_names=settings.label_names or settings.like.label_names,
            classes=settings.classes or (),
            encoding=settings.encoding,
            label_sets=bool(separator) or settings.like.label_sets or len(settings.label_columns) > 1,
            label_separator=separator,
            level_separator=settings.level_separator or settings.like.level_separator,
        )
        self.skipped: list[Skipped] = []
        self.documents = 0
        self.sizes: Counter[str] = Counter()
        self.sample: list[Document] = []
        self._names = names_by_number(self.layout.label_names)

    def __iter__(self) -> Iterator[Document]:
        self.skipped, self.sizes, self.sample, stride = [], Counter(), [], 1
        for number, document in enumerate(self._read()):
            self.sizes.update(document.labels)
            self.documents = number + 1
            if number % stride == 0 and len(document.content) < _LONGEST_SAMPLED:
                self.sample.append(document)
                if len(self.sample) == _SAMPLE:
                    self.sample, stride = self.sample[::2], 2 * stride
            yield document

    @abstractmethod
    def _read(self) -> Iterator[Document]: ...

    def labels(self) -> Iterator[str]:
        """Every label at least once, with as little reading as will do."""
        return (name for document in self._read() for name in document.labels)

    def _label(self, names: list[str]) -> str:
        """Empty if the document is not wanted. In a corpus of label sets, one with no label is a negative example."""
        names = [name for name in names if self._is_wanted(name)]
        return as_set(names) if self.layout.label_sets else "".join(names)

    def _allow_sets(self) -> None:
        self.layout = replace(self.layout, label_sets=True)
        self.notes.append("A document may have several labels, or none.")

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

        label = BY_NAME not in columns.labels and ", ".join(map(shown, columns.labels))
        note = f"Text is read from {' and '.join(map(shown, columns.text))} and labels from "
        note += (label or "the name of each file or sheet") + " (no header)" * (not table.named) + "."
        self.notes += [note] * (note not in self.notes)
        if not self.layout.columns:
            self.layout = replace(
                self.layout, columns=tuple(table.columns), text_columns=columns.text, label_columns=columns.labels,
                named=table.named, delimiter=table.delimiter,
            )  # fmt: skip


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
            labels = {column: [field_of(row.cells, column) for row in rows] for column in columns.labels}
        else:
            pairs = column_values(data, "texts")
            if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
                raise CorpusError("The texts have no labels: give one label for each, as in train(texts, labels).")
            documents, labels = list(documents_from_texts(pair[0] for pair in pairs)), [pair[1] for pair in pairs]
        are_sets = self.layout.label_sets or is_matrix(labels)
        labels = _label_lists(labels, self.layout.label_separator)
        if len(documents) != len(labels):
            raise CorpusError(
                f"There are {len(documents):,} texts but {len(labels):,} labels: give one label for each."
            )
        if are_sets or any(len(names) > 1 for names in labels):
            self._allow_sets()
        labels = [list(map(self._named, names)) for names in labels]
        if not (present := {name for names in labels for name in names}):
            raise CorpusError("No text has a label: give each text one label.")
        self._require_classes(present)
        self._documents = [
            replace(each, label=self._label(names), row=None) for each, names in zip(documents, labels, strict=True)
        ]
        self._unlabelled = [
            Skipped(each.id, "no label")
            for each, names in zip(self._documents, labels, strict=True)
            if not names and not each.label
        ]
        if self._unlabelled:
            warnings.warn(f"Texts with no label are left out: {len(self._unlabelled):,}.", TextfsWarning, stacklevel=2)

    def _read(self) -> Iterator[Document]:
        self.skipped = list(self._unlabelled)
        return (each for each in self._documents if each.label)


def _label_lists(labels: Any, separator: str | None) -> list[list[str]]:
    """From a label or a list of them for each text, or from a matrix or frame: of 0 and 1, or of a label a column."""
    labels = labels.toarray() if hasattr(labels, "toarray") else labels
    if getattr(labels, "ndim", None) == 2 and not hasattr(labels, "columns"):
        labels = dict(enumerate(labels.T))
    if (rows := frame_rows(labels)) and len(rows[0].cells) > 1:
        values: list[Any] = [list(row.cells.values()) for row in rows]
        if all(is_flag(cell) for cells in values for cell in cells):
            return [flagged(list(rows[0].cells), cells) for cells in values]
    else:
        values = column_values(labels, "labels")

    def texts(value: Any) -> Any:
        return list(map(texts, value)) if isinstance(value, list | tuple | set | frozenset) else label_text(value)

    return [cell_labels(texts(value), separator) for value in values]
