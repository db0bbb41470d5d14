"""What decides a result besides its inputs."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "chardet", "jieba", "rjieba", "opencc")


@cache
def versions() -> dict[str, str]:
    """Of Python, of the libraries that are installed, and a digest of our code, which can change within a version."""
    from importlib.metadata import PackageNotFoundError, version

    sources = sorted(path.read_text(encoding="utf-8") for path in Path(__file__).parents[1].rglob("*.py"))
    found = {
        "Python": "{}.{}".format(*sys.version_info),
        "textfs": hashlib.sha256("".join(sources).encode()).hexdigest()[:12],
    }
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
