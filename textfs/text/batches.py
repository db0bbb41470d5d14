"""Documents in batches, the unit of parallel work and of caching."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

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


def batched(
    documents: Iterable[Document], is_wanted: Callable[[Document, bytes], bool] | None = None
) -> Iterator[Batch]:
    """Cut where the content says, so that adding or editing one document changes one batch and no other.

    `is_wanted` hears of each document, with a digest of its content.
    """
    members: list[Document] = []
    key, total = hashlib.sha256(), 0
    for document in documents:
        content = _within_limit(document).content
        if isinstance(content, str):
            content = f"{document.encoding} {document.damaged} {content}".encode(errors="surrogatepass")
        own = hashlib.sha256(content).digest() + bytes([isinstance(document.content, str)])
        if is_wanted and not is_wanted(document, own):
            continue
        size = len(content) + _BYTES_PER_DOCUMENT
        members.append(document)
        key.update(own)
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
    # A step at a time for all the documents, which keeps that step's tables in the processor's cache.
    texts, found = zip(*(decoded(document, encoding) for document in batch.documents), strict=True)
    bodies, fingerprints, sketches = list(map(analyzer.body, texts)), [], []
    for points in map(word_points, bodies):
        fingerprints.append(fingerprint(points))
        sketches.append(sketch(points))
    wholes = map(fingerprint, map(word_points, map(analyzer.spelled, texts))) if settings.drop_lines else fingerprints
    exact = (body.replace("\r", "").replace("\n", " ").strip().encode("utf-16-le") for body in bodies)
    terms, indptr, indices, data = count_terms(bodies, analyzer)
    return {
        **vars(terms),
        "indptr": indptr,
        "indices": indices.astype(np.min_scalar_type(len(terms))),
        "data": data.astype(np.min_scalar_type(data.max(initial=0))),
        "fingerprints": np.array(fingerprints, dtype=np.uint64),
        "whole_fingerprints": np.fromiter(wholes, np.uint64),
        "exact_digests": np.fromiter(map(digest, exact), np.uint64),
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
    analyzer, texts, found = analyzer_for(settings), [], {}
    for row, content in enumerate(contents):
        if not isinstance(content, str):
            content, name, damaged = decode(content, encoding)
            found[row] = name, damaged
        texts.append(content)
    texts = analyzer.bodies(texts)  # a huge text is then held only once
    return count_terms(texts, analyzer), found
