"""The reader of Arrow strings, against plain Python."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbfast import _core

# Alike at both ends and of sizes around each limit of the reader, so that only whole comparisons tell them apart.
ALIKE = st.builds(
    lambda size, middle: "x" * (size // 2) + middle + "x" * (size - size // 2),
    st.sampled_from([0, 7, 10, 11, 12, 30, 31, 32, 70]),
    st.sampled_from(["", "\0", "y", "é"]),
)
CHUNKS = st.lists(st.lists(st.none() | ALIKE | st.text(), max_size=60), min_size=1, max_size=4)


def assert_numbered(column, cells):
    codes = np.empty(len(cells), np.int32)
    values = _core.number_strings(column.__arrow_c_stream__(), codes)
    assert values == [cell for cell in dict.fromkeys(cells) if cell is not None]
    assert [[*values, None][code] for code in codes] == cells


@pytest.mark.parametrize("layout", [pa.string(), pa.large_string(), pa.string_view(), "polars"])
@given(chunks=CHUNKS, start=st.integers(0, 11))
def test_chunks_slices_and_nulls(layout, chunks, start):
    if layout == "polars":
        column = pl.concat([pl.Series(chunk, dtype=pl.String) for chunk in chunks], rechunk=False)
    else:
        column = pa.chunked_array([pa.array(chunk, layout) for chunk in chunks])
    assert_numbered(column[start:-1], [cell for chunk in chunks for cell in chunk][start:-1])


def test_more_values_than_it_keeps_at_hand():
    cells = [f"user {number % 5000}" for number in range(12_000)]
    assert_numbered(pa.chunked_array([cells]), cells)


@pytest.mark.parametrize("array", [pa.array([1]), pa.array([b"a"]), pa.array(["a"]).dictionary_encode()])
def test_other_types_are_passed_on(array):
    assert _core.number_strings(pa.chunked_array([array]).__arrow_c_stream__(), np.empty(1, np.int32)) is None
