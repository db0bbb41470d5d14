"""Text that another tool has touched gives the terms of the plain text. The cases are model-written."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textfs

CASES = Path(__file__).with_name("cases")
pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")


def rows(name):
    with (CASES / name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def terms(corpus, **options):
    return sorted(textfs.train(corpus, selector="none", min_df=1, jobs=1, **options).terms)


def tagged(text, mark):
    import rjieba

    return " ".join(word + mark + tag for word, tag in rjieba.tag(text))


@pytest.fixture(scope="module")
def model():
    return textfs.train(CASES / "plain.csv", rules=[("退菜", "物流", "always")], jobs=1)


@pytest.mark.parametrize("features", ["readable", "both"])
@pytest.mark.parametrize("name", ["zero-width.csv", "ocr-spaced.csv"])
def test_a_touched_corpus_has_the_terms_of_the_plain_one(name, features):
    assert terms(CASES / name, features=features) == terms(CASES / "plain.csv", features=features)


@pytest.mark.parametrize("mark", "/_#")
def test_parts_of_speech_are_no_terms(mark):
    corpus = [(tagged(text, mark), label) for text, label in rows("plain.csv")]
    assert terms(corpus) == terms(CASES / "plain.csv")
    cut = terms(corpus, segmenter="whitespace")
    assert "包裹" in cut
    assert not [term for term in cut if mark in term]


def test_text_that_is_cut_into_words_keeps_them():
    found = terms([("南京 市长 江 大 桥", "甲"), ("我 也 想 去 北京 大学", "乙")], features="words", stopwords="none")
    assert {"市长", "北京", "大学"} <= set(found)
    assert not {"长江大桥", "北京大学"} & set(found)


@given(
    st.sampled_from(rows("plain.csv")), st.sampled_from([*"\u200b\u200d\ufeff\xad\u2060\u202a\ufe0f\U000e0020", " "])
)
def test_neither_an_answer_nor_a_rule_nor_a_span_is_misled(model, row, filler):
    touched = filler.join(row[0])
    plain, answer = model.classify([row[0], touched], explain=True)
    assert (answer.label, answer.score, answer.rule) == (plain.label, plain.score, plain.rule)
    shown = [touched[word.start : word.end].replace(filler, "") for word in answer.words]
    assert shown == [row[0][word.start : word.end] for word in plain.words]


@pytest.mark.parametrize("features", ["readable", "words", "chars"])
def test_an_emoji_alone_tells_two_classes_apart(features):
    model = textfs.train(CASES / "emoji.csv", features=features, jobs=1)
    assert model.predict(["今天的外卖😡", "今天的外卖😂", "😂\ufe0f"]) == ["生气", "无奈", "无奈"]


def test_an_emoji_is_a_document_and_its_skin_tone_is_no_term():
    assert terms([("👍🏻", "好"), ("👎🏿", "差")]) == ["👍", "👎"]
