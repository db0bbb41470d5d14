"""What a model records of its own training, for programs and in plain words."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Annotated, Any, Required, TypedDict

from msgspec import Meta

from textfs.runtime.display import percent, plural
from textfs.settings import TrainSettings

_IN_WORDS = {
    "ig": "information gain",
    "ig+ig-balanced": "information gain",
    "ig-balanced": "class-balanced information gain",
    "df": "document frequency",
    "igisca": "the search",
    "igisca +start only": "the ranking that the search starts from",
    "igisca-paper": "the published search",
    "weighted-nb": "naive Bayes with an SVM",
    "nb+ridge": "naive Bayes with ridge regression",
    "nb": "naive Bayes",
    "knn": "nearest neighbours",
    "svm": "an SVM",
    "nb-svm": "an SVM on naive Bayes weights",
}

_Count = Annotated[int, Meta(gt=0, lt=2**31)]
_Finite = Annotated[float, Meta(gt=-1e18, lt=1e18)]


class _Stage(TypedDict, total=False):
    method: Required[str]
    terms: Required[int]
    borrowed: int
    vectors: str


class _Size(TypedDict):
    terms: int
    accuracy: _Finite


class TrainingRecord(TypedDict, total=False):
    """What the record in a file must be, so that it can be shown and trained from again. It may hold more."""

    settings: Required[TrainSettings]
    class_sizes: Required[list[_Count]]
    convergence: Required[list[_Finite]]
    documents: _Count
    stages: Required[Annotated[list[_Stage], Meta(min_length=2)] | None]
    sizes: Required[list[_Size] | None]
    candidates: int | None
    left_out: int | None
    near_copies: int | None
    stopped_early: bool
    keywords: int
    calibrated_on: _Count
    vectors: str
    model_labelled: int
    teacher: str | None


def settings_of(training: dict[str, Any]) -> TrainSettings:
    known = {field.name for field in fields(TrainSettings)}
    return TrainSettings(**{name: value for name, value in training["settings"].items() if name in known})


def lines(training: dict[str, Any]) -> Iterator[str]:
    """The last one names the stages that ran."""
    if not training["stages"]:
        yield "Training did not record the stages that ran."
        return
    count, *selections, classify = training["stages"]
    if "calibrated_on" in training:
        yield f"Its probabilities and cuts come from {plural(training['calibrated_on'], 'document')} of --calibrate."
    elif "keywords" in training:
        yield "Its scores rest on no labelled text, so they are no probabilities. Label some texts to check it."
    classifier, alone = _in_words(classify), ""
    if "vectors" in classify:
        classifier += f", and {plural(classify['borrowed'], 'word')} borrowed from {classify['vectors']}"
        alone = ", before borrowing"
    if training["sizes"]:
        tried = ", ".join(f"{percent(each['accuracy'])}% with {each['terms']:,}" for each in training["sizes"])
        yield f"Held-out accuracy by the number of terms{alone}: {tried}. The same folds chose the size."
    steps = ", ".join(f"{each['terms']:,} by {_in_words(each)}" for each in selections)
    yield f"{plural(count['terms'], 'term')}, {steps or 'every candidate kept'}, then {classifier}."


def _in_words(stage: dict[str, Any]) -> str:
    return _IN_WORDS.get(stage["method"], stage["method"])
