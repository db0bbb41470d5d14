"""Predictions as the rows of `classify`'s output."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from textfs.corpus import Document
from textfs.corpus.document import Origin
from textfs.corpus.formats.rows import Shown
from textfs.errors import TextfsWarning
from textfs.model.results import Prediction, Word, best_words
from textfs.report.rows import Batch
from textfs.report.sieve import Answered, Sieve, fields_of
from textfs.runtime.display import Block, Result, Table
from textfs.settings import AnswerSettings
from textfs.text.summary import ReadSummary

_DECIMALS = 4
_SNIPPET = 30
_SHOWN_ROWS = 20


@dataclass(repr=False, eq=False)
class Answers(Result, Sequence[Prediction]):
    """A prediction for each of `documents`, in order. `unreadable` counts those that could not be read.

    With `only`, they are those that the `sieve` let through, and it counts the `kept` and the `dropped`.
    An `example`, kept or not, gives the columns of an output that has no rows.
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
    example: tuple[Document, Prediction] | None = None

    def __len__(self) -> int:
        return len(self.predictions)

    def __getitem__(self, place: Any) -> Any:
        return self.predictions[place]

    @property
    def is_sifting(self) -> bool:
        return self.is_sharded or self.sieve is not None

    @property
    def labels(self) -> list[Any]:
        return [prediction.answer for prediction in self.predictions]

    def records(self) -> list[dict[str, Any]]:
        return self._rows("csv", len(self))

    def _rows(self, format: str, count: int) -> list[dict[str, Any]]:
        answered = list(zip(self.documents[:count], self.predictions, strict=False))
        return AnswerRows(self, format).rows(answered)

    def to_frame(self, library: str = "pandas") -> Any:
        """The rows of `classify -o FILE.csv`. A pandas input's index is kept, so that columns can be assigned back."""
        frame = super().to_frame(library)
        if library != "pandas" or self.frame_index is None:
            return frame
        return frame.set_axis(
            self.frame_index[[int(each.id) for each in self.documents] if self.sieve else slice(None)]
        )

    def blocks(self) -> Iterator[Block]:
        if rows := self._rows("table", _SHOWN_ROWS):
            yield Table(list(rows[0]), [["-" if cell is None else cell for cell in row.values()] for row in rows])
        if len(rows) != len(self) or not rows:
            yield f"{len(self):,} answers in all."
        yield from self.sieve.blocks() if self.sieve else ()


class AnswerRows:
    """Makes the rows of one output. That of an unreadable document has the columns of the rows around it.

    `taken` names the input's fields so far, which ours avoid in every row. `is_mixed` tells that one of those
    came late, after rows that have our value under its name.
    """

    def __init__(self, answers: Answers, format: str, taken: Collection[str] = ()) -> None:
        self._answers, self._format = answers, format
        self._columns: Collection[str] | None = None
        self._ours: set[str] = set()
        self.taken, self.is_mixed = set(taken), False

    def batch(self, answers: Answered) -> Batch:
        rows = Batch(self.rows(answers))
        if not answers and (example := self._answers.example):
            answers, rows.examples = [example], self.rows([example])
        if self._format == "parquet":
            tables = {id(document.origin): document for document, _ in answers if not document.error}
            rows.types = [_stated_types(document, self.taken) for document in tables.values()]
        return rows

    def rows(self, answers: Answered) -> list[dict[str, Any]]:
        if self._columns is None:
            self._columns = next((document.row for document, _ in answers if not document.error), None)
        self.taken |= fields_of(answers)
        if self._answers.sieve:
            self.taken |= self._answers.sieve.fields
        rows = [self._row(*answer) for answer in answers]
        if self._format == "jsonl" and self._answers.is_sifting:
            self._note_late_fields(rows)
        return rows

    def _note_late_fields(self, rows: list[dict[str, Any]]) -> None:
        late = self._ours & self.taken
        self._ours = self._ours.union(*rows) - self.taken
        self.is_mixed = self.is_mixed or bool(late)
        if late and not self._answers.is_sharded:  # a shard is written again, but a stream cannot be
            message = (
                f"The input's field {min(late)!r} is not in its first rows, so there that name holds textfs's value: "
                "give -o a folder to have the same names in every row."
            )
            warnings.warn(message, TextfsWarning, stacklevel=2)

    def _row(self, document: Document, prediction: Prediction) -> dict[str, Any]:
        if not document.error:
            self._columns = document.row
        elif document.row is None and self._columns is not None and self._format != "jsonl":
            document = replace(document, row=dict.fromkeys(self._columns))
        return answer_row(document, prediction, self._answers, self._format, self.taken)


