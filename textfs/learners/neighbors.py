"""`knn`: it learns nothing, and keeps the rows."""

from textfs.learners.examples import Examples
from textfs.model.blocks import NeighborScorer, Scorer
from textfs.settings import VOTE_BALANCE, TrainSettings


def fit(examples: Examples, settings: TrainSettings) -> Scorer:
    rows, y = examples.repeated()
    X, classes = examples.X[rows].sorted_indices(), examples.targets.shape[1]
    usual = 0.0 if examples.is_sets else VOTE_BALANCE
    balance = usual if settings.vote_balance is None else settings.vote_balance
    return NeighborScorer(
        X.data, X.indices, X.indptr, y, [], settings.neighbors, X.shape[1], classes, examples.is_sets, balance
    )
