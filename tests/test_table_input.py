"""Tables as people have them."""

import collections
import datetime
import decimal
import enum
import types

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import twins
from numpy.testing import assert_allclose, assert_array_equal

from nbfast import AutoNB, MixedNB

X, Y = twins.people(1200)
ROW = {"age": 39, "job": "nurse", "height": 171.5, "visits": 2, "member": True, "doors": "4"}
TEXT = ["job", "doors"]


@pytest.fixture(params=[MixedNB, AutoNB])
def kind(request):
    return request.param


NAMED = {
    "objects": lambda X: X.astype(object),
    "categories": lambda X: X.astype(dict.fromkeys(TEXT, "category")),
    "python strings": lambda X: X.astype(dict.fromkeys(TEXT, "string[python]")),
    "nullable": lambda X: X.convert_dtypes(),
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "reordered": lambda X: X.iloc[:, ::-1],
    "padded": lambda X: X.assign(job=X.job.where(X.age % 2 == 0, " " + X.job + "\t")),
    "blank": lambda X: X.assign(job=X.job.fillna("")),
    "polars": pl.from_pandas,
    "polars categories": lambda X: pl.from_pandas(X).cast({"job": pl.Categorical, "age": pl.UInt8}),
    "polars decimals": lambda X: pl.from_pandas(X).cast({"age": pl.Decimal(9, 1)}),
    "arrow": pa.Table.from_pandas,
    "arrow dictionaries": lambda X: pa.Table.from_pandas(X.astype({"job": "category"})),
    "dicts": lambda X: X.to_dict("records"),
    "an iterator of dicts": lambda X: iter(X.to_dict("records")),
    "named tuples": lambda X: list(X.itertuples(index=False)),
    "records": lambda X: X.to_records(index=False),
}
UNNAMED = {"array": lambda X: X.to_numpy(), "lists": lambda X: X.to_numpy().tolist()}


@pytest.mark.parametrize("form", [*NAMED, *UNNAMED])
def test_every_container(kind, form):
    form, model = (NAMED | UNNAMED)[form], kind().fit(X, Y)
    expected = model.predict_proba(X)
    assert_array_equal(model.predict_proba(form(X)), expected)
    assert_array_equal(model.predict_proba(form(X[:20])), expected[:20])
    assert_allclose(kind().fit(form(X), Y).predict_proba(X), expected, atol=1e-9)


def test_a_short_list_is_read_as_a_long_one(kind):
    model, rows = kind().fit(X, Y), [ROW, ROW | {"age": "40", "job": " NURSE"}, ROW | {"height": None, "doors": 2.0}]
    for method in model.predict, model.predict_proba, model.predict_joint_log_proba:
        assert_array_equal(method(rows), method(rows * 3000)[:3], strict=True)
    with pytest.raises(ValueError, match="'old' in row 3"):
        model.predict([*rows, ROW | {"age": "old"}])


@pytest.mark.parametrize("rows", [20, 2000])
@pytest.mark.parametrize(
    "values", [[datetime.time(3), datetime.time(4)], [datetime.timedelta(1), datetime.timedelta(2)]]
)
def test_arrow_dictionaries_keep_their_values(values, rows):
    model = MixedNB().fit(pa.table({"a": pa.array(values * rows).dictionary_encode()}), [0, 1] * rows)
    assert model.predict([{"a": value} for value in values]).tolist() == [0, 1]


def test_pandas_without_pyarrow(python):
    code = """
import sys; sys.modules["pyarrow"] = None
import nbfast, pandas
frame = pandas.DataFrame({"a": ["x", "y", None], "b": [1, 2, 3]})
print(nbfast.MixedNB().fit(frame, [0, 1, 1]).predict(frame))
"""
    assert python(code) == "[0 1 1]"


def test_one_row_in_any_form(kind):
    model = kind().fit(X, Y)
    expected, values = (
        dict(zip(model.classes_, model.predict_proba(pd.DataFrame([ROW]))[0], strict=True)),
        list(ROW.values()),
    )
    job = enum.Enum("Job", {"NURSE": "nurse"}).NURSE
    forms = [
        values, tuple(values), np.array(values, object), np.array(values), pd.Series(ROW)[::-1], pl.DataFrame([ROW]),
        types.MappingProxyType(ROW), collections.namedtuple("Row", ["Index", *ROW])(7, *values),
        {key: f" {value} ".upper() for key, value in ROW.items()} | {"extra": [1]},
        ROW | {"age": np.int8(39), "height": decimal.Decimal("171.5"), "member": np.True_, "doors": 4.0, "job": job},
        ROW | {"age": "3.9e1", "member": 1, "doors": "04", "job": b"nurse"},
        ROW | {"height": np.float64(171.5), "doors": np.float64(4)},
    ]  # fmt: skip
    for form in forms:
        assert model.predict_proba_one(form) == expected
    model._predict_row = model._predict_batch = None
    assert model.predict_one(ROW) == model.predict_one(values) == model.predict([ROW])[0]


