"""The three files of `textfs export`. docs/export.md describes each key of `model.json`."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import numpy as np

from textfs.errors import ModelError, OutputError
from textfs.model.blocks import LinearScorer, negated_parts
from textfs.model.familiarity import Ceiling, Familiarity
from textfs.model.model import Model
from textfs.runtime.files import replacing, writing
from textfs.text.analyzer import DEGREES, DENIALS, DENYING_INITIALS, MOST_DEGREES, NEGATORS, Analyzer
from textfs.text.cleaning import IDENTIFIER, field_names
from textfs.text.normalization import AMBIGUOUS, EMOJI, normalize
from textfs.text.segmentation import taught_rjieba
from textfs.text.terms import SOUGHT_PREFIX, spelling

VERSION = 2
PACKAGES = {"@node-rs/jieba": "2.0.3", "parse5": "8.1.1"}  # exact, since a new segmenter can cut a text differently

_NAME = "textfs-model"
_RUNTIME = Path(__file__).with_name("textfs.mjs")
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
    "米\u200b饭\xad不\ufeff错👍🏻，不😡，❤\ufe0f😂😂 a☀b",
    "米 饭 夹 生 ， 餐 厅 不 肯 退 菜   ok 显 著 𠮷",
    "包裹/n 没/d 到/v  5/m new/eng york_eng ，/x\n不#ad 满意#vv",
    "回复@小王:看 https://example.org/a?b=1这个 //@a_b-c",
    "<p>很<b>好</b>&amp;快</p><script>坏</script><div hidden>藏</div><!-- 注 -->1 < 2",
    "【作者】张三\n第 12 页\n\n来源：新华社\n正文在这里，比其余各行都要长一些。",
    "服务不错，价格不太便宜。" * 45,
)

_WORD = r"[\p{L}\p{N}_]"
_CATEGORIES = {"DIGIT": r"\p{Nd}", "SPACE": r"[\p{White_Space}\x1c-\x1f]", "WORD": _WORD}
_EDGE = f"(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD})"
# A line holds no line end, so there is one kind of start and one kind of end.
_PLACES = {"BEGINNING": "^", "END": "$", "BOUNDARY": f"(?:{_EDGE})", "NON_BOUNDARY": f"(?!{_EDGE})"}
_FLAG = "a flag such as (?i)"
_REFUSED = {
    "SUBPATTERN": _FLAG,
    "GROUPREF": "a backreference",
    "GROUPREF_EXISTS": "a conditional group",
    "ATOMIC_GROUP": "an atomic group",
    "POSSESSIVE_REPEAT": "a possessive repeat",
}


def export(model: Model, folder: Path) -> None:
    """Nothing is written for a model that is refused."""
    needed = {name: version for name, version in PACKAGES.items() if name != "parse5" or "html" in model.text.strip}
    package = {"name": _NAME, "private": True, "type": "module", "exports": "./textfs.mjs", "dependencies": needed}
    data = json.dumps(_contents(model), ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    mark = folder / "package.json"
    files = {
        mark: f"{json.dumps(package, indent=2)}\n".encode(),  # first, since it marks the folder as ours
        folder / _RUNTIME.name: _RUNTIME.read_bytes(),
        folder / "model.json": f"{data}\n".encode(errors="backslashreplace"),
    }
    with writing(folder):
        taken = next(filter(Path.exists, files), None)
        if taken and not (mark.is_file() and f'"{_NAME}"'.encode() in mark.read_bytes()):
            raise OutputError(f"{folder} has a {taken.name} that textfs did not write: export to a folder of its own.")
        if folder.is_file():
            raise OutputError(f"Cannot write into {folder}: it is a file. Give the name of a folder.")
        folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with replacing(path) as file:
            file.write(content)


def _contents(model: Model) -> dict[str, Any]:
    scorer, borrowed, calibration = model.scorer, model.borrowed, asdict(model.calibration)
    if not isinstance(scorer, LinearScorer):
        raise ModelError("A model of --classifier knn cannot be exported: train again with another classifier.")
    for name in calibration.keys() & {"offsets", "thresholds"}:
        calibration[name] = np.broadcast_to(calibration[name], len(model.labels)).tolist()
    frequencies = model.bags[0].frequencies.items()
    return {
        "format": "textfs-export",
        "version": VERSION,
        "labels": model.labels,
        "multi_label": model.head.gives_sets,
        "text": _text(model.analyzer),
        "terms": model.terms,
        "idf": _numbers(model.idf),
        "weights": _numbers(scorer.weights),
        "bias": _numbers(scorer.bias),
        "borrowed": borrowed
        and {
            "words": borrowed.words,
            "idf": _numbers(borrowed.rarity),
            "rows": borrowed.word_rows.tolist(),
            "weights": _numbers(borrowed.shared_weights),
        },
        "negation": {
            "strength": model.negation,
            "documents": {term: count for term, count in frequencies if model.negation and negated_parts(term)},
        },
        "rules": [rule._asdict() for rule in model.user_rules],
        "calibration": calibration,
        "familiarity": _familiarity(model.familiarity, bool(model.policy.min_familiarity)),
        "policy": _policy(model),
        "shares": _numbers(model.head.shares),
        "fixtures": cases(model, _fixture_texts(model)),
    }


def _numbers(array: np.ndarray) -> list[Any]:
    """With no more digits than their type holds, which halves the file."""
    return array.astype(str).astype(float).tolist()


def _text(analyzer: Analyzer) -> dict[str, Any]:
    """Plain lists and switches, so that a port needs nothing of their history."""
    settings, segmenter = analyzer.settings, analyzer.segmenter
    if settings.simplify and "opencc_phrases" in settings.legacy:
        raise ModelError("An earlier release's --simplify cannot be exported: train the model again.")
    if "html" in settings.strip and "hidden_html" in settings.legacy:
        raise ModelError("An earlier release's --strip html cannot be exported: train the model again.")
    # The JavaScript segmenter cannot work out a missing frequency.
    frequencies = taught_rjieba(segmenter.taught_words)[1].items()
    return {
        "strip": settings.strip,
        "drop_lines": settings.drop_lines and javascript_pattern(settings.drop_lines),
        "boilerplate": settings.boilerplate,
        "field_names": sorted(field_names(settings.boilerplate)),
        "character_pairs": settings.character_pairs if settings.simplify else "",
        "ambiguous_characters": AMBIGUOUS if settings.simplify else {},
        "removes_artifacts": analyzer.removes_artifacts,
        "emoji": EMOJI if analyzer.takes_emoji else "",
        "mends_negations": analyzer.mends_negations,
        "identifier": IDENTIFIER.pattern if analyzer.hides_identifiers else None,
        "segmenter": settings.segmenter,
        # No cut holds a space, and one would break the dictionary's line.
        "dictionary": {word: frequency for word, frequency in frequencies if word.split() == [word]},
        "whole_words": sorted(segmenter.whole_words),
        "split_words": sorted(segmenter.split_words),
        "features": settings.features,
        "stopwords": sorted(analyzer.stopwords),
        "any_token_is_a_word": analyzer.takes_any_token,
        "user_words": sorted(analyzer.own_words),
        "negators": sorted(NEGATORS),
        "denials": {
            "words": sorted(DENIALS) if analyzer.hides_negated else [],
            "degrees": sorted(DEGREES),
            "most_degrees": MOST_DEGREES,
            "initials": list(DENYING_INITIALS) if analyzer.hides_negated else [],
        },
        "forced_terms": settings.forced_terms,
        "literal_terms": sorted(analyzer.literal_terms),
        "banned_terms": settings.banned_terms,
    }


def _familiarity(familiarity: Familiarity | None, is_in_policy: bool) -> dict[str, Any] | None:
    """Only where it can change an answer. Every word goes by its code, so a port has one way to find it."""
    if not familiarity or not (familiarity.ceiling or is_in_policy):
        return None
    return {
        "codes": b64encode(familiarity.row_codes.astype("<u8").tobytes()).decode(),
        "steps": b64encode(familiarity.steps.tobytes()).decode(),
        "usual": _numbers(familiarity.usual),
        **familiarity.lengths._asdict(),
        "ceiling": (familiarity.ceiling or Ceiling())._asdict(),
    }


def _policy(model: Model) -> dict[str, Any]:
    """As cuts, so that a port needs no held-out answers. JSON has no infinity, and no probability reaches 2."""
    policy = model.policy
    least, recalled, _ = model.cuts(policy)
    levels = [] if policy.precision else model.levels[-2::-1]
    return {
        "min_familiarity": policy.min_familiarity,
        "recalled": [{"label": label, "least": min(cut, 2)} for label, cut in recalled.items()],
        "least": np.minimum(least, 2).tolist(),
        "threshold": policy.threshold,
        "parents": [[names[place] for place in places] for names, places in levels],
        "level_separator": model.layout.level_separator,
    }


def _fixture_texts(model: Model) -> list[str]:
    """Texts that ports get wrong, and some made of this model's own terms and lists."""
    text = model.text
    lists = [bag.terms for bag in model.bags]
    lists += map(list, (text.sought_terms, dict(text.user_words), text.forced_terms, text.banned_terms))
    words = [spelling(word) for each in lists for word in _spread(each)]
    texts = [*_AWKWARD, *words, *(f"{word}，{words[0]}" for word in words), "，不".join(words * 2)]
    texts += [f"{line}\n{'，'.join(words)}" for line in _spread(text.boilerplate)]
    # A user's list can hold an identifier, and the two words of a phrase can spell one.
    return [each for each in dict.fromkeys(texts) if not IDENTIFIER.search(normalize(each))]


