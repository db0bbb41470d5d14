from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import textfs
from textfs.learners.examples import Examples
from textfs.learners.table import fit_scorer
from textfs.model.blocks import NeighborScorer
from textfs.model.heads import Calibration
from textfs.settings import TrainSettings
from textfs.text.analyzer import analyzer_for
from textfs.training.calibration import fit_calibration
from textfs.training.metrics import calibration_error

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")


@pytest.fixture(scope="module")
def models(model_files):
    return {name: textfs.load(path) for name, path in model_files.items()}


def reference_vectors(model, sample_texts):
    """Training and test rows over the model's terms, made by scikit-learn."""
    terms = analyzer_for(model.text).terms
    vectorizer = TfidfVectorizer(
        analyzer=lambda text: terms(text).elements(), vocabulary=model.terms, sublinear_tf=True
    )
    return vectorizer.fit_transform(sample_texts["train"][0]), vectorizer.transform(sample_texts["test"][0])


@pytest.mark.parametrize("name", ["nb", "svm"])
def test_a_saved_linear_model_agrees_with_scikit_learn(models, sample_texts, name):
    model = models[name]
    train, test = reference_vectors(model, sample_texts)
    if name == "nb":
        reference = MultinomialNB(alpha=TrainSettings.nb_alpha).fit(train, sample_texts["train"][1])
        expected, tolerance = reference.predict_joint_log_proba(test), 1e-4
    else:
        reference = LinearSVC(C=TrainSettings.svm_c, class_weight="balanced", random_state=0)
        expected, tolerance = reference.fit(train, sample_texts["train"][1]).decision_function(test), 0.02
    np.testing.assert_allclose(model.scorer.scores(test), expected, atol=tolerance)
    clear = (np.diff(np.sort(expected))[:, -1] > 2 * tolerance) & (test.getnnz(axis=1) > 0)
    assert clear.mean() > 0.8
    assert (np.array(model.predict(sample_texts["test"][0])) == reference.predict(test))[clear].all()


def test_a_saved_knn_model_agrees_with_scikit_learn(models, sample_texts):
    model = models["knn"]
    train, test = reference_vectors(model, sample_texts)
    reference = KNeighborsClassifier(TrainSettings.neighbors, weights="distance", metric="cosine")
    reference.fit(train, sample_texts["train"][1])
    # scikit-learn lets unrelated neighbours vote, and cuts a tie for the last place.
    distances = reference.kneighbors(test, TrainSettings.neighbors + 1)[0]
    plain = distances[:, -1] - distances[:, -2] > 1e-6
    assert plain.mean() > 0.5
    np.testing.assert_allclose(model.scorer.scores(test)[plain], reference.predict_proba(test)[plain], atol=1e-5)
    assert (np.array(model.predict(sample_texts["test"][0])) == reference.predict(test))[plain].all()


def test_a_two_class_svm_has_a_column_for_each_class():
    X = sparse.csr_array(np.eye(2)[[0, 0, 1, 1]])
    scorer = fit_scorer(Examples.of(X, np.array([0, 0, 1, 1])), TrainSettings(classifier="svm"))
    assert scorer.scores(X).argmax(axis=1).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("name", ["nb", "svm"])
def test_contributions_and_bias_add_up_to_the_lead(models, name):
    model, text = models[name], "球队的比赛，比赛之后去银行"
    (answer,) = model.classify([text], top=2, explain=True)
    assert len(answer.terms) == answer.matched >= 3
    pushes = [push for _, push in answer.terms]
    assert pushes == sorted(pushes, reverse=True)

    counts = analyzer_for(model.text).terms(text)
    row = normalize([[1 + np.log(counts[term]) if term in counts else 0 for term in model.terms] * model.idf])
    evidence = model.scorer.scores(sparse.csr_array(row))[0] - model.scorer.bias
    best, runner_up = (model.labels.index(label) for label, _ in answer.top)
    assert sum(pushes) == pytest.approx(evidence[best] - evidence[runner_up], abs=1e-4)


def test_knn_explains_a_training_text_by_itself_first(models, sample):
    path = min((sample / "train" / "体育").iterdir())
    (answer,) = models["knn"].classify([path.read_text(encoding="utf-8")], explain=True)
    assert answer.neighbors[0] == (f"体育/{path.name}", "体育", pytest.approx(1, abs=1e-5))
    similarities = [neighbor.similarity for neighbor in answer.neighbors]
    assert similarities == sorted(similarities, reverse=True)


