"""Documents in batches, the unit of parallel work and of caching."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from textfs.corpus import Document, decode
from textfs.errors import LimitError
from textfs.settings import MAX_DOCUMENT_BYTES, TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.near_copies import SKETCH_SIZE, sketch
from textfs.text.normalizing import digest, fingerprint

_TYPICAL_BYTES = 2 * 2**20
_BYTES_PER_DOCUMENT = 512  # what a document costs however short it is


@dataclass(frozen=True)
class Batch:
    documents: list[Document]
    key: str
    """A digest of the documents' content, and of nothing else."""


@dataclass(frozen=True)
class BatchCounts:
    """A CSR matrix over the batch's own terms, and one entry per document in each other array."""

    terms: list[str]
    indptr: np.ndarray
    indices: np.ndarray
    counts: np.ndarray
    fingerprints: np.ndarray
    whole_fingerprints: np.ndarray
    exact_digests: np.ndarray
    sketches: np.ndarray
    encodings: np.ndarray
    damaged: np.ndarray


def batched(documents: Iterable[Document]) -> Iterator[Batch]:
    """Cut where the content says, so that adding or editing one document changes one batch and no other."""
    members: list[Document] = []
    key, total = hashlib.sha256(), 0
    for document in documents:
        content = document.content
        if isinstance(content, str):
            if len(content) > MAX_DOCUMENT_BYTES:
                raise LimitError(f"{document.id} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB: split it.")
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
        return document.content, replace(document, content="")
    text, encoding, damaged = decode(document.content, encoding)
    return text, replace(document, content="", encoding=encoding, damaged=damaged)


def count_batch(batch: Batch, settings: TextSettings, encoding: str | None, identify: bool = True) -> BatchCounts:
    """Classifying needs no fingerprints, and so does not `identify` the texts."""
    analyzer = analyzer_for(settings)
    numbers: defaultdict[str, int] = defaultdict()
    numbers.default_factory = numbers.__len__
    words, grams, found, fingerprints, wholes, exact_digests, sketches = [], [], [], [], [], [], []
    for document in batch.documents:
        text, facts = decoded(document, encoding)
        body = analyzer.body(text)
        tokens = analyzer.tokens(body)
        if identify:
            fingerprints.append(fingerprint(body))
            wholes.append(fingerprint(analyzer.spelled(text)) if settings.drop_lines else fingerprints[-1])
            sketches.append(sketch(body))
            exact_digests.append(digest(body.replace("\r", "").replace("\n", " ").strip().encode("utf-16-le")))
        columns = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
        words.append((columns, np.fromiter(tokens.values(), np.int32, len(tokens))))
        grams.append(analyzer.character_grams(body))
        found.append(facts)
    numbers.default_factory = None  # it refers to itself, which would keep it alive

    all_grams = np.unique(np.concatenate([row for row, _ in grams]), return_counts=True)[0]
    terms = [*numbers, *(gram_terms := analyzer.gram_terms(all_grams))]
    parts: list[tuple[np.ndarray, np.ndarray]] = []
    for word_row, (row, gram_counts) in zip(words, grams, strict=True):
        parts += [word_row, (len(numbers) + np.searchsorted(all_grams, row), gram_counts)]
    indices, counts = (np.concatenate(arrays).astype(np.int32) for arrays in zip(*parts, strict=True))
    is_term = np.array([*map(analyzer.is_token_term, numbers), *map(analyzer.is_term, gram_terms)], bool)
    kept = np.flatnonzero(is_term[indices])
    return BatchCounts(
        terms=list(compress(terms, is_term.tolist())),
        indptr=np.searchsorted(kept, np.cumsum([0, *(len(part[0]) for part in parts)])[::2]),
        indices=(np.cumsum(is_term, dtype=np.int32) - 1)[indices[kept]],
        counts=counts[kept],
        fingerprints=np.array(fingerprints, dtype=np.uint64),
        whole_fingerprints=np.array(wholes, dtype=np.uint64),
        exact_digests=np.array(exact_digests, dtype=np.uint64),
        sketches=np.array(sketches, dtype=np.uint32).reshape(-1, SKETCH_SIZE),
        encodings=np.array([facts.encoding or "" for facts in found]),
        damaged=np.array([facts.damaged for facts in found]),
    )
