"""Compressed files, folders of shards, and pipes."""

import csv
import gzip
import io
import json
import sys
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textfs.corpus import open_corpus, open_parts
from textfs.corpus.formats.lines import read_lines
from textfs.corpus.reader import read_inputs, read_tolerantly
from textfs.corpus.source import CutShortError
from textfs.corpus.table import cell_text
from textfs.errors import CorpusError, LimitError, MissingExtraError, TextfsWarning
from textfs.runtime.compression import open_compressed
from textfs.settings import Layout, ReadSettings

COMPRESSIONS = [".gz", ".bz2", ".xz", ".zst"]
ROWS = [{"text": f"第{number}场比赛\n很精彩", "label": "甲乙"[number % 2]} for number in range(30)]
TEXTS = [row["text"] for row in ROWS]


def packed(content, compression):
    with open_compressed(file := io.BytesIO(), compression, "wb") as packing:
        packing.write(content)
    return file.getvalue()


def pieces(format, rows=ROWS):
    """The bytes of a table: its start, then each row's."""
    if format == "csv":
        csv.writer(text := io.StringIO(), lineterminator="\r", quoting=csv.QUOTE_ALL).writerows(map(dict.values, rows))
        return [b"text,label\n", *(f"{line}\n".encode() for line in text.getvalue().split("\r")[:-1])]
    records = [json.dumps(row, ensure_ascii=False).encode() for row in rows]
    start, joint = (b"[", b",") if format == "json" else (b"", b"\n")
    return [start, records[0], *(joint + record for record in records[1:])]


def table(format, rows=ROWS):
    return b"".join(pieces(format, rows)) + b"]" * (format == "json")


def read(source, lines=False, **settings):
    return list(read_tolerantly(source, ReadSettings(**settings), lines=lines, on_skip=lambda _: None))


def texts(source, **options):
    return [each.error or each.content for each in read(source, **options)]


class Trickle(io.BytesIO):
    """A pipe that gives a few bytes at a time."""

    def seekable(self):
        return False

    def read1(self, size=-1):
        return super().read1(5)


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_compressed_table_reads_like_the_plain_one(tmp_path, format, compression):
    content = table(format)
    # Joined with cat, and in the middle of a character.
    content = packed(content[:101], compression) + packed(content[101:], compression)
    (path := tmp_path / f"rows.{format}{compression}").write_bytes(content)
    assert texts(path) == texts(Trickle(content)) == TEXTS
    assert [{"text": each.content, "label": each.label} for each in open_corpus(path)] == ROWS


def test_documents_lines_and_word_lists_may_be_compressed(tmp_path):
    for label in "甲乙":
        (tmp_path / label).mkdir()
        (path := tmp_path / label / "a.txt.gz").write_bytes(gzip.compress("比赛\n银行".encode()))
        (tmp_path / label / "backup.tar.gz").write_bytes(gzip.compress(b"archive"))
    assert [each.content.decode() for each in open_corpus(tmp_path)] == ["比赛\n银行"] * 2
    assert texts(path, lines=True) == read_lines(path) == ["比赛", "银行"]


