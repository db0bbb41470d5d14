"""Words, votes and negation, on model-written reviews."""

import itertools
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textfs
from textfs.model.rules import Rule
from textfs.text.analyzer import analyzer_for

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

PRAISE, BLAME = ["干净", "舒服", "热情", "方便", "新鲜", "安静"], ["糟糕", "难吃", "拥挤", "陈旧", "昂贵", "油腻"]
THINGS = ["房间", "早餐", "前台", "酒店", "位置", "wifi", "环境", "餐厅", "大堂", "电梯"]
PIECES = [*PRAISE, *BLAME, *THINGS, "不", "不", "没有", "，", " ", ".", "ＷｉＦｉ", "😀", "香", "\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


def reviews(negation_turns):
    """The first word of each kind is never negated."""
    rng, pairs = random.Random(0), []
    for (label, words), _ in itertools.product([("好", PRAISE), ("差", BLAME)], range(150)):
        word, opening = rng.choice(words), "，".join(rng.sample(THINGS, 3))
        is_negated = word != words[0] and rng.random() < 0.15
        other = "差" if label == "好" else "好"
        pairs.append((opening + "不" * is_negated + word, other if is_negated and negation_turns else label))
    return pairs


@pytest.fixture(scope="module")
def model():
    return textfs.train(reviews(True), selector="none", jobs=1)


def test_negation_turns_praise_that_was_never_negated(model):
    assert model.predict(["干净", "不干净", "不.干净", "不 干净", "不干*净", "不太干净"]) == ["好", *"差" * 5]


def reference_pushes(model, text):
    """Towards 好, as the manual states it."""
    counts, column = analyzer_for(model.text).terms(text), {term: number for number, term in enumerate(model.terms)}
    values = {term: (1 + math.log(n)) * model.idf[column[term]] for term, n in counts.items() if term in column}
    weights, length = model.scorer.weights.astype(float) @ [1, -1], math.hypot(*values.values())
    return {term: value / length * weights[column[term]] for term, value in values.items()}


@given(TEXTS)
def test_words_stand_in_the_text_and_add_up_to_the_terms(model, text):
    (answer,), pushes = model.classify([text], explain=True), reference_pushes(model, text)
    sign = 1 if answer.label == "好" else -1
    assert all(text[word.start : word.end] == word.word != "" for word in answer.words)
    contributions = [word.contribution for word in answer.words]
    assert contributions == sorted(contributions, reverse=True)
    assert sum(contributions) == pytest.approx(sign * sum(pushes.values()), abs=1e-4)
    assert dict(answer.terms) == pytest.approx({term: sign * pushes[term] for term, _ in answer.terms}, abs=1e-4)


@given(TEXTS)
def test_one_text_is_answered_as_in_a_batch(model, text):
    for each in (model, model.with_rules([Rule("电梯", "差", "always"), Rule("wifi", "好", "hint", 2.0)])):
        (one,), (batch,) = each.classify([text]), each.classify((text,))
        assert replace(one, score=0) == replace(batch, score=0)
        assert one.score == pytest.approx(batch.score, abs=1e-9)


def test_a_negated_occurrence_does_not_count_as_the_word(model):
    (answer,) = model.classify(["干净，不干净"], explain=True)
    assert [word.start for word in answer.words if word.word == "干净"] == [0]


def test_knn_shows_the_words_shared_with_its_neighbours():
    knn = textfs.train(reviews(False), selector="none", classifier="knn", neighbors=1, jobs=1)
    (answer,) = knn.classify([reviews(False)[0][0] + "，陌生"], explain=True)
    assert sum(word.contribution for word in answer.words) == pytest.approx(answer.neighbors[0].similarity, abs=1e-5)
    assert all(word.word in reviews(False)[int(answer.neighbors[0].id)][0] for word in answer.words)
    assert all(knn.records()[knn.terms.index(word)]["votes_for"] == "好" for word in PRAISE)


def test_the_vocabulary_agrees_with_the_weights(model):
    rows = {row["term"]: row for row in model.records(weights=True)}
    for row in rows.values():
        assert row["weight"] == row[f"weight:{row['votes_for']}"] == max(row["weight:好"], row["weight:差"])
    assert (rows["餐"]["seen_in"].split(), rows["早餐"]["seen_in"]) == (
        sorted(["早餐", "餐厅"], key=lambda word: -rows[word]["document_frequency"]),
        "",
    )
    best = [rows[term] for term in model.top_terms(5)["好"]]
    assert {row["kind"] for row in best} <= {"word", "phrase"}
    assert np.all(np.diff([row["weight"] for row in best]) <= 0)


def test_every_output_has_the_words(cli, model, tmp_path):
    model.save(path := tmp_path / "m.textfs")
    (tmp_path / "a.txt").write_bytes((text := "这家酒店的房间很干净").encode("gb18030"))
    asked = "classify", path, tmp_path / "a.txt", "--explain"
    best = cli(*asked, "--format", "jsonl").rows()[0]["words"][0]
    assert (best["word"], text[best["start"] : best["end"]]) == ("干净", "干净")
    header, row = (line.split("\t") for line in cli(*asked, "--format", "tsv").out.splitlines())
    assert (header[-3:], row[-1][:3]) == (["explanation", "reason", "words"], "干净 ")
    assert "; 净" not in cli(*asked).out
