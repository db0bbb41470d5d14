"""Folders that hold a training part and a test part, rather than classes. One name may hold a part and a class."""

import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from textfs.corpus.folders import is_about, list_folder
from textfs.corpus.reader import is_table_name
from textfs.corpus.source import readable_name
from textfs.runtime.compression import format_suffix, plain_path

_TRAIN = ["train", "training", "trainset", "训练", "训练集", "訓練", "訓練集", "训练语料", "训练数据"]
_TEST = ["test", "testing", "testset", "answer", "测试", "测试集", "測試", "測試集", "测试语料", "测试数据"]
_DEV = ["dev", "develop", "val", "valid", "validation", "eval", "holdout", "验证", "验证集", "驗證", "驗證集", "开发集"]
_ROLES = dict.fromkeys(_TRAIN, "train") | dict.fromkeys(_TEST, "test") | dict.fromkeys(_DEV, "dev")
_ANY_ROLE = re.compile("|".join(_ROLES), re.IGNORECASE)
_ALSO_CLASS = re.compile("answer|dev|eval|testing|valid|(?:测试|測試|验证|驗證)(?!集|语料|数据)", re.IGNORECASE)
_HELD_OUT = {"test", "dev"}
# A word ends where the script changes, and 训练集 needs no space around it.
_SET = "(?:训练|訓練|测试|測試|验证|驗證|开发)集"
_WORD = re.compile(rf"{_SET}|[A-Z]?[a-z]+|[A-Z]+|(?:(?!{_SET})[^\W\d_A-Za-z])+")
_FILLER = re.compile(r"(?<![a-z])(?:corpus|data|dataset|set|split|subset)(?![a-z])", re.IGNORECASE)
_EDGES = " _-=.()[]（）【】"
_SHARD_NUMBER = re.compile(r"(?<!\d)0\d\d+")

Parts = dict[Path, str | None]
"""Each path with its role: train, test, dev, or None if its name tells none."""


def split_name(name: str) -> tuple[str | None, str]:
    """The role of a part, if a name holds the word for just one, and the rest of the name.

    >>> split_name("train_物流"), split_name("物流测试集"), split_name("软件测试")
    (('train', '物流'), ('test', '物流'), (None, '软件测试'))
    """
    found = [word for word in _WORD.finditer(name) if word[0].lower() in _ROLES]
    if len(found) != 1:
        return None, name
    (word,) = found
    sides = (_FILLER.sub("", side).strip(_EDGES) for side in (name[: word.start()], name[word.end() :]))
    return _ROLES[word[0].lower()], "_".join(filter(None, sides))


def bare_name(path: Path) -> str:
    """A name without its format. In `news.train`, the suffix is a part."""
    plain = plain_path(path)
    is_whole = plain.suffix[1:].lower() in _ROLES or os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise)
    return readable_name(plain.name if is_whole else plain.stem)


def class_names(names: list[str]) -> list[str]:
    """Without the word for a part, if all hold the same part. In a phrase such as "unit test", it is no such word."""
    split = list(map(split_name, names))
    if len(dict(split)) == 1 and all(map(all, split)) and not re.search("[a-z] [A-Za-z]", "/".join(names)):
        names = [rest for _, rest in split]
    return [unicodedata.normalize("NFC", name) for name in names]  # macOS may store names decomposed


def role_of(path: Path) -> str | None:
    name = readable_name(path.name)
    return sole_role(name) if "=" in name else split_name(name)[0]  # label=test is a class, and split=test a part


def sole_role(name: str) -> str | None:
    """Of a name that is only that of a part."""
    role, rest = split_name(name)
    return None if _WORD.search(rest) else role


def is_held_out(name: str) -> bool:
    """Whether a folder or sheet among others is plainly not a class or a batch."""
    return sole_role(name) in _HELD_OUT and not _ALSO_CLASS.search(name)


def _hold_classes(parts: Parts) -> bool:
    """Whether the training part comes under several names, and one of them comes again in another part."""
    rests = {path: (path.parent, split_name(bare_name(path))[1]) for path in parts}
    trained = {rests[path] for path, role in parts.items() if role not in _HELD_OUT}
    again = trained & {rests[path] for path, role in parts.items() if role in _HELD_OUT}
    return len(trained) > 1 and any(rest or len(dict(trained)) > 1 for _, rest in again)


def _parts_below_classes(folders: list[Path]) -> Parts:
    """CLASS/train and CLASS/test. Whatever else the classes hold is for training."""
    roles: Parts = {}
    for folder in folders:
        with suppress(OSError):  # a plain corpus is looked through quickly
            for name in filter(_ANY_ROLE.search, os.listdir(folder)):  # noqa: PTH208
                roles[folder / name] = sole_role(bare_name(folder / name))
    trained = {path.parent for path, role in roles.items() if role == "train"}
    if not 1 < len(folders) < 2 * len(trained) or _HELD_OUT.isdisjoint(roles.values()):
        return {}
    parted = {path.parent for path, role in roles.items() if role}
    inside = (dict(list_folder(each)) if each in parted else [each] for each in folders)
    return {path: roles.get(path) for paths in inside for path in paths if not is_about(path)}


def find_parts(root: Path, lines: bool = False) -> Parts:
    """The corpora inside `root`; nothing if it holds classes."""
    entries = dict(list_folder(root))
    folders = list(filter(entries.get, entries))
    files = {path: role_of(path) for path in entries if not (entries[path] or is_about(path))}
    tables = {path: role for path, role in files.items() if is_table_name(path)}
    if not folders:
        texts = {path: role for path, role in files.items() if format_suffix(path)[1:] in ("", "txt", *_ROLES)}
        if lines and "train" not in files.values() and list(texts.values()).count(None) > 1:
            return texts if _hold_classes(texts) else {}  # "driving test.txt" is a class like the others
        return {path: role for path, role in files.items() if path in tables or texts.get(path)}
    parts: Parts = {path: sole_role(path.name) for path in folders if sole_role(path.name)}
    # Beside other folders, "train" and "test" may be classes, unless "train" holds classes itself.
    holds_classes = (is_folder for path in parts if parts[path] == "train" for _, is_folder in list_folder(path))
    if len(parts) == len(folders) or (len(parts) > 1 and any(holds_classes)):
        return parts
    named = {path: role_of(path) for path in folders}
    if all(named.values()) and _hold_classes(named):
        return named
    # Two classes take two folders, so with one the corpus can only be a table beside it.
    return tables if len(folders) == 1 and "train" in tables.values() else _parts_below_classes(folders)


def find_roles(root: Path, lines: bool) -> tuple[list[Path], list[list[Path]]]:
    """What to train on inside `root`, and what might serve as a test part, the likeliest first."""
    parts = find_parts(root, lines)
    roles = "train", None, "test", "dev"
    named, unnamed, *groups = ([path for path in parts if parts[path] == role] for role in roles)
    trains, tests = named + unnamed, []
    for group in filter(None, groups):
        are_shards = len({_SHARD_NUMBER.sub("", path.name) for path in group}) == 1
        is_one = are_shards or (lines and not trains) or _hold_classes({path: parts[path] for path in trains + group})
        tests += [group] if is_one else [[path] for path in group]
    return trains, tests
