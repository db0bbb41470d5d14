"""textfs suggest and label."""

from dataclasses import replace
from typing import Any

from textfs.commands.arguments import (
    check_outputs,
    command,
    model_paths,
    open_model,
    pile_documents,
)
from textfs.errors import SettingsError
from textfs.experiments.suggestions import Suggestions, suggest_texts
from textfs.output.destinations import result_format
from textfs.output.tables import write_records
from textfs.recipe.options import Options
from textfs.runtime.files import named_paths
from textfs.runtime.workers import Workers
from textfs.settings import SUGGESTIONS, Layout, TrainSettings
from textfs.training.pile import Pile


@command
def suggest(inputs: Any, **keywords: Any) -> Suggestions:
    """Pick the texts that are most worth labelling, from what `classify` takes. One text file is read as lines."""
    options = Options("suggest", keywords)
    count, seed = options.get("n", SUGGESTIONS), options.get("seed", TrainSettings.seed)
    if inputs is None:
        raise SettingsError("Nothing to pick from: give files, a folder, a data frame or texts.")
    check_outputs(options, [], [*named_paths(inputs), *model_paths(options["model"])])
    format, model = result_format(options["format"], options["output"], "csv"), open_model(options["model"])
    read, skipped = replace(options.read_settings(), like=model.layout if model else Layout()), list[Any]()
    pile = Pile(pile_documents(inputs, read, skipped), skipped, None)
    text = model.text if model else options.text_settings()
    with Workers(options.run_settings()) as workers:
        found = suggest_texts(pile, count, model, options["vectors"], text, read.encoding, seed, workers)
    if "output" in options:
        write_records(found.records(format), format, options["output"])
    return found
