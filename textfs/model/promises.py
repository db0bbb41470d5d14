"""`--threshold`, `--precision` and `--recall` as probabilities for each class, and what a model cannot promise."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.errors import ModelError, SettingsError, TextfsWarning, listing
from textfs.model.calibration import SetCalibration
from textfs.model.rules import ALWAYS, HINT
from textfs.model.trust import TrackRecord
from textfs.settings import AnswerSettings

if TYPE_CHECKING:
    from textfs.model.model import Model

_FAR_BELOW, _STANDARD_ERRORS, _FEWEST = 0.25, 2, 5


class Cuts(NamedTuple):
    """A class is held back under its entry of `least`. One of `recalled` is given from its probability on.

    `shortfalls` say which promises these cuts do not keep.
    """

    least: np.ndarray
    recalled: dict[int, float]
    shortfalls: list[str]

    @property
    def lowest(self) -> np.ndarray:
        """For each class, the cut that decides whether it is given."""
        lowest = self.least.astype(float)
        for label, cut in self.recalled.items():
            lowest[label] = min(cut, lowest[label] or cut)
        return lowest


def cuts_for(model: Model, wanted: AnswerSettings) -> Cuts:
    """It raises if the model lacks what `wanted` needs, or cannot keep it."""
    record, classes = model.record, len(model.labels)
    needs = {
        "--precision": (wanted.precision, record),
        "--recall": (wanted.recall, record and len(record.truth)),
        "--min-familiarity": (wanted.min_familiarity, model.familiarity),
    }
    for flag in (flag for flag, (asked, learned) in needs.items() if asked and not learned):
        if "keywords" in model.training:
            raise ModelError(f"The model rests on no labelled text, so it cannot keep {flag}: train with some labels.")
        cause = "has no words, or too few documents" if "stages" in model.training else "is from an earlier release"
        raise ModelError(f"The model {cause}, so for {flag} it must be retrained, as with train --like.")
    if unknown := [label for label in wanted.recall if label not in model.labels]:
        raise SettingsError(
            f"--recall names {unknown[0]!r}, which is no class: choose from {listing(model.labels, 30)}."
        )
    least, recalled, shortfalls = np.full(classes, wanted.threshold), dict[int, float](), list[str]()
    if not record:
        return Cuts(least, recalled, shortfalls)
    record = record.if_familiar(wanted.min_familiarity)
    for label, share in wanted.recall.items():
        number = model.labels.index(label)
        recalled[number], most = record.recall_cut(number, share)
        if most < share:
            shortfalls.append(_recall_shortfall(model, wanted, label, most))
        if not isinstance(model.calibration, SetCalibration):
            record = record.after_recall(number, recalled[number])
    if wanted.precision:
        least = np.maximum(record.thresholds(wanted.precision, classes), least)
        shortfalls += _precision_shortfalls(model, record, wanted, least)
    if shortfalls and record.documents:
        raise SettingsError(shortfalls[0])
    return Cuts(least, recalled, shortfalls)


def _recall_shortfall(model: Model, wanted: AnswerSettings, label: str, most: float) -> str:
    causes = {
        "the rules keep it from too many": any(rule.rule != HINT for rule in model.user_rules),
        "an earlier --recall takes too many": label != next(iter(wanted.recall)),
        "--min-familiarity holds back too many": wanted.min_familiarity,
    }
    cause = ", or ".join(["it has too few documents with a known term", *filter(causes.get, causes)])
    remedy = f"ask for at most {math.floor(100 * most) / 100:g}" if most >= 0.01 else "drop it"
    return (
        f"--recall {wanted.recall[label]:g} cannot be promised for {label}, as {cause}: "
        f"{remedy}, or train with more of its documents."
    )


def _precision_shortfalls(
    model: Model, record: TrackRecord, wanted: AnswerSettings, least: np.ndarray
) -> Iterator[str]:
    """No cut holds back the answer of an `always` rule."""
    for label in sorted({rule.label for rule in model.user_rules if rule.rule == ALWAYS} - wanted.recall.keys()):
        number = model.labels.index(label)
        right = record.right[(record.given == number) & (record.confidence == 1)]
        if np.isinf(least[number]) and len(right) and right.mean() < (wanted.precision or 0):
            yield (
                f"--precision {wanted.precision} cannot be promised, as the always rules for {label} are right for "
                f"{right.mean():.0%} of their documents: make them hints, or ask for less."
            )


def check_promises(model: Model, wanted: AnswerSettings, cuts: Cuts) -> None:
    """A model from before format 4 keeps the answers that it gave, so what they lack is only named."""
    messages = list(cuts.shortfalls)
    if model.record and not model.record.documents:
        if model.user_rules and (wanted.precision or wanted.recall):
            raise ModelError(
                "The model is from an earlier release, which learned --precision and --recall without its rules: "
                "train it again, as with train --like."
            )
        if len(wanted.recall) > 1 and not isinstance(model.calibration, SetCalibration):
            first, *later = wanted.recall
            messages.append(
                f"A text gets one label, and --recall gives {first} first, so {listing(later)} may fall far short: "
                "train the model again, and it will allow for that."
            )
    never = [
        label
        for label, cut in zip(model.labels, cuts.least, strict=True)
        if np.isinf(cut) and label not in wanted.recall
    ]
    if never:
        messages.append(
            f"These classes cannot be shown to reach --precision {wanted.precision}, and are never given: "
            f"{listing(never, 30)}."
        )
    for message in messages:
        warnings.warn(message, TextfsWarning, stacklevel=4)


def missed_classes(labels: list[str], found: np.ndarray, sizes: np.ndarray) -> str | None:
    """A sentence on the classes whose recall is far below the others', from each one's documents and those found."""
    recall = found / np.maximum(sizes, 1)
    others = (recall.sum() - recall) / max(np.count_nonzero(sizes) - 1, 1)
    doubt = _STANDARD_ERRORS * np.sqrt(others * (1 - others) / np.maximum(sizes, 1))
    low = np.flatnonzero((sizes >= _FEWEST) & (others - recall > np.maximum(_FAR_BELOW, doubt)))
    if not len(low := low[np.argsort(recall[low], kind="stable")]):
        return None
    flag = ("{}=0.9" if re.fullmatch(r"[\w./-]+", labels[low[0]]) else '"{}=0.9"').format(labels[low[0]])
    named = listing([f"{labels[number]} {recall[number]:.0%}" for number in low])
    return (
        f"Held-out recall is far below the other classes' {others[low[0]]:.0%} for {named}. "
        f"To find more of a class, classify with --recall {flag}."
    )
