"""The `textfs` command. It imports next to nothing before a signal can end it cleanly."""

import atexit
import gc
import os
import signal
import sys
from typing import Any

_ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def main() -> None:
    heard: list[int] = []

    def stop(number: int, _: object) -> None:
        heard.append(number)
        raise KeyboardInterrupt  # unwinds through every clean-up, which the default for SIGTERM would skip

    atexit.register(gc.freeze)  # collecting the libraries' objects on the way out takes a third of a second
    sys.unraisablehook = _unraisable
    # After SIGKILL, these helpers of multiprocessing and joblib would report what they tidy up.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    previous = {
        number: signal.signal(number, stop) for number in _ENDINGS if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        from textfs.cli.app import run

        run()
    except BaseException:  # a library that is interrupted can raise anything
        if not heard:
            raise
        sys.exit(128 + heard[0])
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _unraisable(event: Any) -> None:
    if not isinstance(event.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(event)
