"""Whether the rows of an earlier shard are in today's input, under any file name or format. A sample tells."""

import zlib
from collections import defaultdict
from collections.abc import Iterable

from textfs.corpus import Document
from textfs.corpus.formats.rows import cell_text

_MOST_SAMPLED = 64

Mark = list[int]  # the checksum of a row's text, and then those of its cells


class RowSample:
    """The `marks` of rows that are evenly spread over all that were added."""

    def __init__(self) -> None:
        self.marks: list[Mark] = []
        self._rows, self._step = 0, 1

    def add(self, document: Document) -> None:
        if self._rows % self._step == 0:
            self.marks.append(_mark(document))
            if len(self.marks) > _MOST_SAMPLED:
                self.marks, self._step = self.marks[::2], 2 * self._step
        self._rows += 1


class SoughtRows:
    """Two rows are the same if their texts are, and one has all the cells of the other, since columns come and go."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self._by_text = defaultdict[int, set[frozenset[int]]](set)
        for mark in marks:
            self._by_text[mark[0]].add(frozenset(mark))

    def among_marks(self, marks: Iterable[Mark]) -> set[frozenset[int]]:
        found = set()
        for mark in marks:
            cells = frozenset(mark)
            found |= {sought for sought in self._by_text.get(mark[0], ()) if sought <= cells or cells <= sought}
        return found

    def among_documents(self, documents: Iterable[Document]) -> set[frozenset[int]]:
        return self.among_marks(_mark(each) for each in documents if _checksum(each.content) in self._by_text)


def share_found(marks: list[Mark], found: set[frozenset[int]]) -> float:
    distinct = set(map(frozenset, marks))
    return len(distinct & found) / len(distinct) if distinct else 1


def _mark(document: Document) -> Mark:
    """Column names, types, letter case and nested values are left out, because they change with the format."""
    text = _checksum(document.content)
    cells = [cell_text(cell).lower() for cell in (document.row or {}).values() if not isinstance(cell, list | dict)]
    return [text, *(_checksum(cell, text) for cell in cells if cell)]


def _checksum(text: str | bytes, start: int = 0) -> int:
    return zlib.crc32(text if isinstance(text, bytes) else text.encode(errors="surrogatepass"), start)
