"""What `compare`, `stability` and `evaluate` share: list options, where results go, and what is said about resuming."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from textfs.cli import options
from textfs.cli.summaries import plural
from textfs.cli.terminal import note, percent, to_json
from textfs.errors import SettingsError
from textfs.settings import DEFAULT_TERMS, require_choice

_FORMATS = ("table", "csv", "tsv", "json", "jsonl")
_LINE_WIDTH = 100

Selectors = Annotated[str, Option(metavar="A,B", help="The selectors to try, such as chi2,igisca,fsa-dfi.")]
Sizes = Annotated[
    str | None, Option("--terms", metavar="N,M", help=f"The vocabulary sizes to try.  [default: {DEFAULT_TERMS}]")
]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="[SELECTOR.]NAME=VALUE", help="For every selector that has it, or for one; repeatable."),
]
Format = Annotated[str | None, Option(metavar="|".join(_FORMATS), help="[default: by -o's name, or table]")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with charts (the report extra).")]


def sizes(text: str | None) -> list[int] | None:
    if text is None:
        return None
    try:
        return [int(size) for size in options.comma_list(text)]
    except ValueError:
        raise SettingsError(f"--terms takes whole numbers with commas, such as 100,1000, not {text!r}.") from None


def result_format(format: str | None, as_json: bool, output: Path | None, default: str = "table") -> str:
    from textfs.cli.rows import format_for

    if format is not None:
        require_choice("format", format, _FORMATS)
        if as_json and format != "json":
            raise SettingsError(f"--json and --format {format} disagree: give one of them.")
        return format
    if as_json or (output is not None and output.suffix.lower() == ".json"):
        return "json"
    return format_for(output) or default


def check_destinations(files: Sequence[Path | None], report: Path | None, inputs: Sequence[Path | None]) -> None:
    """Refuse now what could not be written after the long work."""
    from textfs.files import check_writable

    paths = [path for path in (*files, report) if path is not None]
    for number, path in enumerate(paths):
        check_writable(path)
        options.require_distinct(path, *inputs, *_parts(inputs))
        if path.resolve() in [earlier.resolve() for earlier in paths[:number]]:
            raise SettingsError(f"Two results would be written to {path}: give each its own name.")
    if report is not None:
        from textfs.report.page import check_report

        check_report(report)


def _parts(inputs: Sequence[Path | None]) -> list[Path | None]:
    """The train.csv and test.csv that a folder among `inputs` stands for."""
    from textfs.corpus import find_split

    return [part for path in inputs if path is not None and path.is_dir() for part in find_split(path) or ()]


@contextmanager
def resumable(cached: bool) -> Iterator[None]:
    """Show progress, and on Ctrl-C say that the work is not lost."""
    from textfs.cli.watching import watching

    try:
        with watching():
            yield
    except KeyboardInterrupt:
        if cached:
            note("Interrupted. Finished cells are kept: run the same command to resume.")
        raise


def note_reuse(reused: int, cells: int) -> None:
    if reused:
        note(f"Reused {reused:,} of {plural(cells, 'cell')} from an earlier run; --no-cache runs them again.")


def with_spread(row: Mapping[str, Any], key: str) -> str:
    return f"{percent(row[key])} ± {percent(row[f'{key}_std'])}"


def write_data(rows: Sequence[Mapping[str, Any]], format: str, output: Path | None) -> None:
    from textfs.cli.rows import text_output, write_rows

    if format == "json":
        with text_output(output) as stream:
            stream.write(to_json(rows, indent=2) + "\n")
    else:
        write_rows([rows], format, output)


def write_table(rows: Sequence[Mapping[str, str]], explanation: str, output: Path | None) -> None:
    """A table for people, with what its figures are of beneath it."""
    from textfs.cli.rows import text_output
    from textfs.cli.terminal import aligned, layout

    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    shape = layout(lines[0], lines[1:])
    with text_output(output) as stream:
        stream.writelines(aligned(line, *shape) + "\n" for line in lines)
        stream.write(f"\n{textwrap.fill(explanation, _LINE_WIDTH)}\n")
