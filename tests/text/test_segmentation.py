import subprocess
import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import textfs
from textfs.settings import TextSettings
from textfs.text.analyzer import Analyzer

USER_WORDS = (
    *(("量子茶壶", None), ("covid-19", None), ("云原生", 50), ("x.y", 5), ("台中", 3)),
    *(("北京大学", 0), ("杭研", 0), ("abc", 0), ("t恤", 0)),
)
WORDS = ["比赛", "球队", "的", "量子", "茶壶", "北京", "大学", "c++", "at&t", "3.5", "www.example.org", "50%"]
PIECES = [*"abz019._-%+#& ，。/é\n𠮷㐀鿖", *WORDS, *dict(USER_WORDS)]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def both(user_words=()):
    return [Analyzer(TextSettings(segmenter=name, user_words=user_words)) for name in ("fast", "jieba")]


@pytest.fixture(scope="module")
def stock():
    return both()


@pytest.fixture(scope="module")
def taught():
    return both(USER_WORDS)


def test_engines_agree_on_the_sample_corpus(stock, sample_texts):
    fast, jieba = stock
    texts = sample_texts["train"][0] + sample_texts["test"][0]
    assert len(texts) > 200
    assert [fast.terms(text) for text in texts] == [jieba.terms(text) for text in texts]


@settings(max_examples=300)
@given(texts | st.text())
@example("的" * 2500 + "a1." * 900)
def test_engines_agree_on_any_text(stock, text):
    fast, jieba = stock
    assert fast.terms(text) == jieba.terms(text)


@settings(max_examples=300)
@given(texts)
@example("量子茶壶比赛abcovid-19.")
@example("球队比赛t恤")
def test_engines_agree_with_user_words(taught, text):
    fast, jieba = taught
    assert fast.terms(text) == jieba.terms(text)


@pytest.mark.parametrize("word", ["量子茶壶", "covid-19", "云原生"])
def test_a_user_word_stays_whole_only_where_it_was_taught(taught, stock, word):
    text = f"我们研究{word}很久了"
    assert all(word in analyzer.terms(text) for analyzer in taught)
    assert not any(word in analyzer.terms(text) for analyzer in stock)


@pytest.mark.parametrize(("word", "text"), [("北京大学", "他在北京大学读书"), ("杭研", "他来到了网易杭研大厦")])
def test_frequency_zero_splits_a_word_only_where_it_was_given(taught, stock, word, text):
    assert not any(word in analyzer.terms(text) for analyzer in taught)
    assert all(word in analyzer.terms(text) for analyzer in stock)


def test_jieba_stands_in_where_rjieba_is_not_installed(sample, tmp_path):
    (tmp_path / "words.txt").write_text("量子茶壶\n比赛 0\n", encoding="utf-8")
    options = {"selector": "none", "user_dict": str(tmp_path / "words.txt"), "keep_terms": ["球队"], "jobs": 1}
    script = (
        "import sys; sys.modules['rjieba'] = None; import textfs; "
        f"textfs.train(sys.argv[1], output=sys.argv[2], no_cache=True, **{options!a})"
    )
    subprocess.run([sys.executable, "-c", script, sample / "test", tmp_path / "m"], check=True)
    assert textfs.load(tmp_path / "m").terms == textfs.train(sample / "test", **options).terms
