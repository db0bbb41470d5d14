"""Compressed files in and out, and the user's columns between Parquet, JSON Lines and xlsx."""

import bz2
import csv
import gzip
import json
import lzma
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from python_calamine import CalamineWorkbook

import textfs

arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
zstd = pytest.importorskip("backports.zstd" if sys.version_info < (3, 14) else "compression.zstd")

LONG, FINE, ID = Decimal(10**22 + 1), Decimal("12345678901234567.89"), UUID(int=5)
NOON, INSTANT = datetime(2020, 1, 2, 12), datetime(2020, 1, 2, 3, 4, 5, 678901)
# A value, its type in Parquet, and what it is in JSON and in a workbook.
CELLS = {
    "text": ("球队赢得比赛", arrow.large_string(), "球队赢得比赛", "球队赢得比赛"),
    "small": (7, arrow.int8(), 7, 7.0),
    "large": (2**64 - 1, arrow.uint64(), 2**64 - 1, str(2**64 - 1)),
    "long": (LONG, arrow.decimal128(30), int(LONG), str(LONG)),
    "fine": (FINE, arrow.decimal128(20, 2), FINE, str(FINE)),
    "fraction": (0.1 + 0.2, arrow.float64(), Decimal(repr(0.1 + 0.2)), 0.1 + 0.2),
    "endless": (float("inf"), arrow.float64(), None, "inf"),
    "flag": (True, arrow.bool_(), True, True),
    "missing": (None, arrow.int32(), None, ""),
    "digits": ("007", arrow.dictionary(arrow.int32(), arrow.string()), "007", "007"),
    "escape": ("_x0041_\r\x01", arrow.string(), "_x0041_\r\x01", "_x0041_\r\x01"),
    "uuid": (ID.bytes, arrow.uuid(), str(ID), str(ID)),
    "day": (date(2020, 1, 2), arrow.date32(), "2020-01-02", date(2020, 1, 2)),
    "old": (date(1850, 1, 2), arrow.date32(), "1850-01-02", "1850-01-02"),
    "noon": (NOON, arrow.timestamp("ms"), str(NOON), NOON),
    "instant": (INSTANT, arrow.timestamp("us"), str(INSTANT), str(INSTANT)),
    "zoned": (NOON.replace(tzinfo=UTC), arrow.timestamp("ms", "UTC"), f"{NOON}+00:00", f"{NOON}+00:00"),
    "list": ([1, 2], arrow.list_(arrow.int16()), [1, 2], "[1, 2]"),
    "nested": ({"a": ["b"]}, arrow.struct({"a": arrow.list_(arrow.string())}), {"a": ["b"]}, '{"a": ["b"]}'),
}


def typed(row, names):
    return {name: (type(row[name]), row[name]) for name in names}


def json_rows(path):
    return [json.loads(line, parse_float=Decimal) for line in path.read_bytes().splitlines()]


@pytest.fixture
def convert(model_files):
    def run(source, suffix):
        textfs.classify(model_files["nb"], source, output=(output := source.with_name(f"out{suffix}")), jobs=1)
        return output

    return run


def test_from_parquet(convert, tmp_path):
    table = arrow.table({name: arrow.array([value], kind) for name, (value, kind, *_) in CELLS.items()})
    parquet.write_table(table, source := tmp_path / "in.parquet")
    assert parquet.read_table(convert(source, ".parquet")).select(list(CELLS)) == parquet.read_table(source)
    (record,) = json_rows(convert(source, ".jsonl"))
    sheet = CalamineWorkbook.from_path(convert(source, ".xlsx")).get_sheet_by_index(0).to_python()
    for place, row in (2, record), (3, dict(zip(*sheet, strict=True))):
        assert typed(row, CELLS) == {name: (type(each[place]), each[place]) for name, each in CELLS.items()}


def test_uuids_in_a_list_become_text(convert, tmp_path):
    ids = arrow.ListArray.from_arrays([0, 1], arrow.array([ID.bytes], arrow.uuid()))
    parquet.write_table(arrow.table({"text": ["比赛"], "ids": ids}), source := tmp_path / "in.parquet")
    assert parquet.read_table(convert(source, ".parquet"))["ids"].to_pylist() == [[str(ID)]]


