"""Learning from a pile of unlabelled text. All texts here are drawn from word lists."""

import json
import random
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import textfs
from textfs.errors import ModelError, SettingsError
from textfs.learners.soft_labels import ridge, spread_labels
from textfs.runtime.cache import Cache
from textfs.training import pile as pile_module
from textfs.training.teacher import embed, excerpt, fitted_excerpt, load_encoder

pytestmark = pytest.mark.filterwarnings("ignore:Classes with under")
WORDS = {"segmenter": "whitespace", "features": "words", "stopwords": "none"}


def texts_of(labels, seed, own=3, words=60):
    rng = random.Random(seed)
    return [
        " ".join([f"{label}{rng.randrange(words)}" for _ in range(own)] + [f"x{rng.randrange(200)}" for _ in range(4)])
        for label in labels
    ]


LABELS, ASKED = list("abc") * 5, list("abc") * 60
FEW, PILE, TEST = texts_of(LABELS, 0), texts_of("abc" * 200, 1), texts_of(ASKED, 2)


class Initials:
    """A tiny encoder: how many words start with each letter."""

    def __init__(self, letters="abc", dies_after=None):
        self.letters, self.seen, self.dies_after = letters, [], dies_after

    def encode(self, texts):
        if self.dies_after is not None and len(self.seen) > self.dies_after:
            raise KeyboardInterrupt
        self.seen += texts
        return [[0.1 + sum(word[0] == letter for word in text.split()) for letter in self.letters] for text in texts]


def score(model, texts=TEST):
    return np.mean(np.array(model.predict(texts)) == ASKED)


@pytest.mark.parametrize("classifier", ["weighted-nb", "nb", "svm", "knn"])
def test_the_pile_teaches_words_that_the_labels_lack(classifier, tmp_path):
    alone = textfs.train(FEW, LABELS, classifier=classifier, **WORDS)
    textfs.train(FEW, LABELS, unlabelled=PILE, classifier=classifier, output=tmp_path / "m", **WORDS)
    taught = textfs.load(tmp_path / "m")
    assert score(taught) > score(alone) + 0.15
    assert [taught.describe()[key] for key in ("documents", "model_labelled", "teacher")] == [15, 600, None]
    assert len(taught.record.given) <= 15


def test_a_teacher_knows_what_no_two_words_together_show(cli, tmp_path):
    few, pile, test = (texts_of(labels, seed, own=1) for seed, labels in enumerate([LABELS, "abc" * 300, ASKED]))
    alone = textfs.train(few, LABELS, unlabelled=pile, **WORDS)
    taught = textfs.train(few, LABELS, unlabelled=pile, teacher=Initials(), output=tmp_path / "m", **WORDS)
    assert score(taught, test) > 0.9 > score(alone, test) + 0.2
    assert "900 model-labelled documents, by textfs with Initials" in cli("info", tmp_path / "m").out


def test_classes_may_be_unequal():
    truth = np.array([0, 1] * 5 + [0] * 450 + [1] * 50)
    vectors = textfs.vectorize((texts_of(["ab"[label] for label in truth], 0, 6, 20), range(510)), **WORDS)
    X = vectors.X[np.argsort(vectors.y.astype(int))]
    assert np.mean(spread_labels(X, truth[:10], []).argmax(axis=1)) < 0.15


def test_ridge_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, chances, weights = rng.random((30, 6)), rng.dirichlet([1, 1, 1], 30), rng.uniform(1, 5, 30)
    found, shares = ridge(sparse.csr_array(X), chances * weights[:, None], 2.0, steps=12)
    assert shares == pytest.approx(np.average(chances, axis=0, weights=weights))
    assert found == pytest.approx(Ridge(2.0, fit_intercept=False).fit(X, chances - shares, weights).coef_.T, abs=1e-6)


@pytest.mark.parametrize("scoring", [{"test": (TEST, ASKED)}, {"holdout": 0.4}])
def test_labelled_and_test_documents_leave_the_pile(scoring):
    pile = [*PILE, *(text + "。" for text in FEW), *(TEST if "test" in scoring else ())]
    model = textfs.train(FEW, LABELS, unlabelled=pile, **scoring, **WORDS)
    assert model.describe()["model_labelled"] == len(PILE)
    assert len(model.test.unseen) == len(model.test.truth)


@pytest.mark.parametrize("options", [{}, {"auto": True, "terms": 180, "selector": "df"}])
def test_a_held_out_label_never_teaches(options, monkeypatch):
    """Each labelled text has kin in the pile, which would hand its random label back to it."""
    monkeypatch.setattr("textfs.training.checks.teaching_hurts", lambda *_: False)
    labels = random.Random(0).choices("ab", k=60)
    few = [f"k{n}a k{n}b k{n}c x{n % 7}" for n in range(60)]
    pile = [f"k{n}a k{n}b k{n}c y{n}{copy}{'z' * 20} x{copy}" for n in range(60) for copy in range(3)]
    model = textfs.train(few, labels, unlabelled=pile, **options, **WORDS)
    assert model.describe()["model_labelled"] == 180
    assert model.record.right.mean() < 0.7
    assert all(trial.accuracy < 0.75 for trial in (model.tuning.trials if options else ()))


