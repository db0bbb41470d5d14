"""fastText's lines: a text with `__label__NAME` before or after it."""

import re
from collections.abc import Iterable, Iterator

from textfs.corpus.formats.lines import Line
from textfs.corpus.formats.rows import Row, Table

_LABEL = re.compile(r"(?<!\S)__label__\S+")
_PREFIX = re.compile(r"(?:^|(?<=.)[,，;；|、]?)__label__(?=.)")


def has_label(text: str) -> bool:
    return bool(_LABEL.search(text))


def read_fasttext(lines: Iterable[Line]) -> Table:
    def rows() -> Iterator[Row]:
        for line in lines:
            if not line.text.strip():
                continue
            # fastText's own example data has a comma between label and text.
            names = (name for word in _LABEL.findall(line.text) for name in _PREFIX.split(word)[1:])
            labels = list(dict.fromkeys(name.removesuffix(",") or name for name in names))
            text = _LABEL.sub("", line.text).strip().removeprefix(", ")
            label = labels if len(labels) > 1 else "".join(labels)
            yield Row(line.number, {"label": label, "text": text}, line.damaged, error=line.error)

    return Table(["label", "text"], rows())
