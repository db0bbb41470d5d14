"""The baseline for speed: the jieba + scikit-learn script that people write today.

python usual_script.py train FOLDER MODEL [PROCESSES]
python usual_script.py predict FILE|FOLDER MODEL

SEGMENTER=rjieba in the environment makes it the fastest such script.
"""

import json
import os
import sys
import time
from importlib import import_module
from multiprocessing import Pool
from pathlib import Path

import joblib

jieba = import_module(os.environ.get("SEGMENTER", "jieba"))


def segmented(text: str) -> str:
    return " ".join(jieba.cut(text))


def train(folder: str, model: str, processes: str = "1") -> dict[str, float]:
    from sklearn.datasets import load_files
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    started = time.perf_counter()
    corpus = load_files(folder, encoding="utf-8", decode_error="replace", allowed_extensions=[".txt"])
    if processes == "1":
        texts = [segmented(text) for text in corpus.data]
    else:
        with Pool(int(processes)) as pool:
            texts = pool.map(segmented, corpus.data, chunksize=50)
    cut = time.perf_counter()
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(class_weight="balanced"))
    joblib.dump(pipeline.fit(texts, corpus.target), model)
    return {"Reading and segmenting": cut - started, "Vectorising, fitting and saving": time.perf_counter() - cut}


def predict(source: str, model: str) -> dict[str, float]:
    pipeline = joblib.load(model)
    started = time.perf_counter()
    files = sorted(Path(source).rglob("*.txt")) if Path(source).is_dir() else [Path(source)]
    pipeline.predict([segmented(file.read_text(encoding="gb18030", errors="replace")) for file in files])
    return {"Predicting": time.perf_counter() - started}


if __name__ == "__main__":
    step = train if sys.argv[1] == "train" else predict
    print(json.dumps({"stage_seconds": step(*sys.argv[2:])}))
