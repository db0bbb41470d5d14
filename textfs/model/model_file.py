"""The model file: a zip of one JSON header and plain arrays. Opening it never runs code.

The header holds the fields of `ModelParts` and of its parts, and their annotations say what is valid. Only `migrate`
knows of earlier formats.
"""

import json
import math
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from textfs import __version__
from textfs.errors import LimitError, ModelError, SettingsError, TextfsError
from textfs.model import history
from textfs.model.blocks import BorrowedWords, LinearScorer, NeighborScorer
from textfs.model.familiarity import Ceiling, Familiarity
from textfs.model.heads import Calibration, SetCalibration
from textfs.model.parts import ModelParts
from textfs.model.promises import HeldOut, TrackRecord
from textfs.model.rules import Rule, check_rules, sought_terms
from textfs.runtime.files import replacing
from textfs.settings import MAX_MODEL_BYTES, MAX_MODEL_HEADER_BYTES

FORMAT_VERSION = 4

_HEADER = "textfs.json"
_ZIP_START = b"PK\x03\x04"
# Each array's type and the names of its axes. Axes of one name have one length.
_ARRAYS = {
    "idf": ("<f4", "terms"),
    "term_scores": ("<f4", "terms"),
    "document_frequency": ("<i4", "terms"),
    "term_classes": ("<i4", "terms"),
    "fingerprints": ("<u8", "texts"),
    "pile_fingerprints": ("<u8", "pile"),
    "weights": ("<f4", "terms labels"),
    "bias": ("<f4", "labels"),
    "data": ("<f4", "entries"),
    "indices": ("<i4", "entries"),
    "indptr": ("<i8", "bounds"),
    "targets": ("<i4", "neighbors"),
    "given": ("<i4", "answers"),
    "confidence": ("<f4", "answers"),
    "right": ("|u1", "answers"),
    "truth": ("<i4", "truths"),
    "chance": ("<f4", "truths"),
    "answer_rows": ("<i4", "answers"),
    "truth_rows": ("<i4", "truths"),
    "held_familiarity": ("<f4", "held"),
    "open_levels": ("|u1", "held rivals"),
    "codes": ("<u8", "codes"),
    "steps": ("|u1", "words labels"),
    "usual": ("<f4", "usual"),
    "rarity": ("<f4", "borrowed"),
    "word_rows": ("<i4", "borrowed"),
    "shared_weights": ("<f4", "rows labels"),
}
# By the last format that had them.
_LEGACY = {
    1: ["plain_jieba", "letters_only", "mainland_only"],
    2: ["hidden_html", "stray_marks"],
    3: ["opencc_phrases", "negated_words", "identifiers"],
}


class _Disagreement(Exception):
    """Parts of the file that do not fit together."""


def migrate(header: dict[str, Any]) -> dict[str, np.ndarray]:
    """Turn an earlier format's header into today's. It returns the arrays that such a file may lack."""
    if header["version"] == FORMAT_VERSION:
        return {}
    text, training, familiarity = header["text"], header["training"], header.get("familiarity")
    made_by = text.get("rules", 1)  # a model that was saved again kept its own format's way of making terms
    text["legacy"] = [name for last, names in _LEGACY.items() if made_by <= last for name in names]
    text["rules"] = 3  # SHIM: as for `TextSettings.rules`
    header["user_rules"] = [Rule(**rule) for rule in header.get("user_rules", ())]
    text.update(character_pairs="", sought_terms=sought_terms(header["user_rules"]))
    if header.get("record") is not None:
        header["record"] = {} if header.get("held_out_labels") else {"margin": 1.96}
    if familiarity:
        familiarity.update(lengths=[3.0, 1e18, 0.0], is_commonest_first=made_by > 2)
    for each, key in ((training["settings"], "classifier"), (training.get("stages", [{}])[-1], "method")):
        if each.get(key) == "weighted-nb-2":
            each[key] = "weighted-nb"
    return {name: np.empty(0, _ARRAYS[name][0]) for name in ("pile_fingerprints", "truth", "chance", "codes")}


