"""A model file that may be replaced while it is in use."""

import threading
import warnings
from pathlib import Path

from textfs.errors import TextfsError, TextfsWarning
from textfs.model.model import Model
from textfs.model.storage import load


class WatchedModel:
    """`problem` says why the file now at `path` is not the model in use, if it is not."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._version = self._file_version()
        self._model = self._load()
        self.problem: str | None = None

    def _file_version(self) -> tuple[int, ...] | None:
        try:
            facts = self.path.stat()
        except OSError:
            return None
        return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns

    def _load(self) -> Model:
        model = load(self.path)
        model.classify(["试一试"])  # a model that needs a missing extra fails only here
        return model

    def current(self) -> Model:
        with self._lock:
            if (version := self._file_version()) != self._version:
                self._version = version
                try:
                    self._model, self.problem = self._load(), None
                except TextfsError as error:
                    self.problem = str(error)
                    warnings.warn(f"{error} The earlier model still serves.", TextfsWarning, stacklevel=2)
            return self._model
