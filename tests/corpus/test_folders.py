import os
import sys
from collections import Counter
from pathlib import Path

import pytest

from textfs.corpus import open_corpus, open_parts
from textfs.corpus.source import decode
from textfs.errors import CorpusError, LimitError
from textfs.settings import MAX_DOCUMENT_BYTES, ReadSettings

TABLE = "label,text\n体育,球队赢得决赛\n财经,央行宣布降息\n"
RECORDS = '[{"label": "体育", "text": "球队赢得决赛"}, {"label": "财经", "text": "央行宣布降息"}]'


def make(root, files):
    if not isinstance(files, dict):
        files = {name: RECORDS if name.endswith(".json") else TABLE for name in files}
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def names(items, root):
    return [Path(item.id).relative_to(root).as_posix() for item in items]


def test_every_real_document_is_read_in_order(tmp_path):
    files = {
        "体育 新闻/1.TXT": "足球",
        "体育 新闻/2": "没有后缀",
        "体育 新闻/2024/春/3.txt": "子目录",
        "体育 新闻/4.md": "# 标题",
        "财经/empty.txt": "",
        "财经/nul.txt": "央行\0降息",
        "财经/x.dat": "BMW 销量上升",
        "财经/y.txt": "MZ 和 ID3 算法",
    }
    corpus = open_corpus(make(tmp_path, dict(reversed(files.items()))))
    documents = list(corpus)
    assert names(documents, tmp_path) == list(files)
    assert [document.content.decode() for document in documents] == list(files.values())
    assert [document.label for document in documents] == ["体育 新闻"] * 4 + ["财经"] * 4
    assert list(corpus) == documents
    assert corpus.skipped == []


def test_litter_gives_no_class_and_no_document(tmp_path):
    litter = [".DS_Store", "__MACOSX/a/1.txt", "a/Thumbs.db", "a/._1.txt", "a/.ipynb_checkpoints/1.txt", "a/~$1.docx"]
    binaries = {"a/r.png": b"", "a/r.DOC": b"x", "a/pdf.txt": b"%PDF-1.7", "a/word": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a"}
    make(tmp_path, [*litter, "a/1.txt", "README.md"])
    (tmp_path / "b").mkdir()
    corpus = open_corpus(make(tmp_path, binaries))
    for _ in range(2):
        assert names(corpus, tmp_path) == ["a/1.txt"]
        assert Counter(skipped.reason for skipped in corpus.skipped) == {
            "hidden or system file": 6,
            "not a text file": 4,
            "not in a class folder": 1,
            "folder without documents": 1,
        }


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_loops_broken_links_and_pipes_are_skipped(tmp_path):
    make(tmp_path, ["a/1.txt", "b/1.txt"])
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "a/gone.txt").symlink_to(tmp_path / "nothing")
    (tmp_path / "a/self").symlink_to(tmp_path / "a/self")
    os.mkfifo(tmp_path / "a/pipe")
    corpus = open_corpus(tmp_path)
    assert names(corpus, tmp_path) == ["a/1.txt", "b/1.txt"]
    assert sorted(names(corpus.skipped, tmp_path)) == ["a/gone.txt", "a/pipe", "a/self", "a/up"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_left_in_gbk_by_an_archive_are_decoded(tmp_path):
    make(tmp_path, {os.fsdecode("体育新闻/决赛报道.txt".encode("gbk")): "足球"})
    (document,) = open_corpus(tmp_path)
    assert (document.label, Path(document.id).name, decode(document.content).text) == (
        "体育新闻",
        "决赛报道.txt",
        "足球",
    )


def test_classes_are_chosen_and_checked(tmp_path):
    make(tmp_path, ["a/1.txt", "b/1.txt", "c/1.txt"])
    assert [document.label for document in open_corpus(tmp_path, ReadSettings(classes=("c", "a")))] == ["a", "c"]
    with pytest.raises(CorpusError, match=r"no class 'd'.*'a', 'b', 'c'"):
        open_corpus(tmp_path, ReadSettings(classes=("a", "d")))


@pytest.mark.parametrize(
    ("files", "cause"),
    [([], "does not exist"), (["1.txt", "2.txt"], "no class folders"), (["a/.DS_Store"], "no text files")],
)
def test_a_folder_without_a_corpus_says_why(tmp_path, files, cause):
    with pytest.raises(CorpusError, match=cause):
        list(open_corpus(make(tmp_path / "corpus", files)))


def test_a_huge_file_is_refused_unless_it_is_binary(tmp_path):
    make(tmp_path, {"a/1.txt": "足球", "a/film": b"\0\0\0\x18ftypmp42"})
    os.truncate(tmp_path / "a/film", MAX_DOCUMENT_BYTES + 1)
    assert len(list(open_corpus(tmp_path))) == 1
    os.truncate(tmp_path / "a/1.txt", MAX_DOCUMENT_BYTES + 1)
    with pytest.raises(LimitError, match=r"1\.txt"):
        list(open_corpus(tmp_path))


@pytest.mark.parametrize(
    ("files", "train", "test"),
    [
        (["train/a/1", "test/a/1", "README.md"], "train", "test"),
        (["train/a/1", "answer/a/1"], "train", "answer"),
        (["Train/a/1", "dev/a/1", "Test/a/1"], "Train", "Test"),
        (["train_corpus/a/1", "val/a/1"], "train_corpus", "val"),
        (["训练集/a/1", "测试集/a/1", "scripts/run.py"], "训练集", "测试集"),
        (["train.tsv", "dev.tsv", "test.tsv"], "train.tsv", "test.tsv"),
        (["train_few.json", "dev_few.json", "test_public.json"], "train_few.json", "test_public.json"),
        (["news.train.txt", "news.val.txt", "vocab.txt"], "news.train.txt", "news.val.txt"),
    ],
)
def test_a_split_is_found_and_never_taken_for_classes(tmp_path, files, train, test):
    parts = open_parts(make(tmp_path, files), None, ReadSettings())
    assert [part.path for part in parts] == [tmp_path / train, tmp_path / test]
    with pytest.raises(CorpusError, match=f"{train} to train on"):
        open_corpus(tmp_path)


@pytest.mark.parametrize(
    ("files", "only"), [(["reviews.csv", "README.md"], "reviews.csv"), (["train/体育/1"], "train")]
)
def test_a_folder_around_one_corpus_stands_for_it(tmp_path, files, only):
    make(tmp_path, files)
    train, test = open_parts(tmp_path, None, ReadSettings())
    assert (train.path, test) == (tmp_path / only, None)
    assert next(iter(open_corpus(tmp_path))).label == "体育"


@pytest.mark.parametrize("files", [["a.csv", "b.csv"], ["train_0.csv", "train_1.csv"]])
def test_the_tables_of_a_folder_are_one_corpus(tmp_path, files):
    train, test = open_parts(make(tmp_path, files), None, ReadSettings())
    assert (len(list(train)), test) == (4, None)


def test_an_unclear_split_is_not_guessed(tmp_path):
    with pytest.raises(CorpusError, match="several corpora"):
        open_parts(make(tmp_path, ["dev/a/1", "test/a/1"]), None, ReadSettings())


def test_train_may_be_a_class_among_others(tmp_path):
    make(tmp_path, ["train/1.txt", "plane/1.txt", "test/1.txt"])
    assert open_parts(tmp_path, None, ReadSettings())[1] is None
    assert [document.label for document in open_corpus(tmp_path)] == ["plane", "test", "train"]
