"""Consensus groups: select among groups of correlated features, so that no toss-up within a group decides.

Reference: Loscalzo, Yu and Ding, Consensus group stable feature selection, 2009.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from textfs.progress import stage
from textfs.selection.base import Selection, Selector, best_first
from textfs.selection.information import information_pool
from textfs.selection.matrices import Matrix, dense, require_room
from textfs.selection.parameters import Count, ProperShare, generator, parameterized
from textfs.selection.rfe import RFE
from textfs.settings import DEFAULT_TERMS

_SMALLEST_POOL = 2000
_MOST_SHIFTS = 20
_LEAST_AGREEMENT = 0.5


def correlations(X: Matrix) -> np.ndarray:
    """Of the columns, which may be sparse. A constant one is correlated with nothing but itself."""
    X = X.astype(float) if sparse.issparse(X) else X - X.mean(axis=0, dtype=float)
    means, products = X.mean(axis=0), dense(X.T @ X) / X.shape[0]
    variances = products.diagonal() - means**2
    spreads = np.sqrt(np.where(variances > 1e-12 * products.diagonal(), variances, np.inf))
    found = (products - np.outer(means, means)) / np.outer(spreads, spreads)
    np.fill_diagonal(found, 1)
    return found


def dense_groups(similar: np.ndarray, reach: float) -> np.ndarray:
    """A group number for each feature: those that shift to one peak, and are within `reach` of it, share theirs.

    Standardised features lie on a sphere, so a point moves to the mean of those that it correlates with by `reach`.
    """
    members, moving = similar >= reach, np.arange(len(similar))
    for _ in range(_MOST_SHIFTS):
        products = sparse.csr_array(members[moving], dtype=float) @ similar
        lengths = np.sqrt(np.sum(products * members[moving], axis=1, keepdims=True))
        shifted = products >= reach * lengths
        has_moved = (shifted != members[moving]).any(axis=1)
        members[moving] = shifted
        moving = moving[has_moved]
        if not len(moving):
            break
    peaks = np.unique(np.packbits(members, axis=1), axis=0, return_inverse=True)[1].ravel()
    return np.where(members.diagonal(), peaks, len(similar) + np.arange(len(similar)))


@parameterized
class ConsensusGroups(Selector):
    """`consensus-groups`: group the columns on resamples, and let `rfe` choose among one column of each group.

    Parameters
    ----------
    pool : candidates, the best by information gain. None is three times `k`, and at least 2,000.
    runs : bootstrap samples. Columns are joined by average linkage, while they share a group in over half of them.
    reach : the correlation that counts as near. None is the mean of each column's with its fifth nearest.

    Attributes
    ----------
    groups_ : (features,) each column's group, or -1 outside the pool. The most central member stands for it.

    >>> X = np.array([[1, 1, 0], [0, 0, 0], [1, 1, 1], [0, 0, 1]] * 5)
    >>> sorted(ConsensusGroups(k=3, reach=0.9).fit(X, [0, 1, 2, 3] * 5).selected_.tolist())
    [0, 2]
    """

    k: int | None = DEFAULT_TERMS
    pool: Count | None = None
    runs: Count = 10
    reach: ProperShare | None = None
    random_state: Any = 0

    def _select(self, X: Matrix, y: np.ndarray, sample_weight: np.ndarray | None) -> Selection:
        rng = generator(self.random_state)
        pool = information_pool(X, y, self.pool or max(_SMALLEST_POOL, 3 * (self.k or 0)))
        self.preselected_ = "ig", len(pool)
        require_room("The correlations", 4 * len(pool) ** 2, "set a smaller pool")
        columns = X[:, pool]
        similar = correlations(columns)
        together = np.zeros_like(similar)
        with stage("Grouping terms", self.runs) as progress:
            for _ in range(self.runs):
                resampled = correlations(columns[rng.integers(len(y), size=len(y))])
                fifth = max(0, len(pool) - 6)
                reach = self.reach or np.partition(resampled, fifth)[:, fifth].mean().clip(0.1, 0.99)
                groups = dense_groups(resampled, reach)
                together += groups[:, None] == groups
                progress.advance()
        if len(pool) > 1:
            tree = linkage(squareform(1 - together / self.runs), "average")
            groups = fcluster(tree, 1 - _LEAST_AGREEMENT - 1e-9, "distance") - 1
        centrality = np.sum(similar * (groups[:, None] == groups), axis=1).round(9)
        order = best_first(centrality)
        standing = pool[np.sort(order[np.unique(groups[order], return_index=True)[1]])]
        ranked = RFE(self.k, len(standing), random_state=rng).fit(X[:, standing], y)
        self.groups_ = np.full(X.shape[1], -1)
        self.groups_[pool] = groups
        return self._from_pool(standing, ranked.selected_, ranked.scores_, ranked.scores_.min() - 1)
