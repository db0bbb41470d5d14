"""All that the commands do.

A corpus is one or more paths, a data frame, or texts with labels. A model is a `Model` or the path of one. Options are
keywords with the names and defaults of the flags, and files are written before a function returns.

Each function imports what it needs when it runs, so that classifying never waits for scikit-learn.
"""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from textfs.errors import CorpusError, SettingsError, import_extra
from textfs.recipe.options import Given, comma_list, options_of, sizes, varied
from textfs.settings import (
    HOST,
    MAX_SUGGESTIONS,
    PORT,
    SUGGESTIONS,
    Layout,
    ReadSettings,
    RunSettings,
    TrainSettings,
    require_number,
    require_whole,
)

if TYPE_CHECKING:
    from textfs.auditing import Audit
    from textfs.experiments.comparison import Comparison
    from textfs.experiments.difference import Difference
    from textfs.experiments.evaluation import Evaluation
    from textfs.experiments.ranking import Ranking
    from textfs.experiments.stability_runs import Stability
    from textfs.experiments.suggesting import Suggestions
    from textfs.experiments.trained import TrainedModel
    from textfs.model.model import Model
    from textfs.report.answers import Answers
    from textfs.training.pile import Pile

Function = TypeVar("Function", bound=Callable[..., Any])


def _with_options(function: Function) -> Function:
    """Show the command's options to `help` and to a notebook's completion."""
    options, signature = options_of(function.__name__), inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    keywords = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in options]
    vars(function)["__signature__"] = signature.replace(parameters=own + keywords)
    lines = (
        f"    {name}: {each.help}" + f" [{each.default}]" * (each.default is not None) for name, each in options.items()
    )
    function.__doc__ = "\n".join([function.__doc__ or "", "", *lines])
    return function


@_with_options
def train(corpus: Any = None, labels: Any = None, **options: Any) -> TrainedModel:
    """Train a model. It comes with what happened on the way: `reading`, `tuning`, `test` and `baseline`.

    With no corpus, it learns from the keywords of `rules` and the texts of `unlabelled`.
    """
    from textfs.corpus.opening import corpus_paths, open_any, open_parts
    from textfs.experiments.evaluation import evaluate_counts
    from textfs.experiments.trained import TrainedModel, all_terms_baseline, is_small_and_short
    from textfs.recipe.deciding import decide, plain_command, without_vectors
    from textfs.recipe.retraining import reading_like
    from textfs.report.classifying import input_paths
    from textfs.runtime.workers import Workers
    from textfs.training.pipeline import run_pipeline
    from textfs.training.succession import is_saved_at, warn_of_changes

    given = Given("train", options)
    if "test" in given and "holdout" in given:
        raise SettingsError("--test and --holdout are two ways to get a score: give one of them.")
    require_number("--holdout", given["holdout"], 0, 1)
    like = _model(given["like"]) if "like" in given else None
    if "force" in given and not (like and "output" in given):
        raise SettingsError("--force lets -o write over the model of --like: give both of those, or drop it.")
    replaced = like if like and "force" not in given and is_saved_at(like, given["output"]) else None
    read = reading_like(like, given) if like else given.reading()
    if "teacher" in given and "unlabelled" not in given:
        raise SettingsError("--teacher labels a pile: add --unlabelled. Rows of the corpus without a label will do.")
    _check_destinations(given, [corpus, given["test"]], input_paths(given["unlabelled"]))
    if corpus is None:
        from textfs.training.keywords import keyword_corpus

        recipe = decide(given, like, label_sets=False, keywords=True)
        (source, rules), pile = keyword_corpus(recipe.rules, read), _pile(given, given["unlabelled"], read)
        if "test" not in given and (unread := given.among("label_column", *["label_names"] * (rules == recipe.rules))):
            raise SettingsError(f"--{min(unread).replace('_', '-')} has no labels to read: drop it, or give a CORPUS.")
        recipe = recipe._replace(rules=rules)
        test_source = open_any(given["test"], None, replace(read, is_test=True)) if "test" in given else None
    else:
        source, test_source = open_parts(corpus, labels, read, given["test"], own_test="holdout" not in given)
        recipe = decide(given, like, source.layout.label_sets)
        pile = _pile(given, given["unlabelled"], ReadSettings(given["encoding"], like=source.layout))
    if "errors" in given and "holdout" not in given and test_source is None:
        raise SettingsError("--errors lists held-out documents: add --holdout 0.2 or --test CORPUS.")
    with Workers(given.running()) as workers:
        model, reading, tuning, learned, held_out = run_pipeline(
            source, recipe, workers, given["output"], test_source, pile, replaced
        )
    if like and not recipe.keywords:
        warn_of_changes(like, model, learned)
    scores = baseline = None
    if held_out is not None:
        scores = evaluate_counts(model, held_out, learned)
        _list_mistakes(given, model, test_source or source, held_out, scores)
        baseline = None if recipe.keywords else all_terms_baseline(learned, held_out, scores, recipe.settings)
    command = (
        plain_command(corpus_paths(corpus), given, like, source.layout.label_sets, tuning.choice) if tuning else None
    )
    is_open = "vectors" not in given and not recipe.vectors and not without_vectors(given, recipe.text, recipe.settings)
    return TrainedModel(
        **{each.name: getattr(model, each.name) for each in fields(model)},
        reading=reading, path=given["output"], tuning=tuning, command=command,
        remedies=_remedies(given, model.describe()["classifier"]), test=scores, baseline=baseline,
        wants_vectors=is_open and is_small_and_short(learned),
    )  # fmt: skip


