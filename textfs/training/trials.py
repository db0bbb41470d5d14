"""One held-out trial: learn everything on one side of a split, and predict the other."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from textfs.settings import TrainSettings
from textfs.training.classifiers import fit_scorer
from textfs.training.selecting import Chosen, choose_terms

UNANSWERED = -1


@dataclass(frozen=True)
class Outcome:
    """`predicted` holds a class number for each held-out document, or UNANSWERED if it has no selected term."""

    predicted: np.ndarray
    terms: int
    seconds: float


def run_trials(
    train: sparse.csr_array, y: np.ndarray, test: sparse.csr_array, variants: Sequence[TrainSettings]
) -> tuple[Chosen, list[Outcome]]:
    """Select once, as the first of `variants` says, then fit the classifier of each. Seconds include the selection."""
    classes, y = np.unique(y, return_inverse=True)
    with threadpool_limits(1, user_api="blas"):
        started = time.perf_counter()
        chosen = choose_terms(train, y, variants[0])
        X, held_out = chosen.space.vectors(train), chosen.space.vectors(test)
        selecting = time.perf_counter() - started
        outcomes = []
        for settings in variants:
            started = time.perf_counter()
            predicted = classes[fit_scorer(X, y, settings).scores(held_out).argmax(axis=1)]
            predicted[np.diff(held_out.indptr) == 0] = UNANSWERED
            outcomes.append(Outcome(predicted, X.shape[1], selecting + time.perf_counter() - started))
    return chosen, outcomes
