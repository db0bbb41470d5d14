"""What every table format is read into, and the names that people give to its columns."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from textfs.corpus.document import Document, Origin, Skipped
from textfs.corpus.source import Source, decode, is_too_large, too_large
from textfs.errors import TextfsError
from textfs.settings import Layout, ReadSettings

SAMPLE_ROWS = 200
MAX_COLUMNS = 2**14  # as in Excel
BY_NAME = "@name"
"""As a label column: the name of the file or sheet."""

Vocabulary = Sequence[Sequence[str]]


def _tiers(*tiers: str) -> Vocabulary:
    return [tier.split() for tier in tiers]


# A name in a later tier counts only when no column has one from an earlier tier.
TEXT_NAMES = _tiers(
    "text texts texta content contents body sentence review comment document article message "
    "文本 内容 內容 正文 文本内容 文本內容 内文 內文 句子 评论 評論 评论内容 評論內容 评价内容 新闻内容 文章",
    "title headline abstract summary description query question 标题 標題 摘要 描述 问题 問題",
    "data.text data.content data.sentence data.review data.文本 data.内容",  # Label Studio
)
LABEL_NAMES = _tiers(
    "label labels class category 标签 標籤 标记 类别 類別 分类 分類",
    "labeldesc labelname classname categoryname cat topic tag target type sentiment intent "
    "类型 類型 种类 種類 类目 主题 主題 情感 意图 类别名称 分类名称",
    "annotations.result.value.choices cats annotations.label",  # Label Studio, doccano
)
_ANNOTATOR = re.compile(r"annotator|labell?er|(?<!ope)rater|^coder|worker|completedby|[标標][注註记記][员員人者]")
# An unnamed first column is what pandas and R make of an index.
_ID = re.compile(r"(?:id|no|key|index|[编編序单單][号號])$|^column1$|^unnamed0$")
_OTHER_ID = re.compile(r"user|author|product|shop|label|class|categ|annotation|用户|商品")
FORMULA = re.compile(r"'*+(?![-+]\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")
"""A cell that a spreadsheet would run, behind any apostrophes. Writing it adds one, and reading takes one off."""


class Shown(str):
    """A workbook's cell as text. `value` and `number_format` put it back in a workbook, and `plain` anywhere else."""

    value: Any
    plain: Any
    number_format: str | None


class SpelledFloat(float):
    """A number that remembers how it was written, so that the label 1.10 does not become 1.1."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def cell_text(value: Any) -> str:
    """A cell as it was typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return decode(value).text
    if isinstance(value, SpelledFloat):
        return value.spelling
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list):
        return " ".join(map(cell_text, value))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | bool) else str(value)


class Row(NamedTuple):
    """`cells` is a dict, or a list until the columns have names. With an `error` there are none.

    `fault` is the reason why the cells cannot be trusted to be in their columns.
    """

    line: int
    cells: Any
    damaged: bool = False
    fault: str | None = None
    error: TextfsError | None = None