def _pile(given: Given, inputs: Any, read: ReadSettings) -> Pile | None:
    """It is read as `classify` would read it, but one text file is of no use as one document, so it is lines."""
    from textfs.corpus.sources.access import require_present
    from textfs.report.classifying import PIPE, input_documents, input_paths

    if inputs is None:
        return None
    from textfs.training.pile import Pile

    skipped, layout = list[Any](), read.like
    read = replace(read, like=replace(layout, lines=True))
    is_table = bool(read.text_columns or read.delimiter)
    parts = [
        input_documents(
            each,
            (),
            read,
            read.lines or (each == PIPE and not is_table) or (layout.lines and each.is_dir()),
            skipped.append,
        )
        for each in input_paths(inputs)
    ]
    require_present(*(path for path in input_paths(inputs) if path != PIPE))
    return Pile(chain(*parts or [input_documents(inputs, (), read, False, skipped.append)]), skipped, given["teacher"])


def _remedies(given: Given, classifier: str) -> list[str]:
    if given["auto"]:
        return ["give --auto more time", "fix fewer options"]
    other_classifier = ["--classifier svm"] * (classifier != "svm")
    return ["try --auto", *other_classifier] + ["more --terms"] * ("terms" in given)


@_with_options
def classify(model: Any, inputs: Any = None, *, keep: bool = True, **options: Any) -> Answers:
    """Label a list of texts, a data frame, a file or folder, or a list of `Path`s.

    Without `keep`, the answers are only written, to `output` or standard output, and memory stays flat.
    So are those that go to a folder of shards.
    """
    from textfs.report.answers import AnswerRows, Answers
    from textfs.report.classifying import PIPE, answer_all, checked, input_documents, input_paths, with_format
    from textfs.report.destinations import (
        STANDARD_INPUT,
        STANDARD_OUTPUT,
        check_destinations,
        format_for,
        result_format,
    )
    from textfs.report.rows import write_rows
    from textfs.report.shards import classify_shards, is_shard_folder
    from textfs.report.sieve import sieve_for
    from textfs.runtime.workers import Workers

    given, paths = Given("classify", options), input_paths(inputs)
    output, read, lines = Path(given["output"]) if given["output"] else None, given.reading(), bool(given["lines"])
    is_sharded, strict = not given["text"] and is_shard_folder(given["output"], paths, read), bool(given["strict"])
    like_input = format_for(paths[0]) if paths and not lines else None
    if like_input in (None, "xlsx", "parquet"):
        like_input = "csv" if read.text_column or read.delimiter else None
    format = result_format(given["format"], None if is_sharded else output, like_input or "")
    sources = [STANDARD_INPUT if path == PIPE else path for path in paths]
    if not is_sharded:
        check_destinations([output or (None if keep else STANDARD_OUTPUT)], [*_model_file(model), *sources])
    index = getattr(inputs, "index", None)
    wanted = given.answering()
    answers = Answers(wanted, None if callable(index) or given["text"] else index)
    read = replace(read, like=(loaded := _model(model)).layout)
    loaded.check(wanted)
    answers.has_rules = bool(loaded.user_rules)
    answers.separator = loaded.layout.label_separator or answers.separator
    answers.sieve = sieve_for(loaded, given["only"])
    if output and is_sharded:
        return classify_shards(
            loaded, paths, output, answers, read, given.running(), format=given["format"], strict=strict
        )
    documents = input_documents(inputs, given["text"] or (), read, lines, answers.reading.skipped.append)
    piped = any(path == PIPE or (path.exists() and not path.is_file() and not path.is_dir()) for path in paths)
    with Workers(given.running()) as workers:
        documents, format = with_format(checked(documents, strict), format, "table")
        printed = not keep and not output
        batches = answer_all(
            loaded, documents, answers, workers, read.encoding, piped=piped, keep=keep, staged=not printed
        )
        with closing(batches):
            if output or printed:
                write_rows(map(AnswerRows(answers, format).batch, batches), format, output)
            deque(batches, maxlen=0)
    return answers


