"""From counted documents to a model, with a record of the stages that ran. Only this file builds a `Model`."""

import re
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from textfs.errors import CorpusError
from textfs.learners.products import using_cores
from textfs.learners.table import fit_scorer
from textfs.model.blocks import LinearScorer, NeighborScorer
from textfs.model.heads import Calibration, Evidence
from textfs.model.model import Model
from textfs.model.parts import judge
from textfs.model.promises import HeldOut, TrackRecord, odds_bytes
from textfs.model.rules import Fired, Rule
from textfs.progress import stage
from textfs.recipe.recipe import Recipe
from textfs.recipe.selectors import method_name
from textfs.runtime.deadline import Deadline
from textfs.runtime.display import plural
from textfs.runtime.workers import Workers, job_count
from textfs.selection import FILTERS
from textfs.selection.base import one_thread
from textfs.settings import DEFAULT_FOLDS, UNJUDGED_TERMS, AnswerSettings, TrainSettings
from textfs.text.cleaning import EMAIL
from textfs.text.counts import CountedCorpus, term_counts
from textfs.text.targets import class_sizes, encode
from textfs.text.word_vectors import WordVectors
from textfs.training import checks
from textfs.training.calibration import calibrate, fit_calibration, spread
from textfs.training.cross_validation import Selected, classes_spoken_for, select
from textfs.training.dataset import KEYWORD_ID
from textfs.training.familiarity import learn_familiarity, with_usual
from textfs.training.folds import ENOUGH, Folds, OutOfFold
from textfs.training.metrics import label_matrix
from textfs.training.pile import Lesson
from textfs.training.rule_weights import fired_in, in_score_units
from textfs.training.tuning import Costs, Tuning, tune
from textfs.training.vector_features import VectorFeatures

_FITS = 3  # for which `--max-time` keeps time back from the search
_GRACE = 2.0  # seconds, so that a small fit is never spoiled to save a moment
_SHARPNESS = 1.5
_FEWEST_TO_CALIBRATE = 20
_PERSONAL = re.compile(f"(?i){EMAIL}|[0-9](?:[ -]?[0-9]){{7,}}x?")


def learn(
    documents: CountedCorpus,
    lesson: Lesson | None,
    vectors: WordVectors | None,
    rules: Sequence[Rule],
    marks: CountedCorpus,
    recipe: Recipe,
    workers: Workers,
) -> tuple[Model, Tuning | None]:
    """The model, and what `--auto` tried."""
    settings, count = recipe.settings, 0 if recipe.keywords else DEFAULT_FOLDS  # keywords are no documents to score on

    def right(folds: Folds) -> np.ndarray:
        """Whether each held-out document is answered rightly."""
        with stage("Checking the teaching"):
            (found,) = folds.scores(settings, [settings.terms or UNJUDGED_TERMS], ENOUGH)
        return (VectorFeatures(vectors, folds).blend(found) if vectors else found).right(folds.dataset.y)

    with one_thread(), using_cores(job_count(workers.run.jobs)):
        folds = Folds(documents, settings.seed, None, count)
        if lesson:
            taught = Folds(lesson.documents, settings.seed, lesson, count)
            if not checks.teaching_hurts(right(taught), right(folds)):
                folds = taught
        checks.check_forced_terms(folds.documents, settings)
        tuning = tune(folds, settings, recipe.asked, workers, is_linear=bool(vectors)) if recipe.auto else None
        workers.release()
        features = VectorFeatures(vectors, folds) if vectors else None
        model = _fit_model(folds, tuning.choice if tuning else settings, features, rules, marks)
    model.training["stopped_early"] |= bool(tuning and tuning.stopped_early)
    return model, tuning


