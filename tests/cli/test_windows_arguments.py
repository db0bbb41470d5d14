from types import SimpleNamespace
from unittest.mock import patch

import textfs
from textfs.cli import app


def test_paths_are_expanded_and_texts_are_not(cli, model_files, tmp_path, monkeypatch):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("球队比赛", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODEL", str(model_files["nb"]))
    monkeypatch.setattr(app, "os", SimpleNamespace(name="nt"))
    texts = "--text", "*", "--text", "%PATH%", "--text=$MODEL", "--text", "~"
    with patch("textfs.classify", wraps=textfs.classify) as classify:
        assert len(cli("classify", "$MODEL", *texts, "--format", "jsonl", "--jobs", "1").rows()) == 4
    assert classify.call_args.kwargs["text"] == ["*", "%PATH%", "$MODEL", "~"]
    rows = cli("classify", "$MODEL", "*.txt", "--format", "jsonl", "--jobs", "1").rows()
    assert [row["id"] for row in rows] == ["a.txt", "b.txt"]


def test_a_path_that_exists_and_any_output_stay_as_they_are(cli, model_files, tmp_path, monkeypatch):
    names = ["data[1].txt", "100%%.txt", "$NAME.txt"]
    for name in [*names, "data1.txt", "out1.jsonl"]:
        (tmp_path / name).write_text("球队比赛", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NAME", "data1")
    monkeypatch.setattr(app, "os", SimpleNamespace(name="nt"))
    rows = cli("classify", model_files["nb"], *names, "data[1].*", "--format", "jsonl", "--jobs", "1").rows()
    assert [row["id"] for row in rows] == [*names, "data[1].txt"]
    for flag, name in ("-o", "out[1].jsonl"), ("--output", "$NAME.jsonl"):
        assert cli("classify", model_files["nb"], "data1.txt", flag, name, "--jobs", "1").status == 0
        assert (tmp_path / name).exists()
