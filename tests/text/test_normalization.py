import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textfs.text import normalization
from textfs.text.normalization import EMPTY_FINGERPRINT, normalize, word_points


def fingerprint(text):
    return normalization.fingerprint(word_points(text))


def plain(text):
    return unicodedata.normalize("NFKC", text).lower()


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_equals_nfkc_in_lower_case(text):
    assert normalize(text) == plain(text)


@pytest.mark.parametrize("cluster", ["e\u0316\u0301", "\u1112\u1161\u11ab", "ｶﾞ", "\u0b47\u0b3e", "ΟΣ"])
def test_long_text_is_normalised_alike_wherever_a_cluster_falls(cluster):
    for offset in range(1020, 1026):
        text = "字" * offset + cluster + "字"
        assert normalize(text) == plain(text)


def test_nuls_and_lone_surrogates_never_reach_the_segmenter():
    assert normalize("比\0赛\ud800") == "比赛?"


def test_fingerprint_counts_only_word_characters():
    assert fingerprint("球队,\r\n赢了 3 场!") == fingerprint("球队赢了3场")
    assert len({fingerprint(text) for text in ("球队赢了3场", "球队赢了4场", "赢了球队3场", "𠮷球队赢了3场")}) == 4
    assert fingerprint(" 。\n") == EMPTY_FINGERPRINT
