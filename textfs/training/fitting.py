"""From counted documents to a model."""

from dataclasses import asdict, replace

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from textfs.learners.products import using_cores
from textfs.learners.table import fit_scorer
from textfs.model.model import Model
from textfs.model.scorers import NeighborScorer
from textfs.runtime.processes import job_count
from textfs.runtime.progress import stage
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.text.targets import as_classes, class_sizes, encode
from textfs.training.calibrating import calibrate, held_out_scores
from textfs.training.cautions import warn_of_shortages
from textfs.training.folds import learnable
from textfs.training.selecting import choose_terms, classes_spoken_for
from textfs.training.teaching import Lesson
from textfs.training.trusting import learn_familiarity, track_record


def fit_model(
    corpus: CountedCorpus, settings: TrainSettings, jobs: int | None = None, lesson: Lesson | None = None
) -> Model:
    """Drop repeats, select terms, fit the classifier and calibrate its scores. Only the user's labels calibrate."""
    corpus = replace(corpus, sketches=corpus.sketches[:, :0])  # no fit reads them, and a copy is as large as the counts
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
