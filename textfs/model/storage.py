"""The model file: a zip of one JSON header and plain arrays. Opening it never runs code."""

import json
import math
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from textfs import __version__
from textfs.errors import LimitError, ModelError, TextfsError
from textfs.model import history
from textfs.model.borrowed import Borrowed
from textfs.model.calibration import Calibration, SetCalibration
from textfs.model.familiarity import Ceiling, Familiarity, Lengths
from textfs.model.model import Model
from textfs.model.rules import KINDS, Rule
from textfs.model.scorers import LinearScorer, NeighborScorer, Scorer
from textfs.model.trust import HeldOut, TrackRecord
from textfs.runtime.files import replacing
from textfs.settings import MAX_MODEL_BYTES, MAX_MODEL_HEADER_BYTES, Layout, TextSettings
from textfs.text.analyzer import spelling

FORMAT_VERSION = 4

_HEADER = "textfs.json"
_ZIP_START = b"PK\x03\x04"
_TYPES = {
    "idf": "<f4",
    "term_scores": "<f4",
    "document_frequency": "<i4",
    "term_classes": "<i4",
    "fingerprints": "<u8",
    "weights": "<f4",
    "bias": "<f4",
    "data": "<f4",
    "indices": "<i4",
    "indptr": "<i8",
    "targets": "<i4",
    "given": "<i4",
    "confidence": "<f4",
    "right": "|u1",
    "truth": "<i4",
    "chance": "<f4",
    "answer_rows": "<i4",
    "truth_rows": "<i4",
    "held_familiarity": "<f4",
    "open_levels": "|u1",
    "codes": "<u8",
    "steps": "|u1",
    "usual": "<f4",
    "pile_fingerprints": "<u8",
    "rarity": "<f4",
    "word_rows": "<i4",
    "shared_weights": "<f4",
}


class _Disagreement(Exception):
    """Parts of the file that do not fit together."""


