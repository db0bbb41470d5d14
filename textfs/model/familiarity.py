"""How much a text is like the training documents, and how sure an answer to a strange one may be."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textfs.text.analyzer import are_words
from textfs.text.packing import TermIndex, Terms, code_of

STEPS_PER_NAT = 4
UNKNOWN = math.log(0.2)


class Lengths(NamedTuple):
    """Each text is `padded` with rare words, or one familiar word would make a short one look at home.

    Those words have `prior` steps in all, so that many unknown words look stranger than a few. A text of more than
    `longest` words counts for less, since no score was calibrated on such a text.
    """

    padded: float = 3.0
    longest: float = 1e18
    prior: float = 0.0

    def mean(self, steps: Any, words: Any) -> Any:
        """From the sum of a text's steps and its number of words."""
        mean = (steps + self.prior) / (words + self.padded)
        return np.float32(mean * (self.longest / np.maximum(words, self.longest)))


class Ceiling(NamedTuple):
    """The most probability that a text gets: `heights` at these `familiarities`, and straight lines between them."""

    familiarities: tuple[float, ...]
    heights: tuple[float, ...]

    @property
    def reach(self) -> float:
        """The familiarity from which it rises to 1."""
        return self.familiarities[-2]

    def at(self, familiarity: Any) -> Any:
        return np.interp(familiarity, self.familiarities, self.heights)

    def lowered(self, probabilities: np.ndarray, familiarity: np.ndarray, rest: float) -> np.ndarray:
        """Each row (texts, labels) moves towards `rest` until it fits, so its labels keep their order."""
        excess = np.maximum(probabilities.max(axis=1) - self.at(familiarity), 0)
        share = excess / np.maximum(probabilities.max(axis=1) - rest, 1e-12)
        return probabilities + share[:, None] * (rest - probabilities)


@dataclass(frozen=True)
class Familiarity:
    """`steps` (words, classes) is how much likelier a word is in a class than in general Chinese, above `UNKNOWN`.

    Its rows are for `words`, the commonest first, and then for the words that are known only by their `codes`.
    `usual` holds the means of held-out training documents, in rising order.
    """

    words: list[str]
    steps: np.ndarray
    usual: np.ndarray
    codes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    lengths: Lengths = field(default_factory=Lengths)
    ceiling: Ceiling | None = None

    @cached_property
    def _rows(self) -> dict[str | int, bytes]:
        rows = np.ascontiguousarray(self.steps).view(f"V{self.steps.shape[1]}")
        return dict(zip([*self.words, *self.codes.tolist()], rows.ravel().tolist(), strict=True))

    def steps_of(self, word: str) -> bytes | None:
        """For each class."""
        return self._rows.get(word) or self._rows.get(code_of(word))

    @cached_property
    def _index(self) -> TermIndex:
        index = TermIndex(self.words)
        index.add(self.codes)
        return index

    def of(self, terms: Terms, counts: Any, classes: np.ndarray) -> np.ndarray:
        """For CSR `counts` (documents, terms), the share of usual documents less familiar than each row."""
        is_counted, documents = are_words(terms).take(counts.indices), len(classes)
        rows = np.repeat(np.arange(documents), np.diff(counts.indptr))[entries := np.flatnonzero(is_counted)]
        places, times = self._index.find(terms)[counts.indices[entries]], counts.data[entries].astype(float)
        steps = np.bincount(rows, times * self.steps[places, classes[rows]] * (places >= 0), documents)
        return self.share_below(self.lengths.mean(steps, np.bincount(rows, times, documents)))

    def share_below(self, means: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.usual, means) / len(self.usual)
