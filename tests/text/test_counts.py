from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textfs.corpus import Document
from textfs.errors import LimitError
from textfs.runtime.workers import Workers
from textfs.settings import RunSettings, TextSettings
from textfs.text.analyzer import analyzer_for
from textfs.text.batches import batched, count_batch
from textfs.text.counter import count_terms
from textfs.text.counts import count_documents
from textfs.text.terms import are_words, is_word

BOTH = TextSettings(features="both", stopwords=("的",))


def count(documents, settings=BOTH, encoding=None, cache=True):
    with Workers(RunSettings(jobs=1, cache=cache)) as workers:
        return count_documents(documents, settings, workers, encoding)


def contents(corpus, summary=None):
    arrays = corpus.terms, corpus.counts.data, corpus.counts.indices, corpus.counts.indptr, corpus.fingerprints
    return [array.tolist() for array in (*arrays, corpus.exact_digests, corpus.ids, corpus.labels)], summary


@pytest.fixture
def documents(sample_texts, small_batches):
    texts = [*(text.encode() for text in sample_texts["test"][0]), b"", "球队比赛的结果".encode("gbk")[:-1], "文本"]
    return [Document(str(number), text, "甲乙"[number % 2]) for number, text in enumerate(texts)]


@pytest.fixture
def counted_batches(monkeypatch, tmp_path):
    """The batches that were counted and not found in the cache, which starts empty."""
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path))
    batches = []
    monkeypatch.setattr(
        "textfs.text.counts.count_batch", lambda batch, *rest: batches.append(batch) or count_batch(batch, *rest)
    )
    return batches


def test_each_row_holds_the_terms_of_its_document(documents, sample_texts):
    corpus, summary = count(documents, cache=False)
    assert corpus.terms.tolist() == sorted(corpus.terms)
    for row, text in zip(corpus.counts.toarray(), sample_texts["test"][0], strict=False):
        assert dict(zip(corpus.terms[row > 0], row[row > 0], strict=True)) == analyzer_for(BOTH).terms(text)
    assert (summary.empty, summary.damaged) == ([documents[-3].id], [documents[-2].id])


def test_counts_can_be_laid_over_other_terms():
    corpus, _ = count([Document("1", "猫 鱼 鱼"), Document("2", "狗")], TextSettings())
    assert corpus.over_terms(["鱼", "肉", "猫"]).toarray().tolist() == [[2, 0, 1], [0, 0, 0]]


def test_learnable_rows_drop_empty_documents_and_copies_within_a_class():
    rows = [("球队赢了", "甲"), ("球队，赢了！", "甲"), ("球队赢了", "乙"), ("。", "甲"), ("股票", "乙")]
    corpus, _ = count([Document("", *row) for row in rows])
    assert sorted(corpus.learnable_rows()) in ([0, 2, 4], [1, 2, 4])
    assert sorted(corpus.learnable_rows(keep_duplicates=True)) == [0, 1, 2, 4]


def test_copies_of_a_long_document_are_cut_once_and_keep_their_rows(counted_batches):
    damaged, whole = ("球队比赛的结果，" * 200).encode("gbk")[:-1], "银行的利率，" * 200
    contents_in_order = [damaged, "短文", whole, damaged, "短文", whole.encode(), whole]
    documents = [Document(str(number), content, "甲乙"[number % 2]) for number, content in enumerate(contents_in_order)]
    corpus, summary = count(documents)
    assert [each.id for batch in counted_batches for each in batch.documents] == list("01245")
    assert summary.damaged == ["0", "3"]
    for row, document in enumerate(documents):
        alone, _ = count([document])
        assert (corpus.over_terms(alone.terms)[[row]] != alone.counts).nnz == 0
        assert corpus.counts[[row]].sum() == alone.counts.sum()
        for name in "ids", "labels", "fingerprints", "exact_digests", "sketches":
            assert np.array_equal(getattr(corpus, name)[[row]], getattr(alone, name))


def test_an_oversized_text_is_refused(monkeypatch):
    monkeypatch.setattr("textfs.text.batches.MAX_DOCUMENT_BYTES", 10)
    with pytest.raises(LimitError, match="long one"):
        count([Document("long one", "字" * 11)])


