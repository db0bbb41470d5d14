"""Labelled documents from any origin: what every corpus does, and the one that is already in memory."""

import warnings
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from textfs.corpus.document import Disagreement, Document, Skipped
from textfs.corpus.formats.rows import Table
from textfs.corpus.labels.cells import Answer, LabelReader, as_set, cell_items, flags_in
from textfs.corpus.labels.columns import BY_NAME, Columns, choose_columns
from textfs.corpus.labels.entries import Entry, row_entry
from textfs.corpus.labels.joining import Joined, Mark, Votes, are_one_per_class, join_rows
from textfs.corpus.labels.names import names_by_number
from textfs.corpus.labels.separators import SINGLE_CLASSES, clear_separator, joined_names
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


class Labelled(NamedTuple):
    """`names` are all its labels. The `document` has those that are wanted, so its label may be empty."""

    document: Document
    names: Sequence[str]
    source: int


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
        self._joined: dict[int, Joined | None] = {}
        self._reviewed: set[int] = set()  # the sources that --errors wrote
        self._merged: dict[int, int] = {}  # sources of one class each are together one source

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

    def _look_at_labels(
        self, columns: Collection[str], folders: Sequence[str] = (), *, is_plain: bool = False, may_be_sets: bool = True
    ) -> None:
        """Find how the cells spell labels, which rows are one document, and whether a document may have several."""
        marks = self._marks(is_plain)
        first = marks[0].source if marks else 0
        if not (folders or self._reviewed) and are_one_per_class(marks):
            self._merged |= dict.fromkeys({mark.source for mark in marks}, first)
            marks = [mark._replace(source=first) for mark in marks]
        kinds = {(mark.source, answer) for mark in marks for _, answer in mark.votes}
        with_flags = {source for source, answer in kinds if flags_in(answer)}
        self._in_names = ({mark.source for mark in marks} - with_flags | self._reviewed) - {first}
        answers, in_names = Counter[Answer](), Counter[Answer]()
        for mark in marks:
            for _, answer in mark.votes:
                (in_names if mark.source in self._in_names else answers)[answer] += 1
        separator = None if self.layout.label_separator == SINGLE_CLASSES else self.layout.label_separator
        self.reader = LabelReader(answers, in_names, columns, separator, self.layout.level_separator, self._named)
        self.layout = replace(self.layout, level_separator=self.reader.level_separator)
        if self.reader.positions and len(columns) < 2:
            names = "--label-names" if self._names else "its position from 0, unless --label-names names them"
            self.notes.append(f"Labels are vectors of 0 and 1, and each is named by {names}.")
        own_names, later_names = _names_in(answers) + Counter(folders), _names_in(in_names)
        if may_be_sets and not (self.layout.label_separator or self.reader.positions):
            self._find_separator(own_names + later_names)
        sizes, layout = self._join(marks), self.layout
        # The flags promise sets, unless all that they join is a path and its parents.
        is_promised = any(len(answer) > 1 for answer in answers) or bool(self.reader.positions)
        is_promised |= bool(self.reader.separator) and not (layout.level_separator and sizes == {1})
        is_as_trained = self.settings.is_test and layout.label_separator == self.settings.like.label_separator
        if layout.label_sets or (may_be_sets and max(sizes, default=0) > 1) or (is_promised and not is_as_trained):
            # Where sets came as lists or rows, the tables that we write join them with a bar.
            theirs = "" if first in self._reviewed else "".join(own_names)
            if not self.reader.separator and "|" in "".join(own_names + later_names) and "|" not in theirs:
                self.reader.separator = "|"
            self.layout = replace(layout, label_sets=True, label_separator=self.reader.separator)
            self.notes.append("A document may have several labels, or none.")

    def _marks(self, is_plain: bool) -> list[Mark]:
        marks: list[Mark] = []
        kinds: dict[Votes, Votes] = {}
        for document, votes, ids, table, fault, source in self._entries():
            if not fault:
                marks.append(Mark(hash(document.content.strip()), ids, table, kinds.setdefault(votes, votes), source))
            if is_plain and len(marks) == _SEARCHED_ROWS and all(len(items) < 2 for ((_, (items,)),) in kinds):
                names = _names_in(Counter(answer for ((_, answer),) in kinds))
                if not joined_names(names, self.layout.level_separator):
                    break
        return marks

    def _find_separator(self, sizes: Counter[str]) -> None:
        if separator := clear_separator(sizes, self.layout.level_separator):
            self.reader.separator = separator
            self.layout = replace(self.layout, label_separator=separator)
            self.notes.append(
                f"Labels are joined by {separator!r}. If a cell is one class, add --label-separator {SINGLE_CLASSES}."
            )

    def _join(self, marks: list[Mark]) -> set[int]:
        """Join the rows of one document, within each source. Returns how many labels the documents have."""
        places: dict[int, list[int]] = defaultdict(list)
        for place, mark in enumerate(marks):
            places[mark.source].append(place)
        sizes: set[int] = set()
        for source, own in places.items():
            read = cache(partial(self.reader, is_in_names=source in self._in_names))
            joined = join_rows([marks[place] for place in own], read)
            self._joined |= {own[at]: each for at, each in joined.items()}
            alone = {marks[place].votes[0][1] for place in own if place not in self._joined}
            sizes |= {len(each.labels) for each in joined.values() if each} | {len(read(each)) for each in alone}
        self._note_joining(list(filter(None, self._joined.values())))
        return sizes

    def _note_joining(self, joined: list[Joined]) -> None:
        voted = [each for each in joined if len(each.ballots) > 1]
        if sets := sum(len(each.ballots) == 1 < len(each.labels) for each in joined):
            self.notes.append(f"Documents in several rows, whose labels are joined into a set: {sets:,}.")
        if voted:
            self.notes.append(
                f"Documents with the votes of several annotators: {len(voted):,}. Disagreements: "
                f"{sum(each.is_disputed for each in voted):,}, of which ties: {sum(each.tied for each in voted):,}. "
                "The majority decides, and in a tie the later file, or else the first vote; `textfs audit` lists them."
            )

    def _note_dispute(self, document: Document, joined: Joined, names: Sequence[str]) -> None:
        if joined.is_disputed:
            cast = list(map("|".join, joined.ballots))
            self.disagreements.append(Disagreement(document.id, cast, "|".join(names), joined.tied))

    def _row_documents(self) -> Iterator[Labelled]:
        places, read = count(), cache(self.reader)
        for document, votes, _, _, fault, source in self._entries():
            if not fault:
                if (joined := self._joined.get(place := next(places))) is None and place in self._joined:
                    continue
                if joined:
                    names = list(map(self.reader.spelled, joined.labels))
                    self._note_dispute(document, joined, names)
                else:
                    names = read(votes[0][1], source in self._in_names)
                if len(names) != 1 and not self.layout.label_sets:
                    fault = "several labels" if names else "no label"
            if fault:
                self.skipped.append(Skipped(document.id, fault))
                continue
            labelled = Document(document.id, document.content, self._label(names), document.encoding, document.damaged)
            yield Labelled(labelled, names, source)

    def _label(self, names: Sequence[str]) -> str:
        """Empty if the document is not wanted. In a corpus of label sets, one with no label is a negative example."""
        wanted = [name for name in names if self._is_wanted(name)]
        return as_set(wanted) if self.layout.label_sets else "".join(wanted)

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
        present = {name for each in self._row_documents() for name in each.names}
        if not present:
            raise CorpusError("No text has a label: give each text one label.")
        self._require_classes(present)
        if self.skipped:
            warnings.warn(f"Texts with no label are left out: {len(self.skipped):,}.", TextfsWarning, stacklevel=2)

    def _entries(self) -> Iterator[Entry]:
        return iter(self._rows)

    def _read(self) -> Iterator[Document]:
        self.skipped, self.disagreements = [], []
        return (each.document for each in self._row_documents() if each.document.label)


def _names_in(answers: Counter[Answer]) -> Counter[str]:
    """How many cells hold each name, before any is split."""
    names = Counter[str]()
    for answer, cells in answers.items():
        names.update({item: cells for item in chain(*answer) if isinstance(item, str)})
    return names


def _label_cells(labels: Any) -> tuple[list[str], list[list[Any]]]:
    """The names of the columns, if there are several, and each text's cells."""
    labels = labels.toarray() if hasattr(labels, "toarray") else labels
    if getattr(labels, "ndim", None) == 2 and not hasattr(labels, "columns"):
        labels = dict(enumerate(labels.T))
    if (rows := frame_rows(labels)) and len(rows[0].cells) > 1:
        return list(rows[0].cells), [list(row.cells.values()) for row in rows]
    return [], [[cell] for cell in column_values(labels, "labels")]