@pytest.mark.parametrize(
    "missing", [None, np.nan, np.float32("nan"), np.float64("nan"), pd.NA, pd.NaT, "", "  ", decimal.Decimal("nan")]
)
def test_missing_values_are_left_out(missing):
    model = MixedNB().fit(X, Y)
    for name in "age", "job":
        expected = (
            MixedNB(columns={name: "ignore"}).fit(X, Y).predict_proba([{key: ROW[key] for key in ROW if key != name}])
        )
        assert_allclose(model.predict_proba([ROW | {name: missing}] * 2)[:1], expected)
        assert_allclose(model.predict_proba([ROW | {name: missing}]), expected)
        assert_allclose([list(model.predict_proba_one(ROW | {name: missing}).values())], expected)


def categories(values):
    model = MixedNB(columns={0: "categorical"}).fit([[value] for value in values], range(len(values)))
    return model, list(model.tables_[0][0])


def test_what_is_one_category():
    assert categories([2, 2.0, "2", "2.0", np.int8(2), 0.1, "0.1", np.float32(0.1)])[1] == [0.1, 2]
    assert categories([True, "true", "TRUE", "False"])[1] == [False, True]
    assert categories(["caf\u00e9", "cafe\u0301", "007", "7", "1.10", "1.1"])[1] == [1.1, 7, "007", "1.10", "caf\u00e9"]
    assert categories([2**62, 2**62 + 1, str(2**62 + 1)])[1] == [2**62, 2**62 + 1]
    day = datetime.date(2020, 1, 2)
    assert categories([day, pd.Timestamp(day), np.datetime64(day, "ns"), "2020-01-02"])[1] == ["2020-01-02"]


def test_another_spelling_must_match_one_category_alone():
    model = MixedNB().fit([["us"], ["US"], ["Straße"]] * 9, [0, 1, 2] * 9)
    assert [model.predict_one([value]) for value in ("us", " US ", "STRASSE")] == [0, 1, 2]
    assert model.explain(["Us"]).skipped == [0]


def test_columns_by_name_and_position(kind):
    numbered = X.set_axis(range(1, 7), axis=1)
    assert kind(columns={1: "ignore"}).fit(numbered, Y).column_kinds_[1] == "ignore"
    assert kind(columns={1: "ignore", -1: "ignore"}).fit(X, Y).column_kinds_["job"] == "ignore"
    for columns, words in [({"agee": "ignore"}, "'agee'"), ({6: "ignore"}, "6"), ({"age": "normal"}, "'normal'"),
                           ({"age": "ignore", 0: "gaussian"}, "two kinds")]:  # fmt: skip
        with pytest.raises(ValueError, match=words):
            kind(columns=columns).fit(X, Y)


@pytest.mark.parametrize(
    "row, words",
    [
        (ROW | {"age": "old"}, "'age' holds 'old' in row .*not a number"),
        (ROW | {"age": "1_0"}, "'age' holds '1_0'"),
        (ROW | {"age": "39,500"}, "'age' holds '39,500'.*39500 or 39.5"),
        (ROW | {"age": -np.inf}, "'age' holds -inf.*infinite"),
        (ROW | {"age": "inf"}, "'age' holds 'inf'.*infinite"),
        (ROW | {"age": 10**400}, "'age' holds 1000.*infinite"),
        (ROW | {"age": datetime.date(2020, 1, 2)}, "'age' holds datetime.date"),
        (ROW | {"job": ["nurse"]}, r"'job' holds \['nurse'\].*nested"),
        (ROW | {"visits": -1}, "'visits' holds -1.*Poisson"),
        (ROW | {"visits": 0.5}, "'visits' holds 0.5.*Poisson"),
    ],
)
def test_bad_rows(kind, row, words):
    model = kind(columns={"visits": "poisson"}).fit(X, Y)
    before = model.predict_proba(X)
    calls = [lambda: model.predict_one(row), lambda: model.explain(row), lambda: model.predict([ROW, row])]
    for call in calls + [lambda: model.partial_fit([ROW, row], Y[:2])] * hasattr(model, "partial_fit"):
        with pytest.raises(ValueError, match=words):
            call()
    assert_array_equal(model.predict_proba(X), before)


@pytest.mark.parametrize("form", [lambda X: X, pl.from_pandas, pa.Table.from_pandas, lambda X: X.to_dict("records")])
@pytest.mark.parametrize(
    "column, words",
    [
        (["03/04/2020"] * len(X), "may be 2020-03-04 or 2020-04-03.*to_datetime"),
        (["21. März 2020"] * len(X), "cannot be read as a date"),
        ([[1, 2]] * len(X), "nested"),
        ([{"a": 1}] * len(X), "nested"),
        (X.age.astype(float).where(X.index != 5, np.inf), "inf in row 5"),
        (X.age.astype(str).where(X.index != 5, "3o"), "'3o' in row 5.*meant as numbers"),
        (X.age.astype(str) + ",500", ",500' in row 0.*nothing in the column settles it"),
        ((X.age.astype(str) + " kg").where(X.index != 5, "heavy"), "'heavy' in row 5"),
    ],
)
def test_bad_columns(kind, form, column, words):
    frame = form(X.assign(odd=column))
    with pytest.raises(ValueError, match=f"Column 'odd' holds .*{words}"):
        kind().fit(frame, Y)
    assert_array_equal(kind(columns={"odd": "ignore"}).fit(frame, Y).predict(X), kind().fit(X, Y).predict(X))


