"""Tables of word vectors as they are published: a spaCy package, or a file of word2vec. No code of theirs is run."""

import json
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from importlib.util import find_spec
from io import BufferedReader
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textfs.corpus.source import decode, reading
from textfs.errors import ModelError, SettingsError, TextfsError, cause_of, import_extra, warn
from textfs.runtime.compression import compression_of, format_suffix, open_compressed
from textfs.settings import MAX_VECTOR_CELLS, MAX_VECTOR_WORDS

_SUFFIXES = ("vec", "txt", "w2v", "word", "char", "bin", "gz", "tgz", "bz2", "xz", "zst", "zip")
_NO_VECTORS = re.compile(r"(?i)readme|licen[cs]e|(^|/)\.[^./]")
_START = re.compile(rb"(\xef\xbb\xbf)?\s*(\d+[ \t]+\d+\s*\n|\S+([ \t]+-?\d[\d.e-]*){2})")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_HUB_FILES = ["vocab/vectors", "vocab/key2row", "vocab/strings.json", *(f"*.{suffix}" for suffix in _SUFFIXES)]
_LONGEST_LINE = 2**18
_MOST_BROKEN = 0.01  # published files have a few words with a line break in them


class VectorTable(NamedTuple):
    """`words` are the commonest first, and `rows` has each one's row of `vectors`. Words may share a row."""

    words: list[str]
    rows: np.ndarray
    vectors: np.ndarray


def read_table(source: str | Path, may_download: bool = True) -> VectorTable:
    """From a file or folder, or else an installed package, or else a model on huggingface.co."""
    path = _located(str(source), may_download)
    try:
        if not path.is_dir():
            return _read_file(path)
        found = sorted(path.glob("vocab/key2row")) or sorted(path.glob("*/vocab/key2row"))
        if found:
            return _read_spacy(found[-1].parent)
        files = [each for each in sorted(path.rglob("*")) if each.is_file()]
        files = [each for each in files if not _NO_VECTORS.search(each.relative_to(path).as_posix())]
        if files:
            return _read_file(max(files, key=lambda each: each.stat().st_size))
    except (TextfsError, MemoryError):
        raise
    except Exception as error:  # each decompressor and parser has its own
        raise ModelError(f"The vectors {source} are truncated or damaged: download them again.") from error
    raise ModelError(f"{source} holds no word vectors: give a spaCy model, or a file of word2vec.")


def _located(name: str, may_download: bool) -> Path:
    if name and Path(name).exists():
        return Path(name)
    package = name.isidentifier() and find_spec(name)
    if package and package.submodule_search_locations:
        return Path(package.submodule_search_locations[0])
    if not _HUB_NAME.fullmatch(name) or Path(name).suffix[1:].lower() in _SUFFIXES or Path(name).parent.is_dir():
        raise SettingsError(
            f"--vectors {name} is no file, folder or installed package: check the path, install the package, "
            "or give a name on huggingface.co, such as spacy/zh_core_web_md."
            if may_download
            else f"The --like model's vectors, {name}, are not found: give --vectors again, or --vectors none."
        )
    hub = import_extra("huggingface_hub", "vectors", "A name on huggingface.co")
    try:
        # The same patterns each time, by which the cache knows that it has all that is needed.
        wanted = {"allow_patterns": _HUB_FILES, "ignore_patterns": ["*model.bin"]}
        return Path(hub.snapshot_download(name, local_files_only=not may_download, **wanted))
    except Exception as error:
        raise ModelError(
            f"Cannot download the vectors {name} ({cause_of(error)}): check the name; or set HF_ENDPOINT to a mirror "
            "of huggingface.co; or download them elsewhere, and give their folder."
        ) from error


def spacy_keys(words: list[str]) -> np.ndarray:
    """MurmurHash64A with the seed 1, by which spaCy knows a word.

    >>> spacy_keys(["coffee"]).tolist()
    [3197928453018144401]
    """
    encoded, factor = [word.encode(errors="replace") for word in words], np.uint64(0xC6A4A7935BD1E995)
    lengths, keys = np.fromiter(map(len, encoded), np.intp, len(words)), np.zeros(len(words), np.uint64)
    for length in np.unique(lengths).tolist():
        places, width = np.flatnonzero(lengths == length), length // 8 + 1
        blocks = np.array([encoded[place] for place in places.tolist()], f"S{8 * width}").view("<u8").reshape(-1, width)
        state = np.full(len(places), length, np.uint64) * factor ^ np.uint64(1)
        for block in blocks.T[:-1] * factor:
            state = (state ^ (block ^ block >> 47) * factor) * factor
        state = (state ^ blocks[:, -1]) * factor if length % 8 else state
        state = (state ^ state >> 47) * factor
        keys[places] = state ^ state >> 47
    return keys


