"""The policy that a model stores."""

import json
import pickle
import random
import shlex
from dataclasses import replace
from itertools import pairwise
from urllib.request import urlopen

import numpy as np
import pytest

import textfs
from textfs.errors import CorpusError, SettingsError
from textfs.model.promises import TrackRecord
from textfs.model.rules import Rule

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

QUICK = {"selector": "none", "jobs": 1}
POLICY = {"threshold": 0.5, "precision": 0.9, "recall": {"c": 0.9}, "min_familiarity": 0.05}
FLAGS = "--threshold", 0.5, "--precision", 0.9, "--recall", "c=0.9", "--min-familiarity", 0.05


def vague(seed, documents=400, own=0.5, classes="abc"):
    """Texts and labels. `own` is the share of the words that are drawn from the text's class, and not from any."""
    rng, texts = random.Random(seed), []
    labels = rng.choices(classes, k=documents)
    for label in labels:
        sources = [label if rng.random() < own else rng.choice(classes) for _ in range(5)]
        texts.append(" ".join(f"w{source}{rng.choice('abcdefghijklmnop')}" for source in sources))
    return texts, labels


def written(path, corpus):
    rows = [("text", "label"), *zip(*corpus, strict=True)]
    path.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    return path


TEXTS = [*vague(1, 150)[0], "waa 量子 光合作用 天气 晴朗", ""]


@pytest.fixture(scope="module")
def files(cli, tmp_path_factory):
    """A model with the policy, the same without, and a test corpus."""
    folder = tmp_path_factory.mktemp("policy")
    corpus = written(folder / "train.csv", vague(0))
    for name, flags in ("strict", FLAGS), ("plain", ()):
        assert cli("train", corpus, "-o", folder / name, "--selector", "none", "--jobs", 1, *flags).status == 0
    return folder / "strict", folder / "plain", written(folder / "test.csv", vague(1, 150))


@pytest.mark.parametrize("command", [("classify", "--format", "jsonl"), ("evaluate", "--json")])
def test_the_policy_applies_with_no_flag_and_flags_override_it(cli, files, command):
    strict, plain, test = files

    def printed(model, *flags):
        finished = cli(command[0], model, test, *command[1:], "--jobs", 1, *flags)
        assert finished.status == 0
        return finished.out

    assert printed(strict) == printed(plain, *FLAGS) != printed(plain) == printed(strict, "--no-policy")
    assert printed(strict, "--min-familiarity", 0) == printed(plain, *FLAGS[:-2]) != printed(strict)
    assert printed(strict, "--no-policy", *FLAGS[:2]) == printed(plain, *FLAGS[:2])


@pytest.mark.parametrize("policy", [POLICY, {"precision": 0.9, "min_familiarity": 0.2}])
def test_python_applies_the_policy_to_one_text_as_to_many(files, policy):
    plain = textfs.load(files[1])
    strict = pickle.loads(pickle.dumps(plain.with_policy(**policy)))
    expected = plain.classify(TEXTS, **policy)
    assert {each.reason for each in expected} == {None, "low-score", "unfamiliar", "no-terms"}
    assert strict.classify(TEXTS) == expected == [strict.classify([text])[0] for text in TEXTS]
    assert strict.predict(TEXTS) == [each.label for each in strict.classify(TEXTS, top=2)] != plain.predict(TEXTS)
    assert strict.classify(TEXTS, no_policy=True) == plain.classify(TEXTS)
    assert (strict.predict_proba(TEXTS) == plain.predict_proba(TEXTS)).all()


def test_info_shows_the_policy_and_like_keeps_it(cli, files, tmp_path):
    strict, plain, _ = files
    facts = cli("info", strict, "--json").json()
    assert (facts["policy"], cli("info", plain, "--json").json()["policy"]) == (POLICY, None)
    assert "--precision 0.9 --min-familiarity 0.05 --recall c=0.9" in cli("info", strict).out
    names = {"CORPUS": strict.with_name("train.csv"), "MODEL": tmp_path / "again"}
    assert cli(*(names.get(word, word) for word in shlex.split(facts["command"])[1:]), "--jobs", 1).status == 0
    assert names["MODEL"].read_bytes() == strict.read_bytes()

    def policy(**options):
        return textfs.train(*vague(0), like=strict, jobs=1, **options).describe()["policy"]

    assert policy(precision=0.8, threshold=0) == POLICY | {"precision": 0.8, "threshold": None}
    assert policy(no_policy=True) is None


def test_train_scores_without_the_policy_and_says_what_it_lets_through(files):
    model = textfs.train(*vague(0), test=files[2], **POLICY, **QUICK)
    assert model.test.accuracy == textfs.evaluate(files[1], files[2], jobs=1).accuracy
    answers = textfs.evaluate(files[0], files[2], jobs=1).to_dict()["answers"]
    assert model.to_dict()["test"]["answers"] == answers
    assert f"With it, {100 * answers['answered']:.1f}% are answered" in str(model)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"recall": {"x": 0.9}}, "no class"), ({"recall": {"a": 0.999}}, "at most"), ({"no_policy": True}, "--like")],
)
def test_no_model_is_saved_with_a_policy_that_it_cannot_keep(tmp_path, options, cause):
    with pytest.raises(SettingsError, match=cause):
        textfs.train(*vague(0), output=tmp_path / "m", **options, **QUICK)
    assert not list(tmp_path.iterdir())


def test_export_takes_the_policy_and_its_flags(cli, files, tmp_path):
    def exported(model, *flags):
        assert cli("export", model, "-o", tmp_path, *flags).status == 0
        return (tmp_path / "model.json").read_bytes()

    strict, plain, _ = files
    assert exported(strict) == exported(plain, *FLAGS) != exported(plain) == exported(strict, "--no-policy")


