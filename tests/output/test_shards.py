"""Shards to a folder of shards, and runs that are taken up again."""

import csv
import gzip
import json
import os
import shutil
import time

import pytest

import textfs

TEXTS = ["球队赢得比赛", "银行的股票和利率", "。"]


def shard(count=30, first=0):
    rows = ({"n": number, "text": TEXTS[number % 3]} for number in range(first, first + count))
    return gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode(), mtime=0)


def rows_of(path):
    return list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))


def contents(folder):
    """The receipts too."""
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def pile(tmp_path):
    (tmp_path / "pile" / "day").mkdir(parents=True)
    for number, name in enumerate(["a", "b", "day/a"]):
        (tmp_path / "pile" / f"{name}.jsonl.gz").write_bytes(shard(first=30 * number))
    return tmp_path / "pile"


@pytest.fixture
def kept(tmp_path):
    return tmp_path / "kept"


@pytest.fixture
def sift(cli, model_files, pile, kept):
    def run(*flags, model="nb", output=kept):
        return cli("classify", model_files[model], pile, "--jobs", 1, "-o", output, *flags)

    return run


def test_shards_keep_their_names_and_hold_the_rows_of_one_file(sift, pile, kept, tmp_path):
    (pile / "_SUCCESS").touch()
    finished = sift("--only", "体育")
    assert [line.split() for line in finished.err.splitlines()[-4:]] == [
        ["class", "kept", "dropped"], ["体育", "30", "0"], ["(no-terms)", "0", "30"], ["财经", "0", "30"]
    ]  # fmt: skip
    rows = [row for name in ("a", "b", "day/a") for row in rows_of(kept / f"{name}.jsonl.gz")]
    assert [row["n"] for row in rows] == list(range(0, 90, 3))
    assert sift("--only", "体育", output=tmp_path / "one.jsonl.gz").status == 0
    assert rows_of(tmp_path / "one.jsonl.gz") == rows


def test_only_the_missing_or_changed_shards_are_done_again(sift, kept):
    first, whole = sift("--only", "体育"), contents(kept)
    (kept / "a.jsonl.gz").unlink()
    (kept / "b.jsonl.gz").write_bytes(b"edited")
    os.utime(kept / "day" / "a.jsonl.gz", (1, 1))
    again = sift("--only", "体育")
    assert "Wrote 2 shards" in again.err
    assert (kept / "day" / "a.jsonl.gz").stat().st_mtime == 1
    assert contents(kept) == whole
    assert again.err.splitlines()[-4:] == first.err.splitlines()[-4:]


@pytest.mark.parametrize("change", ["model", "--only=财经", "--threshold=0.999", "--top=2", "--text-column=n"])
def test_no_shard_of_another_model_or_other_options_is_kept(sift, kept, tmp_path, change):
    flags, model = ([], "svm") if change == "model" else ([change], "nb")
    sift()
    earlier = rows_of(kept / "a.jsonl.gz")
    assert "Removed 3" in sift(*flags, model=model).err
    sift(*flags, model=model, output=tmp_path / "fresh")
    assert contents(kept) == contents(tmp_path / "fresh")
    assert rows_of(kept / "a.jsonl.gz") != earlier


def test_every_option_of_the_answers_tells_runs_apart(model_files, pile, kept):
    recalls = {"体育": 0.8, "财经": 0.8}, {"财经": 0.8, "体育": 0.8}  # the earlier label wins
    changes = [{"explain": True}, {"precision": 0.6}, {"min_familiarity": 0.01}, *({"recall": it} for it in recalls)]
    options = {"output": kept, "jobs": 1}
    textfs.classify(model_files["nb"], pile, **options)
    for change in changes:
        options |= change
        for expected in "Removed 3", "Kept 3":
            assert expected in textfs.classify(model_files["nb"], pile, **options).reading.notes[-1], change


def test_a_shard_that_is_cut_short_is_named_until_it_is_mended(sift, pile, kept):
    (pile / "b.jsonl.gz").write_bytes(shard(6) + shard()[:15])
    for _ in range(2):
        finished = sift("--only", "体育")
        assert (finished.status, f"{pile / 'b.jsonl.gz'} is cut short" in finished.err) == (1, True)
        assert [row["n"] for row in rows_of(kept / "b.jsonl.gz")] == [0, 3]
    (pile / "b.jsonl.gz").write_bytes(shard())
    finished = sift("--only", "体育")
    assert (finished.status, "Kept 2" in finished.err, len(rows_of(kept / "b.jsonl.gz"))) == (0, True, 10)


def test_a_shard_that_is_no_text_is_an_error_and_costs_no_other(sift, pile, kept, tmp_path):
    (pile / "a0.jsonl").write_bytes(shard())
    for output in kept, tmp_path / "one.jsonl":
        finished = sift(output=output)
        assert (finished.status, "a0.jsonl is not a text file" in finished.err) == (1, True)
        assert "Read 90 documents" in finished.err
    assert not (kept / "a0.jsonl").exists()


