"""Fill a template and write the page."""

import re
from pathlib import Path
from typing import Any

from textfs import __version__
from textfs.errors import import_extra
from textfs.files import check_writable, replacing

# Control characters, and the marks that would reverse the text that follows a label.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def check_report(path: str | Path) -> None:
    """Refuse a missing extra or a hopeless destination before long work starts."""
    check_writable(Path(path))
    for module in ("jinja2", "matplotlib"):
        import_extra(module, "report", "--report")


def write_page(path: str | Path, template: str, **values: Any) -> None:
    jinja2 = import_extra("jinja2", "report", "--report")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textfs.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": lambda fraction: "–" if fraction is None else f"{100 * fraction:.1f}",
        "thousands": lambda count: "–" if count is None else f"{count:,}",
        "measure": lambda value: "–" if value is None else f"{value:.3f}",
    }
    page = environment.get_template(template).render(version=__version__, **values)
    with replacing(Path(path)) as file:
        file.write(page.encode(errors="backslashreplace"))


def _visible(value: Any) -> Any:
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], value)
