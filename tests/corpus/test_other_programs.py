"""What mailers, Spark, WPS, Word and fastText save. The files in cases/saved are model-written."""

import base64
import gzip
import json
import mailbox
import shutil
import zipfile
from collections import Counter
from email.message import EmailMessage
from pathlib import Path
from urllib.parse import quote

import pytest

import textfs
from textfs.corpus import open_corpus, open_parts, read_inputs
from textfs.errors import CorpusError
from textfs.settings import ReadSettings

CASES = Path(__file__).with_name("cases") / "saved"
ROWS = sorted((each.content, each.label) for each in open_corpus(CASES / "plain.csv"))
LABELS = sorted({label for _, label in ROWS})
BODY = "包裹三天没动，朱镕路的驿站不接电话"  # 镕 is in GBK, but not in GB2312


def pairs(corpus):
    return sorted(
        (each.content if isinstance(each.content, str) else each.content.decode(), each.label) for each in corpus
    )


def read(path, **flags):
    return pairs(open_corpus(path, ReadSettings(**flags)))


def documents(path):
    return list(read_inputs(path, ReadSettings(), lines=False, on_skip=lambda _: None))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def texts_of(label):
    return [text for text, each in ROWS if each == label]


def json_lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


def mail(body=BODY, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.com", "投诉"
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize("name", ["partitioned", "spark-output", "wps.et"])
def test_the_clean_corpus_is_trained_on_and_classified(name):
    assert read(CASES / name) == ROWS
    assert sorted((each.content, each.row["label"]) for each in documents(CASES / name)) == ROWS


def test_folders_of_mail():
    found = read(CASES / "mail")
    assert len(found) == 12
    assert {(text.removeprefix("投诉\n"), label) for text, label in found} < set(ROWS)


@pytest.mark.parametrize("name", ["a.eml", "1700000000.M1P2.host"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "gbk"])
def test_mail_in_any_encoding(tmp_path, name, transfer, charset):
    content = bytes(mail(charset=charset, cte=transfer)).replace(b'"gbk"', b'"gb2312"')
    assert [each.content for each in documents(write(tmp_path / name, content))] == [f"投诉\n{BODY}"]


@pytest.mark.parametrize("subject", ["朱镕路", f"=?GB2312?B?{base64.b64encode('朱镕路'.encode('gbk')).decode()}?="])
def test_mail_whose_headers_are_wrong_about_it(tmp_path, subject):
    content = f"Subject: {subject}\r\nContent-Type: text/plain\r\nContent-Transfer-Encoding: base64\r\n\r\n{BODY}"
    assert documents(write(tmp_path / "001", content.encode("gbk")))[0].content.split() == ["朱镕路", BODY]


def test_mail_gives_its_body_once_and_no_attachment(tmp_path):
    message = mail("请用网页查看")
    message.add_alternative(f"<style>p {{}}</style><p>{BODY}</p>", subtype="html")
    message.add_attachment("附件", filename="a.txt")
    message.add_attachment(b"\x89PNG", "image", "png", disposition="inline")
    message.add_attachment("图片之后", disposition="inline")
    assert documents(write(tmp_path / "a.eml", bytes(message)))[0].content.split() == ["投诉", BODY, "图片之后"]


def test_a_text_that_only_looks_like_mail_stays_whole(tmp_path):
    content = "Received: 三个包裹\nSubject: 投诉\n都破了".encode()
    assert documents(write(tmp_path / "a.txt", content))[0].content == content


@pytest.mark.parametrize("name", ["{}.mbox", "{}/inbox.mbox"])
def test_a_mailbox_for_each_class(tmp_path, name):
    for label in LABELS:
        box = mailbox.mbox(write(tmp_path / name.format(label), ""))
        for text in texts_of(label):
            box.add(mail(text, cte="base64"))
        box.close()
    assert read(tmp_path) == [(f"投诉\n{text}", label) for text, label in ROWS]


@pytest.mark.parametrize(
    ("place", "flags"),
    [
        ("year=2024/label={}/part-0.jsonl", {}),
        ("label={}/year=2024/part-00000-1f.c000.json", {}),
        ("export/label={}/batch/part-00000", {}),
        ("year=2024/team={}/part-0.jsonl", {"label_column": "team"}),
        ("label={}/part-0.jsonl", {"text_column": "text"}),
    ],
)
def test_a_folder_is_a_column_at_any_depth(tmp_path, place, flags):
    for label in LABELS:
        write(tmp_path / place.format(quote(label)), json_lines(texts_of(label)))
    write(tmp_path / place.format("__HIVE_DEFAULT_PARTITION__"), json_lines(["没有类别"]))
    write(tmp_path / "_temporary" / "0" / place.format("x"), json_lines(["没有写完"]))
    assert read(tmp_path, **flags) == ROWS


def test_partitions_as_arrow_writes_them_and_as_a_shell_lists_them(tmp_path):
    arrow, files = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [(text, {"物流": "a/b=c", "网络": "test"}.get(label, label)) for text, label in ROWS]
    table = arrow.Table.from_pylist([{"text": text, "label": label} for text, label in rows])
    files.write_to_dataset(table, tmp_path, ["label"])
    assert read(tmp_path) == read(sorted(tmp_path.iterdir())) == read(sorted(tmp_path.glob("*/*"))) == rows


@pytest.mark.parametrize("place", ["split={part}/label={label}", "label={label}/split={part}"])
def test_a_partition_of_test_documents_is_not_trained_on(tmp_path, place):
    for label in LABELS:
        for part, texts in ("train", texts_of(label)[:9]), ("test", texts_of(label)[9:]):
            write(tmp_path / place.format(part=part, label=label) / "part-0.jsonl", json_lines(texts))
    train, test = map(pairs, open_parts(tmp_path, None, ReadSettings()))
    assert (len(train), sorted(train + test)) == (27, ROWS)


def test_partitions_of_documents_and_of_lines(tmp_path):
    for number, (text, label) in enumerate(ROWS):
        write(tmp_path / "files" / f"day={number % 2}" / f"team={quote(label)}" / f"{number}.txt", text)
    with pytest.raises(CorpusError, match="--label-column"):
        read(tmp_path / "files")
    assert read(tmp_path / "files", label_column="team") == ROWS
    for label in LABELS:
        write(tmp_path / "lines" / f"label={label}" / "part-00000-1f.c000.txt", "\n".join(texts_of(label)))
        write(tmp_path / "bare" / f"label={label}" / "part-00000-1f.c000.csv", "\n".join(texts_of(label)))
    with pytest.raises(CorpusError, match="--lines"):
        read(tmp_path / "lines")
    assert read(tmp_path / "lines", lines=True) == read(tmp_path / "bare") == ROWS


def test_a_partition_with_no_known_name_is_not_guessed_to_be_the_label(tmp_path):
    for label in LABELS:
        write(tmp_path / f"team={label}" / "part-0.jsonl", json_lines(texts_of(label)))
    with pytest.raises(CorpusError, match=r"'team'.*--label-column"):
        read(tmp_path)


def test_the_folders_above_a_corpus_are_no_columns(tmp_path):
    folder = shutil.copytree(CASES / "spark-output", tmp_path / "label=old" / "run=1")
    assert read(folder) == ROWS
    assert list(documents(folder)[0].row) == ["text", "label"]


def test_filtered_partitions_are_still_one_table(model_files, tmp_path):
    arrow, files = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    files.write_to_dataset(arrow.table({"text": ["球队赢得比赛"] * 2, "label": [1, 2]}), tmp_path / "in", ["label"])
    textfs.classify(model_files["nb"], tmp_path / "in", output=f"{tmp_path}/out/", jobs=1)
    kept = files.read_table(tmp_path / "out").to_pydict()
    assert (kept["label"], kept["predicted_label"]) == ([1, 2], ["体育"] * 2)


@pytest.mark.parametrize("name", ["part-0000{}", "part-r-0000{}.gz", "00000{}_0", "out-0000{}-of-00002"])
@pytest.mark.parametrize("format", ["json", "parquet"])
def test_parts_without_a_suffix(tmp_path, name, format):
    arrow, files = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    for number in range(2):
        records = [{"text": text, "label": label} for text, label in ROWS[number::2]]
        path = write(tmp_path / name.format(number), "\n".join(map(json.dumps, records)))
        if format == "parquet":
            files.write_table(arrow.Table.from_pylist(records), path)
        if path.suffix:
            write(path, gzip.compress(path.read_bytes()))
    assert read(tmp_path) == ROWS
    assert len(documents(tmp_path)) == 36


def test_a_list_of_words_is_no_class(tmp_path):
    corpus = open_corpus(CASES / "with-stopwords", ReadSettings(lines=True))
    assert pairs(corpus) == ROWS
    assert "Not used: stopwords.txt" in corpus.notes[0]
    assert read(sorted((CASES / "with-stopwords").iterdir()), lines=True) == ROWS
    assert ("的", "stopwords") in read(CASES / "with-stopwords", lines=True, classes=("物流", "stopwords"))
    for label in LABELS:
        write(tmp_path / f"{label}.csv", "\n".join(["text", *texts_of(label)]))
    write(tmp_path / "哈工大停用词表.csv", "的\n了\n")
    assert read(tmp_path) == ROWS


def test_an_old_workbook_of_wps(tmp_path):
    sheet = (book := pytest.importorskip("xlwt").Workbook()).add_sheet("a")
    for number, row in enumerate([("text", "label"), *ROWS]):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    book.save(tmp_path / "a.et")
    assert read(tmp_path / "a.et") == ROWS


@pytest.mark.parametrize("name", ["a.docx", "a.docm", "a.wps"])
def test_a_word_file_with_a_picture_that_points_at_nothing(tmp_path, name):
    pytest.importorskip("docx")
    assert documents(shutil.copy(CASES / "null-picture.docx", tmp_path / name))[0].content == "米饭夹生，餐厅不肯退菜"


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    "line", ["__label__{1},{0}", "__label__{1}，{0}", "__label__{1}, {0}", "__label__{1} ,{0}", "{0},__label__{1}"]
)
def test_fasttext_with_a_comma(tmp_path, name, line):
    rows = [(text.replace("，", ", "), label) for text, label in ROWS]
    assert read(write(tmp_path / name, "\n".join(line.format(*row) for row in rows))) == rows


