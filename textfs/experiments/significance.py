"""Whether a difference between two methods is more than chance, and that verdict in words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from textfs.runtime.display import percent, plural

SIGNIFICANT = 0.05
Row = Mapping[str, Any]


def mcnemar(right: np.ndarray, other_right: np.ndarray) -> float:
    """The exact two-sided p-value that two classifiers are equally accurate on the same documents."""
    disagreements, wins = int(np.count_nonzero(right != other_right)), int(np.count_nonzero(right > other_right))
    return float(stats.binomtest(wins, disagreements).pvalue) if disagreements else 1.0


def corrected_t_test(differences: np.ndarray, test_per_train: float) -> float:
    """Two-sided, on a difference for each split, with Nadeau and Bengio's allowance for shared training documents."""
    splits, variance = len(differences), float(np.var(differences, ddof=1))
    if variance < 1e-20:  # every split agrees, and only the signs are left to go by
        return 2.0 ** (1 - splits) if abs(differences[0]) > 1e-10 else 1.0
    return float(
        2 * stats.t.sf(abs(differences.mean()) / np.sqrt((1 / splits + test_per_train) * variance), splits - 1)
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number, where they set methods against one that the same scores picked as best.

    Any pair could then have been the best and a loser, so each step counts the pairs among the methods still standing.

    >>> holm([0.5, 0.125, 0.0625])
    [0.5, 0.375, 0.375]
    """
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    left = np.arange(len(order), 0, -1)
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * left * (left + 1) / 2)
    return np.minimum(corrected, 1).tolist()


def verdict_sentences(rows: Sequence[Row]) -> list[str]:
    """Which row of a comparison is best, which cannot be told from it, and the smallest of those."""
    best, *others = sorted(rows, key=lambda row: (not row["best"], -row["accuracy"]))
    smallest = next(row for row in rows if row["smallest_tie"])
    ties = [row for row in others if row["verdict"] == "tie"]
    worse = len(others) - len(ties)
    with_classifier = len({row["classifier"] for row in rows}) > 1

    def listed(*some: Row) -> str:
        """Each method once, with its sizes, as in "rfe with 50 or 900 terms, or all 5,000 terms"."""
        methods = defaultdict(set)
        for row in some:
            methods[row["name"], f" ({row['classifier']})" if with_classifier else ""].add(row["terms"])
        phrases = []
        for (name, classifier), sizes in methods.items():
            *smaller, largest = sorted(sizes)
            terms = _alternatives([*map("{:,}".format, smaller), plural(largest, "term")], " or ")
            phrases.append(f"all {terms}{classifier}" if name == "none" else f"{name} with {terms}{classifier}")
        return _alternatives(phrases, ", or ")

    first = f"The most accurate is {listed(best)}, at {percent(best['accuracy'])}%"
    if not ties:
        return [f"{first}, and its lead over every other row is more than chance."]
    sentences = [f"{first}, but this data cannot tell it from {listed(*ties)}."]
    if worse:
        sentences.append(f"The other {'row is' if worse == 1 else f'{worse:,} rows are'} worse by more than chance.")
    if smallest is not best:
        gap = percent(best["accuracy"] - smallest["accuracy"])
        sentences.append(f"The smallest vocabulary that ties is {listed(smallest)}, {gap} points behind.")
    return [*sentences, "A tie does not show that two rows are equal: more documents may part them."]


def _alternatives(phrases: list[str], last: str) -> str:
    return last.join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
