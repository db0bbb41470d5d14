"""The teacher: a pretrained sentence encoder. It is used while training, and is no part of the model."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from textfs.errors import ModelError, SettingsError, cause_of, import_extra
from textfs.progress import stage
from textfs.runtime.cache import Cache
from textfs.settings import TEACHER_CHARACTERS

_FEWEST_CHARACTERS = 8
_SHELVES = 64  # cache entries for each encoder
_PROBES = ["今天的比赛很精彩。", "The bank raised its rates by 0.25%."]


def teacher_name(teacher: Any) -> str:
    return type(teacher).__name__ if _is_encoder(teacher) else str(teacher)


def _is_encoder(teacher: Any) -> bool:
    return hasattr(teacher, "encode") and not isinstance(teacher, str)


def load_encoder(teacher: Any) -> Any:
    """From a name on huggingface.co or a folder. Anything with `encode(texts)` is one already."""
    if _is_encoder(teacher):
        return teacher
    name, is_folder = str(teacher), Path(teacher).is_dir()
    if not is_folder and (Path(name).exists() or Path(name).is_absolute() or name.startswith(".") or not name):
        raise SettingsError(f"--teacher {name} is no folder: give a model's folder, or its name on huggingface.co.")
    with stage("Loading the teacher"):
        library = import_extra("sentence_transformers", "teacher", "--teacher")
        try:
            return library.SentenceTransformer(name, trust_remote_code=False)  # it takes a GPU if there is one
        except Exception as error:  # the hub, transformers and torch each have their own
            if "trust_remote_code" in str(error):
                remedy = "choose an encoder that needs no code of its own, since textfs runs none"
            elif is_folder:
                remedy = "give a folder that sentence-transformers saved"
            else:
                remedy = (
                    "check the name; or set HF_ENDPOINT to a mirror of huggingface.co; "
                    "or download the model elsewhere, as from ModelScope, and give its folder"
                )
            raise ModelError(f"Cannot load the teacher {name} ({cause_of(error)}): {remedy}.") from error


def excerpt(text: str, characters: int = TEACHER_CHARACTERS) -> str:
    """Of a long text, its opening and two later passages."""
    text = " ".join(text.split())
    if len(text) <= characters:
        return text
    passage = characters // 4 - 1
    starts = (2 * passage + (len(text) - 2 * passage) * third // 3 for third in (1, 2))
    return " ".join([text[: 2 * passage], *(text[start : start + passage] for start in starts)])


def fitted_excerpt(text: str, encoder: Any) -> str:
    """Within the encoder's `max_seq_length`, or it would cut off the later passages unseen."""
    limit, tokenizer = getattr(encoder, "max_seq_length", None), getattr(encoder, "tokenizer", None)
    shown, characters = excerpt(text), TEACHER_CHARACTERS
    while isinstance(limit, int) and characters > _FEWEST_CHARACTERS:
        # With no tokenizer to ask, each character is a token, and two more mark the ends.
        tokens = len(tokenizer(shown, verbose=False)["input_ids"]) if callable(tokenizer) else len(shown) + 2
        if tokens <= limit:
            break
        characters = max(min(characters, len(shown)) * limit // tokens, _FEWEST_CHARACTERS)
        shown = excerpt(text, characters)
    return shown


def embed(encoder: Any, texts: Sequence[str], cache: Cache) -> np.ndarray:
    """(texts, dimensions). Each few dozen are cached as they are done, so an interrupted run goes on where it was."""

    def encoded(some: list[str]) -> np.ndarray:
        vectors = np.asarray(encoder.encode(some), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(some) or not np.isfinite(vectors).all():
            raise ModelError("The teacher does not give one vector of numbers for each text: choose another.")
        return (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)).astype(np.float16)

    # An encoder is known by what it does, since the model behind a name or in a folder can change.
    identity = hashlib.sha256(encoded(_PROBES).tobytes()).hexdigest()[:36]
    keys = [int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) for text in texts]
    wanted, found = dict(sorted(zip(keys, texts, strict=True))), dict[int, np.ndarray]()
    with stage("Asking the teacher", len(wanted)) as progress:
        for number in range(_SHELVES):
            name, own = f"{identity}-{number}", [key for key in wanted if key % _SHELVES == number]
            stored = cache.get(name) if own else None
            shelf = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True)) if stored else {}
            missing = [key for key in own if key not in shelf]
            if missing:
                shelf.update(zip(missing, encoded([wanted[key] for key in missing]), strict=True))
                cache.put(name, {"keys": np.array(list(shelf), np.uint64), "vectors": np.array(list(shelf.values()))})
            found.update((key, shelf[key]) for key in own)
            progress.advance(len(own))
    return np.array([found[key] for key in keys], np.float32)
