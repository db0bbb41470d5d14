"""joblib's local processes, made to ignore Ctrl-C and to end with their parent, however that ends."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from textfs.errors import WorkerError

_POOL = threading.RLock()  # joblib has one for all threads


def job_count(jobs: int | None) -> int:
    """The number of cores to use; None and -1 mean all that this process may use."""
    if jobs is not None and jobs > 0:
        return jobs
    from joblib import cpu_count

    return cpu_count()


class Processes:
    def __init__(self, jobs: int | None) -> None:
        self._jobs, self._running = jobs, False

    def width(self) -> int:
        from joblib import effective_n_jobs

        with warnings.catch_warnings(action="ignore"):  # a daemonic process may start no others, and so gets 1
            return effective_n_jobs(job_count(self._jobs))

    def is_worth(self, tasks: int) -> bool:
        return self._running or (tasks > 1 and self.width() > 1)

    def share(self, values: tuple) -> tuple:
        return values

    def start(self, function: Callable[..., Any], tasks: Sequence[Any], shared: tuple, **options: Any) -> Any:
        from joblib import Parallel, delayed, parallel_config

        self._running = True
        # Without max_nbytes, joblib would pass the counts through files, which a killed run leaves behind.
        options |= {"max_nbytes": None, "initializer": _follow_parent, "initargs": _lifeline()[:1]}
        _excuse_abandoned_tasks()
        with ExitStack() as on_signal:
            with _POOL, _signals_deferred(), parallel_config("loky", inner_max_num_threads=1):
                results = Parallel(self.width(), **options)(delayed(function)(task, *shared) for task in tasks)
                on_signal.callback(abandon, results)
            on_signal.pop_all()
        return results

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except BrokenExecutor as error:
            raise WorkerError("A worker process died, probably for lack of memory: try fewer --jobs.") from error

    def close(self) -> None:
        if self._running:
            from joblib.externals.loky import get_reusable_executor

            self._running = False
            with _POOL:
                get_reusable_executor(reuse=True).shutdown()


def abandon(results: Any) -> None:
    with warnings.catch_warnings(action="ignore"):  # joblib warns of the results that nobody took
        results.close()


@cache
def _excuse_abandoned_tasks() -> None:
    """Told to stop, loky forgets its tasks and ends its workers, and then looks up those that it had not handed out."""
    earlier = threading.excepthook

    def report(event: Any) -> None:
        flags = getattr(event.thread, "executor_flags", None)
        if not (event.exc_type is KeyError and getattr(flags, "kill_workers", False)):
            earlier(event)

    threading.excepthook = report


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe on which nothing is sent. The system closes our end when this process dies, even by SIGKILL."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def _follow_parent(lifeline: Any) -> None:
    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # by default, each batch of rows would be searched for cycles several times over
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """A signal would leave a half-started worker to print a traceback, so it waits for the end of the block."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would clear the mask
    heard: list[int] = []
    # New processes inherit the mask. Our other threads do not, so the signal can still reach the handler.
    handlers = {n: signal.signal(n, lambda number, _: heard.append(number)) for n in (signal.SIGINT, signal.SIGTERM)}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        if heard:
            signal.raise_signal(heard[0])
