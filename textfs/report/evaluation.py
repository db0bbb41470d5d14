"""The page of `textfs evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textfs.experiments.evaluation import Evaluation, truncation_curve
from textfs.model import history
from textfs.model.model import Model
from textfs.report.charts import MEASURES, Chart, Curve, convergence_charts
from textfs.report.pages import TOP_TERMS, class_details, write_page
from textfs.text.counts import CountedCorpus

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
    scores, facts = evaluation.to_dict(), model.describe()
    documents = "unseen documents" if scores["unseen"]["documents"] else "all documents"
    measures, right = MEASURES, "accuracy of answers"
    if evaluation.truth.ndim == 2:
        measures, right = MEASURES | {"accuracy": "exact sets", "micro_f1": "micro-F1"}, "labels given that are right"

    points = truncation_curve(model, corpus, evaluation)
    curves = [_curve(name, points, "terms", key) for key, name in measures.items()]
    caption = (
        f"This model with only its best n terms kept, on {documents}. It is not trained again: "
        "textfs compare does that for each size."
    )
    charts = [Chart("Score against vocabulary size", caption, curves, "best n terms kept", "score (%)", "sizes")]

    points = [point for point in scores["coverage"] if point["accuracy"] is not None]
    if points:
        curves = [_curve(right, points, "answered", "accuracy")]
        caption = (
            f"On {documents}, as --threshold rises from right to left. "
            f"The expected calibration error is {scores['calibration_error']:.3f}."
        )
        heading = f"{right.capitalize()} against share answered"
        charts.append(Chart(heading, caption, curves, "documents answered (%)", f"{right} (%)", "share"))
    search = facts["selector"], "", model.training["convergence"] or ()

    confusions: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for mistake in mistakes:
        confusions.setdefault((mistake["label"], mistake["predicted"]), []).append(mistake)
    write_page(
        path,
        "evaluation.html",
        title=title,
        model=facts,
        scores=scores,
        details=class_details(evaluation.labels, evaluation.truth, evaluation.predicted, model.top_terms(TOP_TERMS)),
        charts=charts + convergence_charts("Convergence of the search", [search]),
        examples=sorted(confusions.values(), key=len, reverse=True)[:_SHOWN_CONFUSIONS],
        right=right,
        stages=" ".join(history.lines(model.training)),
    )


def _curve(name: str, points: list[dict[str, Any]], x: str, y: str) -> Curve:
    return Curve(name, [point[x] for point in points], [point[y] for point in points])
