from typing import Any

from textfs.corpus.reader import WORKBOOK_SUFFIXES as WORKBOOK_SUFFIXES
from textfs.corpus.reader import detect
from textfs.corpus.source import Source


# SHIM: call detect(Source(path, settings.encoding, name), settings)
def read_tables(file: Any, name: str, suffix: str, settings: Any) -> Any:
    return detect(Source(file._origin, settings.encoding, name), settings)
