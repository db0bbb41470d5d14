"""Explanations, negation and rules, measured: `explaining.py CORPORA`. The words of praise are model-written."""

import argparse
import random
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from harness import main, show
from scoreboard import parts

import textfs
from textfs.corpus import open_corpus
from textfs.model.prediction import Word
from textfs.model.rules import KINDS, NEVER, Rule

PRAISE = """好 好吃 方便 热情 干净 舒服 满意 喜欢 新鲜 便宜 实惠 划算 漂亮 安静 整洁 周到 及时 准时 专业 耐心
礼貌 友好 舒适 宽敞 推荐 值得 给力 靠谱 正宗 地道 美味 可口 好喝 好看 好用 贴心 卫生 快 香 开心""".split()  # noqa: SIM905
NEGATIONS = "不", "不太", "不."


@cache
def _trained(train: Path) -> textfs.Model:
    return textfs.train(train, jobs=1)


def model_and_texts(name: str, options: argparse.Namespace) -> tuple[textfs.Model, list[str]]:
    train, test = parts(name, options)
    return _trained(train), [str(document.content) for document in open_corpus(test)]


def without(text: str, words: list[Word]) -> str:
    gone = {place for word in words for place in range(word.start, word.end)}
    return "".join(character for place, character in enumerate(text) if place not in gone)


def deletion(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[Any]]:
        for name in ("titles", "waimai"):
            (model, texts), rng = model_and_texts(name, options), random.Random(0)
            cases = [
                each for each in zip(texts, model.classify(texts, explain=True), strict=True) if len(each[1].words) > 3
            ]
            shares = []
            for pick in (lambda words: words[:3], lambda words: rng.sample(words, 3)):  # noqa: B023
                after = model.predict([without(text, pick(list(answer.words))) for text, answer in cases])
                shares.append(sum(new != old.label for new, (_, old) in zip(after, cases, strict=True)) / len(cases))
            yield [name, f"{len(cases):,}", *(f"{share:.1%}" for share in shares), f"{shares[0] / shares[1]:.1f}"]

    show("Answers changed by deleting three words", ["corpus", "texts", "the best", "at random", "ratio"], rows())


def negation(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[Any]]:
        for name in ("chnsenti", "waimai"):
            model = model_and_texts(name, options)[0]
            positive = [word for word, label in zip(PRAISE, model.predict(PRAISE), strict=True) if label == "1"]
            turned = [model.predict([start + word for word in positive]).count("0") for start in NEGATIONS]
            yield [name, len(positive), *turned]

    show(f"Of {len(PRAISE)} words of praise, those that turn negative", ["corpus", "positive", *NEGATIONS], rows())


def rule_cost(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[Any]]:
        for name in ("titles", "waimai", "chnsenti"):
            (model, texts), rng = model_and_texts(name, options), random.Random(0)
            words = rng.sample(model.familiarity.words[:5000], 1000)
            kinds, (barred, *others) = rng.choices(KINDS, k=len(words)), model.labels  # so that none contradict
            labels = [barred if kind == NEVER else rng.choice(others) for kind in kinds]
            ruled = model.with_rules([Rule(*each, 1.0) for each in zip(words, labels, kinds, strict=True)])
            seconds: list[list[float]] = [[], []]
            for _ in range(25):
                for own, each in zip(seconds, (model, ruled), strict=True):
                    started = time.process_time()
                    answers = each.classify(texts)
                    own.append(time.process_time() - started)
            decided = sum(answer.rule is not None for answer in answers) / len(texts)
            yield [name, f"{len(texts):,}", f"{decided:.0%}", f"{min(seconds[1]) / min(seconds[0]) - 1:.0%}"]

    show(
        "1,000 rules on words drawn from the 5,000 commonest",
        ["corpus", "texts", "decided by a rule", "more CPU time"],
        rows(),
    )


if __name__ == "__main__":
    main(__doc__, {"deletion": deletion, "negation": negation, "rules": rule_cost})
