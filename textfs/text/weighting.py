"""Counts to sublinear TF-IDF with rows of unit length. It needs only numpy, so that classifying starts quickly."""

from typing import Any, NamedTuple

import numpy as np

_BLOCK_ROWS = 1024


class SparseRows(NamedTuple):
    """The three arrays of a CSR matrix. Whatever takes these also takes a SciPy CSR array."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray


def inverse_document_frequency(frequency: np.ndarray, documents: int) -> np.ndarray:
    return (np.log((1 + documents) / (1 + frequency)) + 1).astype(np.float32)


def unit_weights(weights: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """Scale the stored values of each row to unit length, in place."""
    for start in range(0, len(indptr) - 1, _BLOCK_ROWS):
        bounds = indptr[start : start + _BLOCK_ROWS + 1]
        block, lengths = weights[bounds[0] : bounds[-1]], np.diff(bounds)
        filled = lengths > 0
        norms = np.sqrt(np.add.reduceat(np.square(block, dtype=np.float64), bounds[:-1][filled] - bounds[0]))
        block /= np.repeat(norms, lengths[filled]).astype(weights.dtype)
    return weights


def tfidf(counts: Any, idf: np.ndarray) -> SparseRows:
    """(1 + ln count) * idf for CSR `counts` (documents, terms), each row scaled to unit length; as exact as `idf`."""
    weights = np.log(counts.data, dtype=idf.dtype)
    weights += 1
    weights *= idf[counts.indices]
    return SparseRows(unit_weights(weights, counts.indptr), counts.indices, counts.indptr)
