"""Texts that are nearly the same, found by MinHash without comparing every pair."""

from collections.abc import Iterator

import numpy as np

SIMILARITY = 0.8
SHINGLE = 5
SKETCH_SIZE = 64

_BANDS, _BAND_ROWS = 12, 3  # a pair at SIMILARITY shares a band more than 99 times in 100
_VACANT = np.uint32(2**32 - 1)
_MIXER = np.uint32(0x9E3779B1)
_BLOCK = 2**14


def _mixed(values: np.ndarray) -> np.ndarray:
    values = values * _MIXER
    values ^= values >> np.uint32(15)
    return values * _MIXER


def sketch(points: np.ndarray) -> np.ndarray:
    """The smallest hashes of the runs of `SHINGLE` in a text's `word_points`: a sample that similar texts share."""
    count = max(0, len(points) - SHINGLE + 1)
    hashes = np.zeros(count, np.uint32)
    for offset in range(SHINGLE):
        hashes += points[offset : offset + count]
        hashes *= _MIXER
    hashes = _mixed(hashes)
    # Sorting only the hashes that can be among the smallest is several times faster.
    smallest = _distinct(hashes[hashes < min(int(_VACANT), 2**32 * 4 * SKETCH_SIZE // max(1, count))])
    smallest = (smallest if len(smallest) >= SKETCH_SIZE else _distinct(hashes))[:SKETCH_SIZE]
    return np.concatenate([smallest, np.full(SKETCH_SIZE - len(smallest), _VACANT)])


def _distinct(values: np.ndarray) -> np.ndarray:
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def similarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Jaccard similarity of each pair of sketches (pairs, SKETCH_SIZE), judged on the smallest of their union."""
    merged = np.sort(np.hstack([first, second]), axis=1)
    shared = np.zeros(merged.shape, dtype=bool)
    shared[:, 1:] = merged[:, 1:] == merged[:, :-1]
    sampled = (np.cumsum(~shared, axis=1, dtype=np.int16) <= SKETCH_SIZE) & (merged != _VACANT)
    return (shared & sampled).sum(axis=1) / np.maximum(1, (~shared & sampled).sum(axis=1))


def _candidates(sketches: np.ndarray) -> Iterator[np.ndarray]:
    """Pairs (2, pairs) that share a band. Each text meets only its bucket's first and previous, so work is linear."""
    vacant = sketches == _VACANT
    for seeds in np.random.default_rng(0).integers(2**32, size=(_BANDS, _BAND_ROWS), dtype=np.uint32):
        keys = np.zeros(len(sketches), np.uint64)
        for seed in seeds:
            keys = keys * np.uint64(0x9E3779B97F4A7C15) + np.where(vacant, _VACANT, _mixed(sketches ^ seed)).min(axis=1)
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        later = np.flatnonzero(keys[1:] == keys[:-1]) + 1
        yield order[np.stack([later - 1, later])]
        yield order[np.stack([np.searchsorted(keys, keys[later]), later])]


def cluster(sketches: np.ndarray) -> np.ndarray:
    """A group number for each sketch. Texts share one if a chain of similar pairs joins them."""
    count = len(sketches)
    codes = np.unique(np.concatenate([first * count + second for first, second in _candidates(sketches)]))
    first, second = np.divmod(codes, max(1, count))
    similar = np.zeros(len(codes), dtype=bool)
    for start in range(0, len(codes), _BLOCK):
        block = slice(start, start + _BLOCK)
        similar[block] = similarities(sketches[first[block]], sketches[second[block]]) >= SIMILARITY
    return linked_groups(first[similar], second[similar], count)


def linked_groups(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """A group number for each of `count` items, shared by those that a chain of pairs joins."""
    from scipy.sparse import coo_array, csgraph  # classifying imports this file, and starts faster without SciPy

    return csgraph.connected_components(
        coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False
    )[1]
