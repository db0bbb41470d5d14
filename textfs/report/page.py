"""Fill a template and write the page."""

from pathlib import Path
from typing import Any

from textfs import __version__
from textfs.errors import SettingsError, import_extra
from textfs.runtime.display import safe
from textfs.runtime.files import check_writable, replacing


def check_report(path: str | Path) -> None:
    """Refuse a missing extra or a hopeless destination before long work starts."""
    if (suffix := Path(path).suffix.lower())[1:].isalpha() and suffix not in (".html", ".htm"):
        raise SettingsError(f"A report is an HTML page, and {path} promises another format: end the name in .html.")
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
    return safe(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
