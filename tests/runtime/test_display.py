import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from textfs.runtime.display import Table, as_text


@given(st.text("ab 房间，。é㐀𠮷ｶ"))
def test_wide_characters_take_two_cells(text):
    width = sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
    assert as_text([Table([text, "|"], [["", "|"]])]).split("\n") == [f"{text}  |", " " * width + "  |"]
