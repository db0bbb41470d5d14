"""Finding the header of a grid of cells, if it has one, and naming the columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from statistics import median
from typing import Any

from textfs.corpus.document import Origin, Skipped
from textfs.corpus.table import FORMULA, MAX_COLUMNS, Row, Table, cell_text, is_id, is_number, names_found
from textfs.errors import LimitError
from textfs.settings import ReadSettings

_MOST_TITLE_ROWS = 20
_LONGEST_NAME = 40
_DOUBTFUL_HEADER = "taken for the header; if it is a document, add --no-header"
_DIGITS = re.compile(r"\d+")
_ROW_NAME = re.compile(r"[\w.-]{0,40}[0-9A-Za-z]")
_IDENTIFIER = re.compile(r"[A-Za-z_][\w .:-]*", re.ASCII)
_TOTAL = re.compile(r"[\d\W]*+(?:(?:grand )?totals?|[合总總共][计計])[\d\W共条篇个行]*", re.IGNORECASE)

Grid = list[list[str]]


def grid_of(sample: Iterable[Row]) -> Grid:
    return [cell_texts(row.cells) for row in sample]


def cell_texts(cells: Iterable[Any]) -> list[str]:
    return [cell_text(cell).strip() for cell in cells]


def find_header(grid: Grid, settings: ReadSettings) -> int | None:
    """The index of the header, below any titles."""
    if not grid or settings.no_header:
        return None
    filled = [sum(map(bool, row)) for row in grid]
    usual = max(set(filled), key=lambda count: (filled.count(count), count))
    top = list(enumerate(grid[:_MOST_TITLE_ROWS]))
    for index, row in top:
        if filled[index] > 1 and names_found(row, settings) == 2:
            return index
    for index, row in top:
        # Most rows have one cell in a table of one column, but also in a short one with many titles and footers.
        may_be = filled[index] > 1 if usual > 1 else not index or (filled[index] > 1 and names_found(row, settings))
        if may_be and _is_header(row, grid[index + 1 :], settings):
            return index
        if filled[index] >= max(usual, 2):
            break
    return None


def _is_header(row: list[str], below: Grid, settings: ReadSettings) -> bool:
    has_names = names_found(row, settings)
    below = [other for other in below if other != row or not has_names]
    cells = islice(zip_longest(row, *below), len(row))
    columns = [(name, list(filter(None, values))) for name, *values in cells if name]
    names = list(filter(None, row))
    if names == list(map(str, range(max(2, len(names))))):
        return True  # what pandas writes over columns without names
    if any(flag in names and not flag.isdecimal() for flag in settings.text_columns + settings.label_columns):
        return True
    # A class may well be called 评论 or "review"; then it comes again further down.
    if any(name in values or len(name) > _LONGEST_NAME for name, values in columns):
        return False
    if has_names:
        return not any(name.endswith(("。", "！")) for name in names)
    if len(names) < 2 or (not settings.like.named and len(settings.like.columns) == len(row)):
        return False
    return not any(_is_value(*column) for column in columns) and any(_stands_out(*column) for column in columns)


def _is_value(name: str, values: list[str]) -> bool:
    """As a number is, and u1 above u2 and u3."""
    shape = _DIGITS.sub("0", name)
    return is_number(name) or (shape != name and {_DIGITS.sub("0", each) for each in values} == {shape})


def _stands_out(name: str, values: list[str]) -> bool:
    """Is `name` of another kind than the values under it?"""
    lengths = list(map(len, values))
    return len(values) > 1 and (
        all(map(is_number, values))
        or (bool(_IDENTIFIER.fullmatch(name)) and not any(map(str.isascii, values)))
        or len(name) <= min(6, min(lengths) / 2, median(lengths) / 4)
    )


def grid_table(
    rows: Callable[[], Iterable[Row]], sampled: int, name: str, settings: ReadSettings, delimiter: str | None = None
) -> Table:
    """A table of rows that are not blank, judged by the first `sampled` of them."""
    sample = list(islice(rows(), sampled))
    grid = grid_of(sample)
    place = find_header(grid, settings)
    header: list[str] = []
    start, titles, left_out = 0, set(), []
    if place is None:
        widths = Counter(map(used_width, grid))
        width = max(widths, key=lambda width: (widths[width], -abs(width - 2)), default=1)
        if width > 1:
            titles = {row.line for row in sample[: _title_rows(grid)]}
    else:
        header, below = grid[place], enumerate(grid[place + 1 : place + 3], place + 1)
        start = 1 + max((index for index, row in below if _continues(header, row[: len(header)])), default=place)
        left_out = [Skipped(f"{name}:{row.line}", "above the header") for row in sample[:place]]
        left_out += [Skipped(f"{name}:{row.line}", "part of the header") for row in sample[place + 1 : start]]
        if not names_found(header, settings):
            left_out.append(Skipped(f"{name}:{sample[place].line}", _DOUBTFUL_HEADER))
        if delimiter and _have_row_names(header, grid[start:]):
            header = ["", *header]
        width = len(header) if delimiter else max(map(len, grid[place:]))
    if width > MAX_COLUMNS:
        raise LimitError(f"{name} has over the limit of {MAX_COLUMNS:,} columns: keep only the text and the label.")
    columns = _column_names(header, width)
    may_have_total = sum(bool(_TOTAL.fullmatch("".join(row))) for row in grid) < 2  # or else it is a class or a text

    def named_rows() -> Iterator[Row]:
        for line, cells, damaged, fault, error in islice(rows(), start, None):
            names, whole = columns, "".join(map(str, cells))
            if header and "'" in whole:
                cells = list(map(unguarded, cells))
            if len(cells) > width:
                cells = cells[: used_width(cells, width)]
                names = _column_names(header, len(cells))
            if delimiter and len(cells) > width:
                fault = "more cells than columns"
            elif line in titles or (delimiter and len(cells) == 1 < width):
                fault = "only one cell"
            elif len(header) > 1 and str(cells[0]).strip() == header[0] and cell_texts(cells) == header:
                fault = "repeated header"
            elif may_have_total and _TOTAL.fullmatch(whole):
                fault = "a total"
            yield Row(line, dict(zip_longest(names, cells, fillvalue="")), damaged, fault, error)

    origin = Origin({None: "xlsx", "\t": "tsv"}.get(delimiter, "csv"))
    return Table(columns, named_rows, origin, bool(header), delimiter, left_out)


def unguarded(cell: Any) -> Any:
    return cell[1:] if str(cell).startswith("'") and FORMULA.match(cell) else cell


def _column_names(header: Sequence[str], width: int) -> list[str]:
    """A distinct name for every position."""
    names: dict[str, None] = {}
    reserved = set(header)
    for number, name in zip_longest(range(1, width + 1), map(unguarded, header)):
        if not name or name in names:
            name = f"{name or 'column'}_{number}"
            while name in names or name in reserved:
                name += "_"
        names[name] = None
    return list(names)


def _continues(header: list[str], row: list[str]) -> bool:
    """Survey tools name the columns again below the header: in words, as Start Date for StartDate, and in JSON."""
    is_respelled = row[0] != header[0] == row[0].replace(" ", "")
    return row != header and (is_respelled or '{"ImportId"' in row[-1] or names_found(row, ReadSettings()) == 2)


def _have_row_names(header: list[str], body: Grid) -> bool:
    """R starts each row with its name, and writes nothing over that column."""
    rows = [row for row in body if len(row) == len(header) + 1]
    # Under an id, the cell to spare is half of a text, unless the ids follow the names.
    names = {row[0] for row in rows if _ROW_NAME.fullmatch(row[0]) and (row[1].isascii() or not is_id(header[0]))}
    return len(names) == len(body) > 2 and any(row[-1] for row in rows)


def _title_rows(grid: Grid) -> int:
    """Without a header, a title is a lone cell at the top that does not come again as a label would."""
    counts = Counter(chain(*grid))
    is_title = [sum(counts[cell] for cell in row if cell) == 1 for row in grid[:_MOST_TITLE_ROWS]]
    return [*is_title, False].index(False)


def used_width(cells: Sequence[Any], least: int = 0) -> int:
    width = len(cells)
    while width > least and not cell_text(cells[width - 1]).strip():
        width -= 1
    return width
