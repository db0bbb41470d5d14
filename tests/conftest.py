import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_folders(tmp_path_factory):
    os.environ["TEXTFS_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["TEXTFS_STATE_DIR"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def sample():
    """The folder that holds the sample corpus's train/ and test/."""
    return Path(__file__).parents[1] / "corpora" / "sample"


@pytest.fixture(scope="session")
def public_corpora():
    """The folder of unpacked public corpora that TEXTFS_CORPORA names."""
    folder = os.environ.get("TEXTFS_CORPORA")
    if not folder:
        pytest.skip("set TEXTFS_CORPORA to the folder of public corpora")
    return Path(folder)


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    def error(self, status=1):
        """The message of a run that failed cleanly: it is the last line, and the only error."""
        lines = self.err.splitlines()
        assert self.status == status, self.err
        assert [line for line in lines if line.startswith("Error: ")] == lines[-1:] != []
        assert "Traceback" not in self.err
        assert not self.out
        return lines[-1]


@pytest.fixture(scope="session")
def cli():
    """Runs the command line in this process, which saves seconds of imports. Standard input needs `spawn`."""
    from textfs.cli.main import main

    def run(*arguments):
        out, err, status = io.StringIO(), io.StringIO(), 0
        with patch("sys.argv", ["textfs", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
            try:
                main()
            except SystemExit as exit:
                status = exit.code or 0
        return Finished(status, out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def spawn():
    """Starts `python -m textfs` with pipes, and ends whatever is still running after the test."""
    started = []

    def start(*arguments, env=None, **options):
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        command = [sys.executable, "-m", "textfs", *map(str, arguments)]
        started.append(subprocess.Popen(command, env={**os.environ, **(env or {})}, encoding="utf-8", **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def write_corpus(tmp_path):
    """Writes {label: texts} as class folders, and returns the folder that holds them."""

    def write(classes, name="corpus"):
        for label, texts in classes.items():
            (folder := tmp_path / name / label).mkdir(parents=True)
            for number, text in enumerate(texts):
                (folder / f"{number}.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def sample_texts(sample):
    """For "train" and "test": the texts and their labels."""
    files = {part: sorted((sample / part).glob("*/*.txt")) for part in ("train", "test")}
    return {
        part: ([path.read_text(encoding="utf-8") for path in paths], [path.parent.name for path in paths])
        for part, paths in files.items()
    }


@pytest.fixture(scope="session")
def model_files(cli, sample, tmp_path_factory):
    """A model of the sample corpus for each classifier. A filter selects, so tuning the search changes none."""
    files = {name: tmp_path_factory.mktemp("models") / f"{name}.textfs" for name in ("nb", "knn", "svm")}
    words = "--features", "words"
    for name, path in files.items():
        finished = cli("train", sample / "train", "-o", path, "--selector", "ig-balanced", "--classifier", name, *words)
        assert finished.status == 0, finished.err
    return files


@pytest.fixture
def small_batches(monkeypatch):
    """Cuts even the sample corpus into many batches, so that workers and the cache have something to share out."""
    monkeypatch.setattr("textfs.text.batches.BATCH_BYTES", 16_000)
