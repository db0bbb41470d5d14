"""What a trained model scores with only its best terms kept."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from textfs.experiments.evaluation import Evaluation
from textfs.model.judging import judge
from textfs.model.model import Model
from textfs.model.scorers import LinearScorer, Scorer
from textfs.runtime.progress import stage
from textfs.settings import AnswerSettings
from textfs.text.counting import CountedCorpus
from textfs.text.tallying import term_counts
from textfs.text.weighting import unit_weights
from textfs.training import metrics

_MOST_SIZES = 8
_OF_EACH_TERM = ("terms", "idf", "term_scores", "document_frequency", "term_classes")


def truncation_curve(
    model: Model, corpus: CountedCorpus, evaluation: Evaluation, sizes: Iterable[int] | None = None
) -> list[dict[str, Any]]:
    """`terms`, `accuracy` and `macro_f1` for each size, on the unseen documents if `evaluation` has any.

    Nothing is selected or fitted again, so a model trained at a smaller size may do better than its point here.
    """
    counts, truth = term_counts(corpus.take(evaluation.trusted)), evaluation.truth[evaluation.trusted]
    sizes = _round_sizes(len(model.terms)) if sizes is None else [min(size, len(model.terms)) for size in sizes]
    curve = []
    with stage("Scoring with fewer terms", len(sizes)) as progress:
        for size in sizes:
            best = {name: getattr(model, name)[:size] for name in _OF_EACH_TERM}
            smaller = replace(model, scorer=_truncated(model.scorer, size), **best)
            predicted = judge(smaller, counts, AnswerSettings()).decisions
            if truth.ndim == 2:  # the documents may have labels that the model lacks
                predicted = np.pad(predicted, ((0, 0), (0, truth.shape[1] - len(model.labels))))
            curve.append(
                {"terms": size} | {name: measure(truth, predicted) for name, measure in metrics.measures(truth).items()}
            )
            progress.advance()
    return curve


def _round_sizes(terms: int) -> list[int]:
    for steps in ((1, 2, 5), (1, 3), (1,)):
        sizes = [step * 10**power for power in range(terms >= 100, 8) for step in steps]
        sizes = [size for size in sizes if 1.4 * size <= terms] + [terms]
        if len(sizes) <= _MOST_SIZES:
            break
    return sizes


def _truncated(scorer: Scorer, size: int) -> Scorer:
    if isinstance(scorer, LinearScorer):
        return replace(scorer, weights=scorer.weights[:size])
    kept = sparse.csr_array((scorer.data, scorer.indices, scorer.indptr), (len(scorer.targets), scorer.terms))[:, :size]
    data = kept.data if size == scorer.terms else unit_weights(kept.data.copy(), kept.indptr)
    return replace(scorer, data=data, indices=kept.indices, indptr=kept.indptr, terms=size)
