"""Every option of every command, once. The functions take them as keywords, and the command line as flags."""

import csv
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from textfs import settings
from textfs.errors import SettingsError, UnknownOptionError
from textfs.runtime.files import files_in
from textfs.settings import AnswerSettings, ReadSettings, RunSettings, TextSettings, TrainSettings

Several = list[str]
Inputs = list[Path]
Files = list[Path]  # lists of words or rules, which add up


class Option(NamedTuple):
    """`default` is shown in the help. An option that is not given, or is None, takes it."""

    kind: Any
    metavar: str | None
    help: str
    default: Any = None


def _switch(help: str) -> Option:
    return Option(bool, None, help)


_TABLES = {
    "encoding": Option(str, "NAME", "Read all files in this encoding.", "detect"),
    "text_column": Option(Several, "COLUMN", "A table's text: a name, a.dotted.path or a number from 1; repeatable."),
    "label_column": Option(Several, "COLUMN", "A table's label, or @name for its file or sheet; repeatable."),
    "delimiter": Option(str, "TEXT", "What separates a table's columns.", "detect"),
    "no_header": _switch("A table's first row is a document too."),
    "lines": _switch("Take each line as a document; in a corpus, its file or folder names its class."),
}
_READING = _TABLES | {
    "label_names": Option(Path, "FILE", "The names of numbered labels: one a line from 0, a table, or JSON."),
    "label_separator": Option(str, "TEXT", "What joins several labels in one cell, or none for single classes."),
    "level_separator": Option(str, "TEXT", "What joins a label's levels; nested folders are then levels too."),
    "classes": Option(str, "A,B", 'Use only these classes. Quote one with a comma: "A,B",C.'),
}
_TERMS = {
    "features": Option(
        str,
        "|".join(settings.FEATURES),
        "readable is words, ideographs and phrases; chars is 1- and 2-grams; both is words and chars.",
        TextSettings.features,
    ),
    "stopwords": Option(
        Several,
        "NAME|FILE",
        "auto (hit, less telling words), hit, baidu, cn, scu, boilerplate, none, or a file; repeatable.",
        "auto",
    ),
    "user_dict": Option(Files, "FILE", "Words to keep whole, in jieba's dictionary format; repeatable."),
    "no_simplify": _switch("Do not convert traditional script to simplified."),
    "simplify": _switch("Convert it, as is the default, even if the model of --like does not."),
    "strip": Option(Several, "A,B", f"Take these out of the texts: any of {', '.join(settings.STRIPPED)}; repeatable."),
    "drop_terms": Option(Files, "FILE", "Never use these terms, nor phrases or characters of them; repeatable."),
    "drop_lines": Option(str, "REGEX", "Ignore the lines in which this pattern is found."),
    "segmenter": Option(
        str, "|".join(settings.SEGMENTERS), "whitespace is for segmented text.", TextSettings.segmenter
    ),
}
_SELECTING = {
    "pool": Option(int, "N", "Candidates to pre-select. Without --terms a search chooses the size."),
    "param": Option(Several, "NAME=VALUE", "A parameter of the selector, such as iterations=40; repeatable."),
    "ensemble": Option(int, "N", "Select on N resamples and let their rankings vote."),
    "voting": Option(
        str, "|".join(settings.VOTINGS), "accuracy weighs each vote by its held-out score.", TrainSettings.voting
    ),
    "sample_weights": _switch("Weigh documents by their margins while selecting."),
    "min_df": Option(int, "N", "Ignore terms in fewer documents.", "2, 1 if tiny"),
    "max_time": Option(float, "SECONDS", "End the search and the fit after about this long, with the best so far."),
}
_SELECTOR = {
    "selector": Option(
        str, "NAME", "Such as ig, rfe, fsa-dfi, none, or your own as MODULE:NAME.", TrainSettings.selector
    ),
    "terms": Option(
        int, "N", "Keep at most this many terms.", f"as few as will do; {settings.DEFAULT_TERMS} with another selector"
    ),
    "keep_terms": Option(Files, "FILE", "Keep these terms too, even if the segmenter would cut them; repeatable."),
    "vocabulary": Option(Path, "FILE", "Use exactly these terms, such as what `vocab` wrote, edited."),
} | _SELECTING
_SELECTORS = {
    "selectors": Option(str, "A,B", "The selectors to try, such as chi2,igisca,MODULE:NAME.", TrainSettings.selector),
    "terms": Option(str, "N,M", "The vocabulary sizes to try.", settings.DEFAULT_TERMS),
    **_SELECTING,
    "param": Option(Several, "[SELECTOR.]NAME=VALUE", "For every selector that has it, or for one; repeatable."),
}
_FITTING = {
    "smoothing": Option(float, "X", "weighted-nb's smoothing, in occurrences.", TrainSettings.smoothing),
    "nb_alpha": Option(float, "X", "nb's smoothing. Given alone, it chooses nb.", TrainSettings.nb_alpha),
    "neighbors": Option(int, "K", "KNN's neighbours.", TrainSettings.neighbors),
    "svm_c": Option(float, "C", "The cost of errors for an SVM, weighted-nb's too.", TrainSettings.svm_c),
    "keep_duplicates": _switch("Train on repeated copies of a text too."),
}
_CLASSIFIER = {
    "classifier": Option(
        str,
        "NAME",
        "weighted-nb, nb, knn, svm or nb-svm.",
        f"{TrainSettings.classifier}; {settings.LABEL_SET_CLASSIFIER} for several labels",
    )
} | _FITTING
_CLASSIFIERS = {
    "classifiers": Option(str, "A,B", "Any of weighted-nb, nb, knn, svm and nb-svm.", TrainSettings.classifier)
} | _FITTING
_WORKERS = {
    "jobs": Option(int, "N", "Cores to use.", "all"),
    "scheduler": Option(str, "ADDRESS", "Run on this Dask cluster, as tcp://HOST:8786."),
}
_CACHED = _WORKERS | {"no_cache": _switch("Neither read nor write the cache on disk.")}
_RUNNING = {"seed": Option(int, "N", "The same seed gives the same result.", TrainSettings.seed)} | _CACHED
_TEST = {"test": Option(Path, "CORPUS", "Labelled documents to score on.")}
_OUTPUT = {"output": Option(Path, "FILE", "Write here, not to standard output.")}
_REPORT = {"report": Option(Path, "FILE.html", "Also write a page with charts (the report extra).")}
_RESULTS = _OUTPUT | _REPORT | {"format": Option(str, "table|csv|tsv|json|jsonl", "", "by -o's name, or table")}
_TRUST = {
    "threshold": Option(float, "P", "Give no label under this score.", AnswerSettings.threshold),
    "recall": Option(Several, "LABEL=R", "Give this label readily enough to find this share of it; repeatable."),
    "precision": Option(float, "P", "Give each class only where it is this often right."),
    "min_familiarity": Option(float, "P", "Give no label to a text stranger than all but this share of training's."),
}
_ERRORS = {"errors": Option(Path, "FILE", "List the documents that seem wrong: .xlsx, .csv, .tsv or .jsonl.")}
_VECTORS = {
    "vectors": Option(
        str, "NAME|FOLDER|FILE", "Word vectors: a spaCy package, a name on huggingface.co, or word2vec text."
    )
}
_CORPUS = {"Reading": _READING, "Making terms": _TERMS}

