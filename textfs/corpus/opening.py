"""Whatever a user calls a corpus, to a `Corpus`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from textfs.corpus.checks import require_shared_label
from textfs.corpus.labelled import Corpus, MemoryCorpus
from textfs.corpus.sources.access import readable_name
from textfs.corpus.sources.on_disk import FileCorpus
from textfs.errors import CorpusError, listing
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
    return FileCorpus(list(map(Path, path if isinstance(path, list | tuple) else [path])), settings)


def open_any(corpus: Any, labels: Any, settings: ReadSettings, *, training_part: bool = False) -> Corpus:
    """Open paths, a data frame, or texts with labels. With `training_part`, a folder may hold a test part too."""
    if isinstance(corpus, Corpus):
        return corpus
    if labels is not None and isinstance(corpus, str | os.PathLike):
        raise CorpusError("A string is a path, which brings its own labels. If it is one text, wrap it in a list.")
    if labels is None and (paths := corpus_paths(corpus)):
        return FileCorpus(paths, settings, training_part=training_part)
    return MemoryCorpus(corpus, labels, settings)


def open_parts(
    corpus: Any, labels: Any, settings: ReadSettings, test: Any = None, *, own_test: bool = True, scored: bool = True
) -> tuple[Corpus, Corpus | None]:
    """The training part, and `test` or else the corpus's own first usable test part, which is read like it."""
    train = open_any(corpus, labels, settings, training_part=True)
    settings = replace(settings, like=train.layout, is_test=True)
    own = train.test_parts if isinstance(train, FileCorpus) else []
    candidates = [test] if test is not None else own * own_test
    opened: Corpus | None = None
    unused = own * (test is not None or not own_test)
    for place, candidate in enumerate(candidates):
        try:
            if test is None and isinstance(train, FileCorpus):
                opened = FileCorpus(candidate, settings, below_classes=train.below_classes, is_one_source=True)
            else:
                opened = open_any(candidate, None, settings)
            known = set(train.labels())
            if test is not None and not scored:  # an audit reports labels that differ
                opened.reader.spell_like(known)
            else:
                require_shared_label(opened, known)
        except CorpusError as error:
            if test is not None:
                raise
            opened = None
            train.notes.append(f"{listing(list(map(readable_name, candidate)))} is not used for the score. {error}")
        else:
            train.notes += [f"The test part is {opened.name}."] * (len(candidates) > 1)
            unused += candidates[place + 1 :]
            break
    tested = corpus_paths(test)
    train.notes += [f"{readable_name(path)} is not used." for part in unused for path in part if path not in tested]
    return train, opened
