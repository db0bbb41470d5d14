"""Rules in training. A hint pushes hard at first, and less for every labelled document that says otherwise.

Beside a pile, each keyword also stands in for a document of its class.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textfs.corpus import Corpus, Document, open_texts
from textfs.errors import SettingsError, listing, warn
from textfs.model.heads import Calibration, SetCalibration, decide
from textfs.model.rules import HINT, NEVER, Fired, Rule, RuleTable, check_rules
from textfs.runtime.workers import Workers
from textfs.settings import ReadSettings
from textfs.text.counts import CountedCorpus, count_documents, term_counts
from textfs.text.targets import encode
from textfs.text.terms import SOUGHT_PREFIX
from textfs.training.dataset import KEYWORD_ID

_WON_SHARE = 0.75
_HALVING_DOCUMENTS = 5
_MOST_TEXTS = 500


def parted(corpus: CountedCorpus) -> tuple[CountedCorpus, CountedCorpus]:
    """As if it had been counted with no rules, so that they change nothing that is learned; and over their terms."""
    # The terms are sorted, so those with the prefix lie together.
    start, stop = np.searchsorted(corpus.terms, [SOUGHT_PREFIX, SOUGHT_PREFIX + "\U0010ffff"])
    marks = replace(corpus, terms=corpus.terms[start:stop], counts=corpus.counts[:, start:stop])
    if start < stop:
        kept = np.r_[:start, stop : len(corpus.terms)]
        corpus = replace(corpus, terms=corpus.terms[kept], counts=corpus.counts[:, kept])
    return replace(corpus, settings=replace(corpus.settings, sought_terms=())), marks


def fired_in(marks: CountedCorpus, rules: Sequence[Rule], labels: list[str], digests: np.ndarray) -> Fired:
    """In the documents of `marks` that have these exact digests."""
    order = np.argsort(marks.exact_digests)
    rows = order[np.searchsorted(marks.exact_digests, digests, sorter=order)]
    return RuleTable(rules, labels).fired(term_counts(marks.take(rows)))


def believed_rules(rules: Sequence[Rule], marks: CountedCorpus) -> list[Rule]:
    """The rules, checked. A hint's weight is the share of its full weight that the documents leave it."""
    if not rules:
        return []
    documents = marks.take(marks.learnable_rows())
    labels, y = encode(documents.labels)
    check_rules(rules, labels, y.ndim == 2)
    fired = RuleTable(rules, labels).fired(term_counts(documents))
    against = np.bincount(fired.numbers[~fired.have_label(y)], minlength=len(rules)).tolist()
    return [
        rule._replace(weight=1 / (1 + count / _HALVING_DOCUMENTS) if rule.rule == HINT else 0.0)
        for rule, count in zip(rules, against, strict=True)
    ]


def in_score_units(
    rules: Sequence[Rule], labels: list[str], calibration: Calibration | SetCalibration, scores: np.ndarray
) -> list[Rule]:
    """`scores` are of documents, by fits that had not seen them."""
    hinted = {rule.label for rule in rules if rule.weight}
    full = {label: _full_weight(calibration, scores, labels.index(label)) for label in hinted}
    return [rule._replace(weight=float(f"{rule.weight * full.get(rule.label, 0):.4g}")) for rule in rules]


def _full_weight(calibration: Calibration | SetCalibration, scores: np.ndarray, label: int) -> float:
    """The least that wins three in four of the texts that lack the label. So it suits any classifier's scale."""

    def is_given(scores: np.ndarray) -> np.ndarray:
        decided = decide(scores, None, calibration)
        return decided[:, label] > 0 if decided.ndim == 2 else decided == label

    unit, others = np.ptp(scores, axis=1).sum() / max(len(scores), 1) or 1.0, scores[~is_given(scores)]
    if not len(others):
        return unit
    others, is_own = others[:: len(others) // _MOST_TEXTS + 1], np.arange(scores.shape[1]) == label
    weights = unit * np.geomspace(0.01, 100, 200)
    return weights[bisect_left(weights[:-1], _WON_SHARE, key=lambda weight: is_given(others + weight * is_own).mean())]


def keyword_corpus(rules: Sequence[Rule], read: ReadSettings) -> tuple[Corpus, tuple[Rule, ...]]:
    """The keywords as documents, and the rules with the names that `read` gives to numbered labels."""
    if len({rule.label for rule in rules if rule.rule != NEVER}) < 2:
        raise SettingsError(
            "With no corpus, --rules needs keywords for at least two labels: add some, as hint or always."
        )
    if read.label_names and all(rule.label.isdecimal() for rule in rules):
        named = open_texts([rule[:2] for rule in rules], None, ReadSettings(label_names=read.label_names))
        rules = [rules[int(each.id)]._replace(label=str(each.label)) for each in named]
    corpus = open_texts([rule[:2] for rule in rules if rule.rule != NEVER], None, ReadSettings(read.encoding))
    corpus.name = "the keywords"
    return corpus, tuple(rules)


def with_keywords(corpus: CountedCorpus, rules: Sequence[Rule], workers: Workers) -> CountedCorpus:
    """Beside a few labels, keywords still help to label a pile, and keep the classes that have no document yet."""
    keywords = [Document(KEYWORD_ID, rule.term, rule.label) for rule in rules if rule.rule != NEVER]
    bare = sorted({str(each.label) for each in keywords} - set(corpus.labels))
    if bare:
        message = f"These classes rest on their keywords alone, so check their names or label some: {listing(bare)}."
        warn(message)
    return corpus.joined(count_documents(keywords, corpus.settings, workers)[0]).grouped() if keywords else corpus