COMMANDS: dict[str, dict[str, dict[str, Option]]] = {
    "train": {
        "Results": {
            "output": Option(Path, "MODEL", "The model file to write."),
            **_TEST,
            "holdout": Option(float, "FRACTION", "Keep this share out of training, and score on it."),
            **_ERRORS,
            "like": Option(Path, "MODEL", "Reuse this model's settings and lists; other flags override them."),
            "force": _switch("Write over the model of --like even if classes or most of its documents are missing."),
            "rules": Option(Files, "FILE", "A table of term, label and rule (always, never or hint); repeatable."),
            "textbook": _switch("The paper's pipeline: words, the whole HIT list, ig, igisca-paper, and nb or knn."),
            "auto": _switch(f"Choose the options that you leave open, in {settings.AUTO_SECONDS:g} s or --max-time."),
        },
        **_CORPUS,
        "Few labels": {
            "unlabelled": Option(Inputs, "INPUT", "Also learn from these documents without labels; repeatable."),
            "teacher": Option(str, "NAME|FOLDER", "A sentence encoder that helps to label them (the teacher extra)."),
            **_VECTORS,
        },
        "Selecting terms": _SELECTOR,
        "Classifier": _CLASSIFIER,
        "Running": _RUNNING,
    },
    "classify": {
        "Results": {
            "output": Option(str, "FILE|FOLDER/", "Write here, not to standard output. Shards can go to a folder."),
            "only": Option(Several, "LABEL", "Keep only the rows of this class; repeatable."),
            "format": Option(str, "table|tsv|csv|jsonl", "", "by -o's name or the input's, or table"),
            "top": Option(int, "K", "Also give the K best labels with their scores."),
            **_TRUST,
            "explain": _switch("Give the deciding words; for KNN, also the neighbours."),
        },
        "Reading": {
            "text": Option(Several, "TEXT", "Classify this text; repeatable."),
            "strict": _switch("Stop at the first document that cannot be read."),
            **_TABLES,
        },
        "Running": _WORKERS,
    },
    "suggest": {
        "Results": {
            "n": Option(int, "N", "How many texts to pick.", settings.SUGGESTIONS),
            **_OUTPUT,
            "format": Option(str, "csv|tsv|jsonl|table", "", "by -o's name, or csv"),
            "model": Option(Path, "MODEL", "Pick texts that this model is unsure of, and has no label for."),
            **_VECTORS,
        },
        "Reading": {name: option for name, option in _TABLES.items() if name != "label_column"},
        "Running": _RUNNING,
    },
    "evaluate": {
        "Results": _REPORT
        | _ERRORS
        | _TRUST
        | {"train": Option(Path, "CORPUS", "The training corpus, for a score without near copies.")},
        "Reading": _READING,
        "Running": _CACHED,
    },
    "audit": {
        "Results": {"test": Option(Path, "CORPUS", "Test documents to check against CORPUS.")} | _ERRORS,
        **_CORPUS,
        "Running": _RUNNING,
    },
    "compare": {
        "Results": _TEST
        | {
            "folds": Option(int, "N", "Cross-validate, if there is no test corpus.", settings.DEFAULT_FOLDS),
            "repeats": Option(int, "N", "Deal the folds this many times.", 1),
            "always_answer": _switch("Answer even a document with no selected term, as scikit-learn would."),
            **_RESULTS,
            "format": Option(str, "table|csv|tsv|json|jsonl|tex", "", "by -o's name, or table"),
            "figure": Option(Path, "FILE", "Draw accuracy against size: .pdf, .svg or .png (the report extra)."),
        },
        **_CORPUS,
        "Selecting terms": _SELECTORS,
        "Classifiers": _CLASSIFIERS,
        "Running": _RUNNING,
    },
    "stability": {
        "Results": {
            "runs": Option(int, "N", "How many resamples, and how many seeds.", settings.STABILITY_RUNS),
            "holdout": Option(
                float, "FRACTION", "The share that each resample leaves out, and scores on.", settings.STABILITY_HOLDOUT
            ),
            "vary": Option(str, "NAME=A,B", "Also select with each of these values of a selector's parameter."),
            "noise": Option(int, "N", "Also select with this many noise terms added, new ones in each run."),
            "frequencies": Option(Path, "FILE", "Write how often each term was kept: .csv, .tsv, .xlsx or .json(l)."),
            **_RESULTS,
        },
        **_CORPUS,
        "Selecting terms": _SELECTORS,
        "Classifier": _CLASSIFIER,
        "Running": _RUNNING,
    },
    "diff": {
        "Results": {"errors": Option(Path, "FILE", "List the documents that were broken and mended, or changed.")},
        "Reading": _READING,
        "Running": _CACHED,
    },
    "serve": {
        "Listening": {
            "host": Option(str, "ADDRESS", "There is no login, so take care with any other.", settings.HOST),
            "port": Option(int, "N", "", settings.PORT),
        }
    },
    "export": {"Results": {"output": Option(Path, "FOLDER", "The folder to write into.")}},
    "vocab": {
        "Results": _OUTPUT
        | {
            "format": Option(str, "txt|tsv|csv|jsonl", "txt is the terms alone.", "by -o's name, or txt"),
            "weights": _switch("Add each term's weight for each class."),
            "borrowed": _switch("Add the words that were borrowed from --vectors."),
        }
    },
}
_TEXTBOOK: dict[str, list[Any]] = {
    "features": ["words"],
    "stopwords": [["hit"]],
    "selector": ["igisca-paper"],
    "classifier": ["nb", "knn"],
    "auto": [None],
    "vocabulary": [None],
}
EVERYDAY = {
    "output": "The model file to write. Required.",
    "test": "Labelled documents to score on.",
    "holdout": "Keep this share out, and score on it.",
    "errors": "List the held-out mistakes in this table.",
    "like": "Reuse this model's settings and lists.",
    "auto": "Try other recipes, for a few minutes.",
    "textbook": "Run the pipeline as the paper has it.",
    "text_column": "A table's text, by name or number.",
    "label_column": "A table's label, by name or number.",
    "unlabelled": "Also learn from text without labels.",
    "vectors": "Know unseen words by their vectors.",
    "terms": "Keep at most this many terms.",
    "vocabulary": "Use exactly the terms in this file.",
    "rules": "Terms that decide a label, or hint at it.",
    "classifier": "weighted-nb, nb, knn, svm or nb-svm.",
}
"""What `train --help` lists, in words that fit a narrow screen."""


