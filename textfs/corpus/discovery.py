"""What a corpus on disk is made of: class folders, files of lines, tables, and a training part beside a test part."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, filterfalse, islice
from pathlib import Path

from textfs.corpus.columns import (
    ColumnError,
    GuessesError,
    NoLabelError,
    answer_columns,
    choose_columns,
    is_error_list,
    sound_rows,
)
from textfs.corpus.document import Skipped
from textfs.corpus.folders import is_about, list_folder, unpacked, walk
from textfs.corpus.partitions import PARTITION, partition_of, with_cells
from textfs.corpus.reader import ROW_FLAGS, detect, files_in, is_shard, is_table_name
from textfs.corpus.source import CutShortError, Source, is_part, readable_name, require_present
from textfs.corpus.splits import (
    bare_name,
    class_names,
    find_roles,
    is_held_out,
    role_of,
    sole_role,
    split_name,
)
from textfs.corpus.table import BY_NAME, LABEL_NAMES, Table, matching, plain_name
from textfs.errors import CorpusError, TextfsError, listing
from textfs.runtime.compression import compression_of
from textfs.settings import Layout, ReadSettings

_EXAMPLE = re.compile(r"example|sample|demo|submi|predict|示例|样例|範例", re.IGNORECASE)
_UNNAMED_SHEET = re.compile(r"(?:sheet|工作表) ?\d*", re.IGNORECASE)
_WORD_LIST = re.compile(
    r"stop[ _-]?(?:word|list)|user[ _-]?(?:dict|word)|停[用止]?[词詞]|(?:用户|自定义)词"
    r"|\A(?:stop|dict|vocab|keywords|class|classes|labels)\.",
    re.IGNORECASE,
)
_NOT_IN_CORPUS = "not part of the corpus"


@dataclass
class ClassPath:
    """A folder, or a file of lines or rows, whose documents all have one label. `rank` is as that of a `Table`."""

    name: str
    path: Path
    rank: int


class Contents:
    """The `tables` and `classes` of a corpus, the `layout` of its first table, and what was `left_out`."""

    def __init__(self, name: str, settings: ReadSettings) -> None:
        self.name, self.path, self.settings = name, Path(name), settings
        self.tables: list[Table] = []
        self.classes: list[ClassPath] = []
        self.notes: list[str] = []
        self.left_out: list[Skipped] = []
        self.damage: CutShortError | None = None
        self.test_parts: list[list[Path]] = []
        self.below_classes = False  # if the parts are as in CLASS/train and CLASS/test
        like, typed = settings.like, re.sub(r"(?:\\r)?\\n", "\n", settings.label_separator or "").replace("\\t", "\t")
        self.layout = Layout(
            lines=settings.lines or like.lines,
            label_names=settings.label_names or like.label_names,
            classes=settings.classes or (),
            encoding=settings.encoding,
            label_sets=like.label_sets,
            label_separator=typed or like.label_separator,
            level_separator=settings.level_separator or like.level_separator,
        )

    def note(self, news: str | CutShortError) -> None:
        if str(news) not in self.notes:
            self.notes.append(str(news))
        if isinstance(news, CutShortError):
            self.damage = news

    def add_table(self, table: Table) -> None:
        """One whose columns have been chosen."""

        def shown(columns: Iterable[str]) -> list[str]:
            return [f"column {repr(each) if table.named else table.columns.index(each) + 1}" for each in columns]

        labels = "the name of each file or sheet" if BY_NAME in table.labels else ", ".join(shown(table.labels))
        header = "" if table.named else " (no header)"
        self.note(f"Text is read from {' and '.join(shown(table.texts))} and labels from {labels}{header}.")
        if not self.tables:
            self.layout = replace(
                self.layout,
                columns=tuple(table.columns),
                text_columns=table.texts,
                label_columns=table.labels,
                named=table.named,
                delimiter=table.delimiter,
            )
        self.tables.append(table)


class PathContents(Contents):
    """Unless all are the files of one source, each of the `paths` is a source, and corrects those before it.

    With `training_part`, a folder may hold a test part too.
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
        given = list(map(readable_name, paths))
        super().__init__(listing(given, 3), settings)
        self.path, self._training_part, self._is_several = paths[0], training_part, len(paths) > 1
        self._given = paths
        self._found: list[Table] = []
        self._unused: list[str] = []
        for rank, path in enumerate(paths):
            self._rank = 0 if is_one_source else rank
            if below_classes:
                self._add_class(path.parent.name, path)
            else:
                self._add(unpacked(path))
        self._choose_tables()
        if len(self.tables) > 1:
            self.notes.insert(0, f"The tables are {listing([table.name for table in self.tables])}.")
        if self._unused:
            self.note(f"Not used: {listing(self._unused)}.")
        names = [each.name for each in self.classes]
        parents = [readable_name(each.path.absolute().parent.name) for each in self.classes]
        if all(map(sole_role, names)) and len(set(parents)) > 1:  # the user gave CLASS/train for each class
            names = parents
        for each, name in zip(self.classes, class_names(names), strict=True):
            each.name = name
        # Paths that are each named after their class are together one source: the first of them.
        titled: list[Table | ClassPath] = [each for each in self.classes if each.path in paths]
        titled += [table for table in self.tables if BY_NAME in table.labels and table.name in given]
        for part in titled:
            part.rank = titled[0].rank

    def _skip(self, path: Path | str, reason: str, *, is_told: bool = False) -> None:
        self.left_out.append(Skipped(readable_name(path), reason))
        if is_told:
            self._unused.append(f"{Path(readable_name(path)).name} ({reason})")

    def _add_class(self, name: str, path: Path) -> None:
        if not self._skips_list(name, path):
            self.classes.append(ClassPath(readable_name(name), path, self._rank))

    def _skips_list(self, name: str, path: Path | str) -> bool:
        """Leave out what is named as a list of words, and say whether it is."""
        is_list = bool(_WORD_LIST.search(Path(readable_name(path)).name)) and name not in self.layout.classes
        if is_list:
            self._skip(path, "a list of words; if it is a class, list it in --classes", is_told=True)
        return is_list

    def _tables_in(self, path: Path) -> list[Table]:
        return [with_cells(table, partition_of(path, self._given)) for table in _detected(path, self.settings)]

    def _has_own_labels(self, place: Path) -> bool:
        """Whether the tables at `place` name their label column, so that the folders above them are no classes."""
        settings = self.settings
        try:
            paths = list(islice(walk(place), 5)) if place.is_dir() else [place]
            if self._is_partitioned(place):
                return any(map(is_table_name, paths))
            if settings.text_columns and not settings.label_columns:  # which asks for rows labelled by their folder
                return False
            for path in filter(holds_rows, paths):
                table = self._tables_in(path)[0]
                choose_columns(table, settings)
                return not table.is_label_guessed
        except CorpusError as error:
            return isinstance(error, GuessesError)
        return False

    def _is_partitioned(self, place: Path) -> bool:
        """Whether it is a folder NAME=VALUE, or such a folder labels its first file."""
        with suppress(CorpusError):
            return bool(PARTITION.fullmatch(place.name) or self._label_folders(next(walk(place), place)))
        return False

    def _label_folders(self, path: Path) -> list[str]:
        """The label that a folder such as label=VALUE gives to a file below it, if one does."""
        cells, settings = partition_of(path, self._given), self.settings
        flagged = list(map(plain_name, settings.label_columns or settings.like.label_columns))
        return [cells[name] for name in matching(cells, [flagged, *LABEL_NAMES])]

    def _add(self, path: Path, is_optional: bool = False) -> None:
        require_present(path)
        if path.is_dir():
            self._add_folder(path)
        elif self.layout.lines and not is_table_name(path):
            self._add_class(bare_name(path), path)
        else:
            try:
                tables = self._tables_in(path)
                self._found += [replace(table, rank=self._rank, is_optional=is_optional) for table in tables]
            except CutShortError as error:
                self.note(error)
            except CorpusError:
                if not is_optional:
                    raise
                self._skip(path, "not a table", is_told=True)

    def _add_folder(self, folder: Path) -> None:
        entries = dict(list_folder(folder, self.left_out.append))
        trains, tests = find_roles(folder, self.layout.lines)
        used = subfolders = list(filter(entries.get, entries))
        if trains or tests:
            self._add_parts(folder, trains, tests)
            used = [folder / path.relative_to(folder).parts[0] for path in chain(trains, *tests)]
        elif subfolders and self._add_shards(folder, subfolders):
            return
        elif subfolders and all(map(self._is_partitioned, subfolders)):
            for path in chain(*(walk(each, self.left_out.append) for each in subfolders)):
                self._add_partitioned(path)
        elif subfolders:
            roles = list(filter(role_of, subfolders))
            for path in subfolders:
                is_apart = roles == [path] and len(subfolders) > 2 and is_held_out(path.name)
                if is_apart and path.name not in self.layout.classes:
                    self._skip(path, "not a class")
                    self.note(f"The folder {path.name} is not taken for a class. If it is one, list it in --classes.")
                else:
                    self._add_class(path.name, path)
        elif self._is_several:
            self._add_class(folder.resolve().name, folder)
            return
        elif self.layout.lines:
            used = list(filterfalse(is_about, entries))
            for path in used:
                self._add_class(bare_name(path), path)
        else:
            raise CorpusError(
                f"{readable_name(folder)} holds no class folders or tables. If each file is a class with a document "
                "a line, add --lines. Otherwise put each class's files in a folder named after it, or pass table files."
            )
        for path in sorted(entries.keys() - used):
            self._skip(path, _NOT_IN_CORPUS if trains else "not in a class folder", is_told=bool(trains))

    def _add_partitioned(self, path: Path) -> None:
        """A document, or a file of lines, below folders that are columns."""
        labels = self._label_folders(path)
        if len(labels) != 1:
            raise ColumnError(f"Cannot tell which folder of {readable_name(path)} is its label: give --label-column.")
        if is_part(path.name.partition(".")[0]) and not self.layout.lines:
            raise ColumnError(f"{readable_name(path)} would be one document: if each line is one, add --lines.")
        self._add_class(labels[0], path)

    def _add_shards(self, folder: Path, subfolders: list[Path]) -> bool:
        """Labelled tables, if the subfolders only sort them, as by day."""
        if self.layout.lines or not self._has_own_labels(subfolders[0]):
            return False
        skipped: list[Skipped] = []
        paths, are_shards = files_in(folder, skipped.append)
        has_parts = any(role_of(Path(name)) for path in paths for name in path.relative_to(folder).parts)
        if not are_shards or (has_parts and len(subfolders) > 1):
            return False
        self.left_out += [each for each in skipped if each not in self.left_out]
        if has_parts:  # data/train-00000.parquet, as on the Hugging Face hub
            self._add(subfolders[0])
        for path in paths:
            if not has_parts:
                self._add(path, is_optional=not is_shard(path))
            elif path.parent == folder:
                self._skip(path, _NOT_IN_CORPUS)
        return True

    def _add_parts(self, folder: Path, trains: list[Path], tests: list[list[Path]]) -> None:
        if not trains and len(tests) == 1:
            trains, tests = tests[0], []
        if tests and not (trains and self._training_part):
            train, test = (" ".join(map(readable_name, part)) for part in (filter(role_of, trains), tests[0]))
            example = f"{train} to train on or {test} to test on" if train else f"{test} to test on"
            names = listing([str(each.relative_to(folder)) for each in chain(trains, *tests)])
            raise CorpusError(
                f"{readable_name(folder)} holds several corpora ({names}), not classes: pass one, such as {example}."
            )
        self.test_parts += tests
        self._is_several |= len(trains) > 1
        if not self._is_several:
            self.path, self.name = trains[0], readable_name(trains[0])
        are_tables = trains[0].parent != folder and self._has_own_labels(trains[0])
        as_rows = self.layout.lines or self.settings.text_columns or not all(map(role_of, trains))
        for path in trains:
            if path.parent == folder or are_tables:
                self._add(path, is_optional=bool(role_of(trains[0])) and not (are_tables or role_of(path)))
            elif path.is_file() and not as_rows:
                raise ColumnError(f"{readable_name(path)} would be one document: {ROW_FLAGS}.")
            else:
                self.below_classes = True
                self._add_class(path.parent.name, path)

    def _choose_tables(self) -> None:
        settings, found = self.settings, self._found
        # A column of checked labels that was added to the answers of classify is not sought in the other tables.
        answers = (each.columns for each in found if answer_columns(each))
        checked = set(settings.label_columns).intersection(chain(*answers))
        for table, title in zip(found, class_names([table.title for table in found]), strict=True):
            is_test_sheet = table.name.endswith(f":{table.title}") and is_held_out(table.title)
            # Unless names are known to be labels, train_1 and train_2 are batches.
            if not re.search(r"\d", title) or BY_NAME in settings.label_columns + settings.like.label_columns:
                table.title = title
            try:
                if is_test_sheet and self._training_part:
                    self._skip(table.name, "a test sheet, which --test takes as a file of its own")
                elif any(sound_rows(table)):
                    is_flagged = not checked or checked.intersection(table.columns)
                    self._choose_table(table, settings if is_flagged else replace(settings, label_column=None))
                elif len(found) > 1 or self.classes:
                    self._skip(table.name, "no rows", is_told=bool(compression_of(table.name)))
            except CorpusError as error:
                if not table.is_optional:
                    raise
                cause = "written by classify" if isinstance(error, GuessesError) else "other columns"
                self._skip(table.name, cause, is_told=True)

    def _choose_table(self, table: Table, settings: ReadSettings) -> None:
        """A later table is read like the first."""
        like = self.layout if self.tables else settings.like
        # A table with a label column may correct a table for each class, which have none.
        titled = [each for each in self.tables if BY_NAME in each.labels and each.rank < table.rank]
        labelled = [each for each in (*titled, table) if matching(each.columns, LABEL_NAMES[:1])]
        corrects = len(titled) > 1 and labelled == [table]
        if corrects:
            settings, like = replace(settings, label_column=None), replace(like, label_columns=())
        _choose_label(table, replace(settings, like=like), len(self._found) > 1)
        if BY_NAME in table.labels and self._skips_list(table.title, table.name):
            return
        reason = self._why_unused(table) if table.is_optional else None
        if reason:
            self._skip(table.name, reason, is_told=True)
            return
        is_unlike = (BY_NAME in table.labels) != (BY_NAME in self.layout.label_columns)
        if self.tables and is_unlike and not (corrects or table.is_reviewed):
            raise ColumnError(
                f"Only one of {self.tables[0].name} and {table.name} has a label column: add it to the other."
            )
        self.add_table(table)

    def _why_unused(self, table: Table) -> str | None:
        """Why a table that lies beside the named parts is not trained on, if it is not."""
        if (table.texts, table.labels) != (self.layout.text_columns, self.layout.label_columns):
            return "other columns"

        def texts(tables: list[Table]) -> set[int]:
            return {hash(table.text_of(row)) for each in tables for row in sound_rows(each)}

        own = texts([table])
        for path in chain(*self.test_parts):
            with suppress(CorpusError):
                tested = texts(self._tables_in(path))
                if 2 * len(own & tested) > min(len(own), len(tested)):
                    return f"it copies documents of {path.name}"
        return "named as an example" if _EXAMPLE.search(table.title) else None


