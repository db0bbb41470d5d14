"""Learn a corpus's repeated header and footer lines, and find the terms that lean on them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textfs.corpus import Document
from textfs.runtime.progress import stage
from textfs.runtime.workers import Workers
from textfs.settings import TextSettings
from textfs.text.analyzer import analyzer_for, spelling
from textfs.text.batches import Batch, batched, decoded
from textfs.text.cleaning import cleaned
from textfs.text.identifiers import IDENTIFIER
from textfs.text.normalizing import digest, normalize
from textfs.text.repeated_lines import LineTally, line_shapes, without_lines


def _shapes(batch: Batch, settings: TextSettings, encoding: str | None) -> list[tuple[int, list[str]]]:
    texts = (cleaned(decoded(document, encoding)[0], settings) for document in batch.documents)
    return [(digest("".join(text.split()).encode(errors="replace")), line_shapes(text)) for text in texts]


def with_boilerplate(
    settings: TextSettings, documents: Iterable[Document], workers: Workers, encoding: str | None
) -> TextSettings:
    """The settings with the repeated lines of these documents, if they ask for that."""
    if "boilerplate" not in settings.strip:
        return settings
    tally, seen = LineTally(), set()
    with stage("Finding repeated lines") as progress:
        for found in workers.map(_shapes, batched(documents), replace(settings, boilerplate=()), encoding):
            for text, shapes in found:
                if text not in seen:  # copies of a document do not make its lines boilerplate
                    seen.add(text)
                    tally.add(shapes, "")
            progress.advance(len(found))
    # The model stores these lines, so one with an address stays in the text, where the address gives no term.
    lines = (each.line for each in tally.repeated() if not IDENTIFIER.search(normalize(each.line)))
    return replace(settings, boilerplate=tuple(sorted(lines)))


def leaning_terms(terms: Iterable[str], texts: Sequence[str], settings: TextSettings) -> set[str]:
    """Those of `terms` that, in most of the texts that hold them, stand only in repeated lines."""
    texts, tally = list({cleaned(text, settings) for text in texts}), LineTally()
    for text in texts:
        tally.add(line_shapes(text), "")
    if not (shapes := tuple(line.line for line in tally.repeated())):
        return set()
    spelled = analyzer_for(settings).spelled
    pairs = []
    for text in texts:
        body = without_lines(text, shapes)
        dropped = "\n".join(set(text.splitlines()) - set(body.splitlines()))
        pairs.append([spelled(part).replace(" ", "") for part in (dropped, body)])

    def leans(text: str) -> bool:
        outside = sum(text in lines and text not in body for lines, body in pairs)
        return outside > 1 and outside > sum(text in body for _, body in pairs)

    return {term for term in terms if leans(spelling(term))}
