"""A corpus on disk is a list of sources: class folders, files of lines, tables and sheets."""

import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from textfs.corpus.decoding import decode
from textfs.corpus.document import CorrectionNote, Document, Skipped
from textfs.corpus.formats.rows import DOUBTFUL_HEADER
from textfs.corpus.formats.tables import TABLE_SUFFIXES, table_documents
from textfs.corpus.labelled import Corpus, Labelled
from textfs.corpus.labels.cells import as_set
from textfs.corpus.labels.column_names import LABEL_NAMES, matching
from textfs.corpus.labels.columns import BY_NAME, ColumnError, Columns, GuessesError
from textfs.corpus.labels.corrections import Claim, Revision, text_key
from textfs.corpus.labels.entries import Entry, row_entry
from textfs.corpus.labels.own_tables import answer_columns
from textfs.corpus.sources.access import readable_name, reading
from textfs.corpus.sources.archives import unpacked
from textfs.corpus.sources.folders import list_folder, walk
from textfs.corpus.sources.inputs import ROW_FLAGS, files_in, is_shard, passed_over, read_file
from textfs.corpus.sources.memory import row_text
from textfs.corpus.sources.splits import (
    are_below_classes,
    bare_name,
    class_names,
    find_roles,
    has_role,
    is_about,
    is_held_out,
)
from textfs.corpus.sources.streams import CutShortError
from textfs.corpus.sources.table import TableSource, has_own_labels, holds_rows, labelled_columns, table_sources
from textfs.errors import CorpusError, listing
from textfs.runtime.compression import compression_of, format_suffix
from textfs.settings import ReadSettings

_EXAMPLE = re.compile(r"example|sample|demo|submi|predict|示例|样例|範例", re.IGNORECASE)
_LABELLED_BY_FOLDER = (
    "The rows of a table in a class folder get the folder's name, unless --label-column names a column."
)
_WHOLE_TABLES = (
    "A table in a class folder is not read as rows. For that, add --text-column, "
    "and --label-column if the folder's name is not their label."
)


