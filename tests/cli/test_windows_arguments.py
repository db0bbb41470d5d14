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
