"""Tables of word vectors as they are published: a spaCy package, or word2vec text. No code of theirs is run."""

import json
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textfs.corpus.source import decode, reading
from textfs.errors import ModelError, SettingsError, TextfsError, cause_of, import_extra, warn
from textfs.runtime.compression import compression_of, format_suffix, open_compressed
from textfs.settings import MAX_VECTOR_CELLS, MAX_VECTOR_WORDS

_TEXT_FILE = re.compile(r"(?i).*\.(vec|txt|w2v|word)(\.(gz|bz2|xz|zst|zip))?|.*\.(tgz|tar\.gz)")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_SPACY_FILES = ("vectors", "key2row", "strings.json")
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
            return _read_text(path)
        found = sorted(path.glob("vocab/key2row")) or sorted(path.glob("*/vocab/key2row"))
        if found:
            return _read_spacy(found[-1].parent)
        files = [each for each in sorted(path.iterdir()) if _TEXT_FILE.fullmatch(each.name)]
        if files:
            return _read_text(max(files, key=lambda each: each.stat().st_size))
    except (TextfsError, MemoryError):
        raise
    except Exception as error:  # each decompressor and parser has its own
        raise ModelError(f"The vectors {source} are truncated or damaged: download them again.") from error
    raise ModelError(f"{source} holds no word vectors: give a spaCy model, or a word2vec text file (.vec or .txt).")


def _located(name: str, may_download: bool) -> Path:
    if name and Path(name).exists():
        return Path(name)
    package = name.isidentifier() and find_spec(name)
    if package and package.submodule_search_locations:
        return Path(package.submodule_search_locations[0])
    if not _HUB_NAME.fullmatch(name) or _TEXT_FILE.fullmatch(name) or Path(name).parent.is_dir():
        raise SettingsError(
            f"--vectors {name} is no file, folder or installed package: check the path, install the package, "
            "or give a name on huggingface.co, such as spacy/zh_core_web_md."
            if may_download
            else f"The --like model's vectors, {name}, are not found: give --vectors again, or --vectors none."
        )
    hub = import_extra("huggingface_hub", "vectors", "A name on huggingface.co")
    try:
        if not may_download:
            return Path(hub.snapshot_download(name, local_files_only=True))
        files = hub.list_repo_files(name)
        wanted = [f"vocab/{each}" for each in _SPACY_FILES] if "vocab/key2row" in files else []
        wanted = wanted or list(filter(_TEXT_FILE.fullmatch, files))
        return Path(hub.snapshot_download(name, allow_patterns=wanted or ["README.md"]))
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


def _lines(path: Path, stack: ExitStack) -> Iterator[bytes]:
    """Of the file, or of the vectors in an archive, read as a stream."""
    with reading(path):
        file: Any = stack.enter_context(path.open("rb"))
    compression = ".gz" if path.suffix.lower() == ".tgz" else compression_of(path)
    if compression:
        file = stack.enter_context(open_compressed(file, compression, "rb"))
    if format_suffix(path) == ".zip":
        archive = stack.enter_context(zipfile.ZipFile(file))
        file = stack.enter_context(archive.open(max(archive.infolist(), key=lambda each: each.file_size)))
    if format_suffix(path) in (".tar", ".tgz"):
        tar = stack.enter_context(tarfile.open(fileobj=file, mode="r|"))  # noqa: SIM115
        members = (
            each for each in tar if each.isfile() and not re.search(r"(?i)readme|licen[cs]e|(^|/)\._", each.name)
        )
        file = next(map(tar.extractfile, members), BytesIO())
    return filter(bytes.strip, iter(partial(file.readline, _LONGEST_LINE), b""))


def _read_text(path: Path) -> VectorTable:
    """A word and its numbers on each line, after an optional line with the counts of both."""
    remedy = "give word2vec text, in which each line is a word and its numbers, or a spaCy model"
    with ExitStack() as stack:
        lines = _lines(path, stack)
        first = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
        header = re.fullmatch(rb"\s*(\d+)\s+(\d+)\s*", first)
        width = int(header[2]) if header else len(first.split()) - 1
        if not first or not 1 < width < _LONGEST_LINE:
            raise ModelError(f"{path} {'holds no word vectors' if first else 'is empty'}: {remedy}.")
        most = min(MAX_VECTOR_WORDS, MAX_VECTOR_CELLS // width)
        words, vectors, broken = list[bytes](), np.empty((most, width), np.float32), 0
        for line in islice(lines if header else chain([first], lines), most):
            word, *numbers = line.rsplit(None, width)
            with suppress(ValueError), np.errstate(over="ignore"):
                vectors[len(words)] = numbers
                if len(numbers) == width and np.isfinite(vectors[len(words)]).all():
                    words.append(word.strip())
                    continue
            broken += 1
            if broken > _MOST_BROKEN * most:
                break
    if not words or broken > _MOST_BROKEN * len(words):
        raise ModelError(f"{path} is damaged or binary, as {broken:,} of its lines lack {width} numbers: {remedy}.")
    if header and len(words) + broken < min(int(header[1]), most):
        raise ModelError(f"{path} is truncated, with {len(words):,} of {int(header[1]):,} words: download it again.")
    if broken:
        warn(f"Lines of {path} that lack {width} numbers are left out: {broken:,}.")
    return VectorTable(decode(b"\n".join(words)).text.split("\n"), np.arange(len(words)), vectors[: len(words)])
