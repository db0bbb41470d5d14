"""Training with no labelled text: each keyword stands in for a document of its class, and the pile does the rest."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textfs.corpus import Corpus, Document
from textfs.corpus.labelled import MemoryCorpus
from textfs.errors import SettingsError, TextfsWarning, listing
from textfs.model.calibration import Calibration
from textfs.model.judging import judge
from textfs.model.model import Model
from textfs.model.rules import NEVER, Rule
from textfs.runtime.workers import Workers
from textfs.settings import AnswerSettings, ReadSettings
from textfs.text.counting import CountedCorpus, count_documents
from textfs.text.tallying import term_counts
from textfs.training.borrowing import spread
from textfs.training.folds import KEYWORD_ID
from textfs.training.hinting import in_score_units
from textfs.training.teaching import Lesson

_SHARPNESS = 1.5
_ALMOST_NOTHING, _FEW_DOCUMENTS = 0.1, 3  # of an even share; and in any pile


def keyword_corpus(rules: Sequence[Rule], read: ReadSettings) -> tuple[Corpus, tuple[Rule, ...]]:
    """The keywords as documents, and the rules with the names that `read` gives to numbered labels."""
    if len({rule.label for rule in rules if rule.rule != NEVER}) < 2:
        raise SettingsError(
            "With no corpus, --rules needs keywords for at least two labels: add some, as hint or always."
        )
    if read.label_names and all(rule.label.isdecimal() for rule in rules):
        named = MemoryCorpus([rule[:2] for rule in rules], None, ReadSettings(label_names=read.label_names))
        rules = [rules[int(each.id)]._replace(label=str(each.label)) for each in named]
    corpus = MemoryCorpus([rule[:2] for rule in rules if rule.rule != NEVER], None, ReadSettings(read.encoding))
    corpus.name = "the keywords"
    return corpus, tuple(rules)


def with_keywords(corpus: CountedCorpus, rules: Sequence[Rule], workers: Workers) -> CountedCorpus:
    """Beside a few labels, keywords still help to label a pile, and keep the classes that have no document yet."""
    if not (keywords := [Document(KEYWORD_ID, rule.term, rule.label) for rule in rules if rule.rule != NEVER]):
        return corpus
    if bare := sorted({str(each.label) for each in keywords} - set(corpus.labels)):
        message = f"These classes rest on their keywords alone, so check their names or label some: {listing(bare)}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    return corpus.joined(count_documents(keywords, corpus.settings, workers)[0]).grouped()


def from_keywords(model: Model, rules: Sequence[Rule], lesson: Lesson) -> Model:
    """The model without what it took the keywords for. Nothing can calibrate it, so the pile sets its scale."""
    scores = judge(model, term_counts(lesson.pile), AnswerSettings()).scores
    drawn = np.bincount(scores.argmax(axis=1), minlength=len(model.labels))
    training = {name: value for name, value in model.training.items() if name != "documents"}
    training |= {"keywords": len(lesson.documents), "class_sizes": np.maximum(drawn, 1).tolist()}
    model = replace(model, calibration=Calibration(_SHARPNESS / spread(scores)), training=training)
    model = replace(model, fingerprints=model.pile_fingerprints, record=None, familiarity=None)
    if absent := list(dict.fromkeys(each.term for each in rules if each.term not in lesson.found_terms)):
        message = f"These keywords never occur in the pile, so check them or add others: {listing(absent, 30)}."
        warnings.warn(message, TextfsWarning, stacklevel=2)
    least = max(_FEW_DOCUMENTS, _ALMOST_NOTHING * drawn.mean())
    matched = {rule.label for rule in rules if rule.rule != NEVER and rule.term in lesson.found_terms}
    sizes = zip(model.labels, drawn.tolist(), strict=True)
    if starved := [label for label, size in sizes if size < least or label not in matched]:
        message = (
            f"These classes drew almost nothing from the pile, so give them more keywords: {listing(starved, 30)}."
        )
        warnings.warn(message, TextfsWarning, stacklevel=2)
    return model.with_rules(in_score_units(rules, model, scores))
