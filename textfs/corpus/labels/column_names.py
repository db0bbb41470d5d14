"""The names that people give to text and label columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

Vocabulary = Sequence[frozenset[str]]


def _tiers(*tiers: str) -> Vocabulary:
    return [frozenset(tier.split()) for tier in tiers]


# A name in a later tier counts only when no column has one from an earlier tier.
TEXT_NAMES = _tiers(
    "text texts texta content contents body sentence review comment document article message "
    "文本 内容 內容 正文 文本内容 文本內容 内文 內文 句子 评论 評論 评论内容 評論內容 评价内容 新闻内容 文章",
    "title headline abstract summary description query question 标题 標題 摘要 描述 问题 問題",
    "data.text data.content data.sentence data.review data.文本 data.内容",  # Label Studio
)
LABEL_NAMES = _tiers(
    "label labels class category 标签 標籤 标记 类别 類別 分类 分類",
    "labeldesc labelname classname categoryname cat topic tag target type sentiment intent "
    "类型 類型 种类 種類 类目 主题 主題 情感 意图 类别名称 分类名称",
    "annotations.result.value.choices completions.result.value.choices cats annotations.label",  # Label Studio, doccano
)
_ANNOTATOR = re.compile(r"annotator|labell?er|(?<!ope)rater|^coder|worker|completedby|[标標][注註记記][员員人者]")
# An unnamed first column is what pandas and R make of an index.
_ID = re.compile(r"(?:id|no|key|index|[编編序单單][号號])$|^column1$|^unnamed0$")
_OTHER_ID = re.compile(r"user|author|product|shop|label|class|categ|annotation|用户|商品")


def plain_name(name: str) -> str:
    """A header without its case, width, spacing and the star of a required field."""
    return re.sub(r"[\s_*:\ufeff\u200b-]", "", unicodedata.normalize("NFKC", name).casefold())


def matching(columns: Iterable[str], flag: str | None, vocabulary: Vocabulary) -> list[str]:
    """The columns that bear the name in `flag`, or else the best of the usual names."""
    plain = {column: plain_name(column) for column in columns if len(column) < 200}
    if flag is not None and flag in plain:
        return [flag]
    for tier in vocabulary if flag is None else [frozenset({plain_name(flag)} - {""})]:
        if found := [column for column, name in plain.items() if name in tier]:
            return found
    return []


def annotators(columns: Iterable[str]) -> tuple[str, ...]:
    return tuple(column for column in columns if "." not in column and _ANNOTATOR.search(plain_name(column)))


def ids(columns: Iterable[str]) -> tuple[str, ...]:
    """The first few columns that may identify a document."""
    return tuple(each for each in columns if _ID.search(name := plain_name(each)) and not _OTHER_ID.search(name))[:4]


def resembling(columns: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    """The columns whose names end in a first-choice one, as 答复内容 and 一级分类 do."""
    return [column for column in columns if plain_name(column).endswith(tuple(vocabulary[0]))]
