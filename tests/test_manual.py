"""Every example of the manual runs and prints what its page shows, and every link leads somewhere.

A page runs from top to bottom, in a scratch folder with a copy of `corpora`. A block's language says how:

    sh        commands that must succeed
    console   commands after "$ ", each followed by its output; one that shows an "Error:" must fail
    python    code that must run
    pycon     code after ">>> ", each statement followed by its output
    text      formulas and the like, which may hold no command

A comment on the line above a block changes that:

    <!-- file: NAME -->        the reader saves the block under this name
    <!-- not run: REASON -->   one of EXCUSES; the flags of its textfs commands are still checked
    <!-- first: STEP -->       one of STEPS, which the reader does by hand before the block

In shown output, "..." stands for any text, and on a line of its own for any lines. Words and their order must match.
Numbers may differ, as they depend on the libraries' versions, except for counts of documents, classes and the like.
"""

import csv
import doctest
import io
import json
import os
import pkgutil
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, redirect_stdout
from functools import cache, partial
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    path.relative_to(ROOT).as_posix()
    for pattern in ("README*.md", "docs/*.md", "corpora/README.md", "stopwords/README.md")
    for path in ROOT.glob(pattern)
)
CHINESE_PAGES = [page for page in PAGES if page.endswith(".zh.md")]

EXCUSES = {
    "installing": r"(pip|conda) install |pytest -n auto$|npm install",
    "a public corpus": r"textfs .*CORPORA",
    "a download": r"textfs .*--(vectors|teacher) ",
    "a benchmark script": r"python scripts/",
    "a synopsis": r"textfs \w+ .*\b(CORPUS|MODEL)\b",
}
"""Each reason, with the commands that it can excuse."""
COMMAND = re.compile(r"(?m)^\s*(\$ |>>> |(textfs|python|pip|conda|npm|node|curl|dask|bash|import|from) |textfs\.)")
FENCE = re.compile(r"(?ms)(?:^<!-- ([a-z ]+): ([^\n]+) -->\n+)?^```(\w*)\n(.*?)^```$")
FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[a-z])\b")
FREE_NUMBER = re.compile(
    r"(?<![\w:./-])[-+]?\d+(?:,\d{3}\b)*+(?:\.\d+)*+(?:e-\d+)?"  # not within a name such as utf-8 or a.csv:10
    r"(?![\w.-]*\w| (?:documents?|classes|keywords|shards?|texts)\b)"
)
LOCAL_ADDRESS = re.compile(r"127\.0\.0\.1:(\d+)")


class Block(NamedTuple):
    directive: str
    argument: str
    language: str
    body: str

    def commands(self):
        """Each command, with the lines of output that the page shows, or None if it shows no output."""
        if self.language == "sh":
            return [(part.strip(), None) for line in self.body.splitlines() for part in line.split(" && ")]
        before, *steps = re.split(r"(?m)^\$ ", self.body)
        assert not before, f"A console block starts with '$ ':\n{self.body}"
        return [(command, shown) for command, *shown in map(str.splitlines, steps)]


def source_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_of(page):
    return [Block(*parts) for parts in FENCE.findall(source_of(page))]


def prose_of(page):
    return FENCE.sub("", source_of(page))


def matches(shown, *streams):
    """Whether the shown lines are those of the streams, which a terminal may interleave in any way."""

    def outline(lines):
        return [FREE_NUMBER.sub("#", " ".join(line.split())) for line in lines if line.strip()]

    patterns = [".*".join(map(re.escape, line.split("..."))) for line in outline(shown)]
    streams = [outline(stream.splitlines()) for stream in streams]

    @cache
    def match_from(row, places):
        steps = [
            (stream[place], (*places[:number], place + 1, *places[number + 1 :]))
            for number, (stream, place) in enumerate(zip(streams, places, strict=True))
            if place < len(stream)
        ]
        if row == len(patterns):
            return not steps
        if patterns[row] == ".*":
            return match_from(row + 1, places) or any(match_from(row, later) for _, later in steps)
        return any(re.fullmatch(patterns[row], line) and match_from(row + 1, later) for line, later in steps)

    return match_from(0, (0,) * len(streams))


def check_output(command, shown, *streams):
    if shown is not None and not matches(shown, *streams):
        report = "The page shows:", *shown, "", "The real output is:", *streams
        pytest.fail("\n".join([f"$ {command}", *report]), pytrace=False)


