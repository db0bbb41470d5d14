"""Learn, from held-out training documents, when an answer can be trusted."""

import numpy as np
from scipy import sparse

from textfs.model.calibration import Calibration, SetCalibration
from textfs.model.trust import STEPS_PER_NAT, UNKNOWN, Familiarity, TrackRecord, mean_steps
from textfs.text.analyzer import are_words
from textfs.text.packing import Terms
from textfs.text.segmenting import general_frequencies
from textfs.text.targets import class_members, class_sizes
from textfs.training.held_out import OutOfFold

_MOST_WORDS = 30_000
_MOST_CELLS = 2**22
_MOST_USUAL = 1000


def track_record(calibration: Calibration | SetCalibration, found: OutOfFold, y: np.ndarray) -> TrackRecord:
    y, answered = y[found.held], np.flatnonzero(np.isin(found.held, found.rows))
    chances = np.full((len(y), found.scores.shape[1]), -1, np.float32)
    chances[answered] = probabilities = calibration.probabilities(found.scores)
    if isinstance(calibration, SetCalibration):
        places, given = np.nonzero(calibration.chosen(probabilities))
        rows, (owners, truth) = answered[places], np.nonzero(y)
    else:
        rows, given, owners, truth = answered, found.scores.argmax(axis=1), np.arange(len(y)), y
    right = y[rows, given] if y.ndim == 2 else y[rows] == given
    # In order, the arrays pack into half the room.
    confidence, chance = chances[rows, given], chances[owners, truth]
    first, second = np.lexsort((confidence, given)), np.lexsort((chance, truth))
    answers = given[first].astype(np.int32), confidence[first], right[first].astype(np.uint8)
    return TrackRecord(*answers, truth[second].astype(np.int32), chance[second])


def _steps(own: np.ndarray, overall: np.ndarray, general: np.ndarray) -> np.ndarray:
    ratios = np.log((0.5 * own + 0.3 * overall) / general + np.exp(UNKNOWN))
    return np.rint(STEPS_PER_NAT * (ratios - UNKNOWN)).astype(np.uint8)


def learn_familiarity(
    terms: np.ndarray, counts: sparse.csr_array, y: np.ndarray, rows: np.ndarray, best: np.ndarray
) -> Familiarity | None:
    """`best` holds the held-out guesses for `rows`. Each of those is judged without its own words."""
    words, classes = are_words(Terms.of(terms.tolist())), len(class_sizes(y))
    frequency = np.bincount(counts.indices, minlength=len(words)) * words
    if not frequency.any() or not len(rows):
        return None
    most = min(np.count_nonzero(frequency), _MOST_WORDS, _MOST_CELLS // classes)
    columns = np.argsort(-frequency, kind="stable")[:most]
    members = class_members(y, np.ones(len(y)))
    known, lengths = counts[:, columns].astype(float), (counts @ words.astype(counts.dtype)).astype(float)
    sums, totals, overall = (members @ known).toarray().T, members @ lengths, known.sum(axis=0)
    general = general_frequencies(terms[columns])
    table = _steps(sums / np.maximum(totals, 1), overall[:, None] / lengths.sum(), general[:, None])

    held = known[rows]
    which = np.repeat(np.arange(len(rows)), np.diff(held.indptr))
    word, label, count, length = held.indices.astype(np.intp), best[which], held.data, lengths[rows][which]
    is_own = (y[rows, best] if y.ndim == 2 else y[rows] == best)[which]
    own = (sums[word, label] - is_own * count) / np.maximum(totals[label] - is_own * length, 1)
    steps = _steps(own, (overall[word] - count) / np.maximum(lengths.sum() - length, 1), general[word])
    usual = np.sort(mean_steps(np.bincount(which, count * steps, len(rows)), lengths[rows]))
    usual = usual[((np.arange(size := min(len(usual), _MOST_USUAL)) + 0.5) * len(usual) / size).astype(int)]
    return Familiarity(terms[columns].tolist(), table, usual)