def test_a_mistake_costs_no_file(sift, pile, kept):
    sift()
    before = contents(pile.parent)
    assert "no column 'nope'" in sift("--text-column", "nope").error()
    assert "drop --format" in sift("--format", "csv").error(2)
    for inside in pile, pile / "kept":
        assert "would change the input" in sift(output=inside).error(2)
    assert contents(pile.parent) == before


def test_a_folder_is_refused_if_it_holds_shards_that_could_pass_for_this_runs(sift, pile, kept):
    sift()
    (pile / "b.jsonl.gz").unlink()
    assert "b.jsonl.gz, which this command did not make" in sift("--only", "体育").error()
    shutil.rmtree(kept / ".textfs")
    before = (kept / "a.jsonl.gz").read_bytes()
    assert "a.jsonl.gz" in sift().error()
    assert (kept / "a.jsonl.gz").read_bytes() == before


def test_shards_without_rows_keep_their_columns(model_files, tmp_path, kept):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    (pile := tmp_path / "pile").mkdir()
    table = arrow.table({"n": arrow.array([0, 1], arrow.int8()), "text": TEXTS[:2]})
    for name, part in {"empty": table[:0], "dropped": table[1:], "kept": table}.items():
        parquet.write_table(part, pile / f"{name}.parquet")
    (pile / "empty.csv").write_bytes(b"n,text\n")
    textfs.classify(model_files["nb"], pile, output=kept, only=["体育"], jobs=1)
    empty, dropped, full = (parquet.read_table(kept / f"{name}.parquet") for name in ("empty", "dropped", "kept"))
    assert empty.schema == dropped.schema == full.schema
    assert (len(empty), len(dropped), full.select(["n", "text"])) == (0, 0, table[:1])
    assert (kept / "empty.csv").read_text(encoding="utf-8-sig") == "n,text,label,score,reason\n"


def test_a_killed_run_is_finished_to_the_same_bytes(spawn, sift, model_files, pile, kept, tmp_path):
    (pile / "c.jsonl.gz").write_bytes(shard(30_000))
    sift("--only", "体育", output=tmp_path / "unbroken")
    whole = contents(tmp_path / "unbroken")
    process = spawn("classify", model_files["nb"], pile, "--only", "体育", "--jobs", 2, "-o", kept)
    while not any(kept.glob("*.gz")) and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    process.communicate(timeout=60)  # the pipes close once the workers have ended too
    assert list(kept.rglob("*.partial"))
    assert all(path.read_bytes() == whole[path.relative_to(kept)] for path in kept.glob("*.gz"))
    assert "from an earlier run" in sift("--only", "体育").err
    assert contents(kept) == whole


def test_the_next_run_clears_what_a_killed_one_wrote_of_its_file(spawn, sift, model_files, tmp_path):
    (other := tmp_path / ".00000000-0.partial").touch()
    process = spawn("classify", model_files["nb"], "-", "--lines", "-o", output := tmp_path / "one.jsonl.gz")
    while len(list(tmp_path.glob(".*.partial"))) < 2 and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    assert process.wait(60) not in (0, 2)
    assert not output.exists()
    assert sift(output=output).status == 0
    assert list(tmp_path.glob(".*.partial")) == [other]


def numbers(folder):
    """What a program finds that reads every shard below the folder."""
    found = [row["n"] for path in folder.rglob("*.jsonl.gz") for row in rows_of(path)]
    for path in folder.rglob("*.csv"):
        found += [int(row["n"]) for row in csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())]
    return sorted(found)


def as_csv(count, first):
    rows = (f"{TEXTS[number % 3]},{number},May\n" for number in range(first, first + count))
    return "".join(["text,n,added\n", *rows]).encode()


# Each takes the place of a.jsonl.gz and b.jsonl.gz, which hold the rows from 0 to 59.
CHANGES = {
    "renamed": {"a.jsonl.gz": shard(), "c.jsonl.gz": shard(first=30)},
    "swapped": {"b.jsonl.gz": shard(), "a.jsonl.gz": shard(first=30)},
    "rotated": {"a.jsonl.gz": shard(first=90), "b.jsonl.gz": shard(), "c.jsonl.gz": shard(first=30)},
    "renamed and extended": {"a.jsonl.gz": shard(), "c.jsonl.gz": shard(first=30) + shard(5, 90)},
    "merged": {"a.jsonl.gz": shard(60)},
    "split": {f"{first}.jsonl.gz": shard(5, first) for first in range(0, 60, 5)},
    "moved": {"day/x.jsonl.gz": shard(), "day/b.jsonl.gz": shard(first=30)},
    "converted": {"a.csv": as_csv(30, 0), "b.csv": as_csv(30, 30)},
}


