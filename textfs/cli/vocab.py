"""textfs vocab"""

from typing import Annotated

from typer import Option

from textfs.cli import options
from textfs.settings import require_choice


def vocab(
    model_path: options.ModelPath,
    format: Annotated[
        str | None, Option(metavar="txt|tsv|csv|jsonl", help="txt is the terms alone.  [default: by -o's name, or txt]")
    ] = None,
    output: options.Output = None,
) -> None:
    """Export a model's terms, best first."""
    from textfs.cli.rows import format_for, text_output, write_rows
    from textfs.cli.terminal import safe
    from textfs.model.storage import load

    if format is not None:
        require_choice("format", format, ("txt", "tsv", "csv", "jsonl"))
    options.require_distinct(output, model_path)
    model = load(model_path)
    format = format or format_for(output) or "txt"
    if format == "txt":
        with text_output(output) as stream:
            stream.writelines(safe(term) + "\n" for term in model.terms)
    else:
        write_rows([[entry.to_dict() for entry in model.vocabulary()]], format, output)
