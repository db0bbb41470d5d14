"""The user's list of terms in a fold. Terms that the held-out documents helped to choose are chosen again."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textfs.learners.examples import Examples
from textfs.recipe.selectors import plain
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.provenance import chosen_terms
from textfs.training.selecting import Candidates

_SURE_SHARE = 0.1


class Steering(NamedTuple):
    """Columns that a fold must keep, and must not. `reselected` is the length of a list that a fold chooses anew."""

    forced: list[int]
    barred: np.ndarray | None = None
    reselected: int = 0

    def reopened(self, settings: TrainSettings) -> TrainSettings:
        """With a selector, if there is a whole vocabulary to choose."""
        if not (self.reselected and settings.only_forced_terms):
            return settings
        return replace(plain(settings, "ig-balanced", self.reselected), only_forced_terms=False)


def steering_of(documents: CountedCorpus, y: np.ndarray) -> Steering:
    chosen, listed = chosen_terms(documents), documents.forced_columns
    if not chosen or not listed:
        return Steering(listed)
    # Any fold would choose the very best terms, so those that the list lacks were taken out by hand, and stay out.
    ranking = TrainSettings(selector="ig-balanced", terms=max(round(_SURE_SHARE * len(listed)), 1))
    best = Candidates(Examples.of(documents.counts, y), ranking).choose(ranking).space.columns
    added = [column for column in listed if documents.terms[column] not in chosen]
    return Steering(added, np.setdiff1d(best, listed), len(listed))
