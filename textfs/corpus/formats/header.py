"""Finding the header of a grid of cells, if it has one, and naming the columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from statistics import median

from textfs.corpus.document import Skipped
from textfs.corpus.formats.rows import MAX_COLUMNS, Cells, Row, Table, cell_text, is_blank, is_number
from textfs.corpus.labels.column_names import LABEL_NAMES, TEXT_NAMES, ids, matching
from textfs.errors import LimitError
from textfs.settings import Layout, ReadSettings

_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 40
_DIGITS = re.compile(r"\d+")
_ROW_NAME = re.compile(r"[\w.-]{0,40}[0-9A-Za-z]")
_IDENTIFIER = re.compile(r"[A-Za-z_][\w .:-]*", re.ASCII)


def names_found(cells: Sequence[str], settings: ReadSettings) -> int:
    """How many of the text and label columns these cells would name: 0, 1 or 2."""
    like = settings.like if settings.like.named else Layout()
    texts, labels = (*settings.text_columns, *like.text_columns), (*settings.label_columns, *like.label_columns)
    return sum(
        any(matching(cells, name, vocabulary) for name in {None, *names} if not (name or "").isdecimal())
        for names, vocabulary in ((texts, TEXT_NAMES), (labels, LABEL_NAMES))
    )


def find_header(sample: Sequence[Cells], settings: ReadSettings) -> tuple[int, bool]:
    """The index of the table's first row, below any titles, and whether that row is a header."""
    rows = [[cell_text(value).strip() for value in cells.values[:MAX_COLUMNS]] for cells in sample]
    if not rows or settings.no_header:
        return 0, False
    filled = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(filled).items(), key=lambda item: (item[1], item[0]))[0]
    top = rows[:_MOST_TITLE_ROWS]
    for index, row in enumerate(top):
        if filled[index] > 1 and names_found(row, settings) == 2:
            return index, True
    for index, row in enumerate(top):
        if filled[index] >= min(usual, 2) and _is_header(row, rows[index + 1 :], settings):
            return index, True
        if filled[index] >= usual:
            break
    # In a short table, titles and footers may outnumber the full rows.
    index = next((index for index, count in enumerate(filled[: len(top)]) if count > 1), 0)
    if index and names_found(rows[index], settings) and _is_header(rows[index], rows[index + 1 :], settings):
        return index, True
    return 0, False


def _is_header(row: list[str], below: list[list[str]], settings: ReadSettings) -> bool:
    has_names = names_found(row, settings) > 0
    below = [other for other in below if other != row or not has_names]
    columns = [
        (name, [other[index] for other in below if index < len(other) and other[index]])
        for index, name in enumerate(row)
        if name
    ]
    if len(row) > 1 and [name for name in row if name] == [str(number) for number in range(max(2, len(columns)))]:
        return True  # what pandas writes over columns without names
    flags = {*settings.text_columns, *settings.label_columns}
    if any(name in flags and not name.isdecimal() for name, _ in columns):
        return True
    # A class may well be called 评论 or "review"; then it comes again further down.
    if any(name in values for name, values in columns):
        return False
    if has_names:
        return all(len(name) <= _LONGEST_NAME and not name.endswith(("。", "！")) for name, _ in columns)
    if len(columns) < 2 or any(is_number(name) or len(name) > _LONGEST_NAME for name, _ in columns):
        return False
    if (not settings.like.named and len(settings.like.columns) == len(row)) or any(map(_is_numbered_like, columns)):
        return False
    return any(len(values) > 1 and _stands_out(name, values) for name, values in columns)


def _is_numbered_like(column: tuple[str, list[str]]) -> bool:
    """As u1 is, above u2 and u3."""
    name, values = column
    return _DIGITS.sub("0", name) != name and {_DIGITS.sub("0", each) for each in values} == {_DIGITS.sub("0", name)}


def _stands_out(name: str, values: list[str]) -> bool:
    """Is `name` of another kind than the values under it?"""
    if all(map(is_number, values)):
        return True
    if _IDENTIFIER.fullmatch(name) and not any(value.isascii() for value in values):
        return True
    return len(name) <= 6 and 2 * len(name) <= min(map(len, values)) and 4 * len(name) <= median(map(len, values))


