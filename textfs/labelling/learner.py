"""What the answers teach: a model, the texts to ask about next, and the answers to look at again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textfs.corpus.document import Document, as_set, names_in
from textfs.errors import CorpusError
from textfs.experiments.suggestions import certainty, doubtful, points_of, typical, unlabelled_rows
from textfs.labelling.folder import SEPARATOR, changed
from textfs.labelling.texts import Texts
from textfs.model.model import Model
from textfs.model.parts import judge
from textfs.model.rules import NEVER, Rule
from textfs.progress import stage
from textfs.recipe.recipe import Recipe
from textfs.runtime.workers import Workers
from textfs.selection.base import one_thread
from textfs.settings import (
    LABEL_SET_CLASSIFIER,
    MAX_PILE,
    UNJUDGED_TERMS,
    AnswerSettings,
    Layout,
    RunSettings,
    TrainSettings,
)
from textfs.text.counts import CountedCorpus, term_counts
from textfs.text.terms import unprefixed
from textfs.text.word_vectors import WordVectors
from textfs.training.dataset import KEYWORD_ID, learnable
from textfs.training.final_fit import from_keywords, learn
from textfs.training.folds import Folds
from textfs.training.metrics import label_matrix
from textfs.training.pile import Lesson
from textfs.training.rule_weights import believed_rules, parted

_ROUND = 75  # texts that are picked together, so that they differ from each other; 30 taught less
_INHERITED_TERMS = 20
_QUICK_WORK = 2_000_000  # counts of the pile times classes
_FEWEST_TAUGHT = 200


class Labelled(NamedTuple):
    """The `answers` to learn from, by row and the oldest first; the rows `tested` on; and `renamed` as in `Notes`."""

    answers: tuple[tuple[int, tuple[str, ...]], ...]
    tested: tuple[int, ...]
    renamed: Mapping[str, str]

    def first(self, count: int) -> "Labelled":
        return self._replace(answers=self.answers[:count])

    def teaches_as(self, other: "Labelled") -> bool:
        """New tests change nothing, as they were set aside from the start."""
        return (self.answers, self.renamed) == (other.answers, other.renamed)


def stand_ins(rules: Sequence[Rule], start: Model | None) -> list[Document]:
    """Keywords, and a model's best terms, each stand in for a labelled text."""
    terms = [(rule.term, rule.label) for rule in rules if rule.rule != NEVER]
    if start:
        terms += [(unprefixed(term), label) for label, own in start.top_terms(_INHERITED_TERMS).items() for term in own]
    return [Document(KEYWORD_ID, term, label) for term, label in terms]


