"""Each command calls the function of its name, and prints. `options` holds the flags of `textfs.flags`."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import textfs
from textfs.cli.observer import showing_progress
from textfs.cli.terminal import note, say, say_json
from textfs.errors import SettingsError, WorseModelError, listing
from textfs.learners.table import CLASSIFIERS
from textfs.output.destinations import check_destinations, result_format
from textfs.output.tables import text_output, write_records, write_rows
from textfs.recipe.inheritance import command_of
from textfs.recipe.options import Options
from textfs.runtime.display import Table, as_text, plural, safe
from textfs.settings import SAMPLE_CORPUS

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

_DEMO_TEXTS = (
    "主队在下半场连进两球，赢下了这场联赛。",
    "央行下调利率之后，银行的贷款明显增加。",
    "医生建议患者按时服药，并定期到医院复查。",
)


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
    with showing_progress(verbose) as observer:
        model, refusal = _gated(textfs.train, corpus or None, **options)
    left_out, copies = model.training["left_out"], model.training["near_copies"]
    if left_out:
        note(f"Left out of training: {plural(left_out, 'empty or repeated document')}.")
    if copies:
        note(f"Near copies of other training documents: {copies:,}. Each stays on its original's side of every split.")
    if model.training["stopped_early"]:
        note("Training was stopped early; the model is the best found until then.")
    _note_files(options)
    say_json(model.to_dict() | {"stage_seconds": observer.seconds}) if as_json else say(model.summary())
    if refusal:
        raise refusal
    if as_json:
        return
    if model.wants_vectors:
        note("With few and short texts, word vectors often gain several points: try --vectors zh_core_web_md.")
    if model.test is None:
        note("For a score, add --holdout 0.2 or --test CORPUS." if corpus else "For a score, add --test CORPUS.")


def _gated(command: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, WorseModelError | None]:
    """The result is printed even if the gate refuses the new model."""
    try:
        return command(*arguments, **options), None
    except WorseModelError as refusal:
        return refusal.result, refusal


def suggest(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Lines, tables or folders of texts; - is standard input.")
    ],
    verbose: Verbose = False,
    **options: Any,
) -> None:
    """Pick the texts that are most worth labelling next."""
    with showing_progress(verbose):
        found = textfs.suggest(inputs, **options)
    output, format = options["output"], options["format"] or "csv"
    if output:
        note(f"Wrote {plural(len(found.documents), 'text')} to {output}. Fill in the column label, and train on it.")
    else:
        write_records(found.records(format), format, None)


def label(
    inputs: Annotated[list[Path], Argument(metavar="PILE...", help="Lines, tables or folders of texts.")],
    **options: Any,
) -> None:
    """Label texts on a page that learns as you go (the serve extra)."""
    with showing_progress():
        textfs.label(inputs, **options)


def classify(model: ModelPath, inputs: Inputs = None, verbose: Verbose = False, **options: Any) -> None:
    """Label files, folders, table rows, lines or standard input."""
    if not inputs and not options["text"]:
        if sys.stdin.isatty():
            raise SettingsError("Nothing to classify: give files, a folder, --text, or - for standard input.")
        inputs = [Path("-")]
    gc.set_threshold(50_000)  # by default, each batch of documents would be searched for cycles several times over
    with showing_progress(verbose):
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
    with showing_progress(verbose):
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
    with showing_progress(verbose):
        difference, refusal = _gated(textfs.diff, old, new, corpus or None, **options)
    _note_files(options)
    say_json(difference.to_dict()) if as_json else say(difference.blocks())
    if refusal:
        raise refusal


def serve(model: ModelPath, **options: Any) -> None:
    """Answer over HTTP, with a page to try texts on (the serve extra)."""
    textfs.serve(model, **options)


def export(model: ModelPath, **options: Any) -> None:
    """Write a model as JSON, with a JavaScript runtime for it."""
    textfs.export(model, **options)
    note(f"Wrote model.json, textfs.mjs and package.json to {options['output']}. Run npm install there.")


def audit(corpus: CorpusPaths, as_json: Json = False, verbose: Verbose = False, **options: Any) -> None:
    """Find what is wrong with a corpus, and say what to do about it."""
    with showing_progress(verbose):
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
    from textfs.report.paper import write_result  # it loads scikit-learn, which `classify` is spared

    if as_json and options["format"] not in (None, "json"):
        raise SettingsError(f"--json and --format {options['format']} disagree: give one of them.")
    format = "json" if as_json else options["format"]
    try:
        with showing_progress(verbose):
            result = run(corpus, **options | {"format": format})
    except KeyboardInterrupt:
        if not options["no_cache"]:
            note("Interrupted. Finished cells are kept: run the same command to resume.")
        raise
    if result.reused:
        note(f"Reused {result.reused:,} of {plural(result.cells, 'cell')} from an earlier run; --no-cache reruns them.")
    _note_files(options | {"figure": ", ".join(map(str, result.figures))})
    if options["output"] is None:
        write_result(result, format or "table", None)
    elif format == "tex" or options["output"].suffix.lower() == ".tex":  # nobody reads the scores in LaTeX
        note(f"Wrote {options['output']}.")
        write_result(result, "table", None)


def _note_files(options: dict[str, Any]) -> None:
    note(
        *(
            f"Wrote {options[name]}."
            for name in ("frequencies", "vocabularies", "report", "errors", "figure")
            if options.get(name)
        )
    )


def vocab(model: ModelPath, **options: Any) -> None:
    """Export a model's terms, best first."""
    given = Options("vocab", options)
    output, extras = given["output"], given.among("weights", "borrowed")
    check_destinations([output], [model])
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
    loaded = textfs.load(model)
    facts: dict[str, Any] = loaded.describe() | {"bytes": model.stat().st_size, "command": command_of(loaded)}
    lists = {"banned": loaded.text.banned_terms, "kept": loaded.text.forced_terms}
    if as_json:
        say_json(facts | lists)
        return
    taught_by = loaded.taught_by() if facts["model_labelled"] else None
    say([_settings_table(facts | {"taught by": taught_by}), "", loaded.class_table(), ""])
    if loaded.user_rules:
        rules = [(*rule[:3], rule.weight if rule.rule == "hint" else "") for rule in loaded.user_rules]
        say([Table(["term", "label", "rule", "weight"], rules), ""])
    lines = [f"{name.capitalize()} terms: {listing(list(terms), 100)}" for name, terms in lists.items() if terms]
    if facts["spared_stopwords"]:
        lines.append(f"Not stopwords here, as they tell classes apart: {' '.join(facts['spared_stopwords'])}")
    say([*lines, f"Made by: {facts['command']}", *loaded.origins()])


