import errno
import io
import json
import os
import stat
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textfs
from textfs.errors import LimitError, ModelError, OutputError, TextfsError

TEXTS = ["球队赢得比赛", "银行的股票", ""]


@pytest.fixture(scope="module", params=["nb", "knn"])
def saved(request, tmp_path_factory):
    """A small model's bytes."""
    texts = [f"{words} {number}" for words in ("球队 比赛", "银行 股票") for number in "abcde"]
    estimator = textfs.TextClassifier(classifier=request.param, selector="ig", stopwords="none")
    estimator.fit(texts, ["体育"] * 5 + ["财经"] * 5).save(path := tmp_path_factory.mktemp("saved") / "m")
    return path.read_bytes()


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("loaded") / "model.textfs"

    def load_bytes(content):
        path.write_bytes(content)
        return textfs.load(path)

    return load_bytes


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def header_of(content):
    return json.loads(members_of(content)["textfs.json"])


def with_header(content, header):
    return zipped(members_of(content) | {"textfs.json": json.dumps(header)})


def with_array(content, name, array):
    np.save(buffer := io.BytesIO(), array)
    return zipped(members_of(content) | {name: buffer.getvalue()})


def use(model):
    assert np.isfinite(model.predict_proba(TEXTS)).all()
    return model.classify(TEXTS, top=3, explain=True), model.vocabulary(), model.describe(), model.top_terms(2)


def test_saving_a_loaded_model_gives_the_same_bytes(saved, load, tmp_path):
    load(saved).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved[: len(saved) // 2], "truncated"),
        (lambda saved: b"", "truncated"),
        (lambda saved: "体育\t比赛".encode(), "not a textfs model"),
        (lambda saved: zipped({"word/document.xml": ""}), "not a textfs model"),
        (lambda saved: with_header(saved, {"format": "textfs", "version": 99}), "format 99.*upgrade"),
        (lambda saved: with_array(saved, "idf.npy", np.ones(2, "f4")), "disagree.*idf"),
        (lambda saved: with_array(saved, "fingerprints.npy", np.ones((2, 2), "u8")), "disagree.*fingerprints"),
    ],
)
def test_each_kind_of_bad_file_has_its_own_error(saved, load, damage, message):
    with pytest.raises(ModelError, match=message):
        load(damage(saved))


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, load, monkeypatch):
    monkeypatch.setattr("textfs.model.model_file.MAX_MODEL_BYTES", 2**20)
    with pytest.raises(LimitError, match="unpacks to 2 MiB"):
        load(with_array(saved, "idf.npy", np.zeros(2**19, "f4")))


def test_loading_never_unpickles(saved, load, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(ModelError):
        load(with_array(saved, "idf.npy", np.array([Marker()] * len(header_of(saved)["terms"]))))
    assert not (tmp_path / "ran").exists()


@given(st.data())
def test_a_cut_file_is_refused(saved, load, data):
    with pytest.raises(ModelError):
        load(saved[: data.draw(st.integers(0, len(saved) - 1))])


@given(st.data())
def test_flipped_bytes_are_refused_or_harmless(saved, load, data):
    damaged = bytearray(saved)
    for place in data.draw(st.sets(st.integers(0, len(saved) - 1), min_size=1, max_size=3)):
        damaged[place] ^= data.draw(st.integers(1, 255))
    expected = use(load(saved))
    with suppress(TextfsError):
        assert use(load(damaged)) == expected


def places(value):
    """Every (container, key) in a JSON value, with one item for each list."""
    for key in value if isinstance(value, dict) else range(min(len(value), 1)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


ODD_VALUES = [None, True, -1, 0, 10**400, 1e308, float("nan"), "", "\ud800(", [], [[]], [["", -1]], {}, {"a": 1}]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", ODD_VALUES, ids=lambda odd: ascii(odd)[:12])
def test_any_header_value_is_refused_or_usable(saved, load, odd):
    header, refused = header_of(saved), 0
    for container, key in list(places(header)):
        original, container[key] = container[key], odd
        try:
            use(load(with_header(saved, header)))
        except TextfsError:
            refused += 1
        container[key] = original
    assert refused


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [-1, 0, 1e-45, 2**30, 3e38, np.nan])
def test_any_array_value_is_refused_or_usable(saved, load, value):
    for name in members_of(saved).keys() - {"textfs.json"}:
        array = np.load(io.BytesIO(members_of(saved)[name]))
        with np.errstate(all="ignore"):
            array[:] = np.array(value).astype(array.dtype)
        with suppress(TextfsError):
            use(load(with_array(saved, name, array)))


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), OutputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
@pytest.mark.parametrize("step", ["numpy.lib.format.write_array", "os.fsync"])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, load, tmp_path, monkeypatch, step, failure, raised):
    (path := tmp_path / "model").write_bytes(b"old")

    def fail(*_, **__):
        assert path.read_bytes() == b"old"  # what a kill at this moment would leave
        raise failure

    monkeypatch.setattr(step, fail)
    with pytest.raises(raised):
        load(saved).save(path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"model": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_a_link_and_its_permissions(saved, load, tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    load(saved).save(link)
    assert (link.is_symlink(), target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (True, saved, 0o600)
