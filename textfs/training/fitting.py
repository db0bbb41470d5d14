"""From counted documents to a model, with a record of the stages that ran."""

import time
from dataclasses import asdict, replace

import numpy as np

from textfs.learners.hurrying import hurrying
from textfs.learners.products import using_cores
from textfs.model.model import Model
from textfs.model.rules import RuleTable
from textfs.model.scorers import LinearScorer, NeighborScorer
from textfs.runtime.processes import job_count
from textfs.runtime.progress import stage
from textfs.selection.base import one_thread
from textfs.settings import UNJUDGED_TERMS, TrainSettings
from textfs.text.targets import class_sizes
from textfs.training.borrowing import blended, borrow
from textfs.training.calibrating import calibrate, fit_calibration
from textfs.training.choosing import choose_terms, stages_run
from textfs.training.costs import Shape
from textfs.training.familiarizing import learn_familiarity
from textfs.training.folds import KEYWORD_ID
from textfs.training.held_out import Folds
from textfs.training.hinting import Ruled, in_score_units
from textfs.training.privacy import public_ids, without_paths
from textfs.training.selecting import Candidates, classes_spoken_for
from textfs.training.trusting import track_record

_FITS = 3  # for which `--max-time` keeps time back from the search


def fit_model(folds: Folds, settings: TrainSettings, jobs: int | None = None, ruled: Ruled | None = None) -> Model:
    """Select terms, fit the classifier and calibrate its scores. Only the user's labels calibrate."""
    documents, y, lesson = folds.documents, folds.y, folds.lesson
    examples, ids = folds.examples(), np.concatenate([documents.ids, lesson.pile.ids]) if lesson else documents.ids
    with one_thread(), using_cores(job_count(jobs)):
        deadline, searching = time.monotonic() + (settings.max_time or np.inf), settings
        if settings.max_time:
            fitting = Shape.of(examples.X, y).fitting(replace(settings, terms=settings.terms or UNJUDGED_TERMS))
            searching = replace(settings, max_time=max(settings.max_time - _FITS * fitting, settings.max_time / 3))
        with stage("Selecting terms"):
            candidates = Candidates(examples, settings, documents.forced_columns)
        count = len(candidates.space.columns)
        chosen, sizes, is_cut_short = choose_terms(candidates, folds, searching, jobs)
        del candidates  # as large as the counts
        with hurrying((time.monotonic() + deadline) / 2) as fit:
            space, scorer = chosen.space, chosen.fit(settings)
        with stage("Calibrating scores"), hurrying(deadline) as calibrating:
            found, factor = blended(folds, settings, len(space.columns), folds.ample)
            _, rows, held_out = found
            calibration = calibrate(held_out, y, rows)
        is_cut_short |= fit.has_cut or calibrating.has_cut
        stages, borrowed = stages_run(documents.settings.features, count, chosen, settings), None
        if folds.vectors and isinstance(scorer, LinearScorer):
            with stage("Borrowing words"):
                scorer, borrowed = borrow(folds, factor, scorer, chosen.examples)
            stages[-1] |= {"borrowed": len(borrowed.words), "vectors": folds.vectors.source} if borrowed else {}
    piled = np.setdiff1d((lesson.pile if lesson else documents).fingerprints, documents.fingerprints)
    is_given, sizes_given = documents.ids != KEYWORD_ID, class_sizes(y)
    if not is_given.all():
        sizes_given = np.maximum(np.bincount(y[is_given], minlength=len(folds.labels)), 1)
    learned = learn_familiarity(documents.terms, space.columns, examples.X, examples.y, rows, held_out, calibration)
    familiarity, familiar = learned or (None, None)
    if familiarity and familiarity.ceiling and y.ndim == 1:
        calibration = fit_calibration(held_out, y[rows], familiarity.ceiling.at(familiar))
    model = Model(
        labels=folds.labels,
        terms=documents.terms[space.columns].tolist(),
        idf=space.idf,
        term_scores=chosen.scores.astype(np.float32),
        document_frequency=space.frequency,
        term_classes=classes_spoken_for(chosen.examples),
        scorer=replace(scorer, ids=public_ids(ids[examples.repeated()[0]].tolist(), set(folds.labels)))
        if isinstance(scorer, NeighborScorer)
        else scorer,
        calibration=calibration,
        familiarity=familiarity,
        text=documents.settings,
        fingerprints=np.union1d(documents.fingerprints, piled),
        pile_fingerprints=piled,
        borrowed=borrowed,
        training={
            "settings": asdict(settings) | {"selector": str(settings.selector)},  # a name, and none of its code
            "stages": stages,
            "sizes": [{"terms": size, "accuracy": round(accuracy, 4)} for size, accuracy in sizes.items()],
            "documents": int(is_given.sum()),
            "near_copies": len(np.unique(documents.fingerprints)) - len(np.unique(documents.groups)),
            "class_sizes": sizes_given.tolist(),
            "candidates": count,
            "convergence": [round(float(fitness), 6) for fitness in getattr(chosen.selector, "convergence_", [])],
            "stopped_early": is_cut_short or bool(getattr(chosen.selector, "stopped_early_", False)),
            **({"model_labelled": len(lesson.pile), "teacher": lesson.teacher} if lesson else {}),
            **({"vectors": folds.vectors.source} if folds.vectors else {}),
        },
    )
    model = replace(model, training=without_paths(model.training))
    model = model.with_rules(in_score_units(ruled.rules if ruled else (), model, held_out))
    fired = RuleTable(model.user_rules, model.labels).fired(ruled and ruled.counts_of(documents, found.held))
    return replace(model, record=track_record(model, found, familiar, fired, y))
