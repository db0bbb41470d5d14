"""A connection to a Dask cluster, whose failures become plain errors."""

import logging
import re
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from textfs.errors import SettingsError, WorkerError, import_extra

_CONNECT_SECONDS = 4


class Cluster:
    def __init__(self, address: str) -> None:
        self._client = _connect(address)

    def close(self) -> None:
        self._client.close()

    def threads(self) -> int:
        with _cluster_failures(self._client):
            return max(1, sum(self._client.nthreads().values()))

    def share(self, value: Any) -> Any:
        """Send a value once for many tasks: as a task's result, which the scheduler rebuilds if its worker dies."""
        with _cluster_failures(self._client):
            return self._client.submit(_Sealed.open, _Sealed(value), pure=False)

    def submit(self, function: Callable[..., Any], task: Any, *shared: Any) -> Any:
        with _cluster_failures(self._client):
            return self._client.submit(_run_sealed, _Sealed((function, task)), *shared, pure=False)

    def result(self, future: Any) -> Any:
        with _cluster_failures(self._client):
            while True:
                try:
                    return future.result(timeout=5)
                except TimeoutError:
                    self._client.wait_for_workers(1, timeout=30)


class _Sealed:
    """Hides a value from Dask, which otherwise walks and rebuilds every list, tuple and dataclass that it is given."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _run_sealed(sealed: _Sealed, *shared: Any) -> Any:
    function, task = sealed.open()
    return function(task, *shared)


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
