"""A model's decisions, with their scores and evidence."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from textfs.model.calibration import SetCalibration
from textfs.model.decision import LOW_SCORE, NO_TERMS, REASONS, UNFAMILIAR, decide
from textfs.model.levels import sure_parent
from textfs.model.results import Candidate, Contribution, Neighbor, Prediction
from textfs.model.scorers import LinearScorer, NeighborScorer
from textfs.settings import AnswerSettings
from textfs.text.batches import BatchCounts
from textfs.text.weighting import SparseRows

if TYPE_CHECKING:
    from textfs.model.model import Model

_EXPLAINING_TERMS = 8


def familiarity_of(model: Model, terms: Any, counts: Any, scores: np.ndarray) -> np.ndarray | None:
    return model.familiarity.of(terms, counts, scores.argmax(axis=1)) if model.familiarity else None


def predictions(model: Model, counted: BatchCounts, wanted: AnswerSettings) -> list[Prediction]:
    rows, is_set, least = (
        model.vectors(counted),
        isinstance(model.calibration, SetCalibration),
        model.thresholds(wanted),
    )
    scores = model.scorer.scores(rows)
    familiar = familiarity_of(model, counted.terms, SparseRows(counted.counts, counted.indices, counted.indptr), scores)
    probabilities = model.calibration.probabilities(scores)
    order = np.argsort(-(probabilities if is_set else scores), axis=1, kind="stable")
    rankings = order[:, : max(2, wanted.top or 0)].tolist()
    neighbors = _neighbors(model, rows) if wanted.explain else {}
    # Of a set, the labels under the threshold are still needed: a parent may stand in for one.
    decisions = decide(
        scores,
        rows,
        model.calibration,
        0 if is_set else least,
        None if familiar is None else familiar < wanted.min_familiarity,
    )
    found = []
    for row, matched in enumerate(np.diff(rows.indptr).tolist()):
        known: dict[str, Any] = {
            "labels": () if is_set else None,
            "familiarity": None if familiar is None else float(familiar[row]),
        }
        if (verdict := decisions[row].min()) == NO_TERMS:
            found.append(Prediction(None, None, 0, reason=REASONS[NO_TERMS], **known))
            continue
        ranking, chances = rankings[row], probabilities[row]
        top = [Candidate(model.labels[number], float(chances[number])) for number in ranking]
        given: dict[str, tuple[Candidate, int]] = {}
        for number in (
            order[row][decisions[row, order[row]] > 0].tolist() if is_set else ranking[: int(verdict != UNFAMILIAR)]
        ):
            answer: Candidate | None = Candidate(model.labels[number], float(chances[number]))
            if chances[number] < least[number] if is_set else verdict == LOW_SCORE:
                if wanted.precision:  # there is no record of how precise a parent is
                    continue
                answer = sure_parent(model.levels, chances, number, wanted.threshold, is_set)
                if answer and any(label.startswith(f"{answer.label}{model.layout.level_separator}") for label in given):
                    continue
            if answer:
                given.setdefault(answer.label, (answer, number))
        answers = sorted(given.values(), key=lambda each: -each[0].score)
        label, score = answers[0][0] if answers else (None, top[0].score)
        prediction = Prediction(
            label, score, matched, tuple(top[: wanted.top or 0]),
            _contributions(model, rows, row, *ranking[:2]) if wanted.explain and not is_set else (),
            tuple(neighbors.get(row, ())), None if answers else REASONS.get(verdict, REASONS[LOW_SCORE]), **known,
        )  # fmt: skip
        if is_set:
            terms = tuple(_contributions(model, rows, row, number) for _, number in answers if wanted.explain)
            labels = tuple(answer for answer, _ in answers)
            prediction = replace(prediction, labels=labels, label_terms=terms, terms=next(iter(terms), ()))
        found.append(prediction)
    return found


def _contributions(
    model: Model, rows: SparseRows, row: int, best: int, rival: int | None = None
) -> tuple[Contribution, ...]:
    if not isinstance(model.scorer, LinearScorer):
        return ()
    span = slice(rows.indptr[row], rows.indptr[row + 1])
    columns, weights = rows.indices[span], model.scorer.weights
    pushes = rows.data[span] * (weights[columns, best] - (0 if rival is None else weights[columns, rival]))
    strongest = np.argsort(-pushes, kind="stable")[:_EXPLAINING_TERMS]
    return tuple(Contribution(model.terms[columns[place]], float(pushes[place])) for place in strongest)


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
