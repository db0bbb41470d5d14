"""A real Dask scheduler and two worker processes, on loopback only."""

import logging
import os
import socket
import sys

import psutil
import pytest

import textfs
from textfs.errors import WorkerError
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore:Port 8787 is already in use")


@pytest.fixture(autouse=True, scope="module")
def loopback_only():
    """Refuses, and then reports, any other address that the client or the scheduler asks for."""
    refused = []

    def guarded(method):
        def call(sock, address):
            if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
                refused.append(address)
                raise AssertionError(f"{address} is not a loopback address")
            return method(sock, address)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in "bind", "connect", "connect_ex":
            patch.setattr(socket.socket, name, guarded(getattr(socket.socket, name)))
        yield
    assert not refused


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def killed(cluster):
    """The name of a worker, which is killed in the middle of its task when another task has given its result."""
    names = []

    class Killer(distributed.SchedulerPlugin):
        def transition(self, key, start, finish, *_, **__):
            busy = [state.name for state in cluster.scheduler.workers.values() if state.processing]
            if finish == "memory" and busy and not names:
                names.append(busy[0])
                psutil.Process(cluster.workers[busy[0]].pid).kill()

    cluster.wait_for_workers(2)
    cluster.scheduler.add_plugin(Killer(), name="killer")
    yield names
    cluster.scheduler.remove_plugin("killer")


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if "seconds" not in key}
    return list(map(without_times, value)) if isinstance(value, list) else value


def test_tasks_run_on_the_cluster_in_order_with_their_shared_values(cluster):
    with Workers(RunSettings(scheduler=cluster.scheduler_address)) as workers:
        results = list(workers.map(lambda task, shared: (task, shared, os.getpid()), range(20), {"a": (1, [2])}))
        with pytest.raises(ValueError, match="unreadable"):
            list(workers.map(int, ["unreadable"]))
    assert [result[:2] for result in results] == [(task, {"a": (1, [2])}) for task in range(20)]
    assert {result[2] for result in results} <= {worker.pid for worker in cluster.workers.values()}


def test_training_gives_the_same_file_though_a_worker_is_killed(cli, cluster, sample, tmp_path, small_batches, killed):
    command = ["train", sample / "train", "--selector", "none", "--classifier", "knn", "--no-cache", "-o"]
    assert cli(*command, tmp_path / "local", "--jobs", 1).status == 0
    assert cli(*command, tmp_path / "remote", "--scheduler", cluster.scheduler_address).status == 0
    assert killed
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()


def test_classifying_gives_the_same_rows(cli, cluster, sample, model_files, small_batches):
    command = ["classify", model_files["nb"], sample / "test", "--format", "jsonl"]
    assert cli(*command, "--scheduler", cluster.scheduler_address).rows() == cli(*command, "--jobs", 1).rows()


def test_shards_are_the_same_though_a_worker_is_killed(cli, cluster, model_files, tmp_path, killed):
    (pile := tmp_path / "pile").mkdir()
    for number in range(8):
        (pile / f"{number}.jsonl").write_text(f'{{"text": "比赛{number}"}}\n' * 2000, encoding="utf-8")
    command = ["classify", model_files["nb"], pile, "--only", "体育", "-o"]
    assert cli(*command, tmp_path / "local", "--jobs", 1).status == 0
    assert cli(*command, tmp_path / "remote", "--scheduler", cluster.scheduler_address).status == 0
    assert killed
    local, remote = (
        {path.name: path.is_file() and path.read_bytes() for path in (tmp_path / name).rglob("*")}
        for name in ("local", "remote")
    )
    assert remote == local


def test_compare_gives_the_same_rows_though_a_worker_is_killed(cli, cluster, sample, killed):
    command = ["compare", sample / "test", "--folds", 3, "--selectors", "chi2,igisca", "--terms", 50]
    command += ["--no-cache", "--json"]
    local = cli(*command, "--jobs", 1).json()
    assert without_times(cli(*command, "--scheduler", cluster.scheduler_address).json()) == without_times(local)
    assert killed


