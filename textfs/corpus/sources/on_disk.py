"""A corpus on disk is a list of sources: class folders, files of lines, tables and sheets."""

import re
import stat
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from textfs.corpus.document import Document, Skipped
from textfs.corpus.formats.rows import DOUBTFUL_HEADER, Row, Table, field_of
from textfs.corpus.formats.tables import TABLE_SUFFIXES, table_documents
from textfs.corpus.labelled import Corpus
from textfs.corpus.labels.cells import as_set, cell_labels, flagged, is_flag
from textfs.corpus.labels.columns import BY_NAME, ColumnError, Columns
from textfs.corpus.sources.access import readable_name, reading
from textfs.corpus.sources.archives import unpacked
from textfs.corpus.sources.folders import list_folder, walk
from textfs.corpus.sources.inputs import passed_over, read_file
from textfs.corpus.sources.splits import find_roles, has_role, is_held_out
from textfs.corpus.sources.table import TableSource, labelled_columns, table_sources
from textfs.errors import CorpusError, listing
from textfs.settings import ReadSettings

_ABOUT = re.compile(r"readme|licen[cs]e|说明", re.IGNORECASE)
_SEARCHED_ROWS = 5000  # of a delimited file, for a cell that holds a JSON list


class FileCorpus(Corpus):
    """Whatever is in `paths` and is not read is listed in `skipped`."""

    def __init__(self, paths: Sequence[Path], settings: ReadSettings, *, training_part: bool = False) -> None:
        super().__init__(paths[0], settings)
        self.name = listing(list(map(readable_name, paths)), 3)
        self.test_parts: list[Path] = []
        self._training_part, self._is_several = training_part, len(paths) > 1
        self._classes: list[tuple[str, Path]] = []
        self._found: list[TableSource] = []
        self._left_out: list[Skipped] = []
        for path in paths:
            self._add(unpacked(path))
        self._tables = self._with_columns(self._found)
        self._has_flags = False
        self._look_at_labels()
        if not self._tables:
            self._require_classes({label for label, _ in self._classes})

    def _skip(self, path: Path | str, reason: str) -> None:
        self._left_out.append(Skipped(readable_name(path), reason))

    def _add_class(self, name: str, path: Path) -> None:
        label = unicodedata.normalize("NFC", readable_name(name))  # macOS may store names decomposed
        self._classes.append((self._named(label), path))

    def _add(self, path: Path, optional: bool = False) -> None:
        with reading(path):
            is_folder = stat.S_ISDIR(path.stat().st_mode)
        if is_folder:
            self._add_folder(path)
        elif self.layout.lines and path.suffix.lower() not in TABLE_SUFFIXES:
            self._add_class(path.stem, path)
        else:
            try:
                self._found += table_sources(path, self.settings, optional)
            except CorpusError:
                if not optional:
                    raise
                self._skip(path, "not a table")

    def _add_folder(self, folder: Path) -> None:
        entries = list(list_folder(folder, self._left_out.append))
        trains, tests = find_roles(folder)
        subfolders = [path for path, is_folder in entries if is_folder]
        if trains or tests:
            used = self._add_parts(folder, trains, tests)
        elif used := subfolders:
            for path in subfolders:
                is_apart = is_held_out(path.name) and path.name not in (self.settings.classes or ())
                if is_apart and len(subfolders) > 2 and not any(has_role(each) for each in subfolders if each != path):
                    self._skip(path, "not a class")
                    self.notes.append(
                        f"The folder {path.name} is not taken for a class. If it is one, list it in --classes."
                    )
                else:
                    self._add_class(path.name, path)
        elif self._is_several:
            self._add_class(folder.resolve().name, folder)
            return
        elif self.layout.lines:
            for path in (used := [path for path, _ in entries if not _ABOUT.fullmatch(path.stem)]):
                self._add_class(path.stem, path)
        else:
            raise CorpusError(
                f"{readable_name(folder)} holds no class folders or tables. If each file is a class with a document "
                "a line, add --lines. Otherwise put each class's files in a folder named after it, or pass table files."
            )
        for path in sorted(dict(entries).keys() - used):
            self._skip(path, "not part of the corpus" if trains else "not in a class folder")

    def _add_parts(self, folder: Path, trains: list[Path], tests: list[Path]) -> list[Path]:
        if not trains and len(tests) == 1:
            trains, tests = tests, []
        if tests and not (trains and self._training_part):
            example = f"{readable_name(trains[0])} to train on or " if trains else ""
            raise CorpusError(
                f"{readable_name(folder)} holds several corpora ({listing([each.name for each in trains + tests])}), "
                f"not classes: pass one, such as {example}{readable_name(tests[0])} to test on."
            )
        self.test_parts += tests
        if len(trains) == 1 and not self._is_several:
            self.path, self.name = trains[0], readable_name(trains[0])
        for path in trains:
            self._add(path, optional=has_role(trains[0]) and not has_role(path))
        return trains + tests

    def _with_columns(self, sources: list[TableSource]) -> list[tuple[TableSource, Columns]]:
        """Later tables are read like the first."""
        settings = self.settings
        chosen: list[tuple[TableSource, Columns]] = []
        for source in sources:
            table = source.table
            try:
                if self._training_part and is_held_out(table.title) and table.name.endswith(f":{table.title}"):
                    self._skip(table.name, "a test sheet, which --test takes as a file of its own")
                    continue
                if len(sources) > 1 and next(source.rows(), None) is None:
                    self._skip(table.name, "no rows")
                    continue
                columns = labelled_columns(source, settings, len(sources) > 1)
            except CorpusError:
                if not source.optional:
                    raise
                self._skip(table.name, "other columns")
                continue
            if source.optional and columns[:2] != (self.layout.text_columns, self.layout.label_columns):
                self._skip(table.name, "other columns")
                continue
            if chosen and (BY_NAME in columns.labels) != (BY_NAME in self.layout.label_columns):
                raise ColumnError(
                    f"Only one of {chosen[0][0].table.name} and {table.name} has a label column: add it to the other."
                )
            chosen.append((source, columns))
            self._note_columns(table, columns)
            if table.doubtful_header:
                self.notes.append(f"Line {table.doubtful_header} of {table.name} {DOUBTFUL_HEADER}.")
            settings = replace(settings, like=self.layout)
        if len(chosen) > 1:
            self.notes.insert(0, f"The tables are {listing([source.table.name for source, _ in chosen])}.")
        return chosen

    def labels(self) -> Iterator[str]:
        is_plain = not (self._tables or self.layout.label_sets or self.layout.level_separator)
        return filter(self._is_wanted, dict(self._classes)) if is_plain else super().labels()

    def _read(self) -> Iterator[Document]:
        self.skipped = list(self._left_out)
        present, found = {label for label, _ in self._classes}, False
        for name, path in self._classes:
            for document, levels in self._class_documents(path) if self._is_wanted(name) else ():
                found, label = True, (self.layout.level_separator or "").join([name, *levels])
                label = as_set(cell_labels(label, self.layout.label_separator)) if self.layout.label_sets else label
                yield replace(document, label=label, row=None)
        for source, columns in self._tables:
            for document, names in self._row_documents(source, columns):
                found = True
                present.update(names)
                if label := self._label(names):
                    yield replace(document, label=label)
        if not found and self._tables:
            cause = self.skipped[-1].reason if self.skipped else "none is left"
            raise CorpusError(f"No row of {self.name} can be used ({cause}): give each row a text and one label.")
        if not found and not self._classes:
            raise CorpusError(f"{self.name} holds no rows: give a table with a text and a label in each row.")
        if not found:
            causes = listing(list(dict.fromkeys(each.reason for each in self.skipped)), 3)
            raise CorpusError(f"The class folders of {self.name} hold no text files ({causes}): add documents.")
        self._require_classes(present)

    def _class_documents(self, place: Path) -> Iterator[tuple[Document, list[str]]]:
        """Each with the folders that lead to it, if labels have levels."""
        found = False
        for path in walk(place, self.skipped.append) if place.is_dir() else [place]:
            folders = path.relative_to(place).parts[:-1]
            is_table = bool(self.settings.text_columns) and path.suffix.lower() in TABLE_SUFFIXES
            for document in read_file(path, self.settings, self.layout.lines, self.skipped.append, is_table=is_table):
                if document.error:
                    self.skipped.append(passed_over(document))
                elif not self.layout.lines or document.content.strip():
                    found = True
                    yield document, list(map(readable_name, folders)) if self.layout.level_separator else []
        if not found and place.is_dir():
            self.skipped.append(Skipped(readable_name(place), "folder without documents"))

    def _row_labels(self, table: Table, row: Row, columns: Columns) -> list[str]:
        cells = [table.title if column == BY_NAME else field_of(row.cells, column) for column in columns.labels]
        names = flagged(columns.labels, cells) if self._has_flags else cell_labels(cells, self.layout.label_separator)
        return list(map(self._named, names))

    def _look_at_labels(self) -> None:
        """Whether several label columns hold only 0 and 1, and whether any document has several labels."""

        def rows(most: int | None = None) -> Iterator[tuple[Table, Row, Columns]]:
            for source, columns in self._tables:
                for row in islice(source.rows(), most if source.table.delimiter else None):
                    yield from [(source.table, row, columns)] * (not row.fault)

        self._has_flags = len(self.layout.label_columns) > 1 and all(
            is_flag(field_of(row.cells, column)) for _, row, columns in rows() for column in columns.labels
        )
        is_open = not self.settings.is_test
        if self.layout.label_sets or (
            is_open and any(len(self._row_labels(*each)) > 1 for each in rows(_SEARCHED_ROWS))
        ):
            self._allow_sets()

    def _row_documents(self, source: TableSource, columns: Columns) -> Iterator[tuple[Document, list[str]]]:
        with source.open() as table:
            self.skipped += table.left_out
            for document, row in table_documents(table, columns):
                if document.error:
                    raise document.error
                if fault := row.fault or self._fault(row, columns, names := self._row_labels(table, row, columns)):
                    self.skipped.append(Skipped(document.id, fault))
                else:
                    yield document, names

    def _fault(self, row: Row, columns: Columns, names: list[str]) -> str | None:
        if len(names) != 1 and not self.layout.label_sets:
            return "several labels" if names else "no label"
        has_text = any(name in row.cells or field_of(row.cells, name) is not None for name in columns.text)
        return None if has_text else "no text column"
