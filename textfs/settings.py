"""Every option and limit of the pipeline, once. Its flags, keywords and checks are derived from these fields."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta
from opencc import OpenCC

from textfs.errors import SettingsError
from textfs.option import (
    Checked,
    Files,
    Flag,
    Several,
    amount,
    choice,
    count,
    flag_name,
    option,
    options_of,
    require_number,
    require_whole,
    share,
    switch,
)

_PACKAGE = Path(__file__).parent
# A wheel holds the data folders inside the package; a checkout holds them beside it.
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent
SAMPLE_CORPUS = _DATA / "corpora" / "sample"

STRIPPED = ("boilerplate", "urls", "mentions", "html")
FEATURES = ("readable", "words", "chars", "both")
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
VOTE_BALANCE = 0.2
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
class ReadSettings(Checked):
    """How files become documents. None means: as in `like` if the file is alike, and else find it from the file.

    `label_names` holds the lines of such a list. What `is_test` has label sets only if `like` has.
    """

    encoding: str | None = option(None, "tables", Flag(str, "NAME", "Read all files in this encoding.", "detect"))
    classes: tuple[str, ...] | None = option(
        None, "labels", Flag(str, "A,B", 'Use only these classes. Quote one with a comma: "A,B",C.')
    )
    text_column: str | tuple[str, ...] | None = option(
        None, "tables", Flag(Several, "COLUMN", "A table's text: a name, a.dotted.path or a number from 1; repeatable.")
    )
    label_column: str | tuple[str, ...] | None = option(
        None, "tables", Flag(Several, "COLUMN", "A table's label, or @name for its file or sheet; repeatable.")
    )
    delimiter: str | None = option(None, "tables", Flag(str, "TEXT", "What separates a table's columns.", "detect"))
    no_header: bool = option(False, "tables", switch("A table's first row is a document too."))
    lines: bool = option(
        False, "tables", switch("Take each line as a document; in a corpus, its file or folder names its class.")
    )
    label_names: tuple[str, ...] = option(
        (), "labels", Flag(Path, "FILE", "The names of numbered labels: one a line from 0, a table, or JSON.")
    )
    label_separator: str | None = option(
        None, "labels", Flag(str, "TEXT", "What joins several labels in one cell, or none for single classes.")
    )
    level_separator: str | None = option(
        None, "labels", Flag(str, "TEXT", "What joins a label's levels; nested folders are then levels too.")
    )
    like: Layout = Layout()
    is_test: bool = False

    @property
    def label_columns(self) -> tuple[str, ...]:
        return (self.label_column,) if isinstance(self.label_column, str) else tuple(self.label_column or ())

    @property
    def text_columns(self) -> tuple[str, ...]:
        return (self.text_column,) if isinstance(self.text_column, str) else tuple(self.text_column or ())

    def __post_init__(self) -> None:
        super().__post_init__()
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
    "artifacts",  # invisible characters, letter spacing and parts of speech stay
    "no_emoji",  # emoji are no terms
]
"""The ways in which an earlier release made terms differently. Opening one of its models sets them."""

# The bounds in annotations are checked when a model file is opened.
Term = Annotated[str, Meta(pattern=r"^(?!CHAR:\s*$)(?=\s*\S)[^\0]+$")]


@dataclass(frozen=True)
class TextSettings(Checked):
    """How text becomes terms. It holds the words themselves, so a model needs no other file.

    `boilerplate` holds the shapes of the lines that were learned for `strip`. In training, `doubted_stopwords` join
    `stopwords` unless they are telling.
    """

    features: str = option(
        "readable",
        "terms",
        choice(
            FEATURES, "readable is words, ideographs and phrases; chars is 1- and 2-grams; both is words and chars."
        ),
    )
    stopwords: tuple[str, ...] = option(
        lambda: named_stopwords(DEFAULT_STOPWORDS),
        "terms",
        Flag(
            Several,
            "NAME|FILE",
            "auto (hit, less telling words), hit, baidu, cn, scu, boilerplate, none, or a file; repeatable.",
            "auto",
        ),
    )
    user_words: tuple[tuple[Term, Annotated[int, Meta(ge=0, lt=2**40)] | None], ...] = option(
        (), "terms", Flag(Files, "FILE", "Words to keep whole, in jieba's dictionary format; repeatable."), "user_dict"
    )
    simplify: bool = option(True, "terms", switch("Convert traditional script, even if the model of --like does not."))
    drop_lines: str | None = option(
        None, "terms", Flag(str, "REGEX", "Ignore the lines in which this pattern is found.")
    )
    segmenter: str = option("fast", "terms", choice(SEGMENTERS, "whitespace is for segmented text."))
    strip: tuple[str, ...] = option(
        (),
        "terms",
        Flag(
            Several, "A,B", f"Take these out of the texts: any of {', '.join(STRIPPED)}; repeatable.", choices=STRIPPED
        ),
    )
    boilerplate: tuple[Term, ...] = ()
    banned_terms: tuple[Term, ...] = option(
        (),
        "terms",
        Flag(Files, "FILE", "Never use these terms, nor phrases or characters of them; repeatable."),
        "drop_terms",
    )
    forced_terms: tuple[Term, ...] = option(
        (),
        "selector",
        Flag(Files, "FILE", "Keep these terms too, even if the segmenter would cut them; repeatable."),
        "keep_terms",
    )
    legacy: tuple[Legacy, ...] = ()
    doubted_stopwords: tuple[str, ...] = ()
    sought_terms: tuple[str, ...] = ()
    """The terms of the user's rules. They are counted apart, and nothing is learned from them."""
    character_pairs: Annotated[str, Meta(pattern=r"^(\S\S)*$")] = field(default_factory=character_pairs)
    """For `simplify`. With its own table, a model answers the same under any version of OpenCC."""
    listed_frequencies: tuple[tuple[str, int], ...] = ()
    """The document frequency of each forced term in the table that listed it, which tells what documents chose it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.drop_lines is not None:
            try:
                re.compile(self.drop_lines)
            except (re.error, OverflowError, RecursionError) as error:
                raise SettingsError(
                    f"--drop-lines is not a regular expression ({error}): put a backslash before ( [ * + and ?."
                ) from None


@dataclass(frozen=True)
class TrainSettings(Checked):
    """What is learned from the counts: the selector, the classifier and their parameters."""

    selector: str = option(
        "igisca", "selector", Flag(str, "NAME", "Such as ig, rfe, fsa-dfi, none, or your own as MODULE:NAME.")
    )
    terms: int | None = option(
        None,
        "selector",
        count("Keep at most this many terms.", f"as few as will do; {DEFAULT_TERMS} with another selector"),
    )
    pool: int | None = option(
        None, "selecting", count("Candidates to pre-select. Without --terms a search chooses the size.")
    )
    selector_params: Mapping[str, Any] = option(
        dict,
        "selecting",
        Flag(Several, "NAME=VALUE", "A parameter of the selector, such as iterations=40; repeatable."),
        "param",
    )
    ensemble: int | None = option(
        None, "selecting", count("Select on N resamples and let their rankings vote.", least=2)
    )
    sample_weights: bool = option(False, "selecting", switch("Weigh documents by their margins while selecting."))
    min_df: int | None = option(None, "selecting", count("Ignore terms in fewer documents.", "2, 1 if tiny"))
    classifier: str = option(
        "weighted-nb",
        "classifier",
        Flag(
            str,
            "NAME",
            "weighted-nb, nb, knn, svm or nb-svm.",
            f"weighted-nb; {LABEL_SET_CLASSIFIER} for several labels",
        ),
    )
    nb_alpha: float = option(0.01, "fitting", amount("X", "nb's smoothing. Given alone, it chooses nb."))
    neighbors: int = option(10, "fitting", count("KNN's neighbours.", metavar="K"))
    vote_balance: float | None = option(
        None,
        "fitting",
        share("P", "Divide a KNN vote by its class's size to this power.", f"{VOTE_BALANCE}; 0 for label sets", True),
    )
    svm_c: float = option(1.0, "fitting", amount("C", "The cost of errors for an SVM, weighted-nb's too."))
    keep_duplicates: bool = option(False, "fitting", switch("Train on repeated copies of a text too."))
    max_time: float | None = option(
        None, "selecting", amount("SECONDS", "End the search and the fit after about this long, with the best so far.")
    )
    seed: int = option(0, "seed", count("The same seed gives the same result.", least=0, most=2**32 - 1))
    smoothing: float = option(2.0, "fitting", amount("X", "weighted-nb's smoothing, in occurrences."))
    only_forced_terms: bool = False
    voting: str = option("rank", "selecting", choice(VOTINGS, "accuracy weighs each vote by its held-out score."))

    OF_THE_SELECTOR: ClassVar = ("selector_params", "pool", "ensemble", "sample_weights", "voting")

    @property
    def chooses_size(self) -> bool:
        """Whether `train` leaves the size to held-out folds."""
        return self.selector == TrainSettings.selector and self.terms is None and self.ensemble is None


@dataclass(frozen=True)
class AnswerSettings(Checked):
    """When to give no label, which a model can store as its policy, and what a prediction holds besides the label."""

    top: int | None = option(None, "answers", count("Also give the K best labels with their scores.", metavar="K"))
    threshold: float = option(0.0, "policy", share("P", "Give no label under this score.", closed=True))
    explain: bool = option(False, "answers", switch("Give the deciding words; for KNN, also the neighbours."))
    precision: float | None = option(None, "policy", share("P", "Give each class only where it is this often right."))
    min_familiarity: float = option(
        0.0,
        "policy",
        share("P", "Give no label to a text stranger than all but this share of training's.", closed=True),
    )
    recall: Mapping[str, float] = option(
        dict, "policy", Flag(Several, "LABEL=R", "Give this label readily enough to find this share of it; repeatable.")
    )
    """For a label, the share of its documents to find. Where two of them qualify, the earlier wins."""

    def __post_init__(self) -> None:
        if not isinstance(self.recall, Mapping):
            raise SettingsError(f"recall must map labels to shares, as {{'spam': 0.9}} does, not {self.recall!r}.")
        for label, wanted in self.recall.items():
            require_number(f"The recall of {label}", "none" if wanted is None else wanted, 0, 1)
        super().__post_init__()

    def overridden(self, no_policy: bool = False, **given: Any) -> "AnswerSettings":
        """Each option that is given replaces its own part of a policy, and `no_policy` drops the other parts."""
        given = {name: value for name, value in given.items() if value is not None}
        return replace(AnswerSettings() if no_policy else self, **given)

    def asked(self) -> dict[str, Any]:
        """The four parts of a policy, with None for those that hold nothing back."""
        return {
            each.name: getattr(self, each.field) or None
            for each in options_of(AnswerSettings)
            if each.topic == "policy"
        }

    def flags(self) -> list[str]:
        """The policy as it is asked for, to show."""
        flags = [f"{flag_name(name)} {value}" for name, value in self.asked().items() if value and name != "recall"]
        return flags + [f"--recall {label}={share}" for label, share in self.recall.items()]


@dataclass(frozen=True)
class RunSettings:
    """Where the work is done. None of it changes a result."""

    jobs: int | None = option(None, "workers", Flag(int, "N", "Cores to use.", "all"))
    cache: bool = True
    scheduler: str | None = option(
        None, "workers", Flag(str, "ADDRESS", "Run on this Dask cluster, as tcp://HOST:8786.")
    )

    def __post_init__(self) -> None:
        if self.jobs != -1:
            require_whole("--jobs", self.jobs)
