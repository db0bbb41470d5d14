"""The three files of `textfs export`."""

import json
from pathlib import Path
from typing import Any

from textfs.errors import OutputError
from textfs.model.export.contents import contents
from textfs.model.model import Model
from textfs.runtime.files import replacing, writing

# Exact versions, since a new segmenter can cut a text differently.
PACKAGES = {"@node-rs/jieba": "2.0.3", "parse5": "8.1.1"}

_NAME = "textfs-model"
_RUNTIME = Path(__file__).with_name("textfs.mjs")


def export(model: Model, folder: Path) -> None:
    """Nothing is written for a model that is refused."""
    needed = {name: version for name, version in PACKAGES.items() if name != "parse5" or "html" in model.text.strip}
    package = {"name": _NAME, "private": True, "type": "module", "exports": "./textfs.mjs", "dependencies": needed}
    files = {
        "package.json": _encoded(package, indent=2),  # first, since it marks the folder as ours
        _RUNTIME.name: _RUNTIME.read_bytes(),
        "model.json": _encoded(contents(model), separators=(",", ":")),
    }
    with writing(folder):
        if (taken := [name for name in files if (folder / name).exists()]) and not _is_ours(folder):
            raise OutputError(f"{folder} has a {taken[0]} that textfs did not write: export to a folder of its own.")
        if folder.is_file():
            raise OutputError(f"Cannot write into {folder}: it is a file. Give the name of a folder.")
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with replacing(folder / name) as file:
            file.write(content)


def _encoded(value: Any, **layout: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, allow_nan=False, **layout) + "\n").encode(errors="backslashreplace")


def _is_ours(folder: Path) -> bool:
    return (package := folder / "package.json").is_file() and f'"{_NAME}"'.encode() in package.read_bytes()
