"""What the formats and their libraries allow, and a plain reading would get wrong."""

import io
import struct
import zipfile
import zlib

import openpyxl
import pytest

from textfs.corpus import open_corpus
from textfs.corpus.formats import parquet, workbook
from textfs.corpus.formats.extraction import html_text
from textfs.corpus.reader import read_inputs
from textfs.errors import LimitError
from textfs.settings import ReadSettings
from textfs.text.normalization import normalize


@pytest.mark.parametrize(
    ("encoding", "separator", "names"),
    [("gbk", "/", ["餐饮投诉", "物流问题"]), ("big5", "\\", ["申請成功案例", "營業許可問題"])],
)
def test_a_zip_with_raw_names_and_the_unicode_path_field(tmp_path, monkeypatch, encoding, separator, names):
    class Raw(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits & ~0x800  # newer Pythons flag every name as UTF-8

    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in names:
            member = Raw(f"{name}/1.txt")
            field = struct.pack("<BL", 1, zlib.crc32(member.filename.encode(encoding))) + member.filename.encode()
            member.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(member, "文")

    def as_on_the_system(member, *arguments, made=zipfile.ZipInfo.__init__):
        made(member, *arguments)
        member.filename = member.filename.replace(separator, "/")

    monkeypatch.setattr(zipfile.ZipInfo, "__init__", as_on_the_system)
    assert {each.label for each in open_corpus(tmp_path / "a.zip")} == set(names)


def test_a_sheet_is_as_wide_as_its_last_column(tmp_path, monkeypatch):
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"], sheet["AA1"], sheet["A100001"], sheet["AA100001"] = "text", "label", "米饭夹生", "餐饮"
    book.save(tmp_path / "a.xlsx")
    monkeypatch.setattr(workbook, "MAX_SHEET_CELLS", 27 * 100_001)
    assert [(each.content, each.label) for each in open_corpus(tmp_path / "a.xlsx")] == [("米饭夹生", "餐饮")]
    monkeypatch.setattr(workbook, "MAX_SHEET_CELLS", 27 * 100_001 - 1)
    with pytest.raises(LimitError, match="too many cells"):
        open_corpus(tmp_path / "a.xlsx")


def text_of(path, content):
    path.write_bytes(content)
    (document,) = read_inputs(path, ReadSettings(), lines=False, on_skip=pytest.fail)
    return document.content


def chinese_pdf(lines):
    characters = sorted(set("".join(lines)))
    codes = {each: f"{number:02X}" for number, each in enumerate(characters, 65)}
    shown = " T* ".join(f"<{''.join(map(codes.get, line))}> Tj" for line in lines)
    pairs = " ".join(f"<{code}> <{ord(each):04X}>" for each, code in codes.items())
    streams = [
        f"BT /F 12 Tf 20 TL 20 180 Td {shown} ET",
        f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
        f"{len(codes)} beginbfchar {pairs} endbfchar endcmap",
    ]
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 5 0 R/Resources<</Font<</F 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 6 0 R>>",
        *(f"<</Length {len(each)}>>stream\n{each}\nendstream" for each in streams),
    ]
    body = "".join(f"{number} 0 obj{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def test_a_pdf_gives_the_plain_text_without_wraps_or_radicals(tmp_path):
    pytest.importorskip("pypdfium2")
    content = chinese_pdf(["通知", "市⺠反映⻓途汽", "⻋站的⻝品问题", "很多"])
    assert normalize(text_of(tmp_path / "a.pdf", content)).split() == [
        "通知",
        "市民反映长途汽车站的食品问题很多",
    ]


def test_a_word_file_gives_what_word_shows(tmp_path):
    docx = pytest.importorskip("docx")

    def run(text, style=""):
        return f"<w:r>{style}<w:t>{text}</w:t></w:r>"

    paragraphs = [
        f"<w:r><w:ruby><w:rt>{run('wù')}</w:rt><w:rubyBase>{run('物')}</w:rubyBase></w:ruby></w:r>{run('流')}",
        f"<w:sdt><w:sdtContent><w:hyperlink>{run('链接')}</w:hyperlink></w:sdtContent></w:sdt>",
        f"<w:moveFrom>{run('移动')}</w:moveFrom>{run('已经')}<w:moveTo>{run('移动')}</w:moveTo>",
        f"{run('正')}<w:r><w:pict><w:txbxContent><w:p>{run('框')}</w:p></w:txbxContent></w:pict></w:r>{run('文')}",
        run("隐藏", "<w:rPr><w:vanish/></w:rPr>"),
    ]
    document, out = docx.Document(), io.BytesIO()
    for each in paragraphs:
        document.element.body.append(docx.oxml.parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{each}</w:p>"))
    document.save(out)
    assert text_of(tmp_path / "a.docx", out.getvalue()).split() == ["物流", "链接", "已经移动", "正文", "框"]


def test_a_page_gives_what_a_reader_sees():
    page = (
        "<p><ruby>物<rp>(</rp><rt>wù</rt><rp>)</rp></ruby>流</p><iframe><a href='x'>no frames</a></iframe>"
        "<textarea><div class='later'>模板</div></textarea><textarea>留言</textarea><b hidden><i hidden>藏</i></b>完"
    )
    assert html_text(page).split() == ["物流", "留言", "完"]


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_parquet_dictionary_counts_at_the_size_that_it_expands_to(tmp_path, is_nested):
    arrow, files = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    texts = arrow.DictionaryArray.from_arrays([0] * 1200, ["x" * 2**20])
    texts = arrow.ListArray.from_arrays(list(range(1201)), texts) if is_nested else texts
    files.write_table(
        arrow.table({"text": texts, "label": ["a", "b"] * 600}), tmp_path / "a.parquet", store_schema=False
    )
    with pytest.raises(LimitError, match="row group"):
        open_corpus(tmp_path / "a.parquet")


def test_long_parquet_values_are_read_a_few_at_a_time(tmp_path, monkeypatch):
    arrow, files = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    files.write_table(arrow.table({"text": ["x" * 500] * 10, "label": ["a", "b"] * 5}), tmp_path / "a.parquet")
    sizes, batches = set(), files.ParquetFile.iter_batches
    monkeypatch.setattr(files.ParquetFile, "iter_batches", lambda file, size: sizes.add(size) or batches(file, size))
    monkeypatch.setattr(parquet, "MAX_DOCUMENT_BYTES", 1500)
    assert [each.label for each in open_corpus(tmp_path / "a.parquet")] == ["a", "b"] * 5
    assert sizes == {3}
