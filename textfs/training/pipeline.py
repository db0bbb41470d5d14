"""From a corpus to a saved model: the stages, in order.

scikit-learn takes over a second to load, so this file loads it only while the workers are counting documents.
"""

from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.corpus import Corpus
from textfs.corpus.checks import check_labels
from textfs.errors import CorpusError, listing, warn
from textfs.model.model import Model
from textfs.model.promises import recalled_class
from textfs.recipe.recipe import Recipe
from textfs.runtime.state import remember_path
from textfs.runtime.workers import Workers
from textfs.settings import TrainSettings
from textfs.text.batches import ReadSummary
from textfs.text.counts import CountedCorpus, count_corpus, count_documents
from textfs.text.noise import with_boilerplate, with_stopwords
from textfs.text.targets import encode
from textfs.text.word_vectors import load_vectors
from textfs.training import checks
from textfs.training.dataset import holdout_split, learnable
from textfs.training.pile import Pile, prepare_lesson
from textfs.training.provenance import frequencies, require_unheard
from textfs.training.rule_weights import believed_rules, parted, with_keywords

if TYPE_CHECKING:
    from textfs.training.tuning import Tuning


class Training(NamedTuple):
    model: Model
    reading: ReadSummary
    tuning: "Tuning | None"
    learned: CountedCorpus
    held_out: CountedCorpus | None
    loss: str


def run_pipeline(
    corpus: Corpus,
    recipe: Recipe,
    workers: Workers,
    output: Path | None = None,
    test: Corpus | None = None,
    pile: Pile | None = None,
    replaced: Model | None = None,
    calibrating: Corpus | None = None,
) -> Training:
    """`replaced` is a model whose classes and documents must not be lost.

    If they would be, training is refused. With a test part it goes on, and the `loss` is left to the gate.
    """
    settings, vectors, lesson, loss = recipe.settings, None, None, ""
    workers.meanwhile(partial(_load_selector, settings))
    if recipe.vectors:
        vectors = load_vectors(recipe.vectors, recipe.text, may_download="vectors" in recipe.asked)

    counted, held_out, reading = _read(corpus, recipe, workers)
    if replaced:
        try:
            checks.refuse_losses(replaced, corpus, [counted, held_out] if held_out else [counted], workers)
        except CorpusError as error:
            if not (test or held_out):
                raise
            loss = str(error)
    if pile and not recipe.keywords:
        counted = with_keywords(counted, recipe.rules, workers)
    for label in recipe.policy.recall:  # a slip should not cost the wait for a model
        recalled_class(label, encode(counted.labels)[0])
    text = counted.settings
    counted, marks = parted(counted)
    documents, rules = learnable(counted, settings.keep_duplicates), believed_rules(recipe.rules, marks)
    if test and (pile or text.forced_terms or not output):  # otherwise later, so that a fault in it costs no model
        held_out = count_corpus(test, text, workers)[0]
    if held_out:
        require_unheard(held_out, documents.fingerprints, frequencies(documents, text.forced_terms))
    traffic = _unlearned(count_corpus(calibrating, text, workers)[0], documents) if calibrating else None
    if vectors:
        vectors = vectors.narrowed(counted.settings, len(encode(documents.labels)[0]))
    if pile:
        labelled = filter(None, [None if recipe.keywords else counted, held_out, traffic])
        lesson = prepare_lesson(pile, corpus, documents, list(labelled), workers, vectors, text.sought_terms)
    if recipe.keywords and not lesson:
        raise CorpusError("--unlabelled has no text with a term, so the keywords have nothing to teach: check it.")
    if vectors:
        vectors.require_language(lesson.pile if lesson and recipe.keywords else documents)

    from textfs.training.final_fit import calibrated, from_keywords, learn

    # No fit reads the sketches, and a copy of them is as large as the counts.
    documents = replace(documents, sketches=documents.sketches[:, :0])
    model, tuning = learn(documents, lesson, vectors, rules, marks, recipe, workers)
    model = replace(model, layout=corpus.layout)
    if lesson and recipe.keywords:
        model, drawn = from_keywords(model, rules, lesson)
        checks.warn_of_keywords(model, drawn, lesson.marks)
    if traffic is not None:
        model = calibrated(model, traffic)
    if recipe.vectors and Path(recipe.vectors).is_absolute():
        model.training["vectors_key"] = remember_path(recipe.vectors)
    model.training["left_out"] = len(counted) - len(documents)
    checks.warn_of_shortages(counted, model, recipe)
    model = model.with_policy(**vars(recipe.policy))
    if output:
        model.save(output)
    checks.warn_of_boilerplate(model, corpus)
    if test and held_out is None:
        held_out = count_corpus(test, model.text, workers)[0]
    return Training(model, reading, tuning, counted, held_out, loss)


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


def _unlearned(traffic: CountedCorpus, training: CountedCorpus) -> CountedCorpus:
    """The documents of `--calibrate` without repeats, and without those whose copies would make the model look sure."""
    (labels, y), (known, own) = encode(traffic.labels), encode(training.labels)
    if y.ndim != own.ndim:
        raise CorpusError("--calibrate has sets of labels, but the corpus has one for each document: make them alike.")
    unknown = sorted(set(labels) - set(known))
    if unknown:
        warn(f"The corpus lacks these labels of --calibrate, so their documents count as wrong: {listing(unknown)}.")
    rows = traffic.learnable_rows()
    new = rows[~traffic.nearly_in(training)[rows]]
    if len(new) < len(rows):
        warn(f"Documents of --calibrate that have a copy in training are left out: {len(rows) - len(new):,}.")
    return traffic.take(new)


def _load_selector(settings: TrainSettings) -> None:
    """This loads scikit-learn. A wrong name or a broken file is also better found before all is read."""
    from textfs.recipe.selectors import build_selector

    build_selector(settings)
