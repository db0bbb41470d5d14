"""Word vectors as they are published."""

import bz2
import gzip
import io
import tarfile
from pathlib import Path

import numpy as np
import pytest

from textfs.errors import ModelError
from textfs.text.vector_files import read_table

WORDS, VECTORS = ["比赛", "银行", "我们"], np.float32([[1, 0.5], [-1, 0.2], [0, 1]])
TEXT = "3 2\n比赛 1 0.5\n银行 -1 0.2\n我们 0 1\n".encode()


def binary(end):
    return b"3 2\n" + b"".join(
        word.encode() + b" " + row.tobytes() + end for word, row in zip(WORDS, VECTORS, strict=True)
    )


def tar(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, data in members.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


FILES = {
    "a.bin": binary(b"\n"),
    "packed.bin": binary(b""),
    "a.bin.gz": gzip.compress(binary(b"\n")),
    "sgns.weibo.bigram-char": TEXT,
    "sgns.target.word-word.dynwin5.thr10.neg5.dim300.iter5.bz2": bz2.compress(TEXT),
    "embedding-zh-d100/embedding-zh-d100.txt": TEXT,
    "with-notes.tar.gz": tar({"./e/说明.txt": "请先阅读".encode(), "./e/._e.txt": b"1 2\n", "./e/e.txt": TEXT}),
    "binary.tar.gz": tar({"e/e.bin": binary(b"\n")}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_and_its_folder_give_the_same_vectors(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(FILES[name])
    (tmp_path / "README.txt").write_text("about " * 1000, encoding="utf-8")
    for source in tmp_path / name, tmp_path:
        words, _, vectors = read_table(source)
        assert (words, vectors.tolist()) == (WORDS, VECTORS.tolist())


def test_the_binary_case():
    words, _, vectors = read_table(Path(__file__).with_name("cases") / "vectors.bin")
    assert (words[0], vectors.shape) == ("米饭", (18, 8))


@pytest.mark.parametrize(
    ("name", "content", "remedy"),
    [("ppmi.word", "2 9\n比赛 1:0.5\n银行 4:1.5\n".encode(), "dense"), ("a.tar.gz", tar({"a.doc": b"x"}), "unpack it")],
    ids=["sparse", "archive"],
)
def test_what_cannot_be_read_names_what_to_give(name, content, remedy, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=remedy):
        read_table(tmp_path / name)


@pytest.mark.parametrize("may_download", [True, False])
def test_vectors_of_the_hub_are_found_in_its_cache_when_offline(may_download, tmp_path, monkeypatch):
    repository, commit = tmp_path / "models--someone--toy", "a" * 40
    for name, content in {"refs/main": commit.encode(), f"snapshots/{commit}/toy.vec": TEXT}.items():
        (repository / name).parent.mkdir(parents=True)
        (repository / name).write_bytes(content)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert read_table("someone/toy", may_download).words == WORDS