@_with_options
def suggest(inputs: Any, **options: Any) -> Suggestions:
    """Pick the texts that are most worth labelling, from what `classify` takes. One text file is read as lines."""
    from textfs.experiments.suggesting import suggest_texts
    from textfs.report.classifying import input_paths
    from textfs.report.destinations import result_format
    from textfs.report.rows import write_records
    from textfs.runtime.workers import Workers

    given = Given("suggest", options)
    require_whole("-n", count := given.get("n", SUGGESTIONS))
    require_number("-n", count, 1, MAX_SUGGESTIONS, closed=True)
    _check_destinations(given, [], [*input_paths(inputs), *_model_file(given["model"])])
    format, model = result_format(given["format"], given["output"], "csv"), _model(given["model"])
    read = replace(given.reading(), like=model.layout if model else Layout())
    if (pile := _pile(given, inputs, read)) is None:
        raise SettingsError("Nothing to pick from: give files, a folder, a data frame or texts.")
    text, seed = model.text if model else given.text(), TrainSettings(**given.among("seed")).seed
    with Workers(given.running()) as workers:
        found = suggest_texts(pile, count, model, given["vectors"], text, read.encoding, seed, workers)
    if "output" in given:
        write_records(found.records(format), format, given["output"])
    return found


@_with_options
def evaluate(
    model: Any, corpus: Any = None, labels: Any = None, run: RunSettings | None = None, **options: Any
) -> Evaluation:
    """Score a model on labelled documents."""
    from textfs.corpus.checks import require_shared_label
    from textfs.corpus.opening import open_any
    from textfs.experiments.corpora import count_corpora
    from textfs.experiments.evaluation import evaluate_counts
    from textfs.runtime.workers import Workers
    from textfs.training.provenance import require_unheard

    # The first release took (model, path, read, run).
    corpus, read = options.pop("path", corpus), options.pop("read", None)
    read, labels = (labels, None) if isinstance(labels, ReadSettings) else (read, labels)
    given = Given("evaluate", options)
    _check_destinations(given, [corpus, given["train"]], _model_file(model))
    loaded, wanted = _model(model), given.answering()
    loaded.check(wanted)
    read = replace(read or given.reading(), like=loaded.layout, is_test=True)
    sources = [open_any(corpus, labels, read)]
    require_shared_label(sources[0], loaded.labels)
    sources += [open_any(each, None, read, training_part=True) for each in given.among("train").values()]
    with Workers(run or given.running()) as workers:
        counted, *training = count_corpora(sources, loaded.text, workers, is_learned=True)
    require_unheard(counted, loaded.fingerprints, dict(zip(loaded.terms, loaded.document_frequency, strict=True)))
    evaluation = evaluate_counts(loaded, counted, next(iter(training), None), wanted)
    wrong = _list_mistakes(given, loaded, sources[0], counted, evaluation)
    if "report" in given:
        from textfs.report.evaluation import evaluation_report

        evaluation_report(
            loaded, counted, evaluation, given["report"], " on ".join(filter(None, map(_title, (model, corpus)))), wrong
        )
    return evaluation


