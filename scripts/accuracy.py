"""The checks that need the real corpora: `accuracy.py CORPORA`."""

import argparse
import random
import warnings
from typing import Any

import opencc
from few_labels import halves
from harness import main, pair, show, textfs_json
from scoreboard import parts

import textfs
from textfs.corpus import decode, open_corpus

SUFFIXES = ("（图）", "_新浪网", "(组图)", "-转载")


def trained(options: argparse.Namespace, corpus: str, flags: str) -> dict[str, Any]:
    """What `train --json` prints, with what `evaluate --json` prints under "test"."""
    (train, test), model = parts(corpus, options), options.scratch / "model.textfs"
    return textfs_json("train", train, "-o", model, *flags.split()) | {"test": textfs_json("evaluate", model, test)}


def fudan(options: argparse.Namespace) -> None:
    def row(flags: str) -> list[object]:
        result = trained(options, "fudan", flags)
        bodies = textfs_json("evaluate", options.scratch / "model.textfs", options.corpora / "fudan-body")
        sizes = ", ".join(f"{stage['terms']:,}" for stage in result["stages"][:-1])
        return [flags or "none", sizes, pair(result["test"]["unseen"]), pair(result["test"]), pair(bodies)]

    ways = "", "--strip boilerplate", "--textbook", "--textbook --classifier knn"
    show("Fudan", ("options", "terms by stage", "unseen", "all", "bodies"), map(row, ways))


def rare(options: argparse.Namespace) -> None:
    """Each class of titles in turn is cut to 3% of the training part."""
    train, test = halves("titles", options)

    def row(label: str) -> list[str]:
        others = [each for each in train if each[1] != label]
        own = random.Random(0).sample([each for each in train if each[1] == label], len(others) * 3 // 97)
        model = textfs.train(others + own)
        scores = (textfs.evaluate(model, test, recall=each).to_dict()["classes"][label] for each in ({}, {label: 0.9}))
        return [label, *(f"{100 * each[key]:.1f}" for each in scores for key in ("recall", "precision"))]

    header = "class", "recall", "precision", "recall with the flag", "precision with it"
    show("A rare class, and --recall at 0.9", header, map(row, sorted({label for _, label in train})))


def reposts(options: argparse.Namespace) -> None:
    """400 titles with four labels dealt at random, each four times with another suffix. Chance is 25."""
    (train, test), rng = halves("titles", options), random.Random(0)
    labelled = [(text, rng.choice("abcd")) for text, _ in rng.sample(train, 400)]
    rows = [(text + suffix, label) for text, label in labelled for suffix in SUFFIXES]
    with warnings.catch_warnings(action="ignore"):
        model, held = textfs.train(rows), textfs.train(rows, holdout=0.2).test.to_dict()["without_near_copies"]
        labels = textfs.classify(model, [text for text, _ in test[:2000]], precision=0.9).labels
    figures = f"{100 * model.record.right.mean():.1f}", f"{100 * held['accuracy']:.1f}", 2000 - labels.count(None)
    show("Reposts", ("folds", "--holdout without near copies", "answers of 2,000 at --precision 0.9"), [figures])


def traditional(options: argparse.Namespace) -> None:
    convert, converted = opencc.OpenCC("s2t").convert, options.scratch / "traditional"
    for number, document in enumerate(open_corpus(options.corpora / "thucnews/test")):
        (converted / document.label).mkdir(parents=True, exist_ok=True)
        text = convert(decode(document.content).text)
        (converted / document.label / f"{number}.txt").write_text(text, encoding="utf-8")

    def row(flags: str) -> list[str]:
        simplified = trained(options, "thucnews", flags)["test"]
        after = textfs_json("evaluate", options.scratch / "model.textfs", converted)
        return [flags or "none", pair(simplified), pair(after)]

    show("thucnews", ("options", "simplified test", "traditional test"), map(row, ("", "--no-simplify")))


def emoji(options: argparse.Namespace) -> None:
    """The public reviews hold almost none, so a fifth get one at random, which fits the label nine times in ten."""
    moods, rng = {"1": "😀😍👍😋", "0": "😡😞👎🤮"}, random.Random(0)

    def decorated(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
        shown = [label if rng.random() < 0.9 else "10"[int(label)] for _, label in rows]
        added = [rng.choice(moods[mood]) if rng.random() < 0.2 else "" for mood in shown]
        return [(text + each, label) for (text, label), each in zip(rows, added, strict=True)]

    def row(name: str) -> list[str]:
        plain = [[(each.content, each.label) for each in open_corpus(path)] for path in parts(name, options)]
        found = (textfs.train(train, test=test).test.accuracy for train, test in (plain, map(decorated, plain)))
        return [name, *(f"{100 * each:.1f}" for each in found)]

    show("Accuracy", ("corpus", "as published", "with emoji added"), map(row, ("waimai", "chnsenti")))


def engines(options: argparse.Namespace) -> None:
    fast, slow = (
        textfs.vectorize(
            options.corpora / "fudan/answer", features="words", min_df=1, stopwords="none", segmenter=segmenter
        )
        for segmenter in ("fast", "jieba")
    )
    odd = set(fast.terms) ^ set(slow.terms)
    print(f"\nfudan/answer: {len(fast.terms):,} terms, of which {len(odd)} come from one engine only.")
    if not odd:
        # Weights would overstate it: one changed IDF moves every weight of every document with that term.
        documents, terms = (fast.X.sign() != slow.X.sign()).nonzero()
        print(f"The terms of {len(set(documents))} documents differ, in: {sorted({fast.terms[t] for t in terms})}")


if __name__ == "__main__":
    main(__doc__, {each.__name__: each for each in (fudan, rare, reposts, traditional, emoji, engines)})
