"""What a model says about a text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

SCORE_DECIMALS = 10  # so that the order of a sum, which depends on the rest of the batch, does not show


class Candidate(NamedTuple):
    label: str
    score: float


class Contribution(NamedTuple):
    """How far one term pushed the score towards the best label and away from the runner-up."""

    term: str
    contribution: float


class Word(NamedTuple):
    """`text[start:end]`, and its share of the pushes of the terms that it holds."""

    word: str
    start: int
    end: int
    contribution: float


def best_words(words: Iterable[Word], count: int = 8) -> list[tuple[str, float]]:
    """The strongest, each once with the sum of its contributions."""
    totals: Any = Counter()
    for word in words:
        totals[word.word] += word.contribution
    return totals.most_common(count)


class Neighbor(NamedTuple):
    id: str
    label: str
    similarity: float


@dataclass(unsafe_hash=True)  # never changed once it is given, but a frozen one takes five times as long to make
class Prediction:
    """`score` is the calibrated probability of the chosen class, and `matched` the number of model terms found.

    Where `label` is None, `reason` says why: "low-score", "unfamiliar", "ruled-out", "no-terms" or "unreadable".
    A model of label sets gives `labels`, best first, and if asked to explain, each one's `label_terms` and
    `label_words`. `rule` is the term of the rule that decided, if one did.
    """

    label: str | None
    score: float | None
    matched: int
    familiarity: float | None = None
    rule: str | None = None
    reason: str | None = None
    labels: tuple[Candidate, ...] | None = None
    top: tuple[Candidate, ...] = ()
    terms: tuple[Contribution, ...] = ()
    words: tuple[Word, ...] = ()
    label_terms: tuple[tuple[Contribution, ...], ...] = ()
    label_words: tuple[tuple[Word, ...], ...] = ()
    neighbors: tuple[Neighbor, ...] = ()

    @property
    def answer(self) -> Any:
        """The label, or from a model of label sets, the list of them."""
        return self.label if self.labels is None else [each.label for each in self.labels]
