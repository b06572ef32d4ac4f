"""Decisions, shortlists, scorecards, and the other ways to use a fitted model."""

import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import twins
from cases import CASES, COUNTS, LABELS, fitted
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import nbfast
from nbfast import AutoNB, Decision, MultinomialNB, TextNB

each_case = pytest.mark.parametrize("name", CASES)
MODEL = MultinomialNB().fit(COUNTS, LABELS)
CHANCES = MODEL.predict_proba(COUNTS)


def answers(decision, rows):
    batch = decision.predict(rows).tolist()
    assert list(map(decision.predict_one, rows)) == batch
    return batch


@each_case
def test_the_least_expected_cost_wins(isa, name):
    (model, X), costs = fitted(name), np.random.default_rng(0).uniform(size=(3, 4)) - np.eye(3, 4)
    expected = np.array([*"xyz", "ask"])[(model.predict_proba(X) @ costs).argmin(axis=1)].tolist()
    Decision(model, costs=costs, otherwise="ask").save(file := io.BytesIO())
    loaded = nbfast.load(io.BytesIO(file.getvalue()))
    assert answers(loaded, X) == answers(pickle.loads(pickle.dumps(loaded)), X) == expected
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_costs_by_label_default_to_plain_errors():
    by_label = Decision(MODEL, costs={"x": {"y": 9, "ask": 0.3}, "z": {"ask": 0.4}}, otherwise="ask")
    table = Decision(MODEL, costs=[[0, 9, 1, 0.3], [1, 0, 1, 1], [1, 1, 0, 0.4]], otherwise="ask")
    assert answers(by_label, COUNTS) == answers(table, COUNTS) and "ask" in answers(table, COUNTS)


def test_thresholds():
    _, y, z = CHANCES.T
    named = np.where((y >= 0.3) & ~((z >= 0.2) & (z > y)), "y", np.where(z >= 0.2, "z", "x"))
    assert answers(Decision(MODEL, thresholds={"y": 0.3, "z": 0.2}), COUNTS) == named.tolist()
    sure = [
        label if chance >= 0.6 else -1 for label, chance in zip(MODEL.predict(COUNTS), CHANCES.max(axis=1), strict=True)
    ]
    assert answers(Decision(MODEL, thresholds=0.6, otherwise=-1), COUNTS) == sure and -1 in sure
    assert answers(Decision(MODEL), COUNTS) == MODEL.predict(COUNTS).tolist()


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"thresholds": {"w": 0.5}}, "'w'"),
        ({"thresholds": {"x": np.nan}}, "thresholds"),
        ({"thresholds": [0.5] * 3}, "thresholds"),
        ({"thresholds": 0.5}, "otherwise"),
        ({"thresholds": 0.5, "otherwise": [1]}, "otherwise"),
        ({"thresholds": 0.5, "costs": np.eye(3)}, "not both"),
        ({"costs": {"x": {"ask": 1}}}, "'ask'"),
        ({"costs": {"x": 2}}, "nested"),
        ({"costs": {"x": {"y": np.inf}}}, "finite"),
        ({"costs": pd.DataFrame(np.eye(3))}, "to_dict"),
    ],
)
def test_a_mistaken_rule_is_named_and_changes_nothing(options, cause):
    for call in "predict", "predict_one":
        with pytest.raises(ValueError, match=cause):
            getattr(Decision(MODEL, **options), call)(COUNTS[:1])
    with pytest.raises(ValueError, match=cause):
        Decision(unfitted := MultinomialNB(), **options).fit(COUNTS, LABELS)
    assert not hasattr(unfitted, "classes_")


def test_a_decision_follows_its_model_and_its_parameters():
    model = MultinomialNB().fit(COUNTS, LABELS)
    decision, row = Decision(model, thresholds={"x": 0}), [9, 0, 0, 0]
    assert answers(decision, [row]) == ["x"] != answers(decision.set_params(thresholds=None), [row])
    model.learn_one([90, 0, 0, 0], "a", 100)
    assert answers(decision, [row]) == ["a"] == decision.classes_[:1].tolist()
    decision._decide_row = None
    decision.predict([row])
    assert decision.predict_one(row) == "a"


def test_a_decision_scores_labels_as_its_model_does():
    decision = Decision(MODEL, thresholds=0.6, otherwise=-1)
    assert decision.score(COUNTS, np.char.add(LABELS, " ")) == np.mean(decision.predict(COUNTS) == LABELS)
    with pytest.raises(ValueError, match="the model predicts labels"):
        decision.score(COUNTS, np.arange(60) % 3)


