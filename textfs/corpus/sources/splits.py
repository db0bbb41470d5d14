"""Folders that hold a training part and a test part, rather than classes. One name may hold a part and a class."""

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from textfs.corpus.formats.tables import TABLE_SUFFIXES
from textfs.corpus.sources.access import readable_name, reading
from textfs.corpus.sources.folders import list_folder
from textfs.runtime.compression import format_suffix, plain_path

_TRAIN = ("train", "training", "trainset", "训练", "训练集", "訓練", "訓練集", "训练语料", "训练数据")
# In order of preference.
_TEST = ("test", "testing", "testset", "answer", "测试", "测试集", "測試", "測試集", "测试语料", "测试数据")
_DEV = ("dev", "develop", "val", "valid", "validation", "eval", "holdout", "验证", "验证集", "驗證", "驗證集", "开发集")
_ALSO_CLASSES = ("answer", "dev", "develop", "eval", "testing", "valid", "validation", "测试", "測試", "验证", "驗證")
_ROLES = _TRAIN + _TEST + _DEV
_ANY_ROLE = re.compile("|".join(_ROLES))
# A word ends where the script changes, and 训练集 needs no space around it.
_SET = "(?:训练|訓練|测试|測試|验证|驗證|开发)集"
_WORD = re.compile(rf"{_SET}|[A-Z]?[a-z]+|[A-Z]+|(?:(?!{_SET})[^\W\d_A-Za-z])+")
_FILLER = re.compile(r"(?<![a-z])(?:corpus|data|dataset|set)(?![a-z])", re.IGNORECASE)
_EDGES = " _-.()[]（）【】"
_SHARD_NUMBER = re.compile(r"(?<!\d)0\d\d+")
_ABOUT = re.compile(r"readme|licen[cs]e|说明", re.IGNORECASE)


def split_name(name: str) -> tuple[str | None, str]:
    """The word for a part, if a name holds just one, and the rest of the name.

    >>> split_name("train_物流"), split_name("物流测试集"), split_name("软件测试")
    (('train', '物流'), ('测试集', '物流'), (None, '软件测试'))
    """
    found = [word for word in _WORD.finditer(name) if word[0].lower() in _ROLES]
    if len(found) != 1:
        return None, name
    sides = (_FILLER.sub("", side).strip(_EDGES) for side in (name[: found[0].start()], name[found[0].end() :]))
    return found[0][0].lower(), "_".join(filter(None, sides))


def bare_name(path: Path, is_folder: bool = False) -> str:
    """A name without its format. In `news.train`, the suffix is a part."""
    plain = plain_path(path)
    return readable_name(path.name if is_folder else plain.name if plain.suffix[1:].lower() in _ROLES else plain.stem)


def class_names(names: list[str]) -> list[str]:
    """Without the word for a part, if all hold the same part. In a phrase such as "unit test", it is no such word."""
    split = [split_name(name) for name in names]
    is_part = any({role for role, _ in split} <= set(roles) for roles in (_TRAIN, _TEST, _DEV))
    if is_part and all(rest for _, rest in split) and not any(re.search("[a-z] [A-Za-z]", name) for name in names):
        names = [rest for _, rest in split]
    return [unicodedata.normalize("NFC", name) for name in names]  # macOS may store names decomposed


def is_about(path: Path) -> bool:
    return bool(_ABOUT.fullmatch(path.stem))


def _folder_role(folder: Path) -> str | None:
    role, rest = split_name(folder.name)
    return None if _WORD.search(rest) else role


def _file_role(file: Path) -> str | None:
    return split_name(readable_name(file.name))[0]


def _has_subfolders(folder: Path) -> bool:
    return any(is_folder for _, is_folder in list_folder(folder))


def _hold_classes(parts: dict[Path, str | None]) -> bool:
    """Whether the training part comes under several names, and one of them comes again in another part."""
    rests = {path: (path.parent, split_name(bare_name(path, path.is_dir()))[1]) for path in parts}
    trained = {rests[path] for path, role in parts.items() if role in (*_TRAIN, None)}
    is_below = len({parent for parent, _ in trained}) > 1
    named = {each for each in trained if each[1] or is_below}
    return len(trained) > 1 and any(rests[path] in named for path in parts if parts[path] in _TEST + _DEV)


