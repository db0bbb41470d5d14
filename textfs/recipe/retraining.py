"""A model's settings, as the options that would train it again."""

import warnings
from dataclasses import asdict, fields, replace
from typing import Any

from textfs.errors import SettingsError, TextfsWarning
from textfs.model.model import Model
from textfs.recipe.options import Given, options_of
from textfs.settings import ReadSettings, TextSettings, TrainSettings, named_stopwords, stopword_lists
from textfs.text.analyzer import analyzer_for

_FIELDS_OF_FLAGS = {
    "user_dict": "user_words",
    "drop_terms": "banned_terms",
    "keep_terms": "forced_terms",
    "vocabulary": "forced_terms",
}
_SELECTION = (
    "selector",
    "terms",
    "pool",
    "selector_params",
    "ensemble",
    "sample_weights",
    "only_forced_terms",
    "voting",
)


def _stored(model: Model) -> TrainSettings:
    known = {field.name for field in fields(TrainSettings)}
    return TrainSettings(**{name: value for name, value in model.training["settings"].items() if name in known})


def settings_like(model: Model, given: Given) -> tuple[ReadSettings, TextSettings, TrainSettings, list[str]]:
    """The model's settings under the user's flags, and the names of those that are fixed."""
    from textfs.selection import SELECTORS

    if "model_labelled" in model.training and "unlabelled" not in given:
        message = "The model of --like was taught by a pile, which it does not hold: give --unlabelled again."
        warnings.warn(message, TextfsWarning, stacklevel=3)
    layout, read, text = model.layout, given.reading(), given.text()
    read = replace(
        read, like=layout, classes=read.classes or layout.classes or None, encoding=read.encoding or layout.encoding
    )
    flagged = {_FIELDS_OF_FLAGS.get(name, name) for name in given} | {"boilerplate", "rules"}
    text = replace(model.text, **{name: value for name, value in vars(text).items() if name in flagged})
    if "drop_terms" in given:
        text = replace(text, forced_terms=tuple(filter(analyzer_for(text).is_allowed, text.forced_terms)))
    own, fixed = given.training()
    if "param" not in given:  # the plain command's choice of size is no flag
        own, fixed = replace(own, selector_params={}), [name for name in fixed if name != "selector_params"]
    elif "k" not in given.fixed()["selector_params"]:
        own = replace(own, selector_params=given.fixed()["selector_params"])
    old, usual = _stored(model), TrainSettings()
    if given["auto"]:
        return read, text, replace(own, seed=given.get("seed", old.seed)), fixed
    if old.selector not in SELECTORS and "selector" not in fixed:  # a model file must not decide what code runs
        raise SettingsError(f"The model of --like used your own selector, {old.selector}: give --selector again.")
    is_reselected = "terms" in given and (old.only_forced_terms or old.selector == "none")
    if is_reselected or ("selector" in fixed and own.selector != old.selector) or own.only_forced_terms:
        old = replace(
            old, **{name: getattr(usual, name) for name in _SELECTION if name != "terms" or own.selector == "none"}
        )
    if old.pool and given.get("terms", 0) > old.pool:
        old = replace(old, pool=None)
    parameters = {
        name: value
        for name, value in old.selector_params.items()
        if name != "k" or not given.among("terms", "ensemble")
    }
    changes: dict[str, Any] = {name: getattr(own, name) for name in fixed}
    changes["selector_params"] = parameters | dict(own.selector_params)
    settings = replace(old, **changes)
    return read, text, settings, list(asdict(settings))


def command_of(model: Model) -> str:
    """Lists are inside the model, so FILE stands for them; `--like` needs none."""
    text, layout, settings, usual = (
        model.text,
        model.layout,
        _stored(model),
        asdict(TrainSettings()) | vars(TextSettings()),
    )
    named = [name for name in stopword_lists() if named_stopwords(name) == text.stopwords] or [
        "FILE" if text.stopwords else "none"
    ]
    options = {name: value for name, value in (asdict(settings) | vars(text)).items() if value != usual[name]}
    options |= {flag: "FILE" for flag, name in _FIELDS_OF_FLAGS.items() if name in options}
    options.pop("keep_terms" if settings.only_forced_terms else "vocabulary", None)
    parameters = {name: value for name, value in settings.selector_params.items() if (name, value) != ("k", None)}
    is_plain = settings.only_forced_terms or parameters != settings.selector_params
    options |= {
        "selector": None if is_plain else settings.selector,
        "classifier": settings.classifier,
        "param": parameters,
    }
    options |= {"stopwords": "stopwords" in options and named[:1], "label_names": layout.label_names and "FILE"}
    for name in ("text_column", "label_column"):
        options[name] = [each if layout.named else each.removeprefix("column_") for each in getattr(layout, f"{name}s")]
    options |= {
        name: getattr(layout, name) for name in ("lines", "label_separator", "level_separator", "classes", "encoding")
    }
    options["delimiter"] = layout.delimiter not in (",", "\t") and layout.delimiter
    options |= {"unlabelled": "model_labelled" in model.training and "INPUT", "teacher": model.training.get("teacher")}
    flags = {name: value for name, value in options.items() if name in options_of("train") and value}
    return Given("train", {"output": "MODEL", **flags}).command_line("train", "CORPUS")
