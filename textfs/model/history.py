"""What a model records of its own training, for programs and in plain words."""

import math
from typing import Any

from textfs.runtime.display import plural


def is_sound(training: dict[str, Any]) -> bool:
    """Whether a record from a file can be shown."""
    return (
        isinstance(training["settings"], dict)
        and isinstance(steps := training["convergence"], list)
        and all(map(math.isfinite, steps))
    )


def facts(training: dict[str, Any]) -> dict[str, Any]:
    """The keys that follow the others in `info --json`."""
    return {}


def headline(facts: dict[str, Any]) -> str:
    """From `Model.describe`."""
    return (
        f"{facts['terms']:,} of {facts['candidates'] or facts['terms']:,} terms by {facts['selector']}, "
        f"{facts['classifier']}, {plural(len(facts['labels']), 'class')}, {plural(facts['documents'], 'document')}."
    )
