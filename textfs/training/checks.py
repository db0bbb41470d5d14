"""What a user should know about a model that was trained without error, and what it loses of the one it is `--like`."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from textfs.corpus import Corpus
from textfs.errors import CorpusError, ModelError, SettingsError, listing, warn
from textfs.model.model import Model, load
from textfs.model.rules import NEVER
from textfs.recipe.recipe import Recipe
from textfs.runtime.workers import Workers
from textfs.settings import TrainSettings
from textfs.text.analyzer import CHARACTER_PREFIX
from textfs.text.batches import decoded
from textfs.text.counts import CountedCorpus, count_documents
from textfs.text.noise import leaning_terms
from textfs.text.targets import encode
from textfs.text.terms import SOUGHT_PREFIX
from textfs.training.metrics import label_matrix, paired_error

_TINY_CLASS = 5
_BEST_TERMS = 10
_ALMOST_NOTHING = 0.1  # of an even share of the pile
_FEW_DOCUMENTS = 3
_CLEARLY = 1.64  # standard errors


def _named(names: Iterable[str], *most: int) -> str:
    return listing(list(dict.fromkeys(name.removeprefix(CHARACTER_PREFIX) for name in names)), *most)


def _warn_of(finding: str, names: list[str], *most: int) -> None:
    if names:
        warn(f"{finding}: {_named(names, *most)}.")


def check_forced_terms(corpus: CountedCorpus, settings: TrainSettings) -> None:
    found = set(corpus.terms[corpus.forced_columns])
    absent = [term for term in corpus.settings.forced_terms if term not in found]
    if settings.only_forced_terms and not found:
        raise SettingsError(
            f"No term of --vocabulary occurs in the documents ({_named(absent)}): "
            "give one term a line, or a table with a column named term."
        )
    if settings.terms and len(found) > settings.terms:
        raise SettingsError(f"{len(found):,} terms are to be kept, but --terms is {settings.terms:,}: raise it.")
    _warn_of(f"Terms that never occur in the training documents are left out ({len(absent):,})", absent)


def teaching_hurts(taught: np.ndarray, untaught: np.ndarray) -> bool:
    """From which held-out documents are right with the pile, and without. If so, it warns."""
    if not len(taught) or untaught.mean() - taught.mean() <= _CLEARLY * paired_error(taught, untaught):
        return False
    warn(
        f"Teaching hurts: on folds of your labels, {taught.mean():.1%} are right with the pile and "
        f"{untaught.mean():.1%} without. The untaught model is kept. Check that the pile is of the same kind of text."
    )
    return True


def warn_of_shortages(corpus: CountedCorpus, model: Model, recipe: Recipe) -> None:
    sizes, candidates, terms = model.describe()["classes"], model.training["candidates"], recipe.settings.terms
    _warn_of("Classes with only empty documents are left out", sorted(set(encode(corpus.labels)[0]) - set(sizes)))
    tiny = [label for label, size in sizes.items() if size < _TINY_CLASS and not recipe.keywords]
    _warn_of(f"Classes with under {_TINY_CLASS} documents are hard to learn, so add some", tiny)
    if "terms" in recipe.asked and candidates < (terms or 0):
        warn(f"There are only {candidates:,} candidate terms, fewer than the {terms:,} asked for.")
    if recipe.settings.selector_params and len(model.terms) == candidates:
        warn(f"All {candidates:,} candidate terms are kept, so --param had nothing to choose: give fewer --terms.")


def warn_of_keywords(model: Model, drawn: np.ndarray, marks: CountedCorpus) -> None:
    """Each class has `drawn` some of the pile, and `marks` has the terms of the rules that occur in it."""
    found = {term.removeprefix(SOUGHT_PREFIX) for term in marks.terms}
    absent = [rule.term for rule in model.user_rules if rule.term not in found]
    _warn_of("These keywords never occur in the pile, so check them or add others", absent, 30)
    least = max(_FEW_DOCUMENTS, _ALMOST_NOTHING * drawn.mean())
    matched = {rule.label for rule in model.user_rules if rule.rule != NEVER and rule.term in found}
    starved = [label for label, size in zip(model.labels, drawn, strict=True) if size < least or label not in matched]
    _warn_of("These classes drew almost nothing from the pile, so give them more keywords", starved, 30)


def warn_of_boilerplate(model: Model, corpus: Corpus) -> None:
    """For the best terms of the whole vocabulary and of each class, judged on a sample of the documents."""
    if "boilerplate" in model.text.strip:
        return
    terms = [*model.terms[:_BEST_TERMS], *chain(*model.top_terms(_BEST_TERMS).values())]
    texts = [decoded(each, corpus.settings.encoding)[0] for each in corpus.sample]
    leaning = leaning_terms(terms, texts, model.text)
    if leaning:
        warn(
            "Some of the best terms come mostly from repeated header or footer lines: "
            f"{_named(term for term in terms if term in leaning)}. "
            "If new documents will lack those lines, add --strip boilerplate."
        )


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
    lost = [label for label in old.labels if label not in labels]
    if lost:
        yield f"The corpus lacks classes of the --like model: {listing(lost)}."
    texts = np.concatenate([np.r_[part.fingerprints, part.whole_fingerprints] for part in parts])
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
    losses = " ".join(_losses(old, labels, [*parts, as_before]))
    if losses:
        raise CorpusError(
            f"{losses} Writing over that model would lose what it learned: "
            "give the old corpus too, or write to another file, or add --force."
        )


def warn_of_changes(old: Model, new: Model, corpus: CountedCorpus) -> None:
    """`old` passes on its settings to `new`, and none of its documents."""
    for loss in _losses(old, new.labels, [corpus]):
        warn(f"{loss} To keep what they taught, give the old corpus too.")
    if not new.training["settings"]["only_forced_terms"]:
        return
    counts, members = corpus.over_terms(new.terms), label_matrix(encode(corpus.labels, new.labels)[1], len(new.labels))
    bare = [
        label
        for number, label in enumerate(new.labels)
        if label not in old.labels and np.mean(counts[members[:, number]] @ (new.term_classes == number) > 0) < 0.5
    ]
    if bare:
        warn(f"The vocabulary has no terms for most documents of {listing(bare)}: add some with --keep-terms.")
