"""Folders that hold a training part and a test part, rather than classes."""

import re
from pathlib import Path

from textfs.corpus.formats.tables import TABLE_SUFFIXES
from textfs.corpus.sources.access import reading
from textfs.corpus.sources.folders import list_folder

_TRAIN = ("train", "training", "trainset", "训练", "训练集", "訓練", "訓練集", "训练语料")
# In order of preference.
_TEST = ("test", "testing", "testset", "answer", "测试", "测试集", "測試", "測試集", "测试语料")
_DEV = ("dev", "val", "valid", "validation", "eval", "holdout", "验证", "验证集", "驗證", "驗證集", "开发集")
_ALSO_CLASSES = ("answer", "dev", "eval", "testing", "valid", "validation", "测试", "測試", "验证", "驗證")
_FILLERS = ("corpus", "data", "dataset", "set")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _folder_role(folder: Path) -> str | None:
    words = [word for word in _words(folder.name) if word not in _FILLERS]
    return words[0] if len(words) == 1 and words[0] in _TRAIN + _TEST + _DEV else None


def _file_role(file: Path) -> str | None:
    roles = [word for word in _words(file.name) if word in _TRAIN + _TEST + _DEV]
    return roles[0] if len(roles) == 1 else None


def _has_subfolders(folder: Path) -> bool:
    return any(is_folder for _, is_folder in list_folder(folder))


def find_parts(root: Path) -> dict[Path, str | None]:
    """The corpora inside `root`, each with the word that names its role; nothing if it holds classes."""
    entries = list(list_folder(root))
    folders = {path: _folder_role(path) for path, is_folder in entries if is_folder}
    if folders:
        parts = {path: role for path, role in folders.items() if role}
        if len(parts) == len(folders):
            return dict(parts)
        # Beside other folders, "train" and "test" may be classes, unless "train" holds classes itself.
        if len(parts) > 1 and any(role in _TRAIN and _has_subfolders(path) for path, role in parts.items()):
            return dict(parts)
        # Two classes take two folders, so with one the corpus can only be a table beside it.
        tables = {path: _file_role(path) for path, _ in entries if path.suffix.lower() in TABLE_SUFFIXES}
        return tables if len(folders) == 1 and any(role in _TRAIN for role in tables.values()) else {}
    files = {path: _file_role(path) for path, _ in entries}
    return {
        path: role
        for path, role in files.items()
        if path.suffix.lower() in TABLE_SUFFIXES or (role and path.suffix.lower() in ("", ".txt", f".{role}"))
    }


def is_held_out(name: str) -> bool:
    """Whether a folder or sheet among others is plainly not a class or a batch."""
    return _folder_role(Path(name)) in set(_TEST + _DEV) - set(_ALSO_CLASSES)


def find_roles(root: Path) -> tuple[list[Path], list[Path]]:
    """What to train on inside `root`, and what might serve as a test part, the likeliest first."""
    with reading(root):
        parts = find_parts(root) if root.is_dir() else {}
    tests = [part for roles in (_TEST, _DEV) for part, role in parts.items() if role in roles]
    return sorted((part for part in parts if part not in tests), key=lambda part: parts[part] is None), tests


def has_role(path: Path) -> bool:
    return _file_role(path) is not None


def find_split(path: Path | str) -> tuple[Path, Path | None] | None:
    """The training corpus inside `path` and its test corpus, if any. None unless each is one file or folder."""
    trains, tests = find_roles(Path(path))
    trains = list(filter(has_role, trains)) or trains * (not tests)
    tests = [test for test in tests if _file_role(test) in _TEST] or tests
    return (trains[0], tests[0] if tests else None) if len(trains) == 1 and len(tests) < 2 else None
