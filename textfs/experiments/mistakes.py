"""The documents that a model gets wrong, to be read. With their labels mended, they are a source of corrections."""

from collections.abc import Collection
from typing import Any

import numpy as np

from textfs.auditing import Audit
from textfs.corpus import Corpus
from textfs.corpus.labels.cells import names_in
from textfs.corpus.labels.corrections import text_cell
from textfs.experiments.evaluation import Evaluation, given_labels
from textfs.model.model import Model
from textfs.model.results import Prediction, best_words
from textfs.text.batches import decoded
from textfs.text.counting import CountedCorpus
from textfs.training import metrics

_COLUMNS = ("id", "text", "label", "predicted", "score", "terms", "words", "rule")
_SUSPECT_COLUMNS = ("id", "text", "label", "predicted", "margin")


def _texts(corpus: Corpus, ids: Collection[str]) -> dict[str, str]:
    """Only counts are kept in memory, so the corpus is read again."""
    return {each.id: decoded(each, corpus.settings.encoding)[0] for each in corpus if each.id in ids}


def _evidence(answer: Prediction, truth: Collection[str]) -> tuple[str, str]:
    """The deciding terms and words. Of a set, those of the labels that should not have been given."""
    each = [(answer.terms, answer.words)]
    if answer.labels is not None:
        own = zip(answer.answer, answer.label_terms, answer.label_words, strict=True)
        each = [(terms, words) for label, terms, words in own if label not in truth]
    terms = [term for terms, _ in each for term, push in terms if push > 0] or [near.id for near in answer.neighbors]
    words = [word for _, words in each for word, push in best_words(words) if push > 0]
    return "; ".join(dict.fromkeys(terms)), "; ".join(dict.fromkeys(words))


def mistakes(model: Model, corpus: Corpus, counted: CountedCorpus, evaluation: Evaluation) -> list[dict[str, Any]]:
    """The most confident first. With a threshold, a document that was held back is no mistake."""
    is_wrong = ~metrics.is_right(evaluation.truth, evaluation.predicted)
    rows = np.flatnonzero(is_wrong & (evaluation.thresholds is None or ~metrics.is_unanswered(evaluation.predicted)))
    ids = counted.ids[rows].tolist()
    texts, join, found = _texts(corpus, set(ids)), (model.layout.label_separator or "|").join, []
    for row, name, answer in zip(rows, ids, model.classify([texts[name] for name in ids], explain=True), strict=True):
        truth, score = names_in(counted.labels[row]), None if answer.score is None else round(answer.score, 4)
        labels = join(truth), join(given_labels(evaluation.labels, evaluation.predicted[row]))
        cells = name, text_cell(texts[name]), *labels, score, *_evidence(answer, truth), answer.rule or ""
        found.append(dict(zip(_COLUMNS[: None if model.user_rules else -1], cells, strict=False)))
    return sorted(found, key=lambda each: -(each["score"] or 0))


def suspects(corpus: Corpus, audit: Audit) -> list[dict[str, Any]]:
    found = audit.cross_validation.suspects if audit.cross_validation else []
    texts = _texts(corpus, {each.id for each in found})
    cells = ((each.id, text_cell(texts[each.id]), each.label, each.predicted, each.margin) for each in found)
    return [dict(zip(_SUSPECT_COLUMNS, row, strict=True)) for row in cells]
