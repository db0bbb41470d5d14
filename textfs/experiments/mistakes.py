"""The documents that a model gets wrong, to be read."""

from collections.abc import Collection
from typing import Any

import numpy as np

from textfs.auditing import Audit
from textfs.corpus import Corpus
from textfs.corpus.labels.cells import names_in
from textfs.experiments.evaluation import Evaluation
from textfs.model.model import Model
from textfs.text.batches import decoded
from textfs.text.counting import CountedCorpus
from textfs.training import metrics

_COLUMNS = ("id", "text", "label", "predicted", "score", "terms")
_SUSPECT_COLUMNS = ("id", "text", "label", "predicted", "margin")
_SHOWN_CHARACTERS = 200


def _texts(corpus: Corpus, ids: Collection[str]) -> dict[str, str]:
    """Only counts are kept in memory, so the corpus is read again."""
    return {each.id: decoded(each, corpus.settings.encoding)[0] for each in corpus if each.id in ids}


def _start(text: str) -> str:
    return " ".join(text[: 5 * _SHOWN_CHARACTERS].split())[:_SHOWN_CHARACTERS]


def mistakes(model: Model, corpus: Corpus, counted: CountedCorpus, evaluation: Evaluation) -> list[dict[str, Any]]:
    """The most confident first. With a threshold, a document that was held back is no mistake."""
    is_wrong = ~metrics.is_right(evaluation.truth, evaluation.predicted)
    rows = np.flatnonzero(is_wrong & (evaluation.thresholds is None or ~metrics.is_unanswered(evaluation.predicted)))
    ids = counted.ids[rows].tolist()
    texts, join = _texts(corpus, set(ids)), (model.layout.label_separator or "|").join
    found = []
    for row, name, answer in zip(rows, ids, model.classify([texts[name] for name in ids], explain=True), strict=True):
        given = np.atleast_1d(evaluation.predicted[row])
        given = np.flatnonzero(given > 0) if evaluation.truth.ndim == 2 else given[given >= 0]
        labels = join(names_in(counted.labels[row])), join(evaluation.labels[number] for number in given)
        evidence = [term for term, push in answer.terms if push > 0] or [each.id for each in answer.neighbors]
        score = None if answer.score is None else round(answer.score, 4)
        found.append(dict(zip(_COLUMNS, (name, _start(texts[name]), *labels, score, "; ".join(evidence)), strict=True)))
    return sorted(found, key=lambda each: -(each["score"] or 0))


def suspects(corpus: Corpus, audit: Audit) -> list[dict[str, Any]]:
    found = audit.cross_validation.suspects if audit.cross_validation else []
    texts = _texts(corpus, {each.id for each in found})
    cells = ((each.id, _start(texts[each.id]), each.label, each.predicted, each.margin) for each in found)
    return [dict(zip(_SUSPECT_COLUMNS, row, strict=True)) for row in cells]
