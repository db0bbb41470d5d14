"""textfs compare and stability."""

from pathlib import Path
from typing import Any

from textfs.commands.arguments import check_outputs, command, title_of, write_table
from textfs.corpus import corpus_paths, open_any
from textfs.corpus.source import require_present
from textfs.errors import SettingsError
from textfs.experiments import comparison
from textfs.experiments.comparison import Comparison, Ranking
from textfs.experiments.stability_runs import Stability, measure_stability
from textfs.output.destinations import result_format
from textfs.recipe.options import Options, comma_list, typed_value
from textfs.report.comparison import comparison_figures, comparison_report
from textfs.report.figures import check_figure, write_figures
from textfs.report.paper import write_result
from textfs.report.stability import stability_figures, stability_report
from textfs.settings import TrainSettings


@command
def compare(corpus: Any, labels: Any = None, **keywords: Any) -> Comparison | Ranking:
    """Compare selectors, sizes and classifiers on identical splits. Each path of a list is a corpus of its own."""
    options = Options("compare", keywords)
    paths, output = corpus_paths(corpus) if labels is None else [], options["output"]
    if len(paths) > 1 and options.among("test", "report"):
        flag = next(iter(options.among("test", "report")))
        raise SettingsError(f"--{flag} is for one corpus: drop it, or compare them one at a time.")
    arguments = _arguments(options, corpus) | options.among("test", "folds", "repeats", "always_answer", "textbook")
    arguments["classifiers"] = comma_list(options["classifiers"])
    is_latex = options["format"] in (None, "tex") and output and output.suffix.lower() == ".tex"
    format = "tex" if is_latex else result_format(options["format"], output, "table", whole=True)

    result: Comparison | Ranking
    if len(paths) > 1:
        require_present(*paths)
        comparisons = {name: comparison.compare(path, **arguments) for name, path in _named(paths).items()}
        result = Ranking(comparisons)
    else:
        result = comparison.compare(_opened(corpus, labels, options), **arguments)
        comparisons = {"": result}
    if output:
        write_result(result, format, output)
    if "figure" in options:
        result.figures.extend(write_figures(comparison_figures(comparisons), options["figure"]))
    if "vocabularies" in options:
        write_table(result.vocabularies(), options["vocabularies"])
    if "report" in options:
        comparison_report(comparisons[""], options["report"], title_of(corpus))
    return result


@command
def stability(corpus: Any, labels: Any = None, **keywords: Any) -> Stability:
    """Measure how far the selected terms change with the data and with the seed."""
    options = Options("stability", keywords)
    arguments = _arguments(options, corpus) | options.among("runs", "holdout", "noise", "vary")
    if isinstance(options["vary"], str):
        name, _, values = options["vary"].partition("=")
        arguments["vary"] = {name.strip().replace("-", "_"): list(map(typed_value, comma_list(values) or ()))}
    format = result_format(options["format"], options["output"], "table", whole=True)
    result = measure_stability(_opened(corpus, labels, options), **arguments)
    if "output" in options:
        write_result(result, format, options["output"])
    if "frequencies" in options:
        write_table(result.frequencies(), options["frequencies"])
    if "figure" in options:
        result.figures.extend(write_figures(stability_figures(result), options["figure"]))
    if "report" in options:
        stability_report(result, options["report"], title_of(corpus))
    return result


def _arguments(options: Options, corpus: Any) -> dict[str, Any]:
    """What both experiments take."""
    settings = TrainSettings(**{name: value for name, value in options.train_fields().items() if name != "terms"})
    selectors = options.get("selectors", settings.selector)
    if "figure" in options:
        check_figure(options["figure"])
    check_outputs(options, [corpus, options["test"]])
    return {
        "selectors": comma_list(selectors) if isinstance(selectors, str) else selectors,
        "terms": _sizes(options["terms"]),
        "settings": settings,
        "text": options.text_settings(),
        "read": options.read_settings(),
        "run": options.run_settings(),
    }


def _opened(corpus: Any, labels: Any, options: Options) -> Any:
    return corpus if labels is None else open_any(corpus, labels, options.read_settings())


def _named(paths: list[Path]) -> dict[str, Path]:
    """By the name of the file, or by the whole path where two share one."""
    titles = list(map(title_of, paths))
    return {title if titles.count(title) == 1 else str(path): path for title, path in zip(titles, paths, strict=True)}


def _sizes(terms: Any) -> list[int] | None:
    try:
        return list(map(int, comma_list(terms) or ())) if isinstance(terms, str) else comma_list(terms)
    except ValueError:
        raise SettingsError(f"--terms takes whole numbers with commas, such as 100,1000, not {terms!r}.") from None
