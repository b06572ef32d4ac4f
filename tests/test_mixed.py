"""MixedNB's model, against its twin and in its corners."""

import pickle

import numpy as np
import pandas as pd
import pytest
import twins
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import nbfast
from nbfast import MixedNB

X, Y = twins.people()
POISSON = {"visits": "poisson"}


@pytest.mark.parametrize("classes", [3, 19])
def test_against_the_twin(isa, classes):
    y = Y if classes == 3 else np.arange(len(Y)) % classes
    model = MixedNB(columns=POISSON).fit(X, y)
    kinds = ["gaussian", "categorical", "gaussian", "poisson", "categorical", "categorical"]
    assert model.column_kinds_ == dict(zip(X, kinds, strict=True))
    expected, records = twins.table_joint(X, y, model.column_kinds_), X.to_dict("records")
    assert_allclose(model.predict_joint_log_proba(X), expected, rtol=1e-10)
    assert_allclose(model.predict_joint_log_proba(records[:1]), expected[:1], rtol=1e-10)
    assert_allclose(model.predict_proba(X), twins.softmax(expected), atol=1e-10)
    assert_array_equal([list(model.predict_proba_one(row).values()) for row in records], model.predict_proba(X))


def test_one_kind_of_column_is_that_estimator():
    codes, y = twins.sample(200, 4, 3)
    for kind, same in ("gaussian", nbfast.GaussianNB(var_smoothing=0)), ("categorical", nbfast.CategoricalNB()):
        model = MixedNB(columns=dict.fromkeys(range(4), kind), var_smoothing=0).fit(codes.clip(0, 3), y)
        assert_allclose(
            model.predict_proba(codes.clip(0, 3)), same.fit(codes.clip(0, 3), y).predict_proba(codes.clip(0, 3))
        )


def test_tables_and_priors():
    rows, y = [[1.0, "a", 0], [3.0, "a", 2], [8.0, "b", 1], [None, None, None]], list("xxyz")
    model = MixedNB(columns={2: "poisson"}, alpha=0, ddof=1, var_smoothing=0, prior_alpha=2).fit(rows, y)
    assert_allclose(np.exp(model.class_log_prior_), [0.4, 0.3, 0.3])
    pooled = {"mean": 4, "variance": 13}  # y has too few values for ddof, and z none
    assert model.tables_[0] == {"x": {"mean": 2, "variance": 2}, "y": pytest.approx(pooled), "z": pytest.approx(pooled)}
    assert model.tables_[1] == {"x": {"a": 1, "b": 0}, "y": {"a": 0, "b": 1}, "z": {"a": 2 / 3, "b": 1 / 3}}
    assert [rates["rate"] for rates in model.tables_[2].values()] == [1, 1, 1]
    assert model.set_params(class_prior=[2, 1, 1]).fit(rows, y).predict_proba_one([None] * 3)["x"] == pytest.approx(0.5)
    with pytest.raises(ValueError, match="read-only"):
        model.tables_[1]["x"]["a"] = 0


@pytest.mark.parametrize("change", [lambda age: age * 1e-9, lambda age: age * 1e30, lambda age: age + 1e12])
def test_units_and_offsets_change_nothing(isa, change):
    changed = X.assign(age=change(X.age))
    assert_allclose(MixedNB().fit(changed, Y).predict_proba(changed), MixedNB().fit(X, Y).predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("kind, trained, asked", [
    ("gaussian", 0.1, 1e300), ("gaussian", None, 3), ("poisson", 0, 5), ("poisson", 4, 2**53), ("poisson", None, 1),
    ("categorical", None, "new"), ("categorical", "same", "same"),
])  # fmt: skip
def test_a_constant_or_empty_column_cancels(isa, kind, trained, asked):
    model = MixedNB(columns={"extra": kind}).fit(X.assign(extra=trained), Y)
    assert_allclose(model.predict_proba(X.assign(extra=asked)), MixedNB().fit(X, Y).predict_proba(X), atol=1e-12)
    assert model.feature_importances_[-1] == pytest.approx(0, abs=1e-12)


def test_far_and_impossible_rows(isa):
    model = MixedNB(alpha=0).fit(
        [[0, "a", "u"], [1, "a", "u"], [-5, "b", "v"], [6, "b", "v"], [2, "b", "v"]], list("xxyyy")
    )
    rows = [[1e300, None, None], [1e300, "a", None], [0, "a", "v"]] * 11
    assert_allclose(model.predict_proba(rows), [[0, 1], [1, 0], [0.4, 0.6]] * 11)


def test_every_column_ignored():
    model = MixedNB(columns=dict.fromkeys(X, "ignore")).fit(X, Y)
    assert_allclose(model.predict_proba(X), [np.exp(model.class_log_prior_)] * len(X))
    assert model.predict_one({}) == model.predict(X)[0]


@pytest.mark.parametrize("form", [lambda rows: rows, lambda rows: rows.to_dict("records")])
def test_batches_and_weights_equal_one_fit(form):
    frame = X.astype({"job": object})
    frame.loc[:9, ["job", "height"]] = None  # their kinds are not known at first
    weights = np.random.default_rng(1).integers(3, size=len(Y))
    frame.loc[weights == 0, "doors"] = "never counted"
    whole, streamed = MixedNB(columns=POISSON), MixedNB(columns=POISSON)
    whole.fit(frame.loc[frame.index.repeat(weights)], Y.repeat(weights))
    for rows in np.split(np.arange(len(Y)), [1, 10, 11, 12, 300]):
        streamed.partial_fit(form(frame.iloc[rows, :: -1 if rows[0] else 1]), Y[rows], np.unique(Y), weights[rows])
    assert streamed.column_kinds_ == whole.column_kinds_
    assert_allclose(pickle.loads(pickle.dumps(streamed)).predict_proba(frame), whole.predict_proba(frame), atol=1e-12)


def test_a_column_keeps_its_kind():
    model = MixedNB().fit(X, Y)
    with pytest.raises(ValueError, match="'age' was 'gaussian'"):
        model.set_params(columns={"age": "categorical"}).partial_fit(X, Y)


@pytest.mark.parametrize("name", ["alpha", "prior_alpha", "class_prior", "var_smoothing", "ddof", "columns"])
def test_bad_parameters(name):
    with pytest.raises(ValueError, match=name):
        MixedNB(**{name: -1}).fit(X, Y)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_with_scikit_learn():
    assert cross_val_score(make_pipeline(MixedNB()), X, Y).mean() > 0.6
    failed = {
        result["check_name"] for result in check_estimator(MixedNB(), on_fail=None) if result["status"] == "failed"
    }
    assert not failed


def test_the_notebook_view_keeps_text_as_text():
    frame = pd.DataFrame({"<script>": ["<b>", "a&b"], "n": [1, 2], "many": ["p", "q"]})
    html = MixedNB().fit(frame, ["<i>", "$x$"])._repr_html_()
    assert "&lt;script&gt;" in html and "a&amp;b" in html and "variance" in html
    assert not any(tag in html for tag in ("<script>", "<b>", "<i>"))
    assert MixedNB()._repr_html_() is None
