"""How much a text is like the training documents, and how sure an answer to a strange one may be."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from textfs.text.counter import TermCounts
from textfs.text.terms import Memo, TermIndex, Terms, are_words, code_of, is_word

STEPS_PER_NAT = 4
UNKNOWN = math.log(0.2)

_Shares = Annotated[tuple[Annotated[float, Meta(ge=0, le=1)], ...], Meta(min_length=2)]


class Lengths(NamedTuple):
    """Each text is `padded` with rare words, or one familiar word would make a short one look at home.

    Those words have `prior` steps in all, so that many unknown words look stranger than a few. A text of more than
    `longest` words counts for less, since no score was calibrated on such a text.
    """

    padded: Annotated[float, Meta(gt=0, le=1e18)]
    longest: Annotated[float, Meta(gt=0, le=1e18)]
    prior: Annotated[float, Meta(ge=0, le=1e18)]

    def mean(self, steps: Any, words: Any, larger: Any = np.maximum) -> Any:
        """From the sum of a text's steps and its number of words."""
        mean = (steps + self.prior) / (words + self.padded)
        return np.float32(mean * (self.longest / larger(words, self.longest)))


class Ceiling(NamedTuple):
    """The most probability that a text gets: `heights` at these `familiarities`, and straight lines between them.

    From the last familiarity but one it rises to 1, and a text is familiar.
    """

    familiarities: _Shares = (0.0, 0.0)
    heights: _Shares = (1.0, 1.0)

    def at(self, familiarity: Any) -> Any:
        return np.interp(familiarity, *self)


@dataclass(frozen=True)
class Familiarity:
    """`steps` (words, classes) is how much likelier a word is in a class than in general Chinese, above `UNKNOWN`.

    Its rows are for `words`, and then for the words that are known only by their `codes`. `usual` holds the means of
    held-out training documents, in rising order.
    """

    words: list[str]
    steps: np.ndarray
    usual: np.ndarray
    codes: np.ndarray
    lengths: Lengths
    ceiling: Ceiling | None = None
    is_commonest_first: bool = True

    @cached_property
    def row_codes(self) -> np.ndarray:
        """The code of each row's word."""
        return np.r_[Terms.of(self.words).codes, self.codes]

    @cached_property
    def index(self) -> TermIndex:
        index = TermIndex()
        index.add(self.row_codes)
        return index

    @cached_property
    def by_code(self) -> dict[int, bytes]:
        """The rows of `steps`. For a few words, this is sooner than `index`."""
        return dict(zip(self.row_codes.tolist(), map(bytes, self.steps), strict=True))

    @cached_property
    def _steps(self) -> Memo:
        return Memo(self._steps_of)

    def _steps_of(self, term: str) -> bytes | None:
        return self.by_code.get(code_of(term), bytes(self.steps.shape[1])) if is_word(term) else None

    def of_batch(self, counted: TermCounts, classes: np.ndarray) -> np.ndarray:
        """For each text, the share of usual documents that are less like their class than it is."""
        return self.share_below(self.means(counted, classes))

    def means(self, counted: TermCounts, classes: np.ndarray) -> np.ndarray:
        entries, rows = counted.among(are_words(counted.terms))
        places, times = self.index.find(counted.terms)[counted.indices[entries]], counted.data[entries].astype(float)
        steps = np.bincount(rows, times * self.steps[places, classes[rows]] * (places >= 0), len(classes))
        return self.lengths.mean(steps, np.bincount(rows, times, len(classes)))

    def of_text(self, occurrences: list[str], label: int) -> float:
        steps = [row[label] for row in map(self._steps.__getitem__, occurrences) if row]
        return bisect_left(self.usual.data, float(self.lengths.mean(sum(steps), len(steps), max))) / len(self.usual)

    def share_below(self, means: np.ndarray) -> np.ndarray:
        return self.usual.searchsorted(means) / len(self.usual)
