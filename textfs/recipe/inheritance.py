"""A model's recipe: to train with again, and as the command that does."""

from dataclasses import asdict, replace
from typing import Any

from textfs.flags import flags_of
from textfs.model.history import settings_of
from textfs.model.model import Model
from textfs.option import options_of
from textfs.recipe.options import Options
from textfs.settings import (
    LABEL_SET_CLASSIFIER,
    ReadSettings,
    TextSettings,
    TrainSettings,
    named_stopwords,
    stopword_lists,
)
from textfs.text.analyzer import CHARACTER_PREFIX, Analyzer, analyzer_for

_FIELDS_OF_FLAGS = {each.name: each.field for each in options_of(TextSettings) if each.name != each.field}
_FIELDS_OF_FLAGS["vocabulary"] = "forced_terms"
_NEVER_INHERITED = {"boilerplate", "legacy", "simplify", "character_pairs"}


def reading_like(model: Model, given: Options) -> ReadSettings:
    layout, read = model.layout, given.read_settings()
    classes, encoding = read.classes or layout.classes or None, read.encoding or layout.encoding
    return replace(read, like=layout, classes=classes, encoding=encoding)


def policy_flags(given: Options) -> dict[str, Any]:
    """What overrides a model's policy."""
    asked = vars(given.answer_settings())
    return {name: value for name, value in asked.items() if name in given} | given.among("no_policy")


def _as_asked(text: TextSettings) -> TextSettings:
    """Without the stopwords that were left to the documents."""
    return replace(text, stopwords=tuple(sorted(set(text.stopwords) - set(text.doubted_stopwords))))


def _respelled(text: TextSettings, analyzer: Analyzer) -> TextSettings:
    """With the user's terms in the script that the new model counts in."""

    def spelled(term: str) -> str:
        return "".join(
            part if part == CHARACTER_PREFIX else analyzer.spelled(part) for part in term.rpartition(CHARACTER_PREFIX)
        )

    return replace(
        text,
        banned_terms=tuple(sorted(set(map(spelled, text.banned_terms)))),
        forced_terms=tuple(sorted(set(map(spelled, text.forced_terms)))),
        listed_frequencies=tuple((spelled(term), count) for term, count in text.listed_frequencies),
    )


def text_like(model: Model, given: Options) -> TextSettings:
    """The model's way of making terms, under the user's flags. Kept terms add to a vocabulary."""
    new = given.text_settings(simplify=model.text.simplify or bool(model.text.legacy))  # off was once the default
    old = _respelled(_as_asked(model.text), analyzer_for(new))
    flagged = {_FIELDS_OF_FLAGS.get(name, name) for name in given} | _NEVER_INHERITED
    flagged |= {"doubted_stopwords"} if "stopwords" in given else set()
    flagged |= {"listed_frequencies"} if "forced_terms" in flagged else set()
    text = replace(old, **{name: value for name, value in vars(new).items() if name in flagged})
    if settings_of(model.training).only_forced_terms and "vocabulary" not in given:
        forced = tuple(sorted({*text.forced_terms, *old.forced_terms}))
        text = replace(text, forced_terms=forced, listed_frequencies=old.listed_frequencies)
    if "drop_terms" in given:
        text = replace(text, forced_terms=tuple(filter(analyzer_for(text).is_allowed, text.forced_terms)))
    return text


def setting_flags(settings: TrainSettings, label_sets: bool) -> dict[str, Any]:
    """Those that are not the default."""
    usual = asdict(TrainSettings(selector="none" if settings.only_forced_terms else TrainSettings.selector))
    usual["classifier"] = (
        LABEL_SET_CLASSIFIER if label_sets else None if settings.nb_alpha != usual["nb_alpha"] else usual["classifier"]
    )
    changed = {name: value for name, value in asdict(settings).items() if value != usual[name]}
    return {
        name.replace("selector_params", "param"): value
        for name, value in changed.items()
        if name != "only_forced_terms"
    }


def command_of(model: Model) -> str:
    """Lists are inside the model, so FILE stands for them; `--like` needs none."""
    text, layout, settings = _as_asked(model.text), model.layout, settings_of(model.training)
    options = {name: value for name, value in vars(text).items() if value != getattr(TextSettings(), name)}
    options |= {flag: "FILE" for flag, name in _FIELDS_OF_FLAGS.items() if name in options}
    options["no_simplify"] = not text.simplify
    options.pop("keep_terms" if settings.only_forced_terms else "vocabulary", None)
    lists = {name: set(named_stopwords(name)) for name in stopword_lists()}
    named = [name for name, words in lists.items() if words <= set(text.stopwords) | set(text.doubted_stopwords)]
    if set(text.stopwords).difference(*map(lists.__getitem__, named)):
        named.append("FILE")
    named = ["auto" if name == "hit" and text.doubted_stopwords else name for name in named] or ["none"]
    options["stopwords"] = text.features != "chars" and named != ["auto"] and named
    for name in ("text_column", "label_column"):
        options[name] = [each if layout.named else each.removeprefix("column_") for each in getattr(layout, f"{name}s")]
    options |= {
        name: getattr(layout, name) for name in ("lines", "label_separator", "level_separator", "classes", "encoding")
    }
    options |= {
        "delimiter": layout.delimiter not in (",", "\t") and layout.delimiter,
        "label_names": layout.label_names and "FILE",
    }
    options |= {"unlabelled": "model_labelled" in model.training and "INPUT", "teacher": model.training.get("teacher")}
    options["vectors"] = model.training.get("vectors")
    options |= model.policy.asked() | {"calibrate": "calibrated_on" in model.training and "CORPUS"}
    options["rules"] = model.user_rules and "FILE"
    flags = {name: value for name, value in options.items() if name in flags_of("train") and value}
    flags |= setting_flags(settings, layout.label_sets)
    corpus = [] if "keywords" in model.training else ["CORPUS"]
    return Options("train", {"output": "MODEL", **flags}).command_line("train", *corpus)
