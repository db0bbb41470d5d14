"""Options, an earlier model and the facts of a corpus to one recipe. Nothing rewrites it later."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from textfs.errors import SettingsError, warn
from textfs.learners.table import CLASSIFIERS
from textfs.model.history import settings_of
from textfs.model.model import Model
from textfs.model.rules import Rule, load_rules, sought_terms
from textfs.option import flag_name
from textfs.recipe.effects import refuse_unread, without_unread
from textfs.recipe.inheritance import policy_flags, setting_flags, text_like
from textfs.recipe.options import Options
from textfs.runtime.state import recall_path
from textfs.settings import LABEL_SET_CLASSIFIER, UNJUDGED_TERMS, AnswerSettings, TextSettings, TrainSettings
from textfs.text.analyzer import analyzer_for

_SELECTING = {"selector", "terms", "min_df", *TrainSettings.OF_THE_SELECTOR}

_OF_A_CORPUS = ("holdout", "auto", "classes", "label_separator", "level_separator", "keep_duplicates")


class Recipe(NamedTuple):
    """`asked` names what the user gave. With `auto`, the other `settings` are chosen by cross-validation.

    With `keywords`, the `rules` stand in for a corpus.
    """

    text: TextSettings
    settings: TrainSettings
    holdout: float | None = None
    auto: bool = False
    asked: Collection[str] = ()
    rules: tuple[Rule, ...] = ()
    vectors: str | None = None
    keywords: bool = False
    policy: AnswerSettings = AnswerSettings()


def resolve(given: Options, like: Model | None, label_sets: bool, keywords: bool = False) -> Recipe:
    if keywords:
        _require_keywords(given, like)
    if label_sets and "unlabelled" in given:
        raise SettingsError("--unlabelled needs one label for each document, and these have sets: drop it.")
    if like and "model_labelled" in like.training and "unlabelled" not in given:
        message = "The model of --like was taught by a pile, which it does not hold: give --unlabelled again."
        warn(message)
    if like and "calibrated_on" in like.training and "calibrate" not in given:
        warn("The model of --like was calibrated on documents that it does not hold: give --calibrate again.")
    asked, old = given.train_fields(), settings_of(like.training) if like else None
    parameters = dict(asked.pop("selector_params", {}))
    for parameter, name in (("k", "terms"), ("pool", "pool")):  # flags under another name
        if name not in asked and parameters.get(parameter):
            asked[name] = parameters.pop(parameter)
    asked |= {"selector_params": parameters} if parameters else {}
    if "vocabulary" in given or (old and old.only_forced_terms):
        others = [name for name in _SELECTING & asked.keys() if asked[name] not in ("none", "rank")]
        if others:
            flag = flag_name(min(others))
            source = "--vocabulary" if "vocabulary" in given else "The vocabulary of the --like model"
            raise SettingsError(f"{source} leaves nothing to select: drop {flag}, or use --keep-terms in its place.")
        asked |= {"selector": "none", "only_forced_terms": True}
    start = TrainSettings(classifier=LABEL_SET_CLASSIFIER if label_sets else TrainSettings.classifier)
    if old:
        start = replace(start, seed=old.seed) if given["auto"] else _inherited(old, asked)
    settings = replace(replace(start, **asked), selector_params={**start.selector_params, **parameters})
    if given["auto"]:
        settings = _for_auto(settings, asked)
    settings = _completed(settings, is_judged=not label_sets and "unlabelled" not in given)
    if not given["auto"]:
        # A size that is still to be chosen may be any.
        run = replace(settings, terms=UNJUDGED_TERMS) if settings.chooses_size else settings
        run = without_unread(run, {*asked, *(f".{name}" for name in parameters)})
        refuse_unread([replace(run, max_time=None)])  # the fits read it, whatever the selector
        settings = replace(run, terms=settings.terms)
    text = text_like(like, given) if like else given.text_settings()
    rules = _rules(given, like, text)
    text = replace(text, sought_terms=sought_terms(rules))
    vectors, named = _vectors(given, like, text, settings), {*asked, *given.among("vectors")}
    policy = (like.policy if like else AnswerSettings()).overridden(**policy_flags(given))
    return Recipe(text, settings, given["holdout"], bool(given["auto"]), named, rules, vectors, keywords, policy)


def _require_keywords(given: Options, like: Model | None) -> None:
    if "unlabelled" not in given or not ("rules" in given or (like and like.user_rules)):
        raise SettingsError("Give a CORPUS of labelled documents; or with no labels, both --rules and --unlabelled.")
    flags = list(map(flag_name, given.among(*_OF_A_CORPUS)))
    if "boilerplate" in given.get("strip", ()):
        flags.append("--strip boilerplate")
    if flags:
        raise SettingsError(f"{flags[0]} needs labelled documents, and keywords are none: drop it, or give a CORPUS.")


def vector_obstacle(given: Options, text: TextSettings, settings: TrainSettings) -> str | None:
    """Why word vectors cannot serve, if they cannot."""
    obstacles = {
        "--textbook runs the paper's pipeline, which has none": given["textbook"],
        "--classifier knn has no weights that borrowed words could add to": settings.classifier == "knn",
        "--features chars cuts no words to look up": text.features == "chars",
        "--vocabulary allows no words but its own": settings.only_forced_terms,
    }
    return next(filter(obstacles.get, obstacles), None)


def _vectors(given: Options, like: Model | None, text: TextSettings, settings: TrainSettings) -> str | None:
    earlier = like.training if like else {}
    source = given.get("vectors", recall_path(earlier.get("vectors_key")) or earlier.get("vectors"))
    if source is None or source == "none":
        return None
    if not isinstance(source, str | Path) or not source:
        raise SettingsError(f"--vectors takes a name or a path, such as zh_core_web_md, not {source!r}.")
    obstacle = vector_obstacle(given, text, settings)
    if obstacle:
        remedy = "drop one of them" if "vectors" in given else "the --like model has them, so add --vectors none"
        raise SettingsError(f"--vectors cannot be used, as {obstacle}: {remedy}.")
    return str(source)


def _rules(given: Options, like: Model | None, text: TextSettings) -> tuple[Rule, ...]:
    """Those given, in a file of their own or in a vocabulary, replace an earlier model's."""
    analyzer = analyzer_for(text)
    own = load_rules(given["rules"], analyzer) + load_rules(given["vocabulary"], analyzer, is_vocabulary=True)
    if like and not own and "rules" not in given:
        return load_rules(like.user_rules, analyzer)
    return tuple(dict.fromkeys(own))


