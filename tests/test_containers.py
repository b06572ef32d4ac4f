"""Names, nulls and types mean the same in every container."""

import collections
import dataclasses
import datetime
import sqlite3
import types
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbfast
from nbfast import AutoNB, GaussianNB, MixedNB, TextNB

Y = np.arange(40) % 2
OPPOSED = pd.DataFrame({"up": 6.0 * Y + np.arange(40) % 5, "down": 6.0 - 6 * Y + np.arange(40) % 3})
table_models = pytest.mark.parametrize("kind", [MixedNB, AutoNB])


def database_row(**cells):
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    row = connection.execute("select " + ", ".join(f"? as {name}" for name in cells), list(cells.values())).fetchone()
    connection.close()
    return row


NAMED_ROWS = [
    database_row,
    lambda **cells: pd.DataFrame([cells]).to_records(index=False)[0],
    lambda **cells: np.array([tuple(cells.values())], [(name, float) for name in cells])[0],
    lambda **cells: np.ma.array([tuple(cells.values())], dtype=[(name, float) for name in cells])[0],
    lambda **cells: dataclasses.make_dataclass("Request", cells, slots=True)(**cells),
    lambda **cells: collections.namedtuple("Row", cells)(**cells),
    lambda **cells: pd.Series(cells),
    types.SimpleNamespace,
]


@table_models
@pytest.mark.parametrize("make_row", NAMED_ROWS)
def test_rows_with_names_match_by_name(kind, make_row):
    model, row, in_order = kind().fit(OPPOSED, Y), make_row(down=1.0, up=8.0), make_row(up=8.0, down=1.0)
    assert model.predict_one(row) == model.explain(row).label == 1
    assert model.predict([row, in_order]).tolist() == [1, 1]
    assert kind().fit(OPPOSED.to_numpy(), Y).predict_one(in_order) == 1
    rows = [make_row(**cells) for cells in OPPOSED.to_dict("records")]
    assert_array_equal(kind().fit(rows, Y).predict_proba(OPPOSED[["down", "up"]]), model.predict_proba(OPPOSED))
    with pytest.raises(ValueError, match="Row 1"):
        model.predict([(8.0, 1.0), row])


@pytest.mark.parametrize("make_row", NAMED_ROWS)
def test_a_model_of_matrices_checks_the_names_of_rows(make_row):
    model, swapped = GaussianNB().fit(OPPOSED, Y), make_row(down=1.0, up=8.0)
    assert model.predict_one(make_row(up=8.0, down=1.0)) == 1
    for call in lambda: model.predict_one(swapped), lambda: model.predict([swapped]):
        with pytest.raises(ValueError, match="same order"):
            call()


def test_named_tuples_with_stand_in_names_go_by_position():
    frame = OPPOSED.rename(columns={"up": "going up"})
    assert GaussianNB().fit(frame, Y).predict_one(list(frame.itertuples(index=False))[1]) == 1


@pytest.mark.parametrize(
    "form",
    [
        pa.RecordBatch.from_pandas,
        lambda frame: pa.Table.from_pandas(frame).to_reader(),
        lambda frame: pl.from_pandas(frame).to_struct(),
        lambda frame: frame.to_records(index=False),
    ],
)
def test_batches_with_names(form):
    swapped = OPPOSED[["down", "up"]]
    assert (
        MixedNB().fit(OPPOSED, Y).score(form(swapped), Y) == GaussianNB().fit(OPPOSED, Y).score(form(OPPOSED), Y) == 1
    )
    with pytest.raises(ValueError, match="same order"):
        GaussianNB().fit(OPPOSED, Y).predict(form(swapped))


def test_dicts_are_refused_by_name_where_a_matrix_belongs():
    model, records = GaussianNB().fit(OPPOSED, Y), OPPOSED.to_dict("records")
    for call in lambda: model.fit(records, Y), lambda: model.predict(records), lambda: model.predict_one(records[0]):
        with pytest.raises(TypeError, match=r"MixedNB.*DictVectorizer"):
            call()


WITH_A_NULL = {
    "masked": lambda: np.ma.array([1, 9, 5, 6], mask=[0, 1, 0, 0]),
    "dictionary": lambda: pa.chunked_array([pa.array([1, None, 5, 6]).dictionary_encode()]),
    "null in the dictionary": lambda: pa.array([1, None, 5, 6]).dictionary_encode(null_encoding="encode"),
    "arrow-backed": lambda: pd.Series(pd.arrays.ArrowExtensionArray(WITH_A_NULL["dictionary"]())),
    "categorical": lambda: pd.Series(pd.Categorical([1, None, 5, 6])),
    "nullable": lambda: pd.Series([1, None, 5, 6], dtype="UInt64"),
    "int128": lambda: pl.Series([1, None, 5, 6], dtype=pl.Int128),
    "decimal": lambda: pa.array([Decimal(1), None, Decimal(5), Decimal(6)]),
}


