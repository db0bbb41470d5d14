"""The page of `textfs audit`."""

from pathlib import Path

from textfs.experiments.audit import Audit, advise
from textfs.experiments.evaluation import texts_of
from textfs.report.pages import write_page

_MOST_ROWS = 200


def audit_report(audit: Audit, path: str | Path, title: str = "") -> None:
    """Write what to do, and then each list of findings with the openings of its texts."""
    listings = [each for each in audit.listings() if each.rows]
    texts = texts_of(audit.train.corpus, {name for each in listings for name in each.quoted[:_MOST_ROWS]})
    write_page(
        path,
        "audit.html",
        title=title,
        audit=audit,
        advice=advise(audit),
        listings=listings,
        texts=texts,
        most=_MOST_ROWS,
    )
