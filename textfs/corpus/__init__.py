"""Whatever a user calls a corpus, to a `Corpus`. Importing this loads neither chardet nor openpyxl.

A `Source` gives bytes. `reader.detect` finds the `Table`s in it, and `columns` their texts and labels. Reading a table
then guesses nothing. `discovery` finds the tables and classes under some paths, and `Corpus` labels their documents.
"""

import os
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from textfs.corpus.checks import require_shared_label
from textfs.corpus.columns import choose_columns
from textfs.corpus.discovery import Contents, PathContents
from textfs.corpus.document import Document as Document
from textfs.corpus.document import Skipped as Skipped
from textfs.corpus.formats.lines import read_lines as read_lines
from textfs.corpus.labelled import Corpus
from textfs.corpus.memory import frame_rows, frame_table, labelled_texts
from textfs.corpus.reader import read_inputs as read_inputs
from textfs.corpus.source import Decoded as Decoded
from textfs.corpus.source import decode as decode
from textfs.corpus.source import readable_name
from textfs.errors import CorpusError, listing, warn
from textfs.settings import ReadSettings


def corpus_paths(corpus: Any) -> list[Path]:
    """The paths, if it is one or a list of them. Strings in a list are paths only if one of them exists."""
    items = corpus if isinstance(corpus, list | tuple) else [corpus]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return []
    is_paths = items is not corpus or any(not isinstance(item, str) or os.path.lexists(item) for item in items[:9])
    return list(map(Path, items)) if is_paths else []


def open_corpus(path: Any, settings: ReadSettings = ReadSettings()) -> Corpus:  # noqa: B008 (frozen)
    """Open a folder, a table, an archive, or a list of those. The documents are read when the result is iterated."""
    return Corpus(PathContents(list(map(Path, path if isinstance(path, list | tuple) else [path])), settings))


def open_texts(data: Any, labels: Any, settings: ReadSettings) -> Corpus:
    """Open a data frame, texts with their `labels`, or a list of (text, label)."""
    if labels is None and isinstance(data, tuple) and len(data) == 2 and not isinstance(data[0], str):
        data, labels = data
    rows = frame_rows(data) if labels is None else None
    table = frame_table(rows) if rows else labelled_texts(data, labels, settings)
    contents = Contents(table.name, settings)
    if rows:
        choose_columns(table, settings)
        contents.add_table(table)
    else:
        contents.tables.append(table)
    corpus = Corpus(contents)
    if not any(corpus.labels()):
        raise CorpusError("No text has a label: give each text one label.")
    if corpus.unlabelled:
        warn(f"Texts with no label are left out: {corpus.unlabelled:,}.")
    return corpus


def open_any(corpus: Any, labels: Any, settings: ReadSettings, *, training_part: bool = False) -> Corpus:
    """Open paths, a data frame, or texts with labels. With `training_part`, a folder may hold a test part too."""
    if isinstance(corpus, Corpus):
        return corpus
    if labels is not None and isinstance(corpus, str | os.PathLike):
        raise CorpusError("A string is a path, which brings its own labels. If it is one text, wrap it in a list.")
    paths = corpus_paths(corpus) if labels is None else []
    if paths:
        return Corpus(PathContents(paths, settings, training_part=training_part))
    return open_texts(corpus, labels, settings)


def open_parts(
    corpus: Any, labels: Any, settings: ReadSettings, test: Any = None, *, own_test: bool = True, scored: bool = True
) -> tuple[Corpus, Corpus | None]:
    """The training part, and `test` or else the corpus's own first usable test part, which is read like it."""
    train = open_any(corpus, labels, settings, training_part=True)
    settings = replace(settings, like=train.layout, is_test=True)
    opened, unused = None, train.contents.test_parts.copy()
    if test is not None:
        opened = open_any(test, None, settings)
        if scored:
            require_shared_label(opened, set(train.labels()))
        else:  # an audit reports labels that differ
            opened.reader.spell_like(train.labels())
    while own_test and unused and not opened:
        paths = unused.pop(0)
        try:
            part = Corpus(PathContents(paths, settings, below_classes=train.contents.below_classes, is_one_source=True))
            require_shared_label(part, set(train.labels()))
        except CorpusError as error:
            train.notes.append(f"{listing(list(map(readable_name, paths)))} is not used for the score. {error}")
        else:
            opened = part
    train.notes += [f"{readable_name(path)} is not used." for path in chain(*unused) if path not in corpus_paths(test)]
    return train, opened
