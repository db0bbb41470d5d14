"""A pile of unlabelled documents, and what it adds to the labelled ones of a fold."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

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

    def own_rows(self, labelled: int) -> np.ndarray:
        """The labelled rows, repeated so that they count most with any selector and classifier."""
        return np.repeat(np.arange(labelled), np.clip(2 * len(self.probabilities) // labelled, 2, OWN_WEIGHT))

    def joined(self, counts: sparse.csr_array, y: np.ndarray) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        """The counts, likeliest classes and probabilities of the labelled rows and the pile together."""
        own = self.own_rows(len(y))
        soft = np.vstack([y[own, None] == np.arange(y.max() + 1), self.probabilities], dtype=np.float32)
        return sparse.vstack([counts[own], self.counts], format="csr"), soft.argmax(axis=1), soft


@dataclass(frozen=True)
class Lesson:
    """`documents` are labelled `y`, and `pile` has the same terms. `embeddings` has the rows of both, in that order."""

    documents: CountedCorpus
    y: np.ndarray
    pile: CountedCorpus
    teacher: str | None = None
    embeddings: np.ndarray | None = None
    _taught: dict[bytes, Taught] = field(default_factory=dict)

    def teach(self, rows: np.ndarray) -> Taught:
        """Label the pile from these `documents` alone."""
        if (key := rows.tobytes()) not in self._taught:
            y = np.unique(self.y[rows], return_inverse=True)[1]
            counts = sparse.vstack([self.documents.counts[rows], self.pile.counts], format="csr")
            space = learn_space(counts, TrainSettings())
            space = space.keep(np.sort(best_first(space.frequency, min(_MOST_TERMS, _MOST_WEIGHTS // (y.max() + 1)))))
            embeddings = self.embeddings
            if embeddings is not None:
                embeddings = np.vstack([embeddings[rows], embeddings[len(self.y) :]])
                embeddings = normalize(embeddings - embeddings.mean(axis=0))
            self._taught[key] = Taught(self.pile.counts, spread_labels(space.vectors(counts), y, embeddings))
        return self._taught[key]
