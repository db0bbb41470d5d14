"""Telling documents from the other things that folders collect."""

import re

from textfs.runtime.compression import compression_of

MAGIC_BYTES = 16

_SYSTEM_NAMES = frozenset(
    {"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "__pycache__", "@eadir", "$recycle.bin"}
    | {"system volume information", "lost+found"}
)
_BINARY_SUFFIX = re.compile(
    r"""\.(?: pdf|caj|ofd|rtf|epub|mobi | doc[xm]?|xls[xmb]?|ppt[xm]?|od[tsp]|wps|dps
            | png|jpe?g|gif|bmp|tiff?|webp|ico|heic|psd | mp[34]|m4a|wav|flac|ogg|avi|mov|mkv
            | zip|rar|7z|tgz|tar|iso|dmg | exe|dll|dylib|pyc|lnk|ttf|otf
            | npy|npz|pkl|pickle|joblib|parquet|feather|h5|sqlite3?|textfs )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
# A signature made of letters counts only with the bytes after it: "BMW" starts a text, not a bitmap.
_MAGIC = re.compile(
    rb"""%PDF-\d | \{\\rtf\d | PK(?:\x03\x04|\x05\x06) | \xd0\xcf\x11\xe0\xa1\xb1
       | \x89PNG\r\n | \xff\xd8\xff | GIF8[79]a.{0,8}[\0-\x08] | II\*\0 | MM\0\* | BM.{4}\0{4}
       | RIFF.{4}(?:WAVE|WEBP|AVI) | ID3[\x02-\x04]\0 | OggS\0 | fLaC\0 | \0\0..ftyp
       | \x1f\x8b\x08 | BZh\d1AY&SY | \xfd7zXZ\0 | 7z\xbc\xaf\x27\x1c | Rar!\x1a\x07 | \x28\xb5\x2f\xfd
       | \x7fELF | MZ.[\0\x01] | \xcf\xfa\xed\xfe | \0\0\0\x01Bud1 | \0\x05\x16\x07 | bplist00
       | SQLite\ format\ 3\0 | \x93NUMPY | \x89HDF\r\n | PAR1\x15 | \x80[\x02-\x05]""",
    re.VERBOSE | re.DOTALL,
)
_DOCUMENT_SUFFIX = re.compile(
    r"\.(?:pdf|caj|ofd|rtf|epub|mobi|doc[xm]?|xls[xmb]?|ppt[xm]?|od[tsp]|wps|dps)\Z|\.txt\Z", re.I
)


def is_document(name: str) -> bool:
    """Does the name promise something to read, unlike that of a picture or a program?"""
    return bool(_DOCUMENT_SUFFIX.search(name))


def is_litter(name: str) -> bool:
    """Is this a hidden, system, lock or backup file or folder?"""
    return name.startswith((".", "~$")) or name.lower().endswith(".txt~") or name.lower() in _SYSTEM_NAMES


def is_binary(name: str, head: bytes) -> bool:
    """Judge by a file's name and its first `MAGIC_BYTES`. A NUL proves nothing: real documents hold them."""
    return bool(_BINARY_SUFFIX.search(name[: len(name) - len(compression_of(name))]) or _MAGIC.match(head))