def _fit_model(
    folds: Folds, settings: TrainSettings, features: VectorFeatures | None, rules: Sequence[Rule], marks: CountedCorpus
) -> Model:
    """Select terms, fit the classifier and calibrate its scores. Only the user's labels calibrate."""
    documents, lesson, labels, y = folds.documents, folds.lesson, folds.dataset.labels, folds.dataset.y
    examples, whole = folds.examples(), Deadline(settings.max_time)
    selected, sizes, is_cut_short = _search(folds, settings)
    space, fitting = selected.space, Deadline(max(whole.left / 2, _GRACE))
    with fitting.applied(), stage("Fitting the classifier"):
        scorer = fit_scorer(selected.examples, settings)
    calibrating = Deadline(max(whole.left, _GRACE))
    with calibrating.applied(), stage("Calibrating scores"):
        (found,) = folds.scores(settings, [len(space.columns)], folds.ample)
        found = features.blend(found) if features else found
        rows, scores = found.answered()
        calibration = calibrate(scores, y, rows)
    familiarity, familiar = learn_familiarity(documents.terms, space.columns, examples, rows, scores, calibration)
    if familiarity and familiarity.ceiling and y.ndim == 1:
        calibration = fit_calibration(scores, y[rows], familiarity.ceiling.at(familiar))

    is_given = documents.ids != KEYWORD_ID
    given_sizes = class_sizes(y) if y.ndim == 2 else np.bincount(y[is_given], minlength=len(labels))
    training: dict[str, Any] = {
        "settings": asdict(settings) | {"selector": str(settings.selector)},  # a name, and none of its code
        "stages": _stages(documents.settings.features, selected, settings),
        "sizes": [{"terms": size, "accuracy": round(accuracy, 4)} for size, accuracy in sizes.items()],
        "documents": int(is_given.sum()),
        "near_copies": len(np.unique(documents.fingerprints)) - len(np.unique(documents.groups)),
        "class_sizes": np.maximum(given_sizes, 1).tolist(),
        "candidates": len(selected.candidates),
        "convergence": np.round(getattr(selected.selector, "convergence_", []), 6).tolist(),
        "stopped_early": is_cut_short or fitting.has_cut or calibrating.has_cut,
    }
    ids, piled, borrowed = documents.ids, documents.fingerprints[:0], None
    if lesson:
        ids, piled = np.r_[ids, lesson.pile.ids], np.setdiff1d(lesson.pile.fingerprints, documents.fingerprints)
        training |= {"model_labelled": len(lesson.pile), "teacher": lesson.teacher}
    if isinstance(scorer, NeighborScorer):
        scorer = replace(scorer, ids=[_public_id(name, labels) for name in ids[examples.repeated()[0]]])
    elif features:
        with stage("Borrowing words"):
            scorer, borrowed = features.lend(scorer, selected.examples.X)
        training["vectors"] = features.vectors.source
        if borrowed:
            training["stages"][-1] |= {"borrowed": len(borrowed.words), "vectors": training["vectors"]}
    model = Model(
        labels=labels,
        terms=documents.terms[space.columns].tolist(),
        idf=space.idf,
        term_scores=selected.scores.astype(np.float32),
        document_frequency=space.frequency,
        term_classes=classes_spoken_for(selected.examples),
        scorer=scorer,
        calibration=calibration,
        familiarity=familiarity,
        text=documents.settings,
        fingerprints=np.union1d(marks.fingerprints, piled),
        pile_fingerprints=piled,
        borrowed=borrowed,
        training=_without_paths(training),
    ).with_rules(in_score_units(rules, labels, calibration, scores))
    fired = fired_in(marks, model.user_rules, labels, documents.exact_digests[found.held])
    return replace(model, record=_track_record(model, found, familiar, fired, y[found.held]))


def from_keywords(model: Model, rules: Sequence[Rule], lesson: Lesson) -> tuple[Model, np.ndarray]:
    """The model without what it took the keywords for, and how much of the pile each class drew.

    Nothing can calibrate it, so the pile sets its scale.
    """
    scores = judge(model, term_counts(lesson.pile), AnswerSettings()).scores
    drawn = np.bincount(scores.argmax(axis=1), minlength=len(model.labels))
    training = model.training | {"keywords": len(lesson.documents), "class_sizes": np.maximum(drawn, 1).tolist()}
    del training["documents"]
    calibration = Calibration(_SHARPNESS / spread(scores))
    model = replace(
        model, calibration=calibration, training=training, fingerprints=model.pile_fingerprints, record=None
    )
    return model.with_rules(in_score_units(rules, model.labels, calibration, scores)), drawn


def calibrated(model: Model, documents: CountedCorpus) -> Model:
    """With the probabilities, the usual familiarity and the track record of `documents`, which it has not learned."""
    counted, y = term_counts(documents), encode(documents.labels, model.labels)[1]
    y = y[:, : len(model.labels)] if y.ndim == 2 else y
    evidence = model.evidence(counted)
    found = OutOfFold(1, np.arange(len(y)), evidence.scores, evidence.matched > 0)
    rows, scores = found.answered()
    if len(rows) < _FEWEST_TO_CALIBRATE:
        raise CorpusError(
            f"--calibrate has {plural(len(rows), 'document')} with a term of the model and no copy in training: "
            f"give at least {_FEWEST_TO_CALIBRATE}, and better a few hundred."
        )
    calibration, familiarity, familiar = calibrate(scores, y, rows), model.familiarity, np.ones(len(rows))
    if familiarity:
        means = familiarity.means(counted, evidence.scores.argmax(axis=1))[rows]
        familiarity, familiar = with_usual(familiarity, means, calibration.probabilities(scores), y.ndim == 2)
    if familiarity and familiarity.ceiling and y.ndim == 1:
        calibration = fit_calibration(scores, y[rows], familiarity.ceiling.at(familiar))
    model = replace(
        model,
        calibration=calibration,
        familiarity=familiarity,
        calibration_fingerprints=np.unique(documents.fingerprints),
        training=model.training | {"calibrated_on": len(y)},
    )
    return replace(model, record=_track_record(model, found, familiar, evidence.fired, y))


