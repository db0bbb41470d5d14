"""What a user should know about a model that was trained without error."""

import warnings

from textfs.corpus import Corpus
from textfs.errors import SettingsError, TextfsWarning, listing
from textfs.model.model import Model
from textfs.recipe.deciding import Recipe
from textfs.settings import TrainSettings
from textfs.text.analyzer import CHARACTER_PREFIX
from textfs.text.batches import decoded
from textfs.text.boilerplate import leaning_terms
from textfs.text.counting import CountedCorpus
from textfs.text.targets import encode

TINY_CLASS = 5
_BEST_TERMS, _LEANING_TERMS = 10, 3


def _warn(message: str) -> None:
    warnings.warn(message, TextfsWarning, stacklevel=3)


def _named(terms: list[str]) -> str:
    return listing(list(dict.fromkeys(term.removeprefix(CHARACTER_PREFIX) for term in terms)))


def check_forced_terms(corpus: CountedCorpus, settings: TrainSettings) -> None:
    found = set(corpus.terms[corpus.forced_columns])
    absent = [term for term in corpus.settings.forced_terms if term not in found]
    if settings.only_forced_terms and not found:
        raise SettingsError(
            f"No term of --vocabulary occurs in the documents ({_named(absent)}): "
            "give one term a line, or a table with a column named term."
        )
    if settings.terms is not None and len(found) > settings.terms:
        raise SettingsError(f"{len(found):,} terms are to be kept, but --terms is {settings.terms:,}: raise it.")
    if absent:
        _warn(f"Terms that never occur in the training documents are left out ({len(absent):,}): {_named(absent)}.")


def warn_of_shortages(corpus: CountedCorpus, model: Model, recipe: Recipe) -> None:
    sizes, candidates, terms = model.describe()["classes"], model.training["candidates"], recipe.settings.terms
    if lost := sorted(set(encode(corpus.labels)[0]) - set(sizes)):
        _warn(f"Classes with only empty documents are left out: {listing(lost)}.")
    if tiny := [label for label, size in sizes.items() if size < TINY_CLASS and not recipe.keywords]:
        _warn(f"Classes with under {TINY_CLASS} documents are hard to learn, so add some: {listing(tiny)}.")
    if "terms" in recipe.asked and candidates < (terms or 0):
        _warn(f"There are only {candidates:,} candidate terms, fewer than the {terms:,} asked for.")
    if recipe.settings.selector_params and len(model.terms) == candidates:
        _warn(f"All {candidates:,} candidate terms are kept, so --param had nothing to choose: give fewer --terms.")


def warn_of_boilerplate(model: Model, corpus: Corpus) -> None:
    """Judged on a sample of the documents."""
    if "boilerplate" in model.text.strip:
        return
    tops, texts = (
        model.top_terms(_BEST_TERMS).values(),
        [decoded(each, corpus.settings.encoding)[0] for each in corpus.sample],
    )
    leaning = leaning_terms([term for best in tops for term in best], texts, model.text)
    found = [[term for term in best if term in leaning] for best in tops]
    if any(len(terms) >= _LEANING_TERMS for terms in found):
        named = _named([term for terms in found for term in terms])
        _warn(
            f"Some of the best terms come mostly from repeated header or footer lines: {named}. "
            "If new documents will lack those lines, add --strip boilerplate."
        )
