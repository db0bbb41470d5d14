"""The IGISCA paper's experiment on Fudan-6, and what the default search gains over its start and over rfe.

Selectors see the distinct training documents, and are scored on the unseen test documents.
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
from harness import FUDAN_6, main, pair, scores, show
from joblib import Parallel, delayed
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import textfs
from textfs.corpus import find_split
from textfs.selection import IGISCA, RFE, make_selector
from textfs.settings import ReadSettings

CLASSIFIERS = {
    "nb": lambda: MultinomialNB(alpha=0.01),
    "knn": lambda: KNeighborsClassifier(10, weights="distance", metric="cosine"),
    "svm": lambda: LinearSVC(class_weight="balanced", dual=True, random_state=0),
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
    return f"{100 * accuracy:.1f}" + f" ({len(columns)})" * (name in SEARCHES)


def paper(options: argparse.Namespace) -> None:
    data = textfs.vectorize(
        *find_split(options.corpora / "fudan"), features="words", read=ReadSettings(classes=FUDAN_6)
    )
    names = FILTERS + SEARCHES
    rows = ([*row, *(paper_cell(data, *row, name) for name in names)] for row in product(("nb", "knn"), POOLS))
    show("Fudan-6: accuracy (terms kept)", ("classifier", "pool", *names), rows)


def gain_rows(data: Any, corpus: str, terms: int) -> list[list[object]]:
    eliminated, rows = RFE(terms).fit(data.X, data.y).selected_, []
    for classifier in CLASSIFIERS:
        variants = ({"iterations": 0}, {"guidance": 0.0}, {})
        chosen = [IGISCA(terms, fitness=classifier, **variant).fit(data.X, data.y).selected_ for variant in variants]
        results = [scores(data.y_test, predictions(data, columns, classifier)) for columns in (eliminated, *chosen)]
        rows.append([corpus, classifier, terms, *map(pair, results)])
    return rows


def gain(options: argparse.Namespace) -> None:
    rows = []
    for corpus in ("fudan", "thucnews", "csl"):
        data = textfs.vectorize(*find_split(options.corpora / corpus), features="words")
        found = Parallel(-1)(delayed(gain_rows)(data, corpus, terms) for terms in (1000, 300, 100))
        rows += sorted((row for block in found for row in block), key=lambda row: row[1:3])
    header = ("corpus", "classifier", "terms", "`rfe`", "starting ranking", "unguided search", "`igisca`")
    show("Accuracy / macro-F1 on unseen documents", header, rows)


if __name__ == "__main__":
    main(__doc__, {"paper": paper, "gain": gain})
