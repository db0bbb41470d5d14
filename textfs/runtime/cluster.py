"""joblib's Dask backend, on a connection whose failures become plain errors."""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from textfs.errors import SettingsError, WorkerError, import_extra
from textfs.runtime.versions import versions

_CONNECT_SECONDS = 4
_DESERTED_SECONDS = 30


class Cluster:
    def __init__(self, address: str) -> None:
        self._client, self._closed = _connect(address), threading.Event()
        try:
            with self.failures():
                for theirs in self._client.run(versions).values():
                    _require_alike(versions(), theirs)
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._close_if_deserted, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _close_if_deserted(self) -> None:
        """Dask would wait for ever for a new worker."""
        with suppress(Exception):
            while not self._closed.wait(_CONNECT_SECONDS):
                self._client.wait_for_workers(1, timeout=_DESERTED_SECONDS)
        if not self._closed.is_set():
            self.close()

    def width(self) -> int:
        with self.failures():
            return max(1, sum(self._client.nthreads().values()))

    def is_worth(self, tasks: int) -> bool:
        return True

    def share(self, values: tuple) -> tuple:
        """Send values once, as a task's result. That can be rebuilt; what joblib scatters dies with a worker."""
        with self.failures():
            return (self._client.submit(_Sealed.open, _Sealed(values), pure=False),)

    def start(self, function: Callable[..., Any], tasks: Sequence[Any], shared: tuple, **options: Any) -> Any:
        from joblib import Parallel, delayed, parallel_config

        calls = (delayed(_run_sealed)(_Sealed((function, task, versions())), *shared) for task in tasks)
        with self.failures(), parallel_config("dask", client=self._client) as config:
            # Told of a single worker, joblib would run the tasks here instead.
            config["backend"].effective_n_jobs = lambda _: max(2, self.width())
            return Parallel(-1, **options)(calls)

    @contextmanager
    def failures(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except Exception as error:
            known = isinstance(error, CancelledError | KilledWorker | OSError | RuntimeError | ModuleNotFoundError)
            if not known and self._client.status == "running":  # a client that has lost its scheduler raises anything
                raise
            raise WorkerError(
                f"The Dask cluster failed ({type(error).__name__}): check that its scheduler and workers are running, "
                "with enough memory and this version of textfs."
            ) from error


class _Sealed:
    """Hides a value from Dask, which otherwise walks and rebuilds every list, tuple and dataclass that it is given."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _run_sealed(sealed: _Sealed, shared: tuple) -> Any:
    function, task, expected = sealed.open()
    _require_alike(expected, versions())  # this worker may have joined after the first check
    return function(task, *shared)


def _require_alike(ours: dict[str, str], theirs: dict[str, str]) -> None:
    """Other versions give other results, which the cache would then keep as ours."""
    if odd := [f"{name} {theirs[name]}, not {own}" for name, own in ours.items() if theirs.get(name, own) != own]:
        raise WorkerError(f"A Dask worker has {'; '.join(odd)}: install the same versions there, or drop --scheduler.")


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
