"""The page of `serve` and the reports, in Chromium, at the widths of a desktop and of a phone."""

import itertools
import shutil
from dataclasses import replace

import pytest

import textfs
from textfs.model.rules import Rule

pytest.importorskip("fastapi")
playwright = pytest.importorskip("playwright.sync_api")
pytestmark = [
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium"),
    pytest.mark.filterwarnings("ignore::textfs.TextfsWarning"),
]
expect = playwright.expect

WIDTHS = (1280, 360)
TOPICS = {"物流": "快递 包裹 配送", "退款": "退货 发票 账单", "网络": "wifi 信号 路由器", "客服": "态度 回复 热线"}
FILLERS = ("今天", "请问", "已经", "还是")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as started:
        yield started.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def corpora():
    one = [
        (f"{filler}{first}，{second}", label)
        for label, words in TOPICS.items()
        for (first, second), filler in itertools.product(itertools.permutations(words.split(), 2), FILLERS)
    ]
    pairs = [(f"{a}，{b}", [x, y]) for (a, x), (b, y) in itertools.combinations(one[::7], 2) if x != y]
    return {"one": one, "sets": [(text, [label]) for text, label in one] + pairs}


@pytest.fixture(scope="module")
def models(corpora):
    trained = {name: textfs.train(pairs, selector="none", jobs=1) for name, pairs in corpora.items()}
    return trained | {"knn": textfs.train(corpora["one"], selector="none", classifier="knn", jobs=1)}


@pytest.fixture
def served(spawn, models, tmp_path):
    models["one"].save(path := tmp_path / "messages.textfs")
    server = spawn("serve", path, "--port", 0)
    return path, server, server.stderr.readline().split()[-1]


def submit(page, text):
    """Each label that was given, with its marked words."""
    page.fill("textarea", text)
    page.click("#send")
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    given = page.locator("#given section").all()
    assert all(each.locator(".marked").text_content() == text for each in given)
    return {each.locator("h2").inner_text().split()[0]: each.locator("mark").all_text_contents() for each in given}


def test_the_page(browser, models, served):
    path, server, address = served
    for width, locale, button in zip(WIDTHS, ("en-GB", "zh-CN"), ("Classify", "分类"), strict=True):
        page = browser.new_page(viewport={"width": width, "height": 700}, locale=locale)
        page.on("request", lambda request: request.url.startswith(address) or pytest.fail(request.url))
        models["one"].save(path)
        page.goto(address)
        expect(page.locator("h1")).to_have_text(path.name)
        expect(page.locator("#send")).to_have_text(button)
        assert page.inner_text("#classes").split(" · ") == sorted(TOPICS)
        assert submit(page, "😀<img src=x>wifis ＷｉＦｉ信号" + "x" * 80) == {"网络": ["ＷｉＦｉ", "信号"]}
        assert page.locator("img").count() == 0
        models["knn"].save(path)
        assert submit(page, "我的快递") == {"物流": ["快递"]}
        models["sets"].save(path)
        assert submit(page, "快递包裹，发票账单") == {"物流": ["快递", "包裹"], "退款": ["发票", "账单"]}
        assert set(page.get_by_role("table").locator("th").all_inner_texts()) == {"网络", "客服"}
        models["sets"].with_rules([Rule("骂人", "客服", "always")]).save(path)
        assert submit(page, "快递包裹，骂人")["客服"] == ["骂人"]
        assert "骂人" in page.inner_text("#note")

    page = browser.new_page(locale="en-GB")
    page.goto(address)
    for share, is_warned in ((4, True), (5, False)):  # hundredths of the usual documents that are less familiar
        usual = models["one"].familiarity.usual[:1].repeat(100) * 0 + ([-1] * share + [999] * (100 - share))
        replace(models["one"], familiarity=replace(models["one"].familiarity, usual=usual)).save(path)
        assert submit(page, "快递")
        assert ("unlike" in page.inner_text("#note")) == is_warned

    held = []
    page.route("**/classify", lambda route: held.append(route))
    with page.expect_request("**/classify"):
        page.click("#send")
    expect(page.locator("#send")).to_have_text("Classifying…")
    server.kill()
    server.wait()
    held[0].continue_()
    expect(page.locator("#result")).to_have_text("The server does not answer. Start it again, and then try once more.")
    expect(page.locator("#send")).to_be_enabled()


