"""Answer held-out training documents as the model will answer new ones, and keep the record for its promises."""

import numpy as np

from textfs.model.judging import settle
from textfs.model.model import Model
from textfs.model.rules import Fired
from textfs.model.scorers import LinearScorer
from textfs.model.trust import HeldOut, TrackRecord, levels
from textfs.settings import AnswerSettings
from textfs.training.held_out import OutOfFold


def track_record(
    model: Model, found: OutOfFold, familiarity: np.ndarray | None, fired: Fired, y: np.ndarray
) -> TrackRecord:
    """`familiarity` is that of the rows that were answered, and `fired` has the rules in all that were held out."""
    y, is_bare = y[found.held], ~np.isin(found.held, found.rows)
    scores, familiar = np.zeros((len(y), len(model.labels))), np.zeros(len(y))
    scores[is_bare] = model.scorer.bias if isinstance(model.scorer, LinearScorer) else 0
    scores[~is_bare], familiar[~is_bare] = found.scores, 0 if familiarity is None else familiarity
    settled = settle(model, scores, is_bare, familiar, fired, AnswerSettings())
    chances = np.where(settled.is_open | settled.forced, settled.probabilities, -1).astype(np.float32)
    if y.ndim == 2:
        (rows, given), (owners, truth) = np.nonzero(settled.decisions > 0), np.nonzero(y)
        right, rivals = y[rows, given], chances[:, :0]  # in a set, one label takes nothing from another
    else:
        rows, owners, truth = np.flatnonzero(settled.decisions >= 0), np.arange(len(y)), y
        given = settled.decisions[rows]
        right, rivals = y[rows] == given, chances
    familiar[settled.forced.any(axis=1)] = 1
    return TrackRecord(
        given.astype(np.int32),
        chances[rows, given],
        right.astype(np.uint8),
        truth.astype(np.int32),
        chances[owners, truth],
        HeldOut(rows.astype(np.int32), owners.astype(np.int32), familiar.astype(np.float32), levels(rivals)),
    )
