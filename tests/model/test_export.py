"""`textfs export`. The runtime is run by Node, with the packages in the folder that TEXTFS_NODE_MODULES names."""

import base64
import json
import os
import random
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import textfs
from textfs.errors import ModelError, OutputError
from textfs.model.blocks import BorrowedWords
from textfs.model.export.folder import cases, export, javascript_pattern
from textfs.model.familiarity import Ceiling
from textfs.model.rules import Rule
from textfs.settings import FEATURES, SEGMENTERS
from textfs.text.cleaning import IDENTIFIER
from textfs.text.terms import code_of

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
NEGATIONS = "不 不 没 沒有 不是 并不 毫无 无法 不好 没意思 不㐀 很 很 太 是 怎么 特别 非常 不是很 不那么特别非常"
TRADITIONAL = "快遞 退貨 發票 滿意 信號 雲原生 罵人 不夠 那麼 乾 乾隆 瞭 瞭望 著 顯著 著名 裏 裡"
IDENTIFIERS = (
    "13800138000 11010519491231002X １３９００１３９０００ me@example.org wxid_k3 lisi1988ab zhangxiaoming7 "
    r"/home/li/a.txt C:\Users\li ab123456 vip88888 400-800-1234"
)
HARMLESS = "1234567 iphone15 /home/ weather schön とても 날씨 погода 量子 光合作用"
RULES = [
    Rule("13800138000", "退款", "always"),
    Rule("骂人", "退款", "always"),
    Rule("投诉", "物流", "always"),
    Rule("app 闪退", "网络", "hint", 2.0),
    Rule("北京", "物流", "hint", 0.7),
    Rule("李小福", "网络", "hint", -1.0),
    Rule("7", "物流", "never"),
    Rule("x", "退款", "never"),
    Rule("😀", "网络", "never"),
]
POLICY = {"threshold": 0.8, "precision": 0.9, "min_familiarity": 0.02, "recall": {"网络": 0.9, "退款": 0.7}}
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
    return replace(model, borrowed=BorrowedWords(words, rarity, rows, weights), negation=1.5)


def steered(tmp_path, **options):
    lists = {
        "user_dict": "云原生\n顺丰速运 50\n北京大学 0\n李小福 0\n20-50mm\napp闪退\n6+1\ny1 0\nvip88888\n發票夾",
        "keep_terms": "递包\n的 发票\nnot good\n信号 路由器 快递\n账单 。\nab123456\n不 的\n方便 快递",
        "drop_terms": "配送\n谢\n退货 发票\nwifi",
    }
    if options.get("features") == "chars":
        del lists["user_dict"]
    for name, lines in lists.items():
        (tmp_path / f"{name}.txt").write_text(lines, encoding="utf-8")
    return trained(**{name: tmp_path / f"{name}.txt" for name in lists}, **options)


def may_be_empty(model):
    return replace(model, calibration=replace(model.calibration, may_be_empty=True, thresholds=(0.9, 0.5, 0.7)))


def with_ceiling(model):
    """One that reaches most texts, whatever training would learn."""
    ceiling = Ceiling((0.0, 0.05, 0.4, 0.6), (0.35, 0.5, 0.7, 1.0))
    familiarity = model.familiarity
    kept = len(familiarity.words) // 2
    codes = np.array([*map(code_of, familiarity.words[kept:]), *familiarity.codes.tolist()], np.uint64)
    familiarity = replace(familiarity, words=familiarity.words[:kept], codes=codes, ceiling=ceiling)
    return replace(model, familiarity=familiarity)


def without_ceiling(model):
    return replace(model, familiarity=replace(model.familiarity, ceiling=None))


def in_levels(model):
    return replace(model, labels=["店/售后/退", "店/货", "网"], layout=replace(model.layout, level_separator="/"))


def seldom_sure(model):
    """Few labels pass their thresholds, so `least` and familiarity decide whether the best one is given."""
    return replace(model, calibration=replace(model.calibration, may_be_empty=False, thresholds=(0.99,), least=0.6))


def frozen(name):
    return textfs.load(FROZEN / f"{name}.textfs")


