import random

import pytest

import textfs

QUICK = ("--selector", "ig")
SMALL = {
    "体育": ["球队赢得比赛", "球员进球得分", "比赛进入加时"],
    "财经": ["股票价格上涨", "银行下调利率", "股票市场下跌"],
}


@pytest.fixture
def train(cli, tmp_path):
    return lambda *arguments: cli("train", *arguments, "-o", tmp_path / "model", "--json")


@pytest.fixture
def trained(tmp_path):
    return lambda: textfs.load(tmp_path / "model")


@pytest.mark.parametrize("classifier", ["nb", "knn", "svm"])
def test_two_documents_of_one_character_words(train, trained, write_corpus, classifier):
    assert train(write_corpus({"甲": ["猫 鱼"], "乙": ["狗 肉"]}), "--classifier", classifier).json()["terms"] > 0
    assert trained().predict(["猫 鱼", "狗 肉"]) == ["甲", "乙"]


def test_a_class_of_one_and_too_few_terms_train_with_warnings(train, trained, write_corpus):
    finished = train(write_corpus(SMALL | {"农业": ["小麦丰收"], "空": [""]}), "--terms", 500)
    assert finished.json()["classes"] == {"体育": 3, "农业": 1, "财经": 3}
    warnings = [line for line in finished.err.splitlines() if line.startswith("Warning: ")]
    assert all(any(cause in line for line in warnings) for cause in ("农业", "空", "500"))


@pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")
def test_no_seed_empties_the_vocabulary_of_a_tiny_corpus():
    texts, labels = [*SMALL["体育"], *SMALL["财经"]], ["体育"] * 3 + ["财经"] * 3
    for seed in range(50):
        selector = "igisca-paper" if seed % 5 == 0 else None
        estimator = textfs.TextClassifier(selector=selector, selector_params={"iterations": 6}, seed=seed, jobs=1)
        assert estimator.fit(texts, labels).model_.terms, seed


def test_random_labels_score_near_chance(train, write_corpus):
    rng = random.Random(0)
    words = [f"w{number}" for number in range(2000)]
    corpus = write_corpus({label: [" ".join(rng.sample(words, 60)) for _ in range(50)] for label in "甲乙"})
    runs = [train(corpus, "--holdout", 0.4, "--terms", 200, "--seed", seed).json() for seed in range(3)]
    for part in "test", "baseline":
        assert 0.3 < sum(run[part]["accuracy"] for run in runs) / len(runs) < 0.7


def test_hash_seed_file_order_and_jobs_change_nothing(cli, spawn, write_corpus, sample_texts, tmp_path, small_batches):
    classes = {}
    for text, label in zip(*sample_texts["test"], strict=True):
        classes.setdefault(label, []).append(text)
    backwards = write_corpus({label: texts[::-1] for label, texts in classes.items()}, "backwards")
    options = ["--terms", 80, "--no-cache"]
    hash_seed = {"PYTHONHASHSEED": "12345"}
    other = spawn("train", backwards, "-o", tmp_path / "other", *options, "--jobs", 1, env=hash_seed)
    assert cli("train", write_corpus(classes), "-o", tmp_path / "here", *options, "--jobs", 2).status == 0
    assert other.wait(120) == 0
    assert (tmp_path / "here").read_bytes() == (tmp_path / "other").read_bytes()


@pytest.mark.parametrize("test_name", ["test", "answer"])
def test_a_root_with_train_and_test_is_used_as_a_split(train, write_corpus, test_name):
    write_corpus(SMALL, "root/train")
    root = write_corpus({"体育": ["比赛"], "财经": ["股票"]}, f"root/{test_name}").parent
    results = train(root, *QUICK).json()
    assert (results["labels"], results["documents"], results["test"]["documents"]) == (["体育", "财经"], 6, 2)


def test_copies_are_left_out_of_training_and_of_the_unseen_scores(train, write_corpus):
    seen = "球队昨晚\r\n赢得决赛"
    corpus = write_corpus(SMALL | {"体育": [*SMALL["体育"], seen.encode("gbk"), seen + "！", ""]})
    test = write_corpus({"体育": ["球队昨晚\n赢得决赛", "比赛", "比赛。"], "财经": ["球员进球"]}, "held")
    finished = train(corpus, "--test", test, *QUICK)
    results = finished.json()
    assert (results["documents"], len(results["reading"]["empty"])) == (7, 1)
    assert (results["test"]["documents"], results["test"]["accuracy"]) == (4, 0.75)
    assert results["test"]["unseen"] == {"documents": 2, "accuracy": 0.5, "macro_f1": pytest.approx(1 / 3)}
    assert train(corpus, "--keep-duplicates", *QUICK).json()["documents"] == 8


def test_holdout_scores_unseen_documents_beside_the_baseline(cli, train, sample, tmp_path):
    results = train(sample / "train", "--holdout", 0.2, "--terms", 6, *QUICK).json()
    assert (results["documents"], results["test"]["unseen"]["documents"], results["terms"]) == (144, 36, 6)
    assert results["baseline"]["accuracy"] > 0.7 > results["test"]["accuracy"]
    assert results["baseline"]["model_trails"]

    shown = cli("train", sample / "train", "-o", tmp_path / "m", "--holdout", 0.2, "--terms", 6, *QUICK).out
    assert f"{100 * results['baseline']['accuracy']:.1f}" in shown
    assert "--auto" in shown


def test_a_model_equal_to_the_baseline_does_not_trail(train, sample):
    results = train(sample, "--selector", "none", "--classifier", "svm", "--min-df", 1).json()
    assert results["baseline"]["accuracy"] == results["test"]["accuracy"]
    assert not results["baseline"]["model_trails"]


def test_max_time_ends_the_search_with_a_model(train, trained, sample):
    finished = train(sample / "test", "--max-time", 0.001, "--param", "iterations=1000000", "--terms", 50)
    assert finished.json()["stopped_early"]
    assert "stopped early" in finished.err
    assert 0 < len(trained().terms) <= 50


def test_text_options_are_stored_and_applied_when_classifying(train, trained, write_corpus):
    pytest.importorskip("opencc")
    corpus = write_corpus({"体育": ["来源 甲报\n球队比赛 进球"], "财经": ["来源 乙报\n股票银行"]})
    train(corpus, "--simplify", "--drop-lines", "^来源", "--segmenter", "whitespace", "--selector", "none")
    assert set(trained().terms) == {"球队比赛", "进球", "球队比赛 进球", "股票银行", *"球队赛进股票银行"}
    assert trained().predict(["股票銀行", "来源 进球"]) == ["财经", None]


def test_the_summary_counts_encodings_and_names_files_on_request(cli, write_corpus, tmp_path):
    cut = "球队昨晚赢得了这场决赛的胜利".encode("gbk")[:-1]
    corpus = write_corpus({"体育": [cut, *SMALL["体育"]], "财经": SMALL["财经"]})
    (corpus / "体育" / "paper.pdf").write_bytes(b"%PDF-1.7\n" + bytes(range(256)))
    short, full = (cli("train", corpus, "-o", tmp_path / "m", *QUICK, *flag).err for flag in ([], ["-v"]))
    assert all(fact in short for fact in ("7 documents", "6 utf-8", "1 gb18030", "0.txt", "1 skipped"))
    assert "paper.pdf" in full
    assert "paper.pdf" not in short
