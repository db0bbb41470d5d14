"""Documents in batches, the unit of parallel work and of caching, and a summary of what reading them found."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from textfs.corpus import Document, Skipped, decode
from textfs.errors import LimitError
from textfs.runtime.display import plural
from textfs.settings import MAX_DOCUMENT_BYTES, TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.counter import TermCounts, count_terms
from textfs.text.near_copies import sketch
from textfs.text.normalization import digest, fingerprint, word_points

BATCH_BYTES = 2 * 2**20
"""The typical size of a batch. It changes no result."""

_BYTES_PER_DOCUMENT = 512  # what a document costs however short it is
_NAMED = 3

BatchCounts = dict[str, np.ndarray]
"""The arrays of a `TermCounts` and of its `Terms`, and others with one entry per document. The cache holds them."""


class Batch(NamedTuple):
    documents: list[Document]
    key: str
    """A digest of the documents' content, and of nothing else."""


def _content(document: Document) -> str | bytes:
    if len(document.content) > MAX_DOCUMENT_BYTES and isinstance(document.content, str):
        raise LimitError(f"{document.id} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB: split it.")
    return document.content


def batched(
    documents: Iterable[Document], is_wanted: Callable[[Document, bytes], bool] | None = None
) -> Iterator[Batch]:
    """Cut where the content says, so that adding or editing one document changes one batch and no other.

    `is_wanted` hears of each document, with a digest of its content.
    """
    members, key, total = [], hashlib.sha256(), 0
    for document in documents:
        content = _content(document)
        if isinstance(content, str):
            content = f"{document.encoding} {document.damaged} {content}".encode(errors="surrogatepass")
        own = hashlib.sha256(content).digest() + bytes([isinstance(document.content, str)])
        if is_wanted and not is_wanted(document, own):
            continue
        size = len(content) + _BYTES_PER_DOCUMENT
        members.append(document)
        key.update(own)
        total += size
        is_chosen = int.from_bytes(own[:8], "little") % BATCH_BYTES < size
        if (is_chosen and total > BATCH_BYTES // 4) or total > 2 * BATCH_BYTES:
            yield Batch(members, key.hexdigest())
            members, key, total = [], hashlib.sha256(), 0
    if members:
        yield Batch(members, key.hexdigest())


def runs(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Batches for classifying, which caches nothing and so needs no keys."""
    members, total = [], 0
    for document in documents:
        members.append(document)
        total += len(_content(document)) + _BYTES_PER_DOCUMENT
        if total > BATCH_BYTES:
            yield members
            members, total = [], 0
    if members:
        yield members


def decoded(document: Document, encoding: str | None) -> tuple[str, Document]:
    """The text, and the document without its content but with what decoding found."""
    if isinstance(document.content, str):
        return document.content, Document(document.id, "", document.label, document.encoding, document.damaged)
    text, encoding, damaged = decode(document.content, encoding)
    return text, replace(document, content="", encoding=encoding, damaged=damaged)


def count_batch(batch: Batch, settings: TextSettings, encoding: str | None) -> BatchCounts:
    """All that training needs to know of these documents."""
    analyzer = analyzer_for(settings)
    # A step at a time for all the documents, which keeps that step's tables in the processor's cache.
    texts, found = zip(*(decoded(document, encoding) for document in batch.documents), strict=True)
    bodies = list(map(analyzer.body, texts))
    points_of = partial(word_points, with_emoji=analyzer.takes_emoji)
    fingerprints, sketches = zip(*((fingerprint(each), sketch(each)) for each in map(points_of, bodies)), strict=True)
    wholes = map(fingerprint, map(points_of, map(analyzer.spelled, texts))) if settings.drop_lines else fingerprints
    exact = (body.replace("\r", "").replace("\n", " ").strip().encode("utf-16-le") for body in bodies)
    terms, indptr, indices, data = count_terms(bodies, analyzer)
    return vars(terms) | {
        "lengths": np.diff(indptr),
        "indices": indices.astype(np.min_scalar_type(len(terms))),
        "data": data.astype(np.min_scalar_type(data.max(initial=0))),
        "fingerprints": np.array(fingerprints, np.uint64),
        "whole_fingerprints": np.fromiter(wholes, np.uint64),
        "exact_digests": np.fromiter(map(digest, exact), np.uint64),
        "sketches": np.array(sketches),
        "encodings": np.array([facts.encoding or "" for facts in found]),
        "damaged": np.array([facts.damaged for facts in found]),
    }


def count_contents(
    contents: list[str | bytes], settings: TextSettings, encoding: str | None
) -> tuple[TermCounts, dict[int, tuple[str, bool]]]:
    """All that classifying needs: the counts, and for the rows that were bytes, their encoding and any damage."""
    analyzer, bodies, found = analyzer_for(settings), [], {}
    for row, content in enumerate(contents):
        if not isinstance(content, str):
            content, name, damaged = decode(content, encoding)
            found[row] = name, damaged
        bodies.append(analyzer.body(content))
    return count_terms(bodies, analyzer), found


@dataclass
class ReadSummary:
    documents: int = 0
    encodings: Counter[str] = field(default_factory=Counter)
    damaged: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    corrections: int = 0
    """How many texts a later source labelled anew."""

    def add(self, document_id: str, encoding: str | None, damaged: bool, *, empty: bool = False) -> None:
        self.documents += 1
        if encoding:
            self.encodings[encoding] += 1
        if damaged:
            self.damaged.append(document_id)
        if empty:
            self.empty.append(document_id)

    @property
    def is_clean(self) -> bool:
        return not (self.damaged or self.skipped or self.notes)

    def lines(self, source: str, verbose: bool = False) -> Iterator[str]:
        """What was read, repaired and skipped."""
        encodings = ", ".join(f"{count:,} {name}" for name, count in self.encodings.most_common())
        yield f"Read {plural(self.documents, 'document')} from {source}" + (f" ({encodings})." if encodings else ".")
        yield from map("  {}".format, self.notes)
        for kind, names in (("with damaged bytes, good text kept", self.damaged), ("empty", self.empty)):
            if names:
                shown = names if verbose or len(names) <= _NAMED else [*names[:_NAMED], "... (-v names all)"]
                yield f"  {len(names):,} {kind}: {', '.join(shown)}"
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
