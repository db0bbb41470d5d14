"""The plain answer for one short text. It equals a batch's, without the cost of starting one."""

from __future__ import annotations

import math
from bisect import bisect_left
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from textfs.model.calibration import SCORE_DECIMALS, Calibration
from textfs.model.decision import NO_TERMS, REASONS
from textfs.model.negation import NEGATOR_INITIALS, Negation
from textfs.model.results import Prediction
from textfs.model.scorers import LinearScorer
from textfs.text.analyzer import analyzer_for, is_word
from textfs.text.seeking import SOUGHT_PREFIX

if TYPE_CHECKING:
    from textfs.model.borrowed import Borrowed
    from textfs.model.model import Model

_MOST_TEXTS, _LONGEST_TEXT, _MOST_CLASSES = 16, 500, 200
_UNIT = 10.0**SCORE_DECIMALS
_sublinear = cache(lambda count: 1 + math.log(count))


def _tally(rows: list[int]) -> dict[int, int]:
    found = dict.fromkeys(rows, 0)
    for row in rows:
        found[row] += 1
    return found


def _weighed(
    found: dict[int, int], total: int, idf: np.ndarray, negation: Negation | None, terms: list[str]
) -> tuple[np.ndarray, float]:
    """The values of the `found` rows, which occur `total` times, after negation; and their length before it."""
    values = idf * [*map(_sublinear, found.values())] if len(found) < total else idf
    length = math.hypot(*values.tolist()) or 1
    if negation and (negating := [term for term in terms if term[0] in NEGATOR_INITIALS]):
        factors = dict.fromkeys(found, 1.0)
        for term in negating:
            for column in negation.columns_negated_by(term):
                if column + 1 in found:
                    factors[column + 1] -= negation.turn(term) / found[column + 1]
        values = values * [*factors.values()]
    return values, length


class _Borrower:
    """What the borrowed words add to a text's scores, and how many of them are no terms."""

    def __init__(self, model: Model, borrowed: Borrowed) -> None:
        self._row_of = dict(zip(borrowed.words, range(1, len(borrowed.words) + 1), strict=True)).get
        self._rarity, self._rows = np.r_[0, borrowed.rarity.astype(float)], np.r_[0, borrowed.word_rows]
        self._weights, self._negation = borrowed.shared_weights.astype(float), model.negating_borrowed
        self._is_new = np.r_[False, model.is_only_borrowed].tobytes().__getitem__

    def __call__(self, terms: list[str], scores: list[float]) -> tuple[list[float], int]:
        found = _tally(rows := [*filter(None, map(self._row_of, terms))])
        places = np.fromiter(found, np.intp, len(found))
        values, length = _weighed(found, len(rows), self._rarity.take(places), self._negation, terms)
        sums = values.dot(self._weights.take(self._rows.take(places), 0)).tolist()
        return [each / length + score for each, score in zip(sums, scores, strict=True)], sum(map(self._is_new, found))


class _Answerer:
    """It holds the model's parts and not the model, so it goes when the model does."""

    def __init__(self, model: Model, scorer: LinearScorer, calibration: Calibration) -> None:
        analyzer, self._familiarity = analyzer_for(model.text), model.familiarity
        # Rows count from 1, so that `filter` can drop what is not found.
        rows = {term: row for row, term in enumerate(model.terms, start=1)}
        grams = {term: row for term, row in rows.items() if not is_word(term) and analyzer.is_gram_term(term)}
        self._occurrences, self._row_of, self._gram_row_of = analyzer.occurrences, rows.get, grams.get
        # Each term's weights, then its IDF.
        self._table = np.pad(np.column_stack([scorer.weights, model.idf]).astype(float), ((1, 0), (0, 0)))
        self._labels, self._calibration, self._bias = model.labels, calibration, scorer.bias.tolist()
        self._usual = model.familiarity.usual.tolist() if model.familiarity else []
        self._ceiling = model.familiarity and model.familiarity.ceiling
        self._negation, self._borrower = model.negating, model.borrowed and _Borrower(model, model.borrowed)

    def __call__(self, text: str) -> Prediction | None:
        """None where a rule fires, which is left to the batch."""
        words, phrases, grams = self._occurrences(text)
        if phrases and phrases[-1].startswith(SOUGHT_PREFIX):
            return None
        terms = words + phrases
        rows = [*filter(None, map(self._row_of, terms)), *filter(None, map(self._gram_row_of, grams))]
        matched = len(found := _tally(rows))
        table = self._table.take(np.fromiter(found, np.intp, matched), 0)
        values, length = _weighed(found, len(rows), table[:, -1], self._negation, terms)
        sums = values.dot(table).tolist()[:-1]
        scores = [each / length + bias for each, bias in zip(sums, self._bias, strict=True)]
        if self._borrower:
            scores, more = self._borrower(terms, scores)
            matched += more
        best = scores.index(top := max(scores))
        familiar = self._familiar(words, best)
        if not matched:
            return Prediction(None, None, 0, reason=REASONS[NO_TERMS], familiarity=familiar)
        scale, power, floor = self._calibration.scale, self._calibration.power, self._calibration.floor
        odds = sum([math.exp(-scale * (top - score) ** power) for score in scores])
        score = (1 - floor) / odds + floor / len(scores)
        if self._ceiling and familiar is not None and familiar < self._ceiling.familiarities[-1]:
            score = min(score, float(self._ceiling.at(familiar)))
        score = round(score * _UNIT) / _UNIT  # as NumPy rounds
        return Prediction.plain(self._labels[best], score, matched, familiar)

    def _familiar(self, words: list[str], label: int) -> float | None:
        if self._familiarity is None:
            return None
        words, steps_of = list(filter(is_word, words)), self._familiarity.steps_of
        steps = sum([each[label] for each in filter(None, map(steps_of, words))])
        return bisect_left(self._usual, float(self._familiarity.lengths.mean(steps, len(words)))) / len(self._usual)


_ANSWERERS: WeakKeyDictionary[Model, _Answerer] = WeakKeyDictionary()


def answer_a_few(model: Model, texts: Any) -> list[Prediction] | None:
    """None unless they are a few short strings that fire no rule, and the model is linear and gives one label."""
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
    answers = list(filter(None, map(answerer, texts)))
    return answers if len(answers) == len(texts) else None
