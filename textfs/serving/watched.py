"""A model file that may be replaced while it is in use."""

import threading
import warnings
from pathlib import Path

from textfs.errors import TextfsError, TextfsWarning
from textfs.model.model import Model
from textfs.model.storage import load


class WatchedModel:
    """`model` is always ready to answer. `problem` says why it is not the file now at `path`, if it is not."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._version = self._file_version()
        self.model = self._load()
        self.problem: str | None = None

    def _file_version(self) -> tuple[int, ...] | None:
        try:
            facts = self.path.stat()
        except OSError:
            return None
        return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns

    def _load(self) -> Model:
        model = load(self.path)
        for top in (None, 1):  # each way of answering builds its tables on first use, and may miss an extra
            model.classify(["试一试"], top=top)
        return model

    def current(self) -> Model:
        """The model after a look at the file, which may take as long as loading it."""
        with self._lock:
            if (version := self._file_version()) != self._version:
                self._version = version
                try:
                    self.model, self.problem = self._load(), None
                except TextfsError as error:
                    self.problem = str(error)
                    warnings.warn(f"{error} The earlier model still serves.", TextfsWarning, stacklevel=2)
            return self.model
