import numpy as np
import pytest

import textfs
from textfs.errors import ModelError, SettingsError

KEYWORDS = [(f"{label}{number}x", label, "hint") for label in ("ball", "bank", "soup") for number in (1, 2)]


@pytest.mark.parametrize("with_vectors", [False, True])
def test_keywords_and_a_pile_make_a_model_that_claims_nothing(toy, tmp_path, with_vectors):
    options = {"vectors": toy.path} if with_vectors else {}
    textfs.train(rules=KEYWORDS, unlabelled=toy.corpus(0, 600)[0], output=tmp_path / "m", **options)
    model, (texts, labels) = textfs.load(tmp_path / "m"), toy.corpus(1, 90, range(3, 40 + 20 * with_vectors))
    assert np.mean(np.array(model.predict(texts)) == labels) > 0.9
    assert "rest on no labelled text" in " ".join(str(model).split())
    assert (model.describe()["documents"], model.describe()["keywords"]) == (0, 6)
    for option in ({"precision": 0.9}, {"recall": {"ball": 0.9}}):
        with pytest.raises(ModelError, match="no labelled text"):
            textfs.classify(model, texts, **option)


def test_absent_keywords_and_starved_classes_are_named(toy):
    with pytest.warns(textfs.TextfsWarning) as heard:
        textfs.train(rules=[*KEYWORDS, ("起火", "fire", "hint")], unlabelled=toy.corpus(0, 300)[0])
    absent, starved = (
        next(str(each.message) for each in heard if part in str(each.message)) for part in ("never", "drew")
    )
    assert absent.endswith(": 起火.")
    assert starved.endswith(": fire.")


@pytest.mark.parametrize(
    "options, message",
    [
        ({"unlabelled": None}, "both --rules and"),
        ({"holdout": 0.2}, "needs labelled"),
        ({"rules": KEYWORDS[:2]}, "two"),
    ],
)
def test_what_keywords_cannot_do_is_refused(toy, options, message):
    with pytest.raises(SettingsError, match=message):
        textfs.train(**{"rules": KEYWORDS, "unlabelled": toy.corpus(0, 30)[0]} | options)


def test_beside_a_few_labels_keywords_keep_a_class_that_has_none_and_are_never_scored(toy):
    rows = [row for row in zip(*toy.corpus(2, 18), strict=True) if row[1] != "soup"]
    with pytest.warns(textfs.TextfsWarning) as heard:
        model = textfs.train(rows, rules=KEYWORDS, unlabelled=toy.corpus(0, 600)[0])
    assert any(str(each.message).endswith("label some: soup.") for each in heard)
    assert (model.describe()["documents"], len(model.record.truth)) == (12, 12)
    assert model.predict_proba(["？"]).sum() == pytest.approx(1)
    assert textfs.evaluate(model, *toy.corpus(1, 90, range(3, 40))).accuracy > 0.9


def test_numbered_keywords_take_the_label_names(toy):
    rules = [("ball1x", "0", "hint"), ("bank1x", "1", "hint")]
    model = textfs.train(rules=rules, unlabelled=toy.corpus(0, 300)[0], label_names=["sport", "money"])
    assert model.predict(["ball1x", "bank1x"]) == ["sport", "money"]
