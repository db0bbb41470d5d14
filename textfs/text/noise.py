"""What a corpus shows to say nothing of its subjects: repeated lines, and the stopwords of `--stopwords auto`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from textfs.corpus import Document
from textfs.progress import stage
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.analyzer import Analyzer, analyzer_for
from textfs.text.batches import Batch, batched, decoded
from textfs.text.cleaning import IDENTIFIER, cleaned, is_field, line_shapes, without_lines
from textfs.text.counts import CountedCorpus
from textfs.text.normalization import digest, normalize
from textfs.text.targets import class_members, class_sizes, encode
from textfs.text.terms import SOUGHT_PREFIX, spelling

_LEAST_DOCUMENTS = 5
_LEAST_SHARE = 0.01
_MOST_COUNTED = 500_000
_MOST_PATTERNS = 4
_LEAST_LIFT = 2
_LEAST_EVIDENCE = 12  # a G statistic; with 2 ln(classes) added, chance reaches it for one word in several thousand


@dataclass(frozen=True)
class RepeatedLine:
    """In `line`, 0 stands for any number and a final … for any rest. `pattern` matches it, for --drop-lines.

    `share` of the `documents` that hold it belong to the class `label`.
    """

    line: str
    pattern: str
    documents: int
    label: str
    share: float


def _pattern(shape: str) -> str:
    words, end = (shape[:-1], "") if is_field(shape) else (shape, r"\s*$")
    pattern = r"\s*".join(map(re.escape, words.split(" "))).replace("0", r"\d+")
    return re.sub("['\"]", ".", pattern) + end  # with no quotes, it can be pasted into any shell


def drop_pattern(lines: Iterable[RepeatedLine]) -> str:
    """A --drop-lines pattern for the commonest of `lines`. One alternative covers all fields in 【】."""
    patterns = ("【[^】]*】" if re.fullmatch("【.*】…", line.line) else line.pattern for line in lines)
    return rf"^\s*(?:{'|'.join(list(dict.fromkeys(patterns))[:_MOST_PATTERNS])})"


class LineTally:
    """Counts the `line_shapes` of documents, in bounded memory."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._room = _MOST_COUNTED
        self._documents = 0

    def add(self, shapes: Iterable[str], label: str = "") -> None:
        self._documents += 1
        self._counts.update((shape, label) for shape in shapes)
        if len(self._counts) > self._room:  # a line that is common will be back
            self._counts = Counter({key: count for key, count in self._counts.items() if count > 1})
            self._room = len(self._counts) + _MOST_COUNTED

    def repeated(self) -> list[RepeatedLine]:
        """The commonest first."""
        totals: defaultdict[str, int] = defaultdict(int)
        commonest: dict[str, tuple[str, int]] = {}
        for (shape, label), count in self._counts.most_common():
            totals[shape] += count
            commonest.setdefault(shape, (label, count))
        found = [
            RepeatedLine(shape, _pattern(shape), totals[shape], label, count / totals[shape])
            for shape, (label, count) in commonest.items()
            if totals[shape] >= max(_LEAST_DOCUMENTS, _LEAST_SHARE * self._documents)
        ]
        return sorted(found, key=lambda each: (-each.documents, each.line))


def _shapes(batch: Batch, settings: TextSettings, encoding: str | None) -> list[tuple[int, list[str]]]:
    texts = (cleaned(decoded(document, encoding)[0], settings) for document in batch.documents)
    return [(digest("".join(text.split()).encode(errors="replace")), line_shapes(text)) for text in texts]


def with_boilerplate(
    settings: TextSettings, documents: Iterable[Document], workers: Workers, encoding: str | None
) -> TextSettings:
    """The settings with the repeated lines of these documents, if they ask for that."""
    if "boilerplate" not in settings.strip:
        return settings
    tally, seen = LineTally(), set()
    with stage("Finding repeated lines") as progress:
        for found in workers.map(_shapes, batched(documents), replace(settings, boilerplate=()), encoding):
            for text, shapes in found:
                if text not in seen:  # copies of a document do not make its lines boilerplate
                    seen.add(text)
                    tally.add(shapes)
            progress.advance(len(found))
    # The model stores these lines, so one with an address stays in the text, where the address gives no term.
    lines = (each.line for each in tally.repeated() if not IDENTIFIER.search(normalize(each.line)))
    return replace(settings, boilerplate=tuple(sorted(lines)))


