"""Every flag that takes a list reads it in one way."""

from pathlib import Path

import openpyxl
import pytest

import textfs
from textfs.errors import SettingsError
from textfs.text.list_files import read_entries

CASES = Path(__file__).with_name("cases")
WORDS = ["米饭", "包裹", "宽带"]
pytestmark = pytest.mark.filterwarnings("ignore:Classes with under")


def read(tmp_path, content, **how):
    (tmp_path / "list").write_text(content, encoding="utf-8")
    return read_entries(tmp_path / "list", **how)


@pytest.mark.parametrize("how", [{}, {"has_phrases": False}, {"has_counts": True}])
@pytest.mark.parametrize(
    "content",
    [
        *(separator.join(WORDS) for separator in ["\n", ",", ", ", "，", "、", "；", ";", "|", "\t", " ", ",\n"]),
        "米饭\n包裹、宽带",
        '"米饭", "包裹", "宽带"',
        '["米饭", "包裹", "宽带"]',
        "['米饭',\n '包裹',\n '宽带']",
        '["\\u7c73\\u996d", "包裹", "宽带"]',
        '{"stopwords": ["米饭", "包裹", "宽带"], "version": 2}',
        '{"米饭": 3, "包裹": 2, "宽带": 1}',
        '{"tag": "n", "word": "米饭", "n": 3}\n{"word": "包裹", "n": 2}\n{"word": "宽带", "n": 1}',
        '[["米饭", 3], ["包裹", 2], ["宽带", 1]]',
        "# my list\n米饭\n包裹\n宽带",
        "米饭 \t 8123\n包裹 \t 977\n宽带 \t 5",
        "米饭 nz 1000\n包裹 n 500 v 3\n宽带 9 n",
        "米饭/n\n包裹/n\n宽带/nz",
        "米饭:3\n包裹:2\n宽带:1",
        "米饭,n\n包裹,n\n宽带,nz",
        "米饭,食物,0.5\n包裹,物流,0.25\n宽带,网络,1e-3",
        "1\t米饭\n2\t包裹\n3\t宽带",
        "1. 米饭\n2. 包裹\n3. 宽带",
        "类别,词语,词频\n食物,米饭,3\n物流,包裹,2\n网络,宽带,1",
        '[\n  "米饭",\n  "包裹",\n  "宽带"\n]',
        "我的词表,\n,\nword,count\n米饭,3\n,\n包裹,2\n宽带,1",
        "count,term\n3,米饭\n2,包裹\n1,宽带",
    ],
)
def test_the_same_words_however_they_are_parted(tmp_path, content, how):
    assert [entry.word for entry in read(tmp_path, content, **how)] == WORDS


def test_a_workbook_is_a_list_too(tmp_path):
    book = openpyxl.Workbook()
    for row in zip(WORDS, (3, 2, 1), strict=True):
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert [entry[:2] for entry in read_entries(tmp_path / "list.xlsx")] == list(zip(WORDS, (3, 2, 1), strict=True))


def test_counts_may_be_full_width_and_an_absurd_document_frequency_is_ignored(tmp_path):
    assert read(tmp_path, "米饭 ５００", has_counts=True)[0].frequency == 500
    assert read(tmp_path, f"term,document_frequency\n米饭,{10**9}\n包裹,3") == [("米饭", None, 0), ("包裹", None, 3)]


def test_phrases_stay_whole(tmp_path):
    phrases = ["不 满意", "维生素 c", "iphone 15", "machine learning", "a,b", "米饭"]
    assert [entry.word for entry in read(tmp_path, "\n".join(phrases))] == phrases
    assert [entry.word for entry in read(tmp_path, "12 34\n56 7")] == ["12 34", "56 7"]


def test_two_columns_of_words_are_named_as_a_table(tmp_path):
    with pytest.warns(textfs.TextfsWarning, match="first column"):
        assert [entry.word for entry in read(tmp_path, "米饭,食物\n包裹,物流\n宽带,网络")] == WORDS


def trained(**options):
    return textfs.train(CASES / "plain.csv", min_df=1, features="words", jobs=1, **options)


def test_each_flag_has_its_effect():
    model = trained(selector="none", user_dict=CASES / "dictionary-tag-first.txt", stopwords=CASES / "stopwords.json")
    assert model.text.user_words == (("光猫亮红灯", 1000), ("快递箱子", 500))
    assert "光猫亮红灯" in model.terms
    assert not set(WORDS) & set(model.terms)
    assert set(trained(selector="ig", terms=2, keep_terms=CASES / "terms-with-counts.txt").terms) == {
        "光猫亮红灯",
        "快递箱子",
    }


@pytest.mark.parametrize("flag", ["stopwords", "user_dict", "keep_terms", "drop_terms", "vocabulary"])
@pytest.mark.parametrize("content", ["", "[]", "米饭包裹宽带" * 20])
def test_a_list_that_cannot_match_is_an_error(tmp_path, flag, content):
    (tmp_path / "list.txt").write_text(content, encoding="utf-8")
    with pytest.raises(SettingsError, match=r"list\.txt holds no word"):
        textfs.train(CASES / "plain.csv", **{flag: tmp_path / "list.txt"})
