"""Measure FSA-DFI, SR_FS and stable selection on the papers' numeric tables, and print the results as Markdown.

    python scripts/reproduce_tables.py CORPORA [--only fsa-dfi|learners|sr-fs|stability]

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
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from textfs.errors import TextfsWarning
from textfs.selection import (
    FSADFI,
    LPP,
    RFE,
    RFS,
    SRFS,
    ConsensusGroups,
    Ensemble,
    FuzzyLeastLearningMachine,
    GreedyInformation,
    InformationGain,
    LeastLearningMachine,
    MarginWeighted,
    PaperFSADFI,
    PaperSRFS,
    nogueira,
)
from textfs.settings import VOTINGS

BUNDLED = {"wine": datasets.load_wine, "iris": datasets.load_iris, "wdbc": datasets.load_breast_cancer}
UCI = ("cleveland", "dermatology", "glass", "heart_statlog", "ionosphere", "segment", "sonar", "vehicle")
GENES = ("colon", "leukemia", "ALLAML", "SRBCT", "DLBCL")
CRITERIA = ("mrmr", "mifs", "jmi", "cmim", "cife", "icap", "disr", "cmi")
SELF_REPRESENTED = ("madelon", "TOX-171", "warpAR10P", "musk1")
SIZES = (20, 100)
TEN_FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)

Split = tuple[Any, np.ndarray, Any, np.ndarray]


def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A table from scikit-learn, a .mat file with X and Y, or a .csv with a header, the class last and ? for gaps."""
    if name in BUNDLED:
        return BUNDLED[name](return_X_y=True)
    if (path := folder / f"{name}.mat").exists():
        content = loadmat(path)
        return content["X"].astype(float), content["Y"].ravel()
    if not (path := folder / f"{name}.csv").exists():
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


def fsa_dfi_results(X: np.ndarray, y: np.ndarray, splits: int, variants: dict[str, Any]) -> dict[str, list[float]]:
    """For each split: FSA-DFI's count, and the accuracy of it, its `variants` and the baselines at that count."""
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
        for name, variant in variants.items():
            results[f"{name} kept"].append(len(variant.fit(*split[:2]).selected_))
            results[name].append(accuracy(nearest, split, variant.selected_))
    return results


def fsa_dfi(folder: Path) -> None:
    variants = {
        "no memberships": PaperFSADFI(membership="uniform"),
        "quadratic": PaperFSADFI(membership="quadratic"),
    }
    methods, rows, means = ("fsa-dfi-paper", "all", *CRITERIA), [], []
    for name in (*BUNDLED, *UCI, *GENES):
        X, y = load(folder, name)
        results = fsa_dfi_results(X, y, *((30, variants) if name == "wine" else (10, {})))
        means.append([np.mean(results[method]) for method in methods])
        own = f"{means[-1][0]:.1f} ± {np.std(results['fsa-dfi-paper'], ddof=1):.1f}"
        rows.append([name, X.shape[1], np.mean(results["kept"]), own, *means[-1][1:]])
        if name == "wine":
            wine = results
    rows.append(["mean", "", "", *np.mean(means, axis=0)])
    print_table("FSA-DFI: 1-NN accuracy at FSA-DFI's count", ["data", "features", "kept", *methods], rows)

    wine["linear"], wine["linear kept"] = wine["fsa-dfi-paper"], wine["kept"]
    rows = [
        [name, np.mean(wine[f"{name} kept"]), np.mean(wine[name]), sum(score > 98.11 for score in wine[name])]
        for name in ("linear", *variants)
    ]
    print_table("FSA-DFI on Wine", ["form", "kept", "accuracy", "splits of 30 at 98.11 or more"], rows)


def scaled_splits(folder: Path, name: str, splits: int) -> list[Split]:
    splitter = StratifiedShuffleSplit(splits, test_size=0.3, random_state=0)
    return list(prepared_splits(*load(folder, name), splitter, SimpleImputer(strategy="median"), MinMaxScaler()))


