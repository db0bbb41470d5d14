"""The published searches' fitness: hold-out accuracy, for a whole generation of subsets at once.

A held-out document with no term of a subset counts as wrong, as it does for a saved model.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import normalize

from textfs.selection.fitness import Mapper, class_positions, row_scales, squared
from textfs.settings import CLOSEST_DISTANCE, require_choice

Accuracy = Callable[[np.ndarray], np.ndarray]
"""Masks (individuals, pool) to accuracies (individuals,)."""

_HELD_OUT = 0.3
_GROUP = 16
_BLOCK_CELLS = 2**20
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
    return _bayes(*split, nb_alpha, mapper) if classifier == "nb" else _neighbors(*split, neighbors, mapper)


def _refitted(X: Any, y: np.ndarray, X_test: Any, y_test: np.ndarray, classifier: Any) -> Accuracy:
    X, X_test = X.astype(np.float64), X_test.astype(np.float64)

    def accuracy(columns: np.ndarray) -> float:
        if not len(columns):
            return 0.0
        test = normalize(X_test[:, columns])
        predicted = clone(classifier).fit(normalize(X[:, columns]), y).predict(test)
        return np.mean((predicted == y_test) & (np.diff(test.indptr) > 0))

    return lambda masks: np.array([accuracy(np.flatnonzero(mask)) for mask in masks])


def _bayes(X: Any, y: np.ndarray, X_test: Any, y_test: np.ndarray, alpha: float, mapper: Mapper) -> Accuracy:
    """Each subset's columns become one block of a block-diagonal matrix, so the work follows the terms selected."""
    classes = int(y.max()) + 1
    log_prior = np.log(np.bincount(y) / len(y))
    squares, test_squares = (squared(matrix.astype(np.float64)).T.tocsr() for matrix in (X, X_test))
    test_by_term = X_test.astype(np.float64).T.tocsr()
    entries = X.tocoo()
    # Row (term, class) holds that term's weights in that class's documents.
    by_class = sparse.csr_array(
        (entries.data, (entries.col * classes + y[entries.row], entries.row)),
        shape=(X.shape[1] * classes, len(y)),
        dtype=np.float64,
    )

    def blocks(matrix: Any, rows: np.ndarray, owners: np.ndarray, individuals: int) -> Any:
        chosen = matrix[rows]
        chosen.indices += np.repeat((owners * matrix.shape[1]).astype(chosen.indices.dtype), np.diff(chosen.indptr))
        return sparse.csr_array(
            (chosen.data, chosen.indices, chosen.indptr), (len(rows), individuals * matrix.shape[1])
        )

    def accuracies(masks: np.ndarray) -> np.ndarray:
        owners, terms = np.nonzero(masks)
        count, ones = len(masks), np.ones(len(terms))
        scales = row_scales(blocks(squares, terms, owners, count).T, ones)
        rows = (terms[:, None] * classes + np.arange(classes)).ravel()
        sums = (blocks(by_class, rows, owners.repeat(classes), count) @ scales).reshape(-1, classes) + alpha
        totals = np.zeros((count, classes))
        np.add.at(totals, owners, sums)
        test_scales = row_scales(blocks(test_squares, terms, owners, count).T, ones)
        scores = blocks(test_by_term, terms, owners, count).T @ np.log(sums / totals[owners])
        predicted = (scores * test_scales[:, None] + log_prior).argmax(axis=1).reshape(count, -1)
        return ((predicted == y_test) & (test_scales.reshape(count, -1) > 0)).mean(axis=1)

    def in_parts(masks: np.ndarray) -> np.ndarray:
        cells = masks.sum(axis=0) @ np.diff(squares.indptr) + len(masks) * len(y_test) * classes
        parts = np.array_split(masks, min(len(masks), 2 + cells // _BLOCK_CELLS))
        return np.concatenate(list(mapper(accuracies, parts)))

    return in_parts


def _neighbors(X: Any, y: np.ndarray, X_test: Any, y_test: np.ndarray, neighbors: int, mapper: Mapper) -> Accuracy:
    by_term, test_by_term = X.T.tocsr(), X_test.T.tocsr()
    classes = int(y.max()) + 1

    def accuracy(mask: np.ndarray) -> float:
        columns = np.flatnonzero(mask)
        voters, train = _unit_columns(by_term[columns], _GROUP)
        queries, test = _unit_columns(test_by_term[columns], 1)
        if not len(voters):
            return 0.0
        step = max(1, _BLOCK_CELLS // train.shape[1])
        right = 0
        for start in range(0, len(queries), step):
            truth = y_test[queries[start : start + step]]
            query, voter, similarity = _nearest(test[:, start : start + step].T @ train, neighbors)
            weights = 1 / np.maximum(1 - similarity.astype(np.float64), CLOSEST_DISTANCE)
            votes = np.bincount(query * classes + y[voters[voter]], weights, len(truth) * classes).reshape(-1, classes)
            right += int(np.count_nonzero((votes.argmax(axis=1) == truth) & votes.any(axis=1)))
        return right / len(y_test)

    return lambda masks: np.array(list(mapper(accuracy, masks)))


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
