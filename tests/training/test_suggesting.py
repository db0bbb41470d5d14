import csv
from collections import Counter

import numpy as np
import openpyxl
import pytest

import textfs
from textfs.training import pile


def topics(texts):
    return Counter(text[:4] for text in texts)


@pytest.mark.parametrize("with_vectors", [False, True])
def test_picks_cover_a_lopsided_pile(toy, with_vectors):
    texts = [text for row, text in enumerate(toy.corpus(0, 900)[0]) if row % 3 == 0 or row < 240]
    options = {"vectors": toy.path} if with_vectors else {}
    picked = textfs.suggest(texts, n=9, **options).texts
    assert len(topics(picked)) == 3
    assert textfs.suggest(texts[::-1], n=9, jobs=1, **options).texts == picked


def test_with_a_model_the_picks_are_doubtful_and_new(toy):
    texts, labels = toy.corpus(0, 600)
    model = textfs.train(texts[:45], labels[:45])
    found = textfs.suggest(texts * 2, n=10, model=model)
    assert len(set(found.texts) - set(texts[:45])) == 10
    assert found.guesses == [label or "" for label in model.predict(found.texts)]
    assert model.predict_proba(found.texts).max(axis=1).mean() < np.median(model.predict_proba(texts).max(axis=1))
    with pytest.warns(textfs.TextfsWarning, match="Only 2 texts"):
        assert set(textfs.suggest(texts[:47] * 2, model=model).texts) == set(texts[45:47])


def test_a_long_pile_is_sampled(toy, monkeypatch):
    monkeypatch.setattr(pile, "MAX_PILE", 20)
    with pytest.warns(textfs.TextfsWarning, match="Only 20 texts"):
        textfs.suggest(toy.corpus(0, 300)[0], n=50)


@pytest.mark.parametrize("source", ["pile.txt", "pile.csv"])
def test_the_table_is_filled_in_excel_and_trains_as_it_is(cli, toy, tmp_path, source):
    texts, labels = toy.corpus(0, 300)
    with (tmp_path / source).open("w", encoding="utf-8", newline="") as file:
        rows = [("编号", "内容", "label"), *((row, text, "old") for row, text in enumerate(texts))]
        csv.writer(file).writerows(rows if source == "pile.csv" else zip(texts))
    textfs.train(texts[:9], labels[:9], output=tmp_path / "first", selector="none")
    table = tmp_path / "next.xlsx"
    assert cli("suggest", tmp_path / source, "--model", tmp_path / "first", "-n", 30, "-o", table).status == 0
    header, *rows = (book := openpyxl.load_workbook(table)).active.rows
    assert [cell.value for cell in header][-2:] == ["label", "guess"]
    for row in rows[:24]:
        row[-2].value = row[1].value[:4].upper()
    book.save(table)
    trained = cli("train", table, "-o", tmp_path / "m", "--json").json()
    assert (trained["documents"], trained["labels"]) == (24, ["BALL", "BANK", "SOUP"])


def test_json_lines_have_an_id_and_a_text(cli, toy, tmp_path):
    (tmp_path / "pile.txt").write_text("\n".join(texts := toy.corpus(0, 30)[0]), "utf-8")
    for row in cli("suggest", tmp_path / "pile.txt", "-n", 3, "--format", "jsonl").rows():
        assert (row["text"], row["label"]) == (texts[int(row["id"].rsplit(":")[-1]) - 1], "")


@pytest.mark.parametrize("columns", [["正文"], ["标题", "正文"]])
def test_a_filled_table_is_kept_and_its_texts_are_not_picked_again(toy, tmp_path, columns):
    def write(name, rows):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    texts = toy.corpus(0, 45)[0]
    source = write("pile.csv", [("标题", "正文", "类别"), *((text.split()[0], text, "") for text in texts)])
    textfs.suggest(source, n=30, text_column=columns, output=(table := tmp_path / "next.csv"))
    header, *rows = csv.reader(table.read_text(encoding="utf-8-sig").splitlines())
    model = textfs.train(write("next.csv", [header, *([*row[:-1], row[1][:4]] for row in rows)]))
    filled = table.read_bytes()
    with pytest.warns(textfs.TextfsWarning, match="next.edited.csv"):
        textfs.suggest(source, n=5, text_column=columns, output=table)
    assert (tmp_path / "next.edited.csv").read_bytes() == filled
    with pytest.warns(textfs.TextfsWarning, match="Only 15 texts"):
        textfs.suggest(source, text_column=columns, model=model)
