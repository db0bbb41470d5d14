"""What an option is: a default, a check and a line of help, all in one field of a class of settings."""

import math
from collections.abc import Collection
from dataclasses import field, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from textfs.errors import SettingsError

Several = list[str]
Inputs = list[Path]
Files = list[Path]  # lists of words or rules, which add up


class Flag(NamedTuple):
    """An option as it is given: a keyword in Python, and a flag on the command line. None is as if it were not given.

    A whole number lies within `bounds`, and any other strictly between them, unless they are `closed`.
    """

    kind: Any
    metavar: str | None
    help: str
    default: Any = None
    """As the help shows it."""
    bounds: tuple[float, float] | None = None
    closed: bool = False
    choices: Collection[str] = ()

    @property
    def described(self) -> str:
        return self.help if self.default is None else f"{self.help}  [default: {self.default}]".strip()

    def check(self, name: str, value: Any) -> None:
        if self.choices:
            for each in value if self.kind is Several else [value]:
                require_choice(name, each, self.choices)
        if self.bounds and self.kind is int:
            require_whole(name, value, int(self.bounds[0]))
        if self.bounds:
            require_number(name, value, *self.bounds, closed=self.closed or self.kind is int)


def switch(help: str) -> Flag:
    return Flag(bool, None, help)


def count(help: str, default: Any = None, least: int = 1, most: float = math.inf, metavar: str = "N") -> Flag:
    return Flag(int, metavar, help, default, (least, most))


def amount(metavar: str, help: str) -> Flag:
    return Flag(float, metavar, help, bounds=(0, math.inf))


def share(metavar: str, help: str, default: float | str | None = None, closed: bool = False) -> Flag:
    return Flag(float, metavar, help, default, (0, 1), closed)


def choice(choices: Collection[str], help: str, default: str | None = None) -> Flag:
    return Flag(str, "|".join(choices), help, default, choices=choices)


def option(default: Any, topic: str, flag: Flag, name: str | None = None) -> Any:
    """A field that the user can set, in every command that has its `topic`. `name` is for a flag with another name.

    A default that must be made is given as the function that makes it.
    """
    if flag.default is None and flag.kind in (str, int, float):
        flag = flag._replace(default=default)
    metadata = {"topic": topic, "flag": flag, "name": name}
    if callable(default):
        return field(default_factory=default, hash=default is not dict, metadata=metadata)
    return field(default=default, metadata=metadata)


class Option(NamedTuple):
    field: str
    topic: str
    flag: Flag
    name: str


@cache
def options_of(settings: Any) -> list[Option]:
    """Of a class of settings."""
    marked = [(each.name, each.metadata) for each in fields(settings) if each.metadata]
    return [Option(field, marks["topic"], marks["flag"], marks["name"] or field) for field, marks in marked]


class Checked:
    """Settings whose options are checked as they are made."""

    def __post_init__(self) -> None:
        kind: type = type(self)
        for each in options_of(kind):
            value = getattr(self, each.field)
            if value is not None:
                each.flag.check(flag_name(each.name), value)


def flag_name(keyword: str) -> str:
    return {"n": "-n", "selector_params": "--param"}.get(keyword, "--" + keyword.replace("_", "-"))


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"Unknown {name} {value!r}: choose from {', '.join(choices)}.")


def require_whole(name: str, value: Any, least: int = 1) -> None:
    """Accept None, or an integer of at least `least`."""
    if value is not None and (isinstance(value, bool) or not hasattr(value, "__index__") or value < least):
        raise SettingsError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_number(name: str, value: Any, low: float = 0.0, high: float = math.inf, *, closed: bool = False) -> None:
    """Accept None, or a number between `low` and `high`; the ends count only if `closed`."""
    if value is None:
        return
    if not hasattr(value, "__float__") or not (low <= value <= high if closed else low < value < high):
        lower = f"at least {low:g}" if closed else f"above {low:g}"
        upper = "" if high == math.inf else f" and {'at most' if closed else 'below'} {high:g}"
        raise SettingsError(f"{name} must be a number {lower}{upper}, not {value!r}.")
