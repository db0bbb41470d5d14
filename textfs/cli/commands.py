"""Each command calls the function of its name, and prints. `options` holds the flags of `textfs.recipe.options`."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import textfs
from textfs.cli.terminal import note, say, say_json
from textfs.cli.watching import watching
from textfs.errors import SettingsError, listing
from textfs.recipe.options import Given
from textfs.runtime.display import Block, Table, as_text, plural, safe

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that `textfs train` wrote.")]
CorpusPath = Annotated[Path, Argument(metavar="CORPUS", help="A folder with a subfolder per class, or a table file.")]
CorpusPaths = Annotated[
    list[Path], Argument(metavar="CORPUS...", help="Folders with a subfolder per class, tables, or zip archives.")
]
Inputs = Annotated[
    list[Path] | None, Argument(metavar="[FILE|FOLDER|-]...", help="Documents or tables; - is standard input.")
]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="List everything that was skipped or found, not only a few.")]


def train(
    corpus: Annotated[
        list[Path] | None,
        Argument(metavar="[CORPUS]...", help="Folders with a subfolder per class, tables, or zip archives."),
    ] = None,
    as_json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Train a model on labelled documents: a folder per class, or a table."""
    options.pop("help_all", None)
    with watching(verbose) as observer:
        model = textfs.train(corpus or None, **options)
    if left_out := model.training["left_out"]:
        note(f"Left out of training: {plural(left_out, 'empty or repeated document')}.")
    if copies := model.training["near_copies"]:
        note(f"Near copies of other training documents: {copies:,}. Each stays on its original's side of every split.")
    if model.training["stopped_early"]:
        note("Training was stopped early; the model is the best found until then.")
    _note_files(options)
    if as_json:
        say_json(model.to_dict() | {"stage_seconds": observer.seconds})
        return
    say(model.summary())
    if model.wants_vectors:
        note("With few and short texts, word vectors often gain several points: try --vectors zh_core_web_md.")
    if model.test is None:
        note(f"For a score, add {'--holdout 0.2 or ' * bool(corpus)}--test CORPUS.")


def suggest(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Lines, tables or folders of texts; - is standard input.")
    ],
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Pick the texts that are most worth labelling next."""
    from textfs.report.rows import write_records

    with watching(verbose):
        found = textfs.suggest(inputs, **options)
    if output := options["output"]:
        note(f"Wrote {plural(len(found.documents), 'text')} to {output}. Fill in the column label, and train on it.")
    else:
        write_records(found.records(format := options["format"] or "csv"), format, None)


def classify(model: ModelPath, inputs: Inputs = None, verbose: Verbose = False, **options: Any) -> None:
    """Label files, folders, table rows, lines or standard input."""
    if not inputs and not options["text"]:
        if sys.stdin.isatty():
            raise SettingsError("Nothing to classify: give files, a folder, --text, or - for standard input.")
        inputs = [Path("-")]
    gc.set_threshold(50_000)  # by default, each batch of documents would be searched for cycles several times over
    with watching(verbose):
        answers = textfs.classify(model, inputs, keep=False, **options)
    if verbose or (inputs and answers.reading.documents != 1) or not answers.reading.is_clean:
        note(*answers.reading.lines("the input", verbose))
    if answers.sieve:
        note(*as_text(answers.sieve.blocks()).splitlines())
    if answers.unreadable:
        note(f"Error: {plural(answers.unreadable, 'document')} could not be read. The others are answered.")
        raise Exit(1)


def evaluate(
    model: ModelPath, corpus: CorpusPaths, as_json: Json = False, verbose: Verbose = False, **options: Any
) -> None:
    """Score a model on labelled documents."""
    with watching(verbose):
        evaluation = textfs.evaluate(model, corpus, **options)
    _note_files(options)
    say_json(evaluation.to_dict()) if as_json else say(evaluation.blocks())


def diff(
    old: Annotated[Path, Argument(metavar="OLD")],
    new: Annotated[Path, Argument(metavar="NEW")],
    corpus: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT]...", help="Documents to answer, and if they have labels, to score on."),
    ] = None,
    as_json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Show what changed between two models, and whether the new one is better."""
    with watching(verbose):
        difference = textfs.diff(old, new, corpus or None, **options)
    _note_files(options)
    say_json(difference.to_dict()) if as_json else say(difference.blocks())


def serve(model: ModelPath, **options: Any) -> None:
    """Answer over HTTP, with a page to try texts on (the serve extra)."""
    textfs.serve(model, **options)


def export(model: ModelPath, **options: Any) -> None:
    """Write a model as JSON, with a JavaScript runtime for it."""
    textfs.export(model, **options)
    note(f"Wrote model.json, textfs.mjs and package.json to {options['output']}. Run npm install there.")


