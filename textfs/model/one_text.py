"""The plain answer for one short text. It equals a batch's, without the cost of starting one."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from textfs.model.calibration import SCORE_DECIMALS, Calibration
from textfs.model.decision import NO_TERMS, REASONS
from textfs.model.results import Prediction
from textfs.model.scorers import LinearScorer
from textfs.model.trust import ASSUMED_UNKNOWN
from textfs.text.analyzer import analyzer_for, is_word

if TYPE_CHECKING:
    from textfs.model.model import Model

_MOST_TEXTS, _LONGEST_TEXT, _MOST_CLASSES = 16, 500, 200
_UNIT = 10.0**SCORE_DECIMALS


class _Answerer:
    """It holds the model's parts and not the model, so it goes when the model does."""

    def __init__(self, model: Model, scorer: LinearScorer, calibration: Calibration) -> None:
        self._occurrences, self._column_of = analyzer_for(model.text).occurrences, model.columns.get
        self._idf, self._weights, self._bias = model.idf.tolist(), scorer.weights.astype(float), scorer.bias.tolist()
        self._labels, self._calibration, self._familiarity = model.labels, calibration, model.familiarity
        self._usual = model.familiarity.usual.tolist() if model.familiarity else []

    def __call__(self, text: str) -> Prediction:
        words, others = self._occurrences(text)
        columns = [column for column in map(self._column_of, words + others) if column is not None]
        found = dict.fromkeys(columns, 0)
        for column in columns:
            found[column] += 1
        idf = self._idf
        values = [idf[column] if count == 1 else (1 + math.log(count)) * idf[column] for column, count in found.items()]
        rows = self._weights.take(np.fromiter(found, np.intp, len(found)), 0)
        sums, length = np.array(values).dot(rows).tolist(), math.hypot(*values) or 1
        scores = [each / length + bias for each, bias in zip(sums, self._bias, strict=True)]
        best = scores.index(top := max(scores))
        familiar = self._familiar(words, best)
        if not found:
            return Prediction(None, None, 0, reason=REASONS[NO_TERMS], familiarity=familiar)
        scale, power, floor = self._calibration.scale, self._calibration.power, self._calibration.floor
        odds = sum([math.exp(-scale * (top - score) ** power) for score in scores])
        score = round(((1 - floor) / odds + floor / len(scores)) * _UNIT) / _UNIT  # as NumPy rounds
        return Prediction.plain(self._labels[best], score, len(found), familiar)

    def _familiar(self, words: list[str], label: int) -> float | None:
        if self._familiarity is None:
            return None
        words, step_of = list(filter(is_word, words)), self._familiarity.steps.item
        steps = sum([step_of(place, label) for place in map(self._familiarity.places.get, words) if place is not None])
        return bisect_left(self._usual, float(np.float32(steps / (len(words) + ASSUMED_UNKNOWN)))) / len(self._usual)


_ANSWERERS: WeakKeyDictionary[Model, _Answerer] = WeakKeyDictionary()


def answer_a_few(model: Model, texts: Any) -> list[Prediction] | None:
    """None unless they are a few short strings, and the model is linear and gives one label."""
    if type(texts) is not list or len(texts) > _MOST_TEXTS:
        return None
    for text in texts:
        if type(text) is not str or len(text) > _LONGEST_TEXT:
            return None
    if (answerer := _ANSWERERS.get(model)) is None:
        scorer, calibration = model.scorer, model.calibration
        if (
            not isinstance(scorer, LinearScorer)
            or not isinstance(calibration, Calibration)
            or len(model.labels) > _MOST_CLASSES
        ):
            return None
        answerer = _ANSWERERS[model] = _Answerer(model, scorer, calibration)
    return list(map(answerer, texts))
