import csv

import pytest


@pytest.fixture
def stability(cli, sample):
    return lambda *options: cli("stability", sample, "--selectors", "chi2", "--runs", 3, "--jobs", 1, *options)


def test_json_and_the_table_give_stability_beside_accuracy(stability):
    by_data, by_seed = stability("--terms", 30, "--classifier", "knn", "--json").json()
    assert (by_data["varied"], by_data["classifier"], by_data["terms"], by_data["runs"]) == ("data", "knn", 30, 3)
    assert 0 < by_data["jaccard"] < by_data["nogueira"] < by_seed["nogueira"] == 1
    finished = stability("--terms", 30, "--classifier", "knn")
    header, line = (line.split() for line in finished.out.splitlines()[:2])
    assert line[header.index("Nogueira")] == f"{by_data['nogueira']:.3f}"
    assert line[header.index("accuracy")] == f"{100 * by_data['accuracy']:.1f}"
    assert "Reused 3 of 3 cells" in finished.err


def test_an_undefined_measure_is_null(cli, sample, tmp_path):
    options = "--selectors", "none", "--runs", 3, "--jobs", 1, "--json", "--report", tmp_path / "r.html"
    by_data, _ = cli("stability", sample, *options).json()
    assert by_data["kuncheva"] is None  # each resample has its own number of terms


def test_frequencies_are_exported_for_excel(stability, tmp_path):
    path = tmp_path / "terms.csv"
    assert stability("--terms", 30, "--features", "both", "--frequencies", path).status == 0
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    assert {row["kind"] for row in rows} == {"word", "chars"}
    for column in ("frequency", "seed_frequency"):
        assert sum(float(row[column]) for row in rows) == pytest.approx(30)


def test_a_hopeless_destination_is_refused_before_reading(cli, tmp_path):
    assert "Create it first" in cli("stability", "missing", "--frequencies", tmp_path / "no" / "terms.csv").error()
