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


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for their number.

    >>> holm([0.5, 0.125, 0.0625])
    [0.5, 0.25, 0.1875]
    """
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()
