"""A model's terms for a reader: which class each votes for, and how hard."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from textfs.errors import SettingsError
from textfs.model.calibration import Calibration
from textfs.model.results import VocabularyEntry
from textfs.model.scorers import LinearScorer, Scorer
from textfs.text.analyzer import described, is_word

if TYPE_CHECKING:
    from textfs.model.model import Model

_SEEN_IN = 5


def term_pushes(scorer: Scorer, label_sets: bool) -> np.ndarray:
    """(terms, classes): the weights, centred over the classes. For KNN, the classes' mean vectors stand in for them."""
    if isinstance(scorer, LinearScorer):
        pushes = scorer.weights.astype(float)
    else:
        members = (np.flatnonzero(scorer.targets == label).tolist() for label in range(scorer.classes))
        pushes, label_sets = np.column_stack(list(map(scorer.mean_row, members))), False
    return pushes if label_sets else pushes - pushes.mean(axis=1, keepdims=True)  # a set's labels are decided apart


def pushes_of(model: Model) -> np.ndarray:
    return term_pushes(model.scorer, not isinstance(model.calibration, Calibration))


def best_terms(terms: Sequence[str], pushes: np.ndarray, features: str, count: int) -> list[list[str]]:
    """For each class, of the terms that vote for it: words and phrases first, and those that push it most first."""
    is_gram = [described(term, features)["kind"] == "chars" for term in terms]
    order = np.lexsort((-pushes.max(axis=1), is_gram))
    votes = np.where(pushes.max(axis=1) > 0, pushes.argmax(axis=1), -1)[order]
    return [[terms[column] for column in order[votes == label][:count]] for label in range(pushes.shape[1])]


def _holders(model: Model) -> dict[str, list[str]]:
    """For each character, the commonest training words that hold it. Before format 3, only terms have a known order."""
    if model.familiarity and model.text.rules > 2:
        words = model.familiarity.words
    else:
        words = list(filter(is_word, map(model.terms.__getitem__, np.argsort(-model.document_frequency, stable=True))))
    holders = defaultdict(list)
    for word in words:
        for character in set(word):
            holders[character].append(word)
    return holders


def entries(model: Model) -> list[VocabularyEntry]:
    pushes, holders, found = pushes_of(model), _holders(model), []
    columns = (model.term_scores, model.document_frequency, model.idf, model.term_classes)
    rows = zip(model.terms, *(each.tolist() for each in (*columns, pushes.argmax(1), pushes.max(1))), strict=True)
    for rank, (term, score, frequency, idf, label, vote, weight) in enumerate(rows, start=1):
        term, kind = described(term, model.text.features).values()
        seen_in = holders[term][:_SEEN_IN] if kind == "chars" and not term.isascii() else ()
        facts = rank, term, kind, float(f"{score:.6g}"), frequency, round(idf, 5), model.labels[label]
        found.append(VocabularyEntry(*facts, model.labels[vote], round(weight, 5), tuple(seen_in)))
    return found


def _borrowed_records(model: Model, blank: dict[str, Any], names: list[str]) -> Iterator[dict[str, Any]]:
    """The strongest first. Training need not have seen them, so most cells are empty."""
    if not (borrowed := model.borrowed):
        raise SettingsError("The model has no borrowed words: drop --borrowed, or train with --vectors.")
    scorer = LinearScorer(borrowed.shared_weights, np.empty(0))
    pushes = term_pushes(scorer, not isinstance(model.calibration, Calibration)).round(5)
    votes, strongest, rarity = pushes.argmax(axis=1), pushes.max(axis=1), borrowed.rarity.astype(float).round(5)
    shared = [
        blank
        | {"kind": "borrowed", "votes_for": model.labels[vote], "weight": most}
        | dict(zip(names, own, strict=False))
        for vote, most, own in zip(votes, strongest.tolist(), pushes.tolist(), strict=True)
    ]
    for place in np.argsort(-strongest[borrowed.word_rows], kind="stable").tolist():
        yield shared[borrowed.word_rows[place]] | {"term": borrowed.words[place], "idf": float(rarity[place])}


def records(model: Model, weights: bool, borrowed: bool = False) -> list[dict[str, Any]]:
    """A row for each term, each `borrowed` word, and then each rule that found no room in its term's row."""
    if weights and not isinstance(model.scorer, LinearScorer):
        raise SettingsError("KNN has no weights: drop --weights, or train with another --classifier.")
    names, rows = [f"weight:{label}" for label in model.labels], []
    for entry, pushes in zip(entries(model), pushes_of(model).round(5), strict=True):
        cells = entry.to_dict() | (dict(zip(names, pushes.tolist(), strict=True)) if weights else {})
        later = {name: cells.pop(name) for name in ("votes_for", "weight", "seen_in")}  # the older keep their places
        rows.append(cells | later | {"label": "", "rule": ""})
    if borrowed:
        rows += _borrowed_records(model, dict.fromkeys(rows[0]) | {"label": "", "rule": ""}, names * weights)
    free = {row["term"]: row for row in reversed(rows)}
    for rule in model.user_rules:
        if (row := free.pop(rule.term, None)) is None:
            rows.append(row := dict.fromkeys(rows[0]) | {"term": rule.term, "kind": "rule"})
        row |= {"label": rule.label, "rule": rule.rule}
    return rows
