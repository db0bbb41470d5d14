"""Which column holds the text, and which the label. The tables that textfs itself wrote are known by their columns."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from textfs.corpus.source import CutShortError
from textfs.corpus.table import (
    BY_NAME,
    LABEL_NAMES,
    SAMPLE_ROWS,
    TEXT_NAMES,
    Row,
    Table,
    Vocabulary,
    annotator_columns,
    cell_text,
    field_of,
    is_id,
    is_number,
    matching,
    plain_name,
)
from textfs.corpus.votes import annotations_of, answers_in
from textfs.errors import CorpusError, listing
from textfs.settings import ReadSettings

_PROSE = 15  # characters
_MOST_CLASSES = 10_000
_MOST_LISTED = 30
_WORDS = re.compile(r"[^\x00-\x7f]|[A-Za-z,.] [A-Za-z]")
_ANNOTATION_PATH = re.compile(r"(?:annotations|completions)\.(?:result|label)\b")  # Label Studio, doccano

# What --errors writes beside the text and the label: in evaluate and train, in audit, and in diff.
_ERROR_LISTS = ({"predicted", "score", "terms", "words"}, {"predicted", "margin"}, {"old", "new", "change"})
_ERROR_COLUMNS = {"id", "text", "rule"}.union(*_ERROR_LISTS)
_BESIDE_ANSWERS = r"(?:id|score|matched|reason|familiarity|top|explanation|words|rule)(?:\..*)?"
_PROBABILITY = r"(?:0(?:[.,]\d+)?|1(?:[.,]0+)?|[\d.,]+[eE]-\d+)?"
_REASON = r"(?:no-terms|low-score|ruled-out|unfamiliar|unreadable)?"


class ColumnError(CorpusError):
    """The user must name a column."""


class NoLabelError(ColumnError):
    """No column is like a label."""


class GuessesError(CorpusError):
    """The labels are a model's own answers."""


def sound_rows(table: Table) -> Iterator[Row]:
    """Of a corpus, in which any error but that of a file cut short is the end."""
    for row in table.rows():
        if not row.error:
            yield row
        elif not isinstance(row.error, CutShortError):
            raise row.error


def choose_text(table: Table, settings: ReadSettings) -> None:
    """For documents without labels, by the first rows. A table with no row to read needs no text column."""
    chooser = _Chooser(table, lambda: (row for row in islice(table.rows(), SAMPLE_ROWS) if not row.error))
    try:
        chooser.set_known(settings, (), [])
        chooser.set_text(labelled=False)
    except ColumnError:
        if any(chooser.rows()):
            raise


def choose_columns(table: Table, settings: ReadSettings) -> None:
    """Go by the flags, a like corpus, the header, and only then by what the rows hold. Refuse to guess."""
    if is_error_list(table):
        # Flags and the layout are those of another source, unless they name a column that a person added.
        added = tuple(flag for flag in settings.label_columns if flag in set(table.columns) - _ERROR_COLUMNS)
        table.texts, table.labels = ("text",), added or ("label",)
        table.is_text_certain = table.is_reviewed = True
        return
    chooser = _Chooser(table, lambda: sound_rows(table))
    annotated = chooser.rows() if any(map(_ANNOTATION_PATH.match, table.columns)) else ()
    questions = list({name: None for row in annotated for each in annotations_of(row) for name in answers_in(each)})
    chooser.set_known(settings, settings.label_columns, questions)
    if questions and not table.labels and not matching(table.columns, LABEL_NAMES[:2]):
        if len(questions) > 1:
            raise ColumnError(
                f"The annotations of {table.name} answer several questions ({listing(questions)}): "
                f"choose one, as with --label-column {questions[0]}."
            )
        table.labels = tuple(questions)
    named = chooser.named_labels()
    if not settings.label_columns:
        _refuse_guesses(table, named)
    chooser.set_text(labelled=True)
    voters = annotator_columns(chooser.others())
    table.labels = table.labels or chooser.label(voters)
    table.annotators = voters
    if set(table.labels) & set(table.texts):
        raise chooser.unclear("One column cannot be both text and label", "another --text-column or --label-column")
    table.is_label_guessed = table.labels[0] not in named
    table.is_annotated = any(each in questions or _ANNOTATION_PATH.match(each) for each in table.labels)
    table.ids = tuple(filter(is_id, chooser.others()))[:4]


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
        return _MOST_CLASSES > len(self.values) <= 0.7 * self.filled

    def is_prose(self) -> bool:
        return self.wordy > self.filled / 2 and self.characters >= _PROSE * self.filled and not self.repeats

    def is_classes(self) -> bool:
        return self.repeats and len(self.values) > 1


