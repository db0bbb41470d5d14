"""Files as people have them. Those in cases/ are model-written; most hold 36 documents in three classes."""

import csv
import datetime
import json
import re
import shutil
import sys
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pytest

import textfs
from textfs.corpus import folders, open_corpus
from textfs.corpus.formats import extraction
from textfs.corpus.source import decode
from textfs.errors import CorpusError, LimitError
from textfs.settings import ReadSettings

CASES = Path(__file__).with_name("cases")
EVEN = {"交通": 12, "环保": 12, "教育": 12}
QUICK = {"selector": "none", "classifier": "nb", "jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore:Classes with under")


def train(*names, **options):
    return textfs.train([CASES / name for name in names], **QUICK | options)


def classes(path, **flags):
    return Counter(document.label for document in open_corpus(path, ReadSettings(**flags)))


@pytest.fixture(scope="module")
def rows():
    return [(document.content, document.label) for document in open_corpus(CASES / "two-batches" / "train.csv")]


def write_table(path, rows, **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def write_book(path, sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "name",
    [
        "monthly-sheets.xlsx",
        "merged-labels.xlsx",
        "label-studio.json",
        "toutiao.txt",
        "corpus.zip",
        "train.parquet",
        "pages",
    ],
)
def test_these_need_no_flag(name):
    corpus = open_corpus(CASES / name)
    assert Counter(document.label for document in corpus) == EVEN
    texts = [each.content if isinstance(each.content, str) else each.content.decode() for each in corpus]
    assert all(re.fullmatch(r"[\u4e00-\u9fff，、]{12,}", text.strip()) for text in texts)
    assert all(each.id.startswith(str(CASES / name)) for each in corpus)


@pytest.mark.parametrize("name", ["strict.xlsx", "empty-fill.xlsx", "pandas-columns.json", "backslash-quotes.csv"])
def test_unusual_writers(name):
    corpus = open_corpus(CASES / name)
    assert {each.label for each in corpus} == {"体育", "财经"}
    assert not corpus.skipped
    assert not any("\\" in each.content for each in corpus)


def test_several_paths_are_one_corpus(cli, tmp_path):
    paths = sorted((CASES / "two-batches").iterdir())
    assert cli("train", *paths, "-o", tmp_path / "m", "--json").json()["documents"] == 48
    assert cli("evaluate", tmp_path / "m", *paths, "--json").json()["documents"] == 48
    assert classes([CASES / "pages" / "交通", CASES / "pages" / "环保"]) == {"交通": 12, "环保": 12}


def test_nothing_beside_the_tables_is_left_out_without_a_word(tmp_path):
    shutil.copytree(CASES / "two-batches", tmp_path, dirs_exist_ok=True)
    write_table(tmp_path / "labels.csv", [("id", "name"), (0, "交通")])
    (tmp_path / "notes.txt").write_text("备注", encoding="utf-8")
    corpus = open_corpus(tmp_path)
    assert len(list(corpus)) == 48
    assert {Path(each.id).name for each in corpus.skipped} == {"labels.csv", "notes.txt"}


def test_names_of_sheets_and_files_are_labels_where_no_column_is(rows, tmp_path):
    texts = {label: [("内容",)] + [(text,) for text, own in rows if own == label] for label in EVEN}
    assert classes(write_book(tmp_path / "a.xlsx", texts)) == EVEN
    for label, lines in texts.items():
        write_table(tmp_path / "plain" / f"{label}.csv", lines)
        write_table(
            tmp_path / "dated" / f"{label}.csv",
            [(*line, f"{n % 2}月" if n else "月份") for n, line in enumerate(lines)],
        )
    assert classes(tmp_path / "plain") == EVEN
    with pytest.raises(CorpusError, match=r"'月份' or its name.*--label-column @name"):
        open_corpus(tmp_path / "dated")
    assert classes(tmp_path / "dated", label_column="@name") == EVEN


def test_a_test_sheet_is_not_trained_on(rows, tmp_path):
    sheets = {"train": [("text", "label"), *rows[:24]], "test": [("text", "label"), *rows[24:]]}
    reading = textfs.train(write_book(tmp_path / "a.xlsx", sheets), **QUICK).reading
    assert reading.documents == 24
    assert "test sheet" in reading.skipped[0].reason


def test_a_file_for_each_class(cli, tmp_path):
    command = "train", CASES / "file-per-class", "-o", tmp_path / "m", "--json"
    assert "add --lines" in cli(*command).error()
    assert "--lines" in cli("train", *(CASES / "file-per-class").iterdir(), "-o", tmp_path / "m").error()
    assert cli(*command, "--lines").json()["classes"] == EVEN
    assert len(textfs.evaluate(tmp_path / "m", CASES / "file-per-class").truth) == 36
    assert len(textfs.classify(tmp_path / "m", CASES / "file-per-class" / "交通.txt")) == 12


def test_a_test_folder_beside_the_classes_is_no_class():
    model = train("mail")
    assert model.labels == ["交通", "环保"]
    assert "--classes" in model.reading.notes[0]
    assert "test" in train("mail", classes="交通,环保,test").labels


def test_dev_stands_in_for_a_test_part_without_labels():
    model = train("unlabelled-test")
    assert model.test.accuracy > 0.7
    assert any("test.json is not used" in note for note in model.reading.notes)
    with pytest.raises(CorpusError, match="--label-column"):
        train("unlabelled-test/train.json", test=CASES / "unlabelled-test" / "test.json")


def test_a_model_remembers_label_names_and_columns(tmp_path):
    train("class-names", label_names=CASES / "class-names" / "class.txt", output=tmp_path / "m")
    model, test = textfs.load(tmp_path / "m"), CASES / "class-names" / "test.txt"
    assert set(model.labels) == set(EVEN)
    assert textfs.evaluate(model, test).accuracy > 0.7
    assert len(textfs.classify(model, test)) == 12
    (tmp_path / "prose.txt").write_text("\t地铁很挤。\n\t公交车太少。\n", encoding="utf-8")
    assert textfs.classify(model, tmp_path / "prose.txt").labels == ["交通"]


@pytest.mark.parametrize("lines", [["2\t教育", "0\t交通", "1\t环保"], ["教育 2", "交通 0", "环保 1"]])
def test_label_names_may_carry_their_numbers(lines):
    model = train("class-names/train.txt", label_names=lines)
    assert model.predict(["地铁", "污水"]) == ["交通", "环保"]
    with pytest.raises(CorpusError, match="no name for the label 1"):
        train("class-names/train.txt", label_names=lines[:2])


def test_two_plausible_columns_are_asked_about_and_the_answer_is_remembered():
    with pytest.raises(CorpusError, match=r"诉求内容.*答复内容.*--text-column"):
        train("hotline.xlsx")
    with pytest.raises(CorpusError, match=r"一级分类.*--label-column"):
        train("hotline.xlsx", text_column="诉求内容")
    model = train("hotline.xlsx", text_column=["诉求标题", "诉求内容"], label_column="一级分类")
    assert textfs.classify(model, CASES / "hotline.xlsx").labels[:2] == ["交通", "环保"]
    assert textfs.evaluate(model, CASES / "hotline.xlsx").to_dict()["accuracy"] == 1


def test_a_model_remembers_its_delimiter(rows, tmp_path):
    path = write_table(tmp_path / "a.txt", [(label, text) for text, label in rows], delimiter=" ")
    model = textfs.train(path, delimiter=" ", **QUICK)
    assert textfs.classify(model, path).labels == [label for _, label in rows]


def test_text_columns_join():
    texts = [
        each.content
        for each in open_corpus(CASES / "title-and-content.csv", ReadSettings(text_column=("标题", "内容")))
    ]
    assert all(texts)
    assert texts[1].startswith("污水投诉\n关于")
    with pytest.warns(textfs.TextfsWarning, match=r"empty.*--text-column"):
        train("title-and-content.csv")


def test_a_failed_lookup_is_no_label():
    corpus = open_corpus(CASES / "failed-lookup.xlsx")
    assert {each.label for each in corpus} == {"体育", "财经"}
    assert {each.reason for each in corpus.skipped} == {"no label"}


def test_a_first_row_is_never_dropped_without_a_word(cli, model_files, tmp_path):
    below = [(f"u{n}", "球队昨晚在主场赢得了这场非常关键的比赛") for n in range(2, 6)]
    numbered = write_table(tmp_path / "a.csv", [("u1", "球队赢了"), *below])
    assert len(textfs.classify(model_files["nb"], numbered)) == 5
    doubtful = write_table(tmp_path / "b.csv", [("甲", "球队赢了"), *below])
    assert "add --no-header" in cli("classify", model_files["nb"], doubtful).err
    assert len(textfs.classify(model_files["nb"], doubtful, no_header=True)) == 5


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        (lambda n, label: f"GD{n * 7919}", "nearly all different.*--label-column"),
        (lambda n, label: n, "row numbers.*--label-column"),
        (lambda n, label: json.dumps({"name": label}), "hold JSON"),
        (lambda n, label: f";{label}", "scraps.*--delimiter"),
    ],
)
def test_labels_that_are_no_classes_are_refused(rows, tmp_path, label, cause):
    path = write_table(
        tmp_path / "a.csv", [("text", "label")] + [(text, label(n, own)) for n, (text, own) in enumerate(rows)]
    )
    for command in (textfs.train, textfs.compare, textfs.audit):
        with pytest.raises(CorpusError, match=cause):
            command(path)


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        ("<p class=a>{}</p>".format, "--strip html"),
        (ascii, "escapes"),
        (lambda text: json.dumps({"a": text}, ensure_ascii=False), "JSON"),
    ],
)
def test_markup_and_escapes_are_not_learned_without_a_warning(rows, write_corpus, spoil, advice):
    corpus = write_corpus({label: [spoil(text) for text, own in rows if own == label] for label in EVEN})
    with pytest.warns(textfs.TextfsWarning, match=advice):
        textfs.train(corpus, **QUICK)


