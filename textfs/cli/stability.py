"""textfs stability"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from textfs.cli import experimenting, options
from textfs.cli.summaries import note_reading
from textfs.cli.terminal import note
from textfs.settings import STABILITY_HOLDOUT, STABILITY_RUNS, RunSettings, TextSettings, TrainSettings


def stability(
    corpus: options.CorpusPath,
    selectors: experimenting.Selectors = TrainSettings.selector,
    terms: experimenting.Sizes = None,
    runs: Annotated[int, Option(metavar="N", help="How many resamples, and how many seeds.")] = STABILITY_RUNS,
    holdout: Annotated[
        float, Option(metavar="FRACTION", help="The share that each resample leaves out, and scores on.")
    ] = STABILITY_HOLDOUT,
    frequencies: Annotated[
        Path | None, Option(metavar="FILE", help="Write how often each term was kept: .csv, .tsv, .xlsx or .json(l).")
    ] = None,
    pool: options.Pool = None,
    param: experimenting.Params = None,
    ensemble: options.Ensemble = None,
    sample_weights: options.SampleWeights = False,
    classifier: Annotated[str, Option(metavar="nb|knn|svm", help="For the scores.")] = TrainSettings.classifier,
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
    """Measure how far the selected terms change with the data and with the seed."""
    from textfs.experiments.stability_runs import measure_stability
    from textfs.text.wordlists import text_settings

    settings = TrainSettings(
        **options.given(min_df=min_df, nb_alpha=nb_alpha, neighbors=neighbors, svm_c=svm_c),
        classifier=classifier,
        pool=pool,
        selector_params=options.parameters(param),
        ensemble=ensemble,
        sample_weights=sample_weights,
        keep_duplicates=keep_duplicates,
        max_time=max_time,
        seed=seed,
    )
    format = experimenting.result_format(format, as_json, output)
    experimenting.check_destinations([output, frequencies], report, [corpus, user_dict])
    with experimenting.resumable(not no_cache):
        result = measure_stability(
            corpus,
            options.comma_list(selectors),
            experimenting.sizes(terms),
            runs=runs,
            holdout=holdout,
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
    if frequencies is not None:
        by_name = experimenting.result_format(None, False, frequencies, default="csv")
        experimenting.write_data(result.frequencies(), by_name, frequencies)
        note(f"Wrote {frequencies}.")
    if report is not None:
        from textfs.report.stability import stability_report

        stability_report(result, report, title=corpus.resolve().name)
        note(f"Wrote {report}.")


def _line(name: str, row: dict[str, Any]) -> dict[str, str]:
    measures = ("nogueira", "jaccard", "kuncheva", "spearman")
    return {
        "selector": name,
        "terms": f"{row['terms']:,}",
        "varied": row["varied"],
        **{key.title(): "-" if row[key] is None else f"{row[key]:.3f}" for key in measures},
        "accuracy": experimenting.with_spread(row, "accuracy"),
        "macro-F1": experimenting.with_spread(row, "macro_f1"),
        "seconds": f"{row['seconds']:.2f}",
    }
