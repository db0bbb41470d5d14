"""Learning in a thread of its own, so that no request waits for it."""

import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from textfs.errors import cause_of, warn
from textfs.labelling.learner import Labelled, Learner
from textfs.labelling.score import Fitted
from textfs.progress import Observer, observing, stage

_PAUSE_SECONDS = 1.0
_CURVE = sorted(size * 10**power for size in (10, 20, 30, 50, 70) for power in range(4))  # training labels


class _OutdatedError(Exception):
    """There are newer answers."""


class _Interrupter(Observer):
    def __init__(self, changed: threading.Event) -> None:
        self._changed = changed

    def advance(self, steps: int = 1) -> None:
        if self._changed.is_set():
            raise _OutdatedError


class Background:
    """Each answer gets a quick fit. In a pause, the curve's points and a full fit follow, until the next answer.

    `latest` is the model that is saved at `path`. `problem` says why the last attempt failed, if it did.
    """

    def __init__(self, learner: Learner, labelled: Labelled, path: Path, after_fit: Callable[[], None]) -> None:
        self._learner, self._labelled, self._path, self._after_fit = learner, labelled, path, after_fit
        self.latest: Fitted | None = None
        self.problem: str | None = None
        self.curve: list[Fitted] = []
        self._learned: Labelled | None = None
        self._finished: Labelled | None = None
        self._changed, self._is_closed = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._attempt(self._learn)  # so that the first text has its guess
        self._thread.start()

    def tell(self, labelled: Labelled) -> None:
        if not labelled.teaches_as(self._labelled):
            self._labelled = labelled
            self._changed.set()

    @property
    def state(self) -> str:
        if self._learned is not self._labelled:
            return "learning"
        return "ready" if self._finished is self._labelled else "refining"

    def _run(self) -> None:
        while not self._is_closed:
            if self._changed.wait(_PAUSE_SECONDS):
                self._changed.clear()
                self._attempt(self._learn)
            elif self.state == "refining":
                with suppress(_OutdatedError), observing(_Interrupter(self._changed)):
                    self._attempt(self._draw_curve)
                    self._attempt(self._finish)

    def _attempt(self, work: Callable[[Labelled], None]) -> None:
        labelled = self._labelled
        try:
            with warnings.catch_warnings(action="ignore"):  # of small classes and the like, after every answer
                work(labelled)
        except _OutdatedError:
            raise
        except Exception as error:  # labelling can go on without a model
            self.problem, self._learned, self._finished = cause_of(error), labelled, labelled

    def _fit(self, labelled: Labelled, is_quick: bool) -> Fitted | None:
        model = self._learner.fit(labelled, is_quick)
        if not model:
            return None
        fitted = Fitted(model, labelled)
        fitted.answers([self._learner.texts.texts[row] for row in labelled.tested])
        return fitted

    def _publish(self, fitted: Fitted | None) -> None:
        self.latest, self.problem = fitted, None
        if fitted:
            fitted.model.save(self._path)

    def _learn(self, labelled: Labelled) -> None:
        if labelled is not self._learned:
            self._publish(self._fit(labelled, is_quick=True))
            self.curve = [each for each in self.curve if labelled.first(each.size).teaches_as(each.labelled)]
            self._after_fit()
            self._learned = labelled

    def _draw_curve(self, labelled: Labelled) -> None:
        """The first so many answers are learned anew, so that all points are scored on the same texts."""
        for size in set(_CURVE).difference(each.size for each in self.curve):
            if size < len(labelled.answers):
                self.curve = [*self.curve, *filter(None, [self._fit(labelled.first(size), is_quick=True)])]

    def _finish(self, labelled: Labelled) -> None:
        self._publish(self._fit(labelled, is_quick=False))
        self._finished = labelled

    def close(self) -> None:
        """Leave a full fit of all the answers."""
        self._is_closed, self._learned = True, self._labelled
        self._changed.set()
        self._thread.join()
        if self._finished is not self._labelled:
            with stage("Finishing the model"):
                self._attempt(self._finish)
        if self.problem:
            warn(f"The answers are saved, but {self._path} is not up to date. {self.problem}")
