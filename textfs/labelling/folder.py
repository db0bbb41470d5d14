"""The answers, as plain files. Each change is on disk before it counts."""

import csv
import io
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from textfs.corpus import decode
from textfs.corpus.formats.header import unguarded
from textfs.errors import CorpusError, OutputError, SettingsError
from textfs.output.destinations import check_destinations
from textfs.output.tables import RowBatch, write_rows
from textfs.runtime.files import replacing, writing
from textfs.settings import MAX_DOCUMENT_BYTES

TRAIN, TEST = PARTS = "train", "test"
SEPARATOR = "|"
_COLUMNS = "id", "text", "label"


class Answer(NamedTuple):
    """A row. A person may have emptied its `labels`, or added `cells` in columns of their own."""

    part: str
    text: str
    labels: tuple[str, ...]
    cells: Mapping[str, str] = {}


class Notes(msgspec.Struct):
    """What the tables cannot hold. `renamed` has today's names for those that the command's options bring.

    `skipped` and `confirmed` hold digests of texts, since the next pile may give an id to another text.
    """

    classes: list[str] = []
    renamed: dict[str, str] = {}
    skipped: set[str] = set()
    confirmed: set[str] = set()


def unused_id(wanted: str, taken: Container[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}#{number}"
    return name


class Folder:
    """`answers` is by id, the oldest first. It is replaced and never changed, so another thread may read it."""

    def __init__(self, path: Path, sources: Iterable[Path]) -> None:
        self.model_path, self._notes_path = path / "model.textfs", path / ".notes.json"
        self._tables = {part: path / f"{part}.csv" for part in PARTS}
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
        check_destinations([*self._tables.values(), self.model_path], sources)
        if self.model_path.exists() and not self._tables[TRAIN].exists():
            raise OutputError(f"Labelling would write over {self.model_path}: move it, or choose another folder.")
        try:
            self.notes = msgspec.json.decode(self._notes_path.read_bytes(), type=Notes)
        except FileNotFoundError:
            self.notes = Notes()
        except msgspec.MsgspecError:
            raise CorpusError(f"{self._notes_path} is damaged: delete it, which loses no label.") from None
        self.answers: dict[str, Answer] = {}
        self._stamps = self._stamped()
        for part in self._stamps:
            for cells in _rows(self._tables[part]):
                name, text, label = (cells.pop(column, "") for column in _COLUMNS)
                labels = dict.fromkeys(filter(None, map(str.strip, label.split(SEPARATOR))))
                self.answers[unused_id(name or "added", self.answers)] = Answer(part, text, tuple(labels), cells)
        self._write(self.answers, self._tables.keys() - self._stamps)

    def _stamped(self) -> dict[str, tuple[int, int]]:
        found = {part: path.stat() for part, path in self._tables.items() if path.exists()}
        return {part: (facts.st_mtime_ns, facts.st_size) for part, facts in found.items()}

    def _write(self, answers: dict[str, Answer], parts: Iterable[str]) -> None:
        if self._stamped() != self._stamps:
            raise OutputError(
                f"Another program has changed the tables in {self.model_path.parent}, so this was not saved: "
                "start textfs label again, and it reads them."
            )
        for part in parts:
            rows = RowBatch(
                {"id": name, "text": each.text, "label": SEPARATOR.join(each.labels), **each.cells}
                for name, each in answers.items()
                if each.part == part
            )
            rows.examples = [dict.fromkeys(_COLUMNS)]
            write_rows([rows], "csv", self._tables[part], keep_edits=False)
        self.answers, self._stamps = answers, self._stamped()

    def note(self, **changes: object) -> None:
        notes = msgspec.structs.replace(self.notes, **changes)
        if notes != self.notes:
            with replacing(self._notes_path) as file:
                file.write(msgspec.json.encode(notes))
            self.notes = notes

    @property
    def classes(self) -> list[str]:
        used = (label for each in self.answers.values() for label in each.labels)
        return list(dict.fromkeys([*self.notes.classes, *used]))

    def add_classes(self, names: Iterable[str]) -> None:
        self.note(classes=list(dict.fromkeys([*self.classes, *map(_checked, names)])))

    def put(self, name: str, answer: Answer) -> None:
        """An answer with no labels takes its row away, unless a person has written in it."""
        self.add_classes(answer.labels)
        answers = self.answers | {name: answer}
        if not (answer.labels or any(answer.cells.values())):
            del answers[name]
        self._write(answers, [answer.part])

    def rename(self, old: str, new: str) -> None:
        """If there is a class `new` already, the two become one."""
        if old not in self.classes:
            raise SettingsError(f"There is no class {old!r}: choose one of those listed.")
        change = {old: _checked(new)}
        classes = list(changed(self.classes, change))
        answers = {name: each._replace(labels=changed(each.labels, change)) for name, each in self.answers.items()}
        self._write(answers, PARTS)
        earlier = {first: change.get(last, last) for first, last in self.notes.renamed.items()}
        self.note(classes=classes, renamed=change | earlier)


def changed(labels: Iterable[str], renamed: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(renamed.get(label, label) for label in labels))


def _checked(name: str) -> str:
    if not name or name != name.strip() or re.search("[|\0-\x1f\ud800-\udfff]", name):
        raise SettingsError(f"{name!r} cannot name a class: give some text with no | in it, and no space around it.")
    return name


def _rows(path: Path) -> Iterable[dict[str, str]]:
    """Excel may have saved it in another encoding, and with another delimiter."""
    content = decode(path.read_bytes())
    delimiter = max(",;\t", key=content.text.partition("\n")[0].count)
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DOCUMENT_BYTES))
    rows = csv.DictReader(io.StringIO(content.text, newline=""), delimiter=delimiter, restval="")
    columns = rows.fieldnames or []
    if content.damaged or not {"text", "label"} <= set(columns):
        raise CorpusError(
            f"{path} cannot be read as answers: save it as CSV in UTF-8, with columns id, text and label."
        )
    for row in rows:
        if None in row or len(set(columns)) < len(columns):
            raise CorpusError(f"{path}, line {rows.line_num}, would lose a cell: give each column a name of its own.")
        if any(row.values()):
            yield {column: unguarded(cell) for column, cell in row.items()}
