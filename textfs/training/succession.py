"""What a new model loses of the one that it is `--like`, which passes on its settings and none of its documents."""

import warnings
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from textfs.corpus import Corpus
from textfs.errors import CorpusError, ModelError, TextfsWarning, listing
from textfs.model.model import Model
from textfs.model.storage import load
from textfs.runtime.workers import Workers
from textfs.text.counting import CountedCorpus, count_documents
from textfs.text.targets import encode


def is_saved_at(model: Model, path: Path | None) -> bool:
    """By content, since the model may have come from a copy or from memory."""
    if path is None or not path.is_file():
        return False
    try:
        saved = load(path)
    except ModelError:
        return False
    return saved.labels == model.labels and np.array_equal(saved.fingerprints, model.fingerprints)


def _losses(old: Model, labels: Collection[str], parts: list[CountedCorpus]) -> Iterator[str]:
    if lost := [label for label in old.labels if label not in labels]:
        yield f"The corpus lacks classes of the --like model: {listing(lost)}."
    texts = np.concatenate([each for part in parts for each in (part.fingerprints, part.whole_fingerprints)])
    labelled = np.setdiff1d(old.fingerprints, old.pile_fingerprints)
    kept, learned = np.isin(labelled, texts).sum(), min(old.describe()["documents"], len(labelled))
    if kept < learned / 2:
        yield f"The corpus has only {kept:,} of the {learned:,} documents of the --like model."


def refuse_losses(old: Model, corpus: Corpus, parts: list[CountedCorpus], workers: Workers) -> None:
    """Before `old` is written over. `parts` are the counts of `corpus`, beginning with those to learn from."""
    labels = encode(parts[0].labels[parts[0].learnable_rows()])[0]
    if not any(_losses(old, labels, parts)):
        return
    # Other cleaning or another script gives the same documents other fingerprints.
    as_before = count_documents(corpus, old.text, workers, corpus.settings.encoding)[0]
    if losses := " ".join(_losses(old, labels, [*parts, as_before])):
        raise CorpusError(
            f"{losses} Writing over that model would lose what it learned: "
            "give the old corpus too, or write to another file, or add --force."
        )


def warn_of_changes(old: Model, new: Model, corpus: CountedCorpus) -> None:
    messages = [
        f"{loss} To keep what they taught, give the old corpus too." for loss in _losses(old, new.labels, [corpus])
    ]
    if new.training["settings"]["only_forced_terms"] and (added := set(new.labels) - set(old.labels)):
        counts, y = corpus.over_terms(new.terms), encode(corpus.labels, new.labels)[1]
        bare = [
            label
            for number, label in enumerate(new.labels)
            for own in [y[:, number] > 0 if y.ndim == 2 else y == number]
            if label in added and np.mean(counts[own] @ (new.term_classes == number) > 0) < 0.5
        ]
        if bare:
            messages.append(
                f"The vocabulary has no terms for most documents of {listing(bare)}: add some with --keep-terms."
            )
    for message in messages:
        warnings.warn(message, TextfsWarning, stacklevel=3)
