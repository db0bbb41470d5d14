"""Labelled documents from any origin: what every corpus does, and the one that is already in memory."""

import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from textfs.corpus.document import Disagreement, Document, Skipped
from textfs.corpus.formats.rows import Table
from textfs.corpus.labels.cells import LabelReader, as_set, cell_items
from textfs.corpus.labels.columns import BY_NAME, Columns, choose_columns
from textfs.corpus.labels.entries import Entry, row_entry
from textfs.corpus.labels.joining import Joined, Mark, Votes, join_rows
from textfs.corpus.labels.names import names_by_number
from textfs.corpus.sources.access import readable_name
from textfs.corpus.sources.memory import (
    FRAME_NAME,
    column_values,
    documents_from_texts,
    frame_rows,
    frame_table,
    label_text,
    row_text,
)
from textfs.errors import CorpusError, TextfsWarning
from textfs.settings import Layout, ReadSettings

_MOST_LISTED = 50
_SAMPLE = 400
_LONGEST_SAMPLED = 200_000
_SEARCHED_ROWS = 5000  # of a plain table, for a cell that is more than a name


class Corpus(ABC):
    """Labelled documents in a stable order, read anew by each iteration.

    An iteration also fills `skipped`, `disagreements`, the `sizes` of the classes, and an even `sample`.
    """

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self.path = path
        self.settings = settings
        self.name = readable_name(path)
        self.notes: list[str] = []
        typed = (settings.label_separator or "").replace("\\r\\n", "\n").replace("\\n", "\n").replace("\\t", "\t")
        self.layout = Layout(
            lines=settings.lines or settings.like.lines,
            label_names=settings.label_names or settings.like.label_names,
            classes=settings.classes or (),
            encoding=settings.encoding,
            label_sets=settings.like.label_sets,
            label_separator=typed or settings.like.label_separator,
            level_separator=settings.level_separator or settings.like.level_separator,
        )
        self.skipped: list[Skipped] = []
        self.disagreements: list[Disagreement] = []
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

    @abstractmethod
    def _entries(self) -> Iterator[Entry]: ...

    def labels(self) -> Iterator[str]:
        """Every label at least once, with as little reading as will do."""
        return (name for document in self._read() for name in document.labels)

    def _look_at_labels(self, columns: Collection[str], *, is_plain: bool = False, may_be_sets: bool = True) -> None:
        """Find how the cells spell labels, which rows are one document, and whether a document may have several."""
        marks: list[Mark] = []
        kinds: dict[Votes, Votes] = {}
        for document, votes, ids, table, fault in self._entries():
            if not fault:
                marks.append(Mark(hash(document.content.strip()), ids, table, kinds.setdefault(votes, votes)))
            if is_plain and len(marks) == _SEARCHED_ROWS and all(len(items) < 2 for ((_, (items,)),) in kinds):
                break
        answers, layout = Counter(answer for mark in marks for _, answer in mark.votes), self.layout
        self.reader = LabelReader(answers, columns, layout.label_separator, layout.level_separator, self._named)
        self.layout = replace(layout, level_separator=self.reader.level_separator)
        if self.reader.positions and len(columns) < 2:
            names = "--label-names" if self._names else "its position from 0, unless --label-names names them"
            self.notes.append(f"Labels are vectors of 0 and 1, and each is named by {names}.")
        read = cache(self.reader)
        self._joined = join_rows(marks, read)
        joined = list(filter(None, self._joined.values()))
        self._note_joining(joined)
        alone = {mark.votes[0][1] for place, mark in enumerate(marks) if place not in self._joined}
        sizes = {len(each.labels) for each in joined} | {len(read(answer)) for answer in alone}
        # The flags promise sets, unless all that they join is a path and its parents.
        is_promised = any(len(answer) > 1 for answer in answers) or bool(self.reader.positions)
        is_promised |= bool(layout.label_separator) and not (layout.level_separator and sizes == {1})
        is_as_trained = self.settings.is_test and layout.label_separator == self.settings.like.label_separator
        if layout.label_sets or (may_be_sets and max(sizes, default=0) > 1) or (is_promised and not is_as_trained):
            self.layout = replace(self.layout, label_sets=True)
            self.notes.append("A document may have several labels, or none.")

    def _note_joining(self, joined: list[Joined]) -> None:
        voted = [each for each in joined if len(each.ballots) > 1]
        if sets := sum(len(each.ballots) == 1 < len(each.labels) for each in joined):
            self.notes.append(f"Documents in several rows, whose labels are joined into a set: {sets:,}.")
        if voted:
            self.notes.append(
                f"Documents with the votes of several annotators: {len(voted):,}. Disagreements: "
                f"{sum(each.is_disputed for each in voted):,}, of which ties: {sum(each.tied for each in voted):,}. "
                "The majority decides, and in a tie the first vote; `textfs audit` lists them."
            )

    def _row_documents(self, present: set[str]) -> Generator[Document, None, int]:
        """The documents of the wanted classes. `present` gathers every label. Returns the number of usable rows."""
        self.disagreements, places, read, usable = [], count(), cache(self.reader), 0
        for document, votes, _, _, fault in self._entries():
            if not fault:
                if (joined := self._joined.get(place := next(places))) is None and place in self._joined:
                    continue
                names = list(map(self.reader.spelled, joined.labels)) if joined else read(votes[0][1])
                if joined and joined.is_disputed:
                    cast = list(map("|".join, joined.ballots))
                    self.disagreements.append(Disagreement(document.id, cast, "|".join(names), joined.tied))
                if len(names) != 1 and not self.layout.label_sets:
                    fault = "several labels" if names else "no label"
            if fault:
                self.skipped.append(Skipped(document.id, fault))
                continue
            present.update(names)
            usable += 1
            if label := self._label(names):
                yield Document(document.id, document.content, label, document.encoding, document.damaged)
        return usable

    def _label(self, names: list[str]) -> str:
        """Empty if the document is not wanted. In a corpus of label sets, one with no label is a negative example."""
        names = [name for name in names if self._is_wanted(name)]
        return as_set(names) if self.layout.label_sets else "".join(names)

    def _named(self, label: str) -> str:
        number = label.removesuffix(".0")
        if number not in self._names and self.settings.label_names and number.isdecimal():
            raise CorpusError(
                f"--label-names has no name for the label {label} of {self.name}: "
                "give a name a line, for the labels from 0, or on each line a number and its name."
            )
        return self._names.get(number, label)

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
        if labels is None and (rows := frame_rows(data)):
            self.name, table = FRAME_NAME, frame_table(rows)
            columns = choose_columns(table, lambda: rows, settings, labelled=True)
            self._note_columns(table, columns)
            documents = [Document(str(row.line), row_text(row, columns.text)) for row in rows]
            self._rows = [row_entry(*pair, table, columns, label_text) for pair in zip(documents, rows, strict=True)]
            names = list(columns.labels)
        else:
            if labels is None:
                pairs = column_values(data, "texts")
                if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
                    raise CorpusError("The texts have no labels: give one label for each, as in train(texts, labels).")
                data, labels = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
            documents, (names, cells) = list(documents_from_texts(data, settings)), _label_cells(labels)
            if len(documents) != len(cells):
                raise CorpusError(
                    f"There are {len(documents):,} texts but {len(cells):,} labels: give one label for each."
                )
            answers = (tuple(cell_items(cell, label_text) for cell in row) for row in cells)
            self._rows = [Entry(each, (("", answer),)) for each, answer in zip(documents, answers, strict=True)]
        self._look_at_labels(names)
        list(self._row_documents(present := set[str]()))
        if not present:
            raise CorpusError("No text has a label: give each text one label.")
        self._require_classes(present)
        if self.skipped:
            warnings.warn(f"Texts with no label are left out: {len(self.skipped):,}.", TextfsWarning, stacklevel=2)

    def _entries(self) -> Iterator[Entry]:
        return iter(self._rows)

    def _read(self) -> Iterator[Document]:
        self.skipped = []
        return self._row_documents(set())


def _label_cells(labels: Any) -> tuple[list[str], list[list[Any]]]:
    """The names of the columns, if there are several, and each text's cells."""
    labels = labels.toarray() if hasattr(labels, "toarray") else labels
    if getattr(labels, "ndim", None) == 2 and not hasattr(labels, "columns"):
        labels = dict(enumerate(labels.T))
    if (rows := frame_rows(labels)) and len(rows[0].cells) > 1:
        return list(rows[0].cells), [list(row.cells.values()) for row in rows]
    return [], [[cell] for cell in column_values(labels, "labels")]
