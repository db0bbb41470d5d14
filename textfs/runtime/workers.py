"""Run independent tasks through joblib: here, in local processes, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any, Self, TypeVar

from textfs.runtime.cluster import Cluster
from textfs.runtime.processes import Processes, abandon
from textfs.runtime.progress import Observer, observing
from textfs.settings import RunSettings

_WINDOW = 2  # tasks for each worker

Result = TypeVar("Result")


class Workers:
    """A context manager that starts its processes only when there is more than one task.

    >>> with Workers(RunSettings(jobs=1)) as workers:
    ...     list(workers.map(pow, [2, 3], 2))
    [4, 9]
    """

    def __init__(self, run: RunSettings) -> None:
        self.run = run
        self._backend: Processes | Cluster = Processes(run.jobs)
        self._unfinished: set[Any] = set()
        self._chores: list[Callable[[], object]] = []

    def __enter__(self) -> Self:
        if self.run.scheduler is not None:
            self._backend = Cluster(self.run.scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self._backend):
            self._abandon(list(self._unfinished))

    @property
    def width(self) -> int:
        """How many tasks run at once."""
        return self._backend.width()

    def release(self) -> None:
        """Give back the memory of the local processes; the next task starts new ones."""
        if isinstance(self._backend, Processes):
            self._backend.close()

    def meanwhile(self, chore: Callable[[], object]) -> None:
        """Do it here, once the next `map` has handed out its first tasks and before it gives any result."""
        self._chores.append(chore)

    def map(
        self,
        function: Callable[..., Result],
        tasks: Iterable[Any],
        *shared: Any,
        known: Callable[[Any], Result | None] = lambda task: None,
    ) -> Iterator[Result]:
        """Yield `function(task, *shared)` for each task in order, or without running it, the result that is `known`.

        joblib draws tasks however slowly their results are taken. It gets two windows of them at a time, which keeps
        the workers busy and memory flat. Tasks that run here are drawn one by one.
        """
        tasks = iter(tasks)
        first = list(islice(tasks, 2))
        is_shared_out = len(first) > 1 and self._backend.is_worth(len(first))
        size = _WINDOW * self.width if is_shared_out else 1
        tasks, shared = chain(first, tasks), self._backend.share(shared)
        windows: deque[tuple[list[Result | None], Iterator[Result]]] = deque()
        while (window := list(islice(tasks, size))) or windows:
            if window:
                found = list(map(known, window))
                unknown = [task for task, result in zip(window, found, strict=True) if result is None]
                windows.append((found, self._start(function, unknown, shared, "generator")))
            if len(windows) > is_shared_out or not window:
                while self._chores:
                    self._chores.pop()()
                found, results = windows.popleft()
                yield from (next(results) if result is None else result for result in found)
                next(results, None)

    def as_completed(self, function: Callable[..., Result], tasks: Sequence[Any], *shared: Any) -> Iterator[Result]:
        """Hand out all the tasks at once, so that a slow one keeps no worker waiting. Results come in any order."""
        return self._start(function, tasks, self._backend.share(shared), "generator_unordered")

    def _start(self, function: Callable[..., Any], tasks: Sequence[Any], shared: tuple, order: str) -> Iterator[Any]:
        if not tasks or not self._backend.is_worth(len(tasks)):
            return (_quietly(function, task, *shared) for task in tasks)
        results = self._backend.start(function, tasks, shared, return_as=order, pre_dispatch="all", batch_size=1)
        self._unfinished.add(results)
        return self._watched(results)

    def _watched(self, results: Any) -> Iterator[Any]:
        try:
            with self._backend.failures():
                for result in results:  # noqa: UP028 (`yield from` would close them before `_abandon` can)
                    yield result
        finally:
            self._abandon([results])

    def _abandon(self, runs: list[Any]) -> None:
        for results in runs:
            self._unfinished.discard(results)
            abandon(results)


def _quietly(function: Callable[..., Result], *arguments: Any) -> Result:
    """Run a task here as it would run in a worker: with nobody watching its stages."""
    with observing(Observer()):
        return function(*arguments)
