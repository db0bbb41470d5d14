"""Standard output and standard error."""

import io
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from textfs.runtime.display import Block, as_text, safe, to_json


def prepare_streams() -> None:
    """Pipes and files get UTF-8 on every system. A terminal keeps its encoding, with escapes for what it lacks."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, Path(os.devnull).open("r+", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")


def discard(stream: TextIO) -> None:
    """Send the rest nowhere: Python flushes once more on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(blocks: Iterable[Block]) -> None:
    print(as_text(blocks))


def say_json(value: Any) -> None:
    print(to_json(value, indent=2))


def note(*lines: str) -> None:
    """Lines about the work, on standard error. If nobody reads them any more, the work still goes on."""
    try:
        for line in lines:
            print(safe(line), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)
