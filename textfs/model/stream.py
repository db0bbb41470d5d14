"""Classify any number of documents in flat memory and in input order, and notice if they have drifted."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from queue import Queue
from threading import Thread

import numpy as np

from textfs.corpus import Document
from textfs.errors import listing, warn
from textfs.model.familiarity import Familiarity
from textfs.model.model import Model
from textfs.model.prediction import Prediction
from textfs.runtime.workers import Workers
from textfs.settings import AnswerSettings
from textfs.text.batches import count_contents, decoded, runs
from textfs.text.counter import TermCounts
from textfs.text.terms import code_of, is_word

_WAITING_DOCUMENTS = 512
_STRANGE = 0.05
_DRIFTED = 0.25  # five times the usual share
_ENOUGH_DOCUMENTS = 20
_MOST_READ = 2000


class Drift:
    """Counts the unfamiliar documents, and the unknown words of the first of them."""

    def __init__(self, familiarity: Familiarity | None) -> None:
        self._familiarity = familiarity
        self._documents = self._strange = 0
        self._unknown: Counter[str] = Counter()

    def add(self, counted: TermCounts, predictions: Sequence[Prediction]) -> None:
        known = self._familiarity
        # Where many training documents tie for the least familiar, such a document is no news.
        if not known or np.mean(known.usual <= known.usual[int(_STRANGE * len(known.usual))]) > 2 * _STRANGE:
            return
        has_terms = np.diff(counted.indptr) > 0
        strange = np.flatnonzero(has_terms & (np.array([each.familiarity for each in predictions]) < _STRANGE))
        read = strange[: max(0, _MOST_READ - self._strange)]
        words = [term for row in read for term in counted.of_text(row) if is_word(term)]
        unknown = sorted(word for word in words if code_of(word) not in known.by_code)  # the alphabet settles ties
        self.add_tallies(int(has_terms.sum()), len(strange), unknown)

    def tallies(self) -> tuple[int, int, dict[str, int]]:
        return self._documents, self._strange, dict(self._unknown.most_common(100))

    def add_tallies(self, documents: int, strange: int, unknown: Iterable[str]) -> None:
        self._documents += documents
        self._strange += strange
        self._unknown.update(unknown)

    def warn(self) -> None:
        if self._documents >= _ENOUGH_DOCUMENTS and self._strange > _DRIFTED * self._documents:
            unknown = listing([word for word, _ in self._unknown.most_common(8)]) or "none"
            warn(
                f"The text has drifted: {self._strange / self._documents:.0%} of it is unfamiliar, against "
                f"{_STRANGE:.0%} in training. The commonest unknown words: {unknown}. "
                "Train again with such texts, or use --min-familiarity."
            )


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
    unread = Prediction(None, None, 0, reason="unreadable", labels=() if model.head.gives_sets else None)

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
        items = [queue.get() for _ in range(queue.qsize() or 1)]
        group = [item for item in items if isinstance(item, Document)]
        if group:
            yield group
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
