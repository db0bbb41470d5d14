import os

import pytest

TWO_CLASSES = {"甲": ["猫 鱼"], "乙": ["狗 肉"]}


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ({"体育": ["球队", "比赛"]}, "one class"),
        ({"甲": ["的 了"], "乙": ["了 的 的"]}, "no terms"),
        ({"甲": [""], "乙": [" \n"]}, "empty"),
        ({"甲": [], "乙": []}, "no text files"),
    ],
)
def test_a_corpus_that_cannot_be_learned(cli, write_corpus, tmp_path, classes, cause):
    (model := tmp_path / "model").write_bytes(b"old")
    assert cause in cli("train", write_corpus(classes), "-o", model).error()
    assert model.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("train absent -o new", 1, "absent"),
        ("train corpus -o new --test absent", 1, "absent"),
        ("train corpus -o new --user-dict absent", 1, "absent"),
        ("train corpus -o absent/new", 1, "does not exist"),
        ("train corpus -o corpus/甲", 1, "folder"),
        ("train corpus -o new --holdout 0.2", 1, "holds out no document"),
        ("train corpus -o new --min-df 5", 1, "--min-df"),
        ("classify absent --text 猫", 1, "absent"),
        ("classify model absent", 1, "absent"),
        ("classify cut --text 猫", 1, "truncated"),
        ("evaluate model absent", 1, "absent"),
        ("vocab corpus/甲/0.txt", 1, "not a textfs model"),
        ("info corpus", 1, "Cannot open"),
        ("train corpus", 2, "--output"),
        ("train corpus -o new --terms many", 2, "--terms"),
        ("train corpus -o new --terms 0", 2, "at least 1"),
        ("train corpus -o new --selector best", 2, "chi2"),
        ("train corpus -o new --classifier tree", 2, "nb, knn, svm"),
        ("train corpus -o new --holdout 20", 2, "below 1"),
        ("train corpus -o new --holdout 0.2 --test corpus", 2, "one of them"),
        ("train corpus -o new --jobs 0", 2, "jobs"),
        ("classify model --text 猫 --threshold 90", 2, "at most 1"),
        ("classify model --text 猫 --top 0", 2, "top"),
        ("classify model --text 猫 --format xml", 2, "jsonl"),
        ("classify model cut -o cut", 2, "destroy"),
        ("vocab model -o model", 2, "destroy"),
        ("learn", 2, "learn"),
    ],
)
def test_each_mistake_gives_one_line_and_its_status(
    cli, write_corpus, model_files, monkeypatch, command, status, cause
):
    monkeypatch.chdir(folder := write_corpus(TWO_CLASSES).parent)
    (folder / "model").write_bytes(model := model_files["nb"].read_bytes())
    (folder / "cut").write_bytes(model[:1000])
    assert cause in cli(*command.split()).error(status)
    assert sorted(path.name for path in folder.iterdir()) == ["corpus", "cut", "model"]


def test_an_unwritable_destination_is_refused_before_reading(cli, write_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)  # modes do not bind an administrator
    finished = cli("train", write_corpus(TWO_CLASSES), "-o", tmp_path / "model")
    assert "permission denied" in finished.error()
    assert "Read" not in finished.err


def test_a_failed_run_leaves_the_earlier_output(cli, model_files, tmp_path):
    (output := tmp_path / "answers.csv").write_bytes(b"old")
    (binary := tmp_path / "paper.pdf").write_bytes(b"%PDF-1.7\n" + bytes(range(256)))
    assert "paper.pdf" in cli("classify", model_files["nb"], binary, "--text", "比赛", "--strict", "-o", output).error()
    assert output.read_bytes() == b"old"
