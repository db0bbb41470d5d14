import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textfs.corpus import open_corpus
from textfs.corpus.reader import read_inputs
from textfs.errors import TextfsError
from textfs.settings import ReadSettings

AWKWARD = [
    '"',
    '""',
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\r\n",
    " ",
    "|",
    "\\",
    "=",
    "\0",
    "\x85",
    "\u2028",
    "007",
    "体育",
    "{",
]


def texts(without=""):
    awkward = [piece for piece in AWKWARD if not set(piece) & set(without)]
    characters = st.characters(codec="utf-8", exclude_characters=without + "\ufeff")
    return st.lists(st.sampled_from(awkward) | characters, max_size=8).map("".join)


def rows(without="", not_in_labels=""):
    labels = texts(without + not_in_labels + "\x1a").map(str.strip).filter(bool)
    return st.lists(st.tuples(labels, texts(without)), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def read_back(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def write_and_read(name, content, **flags):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [(document.label, document.content) for document in open_corpus(folder / name, ReadSettings(**flags))]

    return write_and_read


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@given(rows(), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_quoted_cells(read_back, delimiter, written, quoting, encoding):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows([("label", "text"), *written])
    assert read_back("data.csv", out.getvalue().encode(encoding)) == written


@pytest.mark.parametrize("delimiter", ["\t", "_!_"])
@given(rows(without="\r\n_", not_in_labels='\t"'), st.booleans())
def test_joined_lines(read_back, delimiter, written, label_first):
    # The full stop keeps a text from being a well-formed quoted cell, which is read as one.
    written = [
        ("甲", "第一篇"),
        ("甲", "第二篇"),
        *((label, text.replace("\t", " ") + "。") for label, text in written),
    ]
    content = "\n".join(delimiter.join(row if label_first else row[::-1]) for row in written)
    columns = {"label_column": "1", "text_column": "2"} if label_first else {"label_column": "2", "text_column": "1"}
    assert read_back("data.txt", content, delimiter=delimiter, **columns) == written


@given(rows(), st.booleans(), st.sampled_from(["lines", "array", "pretty"]))
def test_json(read_back, written, escaped, layout):
    records = [{"text": text, "label": label} for label, text in written]
    if layout == "lines":
        content = "\n".join(json.dumps(record, ensure_ascii=escaped) for record in records)
    else:
        content = json.dumps(records, ensure_ascii=escaped, indent=2 if layout == "pretty" else None)
    assert read_back("data.json", content) == written


@given(rows(without="\r\n", not_in_labels=","))
def test_fasttext(read_back, written):
    written = [("-".join(label.split()), text.strip().lstrip(", ").strip()) for label, text in written]
    assert read_back("data.txt", "".join(f"__label__{label} {text}\n" for label, text in written)) == written


@given(rows(without="".join(chr(code) for code in [*range(9), *range(11, 32), 0xFFFE, 0xFFFF])))
def test_xlsx(read_back, written):
    written = [(label, text if text.strip() else "") for label, text in written]
    book = openpyxl.Workbook()
    for number, row in enumerate([("label", "text"), *written], 1):
        for column, value in enumerate(row, 1):
            book.active.cell(number, column, value).data_type = "s"
    out = io.BytesIO()
    book.save(out)
    assert read_back("data.xlsx", out.getvalue()) == written


@given(st.lists(texts(without="\r\n")), st.sampled_from(["\n", "\r\n", "\r"]))
def test_lines(written, end):
    stream = io.BytesIO("".join(line + end for line in written).encode())
    assert [each.content for each in read_inputs(stream, ReadSettings(), lines=True, on_skip=pytest.fail)] == written


@pytest.mark.parametrize("name", ["data.csv", "data.txt", "data.json", "data.xlsx"])
@given(st.binary() | st.lists(st.sampled_from([*AWKWARD, "}", "[", "]", ":", "text", "label"])).map("".join))
def test_any_content_gives_documents_or_our_own_error(read_back, name, content):
    try:
        assert all(label and isinstance(text, str) for label, text in read_back(name, content))
    except TextfsError as error:
        assert "\n" not in str(error)
