"""How long work tells its caller where it is, and learns that it should finish early."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any


class Observer:
    """Hears of progress and does nothing. Subclass it and pass it to `observing`."""

    stop_requested = False

    def begin(self, name: str, total: int | None, stoppable: bool) -> None:
        """A stage starts. A stoppable one ends early, with a usable result, once `stop_requested` is set."""

    def advance(self, steps: int = 1) -> None:
        """The innermost stage has done `steps` more of its total."""

    def end(self) -> None:
        """The innermost stage is over."""

    def read(self, source: str, summary: Any) -> None:
        """A corpus has been read. The `ReadSummary` says what was found, repaired and skipped."""


_current: ContextVar[Observer | None] = ContextVar("observer", default=None)


def current_observer() -> Observer:
    return _current.get() or Observer()


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Send the progress of everything inside the block to `observer`."""
    token = _current.set(observer)
    try:
        yield
    finally:
        _current.reset(token)


class _Interrupting(Observer):
    def __init__(self, is_over: Callable[[], bool]) -> None:
        self._is_over, self._outer = is_over, current_observer()

    @property
    def stop_requested(self) -> bool:  # type: ignore[override]
        return self._outer.stop_requested

    def begin(self, name: str, total: int | None, stoppable: bool) -> None:
        self._outer.begin(name, total, stoppable)

    def advance(self, steps: int = 1) -> None:
        self._outer.advance(steps)
        if self._is_over():
            raise TimeoutError

    def end(self) -> None:
        self._outer.end()


def time_limit(seconds: float) -> AbstractContextManager[None]:
    """Work inside the block raises TimeoutError at its first step of progress after that time."""
    deadline = time.monotonic() + seconds
    return observing(_Interrupting(lambda: time.monotonic() > deadline))


@contextmanager
def giving_up(is_over: Callable[[], bool]) -> Iterator[None]:
    """The block ends at its first step of progress once `is_over`."""
    try:
        with observing(_Interrupting(is_over)):
            yield
    except TimeoutError:
        if not is_over():  # someone else's limit
            raise


@contextmanager
def stage(name: str, total: int | None = None, *, stoppable: bool = False) -> Iterator[Observer]:
    """Mark a stretch of work; call `advance` on the result as it goes."""
    observer = current_observer()
    observer.begin(name, total, stoppable)
    try:
        yield observer
    finally:
        observer.end()
