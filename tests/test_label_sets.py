"""Several labels for a document, and labels in levels."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.special import expit
from sklearn import metrics as reference
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from sklearn.svm import LinearSVC

import textfs
from textfs.corpus import open_corpus
from textfs.learners.examples import Examples
from textfs.learners.table import fit_scorer
from textfs.selection import make_selector
from textfs.settings import ReadSettings, TrainSettings
from textfs.training import metrics
from textfs.training.calibration import fit_set_calibration

CASES = Path(__file__).parent / "corpus" / "cases"
WORDS = {
    "体育-足球": ["足球", "射门", "门将"],
    "体育-篮球": ["篮球", "扣篮", "篮板"],
    "财经-股票": ["股票", "涨停", "股东"],
    "财经-银行": ["银行", "贷款", "存款"],
}
FILLER = ["今天", "消息", "城市", "记者", "天气", "朋友", "学校", "晚上", "电话", "地方", "时间", "问题"]

pytestmark = pytest.mark.filterwarnings("ignore:Classes with under")


def made_up(sizes, documents=240, seed=0):
    rng = random.Random(seed)
    sets = [sorted(rng.sample(list(WORDS), rng.choice(sizes))) for _ in range(documents)]
    words = [
        [word for label in labels for word in rng.sample(WORDS[label], 2)] + rng.sample(FILLER, 4) for labels in sets
    ]
    return ["，".join(each) for each in words], sets


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("sets") / "model.textfs"
    textfs.train(*made_up([0, 1, 1, 2]), level_separator="-", output=path)
    return textfs.load(path)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("doccano.jsonl", {}),
        ("fasttext-two-labels.txt", {}),
        ("label-studio.csv", {}),
        ("joined-by-hash.csv", {"label_separator": "#"}),
        ("joined-by-comma.txt", {"label_separator": ","}),
        ("one-hot.csv", {"label_column": ["交通", "环保", "教育"]}),
    ],
)
def test_every_layout_gives_three_labels_and_is_remembered(name, options):
    model = textfs.train(CASES / name, **options)
    assert (set(model.labels), model.describe()["multi_label"]) == ({"交通", "环保", "教育"}, True)
    assert any("several labels" in note for note in model.reading.notes)
    assert not model.reading.skipped
    assert textfs.evaluate(model, CASES / name).to_dict()["micro_f1"] > 0.8


@pytest.mark.parametrize("command", [textfs.train, textfs.audit])
def test_joined_labels_need_no_flag(command):
    facts = command(CASES / "joined-by-hash.csv").to_dict()
    assert set(facts.get("train", facts)["classes"]) == {"交通", "教育", "环保"}


def test_a_label_in_each_column():
    texts, sets = made_up([1, 2])
    frame = {"text": texts, "a": [each[0] for each in sets], "b": [(each[1:] or [None])[0] for each in sets]}
    assert textfs.train(frame, label_column=["a", "b"]).predict(texts) == textfs.train(texts, sets).predict(texts)


@pytest.mark.parametrize("classifier", ["svm", "nb", "weighted-nb", "knn"])
@pytest.mark.parametrize("selector", ["chi2", "rfe", "igisca"])
def test_selectors_and_classifiers_work_on_sets(selector, classifier, tmp_path):
    options = {"selector": selector, "classifier": classifier, "terms": 20, "features": "words"}
    model = textfs.train(*made_up([0, 1, 1, 2]), test=made_up([0, 1, 2], seed=1), output=tmp_path / "m", **options)
    assert model.test.to_dict()["micro_f1"] > 0.9
    assert model.to_dict()["baseline"]["micro_f1"] > 0.9
    (answer,) = textfs.load(tmp_path / "m").classify(["足球，射门，银行，贷款"], explain=True)
    assert sorted(answer.answer) == ["体育-足球", "财经-银行"]


def test_whether_an_answer_may_be_empty_is_learned(model):
    text = "今天，天气，晚上，电话"
    assert model.predict([text, "zzz"]) == [[], []]
    assert not textfs.train(*made_up([1, 2]), selector="none").calibration.may_be_empty


def test_each_label_is_explained_and_tables_hold_them_in_one_cell(cli, model, tmp_path):
    model.save(path := tmp_path / "m")
    command = "classify", path, "--text", "足球，射门，银行，贷款", "--explain", "--format"
    (row,) = cli(*command, "jsonl").rows()
    assert row["label"] == row["labels"][0]["label"]
    assert row["labels"][0]["score"] >= row["labels"][1]["score"]
    assert all(any(each["explanation"][0]["term"] in word for word in WORDS[each["label"]]) for each in row["labels"])
    (cells,) = csv.DictReader(cli(*command, "csv").out.splitlines())
    assert sorted(cells["label"].split("|")) == ["体育-足球", "财经-银行"]


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_an_indicator_matrix_in_and_out(kind):
    texts, sets = made_up([0, 1, 2])
    y = MultiLabelBinarizer().fit_transform(sets)
    fitted = textfs.TextClassifier(selector="none").fit(texts, kind(y))
    assert fitted.score(texts, y) > 0.95
    assert fitted.predict_proba(texts).shape == y.shape
    assert set(make_selector("ig", k=4).fit(np.c_[y, np.ones(len(y))], kind(y)).selected_) == {0, 1, 2, 3}


@given(arrays(np.int8, (2, 9, 3), elements=st.integers(0, 1)).filter(lambda pair: pair[0].any(axis=0).all()))
def test_scores_agree_with_scikit_learn(pair):
    assert metrics.accuracy(*pair) == pytest.approx(reference.accuracy_score(*pair))
    assert metrics.micro_f1(*pair) == pytest.approx(reference.f1_score(*pair, average="micro"))
    assert metrics.macro_f1(*pair) == pytest.approx(reference.f1_score(*pair, average="macro"))


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(6000, 3))
    truth = expit(2 * scores + [-2, 0, 1])
    fitted = fit_set_calibration(scores, (rng.random(truth.shape) < truth).astype(np.int8))
    assert np.abs(fitted.probabilities(scores) - truth).max() < 0.06


def test_random_sets_score_at_chance():
    rng = random.Random(0)
    texts = [" ".join(f"w{rng.randrange(800)}" for _ in range(30)) for _ in range(500)]
    sets = [rng.sample("abcdefgh", 2) for _ in texts]
    assert textfs.train(texts, sets, holdout=0.3).test.to_dict()["micro_f1"] < 0.45  # giving every label scores 0.4
    assert all(
        row["micro_f1"] < 0.36 for row in textfs.compare(texts, sets, selectors="chi2", terms=50, folds=3, jobs=1).rows
    )


def test_every_command_takes_sets(cli, model, tmp_path):
    pytest.importorskip("matplotlib")
    texts, sets = made_up([0, 1, 2], seed=2)
    textfs.evaluate(model, texts, sets, report=tmp_path / "e.html")
    textfs.compare(texts, sets, selectors="rfe", terms=15, folds=2, jobs=1, report=tmp_path / "c.html")
    assert all("micro-F1" in (tmp_path / name).read_text(encoding="utf-8") for name in ("e.html", "c.html"))
    assert textfs.stability(texts, sets, selectors="ig", terms=15, runs=2, jobs=1).rows[0]["micro_f1"] > 0.8
    assert set(textfs.audit(texts, sets).train.classes) == set(WORDS)
    assert textfs.train(texts, sets, auto=True, terms=30, selector="ig", jobs=1).tuning.trials[0].accuracy > 0.9
    assert "exact sets" in str(textfs.evaluate(model, texts, sets))


@pytest.mark.parametrize("sizes", [[1], [1, 2]])
def test_levels_are_scored_and_a_sure_parent_stands_in(sizes):
    texts, sets = made_up(sizes)
    # Football and basketball share their words, so only their parent can be known.
    for football, basketball in zip(WORDS["体育-足球"], WORDS["体育-篮球"], strict=True):
        texts = [text.replace(basketball, football) for text in texts]
    model = textfs.train(texts, sets, level_separator="-", holdout=0.3, selector="none")
    top, bottom = model.test.to_dict()["levels"]
    assert top["accuracy"] > 0.95 > 0.85 > bottom["accuracy"]
    asked = ["足球，射门，门将，今天，城市", "银行，贷款，存款，今天，城市"]
    answers = model.classify(asked, threshold=(model.classify(asked)[0].score + 1) / 2)
    assert [answer.label for answer in answers] == ["体育", "财经-银行"]


def test_nested_folders_are_levels(write_corpus):
    corpus = write_corpus({label.replace("-", "/"): words for label, words in WORDS.items()})
    assert set(textfs.train(corpus, level_separator="-").labels) == set(WORDS)
    assert textfs.train(corpus).labels == ["体育", "财经"]


def test_a_model_of_single_labels_skips_test_rows_with_several():
    assert len(textfs.evaluate(textfs.train(CASES / "pages"), CASES / "doccano.jsonl").truth) == 32


def test_the_bayes_svm_is_the_mean_of_a_plain_and_a_scaled_svm():
    rng = np.random.default_rng(0)
    X, inside = rng.random((80, 12)) * (rng.random((80, 12)) < 0.4), np.arange(80) < 20
    own, others = (X[inside] > 0).sum(axis=0) + 0.5, (X[~inside] > 0).sum(axis=0) + 1.5
    scales = np.abs(np.log(own / own.sum()) - np.log(others / others.sum()))
    scales /= np.sqrt(np.mean(scales[np.nonzero(X[inside])[1]] ** 2))
    plain, scaled = (
        LinearSVC(class_weight="balanced").fit(each, inside).decision_function(each) for each in (X, X * scales)
    )
    scorer = fit_scorer(Examples.of(sparse.csr_array(X), inside * 1), TrainSettings(classifier="nb-svm"))
    assert (X @ scorer.weights + scorer.bias)[:, 1] == pytest.approx((plain + scaled) / 2, abs=0.02)


def test_a_late_cell_that_is_no_flag_keeps_its_label(tmp_path):
    rows = ["text,a,b", *["足球比赛,1,0"] * 5001, "股票上涨,财经,0"]
    (path := tmp_path / "late.csv").write_text("\n".join(rows), encoding="utf-8")
    assert "财经" in list(open_corpus(path, ReadSettings(label_column=("a", "b"))))[-1].labels


def test_the_svm_of_each_label_nears_scikit_learns():
    rng = np.random.default_rng(0)
    X = normalize(rng.random((300, 40)) * (rng.random((300, 40)) < 0.2))
    y = np.column_stack([X[:, 0] > 0.3, X[:, 1] + X[:, 2] > 0.1, np.zeros(300)]).astype(np.int8)
    scorer = fit_scorer(Examples.of(sparse.csr_array(X), y), TrainSettings(classifier="svm"))
    scores = X @ scorer.weights + scorer.bias
    for label in (0, 1):
        expected = LinearSVC(class_weight="balanced").fit(X, y[:, label]).decision_function(X)
        assert scores[:, label] == pytest.approx(expected, abs=0.05)
    assert scores[:, 2].max() < 0
