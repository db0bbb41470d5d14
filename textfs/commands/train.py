"""textfs train"""

from dataclasses import fields, replace
from typing import Any

from textfs.commands.arguments import check_outputs, command, open_model, pile_documents, write_table
from textfs.corpus import Corpus, corpus_paths, open_any, open_parts
from textfs.errors import SettingsError
from textfs.experiments.evaluation import evaluate_counts, mistakes
from textfs.experiments.trained import TrainedModel, all_terms_baseline, is_small_and_short
from textfs.model.model import Model
from textfs.option import flag_name
from textfs.recipe.inheritance import reading_like
from textfs.recipe.options import Options
from textfs.recipe.recipe import Recipe, plain_command, resolve, vector_obstacle
from textfs.runtime.files import named_paths
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings
from textfs.training.checks import is_saved_at, warn_of_changes
from textfs.training.pile import Pile
from textfs.training.pipeline import run_pipeline
from textfs.training.rule_weights import keyword_corpus


@command
def train(corpus: Any = None, labels: Any = None, **keywords: Any) -> TrainedModel:
    """Train a model. It comes with what happened on the way: `reading`, `tuning`, `test` and `baseline`.

    With no corpus, it learns from the keywords of `rules` and the texts of `unlabelled`.
    """
    options = Options("train", keywords)
    _check(options)
    like, output = open_model(options["like"]), options["output"]
    read = reading_like(like, options) if like else options.read_settings()
    check_outputs(options, [corpus, options["test"]], named_paths(options["unlabelled"]))
    if corpus is None:
        source, test, recipe = _from_keywords(options, like, read)
    else:
        source, test = open_parts(corpus, labels, read, options["test"], own_test="holdout" not in options)
        recipe = resolve(options, like, source.layout.label_sets)
        read = ReadSettings(options["encoding"], like=source.layout)
    if "errors" in options and "holdout" not in options and test is None:
        raise SettingsError("--errors lists held-out documents: add --holdout 0.2 or --test CORPUS.")
    pile, skipped = None, list[Any]()
    if "unlabelled" in options:
        pile = Pile(pile_documents(options["unlabelled"], read, skipped), skipped, options["teacher"])
    replaced = like if like and "force" not in options and is_saved_at(like, output) else None

    with Workers(options.run_settings()) as workers:
        model, reading, tuning, learned, held_out = run_pipeline(source, recipe, workers, output, test, pile, replaced)

    if like and not recipe.keywords:
        warn_of_changes(like, model, learned)
    scores = answers = baseline = chosen_command = None
    if held_out is not None:
        scores = evaluate_counts(model, held_out, learned)
        if model.policy.flags():
            answers = evaluate_counts(model, held_out, wanted=model.policy).to_dict()["answers"]
        if "errors" in options:
            write_table(
                mistakes(model.with_policy(no_policy=True), test or source, held_out, scores), options["errors"]
            )
        if not recipe.keywords:
            baseline = all_terms_baseline(learned, held_out, scores, recipe.settings)
    if tuning:
        chosen_command = plain_command(corpus_paths(corpus), options, like, source.layout.label_sets, tuning.choice)
    has_vectors = "vectors" in options or recipe.vectors
    may_borrow = not has_vectors and not vector_obstacle(options, recipe.text, recipe.settings)
    return TrainedModel(
        **{each.name: getattr(model, each.name) for each in fields(model)},
        reading=reading,
        path=output,
        tuning=tuning,
        command=chosen_command,
        remedies=_remedies(options, model),
        test=scores,
        test_answers=answers,
        baseline=baseline,
        wants_vectors=may_borrow and is_small_and_short(learned),
    )


def _check(options: Options) -> None:
    if "test" in options and "holdout" in options:
        raise SettingsError("--test and --holdout are two ways to get a score: give one of them.")
    if "force" in options and not ("like" in options and "output" in options):
        raise SettingsError("--force lets -o write over the model of --like: give both of those, or drop it.")
    if "no_policy" in options and "like" not in options:
        raise SettingsError("--no-policy drops the policy of the model of --like: give that too, or drop it.")
    if "teacher" in options and "unlabelled" not in options:
        raise SettingsError("--teacher labels a pile: add --unlabelled. Rows of the corpus without a label will do.")


def _from_keywords(options: Options, like: Model | None, read: ReadSettings) -> tuple[Corpus, Corpus | None, Recipe]:
    """The keywords as a corpus, the test corpus, and the recipe."""
    recipe = resolve(options, like, label_sets=False, keywords=True)
    source, rules = keyword_corpus(recipe.rules, read)
    test = None
    if "test" in options:
        test = open_any(options["test"], None, replace(read, is_test=True))
    elif "label_column" in options or ("label_names" in options and rules == recipe.rules):
        unread = min(options.among("label_column", "label_names"))
        raise SettingsError(f"{flag_name(unread)} has no labels to read: drop it, or give a CORPUS.")
    return source, test, recipe._replace(rules=rules)


def _remedies(options: Options, model: Model) -> list[str]:
    """What to try if the model trails its baseline."""
    if options["auto"]:
        return ["give --auto more time", "fix fewer options"]
    remedies = {
        "try --auto": True,
        "--classifier svm": model.describe()["classifier"] != "svm",
        "more --terms": "terms" in options,
    }
    return list(filter(remedies.get, remedies))
