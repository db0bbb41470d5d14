"""What the default search gains over information gain, and which of its moves gains it: `search_gain.py CORPORA`."""

import argparse
from statistics import mean

from harness import main, show
from scoreboard import parts

import textfs

CORPORA = ("titles", "csl", "waimai", "chnsenti", "thucnews")
VARIANTS = {
    "`--selector ig`": {"selector": "ig"},
    "its start": {"param": {"iterations": 0}},
    "sine-cosine step only": {"param": {"guidance": 0}},
    "guided moves only": {"param": {"wave": 0}},
    "the default": {},
}


def gain(options: argparse.Namespace) -> None:
    def accuracy(name: str, terms: int, variant: dict) -> float:
        train, test = parts(name, options)
        model = textfs.train(train, terms=terms, jobs=1, **variant)
        return 100 * textfs.evaluate(model, test, jobs=1).headline()["accuracy"]

    def rows(terms: int) -> list[list[str]]:
        found = {label: [accuracy(name, terms, variant) for name in CORPORA] for label, variant in VARIANTS.items()}
        base = mean(next(iter(found.values())))
        return [
            [f"{terms:,}", label, *(f"{each:.1f}" for each in scores), f"{mean(scores) - base:+.2f}"]
            for label, scores in found.items()
        ]

    show("Accuracy", ["terms", "selection", *CORPORA, "mean gain"], (row for n in (300, 1000) for row in rows(n)))


if __name__ == "__main__":
    main(__doc__, {"gain": gain})
