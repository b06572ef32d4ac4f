"""A model answers in SQL and in ONNX as it does in Python."""

import io
import json
import subprocess
import sys
from functools import cache, partial

import engines
import numpy as np
import pandas as pd
import psycopg
import pytest

import nbfast

NAMES = ["select", "a b", 'say "so"', "it's", "ü😀", "x;--", "a.b", "_v0", "source", "back\\slash", "50%", "?"]
WORDS = ["it's", '"q"', "a\\b", "'); DROP TABLE t; --", "naïve", "日本", "a%s", "two\nlines", "007x", "Free", "free "]


@pytest.fixture(scope="module")
def in_postgres():
    if (programs := engines.postgres_programs()) is None or sys.platform == "win32":
        pytest.skip("PostgreSQL is not installed")
    with (
        engines.postgres_server(programs) as folder,
        psycopg.connect(host=folder, user="tests", dbname="postgres", autocommit=True) as connection,
    ):
        yield partial(engines.in_database, connection.cursor(), "postgres")


@pytest.fixture(params=["duckdb", "sqlite", "postgres", "onnx"])
def agrees(request):
    score = getattr(engines, f"in_{request.param}", None) or request.getfixturevalue("in_postgres")

    def check(model, X, given=None):
        given = X if given is None else given
        labels, chances = score(model, X)
        estimator = model.estimator if isinstance(model, nbfast.Decision) else model
        np.testing.assert_allclose(chances, estimator.predict_proba(given), rtol=0, atol=1e-6)
        assert labels == model.predict(given).tolist()

    return check


def random_table(random, rows, classes):
    """Return columns of every kind under awkward names, and labels that depend on them jointly."""
    number, other = random.normal(size=(2, rows))
    word, shop = random.integers(0, len(WORDS), rows), random.integers(0, 90, rows)
    hours = random.integers(-500_000, 500_000, rows)
    columns = [
        number * 10.0 ** random.integers(-6, 7) + random.choice([0, 1e6]),
        other,
        np.where(random.random(rows) < 0.96, 0, random.random(rows)),
        np.array(WORDS, object)[word],
        np.array([f"s{code}" for code in shop], object),
        random.integers(0, 60, rows) * 37 + 10_000,
        random.random(rows) < 0.3,
        np.where(random.random(rows) < 0.4, "yes", None),
        pd.Timestamp(1975, 1, 1) + pd.to_timedelta(hours, "h"),
    ]
    X = pd.DataFrame(dict(zip(random.permutation(NAMES).tolist(), columns, strict=False)))
    for name in X.columns[[1, 3, 8]]:
        X[name] = X[name].mask(random.random(rows) < 0.1)
    score = (number > 0) ^ (word % 2 == 0)
    score = score + (shop % 3 == 0) + (columns[5] % 2) + (hours % 24 > 12) + other + random.normal(0, 0.3, rows)
    return X, np.array(WORDS)[np.digitize(score, np.quantile(score, np.arange(1, classes) / classes))]


@cache
def fitted(seed, kind):
    random = np.random.default_rng(seed)
    X, y = random_table(random, 3100, classes=2 + seed % 2)
    kinds = {X.columns[1]: "kernel", X.columns[5]: "poisson"} if seed % 2 else {X.columns[5]: "categorical"}
    model = nbfast.MixedNB(columns=kinds) if kind == "mixed" else nbfast.AutoNB(structure=kind)
    model.fit(X[100:], y[100:]).save(file := io.BytesIO())
    later = X[:100].copy()
    for name in X.columns[[0, 4, 5]]:
        later[name] = later[name].mask(random.random(100) < 0.15)
    later.iloc[:5, 3] = later.iloc[3:8, 4] = "never seen"
    later.iloc[8:12, 5] = 3
    return nbfast.load(io.BytesIO(file.getvalue())), later


@pytest.mark.parametrize("kind", ["mixed", "corrected", "naive", "tree", "averaged"])
@pytest.mark.parametrize("seed", range(2))
def test_random_tables(agrees, seed, kind):
    agrees(*fitted(seed, kind))


def test_the_random_tables_need_corrections():
    assert all(fitted(seed, "corrected")[0].n_tables_ for seed in range(2))


