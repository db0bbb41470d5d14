"""The tables that textfs writes, when they come back as a corpus: the answers of `classify`, and lists of errors."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from textfs.corpus.formats.rows import SAMPLE_ROWS, Row, cell_text

# Those of evaluate and train, of audit, and of diff.
_ERROR_LISTS = ({"predicted", "score", "terms", "words"}, {"predicted", "margin"}, {"old", "new", "change"})
ERROR_COLUMNS = frozenset({"id", "text", "rule"}.union(*_ERROR_LISTS))
"""All that a list of errors has beside its `label`."""

_PREFIX = re.compile(r"\A(?:predicted_)+")
_BESIDE_ANSWERS = {"id", "score", "matched", "reason", "familiarity", "top", "explanation", "words", "rule"}
_PROBABILITY = re.compile(r"(?:0(?:[.,]\d+)?|1(?:[.,]0+)?|[\d.,]+[eE]-\d+)?")
_COUNT = re.compile(r"\d*")
_REASON = re.compile(r"(?:no-terms|low-score|ruled-out|unfamiliar|unreadable)?")


def is_error_list(columns: Sequence[str]) -> bool:
    return any({"text", "label", *names} <= set(columns) for names in _ERROR_LISTS)


def _named(columns: Sequence[str], name: str) -> list[str]:
    """`classify` puts `predicted_` before a name for as long as the input has it."""
    return [column for column in columns if _PREFIX.sub("", column.lower()) == name]


def answer_columns(columns: Sequence[str]) -> list[str]:
    """What `classify` writes beside its label, if the table has the names that it always writes."""
    if not all(_named(columns, name) for name in ("label", "score")):
        return []
    if not (_named(columns, "reason") or _named(columns, "matched")):
        return []
    return [column for column in columns if _PREFIX.sub("", column.lower()).partition(".")[0] in _BESIDE_ANSWERS]


def guessed_columns(columns: Sequence[str], rows: Iterable[Row]) -> list[str]:
    """The columns of labels that `classify` wrote. Names alone would not tell: a review may have a score too."""
    if not answer_columns(columns):
        return []
    sample = [row.cells for row in islice(rows, SAMPLE_ROWS) if not row.fault]

    def cells_of(column: str) -> list[str]:
        return [cell_text(cells.get(column)).strip() for cells in sample]

    def holding(name: str, pattern: re.Pattern[str]) -> list[str]:
        """A person may have typed over a few cells."""
        odd = {each: sum(not pattern.fullmatch(cell) for cell in cells_of(each)) for each in _named(columns, name)}
        return [column for column, count in odd.items() if count <= len(sample) / 10]

    scores = [column for column in holding("score", _PROBABILITY) if set(cells_of(column)) - {"", "0", "1"}]
    runs = max(len(holding("reason", _REASON)), len(holding("matched", _COUNT)))
    if not (scores and runs):
        return []
    # The table of `suggest` ends in a person's label, after ours, which it keeps or calls input_label.
    labels = _named(columns[: columns.index(scores[-1])], "label")
    if not labels and "input_label" not in columns:
        labels = _named(columns, "label")
    is_ours_first = list(columns[:4]) == ["id", "label", "score", "matched"]
    return list(dict.fromkeys(labels[:1] + labels[-runs:])) if is_ours_first else labels[-runs:]
