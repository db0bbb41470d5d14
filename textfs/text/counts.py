"""A corpus as one sparse matrix of term counts, read a batch at a time."""

import sys
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from textfs.corpus import Corpus, Document
from textfs.corpus.checks import check_texts
from textfs.progress import current_observer, stage
from textfs.runtime.cache import Cache
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.batches import Batch, BatchCounts, ReadSummary, batched, count_batch
from textfs.text.counter import TermCounts
from textfs.text.near_copies import SKETCH_SIZE, cluster, linked_groups
from textfs.text.normalization import EMPTY_FINGERPRINT
from textfs.text.terms import TermIndex, Terms, are_ordered

_IDENTITIES = {"fingerprints": "u8", "whole_fingerprints": "u8", "exact_digests": "u8", "sketches": "u4"}
_TYPES = _IDENTITIES | {"lengths": "i8", "indices": "i4", "data": "f4", "damaged": "?"}
_OF_EACH_DOCUMENT = "ids", "labels", *_IDENTITIES
_MOST_REPOSTS = 10
_WORTH_REMEMBERING = 1000  # bytes or characters


@dataclass(frozen=True)
class CountedCorpus:
    """`counts` is a CSR array (documents, terms). `terms` is sorted; the other arrays have one entry per document.

    Texts that are equal after cleaning share a fingerprint, and `exact_digests` tells apart those that differ in
    spacing or punctuation. `whole_fingerprints` are from before the cleaning, as the first release's models hold them.
    `groups` is empty until `grouped` fills it.
    """

    terms: np.ndarray
    counts: sparse.csr_array
    ids: np.ndarray
    labels: np.ndarray
    fingerprints: np.ndarray
    whole_fingerprints: np.ndarray
    exact_digests: np.ndarray
    sketches: np.ndarray
    settings: TextSettings
    groups: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "CountedCorpus":
        """These documents, over the same terms."""
        each = {name: getattr(self, name)[rows] for name in ("counts", *_OF_EACH_DOCUMENT)}
        return replace(self, groups=self.groups[rows] if len(self.groups) else self.groups, **each)

    def joined(self, other: "CountedCorpus") -> "CountedCorpus":
        """The documents of both, which were counted alike, over the terms of both."""
        terms = np.union1d(self.terms, other.terms)
        counts = sparse.vstack([self.over_terms(terms), other.over_terms(terms)], format="csr")
        each = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _OF_EACH_DOCUMENT}
        return CountedCorpus(terms, counts, settings=self.settings, **each)

    def grouped(self) -> "CountedCorpus":
        """With a number for each document that its copies and near copies share. Content alone decides the numbers."""
        if len(self.groups):
            return self
        first, text_of = _distinct(self.fingerprints)
        near, labels = cluster(self.sketches[first]), self.class_numbers()[first]
        # What joins most of a sizeable class is its template, and would leave nothing of it to hold out.
        kind = _distinct(near * len(first) + labels)[1]
        is_large = np.bincount(kind)[kind] > np.maximum(np.bincount(labels)[labels] / 2, _MOST_REPOSTS)
        texts, bags = np.arange(len(first)), self._bags()
        leads = np.where(np.isin(near, near[is_large]), texts, np.take(*_distinct(near)))
        pairs = np.r_[texts, text_of[bags > 0]], np.r_[leads, text_of[np.take(*_distinct(bags))][bags > 0]]
        return replace(self, groups=linked_groups(*pairs, len(first))[text_of].astype(np.intp))

    def _bags(self) -> np.ndarray:
        """Equal for documents that only numbers, stopwords or the order of the words set apart; 0 with no word."""
        terms, held = self.terms.tolist(), self.counts.indices
        is_word = ~are_ordered(Terms.of(terms)) & ~self.has_terms(self.settings.doubted_stopwords)
        is_number = np.fromiter(map(str.isdecimal, terms), bool)  # only segmented text has such terms
        if is_number.any() and is_number[held].sum() < is_word[held].sum() / 2:
            is_word &= ~is_number
        return self.counts @ (np.random.default_rng(0).random(len(terms)) * (is_word if is_word.any() else 1))

    def has_terms(self, wanted: Iterable[str]) -> np.ndarray:
        """Whether each column is one of these terms."""
        return np.fromiter(map(set(wanted).__contains__, self.terms), bool)

    @cached_property
    def forced_columns(self) -> list[int]:
        """The terms that the user wants kept, and that some document has."""
        forced = self.settings.forced_terms
        return np.flatnonzero(self.has_terms(forced) & (self.counts.sum(axis=0) > 0)).tolist() if forced else []

    def over_terms(self, terms: Iterable[str]) -> sparse.csr_array:
        """The counts with one column for each of `terms`, such as another corpus's."""
        wanted = {term: column for column, term in enumerate(terms)}
        target = np.array([wanted.get(term, -1) for term in self.terms], np.int32)
        shared = np.flatnonzero(target >= 0)
        known = self.counts[:, shared]
        return sparse.csr_array((known.data, target[shared][known.indices], known.indptr), (len(self), len(wanted)))

    def class_numbers(self) -> np.ndarray:
        """Each document's class, numbered by the texts that it holds, so that renaming a class decides no tie."""
        first, classes = _distinct(self.labels)
        rows = self._ordered_rows(classes)
        sums = np.zeros(len(first), np.uint64)
        np.add.at(sums, classes[rows], self.fingerprints[rows])
        return np.argsort(np.argsort(sums, stable=True))[classes]

    def learnable_rows(self, keep_duplicates: bool = False) -> np.ndarray:
        """The documents that are not empty, one per text and label, in an order that only their content decides."""
        return self._ordered_rows(self.class_numbers(), keep_duplicates)

    def _ordered_rows(self, classes: np.ndarray, keep_duplicates: bool = False) -> np.ndarray:
        rows = np.lexsort((self.exact_digests, classes, self.fingerprints))
        is_kept = self.fingerprints[rows] != EMPTY_FINGERPRINT
        if not keep_duplicates:
            is_kept[1:] &= (np.diff(self.fingerprints[rows]) != 0) | (np.diff(classes[rows]) != 0)
        return rows[is_kept]

    def unseen_rows(self, training_fingerprints: np.ndarray) -> np.ndarray:
        """One document for each text that is not among the training texts."""
        rows = np.r_[self.learnable_rows(), np.flatnonzero(self.fingerprints == EMPTY_FINGERPRINT)]
        rows = rows[_distinct(self.fingerprints[rows])[0]]
        known = self.fingerprints[np.isin(self.whole_fingerprints, training_fingerprints)]
        return np.sort(rows[~np.isin(self.fingerprints[rows], np.r_[training_fingerprints, known])])

    def nearly_in(self, training: "CountedCorpus") -> np.ndarray:
        """Whether each document is a copy or a near copy of one in `training`."""
        first, text_of = _distinct(np.r_[training.fingerprints, self.fingerprints])
        groups = cluster(np.r_[training.sketches, self.sketches][first])[text_of]
        return np.isin(groups[len(training) :], groups[: len(training)])


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct value first stands, and the number of each value among those."""
    return np.unique(values, return_index=True, return_inverse=True)[1:]


def term_counts(corpus: CountedCorpus) -> TermCounts:
    """A corpus as a model takes a batch."""
    counts = corpus.counts
    return TermCounts(Terms.of(corpus.terms.tolist()), counts.indptr, counts.indices, counts.data)


def count_corpus(corpus: Corpus, settings: TextSettings, workers: Workers) -> tuple[CountedCorpus, ReadSummary]:
    """Count an opened corpus. The summary, which the observer hears too, has what its reader skipped and noted."""
    counted, summary = count_documents(corpus, settings, workers, corpus.settings.encoding)
    summary.skipped, summary.notes, summary.corrections = corpus.skipped, corpus.notes, corpus.corrections
    current_observer().read(corpus.name, summary)
    check_texts(corpus, settings.strip)
    return counted, summary


def count_documents(
    documents: Iterable[Document], settings: TextSettings, workers: Workers, encoding: str | None = None
) -> tuple[CountedCorpus, ReadSummary]:
    """Segment and count. Only the counts are kept, so memory does not hold the texts."""
    ids, labels, rows = [], [], array("q")
    row_of: dict[bytes, int] = {}
    counted = 0

    def is_new(document: Document, digest: bytes) -> bool:
        """A copy of a long document is not counted again, and gets the row of the first."""
        nonlocal counted
        ids.append(document.id)
        labels.append(document.label)
        rows.append(row_of.setdefault(digest, counted) if len(document.content) > _WORTH_REMEMBERING else counted)
        if rows[-1] < counted:
            return False
        counted += 1
        return True

    with stage("Reading documents") as progress:
        index, terms, encodings = TermIndex(), [Terms.of([])], list[str]()
        # These grow in place. Joining many small arrays would take twice the memory, and never give it back.
        buffers = {name: bytearray() for name in _TYPES}
        for batch in _counted_batches(batched(documents, is_new), settings, workers, encoding):
            own = Terms(batch["points"], batch["bounds"], batch["codes"])
            columns = index.find(own)
            new = np.flatnonzero(columns < 0)
            terms.append(own.take(new))
            columns[new] = index.add(own.codes[new])
            batch["indices"] = columns.take(batch["indices"])
            for name, kind in _TYPES.items():
                buffers[name] += batch[name].astype(kind, copy=False).tobytes()
            encodings += map(sys.intern, batch["encodings"].tolist())
            progress.advance(len(batch["lengths"]))
        each = {name: np.frombuffer(buffers.pop(name), kind) for name, kind in _TYPES.items()}
        strings, counts = _in_order(Terms.chained(terms), each)
    each["sketches"] = each["sketches"].reshape(-1, SKETCH_SIZE)
    summary, is_damaged, is_empty = ReadSummary(), each.pop("damaged"), each["fingerprints"] == EMPTY_FINGERPRINT
    for name, row in zip(ids, rows, strict=True):
        summary.add(name, encodings[row], is_damaged[row], empty=is_empty[row])
    if counted < len(rows):
        counts, each = counts[rows], {name: values[rows] for name, values in each.items()}
    named = np.array(ids, object), np.array(labels, object)
    return CountedCorpus(strings, counts, *named, settings=settings, **each), summary


def _in_order(terms: Terms, arrays: dict[str, np.ndarray]) -> tuple[np.ndarray, sparse.csr_array]:
    """Sorted terms make column numbers, and so every tie, independent of the order of the files."""
    strings, order = terms.sorted()
    indptr = np.r_[0, np.cumsum(arrays.pop("lengths"))]
    indptr = indptr.astype(sparse.get_index_dtype(maxval=indptr[-1]))
    # By way of columns, each row comes out sorted too. Each step frees the arrays of the last.
    matrix = sparse.csr_array(
        (arrays.pop("data"), arrays.pop("indices"), indptr), (len(indptr) - 1, len(terms))
    ).tocsc()
    matrix = matrix[:, order]
    return strings, matrix.tocsr()


def _counted_batches(
    batches: Iterable[Batch], settings: TextSettings, workers: Workers, encoding: str | None
) -> Iterator[BatchCounts]:
    cache = Cache(workers.run.cache)
    recipe = cache.key(settings, encoding)
    unsaved: deque[str | None] = deque()

    def cached(batch: Batch) -> BatchCounts | None:
        key = cache.key(recipe, batch.key)
        counted = cache.get(key)
        unsaved.append(None if counted else key)
        return counted

    for counted in workers.map(count_batch, batches, settings, encoding, known=cached):
        if key := unsaved.popleft():
            cache.put(key, counted)
        yield counted
    cache.trim()
