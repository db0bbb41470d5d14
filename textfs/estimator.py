"""The whole pipeline as a scikit-learn classifier over raw strings."""

from dataclasses import make_dataclass
from numbers import Number
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from textfs.commands.train import train
from textfs.corpus import open_texts
from textfs.corpus.memory import column_values, is_matrix, label_text
from textfs.errors import UnreadOptionError, warn
from textfs.flags import COMMANDS
from textfs.selection.base import check_labels
from textfs.settings import Layout, ReadSettings


def _parameters() -> Any:
    """A class that takes the options of `train`, less those about files."""
    flags = {name: COMMANDS["train"]["Results"][name] for name in ("rules", "textbook", "auto")}
    for topic in ("Making terms", "Selecting terms", "Classifier", "Few labels", "Running"):
        flags |= COMMANDS["train"][topic]
    defaults = {name: False if flag.kind is bool else None for name, flag in flags.items()}
    del defaults["param"], defaults["no_simplify"], defaults["no_cache"]
    own = {"selector_params": None, "simplify": True, "cache": False, "segmenter": "fast", "seed": 0}
    fields = [(name, Any, default) for name, default in (defaults | own).items()]
    return make_dataclass("Parameters", fields, kw_only=True, repr=False, eq=False)


class TextClassifier(ClassifierMixin, BaseEstimator, _parameters()):  # type: ignore[misc]
    """Segments, weighs, selects and classifies. The parameters are the options of `textfs train`; None is its default.

    `predict` always answers, as scikit-learn expects: a text with no term of the model gets the largest class.
    `model_`, which is what `textfs.train` returns, can abstain and explain.

    >>> classifier = TextClassifier().fit(["球队赢得比赛", "股票价格上涨"], ["体育", "财经"])
    >>> classifier.predict(["今晚的比赛"]).tolist()
    ['体育']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from texts (documents,) and their labels (documents,), which the model stores as strings.

        With lists of labels, `predict` gives lists; with an indicator matrix (documents, labels), such a matrix.
        """
        y = _as_matrix(y if is_matrix(y) else column_values(y, "labels"))
        self._is_matrix = is_matrix(y)
        if not self._is_matrix and not any(isinstance(each, list | tuple | set) for each in y):
            check_labels(np.array([label for label in y if label_text(label)]))
        self.model_ = _trained(X, y, self.get_params(deep=False))
        labels = self.model_.labels
        if self._is_matrix:
            self.classes_ = np.array(getattr(y, "columns", range(y.shape[1])))
            # A matrix may also hold a label in each column.
            self._is_matrix = set(labels) <= set(map(label_text, self.classes_))
        if not self._is_matrix:
            typed = (
                {} if is_matrix(y) else {label_text(each): each for each in y if isinstance(each, Number | np.bool_)}
            )
            are_typed = typed.keys() >= set(labels)
            self.classes_ = np.unique(np.array([typed[each] for each in labels] if are_typed else labels))
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of texts whose label, or whole set of labels, is right. `y` is read as `fit` reads it."""
        check_is_fitted(self)
        names = list(map(label_text, self.classes_))
        y = _as_matrix(y if is_matrix(y) else column_values(y, "labels"))
        is_unnamed = is_matrix(y) and not hasattr(y, "columns") and not all(map(str.isdecimal, names))
        by_position = tuple(f"{at}\t{name}" for at, name in enumerate(names)) if is_unnamed else ()
        like = Layout(label_sets=self.model_.layout.label_sets, label_names=by_position)
        truth = open_texts(X, y, ReadSettings(like=like, label_separator="none"))
        truth.reader.spell_like(names)
        answers = [
            {name for name, flag in zip(names, answer, strict=True) if flag}
            if self._is_matrix
            else set(answer if isinstance(answer, list) else [label_text(answer)])
            for answer in self.predict(X)
        ]
        right = {int(each.id): set(each.labels) == answers[int(each.id)] for each in truth}
        weights = None if sample_weight is None else np.asarray(sample_weight)[list(right)]
        return float(np.average(list(right.values()), weights=weights))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities (documents, classes), in the order of `classes_`."""
        check_is_fitted(self)
        known = self.model_.predict_proba(X)
        names = list(map(label_text, self.classes_))
        probabilities = np.zeros((len(known), len(names)))
        probabilities[:, [names.index(label) for label in self.model_.labels]] = known
        return probabilities

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each text."""
        check_is_fitted(self)
        if self._is_matrix:
            given = [[answer] if isinstance(answer, str) else answer or () for answer in self.model_.predict(X)]
            return np.array([[label_text(label) in each for label in self.classes_] for each in given], int)
        if self.model_.layout.label_sets:
            return np.fromiter(self.model_.predict(X), object)
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | Path) -> None:
        """Write the model file that `textfs.load` and the command line open."""
        check_is_fitted(self)
        self.model_.save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def _trained(X: Any, y: Any, options: dict[str, Any]) -> Any:
    """A grid search crosses every parameter with every classifier, so one that has no effect gets only a warning."""
    try:
        return train(X, y, label_separator="none", **options)
    except UnreadOptionError as error:
        if options.get(error.option) is None:
            raise
        warn(str(error))
        return _trained(X, y, options | {error.option: None})


def _as_matrix(y: Any) -> Any:
    """Lists of 0 and 1, all of one length, are the rows of an indicator matrix."""
    are_rows = not is_matrix(y) and all(
        isinstance(row, list | tuple) and all(each in (0, 1) for each in row) for row in y
    )
    widths = set(map(len, y)) if are_rows else set()
    return np.array(y, int) if len(widths) == 1 and min(widths) > 1 else y
