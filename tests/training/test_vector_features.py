import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile
from importlib.util import find_spec

import msgpack
import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import textfs
from textfs.errors import ModelError, SettingsError
from textfs.learners.examples import Examples
from textfs.text import vector_files
from textfs.text.vector_files import read_table, spacy_keys
from textfs.training.vector_features import fit_logistic

UNSEEN = range(40, 60)


@pytest.fixture(scope="module")
def saved(toy, tmp_path_factory):
    textfs.train(*toy.corpus(0, 90), vectors=toy.path, output=(path := tmp_path_factory.mktemp("model") / "m"))
    return path


def test_logistic_regression_on_bags_equals_scikit_learns_on_their_vectors():
    rng = np.random.default_rng(0)
    table, y = rng.normal(size=(30, 5)).astype(np.float32), np.arange(120) % 3
    bags = sparse.random_array((120, 30), density=0.2, rng=rng, dtype=np.float32).tocsr()
    scorer = fit_logistic(Examples.of(bags, y), table, steps=200)
    reference = LogisticRegression(tol=1e-8).fit(bags @ table, y)
    assert scorer.weights == pytest.approx(table @ reference.coef_.T, abs=5e-3)
    assert scorer.bias - scorer.bias.mean() == pytest.approx(reference.intercept_, abs=2e-3)


def test_a_saved_model_knows_and_names_words_that_training_never_saw(toy, saved):
    texts, labels = toy.corpus(1, 60, UNSEEN)
    assert set(textfs.train(*toy.corpus(0, 90)).predict(texts)) == {None}
    model = textfs.load(saved)
    answers = model.classify(texts, explain=True)
    assert np.mean([each.label == label for each, label in zip(answers, labels, strict=True)]) > 0.9
    assert model.classify(["plain50x bank55x"], explain=True)[0].words[0].word == "bank55x"
    alone = [model.classify([text])[0] for text in texts]
    assert [(each.label, each.matched) for each in alone] == [(each.label, each.matched) for each in answers]
    assert [each.score for each in alone] == pytest.approx([each.score for each in answers], abs=1e-6)


def test_vocab_and_info_keep_borrowed_words_apart(cli, toy, saved):
    plain, both = (cli("vocab", saved, "--format", "jsonl", *flag).rows() for flag in ([], ["--borrowed"]))
    borrowed = {row["term"]: row["votes_for"] for row in both[len(plain) :] if row["kind"] == "borrowed"}
    assert (both[: len(plain)], len(borrowed), borrowed["soup59x"]) == (plain, 240, "soup")
    assert cli("info", saved, "--json").json()["stages"][-1]["borrowed"] == 240
    assert f"240 words borrowed from {toy.path.name}" in " ".join(cli("info", saved).out.split())


def test_bans_and_rules_reach_borrowed_words(toy):
    rules = [("bank51x", "soup", "always")]
    model = textfs.train(*toy.corpus(0, 90), vectors=toy.path, drop_terms=["bank50x"], rules=rules)
    assert model.predict(["bank50x", "bank51x", "bank52x"]) == [None, "soup", "bank"]


@pytest.mark.parametrize("way", ["sets", "pile", "auto", "like"])
def test_vectors_work_with(way, toy, saved):
    (texts, labels), (asked, truth) = toy.corpus(0, 60), toy.corpus(1, 30, UNSEEN)
    options = {
        "pile": {"unlabelled": toy.corpus(2, 90)[0]},
        "auto": {"auto": True, "terms": 50, "selector": "ig", "jobs": 1},
        "like": {"like": saved, "vectors": None},
    }.get(way, {})
    if way == "sets":  # a text of unseen words alone would be foreign, and get no label
        asked = toy.corpus(1, 30, range(45))[0]
        labels, truth = ([[each, "all"] for each in part] for part in (labels, truth))
    model = textfs.train(texts, labels, **{"vectors": toy.path} | options)
    assert textfs.evaluate(model, asked, truth).macro_f1 > 0.8


@pytest.mark.parametrize("option", [{"classifier": "knn"}, {"features": "chars"}, {"textbook": True}])
def test_what_vectors_cannot_serve_is_refused(toy, option):
    with pytest.raises(SettingsError, match="--vectors cannot be used, as"):
        textfs.train(*toy.corpus(0, 30), vectors=toy.path, **option)


