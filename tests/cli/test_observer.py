import signal

import pytest

from textfs.cli.observer import showing_progress
from textfs.progress import stage


@pytest.fixture
def usual_handler():
    """A shell's background jobs start with Ctrl-C ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield signal.default_int_handler
    signal.signal(signal.SIGINT, inherited)


def test_only_a_first_ctrl_c_in_a_search_is_absorbed(usual_handler):
    with showing_progress() as observer:
        with stage("Searching", stoppable=True), stage("Inside"):
            signal.raise_signal(signal.SIGINT)
            assert observer.stop_requested
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
        assert not observer.stop_requested
        with stage("Fitting"), pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert list(observer.seconds) == ["Searching", "Fitting"]
    assert signal.getsignal(signal.SIGINT) is usual_handler