def options_of(command: str) -> dict[str, Option]:
    return {name: option for topic in COMMANDS.get(command, {}).values() for name, option in topic.items()}


class Given(dict[str, Any]):
    """The options that the user set for a command, and the settings that they make. Any other reads as None."""

    def __init__(self, command: str, values: Mapping[str, Any]) -> None:
        known, values = options_of(command), dict(values)
        # TextClassifier's names for three of them.
        if "cache" in values and "no_cache" in known:
            values["no_cache"] = not values.pop("cache")
        if values.get("simplify") is False and "no_simplify" in known:
            values["no_simplify"] = True
        if "selector_params" in values and "param" in known:
            values["param"] = values.pop("selector_params")
        for name, value in values.items():
            if name not in known:
                raise UnknownOptionError(f"{command} has no option {name!r}: choose from {', '.join(known)}.")
            if value is None or value is False:
                continue
            if known[name].kind is Path and isinstance(value, str | os.PathLike):
                value = Path(value)
            elif known[name].kind is Files and isinstance(value, str | os.PathLike):
                value = [Path(value)]
            elif name == "strip":
                value = ",".join(comma_list(value) or ()).replace(",", " ").split()
            elif known[name].kind is Several and not isinstance(value, Mapping):
                value = [value] if isinstance(value, str | int | os.PathLike) else list(value)
            if name == "format":
                settings.require_choice(name, value, str(known[name].metavar).split("|"))
            self[name] = value
        if self["simplify"] and self["no_simplify"]:
            raise SettingsError("--simplify and --no-simplify disagree: give one of them.")
        if self["textbook"]:
            for name, allowed in _TEXTBOOK.items():
                if self.get(name, allowed[0]) not in allowed:
                    raise SettingsError(f"--textbook fixes what --{name} would change: drop one of them.")
                self.update({name: self.get(name, allowed[0])} if allowed[0] else {})

    def __missing__(self, name: str) -> None:
        return None

    def among(self, *names: str) -> dict[str, Any]:
        return {name: self[name] for name in names if name in self}

    def reading(self) -> ReadSettings:
        from textfs.corpus.labels.names import label_name_lines

        return ReadSettings(
            classes=tuple(map(str, comma_list(self["classes"]) or ())) or None,
            text_column=tuple(map(str, self["text_column"] or ())) or None,
            label_names=label_name_lines(self["label_names"]) if "label_names" in self else (),
            label_column=tuple(map(str, self["label_column"] or ())) or None,
            **self.among("encoding", "delimiter", "no_header", "lines", "label_separator", "level_separator"),
        )

    def text(self, simplify: bool = TextSettings.simplify) -> TextSettings:
        """`simplify` holds unless a flag says otherwise."""
        from textfs.text.wordlists import text_settings

        options = self.among(*_TERMS, "keep_terms", "vocabulary")
        options.setdefault("simplify", not options.pop("no_simplify", not simplify))
        text = text_settings(**options)
        is_usual = self["stopwords"] == [settings.DEFAULT_STOPWORDS]  # earlier releases' default, spelled out
        of_words = {
            "stopwords": text.stopwords and not is_usual,
            "user-dict": text.user_words,
            "segmenter": text.segmenter != "fast",
        }
        if text.features == "chars" and (flag := next(filter(of_words.get, of_words), None)):
            raise SettingsError(f"--{flag} has no effect with --features chars, which has no words: drop one of them.")
        return text

    def fixed(self) -> dict[str, Any]:
        """The fields of `TrainSettings` that were set."""
        parameters = {"selector_params": _parameters(self["param"])} if self["param"] else {}
        implied = {"classifier": "nb"} if "nb_alpha" in self and not self.among("smoothing", "auto") else {}
        if "selector" in self:
            from textfs.selection.registry import selector_name

            self["selector"] = selector_name(self["selector"])
        return implied | self.among(*(field.name for field in fields(TrainSettings))) | parameters

    def answering(self) -> AnswerSettings:
        recall = self["recall"] or {}
        if not isinstance(recall, Mapping):
            if bare := [each for each in recall if "=" not in str(each)]:
                raise SettingsError(f"--recall {bare[0]} lacks a label or a share: write LABEL=0.9.")
            recall = {label: _value(share) for label, share in (each.rsplit("=", 1) for each in recall)}
            if len(recall) < len(set(self["recall"])):
                raise SettingsError("--recall gives one label two shares: keep one of them.")
        shares = {str(label): share for label, share in recall.items()}
        names = (field.name for field in fields(AnswerSettings) if field.name != "recall")
        return AnswerSettings(**self.among(*names), recall=shares)

    def running(self) -> RunSettings:
        return RunSettings(self["jobs"], not self["no_cache"], self["scheduler"])

    def word_files(self) -> Iterator[Path]:
        yield from (
            Path(name) for name in self["stopwords"] or () if name not in ("auto", "none", *settings.stopword_lists())
        )
        lists = self.among("user_dict", "drop_terms", "keep_terms", "vocabulary", "rules", "label_names").values()
        yield from (path for each in lists for path in files_in(each))
        yield from (Path(each) for each in [self["vectors"]] if isinstance(each, str | Path) and Path(each).is_file())

    def command_line(self, *words: str) -> str:
        """The command with these options. What exists only in memory is named in capitals."""
        import subprocess

        line = ["textfs", *words]
        for name, value in self.items():
            flag = "--" + name.replace("_", "-")
            if name == "classes" and not isinstance(value, str):
                value = ",".join('"{}"'.format(str(each).replace('"', '""')) for each in value)
            elif name == "strip":
                value = ",".join(value)
            elif (option := options_of(words[0])[name]).kind in (Path, Files):
                value = files_in(value) or option.metavar
            elif name == "teacher" and not isinstance(value, str | Path):
                value = "FOLDER"
            elif isinstance(value, Mapping):
                value = [f"{key}={each}" for key, each in value.items()]
            for item in value if isinstance(value, list) else [value]:
                line += [flag] if item is True else [flag, str(item)]
        return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)