def test_vectors_that_do_not_help_are_left_out(toy):
    rng = random.Random(0)
    labels = rng.choices("ab", k=600)
    texts = [f"{text} {label * 3}{rng.randrange(3)}" for text, label in zip(toy.corpus(0, 600)[0], labels, strict=True)]
    labels = [label if rng.random() < 0.9 else rng.choice("ab") for label in labels]
    with pytest.warns(textfs.TextfsWarning, match="do not help"):
        model = textfs.train(texts, labels, vectors=toy.path, selector="none")
    assert model.borrowed is None
    assert "borrowed" not in model.describe()["stages"][-1]


def test_a_small_corpus_of_short_texts_hears_of_the_flag_once(cli, toy, write_corpus, tmp_path):
    texts = toy.corpus(0, 30)[0]
    train = "train", write_corpus({"a": texts[::3], "b": texts[1::3]}), "-o", tmp_path / "m"
    assert [cli(*train, *flag).err.count("--vectors") for flag in ([], ["--vectors", toy.path])] == [1, 0]


def in_zip(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("README", "about")
        archive.writestr("words.txt", content)
    return file.getvalue()


def in_tar(content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, data in (("a/README.txt", b"about"), ("a/words.txt", content)):
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


SAVED_AS = {
    "a.vec.gz": gzip.compress,
    "a.txt.bz2": bz2.compress,
    "a.vec.xz": lzma.compress,
    "a.zip": in_zip,
    "a.tar.gz": in_tar,
    "no-header.txt": lambda content: content.split(b"\n", 1)[1],
    "windows.txt": lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b" \r\n"),
    "gbk.txt": lambda content: content.decode().encode("gbk"),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED_AS[name]("3 2\n比赛 1 0.5\n银行 -1 2e-1\n我们 0 1\n".encode()))
    for source in (tmp_path / name, tmp_path):
        words, _, vectors = read_table(source)
        assert words == ["比赛", "银行", "我们"]
        assert vectors.ravel() == pytest.approx([1, 0.5, -1, 0.2, 0, 1])


def test_of_a_large_file_only_the_first_words_are_read(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_files, "MAX_VECTOR_CELLS", 80)
    (tmp_path / "a.vec").write_text("\n".join(["9000000 8", *toy.lines[:10], "not read"]), "utf-8")
    assert read_table(tmp_path / "a.vec").words == list(toy.table)[:10]


def test_a_spacy_folder_is_read_without_spacy(tmp_path):
    (folder := tmp_path / "model-1.0" / "vocab").mkdir(parents=True)
    keys = dict(zip(spacy_keys(["银行", "比赛", "球赛"]).tolist(), [1, 0, 0], strict=True))
    (folder / "key2row").write_bytes(msgpack.packb(keys))
    (folder / "strings.json").write_text('["比赛", "NOUN", "球赛", "银行"]', "utf-8")
    with (folder / "vectors").open("wb") as file:
        np.save(file, np.eye(2, dtype=np.float32))
    words, rows, _ = read_table(tmp_path)
    assert (words, rows.tolist()) == (["银行", "比赛", "球赛"], [1, 0, 0])


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.vec", b"", "is empty"),
        ("a.vec", b"9 2\nball1x 1 0\nbank1x 0 1\n", "truncated"),
        ("a.vec.gz", gzip.compress(b"2 2\nball1x 1 0\nbank1x 0 1\n")[:-12], "truncated or damaged"),
        ("a.bin", b"2 2\nball1x " + np.float32([1, 2]).tobytes(), "truncated"),
        ("a.vec", "2 2\nмяч 1 0\nбанк 0 1\n".encode(), "their language"),
        ("a.vec", b"2 2\nball1x 1 0\nbank1x 1 0\n", "tell no two words apart"),
    ],
    ids=["empty", "cut", "cut-gzip", "binary", "foreign", "alike"],
)
def test_a_bad_vector_file_gets_its_cause(toy, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        textfs.train(*toy.corpus(0, 30), vectors=tmp_path / name)


@pytest.mark.skipif(not find_spec("zh_core_web_md"), reason="needs the package zh_core_web_md")
def test_real_vectors_carry_a_few_words_to_their_topics():
    texts = ["足球 比赛", "篮球 冠军", "股票 银行", "基金 利率"]
    with pytest.warns(textfs.TextfsWarning):
        model = textfs.train(texts, ["体育", "体育", "财经", "财经"], vectors="zh_core_web_md", features="words")
    assert model.predict(["排球 联赛", "债券 贷款"]) == ["体育", "财经"]
