"""`--max-time` for the fits: when it runs out, one that improves by steps settles for the steps that it has taken."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

FEWEST_STEPS = 2
_GRACE = 2.0  # seconds, so that a small fit is never spoiled to save a moment


@dataclass
class Hurry:
    deadline: float = math.inf
    has_cut: bool = False


_current: ContextVar[Hurry | None] = ContextVar("hurry", default=None)


@contextmanager
def hurrying(deadline: float) -> Iterator[Hurry]:
    token = _current.set(hurry := Hurry(max(deadline, time.monotonic() + _GRACE)))
    try:
        yield hurry
    finally:
        _current.reset(token)


def is_late() -> bool:
    """Ask only where a yes leaves work undone, since it is recorded."""
    if (hurry := _current.get()) and time.monotonic() > hurry.deadline:
        hurry.has_cut = True
    return bool(hurry and hurry.has_cut)
