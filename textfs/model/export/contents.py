"""What `model.json` holds. docs/export.md describes each key."""

from dataclasses import asdict
from typing import Any

import numpy as np

from textfs.errors import ModelError
from textfs.model.calibration import SetCalibration
from textfs.model.export.fixtures import fixtures
from textfs.model.export.term_making import term_making
from textfs.model.model import Model
from textfs.model.negation import negated_word
from textfs.model.scorers import LinearScorer

VERSION = 1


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
            "documents": {term: count for term, count in frequencies if negated_word(term)},
        },
        "rules": [rule._asdict() for rule in model.user_rules],
        "calibration": calibration,
        "shares": _numbers(model.class_shares),
        "fixtures": fixtures(model),
    }


def _numbers(array: np.ndarray) -> list[Any]:
    """With no more digits than their type holds, which halves the file."""
    return array.astype(str).astype(float).tolist()
