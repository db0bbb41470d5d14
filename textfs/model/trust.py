"""What held-out training documents say about when an answer can be trusted."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from textfs.text.analyzer import are_words
from textfs.text.packing import TermIndex, Terms

STEPS_PER_NAT = 4
UNKNOWN = math.log(0.2)
_MARGIN, _MARGIN_OF_FORMAT_2 = 1.28, 1.96  # standard errors
_ASSUMED_UNKNOWN = 3  # words added to each text, or one familiar word would make a short one look at home


def mean_steps(steps: Any, words: Any) -> Any:
    """From the sum of a text's steps and its number of words."""
    return np.float32(steps / (words + _ASSUMED_UNKNOWN))


@dataclass(frozen=True)
class Familiarity:
    """`steps` (words, classes) is how much likelier a word is in a class than in general Chinese, above `UNKNOWN`.

    `usual` holds the means of held-out training documents, in rising order.
    """

    words: list[str]
    steps: np.ndarray
    usual: np.ndarray

    @cached_property
    def steps_of(self) -> dict[str, bytes]:
        rows = np.ascontiguousarray(self.steps).view(f"V{self.steps.shape[1]}")
        return dict(zip(self.words, rows.ravel().tolist(), strict=True))

    @cached_property
    def _index(self) -> TermIndex:
        return TermIndex(self.words)

    def of(self, terms: Terms, counts: Any, classes: np.ndarray) -> np.ndarray:
        """For CSR `counts` (documents, terms), the share of usual documents less familiar than each row."""
        is_counted, documents = are_words(terms).take(counts.indices), len(classes)
        rows = np.repeat(np.arange(documents), np.diff(counts.indptr))[entries := np.flatnonzero(is_counted)]
        places, times = self._index.find(terms)[counts.indices[entries]], counts.data[entries].astype(float)
        steps = np.bincount(rows, times * self.steps[places, classes[rows]] * (places >= 0), documents)
        return np.searchsorted(self.usual, mean_steps(steps, np.bincount(rows, times, documents))) / len(self.usual)


@dataclass(frozen=True)
class TrackRecord:
    """For each label given to a held-out training document: its class, its probability, and whether it was right.

    For each label that such a document has: its class, `truth`, and its `chance`, the probability that it got, or -1
    if the document had no term. A model of format 2 lacks these two.
    """

    given: np.ndarray
    confidence: np.ndarray
    right: np.ndarray
    truth: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    chance: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))

    def recall_cut(self, label: int, share: float) -> tuple[float, float]:
        """The probability that `share` of the class's new documents should reach, and the most that can be promised.

        A new document is as likely to fall in any of the n + 1 gaps between the n that were held out.
        """
        chances = np.sort(self.chance[self.truth == label])[::-1]
        if not (known := int(np.count_nonzero(chances >= 0))):
            return np.inf, 0.0
        needed = min(math.ceil(round(share * (len(chances) + 1), 9)), known)
        return float(np.nextafter(chances[max(needed, 1) - 1], -1)), known / (len(chances) + 1)

    def thresholds(self, precision: float, classes: int) -> np.ndarray:
        """For each class, the lowest probability above which it is that precise; infinite if there is none.

        Precision is taken at the low end of its Wilson interval, so a class with few answers must do better.
        """
        margin = _MARGIN if len(self.truth) else _MARGIN_OF_FORMAT_2
        found = np.full(classes, np.inf)
        for label in np.unique(self.given):
            rows = np.flatnonzero(self.given == label)
            rows = rows[np.argsort(-self.confidence[rows], kind="stable")]
            confidence, answers = self.confidence[rows], np.arange(1, len(rows) + 1)
            spare = np.cumsum(self.right[rows]) / answers - precision
            is_precise = spare >= margin * np.sqrt(precision * (1 - precision) / answers)
            if len(cuts := np.flatnonzero(is_precise & np.append(np.diff(confidence) < 0, True))):
                found[label] = np.nextafter(confidence[cuts[-1]], 0)
        return found
