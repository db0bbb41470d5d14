import csv

import pytest

import textfs


@pytest.fixture(scope="module")
def model(model_files):
    return model_files["nb"]


def test_vocab_is_one_term_a_line_best_first(cli, model):
    rows = cli("vocab", model, "--format", "jsonl").rows()
    assert cli("vocab", model).out.splitlines() == [row["term"] for row in rows] == textfs.load(model).terms
    assert [row["rank"] for row in rows] == list(range(1, len(rows) + 1))
    assert {row["term"]: row["class"] for row in rows}.items() >= {"比赛": "体育", "患者": "医疗"}.items()


def test_vocab_writes_a_table_for_excel(cli, model, tmp_path):
    assert cli("vocab", model, "-o", tmp_path / "terms.csv").out == ""
    header, *rows = csv.reader((tmp_path / "terms.csv").read_text(encoding="utf-8").splitlines())
    assert header[7:] == ["votes_for", "weight", "seen_in", "label", "rule"]
    assert header[:7] == ["\ufeffrank", "term", "kind", "score", "document_frequency", "idf", "class"]
    assert rows == [list(map(str, row.values())) for row in cli("vocab", model, "--format", "jsonl").rows()]


def test_vocab_tells_words_from_character_grams(cli, write_corpus, tmp_path):
    corpus = write_corpus({"甲": ["比赛"], "乙": ["税"]})
    cli("train", corpus, "-o", tmp_path / "m", "--features", "both", "--selector", "none")
    found = {(row["kind"], row["term"]) for row in cli("vocab", tmp_path / "m", "--format", "jsonl").rows()}
    assert found == {("word", "比赛"), ("word", "税"), *(("chars", gram) for gram in ("比", "赛", "比赛", "税"))}


def test_info_describes_the_model(cli, model):
    facts = cli("info", model, "--json").json()
    expected = {"selector": "ig-balanced", "classifier": "nb", "documents": 180, "bytes": model.stat().st_size}
    assert facts.items() >= expected.items()
    shown = cli("info", model).out
    assert all(word in shown for word in ("ig-balanced", *facts["labels"], "患者"))


def test_export_writes_its_folder(cli, model_files, tmp_path):
    assert "npm install" in cli("export", model_files["svm"], "-o", tmp_path / "js").err
    assert (tmp_path / "js" / "model.json").is_file()
    assert "knn" in cli("export", model_files["knn"], "-o", tmp_path / "js").error()


def test_demo_trains_scores_and_classifies_without_leaving_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path))
    status, out, err = cli("demo")
    assert (status, err, list(tmp_path.iterdir())) == (0, "", [])
    assert all(phrase in out for phrase in ("macro-F1", "no accuracy claim", "best terms"))
    assert any(line.startswith("医疗") and "按时服药" in line for line in out.splitlines())


def test_version_and_help(cli):
    assert cli("--version").out == f"textfs {textfs.__version__}\n"
    for command in "demo", "train", "classify", "evaluate", "vocab", "info":
        assert command in cli("--help").out
        assert cli(command, "-h").out.startswith(f"Usage: textfs {command}")