def _stated_types(document: Document, taken: Collection[str]) -> dict[str, Any]:
    """Ours are stated too, since a shard may have no label or score to tell them by."""
    own = {"label": "string", "score": "double"}
    stated = (document.origin or Origin("")).types
    return _joined(stated, own, taken)


def _sheet_value(cell: Any, format: str) -> Any:
    """Parquet has dates, and one type to a column, so there an empty cell is no text."""
    if not isinstance(cell, Shown):
        return None if cell == "" and format == "parquet" else cell
    return cell.value if format == "parquet" and isinstance(cell.value, date | time | timedelta) else cell.plain


def answer_row(
    document: Document, prediction: Prediction, answers: Answers, format: str, taken: Collection[str] = ()
) -> dict[str, Any]:
    """Our names give way to the input's, which are `taken`. Only in JSON Lines that is not sifted are ours fixed."""
    wanted = answers.wanted
    lists: dict[str, Any] = {"top": prediction.top} if wanted.top else {}
    if wanted.explain:
        lists["explanation"] = prediction.terms or prediction.neighbors
    score = None if prediction.score is None else round(prediction.score, _DECIMALS)
    answer: dict[str, Any] = {"label": prediction.label, "score": score}
    cells = document.row or {}
    if document.origin and document.origin.format == "xlsx" != format:
        cells = {name: _sheet_value(cell, format) for name, cell in cells.items()}
    if format == "jsonl":
        answer = {"id": document.id, **answer, "matched": prediction.matched}
        answer["familiarity"] = None if prediction.familiarity is None else round(prediction.familiarity, _DECIMALS)
        answer |= {"reason": prediction.reason} if prediction.reason else {}
        answer |= {name: [_rounded(item) for item in items] for name, items in lists.items()}
        if prediction.labels is not None:
            answer["labels"] = list(map(_rounded, prediction.labels))
            for label, terms, words in zip(
                answer["labels"], prediction.label_terms, prediction.label_words, strict=False
            ):
                label["explanation"] = list(map(_rounded, terms or prediction.neighbors))
                label["words"] = list(map(_rounded, words))
        answer |= {"words": list(map(_rounded, prediction.words))} if wanted.explain else {}
        answer |= {"rule": prediction.rule} if prediction.rule else {}
        if answers.is_sifting:
            return _joined(cells, answer, taken)
        if not cells:
            return answer
        taken = {*answer, *cells}
        return answer | {_free(name, "input_", taken) if name in answer else name: cells[name] for name in cells}
    phrases = {name: "; ".join(map(_phrase, items)) for name, items in lists.items()} if lists else {}
    if prediction.labels:
        answer["label"] = answers.separator.join(prediction.answer)
        if any(prediction.label_terms):
            each = zip(prediction.answer, prediction.label_terms, strict=True)
            phrases["explanation"] = " | ".join(f"{label}: {'; '.join(map(_phrase, terms))}" for label, terms in each)
    phrases["reason"] = prediction.reason or ""
    if wanted.min_familiarity:
        phrases["familiarity"] = "" if prediction.familiarity is None else f"{prediction.familiarity:.3f}"
    if wanted.explain:
        phrases["words"] = _words(prediction.words)
        if prediction.labels:
            own = zip(prediction.answer, prediction.label_words, strict=True)
            phrases["words"] = " | ".join(f"{label}: {_words(words)}" for label, words in own)
    if answers.has_rules:
        phrases["rule"] = prediction.rule or ""
    if format == "table":
        if wanted.explain:  # a terminal has no room for the terms as well
            phrases["explanation"] = "; ".join(
                filter(None, [phrases.pop("words"), *map(_phrase, prediction.neighbors)])
            )
        answer["score"] = None if score is None else f"{score:.3f}"
        snippet = f" {document.content[:_SNIPPET]}" if isinstance(document.content, str) else ""
        return answer | {"matched": prediction.matched, "document": document.id + snippet} | phrases
    if document.row is None:
        return {"id": document.id, **answer, "matched": prediction.matched, **phrases}
    return _joined(cells, answer | phrases, taken)


def _joined(theirs: Mapping[str, Any], ours: Mapping[str, Any], taken: Collection[str]) -> dict[str, Any]:
    return {**theirs, **{_free(name, "predicted_", taken): value for name, value in ours.items()}}


def _free(name: str, prefix: str, taken: Collection[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def _rounded(item: NamedTuple) -> dict[str, Any]:
    return {
        key: round(value, _DECIMALS) if isinstance(value, float) else value for key, value in item._asdict().items()
    }


def _words(words: Sequence[Word]) -> str:
    return "; ".join(map(_phrase, best_words(words)))


def _phrase(item: tuple[Any, ...]) -> str:
    return " ".join(f"{value:.3f}" if isinstance(value, float) else value for value in item)