def _inherited(old: TrainSettings, asked: dict[str, Any]) -> TrainSettings:
    """What still holds of an earlier model's settings. The options of a selector belong to that selector."""
    from textfs.recipe.selectors import plain
    from textfs.selection import SELECTORS

    if old.selector not in SELECTORS and "selector" not in asked:  # a model file must not decide what code runs
        raise SettingsError(f"The model of --like used your own selector, {old.selector}: give --selector again.")
    selector = asked.get(
        "selector", TrainSettings.selector if old.selector == "none" and "terms" in asked else old.selector
    )
    if selector != old.selector:
        old = plain(old, selector, None if selector == "none" else old.terms)
    if "terms" in asked:
        old = replace(old, selector_params={name: each for name, each in old.selector_params.items() if name != "k"})
    return replace(old, pool=None) if old.pool and asked.get("terms", 0) > old.pool else old


def _completed(settings: TrainSettings, is_judged: bool) -> TrainSettings:
    """With the size, unless the folds are to choose it, and without parameters that only spell out a default."""
    if settings.selector == TrainSettings.selector and not settings.ensemble:
        parameters = {name: value for name, value in settings.selector_params.items() if (name, value) != ("k", None)}
        settings = replace(settings, selector_params=parameters)
    if settings.chooses_size and not is_judged:  # only sure, single labels can judge a size
        settings = replace(settings, terms=min(UNJUDGED_TERMS, (settings.pool or 2 * UNJUDGED_TERMS) // 2) or 1)
    if settings.selector_params:
        from textfs.recipe.selectors import bare_selector

        run = replace(settings, terms=UNJUDGED_TERMS) if settings.chooses_size else settings
        usual = bare_selector(replace(run, selector_params={})).get_params(deep=False)
        if bare_selector(run).get_params(deep=False) == usual:
            settings = replace(settings, selector_params={})
    return settings


def _for_auto(settings: TrainSettings, asked: dict[str, Any]) -> TrainSettings:
    """A classifier's parameter implies that classifier, and sample weights a selector that takes them."""
    if "classifier" not in asked:
        usual = CLASSIFIERS[settings.classifier].parameters
        implied = [name for name, each in CLASSIFIERS.items() if each.parameters[0] in asked.keys() - set(usual)]
        settings = replace(settings, classifier=implied[0] if implied else settings.classifier)
    if "selector" not in asked and settings.sample_weights:
        settings = replace(settings, selector="rfe")
    refuse_unread([replace(settings, max_time=None)])
    return settings


def plain_command(
    paths: list[Path], given: Options, like: Model | None, label_sets: bool, choice: TrainSettings
) -> str:
    """The user's own options, without `--auto` and its time limit, and with its choice filled in."""
    named = {"classifier": choice.classifier, "selector": None if choice.only_forced_terms else choice.selector}
    options = {
        "output": "model.textfs",
        **given,
        **named,
        **setting_flags(choice, label_sets),
        "auto": None,
        "max_time": None,
    }
    with warnings.catch_warnings(action="ignore"):
        if like and resolve(Options("train", options | {"rules": ()}), like, label_sets).settings != choice:
            options["like"] = options["output"]  # no flag takes back what the earlier model would bring with it
    return Options("train", options).command_line("train", *(list(map(str, paths)) or ["CORPUS"]))
