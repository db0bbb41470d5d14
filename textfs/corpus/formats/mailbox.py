"""Mailboxes in the mbox format, with a row for each message."""

import re
from collections.abc import Iterator

from textfs.corpus.formats.extraction import mail_text
from textfs.corpus.formats.lines import lines_of
from textfs.corpus.source import Source
from textfs.corpus.table import Row, Table
from textfs.settings import ReadSettings

_NEXT_MAIL = re.compile(r"From \S+ .*\d:\d\d")


def mailbox_tables(source: Source, settings: ReadSettings) -> list[Table]:
    def rows() -> Iterator[Row]:
        start, lines = 1, list[str]()
        for line in lines_of(source):
            if line.error:
                yield Row(line.number, {}, error=line.error)
                return
            if lines and _NEXT_MAIL.match(line.text):
                yield Row(start, {"text": mail_text(source.name, "\n".join(lines))})
                start, lines = line.number, []
            lines.append(line.text)
        yield Row(start, {"text": mail_text(source.name, "\n".join(lines))})

    return [Table(["text"], rows)]
