"""Texts with the terms, probabilities and answers that textfs gives them, for a port to check itself against."""

from collections.abc import Sequence
from typing import Any

from textfs.model.model import Model
from textfs.text.analyzer import analyzer_for, spelling
from textfs.text.identifiers import IDENTIFIER
from textfs.text.normalizing import normalize
from textfs.text.seeking import SOUGHT_PREFIX

_SOME = 12
_AWKWARD = (
    "",
    "？！…… 2024",
    "央行宣布降息，股市上涨，球队赢得比赛。",
    "ＷｉＦｉ信号㈱ＧＰＵ２０２４ İstanbul ΟΔΟΣ e\u0301 ﬁne",
    "不好吃，不太方便，没有谢谢，不.满*意，not good, never again",
    "不是很满意，没有那么特别方便，不是不好，不太 快，不怎么太特别非常好，没意思，不很",
    "這家餐廳的服務不太滿意，臺灣的軟體很好，乾淨，乾隆，瞭解，瞭望，看著，顯著，著名",
    "The committee will meet again on Thursday. Das Wetter ist schön. 今日はとても寒いですね。",
    "A股和B超，T恤，aa股，卡拉OK，C++与c#，AT&T",
    "iPhone4S 3.5% 20-50mm 6+1 1-2.5 a_b-c 3.14.15 www.example.org",
    "𠮷野家㐀㐁😀好\0吃\t很\u3000好\r\n不错",
    "回复@小王:看 https://example.org/a?b=1这个 //@a_b-c",
    "<p>很<b>好</b>&amp;快</p><script>坏</script><div hidden>藏</div><!-- 注 -->1 < 2",
    "【作者】张三\n第 12 页\n\n来源：新华社\n正文在这里，比其余各行都要长一些。",
    "服务不错，价格不太便宜。" * 45,
)


def fixtures(model: Model) -> list[dict[str, Any]]:
    """Texts that ports get wrong, and some made of this model's own terms and lists."""
    text, borrowed = model.text, model.borrowed.words if model.borrowed else []
    terms = list(map(spelling, _spread(model.terms)))
    lists = (
        _spread(borrowed),
        _spread(text.sought_terms),
        [word for word, _ in _spread(text.user_words)],
        list(map(spelling, _spread(text.forced_terms + text.banned_terms))),
    )
    texts = [*_AWKWARD, *terms, "，".join(terms * 2), "，".join(f"不{term}" for term in terms)]
    texts += [each for words in lists for word in words for each in (word, f"{word}，{terms[0]}")]
    texts += [f"{line}\n{'，'.join(terms)}" for line in _spread(text.boilerplate)]
    # A user's list can hold an identifier, and the two words of a phrase can spell one.
    return cases(model, [each for each in dict.fromkeys(texts) if not IDENTIFIER.search(normalize(each))])


def cases(model: Model, texts: list[str]) -> list[dict[str, Any]]:
    terms_of, found = analyzer_for(model.text).terms, []
    for text, probabilities, prediction in zip(texts, model.predict_proba(texts), model.classify(texts), strict=True):
        answer: dict[str, Any] = {"label": prediction.label, "score": prediction.score, "matched": prediction.matched}
        answer |= {name: value for name in ("reason", "rule") if (value := getattr(prediction, name))}
        if prediction.labels is not None:
            answer["labels"] = [each._asdict() for each in prediction.labels]
        terms = {term: count for term, count in terms_of(text).items() if not term.startswith(SOUGHT_PREFIX)}
        found.append({"text": text, "terms": terms, "probabilities": probabilities.tolist(), "answer": answer})
    return found


def _spread(items: Sequence[Any]) -> Sequence[Any]:
    return items[:: len(items) // _SOME or 1][:_SOME]
