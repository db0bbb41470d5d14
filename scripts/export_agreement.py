"""How closely an exported model, run by Node, agrees with `classify` on the test parts. It needs node and npm."""

import argparse
import json
import shutil
import subprocess
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import main, show
from scoreboard import CORPORA, parts

import textfs
from textfs.corpus import decode, open_corpus
from textfs.model.export.folder import cases, export

RUN = """
import { readFileSync } from "node:fs";
import { load } from "./textfs.mjs";
const model = await load("model.json"), texts = JSON.parse(readFileSync("texts.json", "utf8"));
console.log(JSON.stringify(texts.map(text => [model.classify(text), model.terms(text), model.probabilities(text)])));
"""


def agreement(options: argparse.Namespace) -> None:
    folder, differences = options.scratch / "exported", []

    def rows() -> Iterator[list[Any]]:
        for name in options.names:
            train, test = parts(name, options)
            export(model := textfs.train(train, vectors=options.vectors), folder)
            contents = (each.content for each in open_corpus(test))
            texts = [each if isinstance(each, str) else decode(each, None).text for each in contents]
            (folder / "texts.json").write_text(json.dumps(texts), encoding="utf-8")
            subprocess.run([shutil.which("npm"), "install", "--silent"], cwd=folder, check=True)
            theirs = json.loads(subprocess.check_output(["node", "--input-type=module", "-e", RUN], cwd=folder))
            labels, gaps = 0, []
            for ours, (answer, terms, probabilities) in zip(cases(model, texts), theirs, strict=True):
                labels += _names(answer) == _names(ours["answer"])
                if terms == ours["terms"]:
                    gaps.append(np.abs(np.subtract(probabilities, ours["probabilities"])).max())
                else:
                    pairs = (ours["terms"], terms), (terms, ours["terms"])
                    differences.append([name, *(", ".join(sorted(dict(a.items() - b.items()))[:8]) for a, b in pairs)])
            megabytes = (folder / "model.json").stat().st_size / 1e6
            yield [name, len(texts), labels, len(gaps), f"{max(gaps):.0e}", f"{megabytes:.1f}"]

    header = "corpus", "texts", "same label", "same terms", "largest gap in a score, with the same terms", "MB"
    show("Node and classify", header, rows())
    show("Texts whose terms differ", ("corpus", "only in Python", "only in Node"), differences[:40])


def _names(answer: dict[str, Any]) -> list[str | None]:
    return [each["label"] for each in answer.get("labels", [answer])]


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--names", nargs="+", choices=CORPORA, default=["titles", "waimai", "thucnews", "chnsenti", "csl"]
    )
    parser.add_argument("--vectors", help="as for train")


if __name__ == "__main__":
    warnings.simplefilter("ignore", textfs.TextfsWarning)
    main(__doc__, {"agreement": agreement}, _add_options)