def _spread(items: Sequence[Any]) -> Sequence[Any]:
    return items[:: len(items) // _SOME or 1][:_SOME]


def cases(model: Model, texts: list[str]) -> list[dict[str, Any]]:
    """The terms, probabilities and answer of each text, for a port to check itself against."""
    found = []
    for text, probabilities, prediction in zip(texts, model.predict_proba(texts), model.classify(texts), strict=True):
        answer: dict[str, Any] = {"label": prediction.label, "score": prediction.score, "matched": prediction.matched}
        answer |= {name: getattr(prediction, name) for name in ("reason", "rule") if getattr(prediction, name)}
        if prediction.labels is not None:
            answer["labels"] = [each._asdict() for each in prediction.labels]
        terms = {term: count for term, count in model.analyzer.terms(text).items() if SOUGHT_PREFIX not in term}
        found.append({"text": text, "terms": terms, "probabilities": probabilities.tolist(), "answer": answer})
    return found


def javascript_pattern(pattern: str) -> str:
    r"""A `--drop-lines` pattern for JavaScript's flag `u`, where the same spelling can match other text.

    >>> print(javascript_pattern(r"^第\d+页|\."))
    (?:^第(?:\p{Nd}){1,}页|\u{2e})
    """
    parsed = _parser.parse(pattern)
    if parsed.state.flags & (re.IGNORECASE | re.ASCII):
        raise _refusal(_FLAG)
    return _sequence(parsed)


def _refusal(feature: str) -> ModelError:
    return ModelError(f"--drop-lines cannot be exported with {feature}: write the pattern without it, and train again.")


def _sequence(items: Iterable[tuple[Any, Any]]) -> str:
    return "".join(_item(kind.name, value) for kind, value in items)


def _character(point: int) -> str:
    return chr(point) if chr(point).isalnum() else rf"\u{{{point:x}}}"


def _item(kind: str, value: Any) -> str:
    match kind:
        case "LITERAL":
            return _character(value)
        case "NOT_LITERAL":
            return f"[^{_character(value)}]"
        case "ANY":
            return r"[\s\S]"
        case "RANGE":
            return f"[{_character(value[0])}-{_character(value[1])}]"
        case "CATEGORY":
            category = _CATEGORIES[value.name.rpartition("_")[2]]
            return rf"(?!{category})[\s\S]" if "NOT" in value.name else category
        case "IN":
            members = [_item(each.name, part) for each, part in value if each.name != "NEGATE"]
            if len(value) == 1:
                return members[0]
            # A lookahead is tried once, where plain alternatives that overlap would take exponential time.
            return rf"(?{'=' if len(members) == len(value) else '!'}{'|'.join(members)})[\s\S]"
        case "AT":
            return _PLACES[value.name.removeprefix("AT_").removesuffix("_STRING")]
        case "BRANCH":
            return f"(?:{'|'.join(map(_sequence, value[1]))})"
        case "SUBPATTERN" if not (value[1] | value[2]) & (re.IGNORECASE | re.ASCII):
            return _sequence(value[3])
        case "MAX_REPEAT" | "MIN_REPEAT":  # only whether a line matches counts, so a lazy repeat is like a greedy one
            return f"(?:{_sequence(value[2])}){{{value[0]},{'' if value[1] == _parser.MAXREPEAT else value[1]}}}"
        case "ASSERT" | "ASSERT_NOT":
            return f"(?{'<' if value[0] < 0 else ''}{'=' if kind == 'ASSERT' else '!'}{_sequence(value[1])})"
    raise _refusal(_REFUSED.get(kind, kind.lower()))
