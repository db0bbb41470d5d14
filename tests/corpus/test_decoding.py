import subprocess
import sys

import pytest

from textfs.corpus import open_corpus
from textfs.corpus.formats.lines import read_lines
from textfs.corpus.source import decode
from textfs.errors import CorpusError

PAGE = (
    "球队昨晚赢得决赛，球迷在广场上彻夜庆祝。\n"
    "教练表示，下个赛季的目标是卫冕冠军，并且培养更多年轻球员。\n"
    "队长感谢所有支持者，还说明天将举行盛大的花车巡游活动。\n"
)
TRADITIONAL_PAGE = "臺灣的高速鐵路連接南北各大城市，每天載運數十萬名旅客，票價並不便宜。"


@pytest.mark.parametrize(
    ("text", "codec", "reported"),
    [
        ("镕铁工艺", "gbk", "gb18030"),
        ("𠮷祥", "gb18030", "gb18030"),
        ("猫 鱼", "gbk", "gb18030"),
        ("足球比赛", "utf-8", "utf-8"),
        ("足球比赛", "utf-8-sig", "utf-8-sig"),
        ("足球比赛", "utf-16", "utf-16"),
        ("足球比赛", "utf-32", "utf-32"),
        ("足球比賽結果", "cp950", "big5"),
        (TRADITIONAL_PAGE, "cp950", "big5"),
        (TRADITIONAL_PAGE, "gbk", "gb18030"),
        ("plain", "ascii", "ascii"),
        ("", "ascii", "ascii"),
    ],
)
def test_the_encoding_is_found(text, codec, reported):
    assert decode(text.encode(codec)) == (text, reported, False)


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
@pytest.mark.parametrize("text", ["足球比赛", PAGE], ids=["short", "page"])
@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_a_file_cut_inside_a_character_keeps_its_text(text, codec, ending):
    decoded = decode((text + "完").encode(codec)[:-1] + ending)
    assert decoded.text.startswith(text + "\ufffd")
    assert decoded.damaged


def test_utf8_that_starts_inside_a_character_keeps_its_text():
    assert decode(PAGE.encode()[1:]).text.endswith(PAGE[1:])


@pytest.mark.parametrize(("text", "codec"), [("足球比赛", "utf-8"), ("足球比赛", "gbk"), (TRADITIONAL_PAGE, "cp950")])
def test_nuls_are_neither_binary_nor_damage(text, codec):
    text = f"{text[:2]}\0\0\0{text[2:]}\0"
    decoded = decode(text.encode(codec))
    assert (decoded.text, decoded.damaged) == (text, False)


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
def test_chinese_after_much_english_or_layout_is_found(codec):
    text = "Abstract\n" * 50_000 + "".join("\u3000" * n + f"{n}\n" for n in range(40)) + "自动化学报 第三期"
    assert decode(text.encode(codec)).text == text


@pytest.mark.parametrize("codec", ["utf-8", "gb18030", "utf-16"])
def test_a_properly_encoded_replacement_character_is_not_damage(codec):
    content = (PAGE + "\ufffd").encode(codec)
    assert not decode(content).damaged
    assert decode(content + b"\xff").damaged


def test_a_named_encoding_is_obeyed():
    assert decode("café".encode("cp1252"), "Windows-1252") == ("café", "cp1252", False)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_word_lists_read_alike(tmp_path, codec, end):
    path = tmp_path / "words.txt"
    path.write_bytes(f"量子茶壶 10 n{end}{end}我们".encode(codec))
    assert read_lines(path) == ["量子茶壶 10 n", "", "我们"]


def test_a_word_list_that_cannot_be_read_says_why(tmp_path):
    (tmp_path / "words.txt").write_bytes(b"PK\x03\x04rest")
    for name, cause in [("words.txt", "not a text file"), ("gone.txt", "does not exist"), ("", "Cannot read")]:
        with pytest.raises(CorpusError, match=cause):
            read_lines(tmp_path / name)


def test_importing_the_package_stays_light():
    code = "import sys, textfs.corpus; print(*{'numpy', 'chardet', 'openpyxl'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


def test_fudan_answer_decodes_as_published(public_corpora):
    damaged = 0
    for document in open_corpus(public_corpora / "fudan" / "answer"):
        decoded = decode(document.content)
        assert decoded.text == document.content.decode("gb18030", errors="replace"), document.id
        damaged += decoded.damaged
    assert damaged == 103
