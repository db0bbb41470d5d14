"""From unlabelled input to a lesson, and whether that lesson helps."""

import hashlib
import heapq
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textfs.corpus import Corpus, Document, Skipped
from textfs.corpus.sources.inputs import passed_over
from textfs.errors import CorpusError, TextfsWarning
from textfs.runtime.cache import Cache
from textfs.runtime.progress import current_observer, stage
from textfs.runtime.workers import Workers
from textfs.settings import MAX_PILE, UNJUDGED_TERMS, TextSettings, TrainSettings
from textfs.text.batches import decoded
from textfs.text.cleaning import cleaned
from textfs.text.counting import CountedCorpus, count_documents
from textfs.text.normalizing import normalize
from textfs.text.targets import encode
from textfs.training.encoding import embed, excerpt, load_encoder, teacher_name
from textfs.training.held_out import Folds
from textfs.training.metrics import paired_error
from textfs.training.teaching import Lesson

_CLEARLY = 1.64  # standard errors


class Pile(NamedTuple):
    """Reading `documents` fills `skipped`. `teacher` is what `load_encoder` takes, or None."""

    documents: Iterable[Document]
    skipped: list[Skipped]
    teacher: Any = None


def prepare_lesson(
    pile: Pile,
    source: Corpus,
    documents: CountedCorpus,
    labelled: Sequence[CountedCorpus],
    workers: Workers,
) -> Lesson | None:
    """Copies and near copies of `labelled` documents leave the pile, so none that is ever held out teaches."""
    encoding = source.settings.encoding
    sampled, total = _sample(pile)
    unlabelled, summary = count_documents(sampled, documents.settings, workers, encoding)
    is_new = np.diff(unlabelled.counts.indptr) > 0
    for each in labelled:
        is_new &= ~unlabelled.nearly_in(each)
    rows = unlabelled.learnable_rows()
    rows = rows[is_new[rows]]
    notes = [f"They are a sample of {total:,}."] * (total > len(sampled))
    if len(rows) < len(sampled):
        notes.append(f"{len(sampled) - len(rows):,} are empty, repeats, or copies of labelled or test documents.")
    current_observer().read("the pile", replace(summary, skipped=pile.skipped, notes=notes))
    if not len(rows):
        message = "--unlabelled has no document that the labelled ones lack, so the model is trained without it."
        warnings.warn(message, TextfsWarning, stacklevel=2)
        return None
    terms = np.union1d(documents.terms, unlabelled.terms)
    documents, unlabelled = (
        replace(each, terms=terms, counts=each.over_terms(terms)) for each in (documents, unlabelled.take(rows))
    )
    lesson = Lesson(documents, encode(documents.labels)[1], unlabelled)
    if pile.teacher is None:
        return lesson
    encoder, wanted = load_encoder(pile.teacher), set(documents.ids)
    own = {each.id: _for_teacher(each, documents.settings, encoding) for each in source if each.id in wanted}
    texts = [
        *map(own.__getitem__, documents.ids),
        *(_for_teacher(sampled[row], documents.settings, encoding) for row in rows),
    ]
    return replace(
        lesson, teacher=teacher_name(pile.teacher), embeddings=embed(encoder, texts, Cache(workers.run.cache))
    )


def _sample(pile: Pile) -> tuple[list[Document], int]:
    """At most `MAX_PILE` of the documents, drawn by their content; and how many there were."""
    total = 0

    def readable() -> Iterable[Document]:
        nonlocal total
        for document in pile.documents:
            if document.error:
                pile.skipped.append(passed_over(document))
                faults.append(document.error)
            else:
                total += 1
                yield replace(document, label="", row=None)

    def lot(document: Document) -> bytes:
        content = document.content
        return hashlib.sha256(content if isinstance(content, bytes) else content.encode(errors="replace")).digest()

    faults: list[Exception] = []
    with stage("Reading the pile"):
        sampled = heapq.nsmallest(MAX_PILE, readable(), key=lot)
    if not sampled:
        raise faults[0] if faults else CorpusError("--unlabelled holds no documents: give files, a folder or a table.")
    return sampled, total


def _for_teacher(document: Document, text: TextSettings, encoding: str | None) -> str:
    return excerpt(normalize(cleaned(decoded(document, encoding)[0], text)))


def clearly_hurts(with_pile: Folds, without: Folds, settings: TrainSettings) -> bool:
    """If so, it warns."""
    taught, untaught = (
        each.scores(settings, settings.terms or UNJUDGED_TERMS).right(each.y) for each in (with_pile, without)
    )
    if not len(taught) or untaught.mean() - taught.mean() <= _CLEARLY * paired_error(taught, untaught):
        return False
    warnings.warn(
        f"Teaching hurts: on folds of your labels, {taught.mean():.1%} are right with the pile and "
        f"{untaught.mean():.1%} without. The untaught model is kept. Check that the pile is of the same kind of text.",
        TextfsWarning,
        stacklevel=2,
    )
    return True
