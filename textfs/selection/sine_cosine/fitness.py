"""The fitness of the guided search: for each classifier, a smooth loss of a subset and what each term is worth.

A document with no term of a subset gets no answer, as from a saved model.
"""

from copy import copy
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from textfs.learners.descent import descend, improve_ridge
from textfs.learners.examples import Examples, balanced
from textfs.learners.products import in_threads, presence, squared
from textfs.learners.svm import opposed_classes, signs_and_costs
from textfs.selection.filters import presence_counts
from textfs.selection.matrices import BLOCK_NUMBERS

_RIDGE_PENALTY = np.float32(1.5)
_RIDGE_FIRST_STEPS = 6
_RIDGE_STEPS = 2
_MOST_TARGETS = 16

_FOLDS = 5
_SHARPNESS = 2.0

_QUERIES = 4000
_QUERIES_AT_ONCE = 500
_SHORTLIST = 24
_TEMPERATURE = 0.07
_REFRESH_EVERY = 5

_UNANSWERED_COST = 0.5
_SVM_FIRST_STEPS = 40
_SVM_DESTINATION_STEPS = 10
_SVM_STEPS = 4


class Fitness(Protocol):
    def losses(self, masks: np.ndarray) -> np.ndarray:
        """The loss (individuals,) of each subset in `masks` (individuals, pool), from 0 to about 1."""

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """For each term (pool,), about how much lower the loss is with it than without it, near the subset `mask`."""


class _Solution(NamedTuple):
    """A linear fit to one subset: `weights` (kept terms, targets) and `residuals` (documents, targets)."""

    loss: float
    weights: np.ndarray
    residuals: np.ndarray


class RidgeFitness:
    """The loss is the objective of ridge regression with a bias on the classes' codes, as a share of its value at 0.

    It is cheap enough for subsets of any size: each individual takes a few conjugate-gradient steps from the weights
    of the search's destination.
    """

    def __init__(self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator) -> None:
        # Rows are scaled by the roots of their weights, after which the regression is a plain one.
        self._roots = roots = np.sqrt(balanced(y, 0.5))[:, None]
        self._X = X.tocsc()
        self._X.data *= (roots[:, 0] * unit_scales(X))[self._X.indices]
        self._targets = self._centred(roots * class_codes(y.max() + 1, rng)[y])
        spread = squared(self._X).sum(axis=0)[:, None] - (self._X.T @ roots) ** 2 / len(y)
        self._curvature = np.maximum(spread, 0) + _RIDGE_PENALTY
        self._start = np.zeros((X.shape[1], self._targets.shape[1]), np.float32)
        self._solved: dict[bytes, _Solution] = {}

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - self._roots * (self._roots.T @ values / len(values))

    def losses(self, masks: np.ndarray) -> np.ndarray:
        new = {mask.tobytes(): mask for mask in masks if mask.tobytes() not in self._solved}
        self._solved |= dict(zip(new, in_threads(self._solve, new.values()), strict=True))
        return np.array([self._solved[mask.tobytes()].loss for mask in masks]) / np.square(self._targets).sum()

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """For a kept term, what dropping it would cost; for any other, what adding it would save."""
        solution = self._solved.get(mask.tobytes()) or self._solve(mask)
        self._solved = {mask.tobytes(): solution}
        best = self._X.T @ solution.residuals / self._curvature
        best[mask] = solution.weights
        self._start = best * mask[:, None]
        return np.square(best).sum(axis=1) * self._curvature[:, 0]

    def _solve(self, mask: np.ndarray) -> _Solution:
        X, start, curvature = self._X[:, mask], self._start[mask], self._curvature[mask]
        steps = _RIDGE_STEPS if self._solved else _RIDGE_FIRST_STEPS
        weights, residuals = improve_ridge(X, self._targets, start, _RIDGE_PENALTY, curvature, steps, self._centred)
        loss = np.square(residuals).sum(dtype=float) + _RIDGE_PENALTY * np.square(weights).sum(dtype=float)
        return _Solution(loss, weights, residuals)


def class_codes(classes: int, rng: np.random.Generator) -> np.ndarray:
    """A target of unit length for each class. Many classes share a few columns, nearly at right angles."""
    if classes <= _MOST_TARGETS:
        return np.eye(classes, dtype=np.float32) if classes > 2 else np.array([[-1], [1]], np.float32)
    codes = np.linalg.qr(rng.normal(size=(classes, _MOST_TARGETS)))[0].astype(np.float32)
    return codes / np.linalg.norm(codes, axis=1, keepdims=True)


