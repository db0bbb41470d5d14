"""Whether a name such as `a|b` is one class or several labels. Only the corpus's other names can tell."""

from collections.abc import Collection, Mapping

SINGLE_CLASSES = "none"
"""As `--label-separator`: every name is one class, whatever it holds."""

_USUAL = ("|", "\n", ",", "，", ";", "；")
_ALSO_IN_NAMES = ("、", "#", "/", "+", "&", " ")
_NEVER_IN_NAMES = ("|", "\n", ";", "；")
_FEWEST = 3


def _parts(names: Collection[str], separator: str) -> dict[str, list[str]]:
    """Of each name that has several."""
    split = {name: [part.strip() for part in name.split(separator) if part.strip()] for name in names}
    return {name: parts for name, parts in split.items() if len(set(parts)) > 1}


def _look_joined(names: Collection[str], separator: str) -> list[str]:
    split = _parts(names, separator)
    if separator not in _NEVER_IN_NAMES:
        return [name for name, parts in split.items() if all(part in names for part in parts)]
    # In a path such as 体育|足球, a child is never a class of its own, nor the start of another path.
    starts = {*names, *(parts[0] for parts in split.values())}
    return [name for name, parts in split.items() if starts.intersection(parts[1:])]


def joined_names(names: Collection[str], level_separator: str | None, are_sets: bool = False) -> dict[str, list[str]]:
    """The names that look like several labels, by their separator. Labels that `are_sets` had no need of an odd one."""
    separators = [each for each in _USUAL + (() if are_sets else _ALSO_IN_NAMES) if each not in (level_separator or "")]
    found = {separator: _look_joined(names, separator) for separator in separators}
    return {separator: joined for separator, joined in found.items() if joined}


def clear_separator(sizes: Mapping[str, int], level_separator: str | None) -> str | None:
    """What joins the labels, if that is beyond doubt. `sizes` counts the cells that hold each name."""
    for separator, joined in joined_names(sizes, level_separator).items():
        split = _parts(sizes, separator)
        known = [[part in sizes for part in parts] for parts in split.values()]
        are_labels = all(map(any, known)) and 2 * sum(map(all, known)) > len(known)
        # A few stray cells must not change the kind of model, and one 体育/娱乐 may well be a class.
        is_common = sum(sizes[name] for name in split) >= max(_FEWEST, sum(sizes.values()) / 100)
        is_varied = separator in _USUAL or len(joined) >= _FEWEST
        labels = {part for name in sizes for part in split.get(name, [name])}
        if are_labels and is_common and is_varied and not joined_names(labels, level_separator, are_sets=True):
            return separator
    return None
