"""Small frames and rows of every awkward kind. `pick(list)` makes each choice, so a fuzzer can steer it too."""

import datetime
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.testing import assert_array_equal

import nbfast

DAY = datetime.datetime(2024, 2, 29, 23, 30)
NUMBER_TYPES = [pa.float64(), pa.float32(), pa.int64(), pa.int32(), pa.int8(), pa.uint64(), pa.uint16()]
STRING_TYPES = [pa.string(), pa.large_string(), pa.string_view()]
CELLS = {
    **{kind: [0, 1, 2, 3, 100] for kind in NUMBER_TYPES},
    **{
        kind: ["red", " Red", "grün", "2", "0.1", "?", "", "a text of over twelve bytes", str(DAY)]
        for kind in STRING_TYPES
    },
    **{
        pa.timestamp(unit, zone): [DAY, DAY.replace(1969, 7, 20)]
        for unit in ("s", "ns")
        for zone in (None, "UTC", "-05:00")
    },
    pa.float64(): [0.0, 0.1, 2.0, -1.5, np.nan, np.inf, 2.0**53],
    pa.float32(): [0.0, 0.1, 2.0, np.nan],
    pa.int64(): [0, 1, 2, -3, 2**53, 2**53 + 1],
    pa.bool_(): [True, False],
    pa.date32(): [DAY.date()],
    pa.decimal128(5, 1): [Decimal("0.1")],
    pa.null(): [None],
}
USUAL_TYPES = {
    "size": NUMBER_TYPES,
    "code": NUMBER_TYPES,
    "colour": STRING_TYPES,
    "at": [pa.timestamp("ns"), pa.date32()],
}


def _models():
    rows = [
        {
            "size": i % 7 + i % 3,
            "code": [0, 0.1, 2, 2**53, 2**53 + 1][i % 5],
            "colour": ["red", "grün", "2", True, None][i % 4 + (i % 3 == 0)],
            "at": DAY + datetime.timedelta(hours=i % 3, days=40 * i),
        }
        for i in range(60)
    ]
    labels, kinds = np.arange(60) % 3, {"code": "categorical"}
    numbers = pd.DataFrame(rows)[["size", "code"]].clip(0, 3)
    return [
        nbfast.MixedNB(columns=kinds).fit(rows, labels),
        nbfast.AutoNB(columns=kinds | {"colour": "text"}).fit(rows, labels),
        nbfast.GaussianNB().fit(numbers.astype(np.float32), labels),
        nbfast.BernoulliNB(binarize=0.1).fit(numbers, labels),
    ]


def as_array(table):
    return np.column_stack([np.array(column.to_pylist()) for column in table.columns])


MODELS = _models()
FORMS = [
    lambda table: table,
    lambda table: pa.RecordBatch.from_struct_array(table.to_struct_array().combine_chunks()) if len(table) else table,
    lambda table: pl.from_arrow(table, rechunk=False),
    lambda table: table.to_pandas(),
    as_array,
    lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    np.errstate(invalid="ignore")(lambda table: table.to_pandas().convert_dtypes()),  # pandas 2 casts infinity
]


def column_of(pick, name, rows):
    kind = pick([*USUAL_TYPES.get(name, []) * 25, *CELLS])
    cells = CELLS[kind] + [None] * pick([0, 0, 1, 20])
    skipped, cuts = pick([0, 1, 9]), sorted(pick(list(range(rows + 1))) for _ in range(pick([0, 0, 1, 3])))
    array = pa.array([pick(cells) for _ in range(skipped + rows)], kind)
    if kind in (pa.string(), pa.int64(), pa.uint16()) and pick([False, False, True]):
        array = array.dictionary_encode()
    array = array[skipped:]
    return pa.chunked_array([array[start:stop] for start, stop in zip([0, *cuts], [*cuts, rows], strict=True)])


def table_of(pick):
    names = pick([["size", "code"], list(USUAL_TYPES), ["at", "other", "colour", "code", "size"], ["code", "size"]])
    rows = pick([1, 1, 2, 5, 33, 0])
    return pa.table({name: column_of(pick, name, rows) for name in names})


def outcome(call, *arguments):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return call(*arguments)
    except (ValueError, TypeError, UserWarning) as error:
        return np.array(repr(error))


def assert_both_paths_agree(model, frame):
    quick, general = outcome(model.predict_proba, frame), outcome(model._predict_batch, frame, "proba")
    assert_array_equal(quick, general, strict=True)
    return quick.ndim == 2


class Meddler:
    """A key or a cell that runs some code whenever it is hashed or compared."""

    def __init__(self, like, action):
        self.like, self.action = like, action

    def __hash__(self):
        self.action()
        return hash(self.like)

    def __eq__(self, other):
        self.action()
        return False


def changing_rows(pick):
    rows, actions = [], []

    def act():
        if actions:
            actions.pop()()

    for _ in range(pick([1, 2, 40])):
        row = {Meddler("colour", act): 0} if pick([False, True]) else {}
        row |= {"size": 1.5, "code": pick([2, Meddler(2, act)]), "colour": pick(["red", Meddler(0, act)]), "at": DAY}
        rows.append(row)
    for _ in range(pick([1, 3, 50])):
        row = pick(rows)
        actions.append(
            pick([rows.clear, row.clear, lambda row=row: row.update(dict.fromkeys(range(99))), int, int, int])
        )
    return rows
