import pytest

import textfs
from textfs.errors import SettingsError
from textfs.settings import stopword_lists
from textfs.text.wordlists import load_stopwords, load_user_words

ENCODINGS = pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
LINE_ENDS = pytest.mark.parametrize("end", ["\n", "\r\n"])


@ENCODINGS
@LINE_ENDS
def test_every_stopword_line_is_read(tmp_path, encoding, end):
    (path := tmp_path / "stop.txt").write_bytes(end.join(["比赛", " 球队 ", "", "ＧＰＵ"]).encode(encoding))
    assert set(load_stopwords(path)) == {"比赛", "球队", "gpu"}


@ENCODINGS
@LINE_ENDS
def test_every_dictionary_line_is_read(tmp_path, encoding, end):
    lines = ["量子茶壶", "云原生 50", "", "区块链 nz", "北京大学 0 nt", "COVID-19", "gpu"]
    (path := tmp_path / "words.txt").write_bytes(end.join(lines).encode(encoding))
    expected = {"量子茶壶": None, "云原生": 50, "区块链": None, "北京大学": 0, "covid-19": None, "gpu": None}
    assert dict(load_user_words(path)) == expected


def test_named_lists_exist_and_combine():
    assert all(load_stopwords(name) for name in stopword_lists())
    assert set(load_stopwords(["hit", "boilerplate"])) == {*load_stopwords("hit"), *load_stopwords("boilerplate")}
    assert "的" in load_stopwords("hit")
    assert load_stopwords("none") == ()


def test_an_unknown_list_names_the_known_ones():
    with pytest.raises(SettingsError, match="hit, baidu"):
        load_stopwords("hti")


@pytest.mark.parametrize("jobs", [1, 2])
def test_lists_reach_every_worker_and_outlive_their_files(cli, write_corpus, tmp_path, small_batches, jobs):
    corpus = write_corpus(
        {
            "科技": [f"第{number}个量子茶壶发布会" for number in range(60)],
            "体育": [f"第{number}场球队比赛" for number in range(60)],
        }
    )
    (stopwords := tmp_path / "stop.txt").write_bytes("发布会\r\n比赛\r\n".encode("utf-8-sig"))
    (dictionary := tmp_path / "words.txt").write_bytes("量子茶壶\r\n".encode("gbk"))
    options = ["--stopwords", stopwords, "--user-dict", dictionary, "--selector", "none", "--no-cache"]
    options += ["--features", "words"]
    assert cli("train", corpus, "-o", tmp_path / "m", *options, "--jobs", jobs).status == 0
    stopwords.unlink()
    dictionary.unlink()

    model = textfs.load(tmp_path / "m")
    frequency = {entry.term: entry.document_frequency for entry in model.vocabulary()}
    assert frequency["量子茶壶"] == 60
    assert not {"发布会", "比赛"} & frequency.keys()
    assert model.predict(["量子茶壶", "比赛"]) == ["科技", None]
