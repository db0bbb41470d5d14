"""The IGISCA paper's experiment on Fudan-6, and what the default search gains over its start and over rfe.

Selectors see the distinct training documents, and are scored on the unseen test documents.
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
from harness import FUDAN_6, main, pair, scores, show
from joblib import Parallel, delayed
from sklearn.metrics import f1_score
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
FILTERS, SEARCHES = ("mi", "chi2", "ig"), ("igsca", "igisca-paper", "igisca")
POOLS = range(100, 2000, 200)
DETAILED_POOL = 1300


def predictions(data: Any, columns: np.ndarray, classifier: str) -> np.ndarray:
    """As for a saved model, a document with none of the terms gets no label."""
    train, test = (normalize(X[:, np.sort(columns)]) for X in (data.X, data.X_test))
    return np.where(np.diff(test.indptr) > 0, CLASSIFIERS[classifier]().fit(train, data.y).predict(test), "")


def paper_cell(data: Any, classifier: str, pool: int, name: str) -> tuple[np.ndarray, int]:
    parameters = (
        {"k": pool}
        if name in FILTERS
        else {"k": pool // 2 if name == "igisca" else None, "pool": pool, "fitness": classifier}
    )
    columns = make_selector(name, **parameters).fit(data.X, data.y).selected_
    return predictions(data, columns, classifier), len(columns)


def paper(options: argparse.Namespace) -> None:
    data = textfs.vectorize(
        *find_split(options.corpora / "fudan"), features="words", read=ReadSettings(classes=FUDAN_6)
    )
    names, labels = FILTERS + SEARCHES, np.unique(data.y)
    for classifier in ("nb", "knn"):
        cells = list(product(POOLS, names))
        results = Parallel(-1)(delayed(paper_cell)(data, classifier, *cell) for cell in cells)
        found = dict(zip(cells, results, strict=True))
        rows = {pool: [pool] for pool in POOLS}
        for (pool, name), (predicted, terms) in found.items():
            rows[pool].append(f"{100 * np.mean(predicted == data.y_test):.1f}" + f" ({terms})" * (name in SEARCHES))
        show(f"Fudan-6, {classifier}: accuracy (terms kept)", ("pool", *names), rows.values())
        f1 = [f1_score(data.y_test, found[DETAILED_POOL, name][0], labels=labels, average=None) for name in names]
        per_class = ([label, *(f"{100 * column[row]:.1f}" for column in f1)] for row, label in enumerate(labels))
        show(f"Fudan-6, {classifier}, pool {DETAILED_POOL:,}: F1 per class", ("class", *names), per_class)


def filter_row(data: Any, name: str) -> list[str]:
    """The published search, given the whole of another filter's pool."""
    pool = np.sort(make_selector(name, k=DETAILED_POOL).fit(data.X, data.y).selected_)
    search = make_selector("igisca-paper", k=None, pool=DETAILED_POOL).fit(data.X[:, pool], data.y)
    found = (predictions(data, columns, "nb") == data.y_test for columns in (pool, pool[search.selected_]))
    return [name, *(f"{100 * right.mean():.1f}" for right in found), str(len(search.selected_))]


def filters(options: argparse.Namespace) -> None:
    data = textfs.vectorize(
        *find_split(options.corpora / "fudan"), features="words", read=ReadSettings(classes=FUDAN_6)
    )
    rows = (filter_row(data, name) for name in ("df", "mi", "chi2", "ig", "ig-balanced"))
    show(f"Fudan-6, nb, pool {DETAILED_POOL:,}", ("filter", "alone", "with `igisca-paper`", "terms kept"), rows)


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
    main(__doc__, {"paper": paper, "filters": filters, "gain": gain})