def _settings_table(facts: dict[str, Any]) -> Table:
    """Without what `info` shows elsewhere, and what had no effect."""
    hidden = {"classes", "labels", "settings", "only_forced_terms", "rules", "command", "model_labelled", "teacher"}
    hidden |= {"stages", "sizes", "user_rules", "doubted_stopwords", "spared_stopwords", "policy", "calibrated_on"}
    hidden |= {name for name in ("borrowed", "keywords") if not facts[name]}
    parameters = {name: each.parameters[0] for name, each in CLASSIFIERS.items()}
    hidden |= set(parameters.values()) - {parameters.get(facts["classifier"])}
    if not facts["settings"].get("ensemble"):
        hidden.add("voting")
    shown = facts | facts["settings"] | facts
    rows = [(name, _cell(value)) for name, value in shown.items() if name not in hidden and value not in (None, {}, [])]
    return Table(["setting", "value"], rows)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(value) if isinstance(value, list | tuple) else value


def demo() -> None:
    """Train, evaluate and classify on the built-in sample corpus."""
    model = textfs.train(SAMPLE_CORPUS / "train", terms=300, jobs=1, no_cache=True)
    scores = textfs.evaluate(model, SAMPLE_CORPUS / "test", jobs=1, no_cache=True)
    answers = [
        (answer.label or "-", f"{answer.score or 0:.2f}", ", ".join(term for term, _ in answer.terms[:3]), text)
        for text, answer in zip(_DEMO_TEXTS, model.classify(_DEMO_TEXTS, explain=True), strict=True)
    ]
    size = f"{model.reading.documents} documents in {len(model.labels)} classes"
    say([f"1. Trained on {size}, and kept {len(model.terms)} terms.", ""])
    say(["2. Scores on held-out documents. The sample is small and model-written: it supports no accuracy claim."])
    say([*scores.summary(), "", "3. New sentences:", Table(["label", "score", "because of", "text"], answers), ""])
    say(["4. The best terms:", model.class_table(), ""])
    say(["Next, with a subfolder per class:  textfs train YOUR_FOLDER -o model.textfs --holdout 0.2"])
    say([f"The sample corpus is in {SAMPLE_CORPUS}"])


IN_ORDER = demo, train, classify, evaluate, label, suggest, vocab, info, diff, serve, export, audit, compare, stability
