"""What the terminal shows of the files for a paper."""

QUICK = "--terms", 30, "--features", "words", "--jobs", 1


def test_latex_goes_to_its_file_and_the_table_to_the_terminal(cli, sample, tmp_path):
    files = "-o", tmp_path / "t.tex", "--figure", tmp_path / "f.svg"
    finished = cli("compare", sample, "--selectors", "chi2", "--classifiers", "nb", *QUICK, *files)
    assert finished.out.startswith("selector") and "the best selector is" in finished.out
    assert "t.tex" in finished.err and "f-confusion.svg" in finished.err


def test_stability_draws_its_figures(cli, sample, tmp_path):
    cli("stability", sample, "--selectors", "chi2", "--runs", 2, *QUICK, "--figure", tmp_path / "s.svg")
    assert {path.name for path in tmp_path.glob("*.svg")} == {"s.svg", "s-frequency.svg", "s-confusion.svg"}
    assert "stability (Nogueira)" in (tmp_path / "s.svg").read_text(encoding="utf-8")
