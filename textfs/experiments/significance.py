"""Whether a difference between two methods is more than chance, and that verdict in words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from textfs.runtime.display import percent, plural

SIGNIFICANT = 0.05
NO_SELECTION = "no selection"  # not "all terms", as it leaves out those under --min-df
_REAL = "is more than chance"
Row = Mapping[str, Any]


def mcnemar(right: np.ndarray, other_right: np.ndarray) -> float:
    """The exact two-sided p-value that two classifiers are equally accurate on the same documents."""
    disagreements, wins = int(np.count_nonzero(right != other_right)), int(np.count_nonzero(right > other_right))
    return float(stats.binomtest(wins, disagreements).pvalue) if disagreements else 1.0


def mcnemar_over_folds(differences: Sequence[np.ndarray], repeats: int = 1) -> float:
    """Two-sided, from each split's differences: 1 for a document that only one method got right, -1 for the other.

    It is McNemar's test on all held-out answers, unless the folds disagree by more than their documents explain, as
    they do for a selector that draws lots. It then moves towards a t-test on the folds. Repeats add no documents.
    """
    pooled = np.concatenate(differences)
    if not pooled.any():
        return 1.0
    documents, splits = len(pooled) / repeats, len(differences)
    by_documents = np.mean(pooled**2) / documents
    by_folds = np.var([each.mean() for each in differences], ddof=1) * repeats / splits
    variance = max(by_documents, by_folds)
    unexplained = max(1 - by_documents / variance, 1e-12)
    gap = max(abs(pooled.mean()) - 1 / documents, 0)  # the correction for continuity
    return float(2 * stats.t.sf(gap / np.sqrt(variance), (splits - 1) / np.sqrt(unexplained)))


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


def verdict_sentences(rows: Sequence[Row], contests: Sequence[Sequence[Row]]) -> list[str]:
    """Which row of a comparison is best, which cannot be told from it, and the smallest of those.

    Then the winner of each of the `contests`, whose rows are of one `size` and have verdicts of their own.
    """
    best, ties = _best_and_ties(rows)
    smallest = next(row for row in rows if row["smallest_tie"])
    worse = len(rows) - len(ties) - 1
    with_classifier = len({row["classifier"] for row in rows}) > 1

    def listed(*some: Row) -> str:
        """Each method once, with its sizes, as in "rfe with 50 or 900 terms, or no selection with 5,000 terms"."""
        methods = defaultdict(set)
        for row in some:
            methods[row["name"], f" ({row['classifier']})" if with_classifier else ""].add(row["terms"])
        phrases = []
        for (name, classifier), sizes in methods.items():
            *smaller, largest = sorted(sizes)
            terms = _alternatives([*map("{:,}".format, smaller), plural(largest, "term")], " or ")
            phrases.append(f"{NO_SELECTION if name == 'none' else name} with {terms}{classifier}")
        return _alternatives(phrases, ", or ")

    ending = (
        f"but this data cannot tell it from {listed(*ties)}" if ties else f"and its lead over every other row {_REAL}"
    )
    sentences = [f"The most accurate is {listed(best)}, at {percent(best['accuracy'])}%, {ending}."]
    if ties and worse:
        sentences.append(f"The other {'row is' if worse == 1 else f'{worse:,} rows are'} worse by more than chance.")
    if smallest is not best:
        gap = percent(best["accuracy"] - smallest["accuracy"])
        sentences.append(f"The smallest vocabulary that ties is {listed(smallest)}, {gap} points behind.")
    if ties:
        sentences.append("A tie does not show that two rows are equal: more documents may part them.")
    return sentences + [_winner(contest, with_classifier) for contest in contests]


def _winner(rows: Sequence[Row], with_classifier: bool) -> str:
    best, ties = _best_and_ties(rows)
    classifier = f" with {best['classifier']}" if with_classifier else ""
    kept = f" with {best['terms']:,} kept" if best["terms"] != best["size"] else ""
    sentence = f"At {plural(best['size'], 'term')}{classifier}, the best selector is {best['name']}{kept}"
    sentence += f", at {percent(best['accuracy'])}%"
    if ties:
        return f"{sentence}, but it cannot be told from {_alternatives([row['name'] for row in ties], ' or ')}."
    return f"{sentence}, and its lead {_REAL}." if len(rows) > 1 else f"{sentence}, and no other was tried."


def _best_and_ties(rows: Sequence[Row]) -> tuple[Row, list[Row]]:
    best, *others = sorted(rows, key=lambda row: (not row["best"], -row["accuracy"]))
    return best, [row for row in others if row["verdict"] == "tie"]


def _alternatives(phrases: list[str], last: str) -> str:
    return last.join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