class BayesFitness:
    """The loss is the weighted mean of 1 - softmax(2 * log scores)[true class] over five fixed folds."""

    def __init__(self, X: sparse.csr_array, y: np.ndarray, rng: np.random.Generator, alpha: float) -> None:
        self.fold_of = (class_positions(y, rng) + rng.integers(_FOLDS, size=y.max() + 1)[y]) % _FOLDS
        self._X, self._y, self._alpha = X, y, np.float32(alpha)
        self._weights = balanced(y, 0.5) / len(y)
        sizes = np.array([np.bincount(y, self.fold_of != fold) for fold in range(_FOLDS)], np.float32)
        self._log_priors = np.log(np.maximum(sizes, 1e-3))
        self._lay_out(X)

    def _lay_out(self, X: sparse.csr_array) -> None:
        # Each fold has its own copy of the columns, so that one product serves all the folds.
        columns = X.indices + X.shape[1] * self.fold_of.repeat(np.diff(X.indptr))
        self._by_fold = sparse.csr_array((X.data, columns, X.indptr), (X.shape[0], _FOLDS * X.shape[1]))
        self._squares, self._by_class = squared(X), by_term_and_class(self._by_fold, self._y)

    def _fit(self, masks: np.ndarray) -> tuple[np.ndarray, ...]:
        """Row scales (n, m), P(term | class) (f, t, c, m), log scores without the prior and probabilities (n, c, m).

        The axes are documents n, individuals m, folds f, terms t, also those outside the subset, and classes c.
        """
        kept = np.ascontiguousarray(masks.T, np.float32)
        scales = row_scales(self._squares, kept)
        own = (self._by_class @ scales).reshape(_FOLDS, len(kept), -1, len(masks))
        shares = np.maximum(own.sum(axis=0) - own, 0) + self._alpha
        shares /= np.maximum(np.einsum("ftcm,tm->fcm", shares, kept), self._alpha)[:, None]
        logs = (np.log(shares) * kept[:, None]).reshape(_FOLDS * len(kept), -1)
        evidence = (self._by_fold @ logs).reshape(len(scales), -1, len(masks)) * scales[:, None]
        return scales, shares, evidence, _softmax(evidence + self._log_priors[self.fold_of, :, None])

    def losses(self, masks: np.ndarray) -> np.ndarray:
        # A generation uses only a small part of a wide pool.
        used, narrowed = masks.any(axis=0), copy(self)
        narrowed._lay_out(self._X[:, used])

        def of_part(part: np.ndarray) -> np.ndarray:
            scales, _, _, probabilities = narrowed._fit(part[:, used])
            return self._weights.astype(float) @ (1 - _of_own_class(probabilities, self._y) * (scales > 0))

        cells = len(masks) * self._log_priors.shape[1] * max(narrowed._by_fold.shape)
        parts = np.array_split(masks, min(len(masks), 2 + cells // BLOCK_NUMBERS))
        return np.concatenate(list(in_threads(of_part, parts)))

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """Minus the derivative of the loss by each term's entry in the mask, with the class sums held still."""
        scales, shares, evidence, probabilities = (array[..., 0] for array in self._fit(mask[None]))
        is_own = self._y[:, None] == np.arange(evidence.shape[1])
        pull = (is_own - probabilities) * (_SHARPNESS * self._weights * probabilities[is_own])[:, None]
        spread = (self._by_fold.T @ (pull * scales[:, None])).reshape(shares.shape)
        own_evidence = np.einsum("ftc,ftc->t", spread, np.log(shares))
        crowding = np.einsum("ftc,fc->t", shares, spread[:, mask].sum(axis=1))
        dilution = self._squares.T @ (scales**2 * (pull * evidence).sum(axis=1)) / 2
        rows, terms = sole_matches(self._squares, mask)
        folds = self.fold_of[rows]
        chances = _of_own_class(_softmax(np.log(shares[folds, terms]) + self._log_priors[folds]), self._y[rows])
        return own_evidence - crowding - dilution + np.bincount(terms, self._weights[rows] * chances, len(mask))


def _softmax(scores: np.ndarray) -> np.ndarray:
    """Sharpened probabilities along the second axis."""
    scores = np.asfortranarray(scores)  # NumPy is slow along short rows
    odds = np.exp(np.maximum(_SHARPNESS * (scores - scores.max(axis=1, keepdims=True)), -30))  # no slow subnormals
    return odds / odds.sum(axis=1, keepdims=True)


def _of_own_class(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    return values[np.arange(len(y)), y]


class NeighborFitness:
    """The loss is the weighted mean share of a document's soft votes, exp(cosine / 0.07), that go to other classes.

    Near subsets have nearly the same neighbours, so only a shortlist votes. It follows the search's destination from
    the subset `start`.
    """

    def __init__(self, X: sparse.csr_array, y: np.ndarray, start: np.ndarray, rng: np.random.Generator) -> None:
        self._X, self._squares, self._y, self._moves = X, squared(X), y, 0
        # Classes are sampled in proportion to their total weight, the root of their size, which wastes the least.
        roots = np.sqrt(np.bincount(y))
        self._queries = np.flatnonzero(class_positions(y, rng) < (_QUERIES * roots / roots.sum())[y])
        self._labels = y[self._queries]
        weights = (roots / np.bincount(self._labels))[self._labels]
        self._weights = (weights / weights.sum()).astype(np.float32)
        counts = presence_counts(X, y)[0]
        self._purity = np.maximum(counts - 1, 0) / np.maximum(counts.sum(axis=0) - 1, 1)  # without the query itself
        self._shortlist(start)

    def _shortlist(self, mask: np.ndarray) -> None:
        """Find the neighbours of each query, and the termwise products of each such pair."""
        kept, size = self._X[:, mask], min(_SHORTLIST, len(self._y) - 1)
        scales = unit_scales(kept)

        def of_block(block: slice) -> tuple[np.ndarray, sparse.csr_array]:
            queries = self._queries[block]
            similarity = np.ascontiguousarray((kept @ kept[queries].T.toarray(order="C")).T) * scales
            similarity[np.arange(len(queries)), queries] = -1
            neighbors = np.argpartition(similarity, -size, axis=1)[:, -size:].copy()
            return neighbors, self._X[queries.repeat(size)] * self._X[neighbors.ravel()]

        neighbors, products = zip(*in_threads(of_block, gen_batches(len(self._queries), _QUERIES_AT_ONCE)), strict=True)
        self._neighbors, self._products = np.vstack(neighbors), sparse.vstack(products)
        self._agree = self._y[self._neighbors] == self._labels[:, None]

    def _votes(self, masks: np.ndarray) -> tuple[np.ndarray, ...]:
        """Row scales (n, m), then cosines and vote shares (queries, shortlist, m), for n documents and m masks."""
        kept = np.ascontiguousarray(masks.T, np.float32)
        scales = row_scales(self._squares, kept)
        pair_scales = scales[self._neighbors] * scales[self._queries, None]
        cosines = (self._products @ kept).reshape(pair_scales.shape) * pair_scales
        votes = np.expm1(cosines / _TEMPERATURE)  # no similarity, no vote
        return scales, cosines, votes / (votes.sum(axis=1, keepdims=True) + 1)

    def losses(self, masks: np.ndarray) -> np.ndarray:
        return self._weights.astype(float) @ (1 - np.einsum("qsm,qs->qm", self._votes(masks)[2], self._agree))

    def term_values(self, mask: np.ndarray) -> np.ndarray:
        """Minus the derivative of the loss by each term's entry in the mask."""
        if self._moves and self._moves % _REFRESH_EVERY == 0:
            self._shortlist(mask)
        self._moves += 1
        scales, cosines, votes = (array[..., 0] for array in self._votes(mask[None]))
        right = (votes * self._agree).sum(axis=1, keepdims=True)
        growth = votes + (1 - votes.sum(axis=1, keepdims=True))
        pull = self._weights[:, None] * growth * (self._agree - right) / _TEMPERATURE
        likeness = self._products.T @ (pull * scales[self._neighbors] * scales[self._queries, None]).ravel()
        stretch = np.bincount(self._neighbors.ravel(), (pull * cosines).ravel(), len(scales))
        stretch[self._queries] += (pull * cosines).sum(axis=1)
        dilution = self._squares.T @ (stretch * scales**2) / 2
        rows, terms = sole_matches(self._X[self._queries], mask)
        coverage = np.bincount(terms, self._weights[rows] * self._purity[self._labels[rows], terms], len(mask))
        return likeness - dilution + coverage


class SvmFitness:
    """The loss is the objective of scikit-learn's `LinearSVC(class_weight="balanced")`, as a share of its value at 0.

    A document with no answer costs extra. Neighbouring subsets have nearly the same weights, so each individual takes
    a few conjugate-gradient steps from those of the search's destination, which is at first the subset `start`.
    """

    def __init__(self, X: sparse.csr_array, y: np.ndarray, start: np.ndarray, c: float) -> None:
        self._X, self._squares, self._by_term = X, squared(X), X.tocsc()
        self._pool_scales, self._unanswered_cost = unit_scales(X), _UNANSWERED_COST * c
        self._signs, self._costs = signs_and_costs(Examples.of(X, y), c, opposed_classes(y))
        self._curvature = self._curvature_of(unit_scales(X[:, start])[:, None], self._costs / 4)
        self._start = np.zeros_like(self._curvature)  # the last row is the bias
        self.term_values(start, _SVM_FIRST_STEPS)

    def losses(self, masks: np.ndarray) -> np.ndarray:
        return np.array(list(in_threads(lambda mask: self._solve(mask, _SVM_STEPS).loss, masks)))

    def term_values(self, mask: np.ndarray, steps: int = _SVM_DESTINATION_STEPS) -> np.ndarray:
        """What each term's weights save at their one-dimensional optimum."""
        _, weights, slack = self._solve(mask, steps)
        scales = row_scales(self._squares, mask.astype(np.float32))
        reach = np.where(scales > 0, scales, self._pool_scales)[:, None]
        self._curvature = self._curvature_of(reach, self._costs * (slack > 0))
        # Terms outside the subset start where one Newton step would put them.
        self._start[:-1] = self._X.T @ (2 * self._costs * self._signs * slack * reach) / self._curvature[:-1]
        self._start[np.append(mask, True)] = weights
        saving = (self._start**2 * self._curvature)[:-1].sum(axis=1) / 2
        return saving + self._unanswered_cost * np.bincount(sole_matches(self._X, mask)[1], minlength=len(mask))

    def _curvature_of(self, scales: np.ndarray, active_costs: np.ndarray) -> np.ndarray:
        return 1 + 2 * np.vstack([self._squares.T @ (active_costs * scales**2), active_costs.sum(axis=0)])

    def _solve(self, mask: np.ndarray, steps: int) -> _Solution:
        X, is_answered = unit_rows(self._by_term, mask)
        rows = np.append(mask, True)
        start, curvature = self._start[rows], self._curvature[rows]
        weights, shortfall = descend(X, self._signs, self._costs, start, lambda slope: slope / curvature, steps)
        slack = np.maximum(shortfall, 0)
        objective = (self._costs * slack**2).sum(dtype=float) + np.square(weights).sum(dtype=float) / 2
        objective += self._unanswered_cost * np.count_nonzero(~is_answered)
        return _Solution(objective / self._costs.sum(dtype=float), weights, slack)


def row_scales(squares: sparse.sparray, masks: np.ndarray) -> np.ndarray:
    """What makes each row unit length under each of `masks` (terms, individuals); 0 for a row left empty."""
    lengths = np.sqrt(squares @ masks)
    return 1 / np.where(lengths, lengths, np.inf)


def unit_scales(X: sparse.sparray) -> np.ndarray:
    return row_scales(squared(X), np.ones(X.shape[1], X.dtype))


def unit_rows(X: sparse.csc_array, mask: np.ndarray) -> tuple[sparse.csc_array, np.ndarray]:
    """The columns of a subset with rows of unit length, and which rows hold any of its terms."""
    X = X[:, mask]
    scales = unit_scales(X)
    X.data *= scales[X.indices]
    return X, scales > 0


def by_term_and_class(X: sparse.csr_array, y: np.ndarray) -> sparse.csr_array:
    """Row (term, class) holds that term's weights in that class's documents: one product gives all the class sums."""
    entries, classes = X.tocoo(), y.max() + 1
    places = entries.col * classes + y[entries.row], entries.row
    return sparse.csr_array((entries.data, places), (X.shape[1] * classes, len(y)))


def sole_matches(X: sparse.csr_array, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (row, term) pairs in which the term is the row's only one of the subset, or would be if it were added.

    Such a term decides whether the document gets an answer at all, which no derivative sees.
    """
    matches = presence(X) @ mask
    bare = np.flatnonzero(matches <= 1)
    rows, terms = X[bare].nonzero()
    is_sole = mask[terms] == matches[bare[rows]]
    return bare[rows[is_sole]], terms[is_sole]


def class_positions(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each sample's place, from 0, in a shuffle of its class."""
    shuffled = rng.permutation(len(y))
    order = shuffled[np.argsort(y[shuffled], kind="stable")]
    return np.argsort(order) - np.searchsorted(y[order], y)


def stratified_sample(y: np.ndarray, size: int, rng: np.random.Generator, least: int = 50) -> np.ndarray:
    """About `size` rows: the same share of each class, but no fewer than `least` of a class that has them."""
    quota = np.maximum(np.bincount(y) * size / len(y), least)
    return np.flatnonzero(class_positions(y, rng) < quota[y])