Profiles = dict[str, _Profile]


def _preferred(profiles: Profiles, test: Callable[[_Profile], bool]) -> Profiles:
    return {column: each for column, each in profiles.items() if test(each)} or profiles


def _likely_texts(profiles: Profiles) -> list[str]:
    found = {column: each for column, each in profiles.items() if each.numbers <= each.filled / 2}
    found = _preferred(found, lambda each: each.wordy >= each.filled / 2)
    found = _preferred(found, lambda each: not each.repeats)
    longest = max((each.characters for each in found.values()), default=0)
    return [column for column, each in found.items() if each.characters * 2 > longest or each.is_prose()]


def _likely_labels(profiles: Profiles) -> list[str]:
    # A few rows may each have a label of their own; many that do are numbered, not labelled.
    found = {column: each for column, each in profiles.items() if each.repeats or each.filled < 20}
    found = _preferred(found, lambda each: len(each.values) > 1)
    found = _preferred(found, lambda each: each.repeats)
    named = [column for column, each in found.items() if not each.numbers]
    return named if len(named) == 1 == len({each.grouping for each in found.values()}) else list(found)


@dataclass
class _Chooser:
    """Fills in the columns of a `table`, and reads its `rows` only if their names do not tell."""

    table: Table
    rows: Callable[[], Iterator[Row]]

    def others(self) -> list[str]:
        table = self.table
        return [each for each in table.columns if each not in table.texts + table.labels + table.annotators]

    def named_labels(self) -> Sequence[str]:
        return self.table.labels or matching(self.others(), LABEL_NAMES)

    def set_known(self, settings: ReadSettings, label_flags: Iterable[str], questions: list[str]) -> None:
        """Those that the flags name, or else a like corpus."""
        table, like, extra = self.table, settings.like, {BY_NAME, *questions}
        table.texts = tuple(self._flagged(flag, "--text-column") for flag in settings.text_columns)
        table.labels = tuple(flag if flag in extra else self._flagged(flag, "--label-column") for flag in label_flags)
        if like.named == table.named and (table.named or len(like.columns) == len(table.columns)):
            free = extra.union(self.others())
            if not table.labels and free.issuperset(like.label_columns):
                table.labels = like.label_columns
            if not table.texts and free.issuperset(like.text_columns):
                table.texts = like.text_columns
        table.is_text_certain = bool(table.texts)

    def set_text(self, *, labelled: bool) -> None:
        table = self.table
        if not table.texts:
            taken = {*self.named_labels(), *answer_columns(table)}
            columns = [each for each in table.columns if each not in taken]
            is_alone = len(table.columns) == 1 and (columns or not labelled)
            found = (
                table.columns if is_alone else self._candidates(columns, TEXT_NAMES, _likely_texts, _Profile.is_prose)
            )
            if len(found) != 1:
                flags = "--text-column and --label-column" if labelled else "--text-column"
                raise self.unclear("Cannot tell which column holds the text", flags)
            table.texts = tuple(found)

    def label(self, voters: Sequence[str]) -> tuple[str, ...]:
        columns = [each for each in self.others() if each not in voters]
        found = self._candidates(columns, LABEL_NAMES, _likely_labels, _Profile.is_classes)
        if len(found) != 1:
            flags = "--label-column, once for each if there are several labels, and --text-column"
            raise self.unclear(
                "Cannot tell which column holds the label", flags, ColumnError if found else NoLabelError
            )
        return tuple(found)

    def unclear(self, cause: str, flags: str, kind: type[ColumnError] = ColumnError) -> ColumnError:
        table = self.table
        shown = [repr(column[:60]) for column in table.columns]
        if not table.named:
            shown = [f"({cell_text(cell)[:12]!r}...)" for row in islice(self.rows(), 1) for cell in row.cells.values()]
        listed = ", ".join(f"{number} {each}" for number, each in enumerate(shown[:_MOST_LISTED], 1))
        remedy = f"Give {flags} (a name, or a number from 1)"
        if table.delimiter and (len(table.columns) == 1 or not table.named):
            remedy += f", and --delimiter if the cells are not parted by {table.delimiter!r}"
        return kind(f"{cause} in {table.name}. Its columns are: {listed}. {remedy}.")

    def _flagged(self, flag: str, option: str) -> str:
        columns = self.table.columns
        found = [flag] if flag in columns else matching(columns, [[plain_name(flag)]])
        found = found or [column for number, column in enumerate(columns, 1) if str(number) == flag]
        if len(found) == 1:
            return found[0]
        is_nested = flag.partition(".")[0] in {column.partition(".")[0] for column in columns}
        if is_nested and any(field_of(row.cells, flag) not in (None, []) for row in self.rows()):
            return flag
        raise self.unclear(f"There is no column {flag!r}", option)

    @cached_property
    def _profiles(self) -> Profiles:
        found = {column: _Profile() for column in self.table.columns}
        for row in self.rows():
            for column, profile in () if row.fault else found.items():
                profile.add(cell_text(field_of(row.cells, column)).strip())
        return found

    def _candidates(
        self,
        columns: list[str],
        names: Vocabulary,
        likely: Callable[[Profiles], list[str]],
        fits: Callable[[_Profile], bool],
    ) -> list[str]:
        """A first-choice name settles it. One that ends so, as 答复内容 does, is a rival if its cells fit."""
        found = matching(columns, names)
        if matching(found, names[:1]):
            return found
        found = found or likely({each: self._profiles[each] for each in columns if self._profiles[each].filled})
        rivals = [each for each in columns if plain_name(each).endswith(tuple(names[0])) and "." not in each]
        return found + [each for each in rivals if each not in found and fits(self._profiles[each])]


