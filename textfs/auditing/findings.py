"""What an audit finds. Documents are given by id."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from textfs.auditing.advice import advise
from textfs.auditing.listing import Listing
from textfs.auditing.mislabels import CrossValidation
from textfs.corpus.document import Disagreement
from textfs.runtime.display import Block, Result
from textfs.text.repeated_lines import RepeatedLine
from textfs.text.summary import ReadSummary

TINY_CLASS = 10
RARE_CLASS_RATIO = 20


@dataclass(frozen=True)
class ClassSize:
    documents: int
    distinct: int


@dataclass(frozen=True)
class Part:
    """The training or the test corpus. `classes` is largest first, and `duplicates` holds each repeated text's ids."""

    path: str
    summary: ReadSummary
    distinct: int
    classes: dict[str, ClassSize]
    duplicates: list[list[str]]
    disagreements: list[Disagreement] = field(default_factory=list)

    @property
    def extra_copies(self) -> int:
        return sum(len(group) - 1 for group in self.duplicates)

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": self.path,
            **self.summary.to_dict(),
            "notes": self.summary.notes,
            "distinct": self.distinct,
            "classes": {label: asdict(size) for label, size in self.classes.items()},
            "duplicates": self.duplicates,
            "disagreements": list(map(asdict, self.disagreements)),
        }


@dataclass(frozen=True)
class Member:
    id: str
    label: str


@dataclass(frozen=True)
class Leak:
    """A test document, and a training document that gives it away."""

    test: str
    train: str


@dataclass(frozen=True)
class Overlap:
    """`documents` test documents occur in training, and `unseen` distinct test texts do not."""

    documents: int
    unseen: int
    copies: list[Leak]
    near_copies: list[Leak]
    unknown_labels: list[str]


@dataclass(frozen=True, repr=False)
class Audit(Result):
    train: Part
    test: Part | None
    near_duplicates: list[list[Member]]
    label_conflicts: list[list[Member]]
    overlap: Overlap | None
    repeated_lines: list[RepeatedLine]
    cross_validation: CrossValidation | None

    @property
    def parts(self) -> list[Part]:
        return [self.train] if self.test is None else [self.train, self.test]

    @property
    def tiny_classes(self) -> list[str]:
        """Too few distinct training documents to learn from: outright, or beside the largest class."""
        largest = max((size.distinct for size in self.train.classes.values()), default=0)
        least = max(TINY_CLASS, largest / RARE_CLASS_RATIO)
        return [label for label, size in self.train.classes.items() if size.distinct < least]

    def to_dict(self) -> dict[str, Any]:
        return {
            "train": self.train.to_dict(),
            "test": self.test and self.test.to_dict(),
            "tiny_classes": self.tiny_classes,
            "near_duplicates": [list(map(asdict, group)) for group in self.near_duplicates],
            "label_conflicts": [list(map(asdict, group)) for group in self.label_conflicts],
            "overlap": self.overlap and asdict(self.overlap),
            "repeated_lines": list(map(asdict, self.repeated_lines)),
            "cross_validation": self.cross_validation and asdict(self.cross_validation),
            "advice": self.records(),
        }

    def records(self) -> list[dict[str, Any]]:
        return [each._asdict() for each in advise(self)]

    def blocks(self, verbose: bool = False) -> Iterator[Block]:
        return Listing(self, verbose).blocks()
