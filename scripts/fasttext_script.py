"""The fastest peer on short texts: a segmenter and fastText, which `pip install fasttext` brings.

python fasttext_script.py MODEL LINES > ANSWERS    classifies a text a line, with jieba as most people would
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import fasttext


def train(rows: Iterable[tuple[str, str]], cut: Callable[[str], Iterable[str]], model: Path) -> Any:
    lines = model.with_suffix(".txt")
    lines.write_text("".join(f"__label__{label} {' '.join(cut(text))}\n" for text, label in rows), encoding="utf-8")
    trained = fasttext.train_supervised(str(lines), epoch=25, lr=0.5, thread=1, verbose=0)
    trained.save_model(str(model))
    return trained


if __name__ == "__main__":
    import jieba

    classifier = fasttext.load_model(sys.argv[1])
    texts = Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()
    for labels, scores in zip(*classifier.predict([" ".join(jieba.cut(text)) for text in texts]), strict=True):
        print(labels[0], scores[0], sep="\t")
