"""A zip archive stands for the folder that it unpacks to."""

import atexit
import re
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from textfs.corpus.decoding import decode, detect_encoding
from textfs.corpus.sources.access import UNPACKED, parsing, readable_name, reading, require_unpacked_size
from textfs.corpus.sources.litter import is_litter
from textfs.errors import LimitError
from textfs.settings import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES

_UTF8_NAME = 0x800


def unpacked(path: Path) -> Path:
    """The path itself, or for an archive, a temporary folder that lasts as long as the process."""
    if path.suffix.lower() != ".zip":
        return path
    with reading(path):
        facts = path.stat()
        return path if path.is_dir() else _unpack(path, facts.st_ino, facts.st_mtime_ns, facts.st_size)


@cache
def _unpack(path: Path, *version: int) -> Path:
    name = readable_name(path)
    with path.open("rb") as file, parsing(name, "a zip archive", "unpack it, and give the folder"):
        archive = zipfile.ZipFile(file)
        require_unpacked_size(archive, name, MAX_ARCHIVE_BYTES, "unpack it, and give the folder")
        members = [member for member in archive.infolist() if not member.orig_filename.endswith("/")]
        if len(members) > MAX_ARCHIVE_FILES:
            raise LimitError(
                f"{name} has over the limit of {MAX_ARCHIVE_FILES:,} files: unpack it, and give the folder."
            )
        root = Path(tempfile.mkdtemp(prefix="textfs-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
        UNPACKED[str(root)] = name
        # `filename` may already be decoded, and on Windows has a slash for the 0x5C that ends some Big5 characters.
        raw = {each: each.orig_filename.encode("cp437") for each in members if not each.flag_bits & _UTF8_NAME}
        encoding = detect_encoding(b"\n".join(raw.values())) if raw else None
        for member in members:
            inner = decode(raw[member], encoding).text if member in raw else member.filename
            if inner.endswith("\\"):
                continue
            target = root.joinpath(*(part.replace(":", "_") for part in re.split(r"[/\\]", inner) if part != ".."))
            target.parent.mkdir(parents=True, exist_ok=True)
            while target.exists():  # names can repeat, or differ only in case
                target = target.with_stem(f"{target.stem}_")
            with archive.open(member) as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
    inside = [each for each in root.iterdir() if not is_litter(each.name)]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else root
