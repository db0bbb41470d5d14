"""What several selectors ask of a matrix: whether it is text, its ranges and distances, and whether it would fit."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from textfs import settings
from textfs.errors import LimitError
from textfs.progress import stage

Matrix = Any  # a dense array or a SciPy CSR array, (samples, features), float32 or float64

BLOCK_NUMBERS = 2**22
DENSE_SHARE = 0.03  # a column this full is cheaper in a dense product than in a sparse one


def is_text_like(X: Matrix) -> bool:
    """Whether three entries in four are zero. The values decide, so that dense and sparse input agree."""
    present = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
    return 4 * present <= np.prod(X.shape)


def require_room(what: str, numbers: int, remedy: str) -> None:
    """Refuse a dense array of so many `numbers` that it is past the limit, before it is built."""
    size, limit = 8 * int(numbers), settings.MAX_DENSE_BYTES
    if size > limit:
        raise LimitError(f"{what} would take {size / 2**30:.1f} GB, above the limit of {limit / 2**30:g} GB: {remedy}.")


def dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def ranges(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least value, and how far its greatest is above that."""
    low = dense(X.min(axis=0)).astype(float)
    return low, dense(X.max(axis=0)) - low


def variances(X: Matrix) -> np.ndarray:
    X = X.astype(float)
    return (X * X).mean(axis=0) - X.mean(axis=0) ** 2


def standardized(X: Matrix, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """Dense columns of mean 0 and variance 1; a constant column becomes all zeros."""
    require_room("The standardized matrix", np.prod(X.shape), "set standardize to false, or set a smaller pool")
    X = dense(X).astype(float)
    varies = np.ptp(X, axis=0) > 0
    return StandardScaler(copy=False).fit_transform(X, sample_weight=sample_weight) * varies


def content_ranks(X: Matrix) -> np.ndarray:
    """Number the distinct rows from 0 in an arbitrary order that depends only on their values.

    Chance that is drawn for these numbers treats copies alike and ignores the order of the rows, so a sample weight
    of 2 still equals the sample twice.
    """
    X = sparse.csr_array(X)
    digests = []
    for start, stop in pairwise(X.indptr):
        content = X.indices[start:stop].astype("<i8").tobytes() + X.data[start:stop].astype("<f8").tobytes()
        digests.append(hashlib.blake2b(content, digest_size=8).digest())
    return np.unique(digests, return_inverse=True)[1]


def squared_distances(X: Matrix, name: str) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows, each with its squared Euclidean distances to all rows."""
    samples = X.shape[0]
    if sparse.issparse(X):
        frequency = np.bincount(X.indices, minlength=X.shape[1])
        width = min(np.count_nonzero(frequency > DENSE_SHARE * samples), 8 * BLOCK_NUMBERS // samples)
        common, rare = np.split(np.argsort(-frequency, kind="stable"), [width])
        full, thin = X[:, common].toarray(), X[:, rare]
    else:
        full, thin = X.copy(), sparse.csr_array((samples, 1), dtype=X.dtype)
    # Distances ignore a shift, and a large one would swamp them in the subtraction below.
    full -= np.median(full, axis=0)
    lengths = row_norms(full, squared=True) + row_norms(thin, squared=True)
    with stage(name, samples) as progress:
        for rows in gen_batches(samples, 1 + BLOCK_NUMBERS // samples):
            products = full[rows] @ full.T + safe_sparse_dot(thin, thin[rows].T, dense_output=True).T
            squares = np.maximum(lengths[rows, None] + lengths - 2 * products, 0)
            np.fill_diagonal(squares[:, rows], 0)
            yield rows, squares
            progress.advance(len(squares))


def solve_positive(system: np.ndarray, ridge: float | np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve (system + diag(ridge)) Z = right by Cholesky, overwriting the symmetric `system`."""
    system[np.diag_indices_from(system)] += ridge
    return linalg.cho_solve(linalg.cho_factor(system.T, lower=True, overwrite_a=True), right, check_finite=False)
