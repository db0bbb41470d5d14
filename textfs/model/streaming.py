"""Classify any number of documents in flat memory, in input order."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from queue import Queue
from threading import Thread

from textfs.corpus import Document
from textfs.model.decision import UNREADABLE
from textfs.model.drift import Drift
from textfs.model.model import Model
from textfs.model.results import Prediction
from textfs.runtime.workers import Workers
from textfs.settings import AnswerSettings
from textfs.text.batches import count_contents, decoded, runs

_WAITING_DOCUMENTS = 512


def classify_documents(
    model: Model,
    documents: Iterable[Document],
    wanted: AnswerSettings,
    workers: Workers,
    encoding: str | None,
    drift: Drift,
) -> Iterator[list[tuple[Document, Prediction]]]:
    """Yield the answers a batch at a time. Each document comes back with its `encoding` and `damaged` filled in."""
    waiting: deque[list[Document]] = deque()
    unread = Prediction(None, None, 0, reason=UNREADABLE, labels=() if model.layout.label_sets else None)

    def tasks() -> Iterator[list[str | bytes]]:
        for run in runs(documents):
            waiting.append(run)
            yield [document.content for document in run]

    for counted, encodings in workers.map(count_contents, tasks(), model.text, encoding):
        read = waiting.popleft()
        for row, (name, damaged) in encodings.items():
            read[row] = replace(read[row], encoding=name, damaged=damaged)
        texts = [decoded(document, encoding)[0] for document in read] if wanted.explain else []
        predictions = model.answer(counted, wanted, texts)
        drift.add(counted, predictions)
        answers = zip(read, predictions, strict=True)
        yield [(document, unread if document.error else prediction) for document, prediction in answers]


def arrivals(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Group whatever has arrived so far: a slow pipe is answered line by line, and a fast one in bulk."""
    queue: Queue[Document | Exception | None] = Queue(_WAITING_DOCUMENTS)

    def read() -> None:
        try:
            for document in documents:
                queue.put(document)
            queue.put(None)
        except Exception as error:
            queue.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        items = [queue.get(), *(queue.get() for _ in range(queue.qsize()))]
        if group := [item for item in items if isinstance(item, Document)]:
            yield group
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
