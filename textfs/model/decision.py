"""Scores to labels, or to no answer."""

from typing import Any

import numpy as np

from textfs.model.calibration import Calibration, SetCalibration

NO_TERMS, LOW_SCORE, UNFAMILIAR, RULED_OUT = -1, -2, -3, -4
REASONS = {NO_TERMS: "no-terms", LOW_SCORE: "low-score", UNFAMILIAR: "unfamiliar", RULED_OUT: "ruled-out"}
UNREADABLE = "unreadable"


def decide(scores: np.ndarray, rows: Any, calibration: Calibration | SetCalibration | None = None) -> np.ndarray:
    """For the `scores` (documents, classes) of CSR `rows`, each one's class, or a negative key of `REASONS`.

    For label sets, each one's row of 0 and 1, or a negative row.
    Without `rows`, a document with no term is answered like any other.
    """
    if isinstance(calibration, SetCalibration):
        decided = calibration.chosen(calibration.probabilities(scores)).astype(np.int8)
    else:
        decided = scores.argmax(axis=1)
    if rows is not None:
        decided[np.diff(rows.indptr) == 0] = NO_TERMS
    return decided
