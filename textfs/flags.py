"""Every option of every command, once. The functions take them as keywords, and the command line as flags."""

from pathlib import Path
from typing import Any, NamedTuple

from textfs import settings
from textfs.settings import AnswerSettings, TextSettings, TrainSettings

Several = list[str]
Inputs = list[Path]
Files = list[Path]  # lists of words or rules, which add up


class Flag(NamedTuple):
    """`default` is shown in the help. An option that is not given, or is None, takes it."""

    kind: Any
    metavar: str | None
    help: str
    default: Any = None

    @property
    def described(self) -> str:
        return self.help if self.default is None else f"{self.help}  [default: {self.default}]".strip()


def _switch(help: str) -> Flag:
    return Flag(bool, None, help)


_TABLES = {
    "encoding": Flag(str, "NAME", "Read all files in this encoding.", "detect"),
    "text_column": Flag(Several, "COLUMN", "A table's text: a name, a.dotted.path or a number from 1; repeatable."),
    "label_column": Flag(Several, "COLUMN", "A table's label, or @name for its file or sheet; repeatable."),
    "delimiter": Flag(str, "TEXT", "What separates a table's columns.", "detect"),
    "no_header": _switch("A table's first row is a document too."),
    "lines": _switch("Take each line as a document; in a corpus, its file or folder names its class."),
}
_READING = _TABLES | {
    "label_names": Flag(Path, "FILE", "The names of numbered labels: one a line from 0, a table, or JSON."),
    "label_separator": Flag(str, "TEXT", "What joins several labels in one cell, or none for single classes."),
    "level_separator": Flag(str, "TEXT", "What joins a label's levels; nested folders are then levels too."),
    "classes": Flag(str, "A,B", 'Use only these classes. Quote one with a comma: "A,B",C.'),
}
_TERMS = {
    "features": Flag(
        str,
        "|".join(settings.FEATURES),
        "readable is words, ideographs and phrases; chars is 1- and 2-grams; both is words and chars.",
        TextSettings.features,
    ),
    "stopwords": Flag(
        Several,
        "NAME|FILE",
        "auto (hit, less telling words), hit, baidu, cn, scu, boilerplate, none, or a file; repeatable.",
        "auto",
    ),
    "user_dict": Flag(Files, "FILE", "Words to keep whole, in jieba's dictionary format; repeatable."),
    "no_simplify": _switch("Do not convert traditional script to simplified."),
    "simplify": _switch("Convert it, as is the default, even if the model of --like does not."),
    "strip": Flag(Several, "A,B", f"Take these out of the texts: any of {', '.join(settings.STRIPPED)}; repeatable."),
    "drop_terms": Flag(Files, "FILE", "Never use these terms, nor phrases or characters of them; repeatable."),
    "drop_lines": Flag(str, "REGEX", "Ignore the lines in which this pattern is found."),
    "segmenter": Flag(str, "|".join(settings.SEGMENTERS), "whitespace is for segmented text.", TextSettings.segmenter),
}
_SELECTING = {
    "pool": Flag(int, "N", "Candidates to pre-select. Without --terms a search chooses the size."),
    "param": Flag(Several, "NAME=VALUE", "A parameter of the selector, such as iterations=40; repeatable."),
    "ensemble": Flag(int, "N", "Select on N resamples and let their rankings vote."),
    "voting": Flag(
        str, "|".join(settings.VOTINGS), "accuracy weighs each vote by its held-out score.", TrainSettings.voting
    ),
    "sample_weights": _switch("Weigh documents by their margins while selecting."),
    "min_df": Flag(int, "N", "Ignore terms in fewer documents.", "2, 1 if tiny"),
    "max_time": Flag(float, "SECONDS", "End the search and the fit after about this long, with the best so far."),
}
_SELECTOR = {
    "selector": Flag(
        str, "NAME", "Such as ig, rfe, fsa-dfi, none, or your own as MODULE:NAME.", TrainSettings.selector
    ),
    "terms": Flag(
        int, "N", "Keep at most this many terms.", f"as few as will do; {settings.DEFAULT_TERMS} with another selector"
    ),
    "keep_terms": Flag(Files, "FILE", "Keep these terms too, even if the segmenter would cut them; repeatable."),
    "vocabulary": Flag(Path, "FILE", "Use exactly these terms, such as what `vocab` wrote, edited."),
} | _SELECTING
_SELECTORS = {
    "selectors": Flag(str, "A,B", "The selectors to try, such as chi2,igisca,MODULE:NAME.", TrainSettings.selector),
    "terms": Flag(str, "N,M", "The vocabulary sizes to try.", settings.DEFAULT_TERMS),
    **_SELECTING,
    "param": Flag(Several, "[SELECTOR.]NAME=VALUE", "For every selector that has it, or for one; repeatable."),
}
_FITTING = {
    "smoothing": Flag(float, "X", "weighted-nb's smoothing, in occurrences.", TrainSettings.smoothing),
    "nb_alpha": Flag(float, "X", "nb's smoothing. Given alone, it chooses nb.", TrainSettings.nb_alpha),
    "neighbors": Flag(int, "K", "KNN's neighbours.", TrainSettings.neighbors),
    "svm_c": Flag(float, "C", "The cost of errors for an SVM, weighted-nb's too.", TrainSettings.svm_c),
    "keep_duplicates": _switch("Train on repeated copies of a text too."),
}
_CLASSIFIER = {
    "classifier": Flag(
        str,
        "NAME",
        "weighted-nb, nb, knn, svm or nb-svm.",
        f"{TrainSettings.classifier}; {settings.LABEL_SET_CLASSIFIER} for several labels",
    )
} | _FITTING
_CLASSIFIERS = {
    "classifiers": Flag(str, "A,B", "Any of weighted-nb, nb, knn, svm and nb-svm.", TrainSettings.classifier)
} | _FITTING
_WORKERS = {
    "jobs": Flag(int, "N", "Cores to use.", "all"),
    "scheduler": Flag(str, "ADDRESS", "Run on this Dask cluster, as tcp://HOST:8786."),
}
_CACHED = _WORKERS | {"no_cache": _switch("Neither read nor write the cache on disk.")}
_RUNNING = {"seed": Flag(int, "N", "The same seed gives the same result.", TrainSettings.seed)} | _CACHED
_TEST = {"test": Flag(Path, "CORPUS", "Labelled documents to score on.")}
_OUTPUT = {"output": Flag(Path, "FILE", "Write here, not to standard output.")}
_REPORT = {"report": Flag(Path, "FILE.html", "Also write a page with charts (the report extra).")}
_RESULTS = _OUTPUT | _REPORT | {"format": Flag(str, "table|csv|tsv|json|jsonl", "", "by -o's name, or table")}
_TRUST = {
    "threshold": Flag(float, "P", "Give no label under this score.", AnswerSettings.threshold),
    "recall": Flag(Several, "LABEL=R", "Give this label readily enough to find this share of it; repeatable."),
    "precision": Flag(float, "P", "Give each class only where it is this often right."),
    "min_familiarity": Flag(float, "P", "Give no label to a text stranger than all but this share of training's."),
}
_ERRORS = {"errors": Flag(Path, "FILE", "List the documents that seem wrong: .xlsx, .csv, .tsv or .jsonl.")}
_VECTORS = {
    "vectors": Flag(
        str, "NAME|FOLDER|FILE", "Word vectors: a spaCy package, a name on huggingface.co, or word2vec text."
    )
}
_CORPUS = {"Reading": _READING, "Making terms": _TERMS}

