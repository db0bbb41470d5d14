from collections import Counter

import numpy as np
import pytest

from textfs.corpus import Document
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings, TextSettings
from textfs.text.counts import count_documents
from textfs.training.dataset import holdout_split, stratified_folds

DISTINCT = [(f"{label}{number}", label) for label, size in (("a", 20), ("b", 10), ("c", 1)) for number in range(size)]
COPIES = [(f"{text}！", label) for text, _ in DISTINCT[:30:2] for label in "ab"]


def counted(rows):
    with Workers(RunSettings(jobs=1, cache=False)) as workers:
        return count_documents([Document(text, text, label) for text, label in rows], TextSettings(), workers)[0]


def splits(corpus, seed):
    return [*stratified_folds(corpus, 5, seed), holdout_split(corpus, 0.2, seed)]


def test_each_split_holds_out_a_share_of_every_class_that_can_spare_one():
    corpus = counted(DISTINCT)
    for train, test, _ in splits(corpus, 0):
        assert Counter(corpus.labels[test]) == {"a": 4, "b": 2}
        assert sorted([*train, *test]) == list(range(len(corpus)))
    assert sorted(np.concatenate([split.test for split in stratified_folds(corpus, 5, 0)])) == list(range(30))


@pytest.mark.parametrize("seed", range(3))
def test_copies_never_fall_on_both_sides(seed):
    corpus = counted(DISTINCT + COPIES)
    for train, test, _ in splits(corpus, seed):
        assert len(test)
        assert not set(corpus.fingerprints[train]) & set(corpus.fingerprints[test])


def test_the_seed_decides_and_order_and_class_names_do_not():
    def held_out(rows, seed):
        corpus = counted(rows)
        return [set(corpus.ids[split.test]) for split in splits(corpus, seed)]

    rows = DISTINCT + COPIES
    renamed = [(text, {"a": "z"}.get(label, label)) for text, label in reversed(rows)]
    assert held_out(rows, 0) == held_out(renamed, 0) != held_out(rows, 1)