def _read_spacy(folder: Path) -> VectorTable:
    msgpack = import_extra("msgpack", "vectors", "Reading spaCy's vectors")
    row_of = msgpack.unpackb((folder / "key2row").read_bytes(), strict_map_key=False, object_pairs_hook=list)
    if not row_of:
        raise ModelError(f"{folder.parent.name} has no word vectors: choose a model whose name ends in _md or _lg.")
    keys, rows = np.array(row_of[:MAX_VECTOR_WORDS], np.uint64).T
    strings = json.loads((folder / "strings.json").read_text(encoding="utf-8"))
    _, ranks, places = np.intersect1d(keys, spacy_keys(strings), return_indices=True)
    vectors, order = np.load(folder / "vectors", mmap_mode="r", allow_pickle=False), np.argsort(ranks)
    rows, places = rows[ranks[order]].astype(np.intp), places[order]
    is_read = rows < MAX_VECTOR_CELLS // vectors.shape[1]
    vectors = np.array(vectors[: rows[is_read].max() + 1], np.float32)
    if len(vectors) <= rows[is_read].max() or not np.isfinite(vectors).all():
        raise ValueError(folder)
    return VectorTable([strings[place] for place in places[is_read].tolist()], rows[is_read], vectors)


def _opened(path: Path, stack: ExitStack) -> BufferedReader:
    """The file, or the vectors in an archive, as a stream."""
    with reading(path):
        file: Any = stack.enter_context(path.open("rb"))
    compression = ".gz" if path.suffix.lower() == ".tgz" else compression_of(path)
    if compression:
        file = stack.enter_context(open_compressed(file, compression, "rb"))
    if format_suffix(path) == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(file))
        file = stack.enter_context(archive.open(max(archive.infolist(), key=lambda each: each.file_size)))
    if format_suffix(path) not in (".tar", ".tgz"):
        return BufferedReader(file)
    tar = stack.enter_context(tarfile.open(fileobj=file, mode="r|"))  # noqa: SIM115
    for member in tar:
        file = tar.extractfile(member) if member.isfile() and not _NO_VECTORS.search(member.name) else None
        if file and _START.match(file.peek()):
            return file
    raise ModelError(f"No file in {path} starts as word vectors do: unpack it, and give the largest file.")


def _binary_records(file: BufferedReader, width: int) -> Iterator[tuple[bytes, Any]]:
    """A word, a space, and the numbers as 32-bit floats."""
    while True:
        word = b"".join(islice(takewhile(bool, iter(partial(file.read, 1), b" ")), _LONGEST_LINE))
        numbers = file.read(4 * width)
        if len(numbers) < 4 * width:
            return
        yield word, np.frombuffer(numbers, "<f4")


def _text_records(lines: Iterable[bytes], width: int) -> Iterator[tuple[bytes, Any]]:
    for line in lines:
        word, *numbers = line.rsplit(None, width)
        yield word, numbers


def _read_file(path: Path) -> VectorTable:
    """A word and its numbers in each record, after a line with the counts of both, which text may lack."""
    remedy = "give dense vectors in word2vec's text or binary form (of fastText, the .vec file), or a spaCy model"
    with ExitStack() as stack:
        file = _opened(path, stack)
        lines = filter(bytes.strip, iter(partial(file.readline, _LONGEST_LINE), b""))
        first = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
        header = re.fullmatch(rb"\s*(\d+)\s+(\d+)\s*", first)
        width = int(header[2]) if header else len(first.split()) - 1
        if not first or not 1 < width < _LONGEST_LINE:
            raise ModelError(f"{path} {'holds no word vectors' if first else 'is empty'}: {remedy}.")
        start = file.peek()
        if header and len(_CONTROL.findall(start)) > _MOST_BROKEN * len(start):
            records = _binary_records(file, width)
        else:
            records = _text_records(lines if header else chain([first], lines), width)
        most = min(MAX_VECTOR_WORDS, MAX_VECTOR_CELLS // width)
        words, vectors, broken = list[bytes](), np.empty((most, width), np.float32), 0
        for word, numbers in islice(records, most):
            with suppress(ValueError), np.errstate(over="ignore"):
                vectors[len(words)] = numbers
                if len(numbers) == width and np.isfinite(vectors[len(words)]).all() and b"\n" not in word.strip():
                    words.append(word.strip())
                    continue
            broken += 1
            if broken > _MOST_BROKEN * most:
                break
    if not words or broken > _MOST_BROKEN * len(words):
        raise ModelError(f"{path} is damaged or of another kind, as {broken:,} words lack {width} numbers: {remedy}.")
    if header and len(words) + broken < min(int(header[1]), most):
        raise ModelError(f"{path} is truncated, with {len(words):,} of {int(header[1]):,} words: download it again.")
    if broken:
        warn(f"Lines of {path} that lack {width} numbers are left out: {broken:,}.")
    return VectorTable(decode(b"\n".join(words)).text.split("\n"), np.arange(len(words)), vectors[: len(words)])
