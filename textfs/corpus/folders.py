"""The files of a folder. A zip archive stands for the folder that it unpacks to."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from textfs.corpus.document import OnSkip, Skipped
from textfs.corpus.source import (
    STAND_INS,
    UNPACKED,
    find_encoding,
    parsing,
    readable_name,
    reading,
    require_unpacked_size,
)
from textfs.errors import CorpusError, LimitError
from textfs.settings import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES

BROKEN_LINK = "broken link or special file"
NO_ACCESS = "cannot be read"

_LITTER = re.compile(
    r"""\..* | ~\$.* | .*\.txt~ | (?:eh)?thumbs\.db | desktop\.ini | icon\r | __macosx | __pycache__ | @eadir
      | \$recycle\.bin | system\ volume\ information | lost\+found
      | _success | _temporary | _(?:common_|spark_)?metadata | _(?:started|committed)_\d+""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ABOUT = re.compile(r"readme|licen[cs]e|说明", re.IGNORECASE)
_UTF8_NAME = 0x800
_LONGEST_NAME = 150  # bytes
_NOT_ON_WINDOWS = re.compile(r'[\0-\x1f<>:"|?*]|[. ]\Z|\A(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|\Z)', re.IGNORECASE)
_NAME_PARTS = re.compile(r"(\.?[\w =-]{0,20})(.*?)((?:\.\w{1,8}){0,2})\Z", re.DOTALL)


def is_litter(name: str) -> bool:
    """Is this a hidden, system, lock or backup file or folder?"""
    return bool(_LITTER.fullmatch(name))


def is_about(path: Path) -> bool:
    return bool(_ABOUT.fullmatch(path.stem))


def list_folder(folder: Path, on_skip: OnSkip = lambda _: None) -> Iterator[tuple[Path, bool]]:
    """The files and folders directly inside, without litter, each with whether it is a folder."""
    with reading(folder), os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in entries:
        path, is_usable = folder / entry.name, False
        with suppress(OSError):
            is_usable = entry.is_file() or entry.is_dir()
        if is_litter(entry.name):
            on_skip(Skipped(readable_name(path), "hidden or system file"))
        elif is_usable:
            yield path, entry.is_dir()
        else:
            on_skip(Skipped(readable_name(path), BROKEN_LINK))


def walk(folder: Path, on_skip: OnSkip = lambda _: None) -> Iterator[Path]:
    """Every file below `folder`, in name order. Links are followed, but not to a folder twice or to one above."""
    visited = set(folder.resolve().parents)
    waiting = [(folder, True)]
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            yield path
        elif path.resolve() in visited:
            on_skip(Skipped(readable_name(path), "link to a folder already read"))
        else:
            visited.add(path.resolve())
            try:
                waiting += reversed(list(list_folder(path, on_skip)))
            except CorpusError:
                if path == folder:
                    raise
                on_skip(Skipped(readable_name(path), NO_ACCESS))


def unpacked(path: Path) -> Path:
    """The path itself, or for an archive, a temporary folder that lasts as long as the process."""
    with reading(path):
        if path.suffix.lower() != ".zip" or path.is_dir():
            return path
        facts = path.stat()
        return _unpack(path, facts.st_ino, facts.st_mtime_ns, facts.st_size)


def _storable(name: str) -> str:
    """A name that every disk takes. `readable_name` gives the true one back."""
    if len(name.encode()) <= _LONGEST_NAME and not _NOT_ON_WINDOWS.search(name):
        return name
    start, middle, suffixes = _NAME_PARTS.split(name, maxsplit=1)[1:4]
    mark = f"~{hashlib.sha256(middle.encode()).hexdigest()[:16]}"
    STAND_INS[mark] = middle
    return start + mark + suffixes


@cache
def _unpack(path: Path, *version: int) -> Path:
    name, remedy = readable_name(path), "unpack it, and give the folder"
    with path.open("rb") as file, parsing(name, "a zip archive", remedy):
        archive = zipfile.ZipFile(file)
        require_unpacked_size(archive, name, MAX_ARCHIVE_BYTES, remedy)
        members = archive.infolist()
        if len(members) > MAX_ARCHIVE_FILES:
            raise LimitError(f"{name} has over the limit of {MAX_ARCHIVE_FILES:,} files: {remedy}.")
        root = Path(tempfile.mkdtemp(prefix="textfs-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
        UNPACKED[str(root)] = name
        # `filename` may already be decoded, and on Windows has a slash for the 0x5C that ends some Big5 characters.
        raw = {each: each.orig_filename.encode("cp437") for each in members if not each.flag_bits & _UTF8_NAME}
        _, codec = find_encoding(b"\n".join(raw.values()))
        for member in members:
            steps = re.split(r"[/\\]", raw[member].decode(codec, "replace") if member in raw else member.filename)
            if not steps[-1]:  # a folder
                continue
            target = root.joinpath(*(_storable(step) for step in steps if step.strip(".")))
            target.parent.mkdir(parents=True, exist_ok=True)
            while target.exists():  # names can repeat, or differ only in case
                target = target.with_stem(f"{target.stem}_")
            with archive.open(member) as packed, target.open("xb") as copy:
                shutil.copyfileobj(packed, copy)
    inside = dict(list_folder(root))
    return next(iter(inside)) if list(inside.values()) == [True] else root
