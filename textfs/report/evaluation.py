"""The page of `textfs evaluate`."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from textfs.experiments.evaluation import Evaluation, truncation_curve, wrong_labels
from textfs.model import history
from textfs.model.model import Model
from textfs.report.charts import MEASURES, Chart, Curve, convergence_charts
from textfs.report.pages import TOP_TERMS, class_details, write_page
from textfs.text.counts import CountedCorpus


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
        f"This model with only its best n terms kept and no answer held back, on {documents}. "
        "It is not trained again: textfs compare does that for each size."
    )
    charts = [Chart("Score against vocabulary size", caption, curves, "best n terms kept", "score (%)", "sizes")]

    points = [point for point in scores["coverage"] if point["accuracy"] is not None]
    if points:
        curves = [_curve(right, points, "answered", "accuracy")]
        caption = (
            f"On {documents}, as --threshold, with no other option, rises from right to left. "
            f"The expected calibration error is {scores['calibration_error']:.3f}."
        )
        heading = f"{right.capitalize()} against share answered"
        charts.append(Chart(heading, caption, curves, "documents answered (%)", f"{right} (%)", "share"))
    search = facts["selector"], "", model.training["convergence"] or ()

    write_page(
        path,
        "evaluation.html",
        title=title,
        model=facts,
        scores=scores,
        details=class_details(evaluation.labels, evaluation.truth, evaluation.predicted, model.top_terms(TOP_TERMS)),
        charts=charts + convergence_charts("Convergence of the search", [search]),
        examples=_examples(corpus, evaluation, mistakes),
        cuts=evaluation.cuts(scores["answers"]) if "answers" in scores else None,
        right=right,
        stages=" ".join(history.lines(model.training)),
    )


def _examples(corpus: CountedCorpus, evaluation: Evaluation, mistakes: Sequence[dict[str, Any]]) -> dict[int, list]:
    """For each class that has any: the mistakes in which it was missed, and those in which it was wrongly given."""
    row_of = {name: row for row, name in enumerate(corpus.ids)}
    rows = [row_of[each["id"]] for each in mistakes]
    masks = wrong_labels(evaluation.truth[rows], evaluation.predicted[rows], len(evaluation.labels))
    return {
        number: [list(compress(mistakes, mask[:, number])) for mask in masks]
        for number in np.flatnonzero(np.any(masks, axis=(0, 1))).tolist()
    }


def _curve(name: str, points: list[dict[str, Any]], x: str, y: str) -> Curve:
    return Curve(name, [point[x] for point in points], [point[y] for point in points])
