import pytest

from textfs.runtime.display import Result


class Mixed(Result):
    def records(self):
        return [
            {"id": 1, "size": 1, "tags": [1, "a"], "count": 1},
            {"id": "甲", "size": 2.5, "tags": [], "count": None},
        ]


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_a_column_of_mixed_types_becomes_text(library):
    pytest.importorskip(library)
    frame = Mixed().to_frame(library)
    assert (frame.to_dicts() if library == "polars" else frame.to_pylist()) == [
        {"id": "1", "size": 1.0, "tags": '[1, "a"]', "count": 1},
        {"id": "甲", "size": 2.5, "tags": "[]", "count": None},
    ]
