"""Lines that many documents share, such as headers and footers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

EDGE_LINES = 25
LEAST_DOCUMENTS = 5
LEAST_SHARE = 0.01

_LONGEST_LINE = 120
_MOST_COUNTED = 500_000
_MOST_PATTERNS = 4
_ANY_REST = "…"
_FIELD = re.compile(r"[【\[〔][^】\]〕]{1,16}[】\]〕]|[^:：，。,.]{1,10}[:：]")
_DIGITS = re.compile(r"\d+")
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class RepeatedLine:
    """In `line`, 0 stands for any number and a final … for any rest. `pattern` matches it, for --drop-lines.

    `share` of the `documents` that hold it belong to the class `label`.
    """

    line: str
    pattern: str
    documents: int
    label: str
    share: float


def _edge_lines(lines: list[str]) -> list[int]:
    """The places of the lines near either end. A text of one line has none: that line is the document itself."""
    filled = [place for place, line in enumerate(lines) if line.strip()]
    return [] if len(filled) < 2 else filled[:EDGE_LINES] + filled[EDGE_LINES:][-EDGE_LINES:]


def _shape(line: str) -> str | None:
    """A line without what varies: numbers, and the value after a field's name."""
    line = line.strip()
    field = _FIELD.match(line)
    shape = field[0] + _ANY_REST if field else line
    return _DIGITS.sub("0", " ".join(shape.split())) if len(shape) <= _LONGEST_LINE and _LETTER.search(shape) else None


def line_shapes(text: str) -> list[str]:
    lines = text.splitlines()
    return list({shape for place in _edge_lines(lines) if (shape := _shape(lines[place]))})


def field_names(shapes: Iterable[str]) -> set[str]:
    """Such as 作者, however it is bracketed and spaced."""
    fields = (shape for shape in shapes if shape.endswith(_ANY_REST) and _FIELD.fullmatch(shape[:-1]))
    return {name for field in fields if len(name := re.sub(r"\W", "", field)) > 1 and name.isalpha()}


@lru_cache(maxsize=4)
def _recognisers(shapes: tuple[str, ...]) -> tuple[frozenset[str], re.Pattern[str]]:
    names = "|".join(r"\s*".join(name) for name in sorted(field_names(shapes))) or "(?!)"
    return frozenset(shapes), re.compile(rf"[【\[［〔（(]?\s*(?:{names})(?:\s*[】\]］〕:：]|\s)")


def without_lines(text: str, shapes: tuple[str, ...]) -> str:
    """Drop the lines of these shapes. A field that is long, or is most of the text, loses only its name."""
    lines, (known, named) = text.splitlines(), _recognisers(shapes)
    values = {}
    for place in _edge_lines(lines):
        if (field := named.match(line := lines[place].strip())) or _shape(line) in known:
            values[place] = line[field.end() :] if (field := field or _FIELD.match(line)) else ""
    others = sum(len(line.strip()) for place, line in enumerate(lines) if place not in values)
    longest = max(values.values(), key=len, default="")
    for place, value in values.items():
        lines[place] = value if len(value) > _LONGEST_LINE or (value is longest and len(value) > others) else ""
    return "\n".join(lines)


def _pattern(shape: str) -> str:
    opening = shape.removesuffix(_ANY_REST)
    is_field = opening != shape and _FIELD.fullmatch(opening)
    words = (opening if is_field else shape).split(" ")
    # Quotes are left to a wildcard so that the pattern can be pasted into any shell.
    pattern = r"\s*".join(re.sub("['\"]", ".", re.escape(word)).replace("0", r"\d+") for word in words)
    return pattern if is_field else pattern + r"\s*$"


def drop_pattern(lines: Iterable[RepeatedLine]) -> str:
    """A --drop-lines pattern for the commonest of `lines`. One alternative covers all fields in 【】."""
    patterns = ("【[^】]*】" if re.fullmatch("【.*】…", line.line) else line.pattern for line in lines)
    return rf"^\s*(?:{'|'.join(list(dict.fromkeys(patterns))[:_MOST_PATTERNS])})"


class LineTally:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._room = _MOST_COUNTED
        self._documents = 0

    def add(self, shapes: Iterable[str], label: str) -> None:
        self._documents += 1
        self._counts.update((shape, label) for shape in shapes)
        if len(self._counts) > self._room:  # a line that is common will be back
            self._counts = Counter({key: count for key, count in self._counts.items() if count > 1})
            self._room = len(self._counts) + _MOST_COUNTED

    def repeated(self) -> list[RepeatedLine]:
        """The commonest first."""
        totals: Counter[str] = Counter()
        for (shape, _), count in self._counts.items():
            totals[shape] += count
        least = max(LEAST_DOCUMENTS, LEAST_SHARE * self._documents)
        classes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (shape, label), count in self._counts.items():
            if totals[shape] >= least:
                classes[shape][label] = count
        found = []
        for shape in sorted(classes, key=lambda shape: (-totals[shape], shape)):
            label, count = classes[shape].most_common(1)[0]
            found.append(RepeatedLine(shape, _pattern(shape), totals[shape], label, count / totals[shape]))
        return found
