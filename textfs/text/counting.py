"""A corpus to one sparse matrix of term counts, a batch at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from textfs.corpus import Corpus, Document
from textfs.corpus.checks import check_texts
from textfs.runtime.cache import Cache
from textfs.runtime.progress import current_observer, stage
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.analyzer import CHARACTER_PREFIX
from textfs.text.batches import Batch, BatchCounts, batched, count_batch
from textfs.text.near_copies import SKETCH_SIZE, cluster
from textfs.text.normalizing import EMPTY_FINGERPRINT
from textfs.text.packing import TermIndex, Terms
from textfs.text.summary import ReadSummary

_IDENTITIES = ("fingerprints", "whole_fingerprints", "exact_digests", "sketches")


@dataclass(frozen=True)
class CountedCorpus:
    """`counts` is a CSR array (documents, terms). `terms` is sorted; the other arrays have one entry per document.

    Texts that are equal after cleaning share a fingerprint, and `exact_digests` tells apart those that differ in
    spacing or punctuation. `whole_fingerprints` are from before the cleaning, as the first release's models hold them.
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

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "CountedCorpus":
        """These documents, over the same terms."""
        return replace(self, **{name: getattr(self, name)[rows] for name in ("counts", "ids", "labels", *_IDENTITIES)})

    @property
    def is_ordered(self) -> np.ndarray:
        """Whether each term depends on the order of the words."""
        return np.array([term.startswith(CHARACTER_PREFIX) or " " in term for term in self.terms], bool)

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


def count_corpus(corpus: Corpus, settings: TextSettings, workers: Workers) -> tuple[CountedCorpus, ReadSummary]:
    """Count an opened corpus. The summary, which the observer hears too, has what its reader skipped and noted."""
    counted, summary = count_documents(corpus, settings, workers, corpus.settings.encoding)
    summary = replace(summary, skipped=corpus.skipped, notes=corpus.notes)
    current_observer().read(corpus.name, summary)
    check_texts(corpus, settings.strip)
    return counted, summary


def count_documents(
    documents: Iterable[Document], settings: TextSettings, workers: Workers, encoding: str | None = None
) -> tuple[CountedCorpus, ReadSummary]:
    """Segment and count. Only the counts are kept, so memory does not hold the texts."""
    index, terms, summary = TermIndex(), list[str](), ReadSummary()
    ids: list[str] = []
    labels: list[str | None] = []
    lengths, indices, counts = [np.zeros(1, np.int64)], [np.empty(0, np.int32)], [np.empty(0, np.float32)]
    identities = {name: [np.empty(0, np.uint64)] for name in _IDENTITIES}
    identities["sketches"] = [np.empty((0, SKETCH_SIZE), np.uint32)]
    with stage("Reading documents") as progress:
        for batch, counted in _counted_batches(documents, settings, workers, encoding):
            columns = index.find(own := Terms(counted["points"], counted["bounds"], counted["codes"]))
            own = own.take(new := np.flatnonzero(columns < 0))
            columns[new] = index.add(own)
            terms += own.strings()
            lengths.append(np.diff(counted["indptr"]))
            indices.append(columns[counted["indices"]])
            counts.append(counted["data"].astype(np.float32))
            for name, parts in identities.items():
                parts.append(counted[name])
            facts = (counted[name].tolist() for name in ("encodings", "damaged", "fingerprints"))
            for document, found, damaged, fingerprint in zip(batch.documents, *facts, strict=True):
                ids.append(document.id)
                labels.append(document.label)
                summary.add(document.id, found, damaged, empty=fingerprint == EMPTY_FINGERPRINT)
            progress.advance(len(batch.documents))

        # Sorted terms make column numbers, and so every tie, independent of the order of the files.
        order = np.array(sorted(range(len(terms)), key=terms.__getitem__), np.intp)
        place = np.empty(len(terms), np.int32)
        place[order] = np.arange(len(terms))
        for part in indices:
            part[:] = place[part]
        indptr = np.cumsum(np.concatenate(lengths))
        indptr = indptr.astype(sparse.get_index_dtype(maxval=indptr[-1]))
        matrix = sparse.csr_array((_joined(counts), _joined(indices), indptr), shape=(len(ids), len(terms)))
        matrix.sort_indices()
    names = (np.array(each, dtype=object) for each in (terms, ids, labels))
    arrays = {name: _joined(parts) for name, parts in identities.items()}
    return CountedCorpus(next(names)[order], matrix, next(names), next(names), settings=settings, **arrays), summary


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def _counted_batches(
    documents: Iterable[Document], settings: TextSettings, workers: Workers, encoding: str | None
) -> Iterator[tuple[Batch, BatchCounts]]:
    cache = Cache(workers.run.cache)
    rules = cache.key(settings, encoding)
    waiting: deque[tuple[Batch, bool]] = deque()

    def cached(batch: Batch) -> BatchCounts | None:
        arrays = cache.get(cache.key(rules, batch.key))
        waiting.append((batch, arrays is not None))
        return arrays

    for counted in workers.map(count_batch, batched(documents), settings, encoding, known=cached):
        batch, was_cached = waiting.popleft()
        if not was_cached:
            cache.put(cache.key(rules, batch.key), counted)
        yield batch, counted
    cache.trim()
