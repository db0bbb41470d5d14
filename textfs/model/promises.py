"""`--threshold`, `--precision` and `--recall` as probabilities for each class, and what a model cannot promise."""

from __future__ import annotations

import re
import warnings
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textfs.errors import ModelError, SettingsError, TextfsWarning, listing
from textfs.model.calibration import SetCalibration
from textfs.settings import AnswerSettings

if TYPE_CHECKING:
    from textfs.model.model import Model

_FAR_BELOW, _STANDARD_ERRORS, _FEWEST = 0.25, 2, 5


class Cuts(NamedTuple):
    """A class is held back under its entry of `least`. One of `recalled` is given from its probability on."""

    least: np.ndarray
    recalled: dict[int, float]

    @property
    def lowest(self) -> np.ndarray:
        """For each class, the cut that decides whether it is given."""
        lowest = self.least.astype(float)
        for label, cut in self.recalled.items():
            lowest[label] = min(cut, lowest[label] or cut)
        return lowest


def cuts_for(model: Model, wanted: AnswerSettings) -> Cuts:
    """It raises if the model lacks what `wanted` needs."""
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
    least, recalled = np.full(classes, wanted.threshold), {}
    if record and wanted.precision:
        least = np.maximum(record.thresholds(wanted.precision, classes), least)
    for label, share in wanted.recall.items():
        assert record
        recalled[model.labels.index(label)] = record.recall_cut(model.labels.index(label), share)[0]
    return Cuts(least, recalled)


def warn_of_broken_promises(model: Model, wanted: AnswerSettings, cuts: Cuts) -> None:
    messages = []
    if never := [
        label
        for number, label in enumerate(model.labels)
        if np.isinf(cuts.least[number]) and label not in wanted.recall
    ]:
        messages.append(
            f"These classes cannot be shown to reach --precision {wanted.precision}, and are never given: "
            f"{listing(never, 30)}."
        )
    for label, share in wanted.recall.items():
        if model.record and (most := model.record.recall_cut(model.labels.index(label), share)[1]) < share:
            messages.append(
                f"{label} has too few documents with a known term to promise --recall {share:g}: "
                f"expect {int(100 * most)}%, or train with more of them."
            )
    if len(wanted.recall) > 1 and not isinstance(model.calibration, SetCalibration):
        first, *later = wanted.recall
        messages.append(
            f"A text gets one label, and --recall gives {first} first, so {listing(later)} may fall far short: "
            "check with evaluate."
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
