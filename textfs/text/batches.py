"""Documents in batches, the unit of parallel work and of caching."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from textfs.corpus import Document, decode
from textfs.errors import LimitError
from textfs.settings import MAX_DOCUMENT_BYTES, TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.near_copies import SKETCH_SIZE, sketch
from textfs.text.normalizing import digest, fingerprint, word_points
from textfs.text.tallying import TermCounts, count_terms

_TYPICAL_BYTES = 2 * 2**20
_BYTES_PER_DOCUMENT = 512  # what a document costs however short it is


@dataclass(frozen=True)
class Batch:
    documents: list[Document]
    key: str
    """A digest of the documents' content, and of nothing else."""


BatchCounts = dict[str, np.ndarray]
"""The arrays of a `TermCounts` and of its `Terms`, and others with one entry per document. The cache holds them."""


def batched(documents: Iterable[Document]) -> Iterator[Batch]:
    """Cut where the content says, so that adding or editing one document changes one batch and no other."""
    members: list[Document] = []
    key, total = hashlib.sha256(), 0
    for document in documents:
        content = _within_limit(document).content
        if isinstance(content, str):
            content = f"{document.encoding} {document.damaged} {content}".encode(errors="surrogatepass")
        own = hashlib.sha256(content).digest()
        size = len(content) + _BYTES_PER_DOCUMENT
        members.append(document)
        key.update(own + bytes([isinstance(document.content, str)]))
        total += size
        chosen = int.from_bytes(own[:8], "little") % _TYPICAL_BYTES < size
        if (chosen and total > _TYPICAL_BYTES // 4) or total > 2 * _TYPICAL_BYTES:
            yield Batch(members, key.hexdigest())
            members, key, total = [], hashlib.sha256(), 0
    if members:
        yield Batch(members, key.hexdigest())


def decoded(document: Document, encoding: str | None) -> tuple[str, Document]:
    """The text, and the document without its content but with what decoding found."""
    if isinstance(document.content, str):
        return document.content, Document(document.id, "", document.label, document.encoding, document.damaged)
    text, encoding, damaged = decode(document.content, encoding)
    return text, replace(document, content="", encoding=encoding, damaged=damaged)


def count_batch(batch: Batch, settings: TextSettings, encoding: str | None) -> BatchCounts:
    analyzer = analyzer_for(settings)
    found, fingerprints, wholes, exact_digests, sketches = [], [], [], [], []

    def bodies() -> Iterator[str]:
        for document in batch.documents:
            text, facts = decoded(document, encoding)
            found.append(facts)
            fingerprints.append(fingerprint(points := word_points(body := analyzer.body(text))))
            wholes.append(fingerprint(word_points(analyzer.spelled(text))) if settings.drop_lines else fingerprints[-1])
            sketches.append(sketch(points))
            exact_digests.append(digest(body.replace("\r", "").replace("\n", " ").strip().encode("utf-16-le")))
            yield body

    terms, indptr, indices, data = count_terms(bodies(), analyzer)
    return {
        **vars(terms),
        "indptr": indptr,
        "indices": indices.astype(np.min_scalar_type(len(terms))),
        "data": data.astype(np.min_scalar_type(data.max(initial=0))),
        "fingerprints": np.array(fingerprints, dtype=np.uint64),
        "whole_fingerprints": np.array(wholes, dtype=np.uint64),
        "exact_digests": np.array(exact_digests, dtype=np.uint64),
        "sketches": np.array(sketches, dtype=np.uint32).reshape(-1, SKETCH_SIZE),
        "encodings": np.array([facts.encoding or "" for facts in found]),
        "damaged": np.array([facts.damaged for facts in found]),
    }


def runs(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Batches for classifying, which caches nothing and so needs no keys."""
    members, total = [], 0
    for document in documents:
        members.append(_within_limit(document))
        total += len(document.content) + _BYTES_PER_DOCUMENT
        if total > _TYPICAL_BYTES:
            yield members
            members, total = [], 0
    if members:
        yield members


def _within_limit(document: Document) -> Document:
    if len(document.content) > MAX_DOCUMENT_BYTES and isinstance(document.content, str):
        raise LimitError(f"{document.id} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB: split it.")
    return document


def count_contents(
    contents: list[str | bytes], settings: TextSettings, encoding: str | None
) -> tuple[TermCounts, dict[int, tuple[str, bool]]]:
    """The counts; and for the rows that were bytes, their encoding and whether they are damaged."""
    analyzer, found = analyzer_for(settings), {}

    def text_of(row: int, content: str | bytes) -> str:
        if isinstance(content, str):
            return content
        text, name, damaged = decode(content, encoding)
        found[row] = name, damaged
        return text

    return count_terms(map(analyzer.body, map(text_of, count(), contents)), analyzer), found
