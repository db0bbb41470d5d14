"""The user's own rules: what a term in a text says about a label."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from textfs.corpus.memory import frame_rows, label_text
from textfs.errors import SettingsError, listing, warn
from textfs.runtime.files import named_paths
from textfs.settings import Term
from textfs.text.analyzer import Analyzer
from textfs.text.counter import TermCounts
from textfs.text.list_files import table_rows
from textfs.text.normalization import normalize
from textfs.text.segmentation import Matcher, rule_pattern
from textfs.text.terms import SOUGHT_PREFIX, unprefixed

HINT, ALWAYS, NEVER = KINDS = ("hint", "always", "never")
_COLUMNS = ("term", "label", "rule")
# What `vocab` writes besides those.
_VOCAB_COLUMN = re.compile("rank|kind|score|document_frequency|idf|class|votes_for|weight(:.*)?|seen_in")


class Rule(NamedTuple):
    """`rule` is one of `KINDS`. A hint adds its `weight`, which training sets, to the label's score."""

    term: Term
    label: str
    rule: Annotated[str, Meta(pattern=r"^(hint|always|never)\Z")] = HINT
    weight: Annotated[float, Meta(ge=0, lt=1e12)] = 0.0

    def __str__(self) -> str:
        return f"{self.term!r} {self.rule} {self.label!r}"


def sought_terms(rules: Iterable[Rule]) -> tuple[str, ...]:
    return tuple(sorted({rule.term for rule in rules}))


def load_rules(source: Any, analyzer: Analyzer, *, is_vocabulary: bool = False) -> tuple[Rule, ...]:
    """From files, a data frame, or rows as mappings or tuples. In a vocabulary, most rows hold no rule."""
    rules, unread = [], {}
    for place, cells in _rows(source, is_vocabulary):
        unread.update({name: cell for name, cell in cells.items() if name not in _COLUMNS and label_text(cell)})
        term, label, kind = (label_text(cells.get(name)) for name in _COLUMNS)
        if not (label or kind or (term and not is_vocabulary)):
            continue
        term, kind = " ".join(analyzer.mended(analyzer.spelled(unprefixed(term))).split()), normalize(kind) or HINT
        if not term or not label:
            raise SettingsError(f"{place}: a rule needs a term and a label, in columns of those names.")
        if kind not in KINDS:
            raise SettingsError(f"{place}: the rule {kind!r} is unknown: write hint, always, never, or nothing.")
        rules.append(Rule(term, label, kind))
    if not rules and not is_vocabulary and named_paths(source):
        warn(f"{named_paths(source)[0]} holds no rules, so the model has none.")
    names = [name for name in unread if not (is_vocabulary and _VOCAB_COLUMN.fullmatch(name))]
    if names:
        warn(
            f"These columns of {'--vocabulary' if is_vocabulary else '--rules'} are not read: {listing(names, 12)}. "
            "To steer a term, fill in its label and rule."
        )
    return tuple(dict.fromkeys(rules))


def _rows(source: Any, is_vocabulary: bool) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for path in named_paths(source):
        rows = table_rows(path)
        if rows is None and not is_vocabulary:
            raise SettingsError(f"{path} has no column named term: start it with the header term,label,rule.")
        yield from rows or ()
    if not (source is None or named_paths(source) or is_vocabulary):
        for number, row in enumerate([each.cells for each in frame_rows(source) or ()] or source, start=1):
            if not isinstance(row, Mapping | tuple | list):
                raise SettingsError(f"Rule {number} is {row!r}: give each as (term, label) or (term, label, rule).")
            yield f"Rule {number}", row if isinstance(row, Mapping) else dict(zip(_COLUMNS, row, strict=False))


def check_rules(rules: Sequence[Rule], labels: Collection[str], label_sets: bool) -> None:
    """Refuse an unknown label, and a rule that could never hold because of another."""
    by_term = defaultdict(list)
    for rule in rules:
        if rule.label not in labels:
            raise SettingsError(f"The rule {rule} names an unknown label: choose from {listing(sorted(labels), 30)}.")
        by_term[rule.term].append(rule)
    matcher = Matcher({term: rule_pattern(term) for term in by_term})
    for rule in rules:
        met = [other for term, _ in sorted(matcher.matches(rule.term)) for other in by_term[term]]
        for other in met:
            is_barred = other.rule == NEVER != rule.rule and other.label == rule.label
            is_rival = rule.rule == other.rule == ALWAYS and other.term == rule.term and other.label != rule.label
            if is_barred or (is_rival and not label_sets):
                raise SettingsError(f"The rules {rule} and {other} contradict each other: take one out.")
        if not label_sets and len({other.label for other in met if other.rule == NEVER}) == len(labels):
            raise SettingsError(f"The never rules leave no label for a text with {rule.term!r}: take one out.")


class Fired(NamedTuple):
    """An entry for each rule whose term a text holds. `kinds` are places in `KINDS`."""

    rows: np.ndarray
    numbers: np.ndarray
    labels: np.ndarray
    kinds: np.ndarray
    weights: np.ndarray

    def have_label(self, y: np.ndarray) -> np.ndarray:
        """For each entry, whether by the true classes or label sets `y` its text has the rule's label."""
        return y[self.rows, self.labels] > 0 if y.ndim == 2 else y[self.rows] == self.labels


_NONE_FIRED = Fired._make([*np.empty((4, 0), np.intp), np.empty(0)])


class RuleTable:
    """The block of the rules. It reads texts that were counted with their `sought_terms`."""

    def __init__(self, rules: Sequence[Rule], labels: Sequence[str]) -> None:
        self.numbers: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            self.numbers[SOUGHT_PREFIX + rule.term].append(number)
        self._columns = (
            np.array([labels.index(rule.label) for rule in rules], np.intp),
            np.array([KINDS.index(rule.rule) for rule in rules], np.intp),
            np.array([rule.weight if rule.rule == HINT else 0 for rule in rules], float),
        )

    def fired(self, counted: TermCounts | None) -> Fired:
        return self.fired_by(counted.starting_with(SOUGHT_PREFIX[0]) if self.numbers and counted else ())

    def fired_by(self, entries: Iterable[tuple[int, str, int]]) -> Fired:
        """From the rows, terms and counts that texts hold."""
        found = [(row, number) for row, term, _ in entries for number in self.numbers.get(term, ())]
        if not found:
            return _NONE_FIRED
        rows, numbers = np.array(found, np.intp).T
        return Fired(rows, numbers, *(column[numbers] for column in self._columns))