def test_stability_gives_the_same_rows(cli, cluster, sample):
    command = ["stability", sample / "test", "--runs", 3, "--selectors", "ig", "--terms", 50, "--no-cache", "--json"]
    remote = cli(*command, "--scheduler", cluster.scheduler_address).json()
    assert without_times(remote) == without_times(cli(*command, "--jobs", 1).json())


def test_auto_tries_and_chooses_the_same(cli, cluster, sample, tmp_path):
    command = [
        "train",
        sample / "test",
        "--auto",
        "--max-time",
        3600,
        "--selector",
        "ig",
        "--terms",
        100,
        "--json",
        "-o",
    ]
    local = cli(*command, tmp_path / "local", "--jobs", 1).json()["auto"]
    remote = cli(*command, tmp_path / "remote", "--scheduler", cluster.scheduler_address).json()["auto"]
    assert len(local["trials"]) > 2
    assert without_times(remote["trials"]) == without_times(local["trials"])
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("textfs.runtime.workers.CONNECT_SECONDS", 1)


@pytest.mark.parametrize("port", ["closed", "silent"])
def test_an_unreachable_scheduler_gives_one_line(cli, sample, tmp_path, impatient, port):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        if port == "closed":
            server.close()
        finished = cli("train", sample, "-o", tmp_path / "m", "--scheduler", address)
    assert f"No Dask scheduler answers at {address}" in finished.error()
    assert finished.err.count("\n") == 1


@pytest.mark.parametrize("address", ["", "8786", "tcp://127.0.0.1"])
def test_half_an_address_never_reaches_dask(cli, sample, tmp_path, monkeypatch, address):
    monkeypatch.delattr(distributed, "Client")
    assert "tcp://HOST:8786" in cli("train", sample, "-o", tmp_path / "m", "--scheduler", address).error(2)


def test_a_scheduler_without_workers_says_how_to_start_one(impatient):
    with local_cluster(0) as empty, pytest.raises(WorkerError, match="dask worker"):
        Workers(RunSettings(scheduler=empty.scheduler_address)).__enter__()


def test_losing_the_scheduler_gives_a_plain_error():
    with local_cluster(1) as doomed, Workers(RunSettings(scheduler=doomed.scheduler_address)) as workers:
        results = workers.map(abs, range(100))
        next(results)
        doomed.close()
        with pytest.raises(WorkerError, match="cluster failed"):
            list(results)


def test_a_worker_with_other_versions_is_refused(cluster, model_files):
    def pretend(version):
        from textfs.runtime.cache import versions

        real, versions()["scipy"] = versions()["scipy"], version
        return real

    with distributed.Client(cluster, set_as_default=False) as client:
        real = next(iter(client.run(pretend, "0.1").values()))
        with pytest.raises(WorkerError, match=r"scipy 0\.1, not"):
            textfs.classify(model_files["nb"], ["比赛"], scheduler=cluster.scheduler_address)
        client.run(pretend, real)


def test_a_selector_reaches_workers_that_lack_its_module(cluster, sample, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def common(X, y): return X.sign().sum(axis=0)", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    options = {"selectors": "only_here:common,df", "terms": 50, "classifiers": "nb", "folds": 2}
    *_, own, built_in = textfs.compare(sample, scheduler=cluster.scheduler_address, **options).rows
    assert own["split_accuracies"] == built_in["split_accuracies"]


def test_a_rule_holds_on_a_cluster(cluster, sample, sample_texts, small_batches):
    there = {"scheduler": cluster.scheduler_address}
    model = textfs.train(sample / "train", selector="none", rules=[("的", "历史", "always")], cache=False, **there)
    texts = [text + "的" for text in sample_texts["test"][0]]
    assert {(each.label, each.rule) for each in textfs.classify(model, texts, **there)} == {("历史", "的")}
