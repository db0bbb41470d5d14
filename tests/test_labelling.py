"""`textfs label`, through its HTTP interface and its files, and then in Chromium."""

import csv
import io
import itertools
import json
import os
import re
import shutil
import signal
import time
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

import textfs

pytest.importorskip("fastapi")
pytestmark = pytest.mark.filterwarnings("ignore::textfs.TextfsWarning")

TOPICS = {
    "物流": "快递 包裹 配送 驿站 运单 仓库",
    "退款": "退货 发票 账单 差价 押金 赔偿",
    "网络": "宽带 信号 路由器 网速 基站 流量",
}
PILE = {
    f"{a}，{b}，{c}": label for label, words in TOPICS.items() for a, b, c in itertools.combinations(words.split(), 3)
}
ODD = '=1+1 😀<img src=x>,"快递"\n包裹' + "x" * 80


class Client:
    def __init__(self, process, folder):
        self.process, self.folder, lines = process, folder, []
        while not (found := re.search(r"http://\S+", line := process.stderr.readline())):
            lines.append(line)
            assert line, lines
        self.address = found[0]

    def request(self, path, body=None, **query):
        address = urlsplit(self.address)
        connection = HTTPConnection(address.hostname, address.port, timeout=60)
        query = urlencode({"token": address.query.removeprefix("token=")} | query)
        connection.request("POST" if body else "GET", f"/{path}?{query}", body and json.dumps(body))
        with connection.getresponse() as response:
            return response.status, json.loads(response.read() or "null")

    def __call__(self, path, body=None, **query):
        status, reply = self.request(path, body, **query)
        assert status == (204 if reply is None else 200), reply
        return reply

    def label(self, count, label_of=lambda text: PILE[text.rstrip("！呀")]):
        items = []
        while len(items) < count and (item := self("next")):
            self("answer", {"id": item["id"], "labels": label_of(item["text"]).split("|")})
            items.append(item)
        return items

    def settled(self, *states):
        for _ in range(1200):
            if (progress := self("progress"))["state"] in (states or ("refining", "ready")):
                assert not progress["problem"]
                return progress
            time.sleep(0.05)
        pytest.fail("The learning does not end.")

    def rows(self, part, encoding="utf-8-sig"):
        text = (self.folder / f"{part}.csv").read_bytes().decode(encoding)
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def labels(self):
        return {row["text"]: row["label"] for part in ("train", "test") for row in self.rows(part)}

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start(spawn, tmp_path):
    def started(*flags, texts=PILE):
        pile = tmp_path / "pile.jsonl"
        pile.write_text("\n".join(json.dumps({"text": text}) for text in texts), encoding="utf-8")
        process = spawn("label", pile, "-o", tmp_path / "labels", *flags, env={"LOKY_MAX_CPU_COUNT": "1"})
        return Client(process, tmp_path / "labels")

    return started


def test_from_nothing_to_a_checked_model(start, cli, tmp_path):
    copies = [f"{text}呀！" for text in PILE]
    client = start(texts=[*PILE, *copies])
    assert urlsplit(client.address).hostname == "127.0.0.1"
    for path, body in (("", None), ("next", None), ("progress", None), ("answer", {"id": "1", "labels": []})):
        assert client.request(path, body, token="")[0] == client.request(path, body, token="错")[0] == 403
    first = client("next")
    assert first == client("next") != client("next", tab="other")
    assert first["guess"] is client("progress")["accuracy"] is None
    for body in ({"id": "none", "labels": ["a"]}, {"id": first["id"], "labels": ["a|b"]}):
        assert client.request("answer", body)[0] == 400
    assert client.request("answer", {"id": first["id"], "labels": "物流"})[0] == client.request("answer", [1])[0] == 422
    assert client.labels() == {}

    items = client.label(40)
    tests = [item for item in items if item["part"] == "test"]
    assert 9 <= len(tests) <= 11 and not any(item["guess"] or item["marks"] for item in tests)
    assert len({item["text"].rstrip("！呀") for item in items}) == 40
    assert [(row["id"], row["text"]) for row in client.rows("test")] == [(each["id"], each["text"]) for each in tests]

    # A later answer replaces an earlier one. With one wrong test of n, Wilson's ends solve (p' - p)² n = z² p (1 - p).
    client("answer", {"id": tests[0]["id"], "labels": ["其他"]})
    progress, count = client.settled("ready"), len(tests)
    assert (progress["train"], progress["test"], progress["accuracy"]) == (40 - count, count, (count - 1) / count)
    for end in (progress["low"], progress["high"]):
        assert (progress["accuracy"] - end) ** 2 * count == pytest.approx(1.6448536**2 * end * (1 - end))
    assert progress["low"] < progress["accuracy"] < progress["high"]
    assert [point["labels"] for point in progress["curve"]][-2:] in ([20, 40 - count], [30, 40 - count])
    assert {"name": "其他", "train": 0, "test": 1} in progress["classes"]

    model = textfs.load(client.folder / "model.textfs")
    assert model.labels == sorted(TOPICS) and model.describe()["model_labelled"]
    tested = [text for item in tests for text in (item["text"].rstrip("！呀"), item["text"].rstrip("！呀") + "呀！")]
    unseen = set(textfs.train(tested, ["a", "b"] * count, selector="none", jobs=1).fingerprints)
    assert len(unseen) == 2 * count and unseen.isdisjoint(model.fingerprints)
    assert not client("search", word=tests[1]["text"].rstrip("！呀"))["items"]

    item = next(each for each in client("search", word="快递")["items"] if not each["labels"])
    assert (item["part"], item["guess"]) == ("train", "物流")
    assert {item["text"][slice(*mark)] for mark in item["marks"]} & set(TOPICS["物流"].split())
    assert len(client.labels()) == 40  # no guess was saved

    assert not client("review")["items"]
    client("answer", {"id": item["id"], "labels": ["退款"]})
    doubted = client("review")["items"][0]
    assert (doubted["id"], doubted["labels"], doubted["guess"]) == (item["id"], ["退款"], "物流")
    client("answer", {"id": item["id"], "labels": ["退款"]})
    assert item["id"] not in [each["id"] for each in client("review")["items"]]

    client.label(99)
    assert client.request("next") == (204, None)
    if os.name == "posix":
        client.process.send_signal(signal.SIGINT)
        assert "Traceback" not in client.process.communicate(timeout=60)[1]
        assert textfs.load(client.folder / "model.textfs").describe()["documents"] == len(client.rows("train"))
    trained = cli("train", client.folder, "-o", tmp_path / "m.textfs", "--selector", "none", "--jobs", 1, "--json")
    assert trained.json()["documents"] == len(client.rows("train")) and trained.json()["test"]