def _detected(path: Path, settings: ReadSettings) -> list[Table]:
    """The flags are for the user's own files, and not for one that `--errors` wrote."""
    if (settings.encoding or settings.delimiter or settings.no_header) and path.is_file():
        with suppress(TextfsError):
            tables = detect(Source(path), ReadSettings())
            if is_error_list(tables[0]):
                return tables
    return detect(Source(path, settings.encoding), settings)


def holds_rows(path: Path) -> bool:
    """By its name. A plain .json file among documents is most often one of them."""
    return is_table_name(path) and path.suffix.lower() != ".json"


def _choose_label(table: Table, settings: ReadSettings, is_one_of_several: bool) -> None:
    """Where one of several tables has no label column, its name is the label."""
    is_titled = is_one_of_several and not split_name(table.title)[0] and not _UNNAMED_SHEET.fullmatch(table.title)
    try:
        choose_columns(table, settings)
    except NoLabelError as error:
        if not is_titled:
            raise
        if table.delimiter and not is_table_name(table.name):
            raise ColumnError(f"{error} If each file is a class with a document a line, add --lines.") from None
        choose_columns(table, replace(settings, label_column=BY_NAME))
    if (is_titled or (is_one_of_several and settings.like.columns)) and table.is_label_guessed and table.named:
        raise ColumnError(
            f"The label of {table.name} could be its column {table.labels[0]!r} or its name: "
            f"give that column as --label-column, or --label-column {BY_NAME}."
        )