@_with_options
def audit(corpus: Any, labels: Any = None, **options: Any) -> Audit:
    """Find what is wrong with a corpus, and say what to do about it."""
    from textfs.auditing import audit_corpus
    from textfs.corpus.opening import open_parts

    given = Given("audit", options)
    text, (source, test_source) = given.text(), open_parts(corpus, labels, given.reading(), given["test"], scored=False)
    _check_destinations(given, [corpus, given["test"]])
    found = audit_corpus(source, test_source, text, given.running(), **given.among("seed"))
    if "errors" in given:
        from textfs.experiments.mistakes import suspects

        _write_errors(given, suspects(source, found))
    return found


@_with_options
def diff(old: Any, new: Any, corpus: Any = None, labels: Any = None, **options: Any) -> Difference:
    """What changed between two models, and in their answers. With labels, how both score on what neither has seen."""
    from textfs.corpus.checks import require_shared_label
    from textfs.corpus.opening import open_any
    from textfs.experiments.difference import Difference, answer_with_both
    from textfs.report.classifying import PIPE, checked, input_documents, input_paths
    from textfs.runtime.workers import Workers

    given, before, after = Given("diff", options), _model(old), _model(new)
    if corpus is None:
        if "errors" in given:
            raise SettingsError("--errors lists documents: give some after the two models.")
        return Difference(before, after, [])
    _check_destinations(given, [corpus], [*_model_file(old), *_model_file(new)])
    read = replace(given.reading(), like=after.layout if after.layout != Layout() else before.layout, is_test=True)
    source: Any = None
    unscored, paths = "", input_paths(corpus)
    try:
        if PIPE not in paths:  # it cannot be read again if it turns out to have no labels
            require_shared_label(source := open_any(corpus, labels, read), [*before.labels, *after.labels])
    except CorpusError as error:
        if labels is not None or given.among("label_column", "label_names", "label_separator", "classes"):
            raise
        source, unscored = None, f"No labels were read. {error}"
    if source is None:  # as `classify` reads, but one text file is of no use as one document
        read = replace(read, like=replace(read.like, lines=read.like.lines or all(map(Path.is_file, paths))))
        source = checked(input_documents(corpus, (), read, read.lines or PIPE in paths, lambda _: None), strict=True)
    elif before.layout.label_sets != after.layout.label_sets:
        raise SettingsError("Only one of the models gives several labels, so their scores cannot be compared.")
    with Workers(given.running()) as workers:
        difference = replace(answer_with_both(before, after, source, workers, read.encoding), unscored=unscored)
    if "errors" in given:
        _write_errors(given, difference.errors())
    return difference


@_with_options
def serve(model: str | Path, **options: Any) -> None:
    """Answer over HTTP until interrupted. A replaced model file is picked up."""
    for library in ("fastapi", "uvicorn"):
        import_extra(library, "serve", "Serving")
    from textfs.serving.server import run

    given = Given("serve", options)
    run(Path(model), given.get("host", HOST), given.get("port", PORT))


def export(model: Any, output: str | Path) -> None:
    """Write the model as JSON into the folder `output`, with a JavaScript runtime for it."""
    from textfs.model.export import folder

    folder.export(_model(model), Path(output))


def _list_mistakes(given: Given, *scored: Any) -> list[dict[str, Any]]:
    from textfs.experiments.mistakes import mistakes

    found = mistakes(*scored) if given.among("errors", "report") else []
    if "errors" in given:
        _write_errors(given, found)
    return found


def _write_errors(given: Given, records: list[dict[str, Any]]) -> None:
    from textfs.report.destinations import result_format
    from textfs.report.rows import write_records

    write_records(records, result_format(None, given["errors"], "csv", whole=True), given["errors"])


