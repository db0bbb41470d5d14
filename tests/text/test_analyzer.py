import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textfs.errors import SettingsError
from textfs.settings import TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.normalization import normalize


def terms(text, **settings):
    return analyzer_for(TextSettings(**{"features": "words"} | settings)).terms(text)


def test_terms_need_a_letter_and_can_be_one_character():
    assert terms("猫，猫！2024 3.5% 的 𠮷 x", stopwords=("的",)) == {"猫": 2, "𠮷": 1, "x": 1}


def test_width_and_case_make_no_difference():
    assert terms("显卡ＧＰＵ型号２０２４") == terms("显卡gpu型号2024") == {"显卡": 1, "gpu": 1, "型号": 1}


@given(st.text("球队比赛𠮷aＢ1_ ，\n😀"))
def test_character_grams_equal_a_plain_version(text):
    runs = re.findall(r"[\w😀]+", normalize(text))
    grams = [run[start : start + size] for run in runs for size in (1, 2) for start in range(len(run) - size + 1)]
    assert terms(text, features="chars") == Counter(f"CHAR:{gram}" for gram in grams)


def test_both_is_words_and_grams_which_never_collide():
    text = "球队 CHAR:球队"
    words, grams = terms(text), terms(text, features="chars")
    assert not words.keys() & grams.keys()
    assert terms(text, features="both") == words + grams


def test_simplify_converts_text_stopwords_and_user_words():
    found = terms("我們的量子茶壺比賽", simplify=True, stopwords=("我們", "的"), user_words=(("量子茶壺", None),))
    assert found == {"量子茶壶": 1, "比赛": 1}


def test_simplify_loses_nothing_of_a_long_text():
    assert terms("球隊比賽，\n" * 3000, simplify=True) == {"球队": 3000, "比赛": 3000}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_dropped_lines_give_no_terms(end):
    assert terms(end.join(["【文献号】目录", "球队", "【作者】名字"]), drop_lines="^【.*[录字]$") == {"球队": 1}


def test_a_broken_line_pattern_is_refused():
    with pytest.raises(SettingsError, match="--drop-lines"):
        TextSettings(drop_lines="(")


def test_whitespace_segmenter_keeps_the_given_words():
    found = terms("球队比赛\u3000的\tGPU\n， 12", segmenter="whitespace", stopwords=("的",))
    assert found == {"球队比赛": 1, "gpu": 1, ",": 1, "12": 1}
