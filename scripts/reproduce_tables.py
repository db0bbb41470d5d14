"""Measure FSA-DFI, SR_FS and stable selection on the papers' numeric tables, and print the results as Markdown.

    python scripts/reproduce_tables.py CORPORA [--only fsa-dfi|sr-fs|genes|stability]

CORPORA holds a folder `tables` with the files that docs/reproductions.md lists. Scaling and selection are learned
inside each training split, and every setting is fixed beforehand.
"""

import argparse
import csv
import time
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat
from scipy.stats import variation
from sklearn import datasets
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from textfs.errors import TextfsWarning
from textfs.selection import (
    LPP,
    RFE,
    RFS,
    SQPFW,
    SRFS,
    Ensemble,
    GreedyInformation,
    Lmba,
    MarginWeighted,
    PaperFSADFI,
    PaperSRFS,
    nogueira,
)
from textfs.selection.information import CRITERIA

BUNDLED = {"wine": datasets.load_wine, "iris": datasets.load_iris, "wdbc": datasets.load_breast_cancer}
UCI = ("cleveland", "dermatology", "glass", "heart_statlog", "ionosphere", "segment", "sonar", "vehicle")
GENES = ("colon", "leukemia", "ALLAML", "SRBCT", "DLBCL")
SELF_REPRESENTED = ("madelon", "TOX-171", "warpAR10P", "musk1")
SIZES = (20, 100)
KEPT_GENES = 50
STABILITY = "Stability (Nogueira) / accuracy of a linear SVM, over 10 folds"
TEN_FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)

Split = tuple[Any, np.ndarray, Any, np.ndarray]


def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A table from scikit-learn, a .mat file with X and Y, or a .csv with a header, the class last and ? for gaps."""
    if name in BUNDLED:
        return BUNDLED[name](return_X_y=True)
    matlab, path = folder / f"{name}.mat", folder / f"{name}.csv"
    if matlab.exists():
        content = loadmat(matlab)
        return content["X"].astype(float), content["Y"].ravel()
    if not path.exists():
        raise SystemExit(f"{folder} has no {name}.csv or {name}.mat: docs/reproductions.md says where to get it.")
    with path.open(encoding="utf-8", newline="") as file:
        cells = np.array(list(csv.reader(file))[1:])
    return np.where(cells[:, :-1] == "?", "nan", cells[:, :-1]).astype(float), cells[:, -1]


def prepared_splits(X: Any, y: np.ndarray, splitter: Any, *steps: Any) -> Iterator[Split]:
    for train, test in splitter.split(X, y):
        prepare = clone(make_pipeline(*steps))
        yield prepare.fit_transform(X[train]), y[train], prepare.transform(X[test]), y[test]


def accuracy(classifier: Any, split: Split, columns: Any = slice(None)) -> float:
    X, y, X_test, y_test = split
    return 100 * clone(classifier).fit(X[:, columns], y).score(X_test[:, columns], y_test)


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    header = list(header)
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(f'{cell:.1f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)


def fsa_dfi_results(X: np.ndarray, y: np.ndarray, splits: int) -> dict[str, list[float]]:
    """For each split: FSA-DFI's count, and the accuracy of it and of the baselines at that count."""
    nearest, results = KNeighborsClassifier(1), defaultdict(list)
    splitter = StratifiedShuffleSplit(splits, test_size=0.3, random_state=0)
    for split in prepared_splits(X, y, splitter, SimpleImputer(strategy="median"), MinMaxScaler()):
        kept = PaperFSADFI().fit(*split[:2]).selected_
        results["kept"].append(len(kept))
        results["fsa-dfi-paper"].append(accuracy(nearest, split, kept))
        results["all"].append(accuracy(nearest, split))
        for criterion in CRITERIA:
            rival = GreedyInformation(criterion, k=len(kept), pool=X.shape[1], bins=5)
            results[criterion].append(accuracy(nearest, split, rival.fit(*split[:2]).selected_))
    return results


def fsa_dfi(folder: Path) -> None:
    columns, names = ("kept", "fsa-dfi-paper", "all", *CRITERIA), (*BUNDLED, *UCI, *GENES)
    results = [fsa_dfi_results(*load(folder, name), 30 if name == "wine" else 10) for name in names]
    means = [[np.mean(each[column]) for column in columns] for each in results]
    rows = [[name, *own] for name, own in zip(names, means, strict=True)]
    rows.append(["mean", "", *np.mean(means, axis=0)[1:]])
    print_table("FSA-DFI: 1-NN accuracy at FSA-DFI's count", ["data", *columns], rows)


