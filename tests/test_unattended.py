"""Columns, rows and labels that once gave a silent wrong answer, or were refused though nothing was wrong."""

import collections
import dataclasses
import datetime
import sqlite3
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from test_state import reloaded

import nbfast
from nbfast import AutoNB, GaussianNB, MixedNB

both = pytest.mark.parametrize("make", [MixedNB, AutoNB])
RNG = np.random.default_rng(0)
Y = np.arange(600) % 3
SIZES = RNG.normal(3 * Y)
MOSTLY_ZEROS = {
    "amount": np.where(RNG.random(600) < 0.02 * Y, RNG.uniform(1, 99, 600), 0),
    "flag": 1.0 * (RNG.random(600) < 0.4 * Y),
    "one stray": 7.0 * (np.arange(600) == 5),
}


def twin_of_zeros(values, labels, at):
    """Each class's log density: a zero's smoothed share, or the rest times a Gaussian with one more row of all."""
    others, logs = values[values != 0], []
    for label in range(3):
        own = values[labels == label]
        share, own = ((own == 0).sum() + 1) / (len(own) + 2), own[own != 0]
        mean = (own.sum() + others.mean()) / (len(own) + 1)
        variance = (((own - mean) ** 2).sum() + ((others - mean) ** 2).mean()) / (len(own) + 1)
        density = norm.logpdf(at, mean, variance**0.5) if variance else 0
        logs.append(np.where(at == 0, np.log(share), np.log(1 - share) + density))
    return np.nan_to_num(np.transpose(logs))


@pytest.mark.parametrize("name", MOSTLY_ZEROS)
def test_zeros_have_a_share_of_their_own(isa, name):
    values, at = MOSTLY_ZEROS[name], np.tile([0, 1, 7, 50, -3, np.nan], 20)
    model = MixedNB(var_smoothing=0).fit(np.c_[values, SIZES], Y)
    expected = twin_of_zeros(values, Y, at) * ~np.isnan(at)[:, None]
    rows = np.c_[at, np.full(len(at), np.nan)]
    assert_allclose(model.predict_joint_log_proba(rows), expected + np.log(1 / 3), atol=1e-9)
    assert_allclose(
        model.explain_many(rows, 0, label=2).contributions[:, 0], expected[:, 2] - expected[:, 0], atol=1e-9
    )
    assert model.tables_[0][0]["zero"] == pytest.approx(201 / 202) and 0 < model.feature_importances_[0] < 0.5


@pytest.mark.parametrize("name", MOSTLY_ZEROS)
def test_counts_of_zeros_add_up(name):
    rows = np.c_[MOSTLY_ZEROS[name], SIZES]
    live = MixedNB()
    for row, label in zip([*rows, *rows[:99] + 1, *rows[:50]], [*Y, *Y[:99], *Y[:50]], strict=True):
        live.learn_one(row, label)
    for row, label in zip([*rows[:99] + 1, *rows[:20]], [*Y[:99], *Y[:20]], strict=True):
        live.unlearn_one(row, label)
    live.unlearn(rows[20:50], Y[20:50]).learn_one(rows[0], 0).unlearn_one(rows[0], 0)
    merged = nbfast.merge([MixedNB().fit(rows[label == Y], Y[label == Y], 2).decay(0.5) for label in range(3)])
    for model in live, reloaded(live), merged:
        assert_allclose(model.predict_proba(rows), MixedNB().fit(rows, Y).predict_proba(rows), atol=1e-6)


@pytest.mark.parametrize("unit", [1, 1e3, 1e9])
def test_timestamps_do_not_smooth_a_lone_measurement_away(unit):
    rows = np.c_[SIZES, unit * RNG.uniform(1.7e9, 1.73e9, (600, 3))]
    assert GaussianNB().fit(rows, Y).epsilon_ == pytest.approx(1e-9 * SIZES.var())


