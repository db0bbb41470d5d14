"""Options that several commands share, and the settings that they make."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from textfs.errors import SettingsError
from textfs.settings import DEFAULT_STOPWORDS, DEFAULT_TERMS, ReadSettings, TextSettings, TrainSettings

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that `textfs train` wrote.")]
CorpusPath = Annotated[Path, Argument(metavar="CORPUS", help="A folder with a subfolder per class, or a table file.")]
TestPath = Annotated[Path | None, Option("--test", metavar="CORPUS", help="Labelled documents to score on.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Name every file that was skipped, damaged or empty.")]

Encoding = Annotated[str | None, Option(metavar="NAME", help="Read all files in this encoding.  [default: detect]")]
Classes = Annotated[str | None, Option(metavar="A,B", help='Use only these classes. Quote one with a comma: "A,B",C.')]
TextColumn = Annotated[str | None, Option(metavar="COLUMN", help="A table's text column: a name, or a number from 1.")]
LabelColumn = Annotated[str | None, Option(metavar="COLUMN", help="A table's label column.")]
Delimiter = Annotated[str | None, Option(metavar="TEXT", help="What separates a table's columns.  [default: detect]")]

Features = Annotated[
    str | None,
    Option(metavar="words|chars|both", help=f"Words, character 1- and 2-grams.  [default: {TextSettings.features}]"),
]
Stopwords = Annotated[
    list[str] | None,
    Option(
        metavar="NAME|FILE",
        help=f"hit, baidu, cn, scu, boilerplate, none, or a file; repeatable.  [default: {DEFAULT_STOPWORDS[0]}]",
    ),
]
UserDict = Annotated[Path | None, Option(metavar="FILE", help="Words to keep whole, in jieba's dictionary format.")]
Simplify = Annotated[bool, Option("--simplify", help="Convert traditional script to simplified.")]
DropLines = Annotated[str | None, Option(metavar="REGEX", help="Ignore the lines in which this pattern is found.")]
Segmenter = Annotated[
    str, Option(metavar="fast|jieba|whitespace", help="fast gives jieba's terms; whitespace is for segmented text.")
]

Terms = Annotated[int | None, Option(metavar="N", help=f"Keep at most this many terms.  [default: {DEFAULT_TERMS}]")]
Pool = Annotated[int | None, Option(metavar="N", help="Candidates to pre-select. Without --terms a search has no cap.")]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME=VALUE", help="A parameter of the selector, such as iterations=40; repeatable."),
]
Ensemble = Annotated[int | None, Option(metavar="N", help="Select on N resamples and let their rankings vote.")]
SampleWeights = Annotated[bool, Option("--sample-weights", help="Weigh documents by their margins while selecting.")]
MinDf = Annotated[int | None, Option(metavar="N", help="Ignore terms in fewer documents.  [default: 2, 1 if tiny]")]
NbAlpha = Annotated[float | None, Option(metavar="X", help=f"NB's smoothing.  [default: {TrainSettings.nb_alpha}]")]
Neighbors = Annotated[int | None, Option(metavar="K", help=f"KNN's neighbours.  [default: {TrainSettings.neighbors}]")]
SvmC = Annotated[float | None, Option(metavar="C", help=f"The SVM's cost of errors.  [default: {TrainSettings.svm_c}]")]
KeepDuplicates = Annotated[bool, Option("--keep-duplicates", help="Train on repeated copies of a text too.")]
MaxTime = Annotated[float | None, Option(metavar="SECONDS", help="End a search after this long, with its best so far.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]

Jobs = Annotated[int | None, Option(metavar="N", help="Cores to use.  [default: all]")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache on disk.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster, as tcp://HOST:8786.")]


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in values.items() if value is not None}


def comma_list(text: str) -> tuple[str, ...]:
    import csv

    return tuple(item.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for item in row if item)


def read_settings(
    encoding: str | None, classes: str | None, text_column: str | None, label_column: str | None, delimiter: str | None
) -> ReadSettings:
    return ReadSettings(encoding, comma_list(classes) if classes else None, text_column, label_column, delimiter)


def parameters(assignments: list[str] | None) -> dict[str, Any]:
    """`--param` values: numbers, true, false and none are what they say, and anything else is text."""
    parsed = {}
    for assignment in assignments or ():
        name, equals, text = assignment.partition("=")
        if not equals:
            raise SettingsError(f"--param {assignment} has no value: write NAME=VALUE.")
        parsed[name.strip().replace("-", "_")] = _value(text.strip())
    return parsed


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def require_distinct(output: Path | None, *inputs: Path | None) -> None:
    """Refuse to write a result over one of the files that it is made from."""
    if output is not None and output.resolve() in [path.resolve() for path in inputs if path is not None]:
        raise SettingsError(f"Writing to {output} would destroy an input: choose another name.")
