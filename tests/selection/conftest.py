import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize


@pytest.fixture(scope="session")
def topical():
    """Text-like data: unequal classes, ten telling terms for each in the last columns, and noise before them."""

    def make(documents=240, terms=150, classes=3, seed=0, telling=0.35):
        rng = np.random.default_rng(seed)
        y = np.sort(rng.choice(classes, documents, p=np.arange(1, classes + 1) / sum(range(classes + 1))))
        rates = np.full((classes, terms), 0.08)
        for label in range(classes):
            rates[label, terms - 10 * (label + 1) : terms - 10 * label] = telling
        weights = (rng.random((documents, terms)) < rates[y]) * rng.uniform(0.5, 2, (documents, terms))
        return sparse.csr_array(normalize(weights), dtype=np.float32), y

    return make
