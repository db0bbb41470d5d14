"""Progress on standard error, and a first Ctrl-C that ends a search instead of the program."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from textfs.cli import terminal
from textfs.progress import Observer, observing

_SECONDS_BETWEEN_LINES = 10


@dataclass
class _Stage:
    name: str
    total: int | None
    stoppable: bool
    done: int = 0
    bar: Any = None
    started: float = field(default_factory=time.monotonic)

    def count(self) -> str:
        return f"{self.done:,}/{self.total:,}" if self.total else f"{self.done:,}" * bool(self.done)


class TerminalObserver(Observer):
    """Draws bars on a terminal, and elsewhere writes an occasional line. `seconds` sums the outermost stages."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._stages: list[_Stage] = []
        self._announced: set[str] = set()
        self._last_line = time.monotonic()
        self._bars: Any = None

    def begin(self, name: str, total: int | None, stoppable: bool) -> None:
        self._stages.append(current := _Stage(name, total, stoppable))
        hint = " (Ctrl-C keeps the best so far)" * stoppable
        if sys.stderr.isatty():
            self._bars = self._bars or _start_bars()
            current.bar = self._bars.add_task(name + hint, total=total, count="")
        elif stoppable and name not in self._announced:
            self._announced.add(name)
            terminal.note(name + hint)

    def advance(self, steps: int = 1) -> None:
        current = self._stages[-1]
        current.done += steps
        if self._bars is not None:
            self._bars.update(current.bar, completed=current.done, count=current.count())
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            terminal.note(f"{current.name}: {current.count()}")

    def end(self) -> None:
        current = self._stages.pop()
        if not self._stages:
            self.seconds[current.name] = self.seconds.get(current.name, 0) + time.monotonic() - current.started
        if not any(stage.stoppable for stage in self._stages):
            self.stop_requested = False
        if self._bars is not None:
            self._bars.remove_task(current.bar)
            if not self._stages:
                self._bars.stop()
                self._bars = None

    def interrupt(self, *_: object) -> None:
        if self.stop_requested or not any(stage.stoppable for stage in self._stages):
            raise KeyboardInterrupt
        self.stop_requested = True


def _start_bars() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[count]}"), TimeElapsedColumn()
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    bars.start()
    return bars


@contextmanager
def watching() -> Iterator[TerminalObserver]:
    observer = TerminalObserver()
    previous = signal.signal(signal.SIGINT, observer.interrupt)
    try:
        with observing(observer):
            yield observer
    finally:
        signal.signal(signal.SIGINT, previous)
