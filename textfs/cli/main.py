"""The `textfs` command. Each subcommand imports what it needs only when it runs."""

import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from textfs import __version__
from textfs.cli import terminal
from textfs.cli.audit import audit
from textfs.cli.classify import classify
from textfs.cli.compare import compare
from textfs.cli.demo import demo
from textfs.cli.evaluate import evaluate
from textfs.cli.info import info
from textfs.cli.stability import stability
from textfs.cli.train import train
from textfs.cli.vocab import vocab
from textfs.errors import SettingsError, TextfsError, TextfsWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for command in (demo, train, classify, evaluate, vocab, info, audit, compare, stability):
    app.command()(command)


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


def main() -> None:
    terminal.prepare_streams()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", TextfsWarning)
            warnings.showwarning = lambda message, *_, **__: terminal.warn(str(message))
            try:
                app(prog_name="textfs")
            finally:
                sys.stdout.flush()
    except TextfsError as error:
        _fail(str(error), 2 if isinstance(error, SettingsError) else 1)
    except MemoryError:
        _fail("Out of memory: try fewer --jobs, --terms or --pool, or --features words.")
    except OSError as error:
        # Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            _fail(f"{error.filename or 'Output'}: {error.strerror or error}. Check free space and permissions.")
        sys.exit(1)
