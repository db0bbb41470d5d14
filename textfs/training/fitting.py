"""From counted documents to a model, with a record of the stages that ran."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
from threadpoolctl import threadpool_limits

from textfs.learners.examples import Examples
from textfs.learners.products import using_cores
from textfs.model.model import Model
from textfs.model.rules import Rule
from textfs.model.scorers import LinearScorer, NeighborScorer
from textfs.runtime.processes import job_count
from textfs.runtime.progress import stage
from textfs.settings import TrainSettings
from textfs.text.targets import class_sizes
from textfs.training.borrowing import blended, borrow
from textfs.training.calibrating import calibrate
from textfs.training.choosing import choose_terms, stages_run
from textfs.training.held_out import Folds
from textfs.training.hinting import in_score_units
from textfs.training.negating import learn_negation
from textfs.training.selecting import Candidates, classes_spoken_for
from textfs.training.trusting import learn_familiarity, track_record

_CLASS_EVIDENCE = 1500  # held-out documents of the smallest class, past which no more folds are fitted


def fit_model(folds: Folds, settings: TrainSettings, jobs: int | None = None, rules: Sequence[Rule] = ()) -> Model:
    """Select terms, fit the classifier and calibrate its scores. Only the user's labels calibrate."""
    documents, y, lesson = folds.documents, folds.y, folds.lesson
    examples, ids = Examples.of(documents.counts, y), documents.ids
    if lesson:
        examples, ids = lesson.teach(np.arange(len(y))).joined(examples), np.concatenate([ids, lesson.pile.ids])
    with threadpool_limits(1, user_api="blas"), using_cores(job_count(jobs)):
        with stage("Selecting terms"):
            candidates = Candidates(examples, settings, documents.forced_columns)
        count = len(candidates.space.columns)
        chosen, sizes, is_cut_short = choose_terms(candidates, folds, settings, jobs)
        del candidates  # as large as the counts
        space, scorer = chosen.space, chosen.fit(settings)
        with stage("Calibrating scores"):
            found, factor = blended(
                folds, settings, len(space.columns), _CLASS_EVIDENCE * len(y) / class_sizes(y).min()
            )
            _, rows, held_out = found
            calibration = calibrate(held_out, y, rows)
        stages, borrowed = stages_run(documents.settings.features, count, chosen, settings), None
        if folds.vectors and isinstance(scorer, LinearScorer):
            with stage("Borrowing words"):
                scorer, borrowed = borrow(folds, factor, scorer, chosen.examples)
            stages[-1] |= {"borrowed": len(borrowed.words), "vectors": folds.vectors.source} if borrowed else {}
    piled = np.setdiff1d((lesson.pile if lesson else documents).fingerprints, documents.fingerprints)
    model = Model(
        labels=folds.labels,
        terms=documents.terms[space.columns].tolist(),
        idf=space.idf,
        term_scores=chosen.scores.astype(np.float32),
        document_frequency=space.frequency,
        term_classes=classes_spoken_for(chosen.examples),
        scorer=replace(scorer, ids=ids[examples.repeated()[0]].tolist())
        if isinstance(scorer, NeighborScorer)
        else scorer,
        calibration=calibration,
        record=track_record(calibration, found, y),
        familiarity=learn_familiarity(documents.terms, examples.X, examples.y, rows, held_out.argmax(axis=1)),
        text=documents.settings,
        fingerprints=np.union1d(documents.fingerprints, piled),
        pile_fingerprints=piled,
        borrowed=borrowed,
        training={
            "settings": asdict(settings) | {"selector": str(settings.selector)},  # a name, and none of its code
            "stages": stages,
            "sizes": [{"terms": size, "accuracy": round(accuracy, 4)} for size, accuracy in sizes.items()],
            "documents": len(documents),
            "near_copies": len(np.unique(documents.fingerprints)) - len(np.unique(documents.groups)),
            "class_sizes": class_sizes(y).tolist(),
            "candidates": count,
            "convergence": [round(float(fitness), 6) for fitness in getattr(chosen.selector, "convergence_", [])],
            "stopped_early": is_cut_short or bool(getattr(chosen.selector, "stopped_early_", False)),
            **({"model_labelled": len(lesson.pile), "teacher": lesson.teacher} if lesson else {}),
            **({"vectors": folds.vectors.source} if folds.vectors else {}),
        },
    )
    model = replace(model, negation=learn_negation(model, documents, y))
    return model.with_rules(in_score_units(rules, model, held_out))
