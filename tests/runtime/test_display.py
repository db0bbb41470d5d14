import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from textfs.runtime.display import layout


@given(st.text("ab 房间，。é㐀𠮷ｶ"))
def test_wide_characters_take_two_cells(text):
    assert layout([[text]])[0] == [sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)]
