"""The compiled reader of small frames and named rows, against the general one in Python."""

import contextlib
import dataclasses
import random
from collections import OrderedDict, namedtuple

import frames
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nbfast

ROW = {"size": 2, "code": 0.1, "colour": "red", "at": frames.DAY}


@pytest.mark.parametrize("form", frames.FORMS)
@pytest.mark.parametrize("model", frames.MODELS, ids=lambda model: type(model).__name__)
def test_awkward_frames(model, form):
    pick = random.Random(0).choice
    answered = [frames.assert_both_paths_agree(model, form(frames.table_of(pick))) for _ in range(120)]
    assert not all(answered) and (any(answered) or form is frames.as_array)  # which lacks the names


@pytest.fixture
def only_compiled(monkeypatch):
    for name in "_predict_batch", "_predict_row":
        monkeypatch.setattr(nbfast._estimators.base.NaiveBayes, name, None)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
@pytest.mark.parametrize("rows", [1, 100])
def test_ordinary_frames_need_no_python(only_compiled, form, rows):
    table, numbers = frames.MODELS[0], frames.MODELS[2]
    assert_array_equal(table.predict_proba(form([ROW] * rows)), table.predict_proba([ROW] * rows))
    assert numbers.predict(form([{"size": 2, "code": 0.1}] * rows)).tolist() == [numbers.predict_one([2, 0.1])] * rows


@pytest.mark.parametrize("form", frames.FORMS)
@pytest.mark.parametrize("kind", [nbfast.MixedNB, nbfast.GaussianNB, nbfast.BernoulliNB])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_awkward_frames_are_learnt_in_place_as_they_are_otherwise(kind, form):
    pick, labels = random.Random(1).choice, np.arange(33) % 2
    first = pd.DataFrame({"size": np.arange(33) % 5, "code": np.arange(33) % 3})
    first = first.assign(code=["red", "2", "grün"] * 11) if kind is nbfast.MixedNB else first
    for _ in range(60):
        frame = form(frames.table_of(pick))
        live, fixed = kind().partial_fit(first, labels, [0, 1]), kind().fit(first, labels)
        fixed._state.drop_live(keeps_scorer=False)
        ours, theirs = (frames.outcome(model.partial_fit, frame, labels[: len(frame)]) for model in (live, fixed))
        assert ours is live or ours == theirs
        assert_allclose(live.predict_proba(first), fixed.predict_proba(first), atol=1e-9)


def test_labels_in_another_order_still_warn():
    frame, labels = pd.DataFrame({"x": [1.0, 2, 3, 4]}), pd.Series([0, 0, 1, 1])
    model = nbfast.GaussianNB().partial_fit(frame, labels, [0, 1]).partial_fit(frame, labels)
    with pytest.warns(UserWarning, match="index"):
        model.partial_fit(frame, labels[::-1])


def test_rows_with_names_need_no_python(only_compiled):
    model, cells = frames.MODELS[0], ROW | {"size": np.int32(2)}
    expected = model.predict_proba_one(ROW)
    kinds = namedtuple("Row", ROW), dataclasses.make_dataclass("Row", ROW), OrderedDict, lambda **row: pd.Series(row)
    for row in [kind(**cells) for kind in kinds]:
        assert model.predict_proba_one(row) == expected
        assert model.predict_proba([row, row]).tolist() == [list(expected.values())] * 2


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
def test_one_row_of_float32_finds_its_category(form):
    model = nbfast.MixedNB(columns={"x": "categorical"}).fit([{"x": 0.1}, {"x": 0.2}, {"x": 0.2}], [0, 1, 1])
    assert model.predict_one(form({"x": np.float32([0.1])})) == 0


def test_types_that_only_look_plain():
    model = nbfast.MixedNB().fit([{"x": 1}, {"x": 9}], [0, 1])
    months = pd.DataFrame({"x": pd.period_range("1970-02", periods=2, freq="M")})
    for frame in months, pa.Table.from_pandas(months):
        frames.assert_both_paths_agree(model, frame)
    others = pl.DataFrame({"x": [1, 9], "any": pl.Series([object(), object()], dtype=pl.Object), "lists": [[1], []]})
    assert model.predict(others).tolist() == [0, 1]
    with pytest.raises(ValueError, match="2 columns named 'x'"):
        model.predict(pa.table([[1], [9]], names=["x", "x"]))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_rows_that_change_while_they_are_read():
    pick, model = random.Random(0).choice, frames.MODELS[0]
    before = model.predict_proba_one(ROW)
    for _ in range(300):
        call = pick([model.predict, model.explain_many, lambda X: nbfast.MixedNB().fit(X, [0] * len(X))])
        with contextlib.suppress(ValueError, TypeError, RuntimeError):
            call(frames.changing_rows(pick))
    assert model.predict_proba_one(ROW) == before
