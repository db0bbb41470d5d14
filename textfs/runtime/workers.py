"""Run independent tasks here, in the processes of joblib's loky, or on a Dask cluster.

Both give futures. joblib's `Parallel` is not used, since it draws tasks however slowly their results are taken.
"""

import gc
import logging
import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from itertools import chain, islice
from multiprocessing import Pipe, current_process
from typing import Any, Self, TypeVar

from textfs.errors import SettingsError, WorkerError, import_extra
from textfs.progress import Observer, observing
from textfs.runtime.cache import versions
from textfs.settings import RunSettings

CONNECT_SECONDS = 4

_DESERTED_SECONDS = 30
_POLL_SECONDS = 0.005
_TASKS_AHEAD = 3  # for each worker
_THREADED_LIBRARIES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM")

T = TypeVar("T")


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
        self._cluster: Any = None
        self._pool: Any = None
        self._running: set[Any] = set()
        self._chores: list[Callable[[], object]] = []

    def __enter__(self) -> Self:
        if self.run.scheduler is not None:
            self._cluster = _connect(self.run.scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        if self._cluster:
            self._cluster.close()

    @property
    def width(self) -> int:
        """How many tasks run at once."""
        if self._cluster:
            with self._plain_errors():
                return max(1, sum(self._cluster.nthreads().values()))
        return 1 if current_process().daemon else job_count(self.run.jobs)  # a daemon may start no processes

    def release(self) -> None:
        """End the local processes, and any task that they hold. The next task starts new ones."""
        if self._pool:
            self._pool.shutdown(kill_workers=bool(self._running))
            self._pool = None
            self._running.clear()

    def meanwhile(self, chore: Callable[[], object]) -> None:
        """Do it here, once the next `map` has handed out its first tasks and before it gives any result."""
        self._chores.append(chore)

    def map(
        self,
        function: Callable[..., T],
        tasks: Iterable[Any],
        *shared: Any,
        known: Callable[[Any], T | None] = lambda task: None,
        in_order: bool = True,
    ) -> Iterator[T]:
        """Yield `function(task, *shared)` for each task, or without running it, the result that is `known`.

        Tasks are drawn only a little ahead of their results, which keeps the workers busy and memory flat.
        """
        tasks = iter(tasks)
        first = list(islice(tasks, 2))
        is_here = not (self._cluster or self._pool or (len(first) > 1 and self.width > 1))
        if self._cluster:
            # Sent once, as a task's result. That can be rebuilt, whereas what is scattered dies with a worker.
            with self._plain_errors():
                shared = self._cluster.submit(partial(tuple, shared), pure=False)

        def start(task: Any) -> Any:
            result = known(task)
            if result is None and not is_here:
                return self._submit(function, task, shared)
            future = Future[T]()
            with observing(Observer()):  # as in a worker, nobody watches its stages
                future.set_result(function(task, *shared) if result is None else result)
            return future

        started = map(start, chain(first, tasks))
        waiting = list(islice(started, 0 if is_here else _TASKS_AHEAD * self.width))
        try:
            while self._chores:
                self._chores.pop()()
            for future in started:
                waiting.append(future)
                yield self._take(waiting, in_order)
            while waiting:
                yield self._take(waiting, in_order)
        finally:
            if not self._running.isdisjoint(waiting):  # nobody will take their results
                self.release()

    def as_completed(self, function: Callable[..., T], tasks: Iterable[Any], *shared: Any) -> Iterator[T]:
        """Like `map`, but a slow task keeps no other waiting."""
        return self.map(function, tasks, *shared, in_order=False)

    def _submit(self, function: Callable[..., Any], task: Any, shared: Any) -> Any:
        with self._plain_errors():
            if self._cluster:
                # A partial hides its values from Dask, which would walk and rebuild every list, tuple and dataclass.
                return self._cluster.submit(partial(_run_checked, versions(), function, task), shared, pure=False)
            if not self._pool:
                self._start_pool()
            future = self._pool.submit(function, task, *shared)
            self._running.add(future)
            return future

    def _take(self, waiting: list[Any], in_order: bool) -> Any:
        """It polls, since on Windows Ctrl-C does not end a wait for a lock."""
        while True:
            for future in waiting[:1] if in_order else waiting:
                if future.done():
                    waiting.remove(future)
                    self._running.discard(future)
                    with self._plain_errors():
                        return future.result()
            time.sleep(_POLL_SECONDS)

    def _start_pool(self) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        one_thread = {f"{name}_THREADS": "1" for name in _THREADED_LIBRARIES}
        self._pool = ProcessPoolExecutor(
            self.width, initializer=_follow_parent, initargs=_lifeline()[:1], env=one_thread
        )
        _excuse_abandoned_tasks()
        # A signal would leave a half-started worker to print a traceback. It interrupts only the main thread.
        with ThreadPoolExecutor(1, initializer=_block_interrupts) as thread:
            thread.submit(self._pool.submit, int).result()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenExecutor as error:
            raise WorkerError("A worker process died, probably for lack of memory: try fewer --jobs.") from error
        except Exception as error:
            if not (self._cluster and _is_failure_of(self._cluster, error)):
                raise
            raise WorkerError(
                f"The Dask cluster failed ({type(error).__name__}): check that its scheduler and workers are running, "
                "with enough memory and this version of textfs."
            ) from error


def _block_interrupts() -> None:
    """In this thread, and so in the processes that it starts."""
    if hasattr(signal, "pthread_sigmask"):
        from multiprocessing import resource_tracker

        resource_tracker.ensure_running()  # starting it later would clear the mask
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe on which nothing is sent. The system closes our end when this process dies, even by SIGKILL."""
    return Pipe(duplex=False)


def _follow_parent(lifeline: Any) -> None:
    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # by default, each batch of rows would be searched for cycles several times over
    threading.Thread(target=wait, daemon=True).start()


@cache
def _excuse_abandoned_tasks() -> None:
    """Told to stop, loky forgets its tasks and ends its workers, and then looks up those that it had not handed out."""
    earlier = threading.excepthook

    def report(event: Any) -> None:
        if not (event.exc_type is KeyError and hasattr(event.thread, "executor_flags")):
            earlier(event)

    threading.excepthook = report


def _connect(address: str) -> Any:
    # Given less than this, Dask guesses a host, and may look for one on the network.
    if not re.fullmatch(r"((tcp|tls|wss?)://)?[^\s/]+:\d+", address):
        raise SettingsError(f"--scheduler {address!r} is not an address: write it as tcp://HOST:8786.")
    distributed = import_extra("distributed", "dask", "--scheduler")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    import asyncio

    async def greet() -> None:
        """The client's timeout leaves out the handshake, so it would wait for ever on a port that says nothing."""
        async with asyncio.timeout(CONNECT_SECONDS):
            channel = await distributed.connect(address, **distributed.Security().get_connection_args("client"))
            await channel.close()

    try:
        with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread already runs an event loop
            thread.submit(asyncio.run, greet()).result()
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # some other server's greeting can make Dask raise anything
        raise WorkerError(
            f"No Dask scheduler answers at {address}: check the address (tcp://HOST:8786), or drop --scheduler."
        ) from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise WorkerError(f"The scheduler at {address} has no workers: run `dask worker {address}`.") from error
    threading.Thread(target=_close_if_deserted, args=[client], daemon=True).start()
    return client


def _close_if_deserted(client: Any) -> None:
    """Dask would wait for ever for a new worker."""
    with suppress(Exception), closing(client):
        while client.status == "running":
            client.wait_for_workers(1, timeout=_DESERTED_SECONDS)
            time.sleep(CONNECT_SECONDS)


def _is_failure_of(client: Any, error: Exception) -> bool:
    """A client that has lost its scheduler raises anything."""
    from distributed import KilledWorker

    kinds = CancelledError, KilledWorker, OSError, RuntimeError, ModuleNotFoundError
    return isinstance(error, kinds) or client.status != "running"


def _run_checked(ours: dict[str, str], function: Callable[..., T], task: Any, shared: tuple) -> T:
    """Other versions give other results, which the cache would then keep as ours. A worker may join at any time."""
    theirs = versions()
    odd = [f"{name} {theirs[name]}, not {own}" for name, own in ours.items() if theirs.get(name, own) != own]
    if odd:
        raise WorkerError(f"A Dask worker has {'; '.join(odd)}: install the same versions there, or drop --scheduler.")
    return function(task, *shared)
