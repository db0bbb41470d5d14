"""Labelled documents from any origin: tables on disk or in memory, class folders, and files of lines."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from operator import attrgetter
from pathlib import Path

from textfs.corpus.cells import (
    SINGLE_CLASSES,
    Answer,
    LabelReader,
    clear_separator,
    count_names,
    flags_in,
    joined_names,
    vector_width,
)
from textfs.corpus.discovery import Contents, holds_rows
from textfs.corpus.document import Disagreement, Document, Skipped, as_set
from textfs.corpus.folders import walk
from textfs.corpus.label_names import names_by_number
from textfs.corpus.reader import is_table_name, passed_over, read_file
from textfs.corpus.source import CutShortError, decode, readable_name
from textfs.corpus.table import Row, Table, field_of
from textfs.corpus.votes import (
    Claim,
    Mark,
    Verdicts,
    Votes,
    annotations_of,
    are_one_per_class,
    is_cancelled,
    join_rows,
    places_of,
    revise,
    text_key,
    votes_in,
)
from textfs.errors import CorpusError, listing

_MOST_LISTED = 50
_SAMPLE = 400
_LONGEST_SAMPLED = 200_000
_SEARCHED_ROWS = 5000  # of a plain table, for a cell that is more than a name
_LABELLED_BY_FOLDER = (
    "The rows of a table in a class folder get the folder's name, unless --label-column names a column."
)
_WHOLE_TABLES = (
    "A table in a class folder is not read as rows. For that, add --text-column, "
    "and --label-column if the folder's name is not their label."
)

Labelled = tuple[Document, Sequence[str], int]
"""A document, all its labels, and the rank of its source."""


class Corpus:
    """Labelled documents in a stable order, read anew by each iteration.

    An iteration also fills `skipped`, `disagreements`, the `sizes` of the classes, an even `sample`, and the number of
    `corrections` that later sources made. `unlabelled` counts the rows that were seen to have no label.
    """

    def __init__(self, contents: Contents) -> None:
        self.contents, self.settings, self.layout = contents, contents.settings, contents.layout
        self.path, self.name, self.notes = contents.path, contents.name, contents.notes
        self.skipped: list[Skipped] = []
        self.disagreements: list[Disagreement] = []
        self.documents = self.corrections = 0
        self.sizes: Counter[str] = Counter()
        self.sample: list[Document] = []
        self._names = names_by_number(self.layout.label_names)
        self._wanted = set(self.layout.classes)
        self._tables = contents.tables
        self._classes = contents.classes
        self._class_names = [self._named(each.name) for each in self._classes]
        self._reviewed = {table.rank for table in self._tables if table.is_reviewed}
        self._find_labels(self._marks())
        self._has_sources = len(set(map(attrgetter("rank"), [*self._tables, *self._classes]))) > 1
        if self._classes and not self._tables:
            self._require_classes(self._class_names)

    def __iter__(self) -> Iterator[Document]:
        self.sizes, self.sample, stride = Counter(), [], 1
        for number, document in enumerate(self._read()):
            for label in document.labels:
                self.sizes[label] += 1
            self.documents = number + 1
            if number % stride == 0 and len(document.content) < _LONGEST_SAMPLED:
                self.sample.append(document)
                if len(self.sample) == _SAMPLE:
                    self.sample, stride = self.sample[::2], 2 * stride
            yield document

    def labels(self) -> Iterator[str]:
        """Every label at least once, with as little reading as will do."""
        if self._classes and not (self._tables or self.layout.label_sets or self.layout.level_separator):
            return filter(self._is_wanted, map(self.reader.spelled, self._class_names))
        return (name for document in self._read() for name in document.labels)

    def _marks(self) -> list[Mark]:
        """Of all rows, or of the first ones of a plain table in which nothing joins labels or rows."""
        marks: list[Mark] = []
        kinds: dict[Votes, Votes] = {}  # so that equal votes are held once
        is_plain = len(self._tables) == 1 and self.layout.delimiter and not self.layout.label_separator
        for document, row, table, votes in self._rows():
            ids = tuple([hash(table.as_text(field_of(row.cells, column))) for column in table.ids])
            marks.append(Mark(hash(document.content.strip()), ids, table, kinds.setdefault(votes, votes)))
            if len(marks) == _SEARCHED_ROWS and is_plain and not (ids or table.annotators or table.labels[1:]):
                cells = [answer for ((_, answer),) in kinds]
                are_names = all(len(items) < 2 for (items,) in cells)
                if are_names and not joined_names(count_names(cells), self.layout.level_separator):
                    break
        return marks

    def _find_labels(self, marks: list[Mark]) -> None:
        """Find how the cells spell labels, which rows are one document, and whether a document may have several."""
        if not (self._classes or self._reviewed) and are_one_per_class(marks):
            for table in self._tables:
                table.rank = 0
        layout, may_be_sets = self.layout, not self.settings.is_test
        columns = self._tables[0].labels if self._tables else ()
        # A later source may spell labels out, even if the first has vectors.
        with_flags = {table.rank for table, votes in {mark[2:] for mark in marks} if flags_in(votes[0][1])}
        leading = with_flags.union(mark.table.rank for mark in marks[:1]) - self._reviewed
        own: list[Answer] = []
        later: list[Answer] = []
        for mark in marks:
            (own if mark.table.rank in leading else later).extend([answer for _, answer in mark.votes])
        width = vector_width(Counter(own), len(columns))
        positions = columns if len(columns) > 1 else list(map(str, range(width)))
        self._vector_ranks = leading if width else set()
        if width and len(columns) < 2:
            named = "--label-names" if self._names else "its position from 0, unless --label-names names them"
            self.notes.append(f"Labels are vectors of 0 and 1, and each is named by {named}.")
        own_names, later_names = count_names(own) + Counter(self._class_names), count_names(later)
        separator = layout.label_separator
        if may_be_sets and not (separator or width):
            separator = clear_separator(own_names + later_names, layout.level_separator)
            if separator:
                self.notes.append(
                    f"Labels are joined by {separator!r}. "
                    f"If a cell is one class, add --label-separator {SINGLE_CLASSES}."
                )
        self.reader = reader = LabelReader({*own, *later}, positions, separator, layout.level_separator, self._named)
        sizes = self._join(marks)
        # The flags promise sets, unless all that they join is a path and its parents, or several annotators' votes.
        is_joined = reader.separator and not (reader.level_separator and set(sizes) == {1})
        is_promised = bool(width or is_joined or any(answer[1:] for answer in own))
        if may_be_sets:
            are_sets = layout.label_sets or is_promised or max(sizes, default=0) > 1
        else:
            are_sets = layout.label_sets or (is_promised and separator != self.settings.like.label_separator)
        self.unlabelled = 0 if are_sets else sizes[0]
        if are_sets:
            # Where sets came as lists or rows, the tables that we write join them with a bar.
            if not reader.separator and "|" in "".join(later_names) and "|" not in "".join(own_names):
                reader.separator = "|"
            separator = reader.separator
            self.notes.append("A document may have several labels, or none.")
        self.layout = replace(
            layout, label_sets=are_sets, label_separator=separator, level_separator=reader.level_separator
        )

    def _join(self, marks: list[Mark]) -> Counter[int]:
        """Join the rows of one document, within each source. Counts the documents by their number of labels."""
        self._joined: Verdicts = {}
        sizes = Counter[int]()
        for rank, places in places_of(mark.table.rank for mark in marks).items():
            read = cache(partial(self.reader, is_vector=rank in self._vector_ranks))
            verdicts = join_rows([marks[place] for place in places], read)
            self._joined |= {places[at]: verdict for at, verdict in verdicts.items()}
            sizes.update(len(read(marks[place].votes[0][1])) for place in places if place not in self._joined)
        joined = list(filter(None, self._joined.values()))
        sets = sum(len(each.ballots) == 1 < len(each.labels) for each in joined)
        if sets:
            self.notes.append(f"Documents in several rows, whose labels are joined into a set: {sets:,}.")
        self._note_votes(self._joined)
        return sizes + Counter(len(each.labels) for each in joined)

    def _note_votes(self, verdicts: Verdicts) -> None:
        voted = [each for each in verdicts.values() if each and len(each.ballots) > 1]
        if voted:
            self.notes.append(
                f"Documents with the votes of several annotators: {len(voted):,}. Disagreements: "
                f"{sum(each.is_disputed for each in voted):,}, of which ties: {sum(each.tied for each in voted):,}. "
                "The majority decides, and in a tie the later file, or else the first vote; `textfs audit` lists them."
            )

    @cached_property
    def _revised(self) -> Verdicts:
        """It takes a reading of its own, since the last source may correct the first document."""
        ids, claims = [], []
        for document, names, rank in self._labelled() if self._has_sources else ():
            content = document.content
            text = content if isinstance(content, str) else decode(content, self.settings.encoding).text
            claims.append(Claim(rank, text_key(text), tuple(sorted(names))))
            ids.append(document.id)
        verdicts, corrected = revise(claims, self._reviewed)
        self._note_votes(verdicts)
        self.corrections = len(corrected)
        if corrected:
            shown = listing([ids[place] for place in sorted(corrected)], 3)
            self.notes.append(f"Corrections by a later source: {self.corrections:,} ({shown}).")
        return verdicts

    def _read(self) -> Iterator[Document]:
        present, is_empty = set(self._class_names), True
        for document, names, _ in self._settled(self._revised, self._labelled()):
            is_empty = False
            present.update(names)
            wanted = list(filter(self._is_wanted, names)) if self._wanted else names
            # In a corpus of label sets, a document with no label is a negative example.
            label = as_set(wanted) if self.layout.label_sets else "".join(wanted)
            if label:
                yield Document(document.id, document.content, label, document.encoding, document.damaged)
        if is_empty:
            raise self.contents.damage or self._why_empty()
        self._require_classes(present)

    def _why_empty(self) -> CorpusError:
        causes = listing(list(dict.fromkeys(each.reason for each in self.skipped)), 3) or "it is empty"
        if self._classes:
            return CorpusError(f"The class folders of {self.name} hold no text files ({causes}): add documents.")
        return CorpusError(f"{self.name} has no rows to use ({causes}): give each row a text and one label.")

    def _settled(self, verdicts: Verdicts, labelled: Iterable[Labelled]) -> Iterator[Labelled]:
        for place, each in enumerate(labelled):
            if place not in verdicts:
                yield each
            elif verdict := verdicts[place]:
                document, _, rank = each
                names = list(map(self.reader.spelled, verdict.labels))
                if verdict.is_disputed:
                    cast = list(map("|".join, verdict.ballots))
                    self.disagreements.append(Disagreement(document.id, cast, "|".join(names), verdict.tied))
                yield document, names, rank

    def _labelled(self) -> Iterator[Labelled]:
        """As each source has them. Unwanted classes are read too, if another source may move a text out of one."""
        self.disagreements = []
        self.skipped = self.contents.left_out + [each for table in self._tables for each in table.left_out]
        for name, each in zip(self._class_names, self._classes, strict=True):
            if self._is_wanted(name) or self._has_sources:
                yield from self._class_documents(name, each.path, each.rank)
        read = cache(self.reader)
        rows = (
            (document, read(votes[0][1], table.rank in self._vector_ranks), table.rank)
            for document, _, table, votes in self._rows()
        )
        for document, names, rank in self._settled(self._joined, rows):
            if len(names) == 1 or self.layout.label_sets:
                yield document, names, rank
            else:
                self.skipped.append(Skipped(document.id, "several labels" if names else "no label"))

    def _class_documents(self, name: str, place: Path, rank: int) -> Iterator[Labelled]:
        """If labels have levels, the folders that lead to a document are those below its class."""
        layout, is_empty = self.layout, True
        for path in walk(place, self.skipped.append) if place.is_dir() else [place]:
            level = layout.level_separator
            label = level.join([name, *map(readable_name, path.relative_to(place).parts[:-1])]) if level else name
            names = self.reader(((label,),)) if layout.label_sets else [self.reader.spelled(label)]
            if name in self._wanted:
                self._wanted.update(names)
            is_table = ".mbox" in path.suffixes or (bool(self.settings.text_columns) and is_table_name(path))
            if not layout.lines and holds_rows(path):
                self.contents.note(_LABELLED_BY_FOLDER if is_table else _WHOLE_TABLES)
            for document in read_file(path, self.settings, layout.lines, self.skipped.append, is_table=is_table):
                if isinstance(document.error, CutShortError):
                    self.contents.note(document.error)
                elif document.error:
                    self.skipped.append(passed_over(document))
                elif not layout.lines or document.content.strip():
                    is_empty = False
                    yield document, names, rank
        if is_empty and place.is_dir():
            self.skipped.append(Skipped(readable_name(place), "folder without documents"))

    def _rows(self) -> Iterator[tuple[Document, Row, Table, Votes]]:
        """The rows that can be used. The others go to `skipped`."""
        for table in self._tables:
            for document, row in table.documents():
                if isinstance(document.error, CutShortError):
                    self.contents.note(document.error)
                    continue
                if document.error:
                    raise document.error
                votes = votes_in(row, table)
                fault = row.fault or _fault_of(document, row, table, votes)
                if fault:
                    self.skipped.append(Skipped(document.id, fault))
                else:
                    yield document, row, table, votes

    def _named(self, label: str) -> str:
        number = label.removesuffix(".0")
        if number not in self._names and self.settings.label_names and number.isdecimal():
            raise CorpusError(
                f"--label-names has no name for the label {label} of {self.name}: "
                "give a name a line, for the labels from 0, or on each line a number and its name."
            )
        return self._names.get(number, label)

    def _is_wanted(self, label: str) -> bool:
        return not self._wanted or label in self._wanted

    def _require_classes(self, present: Collection[str]) -> None:
        for label in self.layout.classes:
            if label not in present:
                listed = listing(sorted(map(repr, set(present))), _MOST_LISTED)
                raise CorpusError(f"{self.name} has no class {label!r}: choose --classes from {listed}.")


def _fault_of(document: Document, row: Row, table: Table, votes: Votes) -> str | None:
    if is_cancelled(row.cells, table.labels) or not votes:
        return "cancelled by its annotator" if votes or annotations_of(row) else "no label"
    if not document.content and table.lacks_text(row):
        return "no text column"
    return "damaged label" if row.damaged and "\ufffd" in str(votes) else None