@pytest.mark.parametrize(
    "values, kind",
    [
        ([f"{n}.25" for n in range(60)], "gaussian"),
        ([f"{n} kg" for n in range(60)], "gaussian"),
        (["Thanks", *(f"please send the {word} {n}" for n in range(30) for word in ("bill", "cash"))][:60], "text"),
        ([f"{shop}*{n}" for n in range(30) for shop in ("SHOP", "CAFE")], "text"),
        ([f"code{n}" for n in range(60)], "categorical"),
    ],
)
def test_a_stream_ends_with_the_kind_of_one_fit(values, kind):
    rows, model = [{"a": value} for value in values], MixedNB()
    for count, (row, label) in enumerate(zip(rows, Y, strict=False)):
        model = (reloaded(model) if count == 9 else model).learn_one(row, label)
    merged = nbfast.merge([MixedNB().fit(rows[:1], Y[:1]), MixedNB().fit(rows[1:], Y[1:60])])
    for other in model, merged:
        assert other.column_kinds_ == {"a": kind}
        assert_allclose(other.predict_proba(rows), MixedNB().fit(rows, Y[:60]).predict_proba(rows), atol=1e-9)


def test_a_category_type_stays_categorical():
    model = reloaded(MixedNB().fit(pd.DataFrame({"a": range(15)}, dtype="category"), Y[:15]))
    for number in range(15, 45):
        model.learn_one({"a": number}, 0)
    assert model.column_kinds_ == {"a": "categorical"}


@both
@pytest.mark.parametrize("gap", [np.nan, None, pd.NaT])
def test_a_column_without_values_refuses_none(make, gap):
    model = reloaded(make().fit(pd.DataFrame({"size": SIZES, "remark": gap}), Y))
    for remark in "call back", 4.5, datetime.date(2024, 3, 1):
        assert model.predict_proba_one({"size": 1, "remark": remark}) == model.predict_proba_one({"size": 1})


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table, lambda columns: SIZES[:, None]])
def test_an_empty_model_takes_its_columns_from_any_container(form):
    rows = form({"size": SIZES})
    model = MixedNB().partial_fit([], [], classes=[0, 1, 2]).partial_fit(rows, Y)
    assert_allclose(model.predict_proba(rows), MixedNB().fit(rows, Y).predict_proba(rows))


@both
def test_an_identifier_that_tells_the_classes_apart_is_named(make):
    for numbers in np.argsort(np.argsort(SIZES)), RNG.integers(1, 9999, 600).cumsum():
        with pytest.warns(UserWarning, match="'id' looks like an identifier.*'gaussian'.*'ignore'"):
            make().fit(pd.DataFrame({"id": numbers, "size": SIZES}), Y if numbers[0] < 600 else np.sort(Y))
    with warnings.catch_warnings(action="error"):
        make().fit(pd.DataFrame({"id": range(600), "price": (1e6 * SIZES).round()}), Y)
        make(columns={"id": "gaussian"}).fit(pd.DataFrame({"id": range(600)}), np.sort(Y))


def test_small_weights_and_stray_labels_are_named():
    with pytest.warns(UserWarning, match="weights add up to 1,"):
        MixedNB().fit(Y.astype(str)[:, None], Y, np.full(600, 1 / 600))
    for stray in "left.", "ｌｅｆｔ":
        with pytest.warns(UserWarning, match=stray):
            GaussianNB().fit([[0], [1], [2]], ["left", "left", stray])


EXTENSIONS = {
    "bins": pd.cut(SIZES, [-9, 1, 4, 99]),
    "long integers": pd.array(2**53 + Y, "Int64"),
    "long categories": pd.Categorical(2**53 + Y),
    "float32 categories": pd.Categorical(np.float32(Y / 10)),
    "date categories": pd.Categorical(pd.to_datetime(Y, unit="D")),
    "intervals": pd.arrays.IntervalArray.from_arrays(Y + 0.5, Y + 1.5),
    "booleans": pd.array(Y > 0, "boolean"),
    "floats": pd.array(np.float32(Y / 10), "Float32"),
    "strings": pd.array(Y.astype(str), "string[python]"),
    "periods": pd.to_datetime(Y, unit="D").to_period("D"),
    "zoned": pd.to_datetime(Y, unit="h", utc=True).tz_convert("Asia/Tokyo"),
    "durations": pd.to_timedelta(Y, "h"),
    "sparse": pd.arrays.SparseArray(Y * 1.0),
    "arrow": pd.array(Y, "int64[pyarrow]"),
}


