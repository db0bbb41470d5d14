"""What the measuring scripts share: where the corpora are, running a command, and printing a table."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from sklearn.metrics import f1_score

FUDAN_6 = ("C15-Energy", "C32-Agriculture", "C7-History", "C39-Sports", "C38-Politics", "C35-Law")
TEXTFS = (sys.executable, "-m", "textfs")

_SAMPLE_SECONDS = 0.2


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The peak of resident memory summed over the process and its children."""
    output: str


def run(*command: object, watch_memory: bool = True) -> Run:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([str(word) for word in command], stdout=output, stderr=errors)
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(True)]))
            with suppress(psutil.TimeoutExpired):
                process.wait(_SAMPLE_SECONDS)
        status, seconds = process.wait(), time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if status:
            raise subprocess.SubprocessError(f"{command} failed: {errors.read().decode(errors='replace')}")
        return Run(seconds, peak / 1e6, output.read().decode())


def textfs_json(*arguments: object) -> Any:
    return json.loads(run(*TEXTFS, *arguments, "--json", watch_memory=False).output)


def scores(truth: Any, predicted: Any) -> dict[str, float]:
    truth, predicted = np.asarray(truth, dtype=str), np.asarray(predicted, dtype=str)
    macro_f1 = f1_score(truth, predicted, labels=np.unique(truth), average="macro")
    return {"accuracy": float(np.mean(truth == predicted)), "macro_f1": float(macro_f1)}


def pair(result: Mapping[str, Any]) -> str:
    """Accuracy / macro-F1, in percent."""
    return f"{100 * result['accuracy']:.1f} / {100 * result['macro_f1']:.1f}"


def show(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, a row at a time."""
    print(f"\n{title}\n\n| {' | '.join(map(str, header))} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def main(
    description: str | None,
    parts: Mapping[str, Callable[[argparse.Namespace], None]],
    add_options: Callable[[argparse.ArgumentParser], object] = lambda parser: None,
) -> None:
    """Run the chosen parts. Each gets the options, with `corpora` and a `scratch` folder that also holds the cache."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder of public corpora (see corpora/README.md)")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    add_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        os.environ.setdefault("TEXTFS_CACHE_DIR", str(options.scratch / "cache"))
        for name in options.only:
            parts[name](options)
