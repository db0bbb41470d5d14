"""One input that cannot be read costs its own answer, and no other."""

import csv
import json

import pytest

from textfs.corpus.reader import read_tolerantly
from textfs.settings import ReadSettings

SPORT, MONEY = "球队赢得比赛", "银行的股票和利率"
GOOD, OTHER = (json.dumps({"text": text}, ensure_ascii=False) for text in (SPORT, MONEY))
HUGE = "长" * 2000


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    for module in ("source", "formats.json_records", "formats.lines", "formats.delimited"):
        monkeypatch.setattr(f"textfs.corpus.{module}.MAX_DOCUMENT_BYTES", 1000)


@pytest.fixture
def outcomes(cli, model_files):
    def run(*arguments):
        finished = cli("classify", model_files["nb"], *arguments, "--format", "jsonl")
        rows = list(map(json.loads, finished.out.splitlines()))
        assert finished.status == 1
        assert finished.err.count("Warning: ") == sum(row.get("reason") == "unreadable" for row in rows)
        assert cli("classify", model_files["nb"], *arguments, "--strict").error()
        return [row["label"] or row["reason"] for row in rows]

    return run


@pytest.mark.parametrize(("name", "content"), [("1.txt", HUGE), ("1.pdf", "%PDF-1.7"), ("1.txt", "%PDF-1.7")])
def test_a_file_in_a_folder_or_by_name(outcomes, write_corpus, name, content):
    folder = write_corpus({"inbox": [SPORT]}) / "inbox"
    (folder / name).write_text(content, encoding="utf-8")
    (folder / "2.txt").write_text(MONEY, encoding="utf-8")
    assert outcomes(folder) == outcomes(*sorted(folder.iterdir())) == ["体育", "unreadable", "财经"]


def test_a_file_that_vanishes(outcomes, write_corpus):
    folder = write_corpus({"inbox": [SPORT, MONEY, SPORT]}) / "inbox"
    assert outcomes(folder / "0.txt", folder / "gone.txt", folder / "1.txt") == ["体育", "unreadable", "财经"]
    documents = read_tolerantly(folder, ReadSettings(), lines=False, on_skip=pytest.fail)
    first = next(documents)
    (folder / "1.txt").unlink()
    assert [bool(each.error) for each in (first, *documents)] == [False, True, False]


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.jsonl", f'{GOOD}\n{{"text": "断\n{OTHER}\n', []),
        ("a.jsonl", f"{GOOD}\nnot json\n{OTHER}\n", []),
        ("a.jsonl", f'{GOOD}\n{{"text": "{HUGE}"}}\n{OTHER}', []),
        ("a.json", f'[\n {GOOD},\n {{\n  "text": oops,\n  "n": 1\n }},\n {OTHER}\n]', []),
        ("a.csv", f"text,n\n{SPORT},1\n{HUGE},2\n{MONEY},3\n", []),
        ("a.csv", f'text,n\n{SPORT},1\n"断,2\n{MONEY},3\n', []),
        ("a.txt", f"{SPORT}\n{HUGE}\n{MONEY}", ["--lines"]),
    ],
    ids=range(7),
)
def test_a_row_or_a_line(outcomes, tmp_path, name, content, flags):
    (path := tmp_path / name).write_text(content, encoding="utf-8")
    assert outcomes(path, *flags) == ["体育", "unreadable", "财经"]


def test_the_output_file_is_written_with_the_columns_of_its_table(cli, model_files, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(f"oops\n{GOOD}\n{{", encoding="utf-8")
    assert cli("classify", model_files["nb"], path, "-o", tmp_path / "out.csv").status == 1
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["text"], row["label"], row["reason"]) for row in csv.DictReader(file)]
    assert rows == [("", "", "unreadable"), (SPORT, "体育", ""), ("", "", "unreadable")]


def test_a_picture_in_a_folder_is_only_skipped(cli, model_files, write_corpus):
    folder = write_corpus({"inbox": [SPORT]}) / "inbox"
    (folder / "logo.png").write_bytes(b"\x89PNG\r\n")
    assert len(cli("classify", model_files["nb"], folder, "--format", "jsonl").rows()) == 1
