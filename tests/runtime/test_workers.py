import multiprocessing
import os
import time

import psutil
import pytest

from textfs.errors import WorkerError
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings


@pytest.fixture(scope="module", params=[1, 2])
def workers(request):
    with Workers(RunSettings(jobs=request.param)) as workers:
        yield workers


def test_results_keep_the_order_of_their_tasks(workers):
    def slow_first(number, factor):
        time.sleep(0.2 * (number == 0))
        return number * factor

    assert list(workers.map(slow_first, range(20), 3)) == list(range(0, 60, 3))


def test_a_slow_task_keeps_no_other_waiting(tmp_path):
    def wait_for_the_last(number):
        (tmp_path / str(number)).touch()
        while number == 0 and not (tmp_path / "29").exists():
            time.sleep(0.01)
        return number

    with Workers(RunSettings(jobs=2)) as workers:
        assert sorted(workers.as_completed(wait_for_the_last, range(30))) == list(range(30))


def test_tasks_are_drawn_only_a_little_ahead(workers):
    drawn = []
    tasks = (drawn.append(number) or number for number in range(50))
    leads = [len(drawn) - taken for taken in workers.map(abs, tasks)]
    assert len(leads) == 50
    assert max(leads) <= 4 * workers.width


def test_known_results_are_not_computed(workers):
    assert list(workers.map(int, ["1", "unreadable", "3"], known={"unreadable": 0}.get)) == [1, 0, 3]


def test_an_error_in_a_task_reaches_the_caller(workers):
    with pytest.raises(ValueError, match="unreadable"):
        list(workers.map(int, ["1", "unreadable"]))


def test_processes_start_only_for_several_tasks_and_end_with_the_block():
    with Workers(RunSettings(jobs=2)) as workers:
        assert list(workers.map(lambda _: os.getpid(), [0])) == [os.getpid()]
        others = set(workers.map(lambda _: os.getpid(), range(4)))
    assert not any(map(psutil.pid_exists, others))


def test_a_dead_worker_gives_a_plain_error():
    with Workers(RunSettings(jobs=2)) as workers, pytest.raises(WorkerError, match="--jobs"):
        list(workers.map(os._exit, [1, 1]))


def test_a_chore_is_done_once_after_tasks_are_handed_out_and_before_any_result(workers):
    events = []
    workers.meanwhile(lambda: events.append("chore"))
    for _ in workers.map(abs, (events.append("task") or number for number in range(50))):
        events.append("result")
    assert events.count("chore") == 1
    assert events.index("task") < events.index("chore") < events.index("result")


@pytest.mark.filterwarnings("error")
def test_abandoned_tasks_end_in_silence():
    others = set(multiprocessing.active_children())
    for _ in range(2):
        with Workers(RunSettings(jobs=2)) as workers:
            next(workers.as_completed(time.sleep, [0, *[60] * 50]))
        assert set(multiprocessing.active_children()) == others
