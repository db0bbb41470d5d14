"""Labels that are paths. A model learns the whole paths, so its answers are consistent, and a parent is their sum."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textfs.model.results import Candidate


class Level(NamedTuple):
    """The paths cut to one depth, and for each label, its place among them."""

    names: list[str]
    places: np.ndarray

    def summed(self, values: np.ndarray) -> np.ndarray:
        """(documents, labels) to (documents, names)."""
        return values @ np.eye(len(self.names))[self.places]


def levels_of(labels: Sequence[str], separator: str | None) -> list[Level]:
    """From the top down to the labels themselves; none without a separator."""
    paths = [label.split(separator) for label in labels] if separator else []
    levels = []
    for depth in range(1, max(map(len, paths), default=0) + 1):
        names, places = np.unique([str(separator).join(path[:depth]) for path in paths], return_inverse=True)
        levels.append(Level(names.tolist(), places))
    return levels


def sure_parent(
    levels: list[Level], probabilities: np.ndarray, label: int, threshold: float, is_set: bool
) -> Candidate | None:
    """The nearest ancestor of `label` that reaches the threshold."""
    for names, places in reversed(levels[:-1]):
        below = probabilities[places == places[label]]
        if (score := float(1 - np.prod(1 - below) if is_set else below.sum())) >= threshold:
            return Candidate(names[places[label]], min(score, 1.0))
    return None
