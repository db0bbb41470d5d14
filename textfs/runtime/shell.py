"""What a Unix shell would do to the arguments of a command, and Windows leaves to the program."""

import glob
import os
from collections.abc import Collection, Iterable


def expanded(arguments: Iterable[str], text_flags: Collection[str]) -> list[str]:
    """With `~`, variables and wildcards expanded, but the value of each of `text_flags` left as it was typed."""
    result: list[str] = []
    is_text = False
    for argument in arguments:
        if is_text or argument.partition("=")[0] in text_flags:
            result.append(argument)
        else:
            path = os.path.expandvars(os.path.expanduser(argument))  # noqa: PTH111 (Path would respell the rest)
            result += sorted(glob.glob(path, recursive=True)) or [path]  # noqa: PTH207 (the pattern may be absolute)
        is_text = not is_text and argument in text_flags
    return result
