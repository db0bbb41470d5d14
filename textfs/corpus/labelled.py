"""Labelled corpora: a folder for each class, a table, or data in memory."""

import io
import os
import stat
import unicodedata
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from textfs.corpus.access import is_pipe, opened, readable_name, reading
from textfs.corpus.columns import choose_columns
from textfs.corpus.document import Document, Skipped
from textfs.corpus.folders import list_folder, read_folder
from textfs.corpus.memory import (
    FRAME_NAME,
    column_values,
    documents_from_texts,
    frame_rows,
    frame_table,
    frame_text,
    label_text,
)
from textfs.corpus.rows import Row, cell_text
from textfs.corpus.splits import find_parts, find_split
from textfs.corpus.tables import TableReader
from textfs.errors import CorpusError, TextfsWarning
from textfs.settings import ReadSettings

_MOST_LISTED = 50

_Item = TypeVar("_Item", Row, Document)


def _readable(item: _Item) -> _Item:
    if item.error:
        raise item.error
    return item


class Corpus(ABC):
    """Labelled documents in a stable order, read anew by each iteration, which also fills `skipped`."""

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self.path = path
        self.settings = settings
        self.skipped: list[Skipped] = []
        self.notes: list[str] = []
        self.name = readable_name(path)

    def __iter__(self) -> Iterator[Document]:
        self.skipped = []
        return self._read()

    @abstractmethod
    def _read(self) -> Iterator[Document]: ...

    def _is_wanted(self, label: str) -> bool:
        return not self.settings.classes or label in self.settings.classes

    def _require_classes(self, present: Collection[str]) -> None:
        if unknown := [label for label in self.settings.classes or () if label not in present]:
            listed = ", ".join(map(repr, sorted(present)[:_MOST_LISTED])) + ", ..." * (len(present) > _MOST_LISTED)
            raise CorpusError(f"{self.name} has no class {unknown[0]!r}: choose --classes from {listed}.")


class FolderCorpus(Corpus):
    def __init__(self, path: Path, settings: ReadSettings) -> None:
        super().__init__(path, settings)
        classes = {self._label(folder) for folder, is_folder in list_folder(path) if is_folder}
        if not classes:
            raise CorpusError(
                f"{self.name} holds no class folders: put each class's files in a folder named after it, "
                "or pass a table file."
            )
        self._require_classes(classes)

    @staticmethod
    def _label(folder: Path) -> str:
        return unicodedata.normalize("NFC", readable_name(folder.name))  # macOS may store names decomposed

    def _read(self) -> Iterator[Document]:
        found = False
        for path, is_folder in list_folder(self.path, self.skipped.append):
            if not is_folder:
                self.skipped.append(Skipped(readable_name(path), "not in a class folder"))
            elif self._is_wanted(label := self._label(path)):
                document = None
                for document in read_folder(path, label, self.skipped.append):
                    found = True
                    yield document
                if document is None:
                    self.skipped.append(Skipped(readable_name(path), "folder without documents"))
        if not found:
            raise CorpusError(f"The class folders of {self.name} hold no text files: add documents as plain text.")


