"""A pile of unlabelled documents, and what it adds to the labelled ones of a fold."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textfs.learners.examples import Examples
from textfs.learners.soft_labels import OWN_WEIGHT, spread_labels
from textfs.selection.base import best_first
from textfs.settings import TrainSettings
from textfs.text.counting import CountedCorpus
from textfs.training.vectors import learn_space

_MOST_TERMS = 30_000
_MOST_WEIGHTS = 2**23


class Taught(NamedTuple):
    """The pile's `counts`, and its `probabilities` for the classes of the documents that labelled it."""

    counts: sparse.csr_array
    probabilities: np.ndarray

    def joined(self, labelled: Examples) -> Examples:
        """The labelled documents weigh more, so that they count most with any selector and classifier."""
        pile = Examples(self.counts, sparse.csr_array(self.probabilities), np.ones(len(self.probabilities), np.float32))
        weight = min(max(2 * len(pile.weights) // len(labelled.weights), 2), OWN_WEIGHT)
        return replace(labelled, weights=weight * labelled.weights).joined(pile)


@dataclass(frozen=True)
class Lesson:
    """`documents` are labelled `y`, and `pile` has the same terms. `found_terms` are the rules' terms that it holds.

    Each of `embeddings`, from the teacher or from word vectors, has the rows of both, in that order.
    """

    documents: CountedCorpus
    y: np.ndarray
    pile: CountedCorpus
    teacher: str | None = None
    embeddings: tuple[np.ndarray, ...] = ()
    found_terms: frozenset[str] = frozenset()
    _taught: dict[bytes, Taught] = field(default_factory=dict)

    def teach(self, rows: np.ndarray) -> Taught:
        """Label the pile from these `documents` alone."""
        if (key := rows.tobytes()) not in self._taught:
            y = np.unique(self.y[rows], return_inverse=True)[1]
            counts = sparse.vstack([self.documents.counts[rows], self.pile.counts], format="csr")
            space = learn_space(counts, TrainSettings())
            space = space.keep(np.sort(best_first(space.frequency, min(_MOST_TERMS, _MOST_WEIGHTS // (y.max() + 1)))))
            parts = [np.vstack([each[rows], each[len(self.y) :]]) for each in self.embeddings]
            parts = [normalize(each - each.mean(axis=0)) / len(parts) ** 0.5 for each in parts]
            embeddings = np.hstack(parts) if parts else None
            self._taught[key] = Taught(self.pile.counts, spread_labels(space.vectors(counts), y, embeddings))
        return self._taught[key]
