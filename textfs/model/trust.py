"""The answers that held-out training documents got, from which a model makes its promises."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

_MARGIN, _MARGIN_OF_FORMAT_2 = 1.28, 1.96  # standard errors
_LEVELS_PER_NAT = 10


def levels(probabilities: Any) -> np.ndarray:
    """Their log odds in a byte each, from 1 up. A negative one, which stands for no chance at all, is 0."""
    inside = np.clip(probabilities, 1e-9, 1 - 1e-9, dtype=float)
    found = np.clip(np.rint(_LEVELS_PER_NAT * np.log(inside / (1 - inside))) + 128, 1, 255)
    return np.where(np.less(probabilities, 0), 0, found).astype(np.uint8)


@dataclass(frozen=True)
class HeldOut:
    """The documents of a track record, for promises that depend on each other.

    `answer_rows` and `truth_rows` say whose each of its entries is. `open_levels` (documents, classes) are the `levels`
    at which `--recall` could give each class, and a rule's answer has a `held_familiarity` of 1.
    """

    answer_rows: np.ndarray
    truth_rows: np.ndarray
    held_familiarity: np.ndarray
    open_levels: np.ndarray


@dataclass(frozen=True)
class TrackRecord:
    """For each label given to a held-out training document: its class, its probability, and whether it was right.

    For each label that such a document has: its class, `truth`, and its `chance`, the probability that it got, or -1
    if it could not be given. A model of format 2 lacks these two. Before format 4, a model lacks the `documents`, and
    its record took no account of its rules.
    """

    given: np.ndarray
    confidence: np.ndarray
    right: np.ndarray
    truth: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    chance: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    documents: HeldOut | None = None

    def if_familiar(self, least: float) -> Self:
        """With no answer for the documents that are less familiar."""
        return self._without(self.documents.held_familiarity < least) if self.documents else self

    def after_recall(self, label: int, cut: float) -> Self:
        """With no other answer for the documents that get `label` from this probability on."""
        return self._without(self.documents.open_levels[:, label] >= levels(max(cut, 0))) if self.documents else self

    def _without(self, is_out: np.ndarray) -> Self:
        assert self.documents
        kept = ~is_out[self.documents.answer_rows]
        return replace(
            self,
            given=self.given[kept],
            confidence=self.confidence[kept],
            right=self.right[kept],
            chance=np.where(is_out[self.documents.truth_rows], np.float32(-1), self.chance),
            documents=replace(self.documents, answer_rows=self.documents.answer_rows[kept]),
        )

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
