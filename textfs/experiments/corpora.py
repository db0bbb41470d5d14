"""Reading the corpora of an experiment."""

from collections.abc import Callable, Iterable
from pathlib import Path

from textfs.corpus import Corpus
from textfs.corpus.checks import check_labels
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.boilerplate import with_boilerplate
from textfs.text.counting import CountedCorpus, count_corpus
from textfs.text.summary import ReadSummary

ReadListener = Callable[[Path, ReadSummary], None]


def count_corpora(
    sources: Iterable[Corpus],
    text: TextSettings | None,
    workers: Workers,
    on_read: ReadListener | None = None,
    *,
    is_learned: bool = False,
) -> list[CountedCorpus]:
    """Unless `text` is a model's, and so `is_learned`, its repeated lines are those of the first corpus."""
    text, sources = text or TextSettings(), list(sources)
    if not is_learned:
        text = with_boilerplate(text, sources[0], workers, sources[0].settings.encoding)
    corpora: list[CountedCorpus] = []
    for source in sources:
        counted, summary = count_corpus(source, text, workers)
        if not corpora and not is_learned:
            check_labels(source)
        corpora.append(counted)
        if on_read is not None:
            on_read(source.path, summary)
    workers.release()  # the segmenter's dictionaries are of no more use
    return corpora
