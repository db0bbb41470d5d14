import signal

import pytest

from textfs.cli.watching import watching
from textfs.runtime.progress import stage


def test_only_a_first_ctrl_c_in_a_search_is_absorbed():
    before = signal.getsignal(signal.SIGINT)
    with watching() as observer:
        with stage("Searching", stoppable=True), stage("Inside"):
            signal.raise_signal(signal.SIGINT)
            assert observer.stop_requested
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
        assert not observer.stop_requested
        with stage("Fitting"), pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    assert list(observer.seconds) == ["Searching", "Fitting"]
    assert signal.getsignal(signal.SIGINT) is before