class TableCorpus(Corpus):
    def __init__(self, path: Path, settings: ReadSettings) -> None:
        super().__init__(path, settings)
        with opened(path) as file:
            # A pipe can be read only once.
            self._piped = file.read() if is_pipe(file) else None
        with self._open() as file:
            table = self._reader(file).table
            if next(map(_readable, table.rows), None) is None:
                raise CorpusError(f"{self.name} holds no rows: give a table with a text and a label in each row.")
        # All the rows, since a table sorted by label starts with only one.
        self._columns = choose_columns(table, self._raw_rows, self.name, settings, labelled=True)
        text, label = (repr(name) if table.named else table.columns.index(name or "") + 1 for name in self._columns)
        no_header = "" if table.named else " (no header)"
        self.notes = [*table.notes, f"Text is read from column {text} and labels from column {label}{no_header}."]

    def _open(self) -> AbstractContextManager[BinaryIO]:
        return opened(self.path) if self._piped is None else nullcontext(io.BytesIO(self._piped))

    def _reader(self, file: BinaryIO) -> TableReader:
        return TableReader(file, self.name, self.path.suffix.lower(), self.settings)

    def _raw_rows(self) -> Iterator[Row]:
        with self._open() as file:
            yield from map(_readable, self._reader(file).table.rows)

    def _read(self) -> Iterator[Document]:
        present = set()
        with self._open() as file:
            reader = self._reader(file)
            self.skipped += reader.table.left_out
            for row in map(_readable, reader.rows(self._columns)):
                row_id = reader.id_of(row)
                cell = row.cells.get(self._columns.label or "")
                label = cell_text(cell).strip()
                if fault := row.fault or self._fault(row, cell, label):
                    self.skipped.append(Skipped(row_id, fault))
                    continue
                present.add(label)
                if self._is_wanted(label):
                    yield _readable(reader.document(row_id, row, self._columns, label))
        if not present:
            cause = self.skipped[-1].reason if self.skipped else "none is left"
            raise CorpusError(f"No row of {self.name} can be used ({cause}): give each row a text and one label.")
        self._require_classes(present)

    def _fault(self, row: Row, cell: object, label: str) -> str | None:
        if isinstance(cell, list | dict) and len(cell) > 1:
            return "several labels"
        if not label:
            return "no label"
        return None if self._columns.text in row.cells else "no text column"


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
            text, label = choose_columns(frame_table(rows), lambda: rows, self.name, settings, labelled=True)
            self.notes = [f"Text is read from column {text!r} and labels from column {label!r}."]
            documents = [Document(str(row.line), frame_text(row.cells[text])) for row in rows]
            labels = [row.cells[label or ""] for row in rows]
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
            replace(each, label=label_text(label), row=None) for each, label in zip(documents, labels, strict=True)
        ]
        if not (present := {each.label for each in self._documents if each.label}):
            raise CorpusError("No text has a label: give each text one label.")
        self._require_classes(present)

    def _read(self) -> Iterator[Document]:
        self.skipped += [Skipped(each.id, "no label") for each in self._documents if not each.label]
        if self.skipped:
            warnings.warn(f"Texts with no label are left out: {len(self.skipped):,}.", TextfsWarning, stacklevel=2)
        return (each for each in self._documents if each.label and self._is_wanted(each.label))


def open_parts(corpus: Any, labels: Any, settings: ReadSettings) -> tuple[Corpus, Path | None]:
    """Open the training part of whatever a user calls a corpus. With it comes the path of its own test part."""
    if not isinstance(corpus, str | os.PathLike):
        return open_any(corpus, labels, settings), None
    train, test = find_split(Path(corpus)) or (corpus, None)
    return open_any(train, labels, settings), test


def open_any(corpus: Any, labels: Any, settings: ReadSettings) -> Corpus:
    """Open a path, a data frame, or texts with labels."""
    if isinstance(corpus, Corpus):
        return corpus
    if not isinstance(corpus, str | os.PathLike):
        return MemoryCorpus(corpus, labels, settings)
    if labels is not None:
        raise CorpusError("A string is a path, which brings its own labels. If it is one text, wrap it in a list.")
    return open_corpus(Path(corpus), settings)


def open_corpus(path: Path | str, settings: ReadSettings = ReadSettings()) -> Corpus:  # noqa: B008 (frozen)
    """Open a folder of class folders, or a table. The documents are read when the result is iterated."""
    path = Path(path)
    with reading(path):
        is_folder = stat.S_ISDIR(path.stat().st_mode)
    if not is_folder:
        return TableCorpus(path, settings)
    parts = list(find_parts(path))
    if not parts:
        return FolderCorpus(path, settings)
    if len(parts) == 1:
        corpus = open_corpus(parts[0], settings)
        corpus.notes.insert(0, f"The corpus is {readable_name(parts[0])}.")
        return corpus
    listed = ", ".join(readable_name(part.name) for part in parts[:_MOST_LISTED])
    train, test = find_split(path) or (parts[0], None)
    example = (
        f"{readable_name(train)} to train on or {readable_name(test)} to test on" if test else readable_name(train)
    )
    raise CorpusError(
        f"{readable_name(path)} holds several corpora ({listed}), not classes: pass one, such as {example}."
    )
