"""textfs audit"""

from typing import Any

from textfs.commands.arguments import check_outputs, command, title_of, write_table
from textfs.corpus import open_parts
from textfs.experiments.audit import Audit, audit_corpus, suspects
from textfs.recipe.options import Options
from textfs.report.audit import audit_report


@command
def audit(corpus: Any, labels: Any = None, **keywords: Any) -> Audit:
    """Find what is wrong with a corpus, and say what to do about it."""
    options = Options("audit", keywords)
    text = options.text_settings()
    source, test = open_parts(corpus, labels, options.read_settings(), options["test"], scored=False)
    check_outputs(options, [corpus, options["test"]])
    found = audit_corpus(source, test, text, options.run_settings(), **options.among("seed"))
    if "errors" in options:
        write_table(suspects(source, found), options["errors"])
    if "report" in options:
        audit_report(found, options["report"], title_of(corpus))
    return found
