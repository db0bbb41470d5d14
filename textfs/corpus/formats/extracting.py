"""The text of web pages, Word files and PDFs."""

import io
import re
import zipfile

from textfs.corpus.decoding import decode
from textfs.corpus.document import Document
from textfs.corpus.formats.lines import repair
from textfs.corpus.sources.access import is_too_large, parsing, require_unpacked_size, too_large
from textfs.errors import CorpusError, LimitError, import_extra
from textfs.settings import MAX_PDF_PAGES, MAX_WORD_BYTES

PACKED_SUFFIXES = (".docx", ".pdf")
MARKUP = re.compile(r"</[A-Za-z][\w:-]*>|<(?:br|p|img|a|div|!--)[\s/>]|&(?:[a-z]{2,6}|#\d+|#x[\da-f]+);", re.I)

_PAGE_NAME = re.compile(r"\.[sx]?html?\Z", re.IGNORECASE)
_PAGE_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^<>]*>\s*)?<(?:!doctype\s+html|html[\s>])", re.IGNORECASE)
_HIDDEN = ["script", "style", "noscript", "template"]
_BLOCKS = "p,br,div,li,tr,td,th,dt,dd,h1,h2,h3,h4,h5,h6,title,section,article,blockquote,pre,header,footer,nav,option"


def file_document(name: str, content: bytes, encoding: str | None) -> Document:
    """Plain text stays bytes, for a worker to decode."""
    if name.lower().endswith(PACKED_SUFFIXES):
        text = repair(_pdf_text(name, content) if name.lower().endswith(".pdf") else _word_text(name, content))[0]
        if is_too_large(text):
            raise too_large(name)
        return Document(name, text)
    if _PAGE_NAME.search(name) or _PAGE_START.match(content):
        text, encoding, damaged = decode(content, encoding)
        return Document(name, html_text(text), None, encoding, damaged)
    return Document(name, content)


def html_text(markup: str) -> str:
    """What a reader sees, with a line for each block.

    >>> html_text("<style>p {}</style><p>很<b>好</b>&amp;快</p>").strip()
    '很好&快'
    """
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(_HIDDEN)
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return page.root.text() if page.root else ""


def _word_text(name: str, content: bytes) -> str:
    docx = import_extra("docx", "documents", f"Reading {name}")
    with parsing(name, "a Word file", "open it and save it again as docx"):
        require_unpacked_size(zipfile.ZipFile(io.BytesIO(content)), name, MAX_WORD_BYTES, "save its text alone")
        # Every paragraph and run, so also those in tables and tracked insertions. Older readers get a second copy.
        paragraphs = docx.Document(io.BytesIO(content)).element.xpath(
            './/w:p[not(ancestor::*[local-name()="Fallback"])]'
        )
        return "\n".join("".join(run.text for run in each.xpath("./w:r | ./*/w:r | ./*/*/w:r")) for each in paragraphs)


def _pdf_text(name: str, content: bytes) -> str:
    pdfium = import_extra("pypdfium2", "documents", f"Reading {name}")
    with parsing(name, "a PDF", "save it again without a password"), pdfium.PdfDocument(content) as pages:
        if len(pages) > MAX_PDF_PAGES:
            raise LimitError(f"{name} has over the limit of {MAX_PDF_PAGES:,} pages: split it.")
        text = "\n".join(page.get_textpage().get_text_range() for page in pages)
    if not text.strip():
        raise CorpusError(f"{name} has no text layer: run it through text recognition (OCR) first.")
    return text
