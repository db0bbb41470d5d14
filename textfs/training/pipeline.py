"""From a corpus to a saved model: the stages, in order."""

from collections.abc import Collection
from dataclasses import asdict, replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from textfs.corpus import Corpus
from textfs.corpus.checks import check_labels
from textfs.errors import SettingsError
from textfs.model.model import Model
from textfs.model.scorers import NeighborScorer
from textfs.runtime.processes import job_count
from textfs.runtime.progress import stage
from textfs.runtime.workers import Workers
from textfs.selection.matrices import using_cores
from textfs.settings import LABEL_SET_CLASSIFIER, UNSEARCHED_TERMS, TextSettings, TrainSettings
from textfs.text.boilerplate import with_boilerplate
from textfs.text.counting import CountedCorpus, count_corpus, count_documents
from textfs.text.summary import ReadSummary
from textfs.text.targets import as_classes, class_sizes, encode
from textfs.training.calibrating import calibrate, held_out_scores
from textfs.training.cautions import check_forced_terms, warn_of_boilerplate, warn_of_shortages
from textfs.training.classifiers import fit_scorer
from textfs.training.folds import holdout_split, learnable
from textfs.training.pile import Pile, clearly_hurts, prepare_lesson
from textfs.training.selecting import build_selector, choose_terms, classes_spoken_for
from textfs.training.teaching import Lesson
from textfs.training.trusting import learn_familiarity, track_record
from textfs.training.tuning import Tuning, tune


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
    build_selector(settings)  # a wrong name is better found before the reading than after
    counted, held_out, reading = _read(corpus, recipe, workers)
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


def fit_model(
    corpus: CountedCorpus, settings: TrainSettings, jobs: int | None = None, lesson: Lesson | None = None
) -> Model:
    """Drop repeats, select terms, fit the classifier and calibrate its scores. Only the user's labels calibrate."""
    documents = lesson.documents if lesson else learnable(corpus, settings.keep_duplicates)
    labels, y = encode(documents.labels)
    sizes, ids = class_sizes(y), documents.ids if y.ndim == 1 else documents.ids[as_classes(y)[0]]
    counts, targets, soft, known, known_y = documents.counts, y, None, documents.counts, y
    with threadpool_limits(1, user_api="blas"), using_cores(job_count(jobs)):
        if lesson:
            taught = lesson.teach(np.arange(len(y)))
            counts, targets, soft = taught.joined(counts, y)
            ids = np.concatenate([ids[taught.own_rows(len(y))], lesson.pile.ids])
            known = sparse.vstack([known, taught.counts], format="csr")
            known_y = np.concatenate([y, taught.probabilities.argmax(axis=1)])
        space, scores, candidates, selector = choose_terms(counts, targets, settings, documents.forced_columns, jobs)
        X = space.vectors(counts)
        with stage("Fitting the classifier"):
            scorer = fit_scorer(X, targets, settings, soft)
        _, rows, held_out = held_out_scores(documents, y, settings, len(space.columns), lesson)
        calibration = calibrate(held_out, y, rows)
    warn_of_shortages(corpus, dict(zip(labels, sizes, strict=True)), len(candidates.columns), settings)
    return Model(
        labels=labels,
        terms=documents.terms[space.columns].tolist(),
        idf=space.idf,
        term_scores=scores.astype(np.float32),
        document_frequency=space.frequency,
        term_classes=classes_spoken_for(X, targets),
        scorer=replace(scorer, ids=ids.tolist()) if isinstance(scorer, NeighborScorer) else scorer,
        calibration=calibration,
        record=track_record(calibration, held_out, y[rows]),
        familiarity=learn_familiarity(documents.terms, known, known_y, rows, held_out.argmax(axis=1)),
        text=corpus.settings,
        fingerprints=np.union1d(corpus.fingerprints, (lesson.pile if lesson else corpus).fingerprints),
        training={
            "settings": asdict(settings) | {"selector": str(settings.selector)},  # a name, and none of its code
            "documents": len(documents),
            "class_sizes": sizes.tolist(),
            "left_out": len(corpus) - len(documents),
            "candidates": len(candidates.columns),
            "convergence": [round(float(fitness), 6) for fitness in getattr(selector, "convergence_", [])],
            "stopped_early": bool(getattr(selector, "stopped_early_", False)),
            **({"model_labelled": len(lesson.pile), "teacher": lesson.teacher} if lesson else {}),
        },
    )