@both
@pytest.mark.parametrize("name", EXTENSIONS)
@pytest.mark.parametrize("kind", [None, "categorical"])
def test_an_answer_does_not_depend_on_the_rows_beside_it(make, name, kind):
    frame = pd.DataFrame({"a": EXTENSIONS[name]}).mask(np.arange(600)[:, None] == 7)
    model = make(columns={"a": "categorical"} if kind or name == "periods" else None).fit(frame, Y)
    expected = model.predict_proba(pd.concat([frame] * 9))
    for rows in 1, 5, 20:
        assert_allclose(model.predict_proba(frame[:rows]), expected[:rows], atol=1e-12)
    assert expected[:600].argmax(axis=1).std() > 0


@both
def test_itertuples_with_names_that_are_no_identifiers(make):
    frame = pd.DataFrame({"Monthly Charges": SIZES, "plan": Y % 2, "class": -SIZES})
    model = make().fit(frame, Y)
    for index in False, True:
        rows = list(frame.itertuples(index))
        assert_allclose(model.predict_proba(rows), model.predict_proba(frame))
        assert model.predict_one(rows[0]) == model.predict(frame)[0]
    with pytest.raises(ValueError, match="lacks the column"):
        model.predict(list(frame[["class", "Monthly Charges", "plan"]].itertuples()))


@pytest.mark.parametrize("field", ["keys", "shape"])
@pytest.mark.parametrize("make_type", [collections.namedtuple, dataclasses.make_dataclass])
def test_fields_named_as_a_container_s_attributes(make_type, field):
    row = make_type("Row", [field])
    assert MixedNB().fit([row(1), row(2), row(8)], [0, 0, 1]).learn_one(row(9), 1).predict_one(row(9)) == 1


def test_database_columns_that_differ_by_case():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute('select 1 as t, 2 as "T"').fetchall()
    database.close()
    assert MixedNB().fit(rows, [0]).tables_["T"][0]["mean"] == 2


def test_an_arrow_table_of_polars_categories():
    table = pa.table(pl.DataFrame({"plan": ["a", "b", None] * 900}).cast(pl.Categorical))
    assert MixedNB().fit(table, [0, 1, 0] * 900).score(table, [0, 1, 0] * 900) == 1


@pytest.mark.parametrize("day", [datetime.date, datetime.datetime, pd.Timestamp])
def test_dates_as_labels(day):
    first, second = day(2024, 3, 1), day(2024, 3, 2)
    for labels in [first, second], pd.to_datetime([first, second]):
        model = GaussianNB().fit([[0], [9]], labels).learn_one([1], first).unlearn_one([0], first)
        assert model.class_count_.tolist() == [1, 1] and model.score([[1], [9]], [first, second]) == 1
        assert model.explain([1], label=second).label == np.datetime64("2024-03-02")


def test_a_frozen_estimator_in_a_decision():
    frozen = pytest.importorskip("sklearn.frozen")
    model = GaussianNB().fit(SIZES[:, None], Y)
    decision = nbfast.Decision(frozen.FrozenEstimator(model), thresholds={2: 0.1}).fit([[0]], [7])
    expected = nbfast.Decision(model, thresholds={2: 0.1}).predict(SIZES[:, None]).tolist()
    assert model.class_count_.sum() == 600 and decision.predict(SIZES[:, None]).tolist() == expected


def test_spellings_that_a_cut_or_a_joiner_once_kept_apart():
    for typed, plain in ("x" * 127 + "ｶﾞ", "x" * 127 + "ガ"), ("vou\u034fcher", "voucher"):
        assert nbfast.TextNB().fit([typed], [0]).vocabulary_ == nbfast.TextNB().fit([plain], [0]).vocabulary_
