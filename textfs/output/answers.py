"""What `classify` returns, which of it `--only` keeps, and its rows in each format."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from textfs.corpus import Document
from textfs.corpus.table import Shown
from textfs.errors import SettingsError, listing, warn
from textfs.model.model import Model
from textfs.model.prediction import Prediction, best_words
from textfs.output.tables import RowBatch
from textfs.runtime.display import Block, Result, Table, table_of
from textfs.settings import AnswerSettings
from textfs.text.batches import ReadSummary

_DECIMALS = 4
_SNIPPET = 30
_SHOWN_ROWS = 20
_OWN_TYPES = {"label": "string", "score": "double"}  # stated, since a shard may have no value to tell them by

Answered = list[tuple[Document, Prediction]]


@dataclass
class Sieve:
    """Keeps the answers with one of `labels`. A row counts under each of its own, or under its reason in brackets."""

    labels: tuple[str, ...]
    kept: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)

    def sift(self, batch: Answered) -> Answered:
        wanted, passed = set(self.labels), []
        for document, prediction in batch:
            names = prediction.answer if prediction.labels else [prediction.label or f"({prediction.reason})"]
            counts = self.dropped
            if not wanted.isdisjoint(names):
                counts = self.kept
                passed.append((document, prediction))
            for name in names:
                counts[name] += 1
        return passed

    def blocks(self) -> Iterator[Block]:
        names = sorted(self.kept | self.dropped, key=lambda name: (-self.kept[name], -self.dropped[name], name))
        rows = [(name, f"{self.kept[name]:,}", f"{self.dropped[name]:,}") for name in names]
        yield Table(["class", "kept", "dropped"], rows)


def sieve_for(model: Model, only: Iterable[object] | None) -> Sieve | None:
    """Where labels have levels, a parent stands for all that is below it."""
    if only is None:
        return None
    known = sorted(set(model.labels).union(*(level.names for level in model.levels)))
    named = list(map(str, only))
    for name in named or [""]:
        if name not in known:
            raise SettingsError(f"The model has no class {name!r}: give --only for each of {listing(known, 50)}.")
    parents = tuple(f"{name}{model.layout.level_separator}" for name in named if model.levels)
    return Sieve(tuple(name for name in known if name in named or name.startswith(parents)))


@dataclass(repr=False, eq=False)
class Answers(Result, Sequence[Prediction]):
    """A prediction for each of `documents`, in order. `unreadable` counts those that could not be read.

    With `only`, they are those that the `sieve` let through. `input_fields` names the cells of all the rows so far,
    and the `example` gives the columns of an output that has no rows. Both count dropped rows too.
    """

    wanted: AnswerSettings
    frame_index: Any = None
    documents: list[Document] = field(default_factory=list)
    predictions: list[Prediction] = field(default_factory=list)
    reading: ReadSummary = field(default_factory=ReadSummary)
    unreadable: int = 0
    separator: str = "|"
    has_rules: bool = False
    sieve: Sieve | None = None
    is_sharded: bool = False
    input_fields: frozenset[str] = frozenset()
    example: tuple[Document, Prediction] | None = None

    def __len__(self) -> int:
        return len(self.predictions)

    def __getitem__(self, place: Any) -> Any:
        return self.predictions[place]

    @property
    def labels(self) -> list[Any]:
        return [prediction.answer for prediction in self.predictions]

    def records(self, format: str = "csv", count: int | None = None) -> list[dict[str, Any]]:
        return AnswerRows(self, format).rows(list(zip(self.documents[:count], self.predictions, strict=False)))

    def to_frame(self, library: str = "pandas") -> Any:
        """The rows of `classify -o FILE.csv`. A pandas input's index is kept, so that columns can be assigned back."""
        frame = super().to_frame(library)
        if library == "pandas" and self.frame_index is not None:
            frame.index = self.frame_index[[int(document.id) for document in self.documents]]
        return frame

    def blocks(self) -> Iterator[Block]:
        rows = self.records("table", _SHOWN_ROWS)
        if rows:
            yield table_of(rows)
        if not 0 < len(self) <= _SHOWN_ROWS:
            yield f"{len(self):,} answers in all."
        if self.sieve:
            yield from self.sieve.blocks()


