"""`train --auto` beside its peers, on the same splits in one run. Needs `pip install fasttext`.

fastText is tuned for as long as --auto ran, and at least a minute. Run this on an otherwise idle machine.
"""

import argparse
import csv
import pickle
import random
import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing import Pool, cpu_count
from pathlib import Path
from typing import Any

import numpy as np
import rjieba
from harness import main, pair, scores, show, textfs_json
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import textfs
from textfs.corpus import decode, open_corpus
from textfs.corpus.splits import find_roles
from textfs.text.vector_files import read_table
from textfs.text.wordlists import load_stopwords

STOPWORDS = frozenset(load_stopwords("hit"))
LETTER = re.compile(r"[^\W\d_]")
TUNED = ("lr", "dim", "epoch", "wordNgrams", "minn", "maxn", "bucket")


@dataclass
class Half:
    texts: list[str]
    labels: list[str]

    @cached_property
    def words(self) -> list[str]:
        with Pool() as pool:
            return pool.map(words_of, self.texts, chunksize=50)


def normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def words_of(text: str) -> str:
    return " ".join(word for word in rjieba.cut(normalized(text)) if word not in STOPWORDS and LETTER.search(word))


def read(path: Path) -> Half:
    documents = list(open_corpus(path))
    texts = [one.content if isinstance(one.content, str) else decode(one.content).text for one in documents]
    return Half(texts, [one.label for one in documents])


def split_of(corpus: Path, scratch: Path) -> tuple[Path, Path]:
    """The corpus's own split, or failing that a stratified 80 / 20."""
    (train, *_), tests = find_roles(corpus, lines=False)
    if tests:
        return train, tests[0][0]
    rows = [(document.label, document.content) for document in open_corpus(train)]
    paths = scratch / "train.csv", scratch / "test.csv"
    halves = train_test_split(rows, test_size=0.2, stratify=[label for label, _ in rows], random_state=0)
    for path, half in zip(paths, halves, strict=True):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("label", "text"), *half])
    return paths


def unseen(train: Half, test: Half) -> list[int]:
    def key(text: str) -> str:
        return re.sub(r"\W+", "", normalized(text))

    seen = set(map(key, train.texts))
    return sorted({text: row for row, text in enumerate(map(key, test.texts)) if text not in seen}.values())


class Vectors:
    def __init__(self, source: str) -> None:
        words, rows, table = read_table(source)
        self._row_of, self._table = dict(zip(words, rows.tolist(), strict=True)), normalize(table - table.mean(axis=0))

    def means(self, half: Half) -> np.ndarray:
        """Each document's mean word vector, of unit length."""
        rows = ([self._row_of[word] for word in words.split() if word in self._row_of] for words in half.words)
        return normalize([self._table[each].sum(axis=0) for each in rows]).astype(np.float32)


def svm_peers(train: Half, test: Half, vectors: str | None = None) -> Iterator[tuple[str, Any, int]]:
    words = TfidfVectorizer(token_pattern=r"\S+", sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), preprocessor=normalized, sublinear_tf=True)
    blocks, vectorizers = [], []
    for name, vectorizer, field in (
        ("SVM, all words", words, "words"),
        ("SVM, words and characters", characters, "texts"),
    ):
        blocks.append((vectorizer.fit_transform(getattr(train, field)), vectorizer.transform(getattr(test, field))))
        vectorizers.append(vectorizer)
        X, X_test = (sparse.hstack(side, format="csr") for side in zip(*blocks, strict=True))
        svm = LinearSVC(class_weight="balanced", random_state=0).fit(X, train.labels)
        yield name, svm.predict(X_test), len(pickle.dumps((vectorizers, svm)))
    if vectors:
        blocks.append(tuple(map(sparse.csr_matrix, map(Vectors(vectors).means, (train, test)))))
        X, X_test = (sparse.hstack(side, format="csr") for side in zip(*blocks, strict=True))
        yield "SVM, words, characters and vectors", svm.fit(X, train.labels).predict(X_test), 0


def fasttext_peers(train: Half, test: Half, seconds: int, scratch: Path) -> Iterator[tuple[str, Any, int]]:
    import fasttext

    names = sorted(set(train.labels))
    lines = [f"__label__{names.index(label)} {words}\n" for label, words in zip(train.labels, train.words, strict=True)]
    random.Random(0).shuffle(lines)
    files = {"all": lines, "fit": lines[len(lines) // 5 :], "check": lines[: len(lines) // 5]}
    for name, content in files.items():
        (scratch / name).write_text("".join(content), encoding="utf-8")
    supervised = partial(fasttext.train_supervised, thread=cpu_count(), verbose=0)
    tuned = supervised(str(scratch / "fit"), autotuneValidationFile=str(scratch / "check"), autotuneDuration=seconds)
    chosen = {name: getattr(tuned.f.getArgs(), name) for name in TUNED}
    del tuned
    model = supervised(str(scratch / "all"), **chosen)

    def result(name: str) -> tuple[str, Any, int]:
        model.save_model(str(scratch / "fasttext.bin"))
        predicted = [names[int(best[0].removeprefix("__label__"))] for best in model.predict(test.words)[0]]
        return name, predicted, (scratch / "fasttext.bin").stat().st_size

    yield result(f"fastText, tuned for {seconds} s")
    model.quantize(input=str(scratch / "all"), cutoff=50_000, qnorm=True, retrain=True, thread=cpu_count(), verbose=0)
    yield result("fastText, quantised")


def contest(name: str, options: argparse.Namespace) -> None:
    scratch, model = options.scratch, options.scratch / "model.textfs"
    train_path, test_path = split_of(options.corpora / name, scratch)
    train, test = read(train_path), read(test_path)
    new = unseen(train, test)

    def entries() -> Iterator[tuple[str, Any, int]]:
        longest = 60.0
        for flags in (["--auto"], *[["--auto", "--terms", "1000"]] * (name == "fudan")):
            result = textfs_json("train", train_path, "-o", model, *flags)
            print(result["auto"]["command"], file=sys.stderr)
            seconds = sum(result["stage_seconds"].values()) - result["stage_seconds"]["Reading documents"]
            longest = max(longest, seconds)
            chosen = f"{result['terms']:,} terms, {result['features']}, {result['selector']}, {result['classifier']}"
            predicted = textfs.load(model).predict(test.texts)
            yield f"`{' '.join(flags)}` ({seconds:.0f} s: {chosen})", predicted, result["bytes"]
        yield from svm_peers(train, test)
        yield from fasttext_peers(train, test, round(longest), scratch)

    def row(entry: str, predicted: Any, size: int) -> list[str]:
        truth, predicted = np.array(test.labels), np.array(predicted)
        return [entry, pair(scores(truth, predicted)), pair(scores(truth[new], predicted[new])), f"{size / 1000:,.0f}"]

    title = f"{name}: {len(test.labels):,} test documents, {len(new):,} unseen; accuracy / macro-F1"
    show(title, ("model", "all", "unseen", "KB"), (row(*entry) for entry in entries()))


if __name__ == "__main__":
    main(__doc__, {name: partial(contest, name) for name in ("tnews", "csl", "waimai", "thucnews", "fudan")})
