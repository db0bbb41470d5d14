"""The trained model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import asdict, replace
from functools import cached_property
from operator import add
from pathlib import Path
from typing import Any, Self

import numpy as np

from textfs.corpus.memory import documents_from_texts
from textfs.errors import ModelError, warn
from textfs.model import history
from textfs.model.blocks import LinearScorer
from textfs.model.explanation import Explainer
from textfs.model.heads import NO_RULE, Evidence
from textfs.model.model_file import read_model, write_model
from textfs.model.parts import ModelParts, judge
from textfs.model.prediction import SCORE_DECIMALS, Prediction
from textfs.model.rules import Rule, check_rules, sought_terms
from textfs.model.vocabulary import VocabularyEntry, entries, top_terms, vocabulary_rows
from textfs.runtime.display import Block, Result, Table, plural
from textfs.settings import AnswerSettings, ReadSettings, TrainSettings
from textfs.text.batches import count_contents, runs
from textfs.text.counter import TermCounts

_SHOWN_TERMS = 8
_FEW_TEXTS = 16
_SHORT_TEXT = 500
_PLAIN = AnswerSettings()
_UNDESCRIBED = ("sought_terms", "character_pairs", "listed_frequencies", "legacy")


class Model(ModelParts, Result):
    """All that classifying needs."""

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        """This model with these rules in place of its own."""
        check_rules(rules, self.labels, self.head.gives_sets)
        return replace(self, user_rules=tuple(rules), text=replace(self.text, sought_terms=sought_terms(rules)))

    def with_policy(self, **options: Any) -> Self:
        """This model with its policy overridden by these options of `classify`. It raises if it cannot keep that."""
        model = replace(self, policy=self.policy.overridden(**options)) if options else self
        model.check(model.policy)
        return model

    def save(self, path: str | Path) -> None:
        """Write one file. If that fails, any file already at `path` is left as it was."""
        write_model(self, Path(path))

    def predict(self, texts: Iterable[str]) -> list[Any]:
        """The label of each text, or None if it has no known term or is held back. For label sets, a list."""
        return [prediction.answer for prediction in self.classify(texts)]

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Calibrated probabilities (texts, labels), after the rules. A text with no term has the class shares."""
        blocks = (judge(self, counted, _PLAIN).probabilities for counted, _ in self._counted(texts))
        return np.concatenate([np.empty((0, len(self.labels))), *blocks])

    def classify(
        self,
        texts: Iterable[str],
        *,
        top: int | None = None,
        threshold: float | None = None,
        explain: bool = False,
        precision: float | None = None,
        min_familiarity: float | None = None,
        recall: Mapping[str, float] | None = None,
        no_policy: bool = False,
    ) -> list[Prediction]:
        """A prediction for each text, with the `top` best labels and the evidence if asked.

        The model's policy applies. An option overrides its own part of that, and `no_policy` all of it.
        """
        wanted = _PLAIN if no_policy else self.policy
        if explain or (top, threshold, precision, min_familiarity, recall) != (None,) * 5:
            cuts: Any = {"threshold": threshold, "precision": precision, "min_familiarity": min_familiarity}
            wanted = wanted.overridden(top=top, explain=explain, recall=recall, **cuts)
        is_few = isinstance(texts, list) and len(texts) <= _FEW_TEXTS and all(map(_is_short, texts))
        if is_few and not explain and isinstance(self.scorer, LinearScorer):
            return [self._answer_text(text, wanted) for text in texts]
        return [each for counted, run in self._counted(texts) for each in self.answer(counted, wanted, run)]

    def _counted(self, texts: Iterable[str]) -> Iterator[tuple[TermCounts, list[Any]]]:
        for run in runs(documents_from_texts(texts, ReadSettings(like=self.layout))):
            contents = [document.content for document in run]
            yield count_contents(contents, self.text, None)[0], contents

    def answer(self, counted: TermCounts, wanted: AnswerSettings, texts: Sequence[str]) -> list[Prediction]:
        """For a batch. Only an explanation needs the `texts`."""
        explainer = Explainer(self, counted, texts) if wanted.explain else None
        return self._predictions(self.evidence(counted), wanted, explainer)

    def _answer_text(self, text: str, wanted: AnswerSettings) -> Prediction:
        """It finds the evidence that a batch would, without the milliseconds that starting one takes."""
        words, others = self.analyzer.occurrences(text)
        head, scores, terms = self.head, self.bags[0].scorer.bias.tolist(), words + others
        for bag in self.bags:
            columns, values = bag.vector(terms)
            scores = list(map(add, scores, values.dot(bag.weights.take(bag.rows[columns], 0)).tolist()))
        known: Sized = {term for bag in self.bags for term in bag.columns.keys() & terms} if self.borrowed else columns
        best = scores.index(max(scores))
        familiarity = self.familiarity.of_text(words, best) if self.familiarity else 1.0
        sought = [(0, term, 1) for term in sorted(self.rule_table.numbers.keys() & words)] if self.user_rules else []
        # The plain answer needs only the best probability. The head's arrays would more than double the time.
        if wanted is self.policy and not wanted.recall and len(known) and not sought and not head.gives_sets:
            score = head.calibration.best_probability(scores)
            if familiarity < head.ceiling.familiarities[-1]:
                score = min(score, float(head.ceiling.at(familiarity)))
            if score >= self._least[best] and familiarity >= wanted.min_familiarity:
                score = round(score * 10**SCORE_DECIMALS) / 10**SCORE_DECIMALS  # as NumPy rounds
                return Prediction(self.labels[best], score, len(known), familiarity if self.familiarity else None)
        arrays = np.array([scores]), np.array([len(known)]), np.array([familiarity])
        return self._predictions(Evidence(*arrays, self.rule_table.fired_by(sought)), wanted)[0]

    @cached_property
    def _least(self) -> list[float]:
        return self.cuts(self.policy).least.tolist()

    def _predictions(
        self, evidence: Evidence, wanted: AnswerSettings, explainer: Explainer | None = None
    ) -> list[Prediction]:
        verdicts = self.head.settle(evidence, wanted, self.cuts(wanted))
        verdicts.probabilities = verdicts.probabilities.round(SCORE_DECIMALS)
        best = verdicts.chosen.argmax(axis=1)
        columns = best, verdicts.probabilities[np.arange(len(best)), best], *evidence[1:3], verdicts.ruling
        predictions = [
            Prediction(
                self.labels[label],
                score,
                matched,
                familiarity if self.familiarity else None,
                None if rule == NO_RULE else self.user_rules[rule].term,
            )
            for label, score, matched, familiarity, rule in zip(*map(np.ndarray.tolist, columns), strict=True)
        ]
        is_each = wanted.top or explainer or self.head.gives_sets
        for row in range(len(best)) if is_each else (verdicts.decisions < 0).nonzero()[0].tolist():
            labels = self.head.complete(predictions[row], verdicts, row, wanted)
            if explainer and labels:
                explainer.explain(predictions[row], row, *labels)
        return predictions

    def check(self, wanted: AnswerSettings) -> None:
        """Before any document is read: refuse what cannot be done, and name the classes that will never be given."""
        cautions = self.cuts(wanted).cautions
        if (wanted.precision or wanted.recall) and self.user_rules and self.record and not self.record.documents:
            raise ModelError(
                "The model is from an earlier release, which learned --precision and --recall without its rules: "
                "train it again, as with train --like."
            )
        for caution in cautions:
            warn(caution)

    def thresholds(self, wanted: AnswerSettings) -> np.ndarray:
        """For each class, the probability that decides whether it is given."""
        least, recalled, _ = self.cuts(wanted)
        lowest = least.copy()
        for label, cut in recalled.items():
            lowest[label] = min(cut, least[label] or cut)
        return lowest

    def vocabulary(self) -> list[VocabularyEntry]:
        """The terms, best first."""
        return list(entries(self))

    def top_terms(self, count: int) -> dict[str, list[str]]:
        """For each label, the `count` terms that push it most, words and phrases first."""
        return top_terms(self, count)

    def records(self, weights: bool = False, borrowed: bool = False) -> list[dict[str, Any]]:
        """The vocabulary. With `weights`, what each term adds to each class's score, centred over the classes."""
        return vocabulary_rows(self, weights, borrowed)

    def describe(self) -> dict[str, Any]:
        """What `info --json` prints."""
        training, text = self.training, self.text
        settings = training["settings"]
        selector = settings.get("selector")
        never_searched = len(training["stages"] or ()) == 2 and selector == TrainSettings.selector
        layout = "text_columns", "label_columns", "delimiter", "level_separator"
        recorded = (
            "candidates",
            "stopped_early",
            "stages",
            "sizes",
            "near_copies",
            "teacher",
            "vectors",
            "calibrated_on",
        )
        return {
            "documents": training.get("documents", 0),
            "labels": self.labels,
            "classes": dict(zip(self.labels, training["class_sizes"], strict=True)),
            "terms": len(self.terms),
            "selector": "none" if never_searched else selector,
            "classifier": settings.get("classifier"),
            "seed": settings.get("seed"),
            **{
                name: len(value) if isinstance(value, tuple) else value
                for name, value in asdict(text).items()
                if name not in _UNDESCRIBED
            },
            "strip": list(text.strip),
            **{name: getattr(self.layout, name) or None for name in layout},
            "multi_label": self.head.gives_sets,
            "settings": settings,
            **{name: training.get(name) for name in recorded},
            "spared_stopwords": sorted(set(text.doubted_stopwords).difference(text.stopwords)),
            "negation": self.negation,
            "policy": self.policy.asked() if self.policy.flags() else None,
            "user_rules": [rule._asdict() for rule in self.user_rules],
            "borrowed": len(self.borrowed.words) if self.borrowed else 0,
            "keywords": training.get("keywords", 0),
            "model_labelled": training.get("model_labelled", 0),
        }

    def headline(self) -> str:
        facts = self.describe()
        given = plural(facts["keywords"], "keyword") if facts["keywords"] else plural(facts["documents"], "document")
        also = f" Also {self.taught_by()}." if facts["model_labelled"] else ""
        return f"{plural(len(self.terms), 'term')}, {plural(len(self.labels), 'class')}, {given}.{also}"

    def taught_by(self) -> str:
        teacher = self.training.get("teacher")
        labelled = plural(self.training.get("model_labelled", 0), "model-labelled document")
        return f"{labelled}, by textfs {f'with {teacher}' if teacher else 'alone'}"

    def class_table(self) -> Table:
        classes = zip(self.top_terms(_SHOWN_TERMS).items(), self.training["class_sizes"], strict=True)
        rows = [(label, f"{size:,}", ", ".join(terms)) for (label, terms), size in classes]
        return Table(["class", "documents", "best terms"], rows)

    def blocks(self) -> Iterator[Block]:
        yield f"A model with {self.headline()}"
        yield self.class_table()
        yield from self.origins()

    def origins(self) -> Iterator[str]:
        """How it was made. The last line names the stages that ran."""
        if self.policy.flags():
            yield f"It answers with {' '.join(self.policy.flags())}, unless you give --no-policy."
        yield from history.lines(self.training)


def _is_short(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _SHORT_TEXT


def load(path: str | Path) -> Model:
    """Open a model file. Whatever is wrong with it raises a `TextfsError` that says what."""
    return Model(**read_model(Path(path)))