@pytest.mark.parametrize("model", ["nb", "svm"])
@pytest.mark.parametrize("change", CHANGES)
def test_each_row_is_there_once_however_the_inputs_are_rearranged(sift, pile, kept, tmp_path, change, model):
    sift()
    (kept / "notes.txt").write_bytes(b"mine")
    for name in "a.jsonl.gz", "b.jsonl.gz":
        (pile / name).unlink()
    for name, content in CHANGES[change].items():
        (pile / name).write_bytes(content)
    assert sift(model=model).status == 0
    assert numbers(kept) == numbers(pile)
    assert (kept / "notes.txt").read_bytes() == b"mine"
    assert sorted(tmp_path.iterdir()) == [kept, pile]


def test_long_shards_that_are_named_one_by_one_are_known_after_a_merge(model_files, tmp_path, kept):
    paths = [tmp_path / f"{name}.jsonl.gz" for name in "abc"]
    for path, first in zip(paths, (0, 1000), strict=False):
        path.write_bytes(shard(1000, first))
    textfs.classify(model_files["nb"], paths[:2], output=f"{kept}/", jobs=1)
    paths[2].write_bytes(paths[1].read_bytes() + paths[0].read_bytes())
    for path in paths[:2]:
        path.unlink()
    textfs.classify(model_files["nb"], paths[2], output=kept, jobs=1)
    assert numbers(kept) == list(range(2000))


def test_a_shard_that_was_copied_and_later_deleted_is_there_once(sift, pile, kept):
    shutil.copy(pile / "a.jsonl.gz", pile / "c.jsonl.gz")
    sift()
    (pile / "a.jsonl.gz").unlink()
    sift()
    assert numbers(kept) == list(range(90))


def test_a_rename_is_seen_in_a_copy_of_both_folders(cli, sift, model_files, pile, kept, tmp_path):
    sift()
    for folder in pile, kept:
        shutil.copytree(folder, tmp_path / "copy" / folder.name)
    (tmp_path / "copy/pile/a.jsonl.gz").rename(tmp_path / "copy/pile/c.jsonl.gz")
    cli("classify", model_files["nb"], tmp_path / "copy/pile", "-o", tmp_path / "copy/kept", "--jobs", 1)
    assert numbers(tmp_path / "copy") == sorted([*range(90)] * 2)


def test_the_results_of_other_and_of_deleted_inputs_stay(cli, sift, model_files, pile, kept, tmp_path):
    (tmp_path / "other.jsonl.gz").write_bytes(shard(first=90))
    sift()
    cli("classify", model_files["nb"], tmp_path / "other.jsonl.gz", "-o", kept)
    (tmp_path / "other.jsonl.gz").unlink()
    (pile / "b.jsonl.gz").unlink()
    (pile / "c.jsonl.gz").write_bytes(shard(first=120))
    assert sift().status == 0
    assert numbers(kept) == list(range(150))


def test_results_that_must_leave_but_cannot_be_made_again_are_moved_out(cli, sift, model_files, pile, kept, tmp_path):
    sift()
    (pile / "b.jsonl.gz").unlink()
    (pile / "c.jsonl.gz").write_bytes(shard(20, 35))
    assert "b.edited.jsonl.gz" in sift().err
    assert (numbers(kept), numbers(tmp_path / "kept.edited")) == (numbers(pile), list(range(30, 60)))
    (tmp_path / "a.jsonl.gz").write_bytes(shard(first=90))
    assert "a.edited.jsonl.gz" in cli("classify", model_files["nb"], tmp_path / "a.jsonl.gz", "-o", kept).err
    assert numbers(tmp_path / "kept.edited") == list(range(60))


@pytest.mark.parametrize("change", ["nothing", "model", "name"])
def test_an_edited_shard_is_moved_out_of_the_folder_but_not_by_a_failed_run(sift, pile, kept, tmp_path, change):
    model = "svm" if change == "model" else "nb"
    sift("--strict")
    (kept / "day/a.jsonl.gz").write_bytes(shard(3, 60))
    if change == "name":
        (pile / "day/a.jsonl.gz").rename(pile / "a0.jsonl.gz")
    (pile / "a1.jsonl").write_bytes(shard())
    assert sift("--strict", model=model).status == 1
    assert (kept / "day/a.jsonl.gz").read_bytes() == shard(3, 60)
    (pile / "a1.jsonl").unlink()
    finished, aside = sift("--strict", model=model), tmp_path / "kept.edited/day/a.edited.jsonl.gz"
    assert (finished.status, str(aside) in finished.err, aside.read_bytes()) == (0, True, shard(3, 60))
    assert numbers(kept) == list(range(90))


def test_an_edited_shard_stays_if_it_has_nowhere_to_go(sift, kept, tmp_path):
    sift()
    (kept / "a.jsonl.gz").write_bytes(b"edited")
    (tmp_path / "kept.edited").touch()
    assert "move it out yourself" in sift().error()
    assert (kept / "a.jsonl.gz").read_bytes() == b"edited"
