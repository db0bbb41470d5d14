# SHIM: callers of `time_limit` and `giving_up` should use textfs.runtime.deadline. Then delete this file.
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# isort: off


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