def test_numbers_as_text_once_declared(kind):
    text = X.assign(age=X.age.astype(str))
    assert_array_equal(
        kind(columns={"age": "gaussian"}).fit(text, Y).predict_proba(X), kind().fit(X, Y).predict_proba(X)
    )
    assert kind().fit(text.astype({"age": "category"}), Y).column_kinds_["age"] == "categorical"


def test_bad_tables(kind):
    model, twice = kind().fit(X, Y), ["age", "age", *X.columns[2:]]
    for table, words in [
        (X.set_axis(twice, axis=1), "2 columns named 'age'"),
        (pa.Table.from_pandas(X).rename_columns(twice), "2 columns named 'age'"),
        (X.rename(columns={"age": " age"}), "lacks the column 'age'. Is it ' age'"),
        (X.to_numpy()[:, 1:], "5 features, but .* 6"),
        ([list(ROW.values()), [1]], "Row 1"),
        ([ROW, [1]], "Row 1"),
        ([], "0 sample"),
        (["text"], "2D array"),
    ]:
        with pytest.raises(ValueError, match=f"(?s){words}"):
            model.predict(table)
    with pytest.raises(ValueError, match="blank label"):
        model.fit(X, [*Y[1:], " "])
    with pytest.raises(TypeError, match="predict_one"):
        model.predict(ROW)
    for row in "text", 3, X:
        with pytest.raises(ValueError, match="Expected one row"):
            model.predict_one(row)


def test_an_absent_numbered_column_is_not_made_up_by_position(kind):
    numbered = X.set_axis(range(6), axis=1)
    model = kind().fit(numbered, Y)
    with pytest.raises(ValueError, match="lacks the column 0"):
        model.predict(numbered.drop(columns=0).assign(extra=1))
    with pytest.raises(ValueError, match="fitted without column names"):
        model.predict_one(ROW)


def test_float32_categories_survive_widening():
    for trained, asked in (np.float32(0.1), float(np.float32(0.1))), (float(np.float32(0.1)), 0.1):
        assert categories([0.5, trained])[0].predict_one([asked]) == 1


@pytest.mark.parametrize("form", [lambda X: X, pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_of_one_row_is_read_as_a_long_one(kind, form):
    model = kind().fit(X, Y)
    assert_array_equal([model.predict_proba(form(X[i : i + 1]))[0] for i in range(60)], model.predict_proba(X[:60]))
    assert [model.predict_one(X.iloc[i]) for i in range(60)] == model.predict(X[:60]).tolist()
    for name in X:
        with pytest.raises(ValueError, match=f"lacks the column '{name}'"):
            model.predict(form(X[:1].drop(columns=name)))


@pytest.mark.parametrize("training", [["1.5", "2.25"], ["1,5", "2,25"]])
def test_typed_numbers_in_one_row_are_read_as_in_a_column(training):
    model = MixedNB(columns={"a": "gaussian"}).fit([{"a": a} for a in [*training, "30", "-90"]], [0, 0, 1, 1])
    for text in [
        "7",
        "007",
        "-0",
        "-3.25",
        "0.1",
        "1.200",
        "12.345",
        "1.",
        ".5",
        "-.5",
        "0.123456789012",
        "$4",
        "?",
    ] * 2:
        expected = model.predict_proba(pd.DataFrame({"a": [text] * 2}))[0].tolist()
        assert list(model.predict_proba_one({"a": text}).values()) == expected
    for text in "1.2.3", "1-2", "--1":
        with pytest.raises(ValueError, match="not a number"):
            model.predict_one({"a": text})


def test_a_long_list_with_one_odd_row(kind):
    model, rows = kind().fit(X, Y), X.to_dict("records") * 5
    assert_array_equal(model.predict_proba(rows), np.tile(model.predict_proba(X), (5, 1)))
    with pytest.raises(ValueError, match=f"'old' in row {len(rows)}"):
        model.predict([*rows, ROW | {"age": "old"}])


def test_a_full_stop_after_a_known_category():
    model = MixedNB().fit([["Mr"], ["Acme Inc."], ["no"], ["no."]] * 9, [0, 1, 2, 3] * 9)
    assert [model.predict_one([value]) for value in ("Mr.", "acme inc", "no", "no.")] == [0, 1, 2, 3]
    assert list(MixedNB().fit([["Mr"], ["Mr"], ["Mr."], ["Ms"]], [0, 0, 0, 1]).tables_[0][0]) == ["Mr", "Ms"]


@pytest.mark.parametrize("y", [[["a", "b"], ["a"]], [[0, 1], [1, 0]], [{"a"}, {"b"}], [("a",), ("b", "c")]])
def test_the_error_for_several_labels_points_to_the_recipe(y):
    with pytest.raises(ValueError, match=r"Several tags for a text.*recipes\.md"):
        MixedNB().fit([[1], [2]], y)
