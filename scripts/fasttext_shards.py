"""The usual way to sift .jsonl.gz shards: a pool of processes that each loop over rows with rjieba and fastText.

python fasttext_shards.py MODEL SHARDS OUTPUT LABEL PROCESSES BATCH    BATCH is the rows that fastText is given at once
"""

import gzip
import json
import sys
from functools import cache
from itertools import islice
from multiprocessing import Pool
from pathlib import Path

import fasttext
import rjieba

load = cache(fasttext.load_model)


def sift(model: str, source: Path, target: Path, label: str, batch: int) -> None:
    predict, wanted = load(model).predict, f"__label__{label}"
    with gzip.open(source, "rt", encoding="utf-8") as lines, gzip.open(target, "wt", 6, encoding="utf-8") as kept:
        while rows := list(map(json.loads, islice(lines, batch))):
            answers = predict([" ".join(rjieba.cut(row["text"])) for row in rows])
            for row, labels, scores in zip(rows, *answers, strict=True):
                if labels[0] == wanted:
                    kept.write(json.dumps(row | {"label": label, "score": float(scores[0])}, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    model, shards, output, label, processes, batch = sys.argv[1:]
    Path(output).mkdir()
    tasks = [(model, path, Path(output, path.name), label, int(batch)) for path in sorted(Path(shards).iterdir())]
    with Pool(int(processes)) as pool:
        pool.starmap(sift, tasks, chunksize=1)