def test_teaching_that_hurts_is_left_out(monkeypatch):
    def contrary(X, y, embeddings):
        return np.roll(spread_labels(X, y, embeddings), 1, axis=1)

    monkeypatch.setattr("textfs.learners.soft_labels.spread_labels", contrary)
    few = texts_of(ASKED, 5)
    with pytest.warns(textfs.TextfsWarning, match="Teaching hurts"):
        model = textfs.train(few, ASKED, unlabelled=texts_of("abc" * 1500, 1), **WORDS)
    assert model.describe()["model_labelled"] == 0
    assert model.classify(TEST) == textfs.train(few, ASKED, **WORDS).classify(TEST)


def test_every_form_of_the_pile_gives_the_same_model(cli, tmp_path, write_corpus):
    def table(name, rows):
        (tmp_path / name).write_text("\n".join(["text,label", *map(",".join, rows)]), encoding="utf-8")
        return tmp_path / name

    def trained(corpus, *piles):
        flags = [word for name, value in WORDS.items() for word in (f"--{name}", value)]
        flags += [word for pile in piles for word in ("--unlabelled", pile)]
        assert cli("train", corpus, "-o", tmp_path / "m", *flags, "--json").json()["model_labelled"] == 600
        return textfs.load(tmp_path / "m").classify(TEST)

    labelled, bare = list(zip(FEW, LABELS, strict=True)), [(text, "") for text in PILE]
    (lines := tmp_path / "pile.txt").write_text("\r\n".join(PILE[:300]), encoding="utf-16")
    mixed = table("mixed.csv", bare + labelled)
    assert trained(table("few.csv", labelled), lines, write_corpus({"raw": PILE[300:]})) == trained(mixed, mixed)


def test_a_large_pile_is_sampled_whatever_its_order(monkeypatch):
    monkeypatch.setattr(pile_module, "MAX_PILE", 200)
    first, second = (textfs.train(FEW, LABELS, unlabelled=pile, **WORDS) for pile in (PILE, PILE[::-1]))
    assert first.describe()["model_labelled"] == 200
    assert first.classify(TEST) == second.classify(TEST)


def test_embeddings_outlive_an_interruption_but_not_their_encoder():
    texts = texts_of("abc" * 100, 9)
    with pytest.raises(KeyboardInterrupt):
        embed(Initials(dies_after=150), texts, Cache())
    resumed, other = Initials(), Initials("abT")
    assert np.array_equal(embed(resumed, texts, Cache()), embed(Initials(), texts, Cache(False)))
    embed(other, texts, Cache())
    assert len(resumed.seen) < 160 < 300 < len(other.seen)


def test_a_long_text_is_sampled_from_its_start_and_later():
    part = excerpt("甲" * 1000 + "乙" * 1000 + "丙" * 1000)
    assert len(part) <= 256 and set(part) == set("甲乙丙 ")


def test_mistakes_name_their_remedy(cli, sample, tmp_path, monkeypatch):
    train = ("train", sample / "test", "-o", tmp_path / "m")
    taught = (*train, "--unlabelled", sample / "train", "--teacher")
    assert "--unlabelled" in cli(*train, "--teacher", "some/name").error(2)
    assert "missing.txt" in cli(*train, "--unlabelled", tmp_path / "missing.txt").error()
    assert "no folder" in cli(*taught, tmp_path / "missing").error(2)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert '"teacher" extra' in cli(*taught, "some/name").error()
    with pytest.raises(SettingsError, match="one label"):
        textfs.train(FEW, [["a", label] for label in LABELS], unlabelled=PILE)


def test_a_failed_download_names_the_ways_around_it(monkeypatch):
    class Unreachable:
        def SentenceTransformer(*_, **__):
            raise OSError("We couldn't connect.\nMore detail.")

    monkeypatch.setitem(sys.modules, "sentence_transformers", Unreachable)
    with pytest.raises(ModelError, match=r"couldn't connect\.\).*HF_ENDPOINT.*folder"):
        load_encoder("some/name")


@pytest.fixture
def encoder_folder(tmp_path):
    """A real sentence-transformers model, whose vector for a word says its first letter."""
    library = pytest.importorskip("sentence_transformers")
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["?", *(f"{letter}{number}" for letter in "abc" for number in range(60))]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    vectors = np.array([[word[0] == letter for letter in "abc?"] for word in words], np.float32)
    library.SentenceTransformer(modules=[StaticEmbedding(tokenizer, vectors)]).save(str(tmp_path / "encoder"))
    return tmp_path / "encoder"


def test_a_real_encoder_loads_from_a_folder(encoder_folder):
    few, pile, test = (texts_of(labels, seed, own=1) for seed, labels in enumerate([LABELS, "abc" * 300, ASKED]))
    assert score(textfs.train(few, LABELS, unlabelled=pile, teacher=encoder_folder, **WORDS), test) > 0.9


def test_an_encoders_own_code_is_not_run(encoder_folder):
    (encoder_folder / "own.py").write_text(f"open({str(encoder_folder / 'ran')!r}, 'w')", encoding="utf-8")
    modules = json.loads((encoder_folder / "modules.json").read_text(encoding="utf-8"))
    (encoder_folder / "modules.json").write_text(json.dumps([modules[0] | {"type": "own.Module"}]), encoding="utf-8")
    with pytest.raises(ModelError, match="no code of its own"):
        load_encoder(encoder_folder)
    assert not (encoder_folder / "ran").exists()


def test_the_passages_fit_the_teachers_limit():
    encoder = SimpleNamespace(max_seq_length=64, tokenizer=lambda text, **_: {"input_ids": [0, *text, 0]})
    shown = fitted_excerpt("甲" * 300 + "乙" * 300 + "丙" * 300, encoder)
    assert 50 < len(shown) <= 62
    assert set(shown) == set("甲乙丙 ")