COMMANDS: dict[str, dict[str, dict[str, Flag]]] = {
    "train": {
        "Results": {
            "output": Flag(Path, "MODEL", "The model file to write."),
            **_TEST,
            "holdout": Flag(float, "FRACTION", "Keep this share out of training, and score on it."),
            **_ERRORS,
            "like": Flag(Path, "MODEL", "Reuse this model's settings and lists; other flags override them."),
            "force": _switch("Write over the model of --like even if classes or most of its documents are missing."),
            "rules": Flag(Files, "FILE", "A table of term, label and rule (always, never or hint); repeatable."),
            "textbook": _switch("The paper's pipeline: words, the whole HIT list, ig, igisca-paper, and nb or knn."),
            "auto": _switch(f"Choose the options that you leave open, in {settings.AUTO_SECONDS:g} s or --max-time."),
        },
        **_CORPUS,
        "Few labels": {
            "unlabelled": Flag(Inputs, "INPUT", "Also learn from these documents without labels; repeatable."),
            "teacher": Flag(str, "NAME|FOLDER", "A sentence encoder that helps to label them (the teacher extra)."),
            **_VECTORS,
        },
        "Selecting terms": _SELECTOR,
        "Classifier": _CLASSIFIER,
        "Running": _RUNNING,
    },
    "classify": {
        "Results": {
            "output": Flag(str, "FILE|FOLDER/", "Write here, not to standard output. Shards can go to a folder."),
            "only": Flag(Several, "LABEL", "Keep only the rows of this class; repeatable."),
            "format": Flag(str, "table|tsv|csv|jsonl", "", "by -o's name or the input's, or table"),
            "top": Flag(int, "K", "Also give the K best labels with their scores."),
            **_TRUST,
            "explain": _switch("Give the deciding words; for KNN, also the neighbours."),
        },
        "Reading": {
            "text": Flag(Several, "TEXT", "Classify this text; repeatable."),
            "strict": _switch("Stop at the first document that cannot be read."),
            **_TABLES,
        },
        "Running": _WORKERS,
    },
    "suggest": {
        "Results": {
            "n": Flag(int, "N", "How many texts to pick.", settings.SUGGESTIONS),
            **_OUTPUT,
            "format": Flag(str, "csv|tsv|jsonl|table", "", "by -o's name, or csv"),
            "model": Flag(Path, "MODEL", "Pick texts that this model is unsure of, and has no label for."),
            **_VECTORS,
        },
        "Reading": {name: option for name, option in _TABLES.items() if name != "label_column"},
        "Running": _RUNNING,
    },
    "evaluate": {
        "Results": _REPORT
        | _ERRORS
        | _TRUST
        | {"train": Flag(Path, "CORPUS", "The training corpus, for a score without near copies.")},
        "Reading": _READING,
        "Running": _CACHED,
    },
    "audit": {
        "Results": {"test": Flag(Path, "CORPUS", "Test documents to check against CORPUS.")} | _ERRORS,
        **_CORPUS,
        "Running": _RUNNING,
    },
    "compare": {
        "Results": _TEST
        | {
            "folds": Flag(int, "N", "Cross-validate, if there is no test corpus.", settings.DEFAULT_FOLDS),
            "repeats": Flag(int, "N", "Deal the folds this many times.", 1),
            "always_answer": _switch("Answer even a document with no selected term, as scikit-learn would."),
            **_RESULTS,
            "format": Flag(str, "table|csv|tsv|json|jsonl|tex", "", "by -o's name, or table"),
            "figure": Flag(Path, "FILE", "Draw accuracy against size: .pdf, .svg or .png (the report extra)."),
        },
        **_CORPUS,
        "Selecting terms": _SELECTORS,
        "Classifiers": _CLASSIFIERS,
        "Running": _RUNNING,
    },
    "stability": {
        "Results": {
            "runs": Flag(int, "N", "How many resamples, and how many seeds.", settings.STABILITY_RUNS),
            "holdout": Flag(
                float, "FRACTION", "The share that each resample leaves out, and scores on.", settings.STABILITY_HOLDOUT
            ),
            "vary": Flag(str, "NAME=A,B", "Also select with each of these values of a selector's parameter."),
            "noise": Flag(int, "N", "Also select with this many noise terms added, new ones in each run."),
            "frequencies": Flag(Path, "FILE", "Write how often each term was kept: .csv, .tsv, .xlsx or .json(l)."),
            **_RESULTS,
        },
        **_CORPUS,
        "Selecting terms": _SELECTORS,
        "Classifier": _CLASSIFIER,
        "Running": _RUNNING,
    },
    "diff": {
        "Results": {"errors": Flag(Path, "FILE", "List the documents that were broken and mended, or changed.")},
        "Reading": _READING,
        "Running": _CACHED,
    },
    "serve": {
        "Listening": {
            "host": Flag(str, "ADDRESS", "There is no login, so take care with any other.", settings.HOST),
            "port": Flag(int, "N", "", settings.PORT),
        }
    },
    "export": {"Results": {"output": Flag(Path, "FOLDER", "The folder to write into.")}},
    "vocab": {
        "Results": _OUTPUT
        | {
            "format": Flag(str, "txt|tsv|csv|jsonl", "txt is the terms alone.", "by -o's name, or txt"),
            "weights": _switch("Add each term's weight for each class."),
            "borrowed": _switch("Add the words that were borrowed from --vectors."),
        }
    },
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


def flags_of(command: str) -> dict[str, Flag]:
    return {name: flag for topic in COMMANDS.get(command, {}).values() for name, flag in topic.items()}


def flag_name(name: str) -> str:
    """The flag of a keyword, or of a field of the settings."""
    return {"n": "-n", "selector_params": "--param"}.get(name, "--" + name.replace("_", "-"))
