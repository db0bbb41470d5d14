"""Counts to sublinear TF-IDF with rows of unit length. It needs only numpy, so that classifying starts quickly."""

from typing import Any, NamedTuple

import numpy as np

_BLOCK_VALUES = 2**16  # which stay in the processor's cache


class SparseRows(NamedTuple):
    """The three arrays of a CSR matrix. Whatever takes these also takes a SciPy CSR array."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray


def inverse_document_frequency(frequency: np.ndarray, documents: int) -> np.ndarray:
    return (np.log((1 + documents) / (1 + frequency)) + 1).astype(np.float32)


def unit_weights(weights: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """Scale the stored values of each row to unit length, in place."""
    rows = max(1, _BLOCK_VALUES * len(indptr) // max(1, len(weights)))
    for start in range(0, len(indptr) - 1, rows):
        bounds = indptr[start : start + rows + 1]
        block, lengths = weights[bounds[0] : bounds[-1]], np.diff(bounds)
        filled = lengths > 0
        norms = np.sqrt(np.add.reduceat(np.square(block, dtype=np.float64), bounds[:-1][filled] - bounds[0]))
        block /= np.repeat(norms.astype(weights.dtype), lengths[filled])
    return weights


def tfidf(counts: Any, idf: np.ndarray) -> SparseRows:
    """(1 + ln count) * idf for CSR `counts` (documents, terms), each row scaled to unit length; as exact as `idf`."""
    weights = np.log(counts.data, dtype=idf.dtype)
    for start in range(0, len(weights), _BLOCK_VALUES):
        block = weights[start : start + _BLOCK_VALUES]
        block += 1
        block *= idf.take(counts.indices[start : start + _BLOCK_VALUES])
    return SparseRows(unit_weights(weights, counts.indptr), counts.indices, counts.indptr)
