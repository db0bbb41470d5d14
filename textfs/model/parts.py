"""What a model consists of, and the blocks and the head that are made of that."""

from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from textfs.errors import ModelError
from textfs.model.blocks import Bag, BorrowedWords, LinearScorer, Scorer
from textfs.model.familiarity import Ceiling, Familiarity
from textfs.model.heads import (
    Calibration,
    Evidence,
    Head,
    LabelSetHead,
    Level,
    OneLabelHead,
    SetCalibration,
    Verdicts,
    levels_of,
)
from textfs.model.promises import Cuts, TrackRecord, cuts_for
from textfs.model.rules import Rule, RuleTable
from textfs.settings import AnswerSettings, Layout, TextSettings
from textfs.text.analyzer import Analyzer, analyzer_for
from textfs.text.counter import TermCounts

_REMEMBERED_CUTS = 16


@dataclass(frozen=True, eq=False, repr=False)
class ModelParts:
    """`terms` is best first, and the arrays that follow it have one entry per term.

    `fingerprints` identify the training documents, and `pile_fingerprints` those of them that had no label. `training`
    records how the model was made, and `layout` how its corpus was read. `negation` is as in `Bag`. The
    `policy` says which answers it holds back, unless a caller says otherwise.
    """

    labels: list[str]
    terms: Annotated[list[Annotated[str, Meta(min_length=1)]], Meta(min_length=1)]
    idf: np.ndarray
    term_scores: np.ndarray
    document_frequency: np.ndarray
    term_classes: np.ndarray
    scorer: Scorer
    calibration: Calibration | SetCalibration
    text: TextSettings
    fingerprints: np.ndarray
    training: dict[str, Any]
    _: KW_ONLY
    layout: Layout = field(default_factory=Layout)
    record: TrackRecord | None = None
    familiarity: Familiarity | None = None
    negation: Annotated[float, Meta(ge=0, lt=10)] = 0.0
    user_rules: tuple[Rule, ...] = ()
    borrowed: BorrowedWords | None = None
    pile_fingerprints: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    calibration_fingerprints: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    policy: AnswerSettings = field(default_factory=AnswerSettings)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is made on demand, since a segmenter cannot be pickled."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def analyzer(self) -> Analyzer:
        return analyzer_for(self.text)

    @cached_property
    def bags(self) -> list[Bag]:
        """Of the terms, and of any borrowed words."""
        # In double precision, the order of a sum cannot show in a score. KNN must weigh as it did its own rows.
        idf = self.idf.astype(float) if isinstance(self.scorer, LinearScorer) else self.idf
        negation = self.negation, dict(zip(self.terms, self.document_frequency.tolist(), strict=True))
        bags, lent = [Bag(self.terms, idf, np.arange(len(idf)), self.scorer, *negation)], self.borrowed
        if lent:
            scorer = LinearScorer(lent.shared_weights, np.zeros(len(self.labels)))
            bags.append(Bag(lent.words, lent.rarity.astype(float), lent.word_rows, scorer, *negation))
        return bags

    @cached_property
    def rule_table(self) -> RuleTable:
        return RuleTable(self.user_rules, self.labels)

    @cached_property
    def levels(self) -> list[Level]:
        return levels_of(self.labels, self.layout.level_separator)

    @cached_property
    def head(self) -> Head:
        kind = LabelSetHead if isinstance(self.calibration, SetCalibration) else OneLabelHead
        sizes = np.array(self.training["class_sizes"])
        shares = sizes / (self.training.get("documents", sizes.sum()) if kind.gives_sets else sizes.sum())
        ceiling = self.familiarity.ceiling if self.familiarity else None
        return kind(
            self.labels, self.calibration, shares, ceiling or Ceiling(), self.levels, self.layout.level_separator
        )

    def seen(self, wanted: AnswerSettings) -> np.ndarray:
        """The fingerprints of the documents that would flatter these answers. Calibration never reorders classes."""
        if wanted.flags() or self.head.gives_sets:
            return np.union1d(self.fingerprints, self.calibration_fingerprints)
        return self.fingerprints

    def evidence(self, counted: TermCounts) -> Evidence:
        """What the blocks find in a batch."""
        columns = [bag.index.find(counted.terms) for bag in self.bags]
        scores: Any = sum(
            bag.scorer.scores(bag.vectors(counted, own)) for bag, own in zip(self.bags, columns, strict=True)
        )
        matched = np.bincount(counted.among(np.max(columns, axis=0) >= 0)[1], minlength=len(scores))
        familiarity = np.ones(len(scores))
        if self.familiarity:
            familiarity = self.familiarity.of_batch(counted, scores.argmax(axis=1))
        return Evidence(scores, matched, familiarity, self.rule_table.fired(counted))

    @cached_property
    def _cuts(self) -> dict[str, Cuts]:
        return {}

    def cuts(self, wanted: AnswerSettings) -> Cuts:
        """It raises if the model lacks what `wanted` needs, or cannot keep it."""
        key = repr(wanted)  # in which the order of the recalled labels counts
        cuts = self._cuts.get(key)
        if not cuts:
            self._require(wanted.precision, self.record, "--precision")
            self._require(wanted.recall, self.record and len(self.record.truth), "--recall")
            self._require(wanted.min_familiarity, self.familiarity, "--min-familiarity")
            if len(self._cuts) >= _REMEMBERED_CUTS:
                self._cuts.clear()
            cuts = self._cuts[key] = cuts_for(wanted, self.record, self.labels, self.user_rules, self.head.gives_sets)
        return cuts

    def _require(self, is_asked: object, is_learned: object, flag: str) -> None:
        if not is_asked or is_learned:
            return
        if "keywords" in self.training:
            raise ModelError(f"The model rests on no labelled text, so it cannot keep {flag}: train with some labels.")
        raise ModelError(
            f"The model has no words, or too few documents, or is from an earlier release, so for {flag} it must be "
            "retrained, as with train --like."
        )


def judge(model: ModelParts, counted: TermCounts, wanted: AnswerSettings) -> Verdicts:
    """The answers to a batch, as arrays."""
    return model.head.settle(model.evidence(counted), wanted, model.cuts(wanted))
