"""`--stopwords auto`: a doubted word is a stopword unless it clearly tells the classes apart.

The documents are counted with the doubted words, so the choice only drops columns, and nothing is read twice.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from textfs.settings import TextSettings
from textfs.text.analyzer import Analyzer
from textfs.text.counting import CountedCorpus
from textfs.text.seeking import SOUGHT_PREFIX
from textfs.text.targets import class_members, class_sizes, encode

_LEAST_LIFT = 2
_LEAST_EVIDENCE = 12  # a G statistic; with 2 ln(classes) added, chance reaches it for one word in several thousand


def telling(counts: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """Whether each term is, beyond chance, at least twice as common in the documents of some class as in the others."""
    sizes, presence = class_sizes(y)[:, None], counts.sign()
    inside, total = (class_members(y, np.ones(len(y))) @ presence).toarray(), presence.sum(axis=0)
    groups, share = ((inside, sizes), (total - inside, len(y) - sizes)), total.astype(float) / len(y)
    evidence = 2 * sum(
        rel_entr(held, size * share) + rel_entr(size - held, size * (1 - share)) for held, size in groups
    )
    is_typical = inside * (len(y) - sizes) >= _LEAST_LIFT * (total - inside) * sizes
    return (is_typical & (evidence >= _LEAST_EVIDENCE + 2 * np.log(len(sizes)))).any(axis=0)


def stopped(corpus: CountedCorpus) -> tuple[TextSettings, np.ndarray]:
    """The settings with the stopwords that these documents leave, and the columns that those would not count."""
    text, terms = corpus.settings, corpus.terms
    if not text.doubted_stopwords:
        return text, np.empty(0, np.intp)
    loose = Analyzer(replace(text, forced_terms=()))
    strict = Analyzer(replace(loose.settings, stopwords=text.stopwords + text.doubted_stopwords))
    spellings = {word: loose.spelled(word) for word in text.doubted_stopwords}
    doubted = {word for word in spellings.values() if loose.is_term(word) and not strict.is_term(word)}
    columns = np.flatnonzero(np.fromiter(map(doubted.__contains__, terms), bool))
    rows = np.unique(corpus.grouped().groups, return_index=True)[1]  # near copies are no further evidence
    spared = set(terms[columns[telling(corpus.counts[:, columns][rows], encode(corpus.labels)[1][rows])]])
    dropped, whole = doubted - spared, {word for word, _ in text.user_words if " " in word} | set(text.forced_terms)
    whole |= {SOUGHT_PREFIX + term for term in text.sought_terms}
    lost = np.flatnonzero([not dropped.isdisjoint(term.split(" ")) and term not in whole for term in terms])
    stopwords = {*text.stopwords, *(word for word, spelled in spellings.items() if spelled not in spared)}
    return replace(text, stopwords=tuple(sorted(stopwords))), lost


def with_stopwords(corpus: CountedCorpus) -> CountedCorpus:
    """As if it had been counted with the stopwords that it leaves."""
    text, lost = stopped(corpus)
    kept = np.delete(np.arange(len(corpus.terms)), lost)
    return replace(
        corpus, settings=text, terms=corpus.terms[kept], counts=corpus.counts[:, kept] if len(lost) else corpus.counts
    )
