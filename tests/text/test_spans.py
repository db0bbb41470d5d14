from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textfs.settings import TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.segmentation import Matcher, rule_pattern
from textfs.text.spans import spans_in

PIECES = [
    *"房间 很 干净 不 方便 好吃 不.好吃 不*满意 ＷｉＦｉ not good A股 3.5%".split(),  # noqa: SIM905
    *"😀 𠮷 ㈱ e\u0301 İ ﬁne \0 \ud800 ， 。 這個 電腦".split(),  # noqa: SIM905
    *[
        " ",
        "\n",
        "\r\n",
        "<b>",
        "</b>",
        "<p title='房间>'>",
        "&amp;",
        "&#25151;",
        "http://a.cn/good",
        "@小王 ",
        "来源：房间",
    ],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
PLAIN = TextSettings()
CLEANED = replace(PLAIN, strip=("html", "urls", "mentions"), drop_lines="^来源", boilerplate=("作者：…",))
SETTINGS = [
    PLAIN,
    CLEANED,
    replace(PLAIN, features="chars"),
    replace(PLAIN, features="both", banned_terms=("干净",), forced_terms=("间很",)),
    replace(PLAIN, segmenter="whitespace"),
]


@pytest.mark.parametrize("settings", SETTINGS)
@given(TEXTS)
def test_the_placed_terms_are_the_counted_ones(settings, text):
    analyzer = analyzer_for(settings)
    places = spans_in(text, analyzer)
    assert Counter({term: len(found) for term, found in places.terms.items()}) == analyzer.terms(text)
    assert places.words == sorted(places.words)
    assert all(0 <= start < end <= len(text) for start, end in places.words)


@given(TEXTS)
def test_a_word_stands_where_it_was_written(text):
    analyzer = analyzer_for(PLAIN)
    places = spans_in(text, analyzer)
    for term, occurrences in places.terms.items():
        for words in occurrences:
            written = analyzer.spelled(text[places.words[words[0]][0] : places.words[words[-1]][1]])
            assert term.translate(dict.fromkeys(b" .*")) in written.translate(dict.fromkeys(b" .*"))


@pytest.mark.parametrize(
    "marked",
    [
        "<p title='房间>'>[房间]</p>",
        "<script>房间</script><!-- 房间 -->&amp;[&#25151;间]",
        "[房<b>间]</b>",
        "来源：房间\r\n[房间]",
        "@房间 http://a.cn/x [房间]",
        "作者：房间\n这里的[房间]很干净",
        "😀ﬁ㈱\0[房间]",
    ],
)
def test_a_word_is_not_taken_for_its_copy_in_what_was_cleaned_away(marked):
    places = spans_in(marked.replace("[", "").replace("]", ""), analyzer_for(CLEANED))
    assert [places.words[words[0]] for words in places.terms["房间"]] == [(marked.index("["), marked.index("]") - 1)]


def test_simplified_words_are_shown_as_written():
    places = spans_in(text := "😀這個電腦", analyzer_for(replace(PLAIN, simplify=True)))
    assert text[slice(*places.words[places.terms["电脑"][0][0]])] == "電腦"


@pytest.mark.parametrize("text", ["不.好吃", "不 好吃", "不*好吃", "不好.吃", "不·好 吃"])
def test_a_stray_mark_does_not_break_a_negation_from_format_3(text):
    assert analyzer_for(PLAIN).terms(text) == analyzer_for(PLAIN).terms("不好吃")
    assert "不 好吃" not in analyzer_for(replace(PLAIN, legacy=("stray_marks",))).terms(text)


def holds(term, text):
    """The definition, with no pattern."""

    def joins(left, right):
        return any(left in run and right in run for run in (set("ab"), set("12")))

    return any(
        text[start:end].split() in (term.split(), [term.replace(" ", "")])
        and text[start:end] == text[start:end].strip()
        and not joins(text[start - 1 : start], text[start])
        and not joins(text[end - 1], text[end : end + 1])
        for start in range(len(text))
        for end in range(start + 1, len(text) + 1)
    )


PIECE = st.text("起火ab1+𠮷", min_size=1, max_size=2)


@given(
    st.lists(st.lists(PIECE, min_size=1, max_size=2).map(" ".join), min_size=1, max_size=30, unique=True),
    st.lists(st.text("起火ab12+𠮷 \n", max_size=12), min_size=1, max_size=8),
)
def test_the_terms_of_rules_are_found_where_they_stand(terms, texts):
    matcher = Matcher({term: rule_pattern(term) for term in terms})
    for text in texts:
        assert {term for term, _ in matcher.matches(text)} == {term for term in terms if holds(term, text)}
