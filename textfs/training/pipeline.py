"""From a corpus to a saved model: the stages, in order.

What needs scikit-learn is imported late, so that it loads while the workers are already reading.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.corpus import Corpus
from textfs.corpus.checks import check_labels
from textfs.errors import SettingsError
from textfs.model.model import Model
from textfs.runtime.workers import Workers
from textfs.settings import LABEL_SET_CLASSIFIER, UNSEARCHED_TERMS, TextSettings, TrainSettings
from textfs.text.boilerplate import with_boilerplate
from textfs.text.counting import CountedCorpus, count_corpus, count_documents
from textfs.text.summary import ReadSummary
from textfs.training.cautions import check_forced_terms, warn_of_boilerplate
from textfs.training.folds import holdout_split, learnable

if TYPE_CHECKING:
    from textfs.training.pile import Pile
    from textfs.training.teaching import Lesson
    from textfs.training.tuning import Tuning


class Recipe(NamedTuple):
    """With `auto`, the settings that `fixed` does not name are chosen by cross-validation."""

    text: TextSettings
    settings: TrainSettings
    holdout: float | None = None
    auto: bool = False
    fixed: Collection[str] = ()


class Training(NamedTuple):
    model: Model
    reading: ReadSummary
    tuning: Tuning | None
    learned: CountedCorpus
    held_out: CountedCorpus | None


def run_pipeline(
    corpus: Corpus,
    recipe: Recipe,
    workers: Workers,
    output: Path | None = None,
    test: Corpus | None = None,
    pile: Pile | None = None,
) -> Training:
    settings, tuning, lesson = recipe.settings, None, None
    if corpus.layout.label_sets:
        settings = _for_label_sets(recipe, pile)
    workers.meanwhile(partial(_check, settings))
    counted, held_out, reading = _read(corpus, recipe, workers)

    from textfs.training.fitting import fit_model
    from textfs.training.pile import prepare_lesson
    from textfs.training.tuning import tune

    check_forced_terms(counted, settings)
    if pile:
        held_out = count_corpus(test, counted.settings, workers)[0] if test else held_out
        lesson = prepare_lesson(
            pile, corpus, counted, [held_out] if held_out else [], settings.keep_duplicates, workers
        )
    if lesson := lesson and _if_it_helps(lesson, settings):
        settings = _unsearched(settings)
    if recipe.auto:
        tuning = tune(lesson.documents if lesson else counted, settings, recipe.fixed, workers, lesson)
        settings = tuning.choice
    workers.release()
    model = replace(fit_model(counted, settings, workers.run.jobs, lesson), layout=corpus.layout)
    model.training["stopped_early"] |= tuning is not None and tuning.stopped_early
    if output is not None:
        model.save(output)
    warn_of_boilerplate(model, corpus)
    if test and held_out is None:
        held_out = count_corpus(test, model.text, workers)[0]
    return Training(model, reading, tuning, counted, held_out)


def _check(settings: TrainSettings) -> None:
    """A wrong name is better found as the reading starts than after it."""
    from textfs.training.selecting import build_selector

    build_selector(settings)


def _unsearched(settings: TrainSettings) -> TrainSettings:
    """A fixed size, unless the user gave one: the search judges a size by sure, single labels."""
    if settings.selector_params != {"k": None} or settings.pool is not None:
        return settings
    return replace(settings, selector="rfe", pool=UNSEARCHED_TERMS, selector_params={"k": UNSEARCHED_TERMS})


def _for_label_sets(recipe: Recipe, pile: Pile | None) -> TrainSettings:
    if pile:
        raise SettingsError("--unlabelled needs one label for each document, and these have sets: drop it.")
    settings = _unsearched(recipe.settings)
    return settings if "classifier" in recipe.fixed else replace(settings, classifier=LABEL_SET_CLASSIFIER)


def _if_it_helps(lesson: Lesson, settings: TrainSettings) -> Lesson | None:
    from textfs.training.calibrating import held_out_scores
    from textfs.training.pile import clearly_hurts

    documents, y, terms = lesson.documents, lesson.y, settings.terms or UNSEARCHED_TERMS
    right = (held_out_scores(documents, y, _unsearched(settings), terms, each).right(y) for each in (lesson, None))
    return None if clearly_hurts(*right) else lesson


def _read(corpus: Corpus, recipe: Recipe, workers: Workers) -> tuple[CountedCorpus, CountedCorpus | None, ReadSummary]:
    """The documents to learn from, and those held out."""
    encoding = corpus.settings.encoding
    text = with_boilerplate(recipe.text, corpus, workers, encoding)
    counted, reading = count_corpus(corpus, text, workers)
    check_labels(corpus)
    if recipe.holdout is None:
        return counted, None, reading
    learnable(counted)  # says what is wrong better than the split could
    train, test = holdout_split(counted, recipe.holdout, recipe.settings.seed)
    # Not even the repeated lines may be learned from held-out documents.
    if text.boilerplate:
        documents = compress(corpus, np.isin(np.arange(len(counted)), train))
        if (own := with_boilerplate(text, documents, workers, encoding)) != text:
            counted = count_documents(corpus, own, workers, encoding)[0]
    return counted.take(train), counted.take(test), reading
