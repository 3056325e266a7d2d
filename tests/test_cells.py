"""The cell tokenizer against Python's csv module, and the token kernels against NumPy."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_writers import delimited

from pgrfast._kernels.cells import (
    MAX_SPELLINGS,
    Tokenized,
    mark_tokens,
    take_spans,
    translate_tokens,
)
from pgrfast.errors import PgrfastError

CELLS = ["0", "1", "NA", "AG", "120/124", "12345678", "a long spelling", "é", "1,0", 'x"y', "a;b"]


def slow_rows(text, separator):
    rows = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=separator == " ")
    return [(line, row) for line, row in enumerate(rows) if any(row)]


def fast_rows(text, separator, lead, n_cells, trail):
    part = Tokenized(text.encode(), separator, lead, n_cells, trail)
    assert part.bad_fields is None
    assert len(set(part.spellings)) == len(part.spellings)
    cells = ["".join(next(csv.reader([s.decode()], delimiter=separator))) for s in part.spellings]
    fields = iter(part.text.decode().split("\n"))
    return [
        (
            line,
            [next(fields) for _ in range(lead)]
            + [cells[token] for token in tokens]
            + [next(fields) for _ in range(trail)],
        )
        for line, tokens in zip(part.lines, part.tokens, strict=True)
    ]


@given(
    separator=st.sampled_from(",;\t |"),
    lead=st.integers(0, 3),
    n_cells=st.sampled_from([1, 2, 21, 31, 32, 33, 64, 65, 300]),
    trail=st.integers(0, 2),
    n_spellings=st.integers(2, len(CELLS)),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    seed=st.integers(0, 1000),
)
def test_rows_equal_the_csv_modules(
    simd, separator, lead, n_cells, trail, n_spellings, ending, seed
):
    choices = CELLS[:n_spellings] + [""] * (separator != " ")
    rows = np.random.default_rng(seed).choice(choices, (9, lead + n_cells + trail)).tolist()
    text = delimited(rows, separator).replace("\n", ending)
    for cut in (text, text.rstrip("\r\n")):
        assert fast_rows(cut, separator, lead, n_cells, trail) == slow_rows(cut, separator)


def test_blanks_come_in_runs(simd):
    text = ("  a \t" + "1  2\t\t3 " * 40 + "\r\n") * 3
    assert [row for _, row in fast_rows(text, " ", 1, 120, 0)] == [["a", *"123" * 40]] * 3


@pytest.mark.parametrize(
    ("bad", "n_fields"), [("1," * 98 + "1", 99), ("1," * 100 + "1", 101), ('"1' + ",1" * 99, -1)]
)
def test_a_bad_row_is_located_and_counted(simd, bad, n_fields):
    good = "1," * 99 + "1\n"
    part = Tokenized(f"{good}\n{good}{bad}\n{good}".encode(), ",", 1, 99, 0)
    assert (part.n_lines, part.bad_fields, len(part.tokens)) == (3, n_fields, 2)


def test_the_dictionary_fills_up_to_its_limit(simd):
    def tokenize(count):
        return Tokenized(b",".join(b"%d" % k**2 for k in range(count)), ",", 0, count, 0)

    assert tokenize(MAX_SPELLINGS).tokens[0].tolist() == list(range(MAX_SPELLINGS))
    assert tokenize(MAX_SPELLINGS + 1).too_varied


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("n_tokens", [1, 5, 32, 33, 300])
@pytest.mark.parametrize("width", [1, 31, 32, 70])
def test_marking_and_translating_equal_numpy(simd, by_column, n_tokens, width):
    rng = np.random.default_rng(n_tokens)
    tokens = rng.integers(0, n_tokens, (7, width), np.uint16)
    by_marker = tokens.T if by_column else tokens
    seen = (by_marker[:, :, None] == np.arange(n_tokens)).any(1)
    np.testing.assert_array_equal(mark_tokens(tokens, by_column, n_tokens), seen)
    for n_tables in (1, 3):
        tables = rng.integers(0, 60_000, (n_tables, n_tokens), np.uint16)
        table_of = rng.integers(0, n_tables, len(by_marker), np.int32)
        codes = translate_tokens(tokens, by_column, tables, table_of)
        expected = tables[table_of[:, None], by_marker]
        np.testing.assert_array_equal(codes.T if by_column else codes, expected)


def test_a_token_outside_the_table_is_refused():
    with pytest.raises(PgrfastError, match="argument"):
        mark_tokens(np.array([[0, 3]], np.uint16), False, 3)


def test_taking_spans_equals_slicing():
    text = b"one\ntwo\n"
    for spans in ([], [(4, 8), (0, 0), (0, 4), (4, 8)]):
        starts, ends = np.array(spans, np.int64).reshape(-1, 2).T.copy()
        assert take_spans(text, starts, ends) == b"".join(text[a:b] for a, b in spans)
    with pytest.raises(PgrfastError, match="spans of the text"):
        take_spans(text, np.array([4]), np.array([9]))
