"""The plain `train` command that repeats what `--auto` chose."""

import os
import shlex
import subprocess

from typer import Context

from textfs.training.tuning import PARAMETERS
from textfs.training.validating import Choice


def plain_command(context: Context, choice: Choice) -> str:
    """The user's own options, without `--auto` and its time limit, and with the choices filled in."""
    settings = choice.settings
    chosen = ("selector", "terms", "min_df", "classifier", PARAMETERS[settings.classifier][0])
    values = context.params | {name: getattr(settings, name) for name in chosen}
    values |= {"features": choice.features, "auto": False, "max_time": None, "as_json": False}
    words = ["textfs", "train"]
    for parameter in context.command.params:
        value, flag = values.get(parameter.name or ""), parameter.opts[0]
        if value is None or value == parameter.default:
            continue
        if not flag.startswith("-"):
            words.append(str(value))
        elif value is True:
            words.append(flag)
        else:
            for item in value if isinstance(value, list | tuple) else [value]:
                words += [flag, str(item)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