def test_a_request_overrides_the_flags_of_serve_and_those_the_policy(files, spawn):
    pytest.importorskip("fastapi")
    server = spawn("serve", files[0], "--port", 0, "--threshold", 0.95)
    address = next(line.split()[-1] for line in server.stderr if line.startswith("Serving on http://127.0.0.1:"))
    plain = textfs.load(files[1])

    def labels(**options):
        with urlopen(f"{address}/classify", json.dumps({"texts": TEXTS, **options}).encode(), 60) as reply:
            return [each["label"] for each in json.load(reply)["predictions"]]

    def expected(**options):
        return [each.label for each in plain.classify(TEXTS, **options)]

    assert labels() == expected(**POLICY | {"threshold": 0.95}) != expected(**POLICY)
    assert labels(threshold=0.5) == expected(**POLICY)
    assert labels(no_policy=True) == expected()


def test_calibrating_keeps_the_promise_on_texts_that_are_harder_than_training():
    easy, traffic, later = vague(0, own=0.7), vague(1, 600, own=0.3), vague(2, 1500, own=0.3)
    plain, model = (textfs.train(*easy, calibrate=each, precision=0.9, **QUICK) for each in (None, traffic))
    before, after = (textfs.evaluate(each, *later, jobs=1).to_dict()["answers"] for each in (plain, model))
    assert before["precision"] < 0.8 < 0.87 < after["precision"]
    assert after["answered"] > 0.1
    before, after = (textfs.evaluate(each, *later, no_policy=True, jobs=1).to_dict() for each in (plain, model))
    assert after["calibration_error"] < 0.05 < before["calibration_error"]
    assert (model.scorer.weights == plain.scorer.weights).all()
    assert after["confusion"] == before["confusion"]


def test_the_documents_of_calibrate_are_not_learned_even_from_a_pile(cli, tmp_path):
    traffic = vague(1, 100)
    options = {"calibrate": written(tmp_path / "c.csv", traffic), "output": tmp_path / "m", **QUICK}
    model = textfs.train(*vague(0, 100), unlabelled=traffic[0] + vague(2, 100)[0], **options)
    assert model.describe()["model_labelled"] <= 100
    assert len(textfs.evaluate(tmp_path / "m", *traffic, jobs=1).unseen) == 100
    assert "documents of --calibrate" in cli("info", tmp_path / "m").out
    with pytest.warns(textfs.TextfsWarning, match="give --calibrate again"):
        textfs.train(*vague(0, 100), like=tmp_path / "m", jobs=1)
    with pytest.raises(textfs.TextfsError, match=r"c\.csv"):
        textfs.train(*vague(0, 100), **options | {"output": tmp_path / "c.csv"})


def test_copies_of_training_documents_do_not_calibrate():
    (texts, labels), (others, truth) = vague(0), vague(1, 50)
    with pytest.warns(textfs.TextfsWarning, match="left out: 30"):
        model = textfs.train(texts, labels, calibrate=(texts[:30] + others, labels[:30] + truth), **QUICK)
    assert model.describe()["calibrated_on"] == len(model.record.truth) == 50
    with pytest.raises(CorpusError, match="at least 20"):
        textfs.train(texts, labels, calibrate=(texts, labels), **QUICK)


def in_sets(corpus):
    texts, labels = corpus
    return list(map(" ".join, pairwise(texts))), [sorted(set(pair)) for pair in pairwise(labels)]


@pytest.mark.parametrize("kind", ["knn", "label sets", "keywords", "an unknown label"])
def test_every_kind_of_model_is_calibrated(tmp_path, kind):
    corpus, traffic, later = (vague(seed, 300, own=0.6) for seed in range(3))
    options = {"classifier": "knn"} if kind == "knn" else {}
    if kind == "label sets":
        corpus, traffic, later = map(in_sets, (corpus, traffic, later))
    elif kind == "keywords":
        options = {"rules": [Rule(f"w{label}a", label, "hint") for label in "abc"], "unlabelled": corpus[0]}
        corpus = ()
    elif kind == "an unknown label":
        traffic[1][:5] = "xxxxx"
    textfs.train(*corpus, calibrate=traffic, precision=0.85, output=tmp_path / "m", **options, **QUICK)
    answers = textfs.evaluate(tmp_path / "m", *later, jobs=1).to_dict()["answers"]
    assert answers["precision"] > 0.82
    assert answers["answered"] > 0.15


def test_classes_with_few_answers_share_a_cut_unless_their_own_belie_it():
    """Each class has six sure answers and six doubtful, wrong ones. Half of the last class's sure ones are wrong."""
    given, confidence = np.repeat(np.arange(20), 12), np.tile(np.repeat([0.9, 0.4], 6), 20)
    right = confidence > 0.5
    right[-12:-9] = False
    record = TrackRecord(given, confidence, right, given, confidence, pools=True)
    assert record.thresholds(0.9, 20) == pytest.approx([0.9] * 19 + [np.inf])
    assert np.isinf(replace(record, pools=False).thresholds(0.9, 20)).all()


def test_a_policy_is_not_scored_on_the_documents_that_calibrated_it():
    traffic = vague(1, 50)
    with pytest.warns(textfs.TextfsWarning, match="would flatter"):
        model = textfs.train(*vague(0), calibrate=traffic, test=traffic, precision=0.8, **QUICK)
    assert (len(model.test.unseen), len(textfs.evaluate(model, *traffic, jobs=1).unseen)) == (50, 0)
    assert "answers" not in model.to_dict()["test"]
