"""The model file: a zip of one JSON header and plain arrays. Opening it never runs code.

The header holds the fields of `ModelParts` and of its parts, and their annotations say what is valid. Only `migrate`
knows of earlier formats.
"""

import json
import math
import zipfile
from dataclasses import fields, is_dataclass
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from textfs import __version__
from textfs.errors import LimitError, ModelError, SettingsError, TextfsError
from textfs.model import history
from textfs.model.blocks import BorrowedWords, LinearScorer, NeighborScorer
from textfs.model.familiarity import Familiarity, Lengths
from textfs.model.heads import Calibration, SetCalibration
from textfs.model.parts import ModelParts
from textfs.model.promises import HeldOut, TrackRecord
from textfs.model.rules import Rule, check_rules, sought_terms
from textfs.runtime.files import replacing
from textfs.settings import MAX_MODEL_BYTES, MAX_MODEL_HEADER_BYTES

FORMAT_VERSION = 4

_HEADER = "textfs.json"
_ZIP_START = b"PK\x03\x04"
# Each array's type, the names of its axes, and any range of its values, whose end may be the length of an earlier axis.
# Axes of one name have one length. An IDF outside the formula's range would overflow the weights.
_ARRAYS: dict[str, tuple[Any, ...]] = {
    "idf": ("<f4", "terms", 1, 100),
    "term_scores": ("<f4", "terms"),
    "document_frequency": ("<i4", "terms"),
    "term_classes": ("<i4", "terms", 0, "labels"),
    "fingerprints": ("<u8", "texts"),
    "pile_fingerprints": ("<u8", "pile"),
    "calibration_fingerprints": ("<u8", "calibrating"),
    "weights": ("<f4", "terms labels"),
    "bias": ("<f4", "labels"),
    "data": ("<f4", "entries", 0, 2),
    "indices": ("<i4", "entries", 0, "terms"),
    "indptr": ("<i8", "bounds"),
    "targets": ("<i4", "neighbors", 0, "targets"),
    "given": ("<i4", "answers", 0, "labels"),
    "confidence": ("<f4", "answers", 0, 2),
    "right": ("|u1", "answers", 0, 2),
    "truth": ("<i4", "truths", 0, "labels"),
    "chance": ("<f4", "truths"),
    "held_familiarity": ("<f4", "held"),
    "open_levels": ("|u1", "held rivals"),
    "answer_rows": ("<i4", "answers", 0, "held"),
    "truth_rows": ("<i4", "truths", 0, "held"),
    "codes": ("<u8", "codes"),
    "steps": ("|u1", "words labels"),
    "usual": ("<f4", "usual"),
    "shared_weights": ("<f4", "rows labels"),
    "rarity": ("<f4", "borrowed", 1, 100),
    "word_rows": ("<i4", "borrowed", 0, "rows"),
}
# By the last format that had them.
_LEGACY = {
    1: ["plain_jieba", "letters_only", "mainland_only"],
    2: ["hidden_html", "stray_marks"],
    3: ["opencc_phrases", "negated_words", "identifiers", "artifacts", "no_emoji"],
}


class _Disagreement(Exception):
    """Parts of the file that do not fit together."""


def migrate(header: dict[str, Any]) -> list[str]:
    """Turn an earlier format's header into today's. It returns the arrays that the file lacks, which are empty."""
    if header["version"] == FORMAT_VERSION:
        return []
    text, training = header["text"], header["training"]
    made_by = text.get("rules", 1)  # a model that was saved again kept its own format's way of making terms
    rules = header["user_rules"] = [Rule(**rule) for rule in header.get("user_rules", ())]
    text["legacy"] = [name for last, names in _LEGACY.items() if made_by <= last for name in names]
    text.update(character_pairs="", sought_terms=sought_terms(rules))
    if header.get("record") is not None:
        header["record"] = {"margin": 1.28 if header.get("held_out_labels") else 1.96}
    if header.get("familiarity"):
        header["familiarity"].update(lengths=Lengths(3.0, 1e18, 0.0), is_commonest_first=made_by > 2)
    if training["settings"].get("classifier") == "weighted-nb-2":
        training["settings"]["classifier"] = training["stages"][-1]["method"] = "weighted-nb"
    if "stages" not in training:
        training.update(stages=None, sizes=None)
        training.setdefault("documents", sum(training["class_sizes"]))
        _spell_out_size(training["settings"])
    lacking = ["codes"] if header.get("pile_fingerprints") else ["codes", "pile_fingerprints"]
    return lacking if header.get("held_out_labels") else [*lacking, "truth", "chance"]


