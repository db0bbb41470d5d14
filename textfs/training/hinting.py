"""Rules in training. A hint pushes hard at first, and less for every labelled document that says otherwise."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from textfs.model.calibration import Calibration, SetCalibration
from textfs.model.decision import decide
from textfs.model.model import Model
from textfs.model.rules import HINT, Rule, RuleTable, check_rules
from textfs.text.counting import CountedCorpus
from textfs.text.seeking import SOUGHT_PREFIX
from textfs.text.tallying import TermCounts, term_counts
from textfs.text.targets import encode

_WON_SHARE = 0.75
_HALVING_DOCUMENTS = 5
_MOST_TEXTS = 500


def without_sought(corpus: CountedCorpus) -> CountedCorpus:
    """As if it had been counted with no rules, so that they change nothing that is learned."""
    if not corpus.settings.sought_terms:
        return corpus
    kept = np.flatnonzero([not term.startswith(SOUGHT_PREFIX) for term in corpus.terms])
    settings = replace(corpus.settings, sought_terms=())
    return replace(corpus, terms=corpus.terms[kept], counts=corpus.counts[:, kept], settings=settings)


class Ruled(NamedTuple):
    """Rules, and the documents over the rules' terms alone."""

    rules: list[Rule]
    marks: CountedCorpus

    def counts_of(self, documents: CountedCorpus, rows: np.ndarray) -> TermCounts:
        """For these rows of the same documents in another order."""
        order = np.argsort(self.marks.exact_digests)
        places = np.searchsorted(self.marks.exact_digests, documents.exact_digests[rows], sorter=order)
        return term_counts(self.marks.take(order[places]))


def believed_rules(rules: Sequence[Rule], corpus: CountedCorpus) -> Ruled | None:
    """The rules, checked. A hint's weight is the share of its full weight that the documents leave it."""
    if not rules:
        return None
    labels, y = encode((documents := corpus.take(corpus.learnable_rows())).labels)
    check_rules(rules, labels, y.ndim == 2)
    fired = RuleTable(rules, labels).fired(term_counts(documents))
    shares = 1 / (1 + np.bincount(fired.numbers[~fired.have_label(y)], minlength=len(rules)) / _HALVING_DOCUMENTS)
    believed = [
        rule._replace(weight=share * (rule.rule == HINT)) for rule, share in zip(rules, shares.tolist(), strict=True)
    ]
    sought = np.flatnonzero([term.startswith(SOUGHT_PREFIX) for term in corpus.terms])
    marks = replace(
        corpus, terms=corpus.terms[sought], counts=corpus.counts[:, sought], sketches=corpus.sketches[:, :0]
    )
    return Ruled(believed, marks)


def in_score_units(rules: Sequence[Rule], model: Model, held_out: np.ndarray) -> list[Rule]:
    """`held_out` holds the scores of documents by fits that had not seen them."""
    full = cache(lambda label: _full_weight(model.calibration, held_out, model.labels.index(label)))
    return [
        rule._replace(weight=float(f"{rule.weight * full(rule.label):.4g}")) if rule.weight else rule for rule in rules
    ]


def _full_weight(calibration: Calibration | SetCalibration, scores: np.ndarray, label: int) -> float:
    """The least that wins three in four of the texts that lack the label. So it suits any classifier's scale."""

    def is_given(scores: np.ndarray) -> np.ndarray:
        decided = decide(scores, None, calibration)
        return decided[:, label] > 0 if decided.ndim == 2 else decided == label

    unit, others = float(np.ptp(scores, axis=1).sum()) / max(len(scores), 1) or 1.0, scores[~is_given(scores)]
    if not len(others := others[:: len(others) // _MOST_TEXTS + 1]):
        return unit
    is_own = np.arange(scores.shape[1]) == label
    weights = (unit * np.geomspace(0.01, 100, 200)).tolist()
    is_enough = lambda weight: is_given(others + weight * is_own).mean() >= _WON_SHARE  # noqa: E731
    return weights[bisect_left(weights, True, hi=len(weights) - 1, key=is_enough)]
