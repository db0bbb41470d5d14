"""Sparse products, and the threads that share them."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from textfs.progress import current_observer

_Result = TypeVar("_Result")
_WORTH_THREADS = 10**6  # multiplications
_LONG_ROW = 100  # stored values
_cores: ContextVar[int] = ContextVar("cores", default=1)


def squared(X: sparse.csr_array) -> sparse.csr_array:
    return type(X)((X.data * X.data, X.indices, X.indptr), shape=X.shape)


def presence(X: sparse.csr_array) -> sparse.csr_array:
    """1 where `X` holds a value. `X.sign()` would first sort the rows, in place."""
    return sparse.csr_array((np.ones_like(X.data), X.indices, X.indptr), X.shape)


def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of each pair of columns."""
    return np.einsum("ij,ij->j", left, right)


def for_products(X: sparse.csr_array) -> sparse.sparray:
    """`X` as it multiplies a dense matrix soonest. Along a long row, each addition must wait for the one before."""
    return X.tocsc() if X.nnz > _LONG_ROW * X.shape[0] else X


def in_threads(work: Callable[[Any], _Result], parts: Iterable[Any], cores: int | None = None) -> Iterator[_Result]:
    """`map` on the cores in use. Results keep the order of `parts`, so sums do not depend on the threads."""
    cores = cores or _cores.get()
    threads = ThreadPoolExecutor(cores)
    try:
        for result in (threads.map if cores > 1 else map)(work, parts):
            current_observer().advance(0)  # where a deadline abandons the work, it ends the other parts too
            yield result
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def using_cores(jobs: int) -> Iterator[None]:
    """Let the fits inside the block share their work among threads. That changes no result."""
    token = _cores.set(jobs)
    try:
        yield
    finally:
        _cores.reset(token)


def cores_for(work: float = math.inf) -> int:
    """For this many multiplications."""
    return _cores.get() if work > _WORTH_THREADS else 1