class _ColumnNames:
    """A distinct name for every position, however far the rows reach."""

    def __init__(self, header: Sequence[str]) -> None:
        self.names: list[str] = []
        self._header = header
        self._reserved = set(header)
        self._taken: set[str] = set()

    def reach(self, width: int) -> list[str]:
        for index in range(len(self.names), width):
            name = self._header[index] if index < len(self._header) else ""
            if not name or name in self._taken:
                name = f"{name or 'column'}_{index + 1}"
                while name in self._taken or name in self._reserved:
                    name += "_"
            self._taken.add(name)
            self.names.append(name)
        return self.names


def name_columns(
    sample: Sequence[Cells], rest: Iterable[Cells], name: str, settings: ReadSettings, delimiter: str | None = None
) -> Table:
    """Make a table of rows that are not blank."""
    start, named = find_header(sample, settings)
    header = [cell_text(value).strip() for value in sample[start].values] if named else []
    body = sample[start + named :]
    depth = max((number for number, cells in enumerate(body[:2], 1) if _continues(header, cells)), default=0)
    above, body = [*sample[:start], *body[:depth]], body[depth:]
    if header and delimiter and _have_row_names(header, body):
        header.insert(0, "")
    widths = Counter(_used_width(cells) for cells in body)
    if named and delimiter:
        width = len(header)
    elif named:
        width = max([len(header), *widths])
    else:
        width = max(widths, key=lambda width: (widths[width], -abs(width - 2)), default=1)
    if width > MAX_COLUMNS:
        raise LimitError(f"{name} has over the limit of {MAX_COLUMNS:,} columns: keep only the text and the label.")
    names = _ColumnNames(header)
    title_lines = set() if named or width == 1 else set(_title_lines(body))

    def rows() -> Iterator[Row]:
        for cells in chain(body, rest):
            values = cells.values[: max(width, _used_width(cells))]
            repeats_header = len(header) > 1 and [cell_text(value).strip() for value in values] == header
            fault = "repeated header" if repeats_header else None
            if delimiter and len(values) > width:
                fault = "more cells than columns"
            elif cells.line in title_lines or (delimiter and len(values) == 1 < width):
                fault = "only one cell"
            values += [""] * (width - len(values))
            named_cells = dict(zip(names.reach(len(values)), values, strict=False))
            yield Row(cells.line, named_cells, cells.damaged, fault, cells.error)

    titles = [
        Skipped(f"{name}:{cells.line}", "above the header" if at < start else "part of the header")
        for at, cells in enumerate(above)
    ]
    doubtful = sample[start].line if named and not names_found(header, settings) else None
    return Table(list(names.reach(width)), rows(), named, delimiter, doubtful, titles)


def _continues(header: list[str], cells: Cells) -> bool:
    """Survey tools name the columns again below the header: in words, as Start Date for StartDate, and in JSON."""
    texts = [cell_text(value).strip()[:99] for value in cells.values[: len(header)]]
    if len(texts) < 2 or texts == header:
        return False
    is_respelled = any(
        " " in text and text.replace(" ", "").lower() == name.lower() for text, name in zip(texts, header, strict=False)
    )
    return is_respelled or texts[-1].startswith('{"ImportId"') or names_found(texts, ReadSettings()) == 2


def _have_row_names(header: list[str], body: Sequence[Cells]) -> bool:
    """R starts each row with its name, and writes nothing over that column."""
    rows = [cells.values for cells in body if len(cells.values) == len(header) + 1]
    # Under an id, the cell to spare is half of a text, unless the ids follow the names.
    names = {row[0] for row in rows if _ROW_NAME.fullmatch(row[0]) and (row[1].isascii() or not ids(header[:1]))}
    return len(names) == len(body) > 2 and any(row[-1] for row in rows)


def _title_lines(sample: Sequence[Cells]) -> Iterator[int]:
    """Without a header, a title is a lone cell at the top that does not come again as a label would."""
    for index, cells in enumerate(sample[:_MOST_TITLE_ROWS]):
        filled = [value for value in cells.values if not is_blank(value)]
        if len(filled) > 1 or any(filled[0] in other.values for other in sample[index + 1 :]):
            return
        yield cells.line


def _used_width(cells: Cells) -> int:
    width = len(cells.values)
    while width and is_blank(cells.values[width - 1]):
        width -= 1
    return width