def test_a_decision_is_an_estimator():
    search = GridSearchCV(Decision(MultinomialNB()), {"thresholds": [{"x": 0}, None], "estimator__alpha": [1, 2]})
    assert search.fit(COUNTS, LABELS).best_params_["thresholds"] is None
    assert not hasattr(clone(search.best_estimator_), "classes_")


@each_case
@pytest.mark.parametrize("k", [1, 2, 9])
def test_a_shortlist(isa, name, k):
    model, X = fitted(name)
    (labels, chances), logs = model.predict_top(X, k), model.predict_log_proba(X)
    order = np.argsort(-logs, axis=1, kind="stable")[:, :k]
    assert_array_equal(labels, model.classes_[order])
    assert_allclose(chances, np.exp(np.take_along_axis(logs, order, 1)))


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sp.csr_array])
def test_a_shortlist_needs_no_table_of_all_classes(form):
    X = np.random.default_rng(0).poisson(1, (8000, 9))
    model, rows = MultinomialNB().fit(X, np.arange(8000) % 2000), form(X)
    tracemalloc.start()
    labels = model.predict_top(rows, 2)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7 and (labels[:, 0] == model.predict(rows)).all()
    X[5000, 3] = -1
    with pytest.raises(ValueError, match="row 5000"):
        model.predict_top(form(X), 2)
    with pytest.raises(ValueError, match="'k' parameter must"):
        model.predict_top(rows, 0)


def test_a_scorecard_adds_up():
    X, y = twins.people(2000)
    model = AutoNB(structure="naive", class_prior={"low": 1, "mid": 1, "top": 8}).fit(X[["age", "job"]], y)
    for row in X[["age", "job"]].dropna()[:20].to_dict("records"):
        ages = [
            next(v for (low, high), v in own.items() if low < row["age"] <= high)
            for own in model.tables_["age"].values()
        ]
        points = model.intercept_ + ages + [own[row["job"]] for own in model.tables_["job"].values()]
        assert_allclose(softmax(points), list(model.predict_proba_one(row).values()))
    assert not hasattr(AutoNB().fit(X, y), "tables_")
    assert "Monday" in AutoNB(structure="naive").fit(CASES["auto"][1], LABELS).tables_["at"]["x"]


def test_autonb_takes_a_prior(tmp_path):
    X, y = twins.people(1000)
    plain = AutoNB().fit(X, y)
    AutoNB(class_prior=[7, 2, 1]).fit(X, y).save(tmp_path / "model")
    expected = softmax(plain.predict_log_proba(X) - plain.class_log_prior_ + np.log([7, 2, 1]), axis=1)
    assert_allclose(nbfast.load(tmp_path / "model").predict_proba(X), expected)


def test_a_file_object_must_be_binary():
    with pytest.raises(TypeError, match="binary"):
        MODEL.save(io.StringIO())
    with pytest.raises(TypeError, match="binary"):
        nbfast.load(io.StringIO("text"))
    with pytest.raises(ValueError, match="Cannot load the file"):
        nbfast.load(io.BytesIO(b"no model"))


@each_case
def test_every_fitted_model_shows_itself(name):
    assert CASES[name][0]()._repr_html_() is None
    assert "<table" in fitted(name)[0]._repr_html_()


def test_users_text_stays_text_in_a_notebook():
    frame, y = pd.DataFrame({"<i>": [0, 1] * 9}), ["<b>", "a"] * 9
    for model in (
        AutoNB().fit(frame, y),
        MultinomialNB().fit(frame, y),
        TextNB(tokens=str.split).fit(["<i>", "x"] * 9, y),
    ):
        html = model._repr_html_()
        assert "&lt;b&gt;" in html and "&lt;i&gt;" in html and "<b>" not in html and "<i>" not in html


def test_learning_is_passed_on_and_a_chained_call_keeps_the_rule():
    decision = nbfast.Decision(nbfast.MultinomialNB(), thresholds=0.99, otherwise="ask")
    assert decision.partial_fit([[3, 0]], ["a"], classes=["a", "b"]).learn_one([0, 3], "b").predict_one([0, 1]) == "ask"
    assert decision.decay(0.5).unlearn_one([0, 3], "b", 0.25).unlearn([[3, 0]], ["a"], 0.25) is decision
    assert decision.estimator.class_count_.tolist() == [0.25, 0.25]
    assert not hasattr(nbfast.Decision(nbfast.AutoNB()), "learn_one")
