"""What the user asked of a command, and the settings that this makes."""

import csv
import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from textfs.corpus.label_names import label_name_lines
from textfs.errors import SettingsError, UnknownOptionError
from textfs.flags import COMMANDS, flags_of
from textfs.option import Files, Flag, Several, flag_name
from textfs.runtime.files import named_paths
from textfs.settings import (
    AnswerSettings,
    ReadSettings,
    RunSettings,
    TextSettings,
    TrainSettings,
    stopword_lists,
)
from textfs.text.wordlists import text_settings

# What --textbook allows of each option. The first is its default.
_TEXTBOOK: dict[str, list[Any]] = {
    "features": ["words"],
    "stopwords": [["hit"]],
    "classifier": ["nb", "knn"],
    "auto": [None],
    "vocabulary": [None],
}


class Options(dict[str, Any]):
    """Only those that were set. Any other reads as None."""

    def __init__(self, command: str, values: Mapping[str, Any]) -> None:
        flags, values = flags_of(command), dict(values)
        # TextClassifier's names for three of them.
        if "cache" in values and "no_cache" in flags:
            values["no_cache"] = not values.pop("cache")
        if values.get("simplify") is False and "no_simplify" in flags:
            values["no_simplify"] = True
        if "selector_params" in values and "param" in flags:
            values["param"] = values.pop("selector_params")
        for name, value in values.items():
            if name not in flags:
                raise UnknownOptionError(f"{command} has no option {name!r}: choose from {', '.join(flags)}.")
            if value is not None and value is not False:
                self[name] = _plain_value(name, flags[name], value)
                flags[name].check(flag_name(name), self[name])
        if self["simplify"] and self["no_simplify"]:
            raise SettingsError("--simplify and --no-simplify disagree: give one of them.")
        if self["textbook"]:
            self._follow_textbook(flags)

    def _follow_textbook(self, flags: Mapping[str, Flag]) -> None:
        self.setdefault("selector", "igisca-paper")
        if "classifiers" in flags:
            self.setdefault("classifiers", _TEXTBOOK["classifier"])
        for name, allowed in _TEXTBOOK.items():
            if self.get(name, allowed[0]) not in allowed:
                raise SettingsError(f"--textbook fixes what --{name} would change: drop one of them.")
            if allowed[0]:
                self.setdefault(name, allowed[0])
        classifiers = comma_list(self.get("classifiers", self["classifier"])) or []
        if any(name not in _TEXTBOOK["classifier"] for name in classifiers):
            raise SettingsError("--textbook has only the classifiers nb and knn: drop it, or change --classifiers.")
        if "knn" in classifiers:
            self.setdefault("vote_balance", 0.0)  # the paper's KNN knows nothing of the classes' sizes

    def __missing__(self, name: str) -> None:
        return None

    def among(self, *names: str) -> dict[str, Any]:
        return {name: self[name] for name in names if name in self}

    def _fields_of(self, settings: Any) -> dict[str, Any]:
        return self.among(*(field.name for field in fields(settings)))

    def read_settings(self) -> ReadSettings:
        given = self._fields_of(ReadSettings)
        given.pop("like", None)  # the flag of that name is a model
        for name in self.among("classes", "text_column", "label_column"):
            given[name] = tuple(map(str, comma_list(given[name]) or ())) or None
        if "label_names" in given:
            given["label_names"] = label_name_lines(given["label_names"])
        return ReadSettings(**given)

    def text_settings(self, simplify: bool = TextSettings.simplify) -> TextSettings:
        """`simplify` holds unless a flag says otherwise."""
        given = self.among(*COMMANDS["train"]["Making terms"], "keep_terms", "vocabulary")
        given.setdefault("simplify", not given.pop("no_simplify", not simplify))
        text = text_settings(**given)
        of_words = {"stopwords": text.stopwords, "user_dict": text.user_words, "segmenter": text.segmenter != "fast"}
        for name in filter(of_words.get, of_words) if text.features == "chars" else ():
            raise SettingsError(
                f"{flag_name(name)} has no effect with --features chars, which has no words: drop one of them."
            )
        return text

    def train_fields(self) -> dict[str, Any]:
        """The fields of `TrainSettings` that were set."""
        given = self._fields_of(TrainSettings)
        if self["param"]:
            given["selector_params"] = _assignments("--param", self["param"], "NAME=VALUE")
        if "nb_alpha" in self and not self.among("smoothing", "auto"):
            given.setdefault("classifier", "nb")
        if "selector" in given:
            from textfs.selection import selector_name

            given["selector"] = self["selector"] = selector_name(self["selector"])
        return given

    def answer_settings(self) -> AnswerSettings:
        given = self._fields_of(AnswerSettings)
        given["recall"] = _assignments("--recall", self["recall"] or {}, "LABEL=0.9")
        return AnswerSettings(**given)

    def run_settings(self) -> RunSettings:
        return RunSettings(**self._fields_of(RunSettings), cache=not self["no_cache"])

    def word_files(self) -> Iterator[Path]:
        """The files that options name, and that are read."""
        for name in self["stopwords"] or ():
            if name not in ("auto", "none", *stopword_lists()):
                yield Path(name)
        for value in self.among("user_dict", "drop_terms", "keep_terms", "vocabulary", "rules", "label_names").values():
            yield from named_paths(value)
        yield from filter(Path.is_file, named_paths(self["vectors"]))

    def command_line(self, *words: str) -> str:
        """The command with these options. What exists only in memory is named in capitals."""
        line = ["textfs", *words]
        for name, value in self.items():
            flag = flags_of(words[0])[name]
            if name == "classes" and not isinstance(value, str):
                value = ",".join('"{}"'.format(str(each).replace('"', '""')) for each in value)
            elif name == "strip":
                value = ",".join(value)
            elif flag.kind in (Path, Files):
                value = named_paths(value) or flag.metavar
            elif name == "teacher" and not isinstance(value, str | Path):
                value = "FOLDER"
            elif isinstance(value, Mapping):
                value = [f"{key}={each}" for key, each in value.items()]
            for item in value if isinstance(value, list) else [value]:
                line += [flag_name(name)] if item is True else [flag_name(name), str(item)]
        return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)