def test_following_the_advice_on_markup_ends_the_warning(rows):
    texts, labels = zip(*rows, strict=True)
    with warnings.catch_warnings(action="error"):
        model = textfs.train([f"<p class=a>{text}</p>" for text in texts], labels, strip="html", **QUICK)
    assert model.terms == textfs.train(texts, labels, **QUICK).terms


def test_spare_cells_join_a_text_column_that_was_named(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,label\n1,好吃,好\n2,太慢,太凉,差\n", encoding="utf-8")
    assert [each.content for each in open_corpus(tmp_path / "a.csv", ReadSettings(text_column="text"))] == [
        "好吃",
        "太慢,太凉",
    ]


def test_any_field_can_be_named_by_its_path():
    flags = {"text_column": "data.text", "label_column": "annotations.0.result.0.value.choices"}
    assert classes(CASES / "label-studio.json", **flags) == EVEN
    assert len(textfs.classify(train("label-studio.json"), CASES / "label-studio.json")) == 36


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "values", "list"])
def test_every_way_that_pandas_writes_json(rows, tmp_path, orient):
    frame = pytest.importorskip("pandas").DataFrame(rows, columns=["text", "label"])
    content = json.dumps(frame.to_dict("list")) if orient == "list" else frame.to_json(orient=orient)
    (tmp_path / "a.json").write_text(content, encoding="utf-8")
    assert [(each.content, each.label) for each in open_corpus(tmp_path / "a.json")] == rows


