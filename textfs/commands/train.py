"""textfs train"""

import shutil
import warnings
from dataclasses import fields, replace
from itertools import count
from pathlib import Path
from typing import Any

from textfs.commands.arguments import check_outputs, command, open_model, pile_documents, write_table
from textfs.corpus import Corpus, corpus_paths, open_any, open_parts
from textfs.corpus.checks import require_shared_label
from textfs.errors import SettingsError, WorseModelError, warn
from textfs.experiments.evaluation import evaluate_counts, mistakes
from textfs.experiments.trained import TrainedModel, all_terms_baseline, is_small_and_short
from textfs.model.model import Model
from textfs.option import flag_name
from textfs.recipe.inheritance import reading_like
from textfs.recipe.options import Options
from textfs.recipe.recipe import Recipe, plain_command, resolve, vector_obstacle
from textfs.runtime.files import named_paths, writing
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings
from textfs.text.counts import CountedCorpus, count_documents
from textfs.training.checks import is_saved_at, warn_of_changes
from textfs.training.pile import Pile
from textfs.training.pipeline import run_pipeline
from textfs.training.rule_weights import keyword_corpus


@command
def train(corpus: Any = None, labels: Any = None, **keywords: Any) -> TrainedModel:
    """Train a model. It comes with what happened on the way: `reading`, `tuning`, `test` and `baseline`.

    With no corpus, it learns from the keywords of `rules` and the texts of `unlabelled`. A model that is
    refused as the successor of `like` raises `WorseModelError`.
    """
    options = Options("train", keywords)
    _check(options)
    like, output = open_model(options["like"]), options["output"]
    read = reading_like(like, options) if like else options.read_settings()
    check_outputs(options, [corpus, options["test"], options["calibrate"]], named_paths(options["unlabelled"]))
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
    calibrating = None
    if "calibrate" in options:
        calibrating = open_any(options["calibrate"], None, replace(source.settings, like=source.layout, is_test=True))
        require_shared_label(calibrating, set(source.labels()))
    is_replacing = like and is_saved_at(like, output)
    guarded = like if is_replacing and "force" not in options else None

    with Workers(options.run_settings()) as workers:
        model, reading, tuning, learned, held_out, faults = run_pipeline(
            source, recipe, workers, None if is_replacing else output, test, pile, guarded, calibrating
        )
        if guarded and held_out and not faults:
            faults = _faults(guarded, model, test or source, held_out, workers)
    path, previous = output, None
    if faults:
        path = _beside(output, "rejected")
        model.save(path)
    elif is_replacing:
        previous = _beside(output, "previous")
        with writing(previous):
            shutil.copy2(output, previous)  # not moved, since a server may be watching that name
        model.save(output)

    if like and not (recipe.keywords or faults):
        warn_of_changes(like, model, learned)
    scores = answers = baseline = chosen_command = None
    if held_out is not None:
        scores = evaluate_counts(model, held_out, learned)
        if model.policy.flags():
            strict = evaluate_counts(model, held_out, wanted=model.policy)
            answers = strict.to_dict()["answers"] if len(strict.unseen) else None
        if "errors" in options:
            write_table(mistakes(model, test or source, held_out, scores), options["errors"])
        if not recipe.keywords:
            baseline = all_terms_baseline(learned, held_out, scores, recipe.settings)
    if tuning:
        chosen_command = plain_command(corpus_paths(corpus), options, like, source.layout.label_sets, tuning.choice)
    has_vectors = "vectors" in options or recipe.vectors
    may_borrow = not has_vectors and not vector_obstacle(options, recipe.text, recipe.settings)
    trained = TrainedModel(
        **{each.name: getattr(model, each.name) for each in fields(model)},
        reading=reading,
        path=path,
        previous=previous,
        tuning=tuning,
        command=chosen_command,
        remedies=_remedies(options, model),
        test=scores,
        test_answers=answers,
        baseline=baseline,
        wants_vectors=may_borrow and is_small_and_short(learned),
    )
    if faults:
        raise WorseModelError(f"{faults} {output} is unchanged, and the new model is saved as {path}.", trained)
    return trained


def _faults(old: Model, new: Model, corpus: Corpus, held_out: CountedCorpus, workers: Workers) -> str:
    """The gate of `diff --fail-if-worse`, on the documents of `corpus` that were held out."""
    from textfs.experiments.difference import Difference  # it loads SciPy's statistics, which reading need not wait for

    ids, evaluations = set(held_out.ids), []
    if old.head.gives_sets == new.head.gives_sets:
        as_before = count_documents(
            (each for each in corpus if each.id in ids), old.text, workers, corpus.settings.encoding
        )[0]
        with warnings.catch_warnings(action="ignore"):  # the old model may well lack a class
            evaluations = [evaluate_counts(old, as_before), evaluate_counts(new, held_out)]
    difference = Difference(old, new, evaluations)
    if not difference.is_scored():
        warn("The test part cannot score both models, so the new one is unchecked: give a --test that is new to both.")
    return difference.faults() and f"{difference.faults()} Check the corpus, or add --force."


def _beside(path: Path, mark: str) -> Path:
    """`m.MARK.textfs`, or if that is taken `m.MARK-2.textfs`, and so on."""
    names = (path.with_stem(f"{path.stem}.{mark}{f'-{number}' if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not name.exists())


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