@dataclass(eq=False)
class Table:
    """All that was found out about one table. Each call of `rows` or `documents` reads it anew, and guesses nothing."""

    # What its format's reader finds.
    columns: list[str]
    rows: Callable[[], Iterable[Row]]
    origin: Origin | None = None
    named: bool = True  # if it has a header
    delimiter: str | None = None
    left_out: list[Skipped] = field(default_factory=list)
    name: str = ""
    title: str = ""  # the name of the sheet or file
    source: Source | None = None
    # What `choose_columns` finds.
    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    is_text_certain: bool = False  # if the user or a like corpus named its column
    is_label_guessed: bool = False  # if its column bears no known name
    is_annotated: bool = False  # if the labels are inside a list of annotations
    is_reviewed: bool = False  # if --errors wrote it
    ids: tuple[str, ...] = ()
    annotators: tuple[str, ...] = ()
    # Its place in a corpus.
    rank: int = 0  # of its path, among those that the user gave
    is_optional: bool = False  # if it merely lies beside a training part

    def as_text(self, cell: Any) -> str:
        return cell_text(cell)

    def documents(self) -> Iterator[tuple[Document, Row]]:
        """An id is "path:line". Later records on the same line of JSON get "path:line#2" and so on."""
        assert self.source
        last_line = on_line = 0
        only_column = self.texts[0] if len(self.texts) == 1 else None
        for row in self.rows():
            last_line, on_line = row.line, on_line + 1 if row.line == last_line else 1
            row_id = f"{self.name}:{row.line}#{on_line}" if on_line > 1 else f"{self.name}:{row.line}"
            if row.fault and not row.error:
                row = self._rejoined(row)
            text = row.cells.get(only_column)
            if type(text) is not str:
                text = self.text_of(row)
            if row.error or is_too_large(text):
                yield Document(row_id, "", error=row.error or too_large(row_id)), row
            else:
                yield Document(row_id, text, None, self.source.encoding, row.damaged, row.cells, None, self.origin), row

    def text_of(self, row: Row) -> str:
        return "\n".join(filter(None, (self.as_text(field_of(row.cells, column)) for column in self.texts)))

    def lacks_text(self, row: Row) -> bool:
        return not any(name in row.cells or field_of(row.cells, name) is not None for name in self.texts)

    def _rejoined(self, row: Row) -> Row:
        """Cells to spare are parts of a text that holds the delimiter, where there is no doubt which column that is."""
        spare = len(row.cells) - len(self.columns)
        if not self.delimiter or spare <= 0 or not (self.is_text_certain or len(self.columns) <= 2):
            return row
        values, start = list(row.cells.values()), self.columns.index(self.texts[-1])
        parts = slice(start, start + spare + 1)
        values[parts] = [self.delimiter.join(values[parts])]
        return Row(row.line, dict(zip(self.columns, values, strict=True)), row.damaged)


def field_of(cells: Any, path: str) -> Any:
    """The value under a name or a dotted path. Through a list, a path takes every item, unless it numbers one.

    >>> field_of({"notes": [{"tags": ["a"]}, {"tags": ["b", "c"]}]}, "notes.tags")
    ['a', 'b', 'c']
    """
    if isinstance(cells, dict) and path in cells:
        return cells[path]
    step, _, rest = path.partition(".")
    if isinstance(cells, dict):
        return field_of(cells.get(step), rest) if rest else None
    if not isinstance(cells, list):
        return None
    if step.isdecimal():
        return field_of({str(number): item for number, item in enumerate(cells)}, path)
    found = (field_of(item, path) for item in cells)
    return [each for value in found if value is not None for each in (value if isinstance(value, list) else [value])]


def record_columns(sample: Sequence[Row]) -> list[str]:
    """The path of everything in these records that is not itself made of fields."""
    columns = dict.fromkeys(path for row in sample for path in _field_paths(row.cells))
    parents = {path[:end] for path in columns for end, character in enumerate(path) if character == "."}
    parents -= {key for row in sample for key, value in row.cells.items() if isinstance(value, str)}
    return [path for path in columns if path not in parents]


def _field_paths(value: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _field_paths(item, f"{prefix}{key}.")
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for item in value:
            yield from _field_paths(item, prefix)
    elif prefix:
        yield prefix[:-1]


def is_number(text: str) -> bool:
    return any(map(str.isdigit, text[:3])) and not text.strip("0123456789+-.,:/% ")


def plain_name(name: str) -> str:
    """A header without its case, width, spacing and the star of a required field."""
    return re.sub(r"[\s_*:\ufeff\u200b-]", "", unicodedata.normalize("NFKC", name[:200]).casefold())


def matching(columns: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    """The columns that bear a name of the first tier that any of them does."""
    tiers = ([column for column in columns if plain_name(column) in tier] for tier in vocabulary)
    return next(filter(None, tiers), [])


def names_found(cells: Iterable[str], settings: ReadSettings) -> int:
    """How many of the text and label columns these cells would name: 0, 1 or 2."""
    like = settings.like if settings.like.named else Layout()
    names = {plain_name(cell) for cell in cells if not cell.isdecimal()} - {""}
    texts = chain(*TEXT_NAMES, map(plain_name, settings.text_columns + like.text_columns))
    labels = chain(*LABEL_NAMES, map(plain_name, settings.label_columns + like.label_columns))
    return 2 - names.isdisjoint(texts) - names.isdisjoint(labels)


def annotator_columns(columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(column for column in columns if "." not in column and _ANNOTATOR.search(plain_name(column)))


def is_id(column: str) -> bool:
    """Whether a column of this name may identify a document."""
    name = plain_name(column)
    return bool(_ID.search(name)) and not _OTHER_ID.search(name)
