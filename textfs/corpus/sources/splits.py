"""Folders that hold a training part and a test part, rather than classes. One name may hold a part and a class."""

import re
import unicodedata
from pathlib import Path

from textfs.corpus.formats.tables import TABLE_SUFFIXES
from textfs.corpus.sources.access import readable_name, reading
from textfs.corpus.sources.folders import list_folder

_TRAIN = ("train", "training", "trainset", "训练", "训练集", "訓練", "訓練集", "训练语料", "训练数据")
# In order of preference.
_TEST = ("test", "testing", "testset", "answer", "测试", "测试集", "測試", "測試集", "测试语料", "测试数据")
_DEV = ("dev", "develop", "val", "valid", "validation", "eval", "holdout", "验证", "验证集", "驗證", "驗證集", "开发集")
_ALSO_CLASSES = ("answer", "dev", "develop", "eval", "testing", "valid", "validation", "测试", "測試", "验证", "驗證")
_ROLES = _TRAIN + _TEST + _DEV
# A word ends where the script changes, and 训练集 needs no space around it.
_SET = "(?:训练|訓練|测试|測試|验证|驗證|开发)集"
_WORD = re.compile(rf"{_SET}|[A-Z]?[a-z]+|[A-Z]+|(?:(?!{_SET})[^\W\d_A-Za-z])+")
_FILLER = re.compile(r"(?<![a-z])(?:corpus|data|dataset|set)(?![a-z])", re.IGNORECASE)
_EDGES = " _-.()[]（）【】"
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
    return readable_name(path.name if is_folder or path.suffix[1:].lower() in _ROLES else path.stem)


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
    rests = {path: split_name(bare_name(path, path.is_dir()))[1] for path in parts}
    trained = {rests[path] for path, role in parts.items() if role in (*_TRAIN, None)}
    return len(trained) > 1 and any(rests[path] in trained - {""} for path in parts if parts[path] in _TEST + _DEV)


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
        # Two classes take two folders, so with one the corpus can only be a table beside it.
        tables = {path: _file_role(path) for path, _ in entries if path.suffix.lower() in TABLE_SUFFIXES}
        return tables if len(folders) == 1 and any(role in _TRAIN for role in tables.values()) else {}
    files = {path: _file_role(path) for path, _ in entries if not is_about(path)}
    texts = {path: role for path, role in files.items() if path.suffix.lower() in ("", ".txt", f".{role}")}
    if lines and not set(files.values()) & set(_TRAIN) and list(texts.values()).count(None) > 1:
        return texts if _hold_classes(texts) else {}  # "driving test.txt" is a class like the others
    return {path: role for path, role in files.items() if path.suffix.lower() in TABLE_SUFFIXES or texts.get(path)}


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
