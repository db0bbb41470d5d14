import io
import json
import os
import pickle
import tracemalloc

import pytest

from textfs.corpus.document import Document
from textfs.corpus.reader import read_inputs
from textfs.errors import CorpusError, LimitError
from textfs.settings import MAX_DOCUMENT_BYTES, ReadSettings


class Pipe(io.RawIOBase):
    """Gives one piece a read, and counts the reads."""

    def __init__(self, pieces):
        self.pieces = iter(pieces)
        self.reads = 0

    def read(self, size=-1):
        self.reads += 1
        return next(self.pieces, b"")


def read(source, lines=False, on_skip=pytest.fail, **flags):
    return read_inputs(source, ReadSettings(**flags), lines=lines, on_skip=on_skip)


@pytest.mark.filterwarnings("ignore:Standard input is read as one document")
def test_a_file_or_a_stream_is_one_document(tmp_path):
    content = "第一行\n第二行".encode("gbk")
    (tmp_path / "one.txt").write_bytes(content)
    assert list(read(tmp_path / "one.txt")) == [Document(str(tmp_path / "one.txt"), content)]
    assert list(read(io.BytesIO(content))) == [Document("-", content)]
    assert list(read(io.BytesIO())) == [Document("-", b"")]


@pytest.mark.parametrize("lines", [False, True])
def test_a_binary_file_is_skipped_in_a_folder_and_refused_by_name(tmp_path, lines):
    (tmp_path / "sub").mkdir()
    for name, content in {"z.txt": b"z", "sub/b": b"b", "a.txt": b"a", "scan": b"%PDF-1.4", ".DS_Store": b""}.items():
        (tmp_path / name).write_bytes(content)
    skipped = []
    contents = [document.content for document in read(tmp_path, lines, skipped.append)]
    assert contents == (["a", "b", "z"] if lines else [b"a", b"b", b"z"])
    assert [each.reason for each in skipped] == ["hidden or system file", "not a text file"]
    with pytest.raises(CorpusError, match="not a text file"):
        list(read(tmp_path / "scan", lines))
    with pytest.raises(CorpusError, match="does not exist"):
        list(read(tmp_path / "gone", lines))


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("step", [1, 3, 1000])
def test_only_line_ends_end_a_line_however_the_bytes_arrive(codec, step):
    content = "ok\n足球比赛开始了\r\n\n甲\x0b乙\x0c丙\x1c丁\x85戊\u2028己\0\r \r\n末行".encode(codec)
    documents = list(read(Pipe(content[at : at + step] for at in range(0, len(content), step)), lines=True))
    assert [each.content for each in documents] == [
        "ok",
        "足球比赛开始了",
        "",
        "甲\x0b乙\x0c丙\x1c丁\x85戊\u2028己\0",
        " ",
        "末行",
    ]
    assert [each.id for each in documents] == [f"-:{number}" for number in range(1, 7)]


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
@pytest.mark.parametrize(
    ("header", "pattern", "flags"),
    [
        (None, "%s\n", {"lines": True}),
        (None, "%s\r", {"lines": True}),
        (None, '{"text": "%s"}\n', {"text_column": "text"}),
        (None, "1\t%s\n", {"text_column": "2"}),
        ("id,text\n", '1,"%s"\n', {"text_column": "text"}),
    ],
)
def test_each_line_of_a_pipe_is_answered_before_the_next_is_read(codec, header, pattern, flags):
    texts = ["hello", "足球比赛开始了", "央行宣布降息"]
    pipe = Pipe(line.encode(codec) for line in [header, *(pattern % text for text in texts)] if line)
    seen = [(document.content, pipe.reads - bool(header)) for document in read(pipe, **flags)]
    assert seen == [(text, number) for number, text in enumerate(texts, 1)]


def test_an_endless_line_or_stream_is_refused():
    for lines in (True, False):
        pipe = Pipe(iter(lambda: b"x" * 2**20, None))
        with pytest.raises(LimitError):
            list(read(pipe, lines))
        assert pipe.reads <= MAX_DOCUMENT_BYTES // 2**20 + 1


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [("a.txt", "", "%s\n", ""), ("a.csv", "text\n", "%s\n", ""), ("a.json", "[", '{"text": "%s"},', '{"text": ""}]')],
)
def test_memory_does_not_grow_with_the_number_of_documents(tmp_path, name, start, row, end):
    def peak(count):
        (tmp_path / name).write_text(start + row % ("words " * 100) * count + end, encoding="utf-8")
        tracemalloc.start()
        try:
            assert sum(1 for _ in read(tmp_path / name, lines=name == "a.txt")) >= count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(6000) < 1.5 * peak(1500)


def test_a_table_row_keeps_every_cell_under_a_distinct_name(tmp_path):
    (tmp_path / "a.csv").write_text("报表\nid,text,id,,id_3\n007,足球,b,c,d,e\n008\n", encoding="utf-8")
    skipped = []
    full, short = read(tmp_path / "a.csv", on_skip=skipped.append)
    assert (full.content, full.id[-2:], short.content) == ("足球", ":3", "")
    assert list(full.row) == ["id", "text", "id_3_", "column_4", "id_3", "column_6"]
    assert list(full.row.values()) == ["007", "足球", "b", "c", "d", "e"]
    assert list(short.row.values()) == ["008", "", "", "", ""]
    assert [each.reason for each in skipped] == ["above the header"]


def test_json_values_keep_their_types(tmp_path):
    records = [{"n": 1, "x": 1.5, "text": "足球", "tags": ["a", {"b": None}], "ok": True}, {"n": 2, "text": None}]
    (tmp_path / "a.json").write_text(json.dumps(records), encoding="utf-8")
    documents = pickle.loads(pickle.dumps(list(read(tmp_path / "a.json"))))
    assert json.dumps([document.row for document in documents]) == json.dumps(records)
    assert [document.content for document in documents] == ["足球", ""]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\n足球比赛, 很精彩\n央行降息\n"),
        ("a.csv", '"足球比赛, 很精彩"\n央行降息\n'),
        ("a.tsv", "1\t足球比赛, 很精彩\n2\t央行降息\n"),
        ("a.json", '["足球比赛, 很精彩", "央行降息"]'),
    ],
)
def test_a_table_needs_no_label_column(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert [document.content for document in read(tmp_path / name)] == ["足球比赛, 很精彩", "央行降息"]


def test_a_pipe_that_claims_to_be_seekable_is_not_waited_on():
    class AsOnWindows(io.BufferedReader):
        def seekable(self):
            return True

    out, into = os.pipe()
    os.write(into, "比赛\n".encode())
    with AsOnWindows(io.FileIO(out)) as pipe, io.FileIO(into, "w"):
        assert next(read_inputs(pipe, ReadSettings(), lines=True, on_skip=print)).content == "比赛"
