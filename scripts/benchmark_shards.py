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


def write_shards(folder: Path, rows: Rows) -> Path:
    folder.mkdir()
    for number in range(SHARDS):
        records = ({"id": place, "text": rows[place][0]} for place in range(number, len(rows), SHARDS))
        content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
        (folder / f"part-{number:05}.jsonl.gz").write_bytes(gzip.compress(content, 6))
    return folder


def sifting(options: argparse.Namespace) -> None:
    scratch, training = options.scratch, titles(options)
    model, peer, label = scratch / "titles.textfs", scratch / "titles.bin", min(label for _, label in training)
    # First, since on one thread fastText 0.9.3 can end in NaN once the process has used and freed much memory.
    fasttext_script.train(training, rjieba.cut, peer)
    textfs.train(training, output=model)
    rows = recombined(titles(options, "titles/test.txt"), options.rows)
    whole, tenth = write_shards(scratch / "whole", rows), write_shards(scratch / "tenth", rows[: len(rows) // 10])

    def ours(source: Path, output: Path) -> Run:
        return run(*TEXTFS, "classify", model, source, "--only", label, "--jobs", options.jobs, "-o", f"{output}/")

    def theirs(batch: int, source: Path, output: Path) -> Run:
        script = Path(__file__).with_name("fasttext_shards.py")
        return run(sys.executable, script, peer, source, output, label, options.jobs, batch)

    ways = {
        LOOP: (partial(theirs, 1), whole),
        "rjieba and fastText, 1,000 rows at a time": (partial(theirs, 1000), whole),
        "`classify`": (ours, whole),
        "`classify`, a tenth of the rows": (ours, tenth),
    }
    runs: dict[str, list[Run]] = {name: [] for name in ways}
    kept = {}
    for repeat in range(options.repeats):
        for number, (name, (sift, source)) in enumerate(ways.items()):
            runs[name].append(sift(source, output := scratch / f"kept-{repeat}-{number}"))
            kept[name] = sum(gzip.decompress(path.read_bytes()).count(b"\n") for path in output.glob("*.gz"))
    middle = {name: sorted(each, key=lambda one: one.seconds)[len(each) // 2] for name, each in runs.items()}
    base = middle[LOOP].seconds
    show(
        f"{len(rows):,} titles on {options.jobs} processes, the median of {options.repeats} runs",
        ("", "seconds", "times as fast", "MB", "rows kept"),
        (
            (
                name,
                f"{each.seconds:.1f}",
                f"{base / each.seconds:.2f}" if ways[name][1] == whole else "",
                f"{each.megabytes:.0f}",
                f"{kept[name]:,}",
            )
            for name, each in middle.items()
        ),
    )


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3)


if __name__ == "__main__":
    main(__doc__, {"sift": sifting}, add_options)
