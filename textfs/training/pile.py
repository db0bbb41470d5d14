"""A pile of unlabelled documents, and what it adds to the labelled ones."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textfs.corpus import Corpus, Document, Skipped
from textfs.corpus.reader import passed_over
from textfs.errors import CorpusError, warn
from textfs.learners.examples import Examples
from textfs.progress import current_observer, stage
from textfs.runtime.cache import Cache
from textfs.runtime.workers import Workers
from textfs.settings import MAX_PILE, TrainSettings
from textfs.text import normalization
from textfs.text.batches import decoded
from textfs.text.cleaning import cleaned
from textfs.text.counts import CountedCorpus, count_documents
from textfs.text.word_vectors import WordVectors
from textfs.training.rule_weights import parted
from textfs.training.teacher import embed, fitted_excerpt, load_encoder, teacher_name
from textfs.training.vector_space import learn_space

MOST_TERMS = 30_000
_MOST_WEIGHTS = 2**23


class Pile(NamedTuple):
    """Reading `documents` fills `skipped`. `teacher` is what `load_encoder` takes, or None."""

    documents: Iterable[Document]
    skipped: list[Skipped]
    teacher: Any = None

    def readable(self, faults: list[Exception]) -> Iterator[Document]:
        """The other documents join `skipped`, and the first of their errors joins `faults`."""
        for document in self.documents:
            if document.error:
                self.skipped.append(passed_over(document))
                if not faults:
                    faults.append(document.error)
            else:
                yield document


@dataclass(frozen=True)
class Lesson:
    """Labelled `documents`, and a `pile` over the same terms. `marks` is the pile over the terms of the rules.

    Each of `embeddings`, from the teacher or from word vectors, has the rows of both, in that order.
    """

    documents: CountedCorpus
    pile: CountedCorpus
    marks: CountedCorpus
    embeddings: list[np.ndarray]
    teacher: str | None
    _taught: dict[bytes, Examples] = field(default_factory=dict)

    def teach(self, rows: np.ndarray) -> Examples:
        """The pile, with probabilities for the classes of these `documents`, and from these alone."""
        from textfs.learners.soft_labels import spread_labels  # the pile is opened before scikit-learn is loaded

        key = rows.tobytes()
        if key not in self._taught:
            classes, y = np.unique(self.documents.labels[rows], return_inverse=True)
            counts = sparse.vstack([self.documents.counts[rows], self.pile.counts], format="csr")
            space = learn_space(counts, TrainSettings())
            commonest = np.argsort(-space.frequency, kind="stable")[: min(MOST_TERMS, _MOST_WEIGHTS // len(classes))]
            parts = [np.vstack([each[rows], each[len(self.documents) :]]) for each in self.embeddings]
            guesses = spread_labels(space.keep(np.sort(commonest)).vectors(counts), y, parts)
            self._taught[key] = Examples(self.pile.counts, sparse.csr_array(guesses), np.ones(len(guesses), np.float32))
        return self._taught[key]


def sample(pile: Pile, to_show: bool = False) -> tuple[list[Document], int]:
    """At most `MAX_PILE` of the documents, drawn by their content; and how many there were.

    Those `to_show` keep their rows, and their repeats take no room.
    """
    drawn: dict[tuple[bytes, int], Document] = {}
    faults, total = list[Exception](), 0
    with stage("Reading the pile"):
        for document in pile.readable(faults):
            content, total = document.content, total + 1
            lot = hashlib.sha256(content if isinstance(content, bytes) else content.encode(errors="replace")).digest()
            drawn.setdefault((lot, 0 if to_show else total), document)
            if len(drawn) > 1.25 * MAX_PILE:
                drawn = dict(sorted(drawn.items())[:MAX_PILE])
    if not drawn:
        name = "The input" if to_show else "--unlabelled"
        raise faults[0] if faults else CorpusError(f"{name} holds no documents: give files, a folder or a table.")
    kept = sorted(drawn.items())[:MAX_PILE]
    return [replace(each, label="", row=each.row if to_show else None) for _, each in kept], total


def prepare_lesson(
    pile: Pile,
    source: Corpus,
    documents: CountedCorpus,
    labelled: Sequence[CountedCorpus],
    workers: Workers,
    vectors: WordVectors | None,
    sought_terms: tuple[str, ...],
) -> Lesson | None:
    """Copies and near copies of `labelled` documents leave the pile, so none that is ever held out teaches."""
    encoding, text = source.settings.encoding, documents.settings
    sampled, total = sample(pile)
    counted, summary = count_documents(sampled, replace(text, sought_terms=sought_terms), workers, encoding)
    unlabelled, marks = parted(counted)
    is_new = np.diff(unlabelled.counts.indptr) > 0
    for each in labelled:
        is_new &= ~unlabelled.nearly_in(each)
    rows = unlabelled.learnable_rows()
    rows = rows[is_new[rows]]
    notes = [f"They are a sample of {total:,}."] if total > len(sampled) else []
    if len(rows) < len(sampled):
        notes.append(f"{len(sampled) - len(rows):,} are empty, repeats, or copies of labelled or test documents.")
    current_observer().read("the pile", replace(summary, skipped=pile.skipped, notes=notes))
    if not len(rows):
        message = "--unlabelled has no document that the labelled ones lack, so the model is trained without it."
        warn(message)
        return None

    terms = np.union1d(documents.terms, unlabelled.terms)
    documents, unlabelled = both = [
        replace(each, terms=terms, counts=each.over_terms(terms)) for each in (documents, unlabelled.take(rows))
    ]
    embeddings = [np.vstack([vectors.bags(each) @ vectors.table for each in both])] if vectors else []
    if pile.teacher is None:
        return Lesson(documents, unlabelled, marks, embeddings, None)
    encoder = load_encoder(pile.teacher)

    def shown(document: Document) -> str:
        return fitted_excerpt(normalization.normalize(cleaned(decoded(document, encoding)[0], text)), encoder)

    own = {each.id: shown(each) for each in source}
    # A keyword's text is not kept, but it is its own longest term.
    texts = [
        own[name] if name in own else max(terms[documents.counts[[row]].indices], key=len, default="")
        for row, name in enumerate(documents.ids)
    ]
    embeddings.append(embed(encoder, texts + [shown(sampled[row]) for row in rows], Cache(workers.run.cache)))
    return Lesson(documents, unlabelled, marks, embeddings, teacher_name(pile.teacher))
