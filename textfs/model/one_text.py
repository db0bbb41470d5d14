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
from textfs.model.trust import ASSUMED_UNKNOWN, is_word
from textfs.text.analyzer import analyzer_for

if TYPE_CHECKING:
    from textfs.model.model import Model

_MOST_TEXTS, _LONGEST_TEXT, _MOST_CLASSES = 16, 500, 500


class _Answerer:
    """It holds the model's parts and not the model, so it goes when the model does."""

    def __init__(self, model: Model, scorer: LinearScorer, calibration: Calibration) -> None:
        self._terms_of, self._columns, self._labels = analyzer_for(model.text).terms, model.columns, model.labels
        self._idf, self._weights, self._bias = model.idf.tolist(), scorer.weights, scorer.bias.tolist()
        self._calibration, self._familiarity = calibration, model.familiarity
        self._usual = model.familiarity.usual.tolist() if model.familiarity else []

    def __call__(self, text: str) -> Prediction:
        counts, column_of, idf = self._terms_of(text), self._columns.get, self._idf
        columns, values = [], []
        for term, count in counts.items():
            if (column := column_of(term)) is not None:
                columns.append(column)
                values.append(idf[column] if count == 1 else (1 + math.log(count)) * idf[column])
        sums, length = np.dot(values, self._weights.take(columns, axis=0)).tolist(), math.hypot(*values) or 1
        scores = [each / length + bias for each, bias in zip(sums, self._bias, strict=True)]
        best = scores.index(top := max(scores))
        familiar = self._familiar(counts, best)
        if not columns:
            return Prediction(None, None, 0, reason=REASONS[NO_TERMS], familiarity=familiar)
        scale, power, floor = self._calibration.scale, self._calibration.power, self._calibration.floor
        odds = sum([math.exp(-scale * (top - score) ** power) for score in scores])
        unit = 10.0**SCORE_DECIMALS
        score = round(((1 - floor) / odds + floor / len(scores)) * unit) / unit  # as NumPy rounds
        return Prediction(self._labels[best], score, len(columns), familiarity=familiar)

    def _familiar(self, counts: dict[str, int], label: int) -> float | None:
        if self._familiarity is None:
            return None
        place_of, step_of, steps, words = self._familiarity.places.get, self._familiarity.steps.item, 0, 0
        for term, count in counts.items():
            if len(term) > 1 and is_word(term):
                words += count
                if (place := place_of(term)) is not None:
                    steps += count * step_of(place, label)
        return bisect_left(self._usual, float(np.float32(steps / (words + ASSUMED_UNKNOWN)))) / len(self._usual)


_ANSWERERS: WeakKeyDictionary[Model, _Answerer] = WeakKeyDictionary()


def answer_a_few(model: Model, texts: Any) -> list[Prediction] | None:
    """None unless they are a few short strings, and the model is linear and gives one label."""
    if type(texts) is not list or len(texts) > _MOST_TEXTS:
        return None
    if not all([type(text) is str and len(text) <= _LONGEST_TEXT for text in texts]):  # noqa: C419 (a list is sooner)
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