def audit(corpus: CorpusPaths, as_json: Json = False, verbose: Verbose = False, **options: Any) -> None:
    """Find what is wrong with a corpus, and say what to do about it."""
    with watching(verbose):
        found = textfs.audit(corpus, **options)
    _note_files(options)
    say_json(found.to_dict()) if as_json else say(found.blocks(verbose))


def compare(
    corpus: Annotated[list[Path], Argument(metavar="CORPUS...", help="Each is a corpus of its own.")],
    as_json: Json = False,
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Compare selectors, sizes and classifiers on identical splits."""
    _experiment(textfs.compare, corpus, as_json, verbose, options)


def stability(corpus: CorpusPath, as_json: Json = False, verbose: Verbose = False, **options: Any) -> None:
    """Measure how far the selected terms change with the data and with the seed."""
    _experiment(textfs.stability, corpus, as_json, verbose, options)


def _experiment(run: Callable[..., Any], corpus: Any, as_json: bool, verbose: bool, options: dict[str, Any]) -> None:
    from textfs.report.rows import write_result

    if as_json and options["format"] not in (None, "json"):
        raise SettingsError(f"--json and --format {options['format']} disagree: give one of them.")
    format = "json" if as_json else options["format"]
    try:
        with watching(verbose):
            result = run(corpus, **options | {"format": format})
    except KeyboardInterrupt:
        if not options["no_cache"]:
            note("Interrupted. Finished cells are kept: run the same command to resume.")
        raise
    if result.reused:
        note(f"Reused {result.reused:,} of {plural(result.cells, 'cell')} from an earlier run; --no-cache reruns them.")
    _note_files(options)
    if options["output"] is None:
        write_result(result, format or "table", None)


def _note_files(options: dict[str, Any]) -> None:
    note(*(f"Wrote {options[name]}." for name in ("frequencies", "report", "errors", "figure") if options.get(name)))


def vocab(model: ModelPath, **options: Any) -> None:
    """Export a model's terms, best first."""
    from textfs.report.destinations import check_destinations, result_format
    from textfs.report.rows import text_output, write_rows

    given = Given("vocab", options)
    check_destinations([output := given["output"]], [model])
    extras = given.among("weights", "borrowed")
    format, loaded = result_format(given["format"], output, "tsv" if extras else "txt"), textfs.load(model)
    if format == "txt" and extras:
        raise SettingsError(f"--{min(extras)} needs a table: write a .csv or .xlsx file, or give --format tsv.")
    if format == "txt":
        with text_output(output) as stream:
            stream.writelines(safe(term) + "\n" for term in loaded.terms)
    else:
        write_rows([loaded.records(**extras)], format, output)


def info(model: ModelPath, as_json: Json = False) -> None:
    """Describe a model: its settings, classes and best terms."""
    from textfs.learners.table import CLASSIFIERS
    from textfs.model import history
    from textfs.recipe.retraining import command_of

    loaded = textfs.load(model)
    facts: dict[str, Any] = loaded.describe() | {"bytes": model.stat().st_size, "command": command_of(loaded)}
    lists = {"banned": loaded.text.banned_terms, "kept": loaded.text.forced_terms}
    if as_json:
        say_json(facts | lists)
        return
    hidden = {"classes", "labels", "settings", "only_forced_terms", "rules", "command", "model_labelled", "teacher"}
    hidden |= {
        "stages",
        "sizes",
        "user_rules",
        "doubted_stopwords",
        "spared_stopwords",
        *(name for name in ("borrowed", "keywords") if not facts[name]),
        *["voting"] * (not facts["settings"].get("ensemble")),
    }
    read = {each.parameters[0] for name, each in CLASSIFIERS.items() if name == facts["classifier"]}
    hidden |= {each.parameters[0] for each in CLASSIFIERS.values()} - read
    shown = facts | facts["settings"] | facts | {"taught by": (facts["model_labelled"] and loaded.taught_by()) or None}
    rows = [
        (name, _cell(value))
        for name, value in shown.items()
        if name not in hidden and value not in (None, {}, [], {"k": None})
    ]
    spared = (
        [f"Not stopwords here, as they tell classes apart: {' '.join(spared)}"]
        if (spared := facts["spared_stopwords"])
        else []
    )
    lines = [*spared, f"Made by: {facts['command']}", *history.lines(loaded.training)]
    own: list[Block] = [
        f"{name.capitalize()} terms: {listing(list(terms), 100)}" for name, terms in lists.items() if terms
    ]
    if rules := [(*rule[:3], rule.weight if rule.rule == "hint" else "") for rule in loaded.user_rules]:
        own = [Table(["term", "label", "rule", "weight"], rules), "", *own]
    say([Table(["setting", "value"], rows), "", loaded.class_table(), "", *own, *lines])


def _cell(value: Any) -> Any:
    return (
        ("no", "yes")[value]
        if isinstance(value, bool)
        else ",".join(value)
        if isinstance(value, list | tuple)
        else value
    )
