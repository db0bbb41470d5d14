"""`knn`: it learns nothing, and keeps the rows."""

from textfs.learners.examples import Examples
from textfs.model.blocks import NeighborScorer, Scorer
from textfs.settings import TrainSettings


def fit(examples: Examples, settings: TrainSettings) -> Scorer:
    rows, y = examples.repeated()
    X, classes = examples.X[rows].sorted_indices(), examples.targets.shape[1]
    return NeighborScorer(X.data, X.indices, X.indptr, y, [], settings.neighbors, X.shape[1], classes, examples.is_sets)
