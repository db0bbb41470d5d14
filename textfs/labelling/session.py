"""What a person can do on the page. Each public method answers one request."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from textfs.errors import SettingsError
from textfs.labelling.background import Background
from textfs.labelling.folder import PARTS, TEST, TRAIN, Answer, Folder, changed
from textfs.labelling.learner import Labelled, Learner
from textfs.labelling.score import NO_SCORE, Fitted, labels_of
from textfs.labelling.texts import TEST_EVERY, digest
from textfs.model.prediction import Prediction

_LISTED = 30
_IN_STOCK = 10  # picked texts, which last while the next ones are picked
_HANDOVER = 300  # training labels, at which the model of --model must be twice as sure to give the guess
_EXPLAINED = 5000  # characters
_MARKED_WORDS, _WEAKEST_MARK = 8, 0.15


class Session:
    def __init__(self, folder: Folder, learner: Learner) -> None:
        self._folder, self._learner, self._texts = folder, learner, learner.texts
        self._start = learner.start and Fitted(learner.start, Labelled((), (), {}))
        self._skipped = {row for row, text in enumerate(self._texts.texts) if digest(text) in folder.notes.skipped}
        self._is_test = self._texts.is_reserved & ~self._texts.like(self._answers(TRAIN))
        self._is_test |= self._texts.like(self._answers(TEST))
        self._picked: list[int] = []
        self._shown: dict[str, int] = {}  # by tab
        self._background = Background(learner, self._labelled(), folder.model_path, self._restock)
        self._background.start()

    def close(self) -> None:
        self._background.close()

    def _answers(self, *parts: str) -> dict[int, Answer]:
        answers = self._folder.answers.items()
        return {self._texts.row_of[name]: each for name, each in answers if each.part in parts and each.labels}

    def _labelled(self) -> Labelled:
        answers = tuple((row, each.labels) for row, each in self._answers(TRAIN).items() if not self._is_test[row])
        return Labelled(answers, tuple(self._answers(TEST)), self._folder.notes.renamed)

    def _is_done(self) -> np.ndarray:
        return self._texts.like([*self._answers(*PARTS), *self._skipped])

    def _restock(self) -> None:
        is_taken, latest = self._is_done() | self._is_test, self._background.latest
        left = [row for row in self._picked if not is_taken[row]]
        if len(left) < _IN_STOCK:
            is_taken[left] = True
            self._picked = left + self._learner.pick(is_taken, latest.model if latest else None)

    def _answer_of(self, row: int) -> Answer:
        """As it stands in the files, or else an empty one in the part that the text would join."""
        empty = Answer(TEST if self._is_test[row] else TRAIN, self._texts.texts[row], ())
        return self._folder.answers.get(self._texts.ids[row], empty)

    def _item(self, row: int) -> dict[str, Any]:
        part, text, labels, _ = self._answer_of(row)
        item = {"id": self._texts.ids[row], "text": text, "part": part, "labels": labels, "guess": None, "marks": ()}
        return item if part == TEST else item | self._guess(text[:_EXPLAINED])

    def _guess(self, text: str) -> dict[str, Any]:
        start, latest, renamed = self._learner.start, self._background.latest, self._folder.notes.renamed
        found = latest.model.classify([text], explain=True)[0] if latest else Prediction(None, None, 0)
        labels: Sequence[str] = labels_of(found)
        if start and set(labels) <= set(changed(start.labels, renamed)):
            # The model of --model guesses unless it is the less sure, and it counts for less as answers come.
            (other,) = start.classify([text], explain=True)
            if not (latest and latest.size) or (other.score or 0) > (found.score or 0) * (1 + latest.size / _HANDOVER):
                found, labels = other, changed(labels_of(other), renamed)
        if not labels or not set(labels) <= set(self._folder.classes):  # one may just have been renamed
            return {}
        words = (each[:_MARKED_WORDS] for each in found.label_words or [found.words])
        marks = {
            word[1:3] for each in words for word in each if word.contribution > _WEAKEST_MARK * each[0].contribution
        }
        return {"guess": labels[0] if found.labels is None else labels, "marks": sorted(marks)}

    def next(self, tab: str = "") -> dict[str, Any] | None:
        """A tab keeps its text until that is answered, and gets another tab's only if no other is left."""
        is_done, drawn = self._is_done(), self._learner.drawn
        if tab not in self._shown or is_done[self._shown[tab]]:
            is_free = ~(is_done | self._texts.like(self._shown.values()))
            turn = len({*self._answers(*PARTS), *self._skipped, *self._shown.values()}) + 1
            tests = [] if turn % TEST_EVERY else drawn[(is_free & self._is_test)[drawn]]
            if not is_free[self._picked].any():  # answers came faster than fits
                self._restock()
            picked = (row for row in self._picked if is_free[row])
            row = next(chain(tests, picked, drawn[is_free[drawn]], drawn[~is_done[drawn]]), None)
            if row is None:
                return None
            self._shown[tab] = int(row)
        return self._item(self._shown[tab])

    def _row(self, name: str) -> int:
        if name not in self._texts.row_of:
            raise SettingsError(f"No text has the id {name!r}: give one that /next has given.")
        return self._texts.row_of[name]

    def _record(self, name: str, labels: list[str], is_undone: bool) -> dict[str, Any]:
        row, notes = self._row(name), self._folder.notes
        earlier, own = self._answer_of(row), {digest(self._texts.texts[row])}
        self._folder.put(name, earlier._replace(labels=tuple(dict.fromkeys(labels))))
        self._background.tell(self._labelled())
        is_skipped, is_confirmed = not (labels or is_undone), labels and earlier.labels and not is_undone
        self._folder.note(
            skipped=notes.skipped | own if is_skipped else notes.skipped - own,
            confirmed=notes.confirmed | own if is_confirmed else notes.confirmed - own,
        )
        self._skipped = self._skipped | {row} if is_skipped else self._skipped - {row}
        return {"earlier": earlier.labels}

    def answer(self, id: str, labels: list[str]) -> dict[str, Any]:
        return self._record(id, labels, is_undone=False)

    def skip(self, id: str) -> dict[str, Any]:
        """Unlike an empty answer, it leaves a label that another tab has given meanwhile."""
        earlier = self._answer_of(self._row(id)).labels
        return {"earlier": earlier} if earlier else self.answer(id, [])

    def undo(self, id: str, earlier: list[str]) -> dict[str, Any]:
        self._record(id, earlier, is_undone=True)
        return self._item(self._row(id))

    def add(self, name: str) -> dict[str, Any]:
        self._folder.add_classes([name])
        return {}

    def rename(self, old: str, new: str) -> dict[str, Any]:
        self._folder.rename(old, new)
        self._background.tell(self._labelled())
        return {}

    def search(self, word: str) -> dict[str, Any]:
        """Test texts stay out of sight. What it lists is no longer drawn at random, so it is for training."""
        is_hidden = self._is_test & self._texts.like([*self._answers(TEST), *self._shown.values()])
        word = word.casefold()
        rows = [row for row, text in enumerate(self._texts.texts) if word in text.casefold() and not is_hidden[row]]
        listed = sorted(rows, key=self._is_done().__getitem__)[:_LISTED]
        self._is_test &= ~self._texts.like(listed)
        return {"total": len(rows), "items": list(map(self._item, listed))}

    def review(self) -> dict[str, Any]:
        """Only training answers. Correcting just those tests that the model gets wrong would flatter it."""
        doubts = self._learner.doubts(self._labelled())
        doubts = [
            (row, rival) for row, rival in doubts if digest(self._texts.texts[row]) not in self._folder.notes.confirmed
        ]
        items = [self._item(row) | {"guess": rival, "marks": []} for row, rival in doubts[:_LISTED]]
        return {"total": len(doubts), "items": items}

    def progress(self) -> dict[str, Any]:
        background, answers = self._background, [each for each in self._folder.answers.values() if each.labels]
        latest, tests = background.latest, [each for each in answers if each.part == TEST]
        counts = Counter((each.part, label) for each in answers for label in each.labels)
        points = sorted([*background.curve, latest], key=lambda each: each.size) if latest and tests else []
        return {
            "train": len(answers) - len(tests),
            "test": len(tests),
            **(latest.score(tests, {}) if latest else NO_SCORE),
            "start": self._start and self._start.score(tests, self._folder.notes.renamed),
            "curve": [{"labels": each.size, **each.score(tests, {})} for each in points],
            "classes": [{"name": name} | {part: counts[part, name] for part in PARTS} for name in self._folder.classes],
            "several": self._learner.has_sets(self._labelled()),
            "saved": bool(latest),
            "state": background.state,
            "problem": background.problem,
        }
