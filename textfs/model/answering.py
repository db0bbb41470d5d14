"""A model's decisions, with their scores and evidence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from textfs.model.calibration import SCORE_DECIMALS, SetCalibration
from textfs.model.decision import LOW_SCORE, NO_TERMS, REASONS, RULED_OUT
from textfs.model.explaining import Explainer
from textfs.model.judging import Judged, judge
from textfs.model.levels import sure_parent
from textfs.model.results import Candidate, Prediction
from textfs.settings import AnswerSettings
from textfs.text.tallying import TermCounts

if TYPE_CHECKING:
    from textfs.model.model import Model


def predictions(model: Model, counted: TermCounts, wanted: AnswerSettings, texts: Sequence[str]) -> list[Prediction]:
    """Only an explanation needs the `texts`."""
    judged = judge(model, counted, wanted, with_familiarity=True)
    judged = judged._replace(probabilities=judged.probabilities.round(SCORE_DECIMALS))
    is_sets = isinstance(model.calibration, SetCalibration)
    best = (judged.scores if is_sets else judged.chosen).argmax(axis=1)
    found = list(
        map(
            Prediction.plain,
            map(model.labels.__getitem__, best.tolist()),
            (judged.probabilities.max(axis=1) if is_sets else judged.probabilities[judged.chosen]).tolist(),
            judged.matched.tolist(),
            [None] * len(judged.scores) if judged.familiarity is None else judged.familiarity.tolist(),
            [None if number < 0 else model.user_rules[number].term for number in judged.ruling.tolist()],
        )
    )
    details = _label_sets if is_sets else _single_labels
    for row, changes in details(model, judged, wanted, Explainer(model, judged, texts) if wanted.explain else None):
        found[row] = replace(found[row], **changes)
    return found


def _single_labels(
    model: Model, judged: Judged, wanted: AnswerSettings, explainer: Explainer | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    for row in np.flatnonzero((judged.decisions < 0) | bool(wanted.top or wanted.explain)).tolist():
        if (verdict := judged.decisions[row]) in (NO_TERMS, RULED_OUT):
            yield row, {"label": None, "score": None, "reason": REASONS[verdict]}
            continue
        ranking, chances = np.argsort(-judged.scores[row], kind="stable"), judged.probabilities[row]
        changes: dict[str, Any] = {"top": _candidates(model, chances, ranking[: wanted.top or 0])}
        if explainer:
            given = judged.chosen[row].argmax()
            (terms,), (words,) = explainer.evidence(row, [given], ranking[int(given == ranking[0])])
            changes |= {"terms": terms, "words": words, "neighbors": explainer.neighbors(row)}
        if verdict < 0:
            parent = _parent(model, chances, ranking[0], wanted) if verdict == LOW_SCORE else None
            changes |= parent._asdict() if parent else {"label": None, "reason": REASONS[verdict]}
        yield row, changes


def _label_sets(
    model: Model, judged: Judged, wanted: AnswerSettings, explainer: Explainer | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    for row, (chances, decisions) in enumerate(zip(judged.probabilities, judged.decisions, strict=True)):
        if (verdict := decisions.min()) == NO_TERMS:
            yield row, {"label": None, "score": None, "reason": REASONS[NO_TERMS], "labels": ()}
            continue
        ranking = np.argsort(-chances, kind="stable")
        given: dict[str, tuple[Candidate, int]] = {}
        for number in ranking[judged.chosen[row, ranking]].tolist():
            answer: Candidate | None = Candidate(model.labels[number], float(chances[number]))
            if not decisions[number]:  # under its threshold, where a parent may stand in
                answer = _parent(model, chances, number, wanted)
                if answer and any(label.startswith(f"{answer.label}{model.layout.level_separator}") for label in given):
                    continue
            if answer:
                given.setdefault(answer.label, (answer, number))
        answers = sorted(given.values(), key=lambda each: -each[0].score)
        changes: dict[str, Any] = {"labels": tuple(answer for answer, _ in answers)}
        changes["top"] = _candidates(model, chances, ranking[: wanted.top or 0])
        if answers:
            changes |= answers[0][0]._asdict()
        else:
            is_ruled_out = judged.ruling[row] >= 0 and not judged.chosen[row].any()
            changes |= {
                "label": None,
                "reason": REASONS.get(verdict, REASONS[RULED_OUT if is_ruled_out else LOW_SCORE]),
            }
        if explainer:
            terms, words = explainer.evidence(row, [number for _, number in answers])
            changes |= {"label_terms": terms, "terms": next(iter(terms), ()), "neighbors": explainer.neighbors(row)}
            changes |= {"label_words": words, "words": next(iter(words), ())}
        yield row, changes


def _candidates(model: Model, chances: np.ndarray, numbers: np.ndarray) -> tuple[Candidate, ...]:
    return tuple(Candidate(model.labels[number], float(chances[number])) for number in numbers)


def _parent(model: Model, chances: np.ndarray, number: int, wanted: AnswerSettings) -> Candidate | None:
    if wanted.precision:  # there is no record of how precise a parent is
        return None
    return sure_parent(model.levels, chances, number, wanted.threshold, isinstance(model.calibration, SetCalibration))
