"""textfs train"""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from textfs.cli import options
from textfs.cli.summaries import note_reading, plural, say_scores
from textfs.cli.terminal import note, say, say_json
from textfs.errors import SettingsError
from textfs.settings import AUTO_SECONDS, RunSettings, TextSettings, TrainSettings, require_number


def train(
    context: Context,
    corpus: options.CorpusPath,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    test: options.TestPath = None,
    holdout: Annotated[
        float | None, Option(metavar="FRACTION", help="Keep this share out of training, and score on it.")
    ] = None,
    auto: Annotated[
        bool, Option("--auto", help=f"Choose the options that you leave open, in {AUTO_SECONDS:g} s or --max-time.")
    ] = False,
    selector: Annotated[
        str | None, Option(metavar="NAME", help=f"Such as ig, rfe, fsa-dfi, none.  [default: {TrainSettings.selector}]")
    ] = None,
    terms: options.Terms = None,
    pool: options.Pool = None,
    param: options.Params = None,
    ensemble: options.Ensemble = None,
    sample_weights: options.SampleWeights = False,
    classifier: Annotated[
        str | None, Option(metavar="nb|knn|svm", help=f"[default: {TrainSettings.classifier}]")
    ] = None,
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
    verbose: options.Verbose = False,
) -> None:
    """Train a model on labelled documents."""
    from textfs.cli.commands import plain_command
    from textfs.cli.watching import watching
    from textfs.corpus import find_split, open_corpus
    from textfs.experiments.baseline import all_terms_baseline
    from textfs.experiments.evaluation import evaluate_counts
    from textfs.files import check_writable
    from textfs.parallel import Workers
    from textfs.text.counting import count_corpus
    from textfs.text.wordlists import text_settings
    from textfs.training.fitting import fit_model, require_learnable
    from textfs.training.folds import holdout_split
    from textfs.training.selecting import build_selector
    from textfs.training.tuning import tune

    if test is not None and holdout is not None:
        raise SettingsError("--test and --holdout are two ways to get a score: give one of them.")
    require_number("--holdout", holdout, 0, 1)
    fixed = options.given(
        selector=selector,
        terms=terms,
        pool=pool,
        selector_params=options.parameters(param) or None,
        ensemble=ensemble,
        sample_weights=sample_weights or None,
        min_df=min_df,
        classifier=classifier,
        nb_alpha=nb_alpha,
        neighbors=neighbors,
        svm_c=svm_c,
    )
    settings = TrainSettings(**fixed, keep_duplicates=keep_duplicates, max_time=max_time, seed=seed)
    build_selector(settings)  # a wrong name is better found before the reading than after
    text = text_settings(features or ("both" if auto else None), stopwords, user_dict, simplify, drop_lines, segmenter)
    read = options.read_settings(encoding, classes, text_column, label_column, delimiter)
    corpus, found_test = find_split(corpus) or (corpus, None)
    test = test or (found_test if holdout is None else None)
    check_writable(output)
    options.require_distinct(output, corpus, test, user_dict)
    source, test_source = open_corpus(corpus, read), open_corpus(test, read) if test else None

    results: dict[str, Any] = {}
    with watching() as observer, Workers(RunSettings(jobs, not no_cache, scheduler)) as workers:
        counted, summary = count_corpus(source, text, workers)
        if not (verbose or summary.skipped or summary.damaged or summary.notes):
            require_learnable(counted)  # the summary could not explain the error, so the error stands alone
        note_reading(corpus, summary, verbose)
        held_out = None
        if holdout is not None:
            counted, held_out = map(counted.take, holdout_split(counted, holdout, seed))
        if auto:
            tuning = tune(counted, settings, [*fixed, *options.given(features=features)], workers)
            counted, settings = counted.with_features(tuning.choice.features), tuning.choice.settings
            results["auto"] = {
                "command": plain_command(context, tuning.choice),
                "stopped_early": tuning.stopped_early,
                "folds": tuning.folds,
                "trials": [trial.to_dict() for trial in tuning.trials],
            }
        workers.release()
        model = fit_model(counted, settings, jobs)
        model.save(output)
        if test_source is not None:
            held_out, test_summary = count_corpus(test_source, model.text, workers)
            workers.release()
            note_reading(test, test_summary, verbose)
        if held_out is not None:
            held_out = held_out.with_features(model.text.features)
            evaluation = evaluate_counts(model, held_out)
            results["test"] = evaluation.to_dict()
            results["baseline"] = all_terms_baseline(counted, held_out, evaluation, settings).to_dict()

    facts = model.describe() | {"model": str(output), "bytes": output.stat().st_size}
    if left_out := model.training["left_out"]:
        note(f"Left out of training: {plural(left_out, 'empty or repeated document')}.")
    if facts["stopped_early"]:
        note("The search was stopped early; the model has the best terms found until then.")
    if as_json:
        say_json(facts | {"reading": summary.to_dict(), "stage_seconds": observer.seconds} | results)
    else:
        _say_results(facts, results)


def _say_results(facts: dict[str, Any], results: dict[str, Any]) -> None:
    say(
        f"Saved {facts['model']} ({facts['bytes'] / 1000:,.0f} KB): {facts['terms']:,} of {facts['candidates']:,} terms"
        f" by {facts['selector']}, {facts['classifier']}, {plural(len(facts['labels']), 'class')},"
        f" {plural(facts['documents'], 'document')}."
    )
    if tuning := results.get("auto"):
        tried = f"{plural(len(tuning['trials']), 'configuration')} on {plural(tuning['folds'], 'fold')}"
        say(f"--auto tried {tried}{' before it had to stop' * tuning['stopped_early']}. This trains the same model:")
        say(f"  {tuning['command']}")
    if "test" not in results:
        note("For a score, add --holdout 0.2 or --test CORPUS.")
        return
    say_scores(results["test"], results["baseline"])
    if results["baseline"]["model_trails"]:
        remedy = (
            "give --auto more time or fix fewer options" if "auto" in results else "try --auto, or --classifier svm"
        )
        say(f"The model clearly trails an SVM on all terms: {remedy}.")