@pytest.mark.parametrize("name", ["nb", "knn", "svm"])
def test_scores_are_probabilities_that_do_not_depend_on_the_batch(models, sample_texts, name):
    model, texts = models[name], [*sample_texts["test"][0][::6], ""]
    probabilities = model.predict_proba(texts)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    alone = [model.classify([text])[0].score for text in texts]
    assert alone == [*map(pytest.approx, probabilities.max(axis=1)[:-1]), None]
    assert model.predict([]) == []


def test_calibration_mends_overconfident_scores_without_reordering_them():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=6000)
    scores = 20 * (rng.normal(size=(6000, 4)) + 1.5 * np.eye(4)[truth])
    right = (scores.argmax(axis=1) == truth)[3000:]
    raw, fitted = (
        c.probabilities(scores[3000:]) for c in (Calibration(), fit_calibration(scores[:3000], truth[:3000]))
    )
    assert calibration_error(fitted.max(axis=1), right) < 0.03 < 0.15 < calibration_error(raw.max(axis=1), right)
    assert (fitted.argmax(axis=1) == scores[3000:].argmax(axis=1)).all()


def knn(rows, targets, neighbors, vote_balance=0.0):
    X = sparse.csr_array(normalize(np.array(rows, dtype=float)))
    return fit_scorer(
        Examples.of(X, np.array(targets)),
        TrainSettings(classifier="knn", neighbors=neighbors, vote_balance=vote_balance),
    )


def test_empty_and_unrelated_rows_do_not_vote():
    scorer = knn([[0, 0, 0], [0, 0, 1], [1, 9, 0]], [0, 0, 1], neighbors=10)
    assert scorer.scores(sparse.csr_array([[1.0, 0, 0], [0, 0, 0]])).tolist() == [[0, 1], [0, 0]]


def test_all_who_tie_for_the_last_place_vote():
    scorer = knn([[1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 1]], [0, 1, 1], neighbors=1)
    np.testing.assert_allclose(scorer.scores(sparse.csr_array([[1.0, 0, 0, 0]])), [[1 / 3, 2 / 3]])


@pytest.mark.parametrize(("balance", "odds"), [(None, 2**0.8), (1.0, 1)])
def test_a_large_class_has_lighter_votes(balance, odds):
    scorer = knn([[1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 1]], [0, 1, 1], neighbors=3, vote_balance=balance)
    small, large = scorer.scores(sparse.csr_array([[1.0, 0, 0, 0]]))[0]
    assert large / small == pytest.approx(odds)


def test_knn_scores_alike_in_blocks_and_in_sparse_form(monkeypatch):
    rows = np.random.default_rng(0).poisson(0.5, (40, 15))
    scorer, queries = knn(rows, np.arange(40) % 3, neighbors=5), sparse.csr_array(normalize(rows + np.eye(40, 15)))
    assert isinstance(scorer, NeighborScorer)
    expected = scorer.scores(queries)
    monkeypatch.setattr("textfs.model.blocks.BLOCK_CELLS", 130)
    monkeypatch.setattr("textfs.model.blocks.DENSE_CELLS", 0)
    np.testing.assert_allclose(replace(scorer).scores(queries), expected)


@pytest.mark.parametrize("query", ["鱼", "鸟"], ids=["equally near texts", "one text under two labels"])
def test_a_knn_tie_depends_on_neither_class_names_nor_order(query):
    texts, winners = ["鱼 猫", "鸟", "鱼 狗", "鸟"], set()
    for names in "ab", "ba":
        labels = [names[0], names[0], names[1], names[1]]
        for step in 1, -1:
            estimator = textfs.TextClassifier(classifier="knn", selector="none").fit(texts[::step], labels[::step])
            winners.add(names.index(estimator.model_.predict([query])[0]))
    assert len(winners) == 1


@pytest.mark.parametrize("options", [{}, {"features": "both", "classifier": "svm", "selector": "ig"}])
def test_one_text_gets_the_answer_that_it_gets_in_a_batch(options, sample, sample_texts):
    model = textfs.train(sample / "train", **options)
    texts = ["", "。", "zzz", *(text[:length] for text in sample_texts["test"][0] for length in (12, 300))]
    assert [model.classify([text])[0] for text in texts] == model.classify(texts)