def test_a_warm_cache_gives_the_same_without_counting(documents, counted_batches):
    cold = contents(*count(documents))
    assert len(counted_batches) > 3
    counted_batches.clear()
    assert contents(*count(documents)) == cold
    assert not counted_batches


def test_a_batch_without_terms_is_cached_too(counted_batches):
    documents = [Document("1", "，", "甲")]
    assert contents(*count(documents)) == contents(*count(documents))
    assert len(counted_batches) == 1


def test_an_edit_is_counted_again_and_spares_other_batches(documents, counted_batches):
    count(documents)
    counted_batches.clear()
    documents[-1] = Document("new", "茶壶", "甲")
    assert contents(*count(documents)) == contents(*count(documents, cache=False))
    assert len(counted_batches) == 1 + len(list(batched(documents)))


def test_cached_counts_do_not_carry_old_names_or_labels(counted_batches):
    count([Document("old", "球队", "甲")])
    corpus, _ = count([Document("new", "球队", "乙")])
    assert (corpus.ids.tolist(), corpus.labels.tolist(), len(counted_batches)) == (["new"], ["乙"], 1)


@pytest.mark.parametrize(
    "change",
    [
        {"settings": TextSettings(stopwords=("球队",))},
        {"settings": TextSettings(features="chars")},
        {"settings": TextSettings(drop_lines="球")},
        {"settings": TextSettings(segmenter="whitespace")},
        {"settings": TextSettings(), "encoding": "gbk"},
    ],
)
def test_other_settings_miss_the_cache(counted_batches, change):
    documents = [Document("1", "球队比赛".encode(), "甲")]
    assert not np.array_equal(count(documents, TextSettings())[0].terms, count(documents, **change)[0].terms)


def test_damaged_entries_are_counted_again(documents, counted_batches, tmp_path):
    cold = contents(*count(documents))
    batches = len(counted_batches)
    for entry in tmp_path.rglob("*.textfs-cache"):
        entry.write_bytes(entry.read_bytes()[:-30])
    assert contents(*count(documents)) == cold
    assert len(counted_batches) == 2 * batches


def test_no_cache_neither_writes_nor_reads(cli, sample, counted_batches, tmp_path):
    command = ["train", sample / "test", "-o", tmp_path / "m", "--selector", "ig"]
    assert cli(*command, "--no-cache").status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    for options, counted in ([], 2), ([], 2), (["--no-cache"], 3):
        cli(*command, *options)
        assert len(counted_batches) == counted


PIECES = [*"不好的囧𠮷 \r\n\0\u3000，。a1.", "没有", "房间", "中国", "of the", "www.a.org", "a股", "北京"]
STEERED = {"banned_terms": ("中国", "好"), "forced_terms": ("的 房间", "of the", "房间不", "囧", "CHAR:房间")}


@pytest.mark.parametrize(
    "settings",
    [
        TextSettings(),
        BOTH,
        TextSettings(features="chars"),
        TextSettings(segmenter="whitespace"),
        TextSettings(user_words=(("北京", 0), ("of the", None))),
        TextSettings(**STEERED),
        TextSettings(features="words", **STEERED),
    ],
)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1, max_size=4), st.booleans())
def test_a_batch_counts_as_each_text_alone_does(settings, texts, is_long):
    analyzer = analyzer_for(settings)
    texts[0] *= 1 + 60 * is_long  # too long for every phrase
    packed, indptr, indices, counts = count_terms(list(map(analyzer.body, texts)), analyzer)
    terms = packed.strings()
    for text, (start, stop) in zip(texts, pairwise(indptr), strict=True):
        assert {terms[indices[place]]: counts[place] for place in range(start, stop)} == analyzer.terms(text)
    assert len(set(terms)) == len(terms) == len(set(indices))
    assert are_words(packed).tolist() == list(map(is_word, terms))


def test_a_huge_text_is_counted_in_passages_with_the_same_result(sample_texts, monkeypatch):
    monkeypatch.setattr("textfs.text.counter.PASSAGE_CHARACTERS", 1500)
    analyzer, text = analyzer_for(TextSettings()), "\n".join(sample_texts["test"][0] * 3)
    counted = count_terms([analyzer.body(text)], analyzer)
    assert len(text) > 13_500
    assert dict(zip(counted.terms.take(counted.indices).strings(), counted.data, strict=True)) == analyzer.terms(text)
