"""Default models in use: foreign text, and --precision."""

import argparse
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


if __name__ == "__main__":
    warnings.simplefilter("ignore", textfs.TextfsWarning)
    main(__doc__, {"familiarity": familiarity, "confidence": confidence, "precision": precision})