def _plain_value(name: str, flag: Flag, value: Any) -> Any:
    """A keyword's value in the form that the flag gives."""
    is_path = isinstance(value, str | os.PathLike)
    if name == "strip":
        return ",".join(comma_list(value) or ()).replace(",", " ").split()
    if flag.kind is Path and is_path:
        return Path(value)
    if flag.kind is Files and is_path:
        return [Path(value)]
    if flag.kind is Several and not isinstance(value, Mapping):
        return [value] if is_path or isinstance(value, int) else list(value)
    return value


def comma_list(value: Any) -> list[Any] | None:
    """The items of a list, or of a text with commas between them."""
    if isinstance(value, str):
        return [item.strip() for row in csv.reader(value.splitlines(), skipinitialspace=True) for item in row if item]
    if value is None:
        return None
    return list(value) if isinstance(value, Iterable) else [value]


def _assignments(flag: str, given: Mapping[Any, Any] | list[str], form: str) -> dict[str, Any]:
    """The values of a flag that is written as NAME=VALUE."""
    if isinstance(given, Mapping):
        return {str(name): value for name, value in given.items()}
    parsed = {}
    for assignment in dict.fromkeys(map(str, given)):
        name, equals, value = assignment.rpartition("=")
        if not equals:
            raise SettingsError(f"{flag} {assignment} has no value: write {form}.")
        if flag == "--param":
            name = name.strip().replace("-", "_")
        if name in parsed:
            raise SettingsError(f"{flag} gives {name} twice: keep one of them.")
        parsed[name] = typed_value(value.strip())
    return parsed


def typed_value(text: str) -> Any:
    """Numbers, true, false and none are what they say, and anything else is text."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
