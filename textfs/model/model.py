"""The trained model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from textfs.corpus.sources.memory import documents_from_texts
from textfs.model import history, vocabulary
from textfs.model.answering import predictions
from textfs.model.borrowed import Borrowed
from textfs.model.calibration import Calibration, SetCalibration
from textfs.model.familiarity import Familiarity
from textfs.model.judging import judge
from textfs.model.levels import Level, levels_of
from textfs.model.negation import Negation
from textfs.model.one_text import answer_a_few
from textfs.model.promises import Cuts, check_promises, cuts_for
from textfs.model.results import Prediction, VocabularyEntry
from textfs.model.rules import Rule, RuleTable, check_rules, sought_terms
from textfs.model.scorers import LinearScorer, Scorer
from textfs.model.trust import TrackRecord
from textfs.runtime.display import Block, Result, Table, plural
from textfs.settings import AnswerSettings, Layout, ReadSettings, TextSettings
from textfs.text.batches import count_contents, runs
from textfs.text.packing import TermIndex, Terms
from textfs.text.tallying import TermCounts
from textfs.text.weighting import SparseRows, tfidf

_SHOWN_TERMS = 8
_REMEMBERED_CUTS = 16
_UNDESCRIBED = ("sought_terms", "character_pairs", "listed_frequencies")


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """All that classifying needs. `terms` is best first, and the arrays that follow it have one entry per term.

    `fingerprints` identify the training documents, and `pile_fingerprints` those of them that had no label. `training`
    records how the model was made, and `layout` how its corpus was read. `negation` is how far a negated word is
    turned against what it says alone. `borrowed` holds the words that word vectors lent.
    """

    labels: list[str]
    terms: list[str]
    idf: np.ndarray
    term_scores: np.ndarray
    document_frequency: np.ndarray
    term_classes: np.ndarray
    scorer: Scorer
    calibration: Calibration | SetCalibration
    text: TextSettings
    fingerprints: np.ndarray
    training: dict[str, Any]
    layout: Layout = field(default=Layout(), kw_only=True)
    record: TrackRecord | None = field(default=None, kw_only=True)
    familiarity: Familiarity | None = field(default=None, kw_only=True)
    negation: float = field(default=0.0, kw_only=True)
    user_rules: tuple[Rule, ...] = field(default=(), kw_only=True)
    borrowed: Borrowed | None = field(default=None, kw_only=True)
    pile_fingerprints: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64), kw_only=True)

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        """This model with these rules in place of its own."""
        check_rules(rules, self.labels, isinstance(self.calibration, SetCalibration))
        return replace(self, user_rules=tuple(rules), text=replace(self.text, sought_terms=sought_terms(rules)))

    def save(self, path: str | Path) -> None:
        """Write one file. If that fails, any file already at `path` is left as it was."""
        from textfs.model.storage import save

        save(self, Path(path))

    def predict(self, texts: Iterable[str]) -> list[Any]:
        """The label of each text, or None where it holds no term of the model. For label sets, a list of labels."""
        return [prediction.answer for prediction in self.classify(texts)]

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Calibrated probabilities (texts, labels), after the rules. A text with no term has the class shares."""
        blocks = (judge(self, counted, AnswerSettings()).probabilities for counted, _ in self._counted(texts))
        return np.concatenate([np.empty((0, len(self.labels))), *blocks])

    def classify(
        self,
        texts: Iterable[str],
        *,
        top: int | None = None,
        threshold: float = 0.0,
        explain: bool = False,
        precision: float | None = None,
        min_familiarity: float = 0.0,
        recall: Mapping[str, float] | None = None,
    ) -> list[Prediction]:
        """A prediction for each text, with the `top` best labels and the evidence if asked."""
        is_plain = (top, threshold, explain, precision, min_familiarity) == (None, 0, False, None, 0)
        if is_plain and not recall and (answers := answer_a_few(self, texts)) is not None:
            return answers
        wanted = AnswerSettings(top, threshold, explain, precision, min_familiarity, recall or {})
        return [each for counted, run in self._counted(texts) for each in self.answer(counted, wanted, run)]

    def vocabulary(self) -> list[VocabularyEntry]:
        """The terms, best first."""
        return vocabulary.entries(self)

    def top_terms(self, count: int) -> dict[str, list[str]]:
        """For each label, the `count` terms that push it most, words and phrases first."""
        best = vocabulary.best_terms(self.terms, vocabulary.pushes_of(self), self.text.features, count)
        return dict(zip(self.labels, best, strict=True))

    def describe(self) -> dict[str, Any]:
        """What `info --json` prints."""
        settings, sizes = self.training["settings"], self.training["class_sizes"]
        text = {name: value for name, value in vars(self.text).items() if name not in _UNDESCRIBED}
        return {
            "documents": 0 if "keywords" in self.training else self.training.get("documents", sum(sizes)),
            "model_labelled": self.training.get("model_labelled", 0),
            "teacher": self.training.get("teacher"),
            "labels": self.labels,
            "classes": dict(zip(self.labels, sizes, strict=True)),
            "terms": len(self.terms),
            "candidates": self.training.get("candidates"),
            **{name: settings.get(name) for name in ("selector", "classifier", "seed")},
            **{name: len(value) if isinstance(value, tuple) else value for name, value in text.items()},
            "strip": list(self.text.strip),
            **{
                name: getattr(self.layout, name) or None
                for name in ("text_columns", "label_columns", "delimiter", "level_separator")
            },
            "multi_label": isinstance(self.calibration, SetCalibration),
            "stopped_early": self.training.get("stopped_early"),
            "settings": settings,
            **history.facts(self.training),
            "spared_stopwords": sorted(set(self.text.doubted_stopwords) - set(self.text.stopwords)),
            "negation": self.negation,
            "user_rules": [rule._asdict() for rule in self.user_rules],
            "vectors": self.training.get("vectors"),
            "borrowed": len(self.borrowed.words) if self.borrowed else 0,
            "keywords": self.training.get("keywords", 0),
        }

    def headline(self) -> str:
        facts = self.describe()
        return history.headline(facts) + (f" Also {self.taught_by()}." if facts["model_labelled"] else "")

    def taught_by(self) -> str:
        teacher = self.training.get("teacher")
        labelled = plural(self.training.get("model_labelled", 0), "model-labelled document")
        return f"{labelled}, by textfs {f'with {teacher}' if teacher else 'alone'}"

    def class_table(self) -> Table:
        top, sizes = self.top_terms(_SHOWN_TERMS), self.training["class_sizes"]
        rows = [(label, f"{size:,}", ", ".join(top[label])) for label, size in zip(self.labels, sizes, strict=True)]
        return Table(["class", "documents", "best terms"], rows)

    def blocks(self) -> Iterator[Block]:
        yield from (f"A model with {self.headline()}", self.class_table())
        yield from history.lines(self.training)

    def records(self, weights: bool = False, borrowed: bool = False) -> list[dict[str, Any]]:
        """The vocabulary. With `weights`, what each term adds to each class's score, centred over the classes."""
        return vocabulary.records(self, weights, borrowed)

    @cached_property
    def _index(self) -> TermIndex:
        return TermIndex(self.terms)

    @cached_property
    def class_shares(self) -> np.ndarray:
        """The probabilities of a text with no term. Only those of label sets need not add up to 1."""
        sizes, is_sets = np.array(self.training["class_sizes"]), isinstance(self.calibration, SetCalibration)
        return sizes / (self.training.get("documents", sizes.sum()) if is_sets else sizes.sum())

    @cached_property
    def rule_table(self) -> RuleTable:
        return RuleTable(self.user_rules, self.labels)

    def _negating(self, terms: list[str]) -> Negation:
        return Negation(self.negation, terms, dict(zip(self.terms, self.document_frequency.tolist(), strict=True)))

    @cached_property
    def negating(self) -> Negation | None:
        return self._negating(self.terms) if self.negation else None

    @cached_property
    def negating_borrowed(self) -> Negation | None:
        return self._negating(self.borrowed.words) if self.negation and self.borrowed else None

    @cached_property
    def is_only_borrowed(self) -> np.ndarray:
        """For each borrowed word, whether it is no term as well."""
        assert self.borrowed
        places = self.borrowed.index.find(Terms.of(self.terms))
        return np.bincount(places[places >= 0], minlength=len(self.borrowed.words)) == 0

    def _counted(self, texts: Iterable[str]) -> Iterator[tuple[TermCounts, list[Any]]]:
        for run in runs(documents_from_texts(texts, ReadSettings(like=self.layout))):
            contents = [document.content for document in run]
            yield count_contents(contents, self.text, None)[0], contents

    def vectors(self, counted: TermCounts) -> tuple[SparseRows, SparseRows]:
        """A counted batch as TF-IDF rows over the model's terms, before and after negation."""
        # In double precision, the order of a sum cannot show in a score. KNN must weigh as it did its own rows.
        idf = self.idf.astype(float) if isinstance(self.scorer, LinearScorer) else self.idf
        return _weighed(counted, self._index, idf, self.negating)

    def borrowed_vectors(self, counted: TermCounts) -> tuple[SparseRows, SparseRows] | None:
        """The same over the borrowed words."""
        if not (borrowed := self.borrowed):
            return None
        return _weighed(counted, borrowed.index, borrowed.rarity.astype(float), self.negating_borrowed)

    @cached_property
    def levels(self) -> list[Level]:
        return levels_of(self.labels, self.layout.level_separator)

    @cached_property
    def _cuts(self) -> dict[str, Cuts]:
        return {}

    def cuts(self, wanted: AnswerSettings) -> Cuts:
        if (found := self._cuts.get(key := repr(wanted))) is None:
            if len(self._cuts) >= _REMEMBERED_CUTS:
                self._cuts.clear()
            found = self._cuts[key] = cuts_for(self, wanted)
        return found

    def thresholds(self, wanted: AnswerSettings) -> np.ndarray:
        """The least probability for each class. It raises if the model lacks what `wanted` needs."""
        return self.cuts(wanted).lowest

    def check(self, wanted: AnswerSettings) -> None:
        """Before any document is read: refuse what cannot be done, and name the classes that will never be given."""
        check_promises(self, wanted, self.cuts(wanted))

    def answer(self, counted: TermCounts, wanted: AnswerSettings, texts: Sequence[str] = ()) -> list[Prediction]:
        """Without the `texts`, an explanation has terms and no words."""
        return predictions(self, counted, wanted, texts)


def _weighed(
    counted: TermCounts, index: TermIndex, idf: np.ndarray, negation: Negation | None
) -> tuple[SparseRows, SparseRows]:
    columns = index.find(counted.terms)[counted.indices]
    known = np.flatnonzero(columns >= 0)
    counts = SparseRows(counted.data[known], columns[known], np.searchsorted(known, counted.indptr))
    rows = tfidf(counts, idf)
    return rows, negation.turned(rows, counts.data, counted) if negation else rows