class AnswerRows:
    """Makes the rows of one output. That of an unreadable document has the columns of the first readable one.

    Our names give way to the input's, except in JSON Lines that is not sifted. `is_mixed` tells that a field of the
    input came late, after rows that have our value under its name.
    """

    def __init__(self, answers: Answers, format: str) -> None:
        self._answers, self._format = answers, format
        self._is_sifted_json = format == "jsonl" and bool(answers.is_sharded or answers.sieve)
        self._ours: set[str] = set()
        self.is_mixed = False

    def batch(self, answered: Answered) -> RowBatch:
        rows = RowBatch(self.rows(answered))
        if not answered and self._answers.example:
            answered = [self._answers.example]
            rows.examples = self.rows(answered)
        if self._format == "parquet":
            origins = {id(document.origin): document.origin for document, _ in answered if not document.error}
            rows.types = [self._joined(origin.types if origin else {}, _OWN_TYPES) for origin in origins.values()]
        if self._is_sifted_json:
            self._note_late_fields(rows)
        return rows

    def rows(self, answered: Answered) -> list[dict[str, Any]]:
        make = {"jsonl": self._json_row, "table": self._printed_row}.get(self._format, self._table_row)
        return [make(*answer) for answer in answered]

    def _note_late_fields(self, rows: RowBatch) -> None:
        late = self._ours & self._answers.input_fields
        self._ours = self._ours.union(*rows) - self._answers.input_fields
        self.is_mixed |= bool(late)
        if late and not self._answers.is_sharded:  # a shard is written again, but a stream cannot be
            message = (
                f"The input's field {min(late)!r} is not in its first rows, so there that name holds textfs's value: "
                "give -o a folder to have the same names in every row."
            )
            warn(message)

    def _json_row(self, document: Document, prediction: Prediction) -> dict[str, Any]:
        ours, theirs = json_answer(document.id, prediction, self._answers.wanted), self._input_cells(document)
        if self._is_sifted_json:
            return self._joined(theirs, ours)
        for name, cell in theirs.items():
            ours[_free(name, "input_", ours.keys() | theirs) if name in ours else name] = cell
        return ours

    def _table_row(self, document: Document, prediction: Prediction) -> dict[str, Any]:
        answer = {"label": self._label(prediction), "score": _rounded(prediction.score)}
        details = self._details(prediction)
        if document.row is not None:
            return self._joined(self._input_cells(document), answer | details)
        if document.error and self._answers.example and self._answers.example[0].row:
            return self._joined(dict.fromkeys(self._answers.example[0].row), answer | details)
        return {"id": document.id, **answer, "matched": prediction.matched, **details}

    def _printed_row(self, document: Document, prediction: Prediction) -> dict[str, Any]:
        details = self._details(prediction)
        if self._answers.wanted.explain:  # a terminal has no room for the terms as well
            details["explanation"] = "; ".join(filter(None, [details.pop("words"), _listed(prediction.neighbors)]))
        snippet = f" {document.content[:_SNIPPET]}" if isinstance(document.content, str) else ""
        return {
            "label": self._label(prediction),
            "score": None if prediction.score is None else f"{_rounded(prediction.score):.3f}",
            "matched": prediction.matched,
            "document": document.id + snippet,
            **details,
        }

    def _label(self, prediction: Prediction) -> str | None:
        return self._answers.separator.join(prediction.answer) if prediction.labels else prediction.label

    def _details(self, prediction: Prediction) -> dict[str, str]:
        """What a table has besides the label and its score, with a list in one cell."""
        wanted, cells = self._answers.wanted, {}
        if wanted.top:
            cells["top"] = _listed(prediction.top)
        if wanted.explain:
            cells["explanation"] = _listed(prediction.terms or prediction.neighbors)
            if any(prediction.label_terms):
                cells["explanation"] = _by_label(prediction, prediction.label_terms)
        cells["reason"] = prediction.reason or ""
        if wanted.min_familiarity:
            cells["familiarity"] = "" if prediction.familiarity is None else f"{prediction.familiarity:.3f}"
        if wanted.explain:
            cells["words"] = _listed(best_words(prediction.words))
            if prediction.labels:
                cells["words"] = _by_label(prediction, map(best_words, prediction.label_words))
        if self._answers.has_rules:
            cells["rule"] = prediction.rule or ""
        return cells

    def _input_cells(self, document: Document) -> Mapping[str, Any]:
        cells = document.row or {}
        if document.origin and document.origin.format == "xlsx" != self._format:
            return {name: _sheet_value(cell, self._format) for name, cell in cells.items()}
        return cells

    def _joined(self, theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
        taken = self._answers.input_fields
        return {**theirs, **{_free(name, "predicted_", taken): value for name, value in ours.items()}}


def json_answer(id: str, prediction: Prediction, wanted: AnswerSettings) -> dict[str, Any]:
    """The keys of `classify --format jsonl`, and of the server."""
    answer: dict[str, Any] = {
        "id": id,
        "label": prediction.label,
        "score": _rounded(prediction.score),
        "matched": prediction.matched,
        "familiarity": _rounded(prediction.familiarity),
    }
    if prediction.reason:
        answer["reason"] = prediction.reason
    if wanted.top:
        answer["top"] = _objects(prediction.top)
    if wanted.explain:
        answer["explanation"] = _objects(prediction.terms or prediction.neighbors)
    if prediction.labels is not None:
        answer["labels"] = _objects(prediction.labels)
        for label, terms, words in zip(answer["labels"], prediction.label_terms, prediction.label_words, strict=False):
            label.update(explanation=_objects(terms or prediction.neighbors), words=_objects(words))
    if wanted.explain:
        answer["words"] = _objects(prediction.words)
    if prediction.rule:
        answer["rule"] = prediction.rule
    return answer


def _sheet_value(cell: Any, format: str) -> Any:
    """Parquet has dates, and one type to a column, so there an empty cell is no text."""
    if not isinstance(cell, Shown):
        return None if cell == "" and format == "parquet" else cell
    return cell.value if format == "parquet" and isinstance(cell.value, date | time | timedelta) else cell.plain


def _free(name: str, prefix: str, taken: Collection[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def _rounded(value: Any) -> Any:
    return round(value, _DECIMALS) if isinstance(value, float) else value


def _objects(items: Iterable[NamedTuple]) -> list[dict[str, Any]]:
    return [{key: _rounded(value) for key, value in item._asdict().items()} for item in items]


def _listed(items: Iterable[tuple[Any, ...]]) -> str:
    """Each item is some names, and then a number."""
    return "; ".join(f"{' '.join(names)} {number:.3f}" for *names, number in items)


def _by_label(prediction: Prediction, lists: Iterable[Iterable[tuple[Any, ...]]]) -> str:
    return " | ".join(f"{label}: {_listed(items)}" for label, items in zip(prediction.answer, lists, strict=True))