def trial(selector: Any, splits: list[Split]) -> np.ndarray:
    """Means of the 1-NN accuracy, the percentage of features dropped, and the seconds to select."""
    results = []
    for split in splits:
        started, kept = time.process_time(), selector.fit(*split[:2]).selected_
        seconds = time.process_time() - started
        results.append(
            [accuracy(KNeighborsClassifier(1), split, kept), 100 - 100 * len(kept) / split[0].shape[1], seconds]
        )
    return np.mean(results, axis=0)


def learners(folder: Path) -> None:
    tables = {name: scaled_splits(folder, name, 10) for name in (*BUNDLED, *UCI)}
    machines = LeastLearningMachine(), FuzzyLeastLearningMachine()
    rows = [
        [name, *(np.mean([accuracy(each, split) for split in splits]) for each in machines)]
        for name, splits in tables.items()
    ]
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table("The machines as classifiers, on all features", ["data", "LLM", "FUZZY-LLM"], rows)

    forms = {
        "FUZZY-LLM": PaperFSADFI(),
        "LLM": PaperFSADFI(membership="uniform"),
        "LS-SVM": PaperFSADFI(learner="ls-svm"),
        "fuzzy SVM": PaperFSADFI(learner="fuzzy-svm"),
        "SVM": PaperFSADFI(learner="fuzzy-svm", membership="uniform"),
    }
    small = ("wine", "iris", "glass", "heart_statlog")
    results = ([form, *(trial(each, tables[name][:5]) for name in small)] for form, each in forms.items())
    cells = ([form, *("{:.1f} / {:.0f} / {:.2f}".format(*each) for each in rest)] for form, *rest in results)
    print_table("FSA-DFI's learners: accuracy / percent dropped / seconds", ["learner", *small], cells)

    slopes = (1, 1.5, 2, 2.5, 3, 3.5)
    cells = (
        [name, *("{:.1f} / {:.0f}".format(*trial(PaperFSADFI(sharpness=each), tables[name])) for each in slopes)]
        for name in ("iris", "vehicle", "cleveland")
    )
    print_table("FSA-DFI by lambda: accuracy / percent dropped", ["data", *map(str, slopes)], cells)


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


def stability_rows(name: str, splits: list[Split], classifier: Any, selectors: dict[str, Any]) -> Iterator[list[str]]:
    for label, selector in selectors.items():
        cells = []
        forms = [selector, *(Ensemble(selector, selector.k, voting=each) for each in VOTINGS), MarginWeighted(selector)]
        for form in forms + [ConsensusGroups(selector.k)] * (label == "rfe"):
            subsets = [clone(form).fit(*split[:2]).selected_ for split in splits]
            score = np.mean([accuracy(classifier, *pair) for pair in zip(splits, subsets, strict=True)])
            cells.append(f"{nogueira(subsets, splits[0][0].shape[1]):.3f} / {score:.1f}")
        yield [name, f"{label}, {selector.k}", *cells]


def stability(folder: Path) -> None:
    svm = make_pipeline(Normalizer(), LinearSVC(random_state=0))
    # On sparse input RFE scales the rows to unit length in each round, as it does for text.
    as_sparse = FunctionTransformer(sparse.csr_array)
    genes = list(prepared_splits(*load(folder, "ALLAML"), TEN_FOLDS, StandardScaler(), as_sparse))
    counts, y = load(folder, "PCMAC")
    text = list(prepared_splits(sparse.csr_array(counts), y, TEN_FOLDS, TfidfTransformer(sublinear_tf=True)))
    on_text = {"ig": InformationGain(k=100), "rfe": RFE(k=100), "fsa-dfi": FSADFI(k=100)}
    rows = [
        *stability_rows("ALLAML", genes, svm, {"rfe": RFE(k=50, keep=0.5)}),
        *stability_rows("PCMAC", text, svm, on_text),
    ]
    header = [
        "data",
        "selector, features kept",
        "plain",
        "ensemble of 20",
        "weighted vote",
        "margin weights",
        "consensus groups",
    ]
    print_table("Stability (Nogueira) / accuracy of a linear SVM, over 10 folds", header, rows)


PARTS = {"fsa-dfi": fsa_dfi, "learners": learners, "sr-fs": sr_fs, "stability": stability}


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
