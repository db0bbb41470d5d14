"""The user's say in the vocabulary."""

import csv
import random
import warnings

import openpyxl
import pytest

import textfs
from textfs.errors import SettingsError

QUICK = {"selector": "ig-balanced", "terms": 40, "jobs": 1}


@pytest.fixture(scope="module")
def corpus(sample):
    return sample / "test"


@pytest.fixture(scope="module")
def model_file(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("steering") / "model.textfs"
    textfs.train(corpus, output=path, selector="ig-balanced", terms=600)
    return path


def test_a_smoothing_for_nb_chooses_nb(corpus):
    assert textfs.train(corpus, nb_alpha=0.5, **QUICK).describe()["classifier"] == "nb"


def test_kept_terms_join_within_the_cap_and_absent_ones_are_named(corpus, tmp_path):
    (listed := tmp_path / "keep.txt").write_text("的\r\n了一\r\n\r\n量子茶壶\r\n", encoding="gbk")
    with pytest.warns(textfs.TextfsWarning, match="never occur.*量子茶壶"):
        textfs.train(corpus, keep_terms=listed, output=tmp_path / "m", **QUICK)
    model = textfs.load(tmp_path / "m")
    assert len(model.terms) == 40
    assert {"的", "了一"} <= set(model.terms)
    assert "了一" in [term for term, _ in model.classify(["赢了一场"], explain=True)[0].terms]


def test_dropped_terms_stay_out(corpus):
    assert "比赛" in textfs.train(corpus, **QUICK).terms
    model = textfs.train(corpus, drop_terms=["比赛"], selector="none")
    assert not [term for term in model.terms if "比赛" in term.split(" ")]
    assert model.predict(["比赛"]) == [None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep_terms": ["比赛"], "drop_terms": ["比赛"]}, "both"),
        ({"keep_terms": ["比赛", "球队"], "terms": 1}, "raise it"),
        ({"vocabulary": ["比赛"], "terms": 5}, "drop --terms"),
        ({"vocabulary": ["量子茶壶"]}, "No term of --vocabulary"),
        ({"vocabulary": []}, "No term of --vocabulary"),
        ({"strip": "url"}, "urls"),
    ],
)
def test_contradictions_are_refused(corpus, options, message):
    with pytest.raises(SettingsError, match=message):
        textfs.train(corpus, **options)


@pytest.mark.parametrize("name", ["v.txt", "v.csv", "v.tsv", "v.jsonl", "v.xlsx"])
def test_what_vocab_wrote_gives_the_same_terms(cli, corpus, model_file, tmp_path, name):
    assert cli("vocab", model_file, "-o", tmp_path / name).status == 0
    before = textfs.load(model_file)
    assert {entry.kind for entry in before.vocabulary()} == {"word", "chars", "phrase"}
    assert set(textfs.train(corpus, vocabulary=tmp_path / name).terms) == set(before.terms)


@pytest.mark.parametrize(
    ("encoding", "delimiter", "name"), [("gbk", ",", "v.csv"), ("utf-16", "\t", "v.txt"), ("utf-8-sig", ";", "v.csv")]
)
def test_a_vocabulary_as_excel_saves_it(corpus, tmp_path, encoding, delimiter, name):
    with (tmp_path / name).open("w", encoding=encoding, newline="") as file:
        rows = [
            ["rank", "term", "kind"],
            [1, "比赛", "word"],
            [2, "医", "chars"],
            [],
            ["", "银行 ", ""],
            [3, "比赛", "word"],
        ]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert set(textfs.train(corpus, vocabulary=tmp_path / name).terms) == {"比赛", "医", "银行"}


def test_weights_say_how_a_term_moves_each_class(cli, model_file, model_files, tmp_path):
    model = textfs.load(model_file)
    row = next(
        row for row in cli("vocab", model_file, "--weights", "--format", "jsonl").rows() if row["term"] == "比赛"
    )
    assert max(model.labels, key=lambda label: row[f"weight:{label}"]) == "体育"
    assert cli("vocab", model_file, "--weights", "-o", tmp_path / "w.xlsx").status == 0
    assert openpyxl.load_workbook(tmp_path / "w.xlsx").active.max_column == 12 + len(model.labels)
    assert "KNN has no weights" in cli("vocab", model_files["knn"], "--weights").error(2)


@pytest.fixture(scope="module")
def with_headers(sample_texts):
    rng, (texts, labels) = random.Random(0), sample_texts["train"]
    papers = dict(
        zip(sorted(set(labels)), ["蓝鲸晨刊", "白鹤晚刊", "青松周刊", "红枫月刊", "紫竹季刊", "黄鹂年刊"], strict=True)
    )
    lines = [f"【来源】{papers[label]}\n第{rng.randrange(99)}期 转载\n" for label in labels]
    return [line + text for line, text in zip(lines, texts, strict=True)], labels


def test_boilerplate_is_pointed_out_learned_and_stored(with_headers, sample_texts, tmp_path):
    with pytest.warns(textfs.TextfsWarning, match="--strip boilerplate"):
        textfs.train(*with_headers, **QUICK)
    with warnings.catch_warnings(action="error"):
        clean = textfs.train(*sample_texts["train"], **QUICK)
        textfs.train(*with_headers, strip="boilerplate", output=tmp_path / "m", **QUICK)
    model = textfs.load(tmp_path / "m")
    assert model.terms == clean.terms
    assert model.classify(["【来源】银行股票\n球队赢得比赛"]) == clean.classify(["球队赢得比赛"])


@pytest.mark.filterwarnings("ignore:Classes with under")
def test_held_out_documents_teach_no_boilerplate(sample_texts):
    texts, labels = sample_texts["test"]
    texts = ["本文未经许可不得转载\n" * (row % 12 == 0) + text for row, text in enumerate(texts)]
    assert textfs.train(texts, labels, strip="boilerplate", **QUICK).text.boilerplate
    assert not textfs.train(texts, labels, strip="boilerplate", holdout=0.8, **QUICK).text.boilerplate


def test_the_default_model_of_reviews_understands_negation(public_corpora):
    model = textfs.train(public_corpora / "chnsenti" / "train.tsv")
    assert model.predict(["不满意", "不喜欢", "不干净", "很满意", "不错"]) == list("00011")
