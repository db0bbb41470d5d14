"""textfs evaluate"""

from textfs.cli import experimenting, options
from textfs.cli.summaries import note_reading, say_details, say_scores
from textfs.cli.terminal import note, say_json
from textfs.settings import RunSettings


def evaluate(
    model_path: options.ModelPath,
    corpus: options.CorpusPath,
    as_json: options.Json = False,
    report: experimenting.Report = None,
    encoding: options.Encoding = None,
    classes: options.Classes = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    delimiter: options.Delimiter = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
    verbose: options.Verbose = False,
) -> None:
    """Score a model on labelled documents."""
    from textfs.cli.watching import watching
    from textfs.corpus import open_corpus
    from textfs.experiments.evaluation import evaluate_counts
    from textfs.model.storage import load
    from textfs.parallel import Workers
    from textfs.text.counting import count_corpus

    experimenting.check_destinations([], report, [model_path, corpus])
    model = load(model_path)
    source = open_corpus(corpus, options.read_settings(encoding, classes, text_column, label_column, delimiter))
    with watching(), Workers(RunSettings(jobs, not no_cache, scheduler)) as workers:
        counted, summary = count_corpus(source, model.text, workers)
    note_reading(corpus, summary, verbose)
    evaluation = evaluate_counts(model, counted)
    scores = evaluation.to_dict()
    if as_json:
        say_json(scores)
    else:
        say_scores(scores)
        say_details(scores)
    if report is not None:
        from textfs.report.evaluation import evaluation_report

        with watching():
            evaluation_report(model, counted, evaluation, report, f"{model_path.name} on {corpus.resolve().name}")
        note(f"Wrote {report}.")
