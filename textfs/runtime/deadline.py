"""The one way to stop long work in time."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from textfs.progress import current_observer, observing


class Deadline:
    """Work that improves by steps asks `is_late` between them, and settles for the steps that it has taken.

    Where only finished work is of use, the deadline `abandons` it: the block then ends at its next step of progress,
    as it also does when the user asks to stop. `has_cut` is whether any work was left undone.
    """

    def __init__(self, seconds: float | None = None, abandons: bool = False) -> None:
        self._end = time.monotonic() + (math.inf if seconds is None else seconds)
        self._user = current_observer()
        self.abandons = abandons
        self.has_cut = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has another clock, so it gets the time that is left."""
        return Deadline, (self.left, self.abandons)

    @property
    def left(self) -> float:
        return self._end - time.monotonic()

    def is_over(self) -> bool:
        """Ask only where a yes leaves work undone, since it is recorded."""
        if self.left <= 0 or (self.abandons and self._user.stop_requested):
            self.has_cut = True
        return self.has_cut

    @contextmanager
    def applied(self) -> Iterator[None]:
        """To the work inside the block. Several threads may apply one deadline."""
        token = _current.set(self)
        try:
            with observing(_Watch(self)):  # type: ignore[arg-type]
                yield
        except TimeoutError:
            if not (self.abandons and self.is_over()):  # an outer deadline's
                raise
        finally:
            _current.reset(token)


class _Watch:
    """Stands in for the current observer, and looks at the clock at each step."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self._outer = deadline, current_observer()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._outer, name)

    def advance(self, steps: int = 1) -> None:
        self._outer.advance(steps)
        if self._deadline.abandons and self._deadline.is_over():
            raise TimeoutError


_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


def current_deadline() -> Deadline:
    return _current.get() or Deadline()


def is_late() -> bool:
    return current_deadline().is_over()
