"""From a corpus to a saved model: the stages, in order."""

import warnings
from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from textfs.corpus import Corpus
from textfs.errors import TextfsWarning, listing
from textfs.model.model import Model
from textfs.model.scorers import NeighborScorer
from textfs.runtime.progress import stage
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings, TrainSettings
from textfs.text.counting import CountedCorpus, count_corpus
from textfs.text.summary import ReadSummary
from textfs.training.calibrating import calibrate
from textfs.training.classifiers import fit_scorer
from textfs.training.folds import holdout_split, learnable
from textfs.training.selecting import build_selector, choose_terms, classes_spoken_for
from textfs.training.tuning import Tuning, tune

TINY_CLASS = 5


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


def run_pipeline(corpus: Corpus, recipe: Recipe, workers: Workers, output: Path | None = None) -> Training:
    settings, held_out, tuning = recipe.settings, None, None
    build_selector(settings)  # a wrong name is better found before the reading than after
    counted, reading = count_corpus(corpus, recipe.text, workers)
    if recipe.holdout is not None:
        learnable(counted)  # says what is wrong better than the split could
        counted, held_out = map(counted.take, holdout_split(counted, recipe.holdout, settings.seed))
    if recipe.auto:
        tuning = tune(counted, settings, recipe.fixed, workers)
        features, settings = tuning.choice
        counted, held_out = counted.with_features(features), held_out and held_out.with_features(features)
    workers.release()
    model = fit_model(counted, settings, workers.run.jobs)
    model.training["stopped_early"] |= tuning is not None and tuning.stopped_early
    if output is not None:
        model.save(output)
    return Training(model, reading, tuning, counted, held_out)


def fit_model(corpus: CountedCorpus, settings: TrainSettings, jobs: int | None = None) -> Model:
    """Drop repeats, select terms, fit the classifier and calibrate its scores."""
    documents = learnable(corpus, settings.keep_duplicates)
    labels, y, sizes = np.unique(documents.labels, return_inverse=True, return_counts=True)
    with threadpool_limits(1, user_api="blas"):
        space, candidates, selector = choose_terms(documents.counts, y, settings, jobs)
        X = space.vectors(documents.counts)
        with stage("Fitting the classifier"):
            scorer = fit_scorer(X, y, settings)
        calibration = calibrate(documents, y, settings, len(space.columns))
    _warn_of_shortages(corpus, dict(zip(labels, sizes, strict=True)), len(candidates.columns), settings)
    return Model(
        labels=labels.tolist(),
        terms=documents.terms[space.columns].tolist(),
        idf=space.idf,
        term_scores=selector.scores_[selector.selected_].astype(np.float32),
        document_frequency=space.frequency,
        term_classes=classes_spoken_for(X, y),
        scorer=replace(scorer, ids=documents.ids.tolist()) if isinstance(scorer, NeighborScorer) else scorer,
        calibration=calibration,
        text=corpus.settings,
        fingerprints=np.unique(corpus.fingerprints),
        training={
            "settings": asdict(settings),
            "class_sizes": sizes.tolist(),
            "left_out": len(corpus) - len(documents),
            "candidates": len(candidates.columns),
            "convergence": [round(float(fitness), 6) for fitness in getattr(selector, "convergence_", [])],
            "stopped_early": bool(getattr(selector, "stopped_early_", False)),
        },
    )


def _warn_of_shortages(corpus: CountedCorpus, sizes: dict[str, int], candidates: int, settings: TrainSettings) -> None:
    messages = []
    if lost := sorted(set(corpus.labels) - set(sizes)):
        messages.append(f"Classes with only empty documents are left out: {listing(lost)}.")
    if tiny := [label for label, size in sizes.items() if size < TINY_CLASS]:
        messages.append(f"Classes with under {TINY_CLASS} documents are hard to learn, so add some: {listing(tiny)}.")
    if settings.terms is not None and candidates < settings.terms:
        messages.append(f"There are only {candidates:,} candidate terms, fewer than the {settings.terms:,} asked for.")
    for message in messages:
        warnings.warn(message, TextfsWarning, stacklevel=3)