MODELS = {
    "rules and borrowed words": lambda _: borrowing(trained().with_rules(RULES)),
    "label sets": lambda _: borrowing(trained(label_sets=True).with_rules(RULES)),
    "label sets that may be empty": lambda _: may_be_empty(trained(label_sets=True).with_rules(RULES)),
    "cleaning": lambda _: trained(strip="boilerplate,urls,mentions,html", drop_lines=r"^\s*骂人|\d$"),
    "a ceiling": lambda _: with_ceiling(borrowing(trained().with_rules(RULES))),
    "label sets under a ceiling": lambda _: seldom_sure(with_ceiling(trained(label_sets=True).with_rules(RULES))),
    "a policy": lambda _: with_ceiling(trained().with_rules(RULES)).with_policy(**POLICY),
    "label sets with a policy": lambda _: trained(label_sets=True).with_rules(RULES).with_policy(**POLICY),
    "a policy with no ceiling": lambda _: without_ceiling(trained(min_familiarity=0.2, precision=0.99)),
    "parents": lambda _: in_levels(trained(threshold=0.8)),
    "parents of label sets": lambda _: in_levels(trained(label_sets=True, threshold=0.9)),
    "script left alone": lambda _: trained(simplify=False, classifier="nb"),
    "segmented text": lambda _: trained(segmenter="whitespace", classifier="svm"),
}
# Characters need no segmenter, and training refuses to be given one for them.
TERM_KINDS = [pair for pair in product(FEATURES, SEGMENTERS) if pair[0] != "chars" or pair[1] == "fast"]
FROZEN_NAMES = "1/nb 1/svm 2/default 2/sets 2/steered 3/default 3/sets 3/keywords 3/borrowing-ruled"


