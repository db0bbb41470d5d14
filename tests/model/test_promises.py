"""`--recall`, alone and where it meets thresholds and rules."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textfs
from textfs.errors import ModelError, SettingsError
from textfs.model.promises import TrackRecord

FROZEN = Path(__file__).with_name("frozen")


def messages(seed, documents=1500):
    """A few are urgent, and share most of their words with the others."""
    rng, texts = random.Random(seed), []
    labels = rng.choices(["bill", "chat", "urgent"], [47, 47, 6], k=documents)
    for label in labels:
        own = {"bill": 0.6, "chat": 0.6, "urgent": 0.2}[label]
        words = (f"{label if rng.random() < own else rng.choice(labels)}{rng.randrange(30)}x" for _ in range(8))
        texts.append(" ".join(words))
    return texts, labels


@pytest.fixture(scope="module")
def model():
    return textfs.train(*messages(0), selector="none", features="words", classifier="nb")


def urgent(model, **options):
    return textfs.evaluate(model, *messages(1, 4000), **options).to_dict()["classes"]["urgent"]


def test_recall_is_bought_with_precision_and_a_missed_class_is_named(model, tmp_path):
    model.save(tmp_path / "m")
    plain, eager = urgent(model), urgent(tmp_path / "m", recall="urgent=0.9")
    assert plain["recall"] < 0.7 < 0.83 < eager["recall"] < 0.97
    assert eager["precision"] < plain["precision"]
    assert "--recall urgent=0.9" in str(model)
    assert "In training's own cross-validation, recall is far below" in str(model)
    scores = textfs.evaluate(model, *messages(1))
    assert "--recall urgent=0.9" in str(scores)
    assert "In this table, recall is far below" in str(scores)
    assert "cross-validation (not in the test above), recall" in str(replace(model, test=scores))


def test_a_threshold_holds_back_only_the_other_classes(model):
    texts = messages(1)[0]
    alone, both = (model.predict(texts), textfs.classify(model, texts, recall={"urgent": 0.9}, threshold=0.99))
    eager = model.classify(texts, recall={"urgent": 0.9})
    assert [each.label == "urgent" for each in eager] == [each == "urgent" for each in both.labels]
    assert None in both.labels
    assert all(each.label in (old, "urgent") for each, old in zip(eager, alone, strict=True))
    chances = model.predict_proba(texts)
    assert [each.score for each in eager] == pytest.approx(
        [row[model.labels.index(each.label)] for row, each in zip(chances, eager, strict=True)]
    )


def test_the_label_that_is_named_first_keeps_its_promise(model):
    assert urgent(model, recall=["urgent=0.6", "bill=0.8"]) == urgent(model, recall="urgent=0.6")
    with pytest.raises(SettingsError, match="an earlier --recall takes too many"):
        urgent(model, recall=["bill=0.995", "urgent=0.95"])


def test_rules_come_before_recall():
    rules = [("quiet", "urgent", "never"), ("invoice", "bill", "always")]
    model = textfs.train(*messages(0), selector="none", features="words", rules=rules)
    answers = model.classify(
        [f"urgent1x urgent2x urgent3x chat1x {each}" for each in ("", "quiet", "invoice")], recall={"urgent": 0.98}
    )
    assert [each.label for each in answers] == ["urgent", "chat", "bill"]


def test_a_recalled_label_is_explained_by_its_own_words(model):
    texts = messages(1, 200)[0]
    plain, eager = (model.classify(texts, explain=True, recall=each) for each in (None, {"urgent": 0.9}))
    turned = [new for old, new in zip(plain, eager, strict=True) if old.label != new.label]
    assert np.mean([each.terms[0].term.startswith("urgent") for each in turned]) > 0.5


def test_a_set_gains_the_recalled_label_and_loses_none():
    texts, labels = messages(0)
    model = textfs.train(texts, [[each, "any"] for each in labels], selector="none", features="words")
    texts, labels = messages(1, 3000)
    plain, eager = model.predict(texts), [each.answer for each in model.classify(texts, recall={"urgent": 0.9})]
    assert all(set(old) <= set(new) <= {*old, "urgent"} for old, new in zip(plain, eager, strict=True))
    assert np.mean(["urgent" in new for new, label in zip(eager, labels, strict=True) if label == "urgent"]) > 0.83


def test_what_cannot_be_promised_is_refused(model):
    with pytest.raises(SettingsError, match="urgent, as it has too few documents"):
        textfs.classify(model, ["bill1x"], recall={"urgent": 0.999})
    for recall, message in {"urgnt=0.9": "no class", "urgent": "LABEL=0.9", "urgent=90": "below 1"}.items():
        with pytest.raises(SettingsError, match=message):
            textfs.classify(model, ["bill1x"], recall=recall)
    with pytest.raises(ModelError, match=r"earlier release.*--recall"):
        textfs.classify(next((FROZEN / "2").glob("*.textfs")), ["比赛"], recall={"体育": 0.9})


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(20, 200), st.floats(0.5, 0.95))
def test_on_average_a_cut_finds_the_share_that_was_asked(documents, share):
    rng, nothing = np.random.default_rng(0), np.empty(0)
    records = (TrackRecord(*[nothing] * 3, np.zeros(documents), rng.random(documents)) for _ in range(400))
    found = np.mean([1 - record.recall_cut(0, share)[0] for record in records])  # as the chances are uniform
    assert share - 0.015 < found < share + 0.015 + 1 / documents


def test_drift_into_traditional_script_shows_the_unknown_words(sample):
    model = textfs.train(sample / "train", selector="none", simplify=False)
    texts = [f"這場籃球比賽 觀眾 熱烈 經濟 銀行 {number}" for number in range(30)]
    with pytest.warns(textfs.TextfsWarning, match="drifted: 100%.*unknown words: .*籃"):
        textfs.classify(model, texts)
