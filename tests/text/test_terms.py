import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textfs.text.terms import TERM_END, TermIndex, Terms, code_of, numbered

WORDS = st.lists(st.text("ab 房𠮷", min_size=1, max_size=4), max_size=30)


@given(WORDS)
def test_codes_are_equal_just_where_the_terms_are(words):
    terms, places = Terms.of(words).distinct()
    assert sorted(terms.strings()) == sorted(set(words))
    assert terms.take(places).strings() == words


@given(WORDS)
def test_a_term_has_one_code_however_it_was_made(words):
    table, places = Terms.listed("".join(word + TERM_END for word in words))
    phrases = [f"{first} {second}" for first, second in zip(words, reversed(words), strict=True)]
    made = Terms.chained([table.take(places), table.paired(places, places[::-1])])
    assert made.strings() == words + phrases
    assert made.codes.tolist() == [Terms.of([term]).codes[0] for term in words + phrases]


def test_codes_are_the_polynomial_that_models_store():
    words = ["房间", "", "a" * 70, "𠮷", "不 满意"]
    expected = [sum(ord(each) * 0x9E3779B97F4A7C15**power for power, each in enumerate(word)) % 2**64 for word in words]
    assert Terms.of(words).codes.tolist() == list(map(code_of, words)) == expected


def test_keys_that_share_a_slot_are_kept_apart():
    keys = np.tile(np.random.default_rng(0).integers(2**63, size=5000, dtype=np.uint64), 2)  # hundreds collide
    kept, numbers = numbered(keys)
    assert sorted(keys[kept]) == sorted(set(keys))
    assert np.array_equal(keys[kept][numbers], keys)


@given(WORDS, WORDS, WORDS)
def test_an_index_finds_what_a_dictionary_does(first, later, asked):
    first, later = list(dict.fromkeys(first)), sorted(set(later) - set(first))
    index, numbers = TermIndex(first), {word: number for number, word in enumerate(first + later)}
    assert index.add(Terms.of(later).codes).tolist() == [numbers[word] for word in later]
    assert index.find(Terms.of(asked)).tolist() == [numbers.get(word, -1) for word in asked]


@given(WORDS)
def test_terms_sort_as_strings_do(words):
    strings, places = Terms.of(words).sorted()
    assert strings.tolist() == [words[place] for place in places] == sorted(words)
