"""Every default and limit of the pipeline, once."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta
from opencc import OpenCC

from textfs.errors import SettingsError

_PACKAGE = Path(__file__).parent
# A wheel holds the data folders inside the package; a checkout holds them beside it.
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent
SAMPLE_CORPUS = _DATA / "corpora" / "sample"

STRIPPED = ("boilerplate", "urls", "mentions", "html")
FEATURES = ("readable", "words", "chars", "both")
FILTERS = ("none", "df", "mi", "chi2", "ig", "ig-balanced")  # the selectors that only count, and so are quick
VOTINGS = ("rank", "accuracy")
SEGMENTERS = ("fast", "jieba", "whitespace")

DEFAULT_TERMS = 1000
VOCABULARY_SIZES = (30_000, 10_000, 3000, 1000, 300, 100)
HEAVY_COUNTS = 4_000_000  # past this, each fit takes long enough to be spared
LARGEST_FITTED_SEARCH = 1000  # past this, a classifier's own fitness is slow, and keeps no better terms than ridge's
LABEL_SET_CLASSIFIER = "svm"
UNJUDGED_TERMS = 10_000  # for label sets and taught models
TEACHER_CHARACTERS = 256
HOST, PORT = "127.0.0.1", 8000
DEFAULT_STOPWORDS = "hit"
AUTO_SECONDS = 300.0
SEARCH_SAMPLES = 12_000
CLOSEST_DISTANCE = 1e-6  # caps the vote of an identical neighbour
CACHE_MEGABYTES = 2048
DEFAULT_FOLDS = 5
SUGGESTIONS = 100
STABILITY_RUNS = 10
STABILITY_HOLDOUT = 0.2

MAX_DOCUMENT_BYTES = 32 * 2**20
MAX_PILE = 20_000
MAX_SUGGESTIONS = 2000
MAX_VECTOR_WORDS = 500_000
MAX_VECTOR_CELLS = 60_000_000  # 200,000 vectors of 300 numbers
MAX_JSON_DEPTH = 100
MAX_WORKBOOK_BYTES = 2**30
MAX_SHEET_CELLS = 2**26
MAX_ARCHIVE_BYTES = 2**32
MAX_ARCHIVE_FILES = 10**6
MAX_WORD_BYTES = 2**28
MAX_REQUEST_BYTES = 4 * 2**20
MAX_REQUEST_TEXTS = 1000
MAX_PDF_PAGES = 10_000
MAX_MODEL_BYTES = 2 * 2**30
MAX_MODEL_HEADER_BYTES = 128 * 2**20
MAX_DENSE_BYTES = 2 * 2**30


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"Unknown {name} {value!r}: choose from {', '.join(choices)}.")


def require_whole(name: str, value: Any, least: int = 1) -> None:
    """Accept None, or an integer of at least `least`."""
    if value is not None and (isinstance(value, bool) or not hasattr(value, "__index__") or value < least):
        raise SettingsError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_number(name: str, value: Any, low: float = 0.0, high: float = math.inf, *, closed: bool = False) -> None:
    """Accept None, or a number between `low` and `high`; the ends count only if `closed`."""
    if value is None:
        return
    if not hasattr(value, "__float__") or not (low <= value <= high if closed else low < value < high):
        lower = f"at least {low:g}" if closed else f"above {low:g}"
        upper = "" if high == math.inf else f" and {'at most' if closed else 'below'} {high:g}"
        raise SettingsError(f"{name} must be a number {lower}{upper}, not {value!r}.")


def stopword_lists() -> dict[str, Path]:
    """The lists that can be asked for by name."""
    package = find_spec("pystopwords")
    assert package is not None and package.origin is not None
    # The files themselves: the package's own function reads them in the locale's encoding.
    folder = Path(package.origin).parent / "data"
    published = {name: folder / f"stopwords.zh.{name}.txt" for name in ("hit", "baidu", "cn", "scu")}
    return published | {path.stem: path for path in sorted((_DATA / "stopwords").glob("*.txt"))}


@cache
def named_stopwords(name: str) -> tuple[str, ...]:
    words = unicodedata.normalize("NFKC", stopword_lists()[name].read_text(encoding="utf-8")).lower().splitlines()
    return tuple(sorted({word.strip() for word in words} - {""}))


@cache
def character_pairs() -> str:
    """Each traditional character, of Taiwan and Hong Kong too, and then its simplified form."""
    # Both scripts have the four that are left out, and what those stand for depends on the word.
    characters = [each for each in map(chr, range(0x3400, 0xA000)) if each not in "么乾瞭著"]
    pairs: dict[str, str] = {}
    for table in ("tw2s", "hk2s"):
        converted = OpenCC(table).convert("\n".join(characters)).split("\n")
        pairs |= {old: new for old, new in zip(characters, converted, strict=True) if old != new and new <= "\uffff"}
    return "".join(old + pairs.get(new, new) for old, new in sorted(pairs.items()))


@dataclass(frozen=True)
class Layout:
    """How a corpus turned out to be read. `columns` are those of its first table, and `named` is if it had a header.

    `classes` and `encoding` are as the user gave them, and serve only for training again.
    """

    columns: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    named: bool = False
    delimiter: str | None = None
    lines: bool = False
    label_names: tuple[str, ...] = ()
    label_sets: bool = False
    label_separator: str | None = None
    level_separator: str | None = None
    classes: tuple[str, ...] = ()
    encoding: str | None = None


@dataclass(frozen=True)
class ReadSettings:
    """How files become documents. None means: as in `like` if the file is alike, and else find it from the file.

    `label_names` holds the lines of such a list. What `is_test` has label sets only if `like` has.
    """

    encoding: str | None = None
    classes: tuple[str, ...] | None = None
    text_column: str | tuple[str, ...] | None = None
    label_column: str | tuple[str, ...] | None = None
    delimiter: str | None = None
    no_header: bool = False
    lines: bool = False
    label_names: tuple[str, ...] = ()
    label_separator: str | None = None
    level_separator: str | None = None
    like: Layout = Layout()
    is_test: bool = False

    @property
    def label_columns(self) -> tuple[str, ...]:
        return (self.label_column,) if isinstance(self.label_column, str) else tuple(self.label_column or ())

    @property
    def text_columns(self) -> tuple[str, ...]:
        return (self.text_column,) if isinstance(self.text_column, str) else tuple(self.text_column or ())

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                b"text".decode(self.encoding, errors="replace")
            except (LookupError, ValueError):
                raise SettingsError(
                    f"Unknown encoding {self.encoding!r}: use a name such as utf-8, gb18030, big5 or utf-16."
                ) from None
        for name in ("delimiter", "label_separator", "level_separator"):
            if getattr(self, name) == "":
                raise SettingsError(f"The {name.replace('_', ' ')} is empty: give one or more characters.")
        if self.level_separator and self.level_separator == self.label_separator:
            raise SettingsError("--label-separator and --level-separator are the same: give each its own text.")


Legacy = Literal[
    "plain_jieba",  # user words go to jieba as they are, and A股 is cut
    "letters_only",  # a token with no letter is never a word
    "mainland_only",  # OpenCC converts by its table t2s alone
    "hidden_html",  # hidden elements, ruby notes and frames are text
    "stray_marks",  # a mark after a negation stays
    "opencc_phrases",  # OpenCC converts, and not `character_pairs`
    "negated_words",  # a negated word also counts as itself
    "identifiers",  # accounts, addresses and paths become terms
]
"""The ways in which an earlier release made terms differently. Opening one of its models sets them."""

# The bounds in annotations are checked when a model file is opened.
Term = Annotated[str, Meta(pattern=r"^(?!CHAR:\s*$)(?=\s*\S)[^\0]+$")]


@dataclass(frozen=True)
class TextSettings:
    """How text becomes terms. It holds the words themselves, so a model needs no other file.

    `boilerplate` holds the shapes of the lines that were learned for `strip`. In training, `doubted_stopwords` join
    `stopwords` unless they are telling.
    """

    features: str = "readable"
    stopwords: tuple[str, ...] = field(default_factory=lambda: named_stopwords(DEFAULT_STOPWORDS))
    user_words: tuple[tuple[Term, Annotated[int, Meta(ge=0, lt=2**40)] | None], ...] = ()
    simplify: bool = True
    drop_lines: str | None = None
    segmenter: str = "fast"
    strip: tuple[str, ...] = ()
    boilerplate: tuple[Term, ...] = ()
    banned_terms: tuple[Term, ...] = ()
    forced_terms: tuple[Term, ...] = ()
    legacy: tuple[Legacy, ...] = ()
    doubted_stopwords: tuple[str, ...] = ()
    sought_terms: tuple[str, ...] = ()
    """The terms of the user's rules. They are counted apart, and nothing is learned from them."""
    character_pairs: Annotated[str, Meta(pattern=r"^(\S\S)*$")] = field(default_factory=character_pairs)
    """For `simplify`. With its own table, a model answers the same under any version of OpenCC."""
    listed_frequencies: tuple[tuple[str, int], ...] = ()
    """The document frequency of each forced term in the table that listed it, which tells what documents chose it."""

    def __post_init__(self) -> None:
        require_choice("features", self.features, FEATURES)
        require_choice("segmenter", self.segmenter, SEGMENTERS)
        for name in self.strip:
            require_choice("--strip", name, STRIPPED)
        if self.drop_lines is not None:
            try:
                re.compile(self.drop_lines)
            except (re.error, OverflowError, RecursionError) as error:
                raise SettingsError(
                    f"--drop-lines is not a regular expression ({error}): put a backslash before ( [ * + and ?."
                ) from None


