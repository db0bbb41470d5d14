"""What a page shows of each class: its scores, its terms and its confusions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textfs.experiments.series import Series
from textfs.text.analyzer import described
from textfs.training import metrics

TOP_TERMS = 10
_COMMONEST = 10


class ClassRow(NamedTuple):
    """`number` is the class's place among the labels. Without documents it has no scores."""

    number: int
    label: str
    precision: float
    recall: float
    f1: float
    support: int
    terms: list[str]


@dataclass(frozen=True)
class ClassDetails:
    """`confusion` counts (true, predicted) class numbers; a negative prediction is no answer. Label sets have none."""

    rows: list[ClassRow]
    confusion: Counter[tuple[int, int]]

    @property
    def weakest_first(self) -> list[ClassRow]:
        return sorted(self.rows, key=lambda row: (not row.support, row.f1))

    @property
    def unanswered(self) -> int:
        return sum(count for (_, predicted), count in self.confusion.items() if predicted < 0)

    @property
    def commonest_errors(self) -> list[tuple[int, str, str]]:
        """Documents, true label and predicted label."""
        return [
            (count, self.rows[true].label, self.rows[predicted].label)
            for (true, predicted), count in self.confusion.most_common()
            if 0 <= predicted != true
        ][:_COMMONEST]


def class_details(
    labels: Sequence[str], truth: np.ndarray, predicted: np.ndarray, top_terms: Mapping[str, list[str]]
) -> ClassDetails:
    columns = [column.tolist() for column in metrics.class_scores(truth, predicted, len(labels))]
    rows = [
        ClassRow(number, label, precision, recall, f1, support, top_terms.get(label, []))
        for number, (label, precision, recall, f1, support) in enumerate(zip(labels, *columns, strict=True))
    ]
    pairs = zip(truth.tolist(), predicted.tolist(), strict=True) if truth.ndim == 1 else ()
    return ClassDetails(rows, Counter(sorted(pairs)))


def series_details(series: Series) -> ClassDetails:
    def words_first(terms: list[str]) -> list[str]:
        return sorted(terms, key=lambda term: described(term, series.data.features)["kind"] == "chars")[:TOP_TERMS]

    best = {label: words_first(terms) for label, terms in series.top_terms(len(series.data.terms)).items()}
    return class_details(series.data.labels, *series.pooled(), best)


def best_selection(rows: Sequence[Mapping[str, Any]]) -> int:
    """The place of the row whose classes a page shows: the most accurate one that selects at all."""
    merits = [(row["selector"] != "none", row["accuracy"], row["macro_f1"], -row["terms"]) for row in rows]
    return merits.index(max(merits))
