"""What reading found."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from textfs.corpus import Skipped
from textfs.corpus.document import CorrectionNote
from textfs.runtime.display import plural

_NAMED = 3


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

    @property
    def corrections(self) -> int:
        """How many texts a later source labelled anew."""
        return sum(note.texts for note in self.notes if isinstance(note, CorrectionNote))

    @property
    def is_clean(self) -> bool:
        return not (self.damaged or self.skipped or self.notes)

    def lines(self, source: str, verbose: bool = False) -> Iterator[str]:
        """What was read, repaired and skipped."""
        encodings = ", ".join(f"{count:,} {name}" for name, count in self.encodings.most_common())
        yield f"Read {plural(self.documents, 'document')} from {source}" + f" ({encodings})" * bool(encodings) + "."
        yield from (f"  {line}" for line in self.notes)
        for kind, names in (("with damaged bytes, good text kept", self.damaged), ("empty", self.empty)):
            if shown := names if verbose else names[:_NAMED]:
                yield f"  {len(names):,} {kind}: {', '.join(shown)}" + ", ... (-v names all)" * (shown != names)
        if self.skipped:
            reasons = Counter(skipped.reason for skipped in self.skipped).most_common()
            listed = "; ".join(f"{reason}: {count:,}" for reason, count in reasons)
            yield f"  {len(self.skipped):,} skipped ({listed})" + ("" if verbose else "; -v names them")
            yield from (f"    {skipped.id}: {skipped.reason}" for skipped in self.skipped if verbose)

    def to_dict(self) -> dict[str, Any]:
        return {
            "documents": self.documents,
            "encodings": dict(self.encodings.most_common()),
            "damaged": self.damaged,
            "empty": self.empty,
            "corrections": self.corrections,
            "skipped": [{"id": skipped.id, "reason": skipped.reason} for skipped in self.skipped],
        }
