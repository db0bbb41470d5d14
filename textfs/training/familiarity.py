"""Learn what the training documents are like, and how far the scores of other texts can be held down."""

from dataclasses import replace
from itertools import chain, product

import numpy as np
from sklearn.utils import gen_batches

from textfs.learners.examples import Examples
from textfs.learners.products import in_threads
from textfs.model.familiarity import STEPS_PER_NAT, UNKNOWN, Ceiling, Familiarity, Lengths
from textfs.model.heads import Calibration, SetCalibration
from textfs.selection.base import best_first
from textfs.text.segmentation import general_frequencies, ordinary_words
from textfs.text.targets import class_members
from textfs.text.terms import Terms, are_words
from textfs.training.vector_space import document_frequencies

_MOST_WORDS = 30_000
_MOST_CELLS = 2**22
_MOST_USUAL = 1000
_BLOCK_DOCUMENTS = 250
_UNCOMMON_DOCUMENTS = 3  # a word that may be a name needs this many
_PADDING, _LEAST_PADDING = 0.15, 2.0  # a share of the median length, and words
_PRIOR = 12.0  # steps
_LONGEST = 0.99  # a quantile of the lengths
_MOST_LOWERING = 0.0095  # of the mean score of the model's own texts, which bounds what the calibration loses
_REACHES = np.arange(0.2, 0, -0.005).round(3).tolist()
_DOUBTFUL, _NOT_SURE = 0.72, 0.79


def learn_familiarity(
    terms: np.ndarray,
    selected: np.ndarray,
    counted: Examples,
    rows: np.ndarray,
    scores: np.ndarray,
    calibration: Calibration | SetCalibration,
) -> tuple[Familiarity | None, np.ndarray]:
    """Also the familiarity of `rows`, each judged without its own words, for the best of its held-out `scores`.

    A word is spelled out only if it is one of the `selected` columns, or an ordinary word of several documents.
    """
    packed, counts, y = Terms.of(terms.tolist()), counted.X, counted.y
    words, is_term = are_words(packed), np.isin(np.arange(len(terms)), selected)
    is_ordinary = np.fromiter(map(ordinary_words().__contains__, terms), bool)
    frequency = document_frequencies(counts) * words
    least = np.where(is_term | is_ordinary, 1, _UNCOMMON_DOCUMENTS)
    columns = np.flatnonzero(frequency >= least)
    columns = columns[best_first(frequency[columns], min(_MOST_WORDS, _MOST_CELLS // scores.shape[1]))]
    if not len(columns) or not len(rows):
        return None, np.zeros(len(rows))
    is_spelled = (is_term | (is_ordinary & (frequency > 1)))[columns]
    spelled, coded = columns[is_spelled], columns[~is_spelled]
    columns = np.r_[spelled, coded]

    members = class_members(y, np.ones(len(y)))
    known, sizes = counts[:, columns].astype(float), (counts @ words.astype(counts.dtype)).astype(float)
    sums, totals, overall = (members @ known).toarray().T, members @ sizes, known.sum(axis=0)
    general, is_latin = general_frequencies(terms[columns]), packed.initials[columns] < 128
    table = _steps(sums / np.maximum(totals, 1), overall[:, None] / sizes.sum(), general[:, None], is_latin[:, None])

    is_rare, best = (frequency <= least)[columns], scores.argmax(axis=1)

    def total_steps(block: slice) -> np.ndarray:
        held, given, size = known[rows[block]], best[block], sizes[rows[block]]
        is_own = y[rows[block], given] if y.ndim == 2 else y[rows[block]] == given
        which = np.repeat(np.arange(len(given)), np.diff(held.indptr))
        word, count = held.indices.astype(np.intp), held.data
        own = (sums[word, given[which]] - is_own[which] * count) / np.maximum(totals[given] - is_own * size, 1)[which]
        others = (overall[word] - count) / np.maximum(sizes.sum() - size, 1)[which]
        steps = _steps(own, others, general[word], is_latin[word]) * ~is_rare[word]
        return np.bincount(which, count * steps, len(given))

    steps = np.concatenate(list(in_threads(total_steps, gen_batches(len(rows), _BLOCK_DOCUMENTS))))
    median, longest = np.quantile(sizes, [0.5, _LONGEST]).tolist()
    lengths = Lengths(round(max(_PADDING * median, _LEAST_PADDING), 1), round(max(longest, 1.0), 1), _PRIOR)
    means = lengths.mean(steps, sizes[rows])
    familiarity = Familiarity(terms[spelled].tolist(), table, means, packed.codes[coded], lengths)
    return with_usual(familiarity, means, calibration.probabilities(scores), y.ndim == 2)


def with_usual(
    familiarity: Familiarity, means: np.ndarray, probabilities: np.ndarray, is_sets: bool
) -> tuple[Familiarity, np.ndarray]:
    """Measured against the documents that have these `means` and `probabilities`; and the familiarity of each."""
    kept = min(len(means), _MOST_USUAL)
    usual = np.sort(means)[((np.arange(kept) + 0.5) * len(means) / kept).astype(int)]
    familiarity = replace(familiarity, usual=usual)
    familiar = familiarity.share_below(means)
    ceiling = _ceiling(probabilities, familiar, is_sets)
    return replace(familiarity, ceiling=ceiling), familiar


def _steps(own: np.ndarray, overall: np.ndarray, general: np.ndarray, is_latin: np.ndarray) -> np.ndarray:
    """Every English word is rare in general Chinese, so it counts half."""
    nats = np.log((0.5 * own + 0.3 * overall) / general + np.exp(UNKNOWN)) - UNKNOWN
    return np.rint(STEPS_PER_NAT * np.where(is_latin, nats / 2, nats)).astype(np.uint8)


def _ceiling(probabilities: np.ndarray, familiarity: np.ndarray, is_sets: bool) -> Ceiling | None:
    """The strictest that costs held-out documents little. There is none where the strangest of them are sure too.

    Each keeps the texts under some familiarity, its reach, below 0.8. A wide reach matters more than a low start.
    """
    best, chance = probabilities.max(axis=1), 1 / probabilities.shape[1]
    starts = np.linspace(0 if is_sets else chance + (1 - chance) / 4, _DOUBTFUL, 3).round(3).tolist()
    for start, reach in chain(product(starts, _REACHES[:-8]), product(starts, _REACHES[-8:])):
        ceiling = Ceiling((0.0, round(reach / 10, 4), reach, round(1.2 * reach, 4)), (start, _DOUBTFUL, _NOT_SURE, 1.0))
        if np.maximum(best - ceiling.at(familiarity), 0).mean() <= _MOST_LOWERING:
            return ceiling
    return None