def test_xls(rows, tmp_path):
    book = pytest.importorskip("xlwt").Workbook()
    sheet = book.add_sheet("数据")
    for number, row in enumerate([("内容", "类别"), *rows]):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    book.save(tmp_path / "a.xls")
    assert [(each.content, each.label) for each in open_corpus(tmp_path / "a.xls")] == rows


def pdf(text):
    stream = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body = "".join(f"{number} 0 obj{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def test_word_files_and_pdfs_give_their_text(tmp_path):
    docx = pytest.importorskip("docx")
    shutil.copytree(CASES / "word-files", tmp_path, dirs_exist_ok=True)
    (tmp_path / "交通" / "text.PDF").write_bytes(pdf("metro station"))
    (tmp_path / "交通" / "scan.pdf").write_bytes(pdf(""))
    (document := docx.Document()).add_table(1, 1).cell(0, 0).text = "表格里的字"
    document.save(tmp_path / "交通" / "table.docx")
    corpus = open_corpus(tmp_path)
    texts = [each.content.strip() for each in corpus]
    assert len(texts) == 11
    assert {"metro station", "表格里的字", "最近地铁的情况越来越糟，红绿灯与公交车都需要检查"} <= set(texts)
    assert ["text layer" in each.reason for each in corpus.skipped] == [True]


def test_an_archive_from_windows_with_a_folder_around_it(rows, tmp_path):
    class Unflagged(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode("gbk"), self.flag_bits & ~0x800  # newer Pythons flag every name as UTF-8

    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number, (text, label) in enumerate(rows):
            archive.writestr(Unflagged(f"../语料/{label}/{number}.txt"), text.encode("gbk"))
        archive.writestr("__MACOSX/._a", b"")
    assert classes(tmp_path / "a.zip") == EVEN
    assert len(textfs.classify(train("corpus.zip"), tmp_path / "a.zip")) == 36


def test_limits_on_unpacked_size(monkeypatch, tmp_path):
    monkeypatch.setattr(folders, "MAX_ARCHIVE_BYTES", 100)
    monkeypatch.setattr(extraction, "MAX_WORD_BYTES", 100)
    (book := openpyxl.Workbook()).active["XFD1048576"] = book.active["A1"] = "远"
    book.save(tmp_path / "far.xlsx")
    for path in (shutil.copy(CASES / "corpus.zip", tmp_path), CASES / "word-files", tmp_path / "far.xlsx"):
        with pytest.raises(LimitError):
            list(open_corpus(path))


@pytest.mark.parametrize("suffix", [".jsonl", ".json"])
def test_the_cause_is_named(model_files, tmp_path, suffix):
    with pytest.raises(CorpusError, match="is XML or HTML, not a table"):
        open_corpus(CASES / "sogou.dat")
    with pytest.warns(textfs.TextfsWarning, match="Line 2 "):
        answers = textfs.classify(model_files["nb"], shutil.copy(CASES / "cut-record.jsonl", tmp_path / f"a{suffix}"))
    assert [answer.reason == "unreadable" for answer in answers] == [False, True, False]


def test_cells_come_back_as_they_were(cli, model_files, tmp_path):
    def cells(path):
        return [[(cell.value, cell.number_format) for cell in row[:7]] for row in openpyxl.load_workbook(path).active]

    for name in ("typed-cells.xlsx", "long-ids.jsonl"):
        textfs.classify(model_files["nb"], CASES / name, output=tmp_path / f"{name}.xlsx")
    assert cells(tmp_path / "typed-cells.xlsx.xlsx") == cells(CASES / "typed-cells.xlsx")
    assert cells(tmp_path / "long-ids.jsonl.xlsx")[1][0][0] == "1234567890123456789"
    row = cli("classify", model_files["nb"], CASES / "typed-cells.xlsx", "--format", "jsonl").rows()[0]
    assert (row["pct"], row["flag"], row["code"]) == (0.125, True, "007")
    assert datetime.datetime.fromisoformat(row["date"]).minute == 30
    row = json.loads(cli("classify", model_files["nb"], CASES / "long-ids.jsonl").out, parse_constant=pytest.fail)
    assert (row["input_id"], row["x"]) == (1234567890123456789, None)


def test_big5():
    assert decode((CASES / "big5-hong-kong.txt").read_bytes()).text.startswith("佢哋今日喺")
    euro = (CASES / "big5-euro.txt").read_bytes()
    assert decode(euro).damaged
    assert "價格為€100" in decode(euro, "big5").text


def test_the_example_in_a_message_works(cli, sample, tmp_path):
    train_part, test_part = re.search(
        r"such as (.*) to train on or (.*) to test on",
        cli("evaluate", train("mail", output=tmp_path / "m").path, sample).error(),
    ).groups()
    assert cli("train", train_part, "--test", test_part, "-o", tmp_path / "m", "--selector", "ig").status == 0


def test_links_and_mentions_can_be_stripped():
    assert {"路", "example"} <= set(train("posts.csv").terms)
    assert not {"路", "http", "example"} & set(train("posts.csv", strip="urls,mentions").terms)


@pytest.mark.parametrize("segmenter", ["fast", "jieba"])
def test_every_dictionary_entry_stays_whole(segmenter):
    model = train("symbols.csv", user_dict=CASES / "symbols-dictionary.txt", segmenter=segmenter)
    assert {"*st星河", "nova pad", "[捂脸]", "艾琳·索恩", "xk-ii", "抗原19-9"} <= set(model.terms)


def test_latin_entries_are_whole_and_match_whole_words(tmp_path):
    (tmp_path / "words.txt").write_text("machine learning\nOS\n云计算 5 n\nGPU eng\n", encoding="utf-8")
    texts = ["machine learning的cost和OS", "A股、T恤和B超"]
    model = textfs.train(texts, ["a", "b"], user_dict=tmp_path / "words.txt", features="words", **QUICK)
    assert dict(model.text.user_words) == {"machine learning": None, "os": None, "云计算": 5, "gpu": None}
    assert set(model.terms) == {"machine learning", "cost", "os", "a股", "t恤", "b超"}


def test_with_segmented_text_every_token_is_a_term():
    tokens = {token for each in open_corpus(CASES / "numbers-for-words.csv") for token in each.content.split()}
    assert set(train("numbers-for-words.csv", segmenter="whitespace", features="words").terms) == tokens


def test_regional_spellings_are_simplified_and_simplified_text_is_unharmed():
    pytest.importorskip("opencc")
    texts = ["隨著，意味著，衞生", "显著，著名，怎么样"]
    model = textfs.train(texts, ["a", "b"], simplify=True, stopwords="none", features="words", **QUICK)
    assert set(model.terms) == {"随着", "意味着", "卫生", "显著", "著名", "怎么样"}


def test_a_sheet_that_is_still_empty_is_passed_over(rows, tmp_path):
    header = [("text", "label")]
    assert classes(write_book(tmp_path / "a.xlsx", {"1月": header, "2月": header + rows})) == EVEN


def test_a_missing_extra_is_named_and_costs_only_its_files(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "docx", None)
    with pytest.raises(CorpusError, match='"documents" extra'):
        list(open_corpus(CASES / "word-files"))
    for name in ("word-files", "pages"):
        shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)
    assert len(list(corpus := open_corpus(tmp_path))) == 36
    assert ['"documents" extra' in each.reason for each in corpus.skipped] == [True] * 9


def test_a_later_batch_without_the_label_column_is_asked_about(rows, tmp_path):
    later = write_table(tmp_path / "train_2.csv", [("id", "text"), *enumerate(text for text, _ in rows[:9])])
    with pytest.raises(CorpusError, match="--label-column"):
        open_corpus([CASES / "two-batches" / "train.csv", later])