def as_table(column):
    if isinstance(column, np.ndarray):
        return np.ma.array(
            [(value,) for value in column.data], mask=[(gap,) for gap in column.mask], dtype=[("x", int)]
        )
    library = (
        pd.DataFrame if isinstance(column, pd.Series) else pl.DataFrame if isinstance(column, pl.Series) else pa.table
    )
    return library({"x": column})


@pytest.mark.parametrize("name", WITH_A_NULL)
def test_a_null_never_becomes_a_value(name):
    column, X, y = WITH_A_NULL[name](), [[0.0], [0.1], [5.0], [5.1]], [0, 0, 1, 1]
    for call in [
        lambda: GaussianNB().fit(X, column),
        lambda: GaussianNB().fit(X, y, column),
        lambda: GaussianNB().fit(as_table(column), y),
        lambda: nbfast.MultinomialNB(class_prior=column).fit(X, range(4)),
    ]:
        with pytest.raises(ValueError):
            call()
    numbers, categories = (
        MixedNB(columns={"x": kind}).fit(as_table(column), y) for kind in ("gaussian", "categorical")
    )
    assert [table["mean"] for table in numbers.tables_["x"].values()] == [1, 5.5]
    assert categories.tables_["x"][0] == {1: 0.5, 5: 0.25, 6: 0.25}


def test_masked_rows_and_texts():
    rows = np.ma.masked_equal([[1.0, 2], [99, 3], [5, 4]], 99)
    with pytest.raises(ValueError, match="NaN at row 1"):
        GaussianNB().fit(list(rows), [0, 0, 1])
    for form in rows, list(rows):
        assert MixedNB().fit(form, [0, 0, 1]).tables_[0][0]["mean"] == 1
    assert "b" not in TextNB().fit(np.ma.array(["a", "b", "c"], mask=[0, 1, 0]), [0, 0, 1]).vocabulary_


def every_container(values, arrow_type):
    table = pa.table({"x": pa.array(values, arrow_type)})
    backed = table.to_pandas(types_mapper=pd.ArrowDtype)
    plain = table.to_pandas(integer_object_nulls=True)
    return [table, pl.from_arrow(table), backed, plain, table.to_pylist(), plain.to_dict("records")]


@pytest.mark.parametrize(
    "first, second, arrow_type",
    [
        (Decimal(2**60 + 1), Decimal(2**60 + 2), pa.decimal128(38, 0)),
        (Decimal("0.10"), Decimal("0.10000000000000000001"), pa.decimal128(38, 20)),
        (2**64 - 1, 2**64 - 2, pa.uint64()),
        (datetime.timedelta(days=30), datetime.timedelta(hours=-1), pa.duration("ns")),
        (datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 2, 3), pa.timestamp("ms")),
        (True, False, pa.bool_()),
    ],
)
def test_categories_are_the_same_in_every_container(first, second, arrow_type):
    forms = every_container([first, second, None], arrow_type)
    for trained in forms:
        model = MixedNB(columns={"x": "categorical"}).fit(trained, [0, 1, 1])
        for asked in forms:
            assert_allclose(model.predict_proba(asked)[:, 0], [1 / 2, 1 / 5, 1 / 3])


@pytest.mark.parametrize(
    "values, arrow_type",
    [([Decimal("0.1"), Decimal("1.15"), Decimal(7)], pa.decimal128(20, 9)), ([2**63 + 2**40, 2**60, 3], pa.uint64())],
)
def test_numbers_are_the_same_in_every_container(values, arrow_type):
    for form in every_container(values, arrow_type):
        model = MixedNB().fit(form, [0, 1, 2])
        assert [table["mean"] for table in model.tables_["x"].values()] == list(map(float, values))
        if not isinstance(form, list):
            assert GaussianNB().fit(form, [0, 1, 2]).theta_.ravel().tolist() == list(map(float, values))


def test_polars_widest_integers():
    frame = pl.DataFrame({"x": [2**100, 2**100 + 1]}, schema={"x": pl.Int128})
    assert MixedNB(columns={"x": "categorical"}).fit(frame, [0, 1]).predict(frame.to_dicts()).tolist() == [0, 1]
    assert GaussianNB().fit(frame, pl.Series([0, 1], dtype=pl.Int128)).theta_.max() == 2.0**100


@table_models
def test_arrow_backed_categories_are_categories(kind):
    frame = pa.table({"zip": pa.array([10, 20] * 20).dictionary_encode()}).to_pandas(types_mapper=pd.ArrowDtype)
    assert kind().fit(frame, Y).column_kinds_ == {"zip": "categorical"}
