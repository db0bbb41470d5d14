"""CSV, TSV and other lines of cells parted by a delimiter."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from textfs.corpus.formats.header import find_header, name_columns, names_found
from textfs.corpus.formats.lines import Line
from textfs.corpus.formats.quoting import Quoting, RowParser
from textfs.corpus.formats.rows import SAMPLE_ROWS, Cells, Table
from textfs.errors import SettingsError
from textfs.settings import Layout, ReadSettings

_CANDIDATES = ("\t", ",", ";", "|")
_MADE_UP = re.compile(r"_[!|#]_|[|#:@$^~;]{2,8}|[\x01\x02\x1f]")
_QUOTED_AND_SPACED = re.compile(r'"[^"]*"(?: "[^"]*")+')
_SAMPLE_CHARACTERS = 2**22
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)


def read_delimited(lines: Iterator[Line], name: str, suffix: str, settings: ReadSettings, *, is_pipe: bool) -> Table:
    head = _sample_lines(lines, settings, is_pipe)
    delimiter = _typed_delimiter(settings.delimiter)
    if head and (hint := _EXCEL_HINT.fullmatch(head[0].text)):
        delimiter, head = delimiter or hint[1], head[1:]
    delimiter = delimiter or _find_delimiter(head, suffix, settings)
    trial = _try_parsing(head, delimiter)
    named = find_header(trial, settings)[1]
    quoting = (Quoting.CERTAIN if suffix == ".csv" else Quoting.LIKELY) if named else Quoting.UNLIKELY
    cells = iter(RowParser(head, lines, name, delimiter, quoting))
    if not named and (label_first := _label_side(trial)) is not None:
        cells = (_in_two(row, delimiter, label_first) for row in cells)
    sample = list(islice(cells, max(1, len(trial))))
    return name_columns(sample, cells, name, settings, delimiter)


def _typed_delimiter(typed: str | None) -> str | None:
    if typed is not None and any(character in typed for character in '"\r\n'):
        raise SettingsError("The delimiter cannot hold a quote or a line break: give what stands between the cells.")
    return typed and ("\t" if typed.lower() == "tab" else typed.replace("\\t", "\t"))


def _sample_lines(lines: Iterator[Line], settings: ReadSettings, is_pipe: bool) -> list[Line]:
    """The first lines. From a pipe, the very first will do when it and the options leave nothing to find."""
    head: list[Line] = []
    size = count = 0
    for line in lines:
        if not head and not line.text.strip():
            continue
        head.append(line)
        size += len(line.text) + 1
        count += bool(line.text)
        if count >= 5 * SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(head) > 3):
            break
        if is_pipe and len(head) == 1 and _settles_columns(line, settings):
            break
    return head


def is_header(text: str, settings: ReadSettings) -> bool:
    """Whether a line has several cells, of which one names the text column or the label's."""
    rows = (cells.values for each in _CANDIDATES for cells in _try_parsing([Line(1, text, "\n", False)], each))
    return bool(_EXCEL_HINT.fullmatch(text)) or any(len(row) > 1 and names_found(row, settings) for row in rows)


def _settles_columns(line: Line, settings: ReadSettings) -> bool:
    typed = _typed_delimiter(settings.delimiter)
    rows = [cells.values for each in ([typed] if typed else _CANDIDATES) for cells in _try_parsing([line], each)]
    numbered = "".join(settings.text_columns).isdecimal()
    return any(names_found(row, settings) or (numbered and len(row) > 1) for row in rows)


def _find_delimiter(head: list[Line], suffix: str, settings: ReadSettings) -> str:
    """The delimiter that reveals a header, or else the one that parts most rows alike."""
    expected = "," if suffix == ".csv" else "\t"
    like = settings.like
    if like.delimiter and len(like.columns) > 1 and _is_alike(_try_parsing(head, like.delimiter), like):
        return like.delimiter
    made_up = _MADE_UP.findall(head[0].text)[:3] if head else []
    first = head[0].text if head else ""
    if _QUOTED_AND_SPACED.fullmatch(first) or (
        re.fullmatch(r"[\w. ]+", first) and names_found(first.split(), settings) == 2
    ):
        return " "  # as R writes a table
    trials = {each: _try_parsing(head, each) for each in dict.fromkeys((expected, *made_up, *_CANDIDATES))}

    def merit(delimiter: str) -> tuple[int, float]:
        rows = trials[delimiter]
        start, named = find_header(rows, settings)
        names = names_found(rows[start].values, settings) if named else 0
        if names and len(rows[start].values) == 1:  # one column, whatever its texts hold
            return names, float(delimiter == expected)
        share = _evenness(rows[start:])
        parted = sum(len(cells.values) > 1 for cells in rows[start:]) / max(1, len(rows) - start)
        if delimiter in made_up and min(share, parted) < 0.8:
            return 0, 0.0
        # Texts are full of commas but seldom hold a tab, or _!_.
        rarity = 0.5 if delimiter == "\t" else 0.4 * (delimiter in made_up and suffix != ".csv")
        return names, (share + parted + rarity if parted > 0.5 else 0.0)

    return max(trials, key=merit)


def _is_alike(rows: list[Cells], like: Layout) -> bool:
    if like.named:
        return bool(rows) and len(rows[0].values) > 1 and set(like.text_columns) <= set(rows[0].values)
    if len(like.columns) == 2 and _label_side(rows) is not None:
        return True
    return sum(len(cells.values) == len(like.columns) for cells in rows) > 0.8 * len(rows)


def _evenness(rows: list[Cells]) -> float:
    """The share of rows that have the commonest number of cells."""
    return max(Counter(len(cells.values) for cells in rows).values()) / len(rows) if rows else 1.0


def _label_side(rows: list[Cells]) -> bool | None:
    """Uneven rows are a label and a text that holds the delimiter. Is the label first? None for any other table."""
    parted = [cells for cells in rows if len(cells.values) > 1]
    if _evenness(parted) > 0.8 or len(parted) < 0.8 * len(rows):
        return None
    first, last = (len({cells.values[end] for cells in parted}) <= 0.7 * len(parted) for end in (0, -1))
    return first if first != last else None


def _in_two(cells: Cells, delimiter: str, label_first: bool) -> Cells:
    if len(cells.values) <= 2:
        return cells
    cut = 1 if label_first else -1
    return cells._replace(values=[delimiter.join(cells.values[:cut]), delimiter.join(cells.values[cut:])])


def _try_parsing(head: list[Line], delimiter: str) -> list[Cells]:
    # An error comes of the wrong delimiter, or of a quoted cell that runs on past the sample.
    rows = islice(RowParser(head, (), "", delimiter, Quoting.LIKELY), SAMPLE_ROWS)
    return list(takewhile(lambda cells: not cells.error, rows))
