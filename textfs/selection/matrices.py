"""Matrix chores that several selectors share: telling text from a table, scaling and size limits."""

import hashlib
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from textfs import settings
from textfs.errors import LimitError, SettingsError
from textfs.selection.base import Matrix


def is_text_like(X: Matrix) -> bool:
    """Whether three entries in four are zero. The values decide, so that dense and sparse input agree."""
    present = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
    return 4 * int(present) <= X.shape[0] * X.shape[1]


def require_room(what: str, entries: int, remedy: str, itemsize: int = 8) -> None:
    """Refuse a dense array of `entries` numbers that is past the limit, before it is built."""
    size, limit = int(entries) * itemsize, settings.MAX_DENSE_BYTES
    if size > limit:
        raise LimitError(f"{what} would take {size / 2**30:.1f} GB, above the limit of {limit / 2**30:g} GB: {remedy}.")


def require_given(estimator: Any, *names: str) -> None:
    """Refuse None, which `settings.require_whole` and `require_number` let through."""
    for name in names:
        if getattr(estimator, name) is None:
            raise SettingsError(f"{name} must be a number, not None.")


def require_flag(name: str, value: object, *, optional: bool = False) -> None:
    if not isinstance(value, bool | np.bool_) and not (optional and value is None):
        raise SettingsError(f"{name} must be true or false, not {value!r}.")


def require_jobs(n_jobs: Any) -> None:
    if n_jobs != -1:
        settings.require_whole("n_jobs", n_jobs)


def generator(random_state: Any) -> np.random.Generator:
    """A generator from a seed, from None (a fresh seed) or from one of NumPy's own generators."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if not isinstance(random_state, np.random.Generator):
        settings.require_whole("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


def standardized(X: Matrix, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """Dense columns of mean 0 and variance 1; a constant column becomes all zeros."""
    require_room("The standardized matrix", X.shape[0] * X.shape[1], "set standardize to false, or set a smaller pool")
    X = dense(X).astype(np.float64)
    varies = np.ptp(X, axis=0) > 0
    return StandardScaler(copy=False).fit_transform(X, sample_weight=sample_weight) * varies


def content_ranks(X: Matrix) -> np.ndarray:
    """Number the distinct rows from 0 in an arbitrary order that depends only on their values.

    Chance that is drawn for these numbers treats copies alike and ignores the order of the rows, so a sample weight
    of 2 still equals the sample twice.
    """
    X = sparse.csr_array(X)
    digests = np.empty(X.shape[0], dtype="<u8")
    for row, (start, stop) in enumerate(pairwise(X.indptr.tolist())):
        content = X.indices[start:stop].astype("<i8").tobytes() + X.data[start:stop].astype("<f8").tobytes()
        digests[row] = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
    return np.unique(digests, return_inverse=True)[1]