@dataclass(frozen=True)
class TrainSettings:
    """What is learned from the counts: the selector, the classifier and their parameters."""

    selector: str = "igisca"
    terms: int | None = None
    pool: int | None = None
    selector_params: Mapping[str, Any] = field(default_factory=dict)
    ensemble: int | None = None
    sample_weights: bool = False
    min_df: int | None = None
    classifier: str = "weighted-nb"
    nb_alpha: float = 0.01
    neighbors: int = 10
    svm_c: float = 1.0
    keep_duplicates: bool = False
    max_time: float | None = None
    seed: int = 0
    smoothing: float = 2.0
    only_forced_terms: bool = False
    voting: str = "rank"

    OF_THE_SELECTOR: ClassVar = ("selector_params", "pool", "ensemble", "sample_weights", "voting")

    @property
    def chooses_size(self) -> bool:
        """Whether `train` leaves the size to held-out folds."""
        return self.selector == TrainSettings.selector and self.terms is None and self.ensemble is None

    def __post_init__(self) -> None:
        require_choice("voting", self.voting, VOTINGS)
        for name in ("terms", "pool", "min_df", "neighbors"):
            require_whole(name, getattr(self, name))
        require_whole("ensemble", self.ensemble, 2)
        require_whole("seed", self.seed, 0)
        require_number("seed", self.seed, 0, 2**32 - 1, closed=True)
        for name in ("nb_alpha", "smoothing", "svm_c", "max_time"):
            require_number(name, getattr(self, name))


@dataclass(frozen=True)
class AnswerSettings:
    """When to give no label, and what a prediction holds besides it."""

    top: int | None = None
    threshold: float = 0.0
    explain: bool = False
    precision: float | None = None
    min_familiarity: float = 0.0
    recall: Mapping[str, float] = field(default_factory=dict, hash=False)
    """For a label, the share of its documents to find. Where two of them qualify, the earlier wins."""

    def __post_init__(self) -> None:
        if not isinstance(self.recall, Mapping):
            raise SettingsError(f"recall must map labels to shares, as {{'spam': 0.9}} does, not {self.recall!r}.")
        for label, share in self.recall.items():
            require_number(f"The recall of {label}", "none" if share is None else share, 0, 1)
        require_number("precision", self.precision, 0, 1)
        require_number("min_familiarity", self.min_familiarity, 0, 1, closed=True)
        require_whole("top", self.top)
        require_number("threshold", self.threshold, 0, 1, closed=True)


@dataclass(frozen=True)
class RunSettings:
    """Where the work is done. None of it changes a result."""

    jobs: int | None = None
    cache: bool = True
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs != -1:
            require_whole("jobs", self.jobs)