def _inner_role(path: Path) -> str | None:
    """Of a folder or a file whose name is only that of a part."""
    return _folder_role(Path(bare_name(path, os.path.isdir(path))))  # noqa: PTH112 (Path.is_dir can raise)


def _parts_below_classes(folders: list[Path]) -> dict[Path, str | None]:
    """CLASS/train and CLASS/test. Whatever else the classes hold is for training."""
    roles: dict[Path, str | None] = {}
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as scan:  # a plain corpus is looked through quickly
            roles |= {Path(each): _inner_role(Path(each)) for each in scan if _ANY_ROLE.search(each.name.lower())}
    trained = {path.parent for path, role in roles.items() if role in _TRAIN}
    if 2 * len(trained) <= len(folders) or len(folders) < 2 or not set(roles.values()) & {*_TEST, *_DEV}:
        return {}
    parted = {path.parent for path, role in roles.items() if role}
    inside = ([path for path, _ in list_folder(each)] if each in parted else [each] for each in folders)
    return {path: roles.get(path) for paths in inside for path in paths if not is_about(path)}


def are_below_classes(paths: Sequence[Path], lines: bool) -> bool:
    """Whether each is named only as a part, in a folder of its own, and holds documents, not classes or tables."""
    if len({path.parent for path in paths}) < 2 or not all(map(_inner_role, paths)):
        return False
    if not lines and not all(path.is_dir() for path in paths):
        return False
    held = (each for path in paths for each in (list_folder(path) if path.is_dir() else [(path, False)]))
    kinds = [is_folder or format_suffix(path) in TABLE_SUFFIXES for path, is_folder in held if not is_about(path)]
    return 2 * sum(kinds) < len(kinds)


def find_parts(root: Path, lines: bool = False) -> dict[Path, str | None]:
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
        if all((named := {path: _file_role(path) for path in folders}).values()) and _hold_classes(named):
            return named
        if below := _parts_below_classes(list(folders)):
            return below
        # Two classes take two folders, so with one the corpus can only be a table beside it.
        tables = {path: _file_role(path) for path, _ in entries if format_suffix(path) in TABLE_SUFFIXES}
        return tables if len(folders) == 1 and any(role in _TRAIN for role in tables.values()) else {}
    files = {path: _file_role(path) for path, _ in entries if not is_about(path)}
    texts = {path: role for path, role in files.items() if format_suffix(path) in ("", ".txt", f".{role}")}
    if lines and not set(files.values()) & set(_TRAIN) and list(texts.values()).count(None) > 1:
        return texts if _hold_classes(texts) else {}  # "driving test.txt" is a class like the others
    return {path: role for path, role in files.items() if format_suffix(path) in TABLE_SUFFIXES or texts.get(path)}


def is_held_out(name: str) -> bool:
    """Whether a folder or sheet among others is plainly not a class or a batch."""
    return _folder_role(Path(name)) in set(_TEST + _DEV) - set(_ALSO_CLASSES)


def find_roles(root: Path, lines: bool = False) -> tuple[list[Path], list[list[Path]]]:
    """What to train on inside `root`, and what might serve as a test part, the likeliest first."""
    with reading(root):
        parts = find_parts(root, lines) if root.is_dir() else {}
    trains = sorted((part for part, role in parts.items() if role in (*_TRAIN, None)), key=lambda part: not parts[part])
    tests: list[list[Path]] = []
    for roles in (_TEST, _DEV):
        group = [part for part, role in parts.items() if role in roles]
        is_one = _hold_classes({part: parts[part] for part in trains + group}) or (lines and not trains and group)
        is_one = is_one or (len(group) > 1 and len({_SHARD_NUMBER.sub("", part.name) for part in group}) == 1)
        tests += [group] if is_one else [[part] for part in group]
    return trains, tests


def has_role(path: Path) -> bool:
    return _file_role(path) is not None


def find_split(path: Path | str) -> tuple[Path, Path | None] | None:
    """The training corpus inside `path` and its test corpus, if any. None unless each is one file or folder."""
    trains, groups = find_roles(Path(path))
    tests = [test for group in groups for test in group]
    trains = list(filter(has_role, trains)) or trains * (not tests)
    tests = [test for test in tests if _file_role(test) in _TEST] or tests
    return (trains[0], tests[0] if tests else None) if len(trains) == 1 and len(tests) < 2 else None
