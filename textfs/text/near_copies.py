"""Texts that are nearly the same, found from samples of their content without comparing every pair."""

import numpy as np

SIMILARITY = 0.8
SHINGLE = 5
SKETCH_SIZE = 64

_MOST_OWN, _LEAST_SHARED = 10, 4  # runs of two short texts
_KEYS = 8  # if half of a text's runs are shared, one of this many is, more than 99 times in 100
_VACANT = np.uint32(2**32 - 1)
_BLANK = np.full(SKETCH_SIZE, _VACANT)
_MIXER = 0x9E3779B1
_BLOCK = 2**14


def sketch(points: np.ndarray) -> np.ndarray:
    """The smallest hashes of the runs of `SHINGLE` in a text's `word_points`: a sample that similar texts share."""
    count = max(0, len(points) - SHINGLE + 1)
    hashes = np.zeros(count, np.uint32)
    for offset in range(SHINGLE):
        hashes += points[offset : offset + count]
        hashes *= _MIXER
    hashes *= _MIXER
    hashes = np.sort((hashes ^ hashes >> 15) * _MIXER)
    distinct = hashes[1:][hashes[1:] != hashes[:-1]]  # `np.unique` takes several times as long
    return np.concatenate([hashes[:1], distinct, _BLANK])[:SKETCH_SIZE].copy()


def similarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Jaccard similarity of each pair of sketches (pairs, SKETCH_SIZE), judged on the smallest of their union."""
    merged = np.sort(np.hstack([first, second]), axis=1)
    shared = np.diff(merged, prepend=_VACANT) == 0
    sampled = (np.cumsum(~shared, axis=1, dtype=np.int16) <= SKETCH_SIZE) & (merged != _VACANT)
    return (shared & sampled).sum(axis=1) / np.maximum(1, (~shared & sampled).sum(axis=1))


def _are_near(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A few added characters are much of a short text, so there it is enough that each has few runs of its own."""
    similarity, runs = similarities(first, second), np.array([np.sum(each != _VACANT, 1) for each in (first, second)])
    common, longer = np.rint(runs.sum(axis=0) * similarity / (1 + similarity)), runs.max(axis=0)
    is_short = (longer < SKETCH_SIZE) & (common >= _LEAST_SHARED)
    return (similarity >= SIMILARITY) | (is_short & (longer - common <= np.minimum(common, _MOST_OWN)))


def cluster(sketches: np.ndarray) -> np.ndarray:
    """A group number for each sketch. Texts share one if a chain of near pairs joins them.

    A text meets only the one before it among those that have the same key, so the work is linear.
    """
    count, (rows, places) = len(sketches), np.nonzero(sketches[:, :_KEYS] != _VACANT)
    keys = sketches[rows, places]
    order = np.lexsort((sketches[rows, (places == 0).astype(int)], keys))  # by another key, the like come together
    rows, later = rows[order], np.flatnonzero(np.diff(keys[order]) == 0) + 1
    first, second = np.divmod(np.unique(rows[later - 1] * count + rows[later]), max(1, count))
    near = np.zeros(len(first), bool)
    for start in range(0, len(first), _BLOCK):
        block = slice(start, start + _BLOCK)
        near[block] = _are_near(sketches[first[block]], sketches[second[block]])
    return linked_groups(first[near], second[near], count)


def linked_groups(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """A group number for each of `count` items, shared by those that a chain of pairs joins."""
    from scipy.sparse import coo_array, csgraph  # classifying imports this file, and starts faster without SciPy

    return csgraph.connected_components(
        coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False
    )[1]
