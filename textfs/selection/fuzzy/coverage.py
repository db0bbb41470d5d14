"""FSA-DFI's search: the fuzzy union of the chosen features, and a lazy greedy choice of what adds most to it."""

from collections.abc import Iterator

import numpy as np

from textfs.learners.products import in_threads
from textfs.selection.fuzzy.memberships import Grades

# Gains that are equal on paper differ in their last bits; rounding lets the lowest index win those ties.
_DECIMALS = 10
_BLOCK_NUMBERS = 2**17
_FIRST_BATCH = 16


class Cover:
    """Each sample's best grade among the features added so far. Sizes and gains are weighted means over the samples."""

    def __init__(self, grades: Grades, weights: np.ndarray, n_jobs: int | None = None) -> None:
        self._grades = grades
        self._weights = weights / weights.sum()
        self._n_jobs = n_jobs
        self._lengths = np.diff(grades.starts)
        self._ceilings = grades.absent.max(axis=0)[grades.y]
        self._levels = np.zeros(len(weights))
        self._index_levels()

    @property
    def size(self) -> float:
        return float(self._weights @ self._levels)

    def add(self, column: int) -> None:
        np.maximum(self._levels, self._grades.of(column), out=self._levels)
        self._index_levels()

    def _index_levels(self) -> None:
        """Sort the samples that a zero entry could still raise by class and level, with running sums over them."""
        y, classes = self._grades.y, self._grades.absent.shape[1]
        rows = np.flatnonzero(self._levels < self._ceilings)
        keys = 2 * y[rows] + self._levels[rows]
        order = np.argsort(keys)
        rows, self._keys = rows[order], keys[order]
        self._class_starts = np.searchsorted(self._keys, 2 * np.arange(classes))
        self._floors = np.append(self._keys, np.inf)[self._class_starts] - 2 * np.arange(classes)
        self._weight_below = np.append(0, np.cumsum(self._weights[rows]))
        self._level_below = np.append(0, np.cumsum(self._weights[rows] * self._levels[rows]))

    def gains(self, columns: np.ndarray) -> np.ndarray:
        """How much each of `columns`, which must have non-zero entries, would add to the size."""
        work = np.cumsum(self._lengths[columns] + self._grades.absent.shape[1]) // _BLOCK_NUMBERS
        if not work[-1]:
            return self._block_gains(columns)
        blocks = np.split(columns, np.flatnonzero(np.diff(work)) + 1)
        return np.concatenate(list(in_threads(self._block_gains, blocks, self._n_jobs if len(blocks) > 3 else 1)))

    def _block_gains(self, columns: np.ndarray) -> np.ndarray:
        grades, lengths = self._grades, self._lengths[columns]
        absent = grades.absent.take(columns, axis=0)
        classes = absent.shape[1]

        # First as if every entry were zero: a class's grade lifts the samples of that class that lie below it.
        cells = np.flatnonzero(absent > self._floors)
        owners, labels = np.divmod(cells, classes)
        lifted = absent.ravel()[cells]
        first, last = self._class_starts[labels], np.searchsorted(self._keys, 2 * labels + lifted)
        weight = self._weight_below[last] - self._weight_below[first]
        level = self._level_below[last] - self._level_below[first]
        as_zeros = np.bincount(owners, lifted * weight - level, len(columns))

        # Then put right the entries that are not.
        offsets = np.cumsum(lengths) - lengths
        entries = np.repeat(grades.starts[columns] - offsets, lengths) + np.arange(lengths.sum())
        rows = grades.rows[entries].astype(np.intp)
        levels = self._levels[rows]
        counted = absent.ravel()[np.repeat(classes * np.arange(len(columns)), lengths) + grades.y[rows]]
        change = np.maximum(grades.present[entries], levels) - np.maximum(counted, levels)
        return np.maximum(as_zeros + np.add.reduceat(change * self._weights[rows], offsets), 0).round(_DECIMALS)


def lazy_greedy(cover: Cover, columns: np.ndarray, gains: np.ndarray) -> Iterator[tuple[int, float]]:
    """Yield the column with the highest gain, and that gain, until nothing gains. Start from the current `gains`.

    The caller adds each to the cover. A gain can only fall as the cover grows, so an old gain is an upper bound, and
    only columns whose bound beats the best fresh gain are looked at again.
    """
    bounds = gains.copy()
    leaders = np.arange(0)  # the last round's runners-up: they soon give a high gain to beat
    while bounds[best := bounds.argmax()] > 0:
        yield int(columns[best]), float(bounds[best])
        bounds[best] = 0
        batch = np.union1d(leaders, [bounds.argmax()])
        stale, fresh, size, to_beat = None, [], _FIRST_BATCH, 10.0**-_DECIMALS / 2
        while len(batch):
            bounds[batch] = np.minimum(bounds[batch], cover.gains(columns[batch]))
            fresh.append(batch)
            to_beat = max(to_beat, bounds[batch].max())
            if stale is None:
                rivals = bounds >= to_beat
                rivals[batch] = False
                stale = np.flatnonzero(rivals)
            else:
                stale = stale[bounds[stale] >= to_beat]
            batch, stale = _split_highest(stale, bounds, size := 4 * size)
        leaders = _split_highest(np.concatenate(fresh), bounds, _FIRST_BATCH)[0]


def _split_highest(places: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` of `places` that have the highest values, and the others."""
    if len(places) > count:
        places = places[np.argpartition(-values[places], count)]
    return np.sort(places[:count]), places[count:]
