"""The manual's commands run, and its links lead somewhere."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")])


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


def commands(page):
    """But for installing and testing, which is what `.ci/run` itself does."""
    lines = (part for block in blocks(page, "sh") for line in block.splitlines() for part in line.split("&&"))
    return [
        words for words in (shlex.split(line, comments=True) for line in lines) if words[0] not in ("pip", "pytest")
    ]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    monkeypatch.chdir(tmp_path)


def fill_in_labels(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"label": Path(row["id"]).parent.name} for row in csv.DictReader(file)]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


@pytest.mark.parametrize("page", ["README", "docs/tutorial", "docs/few-labels"])
def test_every_command_runs_and_the_chinese_page_has_the_same(page, checkout, cli, monkeypatch):
    served = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, *_, **__: served.append(server))  # or it would never end
    assert commands(f"{page}.md") == commands(f"{page}.zh.md") != []
    for program, *words in commands(f"{page}.md"):
        finished = cli(*words, *["--port", 0] * (words[0] == "serve"))
        assert (program, finished.status) == ("textfs", 0), finished.err
        assert served or words[0] != "serve"
        if words[0] == "suggest":
            fill_in_labels(Path(words[-1]))


def test_the_python_page_runs(checkout):
    names = {}
    exec("\n".join(blocks("docs/python.md", "python")), names)
    assert names["model"].predict(["球队的比赛", "!?"]) == ["体育", None]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_a_page_and_its_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (name, anchor)
