"""Dates, times and amounts as exports write them. The whole column decides, and the model keeps what it decided."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from test_state import reloaded

import nbfast
from nbfast import AutoNB, MixedNB
from nbfast._input.cells import as_number, unwrap
from nbfast._input.number_text import plain_decimals

both = pytest.mark.parametrize("make", [MixedNB, AutoNB])
RNG = np.random.default_rng(0)
AT = pd.Timestamp("2021-01-01") + pd.to_timedelta(RNG.integers(0, 1_500_000, 300), "min")
Y = (AT.day_of_week + AT.hour // 12 + AT.year) % 3


def column(values):
    return pd.DataFrame({"a": values})


def assert_reads_as(make, values, clean):
    model, expected = reloaded(make().fit(column(values), Y)), make().fit(column(clean), Y).predict_proba(column(clean))
    rows = column(values).to_dict("records")
    for batch in column(values), rows, pl.DataFrame(rows):
        assert_allclose(model.predict_proba(batch), expected, atol=1e-9)
        assert_allclose(model.predict_proba(batch[:3]), expected[:3], atol=1e-9)
    assert_allclose([list(model.predict_proba_one(row).values()) for row in rows], expected, atol=1e-9)
    if make is MixedNB:
        live = MixedNB().fit(rows[:200], Y[:200])
        for row, label in zip(rows[200:], Y[200:], strict=True):
            live.learn_one(row, label)
        assert_allclose(reloaded(live).predict_proba(rows), expected, atol=1e-9)


@both
@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%Y", "%m/%d/%y %H:%M", "%d.%m.%y", "%d. %m. %Y", "%m-%d-%Y %I:%M %p", "%Y/%m/%d", "%Y.%m.%d.",
        "%d-%b-%y", "%d%b%Y:%H:%M:%S", "%B %d, %Y at %I:%M %p", "%A, %dth of %B %Y", "%Y-%b-%d", "%Y年%m月%d日 %H:%M",
        "%Y년 %m월 %d일", "%Y%m%dT%H%M%SZ", "%Y%m%dT%H%M", "%Y-%m-%d %H:%M:%S.%f UTC", "%Y-%m-%d %H:%M:%S +0000 UTC",
        "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S +0000 %Y", "%d/%b/%Y:%H:%M:%S +0000",
        "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)", "%Y-%m-%dZ", "%d/%m/%Y - %H:%M",
        "%m/%d/%Y, %I:%M\u202f%p", "%d-%b-%y %I.%M.%S.000000 %p",
    ],
)  # fmt: skip
def test_dates_in_any_spelling(make, form):
    assert_reads_as(make, AT.strftime(form), AT if "%M" in form else AT.normalize())


@both
def test_the_zone_of_a_day_is_no_time(make):
    zone = datetime.timezone(datetime.timedelta(hours=-5))
    assert_reads_as(make, AT.strftime("%Y-%m-%d-05:00"), AT.normalize().tz_localize(zone))


@both
def test_spellings_may_mix_if_they_agree(make):
    forms = "%d/%m/%Y", "%d.%m.%y", "%Y-%m-%d", "%b %d, %Y"
    assert_reads_as(make, [at.strftime(forms[row % 4]) for row, at in enumerate(AT)], AT.normalize())


@both
@pytest.mark.parametrize(
    "values, words",
    [
        (["03/04/2024", "05/06/2024"], "may be 2024-03-04 or 2024-04-03"),
        (["23/04/2024", "04/23/2024"], "'04/23/2024' in row 1, but its other dates are written as day, month, year"),
        (["23-01-05", "23-07-21"], "nothing in the column settles it"),
        (["23-Jan-05", "23-Jul-21"], "nothing in the column settles it"),
        (["23/04/2024", "24/04/2024", "31/04/2024"], "'31/04/2024' in row 2"),
    ],
)
def test_dates_that_the_column_does_not_settle(make, values, words):
    with pytest.raises(ValueError, match=words):
        make().fit(column(values), [0] * len(values))


def test_what_a_column_decided_holds_later():
    for first, second, words in ("23/04/2024", "04/23/2024", "order|written as"), ("70 kg", "70 lb", "'kg'"):
        kind = "gaussian" if "kg" in first else "datetime"
        models = [MixedNB(columns={"a": kind}).fit([{"a": value}] * 2, [0, 1]) for value in (first, second)]
        for call in MixedNB.predict_one, lambda model, row: model.learn_one(row, 0):
            with pytest.raises(ValueError, match=words):
                call(reloaded(models[0]), {"a": second})
        with pytest.raises(ValueError, match=words):
            nbfast.merge(models)


@pytest.mark.parametrize(
    "text, seconds",
    {
        "17:02": 61_320, "5:02 PM": 61_320, "12:30 a.m.": 1800, "17:02:03.5": 61_323.5, "17:02:03Z": 61_323,
        "1:23.5": 83.5, "36:00:00": 129_600, "-0:30": -1800, "2h 50m": 10_200, "17h02": 61_320, "1d2h": 93_600,
        "1 hour, 30 minutes": 5400, "2 hrs and 5 mins": 7500, "PT2H50M": 10_200, "P1DT1S": 86_401,
        "1 day, 0:00:01": 86_401, "-1 days +23:00:00": -3600, "1.02:00:00": 93_600,
    }.items(),
)  # fmt: skip
def test_times_are_seconds(text, seconds):
    model = MixedNB(columns={"a": "gaussian"}).fit([{"a": text}], [0])
    assert model.tables_["a"][0]["mean"] == seconds


MINUTES = 60 * AT.hour + AT.minute
SPANS = pd.to_timedelta(MINUTES, "min")


@both
@pytest.mark.parametrize(
    "values, numbers",
    [
        (SPANS, 60 * MINUTES),
        (AT.time, 60 * MINUTES),
        ([f"{m // 60}h {m % 60}m" if m >= 60 else f"{m}m" for m in MINUTES], 60 * MINUTES),
        ([f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}".removeprefix("0:") for s in 5 * MINUTES], 5 * MINUTES),
        ([f"{m // 600}:{m // 10 % 60:02}.{m % 10}".removesuffix(".0") for m in MINUTES], MINUTES / 10),
        ([f"{m} month{'s' * (m != 1)}" for m in AT.day], AT.day),
        ([f"{m},5 m²" for m in MINUTES], MINUTES + 0.5),
        ([f"${m:,}/month" for m in MINUTES], MINUTES),
        ([f"{m} bhp" if m % 9 else "null bhp" for m in MINUTES], MINUTES.where(MINUTES % 9 > 0)),
        ([f"{m}Kg" if m % 9 else str(m) for m in MINUTES], MINUTES),
    ],
)
def test_amounts_with_a_unit(make, values, numbers):
    assert_reads_as(make, values, np.array(numbers, float))


@pytest.mark.parametrize(
    "values, kind",
    [
        ([f"{n} {unit}" for n in range(2, 12) for unit in ("weeks", "years")] * 5, "categorical"),
        (["36 months", "60 months"] * 20, "categorical"),
        ([f"{n}{suit}" for n in range(2, 11) for suit in "HDSC"] * 3, "categorical"),
        ([f"1.{n}.{10 + m}" for n in range(1, 9) for m in range(9)], "categorical"),
        ([f"{n:02}:30-{n + 2:02}:00" for n in range(22)] * 3, "categorical"),
        ([f"{n} {unit}" for n in range(20) for unit in ("mW", "MW")] * 3, "categorical"),
        ([f"{n} {name}" for n in range(1, 29) for name in ["May"] * 3], "categorical"),
        (["3 Series 2015", "5 Series 2018", "9.4.1077", "9.5.1300"] * 9, "categorical"),
        (["20-00-00", "40-11-18", "30-12-21", "20-10-53", "09-01-28"] * 9, "categorical"),
        ([f"{n} Main St" for n in range(40)], "text"),
        ([f"CUST-{n:05}" for n in range(99)], "categorical"),
        ([f"user{n}@{host}.example" for n in range(30) for host in ("mail", "post")], "text"),
        ([f"{shop}*{n}" for n in range(30) for shop in ("SHOP", "CAFE")], "text"),
        ([f"{a},{b},{c}" for a in "abc" for b in "def" for c in "ghi"], "text"),
    ],
)
def test_kinds_of_other_strings(values, kind):
    assert MixedNB().fit(column(values), np.arange(len(values)) % 2).column_kinds_ == {"a": kind}


@pytest.mark.parametrize("unit", ["k", "k€", "K+", "MM", " Mio", " thousand", "k/yr"])
@pytest.mark.parametrize("bare", ["45000", 45000.0])
def test_a_bare_number_is_not_taken_to_have_a_factor(unit, bare):
    rows, y = [{"a": f"{n}{unit}"} for n in range(30)], [0, 1] * 15
    model = MixedNB().fit(rows[1:], y[1:]).learn_one(rows[0], 0)
    for call in [
        lambda: model.predict_one({"a": bare}),
        lambda: model.predict(column([bare] * 900)),
        lambda: model.learn_one({"a": bare}, 0),
        lambda: MixedNB().fit([*rows, {"a": bare}], [*y, 0]),
        lambda: nbfast.merge([model, MixedNB().fit([{"a": bare}], [0])]),
    ]:
        with pytest.raises(ValueError, match="Column 'a'"):
            call()


def test_a_suffix_that_half_of_the_numbers_have_is_no_unit():
    with pytest.raises(ValueError, match=r"'100\.00 DR'"):
        MixedNB().fit(column([f"{n}.00{side}" for n in range(100, 130) for side in ("", " DR")]), [0, 1] * 30)


def test_a_unit_of_time_takes_any_duration():
    model = MixedNB().fit(column([f"{n} min" for n in range(10, 90)]), [0] * 40 + [1] * 40)
    for same in "1h 5min", datetime.timedelta(minutes=65), 65:
        assert model.predict_proba_one({"a": same}) == model.predict_proba_one({"a": "65 min"})


@pytest.mark.parametrize("odd", ["V70", "5k"])
def test_the_error_shows_the_value_that_is_odd(odd):
    with pytest.raises(ValueError, match=f"'{odd}' in row 40"):
        MixedNB().fit(column([*map(str, range(40)), odd]), [0] * 41)


@both
def test_a_notebook_says_how_each_column_was_read(make):
    frame = pd.DataFrame({"at": AT.strftime("%d/%m/%Y"), "size": [f"{m} a<b" for m in MINUTES], "id": 1})
    page = make(columns={"id": "ignore"}).fit(frame, Y)._repr_html_()
    assert all(words in page for words in ("written as day, month, year", "gaussian; in a&lt;b", "left out"))


@given(st.lists(st.sampled_from(["1", "0", "234", "٣", ".", "-", "+", "e", "_", " ", "nan", "inf", "?"]), max_size=5))
def test_the_quick_reading_of_a_number_is_the_full_one(pieces):
    text = unwrap("".join(pieces))
    if (quick := plain_decimals([text, "1.5", "NA"])) is not None:
        assert_array_equal(quick, [as_number(text, "."), 1.5, np.nan])