def sr_fs_results(X: np.ndarray, y: np.ndarray) -> dict[str, list[float]]:
    results, random = defaultdict(list), np.random.default_rng(0)
    linear = SVC(kernel="linear") if X.shape[1] > len(X) else LinearSVC(dual=False)
    for split in prepared_splits(X, y, TEN_FOLDS, StandardScaler()):
        train, labels, test, answers = split
        results["all features"].append(accuracy(SVC(), split))
        results["all features, linear SVM"].append(accuracy(linear, split))
        projections = {"PCA": PCA(max(SIZES), svd_solver="full").fit(train), "LPP": LPP(max(SIZES)).fit(train)}
        projected = {
            name: (each.transform(train), labels, each.transform(test), answers) for name, each in projections.items()
        }
        orders = {
            "random": random.permutation(X.shape[1]),
            **dict.fromkeys(projections, np.arange(max(SIZES))),
            "rfs": RFS(k=max(SIZES)).fit(train, labels).selected_,
            "sr-fs-paper": PaperSRFS(k=max(SIZES)).fit(train).selected_,
            "sr-fs": SRFS(k=max(SIZES)).fit(train).selected_,
        }
        for size in SIZES:
            for name, order in orders.items():
                results[f"{name}, {size}"].append(accuracy(SVC(), projected.get(name, split), order[:size]))
    return results


def sr_fs(folder: Path) -> None:
    tables = [sr_fs_results(*load(folder, name)) for name in SELF_REPRESENTED]
    rows = []
    for method in tables[0]:
        gain = np.mean([np.mean(table[method]) - np.mean(table["all features"]) for table in tables])
        cells = (f"{np.mean(table[method]):.1f} ({100 * variation(table[method], ddof=1):.1f})" for table in tables)
        rows.append([method, *cells, f"{gain:+.1f}"])
    print_table(
        "SR_FS: 10-fold accuracy of an RBF SVM (and its coefficient of variation)",
        ["method, features kept", *SELF_REPRESENTED, "mean gain"],
        rows,
    )


def gene_splits(folder: Path, name: str) -> list[Split]:
    # On sparse input RFE scales the rows to unit length in each round, as it does for text.
    as_sparse = FunctionTransformer(sparse.csr_array)
    return list(prepared_splits(*load(folder, name), TEN_FOLDS, StandardScaler(), as_sparse))


def stability_cell(selector: Any, splits: list[Split]) -> str:
    svm = make_pipeline(Normalizer(), LinearSVC(random_state=0))
    subsets = [clone(selector).fit(*split[:2]).selected_ for split in splits]
    score = np.mean([accuracy(svm, *pair) for pair in zip(splits, subsets, strict=True)])
    return f"{nogueira(subsets, splits[0][0].shape[1]):.2f} / {score:.1f}"


def genes(folder: Path) -> None:
    selectors = {"rfe": RFE(KEPT_GENES, keep=0.5), "lmba": Lmba(KEPT_GENES), "sqp-fw": SQPFW(KEPT_GENES)}
    tables = ((name, gene_splits(folder, name)) for name in GENES)
    rows = ([name, *(stability_cell(each, splits) for each in selectors.values())] for name, splits in tables)
    print_table(STABILITY, ["data", *selectors], rows)


def stability(folder: Path) -> None:
    plain = RFE(KEPT_GENES, keep=0.5)
    forms = {
        "rfe": plain,
        "ensemble of 20": Ensemble(plain, KEPT_GENES),
        "weighted vote": Ensemble(plain, KEPT_GENES, voting="accuracy"),
        "margin weights": MarginWeighted(plain),
    }
    splits = gene_splits(folder, "ALLAML")
    print_table(
        STABILITY, ["on ALLAML", "result"], ([name, stability_cell(each, splits)] for name, each in forms.items())
    )


PARTS = {"fsa-dfi": fsa_dfi, "sr-fs": sr_fs, "genes": genes, "stability": stability}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder that holds tables/")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    arguments = parser.parse_args()
    # Sizes are fixed on purpose here, so advice to ask for fewer features is noise.
    warnings.simplefilter("ignore", TextfsWarning)
    with threadpool_limits(1):
        for name in [arguments.only] if arguments.only else PARTS:
            started = time.process_time()
            PARTS[name](arguments.corpora / "tables")
            print(f"\n{name} took {time.process_time() - started:.0f} s of CPU time.", flush=True)


if __name__ == "__main__":
    main()
