"""What all pages share: the scores, terms and confusions of the classes, and filling a template."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textfs import __version__
from textfs.experiments.cells import Series
from textfs.experiments.evaluation import confusion, mix_ups
from textfs.output.destinations import check_report
from textfs.runtime.display import percent, safe
from textfs.runtime.files import replacing
from textfs.text.terms import described
from textfs.training.metrics import class_scores

TOP_TERMS = 10


class ClassRow(NamedTuple):
    """`number` is the class's place among the labels. Without documents it has no scores."""

    number: int
    label: str
    terms: list[str]
    precision: float
    recall: float
    f1: float
    support: int


def class_details(
    labels: list[str], truth: np.ndarray, predicted: np.ndarray, top_terms: Mapping[str, list[str]]
) -> dict[str, Any]:
    """`confusion` counts (true, predicted) class numbers, with -1 for no answer, whatever its reason."""
    terms = [top_terms.get(label, []) for label in labels]
    rows = list(map(ClassRow, range(len(labels)), labels, terms, *class_scores(truth, predicted, len(labels))))
    return {
        "rows": rows,
        "weakest_first": sorted(rows, key=lambda row: (not row.support, row.f1)),
        "confusion": confusion(truth, np.maximum(predicted, -1)),
        "unanswered": np.any(predicted < 0),
        "mix_ups": mix_ups(labels, truth, predicted),
    }


def series_details(series: Series) -> dict[str, Any]:
    """Words come before character grams."""
    data = series.data
    best = {
        label: sorted(terms, key=lambda term: described(term, data.features)["kind"] == "chars")[:TOP_TERMS]
        for label, terms in series.top_terms(len(data.terms)).items()
    }
    return class_details(data.labels, *series.pooled(), best)


def run_name(row: Mapping[str, Any]) -> str:
    return f"{row['name']}, {row['terms_asked'] or row['terms']:,} terms"


def write_page(path: str | Path, template: str, **values: Any) -> None:
    check_report(path)
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textfs.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: safe(value) if isinstance(value, str) and not hasattr(value, "__html__") else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "thousands": lambda count: "–" if count is None else f"{count:,}",
        "measure": lambda value: "–" if value is None else f"{value:.3f}",
    }
    page = environment.get_template(template).render(version=__version__, **values)
    with replacing(Path(path)) as file:
        file.write(page.encode(errors="backslashreplace"))
