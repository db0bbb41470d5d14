"""What a model may say of where it came from: the names of files, and none of the folders above them."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from textfs.text.identifiers import EMAIL

_PERSONAL = re.compile(f"(?i){EMAIL}|[0-9](?:[ -]?[0-9]){{7,}}x?")


def without_paths(value: Any) -> Any:
    """A record of training, with only the last part of each absolute path in it."""
    if isinstance(value, dict):
        return {name: without_paths(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(without_paths, value))
    if isinstance(value, str | Path) and Path(value).is_absolute():
        return Path(value).name
    return value


def public_ids(ids: list[str], labels: Collection[str]) -> list[str]:
    """The ids of documents with no long number or address, and of an absolute path only the file and its class."""
    found = []
    for name in ids:
        if Path(name).is_absolute():
            *folders, file = Path(name).parts
            name = "/".join([*filter(labels.__contains__, folders[-1:]), file])
        found.append(_PERSONAL.sub("***", name))
    return found
