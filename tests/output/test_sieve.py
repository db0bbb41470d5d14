"""`classify --only`."""

import json

import pytest

import textfs

SPORT, MONEY = "球队赢得比赛", "银行的股票和利率"


def test_rows_are_kept_by_the_answer_that_the_other_options_give(model_files, sample_texts):
    model, texts = textfs.load(model_files["nb"]), sample_texts["test"][0]
    scores = sorted(each.score for each in textfs.classify(model, texts, jobs=1) if each.label == "体育")
    plain = textfs.classify(model, texts, threshold=scores[len(scores) // 2], jobs=1)
    sifted = textfs.classify(model, texts, threshold=scores[len(scores) // 2], only=["体育", "财经"], jobs=1)
    assert list(sifted) == [each for each in plain if each.label in ("体育", "财经")]
    assert 0 < sifted.sieve.kept["体育"] == plain.labels.count("体育") < len(scores)
    assert sifted.sieve.dropped["(low-score)"] == plain.labels.count(None)
    assert sifted.sieve.kept.total() + sifted.sieve.dropped.total() == len(texts)


def test_a_row_counts_under_each_of_its_labels_and_a_parent_stands_for_its_children():
    texts, labels = [SPORT, MONEY, f"{SPORT}，{MONEY}"], [["闲/球"], ["钱/股"], ["闲/球", "钱/股"]]
    numbered = [f"{text} {number}" for number in range(8) for text in texts]
    model = textfs.train(numbered, labels * 8, level_separator="/", selector="none", jobs=1)
    sifted = textfs.classify(model, texts, only=["闲"], jobs=1)
    assert (len(sifted), sifted.sieve.kept, sifted.sieve.dropped) == (2, {"闲/球": 2, "钱/股": 1}, {"钱/股": 1})


def test_a_frame_keeps_the_index_of_its_kept_rows(model_files):
    frame = pytest.importorskip("pandas").DataFrame({"text": [MONEY, SPORT]}, index=["x", "y"])
    assert list(textfs.classify(model_files["nb"], frame, only="体育").to_frame().index) == ["y"]


def test_a_table_with_no_row_left_keeps_its_header(cli, model_files, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"n,text\n1,{MONEY}\n", encoding="utf-8")
    assert cli("classify", model_files["nb"], path, "--only", "体育").out == "n,text,label,score,reason\n"


def test_an_unknown_class_is_refused_with_the_known_ones(cli, model_files):
    assert "体育, 农业" in cli("classify", model_files["nb"], "--text", SPORT, "--only", "球").error(2)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_lines(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("name", ["id", "score", "label", "matched", "familiarity"])
@pytest.mark.parametrize("to_shards", [False, True])
def test_sifted_rows_keep_their_fields_and_ours_give_way_in_every_row(cli, model_files, tmp_path, name, to_shards):
    rows = [{"text": SPORT}, {"text": SPORT, name: 7}, {"text": SPORT}]
    source = write_lines(tmp_path / "in.jsonl", rows)
    if to_shards:
        cli("classify", model_files["nb"], source, "-o", f"{tmp_path}/kept/")
        sifted = read_lines(tmp_path / "kept" / "in.jsonl")
    else:
        sifted = cli("classify", model_files["nb"], source, "--only", "体育").rows()
    plain = cli("classify", model_files["nb"], source).rows()
    assert [row.get(name) for row in sifted] == [None, 7, None]
    assert [row[f"predicted_{name}"] for row in sifted] == [row[name] for row in plain]
    assert (plain[1][f"input_{name}"], f"input_{name}" in sifted[1]) == (7, False)


def test_a_field_of_dropped_rows_is_not_taken_and_a_table_has_the_same_names(cli, model_files, tmp_path):
    source = write_lines(tmp_path / "in.jsonl", [{"text": MONEY, "score": 1, "predicted_score": 2}, {"text": SPORT}])
    (row,) = cli("classify", model_files["nb"], source, "--only", "体育").rows()
    header = cli("classify", model_files["nb"], source, "--only", "体育", "--format", "csv").out.splitlines()[0]
    assert header == "text,label,predicted_predicted_score,reason"
    assert [name for name in row if "score" in name] == ["predicted_predicted_score"]


def test_a_field_that_comes_late_is_kept(cli, model_files, tmp_path, small_batches):
    rows = [{"text": f"{SPORT} {number}"} for number in range(5000)] + [{"text": SPORT, "score": 7}]
    source = write_lines(tmp_path / "in.jsonl", rows)
    assert "Warning" not in cli("classify", model_files["nb"], source, "-o", f"{tmp_path}/kept/").err
    assert [row["score"] for row in read_lines(tmp_path / "kept" / "in.jsonl") if "score" in row] == [7]
    streamed = cli("classify", model_files["nb"], source, "--only", "体育", "--jobs", 1)
    assert (streamed.rows()[-1]["score"], "'score' is not in its first rows" in streamed.err) == (7, True)