class Learner:
    """`drawn` are the rows that may be asked about, one for each group of near copies. `start` is that of --model."""

    def __init__(
        self, texts: Texts, start: Model | None, rules: Sequence[Rule], vectors: WordVectors | None, seed: int
    ) -> None:
        self.texts, self.start, self._rules, self._seed = texts, start, rules, seed
        self.drawn = np.setdiff1d(unlabelled_rows(texts.counted, start), texts.stand_ins)
        if not len(self.drawn):
            raise CorpusError("Every text is empty, holds no term, or has been trained on: give new texts.")
        self._vectors = vectors and vectors.narrowed(texts.counted.settings)
        self._pool = self.drawn[~texts.is_reserved[self.drawn]][:MAX_PILE]
        pool = texts.take(self._pool)
        self._pool_counts = term_counts(pool)
        with stage("Grouping the texts"), one_thread():
            self._points = points_of(parted(pool)[0], vectors, seed) if len(pool) else np.empty((0, 1))

    def pick(self, is_taken: np.ndarray, model: Model | None) -> list[int]:
        """As `suggest` does."""
        places = np.flatnonzero(~is_taken[self._pool])
        if not len(places):
            return []
        models, points = list(filter(None, [self.start, model])), self._points[places]
        if models:
            sure = [certainty(each, judge(each, self._pool_counts, AnswerSettings()).probabilities) for each in models]
            picked = doubtful(points, np.mean(sure, axis=0)[places], _ROUND, self._seed)
        else:
            picked = typical(points, _ROUND, self._seed)
        return self._pool[places[picked]].tolist()

    def has_sets(self, labelled: Labelled) -> bool:
        return any(labels[1:] for _, labels in labelled.answers) or bool(self.start and self.start.head.gives_sets)

    def _settings(self, labelled: Labelled) -> TrainSettings:
        classifier = LABEL_SET_CLASSIFIER if self.has_sets(labelled) else TrainSettings.classifier
        return TrainSettings("ig-balanced", UNJUDGED_TERMS, classifier=classifier, seed=self._seed)

    def _material(
        self, labelled: Labelled, is_quick: bool
    ) -> tuple[CountedCorpus, CountedCorpus, Lesson | None] | None:
        """The documents, the same over the terms of the rules, and the pile. None until there are two classes."""
        texts, has_sets = self.texts, self.has_sets(labelled)
        rows = [row for row, _ in labelled.answers]
        keywords = [changed([label], labelled.renamed) for label in texts.counted.labels[texts.stand_ins]]
        labels = [as_set(each) if has_sets else each[0] for each in [*dict(labelled.answers).values(), *keywords]]
        if len(set(labels)) < 2:
            return None
        pile = self._pool[~texts.like([*rows, *labelled.tested])[self._pool]][: 0 if has_sets else None]
        if is_quick:
            work = np.cumsum(np.diff(texts.counted.counts.indptr)[pile]) * len(set(labels))
            pile = pile[: max(_FEWEST_TAUGHT, int(np.searchsorted(work, _QUICK_WORK)))]
        marked = texts.take(np.r_[np.array(rows, np.intp), texts.stand_ins, pile])
        marked = replace(marked, labels=np.array(labels + [""] * len(pile), object))
        own, others = np.split(np.arange(len(marked)), [len(labels)])
        counted, marks = parted(marked)
        documents, lesson = learnable(counted.take(own)), None
        if len(pile):
            both = [documents, counted.take(others)]
            vectors, embeddings = self._vectors, []
            if vectors:
                embeddings.append(np.vstack([vectors.bags(each) @ vectors.table for each in both]))
            if self.start:  # what it knows reaches the pile as a teacher's knowledge does
                chances = [judge(self.start, term_counts(each), AnswerSettings()).probabilities for each in both]
                embeddings.append(np.vstack(chances))
            lesson = Lesson(documents, both[1], marks.take(others), embeddings, None)
        return documents, marks.take(own), lesson

    def fit(self, labelled: Labelled, is_quick: bool) -> Model | None:
        """A quick fit learns from less of the pile, borrows no words, and has no folds to calibrate its scores."""
        material = self._material(labelled, is_quick)
        if not material:
            return None
        documents, marks, lesson = material
        classes = {name for label in marks.labels for name in names_in(label)}
        renamed = (rule._replace(label=labelled.renamed.get(rule.label, rule.label)) for rule in self._rules)
        rules = believed_rules([rule for rule in renamed if rule.label in classes], marks)
        vectors = None if is_quick or not self._vectors else self._vectors.narrowed(documents.settings, len(classes))
        recipe = Recipe(documents.settings, self._settings(labelled), keywords=is_quick or not labelled.answers)
        with Workers(RunSettings(jobs=1, cache=False)) as workers:
            model = learn(documents, lesson, vectors, rules, marks, recipe, workers)[0]
        if lesson and not labelled.answers:
            return from_keywords(model, rules, lesson)[0]
        if self.has_sets(labelled):
            return replace(model, layout=Layout(label_sets=True, label_separator=SEPARATOR))
        return model

    def doubts(self, labelled: Labelled) -> list[tuple[int, str]]:
        """The rows for which folds that did not see the answer prefer another class, the clearest first; and that."""
        material = self._material(labelled, is_quick=True)
        if not material:
            return []
        documents, _, lesson = material
        folds = Folds(documents, self._seed, lesson)
        (found,) = folds.scores(self._settings(labelled), [UNJUDGED_TERMS], len(documents))
        held, scores = found.answered()
        is_given = label_matrix(folds.dataset.y[held], len(folds.dataset.labels)).astype(bool)
        rivals = np.where(is_given, -np.inf, scores)
        leads = rivals.max(axis=1) - np.where(is_given, scores, np.inf).min(axis=1)
        return [
            (self.texts.row_of[documents.ids[held[place]]], folds.dataset.labels[rivals[place].argmax()])
            for place in np.argsort(-leads, kind="stable")[: np.sum(leads > 0)]
        ]