@pytest.mark.parametrize("kind", ["GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"])
def test_matrices(agrees, kind):
    random = np.random.default_rng(0)
    X = random.poisson(1.5, (300, 70)).astype(float)
    model = getattr(nbfast, kind)().fit(X, random.integers(-1, 2, 300))
    agrees(model, pd.DataFrame(X[:30]).add_prefix("x"), X[:30])


@pytest.mark.parametrize("kind", ["GaussianNB", "MultinomialNB"])
def test_scores_that_would_overflow(agrees, kind):
    X = pd.DataFrame({"a": [1.0, 2, 8, 9], "b": [7.0, 9, 1, 2]})
    agrees(getattr(nbfast, kind)().fit(X, [0, 0, 1, 1]), pd.DataFrame({"a": [1e4, 0, 1e12], "b": [0, 1e9, 1.0]}))


def test_a_tie_goes_to_the_first_class(agrees):
    X = pd.DataFrame({"plan": ["free", "team", "team"]})
    agrees(nbfast.MixedNB().fit(X, ["c", "b", "a"]), pd.DataFrame({"plan": ["team", None, "new"]}))


def test_rows_that_a_class_or_all_rule_out(agrees):
    X = pd.DataFrame({"a": ["p", "q", "q"], "b": ["r", "s", "s"]})
    agrees(nbfast.MixedNB(alpha=0).fit(X, [0, 1, 1]), pd.DataFrame({"a": ["p", "q", "p"], "b": ["r", "s", "s"]}))


@pytest.mark.parametrize("kind", ["float32", "category"])
def test_categories_in_float32(agrees, kind):
    X = pd.DataFrame({"dose": np.float32([0.2, 0.3, 1] * 9)})
    model = nbfast.MixedNB(columns={"dose": "categorical"}).fit(X.astype(kind), [0, 1, 2] * 9)
    agrees(model, X, X.astype(kind))
    agrees(model, X.astype(float).round(3), X.astype(kind))


def test_decisions(agrees):
    model, X = fitted(0, "naive")
    for rule in (
        {"costs": [[0, 1], [5, 0]]},
        {"thresholds": {model.classes_[1]: 0.2}},
        {"thresholds": dict.fromkeys(model.classes_, 0.7), "otherwise": "ask"},
    ):
        agrees(nbfast.Decision(model, **rule), X)


@pytest.mark.parametrize("export", [lambda model: model.to_sql("t", dialect="duckdb"), lambda model: model.to_onnx()])
def test_free_text_is_refused(export):
    with pytest.raises(ValueError, match="'note' is free text"):
        export(nbfast.MixedNB(columns={"note": "text"}).fit([{"note": "a b"}, {"note": "b c"}], [0, 1]))
    with pytest.raises(ValueError, match="free text"):
        export(nbfast.TextNB().fit(["a b", "b c"], [0, 1]))
    with pytest.raises(nbfast.NotFittedError):
        export(nbfast.GaussianNB())


@pytest.mark.parametrize(
    ("options", "cause"), [({"dialect": "excel"}, "dialect"), ({"table": ""}, "table"), ({"keep": ["label"]}, "label")]
)
def test_bad_arguments(options, cause):
    with pytest.raises(ValueError, match=cause):
        nbfast.GaussianNB().fit([[1.0], [2.0]], [0, 1]).to_sql(**{"table": "t", "dialect": "duckdb"} | options)


def test_too_many_columns_for_an_engine_are_refused():
    model = nbfast.MultinomialNB().fit(np.eye(2, 1700), [0, 1])
    with pytest.raises(ValueError, match="postgres allows 1,600"):
        model.to_sql("t", dialect="postgres")


def test_the_metadata_names_the_inputs_and_the_classes():
    graph = nbfast.MixedNB().fit([{"plan": "free"}, {"plan": "team"}], ["left", "stayed"]).to_onnx()
    metadata = {entry.key: entry.value for entry in graph.metadata_props}
    assert json.loads(metadata["classes"]) == ["left", "stayed"]
    assert list(json.loads(metadata["inputs"])) == ["plan"]
    assert {node.domain for node in graph.graph.node} <= {"", "ai.onnx.ml"}


def test_the_libraries_are_imported_only_by_a_call():
    program = "import sys, nbfast; sys.exit('sqlglot' in sys.modules or 'onnx' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", program], check=False).returncode == 0
