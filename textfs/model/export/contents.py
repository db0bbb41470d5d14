"""What `model.json` holds. docs/export.md describes each key."""

from base64 import b64encode
from dataclasses import asdict
from typing import Any

import numpy as np

from textfs.errors import ModelError
from textfs.model.calibration import SetCalibration
from textfs.model.export.fixtures import fixtures
from textfs.model.export.term_making import term_making
from textfs.model.familiarity import Familiarity
from textfs.model.model import Model
from textfs.model.negation import negated_word
from textfs.model.scorers import LinearScorer
from textfs.text.packing import Terms

VERSION = 2


def contents(model: Model) -> dict[str, Any]:
    scorer, borrowed = model.scorer, model.borrowed
    if not isinstance(scorer, LinearScorer):
        raise ModelError("A model of --classifier knn cannot be exported: train again with another classifier.")
    calibration = asdict(model.calibration)
    if is_sets := isinstance(model.calibration, SetCalibration):
        calibration |= {
            name: np.broadcast_to(calibration[name], len(model.labels)).tolist() for name in ("offsets", "thresholds")
        }
    frequencies = zip(model.terms, model.document_frequency.tolist(), strict=True)
    return {
        "format": "textfs-export",
        "version": VERSION,
        "labels": model.labels,
        "multi_label": is_sets,
        "text": term_making(model.text),
        "terms": model.terms,
        "idf": _numbers(model.idf),
        "weights": _numbers(scorer.weights),
        "bias": _numbers(scorer.bias),
        "borrowed": borrowed
        and {
            "words": borrowed.words,
            "idf": _numbers(borrowed.rarity),
            "rows": borrowed.word_rows.tolist(),
            "weights": _numbers(borrowed.shared_weights),
        },
        "negation": {
            "strength": model.negation,
            "documents": {term: count for term, count in frequencies if model.negation and negated_word(term)},
        },
        "rules": [rule._asdict() for rule in model.user_rules],
        "calibration": calibration,
        "familiarity": _familiarity(model.familiarity),
        "shares": _numbers(model.class_shares),
        "fixtures": fixtures(model),
    }


def _familiarity(familiarity: Familiarity | None) -> dict[str, Any] | None:
    """It changes an answer only through the ceiling. Every word goes by its code, so a port has one way to find it."""
    if familiarity is None or familiarity.ceiling is None:
        return None
    codes = np.concatenate([Terms.of(familiarity.words).codes, familiarity.codes])
    return {
        "codes": b64encode(codes.astype("<u8").tobytes()).decode(),
        "steps": b64encode(familiarity.steps.tobytes()).decode(),
        "usual": _numbers(familiarity.usual),
        **familiarity.lengths._asdict(),
        "ceiling": familiarity.ceiling._asdict(),
    }


def _numbers(array: np.ndarray) -> list[Any]:
    """With no more digits than their type holds, which halves the file."""
    return array.astype(str).astype(float).tolist()
