"""Inputs of any kind to answers, which are kept or written as they come."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from textfs.corpus import Document
from textfs.corpus.columns import ColumnError
from textfs.corpus.document import OnSkip
from textfs.corpus.memory import documents_from_texts
from textfs.corpus.reader import read_tolerantly
from textfs.corpus.source import require_present
from textfs.errors import warn
from textfs.model.model import Model
from textfs.model.stream import Drift, arrivals, classify_documents
from textfs.output.answers import Answered, Answers
from textfs.progress import Observer, stage
from textfs.runtime.files import named_paths
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings

PIPE = Path("-")
_KEPT_CHARACTERS = 100


def input_documents(
    inputs: Any, texts: Iterable[str], read: ReadSettings, lines: bool, on_skip: OnSkip
) -> Iterator[Document]:
    paths = named_paths(inputs)
    if paths and not texts and not any(path == PIPE or os.path.lexists(path) for path in paths):
        require_present(paths[0])
    for number, text in enumerate(texts, start=1):
        yield Document(f"text:{number}", text)
    if not paths and inputs is not None:
        yield from documents_from_texts(inputs, read)
    for path in paths:
        # Our own file object: at exit, Python cannot close sys.stdin while a thread waits on it.
        source = open(sys.stdin.fileno(), "rb", closefd=False) if path == PIPE else path  # noqa: SIM115
        yield from read_tolerantly(source, read, lines=lines, on_skip=on_skip)


def checked(documents: Iterable[Document], strict: bool) -> Iterator[Document]:
    """An error ends the run if `strict`, or if it only asks for a flag and no work is lost."""
    for number, document in enumerate(documents):
        if document.error and (strict or (not number and isinstance(document.error, ColumnError))):
            raise document.error
        yield document


def with_format(documents: Iterator[Document], format: str | None, default: str) -> tuple[Iterator[Document], str]:
    """Where no flag or name says what to write, it is the text format of the first document's table."""
    first = [] if format else list(islice(documents, 1))
    origin = first[0].origin if first else None
    if origin:
        format = {"xlsx": "csv", "parquet": "jsonl"}.get(origin.format, origin.format)
    return chain(first, documents), format or default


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
    on_error: Callable[[str], None] = warn,
) -> Generator[Answered, None, None]:
    """Yield what is wanted of each batch, once it is noted in `answers`. Whoever gives a `drift` warns of it."""
    own_drift = Drift(model.familiarity)
    batches = chain.from_iterable(
        classify_documents(model, group, answers.wanted, workers, encoding, drift or own_drift)
        for group in (arrivals(documents) if piped else [documents])
    )
    with stage("Classifying") if staged else nullcontext(Observer()) as progress:
        for batch in batches:
            progress.advance(len(batch))
            for document, prediction in batch:
                if document.error:
                    answers.unreadable += 1
                    on_error(str(document.error))
                else:
                    answers.reading.add(document.id, document.encoding, document.damaged)
                    answers.example = answers.example or (document, prediction)
            answers.input_fields = answers.input_fields.union(*(each.row for each, _ in batch if each.row))
            if answers.sieve:
                batch = answers.sieve.sift(batch)
            if keep:
                for document, prediction in batch:
                    answers.documents.append(replace(document, content=document.content[:_KEPT_CHARACTERS]))
                    answers.predictions.append(prediction)
            yield batch
    own_drift.warn()
