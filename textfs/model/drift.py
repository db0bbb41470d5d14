"""Whether a whole batch is unlike the training documents."""

import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np

from textfs.errors import TextfsWarning, listing
from textfs.model.familiarity import Familiarity
from textfs.model.results import Prediction
from textfs.text.analyzer import is_word
from textfs.text.tallying import TermCounts

_STRANGE = 0.05
_DRIFTED = 0.25  # five times the usual share
_ENOUGH_DOCUMENTS = 20
_MOST_READ = 2000
_JUDGED_WORDS, _TRADITIONAL = 50, 0.5


def _traditional_share(words: Sequence[str]) -> float:
    """Of the words with an ideograph that Big5 has and GB2312 lacks."""
    lengths = ((len(word.encode(each, "ignore")) for each in ("big5", "gb2312")) for word in words)
    return sum(big5 > gb for big5, gb in lengths) / max(len(words), 1)


class Drift:
    def __init__(self, familiarity: Familiarity | None) -> None:
        self._familiarity = familiarity
        self._documents = self._strange = 0
        self._unknown: Counter[str] = Counter()

    def add(self, counted: TermCounts, predictions: Sequence[Prediction]) -> None:
        if self._familiarity is None:
            return
        # Where many training documents tie for the least familiar, such a document is no news.
        usual = self._familiarity.usual
        if np.mean(usual <= usual[int(_STRANGE * len(usual))]) > 2 * _STRANGE:
            return
        has_terms = np.diff(counted.indptr) > 0
        strange = np.flatnonzero(has_terms & (np.array([each.familiarity or 0 for each in predictions]) < _STRANGE))
        if len(rows := strange[: max(0, _MOST_READ - self._strange)]):
            places = np.concatenate([counted.indices[counted.indptr[row] : counted.indptr[row + 1]] for row in rows])
            words = sorted(filter(is_word, counted.terms.take(places).strings()))  # so that the alphabet settles ties
            self._unknown.update(word for word in words if not self._familiarity.steps_of(word))
        self._documents, self._strange = self._documents + int(has_terms.sum()), self._strange + len(strange)

    def tallies(self) -> tuple[int, int, dict[str, int]]:
        return self._documents, self._strange, dict(self._unknown.most_common(100))

    def add_tallies(self, documents: int, strange: int, unknown: dict[str, int]) -> None:
        self._documents, self._strange = self._documents + documents, self._strange + strange
        self._unknown.update(unknown)

    def warn(self) -> None:
        if self._documents >= _ENOUGH_DOCUMENTS and self._strange > _DRIFTED * self._documents:
            unknown = [word for word, _ in self._unknown.most_common(_JUDGED_WORDS)]
            known = self._familiarity.words[:_JUDGED_WORDS] if self._familiarity else []
            remedy = "Train again with such texts, or use --min-familiarity."
            if _traditional_share(unknown) > _TRADITIONAL > _traditional_share(known):
                remedy = "They are in traditional script: train again without --no-simplify, and it is converted."
            warnings.warn(
                f"The text has drifted: {self._strange / self._documents:.0%} of it is unfamiliar, against "
                f"{_STRANGE:.0%} in training. The commonest unknown words: {listing(unknown[:8]) or 'none'}. {remedy}",
                TextfsWarning,
                stacklevel=2,
            )
