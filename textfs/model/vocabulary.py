"""A model's terms for a reader: which class each votes for, and how hard."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from textfs.errors import SettingsError
from textfs.model.blocks import LinearScorer
from textfs.model.parts import ModelParts
from textfs.text.terms import is_word, term_kind, unprefixed

_SEEN_IN = 5


@dataclass(frozen=True)
class VocabularyEntry:
    """`kind` is "word", "phrase" or "chars"; `label` is the class whose documents stand out for holding the term.

    `votes_for` is the class that it pushes most, by `weight`. For an ideograph, `seen_in` has words that hold it.
    """

    rank: int
    term: str
    kind: str
    score: float
    document_frequency: int
    idf: float
    label: str
    votes_for: str
    weight: float
    seen_in: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        cells = vars(self) | {"seen_in": " ".join(self.seen_in)}
        return {"class" if name == "label" else name: cell for name, cell in cells.items()}


def pushes_of(model: ModelParts, bag: int = 0) -> np.ndarray:
    """(rows, classes): the weights, centred over the classes. For KNN, the classes' mean vectors stand in for them."""
    scorer = model.bags[bag].scorer
    if isinstance(scorer, LinearScorer):
        pushes = scorer.weights.astype(float)
        if model.head.gives_sets:  # whose labels are decided apart
            return pushes
    else:
        members = (np.flatnonzero(scorer.targets == label) for label in range(scorer.classes))
        pushes = np.column_stack(list(map(scorer.mean_row, members)))
    return pushes - pushes.mean(axis=1, keepdims=True)


def top_terms(model: ModelParts, count: int) -> dict[str, list[str]]:
    pushes = pushes_of(model)
    strongest = pushes.max(axis=1)
    order = np.lexsort((-strongest, [term_kind(term, model.text.features) == "chars" for term in model.terms]))
    votes = np.where(strongest > 0, pushes.argmax(axis=1), -1)[order]
    return {
        label: [model.terms[column] for column in order[votes == number][:count]]
        for number, label in enumerate(model.labels)
    }


def _holders(model: ModelParts) -> dict[str, list[str]]:
    """For each character, the commonest training words that hold it."""
    if model.familiarity and model.familiarity.is_commonest_first:
        words = model.familiarity.words
    else:
        words = [model.terms[column] for column in np.argsort(-model.document_frequency, stable=True)]
    holders = defaultdict(list)
    for word in filter(is_word, words):
        for character in set(word):
            holders[character].append(word)
    return holders


def entries(model: ModelParts) -> Iterator[VocabularyEntry]:
    holders = _holders(model)
    for column, pushes in enumerate(pushes_of(model)):
        term, kind = unprefixed(model.terms[column]), term_kind(model.terms[column], model.text.features)
        yield VocabularyEntry(
            rank=column + 1,
            term=term,
            kind=kind,
            score=float(f"{model.term_scores[column]:.6g}"),
            document_frequency=int(model.document_frequency[column]),
            idf=round(float(model.idf[column]), 5),
            label=model.labels[model.term_classes[column]],
            votes_for=model.labels[pushes.argmax()],
            weight=round(float(pushes.max()), 5),
            seen_in=tuple(holders[term][:_SEEN_IN] if kind == "chars" and not term.isascii() else ()),
        )


def vocabulary_rows(model: ModelParts, weights: bool, borrowed: bool) -> list[dict[str, Any]]:
    """A row for each term, each `borrowed` word, and then each rule that found no room in its term's row."""
    if weights and not isinstance(model.scorer, LinearScorer):
        raise SettingsError("KNN has no weights: drop --weights, or train with another --classifier.")
    if borrowed and not model.borrowed:
        raise SettingsError("The model has no borrowed words: drop --borrowed, or train with --vectors.")
    names, rows = [f"weight:{label}" for label in model.labels if weights], []
    for entry, pushes in zip(entries(model), pushes_of(model).round(5), strict=True):
        rows.append(entry.to_dict() | dict(zip(names, pushes.tolist(), strict=False), label="", rule=""))
    blank = dict.fromkeys(rows[0]) | {"label": "", "rule": ""}
    if borrowed:  # the strongest first; training need not have seen them, so most cells are empty
        bag, pushes = model.bags[1], pushes_of(model, 1).round(5)
        for column in np.argsort(-pushes.max(axis=1)[bag.rows], stable=True).tolist():
            own = pushes[bag.rows[column]].tolist()
            cells = {"term": bag.terms[column], "kind": "borrowed", "idf": round(float(bag.idf[column]), 5)}
            vote = {"votes_for": model.labels[own.index(max(own))], "weight": max(own)}
            rows.append(blank | cells | vote | dict(zip(names, own, strict=False)))
    free = {row["term"]: row for row in reversed(rows)}
    for rule in model.user_rules:
        row = free.pop(rule.term, None)
        if not row:
            row = blank | {"term": rule.term, "kind": "rule"}
            rows.append(row)
        row.update(label=rule.label, rule=rule.rule)
    return rows