@_with_options
def compare(corpus: Any, labels: Any = None, **options: Any) -> Comparison | Ranking:
    """Compare selectors, sizes and classifiers on identical splits. Each path of a list is a corpus of its own."""
    from textfs.corpus.opening import corpus_paths
    from textfs.corpus.sources.access import require_present
    from textfs.experiments import comparison
    from textfs.experiments.ranking import Ranking
    from textfs.report.figure import check_figure, write_figure

    given, paths = Given("compare", options), corpus_paths(corpus) if labels is None else []
    own = given.among("test", "folds", "repeats", "always_answer") | {"classifiers": comma_list(given["classifiers"])}
    if len(paths) > 1 and (others := given.among("test", "report")):
        raise SettingsError(f"--{next(iter(others))} is for one corpus: drop it, or compare them one at a time.")
    if "figure" in given:
        check_figure(given["figure"])

    def on_each(_: Any, *arguments: Any, **keywords: Any) -> Ranking:
        require_present(*paths)
        names = [_title(path) if list(map(_title, paths)).count(_title(path)) == 1 else str(path) for path in paths]
        return Ranking(
            {name: comparison.compare(path, *arguments, **keywords) for name, path in zip(names, paths, strict=True)}
        )

    result = _experiment(on_each if len(paths) > 1 else comparison.compare, corpus, labels, given, own)
    if "figure" in given:
        write_figure(getattr(result, "comparisons", {"": result}), given["figure"])
    if "report" in given:
        from textfs.report.comparison import comparison_report

        comparison_report(result, given["report"], _title(corpus))
    return result


@_with_options
def stability(corpus: Any, labels: Any = None, **options: Any) -> Stability:
    """Measure how far the selected terms change with the data and with the seed."""
    from textfs.experiments.stability_runs import measure_stability
    from textfs.report.destinations import result_format
    from textfs.report.rows import write_records

    given = Given("stability", options)
    format = result_format(None, given["frequencies"], "csv", whole=True)
    result = _experiment(
        measure_stability,
        corpus,
        labels,
        given,
        given.among("runs", "holdout", "noise") | {"vary": varied(given["vary"])},
    )
    if "frequencies" in given:
        write_records(result.frequencies(), format, given["frequencies"])
    if "report" in given:
        from textfs.report.stability import stability_report

        stability_report(result, given["report"], _title(corpus))
    return result


def _experiment(run: Callable[..., Any], corpus: Any, labels: Any, given: Given, own: dict[str, Any]) -> Any:
    from textfs.corpus.opening import open_any
    from textfs.report.destinations import result_format
    from textfs.report.rows import write_result

    settings = TrainSettings(**{name: value for name, value in given.fixed().items() if name != "terms"})
    selectors, terms = given.get("selectors", settings.selector), sizes(given["terms"])
    selectors = comma_list(selectors) if isinstance(selectors, str) else selectors
    _check_destinations(given, [corpus, given["test"]])
    format, read, output = given["format"], given.reading(), given["output"]
    is_latex = "classifiers" in own and format in (None, "tex") and output and output.suffix.lower() == ".tex"
    format = "tex" if is_latex else result_format(format, output, "table", whole=True)
    corpus = corpus if labels is None else open_any(corpus, labels, read)
    result = run(corpus, selectors, terms, settings=settings, text=given.text(), read=read, run=given.running(), **own)
    if "output" in given:
        write_result(result, format, given["output"])
    return result


def _check_destinations(given: Given, corpora: list[Any], files: Iterable[Path] = ()) -> None:
    from textfs.report.destinations import check_destinations, corpus_sources, result_format
    from textfs.report.page import check_report

    if outputs := given.among("output", "frequencies", "report", "errors", "figure").values():
        check_destinations(
            outputs, [*files, *given.word_files(), *(path for each in corpora for path in corpus_sources(each))]
        )
    result_format(None, given["errors"], "csv", whole=True)
    if "report" in given:
        check_report(given["report"])


def _model_file(model: Any) -> list[Path]:
    return [Path(model)] if isinstance(model, str | Path) else []


def _model(model: Any) -> Model:
    from textfs.model.storage import load

    return load(model) if _model_file(model) else getattr(model, "model_", model)


def _title(source: Any) -> str:
    source = source[0] if isinstance(source, list) and isinstance(source[0], Path) else source
    return Path(source).resolve().name if isinstance(source, str | Path) else ""
