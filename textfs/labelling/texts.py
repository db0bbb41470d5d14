"""The texts to label, counted once, in a random order, with some of them set aside for testing."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from textfs.corpus import Document
from textfs.corpus.table import cell_text
from textfs.errors import CorpusError
from textfs.labelling.folder import Answer, unused_id
from textfs.progress import current_observer, stage
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.batches import decoded
from textfs.text.counts import CountedCorpus, count_documents
from textfs.text.noise import with_stopwords
from textfs.training.pile import Pile

TEST_EVERY = 4
MOST_TESTS = 500  # more would narrow the interval little, and leave less of the pile to learn from
MOST_TEXTS = 200_000


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Texts:
    """Those of the pile and of the earlier answers. In `counted`, the rows `stand_ins` follow them.

    Chance and a text's content decide whether it `is_reserved`, so the same ones are in every run. Near copies go
    together.
    """

    def __init__(
        self,
        pile: Pile,
        answers: Mapping[str, Answer],
        stand_ins: Sequence[Document],
        settings: TextSettings,
        encoding: str | None,
        seed: int,
        workers: Workers,
    ) -> None:
        def lot(text: str) -> int:
            return int(digest(f"{seed} {text}"), 16)

        given, named = _read(pile, encoding), {name: each.text for name, each in answers.items()}
        notes = [f"They are a sample of {len(given):,}."] if len(given) > MOST_TEXTS else []
        for text in sorted(given.keys() - named.values(), key=lot)[:MOST_TEXTS]:
            named[unused_id(given[text], named)] = text
        self.ids = sorted(named, key=lambda name: lot(named[name]))
        self.texts = [named[name] for name in self.ids]
        self.row_of = {name: row for row, name in enumerate(self.ids)}

        documents = [Document(name, named[name], "") for name in self.ids]
        counted, summary = count_documents([*documents, *stand_ins], settings, workers)
        # The encodings were those of the files, which are decoded by now.
        current_observer().read("the pile", replace(summary, documents=len(named), skipped=pile.skipped, notes=notes))
        self.counted = with_stopwords(counted.grouped())
        self.stand_ins = np.arange(len(named), len(counted))
        _, first, self.groups = np.unique(self.counted.groups[: len(named)], return_index=True, return_inverse=True)
        self.is_reserved = self.like(
            [row for row in np.sort(first) if lot(self.texts[row]) % TEST_EVERY == 0][:MOST_TESTS]
        )

    def like(self, rows: Iterable[int]) -> np.ndarray:
        """Whether each text is one of these, or a near copy of one."""
        return np.isin(self.groups, self.groups[list(rows)], kind="table")

    def take(self, rows: np.ndarray) -> CountedCorpus:
        """Over only the terms that they hold."""
        taken = self.counted.take(rows)
        used = np.flatnonzero(np.bincount(taken.counts.indices))
        return replace(taken, terms=taken.terms[used], counts=taken.counts[:, used])


def _read(pile: Pile, encoding: str | None) -> dict[str, str]:
    """Each text once, with its id."""
    given, faults = dict[str, str](), list[Exception]()
    with stage("Reading the pile"):
        for document in pile.readable(faults):
            found = decoded(document, encoding)[0], cell_text((document.row or {}).get("id")) or document.id
            text, name = (each.encode(errors="replace").decode() for each in found)  # as a file can hold them
            if text.strip():
                given.setdefault(text, name)
    if not given:
        raise faults[0] if faults else CorpusError("The pile holds no texts: give files, a folder or a table.")
    return given