class FileCorpus(Corpus):
    """Whatever is in `paths` and is not read is listed in `skipped`. `below_classes` is CLASS/train or CLASS/test.

    Unless all are the files of one source, each path is a source, and corrects the labels of those before it.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        settings: ReadSettings,
        *,
        training_part: bool = False,
        below_classes: bool = False,
        is_one_source: bool = False,
    ) -> None:
        super().__init__(paths[0], settings)
        self.name = listing(list(map(readable_name, paths)), 3)
        self.test_parts: list[list[Path]] = []
        self._training_part, self._is_several = training_part, len(paths) > 1
        self._classes: list[tuple[str, Path, int]] = []
        self._found: list[TableSource] = []
        self._left_out: list[Skipped] = []
        self._unused: list[str] = []
        self._damage: CutShortError | None = None
        self.below_classes = is_below = below_classes or are_below_classes(paths, self.layout.lines)
        for source, path in enumerate(paths):
            self._source = source
            self._add_class(path.absolute().parent.name, path) if is_below else self._add(unpacked(path))
        self._tables = self._with_columns(self._found)
        self._reviewed = {each.source for each, columns in self._tables if columns.of_errors}
        self._merged = dict.fromkeys(range(len(paths)), 0) if is_one_source else self._sources_of_one_class(paths)
        names = class_names([name for name, _, _ in self._classes])
        self._classes = [
            (self._named(name), path, self._merged.get(source, source))
            for name, (_, path, source) in zip(names, self._classes, strict=True)
        ]
        self.notes += [f"Not used: {listing(self._unused)}."] * bool(self._unused)
        is_plain = len(self._tables) == 1 and bool(self.layout.delimiter) and not self.layout.label_separator
        is_plain &= all(len(each.labels) == 1 and not (each.ids or each.annotators) for _, each in self._tables)
        folders = [name for name, _, _ in self._classes]
        self._look_at_labels(self.layout.label_columns, folders, is_plain=is_plain, may_be_sets=not settings.is_test)
        self._has_sources = len({self._merged.get(source, source) for source in range(len(paths))}) > 1
        if not self._tables:
            self._require_classes(set(folders))

    def _sources_of_one_class(self, paths: Sequence[Path]) -> dict[int, int]:
        """Paths that are each named after their class are together one source: the first of them."""
        titled = Counter(each.source for each, columns in self._tables if BY_NAME in columns.labels)
        sources = [source for source, tables in titled.items() if tables == 1]
        sources += [source for _, path, source in self._classes if path == paths[source]]
        return dict.fromkeys(sources, min(sources, default=0))

    def _skip(self, path: Path | str, reason: str, *, is_told: bool = False) -> None:
        self._left_out.append(Skipped(readable_name(path), reason))
        self._unused += [f"{Path(readable_name(path)).name} ({reason})"] * is_told

    def _note(self, news: str | CutShortError) -> None:
        if str(news) not in self.notes:
            self.notes.append(str(news))
        if isinstance(news, CutShortError):
            self._damage = news

    def _add_class(self, name: str, path: Path) -> None:
        self._classes.append((readable_name(name), path, self._source))

    def _add(self, path: Path, optional: bool = False) -> None:
        with reading(path):
            is_folder = stat.S_ISDIR(path.stat().st_mode)
        if is_folder:
            self._add_folder(path)
        elif self.layout.lines and format_suffix(path) not in TABLE_SUFFIXES:
            self._add_class(bare_name(path), path)
        else:
            try:
                self._found += [
                    each._replace(source=self._source) for each in table_sources(path, self.settings, optional)
                ]
            except CutShortError as error:
                self._note(error)
            except CorpusError:
                if not optional:
                    raise
                self._skip(path, "not a table", is_told=True)

    def _add_folder(self, folder: Path) -> None:
        entries = list(list_folder(folder, self._left_out.append))
        trains, tests = find_roles(folder, self.layout.lines)
        subfolders = [path for path, is_folder in entries if is_folder]
        if trains or tests:
            used = self._add_parts(folder, trains, tests)
        elif subfolders and self._add_shards(folder, subfolders):
            return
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
            for path in (used := [path for path, _ in entries if not is_about(path)]):
                self._add_class(bare_name(path), path)
        else:
            raise CorpusError(
                f"{readable_name(folder)} holds no class folders or tables. If each file is a class with a document "
                "a line, add --lines. Otherwise put each class's files in a folder named after it, or pass table files."
            )
        for path in sorted(dict(entries).keys() - used):
            self._skip(path, "not part of the corpus" if trains else "not in a class folder", is_told=bool(trains))

    def _add_shards(self, folder: Path, subfolders: list[Path]) -> bool:
        """Labelled tables, if the subfolders only sort them, as by day."""
        if self.layout.lines or not has_own_labels(subfolders[0], self.settings):
            return False
        skipped: list[Skipped] = []
        paths, are_shards = files_in(folder, skipped.append)
        has_parts = any(has_role(Path(name)) for path in paths for name in path.relative_to(folder).parts)
        if not are_shards or (has_parts and len(subfolders) > 1):
            return False
        if has_parts:  # data/train-00000.parquet, as on the Hugging Face hub
            skipped += [
                Skipped(readable_name(path), "not part of the corpus") for path in paths if path.parent == folder
            ]
            paths = subfolders
        self._left_out += [each for each in skipped if each not in self._left_out]
        for path in paths:
            self._add(path, optional=not (has_parts or is_shard(path)))
        return True

    def _add_parts(self, folder: Path, trains: list[Path], tests: list[list[Path]]) -> list[Path]:
        if not trains and len(tests) == 1:
            trains, tests = tests[0], []
        if tests and not (trains and self._training_part):
            train, test = (" ".join(map(readable_name, part)) for part in (filter(has_role, trains), tests[0]))
            names = listing([str(each.relative_to(folder)) for each in chain(trains, *tests)])
            raise CorpusError(
                f"{readable_name(folder)} holds several corpora ({names}), "
                f"not classes: pass one, such as {train and f'{train} to train on or '}{test} to test on."
            )
        self.test_parts += tests
        if len(trains) == 1 and not self._is_several:
            self.path, self.name = trains[0], readable_name(trains[0])
        self._is_several |= len(trains) > 1
        are_tables = trains[0].parent != folder and has_own_labels(trains[0], self.settings)
        as_rows = self.layout.lines or self.settings.text_columns or not all(map(has_role, trains))
        for path in trains:
            if path.parent == folder:
                self._add(path, optional=has_role(trains[0]) and not has_role(path))
            elif are_tables:
                self._add(path)
            elif path.is_file() and not as_rows:
                raise ColumnError(f"{readable_name(path)} would be one document: {ROW_FLAGS}.")
            else:
                self.below_classes = True
                self._add_class(path.parent.name, path)
        return [folder / path.relative_to(folder).parts[0] for path in chain(trains, *tests)]

    def _why_unused(self, source: TableSource, columns: Columns) -> str | None:
        """Why a table that lies beside the named parts is not trained on, if it is not."""
        if columns[:2] != (self.layout.text_columns, self.layout.label_columns):
            return "other columns"
        own = _text_hashes([source], columns)
        for path in chain(*self.test_parts):
            with suppress(CorpusError):
                tested = _text_hashes(table_sources(path, self.settings, True), columns)
                if 2 * len(own & tested) > min(len(own), len(tested)):
                    return f"it copies documents of {path.name}"
        return "named as an example" if _EXAMPLE.search(source.table.title) else None

    def _with_columns(self, sources: list[TableSource]) -> list[tuple[TableSource, Columns]]:
        """Later tables are read like the first."""
        settings = self.settings
        chosen: list[tuple[TableSource, Columns]] = []
        # A column of checked labels that was added to the answers of classify is not sought in the other tables.
        answers = [each.table.columns for each in sources if answer_columns(each.table.columns)]
        is_checked = any(flag in columns for columns in answers for flag in settings.label_columns)
        titles = class_names([each.table.title for each in sources])
        for source, title in zip(sources, titles, strict=True):
            # Unless names are known to be labels, train_1 and train_2 are batches.
            if not re.search(r"\d", title) or BY_NAME in settings.label_columns + settings.like.label_columns:
                source = source._replace(table=replace(source.table, title=title))
            table = source.table
            try:
                if self._training_part and is_held_out(table.title) and table.name.endswith(f":{table.title}"):
                    self._skip(table.name, "a test sheet, which --test takes as a file of its own")
                    continue
                if (len(sources) > 1 or self._classes) and next(source.rows(), None) is None:
                    self._skip(table.name, "no rows", is_told=bool(compression_of(table.name)))
                    continue
                own = settings
                if is_checked and not any(flag in table.columns for flag in settings.label_columns):
                    own = replace(settings, label_column=None)
                corrects_titles = self._corrects_titles(source, chosen)
                if corrects_titles:
                    own = replace(settings, label_column=None, like=replace(settings.like, label_columns=()))
                columns = labelled_columns(source, own, len(sources) > 1)
            except CorpusError as error:
                if not source.optional:
                    raise
                cause = "written by classify" if isinstance(error, GuessesError) else "other columns"
                self._skip(table.name, cause, is_told=True)
                continue
            if source.optional and (reason := self._why_unused(source, columns)):
                self._skip(table.name, reason, is_told=True)
                continue
            is_unlike = (BY_NAME in columns.labels) != (BY_NAME in self.layout.label_columns)
            if chosen and is_unlike and not (corrects_titles or columns.of_errors):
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

    def _corrects_titles(self, source: TableSource, earlier: list[tuple[TableSource, Columns]]) -> bool:
        """Whether a table with a label column follows a table for each class, which have none."""
        titled = [each for each, columns in earlier if BY_NAME in columns.labels and each.source < source.source]
        have_labels = [bool(matching(each.table.columns, None, LABEL_NAMES[:1])) for each in (*titled, source)]
        return len(titled) > 1 and have_labels[-1] and not any(have_labels[:-1])

    def labels(self) -> Iterator[str]:
        is_plain = not (self._tables or self.layout.label_sets or self.layout.level_separator)
        names = (self.reader.spelled(name) for name, _, _ in self._classes)
        return filter(self._is_wanted, names) if is_plain else super().labels()

    def _documents(self) -> Iterator[Labelled]:
        """As each source has them. Unwanted classes are read too, if another source may move a text out of one."""
        self.disagreements = []
        self.skipped = self._left_out + [each for source, _ in self._tables for each in source.table.left_out]
        for name, path, source in self._classes:
            is_wanted = self._is_wanted(name)
            for document, levels in self._class_documents(path) if is_wanted or self._has_sources else ():
                label = (self.layout.level_separator or "").join([name, *levels])
                names = self.reader.labels_in([label]) if self.layout.label_sets else [self.reader.spelled(label)]
                label = as_set(names) if self.layout.label_sets else names[0]
                yield Labelled(
                    replace(document, label=label if is_wanted else "", row=None, origin=None), names, source
                )
        yield from self._row_documents()

    @cached_property
    def _revision(self) -> Revision:
        """It takes a reading of its own, since the last source may correct the first document."""
        ids, claims = [], []
        for document, names, source in self._documents() if self._has_sources else ():
            content = document.content
            text = content if isinstance(content, str) else decode(content, self.settings.encoding).text
            claims.append(Claim(source, text_key(text), tuple(sorted(names))))
            ids.append(document.id)
        revision = Revision(claims, self._reviewed)
        self._note_joining([each for each in revision.votes.values() if len(each.ballots) > 1])
        if corrected := [ids[place] for place in sorted(revision.corrected)]:
            note = CorrectionNote(f"Corrections by a later source: {len(corrected):,} ({listing(corrected, 3)}).")
            note.texts = len(corrected)
            self.notes.append(note)
        return revision

    def _read(self) -> Iterator[Document]:
        revision, present, found = self._revision, {name for name, _, _ in self._classes}, False
        for place, (document, names, _) in enumerate(self._documents()):
            found = True
            present.update(names)
            if place in revision.names:
                names = list(map(self.reader.spelled, revision.names[place]))
                document = replace(document, label=self._label(names))
            if place in revision.votes:
                self._note_dispute(document, revision.votes[place], names)
            if document.label and place not in revision.absorbed:
                yield document
        if not found and self._damage:
            raise self._damage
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
            is_table = bool(self.settings.text_columns) and format_suffix(path) in TABLE_SUFFIXES
            if not self.layout.lines and holds_rows(path):
                self._note(_LABELLED_BY_FOLDER if is_table else _WHOLE_TABLES)
            for document in read_file(path, self.settings, self.layout.lines, self.skipped.append, is_table=is_table):
                if isinstance(document.error, CutShortError):
                    self._note(document.error)
                elif document.error:
                    self.skipped.append(passed_over(document))
                elif not self.layout.lines or document.content.strip():
                    found = True
                    yield document, list(map(readable_name, folders)) if self.layout.level_separator else []
        if not found and place.is_dir():
            self.skipped.append(Skipped(readable_name(place), "folder without documents"))

    def _entries(self) -> Iterator[Entry]:
        for source, columns in self._tables:
            with source.open() as table:
                for document, row in table_documents(table, columns):
                    if isinstance(document.error, CutShortError):
                        self._note(document.error)
                    elif document.error:
                        raise document.error
                    else:
                        yield row_entry(
                            document, row, source.table, columns, source=self._merged.get(source.source, source.source)
                        )


def _text_hashes(sources: list[TableSource], columns: Columns) -> set[int]:
    return {hash(row_text(row, columns.text)) for source in sources for row in source.rows()}
