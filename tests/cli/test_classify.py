import csv
import io
import json
import unicodedata

import pytest
from openpyxl import Workbook, load_workbook

SPORT, MONEY = "球队赢得比赛", "银行的股票和利率"
ODD_LABELS = ["财经 新闻", "体育,足球", '说"话"', "换\n行", "007", "-1", "[bold]<script>"]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)"]
ESCAPES = ["\x1b[2J清屏", "\x9b2J\u202e反"]


@pytest.fixture
def classify(cli, model_files):
    return lambda *arguments: cli("classify", model_files["nb"], *arguments)


def read_table(path):
    """The rows under the header, as a spreadsheet or a JSON reader sees them."""
    if path.suffix == ".xlsx":
        header, *rows = load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".jsonl":
            return list(map(json.loads, file))
        return list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def write_table(path, rows):
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    if path.suffix == ".xlsx":
        workbook = Workbook()
        for line in lines:
            workbook.active.append(line)
        workbook.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".jsonl":
                file.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(lines)
    return path


def test_texts_files_and_folders_give_a_row_each_in_order(classify, write_corpus):
    root = write_corpus({"新 文章": [MONEY.encode("gbk"), "", "的了", "zzqx"], "单": [SPORT]})
    (root / "新 文章" / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    paths = [*(root / "新 文章" / f"{number}.txt" for number in range(4)), root / "单" / "0.txt"]
    rows = classify(root / "新 文章", paths[-1], "--text", SPORT, "--format", "jsonl").rows()
    assert [row.pop("id") for row in rows] == ["text:1", *map(str, paths)]
    assert [row["label"] for row in rows] == ["体育", "财经", None, None, None, "体育"]
    assert max(row.pop("familiarity") for row in rows[2:5]) < 0.05
    assert rows[2:5] == [{"label": None, "score": None, "matched": 0, "reason": "no-terms"}] * 3
    assert rows[0] == rows[-1]


def test_lines_gives_exactly_one_row_for_each_line(classify, tmp_path):
    lines = [SPORT, "", " ", f"\x0b\x0c\x1c\x85\u2028{MONEY}", f'"{SPORT}\t,', MONEY]
    (path := tmp_path / "lines.csv").write_bytes("\r\n".join(lines).encode())
    rows = classify(path, "--lines", "--format", "jsonl").rows()
    assert [row["id"] for row in rows] == [f"{path}:{number}" for number in range(1, 7)]
    assert [row["label"] for row in rows] == ["体育", None, None, "财经", "体育", "财经"]


def test_several_jobs_give_the_same_rows(classify, sample, small_batches):
    one, two = (classify(sample / "test", "--format", "jsonl", "--jobs", jobs).rows() for jobs in (1, 2))
    assert one == two
    assert sum(row["label"] is not None and row["label"] in row["id"] for row in one) > 0.7 * len(one) > 0


def test_top_lists_the_best_labels_first(classify):
    for top, expected in (1, 1), (3, 3), (99, 6):
        (row,) = classify("--text", SPORT, "--top", top, "--format", "jsonl").rows()
        scores = [entry["score"] for entry in row["top"]]
        assert (len(scores), scores) == (expected, sorted(scores, reverse=True))
        assert row["top"][0] == {"label": row["label"], "score": row["score"]}


def test_under_the_threshold_only_the_label_is_withheld(classify):
    def answer(*options):
        return classify("--text", "比赛 银行", "--format", "jsonl", *options).rows()[0]

    plain = answer()
    assert answer("--threshold", plain["score"] - 0.001) == plain
    assert answer("--threshold", plain["score"] + 0.001) == plain | {"label": None, "reason": "low-score"} != plain


@pytest.mark.parametrize(("name", "keys"), [("svm", ["term", "contribution"]), ("knn", ["id", "label", "similarity"])])
def test_explain_gives_terms_or_neighbours(cli, model_files, name, keys):
    command = ["classify", model_files[name], "--text", SPORT, "--text", "zzqx", "--explain"]
    known, unknown = cli(*command, "--format", "jsonl").rows()
    assert (list(known["explanation"][0]), unknown["explanation"]) == (keys, [])
    assert f"{known['explanation'][0][keys[0]]} " in cli(*command).out.split(SPORT)[1]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx"])
def test_a_table_comes_back_with_label_and_score(classify, tmp_path, suffix):
    rows = [{"编号": "007", "文本": f'{SPORT},\n"好"'}, {"编号": "b", "文本": MONEY}, {"编号": "c", "文本": "zzqx"}]
    output = tmp_path / f"out{suffix}"
    assert classify(write_table(tmp_path / f"in{suffix}", rows), "-o", output).status == 0
    answers = read_table(output)
    assert [{name: answer[name] for name in rows[0]} for answer in answers] == rows
    assert [answer["label"] or None for answer in answers] == ["体育", "财经", None]
    assert 0.5 < float(answers[0]["score"]) <= 1


@pytest.mark.parametrize(
    ("suffix", "own", "predicted"), [(".csv", "label", "predicted_label"), (".jsonl", "input_label", "label")]
)
def test_a_label_column_of_the_input_is_kept(classify, tmp_path, suffix, own, predicted):
    classify(write_table(tmp_path / f"in{suffix}", [{"text": SPORT, "label": "旧"}]), "-o", tmp_path / f"out{suffix}")
    (row,) = read_table(tmp_path / f"out{suffix}")
    assert (row[own], row[predicted]) == ("旧", "体育")


def test_only_a_csv_file_starts_with_a_byte_order_mark(classify, tmp_path):
    printed = classify("--text", SPORT, "--format", "csv").out
    assert next(csv.reader(io.StringIO(printed))) == ["id", "label", "score", "matched", "reason"]
    classify("--text", SPORT, "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == printed.encode("utf-8-sig")


@pytest.fixture(scope="module")
def odd(cli, tmp_path_factory):
    """A model with awkward labels, its corpus, and for each label the word that stands for it."""
    folder = tmp_path_factory.mktemp("odd")
    words = {label: f"w{number}" for number, label in enumerate(ODD_LABELS + FORMULAS + ESCAPES)}
    corpus = write_table(folder / "corpus.jsonl", [{"text": word, "label": label} for label, word in words.items()])
    assert cli("train", corpus, "-o", folder / "model", "--selector", "none").status == 0
    return folder / "model", corpus, words


def answered_labels(cli, odd, labels, output):
    model, _, words = odd
    assert cli("classify", model, *(f"--text={words[label]}" for label in labels), "-o", output).status == 0
    return [row["label"] for row in read_table(output)]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx"])
def test_odd_labels_come_back_unchanged(cli, odd, tmp_path, suffix):
    assert answered_labels(cli, odd, ODD_LABELS, tmp_path / f"out{suffix}") == ODD_LABELS


@pytest.mark.parametrize(("suffix", "guard"), [(".csv", "'"), (".tsv", "'"), (".jsonl", ""), (".xlsx", "")])
def test_no_cell_runs_as_a_formula(cli, odd, tmp_path, suffix, guard):
    output = tmp_path / f"out{suffix}"
    assert answered_labels(cli, odd, FORMULAS, output) == [guard + label for label in FORMULAS]
    if suffix == ".xlsx":
        assert {cell.data_type for cell in load_workbook(output).active["B"]} == {"s"}


def test_no_command_passes_an_escape_to_the_terminal(cli, odd, tmp_path):
    model, corpus, _ = odd
    for command in (
        ["train", corpus, "-o", tmp_path / "m", "--selector", "none", "--classes", ",".join(ESCAPES)],
        ["classify", model, corpus, "--format", "table", "--top", 2],
        ["classify", model, corpus, "--format", "jsonl"],
        ["classify", model, ESCAPES[0]],
        ["evaluate", model, corpus],
        ["info", model],
        ["info", model, "--json"],
    ):
        _, out, err = cli(*command)
        assert "[2J清屏" in out + err
        assert {character for character in out + err if unicodedata.category(character) in ("Cc", "Cf")} == {"\n"}
    assert "[bold]<script>" in cli("info", model).out


def test_writing_many_batches_to_a_file_reports_progress(classify, sample, tmp_path, small_batches, monkeypatch):
    monkeypatch.setattr("textfs.cli.observer.SECONDS_BETWEEN_LINES", -1)
    finished = classify(sample / "test", "-o", tmp_path / "out.csv", "--jobs", 1)
    assert f"Classifying: {len(read_table(tmp_path / 'out.csv'))}\n" in finished.err
