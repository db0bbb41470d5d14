"""Verdicts on answers whose truth is known."""

import numpy as np
from scipy import sparse

from textfs.experiments.cells import Series
from textfs.experiments.comparison import Comparison
from textfs.experiments.corpora import ScoredDataset
from textfs.settings import TrainSettings
from textfs.training.cross_validation import Outcome
from textfs.training.dataset import Split

Y = np.arange(400) % 2


def comparison(rows):
    """From (selector, terms, which of the documents it gets right), on one test corpus."""
    every = np.arange(len(Y))
    data = ScoredDataset(
        np.arange(1),
        ["a", "b"],
        sparse.csr_array((1, 1)),
        Y,
        [Split(every, every)],
        scored=[every],
        far=[every],
        scored_on="unseen",
    )
    series = []
    for name, terms, right in rows:
        outcome = Outcome(np.where(right, Y, 1 - Y), selected=np.arange(terms))
        series.append(Series(TrainSettings(name, None if name == "none" else terms), data, [0], [outcome]))
    return Comparison(data, series, 0, 0)


def wrong(count):
    return np.arange(len(Y)) >= count


def test_it_names_the_best_its_ties_and_the_smallest_of_them():
    rows = [("none", 5000, 22), ("ig", 50, 90), ("ig", 300, 24), ("rfe", 50, 60), ("rfe", 300, 23), ("rfe", 900, 20)]
    result = comparison((name, terms, wrong(errors)) for name, terms, errors in rows)
    assert [row["verdict"] for row in result.rows] == ["tie", "worse", "tie", "worse", "tie", "best"]
    assert [row["smallest_tie"] for row in result.rows] == [False] * 4 + [True, False]
    assert result.verdict()[:3] == [
        "The most accurate is rfe with 900 terms, at 95.0%, but this data cannot tell it from no selection with "
        "5,000 terms, rfe with 300 terms, or ig with 300 terms.",
        "The other 2 rows are worse by more than chance.",
        "The smallest vocabulary that ties is rfe with 300 terms, 0.7 points behind.",
    ]
    assert result.verdict()[4:] == [
        "At 50 terms, the best selector is rfe, at 85.0%, and its lead is more than chance.",
        "At 300 terms, the best selector is rfe, at 94.2%, but it cannot be told from ig.",
        "At 900 terms, the best selector is rfe, at 95.0%, and no other was tried.",
    ]
    assert " ".join(result.verdict()) in " ".join(str(result).split())


def test_a_clear_winner_and_no_winner():
    clear = comparison([("none", 500, wrong(20)), ("ig", 50, wrong(80)), ("rfe", 50, wrong(60))])
    assert clear.verdict() == [
        "The most accurate is no selection with 500 terms, at 95.0%, "
        "and its lead over every other row is more than chance.",
        "At 50 terms, the best selector is rfe, at 85.0%, and its lead is more than chance.",
    ]
    level = comparison([("none", 500, wrong(21)), ("ig", 50, wrong(20))]).verdict()
    assert level[:2] == [
        "The most accurate is ig with 50 terms, at 95.0%, "
        "but this data cannot tell it from no selection with 500 terms.",
        "A tie does not show that two rows are equal: more documents may part them.",
    ]


def test_the_luckiest_of_many_equal_rows_is_seldom_said_to_beat_any():
    rng = np.random.default_rng(0)
    trials = (comparison(("ig", 1, right) for right in rng.random((20, len(Y))) < 0.7) for _ in range(100))
    # A correction for the 19 tests alone calls a difference in 19 of these.
    assert sum(any(row["verdict"] == "worse" for row in each.against_best(each.series)) for each in trials) <= 6