def test_nanoseconds_without_pandas_name_the_extra(model_files, tmp_path):
    times = arrow.array([1], arrow.timestamp("ns"))
    parquet.write_table(arrow.table({"text": ["比赛"], "at": times}), source := tmp_path / "in.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError", encoding="utf-8")
    program = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from textfs.cli.main import main; main()"
    command = [sys.executable, "-c", program, "classify", model_files["nb"], source]
    assert b'"frames" extra' in subprocess.run(command, capture_output=True).stderr


def test_from_json_lines(convert, tmp_path, small_batches):
    first = f'{{"text": "比赛", "long": {LONG}, "fine": {FINE}, "number": 1, "mixed": true, "list": []}}\n'
    last = '{"text": "比赛", "long": 1, "fine": 2, "number": 0.5, "mixed": 2, "list": [{"a": 1}], "late": false}\n'
    (source := tmp_path / "in.jsonl").write_text(first * 100 + last, encoding="utf-8")
    for before, after in zip(json_rows(source), json_rows(convert(source, ".jsonl")), strict=True):
        assert typed(after, before) == typed(before, before)
    columns = {"long": [LONG, Decimal(1)], "fine": [FINE, Decimal(2)], "number": [1.0, 0.5], "mixed": ["true", "2"]}
    columns |= {"list": [[], [{"a": 1}]], "late": [None, False]}
    assert parquet.read_table(convert(source, ".parquet"))[-2:].select(list(columns)).to_pydict() == columns


def test_from_a_workbook(convert, tmp_path):
    from openpyxl import Workbook

    row = {"text": "比赛", "n": 7, "x": 0.5, "flag": True, "digits": "007", "noon": NOON, "at": time(1, 2, 3)}
    row |= {"span": timedelta(days=2), "missing": None, "last": "a"}
    workbook = Workbook()
    for cells in row, row.values():
        workbook.active.append(list(cells))
    workbook.save(source := tmp_path / "in.xlsx")
    assert typed(parquet.read_table(convert(source, ".parquet")).to_pylist()[0], row) == typed(row, row)
    plain = "n", "x", "flag", "digits"
    assert typed(json.loads(convert(source, ".jsonl").read_bytes()), plain) == typed(row, plain)


@pytest.mark.parametrize(("suffix", "library"), {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}.items())
def test_every_command_reads_compressed_shards_and_writes_by_name(
    cli, model_files, sample_texts, tmp_path, suffix, library
):
    (pile := tmp_path / "pile").mkdir()
    texts = dict(zip(*sample_texts["test"], strict=True))
    for number, (label, other) in enumerate([("体育", "财经"), ("财经", "体育")]):
        own = [text for text in texts if texts[text] == label][:7]
        rows = ({"text": text, "label": label if place else other} for place, text in enumerate(own))
        (pile / f"{number}.jsonl{suffix}").write_bytes(library.compress("\n".join(map(json.dumps, rows)).encode()))
    old, model, quick = model_files["nb"], tmp_path / "m", ["--selectors", "ig", "--terms", 5, "--jobs", 1]
    assert "Read 14 documents" in cli("train", pile, "-o", model, "--selector", "none", "--jobs", 1).err
    assert "14 documents" in cli("audit", pile, "--jobs", 1).out
    commands = [
        (14, "classify", old, pile, "-o"),
        (2, "evaluate", old, pile, "--errors"),
        (3, "suggest", pile, "-n", 3, "-o"),
        (len(textfs.load(model).terms), "vocab", model, "-o"),
        (1, "compare", pile, "--folds", 2, *quick, "-o"),
        (1, "stability", pile, "--runs", 2, *quick, "-o"),
        (0, "diff", old, model_files["svm"], pile, "--errors"),
    ]
    for least, *command in commands:
        finished = cli(*command, output := tmp_path / f"{command[0]}.csv{suffix}")
        assert "Error" not in finished.err
        with library.open(output, "rt", encoding="utf-8-sig", newline="") as file:
            assert len(list(csv.reader(file))) > least, command
