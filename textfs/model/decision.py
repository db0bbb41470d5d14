"""Scores to labels, or to no answer."""

from typing import Any

import numpy as np

from textfs.model.calibration import Calibration, SetCalibration

NO_TERMS, LOW_SCORE, UNFAMILIAR = -1, -2, -3
REASONS = {NO_TERMS: "no-terms", LOW_SCORE: "low-score", UNFAMILIAR: "unfamiliar"}
UNREADABLE = "unreadable"


def decide(
    scores: np.ndarray,
    rows: Any,
    calibration: Calibration | SetCalibration | None = None,
    threshold: Any = 0.0,
    unfamiliar: np.ndarray | None = None,
) -> np.ndarray:
    """For the `scores` (documents, classes) of CSR `rows`, each one's class, or a negative key of `REASONS`.

    For label sets, each one's row of 0 and 1, or a negative row. `threshold` may have an entry for each class.
    Without `rows`, a document with no term is answered like any other.
    """
    if isinstance(calibration, SetCalibration):
        probabilities = calibration.probabilities(scores)
        decided = (calibration.chosen(probabilities) & (probabilities >= threshold)).astype(np.int8)
    else:
        decided = scores.argmax(axis=1)
        if calibration is not None and np.any(threshold):
            decided[
                calibration.probabilities(scores).max(axis=1) < np.broadcast_to(threshold, scores.shape[1])[decided]
            ] = LOW_SCORE
    if unfamiliar is not None:
        decided[unfamiliar] = UNFAMILIAR
    if rows is not None:
        decided[np.diff(rows.indptr) == 0] = NO_TERMS
    return decided
