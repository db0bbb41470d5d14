"""The options that each command takes: topics of the settings, and those about its own files and results."""

from pathlib import Path

from textfs import settings
from textfs.option import Files, Flag, Inputs, Several, choice, count, options_of, share, switch
from textfs.settings import AnswerSettings, ReadSettings, RunSettings, TextSettings, TrainSettings


def _topics(*names: str) -> dict[str, Flag]:
    classes = ReadSettings, TrainSettings, TextSettings, AnswerSettings, RunSettings
    every = [option for each in classes for option in options_of(each)]
    return {option.name: option.flag for name in names for option in every if option.topic == name}


def _format(choices: str, default: str, help: str = "") -> dict[str, Flag]:
    return {"format": choice(choices.split(), help, f"by -o's name, or {default}")}


_READING = _topics("tables", "labels")
_TERMS = _topics("terms") | {"no_simplify": switch("Do not convert traditional script to simplified.")}
_SELECTOR = _topics("selector", "selecting") | {
    "vocabulary": Flag(Path, "FILE", "Use exactly these terms, such as what `vocab` wrote, edited."),
}
_SELECTORS = {
    "selectors": Flag(str, "A,B", "The selectors to try, such as chi2,igisca,MODULE:NAME.", TrainSettings.selector),
    "terms": Flag(str, "N,M", "The vocabulary sizes to try.", settings.DEFAULT_TERMS),
    **_topics("selecting"),
    "param": Flag(Several, "[SELECTOR.]NAME=VALUE", "For every selector that has it, or for one; repeatable."),
}
_CLASSIFIER = _topics("classifier", "fitting")
_CLASSIFIERS = {
    "classifiers": Flag(str, "A,B", "Such as weighted-nb, nb, knn, svm and nb-svm.", TrainSettings.classifier)
} | _topics("fitting")
_CACHED = _topics("workers") | {"no_cache": switch("Neither read nor write the cache on disk.")}
_RUNNING = _topics("seed") | _CACHED
_POLICY = _topics("policy") | {"no_policy": switch("Ignore the policy that the model was trained with.")}
_TEST = {"test": Flag(Path, "CORPUS", "Labelled documents to score on.")}
_OUTPUT = {"output": Flag(Path, "FILE", "Write here, not to standard output.")}
_REPORT = {"report": Flag(Path, "FILE.html", "Also write a page with charts (the report extra).")}
_RESULTS = _OUTPUT | _REPORT | _format("table csv tsv json jsonl", "table")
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
            "holdout": share("FRACTION", "Keep this share out of training, and score on it."),
            **_ERRORS,
            "like": Flag(Path, "MODEL", "Reuse this model's settings and lists; other flags override them."),
            "force": switch("Write over the model of --like even if the new one is worse, or knows less."),
            "rules": Flag(Files, "FILE", "A table of term, label and rule (always, never or hint); repeatable."),
            "textbook": switch("The paper's pipeline: words, the HIT list, igisca-paper or any --selector, nb or knn."),
            "auto": switch(f"Choose the options that you leave open, in {settings.AUTO_SECONDS:g} s or --max-time."),
        },
        **_CORPUS,
        "Few labels": {
            "unlabelled": Flag(Inputs, "INPUT", "Also learn from these documents without labels; repeatable."),
            "teacher": Flag(str, "NAME|FOLDER", "A sentence encoder that helps to label them (the teacher extra)."),
            **_VECTORS,
        },
        "Selecting terms": _SELECTOR,
        "Classifier": _CLASSIFIER,
        "Policy, stored in the model": _POLICY
        | {
            "no_policy": switch("Drop the policy of the model of --like."),
            "calibrate": Flag(Path, "CORPUS", "Learn the probabilities and cuts on these documents, not on folds."),
        },
        "Running": _RUNNING,
    },
    "classify": {
        "Results": {
            "output": Flag(str, "FILE|FOLDER/", "Write here, not to standard output. Shards can go to a folder."),
            "only": Flag(Several, "LABEL", "Keep only the rows of this class; repeatable."),
            **_format("table tsv csv jsonl", "the input's, or table"),
            **_topics("answers"),
        },
        "Policy": _POLICY,
        "Reading": {
            "text": Flag(Several, "TEXT", "Classify this text; repeatable."),
            "strict": switch("Stop at the first document that cannot be read."),
            **_topics("tables"),
        },
        "Running": _topics("workers"),
    },
    "suggest": {
        "Results": {
            "n": count("How many texts to pick.", settings.SUGGESTIONS, most=settings.MAX_SUGGESTIONS),
            **_OUTPUT,
            **_format("csv tsv jsonl table", "csv"),
            "model": Flag(Path, "MODEL", "Pick texts that this model is unsure of, and has no label for."),
            **_VECTORS,
        },
        "Reading": {name: flag for name, flag in _topics("tables").items() if name != "label_column"},
        "Running": _RUNNING,
    },
    "evaluate": {
        "Results": _REPORT
        | _ERRORS
        | {"train": Flag(Path, "CORPUS", "The training corpus, for a score without near copies.")},
        "Policy": _POLICY,
        "Reading": _READING,
        "Running": _CACHED,
    },
    "audit": {
        "Results": {"test": Flag(Path, "CORPUS", "Test documents to check against CORPUS.")} | _ERRORS | _REPORT,
        **_CORPUS,
        "Running": _RUNNING,
    },
    "compare": {
        "Results": _TEST
        | {
            "folds": Flag(int, "N", "Cross-validate, if there is no test corpus.", settings.DEFAULT_FOLDS),
            "repeats": Flag(int, "N", "Deal the folds this many times.", 1),
            "textbook": switch("Run the paper's table: its words, filters and searches, with nb and knn."),
            "vocabularies": Flag(Path, "FILE", "Write the terms that each row kept: .csv, .tsv, .xlsx or .jsonl."),
            "always_answer": switch("Answer even a document with no selected term, as scikit-learn would."),
            **_RESULTS,
            **_format("table csv tsv json jsonl tex", "table"),
            "figure": Flag(
                Path, "FILE", "Draw accuracy against size, and the other charts beside it: .pdf, .svg or .png."
            ),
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
            "figure": Flag(Path, "FILE", "Draw stability, and the other charts beside it: .pdf, .svg or .png."),
            **_RESULTS,
        },
        **_CORPUS,
        "Selecting terms": _SELECTORS,
        "Classifier": _CLASSIFIER,
        "Running": _RUNNING,
    },
    "diff": {
        "Results": {
            "errors": Flag(Path, "FILE", "List the documents that were broken and mended, or changed."),
            "fail_if_worse": switch("Exit with 1 if the new model is worse beyond chance, or has lost a class."),
        },
        "Reading": _READING,
        "Running": _CACHED,
    },
    "label": {
        "Results": {
            "output": Flag(Path, "FOLDER", "Where the labels and the model are kept."),
            "classes": Flag(str, "A,B", "The classes to start with."),
            "model": Flag(Path, "MODEL", "Start from this model's classes and guesses."),
            "rules": Flag(Files, "FILE", "Start from these keywords, a table of term and label; repeatable."),
            **_VECTORS,
            "port": count("", "any that is free", least=0, most=65535),
        },
        "Reading": {name: flag for name, flag in _topics("tables").items() if name != "label_column"},
        "Running": _topics("seed"),
    },
    "serve": {
        "Listening": {
            "host": Flag(str, "ADDRESS", "There is no login, so take care with any other.", settings.HOST),
            "port": count("", settings.PORT, least=0, most=65535),
        },
        "Policy": _POLICY,
    },
    "export": {"Results": {"output": Flag(Path, "FOLDER", "The folder to write into.")}, "Policy": _POLICY},
    "vocab": {
        "Results": _OUTPUT
        | {
            **_format("txt tsv csv jsonl", "txt", "txt is the terms alone."),
            "weights": switch("Add each term's weight for each class."),
            "borrowed": switch("Add the words that were borrowed from --vectors."),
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