def _search(folds: Folds, settings: TrainSettings) -> tuple[Selected, dict[int, float], bool]:
    """Also the held-out accuracy of each size tried, and whether the clock or the user cut anything short."""
    seconds, sizes = settings.max_time, dict[int, float]()
    if seconds:
        fitting = Costs(folds).fitting(replace(settings, terms=settings.terms or UNJUDGED_TERMS))
        seconds = max(seconds - _FITS * fitting, seconds / 3)
    deadline = Deadline(seconds, abandons=True)
    with stage("Searching", stoppable=True) if settings.chooses_size else nullcontext():
        if settings.chooses_size:
            terms, sizes = folds.choose_size(settings, deadline)
            settings = replace(settings, terms=terms)
        settings = replace(settings, max_time=seconds and max(deadline.left, 1e-9))
        selected = select(folds.examples(), settings, folds.documents.forced_columns)
    return selected, sizes, deadline.has_cut or bool(getattr(selected.selector, "stopped_early_", False))


def _stages(features: str, selected: Selected, settings: TrainSettings) -> list[dict[str, Any]]:
    """A stage of selection is there only if it left terms out."""
    kept, name = len(selected.space.columns), method_name(settings)
    ranking, pool = (name, kept) if settings.selector in FILTERS else selected.selector.preselected_
    if len(getattr(selected.selector, "convergence_", [0, 0])) < 2:
        name += " +start only"
    stages = [("count", features, len(selected.candidates))]
    for step in (("preselect", ranking, max(pool, kept)), ("refine", name, kept)):
        if step[2] < stages[-1][2]:
            stages.append(step)
    is_ridge = settings.classifier == "weighted-nb" and selected.examples.is_soft
    stages.append(("classify", "nb+ridge" if is_ridge else settings.classifier, kept))
    return [{"stage": stage, "method": method, "terms": terms} for stage, method, terms in stages]


def _track_record(model: Model, found: OutOfFold, familiarity: np.ndarray, fired: Fired, y: np.ndarray) -> TrackRecord:
    """Answer the held-out documents as the model will answer new ones. `familiarity` is of those that had a term."""
    scores, familiar = found.scores.copy(), np.zeros(len(y))
    scores[~found.is_answered] = model.scorer.bias if isinstance(model.scorer, LinearScorer) else 0
    familiar[found.is_answered] = familiarity
    plain = AnswerSettings()
    settled = model.head.settle(Evidence(scores, found.is_answered, familiar, fired), plain, model.cuts(plain))
    chances = np.where(settled.is_open | settled.forced, settled.probabilities, -1).astype(np.float32)
    familiar[settled.forced.any(axis=1)] = 1
    is_true, is_given = (label_matrix(each, len(model.labels)) for each in (y, settled.decisions))
    rows, given = np.array(np.nonzero(is_given), np.int32)
    owners, truth = np.array(np.nonzero(is_true), np.int32)
    rivals = chances if y.ndim == 1 else chances[:, :0]  # in a set, one label takes nothing from another
    documents = HeldOut(rows, owners, familiar.astype(np.float32), odds_bytes(rivals))
    right = is_true[is_given].astype(np.uint8)
    return TrackRecord(given, chances[is_given], right, truth, chances[is_true], documents, pools=True)


def _without_paths(value: Any) -> Any:
    """A record of training, with only the last part of each absolute path in it."""
    if isinstance(value, dict):
        return {name: _without_paths(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_paths, value))
    return Path(value).name if isinstance(value, str | Path) and Path(value).is_absolute() else value


def _public_id(name: str, labels: Collection[str]) -> str:
    """A document's id with no long number or address, and of an absolute path only the file and its class."""
    path = Path(name)
    if path.is_absolute():
        name = f"{path.parent.name}/{path.name}" if path.parent.name in labels else path.name
    return _PERSONAL.sub("***", name)
