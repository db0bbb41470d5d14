"""The user's own rules: what a term in a text says about a label."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from textfs.errors import SettingsError, listing
from textfs.text.seeking import SOUGHT_PREFIX, Seeker
from textfs.text.tallying import TermCounts

HINT, ALWAYS, NEVER = KINDS = ("hint", "always", "never")


class Rule(NamedTuple):
    """`rule` is one of `KINDS`. A hint adds its `weight`, which training sets, to the label's score."""

    term: str
    label: str
    rule: str = HINT
    weight: float = 0.0

    def __str__(self) -> str:
        return f"{self.term!r} {self.rule} {self.label!r}"


def sought_terms(rules: Sequence[Rule]) -> tuple[str, ...]:
    return tuple(sorted({rule.term for rule in rules}))


def check_rules(rules: Sequence[Rule], labels: Collection[str], label_sets: bool) -> None:
    """Refuse an unknown label, and a rule that could never hold because of another."""
    by_term = defaultdict(list)
    for rule in rules:
        if rule.label not in labels:
            raise SettingsError(f"The rule {rule} names an unknown label: choose from {listing(sorted(labels), 30)}.")
        by_term[rule.term].append(rule)
    seeker = Seeker(by_term)
    for rule in rules:
        met = [other for term in sorted(seeker.in_text(rule.term)) for other in by_term[term]]
        for other in met:
            is_barred = other.rule == NEVER != rule.rule and other.label == rule.label
            is_rival = rule.rule == other.rule == ALWAYS and other.term == rule.term and other.label != rule.label
            if is_barred or (is_rival and not label_sets):
                raise SettingsError(f"The rules {rule} and {other} contradict each other: take one out.")
        if not label_sets and len({other.label for other in met if other.rule == NEVER}) == len(labels):
            raise SettingsError(f"The never rules leave no label for a text with {rule.term!r}: take one out.")


class Fired(NamedTuple):
    """An entry for each rule whose term a text holds, in the order of the texts. `kinds` are places in `KINDS`."""

    rows: np.ndarray
    numbers: np.ndarray
    labels: np.ndarray
    kinds: np.ndarray
    weights: np.ndarray

    def where(self, chosen: np.ndarray | slice) -> "Fired":
        return Fired(*(column[chosen] for column in self))

    def of_kind(self, kind: str) -> "Fired":
        return self.where(self.kinds == KINDS.index(kind))

    def have_label(self, y: np.ndarray) -> np.ndarray:
        """For each entry, whether by the true classes or label sets `y` its text has the rule's label."""
        return y[self.rows, self.labels] > 0 if y.ndim == 2 else y[self.rows] == self.labels

    def marked(self, shape: tuple[int, ...]) -> np.ndarray:
        """(texts, labels)."""
        marks = np.zeros(shape, bool)
        marks[self.rows, self.labels] = True
        return marks


class RuleTable:
    def __init__(self, rules: Sequence[Rule], labels: Sequence[str]) -> None:
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            self._numbers[SOUGHT_PREFIX + rule.term].append(number)
        self._columns = (
            np.array([labels.index(rule.label) for rule in rules], np.intp),
            np.array([KINDS.index(rule.rule) for rule in rules], np.intp),
            np.array([rule.weight for rule in rules], float),
        )

    def fired(self, counted: TermCounts | None) -> Fired:
        """In texts that were counted with the rules' `sought_terms`."""
        rows = numbers = np.empty(0, np.intp)
        if self._numbers and counted is not None:
            rows, _, numbers = counted.linked(SOUGHT_PREFIX[0], lambda term: self._numbers.get(term, ()))
        return Fired(rows, numbers, *(column[numbers] for column in self._columns))
