"""A result that a person has edited is moved aside, and an untouched one is replaced."""

import os
import shutil
from pathlib import Path

import pytest

import textfs

SPORT, MONEY = "球队赢得比赛", "银行的股票和利率"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path / "results"


@pytest.fixture
def classify(cli, model_files):
    def run(text, output):
        finished = cli("classify", model_files["nb"], "--text", text, "-o", output)
        assert finished.status == 0, finished.err
        return finished.err

    return run


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def edit(path):
    """Its size and time stay as they were."""
    status, content = path.stat(), path.read_bytes()[::-1]
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return content


@pytest.mark.parametrize("extension", [".csv", ".tsv", ".xlsx", ".jsonl", ".jsonl.gz", ".txt", ".parquet", ""])
def test_each_edited_table_is_kept_and_an_untouched_one_is_replaced(classify, folder, extension):
    if extension == ".parquet":
        pytest.importorskip("pyarrow")
    output = folder / f"May.1{extension}" if extension else folder / "May"
    stem = output.name.removesuffix(extension)
    assert classify(SPORT, output) == classify(MONEY, output) == ""
    assert names(folder) == [output.name]
    kept = {}
    for text, mark in (SPORT, "edited"), (MONEY, "edited-2"):
        aside = folder / f"{stem}.{mark}{extension}"
        kept[aside] = edit(output)
        assert str(aside) in classify(text, output)
    assert classify(SPORT, output) == ""
    assert {path: path.read_bytes() for path in folder.iterdir() if path != output} == kept


@pytest.mark.parametrize(
    "command",
    [
        "vocab MODEL -o",
        "vocab MODEL --format txt -o",
        "evaluate MODEL TEST --errors",
        "compare TEST --selectors chi2 --terms 20 --classifiers nb --folds 2 --jobs 1 --no-cache -o",
        "stability TEST --selectors chi2 --terms 20 --runs 2 --jobs 1 --frequencies",
    ],
)
def test_no_command_replaces_a_table_that_textfs_did_not_write(cli, model_files, sample, folder, command):
    words = [{"MODEL": model_files["nb"], "TEST": sample / "test"}.get(word, word) for word in command.split()]
    (folder / "out.csv").write_bytes(b"mine")
    finished = cli(*words, folder / "out.csv")
    assert (finished.status, str(folder / "out.edited.csv") in finished.err) == (0, True), finished.err
    assert (folder / "out.edited.csv").read_bytes() == b"mine" != (folder / "out.csv").read_bytes()


def test_python_warns_of_the_new_name(model_files, folder):
    (folder / "out.csv").write_bytes(b"mine")
    with pytest.warns(textfs.TextfsWarning, match=r"out\.edited\.csv"):
        textfs.classify(model_files["nb"], [SPORT], output=folder / "out.csv")


def test_a_table_is_known_in_a_copied_folder_and_without_the_cache(classify, folder, tmp_path, monkeypatch):
    classify(SPORT, folder / "out.csv")
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path / "cleared"))
    copy = shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile)
    for each in folder, copy:
        assert (classify(MONEY, each / "out.csv"), names(each)) == ("", ["out.csv"])


def test_without_a_record_only_what_differs_is_kept(classify, folder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TEXTFS_STATE_DIR", str(tmp_path / "file"))
    (folder / "out.csv").touch()  # as mktemp leaves it
    assert classify(SPORT, folder / "out.csv") == classify(SPORT, folder / "out.csv") == ""
    assert "out.edited.csv" in classify(MONEY, folder / "out.csv")


def test_the_record_is_bounded_and_forgets_the_oldest(classify, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTFS_STATE_DIR", str(tmp_path))
    (tmp_path / "written").mkdir()
    for number in range(10_000):
        (tmp_path / "written" / f"{number:064}").touch()
    classify(SPORT, folder / "out.csv")
    assert len(names(tmp_path / "written")) < 10_000
    assert classify(MONEY, folder / "out.csv") == ""


def test_a_failed_run_leaves_the_edited_table_where_it_was(cli, model_files, folder, tmp_path, monkeypatch):
    (folder / "out.csv").write_bytes(b"mine")
    (tmp_path / "in.jsonl").write_text('{"text": "a"}\n{"text\n', encoding="utf-8")
    arguments = "classify", model_files["nb"], tmp_path / "in.jsonl", "-o", folder / "out.csv"
    assert "not valid JSON" in cli(*arguments, "--strict").error()

    def interrupted(path, target):
        if path.suffix == ".partial":
            raise OSError(5, "Input/output error")
        os.replace(path, target)  # noqa: PTH105
        return target

    monkeypatch.setattr(Path, "replace", interrupted)
    assert "Input/output error" in cli(*arguments).error()
    assert (names(folder), (folder / "out.csv").read_bytes()) == (["out.csv"], b"mine")
