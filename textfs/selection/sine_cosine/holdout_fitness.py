"""The published searches' fitness: hold-out accuracy, for a whole generation of subsets at once.

A held-out document with no term of a subset counts as wrong, as it does for a saved model.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import normalize

from textfs.learners.products import squared
from textfs.selection.sine_cosine.fitness import Mapper, by_term_and_class, class_positions, row_scales
from textfs.settings import CLOSEST_DISTANCE, require_choice

Accuracy = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Masks (individuals, pool) and the accuracy that each needs to matter, to accuracies. One short of that may be NaN."""

_HELD_OUT = 0.3
_GROUP = 16
_BLOCK_CELLS = 2**21
_BLOCK_QUERIES = 160
_TIE = 5e-7  # single precision cannot tell closer similarities apart


def holdout_accuracy(
    X: sparse.csr_array,
    y: np.ndarray,
    rng: np.random.Generator,
    classifier: Any,
    nb_alpha: float,
    neighbors: int,
    mapper: Mapper = map,
) -> Accuracy:
    held = class_positions(y, rng) < np.round(_HELD_OUT * np.bincount(y))[y]
    test = np.flatnonzero(held) if held.any() else np.arange(len(y))  # classes of one document can spare none
    train = np.flatnonzero(~held)
    split = X[train], y[train], X[test], y[test]
    if hasattr(classifier, "fit"):
        return _refitted(*split, classifier)
    require_choice("fitness", classifier, ("nb", "knn"))
    return _bayes(*split, nb_alpha, mapper) if classifier == "nb" else _Neighbors(*split, neighbors, mapper)


def _refitted(X: Any, y: np.ndarray, X_test: Any, y_test: np.ndarray, classifier: Any) -> Accuracy:
    X, X_test = X.astype(np.float64), X_test.astype(np.float64)

    def accuracy(columns: np.ndarray) -> float:
        if not len(columns):
            return 0.0
        test = normalize(X_test[:, columns])
        predicted = clone(classifier).fit(normalize(X[:, columns]), y).predict(test)
        return np.mean((predicted == y_test) & (np.diff(test.indptr) > 0))

    return lambda masks, needed: np.array([accuracy(np.flatnonzero(mask)) for mask in masks])


