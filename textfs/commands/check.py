"""textfs evaluate and diff."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from textfs.commands.arguments import (
    check_outputs,
    command,
    model_paths,
    open_model,
    title_of,
    write_table,
)
from textfs.corpus import open_any
from textfs.corpus.checks import require_shared_label
from textfs.errors import CorpusError, SettingsError, WorseModelError
from textfs.experiments.corpora import count_corpora
from textfs.experiments.difference import ALL_SEEN, Difference, answer_with_both
from textfs.experiments.evaluation import Evaluation, evaluate_counts, mistakes
from textfs.output.classification import PIPE, checked, input_documents
from textfs.recipe.inheritance import policy_flags
from textfs.recipe.options import Options
from textfs.report.evaluation import evaluation_report
from textfs.runtime.files import named_paths
from textfs.runtime.workers import Workers
from textfs.settings import Layout
from textfs.training.provenance import require_unheard

_OF_LABELS = "label_column", "label_names", "label_separator", "classes", "fail_if_worse"


@command
def evaluate(model: Any, corpus: Any, labels: Any = None, **keywords: Any) -> Evaluation:
    """Score a model on labelled documents."""
    options = Options("evaluate", keywords)
    check_outputs(options, [corpus, options["train"]], model_paths(model))
    loaded = open_model(model).with_policy(**policy_flags(options))
    read = replace(options.read_settings(), like=loaded.layout, is_test=True)
    sources = [open_any(corpus, labels, read)]
    require_shared_label(sources[0], loaded.labels)
    if "train" in options:
        sources.append(open_any(options["train"], None, read, training_part=True))
    with Workers(options.run_settings()) as workers:
        counted, *training = count_corpora(sources, loaded.text, workers, is_learned=True)
    require_unheard(counted, loaded.fingerprints, dict(zip(loaded.terms, loaded.document_frequency, strict=True)))
    evaluation = evaluate_counts(loaded, counted, training[0] if training else None, loaded.policy)
    wrong = mistakes(loaded, sources[0], counted, evaluation) if options.among("errors", "report") else []
    if "errors" in options:
        write_table(wrong, options["errors"])
    if "report" in options:
        title = " on ".join(filter(None, [title_of(model), title_of(corpus)]))
        evaluation_report(loaded, counted, evaluation, options["report"], title, wrong)
    return evaluation


@command
def diff(old: Any, new: Any, corpus: Any = None, labels: Any = None, **keywords: Any) -> Difference:
    """What changed between two models, and in their answers. With labels, how both score on what neither has seen."""
    options, before, after = Options("diff", keywords), open_model(old), open_model(new)
    if corpus is None:
        if "errors" in options:
            raise SettingsError("--errors lists documents: give some after the two models.")
        if "fail_if_worse" in options:
            raise SettingsError("--fail-if-worse compares scores: give labelled documents after the two models.")
        return Difference(before, after, [])
    check_outputs(options, [corpus], model_paths(old, new))
    layout = after.layout if after.layout != Layout() else before.layout
    read, paths = replace(options.read_settings(), like=layout, is_test=True), named_paths(corpus)
    source: Any = None
    unscored = ""
    try:
        if PIPE not in paths:  # it cannot be read again if it turns out to have no labels
            source = open_any(corpus, labels, read)
            require_shared_label(source, [*before.labels, *after.labels])
    except CorpusError as error:
        if labels is not None or options.among(*_OF_LABELS):
            raise
        source, unscored = None, f"No labels were read. {error}"
    if source is None and "fail_if_worse" in options:
        raise SettingsError("--fail-if-worse needs labels, which are not read from standard input: give a file.")
    if source is None:  # as `classify` reads, but one text file is of no use as one document
        read = replace(read, like=replace(layout, lines=layout.lines or all(map(Path.is_file, paths))))
        source = checked(input_documents(corpus, (), read, read.lines or PIPE in paths, lambda _: None), strict=True)
    elif before.layout.label_sets != after.layout.label_sets:
        raise SettingsError("Only one of the models gives several labels, so their scores cannot be compared.")
    with Workers(options.run_settings()) as workers:
        difference = replace(answer_with_both(before, after, source, workers, read.encoding), unscored=unscored)
    if "errors" in options:
        write_table(difference.errors(), options["errors"])
    if "fail_if_worse" in options:
        if not difference.is_scored():
            raise CorpusError(ALL_SEEN)
        if difference.faults():
            raise WorseModelError(
                f"{difference.faults()} Keep the old one, or check what it was trained on.", difference
            )
    return difference
