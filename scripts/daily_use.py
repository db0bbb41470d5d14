"""Default models in use: foreign text, --precision, and --calibrate."""

import argparse
import random
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from harness import main, show
from scoreboard import parts

import textfs
from textfs.corpus import open_corpus

FOREIGN = {"csl": ("titles", "waimai"), "titles": ("waimai", "csl"), "thucnews": ("waimai", "csl")}
UNRELATED = {
    "titles": ("waimai", "chnsenti", "csl"),
    "csl": ("waimai", "chnsenti", "titles"),
    "thucnews": ("waimai", "chnsenti", "csl"),
    "waimai": ("titles", "csl", "csldcp"),
}
LABELS, PILE, DRAWS = 300, 5000, 5


@cache
def trained(corpus: Path, scratch: Path) -> Path:
    textfs.train(corpus, output=(path := scratch / f"{corpus.parent.name}.textfs"))
    return path


def familiarity(options: argparse.Namespace) -> None:
    def accepted(name: str, source: str) -> float:
        test = open_corpus(parts(source, options)[1])
        answers = textfs.classify(trained(parts(name, options)[0], options.scratch), [each.content for each in test])
        return 100 * float(np.mean([answer.familiarity >= 0.05 for answer in answers]))

    rows = (
        [name, f"{accepted(name, name):.1f}", *(f"{other} {accepted(name, other):.1f}" for other in others)]
        for name, others in FOREIGN.items()
    )
    show("Percent accepted at --min-familiarity 0.05", ("model", "own test texts", "foreign", "foreign"), rows)


def confidence(options: argparse.Namespace) -> None:
    def sure(name: str, source: str) -> str:
        test = open_corpus(parts(source, options)[1])
        answers = textfs.classify(trained(parts(name, options)[0], options.scratch), [each.content for each in test])
        return f"{source} {np.mean([answer.label is not None and answer.score >= 0.8 for answer in answers]):.1%}"

    rows = ([name, *(sure(name, other) for other in others)] for name, others in UNRELATED.items())
    show("Texts of other corpora that score 0.8 or more", ("model", "texts", "texts", "texts"), rows)


def precision(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[Any]]:
        for name in ("titles", "thucnews", "fudan"):
            train, test = parts(name, options)
            answers = textfs.evaluate(trained(train, options.scratch), test, precision=0.95).to_dict()["answers"]
            classes = answers["classes"].values()
            shares = (
                answers["answered"],
                answers["precision"],
                min(each["precision"] for each in classes if each["answers"] >= 50),
            )
            yield [name, *(f"{100 * each:.1f}" for each in shares), sum(each["threshold"] is None for each in classes)]

    show(
        "--precision 0.95, unseen",
        ("corpus", "% answered", "% right", "worst class with 50 answers", "classes never given"),
        rows(),
    )


def calibrate(options: argparse.Namespace) -> None:
    """Both sets of labels come from the training part. Those to calibrate on are drawn at random, as traffic is."""
    train, test = ([(each.content, each.label) for each in open_corpus(part)] for part in parts("titles", options))

    def figures(model: textfs.Model) -> list[float]:
        answers = textfs.evaluate(model, test, jobs=1).to_dict()["answers"]
        given = sum(each["answers"] > 0 for each in answers["classes"].values())
        right = answers["precision"] if given else np.nan
        return [100 * answers["answered"], 100 * right, given]

    def once(seed: int, is_suggested: bool) -> list[list[float]]:
        drawn = random.Random(seed).sample(train, PILE)
        traffic, label_of = drawn[:LABELS], dict(drawn[LABELS:])
        labelled, model = [] if is_suggested else drawn[-LABELS:], None
        while len(labelled) < LABELS:
            texts = textfs.suggest(list(label_of), n=LABELS // 3, model=model, seed=seed, jobs=1).texts
            labelled += [(text, label_of[text]) for text in texts]
            model = textfs.train(labelled, jobs=1)
        return [figures(textfs.train(labelled, calibrate=each, precision=0.9, jobs=1)) for each in (None, traffic)]

    def rows() -> Iterator[list[str]]:
        for name, is_suggested in ("random", False), ("three rounds of suggest", True):
            means = np.nanmean([once(seed, is_suggested) for seed in range(DRAWS)], axis=0)
            for source, row in zip(("folds", "--calibrate"), means, strict=True):
                yield [name, source, *(f"{each:.1f}" for each in row)]

    show(
        f"titles, --precision 0.9, {LABELS} labels to train on and {LABELS} to calibrate on, mean of {DRAWS} draws",
        ("training labels", "cuts from", "% answered", "% right", "classes given, of 10"),
        rows(),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", textfs.TextfsWarning)
    main(
        __doc__, {"familiarity": familiarity, "confidence": confidence, "precision": precision, "calibrate": calibrate}
    )
