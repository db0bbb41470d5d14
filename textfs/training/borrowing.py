"""Word vectors in training: a second classifier on the documents' vectors, and how much say it gets."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from textfs.errors import TextfsWarning
from textfs.learners.examples import Examples
from textfs.learners.logistic import fit_logistic, log_loss
from textfs.model.borrowed import Borrowed
from textfs.model.scorers import LinearScorer
from textfs.settings import TrainSettings
from textfs.training.held_out import ENOUGH, Folds, OutOfFold
from textfs.training.metrics import is_unanswered

_USUAL_SLOPES = np.array([1.0, 1.5])  # of the terms' and the vectors' standardised scores, where the folds say little
_DOUBT = 2.0
_LEAST_SAY = 0.2  # below it, vectors add megabytes and no accuracy


class Blend(NamedTuple):
    """Held-out scores, in which those of the vectors count `factor` times. It is None where no fold could tell."""

    held_out: OutOfFold
    factor: float | None


def spread(scores: np.ndarray) -> float:
    return float((scores - scores.mean(axis=1, keepdims=True) * (scores.shape[1] > 1)).std()) or 1.0


def _fitted(folds: Folds, rows: np.ndarray) -> LinearScorer:
    """Over the rows of the vectors' table, from these documents and the pile as they label it."""
    assert folds.vectors
    examples = Examples.of(folds.bags[rows], folds.y[rows])
    if folds.lesson:
        examples = folds.lesson.teach(rows)._replace(counts=folds.bags[len(folds.y) :]).joined(examples)
    weights, bias = fit_logistic(examples, folds.vectors.table)
    return LinearScorer(folds.vectors.table @ weights, bias)


def best_factor(by_terms: np.ndarray, by_vectors: np.ndarray, y: np.ndarray) -> float:
    """By the likelihood of held-out labels. It is 0 if the vectors earn next to no say."""
    units, is_sets = np.array([spread(by_terms), spread(by_vectors)]), y.ndim == 2
    both, targets = (
        np.stack([by_terms / units[0], by_vectors / units[1]]),
        y if is_sets else np.eye(by_terms.shape[1])[y],
    )

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        losses, errors = log_loss(np.tensordot(point[:2], both, 1) + point[2], targets, is_sets)
        away = point[:2] - _USUAL_SLOPES
        return losses.sum() + _DOUBT / 2 * away @ away, np.r_[np.tensordot(both, errors) + _DOUBT * away, errors.sum()]

    own, borrowed, _ = minimize(
        loss, np.r_[_USUAL_SLOPES, 0], jac=True, bounds=[(0.2, None), (0, None), (None, None)]
    ).x
    return round(borrowed / own, 2) * units[0] / units[1] if borrowed > _LEAST_SAY * own else 0.0


def blended(folds: Folds, settings: TrainSettings, terms: int, enough: float = ENOUGH) -> Blend:
    """As `Folds.scores`, with the vectors if there are any and they help."""
    alone = folds.scores(settings, terms, enough=enough)
    if not folds.vectors or not len(alone.rows):
        return Blend(alone, None)
    parts = []
    for (train, test), outcome in folds.outcomes(settings, terms, enough):
        if outcome:
            is_answered = ~is_unanswered(outcome.predicted) | (np.diff((bags := folds.bags[test]).indptr) > 0)
            parts.append([each[is_answered] for each in (test, outcome.scores, _fitted(folds, train).scores(bags))])
    rows, by_terms, by_vectors = map(np.concatenate, zip(*parts, strict=True))
    factor = best_factor(by_terms, by_vectors, folds.y[rows])
    return Blend(OutOfFold(alone.held, rows, by_terms + factor * by_vectors) if factor else alone, factor)


def borrow(
    folds: Folds, factor: float | None, scorer: LinearScorer, examples: Examples
) -> tuple[LinearScorer, Borrowed | None]:
    """The `scorer` of `examples` with the vectors' bias added, and the words that they lend."""
    vectors = folds.vectors
    assert vectors
    if factor == 0:
        message = f"On folds of your labels, the vectors {vectors.source} do not help, so the model borrows no words."
        warnings.warn(message, TextfsWarning, stacklevel=2)
        return scorer, None
    fitted = _fitted(folds, np.arange(len(folds.y)))
    if factor is None:
        usual = _USUAL_SLOPES[1] / _USUAL_SLOPES[0]
        factor = usual * spread(scorer.scores(examples.X)) / spread(fitted.scores(folds.bags))
    weights, bias = (factor * fitted.weights).astype(np.float32), scorer.bias + factor * fitted.bias
    return replace(scorer, bias=bias.astype(np.float32)), Borrowed(vectors.words, vectors.rarity, vectors.rows, weights)
