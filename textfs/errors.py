"""The errors and warnings that textfs raises. Each message is one line with the cause and the remedy."""

import importlib
import warnings
from types import ModuleType


class TextfsError(Exception):
    """Base of every error that a user can mend."""


class SettingsError(TextfsError, ValueError):
    """An option is unknown, out of range, or does not go with another."""


class UnknownOptionError(SettingsError, TypeError):
    """A function was given a keyword that it does not take."""


class UnreadOptionError(SettingsError):
    """No stage would read `option`."""

    option = ""


class CorpusError(TextfsError, ValueError):
    """Documents cannot be read, or cannot be learned from."""


class LimitError(TextfsError, ValueError):
    """An input is past a stated limit."""


class ModelError(TextfsError, ValueError):
    """A model file cannot be opened."""


class WorseModelError(TextfsError):
    """A new model did not pass the gate. `result` is what `train` or `diff` would have returned."""

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result


class OutputError(TextfsError):
    """A result cannot be written."""


class WorkerError(TextfsError):
    """A worker process or a cluster is out of reach."""


class MissingExtraError(TextfsError, ImportError):
    """An optional dependency is not installed."""


class TextfsWarning(UserWarning):
    """The work goes on, but the user should know."""


def warn(message: str) -> None:
    warnings.warn(message, TextfsWarning, stacklevel=2)


def listing(names: list[str], most: int = 8) -> str:
    """The first few names, so that a message stays on one line.

    >>> listing(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def cause_of(error: Exception) -> str:
    """A library's error, short enough to quote in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:200]


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs the "{extra}" extra: run pip install ".[{extra}]" in the textfs folder.'
        ) from error
