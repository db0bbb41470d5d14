"""Rows that could be lost or garbled: each is read rightly, or gets no label and a message."""

import csv
import gzip
import io
import json
from collections import Counter
from pathlib import Path

import pytest

import textfs
from textfs.corpus import open_corpus
from textfs.corpus.source import decode
from textfs.runtime.compression import open_compressed

CASES = Path(__file__).parent / "cases"
PLAIN = (CASES / "plain.csv").read_text(encoding="utf-8")
ROWS = list(csv.DictReader(PLAIN.splitlines()))
EVEN = dict.fromkeys(["餐饮", "物流", "网络"], 12)
COMPRESSIONS = [".gz", ".bz2", ".xz", ".zst"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "model.textfs"
    textfs.train(CASES / "plain.csv", output=path, selector="none", jobs=1)
    return path


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def packed(rows, compression):
    with open_compressed(file := io.BytesIO(), compression, "wb") as packing:
        packing.write(lines(rows))
    return file.getvalue()


def garbled(rows):
    """A gzip stream that unpacks to valid rows, which are not those of its checksum."""
    return gzip.compress(lines(rows), compresslevel=0).replace("餐厅".encode(), "快递".encode())


def labels_in(finished):
    return [json.loads(line)["label"] for line in finished.out.splitlines()]


def test_padded_xz_gives_all_its_rows(cli, model):
    assert len(cli("classify", model, CASES / "padded.jsonl.xz", "--strict").rows()) == 36


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_zeros_may_follow_any_stream(tmp_path, compression):
    path = tmp_path / f"a.jsonl{compression}"
    path.write_bytes(packed(ROWS[:18], compression) + bytes(9000) + packed(ROWS[18:], compression) + bytes(4))
    corpus = open_corpus(path)
    assert Counter(each.label for each in corpus) == EVEN
    assert "again" not in " ".join(corpus.notes)


def test_a_damaged_second_stream_is_named(cli, model):
    path = CASES / "damaged-second-stream.jsonl.bz2"
    reading = textfs.train(path, selector="none", jobs=1).reading
    assert reading.documents == 18
    assert f"{path} is damaged" in " ".join(reading.notes)
    assert f"{path} is damaged" in cli("classify", model, path, "--strict").err.splitlines()[-1]


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_a_stream_that_lost_its_start_is_named(tmp_path, compression):
    path = tmp_path / f"a.jsonl{compression}"
    path.write_bytes(packed(ROWS[:18], compression) + b"?" + packed(ROWS[18:], compression)[1:])
    corpus = open_corpus(path)
    assert len(list(corpus)) == 18
    assert f"{path} is damaged" in " ".join(corpus.notes)


@pytest.mark.parametrize("sound", [0, 6])
def test_rows_that_fail_their_checksum_get_no_label(cli, model, tmp_path, sound):
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes((packed(ROWS[:sound], ".gz") if sound else b"") + garbled(ROWS * 100))
    finished = cli("classify", model, path)
    assert labels_in(finished) == [row["label"] for row in ROWS[:sound]] + [None]
    assert f"{path} is damaged" in finished.err


def test_a_shard_that_fails_its_checksum_is_named_and_gives_no_label(cli, model, tmp_path):
    shards = tmp_path / "shards"
    shards.mkdir()
    (shards / "0.jsonl.gz").write_bytes(garbled(ROWS * 100))
    (shards / "1.jsonl.gz").write_bytes(packed(ROWS, ".gz"))
    finished = cli("classify", model, shards, "-o", f"{tmp_path / 'out'}/", "--jobs", "1")
    assert "0.jsonl.gz is damaged" in finished.err
    written = b"".join(gzip.decompress(path.read_bytes()) for path in (tmp_path / "out").glob("*.gz"))
    assert sum(json.loads(line)["score"] is not None for line in written.splitlines()) == 36
    reading = textfs.train(shards, selector="none", jobs=1).reading
    assert reading.documents == 36
    assert "0.jsonl.gz is damaged" in " ".join(reading.notes)


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv.gz"])
def test_training_on_one_damaged_file_names_the_cause(cli, tmp_path, name):
    (tmp_path / name).write_bytes(garbled(ROWS))
    assert f"{name} is damaged" in cli("train", tmp_path / name, "-o", tmp_path / "m").error()


def test_one_lost_byte_costs_one_row():
    model = textfs.train(CASES / "one-byte-lost.csv", selector="none", jobs=1)
    assert set(model.labels) == set(EVEN)
    assert (model.reading.documents, len(model.reading.damaged)) == (36, 1)


def test_a_byte_lost_anywhere_makes_no_new_class(tmp_path):
    content = PLAIN.encode()
    for place in (place for place in range(300) if content[place] > 127):
        (tmp_path / "a.csv").write_bytes(content[:place] + content[place + 1 :])
        corpus = open_corpus(tmp_path / "a.csv")
        documents = list(corpus)
        assert {each.label for each in documents} == set(EVEN)
        assert sum(each.damaged for each in documents) + len(corpus.skipped) == 1


def test_a_short_document_survives_a_lost_byte():
    content = "包裹三天没动快递员不接电话".encode()
    assert decode(content[:7] + content[8:])[1:] == ("utf-8", True)


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_row_without_the_field_is_unreadable_and_keeps_its_cells(cli, model, tmp_path, format):
    rows = [{"key": 1, "body": "米饭夹生"}, {"key": 2, "text": "米饭夹生"}, {"key": 3, "text": ""}, {"key": 4}]
    (tmp_path / "a.jsonl").write_bytes(lines(rows))
    finished = cli("classify", model, tmp_path / "a.jsonl", "--format", format)
    out = finished.out.splitlines()
    answers = list(map(json.loads, out) if format == "jsonl" else csv.DictReader(out))
    assert [each.get("reason") or None for each in answers] == ["unreadable", None, "no-terms", "unreadable"]
    assert [int(each["key"]) for each in answers] == [1, 2, 3, 4]
    assert "a.jsonl:4 has no field 'text'" in finished.err
