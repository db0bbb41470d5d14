"""`--threshold`, `--precision` and `--recall` as probabilities for each class, learned on held-out documents."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from msgspec import Meta

from textfs.errors import SettingsError, listing
from textfs.model.rules import ALWAYS, HINT, Rule
from textfs.settings import AnswerSettings

_LEVELS_PER_NAT = 10
_FAR_BELOW = 0.25
_STANDARD_ERRORS = 2
_FEWEST = 5
_ENOUGH_ANSWERS = 100
_POOLED_MARGIN = 0.84  # with a class's own margin, a few hundred answers often show no cut at all


def odds_bytes(probabilities: Any) -> np.ndarray:
    """Their log odds in a byte each, from 1 up. A negative one, which stands for no chance at all, is 0."""
    inside = np.clip(probabilities, 1e-9, 1 - 1e-9, dtype=float)
    found = np.clip(np.rint(_LEVELS_PER_NAT * np.log(inside / (1 - inside))) + 128, 1, 255)
    return np.where(probabilities < 0, 0, found).astype(np.uint8)


@dataclass(frozen=True)
class HeldOut:
    """The documents of a track record, for promises that depend on each other.

    `answer_rows` and `truth_rows` say whose each of its entries is. `open_levels` (documents, classes) are the
    `odds_bytes` at which `--recall` could give each class, and a rule's answer has a `held_familiarity` of 1.
    """

    answer_rows: np.ndarray
    truth_rows: np.ndarray
    held_familiarity: np.ndarray
    open_levels: np.ndarray


@dataclass(frozen=True)
class TrackRecord:
    """For each label given to a held-out training document: its class, its probability, and whether it was right.

    For each label that such a document has: its class, `truth`, and its `chance`, the probability that it got, or -1
    if it could not be given. An earlier release's model may have none of these two. If it lacks the `documents`, its
    record took no account of its rules. `margin` is in standard errors. Only if it `pools` do classes share a cut.
    """

    given: np.ndarray
    confidence: np.ndarray
    right: np.ndarray
    truth: np.ndarray
    chance: np.ndarray
    documents: HeldOut | None = None
    margin: Annotated[float, Meta(ge=0, le=10)] = 1.28
    pools: bool = False

    def without(self, is_out: np.ndarray) -> Self:
        """With no answer for these of the `documents`."""
        documents: Any = self.documents
        kept = ~is_out[documents.answer_rows]
        return replace(
            self,
            given=self.given[kept],
            confidence=self.confidence[kept],
            right=self.right[kept],
            chance=np.where(is_out[documents.truth_rows], -1, self.chance),
            documents=replace(documents, answer_rows=documents.answer_rows[kept]),
        )

    def recall_cut(self, label: int, share: float) -> tuple[float, float]:
        """The probability that `share` of the class's new documents should reach, and the most that can be promised.

        A new document is as likely to fall in any of the n + 1 gaps between the n that were held out.
        """
        chances = self.chance[self.truth == label]
        known, gaps = np.sort(chances[chances >= 0]), len(chances) + 1
        if not len(known):
            return np.inf, 0.0
        needed = np.clip(math.ceil(round(share * gaps, 9)), 1, len(known))
        return float(np.nextafter(known[-needed], -1)), len(known) / gaps

    def thresholds(self, precision: float, classes: int) -> np.ndarray:
        """For each class, the lowest probability above which it is that precise; infinite if there is none.

        A class with too few answers to find its own shares the cut of all such classes, or of all classes if those have
        too few even together. It does not if its own answers above that cut clearly fall short.
        """
        found = np.array([self._cut(self.given == label, precision, self.margin) for label in range(classes)])
        if not self.pools:
            return found
        enough = max(_ENOUGH_ANSWERS, self.margin**2 * precision / (1 - precision))
        is_small = np.bincount(self.given, minlength=classes) < enough
        pool = is_small[self.given]
        shared = self._cut(pool | (pool.sum() < enough), precision, _POOLED_MARGIN)
        for label in np.flatnonzero(is_small & np.isinf(found)):
            right = self.right[(self.given == label) & (self.confidence >= shared)]
            if not len(right) or _lead(right, precision)[-1] >= -_STANDARD_ERRORS:
                found[label] = shared
        return found

    def _cut(self, is_counted: np.ndarray, precision: float, margin: float) -> float:
        """Precision is taken at the low end of its Wilson interval, so fewer answers must do better."""
        order = np.argsort(-self.confidence[is_counted], stable=True)
        confidence, right = self.confidence[is_counted][order], self.right[is_counted][order]
        cuts = confidence[(_lead(right, precision) >= margin) & (np.diff(confidence, append=-1) < 0)]
        return float(np.nextafter(cuts[-1], 0)) if len(cuts) else np.inf


def _lead(right: np.ndarray, precision: float) -> np.ndarray:
    """By how many standard errors the first answer, the first two and so on are above `precision`."""
    answers = np.arange(1, len(right) + 1)
    return (np.cumsum(right) / answers - precision) / np.sqrt(precision * (1 - precision) / answers)


class Cuts(NamedTuple):
    """A class is held back under its entry of `least`. One of `recalled` is given from its probability on.

    `cautions` say what these cuts will not do.
    """

    least: np.ndarray
    recalled: dict[int, float]
    cautions: list[str]


def recalled_class(label: str, labels: list[str]) -> int:
    if label not in labels:
        raise SettingsError(f"--recall names {label!r}, which is no class: choose from {listing(labels, 30)}.")
    return labels.index(label)


def cuts_for(
    wanted: AnswerSettings, record: TrackRecord | None, labels: list[str], rules: Sequence[Rule], label_sets: bool
) -> Cuts:
    """It raises if a promise cannot be kept. A record without its documents keeps the answers that it always gave."""
    cuts = least, recalled, cautions = Cuts(np.full(len(labels), wanted.threshold, float), {}, [])
    if not record:
        return cuts
    held_out = record.documents
    if held_out:
        record = record.without(held_out.held_familiarity < wanted.min_familiarity)
    for label, share in wanted.recall.items():
        number = recalled_class(label, labels)
        cut, most = record.recall_cut(number, share)
        if most < share:
            causes = "it has too few documents with a known term"
            if any(rule.rule != HINT for rule in rules):
                causes += ", or the rules keep it from too many"
            if recalled:
                causes += ", or an earlier --recall takes too many"
            if wanted.min_familiarity:
                causes += ", or --min-familiarity holds back too many"
            remedy = f"ask for at most {math.floor(100 * most) / 100:g}" if most >= 0.01 else "drop it"
            cautions.append(
                f"--recall {share:g} cannot be promised for {label}, as {causes}: "
                f"{remedy}, or train with more of its documents."
            )
        recalled[number] = cut
        if held_out and not label_sets:
            record = record.without(held_out.open_levels[:, number] >= odds_bytes(max(cut, 0)))
    if wanted.precision:
        np.maximum(record.thresholds(wanted.precision, len(labels)), least, out=least)
    never = {labels[number]: number for number in np.flatnonzero(np.isinf(least)) if number not in recalled}
    for label in sorted(never.keys() & {rule.label for rule in rules if rule.rule == ALWAYS}):
        right = record.right[(record.given == never[label]) & (record.confidence == 1)]  # which no cut holds back
        if len(right) and right.mean() < wanted.precision:
            cautions.append(
                f"--precision {wanted.precision} cannot be promised, as the always rules for {label} are right for "
                f"{right.mean():.0%} of their documents: make them hints, or ask for less."
            )
    if held_out and cautions:
        raise SettingsError(cautions[0])
    if not held_out and not label_sets and len(recalled) > 1:
        first, *later = wanted.recall
        cautions.append(
            f"A text gets one label, and --recall gives {first} first, so {listing(later)} may fall far short: "
            "train the model again, and it will allow for that."
        )
    if never:
        cautions.append(
            f"These classes cannot be shown to reach --precision {wanted.precision}, and are never given: "
            f"{listing(list(never), 30)}."
        )
    return cuts


def missed_classes(labels: list[str], found: np.ndarray, sizes: np.ndarray, where: str = "In this table") -> str | None:
    """A sentence on the classes whose recall is far below the others', from each one's documents and those found."""
    recall = found / np.maximum(sizes, 1)
    others = (recall.sum() - recall) / max(np.count_nonzero(sizes) - 1, 1)
    doubt = _STANDARD_ERRORS * np.sqrt(others * (1 - others) / np.maximum(sizes, 1))
    is_low = (sizes >= _FEWEST) & (others - recall > np.maximum(_FAR_BELOW, doubt))
    low = sorted(np.flatnonzero(is_low), key=recall.__getitem__)
    if not low:
        return None
    worst = labels[low[0]]
    quote = "" if re.fullmatch(r"[\w./-]+", worst) else '"'
    named = listing([f"{labels[number]} {recall[number]:.0%}" for number in low])
    return (
        f"{where}, recall is far below the other classes' {others[low[0]]:.0%} for {named}. "
        f"To find more of a class, classify with --recall {quote}{worst}=0.9{quote}."
    )
