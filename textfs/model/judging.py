"""From counted texts to decisions: the scorer, then the user's rules, then what holds an answer back."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.model.calibration import SetCalibration
from textfs.model.decision import LOW_SCORE, NO_TERMS, RULED_OUT, UNFAMILIAR
from textfs.model.rules import ALWAYS, HINT, NEVER, Fired
from textfs.settings import AnswerSettings
from textfs.text.tallying import TermCounts
from textfs.text.weighting import SparseRows

if TYPE_CHECKING:
    from textfs.model.model import Model


class Judged(NamedTuple):
    """An entry or a row for each text. `rows` are `plain` after negation, and `decisions` are as `decide` gives them.

    `chosen` has the labels before any is held back. `ruling` is the number of the rule that decided, or -1.
    `borrowed` is `plain` and `rows` for the borrowed words, and `matched` counts the terms and words that were found.
    """

    plain: SparseRows
    rows: SparseRows
    scores: np.ndarray
    probabilities: np.ndarray
    chosen: np.ndarray
    decisions: np.ndarray
    familiarity: np.ndarray | None
    fired: Fired
    ruling: np.ndarray
    borrowed: tuple[SparseRows, SparseRows] | None
    matched: np.ndarray


class Settled(NamedTuple):
    """As in `Judged`. `is_open` marks the labels that `--recall` may give, and `forced` those that a rule does."""

    scores: np.ndarray
    probabilities: np.ndarray
    chosen: np.ndarray
    decisions: np.ndarray
    ruling: np.ndarray
    is_open: np.ndarray
    forced: np.ndarray


def judge(model: Model, counted: TermCounts, wanted: AnswerSettings, with_familiarity: bool = False) -> Judged:
    plain, rows = model.vectors(counted)
    scores, matched, familiarity = model.scorer.scores(rows), np.diff(rows.indptr), None
    if (borrowed := model.borrowed_vectors(counted)) and model.borrowed:
        scores += model.borrowed.scores(words := borrowed[1])
        matched += np.diff(np.r_[0, np.cumsum(model.is_only_borrowed[words.indices])][words.indptr])
    if model.familiarity and (with_familiarity or wanted.min_familiarity or model.familiarity.ceiling):
        familiarity = model.familiarity.of(counted.terms, counted, scores.argmax(axis=1))
    fired = model.rule_table.fired(counted)
    settled = settle(model, scores, matched == 0, familiarity, fired, wanted)
    return Judged(plain, rows, *settled[:4], familiarity, fired, settled.ruling, borrowed, matched)


def settle(
    model: Model,
    scores: np.ndarray,
    is_bare: np.ndarray,
    familiarity: np.ndarray | None,
    fired: Fired,
    wanted: AnswerSettings,
) -> Settled:
    """All that follows the scorer, whose `scores` it changes. Training does the same to the documents it holds out."""
    hints, is_bare = fired.of_kind(HINT), is_bare.copy()
    np.add.at(scores, (hints.rows, hints.labels), hints.weights)
    is_bare[hints.rows[hints.weights > 0]] = False
    calibration, ceiling = model.calibration, model.familiarity.ceiling if model.familiarity else None
    probabilities, refusals = calibration.probabilities(scores), NO_TERMS * is_bare
    if familiarity is not None:
        refusals[(familiarity < wanted.min_familiarity) & ~is_bare] = UNFAMILIAR
    is_familiar = np.ones(len(scores), bool)
    if ceiling and familiarity is not None:
        rest = 0 if isinstance(calibration, SetCalibration) else 1 / scores.shape[1]
        probabilities, is_familiar = ceiling.lowered(probabilities, familiarity, rest), familiarity >= ceiling.reach
    scores[is_bare] = probabilities[is_bare] = model.class_shares
    always, never = fired.of_kind(ALWAYS), fired.of_kind(NEVER)
    barred = never.marked(scores.shape)
    forced, (least, recall_cuts, _) = always.marked(scores.shape) & ~barred, model.cuts(wanted)
    if isinstance(calibration, SetCalibration):
        unbarred = calibration.chosen(probabilities, is_familiar) & (refusals == 0)[:, None]
        probabilities[forced], probabilities[barred] = 1, 0
        is_open, recalled = (refusals == 0)[:, None] & ~barred, np.zeros_like(barred)
        for label, cut in recall_cuts.items():
            recalled[:, label] = is_open[:, label] & (probabilities[:, label] >= cut)
        chosen = (unbarred & ~barred) | forced | recalled
        decisions = (forced | recalled | (chosen & (probabilities >= least))).astype(np.int8)
        refused = (refusals < 0) & ~forced.any(axis=1)
        decisions[refused] = refusals[refused, None]
    else:
        unbarred = _bests(scores, always.marked(scores.shape)) if len(never.rows) else barred
        _narrow(scores, probabilities, forced, barred, np.union1d(always.rows, never.rows))
        texts, best = np.arange(len(scores)), scores.argmax(axis=1)
        refusals[barred[texts, best]] = RULED_OUT
        is_open, is_left = (refusals == 0)[:, None] & np.isfinite(scores), refusals == 0
        for label, cut in recall_cuts.items():
            is_recalled = is_left & is_open[:, label] & (probabilities[:, label] >= cut)
            best[is_recalled], is_left[is_recalled] = label, False
        refusals[is_left & (probabilities[texts, best] < least[best])] = LOW_SCORE
        chosen, decisions = np.zeros_like(barred), np.where((refusals < 0) & ~forced[texts, best], refusals, best)
        chosen[texts, best] = True
        unbarred = unbarred & (decisions != NO_TERMS)[:, None]
    ruling = np.full(len(scores), -1)
    for rules, decided in ((never, unbarred), (always, chosen & forced)):
        first, deciding = np.full(len(scores), len(model.user_rules)), rules.where(decided[rules.rows, rules.labels])
        np.minimum.at(first, deciding.rows, deciding.numbers)
        ruling[deciding.rows] = first[deciding.rows]
    return Settled(scores, probabilities, chosen, decisions, ruling, is_open, forced)


def _bests(scores: np.ndarray, favoured: np.ndarray) -> np.ndarray:
    """Marks the best label of each text, among the favoured if it has any."""
    best = np.where(favoured | ~favoured.any(axis=1, keepdims=True), scores, -np.inf).argmax(axis=1)
    return np.arange(scores.shape[1]) == best[:, None]


def _narrow(
    scores: np.ndarray, probabilities: np.ndarray, forced: np.ndarray, barred: np.ndarray, rows: np.ndarray
) -> None:
    """In place, share the probability of these rows among the labels that the rules leave, if they leave any."""
    allowed = np.where(forced[rows].any(axis=1, keepdims=True), forced[rows], ~barred[rows])
    allowed[~allowed.any(axis=1)] = True
    left = np.maximum(probabilities[rows], np.finfo(float).tiny) * allowed
    probabilities[rows], scores[rows] = left / left.sum(axis=1, keepdims=True), np.where(allowed, scores[rows], -np.inf)
