import csv
import io
import json
import zipfile

import openpyxl
import pytest

from textfs.corpus import open_corpus, open_parts
from textfs.corpus.document import Skipped
from textfs.corpus.formats import workbook
from textfs.errors import CorpusError, LimitError, SettingsError
from textfs.settings import MAX_DOCUMENT_BYTES, MAX_JSON_DEPTH, ReadSettings

ROWS = [
    ("体育", "球队昨晚赢得决赛，球迷彻夜庆祝"),
    ("财经", "央行宣布降息, 股市应声上涨"),
    ("体育", '"我们会赢"是队长赛前说的话'),
    ("财经", "银行公布年度利润报告; 好于预期"),
]
RECORDS = [{"label": label, "text": text} for label, text in ROWS]


def quoted(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def joined(pattern):
    return "".join(pattern.format(label=label, text=text, n=n) + "\n" for n, (label, text) in enumerate(ROWS))


def pairs(corpus):
    return [(document.label, document.content) for document in corpus]


@pytest.fixture
def table(tmp_path):
    def write_and_open(name, content, **flags):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_corpus(tmp_path / name, ReadSettings(**flags))

    return write_and_open


CLEAN = quoted([("label", "text"), *ROWS])
FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "gbk.csv": CLEAN.encode("gbk"),
    "unicode.txt": quoted([("label", "text"), *ROWS], delimiter="\t").encode("utf-16"),
    "semicolon.csv": quoted([("Label", " TEXT "), *ROWS], delimiter=";"),
    "hinted.csv": "sep=|\r\n" + quoted([("label", "text"), *ROWS], delimiter="|"),
    "tab.csv": quoted([("类别", "内容"), *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "titled.csv": quoted([("新闻分类", ""), ("导出", "2024"), (), ("标签", "文本"), *ROWS]),
    "much_titled.csv": quoted([*((f"说明{n}",) for n in range(6)), ("栏目", "内容"), *ROWS]),
    "survey.csv": quoted([("NewsKind", "text"), ("News Kind", "What does it say?"), *ROWS]),
    "gaps.csv": quoted([(), ("label", "text"), *ROWS[:2], ("", ""), (), *ROWS[2:]], lineterminator="\r"),
    "wide.csv": quoted(
        [("", "title", "content", "category", "")] + [(n, "题", t, k, "") for n, (k, t) in enumerate(ROWS)]
    ),
    "other_names.csv": quoted([("kind", "words"), *ROWS]),
    "other_chinese_names.csv": quoted([("栏目", "稿件"), *ROWS]),
    "pandas.csv": quoted([("", 0, 1)] + [(n, *row) for n, row in enumerate(ROWS)]),
    "twice.csv": CLEAN.replace("财经", "label,text\r\n财经", 1),
    "by_hand.csv": "label,text\n" + joined("{label},{text}"),
    "spaced.csv": "label, text\n" + "".join(f"{k}, {quoted([[t]], quoting=csv.QUOTE_ALL)}" for k, t in ROWS),
    "headless.csv": quoted(ROWS),
    "label_first.txt": joined("{label}\t{text}"),
    "label_last": joined("{text}\t{label}"),
    "constant.tsv": joined("to category\t{text}\t{label}"),
    "numbered.tsv": joined("doc{n}\t{label}\t{text}"),
    "titled.tsv": "新闻\n" + joined("{label}\t{text}"),
    "padded_title.tsv": "新闻\t\n" + joined("{label}\t{text}"),
    "fasttext.txt": joined("__label__{label} {text}"),
    "fasttext_last.txt": joined("{text}\t__label__{label}"),
    "fasttext_comma.txt": joined("__label__{label} , {text}"),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS).encode("gbk"),
    "lines.txt": "\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS).encode("utf-8-sig"),
    "pretty.json": json.dumps(RECORDS, indent=2),
    "pairs.json": json.dumps(ROWS),
    "pairs.jsonl": "\n".join(map(json.dumps, ROWS)),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_corpus(table, name):
    corpus = table(name, FORMS[name])
    assert pairs(corpus) == ROWS
    assert len({document.id for document in corpus}) == len(ROWS)


@pytest.mark.parametrize(("typed", "real"), [("_!_", "_!_"), ("\\t", "\t"), ("，，", "，，"), (" ", " "), (",", ",")])
@pytest.mark.parametrize("pattern", ["{label}%s{text}", "{text}%s{label}"])
def test_any_delimiter(table, typed, real, pattern):
    assert pairs(table("data.txt", joined(pattern % real), delimiter=typed)) == ROWS


def test_segmented_text_after_a_label_and_a_space(table):
    rows = [("1", "很 快 好吃"), ("0", "太 慢 了 不 好"), ("1", "味道 足 量 大"), ("0", "没有 送 水 差 评 啊")]
    assert pairs(table("data.txt", "\n".join(map(" ".join, rows)), delimiter=" ")) == rows


def test_a_quote_is_no_delimiter(table):
    with pytest.raises(SettingsError, match="quote"):
        table("data.txt", CLEAN, delimiter='"')


@pytest.mark.parametrize("header", ["", "label\ttext\n"])
def test_stray_quotes_in_tab_lines_are_text(table, header):
    rows = [("甲", '"开头有引号'), ("乙", "中间一行"), ("甲", '结尾有引号"'), ("乙", '"永不闭合'), ("甲", "最后一行")]
    assert pairs(table("data.tsv", header + "\n".join(map("\t".join, rows)))) == rows


def test_a_wholly_quoted_text_in_tab_lines_keeps_its_quotes(table):
    assert pairs(table("data.txt", joined("{label}\t{text}") + '体育\t"加油"'))[-1] == ("体育", '"加油"')


@pytest.mark.parametrize("header", [[], [("label", "text")]])
def test_quotes_that_a_cell_needed_are_removed_from_tab_lines(table, header):
    rows = [*ROWS, ("体育", "上半场\t下半场"), ("财经", "开盘\n收盘")]
    assert pairs(table("data.tsv", quoted([*header, *rows], delimiter="\t"))) == rows


def test_a_quoted_cell_may_hold_lines_that_look_like_rows(table):
    rows = [*ROWS, ("体育", "比分\n主队\t三\n客队\t一")]
    assert pairs(table("data.tsv", quoted([("label", "text"), *rows], delimiter="\t"))) == rows


def test_a_header_of_unknown_names_is_reported(table):
    corpus = table("data.csv", FORMS["other_names.csv"])
    assert pairs(corpus) == ROWS
    assert [(each.id[-2:], "--no-header" in each.reason) for each in corpus.skipped] == [(":1", True)]


def test_a_hidden_sheet_is_not_read(tmp_path):
    book = openpyxl.Workbook()
    for sheet in book.active, book.create_sheet("草稿"):
        for row in [("label", "text"), *ROWS]:
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.save(tmp_path / "data.xlsx")
    assert pairs(open_corpus(tmp_path / "data.xlsx")) == ROWS


def test_an_unclosed_csv_quote_is_refused_with_its_line(table):
    with pytest.raises(CorpusError, match="line 3 "):
        list(table("data.csv", 'label,text\n甲,一\n乙,"二\n甲,三\n'))


def test_rows_carry_their_line_encoding_and_damage(table, tmp_path):
    content = (CLEAN * 3).encode("gbk") + '甲,"上\r\n下"\r\n乙,坏'.encode("gbk") + b"\xff\r\n,text\r\nalone\r\n"
    corpus = table("data.csv", content)
    *clean, broken = corpus
    assert (clean[-1].id, clean[-1].content) == (f"{tmp_path / 'data.csv'}:16", "上\r\n下")
    assert (broken.id[-3:], broken.content, broken.encoding, broken.damaged) == (":18", "坏\ufffd", "gb18030", True)
    assert not any(document.damaged for document in clean)
    assert [skipped.reason for skipped in corpus.skipped] == ["repeated header"] * 2 + ["no label", "only one cell"]


def test_a_row_with_shifted_cells_is_skipped(table, tmp_path):
    corpus = table("data.csv", "id,text,label\n1,好吃,好\n2,太慢,太凉,差\n")
    assert pairs(corpus) == [("好", "好吃")]
    assert corpus.skipped == [Skipped(f"{tmp_path / 'data.csv'}:3", "more cells than columns")]


def test_labels_stay_as_typed(table):
    labels = ["007", "1.0", "1.10", "1e3", "-0", "NA", "null", "财经 新闻", "体育,足球"]
    assert [
        label for label, _ in pairs(table("a.csv", quoted([("label", "text"), *((k, "文") for k in labels)])))
    ] == labels
    numbers = ["7", "1.0", "1.10", "1e3", "-0", "true", "9" * 5000]
    content = "".join(f'{{"label": {number}, "text": "文"}}\n' for number in numbers)
    assert [label for label, _ in pairs(table("a.jsonl", content))] == numbers


def test_records_without_one_label_or_a_text_are_counted(table):
    odd = [{"label": None, "text": "一"}, {"label": "a"}]
    corpus = table("data.json", json.dumps([*odd, {"label": ["a"], "text": "三\ud83d"}]))
    assert [(each.label, each.content, each.damaged) for each in corpus] == [("a", "三\ufffd", True)]
    assert [skipped.reason for skipped in corpus.skipped] == ["no label", "no text column"]
    corpus = table("sets.json", json.dumps([*odd, {"label": ["b", "a"], "text": "二"}]))
    assert [each.labels for each in corpus] == [[], ["a", "b"]]


def test_a_class_named_like_a_column_is_not_a_header(table):
    rows = [("评论", "这篇社论写得好"), ("新闻", "今天发生了大事"), ("评论", "观点值得商榷")]
    assert pairs(table("data.tsv", "\n".join(map("\t".join, rows)))) == rows


def test_a_table_sorted_by_label_is_judged_on_all_its_rows(table):
    content = "".join(f"same\t第{n}篇文章的内容\t{'甲' if n < 1500 else '乙'}\n" for n in range(1510))
    assert {label for label, _ in pairs(table("data.tsv", content))} == {"甲", "乙"}


@pytest.mark.parametrize(
    ("header", "flag"), [("text,content,label,x", "--text-column"), ("text,x,label,category", "--label-column")]
)
def test_unclear_columns_are_listed_and_can_be_chosen(table, header, flag):
    content = f"{header}\n一,二,三,四\n"
    with pytest.raises(CorpusError, match=f"1 'text', 2 .*3 'label', 4 .*{flag}"):
        table("data.csv", content)
    corpus = table("data.csv", content, text_column="2", label_column="LABEL")
    assert pairs(corpus) == [("三", "二")]
    assert "'label'" in corpus.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "flags", "cause"),
    [
        ("a.csv", CLEAN, {"text_column": "body"}, "no column 'body'"),
        ("a.csv", CLEAN, {"label_column": "3"}, "no column '3'"),
        ("a.csv", CLEAN, {"text_column": "1", "label_column": "1"}, "both text and label"),
        ("a.csv", CLEAN, {"classes": ("军事",)}, "no class '军事'.*'体育', '财经'"),
        ("a.csv", "", {}, "no rows"),
        ("a.csv", "label,text\n", {}, "no rows"),
        ("a.csv", "label,text\n,文\n", {}, "no label"),
        ("a.csv", "id,text\n" + "".join(f"{n},第{n}篇\n" for n in range(30)), {}, "holds the label"),
        ("a.csv", CLEAN.encode("utf-16-le"), {"encoding": "utf-16"}, "utf-16-le"),
        ("a.txt", "只是一篇文章\n没有标签\n", {}, "--delimiter"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", {}, "CSV or xlsx"),
        ("a.xlsx", b"PK\x03\x04 cut short", {}, "damaged"),
        ("a.jsonl", FORMS["lines.jsonl"] + '\n{"label": 1,,}\n', {}, "Line 5 "),
        ("a.json", FORMS["pretty.json"][:-1], {}, "never closed"),
        ("a.json", FORMS["array.json"][:-9], {}, "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 and value.isascii() else "",
)
def test_failures_are_one_line_with_the_cause(table, name, content, flags, cause):
    with pytest.raises(CorpusError, match=cause) as caught:
        list(table(name, content, **flags))
    assert "\n" not in str(caught.value)


def test_classes_choose_rows(table):
    assert pairs(table("data.csv", CLEAN, classes=("财经",))) == ROWS[1::2]


def test_a_workbook_is_read_as_excel_shows_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["使用说明"])
    sheet = book.create_sheet("数据")
    for row in [
        ["新闻分类"],
        [],
        [None, "类别", "文本"],
        [None, 7, "一_x000D_\n二"],
        [],
        [None, 1, 2024],
        [None, 1, "三"],
    ]:
        sheet.append(row)
    sheet["B4"].number_format, sheet["B7"].number_format = "000", "0.0"
    book.save(tmp_path / "data.xlsx")
    corpus = open_corpus(tmp_path / "data.xlsx")
    assert pairs(corpus) == [("007", "一\r\n二"), ("1", "2024"), ("1.0", "三")]
    assert [document.id[-2:] for document in corpus] == [":4", ":6", ":7"]
    assert [skipped.reason for skipped in corpus.skipped] == ["above the header", "another sheet"]


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_WORKBOOK_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "data.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**20 + 1))
    with pytest.raises(LimitError, match="unpacks"):
        open_corpus(tmp_path / "data.xlsx")


def test_json_nesting_is_limited(table):
    def nested(depth):
        return '{"label": "a", "text": "' + "[" * 500 + '", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert pairs(table("data.jsonl", nested(MAX_JSON_DEPTH))) == [("a", "[" * 500)]
    for depth in (MAX_JSON_DEPTH + 1, 100_000):
        with pytest.raises(LimitError, match="nested"):
            table("data.jsonl", nested(depth))


@pytest.mark.parametrize(
    ("name", "pattern"), [("a.csv", 'label,text\na,"%s"\n'), ("a.json", '[{"label": "a", "text": "%s"}]')]
)
def test_long_texts_are_read_up_to_the_limit(table, name, pattern):
    text = "长,文\r\n" * 60_000
    assert pairs(table(name, pattern % text)) == [("a", text)]
    with pytest.raises(LimitError, match="32 MB"):
        list(table(name, pattern % ("x" * (MAX_DOCUMENT_BYTES + 1))))


def test_a_text_may_hold_more_delimiters_than_a_table_may_have_columns(table):
    text = "字," * 20_000 + "完"
    assert pairs(table("a.csv", f"text,label\n{text},a\n")) == [("a", text)]
    with pytest.raises(LimitError, match="columns"):
        table("a.csv", f"text,label,{text}\n一,a\n")


@pytest.mark.parametrize(
    ("name", "documents", "classes"),
    [("csl", 8000, 13), ("tnews", 1185, 15), ("sib200-hant", 701, 7), ("waimai", 11987, 2)],
)
def test_public_tables_need_no_flags(public_corpora, name, documents, classes):
    labels = [document.label for document in open_parts(public_corpora / name, None, ReadSettings())[0]]
    assert (len(labels), len(set(labels))) == (documents, classes)
