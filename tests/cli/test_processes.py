"""What only a real process shows: pipes, terminals, signals and imports."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import textfs

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or terminals")
# A session of its own lets Ctrl-C reach the workers too; a test run in the background would pass on an ignored one.
FOREGROUND = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}


@pytest.fixture(scope="module")
def model(model_files):
    return model_files["nb"]


def test_standard_input_is_one_document_and_needs_no_heavy_import(spawn, model):
    process = spawn("classify", model, "--format", "jsonl", env={"PYTHONPROFILEIMPORTTIME": "1", "LC_ALL": "C"})
    out, err = process.communicate("球队\n比赛\n", timeout=60)
    assert json.loads(out).items() >= {"label": "体育", "matched": 2}.items()
    imported = set(re.findall(r"\| +(\w+)", err))
    assert "numpy" in imported
    assert not imported & {"sklearn", "scipy", "joblib", "rich", "jieba"}


def test_a_pipe_is_answered_line_by_line_until_its_reader_leaves(spawn, model):
    process = spawn("classify", model, "-", "--lines", "--format", "jsonl")
    for text, label in ("比赛", "体育"), ("", None), ("银行", "财经"):
        print(text, file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["label"] == label
    process.stdout.close()  # as `head` does
    print("比赛", file=process.stdin, flush=True)
    assert (process.wait(60), process.stderr.read()) == (1, "")


def test_an_error_is_one_line_in_utf_8(spawn, tmp_path):
    process = spawn("info", tmp_path / "模型", env={"PYTHONIOENCODING": "ascii"})
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (1, "")
    assert re.fullmatch("Error: .*模型.*\n", err)


@posix_only
def test_a_terminal_without_chinese_gets_bars_and_escapes(spawn, model, sample):
    screen, terminal = os.openpty()
    env = {"PYTHONIOENCODING": "ascii", "TERM": "xterm"}
    process = spawn("evaluate", model, sample / "test", stdout=terminal, stderr=terminal, env=env)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how Linux reports the end
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert process.wait(60) == 0
    assert shown.isascii()
    assert b"Reading documents" in shown
    assert "体育".encode("unicode_escape") in shown


@posix_only
def test_a_first_ctrl_c_in_the_search_finishes_with_a_model(spawn, sample, tmp_path):
    process = spawn("train", sample / "test", "-o", tmp_path / "m", "--param", "iterations=1000000", **FOREGROUND)
    assert any("Ctrl-C" in line for line in process.stderr)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 0
    model = textfs.load(tmp_path / "m")
    assert model.describe()["stopped_early"]
    assert model.terms


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_while_workers_start_leaves_no_traceback_process_or_file(spawn, model, tmp_path, name):
    (lines := tmp_path / "lines.txt").write_text("".join(f"比赛{n}\n" for n in range(400_000)), encoding="utf-8")
    process = spawn("classify", model, lines, "--lines", "--jobs", 2, "-o", tmp_path / "out", **FOREGROUND)
    children = []
    while len(children) < 3 and process.poll() is None:  # a worker, besides two resource trackers
        time.sleep(0.01)
        children = psutil.Process(process.pid).children()
    time.sleep(0.1)
    children = psutil.Process(process.pid).children()
    number = getattr(signal, name)
    (os.killpg if name == "SIGINT" else os.kill)(process.pid, number)
    printed = process.communicate(timeout=60)
    deadline = time.monotonic() + 10
    while any(map(is_alive, children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_alive, children))
    if name != "SIGKILL":  # which allows no clean-up
        assert (printed, process.returncode) == (("", ""), 128 + number)
        assert sorted(tmp_path.iterdir()) == [lines]


@posix_only
def test_fitting_works_inside_a_pool_and_without_a_home_folder(sample):
    program = f"""if True:
        import multiprocessing, pwd, textfs
        from textfs.text import batches
        def nobody(_):
            raise KeyError
        def fit(_):
            return len(textfs.train({str(sample / "test")!r}, selector="ig", terms=50, jobs=2).terms)
        pwd.getpwuid, batches._TYPICAL_BYTES = nobody, 16_000
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(fit, [0]))
    """
    env = {
        name: value for name, value in os.environ.items() if name not in ("HOME", "TEXTFS_CACHE_DIR", "XDG_CACHE_HOME")
    }
    assert subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True).stdout == "[50]\n"


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
