"""How long work tells its caller where it is, and learns that it should finish early."""

from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def stage(name: str, total: int | None = None, *, stoppable: bool = False) -> Iterator[Observer]:
    """Mark a stretch of work; call `advance` on the result as it goes."""
    observer = current_observer()
    observer.begin(name, total, stoppable)
    try:
        yield observer
    finally:
        observer.end()
