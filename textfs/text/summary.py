"""What reading found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from textfs.corpus import Skipped


@dataclass
class ReadSummary:
    documents: int = 0
    encodings: Counter[str] = field(default_factory=Counter)
    damaged: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, document_id: str, encoding: str | None, damaged: bool, *, empty: bool = False) -> None:
        self.documents += 1
        if encoding:
            self.encodings[encoding] += 1
        if damaged:
            self.damaged.append(document_id)
        if empty:
            self.empty.append(document_id)

    def to_dict(self) -> dict[str, Any]:
        return {
            "documents": self.documents,
            "encodings": dict(self.encodings.most_common()),
            "damaged": self.damaged,
            "empty": self.empty,
            "skipped": [{"id": skipped.id, "reason": skipped.reason} for skipped in self.skipped],
        }