def test_the_page_with_long_empty_and_slow_texts_and_a_stale_model(browser, models, served):
    path, _, address = served
    models["sets"].save(path)
    page = browser.new_page(viewport={"width": 360, "height": 640}, locale="en-GB")
    page.clock.install()
    page.goto(address)
    filler = "，。" * 900 + "\n" * 50
    page.fill("textarea", f"{filler}快递，包裹{filler}发票，账单{filler}")
    page.press("#send", "Enter")
    expect(page.locator("#given section")).to_have_count(2)
    assert sorted(page.locator("mark").all_text_contents()) == sorted(["快递", "包裹", "发票", "账单"])
    for each in page.locator("#given section, #others").all():
        expect(each).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#send")).to_be_focused()

    page.fill("textarea", "")
    expect(page.locator("#result")).to_have_text("")
    page.click("#send")
    expect(page.locator("#result")).to_have_text("Type or paste a text first.")

    path.write_bytes(b"not a model")
    assert submit(page, "快递包裹，发票账单").keys() == {"物流", "退款"}
    expect(page.locator("#stale")).to_contain_text("the earlier model still answers")
    expect(page.locator("#stale")).to_be_in_viewport()
    models["one"].save(path)
    assert submit(page, "快递")
    expect(page.locator("#stale")).to_be_empty()

    models["one"].with_policy(min_familiarity=0.5).save(path)
    assert submit(page, "快递 and some words of another language") == {}
    expect(page.locator("#note")).to_contain_text("so it gets no label")
    expect(page.locator("#policy")).to_contain_text("--min-familiarity 0.5")
    models["one"].save(path)

    page.route("**/classify", lambda route: None)
    with page.expect_request("**/classify"):
        page.click("#send")
    page.clock.fast_forward(31_000)
    expect(page.locator("#result")).to_contain_text("no answer in 30 seconds")
    page.unroute("**/classify")
    assert submit(page, "快递")


HIDDEN_CELLS = """[...document.querySelectorAll("table:not(.matrix) tbody :is(td, th), .label")].filter(cell => {
  if (!cell.textContent.trim() || cell.matches(".range") || !cell.closest("table")) return false;
  if (cell.scrollWidth > cell.clientWidth + 1) return true;
  if (cell.closest(".matrix")) return false;
  const own = cell.getBoundingClientRect(), frame = cell.closest(".scroll").getBoundingClientRect();
  return !own.width || own.right > Math.min(frame.right, innerWidth) + 1 || own.bottom > frame.bottom + 1;
}).map(cell => cell.textContent)"""


def opened(browser, path, width):
    """A report with all its lists open, in which nothing is cut off."""
    page = browser.new_page(viewport={"width": width, "height": 700})
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => { each.open = true; })")
    assert page.evaluate(HIDDEN_CELLS) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return page


@pytest.mark.parametrize("command", ["compare", "stability", "audit"])
def test_no_table_or_long_label_is_cut_off(browser, corpora, tmp_path, command):
    names = {"物流": "物流" + "和配送方面的问题" * 4, "退款": "Refunds_" * 8}
    pairs = [(text, names.get(label, label)) for text, label in corpora["one"] + corpora["one"][:1]]
    options = {} if command == "audit" else {"selectors": "chi2", "terms": 10}
    getattr(textfs, command)(pairs, report=tmp_path / "r.html", jobs=1, **options)
    for width in (*WIDTHS, 800):
        assert opened(browser, tmp_path / "r.html", width).get_by_text(names["退款"]).count()


@pytest.mark.parametrize("kind", ["one", "sets"])
def test_the_report(browser, models, tmp_path, kind):
    strangers = [f"一个名字相当长的新类别-第{number}种" for number in range(40)]
    texts = ["包裹到了", "热线不通", "快递，包裹，配送，发票，账单", *(f"信号{n}" for n in range(40))]
    labels = ["物流", "客服", "物流", *strangers]
    model = models[kind].with_rules([Rule("不通", "客服", "always")])
    textfs.evaluate(model, texts, labels if kind == "one" else [[each] for each in labels], report=tmp_path / "r.html")
    for width in WIDTHS:
        page = opened(browser, tmp_path / "r.html", width)
        assert set(page.locator(".classes tbody th").all_inner_texts()[:40]) == set(strangers)
        assert page.locator("section", has_text="Your rules").locator("td").all_inner_texts()[-2:] == ["1", "1"]
        assert ("accuracy" in page.text_content("main").lower()) == (kind == "one")
    if kind == "sets":
        wrong = page.locator(".examples tr", has_text=texts[2]).first.locator("td").all_inner_texts()
        assert set(wrong[-1].split("; ")[:2]) == {"发票", "账单"}
