"""textfs compare"""

from functools import partial
from typing import Annotated, Any

from typer import Option

from textfs.cli import experimenting, options
from textfs.cli.summaries import note_reading
from textfs.cli.terminal import note, percent
from textfs.settings import DEFAULT_FOLDS, RunSettings, TextSettings, TrainSettings


def compare(
    corpus: options.CorpusPath,
    test: options.TestPath = None,
    folds: Annotated[
        int | None, Option(metavar="N", help=f"Cross-validate.  [default: {DEFAULT_FOLDS}, without a test corpus]")
    ] = None,
    selectors: experimenting.Selectors = TrainSettings.selector,
    terms: experimenting.Sizes = None,
    classifiers: Annotated[str, Option(metavar="A,B", help="Any of nb, knn and svm.")] = TrainSettings.classifier,
    pool: options.Pool = None,
    param: experimenting.Params = None,
    ensemble: options.Ensemble = None,
    sample_weights: options.SampleWeights = False,
    nb_alpha: options.NbAlpha = None,
    neighbors: options.Neighbors = None,
    svm_c: options.SvmC = None,
    features: options.Features = None,
    min_df: options.MinDf = None,
    stopwords: options.Stopwords = None,
    user_dict: options.UserDict = None,
    simplify: options.Simplify = False,
    drop_lines: options.DropLines = None,
    segmenter: options.Segmenter = TextSettings.segmenter,
    keep_duplicates: options.KeepDuplicates = False,
    encoding: options.Encoding = None,
    classes: options.Classes = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    delimiter: options.Delimiter = None,
    max_time: options.MaxTime = None,
    seed: options.Seed = TrainSettings.seed,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    format: experimenting.Format = None,
    output: options.Output = None,
    report: experimenting.Report = None,
    verbose: options.Verbose = False,
) -> None:
    """Compare selectors, sizes and classifiers on identical splits."""
    from textfs.experiments import comparison
    from textfs.text.wordlists import text_settings

    settings = TrainSettings(
        **options.given(min_df=min_df, nb_alpha=nb_alpha, neighbors=neighbors, svm_c=svm_c),
        pool=pool,
        selector_params=options.parameters(param),
        ensemble=ensemble,
        sample_weights=sample_weights,
        keep_duplicates=keep_duplicates,
        max_time=max_time,
        seed=seed,
    )
    format = experimenting.result_format(format, as_json, output)
    experimenting.check_destinations([output], report, [corpus, test, user_dict])
    with experimenting.resumable(not no_cache):
        result = comparison.compare(
            corpus,
            options.comma_list(selectors),
            experimenting.sizes(terms),
            options.comma_list(classifiers),
            test=test,
            folds=folds,
            settings=settings,
            text=text_settings(features, stopwords, user_dict, simplify, drop_lines, segmenter),
            read=options.read_settings(encoding, classes, text_column, label_column, delimiter),
            run=RunSettings(jobs, not no_cache, scheduler),
            on_read=partial(note_reading, verbose=verbose),
        )
    experimenting.note_reuse(result.reused, result.cells)
    if format == "table":
        lines = [_line(series.name, row) for series, row in zip(result.series, result.rows, strict=True)]
        experimenting.write_table(lines, result.explanation(), output)
    else:
        experimenting.write_data(result.rows, format, output)
    if report is not None:
        from textfs.report.comparison import comparison_report

        comparison_report(result, report, title=corpus.resolve().name)
        note(f"Wrote {report}.")


def _line(name: str, row: dict[str, Any]) -> dict[str, str]:
    line = {
        "selector": name,
        "classifier": row["classifier"],
        "asked": "-" if row["terms_asked"] is None else f"{row['terms_asked']:,}",
        "terms": f"{row['terms']:,}",
        "accuracy": experimenting.with_spread(row, "accuracy"),
        "macro-F1": experimenting.with_spread(row, "macro_f1"),
    }
    if row["scored_on"] == "unseen":
        line |= {"all: accuracy": percent(row["all_accuracy"]), "all: macro-F1": percent(row["all_macro_f1"])}
    return line | {"no answer": f"{row['unanswered']:,}", "seconds": f"{row['seconds']:.2f}"}
