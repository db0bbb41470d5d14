"""Run independent tasks here, in local processes, or on a Dask cluster, with results in order."""

import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Self, TypeVar

from textfs.cluster import Cluster
from textfs.errors import WorkerError
from textfs.progress import Observer, observing
from textfs.settings import RunSettings

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_SECONDS = 20  # so that workers do not outlive a parent that was killed

Result = TypeVar("Result")


def job_count(jobs: int | None) -> int:
    """The number of cores to use; None and -1 mean all that this process may use."""
    if jobs is not None and jobs > 0:
        return jobs
    from joblib import cpu_count

    return cpu_count()


class Workers:
    """A context manager that starts its processes only when there is more than one task.

    >>> with Workers(RunSettings(jobs=1)) as workers:
    ...     list(workers.map(pow, [2, 3], 2))
    [4, 9]
    """

    def __init__(self, run: RunSettings) -> None:
        self.run = run
        self._pool: Any = None
        self._cluster: Cluster | None = None

    def __enter__(self) -> Self:
        if self.run.scheduler is not None:
            self._cluster = Cluster(self.run.scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        if self._cluster is not None:
            self._cluster.close()

    @property
    def width(self) -> int:
        """How many tasks run at once."""
        if self._cluster is not None:
            return self._cluster.threads()
        return job_count(self.run.jobs)

    def release(self) -> None:
        """Stop the local processes and whatever they are doing; the next `map` starts new ones."""
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None

    def map(
        self,
        function: Callable[..., Result],
        tasks: Iterable[Any],
        *shared: Any,
        known: Callable[[Any], Result | None] = lambda task: None,
        ahead: int = 3,
    ) -> Iterator[Result]:
        """Yield `function(task, *shared)` for each task, in order.

        At most `ahead` tasks per worker are drawn before their results are taken, so memory stays flat. A task for
        which `known` has a result is not run.
        """
        tasks = iter(tasks)
        first = list(islice(tasks, 2))
        tasks = chain(first, tasks)
        if self._cluster is None and (len(first) < 2 or self.width == 1):
            for task in tasks:
                result = known(task)
                yield _quietly(function, task, *shared) if result is None else result
            return
        if self._cluster is not None:
            shared = tuple(map(self._cluster.share, shared))
        window = ahead * self.width
        pending: deque[tuple[Result | None, Any]] = deque()
        try:
            for task in tasks:
                result = known(task)
                pending.append((result, self._submit(function, task, shared) if result is None else None))
                if len(pending) >= window:
                    yield self._collect(*pending.popleft())
            while pending:
                yield self._collect(*pending.popleft())
        except BrokenExecutor as error:
            raise WorkerError("A worker process died, probably for lack of memory: try fewer --jobs.") from error

    def _submit(self, function: Callable[..., Any], task: Any, shared: tuple[Any, ...]) -> Any:
        if self._cluster is not None:
            return self._cluster.submit(function, task, *shared)
        if self._pool is None:
            # loky starts fresh interpreters, and does not ask the caller's script for a __main__ guard.
            from joblib.externals.loky import ProcessPoolExecutor

            self._pool = ProcessPoolExecutor(
                self.width, timeout=_IDLE_SECONDS, initializer=_ignore_interrupts, env=_ONE_THREAD
            )
        with _interrupts_deferred():
            return self._pool.submit(function, task, *shared)

    def _collect(self, result: Any, future: Any) -> Any:
        if future is None:
            return result
        if self._cluster is None:
            return future.result()
        return self._cluster.result(future)


def _quietly(function: Callable[..., Result], *arguments: Any) -> Result:
    """Run a task here as it would run in a worker: with nobody watching its stages."""
    with observing(Observer()):
        return function(*arguments)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Ctrl-C would leave a half-started worker to print a traceback, so it waits for the end of the block."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would clear the mask
    heard: list[int] = []
    # New processes inherit the mask. Our other threads do not, so the signal can still reach the handler.
    handler = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, signal.SIG_DFL if handler is None else handler)
        if heard:
            signal.raise_signal(signal.SIGINT)


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