@given(st.sampled_from(["jsonl", "json", "csv"]), st.integers(60, 800))
def test_a_file_that_is_cut_short_gives_just_its_whole_rows(tmp_path_factory, format, size):
    packing = zlib.compressobj(wbits=31)
    content = packing.compress(table(format)[:size]) + packing.flush(zlib.Z_SYNC_FLUSH)
    (path := tmp_path_factory.mktemp("cut") / f"a.{format}.gz").write_bytes(content)
    whole = sum(len(b"".join(pieces(format)[: count + 2])) <= size for count in range(len(ROWS)))
    *found, error = texts(path)
    assert found == TEXTS[:whole]
    assert isinstance(error, CutShortError)
    assert str(path) in str(error)


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("kept", [0, 20])
def test_a_corpus_of_shards_names_one_that_is_cut_short(tmp_path, compression, kept):
    content = packed(table("jsonl") + b"\n", compression)
    for name, written in {"train-000": content, "train-001": content + content[:kept], "train-002": b""}.items():
        (tmp_path / f"{name}.jsonl{compression}").write_bytes(written)
    for name in "test-000", "test-001":
        (tmp_path / f"{name}.jsonl{compression}").write_bytes(content)
    train, test = open_parts(tmp_path, None, ReadSettings())
    assert [each.content for each in train] == [each.content for each in test] == TEXTS * 2
    cut = [note.split(".jsonl")[0][-3:] for note in train.notes if "cut short" in note]
    assert sorted(cut) == ["001"] * bool(kept) + ["002"]


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("unit", [b"\n", b"a", b'{"text": "a"}\n'])
def test_a_file_that_expands_without_end_is_refused(tmp_path, monkeypatch, compression, unit):
    monkeypatch.setattr("textfs.corpus.source.MAX_EXPANDED_BYTES", 2**17)
    monkeypatch.setattr("textfs.corpus.source.MAX_EXPANSION", 10)
    (path := tmp_path / f"a.jsonl{compression}").write_bytes(packed(unit * (2**19 // len(unit)), compression))
    with pytest.raises(LimitError, match="10 times its size"):
        list(read_inputs(path, ReadSettings(), lines=unit == b"\n", on_skip=print))


def test_a_small_file_may_expand_a_great_deal(tmp_path):
    (path := tmp_path / "a.txt.xz").write_bytes(packed(b"a" * 2**20, ".xz"))
    assert texts(path) == [b"a" * 2**20]


def test_zstd_names_its_extra(tmp_path, monkeypatch):
    (path := tmp_path / "a.jsonl.zst").write_bytes(packed(table("jsonl"), ".zst"))
    monkeypatch.setattr("sys.version_info", (3, 11))
    monkeypatch.setitem(sys.modules, "backports.zstd", None)
    (error,) = texts(path)
    assert isinstance(error, MissingExtraError)
    assert ".[zstd]" in str(error)


def test_a_folder_of_shards_is_read_as_rows_and_one_of_documents_is_not(tmp_path):
    for name, content in {"0.jsonl": table("jsonl"), "1.gz": gzip.compress(table("csv")), "_SUCCESS": b""}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "README.md").write_bytes(b"Rows")
    assert texts(tmp_path) == TEXTS * 2
    for name in "abc":
        (tmp_path / f"{name}.txt").write_bytes(b"text")
    assert texts(tmp_path)[0] == table("jsonl")


@pytest.mark.parametrize("pipe", [io.BytesIO, Trickle])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
@pytest.mark.parametrize("format", ["jsonl", "json", "csv"])
def test_a_pipe_is_read_as_its_table(pipe, format, encoding):
    rows = [{"text": "这场比赛真是精彩，观众都站起来为球队鼓掌", "label": "体育"}] * 3
    documents = read(pipe(table(format, rows).decode().encode(encoding)))
    assert [each.row for each in documents] == rows


def test_a_pipe_may_hold_a_workbook_parquet_or_rows_like_the_corpus():
    arrow, files = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    from openpyxl import Workbook

    files.write_table(arrow.Table.from_pylist(ROWS), parquet := io.BytesIO())
    workbook = Workbook()
    for text in ["text", *TEXTS]:
        workbook.active.append([text])
    workbook.save(sheet := io.BytesIO())
    assert texts(Trickle(parquet.getvalue())) == texts(Trickle(sheet.getvalue())) == TEXTS
    like = Layout(("column_1", "column_2"), ("column_2",), ("column_1",), delimiter="\t")
    assert texts(Trickle("甲\t比赛\n乙\t银行\n".encode()), like=like) == ["比赛", "银行"]


@pytest.mark.parametrize("text", ["摘要\n比赛很精彩\n", "1,比赛\n2,银行\n", "[转载]比赛\n很精彩"])
def test_other_lines_in_a_pipe_get_a_message_that_names_the_flags(text):
    with pytest.warns(TextfsWarning, match="one document.*--lines.*--text-column"):
        assert texts(Trickle(text.encode())) == [text.encode()]


@given(st.lists(st.dictionaries(st.just("text") | st.text(max_size=2), st.text() | st.integers(), min_size=2)))
def test_records_come_back_however_they_are_parted(extras):
    rows = [{"text": "a"}, *extras]
    for joint in "\n", "\r\n", ",\n", "\n,", "\n\n", " ":
        content = (json.dumps(rows[0]) + "\n" + joint.join(map(json.dumps, rows[1:]))).encode()
        assert [each.row for each in read(io.BytesIO(content), text_column="text")] == rows


def test_compressed_lines_get_that_message_unless_they_are_named_as_prose(tmp_path, recwarn):
    for name in "a.txt.gz", "a.log.gz":
        (tmp_path / name).write_bytes(gzip.compress(b"a b\nc d\n"))
        read(tmp_path / name)
    assert [str(each.message).split(" is read as")[0] for each in recwarn] == [str(tmp_path / "a.log.gz")]


def write_parts(root, pattern, cell="{text}"):
    for label in "甲乙":
        for part in "train", "test":
            (path := root / pattern.format(label=label, part=part)).parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write(cell.format(text=label + part, label=label))


def labelled_parts(root, **settings):
    parts = open_parts(root, None, ReadSettings(**settings))
    return [{(each.label, cell_text(each.content)) for each in corpus} for corpus in parts]


PARTS = [{(label, label + part) for label in "甲乙"} for part in ("train", "test")]


@pytest.mark.parametrize(
    ("inner", "settings"),
    [
        ("{part}/1.txt", {}),
        ("{part}/more/1.txt", {}),
        ("{part}.txt", {"lines": True}),
        ("{part}.jsonl", {"text_column": "text"}),
        ("{part}/1.jsonl", {"text_column": "text"}),
    ],
)
def test_the_class_may_stand_above_the_part(tmp_path, inner, settings):
    write_parts(tmp_path, "{label}/" + inner, '{{"text": "{text}"}}' if "json" in inner else "{text}")
    assert labelled_parts(tmp_path, **settings) == PARTS
    if settings and "/" not in inner:
        with pytest.raises(CorpusError, match=r"would be one document.*--lines.*--text-column"):
            labelled_parts(tmp_path)


@pytest.mark.parametrize(
    "pattern", ["{part}/day{label}/0", "day{label}/{part}", "day{label}/{part}/0", "data/{part}-0"]
)
def test_the_folders_above_labelled_shards_are_no_classes(tmp_path, pattern):
    write_parts(tmp_path, f"{pattern}.jsonl", '{{"text": "{text}", "label": "{label}"}}\n')
    assert labelled_parts(tmp_path) == PARTS


@pytest.mark.parametrize(("column", "flag"), [(None, "--text-column"), ("text", "--label-column")])
def test_tables_in_class_folders_get_a_note_that_names_the_flag(tmp_path, column, flag):
    write_parts(tmp_path, "{label}/0.jsonl", '{{"text": "{text}"}}\n')
    corpus = open_corpus(tmp_path, ReadSettings(text_column=column))
    assert len(list(corpus)) == (4 if column else 2)
    assert [flag in note for note in corpus.notes] == [True]


@pytest.mark.parametrize(("inner", "lines"), [("{part}/1.txt", False), ("{part}.txt", True)])
def test_the_parts_of_several_classes_may_be_given_as_paths(tmp_path, inner, lines):
    write_parts(tmp_path, "{label}/" + inner)
    corpus = open_corpus(sorted(tmp_path.glob("*/train*")), ReadSettings(lines=lines))
    assert {(each.label, cell_text(each.content)) for each in corpus} == PARTS[0]


def test_a_pipe_is_not_kept_in_memory_once_its_columns_are_known():
    def peak(count):
        pipe = io.BytesIO(table("csv", [{"text": "words " * 100, "label": "a"}] * count))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_tolerantly(pipe, ReadSettings(), lines=False, on_skip=pytest.fail)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4000) < 1.5 * peak(1000)
