"""Which texts to label next: those nearest the centres of clusters, among all or among the least certain."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from textfs.corpus import Document
from textfs.corpus.table import LABEL_NAMES, TEXT_NAMES, Shown, cell_text, plain_name
from textfs.errors import CorpusError, warn
from textfs.experiments.evaluation import given_labels, joined
from textfs.model.heads import SetCalibration
from textfs.model.model import Model
from textfs.model.parts import judge
from textfs.progress import current_observer, stage
from textfs.runtime.display import Block, Result, Table, plural
from textfs.runtime.workers import Workers
from textfs.selection.base import best_first
from textfs.settings import AnswerSettings, TextSettings, TrainSettings
from textfs.text.batches import decoded
from textfs.text.counts import CountedCorpus, count_documents, term_counts
from textfs.text.noise import with_stopwords
from textfs.text.word_vectors import WordVectors, load_vectors
from textfs.training.pile import MOST_TERMS, Pile, sample
from textfs.training.rule_weights import parted
from textfs.training.vector_space import learn_space

_TOPICS = 100
_DOUBTFUL, _DOUBTFUL_SHARE = 10, 0.3  # texts for each one that is picked, or this share of all if that is more
_STEPS = 10
_SHOWN_ROWS, _SNIPPET = 20, 40


@dataclass(frozen=True, repr=False)
class Suggestions(Result):
    """`documents`, the most useful first, and with a model its `guesses` for them."""

    documents: list[Document]
    guesses: list[str] | None

    @property
    def texts(self) -> list[str]:
        return [str(document.content) for document in self.documents]

    def records(self, format: str = "csv") -> list[dict[str, Any]]:
        """The input's own rows. A column of theirs that could pass for one of ours gets `input_` before it."""
        rows = []
        # A text that was put together from several cells, or from within one, needs a column of its own.
        has_column = all(each.row and str(each.content) in map(cell_text, each.row.values()) for each in self.documents)
        for place, document in enumerate(self.documents):
            cells = dict(document.row or {})
            if format != "xlsx":
                cells = {name: cell.plain if isinstance(cell, Shown) else cell for name, cell in cells.items()}
            first = {"id": document.id, "text": document.content} if format == "jsonl" or not has_column else {}
            if first:
                first["id"] = cells.pop("id", document.id)
                cells = {name: cell for name, cell in cells.items() if not (has_column and cell == document.content)}
            last = {"label": ""} | ({} if self.guesses is None else {"guess": self.guesses[place]})
            taken = {*first, *last, *LABEL_NAMES[0], *(TEXT_NAMES[0] if first else ())}
            own = {
                f"input_{name}" if plain_name(str(name)) in taken else str(name): cell for name, cell in cells.items()
            }
            rows.append(first | own | last)
        return rows

    def blocks(self) -> Iterator[Block]:
        guesses = self.guesses or [""] * len(self.documents)
        rows = [(text[:_SNIPPET], guess) for text, guess in zip(self.texts, guesses, strict=True)]
        yield from (Table(["text", "guess"], rows[:_SHOWN_ROWS]), f"{plural(len(rows), 'text')} to label.")


def suggest_texts(
    pile: Pile,
    count: int,
    model: Model | None,
    vectors: str | Path | None,
    text: TextSettings,
    encoding: str | None,
    seed: int,
    workers: Workers,
) -> Suggestions:
    table = load_vectors(vectors, text) if vectors not in (None, "none") else None
    sampled, total = sample(pile, to_show=True)
    marked, summary = count_documents(sampled, text, workers, encoding)
    notes = [f"They stand for {total:,}, with the repeats."] if total > len(sampled) else []
    current_observer().read("the pile", replace(summary, skipped=pile.skipped, notes=notes))
    counted = parted(marked)[0].grouped()
    counted = counted if model else with_stopwords(counted)
    rows = unlabelled_rows(counted, model)
    if not len(rows):
        raise CorpusError("Every text is empty, holds no term, or has been trained on: give new texts.")
    if len(rows) < count:
        message = f"Only {plural(len(rows), 'text')} can be picked: the others are empty, copies, or trained on."
        warn(message)
    with stage("Picking texts"), threadpool_limits(1):  # threads would change the order of sums
        points, guesses = points_of(counted.take(rows), table, seed), None
        if model:
            judged = judge(model, term_counts(marked.take(rows)), AnswerSettings())
            picked = doubtful(points, certainty(model, judged.probabilities), count, seed)
            guesses = [joined(model, each) for each in given_labels(model.labels, judged.decisions[picked])]
        else:
            picked = typical(points, count, seed)
    documents = (sampled[row] for row in rows[picked])
    return Suggestions([replace(each, content=decoded(each, encoding)[0], label=None) for each in documents], guesses)


def unlabelled_rows(counted: CountedCorpus, model: Model | None) -> np.ndarray:
    """One of each group of near copies, unless one of the group was labelled. A model's own pile was not."""
    labelled = np.setdiff1d(model.fingerprints, model.pile_fingerprints) if model else np.empty(0, np.uint64)
    is_known = np.isin(counted.fingerprints, labelled) | np.isin(counted.whole_fingerprints, labelled)
    rows = np.flatnonzero(~np.isin(counted.groups, counted.groups[is_known]) & (np.diff(counted.counts.indptr) > 0))
    return rows[np.unique(counted.groups[rows], return_index=True)[1]]


def points_of(counted: CountedCorpus, vectors: WordVectors | None, seed: int) -> np.ndarray:
    """Of unit length: the documents' vectors, or else their latent topics."""
    if vectors:
        vectors = vectors.narrowed(counted.settings)
        vectors.require_language(counted)
        bags = vectors.bags(counted)
        points = bags @ vectors.table
        return normalize((points - points.mean(axis=0)) * (np.diff(bags.indptr) > 0)[:, None])
    space = learn_space(counted.counts, TrainSettings())
    X = space.keep(best_first(space.frequency, MOST_TERMS)).vectors(counted.counts)
    documents, strengths, _ = randomized_svd(X, min(_TOPICS, *X.shape), n_iter=3, random_state=seed)
    return normalize((documents - documents.mean(axis=0)) * strengths)


def certainty(model: Model, probabilities: np.ndarray) -> np.ndarray:
    """The lead of the best class; for label sets, how far the closest call is from its threshold."""
    if isinstance(model.calibration, SetCalibration):
        return np.abs(probabilities - model.calibration.thresholds).min(axis=1)
    return np.ptp(np.sort(probabilities, axis=1)[:, -2:], axis=1)


def doubtful(points: np.ndarray, certainties: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` rows that are typical of the least certain ones."""
    rows = np.argsort(certainties, kind="stable")[: max(_DOUBTFUL * count, int(_DOUBTFUL_SHARE * len(points)))]
    return rows[typical(points[rows], count, seed)]


def typical(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` rows: in each cluster of k-means, the largest first, the one most like its centre."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # points may coincide
        means = KMeans(min(count, len(points)), n_init=1, max_iter=_STEPS, random_state=seed).fit(points)
    clusters = means.labels_
    order = np.argsort(-np.einsum("ij,ij->i", points, means.cluster_centers_[clusters]), kind="stable")
    best = order[np.unique(clusters[order], return_index=True)[1]]
    best = best[np.argsort(-np.bincount(clusters)[clusters[best]], kind="stable")]
    return np.concatenate([best, np.setdiff1d(order, best)])[:count]