def test_a_kill_and_an_edit_lose_nothing(start, tmp_path):
    (rules := tmp_path / "rules.csv").write_text("term,label\n快递,物流\n退货,退款\n宽带,网洛\n", encoding="utf-8")
    words = [(word, label) for label, own in TOPICS.items() for word in own.split()]
    lines = [" ".join([word, *(str(int(label == each)) for each in TOPICS)]) for word, label in words]
    (vectors := tmp_path / "vectors.txt").write_text("\n".join([f"{len(lines)} 3", *lines]), encoding="utf-8")
    flags, texts = ("--rules", rules, "--classes", "其他,网洛", "--vectors", vectors), [*PILE, ODD]
    client = start(*flags, texts=texts)
    assert client("search", word="驿站，运单，仓库")["items"][0]["guess"] == "物流"
    skipped, (odd,) = client("next"), client("search", word="<IMG")["items"]
    client("answer", {"id": odd["id"], "labels": ["其他"]})
    client("skip", {"id": odd["id"]})  # in a tab that had not seen the answer
    client("answer", {"id": skipped["id"], "labels": []})
    client("rename", {"old": "网洛", "new": "网络"})
    client.label(12)
    client.kill()
    before, rows = client.labels(), client.rows("train")
    assert len(before) == 13 and before[f"'{ODD}"] == "其他"

    # As Excel saves it in some countries, with a correction, a new row and a column of the user's own.
    rows[1] |= {"label": "其他", "note": "问过主管"}
    with (client.folder / "train.csv").open("w", encoding="gb18030", newline="") as file:
        writer = csv.DictWriter(file, ["id", "text", "label", "note"], delimiter=";")
        writer.writeheader()
        writer.writerows([*rows, {"text": "光纤断了", "label": "网络"}])
    client = start(*flags, texts=texts[::-1])  # every id now belongs to another text
    assert [each["name"] for each in client("progress")["classes"]] == ["其他", "网络", "物流", "退款"]
    later = {item["text"] for item in client.label(99)}
    assert later == PILE.keys() - before.keys() - {skipped["text"]}
    edits = {rows[1]["text"]: "其他", "光纤断了": "网络"}
    assert client.labels() == before | edits | {text: PILE[text] for text in later}
    assert client.rows("train")[1]["note"] == "问过主管"

    client("rename", {"old": "其他", "new": "退款"})
    assert client.labels()[f"'{ODD}"] == "退款"
    client.settled("ready")
    model = textfs.load(client.folder / "model.textfs")
    assert model.labels == sorted(TOPICS) and model.describe()["vectors"]

    with (client.folder / "train.csv").open("a", encoding="utf-8") as file:
        file.write("mine,网线坏了,网络,\n")
    status, reply = client.request("answer", {"id": rows[1]["id"], "labels": ["物流"]})
    assert status == 500 and "Another program" in reply["detail"] and "网线坏了" in client.labels()


