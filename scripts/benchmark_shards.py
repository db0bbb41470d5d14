"""Sifting titles with ids, in 16 .jsonl.gz shards, against a loop of rjieba and fastText. It needs fasttext."""

import argparse
import gzip
import json
import os
import sys
from functools import partial
from pathlib import Path

import fasttext_script
import rjieba
from benchmark_short import Rows, recombined, titles
from harness import TEXTFS, Run, main, run, show

import textfs

SHARDS = 16
LOOP = "rjieba and fastText, row by row"
TENTH = "`classify`, a tenth of the rows"


def write_shards(folder: Path, rows: Rows) -> Path:
    folder.mkdir()
    for number in range(SHARDS):
        records = ({"id": place, "text": rows[place][0]} for place in range(number, len(rows), SHARDS))
        content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
        (folder / f"part-{number:05}.jsonl.gz").write_bytes(gzip.compress(content, 6))
    return folder


def kept_ids(folder: Path) -> list[int]:
    lines = (line for path in folder.glob("*.gz") for line in gzip.decompress(path.read_bytes()).splitlines())
    return [record["id"] for record in map(json.loads, lines)]


def sifting(options: argparse.Namespace) -> None:
    scratch, training = options.scratch, titles(options)
    label = min(label for _, label in training)
    # First, since on one thread fastText 0.9.3 can end in NaN once the process has used and freed much memory.
    fasttext_script.train(training, rjieba.cut, peer := scratch / "titles.bin")
    textfs.train(training, output=(default := scratch / "default.textfs"))
    textfs.train(training, output=(words := scratch / "words.textfs"), features="words")
    rows = recombined(titles(options, "titles/test.txt"), options.rows)
    whole, tenth = write_shards(scratch / "whole", rows), write_shards(scratch / "tenth", rows[: len(rows) // 10])

    def ours(model: Path, source: Path, output: Path) -> Run:
        return run(*TEXTFS, "classify", model, source, "--only", label, "--jobs", options.jobs, "-o", f"{output}/")

    def theirs(batch: int, output: Path) -> Run:
        script = Path(__file__).with_name("fasttext_shards.py")
        return run(sys.executable, script, peer, whole, output, label, options.jobs, batch)

    ways = {
        LOOP: partial(theirs, 1),
        "rjieba and fastText, 1,000 rows at a time": partial(theirs, 1000),
        "`classify`": partial(ours, default, whole),
        "`classify`, trained with `--features words`": partial(ours, words, whole),
        TENTH: partial(ours, default, tenth),
    }
    runs: dict[str, list[Run]] = {name: [] for name in ways}
    kept = {}
    for repeat in range(options.repeats):
        for number, (name, sift) in enumerate(ways.items()):
            runs[name].append(sift(output := scratch / f"kept-{repeat}-{number}"))
            kept[name] = kept_ids(output)
    middle = {name: sorted(each, key=lambda one: one.seconds)[len(each) // 2] for name, each in runs.items()}

    def line(name: str) -> tuple[str, ...]:
        own, right = middle[name], sum(rows[place][1] == label for place in kept[name])
        ratio = "" if name == TENTH else f"{middle[LOOP].seconds / own.seconds:.2f}"
        return name, f"{own.seconds:.1f}", ratio, f"{own.megabytes:.0f}", f"{len(kept[name]):,}", f"{right:,}"

    show(
        f"{len(rows):,} titles on {options.jobs} processes, the median of {options.repeats} runs",
        ("", "seconds", "times as fast", "MB", "rows kept", "rightly"),
        map(line, ways),
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3)


if __name__ == "__main__":
    main(__doc__, {"sift": sifting}, add_options)
