"""The far corners of Parquet, zstd, xlsx and CSV, a full disk, and damaged receipts."""

import csv
import json
import subprocess
import sys
import zipfile
from datetime import datetime

import pytest

import textfs
from textfs.corpus import open_corpus
from textfs.errors import LimitError, OutputError
from textfs.output.tables import write_rows

arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
zstd = pytest.importorskip("backports.zstd" if sys.version_info < (3, 14) else "compression.zstd")

TEXTS = ["球队赢得比赛", "球队输了比赛"]


@pytest.fixture
def convert(model_files):
    def run(source, name):
        textfs.classify(model_files["nb"], source, output=(output := source.with_name(name)), jobs=1)
        return output

    return run


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_strings_as_deltas(tmp_path, encoding):
    table = arrow.table({"text": TEXTS, "label": ["a", "b"], "words": [TEXTS, []]})
    encodings = {"text": encoding, "words.list.element": encoding}
    parquet.write_table(table, tmp_path / "a.parquet", use_dictionary=["label"], column_encoding=encodings)
    assert [each.content for each in open_corpus(tmp_path / "a.parquet")] == TEXTS


def test_deltas_count_at_the_size_that_they_expand_to(tmp_path, monkeypatch):
    table = arrow.table({"text": ["x" * 1000] * 1000, "label": ["a", "b"] * 500})
    parquet.write_table(table, tmp_path / "a.parquet", use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    monkeypatch.setattr("textfs.corpus.formats.parquet.MAX_WORKBOOK_BYTES", 500_000)
    with pytest.raises(LimitError, match="row group"):
        open_corpus(tmp_path / "a.parquet")


def test_the_last_day_as_spark_writes_it(convert, tmp_path):
    times = [datetime(9999, 12, 31), datetime(2020, 1, 2, 3, 4, 5, 678901)]
    source = tmp_path / "a.parquet"
    parquet.write_table(arrow.table({"text": TEXTS, "until": times}), source, use_deprecated_int96_timestamps=True)
    assert parquet.read_table(convert(source, "b.parquet"))["until"].to_pylist() == times


def test_times_beyond_the_years_of_python(convert, tmp_path):
    far = arrow.array([10**15, 0], arrow.timestamp("ms"))
    columns = {"text": TEXTS, "at": far, "day": arrow.array([4_000_000, None], arrow.date32())}
    columns |= {"zoned": arrow.array([-(2**62), 0], arrow.timestamp("us", "UTC"))}
    columns |= {"nested": arrow.StructArray.from_arrays([arrow.ListArray.from_arrays([0, 2, 2], far)], ["all"])}
    parquet.write_table(arrow.table(columns), source := tmp_path / "a.parquet")
    assert parquet.read_table(convert(source, "b.parquet")).select(list(columns)).equals(parquet.read_table(source))
    first, second = map(json.loads, convert(source, "b.jsonl").read_bytes().splitlines())
    assert (first["at"], first["day"], second["at"]) == (
        "33658-09-27T01:46:40.000",
        "12921-08-18",
        "1970-01-01 00:00:00",
    )


def test_zstd_with_a_long_window_in_and_a_checksum_out(convert, tmp_path):
    source = tmp_path / "a.csv.zst"
    with zstd.open(source, "wt", options={zstd.CompressionParameter.window_log: 31}, encoding="utf-8") as file:
        file.write("\n".join(["text", *TEXTS]))
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(source.read_bytes())
    written = convert(source, "b.jsonl.zst").read_bytes()
    assert [json.loads(line)["text"] for line in zstd.decompress(written).splitlines()] == TEXTS
    with pytest.raises(zstd.ZstdError, match="checksum"):
        zstd.decompress(written[:-1] + bytes([written[-1] ^ 1]))


@pytest.mark.parametrize(
    "row", [dict.fromkeys(map(str, range(16_385))), {"text": "好\r\n" * 10_922}, {"text": "😀" * 16_384}]
)
def test_what_excel_would_refuse_is_not_written(tmp_path, row):
    with pytest.raises(OutputError, match=r"Excel's limits.*\.csv"):
        write_rows([[row]], "xlsx", tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of a file")
def test_a_workbook_on_a_disk_that_fills_at_any_point(tmp_path):
    write_rows([[{"text": "ab"}] * 300], "xlsx", whole := tmp_path / "whole.xlsx")
    with zipfile.ZipFile(whole) as archive:
        size = archive.getinfo("xl/worksheets/sheet1.xml").file_size
    program = f"""
import pathlib, resource
from textfs.errors import OutputError
from textfs.output.tables import write_rows
for room, rows in (2000, 1), (2000, 300), ({size} - 5, 300):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    try:
        write_rows([[{{"text": "ab"}}] * rows], "xlsx", pathlib.Path({str(tmp_path)!r}, "a.xlsx"))
    except OutputError as error:
        print(error)
"""
    finished = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert (finished.stdout.count("check free space"), finished.stderr) == (3, "")
    assert list(tmp_path.iterdir()) == [whole]


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_a_guarded_cell_is_read_back_as_it_was(convert, tmp_path, format):
    values = ["+", "-", "=1+1", "@客服", "'=1", "'引号'", "-1", "'-1"]
    rows = [{"text": f"{value} 比赛", "label": value, "@at": value} for value in values]
    write_rows([rows], format, path := tmp_path / f"a.{format}")
    assert [(each.content, each.label) for each in open_corpus(path)] == [(row["text"], row["label"]) for row in rows]
    assert [json.loads(line)["@at"] for line in convert(path, "b.jsonl").read_bytes().splitlines()] == values
    with convert(path, "b.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)][:5] == ["'+", "'-", "'=1+1", "'@客服", "''=1"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: "[]",
        lambda text: '{"place": "a.csv"}',
        lambda text: text.replace('"errors"', '"errorz"'),
        lambda text: text.replace('"documents": 2', '"documents": 7'),
        lambda text: text.replace('"a.csv"', '"mine.csv"'),
    ],
)
def test_a_shard_with_a_damaged_receipt_is_made_again(cli, model_files, tmp_path, damage):
    (source := tmp_path / "a.csv").write_text("\n".join(["text", *TEXTS]), encoding="utf-8")
    command = "classify", model_files["nb"], source, "--jobs", 1, "-o", f"{tmp_path}/kept/"
    first = cli(*command)
    (receipt,) = tmp_path.glob("kept/.textfs/*.receipt")
    before = (tmp_path / "kept" / "a.csv").read_bytes()
    (tmp_path / "kept" / "mine.csv").write_bytes(before)
    receipt.write_text(damage(receipt.read_text(encoding="utf-8")), encoding="utf-8")
    again = cli(*command)
    assert again.status == 0, again.err
    assert again.err.startswith(first.err.strip())
    assert [path.read_bytes() for path in tmp_path.glob("kept*/*.csv")] == [before] * 2
    assert "Kept 1" in cli(*command).err
