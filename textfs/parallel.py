"""Run independent tasks here, in local processes, or on a Dask cluster, with results in order."""

import logging
import re
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Self, TypeVar

from textfs.errors import SettingsError, WorkerError, import_extra
from textfs.progress import Observer, observing
from textfs.settings import RunSettings

_CONNECT_SECONDS = 4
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
        self._client: Any = None

    def __enter__(self) -> Self:
        if self.run.scheduler is not None:
            self._client = _connect(self.run.scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        if self._client is not None:
            self._client.close()

    @property
    def width(self) -> int:
        """How many tasks run at once."""
        if self._client is not None:
            with _cluster_failures(self._client):
                return max(1, sum(self._client.nthreads().values()))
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
        if self._client is None and (len(first) < 2 or self.width == 1):
            for task in tasks:
                result = known(task)
                yield _quietly(function, task, *shared) if result is None else result
            return
        if self._client is not None:
            # As a task's result, not scattered: the scheduler can then rebuild it when its worker dies.
            with _cluster_failures(self._client):
                shared = tuple(self._client.submit(_Sealed.open, _Sealed(value), pure=False) for value in shared)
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
        if self._client is not None:
            with _cluster_failures(self._client):
                return self._client.submit(_run_sealed, _Sealed((function, task)), *shared, pure=False)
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
        if self._client is None:
            return future.result()
        return _wait_for_cluster(self._client, future)


class _Sealed:
    """Hides a value from Dask, which otherwise walks and rebuilds every list, tuple and dataclass that it is given."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _run_sealed(sealed: _Sealed, *shared: Any) -> Any:
    function, task = sealed.open()
    return function(task, *shared)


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


def _connect(address: str) -> Any:
    # Given less than this, Dask guesses a host, and may look for one on the network.
    if not re.fullmatch(r"((tcp|tls|wss?)://)?[^\s/]+:\d+", address):
        raise SettingsError(f"--scheduler {address!r} is not an address: write it as tcp://HOST:8786.")
    distributed = import_extra("distributed", "dask", "--scheduler")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        _shake_hands(distributed, address)
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # some other server's greeting can make Dask raise anything
        raise WorkerError(
            f"No Dask scheduler answers at {address}: check the address (tcp://HOST:8786), or drop --scheduler."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise WorkerError(f"The scheduler at {address} has no workers: run `dask worker {address}`.") from error
    return client


def _shake_hands(distributed: Any, address: str) -> None:
    """The client's timeout leaves out the handshake, so it waits for ever on a port that accepts and says nothing."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def greet() -> None:
        async with asyncio.timeout(_CONNECT_SECONDS):
            channel = await distributed.connect(address, **distributed.Security().get_connection_args("client"))
            await channel.close()

    with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread already runs an event loop
        thread.submit(asyncio.run, greet()).result()


def _wait_for_cluster(client: Any, future: Any) -> Any:
    with _cluster_failures(client):
        while True:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                client.wait_for_workers(1, timeout=30)


@contextmanager
def _cluster_failures(client: Any) -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except Exception as error:
        known = isinstance(error, CancelledError | KilledWorker | OSError | RuntimeError | ModuleNotFoundError)
        if not known and client.status == "running":  # a client that has lost its scheduler raises anything
            raise
        raise WorkerError(
            f"The Dask cluster failed ({type(error).__name__}): check that its scheduler and workers are running, "
            "with enough memory and this version of textfs."
        ) from error