def is_error_list(table: Table) -> bool:
    return any({"text", "label", *names} <= set(table.columns) for names in _ERROR_LISTS)


def _ours(columns: Iterable[str], pattern: str) -> list[str]:
    """`classify` puts `predicted_` before a name for as long as the input has it."""
    return [column for column in columns if re.fullmatch(f"(?i:(?:predicted_)*(?:{pattern}))", column)]


def answer_columns(table: Table) -> list[str]:
    """What `classify` writes beside its label, if the table has the names that it always writes."""
    is_ours = all(_ours(table.columns, pattern) for pattern in ("label", "score", "reason|matched"))
    return _ours(table.columns, _BESIDE_ANSWERS) if is_ours else []


def _guessed_columns(table: Table) -> list[str]:
    """The columns of labels that `classify` wrote. Names alone would not tell: a review may have a score too."""
    columns = table.columns
    sample = [row.cells for row in islice(sound_rows(table), SAMPLE_ROWS) if not row.fault]

    def misfits(column: str, pattern: str) -> int:
        return sum(not re.fullmatch(pattern, cell_text(cells.get(column)).strip()) for cells in sample)

    def holding(name: str, pattern: str) -> list[str]:
        """A person may have typed over a few cells."""
        return [column for column in _ours(columns, name) if misfits(column, pattern) <= len(sample) / 10]

    scores = [column for column in holding("score", _PROBABILITY) if misfits(column, "[01]?")]
    runs = max(len(holding("reason", _REASON)), len(holding("matched", r"\d*")))
    if not (scores and runs):
        return []
    # The table of `suggest` ends in a person's label, after ours, which it keeps or calls input_label.
    labels = _ours(columns[: columns.index(scores[-1])], "label")
    if not labels and "input_label" not in columns:
        labels = _ours(columns, "label")
    return labels[:1] + labels[-runs:] if columns[:4] == ["id", "label", "score", "matched"] else labels[-runs:]


def _refuse_guesses(table: Table, labels: Sequence[str]) -> None:
    """Unless the `labels` that would be read are the user's own, which `classify` only passed on."""
    answers = answer_columns(table)
    guesses = answers and _guessed_columns(table)
    if not guesses or (labels and set(labels).isdisjoint(guesses)):
        return
    if set(table.columns).difference(guesses, answers):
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
