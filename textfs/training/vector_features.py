"""Word vectors in training: a second classifier on the documents' vectors, and how much say it gets."""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import aslinearoperator
from scipy.special import expit, log_softmax

from textfs.errors import warn
from textfs.learners.descent import lbfgs_steps
from textfs.learners.examples import Examples, balanced, linear
from textfs.learners.weighted_bayes import BALANCE
from textfs.model.blocks import BorrowedWords, LinearScorer
from textfs.text.word_vectors import WordVectors
from textfs.training.calibration import spread
from textfs.training.folds import Folds, OutOfFold

_USUAL_SLOPES = np.array([1.0, 1.5])  # of the terms' and the vectors' standardised scores, where the folds say little
_LEAST_SAY = 0.2  # below it, vectors add megabytes and no accuracy


def _log_loss(scores: np.ndarray, targets: np.ndarray, is_sets: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each document's loss, and its slope by each score. The labels of a set are decided apart."""
    if is_sets:
        return (np.logaddexp(0, scores) - targets * scores).sum(axis=1), expit(scores) - targets
    logs = log_softmax(scores, axis=1)
    return -(targets * logs).sum(axis=1), np.exp(np.maximum(logs, -30)) - targets  # no slow subnormals


def fit_logistic(examples: Examples, table: np.ndarray, steps: int = 30) -> LinearScorer:
    """Over the rows of `table`. A document is its row of `examples.X` times that, and may have soft targets."""
    X, targets = examples.X, examples.targets.toarray()
    # The documents' vectors are built only if they take less room than the table.
    vectors = X @ table if len(targets) < len(table) else aslinearoperator(X) @ aslinearoperator(table)
    shares = examples.weights if examples.is_sets else balanced(examples.y, BALANCE, examples.weights)
    mean = vectors.T @ shares / shares.sum()  # centring, and a bias in small units, make the descent quick
    unit = table.shape[1] ** -0.5

    def parted(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = point.reshape(-1, targets.shape[1])
        return rows[:-1], unit * rows[-1] - mean @ rows[:-1]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = parted(point)
        losses, errors = _log_loss(vectors @ weights + bias, targets, examples.is_sets)
        errors *= shares[:, None]
        by_bias = errors.sum(axis=0)
        by_weight = vectors.T @ errors - np.outer(mean, by_bias) + weights
        total = np.sum(shares * losses, dtype=float) + np.square(weights).sum(dtype=float) / 2
        return total, np.append(by_weight, unit * by_bias)

    start = np.zeros((table.shape[1] + 1) * targets.shape[1], np.float32)
    weights, bias = parted([start, *islice(lbfgs_steps(loss, start), steps)][-1])
    return LinearScorer(table @ weights, bias)


def _best_factor(by_terms: np.ndarray, by_vectors: np.ndarray, y: np.ndarray) -> float:
    """By the likelihood of held-out labels. It is 0 if the vectors earn next to no say."""
    both = np.stack([by_terms / spread(by_terms), by_vectors / spread(by_vectors)])
    targets = y if y.ndim == 2 else np.eye(by_terms.shape[1])[y]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        losses, errors = _log_loss(np.tensordot(point[:2], both, 1) + point[2], targets, y.ndim == 2)
        away = point[:2] - _USUAL_SLOPES
        return losses.sum() + away @ away, np.r_[np.tensordot(both, errors) + 2 * away, errors.sum()]

    own, lent, _ = minimize(loss, np.r_[_USUAL_SLOPES, 0], jac=True, bounds=[(0.2, None), (0, None), (None, None)]).x
    return round(lent / own, 2) * spread(by_terms) / spread(by_vectors) if lent > _LEAST_SAY * own else 0.0


class VectorFeatures:
    """For the documents of some folds. The vectors' scores count `factor` times, which is None until folds tell."""

    def __init__(self, vectors: WordVectors, folds: Folds) -> None:
        self.vectors, self._dataset = vectors, folds.dataset
        self.factor: float | None = None
        # Bags of words learn nothing, so all folds share them.
        self._bags = vectors.bags(folds.documents)
        self._pile_bags = vectors.bags(folds.lesson.pile) if folds.lesson else None

    def _fitted(self, rows: np.ndarray) -> LinearScorer:
        """From these documents, and the pile as they label it."""
        pile = self._dataset.teach(rows)
        examples = Examples.of(self._bags[rows], self._dataset.y[rows])
        return fit_logistic(examples.with_pile(pile and replace(pile, X=self._pile_bags)), self.vectors.table)

    def blend(self, alone: OutOfFold) -> OutOfFold:
        """Learn the factor, and add the vectors' scores to the terms' if they help."""
        if not alone.is_answered.any():
            return alone
        splits = self._dataset.splits[: alone.splits]
        scores = np.concatenate([self._fitted(split.train).scores(self._bags[split.test]) for split in splits])
        known = alone.is_answered | (np.diff(self._bags.indptr)[alone.held] > 0)
        self.factor = _best_factor(alone.scores[known], scores[known], self._dataset.y[alone.held[known]])
        return alone._replace(scores=alone.scores + self.factor * scores, is_answered=known) if self.factor else alone

    def lend(self, scorer: LinearScorer, X: sparse.csr_array) -> tuple[LinearScorer, BorrowedWords | None]:
        """The `scorer` of the rows `X` with the vectors' bias added, and the words that they lend."""
        vectors, factor = self.vectors, self.factor
        if factor == 0:
            message = (
                f"On folds of your labels, the vectors {vectors.source} do not help, so the model borrows no words."
            )
            warn(message)
            return scorer, None
        fitted = self._fitted(np.arange(len(self._dataset.y)))
        if factor is None:
            bags = self._bags if self._pile_bags is None else sparse.vstack([self._bags, self._pile_bags])
            factor = _USUAL_SLOPES[1] * spread(scorer.scores(X)) / spread(fitted.scores(bags))
        borrowed = BorrowedWords(
            vectors.words, vectors.rarity, vectors.rows, (factor * fitted.weights).astype(np.float32)
        )
        return linear(scorer.weights, scorer.bias + factor * fitted.bias), borrowed
