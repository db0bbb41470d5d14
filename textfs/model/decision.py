"""Scores to labels, or to no answer."""

from typing import Any

import numpy as np

from textfs.model.calibration import Calibration, SetCalibration

NO_TERMS, LOW_SCORE = -1, -2
REASONS = {NO_TERMS: "no-terms", LOW_SCORE: "low-score"}
UNREADABLE = "unreadable"


def decide(
    scores: np.ndarray, rows: Any, calibration: Calibration | SetCalibration | None = None, threshold: float = 0.0
) -> np.ndarray:
    """For the `scores` (documents, classes) of CSR `rows`, each one's class, or a negative key of `REASONS`.

    For label sets, each one's row of 0 and 1, or a row of `NO_TERMS`.
    """
    if isinstance(calibration, SetCalibration):
        probabilities = calibration.probabilities(scores)
        decided = (calibration.chosen(probabilities) & (probabilities >= threshold)).astype(np.int8)
    else:
        decided = scores.argmax(axis=1)
        if calibration is not None and threshold:
            decided[calibration.probabilities(scores).max(axis=1) < threshold] = LOW_SCORE
    decided[np.diff(rows.indptr) == 0] = NO_TERMS
    return decided
