"""Which column holds the text, and which the label."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from textfs.corpus.formats.rows import Row, Table, cell_text, field_of, is_number
from textfs.corpus.labels.annotations import ANNOTATION_PATH, questions_in
from textfs.corpus.labels.column_names import LABEL_NAMES, TEXT_NAMES, Vocabulary, annotators, ids, matching, resembling
from textfs.corpus.labels.own_tables import ERROR_COLUMNS, answer_columns, guessed_columns, is_error_list
from textfs.errors import CorpusError, listing
from textfs.settings import ReadSettings

BY_NAME = "@name"
"""As a label column: the name of the file or sheet."""

_PROSE = 15  # characters
_MOST_CLASSES = 10_000
_MOST_LISTED = 30
_WORDS = re.compile(r"[^\x00-\x7f]|[A-Za-z,.] [A-Za-z]")


class ColumnError(CorpusError):
    """The user must name a column."""


class NoLabelError(ColumnError):
    """No column is like a label."""


class GuessesError(CorpusError):
    """The labels are a model's own answers."""


class Columns(NamedTuple):
    """The text columns are `certain` if the user or a like corpus named them. A `guessed` label bears no known name.

    `annotated` labels are inside a list of annotations. `ids` and `annotators` may tell whose rows belong together.
    They are `of_errors` in a file that `--errors` wrote.
    """

    text: tuple[str, ...]
    labels: tuple[str, ...]
    certain: bool = False
    guessed: bool = False
    annotated: bool = False
    ids: tuple[str, ...] = ()
    annotators: tuple[str, ...] = ()
    of_errors: bool = False

    def lack_text(self, row: Row) -> bool:
        return not any(name in row.cells or field_of(row.cells, name) is not None for name in self.text)


@dataclass
class _Profile:
    """What the cells of one column are like."""

    filled: int = 0
    characters: int = 0
    numbers: int = 0
    wordy: int = 0
    values: dict[int, int] = field(default_factory=dict)
    grouping: int = 0
    """Equal for columns that group the rows alike, as a class's code and its name do."""

    def add(self, text: str) -> None:
        if text:
            self.filled += 1
            self.characters += len(text)
            self.numbers += is_number(text)
            self.wordy += bool(_WORDS.search(text))
            if len(self.values) < _MOST_CLASSES:
                self.grouping = hash((self.grouping, self.values.setdefault(hash(text), len(self.values))))

    @property
    def repeats(self) -> bool:
        return len(self.values) < _MOST_CLASSES and len(self.values) <= 0.7 * self.filled


_Judge = Callable[[dict[str, _Profile]], list[str]]
_Fit = Callable[[_Profile], bool]


def choose_columns(
    table: Table, rows: Callable[[], Iterable[Row]], settings: ReadSettings, *, labelled: bool
) -> Columns:
    """Go by the flags, a like corpus, the header, and only then by what `rows` hold. Refuse to guess."""
    if labelled and is_error_list(table.columns):
        # Flags and the layout are those of another source, unless they name a column that a person added.
        added = [flag for flag in settings.label_columns if flag in table.columns and flag not in ERROR_COLUMNS]
        return Columns(("text",), tuple(added or ["label"]), certain=True, of_errors=True)
    chooser = _Chooser(table, rows)
    questions = questions_in(rows()) if labelled and any(map(ANNOTATION_PATH.match, table.columns)) else []
    texts = [chooser.flagged(flag, "--text-column") for flag in settings.text_columns]
    flags = settings.label_columns * labelled
    labels = [flag if flag in (BY_NAME, *questions) else chooser.flagged(flag, "--label-column") for flag in flags]
    like = settings.like
    if like.named == table.named and (table.named or len(like.columns) == len(table.columns)):
        known = {*table.columns, *questions, BY_NAME} - {*texts, *labels}
        labels = labels or (list(like.label_columns) if known >= set(like.label_columns) else [])
        texts = texts or (list(like.text_columns) if known >= set(like.text_columns) else [])
    if questions and not labels and not matching(table.columns, None, LABEL_NAMES[:2]):
        labels = questions
        if len(questions) > 1:
            raise ColumnError(
                f"The annotations of {table.name} answer several questions ({listing(questions)}): "
                f"choose one, as with --label-column {questions[0]}."
            )
    is_certain = bool(texts)
    named_labels = labels or matching([each for each in table.columns if each not in texts], None, LABEL_NAMES)
    if labelled and not flags:
        _refuse_guesses(table, rows(), named_labels)
    no_texts = {*named_labels, *answer_columns(table.columns)}
    texts = texts or [chooser.text([each for each in table.columns if each not in no_texts], labelled)]
    if not labelled:
        return Columns(tuple(texts), (), is_certain)
    others = [each for each in table.columns if each not in (*texts, *labels)]
    voters = annotators(others)
    labels = labels or [chooser.label([each for each in others if each not in voters])]
    if set(labels) & set(texts):
        raise chooser.unclear("One column cannot be both text and label", "another --text-column or --label-column")
    is_annotated = any(each in questions or ANNOTATION_PATH.match(each) for each in labels)
    keys = ids(each for each in others if each not in (*labels, *voters))
    return Columns(tuple(texts), tuple(labels), is_certain, labels[0] not in named_labels, is_annotated, keys, voters)


