"""What a model says about a document, and about its own terms."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple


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
    totals = Counter[str]()
    for word in words:
        totals.update({word.word: word.contribution})
    return list(totals.most_common(count))


class Neighbor(NamedTuple):
    id: str
    label: str
    similarity: float


@dataclass(frozen=True)
class Prediction:
    """`score` is the calibrated probability of the chosen class, and `matched` the number of model terms found.

    Where `label` is None, `reason` says why: "low-score", "unfamiliar", "ruled-out", "no-terms" or "unreadable".
    A model of label sets gives `labels`, best first, and if asked to explain, each one's `label_terms` and
    `label_words`. `rule` is the term of the rule that decided, if one did.
    """

    label: str | None
    score: float | None
    matched: int
    top: tuple[Candidate, ...] = ()
    terms: tuple[Contribution, ...] = ()
    neighbors: tuple[Neighbor, ...] = ()
    reason: str | None = None
    labels: tuple[Candidate, ...] | None = None
    label_terms: tuple[tuple[Contribution, ...], ...] = ()
    familiarity: float | None = None
    words: tuple[Word, ...] = ()
    label_words: tuple[tuple[Word, ...], ...] = ()
    rule: str | None = None

    @classmethod
    def plain(
        cls, label: str, score: float, matched: int, familiarity: float | None, rule: str | None = None
    ) -> "Prediction":
        """The same as the constructor, which is slow for a frozen class. The other fields read as their defaults."""
        made = object.__new__(cls)
        made.__dict__.update(label=label, score=score, matched=matched, familiarity=familiarity, rule=rule)
        return made

    @property
    def answer(self) -> Any:
        """The label, or from a model of label sets, the list of them."""
        return self.label if self.labels is None else [each.label for each in self.labels]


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
