"""Numbers that a file reader left as text."""

import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbfast
from nbfast import AutoNB, GaussianNB, MixedNB

AMOUNTS, Y = np.round(np.linspace(-900, 25_000, 60), 2), np.arange(60) // 30
GERMAN = str.maketrans(",.", ".,")


def read(*cells):
    """The numbers in one declared column, as the means of classes with one row each."""
    model = MixedNB(columns={0: "gaussian"}).fit([[cell] for cell in cells], range(len(cells)))
    return [table["mean"] for table in model.tables_[0].values()]


@pytest.mark.parametrize(
    "text, number",
    [
        ("8.9%", 8.9), ("8,9 %", 8.9), ("$1,200.50", 1200.5), ("-$5", -5), ("$-5", -5), ("\u22125", -5), ("(35)", -35),
        ("$ (1,200.00)", -1200), ("35-", -35), (" $ -  ", 0), ("1.200,50 €", 1200.5), ("1\u202f200,5", 1200.5),
        ("CHF 1'200.50", 1200.5), ("₹12,34,567", 1234567), ("1,234,567", 1234567), ("1.234.567", 1234567),
        ("$1,234", 1234), ("R$ 7,25", 7.25), ("0,125", 0.125), ("1234,567", 1234.567), ("1.234", 1.234),
        (".125", 0.125), ("1,5E+03", 1500), ("１．５", 1.5), ("120円", 120), ("+.5", 0.5), ("5.", 5), ("0.0", 0),
    ],
)  # fmt: skip
def test_one_cell(text, number):
    assert read(text) == [number]
    model = MixedNB().fit([[number], [number + 0.01]], [0, 1])
    assert model.predict_proba_one([text]) == model.predict_proba_one([number])


@pytest.mark.parametrize(
    "text", ["1,2,3", "12,34.5", "1-2", "--5", "$5%", "5$5", "10²", "(5", "1_000", "2024-01-02", "1 2"]
)
def test_what_is_no_number(text):
    with pytest.raises(ValueError, match="not a number"):
        read(text)


@pytest.mark.parametrize(
    "cells, numbers",
    [
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "1.234", "0,5"], [1.234, 1234, 0.5]),
        (["1,234", "2,000,000"], [1234, 2e6]),
        (["950", "1,234", "12,500"], [950, 1234, 12500]),
        (["950 €", "1.234 €", "12.500 €"], [950, 1234, 12500]),
    ],
)
def test_the_column_settles_the_mark(cells, numbers):
    assert read(*cells) == numbers


@pytest.mark.parametrize("cells", [["1,234"], ["1,234", "5"], ["1.234 €"], ["1,234", "0.5", "0,5"], ["1,230", "4500"]])
def test_an_unsettled_mark_is_an_error(cells):
    with pytest.raises(ValueError, match=r"Column 0 holds .* may be"):
        read(*cells)


@pytest.mark.parametrize("kind", [MixedNB, AutoNB])
@pytest.mark.parametrize("gap", ["?", "NA", " ", "n/a", "#N/A", "-", "NULL"])
@pytest.mark.parametrize(
    "form", ["{}".format, "{:.2f}%".format, "${:,.2f}".format, lambda x: f"{x:,.2f} €".translate(GERMAN)]
)
def test_a_file_gives_the_model_of_clean_numbers(kind, gap, form):
    file = io.StringIO()
    csv.writer(file).writerows([["amount", "y"], *([gap if i == 7 else form(x), 0] for i, x in enumerate(AMOUNTS))])
    clean = pd.DataFrame({"amount": np.where(np.arange(60) == 7, np.nan, AMOUNTS)})
    expected = kind().fit(clean, Y).predict_proba(clean)
    records = [{"amount": row["amount"]} for row in csv.DictReader(io.StringIO(file.getvalue()))]
    for typed in *(library.read_csv(io.StringIO(file.getvalue()))[["amount"]] for library in (pd, pl)), records:
        assert_allclose(kind().fit(typed, Y).predict_proba(typed), expected, atol=1e-12)


@pytest.mark.parametrize("kind", [MixedNB, AutoNB])
def test_the_mark_is_remembered(kind, tmp_path):
    kind().fit([{"amount": f"{x:,.2f}".translate(GERMAN)} for x in AMOUNTS], Y).save(tmp_path / "model")
    model = nbfast.load(tmp_path / "model")
    assert [model.predict_one({"amount": text}) for text in ("20.000", "20,000")] == [1, 0]


def test_a_short_list_settles_the_mark_as_a_long_one_does():
    model, rows = MixedNB().fit(AMOUNTS[:, None], Y), [["20.000"], ["0,5"]]
    assert model.predict(rows).tolist() == model.predict(rows * 50_000)[:2].tolist() == [1, 0]


@pytest.mark.parametrize(
    "cells, kind",
    [
        (["2", "3", "5more"] * 20, "categorical"),
        (["1", "2", "?"] * 20, "categorical"),
        ([f"{n:05}" for n in range(2100, 2160)], "categorical"),
        ([*map(str, range(14)), "?"] * 4, "gaussian"),
        ([1, 2, "?"] * 20, "gaussian"),
        (["$5.00", "$7.50", "$9.00"], "gaussian"),
    ],
)
def test_which_columns_are_numbers(cells, kind):
    assert MixedNB().fit([[cell] for cell in cells], np.arange(len(cells)) % 2).column_kinds_ == {0: kind}


def test_a_marker_is_a_category_among_words():
    model = MixedNB().fit([{"country": "NA"}, {"country": "ZA"}], ["Namibia", "South Africa"])
    assert model.predict_proba_one({"country": "NA"})["Namibia"] == pytest.approx(2 / 3)


def test_the_models_of_matrices_read_the_same_grammar():
    typed, clean = pd.DataFrame({"amount": [f"${x:,.2f}" for x in AMOUNTS]}), pd.DataFrame({"amount": AMOUNTS})
    assert_array_equal(GaussianNB().fit(typed, Y).predict_proba(typed), GaussianNB().fit(clean, Y).predict_proba(clean))


def test_the_models_of_matrices_refuse_decimal_commas():
    """They would not remember the mark, and would read one row's "1.200" as 1.2."""
    with pytest.raises(ValueError, match="'amount' is text with decimal commas"):
        GaussianNB().fit(pd.DataFrame({"amount": ["190,5", "1.190,5"]}), [0, 1])


def test_a_later_batch_cannot_overturn_the_mark():
    model = MixedNB(columns={0: "gaussian"}).fit([["1.200"], ["1.300"]], [0, 0])
    with pytest.raises(ValueError, match="Column 0 was read with decimal points"):
        model.partial_fit([["1.400,50"]], [0])


def test_points_that_may_group_thousands_are_named():
    rows = [[f"{amount:,}".translate(GERMAN)] for amount in range(700, 1300, 10)]
    with pytest.raises(ValueError, match=r"holds '1\.000' in row 30, in which the point may"):
        MixedNB().fit(rows, Y)


def test_a_few_prices_match_however_they_are_typed():
    model = MixedNB().fit([["$5.00"], ["$10.00"]] * 9, [0, 1] * 9)
    assert model.predict([["$10"], ["10.00"], [10]]).tolist() == [1, 1, 1]
