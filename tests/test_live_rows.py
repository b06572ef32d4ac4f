"""The short path for small fits and changes, against the general one."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import nbfast
from nbfast import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MixedNB, MultinomialNB, _core

RNG = np.random.default_rng(0)
Y = np.arange(300) % 3
X = RNG.poisson(0.7 + Y[:, None] * [0, 0.3, 1, 0, 0.1]).astype(float)
MAKERS = {
    "gaussian": GaussianNB,
    "gaussian-prior": partial(GaussianNB, priors=[0.7, 0.3, 0], var_smoothing=0.2),
    "multinomial": partial(MultinomialNB, alpha=[0.1, 1, 2, 3, 40], fit_prior=False),
    "complement": partial(ComplementNB, alpha=0.01),
    "bernoulli": partial(BernoulliNB, binarize=1.1, class_prior=[1, 2, 3]),
    "categorical": partial(CategoricalNB, alpha=0.3),
}
each_maker = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def is_in_place(model):
    return model._state.kept_model is None and model._state.live is not None


def general_fit(make, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_core, "SMALL_BATCH", 0)
        return make().fit(*arguments)


def assert_same_model(model, expected, rows):
    assert_array_equal(model.predict(rows[:50]), expected.predict(rows[:50]))
    assert_allclose(model.predict_joint_log_proba(rows), expected.predict_joint_log_proba(rows), rtol=1e-9)


@each_maker
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_small_batches_are_counted_in_place(make, dtype, order):
    rows, weights = X.astype(dtype, order), np.linspace(0.5, 2, 300)
    model = make().fit(rows[:3], Y[:3]).partial_fit(rows[3:200], Y[3:200], classes=[0, 1, 2])
    model.partial_fit(rows[200:], Y[200:].tolist(), sample_weight=weights[200:]).predict(rows[:50])
    assert is_in_place(model)
    weights[:200] = 1
    assert_same_model(model, general_fit(make, rows, Y, weights), rows.astype(float))


@each_maker
def test_probabilities_after_a_small_fit_have_the_bits_of_the_saved_model(make, tmp_path):
    model = make().fit(X, Y)
    first = model.predict_proba_one(X[0])
    model.save(tmp_path / "model")
    assert list(first.values()) == nbfast.load(tmp_path / "model").predict_proba(X)[0].tolist()


@each_maker
def test_rows_come_and_go_in_place(make):
    is_sparse = isinstance(make(), MultinomialNB | ComplementNB | BernoulliNB)
    rows = list(sp.csr_matrix(X)) if is_sparse else X.tolist()
    model = make().fit(X[:200], Y[:200])
    for row in range(200, 300):
        model.learn_one(rows[row], Y[row], 0.3).learn_one(rows[row], Y[row], 0.7)
        model.unlearn_one(rows[row], Y[row], 0.3).learn_one(rows[row], Y[row], 0.3)
    answers = [model.predict_proba_one(row) for row in rows[:50]]
    assert is_in_place(model)
    expected = general_fit(make, X, Y)
    assert answers == [pytest.approx(expected.predict_proba_one(row), abs=1e-10) for row in rows[:50]]
    assert_same_model(model, expected, X)


@each_maker
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_last_row_leaves_nothing_behind(make, bad):
    model, batch = make().fit(X, Y), np.array([[30.0] * 5, [0, 0, 0, 0, bad]])
    with pytest.raises(ValueError, match="row 1"):
        model.partial_fit(batch, [0, 1])
    with pytest.raises(ValueError, match="do not exist"):
        model.partial_fit(batch[[0, 0]], [0, 7])
    assert_same_model(model, general_fit(make, X, Y), X)


@pytest.mark.parametrize("indices", [[0, 5], [-1, 2], [2, 2], [3, 1]])
def test_unusual_sparse_indices_are_left_to_the_general_path(indices):
    row = sp.csr_matrix(([1.0, 1.0], [0, 1], [0, 2]), (1, 5))
    row.indices[:] = indices
    model = BernoulliNB().fit(sp.csr_matrix(X), Y)
    if min(indices) >= 0 and max(indices) < 5:
        expected = general_fit(BernoulliNB, np.vstack([X, row.toarray()]), [*Y, 0])
        assert_same_model(model.learn_one(row, 0), expected, X)
    else:
        with pytest.raises(ValueError, match="ind"):
            model.learn_one(row, 0)


def test_a_tie_goes_to_the_first_class():
    assert MultinomialNB().fit([[0.1, 0.7], [0.7, 0.1]], ["b", "a"]).predict_one([0.3, 0.3]) == "a"


def test_a_float32_meets_the_threshold_in_its_own_precision():
    rows = np.float32([[0.1], [0.2]])
    assert BernoulliNB(binarize=0.1).fit(rows, [0, 1]).feature_count_.tolist() == [[0], [1]]


def test_categories_come_and_go_in_place():
    make = partial(MixedNB, columns={"calls": "poisson", "store": "categorical"})
    rows = [{"user": f"u{i // 2}", "store": i // 7, "calls": calls} for i, calls in enumerate(X[:, 2].tolist())]
    model = make().fit(rows[:100], Y[:100]).learn_one(rows[100], Y[100])
    live = model._state.live
    for row in range(101, 300):
        answer = model.predict_proba_one(rows[row])
        assert answer == pytest.approx(
            make().fit(rows[row - 101 : row], Y[row - 101 : row]).predict_proba_one(rows[row])
        )
        model.learn_one(rows[row], Y[row]).unlearn_one(rows[row - 101], Y[row - 101])
    assert model._state.live is live
    expected = make().fit(rows[199:], Y[199:])
    assert_same_model(model, expected, rows)
    assert model.tables_["user"][0].keys() == expected.tables_["user"][0].keys()


def test_a_refused_row_adds_no_category():
    model = MixedNB().fit([{"a": "x", "n": 1.0}, {"a": "y", "n": 2.0}], [0, 1]).learn_one({"a": "x", "n": 3.0}, 0)
    with pytest.raises(ValueError, match="'n'"):
        model.learn_one({"a": "new", "n": "many"}, 0)
    assert list(model.learn_one({"a": "x", "n": 3.0}, 0).tables_["a"][0]) == ["x", "y"]


def test_untidy_columns_stay_in_place():
    """Each column here once sent every row through a new model."""
    rows = [
        {"constant": 1.0, "flat": x[0] * (label > 0), "doors": str(int(x[1])), "sex": ["m", "M", "f"][int(x[2]) % 3]}
        | {"typed": f"{x[3]}", "flag": True if x[4] else None, "empty": None, "note": ["", "so it goes"][label % 2]}
        for x, label in zip(X.tolist(), Y, strict=True)
    ]
    make = partial(MixedNB, columns={"typed": "gaussian", "note": "text"})
    model = make().fit(rows[:100], Y[:100]).learn_one(rows[100], Y[100])
    live = model._state.live
    for row in range(101, 300):
        model.learn_one(pd.Series(rows[row]) if row % 2 else rows[row], Y[row])
        assert list(model.predict_proba_one(rows[0]).values()) == model.predict_proba(rows[:1])[0].tolist()
    model.partial_fit(pd.DataFrame(rows[:9]), Y[:9], sample_weight=np.arange(9))
    assert model._state.live is live
    assert_same_model(model, make().fit(rows + rows[:9], [*Y, *Y[:9]], np.r_[np.ones(300), :9]), rows)


def test_a_spelling_that_is_joined_keeps_its_category_beside_one_that_is_not():
    rows, labels = [["us"]] * 20 + [["US"]] * 15 + [["Us"]], [0] * 20 + [1] * 15 + [0]
    for model in (
        MixedNB().fit(rows, labels),
        MixedNB().fit(rows[:-2], labels[:-2]).learn_one(["US"], 1).learn_one(["Us"], 0),
    ):
        assert (model.explain(["Us"]).values, model.explain(["uS"]).skipped) == ({0: "us"}, [0])


@pytest.mark.parametrize("dtype", [np.float32, "interval"])
def test_a_frame_with_a_gap_adds_no_other_spelling_of_its_categories(dtype):
    column = pd.cut(X[:, 2], [-1, 0, 2, 99]) if dtype == "interval" else (X[:, 2] % 3 / 10).astype(dtype)
    frame = pd.DataFrame({"a": column}).mask(np.arange(300)[:, None] % 7 == 0)
    make = partial(MixedNB, columns={"a": "categorical"})
    model = make().partial_fit(frame[:100], Y[:100], Y).partial_fit(frame[100:], Y[100:])
    assert model.tables_ == make().fit(frame, Y).tables_
    assert_array_equal(model.predict_proba(frame[:20]), model.predict_proba(pd.concat([frame] * 9))[:20])


@pytest.mark.parametrize("first, second", [(1.0, "4"), ("red", 4.5), ("2024-03-01", "red")])
def test_a_column_without_values_left_has_no_kind(first, second):
    model = MixedNB().learn_one({"a": None}, 0).learn_one({"a": first}, 0).unlearn_one({"a": first}, 0)
    assert model.learn_one({"a": second}, 0).column_kinds_ == MixedNB().fit([{"a": second}], [0]).column_kinds_
