"""From a corpus to a saved model: the stages, in order.

What needs scikit-learn is imported late, so that it loads while the workers are already reading.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.corpus import Corpus
from textfs.corpus.checks import check_labels
from textfs.errors import CorpusError
from textfs.model.model import Model
from textfs.recipe.deciding import Recipe
from textfs.runtime.state import remember_path
from textfs.runtime.workers import Workers
from textfs.settings import DEFAULT_FOLDS, TrainSettings
from textfs.text.boilerplate import with_boilerplate
from textfs.text.counting import CountedCorpus, count_corpus, count_documents
from textfs.text.stopwords import with_stopwords
from textfs.text.summary import ReadSummary
from textfs.text.targets import encode
from textfs.text.word_vectors import load_vectors
from textfs.training.cautions import check_forced_terms, warn_of_boilerplate, warn_of_shortages
from textfs.training.folds import holdout_split, learnable
from textfs.training.provenance import frequencies, require_unheard
from textfs.training.succession import refuse_losses

if TYPE_CHECKING:
    from textfs.training.pile import Pile
    from textfs.training.tuning import Tuning


class Training(NamedTuple):
    model: Model
    reading: ReadSummary
    tuning: Tuning | None
    learned: CountedCorpus
    held_out: CountedCorpus | None


def run_pipeline(
    corpus: Corpus,
    recipe: Recipe,
    workers: Workers,
    output: Path | None = None,
    test: Corpus | None = None,
    pile: Pile | None = None,
    replaced: Model | None = None,
) -> Training:
    """`replaced` is a model at `output` whose classes and documents must not be lost."""
    workers.meanwhile(partial(_check, recipe.settings))
    vectors = None
    if recipe.vectors:  # first, as a wrong name or a broken file is better found before the reading
        vectors = load_vectors(recipe.vectors, recipe.text, may_download="vectors" in recipe.asked)
    marked, held_out, reading = _read(corpus, recipe, workers)
    if replaced:
        refuse_losses(replaced, corpus, [marked, held_out] if held_out else [marked], workers)

    from textfs.training.fitting import fit_model
    from textfs.training.held_out import Folds
    from textfs.training.hinting import believed_rules, without_sought
    from textfs.training.keywords import from_keywords, with_keywords
    from textfs.training.pile import clearly_hurts, prepare_lesson
    from textfs.training.tuning import tune

    settings, tuning, lesson, jobs = recipe.settings, None, None, workers.run.jobs
    if pile and not recipe.keywords:
        marked = with_keywords(marked, recipe.rules, workers)
    documents = learnable(counted := without_sought(marked), settings.keep_duplicates)
    ruled = believed_rules(recipe.rules, marked)
    del marked  # with rules, a second copy of the counts
    if vectors:
        vectors = vectors.narrowed(counted.settings, len(encode(documents.labels)[0]))
    text = replace(counted.settings, sought_terms=recipe.text.sought_terms)
    if test and (pile or text.forced_terms):  # otherwise later, so that a fault in it costs no model
        held_out = count_corpus(test, text, workers)[0]
    if held_out and text.forced_terms:
        require_unheard(held_out, documents.fingerprints, frequencies(documents, text.forced_terms))
    if pile:
        labelled = [*[counted] * (not recipe.keywords), *filter(None, [held_out])]
        lesson = prepare_lesson(
            pile, corpus, documents, labelled, workers, vectors, text.sought_terms * recipe.keywords
        )
    if vectors:
        vectors.require_language(lesson.pile if lesson and recipe.keywords else documents)
    count = 0 if recipe.keywords else DEFAULT_FOLDS  # keywords are no documents to be scored on
    # No fit reads the sketches, and a copy of them is as large as the counts.
    folds = Folds(replace(documents, sketches=documents.sketches[:, :0]), settings.seed, None, jobs, count, vectors)
    if lesson:
        taught = Folds(lesson.documents, settings.seed, lesson, jobs, count, vectors)
        folds = folds if clearly_hurts(taught, folds, settings) else taught
    elif recipe.keywords:
        raise CorpusError("--unlabelled has no text with a term, so the keywords have nothing to teach: check it.")
    del documents
    check_forced_terms(folds.documents, settings)
    if recipe.auto:
        settings = (tuning := tune(folds, settings, recipe.asked, workers)).choice
    workers.release()
    model = fit_model(folds, settings, jobs, ruled)
    model = replace(model, layout=corpus.layout, fingerprints=np.union1d(model.fingerprints, counted.fingerprints))
    if lesson and ruled and recipe.keywords:
        model = from_keywords(model, ruled.rules, lesson)
    if recipe.vectors and Path(recipe.vectors).is_absolute():
        model.training["vectors_key"] = remember_path(recipe.vectors)
    model.training["left_out"] = len(counted) - len(folds.documents)
    model.training["stopped_early"] |= tuning is not None and tuning.stopped_early
    warn_of_shortages(counted, model, recipe)
    if output is not None:
        model.save(output)
    warn_of_boilerplate(model, corpus)
    if test and held_out is None:
        held_out = count_corpus(test, model.text, workers)[0]
    return Training(model, reading, tuning, counted, held_out)


def _check(settings: TrainSettings) -> None:
    """A wrong name is better found as the reading starts than after it."""
    from textfs.recipe.selectors import build_selector

    build_selector(settings)


def _read(corpus: Corpus, recipe: Recipe, workers: Workers) -> tuple[CountedCorpus, CountedCorpus | None, ReadSummary]:
    """The documents to learn from, and those held out."""
    encoding = corpus.settings.encoding
    text = with_boilerplate(recipe.text, corpus, workers, encoding)
    counted, reading = count_corpus(corpus, text, workers)
    check_labels(corpus)
    if recipe.holdout is None:
        return with_stopwords(counted.grouped()), None, reading
    learnable(counted := counted.grouped())  # says what is wrong better than the split could
    train, test = holdout_split(counted, recipe.holdout, recipe.settings.seed)
    # Not even the repeated lines may be learned from held-out documents.
    if text.boilerplate:
        documents = compress(corpus, np.isin(np.arange(len(counted)), train))
        if (own := with_boilerplate(text, documents, workers, encoding)) != text:
            counted = count_documents(corpus, own, workers, encoding)[0]
    return with_stopwords(counted.take(train).grouped()), counted.take(test), reading
