"""The text of web pages, mail, Word files and PDFs."""

import io
import re
import zipfile
from itertools import zip_longest
from typing import Any

from textfs.corpus.document import Document
from textfs.corpus.formats.lines import repair
from textfs.corpus.source import Source, decode, is_too_large, parsing, require_unpacked_size, too_large
from textfs.errors import CorpusError, LimitError, import_extra
from textfs.settings import MAX_PDF_PAGES, MAX_WORD_BYTES

MARKUP = re.compile(r"</[A-Za-z][\w:-]*>|<(?:br|p|img|a|div|!--)[\s/>]|&(?:[a-z]{2,6}|#\d+|#x[\da-f]+);", re.I)

_PAGE_NAME = re.compile(r"\.[sx]?html?\Z", re.IGNORECASE)
_PAGE_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^<>]*>\s*)?<(?:!doctype\s+html|html[\s>])", re.IGNORECASE)
# Headers, up to one that only a program writes. A text may well start with "Subject:".
_MAIL_START = re.compile(
    rb"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+)+?(?:mime-version|message-id|received|content-type):", re.I
)
# Mailers say GB2312, and write any character of GBK.
_NARROW_CHARSET = re.compile(r"=\?gb(?:2312|k)\?", re.I)
_CODE = ["script", "style", "noscript", "template"]
_HIDDEN = [*_CODE, "iframe", "noembed", "noframes", "rt", "rp"]
_BLOCKS = "p,br,div,li,tr,td,th,dt,dd,h1,h2,h3,h4,h5,h6,title,section,article,blockquote,pre,header,footer,nav,option"
_WORD_BODY = re.compile(r"word[/\\]document\d*\.xml", re.IGNORECASE)
_UNSEEN = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false')] | ancestor::w:rt | ancestor::w:moveFrom | ancestor::w:del"
# Fonts give one glyph to a radical and to its ideograph. NFKC undoes that only for the Kangxi radicals.
_RADICALS = str.maketrans(
    "⺁⺆⺇⺈⺊⺌⺍⺎⺐⺒⺓⺗⺜⺝⺞⺠⺧⺩⺪⺫⺬⺮⺶⺷⺻⺼⺽⻁⻄⻅⻆⻇⻉⻊⻋⻏⻑⻓⻔⻕⻗⻘⻙⻚⻛⻜⻝⻡⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲",
    "厂冂几刀卜小小尢尢巳幺心日月歺民牛王疋目示竹羊羊聿肉臼虎西见角角贝足车邑長长门阜雨青韦页风飞食首马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀",
    "\x02\ufffe",  # PDFium's marks for a hyphen that ends a line
)
_WIDE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


def file_document(source: Source, encoding: str | None) -> Document:
    """A whole file as one document. Plain text stays bytes, for a worker to decode."""
    if source.suffix in EXTRACTORS:
        text, _ = repair(EXTRACTORS[source.suffix](source.name, source.content(is_text=False)))
        if is_too_large(text):
            raise too_large(source.name)
        return Document(source.name, text)
    content = source.content()
    is_mail = source.suffix == ".eml" or _MAIL_START.match(content)
    if is_mail or _PAGE_NAME.search(source.suffix) or _PAGE_START.match(content):
        text, encoding, damaged = decode(content, encoding)
        text = mail_text(source.name, text) if is_mail else html_text(text)
        return Document(source.name, text, None, encoding, damaged)
    return Document(source.name, content)


def html_text(markup: str, keeps_hidden: bool = False) -> str:
    """What a reader sees, with a line for each block. Models before format 3 also count the hidden elements.

    >>> html_text("<style>p {}</style><p>很<b>好</b>&amp;快</p>").strip()
    '很好&快'
    """
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(_CODE if keeps_hidden else _HIDDEN)
    # Pages keep markup for later in a textarea. Inner nodes go first, since a removed node takes its own along.
    for node in [] if keeps_hidden else reversed(page.css("textarea,[hidden]")):
        if node.tag != "textarea" or MARKUP.search(node.text()):
            node.decompose()
    for block in page.css(_BLOCKS if keeps_hidden else f"{_BLOCKS},textarea"):
        block.insert_before("\n")
        block.insert_after("\n")
    return page.root.text() if page.root else ""


