# SHIM: callers of `opened` should use Source(path); tests/cli/test_unreadable.py should patch textfs.corpus.source
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from textfs.corpus import source
from textfs.corpus.source import readable_name as readable_name
from textfs.corpus.source import reading as reading
from textfs.corpus.source import require_present as require_present


class _Opened(source.Source):  # SHIM: in place of read(limit), call source.content(is_text=False)
    def read(self, limit: int) -> bytes:
        return self.content(is_text=False)


def opened(path: Path) -> Any:  # SHIM: use Source(path), with no `with`
    return nullcontext(_Opened(path))


vars(source)["opened"] = opened
sys.modules[__name__] = source