def roughly(value):
    if isinstance(value, dict):
        return {key: roughly(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(roughly, value))
    return pytest.approx(value, abs=1e-5) if isinstance(value, float) else value


def seeded_texts(model):
    rng, own = (
        random.Random(1),
        " ".join(TOPICS.values()).split() + [term for term in model.terms if term.isalpha()][:20],
    )
    negating = own + NEGATIONS.split() * 3
    pieces = own + negating + ODDS.split("|") + f"{TRADITIONAL} {IDENTIFIERS} {HARMLESS}".split()
    texts = ["".join(rng.choices(pieces, k=900)), "😀" + "快递包" * 900, "【作者】" + "信号" * 70 + "\n快递"]
    for source, count in ((pieces, 400), (negating, 100), (own, 100)):
        for _ in range(count):
            gap, length = rng.choice(["", "", " "]), rng.choice([1, 2, 3, 5, 9, 20])
            texts.append(gap.join(rng.choices(source, k=length)))
    return [text.replace("mmc++", "mm c++") for text in texts]  # the one known difference, which the manual names


def assert_agreement(node, model):
    texts = seeded_texts(model)
    found, data = node(model, RUN_FIXTURES, texts)
    assert len(data["fixtures"]) > 20
    for theirs, ours in zip(found, data["fixtures"] + cases(model, texts), strict=True):
        assert theirs == roughly(ours)


@pytest.mark.parametrize("name", MODELS)
def test_node_gives_the_terms_scores_and_answers_of_classify(node, tmp_path, name):
    assert_agreement(node, MODELS[name](tmp_path))


@pytest.mark.parametrize(("features", "segmenter"), TERM_KINDS)
def test_node_agrees_with_the_users_lists_for_every_kind_of_term(node, tmp_path, features, segmenter):
    assert_agreement(node, steered(tmp_path, features=features, segmenter=segmenter))


@pytest.mark.parametrize("name", FROZEN_NAMES.split())
def test_node_agrees_with_models_of_earlier_formats(node, name):
    model = frozen(name)
    strip = tuple(kind for kind in model.text.strip if kind != "html" or "hidden_html" not in model.text.legacy)
    assert_agreement(
        node, replace(model, text=replace(model.text, simplify=False, strip=strip))
    )  # less what is refused


def test_node_makes_no_term_of_an_identifier(node):
    texts = [f"快递{identifier}包裹" for identifier in IDENTIFIERS.split()]
    found, _ = node(trained(), RUN_FIXTURES, texts)
    assert [set(each["terms"]) for each in found[-len(texts) :]] == [{"快递", "包裹", *"快递包裹"}] * len(texts)


def test_an_export_holds_no_identifier_of_the_training_texts(tmp_path):
    rng, labels = random.Random(0), list(TOPICS) * 30
    texts = [" ".join(rng.sample(TOPICS[label].split(), 4) + rng.sample(IDENTIFIERS.split(), 2)) for label in labels]
    model = textfs.train(texts, labels, selector="none", jobs=1)
    # Joined in a fixture, the two words of this phrase would spell an account.
    export(replace(model, terms=["abc1 2345x", *model.terms[1:]]), tmp_path)
    data = json.loads((tmp_path / "model.json").read_bytes())
    del data["familiarity"], data["text"]["identifier"]  # base64 and a pattern can look like anything
    assert [text for text in strings(data) if IDENTIFIER.search(text.lower())] == []


def strings(value):
    if isinstance(value, dict):
        return strings(list(value.items()))
    if isinstance(value, list | tuple):
        return [text for each in value for text in strings(each)]
    return [value] if isinstance(value, str) else []


def test_familiarity_is_exported_as_codes_and_only_with_a_ceiling(tmp_path):
    model = with_ceiling(trained())
    familiarity = model.familiarity
    export(model, tmp_path)
    table = json.loads((tmp_path / "model.json").read_bytes())["familiarity"]
    codes = np.frombuffer(base64.b64decode(table["codes"]), "<u8")
    assert codes.tolist() == [*map(code_of, familiarity.words), *familiarity.codes.tolist()]
    assert len(base64.b64decode(table["steps"])) == len(codes) * len(model.labels)
    assert json.dumps(table, ensure_ascii=False).isascii()
    export(replace(model, familiarity=replace(familiarity, ceiling=None)), tmp_path)
    assert json.loads((tmp_path / "model.json").read_bytes())["familiarity"] is None


def test_line_patterns_match_the_same_lines(node):
    patterns = [r"^\s*【[^】]*】", r"\d+\Z", r"^\w+$", r"\bab\b", r"a\B", r"[^\W\d]{2,3}?-", r"\A\S\D.", "{a}"]
    patterns += [r"(?<!第)３|(a|😀)(?=\.)", r"[a-c\]^-]{2}", r"(?x) a \  b # note"]
    lines = ["\x1c【a】", "\ufeff【a】", "第３", "３", "中文_", "中ab", "ab 中", "a中", "汉字-", "😀.", "]^", "{a}"]
    lines += ["a b", "éx\u2028"]
    script = 'console.log(JSON.stringify(given[0].map(it => given[1].map(line => new RegExp(it, "u").test(line)))));'
    found, _ = node(frozen("1/nb"), script, [list(map(javascript_pattern, patterns)), lines])
    assert found == [[bool(re.search(pattern, line)) for line in lines] for pattern in patterns]


def test_the_runtime_refuses_what_it_cannot_do(node):
    script = """
    const { load } = await import("./textfs.mjs"), model = await load(new URL("model.json", import.meta.url));
    const tries = [() => model.classify(["a"]), () => model.classify("a", { top: 2 }), () => load("package.json")];
    const said = await Promise.all(tries.map(each => Promise.resolve().then(each).catch(error => error.message)));
    console.log(JSON.stringify([...said, ["球队", "zzz"].map(model.classify).map(each => each.label)]));
    """
    (several, options, foreign, labels), _ = node(frozen("1/nb"), script)
    assert ("one string" in several, "no options" in options, "not a textfs export" in foreign) == (True,) * 3
    assert labels == ["体育", None]


def test_what_cannot_be_carried_is_refused_by_name(tmp_path):
    model = frozen("1/nb")
    for refused, name in [
        (frozen("1/knn"), "--classifier knn"),
        (replace(model, text=replace(model.text, simplify=True)), "--simplify"),
        (replace(model, text=replace(model.text, drop_lines=r"(.)\1")), "--drop-lines.*backreference"),
        (replace(model, text=replace(model.text, drop_lines="(?i)a")), "--drop-lines.*flag"),
        (replace(model, text=replace(model.text, drop_lines="b(?i:a)")), "--drop-lines.*flag"),
    ]:
        with pytest.raises(ModelError, match=name):
            export(refused, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_it_replaces_its_own_files_and_no_others(tmp_path):
    model, folder = frozen("1/nb"), tmp_path / "a" / "b"
    with pytest.raises(textfs.TextfsError, match="earlier release's --strip html"):
        export(replace(model, text=replace(model.text, strip=("html",))), folder)
    for strip, needed in ((("html",), ["@node-rs/jieba", "parse5"]), ((), ["@node-rs/jieba"])):
        export(replace(model, text=replace(model.text, strip=strip, legacy=())), folder)
        assert list(json.loads((folder / "package.json").read_bytes())["dependencies"]) == needed
    assert sorted(path.name for path in folder.iterdir()) == ["model.json", "package.json", "textfs.mjs"]
    (own := tmp_path / "package.json").write_bytes(b"{}")
    for taken, cause in ((tmp_path, "did not write"), (own, "is a file")):
        with pytest.raises(OutputError, match=cause):
            export(model, taken)
    assert own.read_bytes() == b"{}"
