"""textfs suggest and label."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from textfs.commands.arguments import (
    check_outputs,
    command,
    model_paths,
    open_model,
    pile_documents,
)
from textfs.errors import SettingsError, import_extra
from textfs.experiments.suggestions import Suggestions, suggest_texts
from textfs.labelling.folder import Folder, changed
from textfs.labelling.learner import Learner, stand_ins
from textfs.labelling.session import Session
from textfs.labelling.texts import Texts
from textfs.model.rules import load_rules, sought_terms
from textfs.output.destinations import result_format
from textfs.output.tables import write_records
from textfs.progress import Observer, observing
from textfs.recipe.options import Options, comma_list
from textfs.runtime.files import named_paths
from textfs.runtime.workers import Workers
from textfs.settings import SUGGESTIONS, Layout, TrainSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.word_vectors import load_vectors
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


@command
def label(inputs: Any, **keywords: Any) -> None:
    """Serve a page for labelling what `classify` takes, until interrupted. The folder `output` keeps the answers."""
    options = Options("label", keywords)
    if inputs is None or "output" not in options:
        raise SettingsError("Give the texts to label, and a folder for the answers as output.")
    for library in ("fastapi", "uvicorn"):
        import_extra(library, "serve", "Labelling")
    from textfs.labelling.server import listen, serve

    start, seed = open_model(options["model"]), options.get("seed", TrainSettings.seed)
    start = start and start.with_policy(no_policy=True)  # a guess is wanted even where the live model holds back
    text = replace(start.text, doubted_stopwords=()) if start else options.text_settings()
    rules = load_rules(options.get("rules", start.user_rules if start else None), analyzer_for(text))
    text = replace(text, sought_terms=sought_terms([*rules, *(start.user_rules if start else ())]))
    classes = [*map(str, comma_list(options["classes"]) or ()), *(start.labels if start else ())]
    read = replace(options.read_settings(), classes=None, like=start.layout if start else Layout())
    skipped = list[Any]()
    pile = Pile(pile_documents(inputs, read, skipped), skipped)
    sources = [*named_paths(inputs), *model_paths(options["model"]), *options.word_files()]

    with listen(options.get("port", 0)) as listener:
        folder = Folder(options["output"], sources)
        folder.add_classes(changed([*classes, *(rule.label for rule in rules)], folder.notes.renamed))
        vectors = None if options["vectors"] in (None, "none") else load_vectors(options["vectors"], text)
        with Workers(options.run_settings()) as workers:
            texts = Texts(pile, folder.answers, stand_ins(rules, start), text, read.encoding, seed, workers)
        with closing(Session(folder, Learner(texts, start, rules, vectors, seed))) as session, observing(Observer()):
            serve(session, listener)
