import pytest
from hypothesis import given
from hypothesis import strategies as st

from textfs.settings import TextSettings, named_stopwords, stopword_lists
from textfs.text.analyzer import LONGEST_PHRASED_TEXT, analyzer_for
from textfs.text.cleaning import cleaned, without_lines
from textfs.text.terms import described

PIECES = ["不", "满意", "酒店", "的", "房间", "很", "干净", "，", " ", "wifi", "3", "环境科学", "\n"]


def terms(text, **settings):
    return analyzer_for(TextSettings(**settings)).terms(text)


def test_readable_terms_are_words_ideographs_and_phrases():
    found = terms("房间干净，房间的床")
    assert found == {"房间": 2, "干净": 1, "房间 干净": 1, "房": 2, "间": 2, "干": 1, "净": 1, "床": 1}
    kinds = [described(term, "readable")["kind"] for term in ("房间", "房间 干净", "床", "x")]
    assert kinds == ["word", "phrase", "chars", "word"]
    assert described("床", "words")["kind"] == "word"


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_term_cuts_through_a_word(text):
    words = terms(text, features="words", stopwords=())
    for term in terms(text):
        assert described(term, "readable")["kind"] == "chars" or set(term.split(" ")) <= words.keys()


@pytest.mark.parametrize("name", stopword_lists())
@pytest.mark.parametrize("padding", [0, LONGEST_PHRASED_TEXT])
def test_negation_survives_any_stopwords_at_any_length(name, padding):
    stopwords = (*named_stopwords(name), "不", "没有")
    assert {"不 满意", "没有 热水"} <= terms("不满意，没有热水" + "。" * padding, stopwords=stopwords).keys()


def test_a_space_parts_english_words_and_chinese_clauses():
    assert "not good" in terms("not good")
    assert "房间 干净" not in terms("房间 干净")


@pytest.mark.parametrize("features", ["readable", "words", "chars", "both"])
def test_a_banned_term_leaves_no_trace(features):
    found = terms("酒店房间干净", features=features, banned_terms=("酒店",))
    assert found
    assert not any(set(term) & set("酒店") for term in found)


def test_a_banned_phrase_or_ideograph_spares_the_words():
    assert {"房间 干净"} == terms("房间干净").keys() - terms("房间干净", banned_terms=("房间 干净",)).keys() - set(
        "房间干净"
    )
    assert terms("房间干净").keys() - terms("房间干净", banned_terms=("房",)).keys() == {"房"}
    assert "cost" in terms("cost os", banned_terms=("os",))


@pytest.mark.parametrize("features", ["readable", "words", "chars"])
@pytest.mark.parametrize("term", ["量子茶壶", "很 不 错", "的", "c++", "CHAR:子茶壶", "茶壶 很"])
def test_a_forced_term_is_counted_whatever_would_cut_or_drop_it(features, term):
    assert terms("我的量子茶壶很不错，c++", features=features, forced_terms=(term,))[term] == 1


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("urls", "看https://t.cn/a?b=1这里 www.a.com/x", "看 这里"),
        ("mentions", "回复@小王:同意 a@b.com", "同意 a@b.com"),
        ("html", "<style>p{color:red}</style><p>1 &lt; 2，<b>很</b>好</p>", "1 < 2，很好"),
    ],
)
def test_strip(name, text, left):
    assert " ".join(cleaned(text, TextSettings(strip=(name,))).split()) == left


def test_a_field_that_is_the_text_loses_only_its_name():
    shapes = ("来源：…", "正文：…")
    assert without_lines("来源：甲报\n正文：球队昨晚赢得了比赛", shapes).split() == ["球队昨晚赢得了比赛"]


def test_a_learned_field_is_known_however_it_is_set_off_and_its_name_is_no_term():
    text = "（责任编辑 张三）\n责任编辑称赞了球队昨晚的比赛\n责任编辑\u3000李四"
    assert terms(text, features="words", boilerplate=("【责任编辑】…",)).keys() == {"称赞", "球队", "昨晚", "比赛"}
