"""textfs classify, serve and export. Nothing here waits for scikit-learn."""

from collections import deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from textfs.commands.arguments import command, model_paths, open_model
from textfs.errors import import_extra
from textfs.output.answers import AnswerRows, Answers, sieve_for
from textfs.output.classification import PIPE, answer_all, checked, input_documents, with_format
from textfs.output.destinations import check_destinations, format_for, result_format
from textfs.output.shards import classify_shards, is_shard_folder
from textfs.output.tables import write_rows
from textfs.recipe.inheritance import policy_flags
from textfs.recipe.options import Options
from textfs.runtime.files import STANDARD_INPUT, STANDARD_OUTPUT, named_paths
from textfs.runtime.workers import Workers
from textfs.settings import HOST, PORT, ReadSettings


@command
def classify(model: Any, inputs: Any = None, *, keep: bool = True, **keywords: Any) -> Answers:
    """Label a list of texts, a data frame, a file or folder, or a list of `Path`s.

    Without `keep`, the answers are only written, to `output` or standard output, and memory stays flat.
    So are those that go to a folder of shards.
    """
    options, paths = Options("classify", keywords), named_paths(inputs)
    output = Path(options["output"]) if options["output"] else None
    read, flags, strict = options.read_settings(), policy_flags(options), "strict" in options
    is_sharded = not options["text"] and is_shard_folder(options["output"], paths)
    is_printed = not keep and not output
    format = result_format(options["format"], None if is_sharded else output, _format_of_input(paths, read))
    if not is_sharded:
        sources = [STANDARD_INPUT if path == PIPE else path for path in paths]
        check_destinations([STANDARD_OUTPUT if is_printed else output], [*model_paths(model), *sources])

    loaded = open_model(model)
    wanted = loaded.policy.overridden(**flags)
    loaded.check(wanted)
    read = replace(read, like=loaded.layout)
    index = getattr(inputs, "index", None)
    answers = Answers(wanted, None if callable(index) or options["text"] else index)
    answers.has_rules = bool(loaded.user_rules)
    answers.separator = loaded.layout.label_separator or answers.separator
    answers.sieve = sieve_for(loaded, options["only"])
    run = options.run_settings()
    if output and is_sharded:
        return classify_shards(loaded, paths, output, answers, read, run, format=options["format"], strict=strict)

    documents = input_documents(inputs, options["text"] or (), read, read.lines, answers.reading.skipped.append)
    piped = any(path == PIPE or (path.exists() and not path.is_file() and not path.is_dir()) for path in paths)
    with Workers(run) as workers:
        documents, format = with_format(checked(documents, strict), format, "table")
        batches = answer_all(
            loaded, documents, answers, workers, read.encoding, piped=piped, keep=keep, staged=not is_printed
        )
        with closing(batches):
            if output or is_printed:
                write_rows(map(AnswerRows(answers, format).batch, batches), format, output)
            deque(batches, maxlen=0)
    return answers


def _format_of_input(paths: list[Path], read: ReadSettings) -> str:
    """Answers come back in the format of their input, if that can be printed."""
    format = format_for(paths[0]) if paths and not read.lines else None
    if format and format not in ("xlsx", "parquet"):
        return format
    return "csv" if read.text_column or read.delimiter else ""


@command
def serve(model: str | Path, **keywords: Any) -> None:
    """Answer over HTTP until interrupted. A replaced model file is picked up."""
    options = Options("serve", keywords)
    for library in ("fastapi", "uvicorn"):
        import_extra(library, "serve", "Serving")
    from textfs.serving.server import run

    run(Path(model), options.get("host", HOST), options.get("port", PORT), **policy_flags(options))


def export(model: Any, output: str | Path, **keywords: Any) -> None:
    """Write the model as JSON into the folder `output`, with a JavaScript runtime for it.

    The runtime applies the model's policy, which the keywords override as they do in `classify`.
    """
    from textfs.model.export import folder

    flags = policy_flags(Options("export", keywords))
    folder.export(open_model(model).with_policy(**flags), Path(output))