def test_fasttext_with_commas_between_labels(tmp_path):
    path = write(tmp_path / "a.txt", "__label__甲,__label__乙,米饭 夹生\n__label__乙,包裹 没动")
    assert [(each.content, each.labels) for each in open_corpus(path)] == [
        ("米饭 夹生", ["乙", "甲"]),
        ("包裹 没动", ["乙"]),
    ]
    write(path, "__label__甲,乙 米饭 夹生\n__label__丙 包裹 没动")
    assert read(path) == [("包裹 没动", "丙"), ("米饭 夹生", "甲,乙")]


def test_names_in_a_zip_that_a_disk_would_refuse(tmp_path):
    labels = dict(zip(LABELS, ["问:答?", "问*答?", "长" * 100], strict=True))
    names = ["题" * 200 + "{}.txt", '"{}"<|>.txt', "{}.", "aux.{}.txt"]
    members = {f"{labels[label]}/{names[number % 4].format(number)}": text for number, (text, label) in enumerate(ROWS)}
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    corpus = open_corpus(tmp_path / "a.zip")
    assert pairs(corpus) == [(text, labels[label]) for text, label in ROWS]
    assert {each.id.replace("\\", "/").partition("a.zip/")[2] for each in corpus} == set(members)


@pytest.mark.parametrize("total", ["Total\t36", "合计：\t共36条", "1,036\t总计"])
@pytest.mark.parametrize("header", ["", "text\tlabel\n"])
def test_a_row_of_totals_is_no_document(tmp_path, header, total):
    corpus = open_corpus(write(tmp_path / "a.tsv", header + "".join(f"{a}\t{b}\n" for a, b in ROWS) + total))
    assert pairs(corpus) == ROWS
    assert [each.reason for each in corpus.skipped] == ["a total"]


def test_total_may_be_a_class(tmp_path):
    rows = [("12.00", "total"), ("30.50", "total"), ("米饭", "item")]
    assert read(write(tmp_path / "a.csv", "text,label\n" + "\n".join(map(",".join, rows)))) == rows


def test_missing_values_and_wide_digits_make_no_classes(tmp_path):
    cells = ["1", "１", "0", "NaN", "NULL", "\\N", "<NA>", "NA"]
    path = write(
        tmp_path / "a.csv", "text,label\n" + "\n".join(f"{a},{b}" for (a, _), b in zip(ROWS, cells, strict=False))
    )
    assert Counter(label for _, label in read(path)) == {"1": 2, "0": 1, "NA": 1}
