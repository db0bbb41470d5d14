from pathlib import Path

from textfs.corpus.splits import find_parts as find_parts
from textfs.corpus.splits import find_roles


# SHIM: scripts should call open_parts(path, None, ReadSettings()), and take the `path` of each part
def find_split(path: Path) -> tuple[Path, Path | None]:
    trains, tests = find_roles(path, False)
    return trains[0], tests[0][0] if tests else None
