"""Inputs of any kind to answers, which are kept or written as they come."""

import os
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from textfs.corpus import Document
from textfs.corpus.labels.columns import ColumnError
from textfs.corpus.sources.access import require_present
from textfs.corpus.sources.folders import OnSkip
from textfs.corpus.sources.inputs import read_tolerantly
from textfs.corpus.sources.memory import documents_from_texts
from textfs.errors import TextfsWarning
from textfs.model.drift import Drift
from textfs.model.model import Model
from textfs.model.streaming import arrivals, classify_documents
from textfs.report.answers import Answers
from textfs.report.sieve import Answered
from textfs.runtime.progress import stage
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings

PIPE = Path("-")
_KEPT_CHARACTERS = 100


def input_paths(inputs: Any) -> list[Path]:
    """A string or a path names a file or folder, and so do the `Path`s in a list. Anything else holds texts."""
    if isinstance(inputs, str | os.PathLike):
        return [Path(inputs)]
    is_paths = isinstance(inputs, list | tuple) and all(isinstance(each, os.PathLike) for each in inputs)
    return list(map(Path, inputs)) if is_paths else []


def input_documents(
    inputs: Any, texts: Iterable[str], read: ReadSettings, lines: bool, on_skip: OnSkip
) -> Iterator[Document]:
    paths = input_paths(inputs)
    if paths and not texts and not any(path == PIPE or os.path.lexists(path) for path in paths):
        require_present(paths[0])
    yield from (Document(f"text:{number}", text) for number, text in enumerate(texts, start=1))
    if not paths and inputs is not None:
        yield from documents_from_texts(inputs, read)
    for path in paths:
        # Our own file object: at exit, Python cannot close sys.stdin while a thread waits on it.
        stream = open(sys.stdin.fileno(), "rb", closefd=False) if path == PIPE else None  # noqa: SIM115
        yield from read_tolerantly(stream or path, read, lines=lines, on_skip=on_skip)


def checked(documents: Iterable[Document], strict: bool) -> Iterator[Document]:
    """An error ends the run if `strict`, or if it only asks for a flag and no work is lost."""
    for number, document in enumerate(documents):
        if document.error and (strict or (not number and isinstance(document.error, ColumnError))):
            raise document.error
        yield document


def with_format(documents: Iterator[Document], format: str | None, default: str) -> tuple[Iterator[Document], str]:
    """Where no flag or name says what to write, it is the text format of the first document's table."""
    first = [] if format else list(islice(documents, 1))
    if first and (origin := first[0].origin):
        format = {"xlsx": "csv", "parquet": "jsonl"}.get(origin.format, origin.format)
    return chain(first, documents), format or default


def _warn(message: str) -> None:
    warnings.warn(message, TextfsWarning, stacklevel=3)


def answer_all(
    model: Model,
    documents: Iterable[Document],
    answers: Answers,
    workers: Workers,
    encoding: str | None,
    *,
    piped: bool = False,
    keep: bool = False,
    staged: bool = False,
    drift: Drift | None = None,
    on_error: Callable[[str], None] = _warn,
) -> Generator[Answered, None, None]:
    """Yield what is wanted of each batch, once it is noted in `answers`. Whoever gives a `drift` warns of it."""
    with ExitStack() as stack:
        progress, summary, own_drift = None, answers.reading, Drift(model.familiarity)
        for group in arrivals(documents) if piped else [documents]:
            for batch in classify_documents(model, group, answers.wanted, workers, encoding, drift or own_drift):
                if progress is None and staged and summary.documents:  # one batch is not worth importing the bars
                    progress = stack.enter_context(stage("Classifying"))
                    progress.advance(summary.documents)
                if progress is not None:
                    progress.advance(len(batch))
                read = [document for document, _ in batch if not document.error]
                summary.documents += len(read)
                summary.encodings.update(filter(None, map(attrgetter("encoding"), read)))
                summary.damaged += [document.id for document in read if document.damaged]
                for error in [document.error for document, _ in batch if document.error]:
                    answers.unreadable += 1
                    on_error(str(error))
                if answers.sieve:
                    answers.example = answers.example or next((each for each in batch if not each[0].error), None)
                    batch = answers.sieve.sift(batch)
                for document, prediction in batch if keep else ():
                    answers.documents.append(replace(document, content=document.content[:_KEPT_CHARACTERS]))
                    answers.predictions.append(prediction)
                yield batch
    own_drift.warn()
