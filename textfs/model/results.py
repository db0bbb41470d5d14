"""What a model says about a document, and about its own terms."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple


class Candidate(NamedTuple):
    label: str
    score: float


class Contribution(NamedTuple):
    """How far one term pushed the score towards the best label and away from the runner-up."""

    term: str
    contribution: float


class Neighbor(NamedTuple):
    id: str
    label: str
    similarity: float


@dataclass(frozen=True)
class Prediction:
    """`score` is the calibrated probability of the best class, and `matched` the number of model terms found.

    Where `label` is None, `reason` says why: "low-score", "unfamiliar", or with no score, "no-terms" or "unreadable".
    A model of label sets gives `labels`, best first, and if asked to explain, the `label_terms` of each.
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

    @classmethod
    def plain(cls, label: str, score: float, matched: int, familiarity: float | None) -> "Prediction":
        """The same as the constructor, which is slow for a frozen class. The other fields read as their defaults."""
        made = object.__new__(cls)
        made.__dict__.update(label=label, score=score, matched=matched, familiarity=familiarity)
        return made

    @property
    def answer(self) -> Any:
        """The label, or from a model of label sets, the list of them."""
        return self.label if self.labels is None else [each.label for each in self.labels]


@dataclass(frozen=True)
class VocabularyEntry:
    """`kind` is "word", "phrase" or "chars"; `label` is the class that the term speaks for."""

    rank: int
    term: str
    kind: str
    score: float
    document_frequency: int
    idf: float
    label: str

    def to_dict(self) -> dict[str, Any]:
        entry = asdict(self)
        entry["class"] = entry.pop("label")
        return entry
