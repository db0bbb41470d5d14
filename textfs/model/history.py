"""What a model records of its own training, for programs and in plain words."""

import math
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from textfs.errors import SettingsError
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
    "weighted-nb-2": "naive Bayes with an SVM",
    "nb+ridge": "naive Bayes with ridge regression",
    "nb": "naive Bayes",
    "knn": "nearest neighbours",
    "svm": "an SVM",
    "nb-svm": "an SVM on naive Bayes weights",
}


def settings_of(training: dict[str, Any]) -> TrainSettings:
    known = {field.name for field in fields(TrainSettings)}
    return TrainSettings(**{name: value for name, value in training["settings"].items() if name in known})


def is_sound(training: dict[str, Any]) -> bool:
    """Whether a record from a file can be shown, and trained from again."""
    try:
        settings, usual = settings_of(training), TrainSettings()
        list(lines(training))
        typed = (name for name, value in vars(usual).items() if isinstance(value, str | dict | bool))
        is_typed = all(type(getattr(settings, name)) is type(getattr(usual, name)) for name in typed)
        counts = (training.get(name) or 0 for name in ("candidates", "left_out", "near_copies"))
        is_typed &= type(training.get("stopped_early", False)) is bool
        is_typed &= type(training.get("keywords", 0)) is int and isinstance(training.get("vectors", ""), str)
        return (
            is_typed
            and all(type(each) is int for each in counts)
            and all(map(math.isfinite, training["convergence"] + []))
        )
    except (SettingsError, AttributeError, LookupError, TypeError, ValueError, OverflowError):
        return False


def facts(training: dict[str, Any]) -> dict[str, Any]:
    """For `info --json`. A model of format 1 or 2 has no such record, and each is then None."""
    found = {name: training.get(name) for name in ("stages", "sizes", "near_copies")}
    never_searched = len(found["stages"] or ()) == 2 and training["settings"].get("selector") == TrainSettings.selector
    return found | ({"selector": "none"} if never_searched else {})


def headline(facts: dict[str, Any]) -> str:
    """From `Model.describe`."""
    given = (facts["keywords"], "keyword") if facts["keywords"] else (facts["documents"], "document")
    counts = (facts["terms"], "term"), (len(facts["labels"]), "class"), given
    return ", ".join(plural(*each) for each in counts) + "."


def lines(training: dict[str, Any]) -> Iterator[str]:
    """The last one names the stages that ran."""
    if "stages" not in training:
        yield "The model is from an earlier release, which did not record the stages that ran."
        return
    if "keywords" in training:
        yield "Its scores rest on no labelled text, so they are no probabilities. Label some texts to check it."
    if sizes := training["sizes"]:
        tried = ", ".join(f"{percent(each['accuracy'])}% with {each['terms']:,}" for each in sizes)
        alone = ", before borrowing" * ("vectors" in training["stages"][-1])
        yield f"Held-out accuracy by the number of terms{alone}: {tried}. The same folds chose the size."
    count, *selections, classify = training["stages"]
    steps = [f"{each['terms']:,} by {_IN_WORDS.get(each['method'], each['method'])}" for each in selections]
    classifier = _IN_WORDS.get(classify["method"], classify["method"])
    if "vectors" in classify:
        classifier += f", and {plural(classify['borrowed'], 'word')} borrowed from {classify['vectors']}"
    yield f"{plural(count['terms'], 'term')}, {', '.join(steps) or 'every candidate kept'}, then {classifier}."
