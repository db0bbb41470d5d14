"""The page of `textfs evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textfs.experiments.evaluation import Evaluation
from textfs.experiments.truncation import truncation_curve
from textfs.model import history
from textfs.model.model import Model
from textfs.report.charts import Chart, Line, line_chart
from textfs.report.classes import TOP_TERMS, class_details
from textfs.report.page import check_report, write_page
from textfs.report.shared_charts import MEASURES, convergence_chart
from textfs.text.counting import CountedCorpus

_SHOWN_CONFUSIONS = 5


def evaluation_report(
    model: Model,
    corpus: CountedCorpus,
    evaluation: Evaluation,
    path: str | Path,
    title: str = "",
    mistakes: Sequence[dict[str, Any]] = (),
) -> None:
    """Write the page for `evaluation`, which is of `model` on `corpus`."""
    check_report(path)
    scores = evaluation.to_dict()
    documents = "unseen documents" if scores["unseen"]["documents"] else "all documents"
    right = "labels given that are right" if evaluation.truth.ndim == 2 else "accuracy of answers"
    charts = [
        _size_chart(truncation_curve(model, corpus, evaluation), documents),
        *_coverage_chart(scores, documents, right),
    ]
    facts = model.describe()
    if fitness := model.training["convergence"]:
        charts.append(convergence_chart([Line(facts["selector"], 0, range(len(fitness)), fitness)]))
    details = class_details(evaluation.labels, evaluation.truth, evaluation.predicted, model.top_terms(TOP_TERMS))
    pairs: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for each in mistakes:
        pairs.setdefault((each["label"], each["predicted"]), []).append(each)
    examples = sorted(pairs.values(), key=len, reverse=True)[:_SHOWN_CONFUSIONS]
    write_page(
        path,
        "evaluation.html",
        title=title,
        model=facts,
        scores=scores,
        details=details,
        charts=charts,
        examples=examples,
        right=right,
        stages=" ".join(history.lines(model.training)),
    )


def _size_chart(curve: list[dict[str, Any]], documents: str) -> Chart:
    sizes = [point["terms"] for point in curve]
    names = MEASURES | ({"accuracy": "exact sets", "micro_f1": "micro-F1"} if "micro_f1" in curve[0] else {})
    lines = [
        Line(name, style, sizes, [point[key] for point in curve]) for style, (key, name) in enumerate(names.items())
    ]
    caption = (
        f"This model with only its best n terms kept, on {documents}. It is not trained again: "
        "textfs compare does that for each size."
    )
    return line_chart("Score against vocabulary size", caption, lines, "best n terms kept", "score (%)", x_axis="sizes")


def _coverage_chart(scores: dict[str, Any], documents: str, right: str) -> list[Chart]:
    points = [point for point in scores["coverage"] if point["accuracy"] is not None]
    if not points:
        return []
    line = Line(right, 0, [point["answered"] for point in points], [point["accuracy"] for point in points])
    caption = (
        f"On {documents}, as --threshold rises from right to left. "
        f"The expected calibration error is {scores['calibration_error']:.3f}."
    )
    title = f"{right.capitalize()} against share answered"
    return [line_chart(title, caption, [line], "documents answered (%)", f"{right} (%)", x_axis="share")]