def comma_list(value: Any) -> list[Any] | None:
    """The items of a list, or of a text with commas between them."""
    if not isinstance(value, str):
        return value if value is None else list(value) if isinstance(value, Iterable) else [value]
    return [item.strip() for row in csv.reader(value.splitlines(), skipinitialspace=True) for item in row if item]


def sizes(terms: Any) -> list[int] | None:
    try:
        return list(map(int, comma_list(terms) or ())) if isinstance(terms, str) else comma_list(terms)
    except ValueError:
        raise SettingsError(f"--terms takes whole numbers with commas, such as 100,1000, not {terms!r}.") from None


def varied(vary: Any) -> dict[str, list[Any]] | None:
    """NAME=A,B as {NAME: [A, B]}."""
    if not isinstance(vary, str):
        return vary
    name, _, values = vary.partition("=")
    return {name.strip().replace("-", "_"): list(map(_value, comma_list(values) or ()))}


def _parameters(assignments: Mapping[str, Any] | list[str]) -> dict[str, Any]:
    """In NAME=VALUE, numbers, true, false and none are what they say, and anything else is text."""
    if isinstance(assignments, Mapping):
        return dict(assignments)
    parsed = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise SettingsError(f"--param {assignment} has no value: write NAME=VALUE.")
        name = name.strip().replace("-", "_")
        if name in parsed:
            raise SettingsError(f"--param gives {name} twice: keep one of them.")
        parsed[name] = _value(text.strip())
    return parsed


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
