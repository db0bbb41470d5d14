"""Whether a difference between two methods is more than chance."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

SIGNIFICANT = 0.05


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


def holm(p_values: Sequence[float], *, all_pairs: bool = False) -> list[float]:
    """Corrected for their number. With `all_pairs`, they set methods against one that the same scores picked as best.

    Any pair could then have been the best and a loser, so each step counts the pairs among the methods still standing.

    >>> holm([0.5, 0.125, 0.0625]), holm([0.5, 0.125, 0.0625], all_pairs=True)
    ([0.5, 0.25, 0.1875], [0.5, 0.375, 0.375])
    """
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    left = np.arange(len(order), 0, -1)
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * (left * (left + 1) // 2 if all_pairs else left))
    return np.minimum(corrected, 1).tolist()
