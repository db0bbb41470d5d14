"""Who gave which answer in a row: the annotations in a record, and the columns that name an annotator."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from textfs.corpus.formats.rows import Row, cell_text, field_of
from textfs.corpus.labels.cells import YES
from textfs.corpus.labels.column_names import annotators

ANNOTATION_PATH = re.compile(r"(?:annotations|completions)\.(?:result|label)\b")  # Label Studio, doccano


def is_cancelled(record: Mapping[str, Any], labels: Sequence[str] = ()) -> bool:
    marks = (record[key] for key in ("was_cancelled", "skipped") if key in record and key not in labels)
    return any(cell_text(mark).lower() in YES for mark in marks)


def annotations_of(cells: Mapping[str, Any]) -> list[dict[str, Any]]:
    found = cells.get("annotations") or cells.get("completions")
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def answers_in(annotation: Mapping[str, Any]) -> dict[str, list[Any]]:
    """What was chosen, by the name of the question."""
    answers: dict[str, list[Any]] = {}
    for result in results if isinstance(results := annotation.get("result"), list) else ():
        chosen = field_of(result, "value.choices") or field_of(result, "value.taxonomy")
        if isinstance(chosen, list) and isinstance(question := field_of(result, "from_name"), str):
            answers.setdefault(question, []).extend(chosen)
    return answers


def questions_in(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for each in annotations_of(row.cells) for name in answers_in(each)))


def votes_in(cells: Mapping[str, Any], columns: Sequence[str], is_annotated: bool) -> Iterator[tuple[str, list[Any]]]:
    """An annotator, if the row tells several apart, and that annotator's cell in each of the label `columns`."""
    if is_annotated:
        for number, each in enumerate(annotations_of(cells)):
            own = {**cells, "annotations": [each], "completions": [each], **answers_in(each)}
            if not is_cancelled(each):
                voter = number if "result" in each else each.get("user", "")
                yield str(each.get("completed_by") or voter), [field_of(own, column) for column in columns]
    elif len(columns) > 1 and len(annotators(columns)) == len(columns):
        yield from ((column, [field_of(cells, column)]) for column in columns)
    else:
        yield "", [field_of(cells, column) for column in columns]
