import os
import stat

import pytest

from textfs.errors import OutputError
from textfs.runtime.files import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes or devices")


@pytest.fixture
def inbox(write_corpus):
    return write_corpus({"inbox": ["比赛", "银行"]}) / "inbox"


def test_no_output_replaces_a_document_or_joins_the_documents(cli, model_files, inbox):
    assert "destroy an input" in cli("classify", model_files["nb"], inbox, "-o", inbox / "1.txt").error(2)
    (inbox / "sub").mkdir()
    for output in inbox / "out.csv", inbox / "sub" / "out.csv":
        assert "next run" in cli("classify", model_files["nb"], inbox, "-o", output).error(2)
    assert (inbox / "1.txt").read_text(encoding="utf-8") == "银行"
    assert cli("classify", model_files["nb"], inbox, "-o", inbox / ".hidden.csv").status == 0


@posix_only
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(cli, model_files, inbox, tmp_path, link):
    link(inbox / "1.txt", tmp_path / "other.txt")
    for source in inbox, inbox / "1.txt":
        assert "destroy an input" in cli("classify", model_files["nb"], source, "-o", tmp_path / "other.txt").error(2)


def test_training_guards_documents_and_word_lists_but_may_write_beside_the_classes(cli, write_corpus, tmp_path):
    corpus = write_corpus({"a": ["比赛"], "b": ["银行"]})
    (words := tmp_path / "stop.txt").write_text("的", encoding="utf-8")
    for output in corpus / "a" / "0.txt", words:
        assert "destroy an input" in cli("train", corpus, "--stopwords", words, "-o", output).error(2)
    assert cli("train", corpus, "-o", corpus / "model").status == 0


@posix_only
def test_a_file_that_the_shell_opened_is_appended_to_and_is_guarded(spawn, model_files, inbox, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n", encoding="utf-8")
    with log.open("a") as stream:
        assert spawn("classify", model_files["nb"], inbox, "-o", "/dev/stdout", stdout=stream).wait(60) == 0
    first, _, *rows = log.read_text(encoding="utf-8").splitlines()
    assert (first, len(rows)) == ("earlier", 2)
    with log.open() as stream:
        assert spawn("classify", model_files["nb"], "-", "--lines", "-o", log, stdin=stream).wait(60) == 2


@posix_only
def test_a_private_file_stays_private_while_it_is_written(tmp_path):
    (path := tmp_path / "private").touch(0o600)
    with replacing(path):
        assert [stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()] == [0o600, 0o600]


def test_a_file_that_another_program_holds_is_named_as_such(tmp_path, monkeypatch):
    def held(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("pathlib.Path.replace", held)
    with pytest.raises(OutputError, match="open in Excel"), replacing(tmp_path / "out.csv"):
        pass


@pytest.mark.parametrize("flags", [["--report", "fig.pdf"], ["-o", "table.xls"], ["--format", "csv", "-o", "t.xlsx"]])
def test_a_name_that_promises_another_format_is_refused(cli, sample, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    assert "promises another format" in cli("compare", sample, *flags).error(2)


def test_files_are_written_though_nobody_reads_the_results(spawn, model_files, sample, tmp_path):
    process = spawn("evaluate", model_files["nb"], sample / "test", "--report", tmp_path / "page.html")
    process.stdout.close()
    process.stderr.close()
    process.wait(120)
    assert "</html>" in (tmp_path / "page.html").read_text(encoding="utf-8")
