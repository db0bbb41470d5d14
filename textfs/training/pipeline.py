"""From a corpus to a saved model: the stages, in order."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textfs.corpus import Corpus
from textfs.corpus.checks import check_labels
from textfs.errors import CorpusError
from textfs.learners.products import using_cores
from textfs.model.model import Model
from textfs.progress import stage
from textfs.recipe.recipe import Recipe
from textfs.recipe.selectors import build_selector
from textfs.runtime.state import remember_path
from textfs.runtime.workers import Workers, job_count
from textfs.selection.base import one_thread
from textfs.settings import DEFAULT_FOLDS, UNJUDGED_TERMS, TrainSettings
from textfs.text.batches import ReadSummary
from textfs.text.counts import CountedCorpus, count_corpus, count_documents
from textfs.text.noise import with_boilerplate, with_stopwords
from textfs.text.targets import encode
from textfs.text.word_vectors import WordVectors, load_vectors
from textfs.training import checks
from textfs.training.dataset import holdout_split, learnable
from textfs.training.final_fit import fit_model, from_keywords
from textfs.training.folds import ENOUGH, Folds
from textfs.training.pile import Pile, prepare_lesson
from textfs.training.provenance import frequencies, require_unheard
from textfs.training.rule_weights import believed_rules, parted, with_keywords
from textfs.training.tuning import Tuning, tune
from textfs.training.vector_features import VectorFeatures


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
    settings, vectors, lesson = recipe.settings, None, None
    build_selector(settings)  # a wrong name or a broken file is better found before the reading
    if recipe.vectors:
        vectors = load_vectors(recipe.vectors, recipe.text, may_download="vectors" in recipe.asked)

    counted, held_out, reading = _read(corpus, recipe, workers)
    if replaced:
        checks.refuse_losses(replaced, corpus, [counted, held_out] if held_out else [counted], workers)
    if pile and not recipe.keywords:
        counted = with_keywords(counted, recipe.rules, workers)
    text = counted.settings
    counted, marks = parted(counted)
    documents, rules = learnable(counted, settings.keep_duplicates), believed_rules(recipe.rules, marks)
    if test and (pile or text.forced_terms):  # otherwise later, so that a fault in it costs no model
        held_out = count_corpus(test, text, workers)[0]
    if held_out:
        require_unheard(held_out, documents.fingerprints, frequencies(documents, text.forced_terms))
    if vectors:
        vectors = vectors.narrowed(counted.settings, len(encode(documents.labels)[0]))
    if pile:
        labelled = filter(None, [None if recipe.keywords else counted, held_out])
        lesson = prepare_lesson(pile, corpus, documents, list(labelled), workers, vectors, text.sought_terms)
    if recipe.keywords and not lesson:
        raise CorpusError("--unlabelled has no text with a term, so the keywords have nothing to teach: check it.")
    if vectors:
        vectors.require_language(lesson.pile if lesson and recipe.keywords else documents)

    with one_thread(), using_cores(job_count(workers.run.jobs)):
        count = 0 if recipe.keywords else DEFAULT_FOLDS  # keywords are no documents to be scored on
        # No fit reads the sketches, and a copy of them is as large as the counts.
        folds = Folds(replace(documents, sketches=documents.sketches[:, :0]), settings.seed, None, count)
        del documents
        if lesson:
            taught = Folds(lesson.documents, settings.seed, lesson, count)
            if not checks.teaching_hurts(_right(taught, vectors, settings), _right(folds, vectors, settings)):
                folds = taught
        checks.check_forced_terms(folds.documents, settings)
        tuning = tune(folds, settings, recipe.asked, workers, is_linear=bool(vectors)) if recipe.auto else None
        workers.release()
        features = VectorFeatures(vectors, folds) if vectors else None
        model = fit_model(folds, tuning.choice if tuning else settings, features, rules, marks)

    model = replace(model, layout=corpus.layout)
    if lesson and recipe.keywords:
        model, drawn = from_keywords(model, rules, lesson)
        checks.warn_of_keywords(model, drawn, lesson.marks)
    if recipe.vectors and Path(recipe.vectors).is_absolute():
        model.training["vectors_key"] = remember_path(recipe.vectors)
    model.training["left_out"] = len(counted) - len(folds.documents)
    model.training["stopped_early"] |= bool(tuning and tuning.stopped_early)
    checks.warn_of_shortages(counted, model, recipe)
    if output:
        model.save(output)
    checks.warn_of_boilerplate(model, corpus)
    if test and held_out is None:
        held_out = count_corpus(test, model.text, workers)[0]
    return Training(model, reading, tuning, counted, held_out)


def _read(corpus: Corpus, recipe: Recipe, workers: Workers) -> tuple[CountedCorpus, CountedCorpus | None, ReadSummary]:
    """The documents to learn from, and those held out."""
    encoding = corpus.settings.encoding
    text = with_boilerplate(recipe.text, corpus, workers, encoding)
    counted, reading = count_corpus(corpus, text, workers)
    check_labels(corpus)
    counted = counted.grouped()
    if recipe.holdout is None:
        return with_stopwords(counted), None, reading
    learnable(counted)  # says what is wrong better than the split could
    train, test, _ = holdout_split(counted, recipe.holdout, recipe.settings.seed)
    if text.boilerplate:  # not even the repeated lines may be learned from held-out documents
        own = with_boilerplate(text, compress(corpus, np.isin(np.arange(len(counted)), train)), workers, encoding)
        if own != text:
            counted = count_documents(corpus, own, workers, encoding)[0]
    return with_stopwords(counted.take(train).grouped()), counted.take(test), reading


def _right(folds: Folds, vectors: WordVectors | None, settings: TrainSettings) -> np.ndarray:
    """Whether each held-out document is answered rightly."""
    with stage("Checking the teaching"):
        (found,) = folds.scores(settings, [settings.terms or UNJUDGED_TERMS], ENOUGH)
    return (VectorFeatures(vectors, folds).blend(found) if vectors else found).right(folds.dataset.y)
