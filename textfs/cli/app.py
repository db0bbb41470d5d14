"""Make the commands' flags from the table of options, run one, and turn its errors into a line and a status."""

import inspect
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from textfs import __version__
from textfs.cli import commands, terminal
from textfs.commands.arguments import OUTPUTS
from textfs.errors import SettingsError, TextfsError, TextfsWarning
from textfs.flags import COMMANDS, EVERYDAY, flags_of
from textfs.option import Flag, flag_name
from textfs.runtime.files import expanded

_REQUIRED = {("train", "output"), ("export", "output"), ("label", "output")}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Left alone, a flag of one value would silently keep the last."""
        for flag, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and not flag.multiple and not getattr(flag, "is_flag", False):
                remedy = "join its values with commas" if "," in (flag.metavar or "") else "keep one of them"
                raise SettingsError(f"{flag.opts[0]} is given {count} times, and is read once: {remedy}.")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        topics, is_brief = COMMANDS.get(self.name or "", {}), self.name == "train" and "all" not in ctx.meta
        sections: dict[str, list[Any]] = {topic: [] for topic in ("Arguments", *topics, "Printing", "Options")}
        for parameter in self.get_params(ctx):
            topic = "Printing" if parameter.param_type_name == "option" else "Arguments"
            topic = "Options" if is_brief else next((name for name in topics if parameter.name in topics[name]), topic)
            if not is_brief or parameter.name in (*EVERYDAY, "help_all"):
                flag, help = parameter.get_help_record(ctx) or ("", "")
                sections[topic].append((flag, EVERYDAY.get(parameter.name or "", help) if is_brief else help))
        for topic, records in sections.items():
            if records:
                with formatter.section(topic):
                    formatter.write_dl(records)


def _help_all(ctx: typer.Context, asked: bool) -> None:
    if asked:
        ctx.meta["all"] = True
        print(ctx.get_help())
        raise typer.Exit


def _parameter(name: str, flag: Flag, required: bool) -> inspect.Parameter:
    spellings = ["--output", "-o"] if name == "output" else [flag_name(name)]
    option = typer.Option(*spellings, metavar=flag.metavar, help=flag.described)
    default = inspect.Parameter.empty if required else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[flag.kind, option]
    )


def _add(command: Callable[..., None]) -> None:
    name, signature = command.__name__, inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    parameters += [_parameter(key, flag, (name, key) in _REQUIRED) for key, flag in flags_of(name).items()]
    if name == "train":
        flag = typer.Option(
            "--help-all", callback=_help_all, is_eager=True, expose_value=False, help="List every option."
        )
        parameters.append(parameters[-1].replace(name="help_all", default=False, annotation=Annotated[bool, flag]))
    vars(command)["__signature__"] = signature.replace(parameters=parameters)
    app.command(cls=_Command)(command)


for _command in commands.IN_ORDER:
    _add(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"textfs {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Chinese text classification with a small, readable vocabulary. Start with: textfs demo"""


def _fail(message: str, status: int = 1) -> NoReturn:
    terminal.note(f"Error: {message}")
    sys.exit(status)


def _literal_flags() -> set[str]:
    """The flags whose values are outputs, or no paths at all."""
    return {"-o", *map(flag_name, OUTPUTS)} | {
        flag_name(name)
        for command in COMMANDS
        for name, flag in flags_of(command).items()
        if flag.metavar and not re.search("FILE|FOLDER|CORPUS|MODEL|INPUT", flag.metavar)
    }


def run() -> None:
    terminal.prepare_streams()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", TextfsWarning)
            warnings.showwarning = lambda message, *_, **__: terminal.note(f"Warning: {message}")
            try:
                app(
                    expanded(sys.argv[1:], _literal_flags()) if os.name == "nt" else None,
                    prog_name="textfs",
                    windows_expand_args=False,
                )
            finally:
                sys.stdout.flush()
    except TextfsError as error:
        _fail(str(error), 2 if isinstance(error, SettingsError) else 1)
    except MemoryError:
        _fail("Out of memory: try fewer --jobs, --terms or --pool, or --features words.")
    except OSError as error:
        terminal.discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            _fail(f"{error.filename or 'Output'}: {error.strerror or error}. Check free space and permissions.")
        sys.exit(1)
