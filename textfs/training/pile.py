"""From unlabelled input to a lesson, and whether that lesson helps."""

import hashlib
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
from textfs.settings import MAX_PILE, UNJUDGED_TERMS, TrainSettings
from textfs.text.batches import decoded
from textfs.text.cleaning import cleaned
from textfs.text.counting import CountedCorpus, count_documents
from textfs.text.normalizing import normalize
from textfs.text.seeking import SOUGHT_PREFIX
from textfs.text.targets import encode
from textfs.text.word_vectors import WordVectors
from textfs.training.borrowing import blended
from textfs.training.encoding import embed, fitted_excerpt, load_encoder, teacher_name
from textfs.training.held_out import Folds
from textfs.training.hinting import without_sought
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
    vectors: WordVectors | None = None,
    sought_terms: tuple[str, ...] = (),
) -> Lesson | None:
    """Copies and near copies of `labelled` documents leave the pile, so none that is ever held out teaches."""
    encoding = source.settings.encoding
    sampled, total = sample(pile)
    marked, summary = count_documents(
        sampled, replace(documents.settings, sought_terms=sought_terms), workers, encoding
    )
    found = frozenset(sought_terms).intersection(
        term[len(SOUGHT_PREFIX) :] for term in marked.terms if term.startswith(SOUGHT_PREFIX)
    )
    unlabelled = without_sought(marked)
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
    lesson = Lesson(documents, encode(documents.labels)[1], unlabelled, found_terms=found)
    if vectors:
        meanings = np.vstack([vectors.bags(each) @ vectors.table for each in (documents, unlabelled)])
        lesson = replace(lesson, embeddings=(meanings,))
    if pile.teacher is None:
        return lesson
    encoder, wanted = load_encoder(pile.teacher), set(documents.ids)

    def shown(document: Document) -> str:
        return fitted_excerpt(normalize(cleaned(decoded(document, encoding)[0], documents.settings)), encoder)

    def keyword(row: int) -> str:
        """Its text is not kept, but it is its own longest term."""
        return str(max(terms[documents.counts[[row]].indices], key=len, default=""))

    own = {each.id: shown(each) for each in source if each.id in wanted}
    texts = [own[name] if name in own else keyword(row) for row, name in enumerate(documents.ids)]
    texts += [shown(sampled[row]) for row in rows]
    embeddings = (*lesson.embeddings, embed(encoder, texts, Cache(workers.run.cache)))
    return replace(lesson, teacher=teacher_name(pile.teacher), embeddings=embeddings)


def sample(pile: Pile, to_show: bool = False) -> tuple[list[Document], int]:
    """At most `MAX_PILE` of the documents, drawn by their content; and how many there were.

    Those `to_show` keep their rows, and their repeats take no room.
    """
    drawn, faults, total, highest = dict[tuple[bytes, int], Document](), list[Exception](), 0, b"\xff" * 32
    with stage("Reading the pile"):
        for document in pile.documents:
            if document.error:
                pile.skipped.append(passed_over(document))
                faults = faults or [document.error]
                continue
            content, total = document.content, total + 1
            lot = hashlib.sha256(content if isinstance(content, bytes) else content.encode(errors="replace")).digest()
            if lot <= highest:
                drawn.setdefault((lot, 0 if to_show else total), document)
            if len(drawn) > 1.25 * MAX_PILE:
                drawn = {key: drawn[key] for key in sorted(drawn)[:MAX_PILE]}
                highest = max(drawn)[0]
    if not drawn:
        name = "The input" if to_show else "--unlabelled"
        raise faults[0] if faults else CorpusError(f"{name} holds no documents: give files, a folder or a table.")
    documents = map(drawn.__getitem__, sorted(drawn)[:MAX_PILE])
    return [replace(each, label="", row=each.row if to_show else None) for each in documents], total


def clearly_hurts(with_pile: Folds, without: Folds, settings: TrainSettings) -> bool:
    """If so, it warns."""
    taught, untaught = (
        blended(each, settings, settings.terms or UNJUDGED_TERMS).held_out.right(each.y)
        for each in (with_pile, without)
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
