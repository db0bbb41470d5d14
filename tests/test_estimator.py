import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import textfs
from textfs import TextClassifier, TextfsError


@pytest.fixture(scope="module")
def fitted(sample_texts):
    return TextClassifier(selector="ig-balanced", features="words", classifier="nb").fit(*sample_texts["train"])


def test_a_clone_has_the_parameters_and_not_the_model(fitted):
    copy = clone(fitted)
    assert copy.get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        copy.predict(["比赛"])


def test_cross_validation_is_far_above_chance(sample_texts):
    estimator = TextClassifier(selector="ig", classifier="svm")
    assert cross_val_score(estimator, *sample_texts["train"], cv=3, error_score="raise").mean() > 0.6


def test_pickling_saving_and_the_command_line_give_one_model(fitted, sample_texts, model_files, tmp_path):
    texts = sample_texts["test"][0]
    fitted.save(str(tmp_path / "model"))
    for other in pickle.loads(pickle.dumps(fitted)), textfs.load(tmp_path / "model"), textfs.load(model_files["nb"]):
        np.testing.assert_array_equal(other.predict_proba(texts), fitted.predict_proba(texts))


def test_integer_labels_keep_their_type_and_order():
    texts = np.array([f"{word} w{number}" for word in ("比赛", "银行") for number in range(6)][:-1])
    estimator = TextClassifier(selector="none").fit(texts, [10] * 6 + [2] * 5)
    assert estimator.classes_.tolist() == [2, 10]
    assert estimator.predict(["比赛", "银行", "zzqx"]).tolist() == [10, 2, 10]
    assert estimator.predict_proba(["银行"]).argmax() == 0
    assert estimator.model_.predict(["比赛", "zzqx"]) == ["10", None]


@pytest.mark.parametrize(
    ("texts", "message"), [("比赛", "wrap it in a list"), (["比赛", None], "Text 1"), (["比赛"], "one label for each")]
)
def test_wrong_input_is_named(texts, message):
    with pytest.raises(TextfsError, match=message):
        TextClassifier().fit(texts, ["甲", "乙"])
