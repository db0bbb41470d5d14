"""Printing. Whatever comes from a user's files passes through `safe`, so it cannot act on the terminal."""

import io
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

# Control characters, line separators, and the marks that reverse the direction of text.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ACTIVE_IN_JSON = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+]?[\d,.]*( ± [\d.]+)?%?")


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


def _escape(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1] if match[0] != "\x7f" else r"\u007f"


def safe(text: str) -> str:
    return _ACTIVE.sub(_escape, text)


def say(line: str = "") -> None:
    """A line of results."""
    print(safe(line))


def note(line: str) -> None:
    """A line about the work, on standard error."""
    print(safe(line), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"Warning: {message}")


def to_json(value: Any, indent: int | None = None) -> str:
    return _ACTIVE_IN_JSON.sub(_escape, json.dumps(value, ensure_ascii=False, indent=indent, default=str))


def say_json(value: Any) -> None:
    print(to_json(value, indent=2))


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def aligned(cells: Sequence[str], widths: Sequence[int], right: Sequence[bool]) -> str:
    padding = (" " * (room - width(cell)) for cell, room in zip(cells, widths, strict=True))
    padded = (pad + cell if flush else cell + pad for cell, pad, flush in zip(cells, padding, right, strict=True))
    return "  ".join(padded).rstrip()


def layout(header: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[list[int], list[bool]]:
    """The width of each column, and whether it holds only numbers."""
    columns = list(zip(header, *rows, strict=True))
    numeric = [all(_NUMBER.fullmatch(cell) for cell in column[1:]) for column in columns]
    return [max(map(width, column)) for column in columns], numeric


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, with numbers flush right."""
    lines = [[safe(str(cell)) for cell in row] for row in (header, *rows)]
    widths, right = layout(lines[0], lines[1:])
    for line in lines:
        print(aligned(line, widths, right))