def relabel(name, label_of):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"label": label_of(row)} for row in csv.DictReader(file)]
    with Path(name).open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def answer(count):
    """On the labelling page that was started last."""
    address = urlsplit(re.search(r"http://\S+", Path("textfs-label.log").read_text(encoding="utf-8"))[0])
    with closing(HTTPConnection(address.hostname, address.port, timeout=60)) as connection:
        for _ in range(count):
            connection.request("GET", f"/next?{address.query}")
            name = json.load(connection.getresponse())["id"]
            body = json.dumps({"id": name, "labels": [Path(name).parent.name]})
            connection.request("POST", f"/answer?{address.query}", body)
            assert "detail" not in json.load(connection.getresponse())


STEPS = {
    "answer sixty texts": partial(answer, 60),
    "answer twenty texts": partial(answer, 20),
    "label next.csv": lambda: relabel("next.csv", lambda row: Path(row["id"]).parent.name),
    "correct suspects.csv": lambda: relabel("suspects.csv", lambda row: row["predicted"]),
}


class Reader:
    """Follows a page in the current folder. Whatever port the page names, a free one on 127.0.0.1 takes its place."""

    def __init__(self, cli, cleanup):
        self.cli, self.cleanup, self.names, self.ports = cli, cleanup, {"__name__": "manual"}, {"0": 0}

    def follow(self, block):
        if block.directive == "first":
            STEPS[block.argument]()
        if block.directive == "file":
            Path(block.argument).write_text(block.body, encoding="utf-8")
        if block.language == "python":
            exec(block.body, self.names)
        elif block.language == "pycon":
            for example in doctest.DocTestParser().get_examples(block.body):
                with redirect_stdout(io.StringIO()) as out:
                    exec(compile(example.source, "<page>", "single"), self.names)
                check_output(example.source, example.want.splitlines(), out.getvalue())
        elif block.language in ("sh", "console") and block.directive != "not run":
            for command, shown in block._replace(body=self.with_free_ports(block.body)).commands():
                self.run(command, shown)

    def with_free_ports(self, text):
        for port in set(LOCAL_ADDRESS.findall(text)) - self.ports.keys():
            with socket.create_server(("127.0.0.1", 0)) as listener:
                self.ports[port] = listener.getsockname()[1]
        return LOCAL_ADDRESS.sub(lambda found: f"127.0.0.1:{self.ports[found[1]]}", text)

    def run(self, command, shown):
        match shlex.split(command, comments=True):
            case ["textfs", "serve", *words]:
                port = urlsplit(self.with_free_ports("//127.0.0.1:8000")).port
                self.start(["textfs", "serve", *words, "--port", str(port)], shown)
            case ["dask", *_] | ["textfs", "label", *_] as words:
                self.start(words, shown)
            case ["textfs", *words]:
                finished = self.cli(*words)
                must_fail = any(line.startswith("Error: ") for line in shown or ())
                assert bool(finished.status) == must_fail, f"$ {command}\n{finished.err}"
                check_output(command, shown, finished.err, finished.out)
            case ["cat", path]:
                check_output(command, shown, Path(path).read_text(encoding="utf-8-sig"))
            case ["head", "-n", count, path]:
                lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
                check_output(command, shown, "\n".join(lines[: int(count)]))
            case ["curl", url]:
                check_output(command, shown, self.request("GET", url))
            case ["curl", url, "-d", body]:
                check_output(command, shown, self.request("POST", url, body.encode()))
            case ["node", script]:
                check_output(command, shown, self.node(script))
            case _:
                pytest.fail(f"This test cannot run `{command}`. Teach it to, or excuse the block.")

    def start(self, words, shown):
        """A server is ready once it has printed what the page shows."""
        log = Path(f"{'-'.join(words[:2])}.log")
        with log.open("wb") as file:
            process = subprocess.Popen([sys.executable, "-m", *words], stdout=file, stderr=file)
        self.cleanup.callback(stop, process)
        deadline = time.monotonic() + 120
        while not matches(shown, printed := log.read_text(encoding="utf-8")):
            if process.poll() is not None or time.monotonic() > deadline:
                check_output(shlex.join(words), shown, printed)
            time.sleep(0.1)

    def request(self, method, url, body=None):
        address = urlsplit(url)
        assert address.hostname == "127.0.0.1" and address.port in self.ports.values()
        connection = HTTPConnection(address.hostname, address.port, timeout=60)
        self.cleanup.callback(connection.close)
        connection.request(method, address.path, body)
        return connection.getresponse().read().decode()

    def node(self, script):
        if not shutil.which("node") or not os.environ.get("TEXTFS_NODE_MODULES"):
            pytest.skip("the rest of the page needs Node, and the export's packages in TEXTFS_NODE_MODULES")
        shutil.copytree(os.environ["TEXTFS_NODE_MODULES"], "node_modules", dirs_exist_ok=True)
        finished = subprocess.run(["node", script], capture_output=True, encoding="utf-8", timeout=120)
        assert finished.returncode == 0, finished.stderr
        return finished.stdout


