from textfs.corpus.formats.extraction import MARKUP as MARKUP
from textfs.corpus.formats.extraction import html_text as html_text