def mail_text(name: str, mail: str) -> str:
    """The subject and the body, without attachments."""
    from email import message_from_string, policy  # slow to import

    with parsing(name, "mail", "save its text alone"):
        message = message_from_string(_NARROW_CHARSET.sub("=?gb18030?", mail), policy=policy.default)
        return repair(f"{message.get('subject', '')}\n{_body(message)}".strip())[0]


def _body(part: Any) -> str:
    content, kind = part.get_payload(), part.get_content_type()
    if part.is_attachment():
        return ""
    if part.is_multipart():
        texts = list(filter(str.strip, map(_body, content)))
        return "\n".join(texts[-1:] if kind == "multipart/alternative" else texts)
    if content.isascii():  # any other was decoded with its file, whatever its headers say
        content = part.get_payload(decode=True)
        try:
            content = content.decode(part.get_content_charset("ascii"))
        except (LookupError, ValueError):
            content = decode(content).text
    return html_text(content) if kind == "text/html" else content if kind == "text/plain" else ""


def _word_text(name: str, content: bytes) -> str:
    docx = import_extra("docx", "documents", f"Reading {name}")
    with parsing(name, "a Word file", "open it and save it again as docx"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        require_unpacked_size(archive, name, MAX_WORD_BYTES, "save its text alone")
        # Only the part with the text: opening the whole file fails at any link that points at nothing.
        body = docx.oxml.parse_xml(archive.read(min(filter(_WORD_BODY.fullmatch, archive.namelist()))))
        # Every paragraph and run, so also those in tables and tracked insertions. Older readers get a second copy.
        paragraphs = body.xpath('.//w:p[not(ancestor::*[local-name()="Fallback"])]')
        return "\n".join(map(_paragraph_text, paragraphs))


def _paragraph_text(paragraph: Any) -> str:
    """Its runs at any depth, but for those of a text box inside it, which has paragraphs of its own."""
    runs = paragraph.xpath(f".//w:r[not({_UNSEEN})]")
    return "".join(run.text for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph)


def _pdf_text(name: str, content: bytes) -> str:
    pdfium = import_extra("pypdfium2", "documents", f"Reading {name}")
    with parsing(name, "a PDF", "save it again without a password"), pdfium.PdfDocument(content) as pages:
        if len(pages) > MAX_PDF_PAGES:
            raise LimitError(f"{name} has over the limit of {MAX_PDF_PAGES:,} pages: split it.")
        text = "\n".join(page.get_textpage().get_text_range() for page in pages)
    if not text.strip():
        raise CorpusError(f"{name} has no text layer: run it through text recognition (OCR) first.")
    # NFKC makes the radical ⼾ the traditional 戶, which is wrong in a text that has no other traditional form.
    return _unwrapped(
        text.translate(_RADICALS).replace("⼾", "戶" if re.search("[這個們為對時會來說]", text) else "户")
    )


def _unwrapped(text: str) -> str:
    """Chinese wraps anywhere, so a full line runs on into the next. A short one is a heading or ends a paragraph."""
    lines = [line.strip() for line in text.splitlines()]
    widths = [len(line.encode("gb18030", "replace")) for line in lines]
    full = 0.7 * sorted(widths)[len(widths) * 3 // 4]
    return "".join(
        line if width >= full and after and _WIDE.search(line[-1:] + after[0]) else f"{line}\n"
        for line, width, after in zip_longest(lines, widths, lines[1:])
    )


EXTRACTORS = {".docx": _word_text, ".docm": _word_text, ".wps": _word_text, ".pdf": _pdf_text}
"""For each binary format of one document, the function that makes its text of its name and bytes."""
