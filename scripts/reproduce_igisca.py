"""The IGISCA paper's experiment on Fudan-6.

Selectors see the distinct training documents, and are scored on the unseen test documents.
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
from harness import FUDAN_6, main, show
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

import textfs
from textfs.selection import make_selector
from textfs.settings import ReadSettings

CLASSIFIERS = {
    "nb": lambda: MultinomialNB(alpha=0.01),
    "knn": lambda: KNeighborsClassifier(10, weights="distance", metric="cosine"),
}
FILTERS, SEARCHES = ("chi2", "ig"), ("igsca", "igisca-paper", "igisca")
POOLS = (100, 500, 1300)


def predictions(data: Any, columns: np.ndarray, classifier: str) -> np.ndarray:
    """As for a saved model, a document with none of the terms gets no label."""
    train, test = (normalize(X[:, np.sort(columns)]) for X in (data.X, data.X_test))
    return np.where(np.diff(test.indptr) > 0, CLASSIFIERS[classifier]().fit(train, data.y).predict(test), "")


def paper_cell(data: Any, classifier: str, pool: int, name: str) -> str:
    parameters = (
        {"k": pool}
        if name in FILTERS
        else {"k": pool // 2 if name == "igisca" else None, "pool": pool, "fitness": classifier}
    )
    columns = make_selector(name, **parameters).fit(data.X, data.y).selected_
    accuracy = np.mean(predictions(data, columns, classifier) == data.y_test)
    return f"{100 * accuracy:.1f} ({len(columns)})" if name in SEARCHES else f"{100 * accuracy:.1f}"


def paper(options: argparse.Namespace) -> None:
    fudan = options.corpora / "fudan"
    data = textfs.vectorize(fudan / "train", fudan / "answer", features="words", read=ReadSettings(classes=FUDAN_6))
    names = FILTERS + SEARCHES
    rows = ([*row, *(paper_cell(data, *row, name) for name in names)] for row in product(("nb", "knn"), POOLS))
    show("Fudan-6: accuracy (terms kept)", ("classifier", "pool", *names), rows)


if __name__ == "__main__":
    main(__doc__, {"paper": paper})
