"""The bytes of a file or a pipe and their encoding, with failures that name the cause and the remedy."""

import codecs
import io
import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZipFile

from textfs.errors import CorpusError, LimitError, TextfsError
from textfs.runtime.compression import compression_of, decompressor, format_suffix, plain_path
from textfs.settings import MAX_DOCUMENT_BYTES, MAX_WORKBOOK_BYTES

MAX_EXPANSION = 200
MAX_EXPANDED_BYTES = 2**26
STREAM_NAME = "-"
UNPACKED: dict[str, str] = {}
"""For each temporary folder, the archive that it holds, which is what users know its files by."""
STAND_INS: dict[str, str] = {}
"""For each mark in the name of an unpacked file, the part of its name in the archive that a disk may refuse."""

_STAND_IN = re.compile(r"~[0-9a-f]{16}")
# As Hadoop, Spark, Hive and Beam name the parts of a table.
_PART_NAME = re.compile(r"(?:part|data|shard)[-_](?:[mr]-)?\d[\w-]*(?:\.c\d+)?|\d{6}_\d\w*|[\w-]*-\d{5}-of-\d{5}")
_BLOCK_BYTES = 2**16
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_BINARY_SUFFIX = re.compile(
    r"""\.(?: pdf|caj|ofd|rtf|epub|mobi | doc[xm]?|xls[xmb]?|ppt[xm]?|od[tsp]|wps|ett?|dps
            | png|jpe?g|gif|bmp|tiff?|webp|ico|heic|psd | mp[34]|m4a|wav|flac|ogg|avi|mov|mkv
            | zip|rar|7z|tgz|tar|iso|dmg | exe|dll|dylib|pyc|lnk|ttf|otf
            | npy|npz|pkl|pickle|joblib|parquet|feather|h5|sqlite3?|textfs )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
# A signature made of letters counts only with the bytes after it: "BMW" starts a text, not a bitmap.
# A group is named after the suffix of a format that a pipe may hold.
_SIGNATURE = re.compile(
    rb"""(?P<gz>\x1f\x8b\x08) | (?P<bz2>BZh\d1AY&SY) | (?P<xz>\xfd7zXZ\0) | (?P<zst>\x28\xb5\x2f\xfd)
       | (?P<parquet>PAR1\x15) | (?P<xlsx>PK\x03\x04) | (?P<xls>\xd0\xcf\x11\xe0\xa1\xb1)
       | %PDF-\d | \{\\rtf\d | PK\x05\x06 | 7z\xbc\xaf\x27\x1c | Rar!\x1a\x07
       | \x89PNG\r\n | \xff\xd8\xff | GIF8[79]a.{0,8}[\0-\x08] | II\*\0 | MM\0\* | BM.{4}\0{4}
       | RIFF.{4}(?:WAVE|WEBP|AVI) | ID3[\x02-\x04]\0 | OggS\0 | fLaC\0 | \0\0..ftyp
       | \x7fELF | MZ.[\0\x01] | \xcf\xfa\xed\xfe | \0\0\0\x01Bud1 | \0\x05\x16\x07 | bplist00
       | SQLite\ format\ 3\0 | \x93NUMPY | \x89HDF\r\n | \x80[\x02-\x05]""",
    re.VERBOSE | re.DOTALL,
)

_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "big5")
_DEFAULT = "gb18030"
ASCII = bytes(range(128))

# Shown whole files, chardet misjudges a few in a thousand of Fudan's.
# Only bytes outside ASCII tell the candidates apart. Sixty characters settle it; more cost time and meet more damage.
EVIDENCE_BYTES = 128
# GB18030 and Big5 characters may end in an ASCII digit or letter.
_RUN = re.compile(rb"(?:[\x80-\xff]++[\x30-\x7e]?)++")
_REPEATED_PAIR = re.compile(rb"([\x80-\xff]{2})\1++")
_UTF8_CHARACTER = re.compile(rb"[\xe1-\xec\xee\xef][\x80-\xbf]{2}")
# Big5 is valid GB18030, but comes out full of private characters.
GARBLED = re.compile("(?:[^\ue000-\uf8ff]{0,12}[\ue000-\uf8ff]){8}")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class AccessError(CorpusError):
    """The system will not give us the file."""


class NotTextError(CorpusError):
    """A binary file was to be read as text."""


class CutShortError(CorpusError):
    """All that came before it has been given."""


class Source:
    """A file or a pipe that can be read from its start again and again, one reading after another.

    A pipe's bytes are remembered for as long as `is_read_again`. The writer of one that `is_live` may await our
    answer to a line. `codec` is None until the text has shown its encoding. The name of one that `is_unnamed` may
    not tell its format.
    """

    def __init__(
        self, origin: Path | BinaryIO, encoding: str | None = None, name: str | None = None, *, may_wait: bool = True
    ) -> None:
        self.name = name or source_name(origin)
        self.suffix, self._compression = format_suffix(self.name), compression_of(self.name)
        self.codec: str | None
        self.encoding, self.codec = find_encoding(b"", encoding) if encoding else ("utf-8", None)
        self._origin: Any = origin
        self.is_file = isinstance(origin, Path) and os.path.isfile(origin)  # noqa: PTH113 (Path.is_file can raise)
        self.is_live = not (may_wait or self.is_file or _is_regular(origin))
        self.is_read_again = True
        self._pipe, self._seen = _opened_blocks(origin, self.name), bytearray()
        self._damage: dict[int | None, Exception] = {}  # by the place at which its compressed stream starts
        self.is_stream = bool(self._compression) or not self.is_file
        if not self.is_file:
            self._compression = self._compression or compression_of(f"pipe{self._signed_suffix()}")
        elif self._compression:
            # A checksum comes after the bytes that it covers, so damage is sought before any of them is used.
            with suppress(CutShortError):
                deque(self.blocks(), maxlen=0)
        self.is_unnamed = self.is_stream or is_part(self.name)
        if self.is_unnamed:
            self.suffix = self.suffix or self._signed_suffix()

    def blocks(self) -> Iterator[bytes]:
        """Each as soon as it arrives."""
        return self._unpacked_blocks() if self._compression else self._stored_blocks()

    def text_blocks(self) -> Iterator[bytes]:
        blocks = self.blocks()
        first = next(blocks, b"")
        if is_binary(self.name, first):
            raise NotTextError(f"{self.name} is not a text file: unpack it, or save it as plain text, CSV or xlsx.")
        yield first
        yield from blocks

    def head(self) -> bytes:
        """The start, with a line's end or a signature. That must do, since a pipe's writer may await our answer."""
        head = b""
        with suppress(CutShortError):  # the next reading meets it again
            for block in self.blocks():
                head += block
                if re.search(b"[\r\n]", block) or len(head) >= _BLOCK_BYTES or _SIGNATURE.match(head):
                    break
        return head

    def content(self, *, is_text: bool = True) -> bytes:
        """All of it, as one document."""
        content = _joined(self.text_blocks() if is_text else self.blocks(), MAX_DOCUMENT_BYTES)
        if len(content) > MAX_DOCUMENT_BYTES:
            raise too_large(self.name, "Split it; if each line is a document, add --lines or --text-column.")
        return content

    def seekable(self) -> BinaryIO:
        """For the formats that are read from their end."""
        if self.is_stream:
            return io.BytesIO(self._fit_for_memory(_joined(self.blocks(), MAX_WORKBOOK_BYTES)))
        with reading(self.name):
            return self._origin.open("rb")

    def _fit_for_memory(self, content: Any) -> Any:
        if len(content) > MAX_WORKBOOK_BYTES:
            raise LimitError(
                f"{self.name} is over the limit of {MAX_WORKBOOK_BYTES >> 20:,} MB: give it as a plain file."
            )
        return content

    def _signed_suffix(self) -> str:
        match = _SIGNATURE.match(self.head())
        return f".{match.lastgroup}" if match and match.lastgroup else ""

    def _stored_blocks(self) -> Iterator[bytes]:
        if self.is_file:
            yield from _opened_blocks(self._origin, self.name)
            return
        for start in range(0, len(self._seen), _BLOCK_BYTES):
            yield bytes(self._seen[start : start + _BLOCK_BYTES])
        for block in self._pipe:
            if self.is_read_again:
                self._seen += block
            if self.is_live:
                self._fit_for_memory(self._seen)
            yield block

    def _unpacked_blocks(self) -> Iterator[bytes]:
        """The blocks of one compressed stream after another."""
        stream: Any = None
        start, taken, given = None, 0, 0
        for data in self._stored_blocks():
            taken += len(data)
            while stream or data.strip(b"\0"):  # zeros may follow a stream
                if stream is None:
                    data = data.lstrip(b"\0")
                    stream, start = decompressor(self._compression), taken - len(data)
                if start in self._damage:
                    left_out = f"its rows from byte {start:,} on" if start else "its rows"
                    raise self._cut(f"is damaged ({self._damage[start]}), so {left_out} are not read")
                try:
                    block = stream.decompress(data, _BLOCK_BYTES)
                except Exception as error:  # each library has its own
                    self._damage[start] = error
                    raise self._cut(f"is damaged ({error}), and the rows read from it may be garbled") from None
                given += len(block)
                if given > MAX_EXPANSION * taken + MAX_EXPANDED_BYTES:
                    raise LimitError(
                        f"{self.name} unpacks to over the limit of {MAX_EXPANSION} times its size: "
                        "if that is right, unpack it first."
                    )
                if block:
                    yield block
                if stream.eof:
                    stream, data = None, stream.unused_data
                elif block:
                    data = getattr(stream, "unconsumed_tail", b"")  # only zlib hands back what it has not yet used
                else:
                    break
        if stream or start is None:
            raise self._cut("is cut short, so only its whole rows are read")

    def _cut(self, cause: str) -> CutShortError:
        return CutShortError(f"{self.name} {cause}: copy or download it again.")


def _opened_blocks(origin: Any, name: str) -> Iterator[bytes]:
    with reading(name), origin.open("rb") if isinstance(origin, Path) else nullcontext(origin) as file:
        yield from iter(partial(getattr(file, "read1", file.read), _BLOCK_BYTES), b"")


def _is_regular(file: Any) -> bool:
    """Whether an open file is one on disk. On Windows, even a pipe claims to be seekable."""
    with suppress(OSError, AttributeError):
        return stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    return False


def _joined(blocks: Iterable[bytes], limit: int) -> bytes:
    """It stops once it is past the limit."""
    content = io.BytesIO()
    for block in blocks:
        content.write(block)
        if content.tell() > limit:
            break
    return content.getvalue()


def source_name(origin: Path | BinaryIO) -> str:
    return readable_name(origin) if isinstance(origin, Path) else STREAM_NAME


def readable_name(path: Path | str) -> str:
    """A path as text. Unpacking a Windows archive elsewhere often leaves names in GBK."""
    name = _STAND_IN.sub(lambda mark: STAND_INS.get(mark[0], mark[0]), str(path))
    for folder, archive in UNPACKED.items():
        name = name.replace(folder, archive, 1)
    if not _ESCAPED_BYTE.search(name):
        return name
    return str(Path(*(decode(os.fsencode(p)).text if _ESCAPED_BYTE.search(p) else p for p in Path(name).parts)))


def is_part(path: Path | str) -> bool:
    """Whether it is named as a part of a table, with no suffix for its format."""
    return bool(_PART_NAME.fullmatch(plain_path(path).name))


def is_binary(name: str, head: bytes = b"") -> bool:
    """Judge by a file's name and its first bytes. A NUL proves nothing: real documents hold them."""
    return bool(_BINARY_SUFFIX.search(name.lower().removesuffix(compression_of(name))) or _SIGNATURE.match(head))


@contextmanager
def reading(name: Path | str) -> Iterator[None]:
    """Turn the system's errors about `name` into ours."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise AccessError(f"{readable_name(name)} does not exist: check the path.") from error
    except OSError as error:
        raise AccessError(
            f"Cannot read {readable_name(name)}: {error.strerror or error}. "
            "Check the path and its permissions, and if it is open in Excel or another program, close it."
        ) from error


@contextmanager
def parsing(name: str, kind: str, remedy: str) -> Iterator[None]:
    """Libraries pass on whatever their zip and XML parsers raise, and one in Rust may panic."""
    try:
        yield
    except BaseException as error:
        is_damage = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, TextfsError | MemoryError) or not is_damage:
            raise
        raise CorpusError(f"{name} is damaged, has a password or is not {kind}: {remedy}.") from error


def require_present(*paths: Path) -> None:
    """Say that a path is wrong before the long work, and not after it."""
    for path in paths:
        with reading(path):
            path.stat()


def require_unpacked_size(archive: ZipFile, name: str, limit: int, remedy: str) -> None:
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise LimitError(f"{name} unpacks to over the limit of {limit >> 20:,} MB: {remedy}.")


def is_too_large(text: str) -> bool:
    return 4 * len(text) > MAX_DOCUMENT_BYTES and len(text.encode(errors="replace")) > MAX_DOCUMENT_BYTES


def too_large(what: str, remedy: str = "Split it into smaller documents.") -> LimitError:
    return LimitError(f"{what} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB for one document. {remedy}")


class Decoded(NamedTuple):
    text: str
    encoding: str
    damaged: bool


def _evidence(content: bytes) -> bytes:
    """The bytes to show chardet. NULs, English and repeats, such as rows of wide spaces, only mislead it."""
    if content.startswith(_BYTE_ORDER_MARKS):
        return content[:8]
    runs: dict[bytes, bytes] = {}
    for match in _RUN.finditer(content):
        run = _REPEATED_PAIR.sub(rb"\1", match[0])
        runs.setdefault(run.rstrip(ASCII), run)
        # A piece of a larger file may start inside a character, so the first run is shown only if it is needed.
        _, *later = runs.values()
        if sum(map(len, later)) >= EVIDENCE_BYTES:
            return _undamaged(later)
    return _undamaged(runs.values())


def _undamaged(runs: Iterable[bytes]) -> bytes:
    """One bad byte makes chardet rule UTF-8 out. So where its characters fill most of the bytes, it sees only those."""
    evidence = b" ".join(runs)[: 2 * EVIDENCE_BYTES]
    whole = b"".join(_UTF8_CHARACTER.findall(evidence))
    return whole if len(whole) > max(9, 0.7 * len(evidence.translate(None, ASCII))) else evidence


def find_encoding(content: bytes, named: str | None = None) -> tuple[str, str]:
    """The name to report, and the codec to use.

    What chardet calls Big5 has Hong Kong's characters. Those who name it mean Windows' version, with the euro.
    """
    name = codecs.lookup(named or _detected(content)).name
    if named:
        return name, "cp950" if name == "big5" else name
    return name.removesuffix("hkscs"), name


def _detected(content: bytes) -> str:
    import chardet  # not needed for --text or a named encoding

    found = chardet.detect(
        _evidence(content),
        max_bytes=EVIDENCE_BYTES,
        include_encodings=_CANDIDATES,
        no_match_encoding=_DEFAULT,
        empty_input_encoding="ascii",
        compat_names=False,
    )
    return found["encoding"] or _DEFAULT


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Decode a file. Bytes that are not valid become U+FFFD and mark it as damaged."""
    name, codec = find_encoding(content, encoding)
    text = content.decode(codec, errors="replace")
    # A file may also hold a properly encoded U+FFFD.
    damaged = "\ufffd" in text and len(content.decode(codec, errors="ignore")) < len(text)
    is_garbled = name == _DEFAULT and not encoding and bool(GARBLED.match(text))
    return Decoded(text.removeprefix("\ufeff"), name, damaged or is_garbled)
