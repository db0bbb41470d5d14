"""`textfs export`. The runtime is run by Node, with the packages in the folder that TEXTFS_NODE_MODULES names."""

import json
import os
import random
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import textfs
from textfs.errors import ModelError, OutputError
from textfs.model.borrowed import Borrowed
from textfs.model.export.fixtures import cases
from textfs.model.export.folder import export
from textfs.model.export.patterns import javascript_pattern
from textfs.model.rules import Rule

pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

FROZEN = Path(__file__).with_name("frozen")
TOPICS = {
    "物流": "快递 包裹 配送 方便 很快 顺丰速运 c++ 20-50mm",
    "退款": "退货 发票 账单 满意 谢谢 云原生 A股 constructor",
    "网络": "wifi 信号 路由器 好吃 app 闪退 good 𠮷",
}
ODDS = (
    "不|没有|不太|不.|not|的|，|。|骂人|投诉|北京大学|李小福|6+1|2.5|x|y1|%|-|_|.|é|①|Ａ|㐀|😀|\0|\ud83d|7|__proto__|"
    " | | |\n|\n|\r\n|\u3000|\x85|\ufeff|\n【作者】张三|\n第 3 页\n|作 者：|@小王 |//@a:|www.a.cn/b|"
    "<p>|</p>|<b>|</b>|<br>|&amp;|&#20320;|<script>|</script>|<i hidden>|</i>|<textarea>|<!--|-->|<td>"
)
RULES = [
    Rule("骂人", "退款", "always"),
    Rule("投诉", "物流", "always"),
    Rule("app 闪退", "网络", "hint", 2.0),
    Rule("北京", "物流", "hint", 0.7),
    Rule("李小福", "网络", "hint", -1.0),
    Rule("7", "物流", "never"),
    Rule("x", "退款", "never"),
    Rule("😀", "网络", "never"),
]
RUN_FIXTURES = """
const { load } = await import("./textfs.mjs");
const data = JSON.parse((await import("node:fs")).readFileSync("model.json", "utf8")), model = await load("model.json");
console.log(JSON.stringify([...data.fixtures.map(each => each.text), ...given].map(text => (
  { text, terms: model.terms(text), probabilities: model.probabilities(text), answer: model.classify(text) }
))));
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if not shutil.which("node") or not os.environ.get("TEXTFS_NODE_MODULES"):
        pytest.skip("needs Node, and TEXTFS_NODE_MODULES set to a node_modules folder with the export's packages")
    return shutil.copytree(os.environ["TEXTFS_NODE_MODULES"], tmp_path_factory.mktemp("node") / "node_modules")


@pytest.fixture
def node(packages):
    """Exports a model, and gives the JSON that a script prints there. The script sees `given`."""

    def run(model, script, given=None):
        export(model, folder := packages.with_name("exported"))
        script = f'const given = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));\n{script}'
        (folder / "script.mjs").write_text(script, encoding="utf-8")
        printed = subprocess.check_output(["node", "script.mjs"], cwd=folder, input=json.dumps(given).encode())
        return json.loads(printed), json.loads((folder / "model.json").read_bytes())

    return run


def trained(label_sets=False, **options):
    rng, texts, labels = random.Random(0), [], []
    for number in range(90):
        own = rng.sample(list(TOPICS), 1 + (label_sets and number % 3 == 0))
        words = rng.choices(" ".join(map(TOPICS.get, own)).split() * 3 + " ".join(TOPICS.values()).split(), k=5)
        line = "".join(word + rng.choice(["", " ", "，", "不", "不太"]) for word in words)
        texts.append(f"【作者】{rng.choice('张王李')}{number}\n{line}\n第 {number} 页")
        labels.append(own if label_sets else own[0])
    return textfs.train(texts, labels, selector="none", jobs=1, **options)


def borrowing(model):
    rng, words = np.random.default_rng(0), ["快递", "北京大学", "满意", "投诉", "骂人", "good", "好"]
    weights = rng.normal(size=(3, len(model.labels))).astype(np.float32)
    rarity, rows = rng.uniform(1, 5, len(words)).astype(np.float32), rng.integers(3, size=len(words))
    return replace(model, borrowed=Borrowed(words, rarity, rows, weights), negation=1.5)


def steered(tmp_path, **options):
    lists = {
        "user_dict": "云原生\n顺丰速运 50\n北京大学 0\n李小福 0\n20-50mm\napp闪退\n6+1\ny1 0",
        "keep_terms": "递包\n的 发票\nnot good\n信号 路由器 快递\n账单 。",
        "drop_terms": "配送\n谢\n退货 发票\nwifi",
    }
    for name, lines in lists.items():
        (tmp_path / f"{name}.txt").write_text(lines, encoding="utf-8")
    return trained(**{name: tmp_path / f"{name}.txt" for name in lists}, **options)


def may_be_empty(model):
    return replace(model, calibration=replace(model.calibration, may_be_empty=True, thresholds=(0.9, 0.5, 0.7)))


MODELS = {
    "rules and borrowed words": lambda _: borrowing(trained().with_rules(RULES)),
    "label sets": lambda _: borrowing(trained(label_sets=True).with_rules(RULES)),
    "label sets that may be empty": lambda _: may_be_empty(trained(label_sets=True).with_rules(RULES)),
    "cleaning": lambda _: trained(strip="boilerplate,urls,mentions,html", drop_lines=r"^\s*骂人|\d$"),
    "own words": steered,
    "words and grams": lambda folder: steered(folder, features="both"),
    "grams": lambda _: trained(features="chars", classifier="nb"),
    "segmented text": lambda _: trained(segmenter="whitespace", classifier="svm"),
    "format 1": lambda _: textfs.load(FROZEN / "1" / "nb.textfs"),
    "format 2": lambda _: textfs.load(FROZEN / "2" / "default.textfs"),
}


def roughly(value):
    if isinstance(value, dict):
        return {key: roughly(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(roughly, value))
    return pytest.approx(value, abs=1e-5) if isinstance(value, float) else value


@pytest.mark.parametrize("name", MODELS)
def test_node_gives_the_terms_scores_and_answers_of_classify(node, tmp_path, name):
    model, rng, pieces = MODELS[name](tmp_path), random.Random(1), " ".join(TOPICS.values()).split() * 2
    pieces += ODDS.split("|")
    texts = ["".join(rng.choices(pieces, k=rng.choice([1, 2, 3, 5, 9, 20]))) for _ in range(300)]
    texts += ["".join(rng.choices(pieces, k=900)), "😀" + "快递包" * 900, "【作者】" + "信号" * 70 + "\n快递"]
    found, data = node(model, RUN_FIXTURES, texts)
    assert len(data["fixtures"]) > 20
    for theirs, ours in zip(found, data["fixtures"] + cases(model, texts), strict=True):
        assert theirs == roughly(ours)


def test_line_patterns_match_the_same_lines(node):
    patterns = [r"^\s*【[^】]*】", r"\d+\Z", r"^\w+$", r"\bab\b", r"a\B", r"[^\W\d]{2,3}?-", r"\A\S\D.", "{a}"]
    patterns += [r"(?<!第)３|(a|😀)(?=\.)", r"[a-c\]^-]{2}", r"(?x) a \  b # note"]
    lines = ["\x1c【a】", "\ufeff【a】", "第３", "３", "中文_", "中ab", "ab 中", "a中", "汉字-", "😀.", "]^", "{a}"]
    lines += ["a b", "éx\u2028"]
    script = 'console.log(JSON.stringify(given[0].map(it => given[1].map(line => new RegExp(it, "u").test(line)))));'
    found, _ = node(MODELS["format 1"](None), script, [list(map(javascript_pattern, patterns)), lines])
    assert found == [[bool(re.search(pattern, line)) for line in lines] for pattern in patterns]


def test_the_runtime_refuses_what_it_cannot_do(node):
    script = """
    const { load } = await import("./textfs.mjs"), model = await load(new URL("model.json", import.meta.url));
    const tries = [() => model.classify(["a"]), () => model.classify("a", { top: 2 }), () => load("package.json")];
    const said = await Promise.all(tries.map(each => Promise.resolve().then(each).catch(error => error.message)));
    console.log(JSON.stringify([...said, ["球队", "zzz"].map(model.classify).map(each => each.label)]));
    """
    (several, options, foreign, labels), _ = node(MODELS["format 1"](None), script)
    assert ("one string" in several, "no options" in options, "not a textfs export" in foreign) == (True,) * 3
    assert labels == ["体育", None]


def test_what_cannot_be_carried_is_refused_by_name(tmp_path):
    model = MODELS["format 1"](None)
    for refused, name in [
        (textfs.load(FROZEN / "1" / "knn.textfs"), "--classifier knn"),
        (replace(model, text=replace(model.text, simplify=True)), "--simplify"),
        (replace(model, text=replace(model.text, drop_lines=r"(.)\1")), "--drop-lines.*backreference"),
        (replace(model, text=replace(model.text, drop_lines="(?i)a")), "--drop-lines.*flag"),
        (replace(model, text=replace(model.text, drop_lines="b(?i:a)")), "--drop-lines.*flag"),
    ]:
        with pytest.raises(ModelError, match=name):
            export(refused, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_it_replaces_its_own_files_and_no_others(tmp_path):
    model, folder = MODELS["format 1"](None), tmp_path / "a" / "b"
    with pytest.raises(textfs.TextfsError, match="earlier release's --strip html"):
        export(replace(model, text=replace(model.text, strip=("html",))), folder)
    for strip, needed in ((("html",), ["@node-rs/jieba", "parse5"]), ((), ["@node-rs/jieba"])):
        export(replace(model, text=replace(model.text, strip=strip, rules=3)), folder)
        assert list(json.loads((folder / "package.json").read_bytes())["dependencies"]) == needed
    assert sorted(path.name for path in folder.iterdir()) == ["model.json", "package.json", "textfs.mjs"]
    (own := tmp_path / "package.json").write_bytes(b"{}")
    for taken, cause in ((tmp_path, "did not write"), (own, "is a file")):
        with pytest.raises(OutputError, match=cause):
            export(model, taken)
    assert own.read_bytes() == b"{}"
