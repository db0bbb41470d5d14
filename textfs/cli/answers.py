"""A prediction as a row of `classify`'s output."""

from collections.abc import Collection
from typing import Any, NamedTuple

from textfs.corpus import Document
from textfs.model.results import Prediction
from textfs.settings import AnswerSettings

_DECIMALS = 4
_SNIPPET = 30


def answer_row(document: Document, prediction: Prediction, wanted: AnswerSettings, format: str) -> dict[str, Any]:
    """JSON keys are fixed, so an input column of the same name gives way; in the other formats the input's stay."""
    lists: dict[str, Any] = {"top": prediction.top} if wanted.top else {}
    if wanted.explain:
        lists["explanation"] = prediction.terms or prediction.neighbors
    score = None if prediction.score is None else round(prediction.score, _DECIMALS)
    answer: dict[str, Any] = {"label": prediction.label, "score": score}
    cells = document.row or {}
    if format == "jsonl":
        answer = {"id": document.id, **answer, "matched": prediction.matched}
        answer |= {name: [_rounded(item) for item in items] for name, items in lists.items()}
        taken = {*answer, *cells}
        return answer | {_free(name, "input_", taken) if name in answer else name: cells[name] for name in cells}
    phrases = {name: "; ".join(map(_phrase, items)) for name, items in lists.items()}
    if format == "table":
        answer["score"] = None if score is None else f"{score:.3f}"
        snippet = f" {document.content[:_SNIPPET]}" if isinstance(document.content, str) else ""
        return answer | {"matched": prediction.matched, "document": document.id + snippet} | phrases
    if document.row is None:
        return {"id": document.id, **answer, "matched": prediction.matched, **phrases}
    return {**cells, **{_free(name, "predicted_", cells): value for name, value in (answer | phrases).items()}}


def _free(name: str, prefix: str, taken: Collection[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def _rounded(item: NamedTuple) -> dict[str, Any]:
    return {
        key: round(value, _DECIMALS) if isinstance(value, float) else value for key, value in item._asdict().items()
    }


def _phrase(item: NamedTuple) -> str:
    return " ".join(f"{value:.3f}" if isinstance(value, float) else value for value in item)