def write_model(model: ModelParts, path: Path) -> None:
    arrays = {}

    def stored(part: Any) -> Any:
        """A part as JSON holds it, which is without its arrays."""
        if not is_dataclass(part):
            return part.item() if isinstance(part, np.generic) else repr(part)
        values = {each.name: getattr(part, each.name) for each in fields(ModelParts if part is model else part)}
        for name in filter(values.__contains__, _ARRAYS):
            arrays[name] = np.ascontiguousarray(values.pop(name), _ARRAYS[name][0])
        return values

    header = {"format": "textfs", "version": FORMAT_VERSION, "written_by": __version__} | stored(model)
    # A file name can hold lone surrogates; backslashreplace writes them as the JSON escapes that they are.
    encoded = json.dumps(header, ensure_ascii=False, default=stored).encode(errors="backslashreplace")
    _check_size(path, len(encoded), len(encoded) + sum(array.nbytes + 128 for array in arrays.values()))
    # A member that is opened by name has no date, so the same model is the same bytes.
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(encoded)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def _check_size(path: Path, header: int, total: int) -> None:
    if header > MAX_MODEL_HEADER_BYTES or total >= MAX_MODEL_BYTES:
        raise LimitError(
            f"{path} unpacks to {total >> 20:,} MiB, past the limit for a model ({MAX_MODEL_BYTES >> 20:,} MiB, "
            f"{MAX_MODEL_HEADER_BYTES >> 20} of them for its header): train one with fewer --terms."
        )