def leaning_terms(terms: Iterable[str], texts: Iterable[str], settings: TextSettings) -> set[str]:
    """Those of `terms` that, in most of the texts that hold them, stand only in repeated lines."""
    texts, tally = {cleaned(text, settings) for text in texts}, LineTally()
    for text in texts:
        tally.add(line_shapes(text))
    shapes = tuple(each.line for each in tally.repeated())
    if not shapes:
        return set()
    pairs = []
    for text in texts:
        body = without_lines(text, shapes)
        dropped = "\n".join(set(text.splitlines()).difference(body.splitlines()))
        pairs.append(list(map(spelling, map(analyzer_for(settings).spelled, (dropped, body)))))

    def leans(text: str) -> bool:
        outside = sum(text in lines and text not in body for lines, body in pairs)
        return outside > 1 and outside > sum(text in body for _, body in pairs)

    return {term for term in terms if leans(spelling(term))}


def _are_telling(counts: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """Whether each term is, beyond chance, at least twice as common in the documents of some class as in the others."""
    sizes, presence = class_sizes(y)[:, None], counts.sign()
    inside, total = (class_members(y, np.ones(len(y))) @ presence).toarray(), presence.sum(axis=0, dtype=float)
    outside, others, share = total - inside, len(y) - sizes, total / len(y)
    evidence = 2 * sum(
        rel_entr(held, size * share) + rel_entr(size - held, size * (1 - share))
        for held, size in ((inside, sizes), (outside, others))
    )
    is_typical = inside * others >= _LEAST_LIFT * outside * sizes
    return (is_typical & (evidence >= _LEAST_EVIDENCE + 2 * np.log(len(sizes)))).any(axis=0)


def stopped(corpus: CountedCorpus) -> tuple[TextSettings, np.ndarray]:
    """The settings with the stopwords that these documents leave, and the columns that those would not count.

    A doubted word is a stopword unless it clearly tells the classes apart. The documents are counted with the doubted
    words, so the choice only drops columns, and nothing is read twice.
    """
    text, terms = corpus.settings, corpus.terms
    if not text.doubted_stopwords:
        return text, np.empty(0, np.intp)
    loose = Analyzer(replace(text, forced_terms=()))
    strict = Analyzer(replace(loose.settings, stopwords=text.stopwords + text.doubted_stopwords))
    spelled = map(loose.spelled, text.doubted_stopwords)
    doubted = {word for word in spelled if loose.is_term(word) and not strict.is_term(word)}
    columns = np.flatnonzero(corpus.has_terms(doubted))
    rows = np.unique(corpus.grouped().groups, return_index=True)[1]  # near copies are no further evidence
    spared = set(terms[columns[_are_telling(corpus.counts[:, columns][rows], encode(corpus.labels)[1][rows])]])
    dropped = doubted - spared
    whole = {word for word, _ in text.user_words if " " in word}
    whole.update(text.forced_terms, map(SOUGHT_PREFIX.__add__, text.sought_terms))
    lost = np.flatnonzero([not dropped.isdisjoint(term.split(" ")) and term not in whole for term in terms])
    stopwords = {word for word in text.doubted_stopwords if loose.spelled(word) not in spared}
    return replace(text, stopwords=tuple(sorted(stopwords.union(text.stopwords)))), lost


def with_stopwords(corpus: CountedCorpus) -> CountedCorpus:
    """As if it had been counted with the stopwords that it leaves."""
    text, lost = stopped(corpus)
    kept = np.delete(np.arange(len(corpus.terms)), lost)
    counts = corpus.counts[:, kept] if len(lost) else corpus.counts
    return replace(corpus, settings=text, terms=corpus.terms[kept], counts=counts)