def _refuse_guesses(table: Table, rows: Iterable[Row], labels: list[str]) -> None:
    """Unless the `labels` that would be read are the user's own, which `classify` only passed on."""
    guesses = guessed_columns(table.columns, rows)
    if not guesses or (labels and set(labels).isdisjoint(guesses)):
        return
    others = [each for each in table.columns if each not in (*guesses, *answer_columns(table.columns))]
    if others:
        remedy = (
            "If a person has checked them, name the column of checked labels with --label-column. "
            "To learn from the texts alone, give the table to train as a pile, with --unlabelled."
        )
    else:
        remedy = (
            "It holds no texts: add them in a column 'text', and name the column of checked labels with "
            "--label-column. To learn from the documents alone, give them to train as a pile, with --unlabelled."
        )
    raise GuessesError(
        f"{table.name} was written by classify, and the labels in its column {guesses[0]!r} are a model's guesses, "
        f"which would give a false score. {remedy}"
    )


class _Chooser:
    def __init__(self, table: Table, rows: Callable[[], Iterable[Row]]) -> None:
        self._table, self._rows = table, rows

    def unclear(self, cause: str, flags: str, kind: type[ColumnError] = ColumnError) -> ColumnError:
        table = self._table
        listed = [f"{number} {column[:60]!r}" for number, column in enumerate(table.columns[:_MOST_LISTED], 1)]
        if not table.named:
            first = next(iter(self._rows()), Row(0, {})).cells
            listed = [f"{n} ({cell_text(cell)[:12]!r}...)" for n, cell in enumerate(first.values(), 1)][:_MOST_LISTED]
        remedy = f"Give {flags} (a name, or a number from 1)"
        if table.delimiter and (len(table.columns) == 1 or not table.named):
            remedy += f", and --delimiter if the cells are not parted by {table.delimiter!r}"
        return kind(f"{cause} in {table.name}. Its columns are: {', '.join(listed)}. {remedy}.")

    def flagged(self, flag: str, option: str) -> str:
        columns = self._table.columns
        if len(found := matching(columns, flag, ())) == 1:
            return found[0]
        if flag.isdecimal() and len(flag) < 10 and 1 <= int(flag) <= len(columns):
            return columns[int(flag) - 1]
        is_nested = any(f"{column}.".startswith(f"{flag.partition('.')[0]}.") for column in columns) and not found
        if is_nested and any(field_of(row.cells, flag) not in (None, []) for row in self._rows()):
            return flag
        raise self.unclear(f"There is no column {flag!r}", option)

    @cached_property
    def _profiles(self) -> dict[str, _Profile]:
        found = {column: _Profile() for column in self._table.columns}
        for row in self._rows():
            for column, profile in found.items() if not row.fault and not row.error else ():
                profile.add(cell_text(field_of(row.cells, column)).strip())
        return {column: profile for column, profile in found.items() if profile.filled}

    def _candidates(self, columns: list[str], names: Vocabulary, likely: _Judge, fits: _Fit) -> list[str]:
        """A first-choice name settles it. A column that only resembles one is a rival, if its cells fit."""
        if found := matching(columns, None, names[:1]):
            return found
        found = matching(columns, None, names)
        rivals = [each for each in resembling(columns, names) if each not in found and "." not in each]
        found = found or likely({each: self._profiles[each] for each in columns if each in self._profiles})
        return found + [each for each in rivals if each not in found and fits(self._profiles.get(each, _Profile()))]

    def text(self, columns: list[str], labelled: bool) -> str:
        is_alone = len(self._table.columns) == 1 and (columns or not labelled)
        found = self._table.columns if is_alone else self._candidates(columns, TEXT_NAMES, _likely_texts, _is_prose)
        if len(found) != 1:
            raise self.unclear(
                "Cannot tell which column holds the text", "--text-column" + labelled * " and --label-column"
            )
        return found[0]

    def label(self, columns: list[str]) -> str:
        found = self._candidates(
            columns, LABEL_NAMES, _likely_labels, lambda each: each.repeats and len(each.values) > 1
        )
        if len(found) != 1:
            kind = ColumnError if found else NoLabelError
            flags = "--label-column, once for each if there are several labels, and --text-column"
            raise self.unclear("Cannot tell which column holds the label", flags, kind)
        return found[0]


def _is_prose(profile: _Profile) -> bool:
    return profile.wordy > profile.filled / 2 and profile.characters >= _PROSE * profile.filled and not profile.repeats


def _likely_texts(profiles: dict[str, _Profile]) -> list[str]:
    found = [column for column, profile in profiles.items() if profile.numbers <= profile.filled / 2]
    found = [column for column in found if profiles[column].wordy >= profiles[column].filled / 2] or found
    found = [column for column in found if not profiles[column].repeats] or found
    longest = max((profiles[column].characters for column in found), default=0)
    return [column for column in found if profiles[column].characters * 2 > longest or _is_prose(profiles[column])]


def _likely_labels(profiles: dict[str, _Profile]) -> list[str]:
    # A few rows may each have a label of their own; many that do are numbered, not labelled.
    found = [column for column, profile in profiles.items() if profile.repeats or profile.filled < 20]
    found = [column for column in found if len(profiles[column].values) > 1] or found
    found = [column for column in found if profiles[column].repeats] or found
    named = [column for column in found if not profiles[column].numbers]
    return named if len(named) == 1 == len({profiles[column].grouping for column in found}) else found
