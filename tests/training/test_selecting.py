import pytest

import textfs
from textfs.errors import SettingsError
from textfs.recipe.selectors import build_selector
from textfs.selection import SELECTORS
from textfs.settings import TrainSettings


@pytest.mark.parametrize(
    ("options", "cap"),
    [
        ({}, 1000),
        ({"terms": 50, "pool": 300}, 50),
        ({"pool": 3000}, None),
        ({"pool": 3000, "selector": "rfe"}, 1000),
        ({"selector": "none"}, None),
        ({"terms": 50, "ensemble": 3}, 50),
    ],
)
def test_the_cap(options, cap):
    assert build_selector(TrainSettings(**options)).k == cap


def test_the_search_follows_the_classifier_unless_told_otherwise():
    assert build_selector(TrainSettings(classifier="knn")).fitness == "knn"
    assert build_selector(TrainSettings(classifier="knn", selector_params={"fitness": "nb"})).fitness == "nb"
    assert build_selector(TrainSettings(classifier="svm", selector="igisca-paper")).fitness == "nb"


@pytest.mark.parametrize("options", [{"selector": "none", "terms": 5}, {"selector": "ig", "pool": 5}])
def test_options_that_a_selector_would_ignore_are_refused(options):
    with pytest.raises(SettingsError, match="drop --"):
        build_selector(TrainSettings(**options))


@pytest.mark.filterwarnings("ignore::textfs.errors.TextfsWarning")
@pytest.mark.parametrize("name", SELECTORS)
def test_every_selector_gives_a_model_that_saves_and_exports(name, sample, tmp_path):
    files = sorted(sample.glob("train/*/0*.txt"))
    texts, labels = [file.read_text(encoding="utf-8") for file in files], [file.parent.name for file in files]
    classifier = textfs.TextClassifier(selector=name, terms=None if name == "none" else 60, jobs=1).fit(texts, labels)
    classifier.save(tmp_path / "model.textfs")
    model = textfs.load(tmp_path / "model.textfs")
    assert model.vocabulary() == classifier.model_.vocabulary()
    assert model.predict(texts) == classifier.model_.predict(texts)
    assert name == "none" or 0 < len(model.terms) <= 60
