"""A model's decisions, with their scores and evidence."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textfs.model.calibration import SCORE_DECIMALS, SetCalibration
from textfs.model.decision import LOW_SCORE, NO_TERMS, REASONS, decide
from textfs.model.levels import sure_parent
from textfs.model.results import Candidate, Contribution, Neighbor, Prediction
from textfs.model.scorers import LinearScorer, NeighborScorer
from textfs.settings import AnswerSettings
from textfs.text.packing import Terms
from textfs.text.tallying import TermCounts
from textfs.text.weighting import SparseRows

if TYPE_CHECKING:
    from textfs.model.model import Model

_EXPLAINING_TERMS = 8


def familiarity_of(model: Model, terms: Terms, counts: Any, scores: np.ndarray) -> np.ndarray | None:
    return model.familiarity.of(terms, counts, scores.argmax(axis=1)) if model.familiarity else None


class _Scored(NamedTuple):
    """One entry, or row, for each document."""

    rows: SparseRows
    scores: np.ndarray
    probabilities: np.ndarray
    familiarity: list[float | None]
    unfamiliar: np.ndarray | None


def predictions(model: Model, counted: TermCounts, wanted: AnswerSettings) -> list[Prediction]:
    scores = model.scorer.scores(rows := model.vectors(counted))
    familiar = familiarity_of(model, counted.terms, counted, scores)
    scored = _Scored(
        rows,
        scores,
        model.calibration.probabilities(scores).round(SCORE_DECIMALS),
        [None] * len(scores) if familiar is None else familiar.tolist(),
        None if familiar is None else familiar < wanted.min_familiarity,
    )
    answer = _label_sets if isinstance(model.calibration, SetCalibration) else _single_labels
    return answer(model, scored, wanted)


def _single_labels(model: Model, scored: _Scored, wanted: AnswerSettings) -> list[Prediction]:
    rows, scores, probabilities, familiarity, unfamiliar = scored
    decisions, best = (
        decide(scores, rows, model.calibration, model.thresholds(wanted), unfamiliar),
        scores.argmax(axis=1),
    )
    labels, matched = map(model.labels.__getitem__, best.tolist()), np.diff(rows.indptr).tolist()
    found = list(map(Prediction.plain, labels, probabilities.max(axis=1).tolist(), matched, familiarity))
    neighbors = _neighbors(model, rows) if wanted.explain else {}
    for row in np.flatnonzero((decisions < 0) | bool(wanted.top or wanted.explain)).tolist():
        if (verdict := decisions[row]) == NO_TERMS:
            found[row] = replace(found[row], label=None, score=None, reason=REASONS[NO_TERMS])
            continue
        ranking, chances = np.argsort(-scores[row], kind="stable"), probabilities[row]
        changes: dict[str, Any] = {"top": _candidates(model, chances, ranking[: wanted.top or 0])}
        if wanted.explain:
            changes |= {
                "terms": _contributions(model, rows, row, *ranking[:2]),
                "neighbors": tuple(neighbors.get(row, ())),
            }
        if verdict < 0:
            parent = _parent(model, chances, best[row], wanted) if verdict == LOW_SCORE else None
            changes |= parent._asdict() if parent else {"label": None, "reason": REASONS[verdict]}
        found[row] = replace(found[row], **changes)
    return found


def _label_sets(model: Model, scored: _Scored, wanted: AnswerSettings) -> list[Prediction]:
    rows, scores, probabilities, familiarity, unfamiliar = scored
    # The labels under the threshold are still needed: a parent may stand in for one.
    decisions, least = decide(scores, rows, model.calibration, 0, unfamiliar), model.thresholds(wanted)
    neighbors, found = _neighbors(model, rows) if wanted.explain else {}, []
    for row, matched in enumerate(np.diff(rows.indptr).tolist()):
        if (verdict := decisions[row].min()) == NO_TERMS:
            found.append(Prediction(None, None, 0, reason=REASONS[NO_TERMS], labels=(), familiarity=familiarity[row]))
            continue
        chances, ranking = probabilities[row], np.argsort(-probabilities[row], kind="stable")
        given: dict[str, tuple[Candidate, int]] = {}
        for number in ranking[decisions[row, ranking] > 0].tolist():
            answer: Candidate | None = Candidate(model.labels[number], float(chances[number]))
            if chances[number] < least[number]:
                answer = _parent(model, chances, number, wanted)
                if answer and any(label.startswith(f"{answer.label}{model.layout.level_separator}") for label in given):
                    continue
            if answer:
                given.setdefault(answer.label, (answer, number))
        answers = sorted(given.values(), key=lambda each: -each[0].score)
        label, score = answers[0][0] if answers else (None, float(chances.max()))
        terms = tuple(_contributions(model, rows, row, number) for _, number in answers if wanted.explain)
        found.append(
            Prediction(
                label, score, matched, _candidates(model, chances, ranking[: wanted.top or 0]), next(iter(terms), ()),
                tuple(neighbors.get(row, ())), None if answers else REASONS.get(verdict, REASONS[LOW_SCORE]),
                tuple(answer for answer, _ in answers), terms, familiarity[row],
            )
        )  # fmt: skip
    return found


def _candidates(model: Model, chances: np.ndarray, numbers: np.ndarray) -> tuple[Candidate, ...]:
    return tuple(Candidate(model.labels[number], float(chances[number])) for number in numbers)


def _parent(model: Model, chances: np.ndarray, number: int, wanted: AnswerSettings) -> Candidate | None:
    if wanted.precision:  # there is no record of how precise a parent is
        return None
    return sure_parent(model.levels, chances, number, wanted.threshold, isinstance(model.calibration, SetCalibration))


def _contributions(
    model: Model, rows: SparseRows, row: int, best: int, rival: int | None = None
) -> tuple[Contribution, ...]:
    if not isinstance(model.scorer, LinearScorer):
        return ()
    span = slice(rows.indptr[row], rows.indptr[row + 1])
    columns, weights = rows.indices[span], model.scorer.weights
    pushes = rows.data[span] * (weights[columns, best] - (0 if rival is None else weights[columns, rival]))
    strongest = np.lexsort((columns, -pushes))[:_EXPLAINING_TERMS]
    return tuple(
        Contribution(model.terms[columns[place]], round(float(pushes[place]), SCORE_DECIMALS)) for place in strongest
    )


def _neighbors(model: Model, rows: SparseRows) -> dict[int, list[Neighbor]]:
    found: dict[int, list[Neighbor]] = {}
    if isinstance(scorer := model.scorer, NeighborScorer):
        (receivers, voters, similarities), labels = scorer.nearest(rows), [*model.labels, ""]
        for place in np.argsort(-similarities, kind="stable"):
            listed, voter = found.setdefault(int(receivers[place]), []), voters[place]
            if len(listed) < scorer.neighbors:
                similarity = min(1.0, float(similarities[place]))
                listed.append(Neighbor(scorer.ids[voter], labels[scorer.targets[voter]], similarity))
    return found
