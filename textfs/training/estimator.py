"""The whole pipeline as a scikit-learn classifier over raw strings."""

from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from textfs.errors import CorpusError
from textfs.parallel import Workers
from textfs.selection.base import check_labels
from textfs.settings import RunSettings, TextSettings, TrainSettings
from textfs.text.batches import documents_from_texts
from textfs.text.counting import count_documents
from textfs.text.wordlists import text_settings
from textfs.training.fitting import fit_model
from textfs.training.selecting import build_selector
from textfs.training.tuning import tune


class TextClassifier(ClassifierMixin, BaseEstimator):
    """Segments, weighs, selects and classifies. The parameters are the options of `textfs train`; None is its default.

    `predict` always answers, as scikit-learn expects: a text with no term of the model gets the largest class.
    `model_`, the same object that `textfs.load` gives, can abstain and explain.

    >>> classifier = TextClassifier().fit(["球队赢得比赛", "股票价格上涨"], ["体育", "财经"])
    >>> classifier.predict(["今晚的比赛"]).tolist()
    ['体育']
    """

    def __init__(
        self,
        *,
        selector: str | None = None,
        terms: int | None = None,
        pool: int | None = None,
        selector_params: dict[str, Any] | None = None,
        ensemble: int | None = None,
        sample_weights: bool = False,
        min_df: int | None = None,
        classifier: str | None = None,
        nb_alpha: float | None = None,
        neighbors: int | None = None,
        svm_c: float | None = None,
        features: str | None = None,
        stopwords: str | Path | Iterable[str | Path] | None = None,
        user_dict: str | Path | None = None,
        simplify: bool = False,
        drop_lines: str | None = None,
        segmenter: str = TextSettings.segmenter,
        keep_duplicates: bool = False,
        auto: bool = False,
        max_time: float | None = None,
        seed: int = TrainSettings.seed,
        jobs: int | None = None,
        cache: bool = False,
        scheduler: str | None = None,
    ) -> None:
        self.selector = selector
        self.terms = terms
        self.pool = pool
        self.selector_params = selector_params
        self.ensemble = ensemble
        self.sample_weights = sample_weights
        self.min_df = min_df
        self.classifier = classifier
        self.nb_alpha = nb_alpha
        self.neighbors = neighbors
        self.svm_c = svm_c
        self.features = features
        self.stopwords = stopwords
        self.user_dict = user_dict
        self.simplify = simplify
        self.drop_lines = drop_lines
        self.segmenter = segmenter
        self.keep_duplicates = keep_duplicates
        self.auto = auto
        self.max_time = max_time
        self.seed = seed
        self.jobs = jobs
        self.cache = cache
        self.scheduler = scheduler

    def fit(self, X: Iterable[str], y: Any) -> Self:
        """Learn from texts (documents,) and their labels (documents,), which the model stores as strings."""
        options = {field.name: getattr(self, field.name) for field in fields(TrainSettings)}
        fixed = {name: value for name, value in options.items() if value is not None}
        settings = TrainSettings(**fixed)
        build_selector(settings)
        features = self.features or ("both" if self.auto else None)
        text = text_settings(features, self.stopwords, self.user_dict, self.simplify, self.drop_lines, self.segmenter)
        y = column_or_1d(y, warn=True)
        check_labels(y)
        with Workers(RunSettings(self.jobs, self.cache, self.scheduler)) as workers:
            corpus, _ = count_documents(documents_from_texts(X), text, workers)
            if len(corpus) != len(y):
                raise CorpusError(f"There are {len(corpus):,} texts but {len(y):,} labels: give one label for each.")
            corpus = replace(corpus, labels=np.array([str(label) for label in y], dtype=object))
            if self.auto:
                fixed = {name: value for name, value in fixed.items() if value is not False}
                features, settings = tune(
                    corpus, settings, [*fixed, *["features"] * bool(self.features)], workers
                ).choice
                corpus = corpus.with_features(features)
        self.model_ = fit_model(corpus, settings, self.jobs)
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Calibrated probabilities (documents, classes), in the order of `classes_`."""
        check_is_fitted(self)
        known = self.model_.predict_proba(X)
        names = [str(label) for label in self.classes_]
        probabilities = np.zeros((len(known), len(names)))
        probabilities[:, [names.index(label) for label in self.model_.labels]] = known
        return probabilities

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """The most probable class of each text."""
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