def read_model(path: Path) -> dict[str, Any]:
    """The fields of `ModelParts`. Whatever is wrong with the file raises a `TextfsError` that says what."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelError(
            f"Cannot open the model {path}: {error.strerror}. Give the file that `textfs train -o` wrote."
        ) from error
    try:
        with file:
            return _read(path, file)
    except (_Disagreement, SettingsError) as error:
        raise ModelError(f"The parts of {path} disagree ({error}): restore it, or train again.") from error
    except TextfsError:
        raise
    except Exception as error:  # zipfile, zlib, json and numpy each have their own ways to meet damage
        raise ModelError(f"{path} is truncated or damaged: copy it again, or train again.") from error


def _read(path: Path, file: BinaryIO) -> dict[str, Any]:
    foreign = ModelError(f"{path} is not a textfs model: give the file that `textfs train -o` wrote.")
    if not _ZIP_START.startswith(file.read(len(_ZIP_START))):
        raise foreign
    with zipfile.ZipFile(file) as archive:
        if _HEADER not in archive.namelist():
            raise foreign
        members, size = archive.infolist(), archive.getinfo(_HEADER).file_size
        _check_size(path, size, sum(member.file_size for member in members))
        # The other methods unpack without bound, whatever size the zip declares.
        _require(
            all(each.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members), "compression"
        )
        with archive.open(_HEADER) as member:
            header = json.loads(member.read(size))
        if not isinstance(header, dict) or header.get("format") != "textfs":
            raise foreign
        if header["version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} has model format {header['version']}, and this textfs reads up to {FORMAT_VERSION}: "
                "upgrade textfs."
            )
        return _parts(header, _Arrays(archive, header))


def _require(holds: object, part: str) -> None:
    if not holds:
        raise _Disagreement(part)


class _Arrays(dict[str, np.ndarray]):
    """Each is unpacked when it is first asked for, once its shape is known to fit the header and the others."""

    def __init__(self, archive: zipfile.ZipFile, header: dict[str, Any]) -> None:
        self._archive, self._absent = archive, migrate(header)
        self.lengths = {name: len(header[name]) for name in ("terms", "labels")}

    def __missing__(self, name: str) -> np.ndarray:
        if f"{name}.npy" not in self._archive.namelist():
            _require(name in self._absent, f"no {name}")
            return self._absent[name]
        kind, axes = _ARRAYS[name]
        with self._archive.open(f"{name}.npy") as member:
            np.lib.format.read_magic(member)
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(member)
            expected = tuple(map(self.lengths.setdefault, axes.split(), (*shape, 0, 0)))
            _require(shape == expected and dtype == kind and not is_fortran, f"shape or type of {name}")
            # One byte more reaches the end, where zipfile verifies the checksum.
            self[name] = np.ndarray(shape, dtype, member.read(math.prod(shape) * dtype.itemsize + 1))
        _require(np.isfinite(self[name]).all(), f"values of {name}")
        return self[name]


def _checked(value: Any, kind: Any, name: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise _Disagreement(f"{name}: {error}") from error


def _parts(header: dict[str, Any], arrays: _Arrays) -> dict[str, Any]:
    def filled(stored: Any, kind: Any) -> Any:
        """With its arrays."""
        if stored is None:
            return None
        return stored | {each.name: arrays[each.name] for each in fields(kind) if each.name in _ARRAYS}

    kinds = {each.name: each.type for each in fields(ModelParts)}
    kinds["scorer"] = NeighborScorer if "ids" in header["scorer"] else LinearScorer
    kinds["calibration"] = SetCalibration if "slope" in header["calibration"] else Calibration
    is_sets = kinds["calibration"] is SetCalibration
    header = filled(header, ModelParts)
    header["scorer"].update(terms=len(header["terms"]), classes=len(header["labels"]), label_sets=is_sets)
    nested = {"scorer": kinds["scorer"], "record": TrackRecord, "familiarity": Familiarity, "borrowed": BorrowedWords}
    header |= {name: filled(header.get(name), kind) for name, kind in nested.items()}
    if header["record"]:
        header["record"]["documents"] = filled(header["record"].get("documents"), HeldOut)
    parts = {name: _checked(header[name], kind, name) for name, kind in kinds.items() if name in header}
    _checked(header["training"], history.TrainingRecord, "training")
    _check_agreement(ModelParts(**parts), arrays)
    return parts


def _check_agreement(model: ModelParts, arrays: _Arrays) -> None:
    """What no annotation can say."""
    labels, lengths, is_sets = len(model.labels), arrays.lengths, isinstance(model.calibration, SetCalibration)
    # An IDF outside the formula's range would overflow the weights.
    ranges = dict.fromkeys(["idf", "rarity"], (1, 100)) | dict.fromkeys(["data", "confidence", "right"], (0, 2))
    ranges |= dict.fromkeys(["term_classes", "given", "truth"], (0, labels))
    ranges |= dict.fromkeys(["answer_rows", "truth_rows"], (0, lengths.get("held", 0)))
    ranges.update(indices=(0, len(model.terms)), targets=(0, labels + is_sets), word_rows=(0, lengths.get("rows", 0)))
    for name in sorted(ranges.keys() & arrays):
        low, high = ranges[name]
        _require(((arrays[name] >= low) & (arrays[name] < high)).all(), f"values of {name}")
    _require(len(set(model.labels)) == labels == len(model.training["class_sizes"]) > (not is_sets), "labels")
    _require(len(set(model.terms)) == len(model.terms), "terms")
    _require(model.text.character_pairs or "opencc_phrases" in model.text.legacy, "character pairs")
    _require(lengths.get("rivals") in (None, 0 if is_sets else labels), "held-out documents")
    _require(model.text.sought_terms == sought_terms(model.user_rules), "rules")
    check_rules(model.user_rules, model.labels, is_sets)
    list(history.lines(model.training))
    calibration, scorer, familiarity, borrowed = model.calibration, model.scorer, model.familiarity, model.borrowed
    if isinstance(calibration, SetCalibration):
        _require({len(calibration.offsets), len(calibration.thresholds)} <= {1, labels}, "calibration")
    if isinstance(scorer, NeighborScorer):
        _require(len(scorer.ids) == len(scorer.targets) == len(scorer.indptr) - 1 and not borrowed, "scorer")
        bounds = scorer.indptr
        _require(bounds[0] == 0 and bounds[-1] == len(scorer.data) and np.diff(bounds).min() >= 0, "values of indptr")
    if familiarity:
        words = len(familiarity.words) + len(familiarity.codes)
        _require(words == len(familiarity.steps) > 0 and len(familiarity.usual), "familiarity")
        _require(len(set(map(len, familiarity.ceiling or Ceiling()))) == 1, "ceiling")
    if borrowed:
        words = len({word for word in borrowed.words if len(word) > 1})
        _require(words == len(borrowed.words) == len(borrowed.rarity) > 0, "borrowed words")