def stop(process):
    process.terminate()
    try:
        process.wait(30)
    finally:
        process.kill()


@pytest.fixture
def reader(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # on examples this small, starting workers is most of the time
    with ExitStack() as cleanup:
        yield Reader(cli, cleanup)
    for saved in tmp_path.glob("*.py"):
        sys.modules.pop(saved.stem, None)


@pytest.mark.parametrize("page", [page for page in PAGES if page not in CHINESE_PAGES])
def test_the_examples_run_and_print_what_the_page_shows(page, reader):
    for block in blocks_of(page):
        reader.follow(block)


@pytest.mark.parametrize("page", CHINESE_PAGES)
def test_a_chinese_page_has_the_examples_of_the_english_one(page):
    chinese, english = (
        [block for block in blocks_of(each) if block.language != "text"] for each in (page, page.replace(".zh", ""))
    )
    assert chinese == english != []


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_run_or_excused(page):
    assert not re.findall(r"(?m)^.*(?:```|~~~|<!--).*|(?<=\n\n)(?: {4}|\t).*", prose_of(page)), (
        "Fence each block at the margin, with its comment right above it."
    )
    for block in blocks_of(page):
        if block.directive == "not run":
            for command, shown in block.commands():
                assert re.match(EXCUSES[block.argument], command), f"`{command}` is not {block.argument}."
                assert not shown, f"Nothing checks the output of `{command}`."
        elif block.directive != "file":
            assert block.directive in ("", "first")
            assert block.language in ("sh", "console", "python", "pycon", "text"), block.body
            assert block.language != "text" or not COMMAND.search(block.body), block.body


@pytest.fixture(scope="module")
def flags(cli):
    """The flags in the help of each command."""
    commands = re.findall(r"(?m)^  (\w+)  ", cli("--help").out.partition("Commands:")[2])
    helps = {name: cli(name, "--help-all" if name == "train" else "--help").out for name in commands}
    return {
        name: set(FLAG.findall(" ".join(re.findall(r"(?m)^  (-\S+(?: --\S+)?)", text)))) for name, text in helps.items()
    }


@pytest.mark.parametrize("page", PAGES)
def test_commands_that_are_not_run_have_real_flags_and_scripts(page, flags):
    excused = [command for block in blocks_of(page) if block.directive == "not run" for command, _ in block.commands()]
    # A flag that is named alone may also be that of a dask command on the page.
    known = set().union(
        *flags.values(), *(FLAG.findall(block.body) for block in blocks_of(page) if "$ dask" in block.body)
    )
    for code in [*excused, *re.findall(r"`([^`]+)`", prose_of(page))]:
        first, second, *_ = [*code.removeprefix("textfs ").split(), "", ""]
        if first in flags:
            assert set(FLAG.findall(code)) <= flags[first], code
        elif code.startswith("textfs "):
            assert first == "COMMAND", code
        elif first.startswith("--"):
            assert set(FLAG.findall(code)) <= known, code
        elif first == "python":
            assert (ROOT / second).is_file(), code


@pytest.mark.parametrize("page", PAGES)
def test_the_python_names_of_a_page_exist(page):
    for name in re.findall(r"`(textfs\.(?!json`|mjs`)[\w.]+)", prose_of(page)):
        pkgutil.resolve_name(name)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_page_and_its_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose_of(target).lower())
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert unquote(anchor) in anchors, (name, anchor)


@pytest.mark.parametrize(
    ("shown", "is_match"),
    [
        ("Read 180 documents.\nlabel score\n体育 0.9\nDone.", True),
        ("label  score\n体育  -12.25\nRead 180 documents.\nDone.", True),
        ("Read ...\n...\nDone.", True),
        ("Read 18 documents.\n...", False),
        ("...\n财经 0.993\n...", False),
        ("...\nscore label\n...", False),
        ("...\nDone.\nRead 180 documents.\n...", False),
        ("Read 180 documents.\nlabel score\nDone.", False),
        ("", False),
    ],
)
def test_shown_output_may_differ_only_in_scores_and_where_it_is_elided(shown, is_match):
    assert matches(shown.splitlines(), "Read 180 documents.\nDone.\n", "label  score\n体育   0.993\n") == is_match
