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

SECONDS_BETWEEN_LINES = 10
_SECONDS_TO_GUESS = 3


@dataclass
class _Stage:
    name: str
    total: int | None
    stoppable: bool
    done: int = 0
    interrupted: bool = False
    bar: Any = None
    started: float = field(default_factory=time.monotonic)

    @property
    def hint(self) -> str:
        if self.interrupted:
            return "finishing; Ctrl-C again quits"
        return "Ctrl-C keeps the best so far" if self.stoppable else ""

    @property
    def count(self) -> str:
        if not self.total:
            return f"{self.done:,}" if self.done else ""
        spent = time.monotonic() - self.started
        left = round(spent * (self.total - self.done) / self.done) if self.done and spent > _SECONDS_TO_GUESS else 0
        count = f"{self.done:,}/{self.total:,}"
        return f"{count}, about {left // 60}:{left % 60:02} left" if left > 0 else count


class TerminalObserver(Observer):
    """Draws bars on a terminal, and elsewhere writes an occasional line. `seconds` sums the outermost stages."""

    def __init__(self, verbose: bool = False) -> None:
        self._verbose = verbose
        self._unsaid: list[str] = []
        self.seconds: dict[str, float] = {}
        self._stages: list[_Stage] = []
        self._announced: set[str] = set()
        self._last_line = time.monotonic()
        self._bars: Any = None

    def read(self, source: str, summary: Any) -> None:
        self._unsaid += summary.lines(source, self._verbose)
        if self._verbose or not summary.is_clean:  # otherwise it could not explain an error, which then stands alone
            self.catch_up()

    def catch_up(self) -> None:
        terminal.note(*self._unsaid)
        self._unsaid.clear()

    def begin(self, name: str, total: int | None, stoppable: bool) -> None:
        self.catch_up()
        current = _Stage(name, total, stoppable)
        self._stages.append(current)
        # While bars are drawn, standard error is rich's stand-in, which may not call itself a terminal.
        if self._bars is not None or sys.stderr.isatty():
            self._bars = self._bars or _start_bars()
            current.bar = self._bars.add_task("  " * (len(self._stages) - 1) + name, total=total, stage=current)
        elif stoppable and name not in self._announced:
            self._announced.add(name)
            terminal.note(f"{name} ({current.hint})")

    def advance(self, steps: int = 1) -> None:
        if not self._stages:
            return
        current = self._stages[-1]
        current.done += steps
        if self._bars is not None:
            self._bars.update(current.bar, completed=current.done)
        elif time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            terminal.note(f"{current.name}: {current.count or 'working'}")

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

    def interrupt(self) -> bool:
        """Ask the running search to end. False if there is none, or it was asked before."""
        if self.stop_requested or not any(stage.stoppable for stage in self._stages):
            return False
        self.stop_requested = True
        for stage in self._stages:  # the bars read this when next drawn; printing from a signal handler is unsafe
            stage.interrupted = stage.stoppable
        return True


def _start_bars() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=14),
        TextColumn("{task.fields[stage].count}"),
        TimeElapsedColumn(),
        TextColumn("{task.fields[stage].hint}", style="dim"),
    )
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    bars.start()
    return bars


@contextmanager
def showing_progress(verbose: bool = False) -> Iterator[TerminalObserver]:
    observer, previous = TerminalObserver(verbose), signal.getsignal(signal.SIGINT)
    if callable(previous):
        signal.signal(signal.SIGINT, lambda number, frame: observer.interrupt() or previous(number, frame))
    try:
        with observing(observer):
            yield observer
        observer.catch_up()
    finally:
        signal.signal(signal.SIGINT, previous)
