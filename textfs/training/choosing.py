"""The selection of the model itself: its size, and the record of the stages that ran."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from textfs.learners.table import classifier_of
from textfs.recipe.selectors import bare_selector, method_name
from textfs.runtime.progress import current_observer, stage
from textfs.selection.sine_cosine.sizing import choose_size
from textfs.settings import FILTERS, TrainSettings
from textfs.training.held_out import Folds
from textfs.training.selecting import Candidates, Chosen


def choose_terms(
    candidates: Candidates, folds: Folds, settings: TrainSettings, jobs: int | None
) -> tuple[Chosen, dict[int, float], bool]:
    """Also the held-out accuracy of each size tried, and whether the clock or the user cut those trials short."""
    if not settings.chooses_size:
        return candidates.choose(settings, jobs), {}, False
    with stage("Searching", stoppable=True):
        settings, sizes, is_cut_short = sized(candidates, folds, settings)
        return candidates.choose(settings, jobs), sizes, is_cut_short


def sized(
    candidates: Candidates, folds: Folds, settings: TrainSettings
) -> tuple[TrainSettings, dict[int, float], bool]:
    """The settings with the size that the folds choose, and with the time that is left. The rest is as above."""
    deadline, most = time.monotonic() + (settings.max_time or np.inf), len(candidates.space.columns)
    if settings.pool or settings.selector_params:  # these steer a search, so it must have something to leave out
        most = max(1, min(most, settings.pool or most) * 3 // 4)

    def hurry() -> bool:
        return current_observer().stop_requested or time.monotonic() >= deadline

    least, alpha = len(folds.documents.forced_columns), bare_selector(settings).get_params()["alpha"]
    judge = partial(_judged, folds, settings)
    size, sizes = choose_size(candidates.X, len(folds.labels), judge, most, least, alpha, hurry)
    left = settings.max_time and max(deadline - time.monotonic(), 1e-9)
    return replace(settings, terms=size, max_time=left), sizes, hurry()


def _judged(folds: Folds, settings: TrainSettings, size: int) -> tuple[float, float] | None:
    """The log loss at the best temperature, which is far less noisy, with the error rate; and the accuracy."""
    found = held, rows, scores = folds.scores(settings, size, folds.brief)
    if not len(rows):
        return None
    gaps = (scores - scores[np.arange(len(rows)), folds.y[rows], None]) / (scores.std(axis=1).mean() or 1)
    loss = minimize_scalar(
        lambda scale: logsumexp(scale * gaps, axis=1).sum(), bounds=(0, 20), options={"xatol": 0.01}
    ).fun
    silence = (len(held) - len(rows)) * np.log(10 * len(folds.labels))  # users mind no answer more than a guess
    accuracy = float(found.right(folds.y).mean())
    return (loss + silence) / len(held) + 2 * (1 - accuracy), accuracy


def stages_run(features: str, count: int, chosen: Chosen, settings: TrainSettings) -> list[dict[str, Any]]:
    """A stage of selection is there only if it left terms out."""
    kept, name, (ranking, pool) = len(chosen.space.columns), method_name(settings), chosen.selector.preselected_
    if settings.selector in FILTERS:
        ranking, pool = name, kept
    elif len(getattr(chosen.selector, "convergence_", [0, 0])) < 2 and kept < pool:
        name += " +start only"
    is_ridge = classifier_of(settings).file == "weighted_bayes" and chosen.examples.is_soft
    classifier = "nb+ridge" if is_ridge else settings.classifier
    stages = [("count", features, count)]
    for step in (("preselect", ranking, max(pool, kept)), ("refine", name, kept)):
        stages += [step] * (step[2] < stages[-1][2])
    return [
        dict(zip(("stage", "method", "terms"), each, strict=True)) for each in (*stages, ("classify", classifier, kept))
    ]