def _spell_out_size(settings: dict[str, Any]) -> None:
    """Formats 1 and 2 wrote the plain command's size as the parameter k, and left out the 1,000 of a named selector."""
    parameters, pool = settings["selector_params"], settings["pool"]
    if (settings["selector"], pool, parameters) == ("rfe", 10_000, {"k": 10_000}):
        settings.update(selector="igisca", pool=None, selector_params={})
    elif history.settings_of({"settings": settings}).chooses_size:
        settings["terms"] = parameters.pop("k", None if pool else 1000)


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
    except (_Disagreement, SettingsError, msgspec.ValidationError) as error:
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
        return _parts(header, archive)


def _require(holds: object, part: str) -> None:
    if not holds:
        raise _Disagreement(part)


def _array(archive: zipfile.ZipFile, name: str, lengths: dict[str, int]) -> np.ndarray:
    """It is unpacked only once its shape is known to fit the `lengths` of the axes so far, which it adds to."""
    kind, axes, *bounds = _ARRAYS[name]
    _require(f"{name}.npy" in archive.namelist(), f"no {name}")
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(member)
        expected = tuple(map(lengths.setdefault, axes.split(), (*shape, 0, 0)))
        _require((shape, is_fortran, dtype) == (expected, False, kind), f"shape or type of {name}")
        # One byte more reaches the end, where zipfile verifies the checksum.
        array = np.ndarray(shape, dtype, member.read(math.prod(shape) * dtype.itemsize + 1))
    is_valid = (array >= bounds[0]) & (array < lengths.get(bounds[1], bounds[1])) if bounds else np.isfinite(array)
    _require(is_valid.all(), f"values of {name}")
    return array


def _parts(header: dict[str, Any], archive: zipfile.ZipFile) -> dict[str, Any]:
    lacking = migrate(header)
    if "calibrated_on" not in header["training"]:
        lacking.append("calibration_fingerprints")
    terms, labels, is_sets = len(header["terms"]), len(header["labels"]), "slope" in header["calibration"]
    lengths = {"terms": terms, "labels": labels, "targets": labels + is_sets, "rivals": 0 if is_sets else labels}
    header["scorer"].update(terms=terms, classes=labels, label_sets=is_sets)
    kinds: dict[str, Any] = ModelParts.__annotations__ | {
        "scorer": NeighborScorer if "ids" in header["scorer"] else LinearScorer,
        "calibration": SetCalibration if is_sets else Calibration,
    }
    record = header.get("record")
    holders = {
        ModelParts: header,
        kinds["scorer"]: header["scorer"],
        TrackRecord: record,
        HeldOut: record and record.get("documents"),
        Familiarity: header.get("familiarity"),
        BorrowedWords: header.get("borrowed"),
    }
    for (kind, stored), name in product(holders.items(), _ARRAYS):
        if stored is not None and name in kind.__annotations__:
            stored[name] = np.empty(0, _ARRAYS[name][0]) if name in lacking else _array(archive, name, lengths)
    msgspec.convert(header["training"], history.TrainingRecord)
    parts = {name: msgspec.convert(header[name], kinds[name]) for name in kinds if name in header}
    _check_agreement(ModelParts(**parts), is_sets)
    return parts


def _check_agreement(model: ModelParts, is_sets: bool) -> None:
    """What no annotation can say."""
    labels, text, scorer, familiarity = len(model.labels), model.text, model.scorer, model.familiarity
    _require(len(set(model.labels)) == labels == len(model.training["class_sizes"]) > (not is_sets), "labels")
    _require(len(set(model.terms)) == len(model.terms), "terms")
    _require(text.character_pairs or "opencc_phrases" in text.legacy, "character pairs")
    _require(text.sought_terms == sought_terms(model.user_rules), "rules")
    check_rules(model.user_rules, model.labels, is_sets)
    list(history.lines(model.training))
    if isinstance(model.calibration, SetCalibration):
        _require({len(model.calibration.offsets), len(model.calibration.thresholds)} <= {1, labels}, "calibration")
    if isinstance(scorer, NeighborScorer):
        sizes = np.diff(scorer.indptr)
        _require(len(scorer.ids) == len(scorer.targets) == len(sizes) and not model.borrowed, "scorer")
        _require(scorer.indptr[0] == 0 <= sizes.min() and sizes.sum() == len(scorer.data), "values of indptr")
    if familiarity:
        words = len(familiarity.words) + len(familiarity.codes)
        _require(words == len(familiarity.steps) > 0 and len(familiarity.usual), "familiarity")
        _require(len(set(map(len, familiarity.ceiling or ()))) <= 1, "ceiling")
    if model.borrowed:
        _require(
            len(set(model.borrowed.words)) == len(model.borrowed.words) == len(model.borrowed.rarity), "borrowed words"
        )
