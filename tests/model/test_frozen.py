"""Models saved in each released format must keep giving what they gave. Never regenerate them."""

import json
import re
from pathlib import Path

import pytest

import textfs
from textfs.model.model_file import FORMAT_VERSION

FROZEN = Path(__file__).with_name("frozen")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_frozen_models_open_whole(version, sample):
    expected = json.loads((FROZEN / str(version) / "expected.json").read_text(encoding="utf-8"))
    assert expected["models"]
    for name, frozen in expected["models"].items():
        model = textfs.load(FROZEN / str(version) / name)
        texts = frozen.get("texts", expected["texts"])
        assert model.terms[:5] == frozen["first_terms"]
        for answer, (label, score, matched) in zip(model.classify(texts), frozen["predictions"], strict=True):
            assert (answer.label, answer.matched) == (label, matched)
            assert answer.score == pytest.approx(score, abs=1e-5)
        if version > 1:
            assert [[each.answer, each.familiarity] for each in model.classify(texts)] == frozen["answers"]
        for key, promise in {"precise": {"precision": 0.6}, "recalled": {"recall": {"历史": 0.9}}}.items():
            if key in frozen:
                assert [each.answer for each in model.classify(texts, **promise)] == frozen[key]
        if "texts" not in frozen and not model.layout.label_sets and not model.text.boilerplate:
            # It still knows its training texts.
            assert len(textfs.evaluate(model, sample / "train").unseen) == 0


@pytest.mark.parametrize("path", sorted(FROZEN.glob("*/*.textfs")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_frozen_model_is_described_alike_once_saved_again(cli, path, tmp_path):
    textfs.load(path).save(tmp_path / "again")
    for command, *flags in ["info"], ["info", "--json"], ["vocab"]:
        first, again = (cli(command, each, *flags) for each in (path, tmp_path / "again"))
        assert (first.status, first.err) == (0, "")
        assert re.sub("bytes.*?[0-9,]+", "", first.out) == re.sub("bytes.*?[0-9,]+", "", again.out)
