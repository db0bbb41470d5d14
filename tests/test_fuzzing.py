"""Damaged inputs give a result or one of our errors. TEXTFS_FUZZ_CASES sets how many each test tries."""

import io
import json
import os
import random
import zipfile
from pathlib import Path

import pytest

import textfs
from textfs.corpus import open_any, open_corpus
from textfs.corpus.label_names import label_name_lines
from textfs.corpus.reader import read_inputs
from textfs.errors import ModelError, TextfsError
from textfs.settings import ReadSettings

CASES = Path(__file__).parent / "corpus" / "cases"
ROUNDS = int(os.environ.get("TEXTFS_FUZZ_CASES", 150))
PIECES = [*"[]{}()'\",:;|\\ \t\r\n\0.-01", "体", "##", "__label__", "null", "1e999", "np.str_(", '"choices"', "\\ud800"]
VALUES = [None, True, -1, 0, 2**70, 1.5, float("nan"), "", "x", [], [[]], [None], [1, 0], ["x"], {}, {"x": None}]
FLAGS = [{}, {}, {"label_separator": ",", "level_separator": "##"}, {"label_names": ("a", "b", "c")}, {"lines": True}]

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")


def damaged(content, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(min(len(content), rng.choice([80, len(content)])) + 1)
        piece = rng.choice([rng.choice(PIECES).encode(), rng.randbytes(1), content[at : at + 40], b""])
        content = content[:at] + piece * rng.choice([1, 1, 1, 2, 300]) + content[at + rng.choice([0, 1, 9]) :]
    return content


def changed(value, rng):
    """With one value, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(VALUES)
    value, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = changed(value[key], rng)
    if rng.random() < 0.05:
        del value[key]
    return value


def with_member(content, name, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return out.getvalue()


def with_damaged_member(content, rng):
    name = rng.choice(zipfile.ZipFile(io.BytesIO(content)).namelist())
    return with_member(content, name, lambda member: damaged(member, rng))


def fuzz(attempt):
    """Both outcomes must occur, or the damage is too light or too heavy to test anything."""
    refused = 0
    for seed in range(ROUNDS):
        try:
            attempt(random.Random(seed))
        except TextfsError:
            refused += 1
        except Exception as error:
            error.add_note(f"Seed {seed}.")
            raise
    assert 0 < refused < ROUNDS


def test_tables_and_exports(tmp_path):
    others = ["backslash-quotes.csv", "label-studio.csv", "pandas-columns.json", "toutiao.txt", "merged-labels.xlsx"]
    samples = sorted((CASES / "labels").glob("*.*")) + [CASES / name for name in others]

    def attempt(rng):
        content = (sample := rng.choice(samples)).read_bytes()
        if sample.suffix == ".json" and rng.random() < 0.7:
            content = json.dumps(changed(changed(json.loads(content), rng), rng)).encode()
        else:
            content = (with_damaged_member if content.startswith(b"PK") and rng.random() < 0.7 else damaged)(
                content, rng
            )
        (path := tmp_path / f"{rng.getrandbits(60)}{sample.suffix}").write_bytes(content)
        list(read_inputs(path, ReadSettings(), lines=False, on_skip=id)) if rng.random() < 0.2 else None
        assert all(each.label for each in open_corpus(path, ReadSettings(**rng.choice(FLAGS))))

    fuzz(attempt)


def test_label_cells_and_names(tmp_path):
    cells = [
        "['a' 'b']",
        "array([1., 0., 1.], dtype=float32)",
        '[{"taxonomy": [["a", "b"]]}]',
        "{a,b}",
        "1.0",
        "a##b,a",
    ]
    names = [
        (CASES / "labels" / "id2label.json").read_bytes(),
        b'id,name\n0,"a"\n1,b\n2,c',
        b'[{"id": 1, "name": "a"}]',
    ]

    def attempt(rng):
        labels = [damaged(cell.encode(), rng).decode(errors="replace") for cell in [rng.choice(cells)] * 3]
        (tmp_path / "names").write_bytes(damaged(rng.choice(names), rng))
        flags = rng.choice([*FLAGS, {"label_names": label_name_lines(tmp_path / "names")}])
        assert all(each.label for each in open_any(["一", "二", "三"], labels, ReadSettings(**flags)))

    fuzz(attempt)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    path, contents = tmp_path_factory.mktemp("fuzzed") / "m", []
    for name, options in (("numbered.csv", {}), ("python-lists.csv", {"selector": "none", "classifier": "knn"})):
        textfs.train(CASES / "labels" / name, output=path, jobs=1, **options)
        contents.append(path.read_bytes())
    return contents


def with_header(content, change):
    return with_member(content, "textfs.json", lambda header: json.dumps(change(json.loads(header))))


def test_model_files(models, cli, tmp_path):
    def attempt(rng):
        content = rng.choice(models)
        if rng.random() < 0.8:
            content = with_header(content, lambda header: changed(header, rng))
        else:
            content = rng.choice([damaged, with_damaged_member])(content, rng)
        (tmp_path / "m").write_bytes(content)
        assert len(textfs.load(tmp_path / "m").classify(["米饭夹生", ""], explain=True)) == 2
        shown = cli("info", tmp_path / "m")
        assert shown.out if shown.status == 0 else shown.error(shown.status)

    fuzz(attempt)


@pytest.mark.parametrize("setting", [{"selector_params": 3}, {"selector_params": ["k"]}, {"keep_duplicates": [1]}])
def test_a_stored_setting_of_the_wrong_type_is_refused_on_loading(models, cli, tmp_path, setting):
    def change(header):
        header["training"]["settings"] |= setting
        return header

    (tmp_path / "m").write_bytes(with_header(models[0], change))
    with pytest.raises(ModelError):
        textfs.load(tmp_path / "m")
    assert cli("info", tmp_path / "m").error()
