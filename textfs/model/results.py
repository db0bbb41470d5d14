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

    Where `label` is None, `reason` says why: "no-terms" or "unreadable", which have no score, or "low-score".
    """

    label: str | None
    score: float | None
    matched: int
    top: tuple[Candidate, ...] = ()
    terms: tuple[Contribution, ...] = ()
    neighbors: tuple[Neighbor, ...] = ()
    reason: str | None = None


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
