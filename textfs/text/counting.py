"""A corpus to one sparse matrix of term counts, a batch at a time."""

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
from textfs.runtime.cache import Cache
from textfs.runtime.progress import current_observer, stage
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.analyzer import are_ordered
from textfs.text.batches import Batch, BatchCounts, batched, count_batch
from textfs.text.near_copies import SKETCH_SIZE, cluster, linked_groups
from textfs.text.normalizing import EMPTY_FINGERPRINT
from textfs.text.packing import TermIndex, Terms
from textfs.text.summary import ReadSummary

_IDENTITIES = ("fingerprints", "whole_fingerprints", "exact_digests", "sketches")
_KINDS = dict.fromkeys(_IDENTITIES, "u8") | {"sketches": "u4", "lengths": "i8", "indices": "i4", "data": "f4"}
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
        names = "counts", "ids", "labels", *_IDENTITIES, *["groups"] * bool(len(self.groups))
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def joined(self, other: "CountedCorpus") -> "CountedCorpus":
        """The documents of both, which were counted alike, over the terms of both."""
        terms, both = np.union1d(self.terms, other.terms), (self, other)
        each = {name: np.concatenate([getattr(one, name) for one in both]) for name in ("ids", "labels", *_IDENTITIES)}
        counts = sparse.vstack([one.over_terms(terms) for one in both], format="csr")
        return CountedCorpus(terms, counts, settings=self.settings, **each)

    def grouped(self) -> "CountedCorpus":
        """With a number for each document that its copies and near copies share. Content alone decides the numbers."""
        if len(self.groups):
            return self
        _, first, text_of = np.unique(self.fingerprints, return_index=True, return_inverse=True)
        near, labels = cluster(self.sketches[first]), self.class_numbers()[first]
        # What joins most of a sizeable class is its template, and would leave nothing of it to hold out.
        _, kind, sizes = np.unique(near * len(first) + labels, return_inverse=True, return_counts=True)
        is_template = np.isin(near, near[sizes[kind] > np.maximum(np.bincount(labels)[labels] / 2, _MOST_REPOSTS)])
        texts, bags = np.arange(len(first)), self._bags()
        leads = np.where(is_template, texts, _first_alike(near))
        pairs = np.r_[texts, text_of[bags > 0]], np.r_[leads, text_of[_first_alike(bags)][bags > 0]]
        return replace(self, groups=linked_groups(*pairs, len(first))[text_of].astype(np.intp))

    def _bags(self) -> np.ndarray:
        """Equal for documents that only numbers, stopwords or the order of the words set apart; 0 with no word."""
        terms, counts, doubted = self.terms.tolist(), self.counts, set(self.settings.doubted_stopwords)
        is_word = ~are_ordered(Terms.of(terms)) & ~np.fromiter(map(doubted.__contains__, terms), bool)
        is_number = np.fromiter(map(str.isdecimal, terms), bool)  # only segmented text has such terms
        if is_number.any() and is_number[counts.indices].sum() < is_word[counts.indices].sum() / 2:
            is_word &= ~is_number
        return counts @ (np.random.default_rng(0).random(len(is_word)) * (is_word if is_word.any() else 1))

    @cached_property
    def forced_columns(self) -> list[int]:
        """The terms that the user wants kept, and that some document has."""
        wanted = set(self.settings.forced_terms)
        columns = [column for column, term in enumerate(self.terms) if term in wanted] if wanted else []
        return np.intersect1d(columns, self.counts.indices).astype(int).tolist() if columns else []

    def over_terms(self, terms: Iterable[str]) -> sparse.csr_array:
        """The counts with one column for each of `terms`, such as another corpus's."""
        wanted = {term: column for column, term in enumerate(terms)}
        target = np.fromiter((wanted.get(term, -1) for term in self.terms), np.int32, len(self.terms))
        shared = np.flatnonzero(target >= 0)
        known = self.counts[:, shared]
        return sparse.csr_array((known.data, target[shared][known.indices], known.indptr), (len(self), len(wanted)))

    def class_numbers(self) -> np.ndarray:
        """Each document's class, numbered by the texts that it holds, so that renaming a class decides no tie."""
        names, classes = np.unique(self.labels, return_inverse=True)
        rows = np.lexsort((self.fingerprints, classes))
        rows = self._first_of_each(rows[self.fingerprints[rows] != EMPTY_FINGERPRINT], classes)
        sums = np.zeros(len(names), np.uint64)
        np.add.at(sums, classes[rows], self.fingerprints[rows])
        return np.argsort(np.argsort(sums, kind="stable"))[classes]

    def learnable_rows(self, keep_duplicates: bool = False) -> np.ndarray:
        """The documents that are not empty, one per text and label, in an order that only their content decides."""
        classes = self.class_numbers()
        rows = np.lexsort((self.exact_digests, classes, self.fingerprints))
        rows = rows[self.fingerprints[rows] != EMPTY_FINGERPRINT]
        return rows if keep_duplicates else self._first_of_each(rows, classes)

    def unseen_rows(self, training_fingerprints: np.ndarray) -> np.ndarray:
        """One document for each text that is not among the training texts."""
        rows = np.concatenate([self.learnable_rows(), np.flatnonzero(self.fingerprints == EMPTY_FINGERPRINT)])
        rows = rows[np.unique(self.fingerprints[rows], return_index=True)[1]]
        known = self.fingerprints[np.isin(self.whole_fingerprints, training_fingerprints)]
        return np.sort(rows[~np.isin(self.fingerprints[rows], np.concatenate([training_fingerprints, known]))])

    def nearly_in(self, training: "CountedCorpus") -> np.ndarray:
        """Whether each document is a copy or a near copy of one in `training`."""
        both = np.concatenate([training.fingerprints, self.fingerprints])
        _, first, text_of = np.unique(both, return_index=True, return_inverse=True)
        groups = cluster(np.concatenate([training.sketches, self.sketches])[first])[text_of]
        return np.isin(groups[len(training) :], groups[: len(training)])

    def _first_of_each(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Of `rows`, in which equal pairs of text and class are adjacent, the first of each pair."""
        first = np.ones(len(rows), dtype=bool)
        first[1:] = (np.diff(self.fingerprints[rows]) != 0) | (np.diff(classes[rows]) != 0)
        return rows[first]


def _first_alike(values: np.ndarray) -> np.ndarray:
    _, first, which = np.unique(values, return_index=True, return_inverse=True)
    return first[which]


def count_corpus(corpus: Corpus, settings: TextSettings, workers: Workers) -> tuple[CountedCorpus, ReadSummary]:
    """Count an opened corpus. The summary, which the observer hears too, has what its reader skipped and noted."""
    counted, summary = count_documents(corpus, settings, workers, corpus.settings.encoding)
    summary = replace(summary, skipped=corpus.skipped, notes=corpus.notes)
    current_observer().read(corpus.name, summary)
    check_texts(corpus, settings.strip)
    return counted, summary


class _Roll:
    """Every document's id and label, and its row among those that are counted: a copy of a long one is not."""

    def __init__(self) -> None:
        self.ids, self.labels, self.rows = list[str](), list[str | None](), array("q")
        self._counted, self._row_of = 0, dict[bytes, int]()

    def is_new(self, document: Document, digest: bytes) -> bool:
        is_long = len(document.content) > _WORTH_REMEMBERING
        row = self._row_of.setdefault(digest, self._counted) if is_long else self._counted
        self.ids.append(document.id)
        self.labels.append(document.label)
        self.rows.append(row)
        self._counted += (is_new := row == self._counted)
        return is_new


def count_documents(
    documents: Iterable[Document], settings: TextSettings, workers: Workers, encoding: str | None = None
) -> tuple[CountedCorpus, ReadSummary]:
    """Segment and count. Only the counts are kept, so memory does not hold the texts."""
    roll, index, terms = _Roll(), TermIndex(), [Terms.of([])]
    encodings, damaged = list[str](), list[bool]()
    # These grow in place. Joining many small arrays would take twice the memory, and never give it back.
    buffers = {name: bytearray() for name in _KINDS}
    with stage("Reading documents") as progress:
        for counted in _counted_batches(batched(documents, roll.is_new), settings, workers, encoding):
            columns = index.find(own := Terms(counted["points"], counted["bounds"], counted["codes"]))
            terms.append(own.take(new := np.flatnonzero(columns < 0)))
            columns[new] = index.add(terms[-1].codes)
            counted |= {"indices": columns.take(counted["indices"]), "lengths": np.diff(counted["indptr"])}
            for name, kind in _KINDS.items():
                buffers[name] += counted[name].astype(kind, copy=False).tobytes()
            encodings += map(sys.intern, counted["encodings"].tolist())
            damaged += counted["damaged"].tolist()
            progress.advance(len(counted["lengths"]))
        each = {name: np.frombuffer(buffers.pop(name), kind) for name, kind in _KINDS.items()}
        sorted_terms, matrix = _in_order(Terms.chained(terms), each)
    each["sketches"] = each["sketches"].reshape(-1, SKETCH_SIZE)
    if len(encodings) < len(rows := np.array(roll.rows, np.intp)):
        matrix, each = matrix[rows], {name: values[rows] for name, values in each.items()}
    summary, is_empty = ReadSummary(), (each["fingerprints"] == EMPTY_FINGERPRINT).tolist()
    for name, row, empty in zip(roll.ids, roll.rows, is_empty, strict=True):
        summary.add(name, encodings[row], damaged[row], empty=empty)
    ids, labels = np.array(roll.ids, dtype=object), np.array(roll.labels, dtype=object)
    return CountedCorpus(sorted_terms, matrix, ids, labels, settings=settings, **each), summary


def _in_order(terms: Terms, arrays: dict[str, np.ndarray]) -> tuple[np.ndarray, sparse.csr_array]:
    """Sorted terms make column numbers, and so every tie, independent of the order of the files."""
    strings, order = terms.sorted()
    indptr = np.r_[0, np.cumsum(arrays.pop("lengths"))]
    indptr, shape = indptr.astype(sparse.get_index_dtype(maxval=indptr[-1])), (len(indptr) - 1, len(terms))
    # By way of columns, each row comes out sorted too.
    matrix = sparse.csr_array((arrays.pop("data"), arrays.pop("indices"), indptr), shape).tocsc()
    matrix = matrix[:, order]
    return strings, matrix.tocsr()


def _counted_batches(
    batches: Iterable[Batch], settings: TextSettings, workers: Workers, encoding: str | None
) -> Iterator[BatchCounts]:
    cache = Cache(workers.run.cache)
    rules = cache.key(settings, encoding)
    unsaved: deque[str | None] = deque()

    def cached(batch: Batch) -> BatchCounts | None:
        counted = cache.get(key := cache.key(rules, batch.key))
        unsaved.append(key if counted is None else None)
        return counted

    for counted in workers.map(count_batch, batches, settings, encoding, known=cached):
        if key := unsaved.popleft():
            cache.put(key, counted)
        yield counted
    cache.trim()