def test_a_live_model_gets_corrections_and_label_sets(start, tmp_path):
    known = {text: label for text, label in list(PILE.items())[::3] if label != "网络"}
    textfs.train(list(known.items()), selector="none", jobs=1, output=(live := tmp_path / "live.textfs"))
    client = start("--model", live)
    first = client("next")
    assert first["guess"] == textfs.load(live).predict([first["text"]])[0]
    assert not known.keys() & {item["text"] for item in client.label(24)}
    progress = client.settled()
    tests = [row["label"] != "网络" for row in client.rows("test")]
    assert progress["start"]["accuracy"] == sum(tests) / len(tests) < progress["accuracy"]
    assert {item["guess"] for item in client("search", word="基站")["items"]} == {"网络"}

    client("rename", {"old": "物流", "new": "配送"})
    assert {item["guess"] for item in client("search", word="驿站")["items"]} <= {"配送", None}
    for item in client("search", word="押金")["items"]:
        client("answer", {"id": item["id"], "labels": ["退款", "紧急"]})
    assert client.settled("ready")["several"] and "退款|紧急" in client.labels().values()
    (answer,) = textfs.load(client.folder / "model.textfs").predict(["押金，退货"])
    assert set(answer) == {"退款", "紧急"}


def test_what_would_be_lost_is_refused(cli, tmp_path):
    (pile := tmp_path / "pile.txt").write_text("\n".join(PILE), encoding="utf-8")
    (folder := tmp_path / "labels").mkdir()
    textfs.train(list(PILE.items()), selector="none", jobs=1, output=(model := folder / "model.textfs"))
    assert "write over" in cli("label", pile, "-o", folder).error()
    assert "destroy an input" in cli("label", pile, "-o", folder, "--model", model).error(2)
    for table, words in (("review,stars\n好,5\n", "columns id"), ("id,text,label\n1,好,a,extra\n", "lose a cell")):
        (folder / "train.csv").write_text(table, encoding="utf-8")
        assert words in cli("label", pile, "-o", folder).error()
        assert (folder / "train.csv").read_text(encoding="utf-8") == table
    assert "Cannot write" in cli("label", pile, "-o", pile).error()
    pile.write_text("\n", encoding="utf-8")
    assert "no texts" in cli("label", pile, "-o", tmp_path / "new").error()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_by_keyboard_alone(start):
    playwright = pytest.importorskip("playwright.sync_api")
    expect, client = playwright.expect, start(texts=[*PILE, ODD])

    def press(page, *keys):
        for key in keys:
            if re.fullmatch("[ -~]+", key):
                page.keyboard.press(key)
            else:
                page.keyboard.insert_text(key)
            expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=30_000)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page.text_content("#text")

    with playwright.sync_playwright() as started:
        browser = started.chromium.launch(executable_path=shutil.which("chromium"))
        page, phone = pages = [
            browser.new_page(viewport={"width": width, "height": 700}, locale=locale)
            for width, locale in ((1280, "en-GB"), (360, "zh-CN"))
        ]
        failures = []
        for each in pages:
            each.on("pageerror", lambda error: failures.append(error))
            each.on("request", lambda sent: sent.url.startswith(client.address[:22]) or failures.append(sent.url))
        page.goto(client.address)
        first = press(page, "Enter")
        assert client.labels() == {}
        assert press(page, "+", "物流", "Enter") != first and client.labels() == {first: "物流"}
        assert press(page, "ArrowLeft") == first and client.labels() == {}
        assert press(page, "ArrowRight") != first and press(page, "Backspace") == first
        for name in ("退款", "网络"):
            press(page, "+", name, "Enter", "ArrowLeft")
        for _ in range(24):
            press(page, str(1 + list(TOPICS).index(PILE.get(press(page), "物流"))))
        assert len(client.labels()) == 24 and all(
            PILE.get(text, "物流") == own for text, own in client.labels().items()
        )
        client.settled("ready")
        expect(page.locator("#interval")).to_contain_text("on 6 test texts")
        expect(page.locator("#curve circle")).to_have_count(2)
        expect(page.locator("#counts tr").first).to_have_text("All texts186")

        text = press(page, "/", "信号", "Enter")
        assert "信号" in text and page.locator("#text mark").count() and text not in client.labels()
        press(page, "Enter")
        assert client.labels()[text] == "网络"
        press(page, "ArrowLeft", "2", "Escape")
        assert press(page, "?") == text and page.inner_text("#about") == "Your answer: 退款 · Guess: 网络"
        press(page, "3", "Escape")
        assert client.labels()[text] == "网络"
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "=", "Tab", "退款", "Enter")
        expect(page.locator("#classes button")).to_have_text(["1退款", "2网络"])
        assert set(client.labels().values()) == {"退款", "网络"}

        for number in range(98):
            client("add", {"name": f"<b>一个相当长的类别名称之{number}号"})
        phone.goto(client.address)
        text = press(phone, "Escape")
        assert text != press(page) and phone.inner_text("#skip").endswith("跳过")
        assert phone.locator("#classes button").count() == 100
        press(phone, "*", "1", "+", "之97", "Enter", "Enter")
        assert client.labels()[text] == "退款|<b>一个相当长的类别名称之97号"
        assert press(phone, "/", "😀", "Enter") == ODD and not phone.locator("img, b").count()

        client.kill()
        text = press(page)
        assert press(page, "*", "1", "Enter") == text and "not saved" in page.inner_text("#note")
        assert not failures
