"""How far several runs of a selector agree. Each measure is 1 when they agree entirely.

The runs must share one numbering of the features, or name them. Where a measure is undefined, it is NaN. A selector
that ignores its data is perfectly stable, so read these beside accuracy.

>>> runs = [["税", "法", "球"], ["税", "法", "田"], ["税", "球", "田"]]
>>> jaccard(runs), round(nogueira(runs, features=10), 3)
(0.5, 0.524)
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import rankdata

from textfs.errors import SettingsError
from textfs.option import require_whole

Subsets = Iterable[Iterable[Hashable]]


def spearman(scores: Any) -> float:
    """The mean rank correlation between the rows of `scores` (runs, features); ties share their average rank.

    It is NaN if a run scores all features alike.

    >>> round(spearman([[0.9, 0.5, 0.1], [30, 10, 20]]), 3)
    0.5
    """
    runs = [np.asarray(run, dtype=float) for run in scores]
    _require_two(runs)
    if any(run.ndim != 1 or run.shape != runs[0].shape or np.isnan(run).any() for run in runs):
        raise SettingsError("Spearman needs a score for every feature in every run: score one shared vocabulary.")
    if any(len(np.unique(run)) < 2 for run in runs):
        return math.nan
    return float(np.corrcoef(rankdata(runs, axis=1))[np.triu_indices(len(runs), 1)].mean())


def jaccard(subsets: Subsets) -> float:
    """The mean, over pairs of runs, of the share of their features that both kept. Two empty runs agree."""
    return fmean(len(a & b) / len(a | b) if a or b else 1.0 for a, b in combinations(_as_sets(subsets), 2))


def kuncheva(subsets: Subsets, features: int) -> float:
    """The mean overlap of pairs of runs, corrected so that choosing at random among `features` gives 0.

    It is NaN if the runs differ in size (use `nogueira`), or keep nothing or everything. Kuncheva, 2007.
    """
    runs = _as_sets(subsets)
    stability = nogueira(runs, features)  # the two are equal for runs of one size
    return stability if len(set(map(len, runs))) == 1 else math.nan


def nogueira(subsets: Subsets, features: int) -> float:
    """1 less the variance of each feature's selection, relative to choosing at random among `features`.

    It equals `kuncheva` for runs of one size, and also takes unequal ones. It is NaN if all runs keep nothing, or all
    keep everything. Nogueira, Sechidis and Brown, JMLR 18, 2018.
    """
    runs = _as_sets(subsets)
    require_whole("features", features)
    shares = selection_frequency(runs).values()
    if features is None or len(shares) > features:
        raise SettingsError(
            f"The runs hold {len(shares)} features, not {features}: give the size of the whole vocabulary."
        )
    mean_size = fmean(map(len, runs))
    if mean_size in (0, features):
        return math.nan
    variance = math.fsum(share * (1 - share) for share in shares)
    return 1 - variance * len(runs) / (len(runs) - 1) / (mean_size * (1 - mean_size / features))


def selection_frequency(subsets: Subsets) -> dict[Hashable, float]:
    """The share of runs that kept each feature, most frequent first and then in order of appearance.

    >>> selection_frequency([[4, 7], [7]])
    {7: 1.0, 4: 0.5}
    """
    runs = [_members(subset) for subset in subsets]
    counts = Counter(feature for run in runs for feature in run)
    return {feature: count / len(runs) for feature, count in counts.most_common()}


def _members(subset: Iterable[Hashable]) -> list[Hashable]:
    """The distinct features of one run: column numbers or terms, or a mask such as `get_support()` gives."""
    members = subset.tolist() if isinstance(subset, np.ndarray) else list(subset)
    if members and all(isinstance(member, bool | np.bool_) for member in members):
        return [column for column, kept in enumerate(members) if kept]
    return list(dict.fromkeys(members))


def _as_sets(subsets: Subsets) -> list[set[Hashable]]:
    runs = [set(_members(subset)) for subset in subsets]
    _require_two(runs)
    return runs


def _require_two(runs: list[Any]) -> None:
    if len(runs) < 2:
        raise SettingsError(f"Stability compares runs, and got {len(runs)}: give at least two.")
