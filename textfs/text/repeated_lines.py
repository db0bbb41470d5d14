"""Lines that many documents share, such as headers and footers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

EDGE_LINES = 25
LEAST_DOCUMENTS = 5
LEAST_SHARE = 0.02

_EDGE_CHARACTERS = 2000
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


def line_shapes(text: str, dropped: re.Pattern[str] | None) -> list[str]:
    """The lines at either end of a text, without what varies: numbers, and the value after a field's name."""
    head, tail = text[:_EDGE_CHARACTERS].splitlines(), text[-_EDGE_CHARACTERS:].splitlines()
    if len(text) > _EDGE_CHARACTERS:
        head, tail = head[:-1], tail[1:]  # these were cut
    elif sum(map(bool, head)) < 2:  # its only line is the document itself
        return []
    shapes = set()
    for line in {*list(filter(str.strip, head))[:EDGE_LINES], *list(filter(str.strip, tail))[-EDGE_LINES:]}:
        if dropped and dropped.search(line):
            continue
        line = line.strip()
        field = _FIELD.match(line)
        shape = field[0] + _ANY_REST if field else line
        if len(shape) <= _LONGEST_LINE and _LETTER.search(shape):
            shapes.add(_DIGITS.sub("0", " ".join(shape.split())))
    return list(shapes)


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
