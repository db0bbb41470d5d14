"""Speed on short texts, with many classes and with many documents, as ratios within one run. It needs fasttext."""

import argparse
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import rjieba
from benchmark import HEADER, cold, row
from harness import TEXTFS, main, run, show

import textfs
from textfs.corpus import open_corpus

Rows = list[tuple[str, str]]


def titles(options: argparse.Namespace, part: str = "titles/dev.txt") -> Rows:
    return [(each.content, each.label) for each in open_corpus(options.corpora / part)]


def recombined(rows: Rows, count: int) -> Rows:
    """Distinct texts, each the first half of one and the second half of another of its class."""
    rng, classes, made = random.Random(0), defaultdict(list), {}
    for text, label in rows:
        classes[label].append(text)
    while len(made) < count:
        text, label = rng.choice(rows)
        other = rng.choice(classes[label])
        made[text[: len(text) // 2] + other[len(other) // 2 :]] = label
    return list(made.items())


def written(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def table(path: Path, rows: Rows) -> Path:
    return written(path, ["text\tlabel", *map("\t".join, rows)])


def answering(options: argparse.Namespace) -> None:
    import fasttext_script

    path, peer_path = options.scratch / "titles.textfs", options.scratch / "titles.bin"
    peer = fasttext_script.train(titles(options), rjieba.cut, peer_path)
    textfs.train(titles(options), output=path)
    model = textfs.load(path)
    texts = [text for text, _ in titles(options, "titles/test.txt")]

    def theirs(some: list[str]) -> object:
        return peer.predict([" ".join(rjieba.cut(text)) for text in some])

    def microseconds(answer: Callable[[list[str]], object], batches: list[list[str]]) -> float:
        started = time.perf_counter()
        for batch in batches:
            answer(batch)
        return 1e6 * (time.perf_counter() - started) / len(texts)

    def compared(name: str, batches: list[list[str]]) -> list[str]:
        pairs = [(microseconds(theirs, batches), microseconds(model.classify, batches)) for _ in range(7)]
        slow, ours = map(median, zip(*pairs, strict=True))
        return [name, f"{slow:.1f}", f"{ours:.1f}", f"{ours / slow:.1f}", f"{pairs[0][1] / pairs[0][0]:.1f}"]

    ways = {"one at a time": [[text] for text in texts], "in a batch": [texts]}
    header = "titles", "rjieba and fastText", "textfs", "times as long", "on the first pass"
    show("Microseconds a title", header, map(compared, ways, ways.values()))
    many = [text for text, _ in recombined(titles(options, "titles/test.txt"), 300_000)]
    files = {count: written(options.scratch / f"{count}.txt", many[:count]) for count in (300_000, 100_000)}
    script = run(sys.executable, Path(__file__).with_name("fasttext_script.py"), peer_path, files[300_000])
    runs = {f"`classify`, {count:,}": run(*TEXTFS, "classify", path, file, "--lines") for count, file in files.items()}
    runs["`classify --format jsonl`"] = run(*TEXTFS, "classify", path, files[300_000], "--lines", "--format", "jsonl")
    runs = {"jieba and fastText": script, **runs}
    show("300,000 titles", HEADER, (row(name, [each], script.seconds) for name, each in runs.items()))


def answering_with_options(options: argparse.Namespace) -> None:
    model, texts = textfs.train(titles(options)), [text for text, _ in titles(options, "titles/test.txt")]
    ways = [{}, {"top": 3}, {"threshold": 0.6}, {"precision": 0.9}, {"recall": {model.labels[0]: 0.9}}]

    def microseconds(keywords: dict) -> float:
        started = time.perf_counter()
        for text in texts:
            model.classify([text], **keywords)
        return 1e6 * (time.perf_counter() - started) / len(texts)

    turns = [list(map(microseconds, ways)) for _ in range(3)]
    times = list(map(median, zip(*turns, strict=True)))
    lines = ([", ".join(way), f"{each:.0f}", f"{each / times[0]:.1f}"] for way, each in zip(ways, times, strict=True))
    show("One title at a time", ("option", "microseconds", "times the plain call"), lines)


def trained(options: argparse.Namespace, title: str, corpora: dict[str, Rows], *flags: object) -> None:
    def train(rows: Rows) -> tuple[object, ...]:
        return "train", table(options.scratch / "rows.tsv", rows), "-o", options.scratch / "m", "--json", *flags

    runs = {name: cold(options.scratch, *train(rows)) for name, rows in corpora.items()}
    first, header = next(iter(runs.values())).seconds, ("corpus", "seconds", "times as long", *HEADER[3:])
    lines = (row(name, [each], first) for name, each in runs.items())
    show(title, header, ([*line[:2], f"{float(line[1]) / first:.1f}", *line[3:]] for line in lines))


def with_classes(rows: Rows, classes: int) -> Rows:
    """Each real class is split by its texts' first characters, which gives classes that can be learned in part."""
    ordered = sorted(rows, key=lambda each: (each[1], each[0]))
    return [(text, f"c{place * classes // len(rows)}") for place, (text, _) in enumerate(ordered)]


def many_classes(options: argparse.Namespace) -> None:
    rows = titles(options) + titles(options, "titles/test.txt")
    trained(options, "20,000 titles", {f"{count:,} classes": with_classes(rows, count) for count in (20, 200, 2000)})
    trained(options, "With --max-time 5", {"2,000 classes": with_classes(rows, 2000)}, "--max-time", 5)


def many_documents(options: argparse.Namespace) -> None:
    rows = recombined(titles(options) + titles(options, "titles/test.txt"), 1_000_000)
    trained(options, "Recombined titles", {"100,000": rows[:100_000], "1,000,000": rows})


def with_vectors(options: argparse.Namespace) -> None:
    """What zh_core_web_md costs a model of titles, and `suggest` on a long pile."""
    train, test = (options.corpora / "titles" / name for name in ("dev.txt", "test.txt"))
    many = [text for text, _ in recombined(titles(options, "titles/test.txt"), 1_000_000)]
    files = {count: written(options.scratch / f"{count}.txt", many[:count]) for count in (100_000, 1_000_000)}
    ways = {options.scratch / "plain": (), options.scratch / "vectors": ("--vectors", "zh_core_web_md")}
    steps = {
        "train": lambda model: ("train", train, "-o", model, *ways[model]),
        "classify 10,000": lambda model: ("classify", model, test),
        "classify 100,000": lambda model: ("classify", model, files[100_000], "--lines", "--format", "jsonl"),
    }

    def compared(name: str) -> list[str]:
        turns = [[cold(options.scratch, *steps[name](model)).seconds for model in ways] for _ in range(3)]
        plain, borrowing = map(median, zip(*turns, strict=True))
        return [name, f"{plain:.1f}", f"{borrowing:.1f}", f"{borrowing / plain:.2f}"]

    show("Seconds", ("", "default", "with vectors", "times as long"), map(compared, steps))
    runs = {f"{count:,} lines": [cold(options.scratch, "suggest", file)] for count, file in files.items()}
    show("`suggest`", HEADER, (row(name, each, each[0].seconds) for name, each in runs.items()))


def one_huge_document(options: argparse.Namespace) -> None:
    textfs.train(options.corpora / "thucnews/train", output=(model := options.scratch / "m"))
    text = b"".join(path.read_bytes() for path in sorted((options.corpora / "fudan/train").glob("*/*.txt"))[::3])
    (path := options.scratch / "huge.txt").write_text(text[:26_000_000].decode(errors="ignore"), encoding="utf-8")
    found = run(*TEXTFS, "classify", model, path)
    show("One document of 26 MB", HEADER, [row("`classify`", [found], found.seconds)])


if __name__ == "__main__":
    parts = {"answer": answering, "classes": many_classes, "documents": many_documents, "vectors": with_vectors}
    main(__doc__, parts | {"options": answering_with_options, "huge": one_huge_document})
