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


TEXTS = ["球队比赛", "银行股票", "比赛股票", "球队进球", "银行利率", "进球利率"] * 3
LISTS = [["体育"], ["财经"], ["体育", "财经"]] * 6
MATRIX = [[1, 0], [0, 1], [1, 1]] * 6


@pytest.mark.filterwarnings("ignore:Classes with under")
@pytest.mark.parametrize("y", [LISTS, list(map(str, LISTS)), MATRIX, np.array(MATRIX)], ids=range(4))
def test_sets_are_scored_as_they_are_fitted(y):
    estimator = TextClassifier(selector="none", jobs=1).fit(TEXTS, y)
    right = [
        (list(answer) if isinstance(answer, np.ndarray) else sorted(answer)) in (labels, row)
        for answer, labels, row in zip(estimator.predict(TEXTS), LISTS, MATRIX, strict=True)
    ]
    assert estimator.score(TEXTS, y) == estimator.score(TEXTS, np.array(MATRIX)) == np.mean(right) > 0.6
    assert estimator.score(TEXTS[:2], [y[1], y[0]]) == 0


@pytest.mark.filterwarnings("ignore:Classes with under", "ignore:Texts with no label")
def test_a_label_is_scored_without_its_spaces_and_a_missing_one_not_at_all():
    estimator = TextClassifier(selector="none", jobs=1).fit(TEXTS[:2] * 2, ["体育 ", "财经", "体育", " 财经"])
    assert estimator.classes_.tolist() == ["体育", "财经"]
    assert estimator.score(TEXTS[:3], ["体育 ", "财经", None]) == 1
    assert estimator.score(TEXTS[:2], ["体育 ", "体育"], sample_weight=[3, 1]) == 0.75