def _bayes(X: Any, y: np.ndarray, X_test: Any, y_test: np.ndarray, alpha: float, mapper: Mapper) -> Accuracy:
    """Each subset's terms become one block of a block-diagonal matrix, so the work follows the terms selected."""
    classes = int(y.max()) + 1
    log_prior = np.log(np.bincount(y) / len(y))
    by_class, test_by_term = by_term_and_class(X, y, classes).astype(np.float64), X_test.astype(np.float64).T.tocsr()
    term_lengths = np.diff(by_class.indptr[::classes])

    def blocks(matrix: Any, rows: np.ndarray, sizes: np.ndarray) -> tuple[Any, np.ndarray]:
        """`sizes[i]` of the `rows` go to block i. Also the scale of each document in each block."""
        chosen, documents = matrix[rows], matrix.shape[1]
        for block, (start, stop) in enumerate(pairwise(chosen.indptr[np.append(0, np.cumsum(sizes))].tolist())):
            chosen.indices[start:stop] += block * documents
        joined = sparse.csr_array((chosen.data, chosen.indices, chosen.indptr), (len(rows), len(sizes) * documents))
        return joined, row_scales(squared(joined).T, np.ones(len(rows)))

    def accuracies(masks: np.ndarray) -> np.ndarray:
        (owners, terms), sizes = np.nonzero(masks), masks.sum(axis=1)
        train, scales = blocks(by_class, (terms[:, None] * classes + np.arange(classes)).ravel(), sizes * classes)
        sums = (train @ scales).reshape(-1, classes) + alpha
        totals = np.bincount((owners[:, None] * classes + np.arange(classes)).ravel(), sums.ravel())
        test, scales = blocks(test_by_term, terms, sizes)
        scores = test.T @ np.log(sums / totals.reshape(-1, classes)[owners])
        scores *= scales[:, None]
        scores += log_prior
        predicted = scores.argmax(axis=1).reshape(len(masks), -1)
        return ((predicted == y_test) & (scales.reshape(len(masks), -1) > 0)).mean(axis=1)

    def in_parts(masks: np.ndarray, needed: np.ndarray) -> np.ndarray:
        cells = masks.sum(axis=0) @ term_lengths + len(masks) * len(y_test) * classes
        parts = np.array_split(masks, min(len(masks), 2 + 2 * (cells // _BLOCK_CELLS)))
        return np.concatenate(list(mapper(accuracies, parts)))

    return in_parts


class _Neighbors:
    """Scores the hardest documents first, and gives up on a subset once it has too many wrong to matter."""

    def __init__(self, X: Any, y: np.ndarray, X_test: Any, y_test: np.ndarray, neighbors: int, mapper: Mapper) -> None:
        self._by_term, self._test_by_term = X.T.tocsr(), X_test.T.tocsr()
        self._y, self._y_test, self._classes = y, y_test, int(y.max()) + 1
        self._neighbors, self._map = neighbors, mapper
        self._mistakes = np.zeros(len(y_test), dtype=np.intp)

    def __call__(self, masks: np.ndarray, needed: np.ndarray) -> np.ndarray:
        allowed = (1 - needed) * len(self._y_test) + 1e-6
        wrong = np.array(list(self._map(lambda task: self._wrong(*task), zip(masks, allowed, strict=True))))
        self._mistakes += wrong.sum(axis=0)
        return np.where(wrong.sum(axis=1) > allowed, np.nan, (~wrong).mean(axis=1))

    def _wrong(self, mask: np.ndarray, allowed: float) -> np.ndarray:
        """Which held-out documents are wrong, as far as it takes to find more than `allowed`."""
        columns = np.flatnonzero(mask)
        queries, test = _unit_columns(self._test_by_term[columns], 1)
        wrong = np.ones(len(self._y_test), dtype=bool)
        wrong[queries] = False
        if wrong.sum() > allowed:
            return wrong
        voters, train = _unit_columns(self._by_term[columns], _GROUP)
        if not len(voters):
            return np.ones_like(wrong)
        order = np.argsort(-self._mistakes[queries], kind="stable")
        for start in range(0, len(order), _BLOCK_QUERIES):
            places = order[start : start + _BLOCK_QUERIES]
            query, voter, similarity = _nearest(test[:, places].T @ train, self._neighbors)
            weights = 1 / np.maximum(1 - similarity.astype(np.float64), CLOSEST_DISTANCE)
            cells = query * self._classes + self._y[voters[voter]]
            votes = np.bincount(cells, weights, len(places) * self._classes).reshape(len(places), -1)
            wrong[queries[places]] = (votes.argmax(axis=1) != self._y_test[queries[places]]) | ~votes.any(axis=1)
            if wrong.sum() > allowed:
                break
        return wrong


def _unit_columns(by_term: Any, multiple: int) -> tuple[np.ndarray, np.ndarray]:
    """The documents that hold a term, and their unit vectors as dense columns, padded to a multiple with zeros."""
    scales = row_scales(squared(by_term).T, np.ones(by_term.shape[0], np.float32))
    documents = np.flatnonzero(scales)
    places = (np.cumsum(scales > 0) - 1).astype(by_term.indices.dtype)
    shape = (by_term.shape[0], -(-len(documents) // multiple) * multiple)
    values = by_term.data * scales[by_term.indices]
    return documents, sparse.csr_array((values, places[by_term.indices], by_term.indptr), shape).toarray()


def _nearest(similarity: np.ndarray, neighbors: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and value of each row's largest positive entries, with all that tie for the last place."""
    rows, groups = len(similarity), similarity.shape[1] // _GROUP
    grouped = similarity.reshape(rows, _GROUP, groups)
    # The k-th largest group maximum is a floor under the k-th largest value, and far cheaper to find.
    maxima = grouped.max(axis=1)
    floor = np.zeros(rows, np.float32)
    if groups > neighbors:
        floor = np.partition(maxima, -neighbors, axis=1)[:, -neighbors]
    floor = np.maximum(floor - _TIE, np.finfo(np.float32).tiny)
    row, group = np.divmod(np.flatnonzero(maxima >= floor[:, None]), groups)
    members = grouped[row, :, group]
    hits = np.flatnonzero(members >= floor[row, None])
    pair, member = np.divmod(hits, _GROUP)
    row, column, value = row[pair], member * groups + group[pair], members.ravel()[hits]
    ordered = np.sort(2.0 * row + value)  # by row, then by value, as no similarity reaches 2
    ends = np.cumsum(np.bincount(row, minlength=rows))
    least = ordered[np.maximum(ends[row] - neighbors, 0)] - 2.0 * row
    kept = value >= least - _TIE
    return row[kept], column[kept], value[kept]
