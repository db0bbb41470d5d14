"""Files to documents. Importing this loads neither chardet nor openpyxl."""

from textfs.corpus.decoding import Decoded, decode
from textfs.corpus.document import Document, Skipped
from textfs.corpus.formats.lines import read_lines
from textfs.corpus.labelled import Corpus
from textfs.corpus.opening import open_corpus
from textfs.corpus.sources.inputs import read_inputs
from textfs.corpus.sources.splits import find_split

__all__ = [
    "Corpus",
    "Decoded",
    "Document",
    "Skipped",
    "decode",
    "find_split",
    "open_corpus",
    "read_inputs",
    "read_lines",
]