def save(model: Model, path: Path) -> None:
    scorer, familiarity, held_out = model.scorer, model.familiarity, model.record and model.record.documents
    header = {
        "format": "textfs",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "labels": model.labels,
        "terms": model.terms,
        "text": {name: value for name, value in asdict(model.text).items() if name != "sought_terms"},
        "layout": asdict(model.layout),
        "calibration": asdict(model.calibration),
        "scorer": {"kind": "linear"}
        if isinstance(scorer, LinearScorer)
        else {"kind": "neighbors", "neighbors": scorer.neighbors, "ids": scorer.ids},
        "fingerprints": len(model.fingerprints),
        "training": model.training,
        "record": model.record and len(model.record.given),
        "held_out_labels": model.record and len(model.record.truth),
        "held_out": held_out and held_out.open_levels.shape,
        "familiarity": familiarity
        and {
            "words": familiarity.words,
            "usual": len(familiarity.usual),
            "codes": len(familiarity.codes),
            "lengths": familiarity.lengths._asdict(),
            "ceiling": familiarity.ceiling and familiarity.ceiling._asdict(),
        },
        "negation": model.negation,
        "user_rules": [rule._asdict() for rule in model.user_rules],
        "pile_fingerprints": len(model.pile_fingerprints),
        "borrowed": model.borrowed and {"words": model.borrowed.words, "rows": len(model.borrowed.shared_weights)},
    }
    # A file name can hold lone surrogates; backslashreplace writes them as the JSON escapes that they are.
    encoded = json.dumps(header, ensure_ascii=False, default=_plain).encode(errors="backslashreplace")
    parts = {
        name: part
        for each in (model, scorer, model.record, held_out, familiarity, model.borrowed)
        if each
        for name, part in vars(each).items()
    }
    arrays = {name: np.ascontiguousarray(parts[name], kind) for name, kind in _TYPES.items() if name in parts}
    _check_size(path, len(encoded), sum(array.nbytes + 128 for array in arrays.values()))
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(_HEADER), encoded)
        for name, array in arrays.items():
            with archive.open(_member(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else repr(value)


def _member(name: str) -> zipfile.ZipInfo:
    """With no date, so that the same model is the same bytes."""
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _check_size(path: Path, header: int, arrays: int) -> None:
    if header > MAX_MODEL_HEADER_BYTES or header + arrays >= MAX_MODEL_BYTES:
        raise LimitError(
            f"{path} unpacks to {(header + arrays) >> 20:,} MiB, past the limit for a model ({MAX_MODEL_BYTES >> 20:,}"
            f" MiB, {MAX_MODEL_HEADER_BYTES >> 20} of them for its header): train one with fewer --terms."
        )


def load(path: str | Path) -> Model:
    """Open a model file. Whatever is wrong with it raises a `TextfsError` that says what."""
    path = Path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelError(
            f"Cannot open the model {path}: {error.strerror}. Give the file that `textfs train -o` wrote."
        ) from error
    with file:
        try:
            return _read(path, file)
        except TextfsError:
            raise
        except _Disagreement as error:
            raise ModelError(f"The parts of {path} disagree ({error}): restore it, or train again.") from error
        except Exception as error:  # zipfile, zlib, json and numpy each have their own ways to meet damage
            raise ModelError(f"{path} is truncated or damaged: copy it again, or train again.") from error


def _read(path: Path, file: BinaryIO) -> Model:
    foreign = ModelError(f"{path} is not a textfs model: give the file that `textfs train -o` wrote.")
    start = file.read(len(_ZIP_START))
    if not _ZIP_START.startswith(start):
        raise foreign
    with zipfile.ZipFile(file) as archive:
        if _HEADER not in archive.namelist():
            raise foreign
        members = archive.infolist()
        header_size = archive.getinfo(_HEADER).file_size
        _check_size(path, header_size, sum(member.file_size for member in members) - header_size)
        # The other methods unpack without bound, whatever size the zip declares.
        _require(all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members), "compression")
        with archive.open(_HEADER) as member:
            header = json.loads(member.read(header_size))
        if not isinstance(header, dict) or header.get("format") != "textfs":
            raise foreign
        if header["version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path} has model format {header['version']}, and this textfs reads up to {FORMAT_VERSION}: "
                "upgrade textfs."
            )
        return _model(header, archive)


def _require(holds: object, part: str) -> None:
    if not holds:
        raise _Disagreement(part)


def _are_strings(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _array(archive: zipfile.ZipFile, name: str, *shape: int, below: int | None = None) -> np.ndarray:
    """Check the declared shape before unpacking, so that a file cannot ask for more memory than its header explains."""
    kind = np.dtype(_TYPES[name])
    _require(f"{name}.npy" in archive.namelist(), f"no {name}")
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        _require(np.lib.format.read_array_header_1_0(member) == (shape, False, kind), f"shape or type of {name}")
        # One byte more reaches the end, where zipfile verifies the checksum.
        array = np.frombuffer(member.read(math.prod(shape) * kind.itemsize + 1), kind).reshape(shape)
    _require(
        np.isfinite(array).all() and (below is None or ((array >= 0) & (array < below)).all()), f"values of {name}"
    )
    return array


def _model(header: dict[str, Any], archive: zipfile.ZipFile) -> Model:
    labels, terms, training = header["labels"], header["terms"], header["training"]
    _require(
        _are_strings(labels) and len(set(labels)) == len(labels) > ("slope" not in header["calibration"]), "labels"
    )
    _require(_are_strings(terms) and len(set(terms)) == len(terms) > 0, "terms")
    sizes = training["class_sizes"]
    _require(len(sizes) == len(labels) and all(type(size) is int and 0 < size < 2**31 for size in sizes), "classes")
    _require(history.is_sound(training), "training record")
    _require(type(documents := training.get("documents", 1)) is int and 0 < documents < 2**31, "documents")
    _require(type(training.get("model_labelled", 0)) is int and isinstance(training.get("teacher") or "", str), "pile")
    calibration = _calibration(header["calibration"], len(labels))
    idf = _array(archive, "idf", len(terms))
    _require(((idf >= 1) & (idf < 100)).all(), "values of idf")  # as the formula gives; others overflow the weights
    piled = header.get("pile_fingerprints")
    _require(not header.get("borrowed") or header["scorer"]["kind"] == "linear", "borrowed words")
    _require(0 <= (negation := header.get("negation", 0.0)) < 10, "negation")
    model = Model(
        labels=labels,
        terms=terms,
        idf=idf,
        term_scores=_array(archive, "term_scores", len(terms)),
        document_frequency=_array(archive, "document_frequency", len(terms)),
        term_classes=_array(archive, "term_classes", len(terms), below=len(labels)),
        scorer=_scorer(header["scorer"], archive, len(terms), len(labels), isinstance(calibration, SetCalibration)),
        calibration=calibration,
        text=_text_settings(header["text"]),
        fingerprints=_array(archive, "fingerprints", header["fingerprints"]),
        training=training,
        record=_record(header, archive, len(labels)),
        familiarity=_familiarity(header.get("familiarity"), archive, len(labels)),
        layout=_layout(header.get("layout", {})),
        negation=negation,
        borrowed=_borrowed(header.get("borrowed"), archive, len(labels)),
        pile_fingerprints=_array(archive, "pile_fingerprints", piled) if piled else np.empty(0, np.uint64),
    )
    try:
        return model.with_rules(list(map(_rule, header.get("user_rules", []))))
    except TextfsError as error:
        raise _Disagreement("rules") from error


def _rule(stored: dict[str, Any]) -> Rule:
    rule = Rule(**stored)
    _require(rule.term.split() and "\0" not in rule.term and rule.rule in KINDS and 0 <= rule.weight < 1e12, "rules")
    return rule


def _record(header: dict[str, Any], archive: zipfile.ZipFile, classes: int) -> TrackRecord | None:
    answers, held = header.get("record"), header.get("held_out_labels")
    if answers is None:
        return None
    bounds = {"given": classes, "confidence": 2, "right": 2}
    arrays = [_array(archive, name, answers, below=bound) for name, bound in bounds.items()]
    arrays += [_array(archive, "truth", held, below=classes), _array(archive, "chance", held)] if held else []
    record = TrackRecord(*arrays)  # type: ignore[arg-type]
    if not header.get("held_out"):
        return record
    documents, width = header["held_out"]
    _require(width == (0 if "slope" in header["calibration"] else classes), "held-out documents")
    held_out = HeldOut(
        _array(archive, "answer_rows", answers, below=documents),
        _array(archive, "truth_rows", len(record.truth), below=documents),
        _array(archive, "held_familiarity", documents),
        _array(archive, "open_levels", documents, width),
    )
    return replace(record, documents=held_out)


def _familiarity(stored: dict[str, Any] | None, archive: zipfile.ZipFile, classes: int) -> Familiarity | None:
    if stored is None:
        return None
    words, coded = stored["words"], stored.get("codes", 0)
    lengths, ceiling = Lengths(**stored.get("lengths", {})), None
    _require(_are_strings(words) and (words or coded) and stored["usual"], "familiarity")
    _require(all(0 <= each <= 1e18 for each in lengths) and lengths.padded and lengths.longest, "familiarity")
    if stored.get("ceiling"):
        ceiling = Ceiling(**{name: tuple(values) for name, values in stored["ceiling"].items()})
        _require(len(ceiling.heights) == len(ceiling.familiarities) > 1, "ceiling")
        _require(all(0 <= each <= 1 for each in (*ceiling.heights, *ceiling.familiarities)), "ceiling")
    steps, usual = _array(archive, "steps", len(words) + coded, classes), _array(archive, "usual", stored["usual"])
    codes = _array(archive, "codes", coded) if coded else np.empty(0, np.uint64)
    return Familiarity(words, steps, usual, codes, lengths, ceiling)


def _borrowed(stored: dict[str, Any] | None, archive: zipfile.ZipFile, classes: int) -> Borrowed | None:
    if stored is None:
        return None
    _require(isinstance(words := stored["words"], list) and set(map(type, words)) == {str}, "borrowed words")
    _require(min(map(len, words)) > 1 and len(set(words)) == len(words), "borrowed words")
    _require(((rarity := _array(archive, "rarity", len(words), below=100)) >= 1).all(), "values of rarity")
    weights = _array(archive, "shared_weights", stored["rows"], classes)
    return Borrowed(words, rarity, _array(archive, "word_rows", len(words), below=len(weights)), weights)


def _calibration(stored: dict[str, Any], labels: int) -> Calibration | SetCalibration:
    if "slope" in stored:
        lists: dict[str, Any] = {name: tuple(stored[name]) for name in ("offsets", "thresholds")}
        numbers = [stored["slope"], stored["lag"], stored.get("least", 0), *lists["offsets"], *lists["thresholds"]]
        _require(
            all(type(each) in (int, float) and abs(each) < 1e12 for each in numbers)
            and set(map(len, lists.values())) <= {1, labels},
            "calibration",
        )
        return SetCalibration(**stored | lists)
    calibration = Calibration(**stored)
    _require(0 < calibration.scale < 1e12 and 0 < calibration.power < 10 and 0 <= calibration.floor < 1, "calibration")
    return calibration


def _text_settings(stored: dict[str, Any]) -> TextSettings:
    user_words = tuple((word, frequency) for word, frequency in stored["user_words"])
    lists: dict[str, Any] = {"user_words": user_words, "rules": stored.get("rules", 1)}
    # Format 1 has only the first.
    later = {"doubted_stopwords", "strip", "boilerplate", "banned_terms", "forced_terms"}
    for name in {"stopwords"} | stored.keys() & later:
        _require(_are_strings(stored[name]) and ("stopwords" in name or all(map(spelling, stored[name]))), name)
        lists[name] = tuple(stored[name])
    _require(_are_strings([word for word, _ in user_words]), "user words")
    _require(all(count is None or (type(count) is int and 0 <= count < 2**40) for _, count in user_words), "user words")
    _require(type(stored["simplify"]) is bool and lists["rules"] in range(1, FORMAT_VERSION + 1), "text settings")
    lists["character_pairs"] = pairs = stored.get("character_pairs", "")
    is_needed = stored["simplify"] and lists["rules"] > 3
    _require(isinstance(pairs, str) and len(pairs) % 2 == 0 and (pairs or not is_needed), "character pairs")
    lists["listed_frequencies"] = tuple((str(term), int(count)) for term, count in stored.get("listed_frequencies", []))
    try:
        return TextSettings(**stored | lists)
    except TextfsError as error:
        raise _Disagreement("text settings") from error


def _layout(stored: dict[str, Any]) -> Layout:
    lists: dict[str, Any] = {
        name: stored.get(name, []) for name in ("columns", "text_columns", "label_columns", "label_names", "classes")
    }
    names = [stored.get(name) or "" for name in ("delimiter", "label_separator", "level_separator", "encoding")]
    _require(all(map(_are_strings, [names, *lists.values()])), "layout")
    lists = {name: tuple(value) for name, value in lists.items()}
    return Layout(**stored | lists)


def _scorer(stored: dict[str, Any], archive: zipfile.ZipFile, terms: int, classes: int, label_sets: bool) -> Scorer:
    if stored["kind"] == "linear":
        return LinearScorer(_array(archive, "weights", terms, classes), _array(archive, "bias", classes))
    ids, neighbors = stored["ids"], stored["neighbors"]
    _require(stored["kind"] == "neighbors" and type(neighbors) is int and neighbors > 0, "scorer")
    _require(ids and _are_strings(ids), "training documents")
    indptr = _array(archive, "indptr", len(ids) + 1)
    _require(indptr[0] == 0 and (np.diff(indptr) >= 0).all(), "values of indptr")
    data = _array(archive, "data", int(indptr[-1]), below=2)
    indices = _array(archive, "indices", len(data), below=terms)
    targets = _array(archive, "targets", len(ids), below=classes + label_sets)
    return NeighborScorer(data, indices, indptr, targets, ids, neighbors, terms, classes, label_sets)
