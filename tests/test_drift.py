"""`drift` names what has changed, and nothing else."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import nbfast

TABLE_MODELS = {
    "mixed": nbfast.MixedNB,
    "kernel": lambda: nbfast.MixedNB(columns={"charge": "kernel"}),
    "corrected": nbfast.AutoNB,
    "naive": lambda: nbfast.AutoNB(structure="naive"),
    "tree": lambda: nbfast.AutoNB(structure="tree"),
}


def sentences(random, rows, stem="w"):
    return [" ".join(f"{stem}{word}" for word in own) for own in random.zipf(1.3, (rows, 8))]


def customers(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "charge": random.normal(60, 20, rows),
            "gain": random.lognormal(0, 2.5, rows) * (random.random(rows) < 0.1),
            "balance": random.normal(0, 1, rows),
            "age": np.where(random.random(rows) < 0.3, np.nan, random.normal(40, 9, rows)),
            "plan": random.choice(["free", "team", "firm"], rows),
            "shop": random.zipf(1.2, rows).astype(str).astype(object) + "s",
            "is_member": np.where(random.random(rows) < 0.4, "yes", None),
            "joined": pd.Timestamp(2020 + seed, 1, 1) + pd.to_timedelta(random.integers(0, 10**7, rows), "s"),
        }
    )
    return X, X["charge"] + random.normal(0, 20, rows) > 70


@pytest.fixture(scope="module", params=TABLE_MODELS)
def model(request):
    TABLE_MODELS[request.param]().fit(*customers(3000, 0)).save(file := io.BytesIO())
    return nbfast.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("rows", [1, 30, 300, 100_000])
def test_unchanged_rows_are_quiet(model, rows):
    assert [model.drift(customers(rows, seed)[0]).drifted for seed in range(1, 2 if rows > 300 else 12)] == (
        [[]] * (1 if rows > 300 else 11)
    )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("charge", lambda values: values * 100),
        ("charge", lambda values: values / 100),
        ("charge", lambda values: values + 15),
        ("balance", lambda values: values * 10),
        ("age", lambda values: values.fillna(40.0)),
        ("plan", lambda values: values.replace("team", "business")),
        ("plan", lambda values: values.replace("team", "free")),
        ("plan", lambda values: values.map({"free": 0, "team": 1, "firm": 2})),
        ("is_member", lambda values: None),
        ("joined", lambda values: pd.NaT),
    ],
)
def test_a_changed_column_is_named(model, name, change):
    X = customers(1000, 1)[0]
    X[name] = change(X[name])
    assert model.drift(X).drifted == [name]


def test_the_shares_are_exact_in_any_container(model):
    X = customers(400, 1)[0].replace({"plan": {"team": "business", "free": " FREE"}})
    X.loc[:99, "plan"] = None
    for rows in X, X.to_dict("records"):
        report = model.drift(rows)
        assert report["age"][:2] == (pytest.approx(X["age"].isna().mean()), None)
        assert report["plan"][:2] == pytest.approx((0.25, (X["plan"][100:] == "business").mean()))
        assert report["is_member"].missing == pytest.approx(X["is_member"].isna().mean())
        assert (report.rows, list(report), report.note) == (400, list(X), "")


@pytest.mark.parametrize("kind", [nbfast.MixedNB, nbfast.AutoNB])
@pytest.mark.parametrize("constant", [0, 0.1, -7])
def test_a_constant_that_moves(kind, constant):
    kind().fit(np.full((300, 1), constant), [0, 1] * 150).save(file := io.BytesIO())
    model = nbfast.load(io.BytesIO(file.getvalue()))
    found = [model.drift(np.full((300, 1), constant + step, np.float32)).drifted for step in (-1, 0, 1)]
    assert found == [[0], [], [0]]


def test_balanced_weights_raise_no_alarm_in_autonb():
    X, _ = customers(3000, 0)
    y = X["charge"] > 90
    model = nbfast.AutoNB().fit(X, y, np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean())))
    assert model.drift(customers(3000, 1)[0]).drifted == []


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"])
def test_matrices(kind, container):
    X = np.random.default_rng(0).poisson(0.5, (22_000, 6))
    model = getattr(nbfast, kind)().fit(X[:2000], X[:2000, 0] > 0)
    later = X[2000:]
    assert model.drift(container(later)).drifted == model.drift(container(later[:30])).drifted == []
    later[:, 3] += 1
    assert model.drift(container(later)).drifted == [3]
    assert dict(model.drift(container(later[:500]))) == {
        column: pytest.approx(figures) for column, figures in model.drift(later[:500].astype(float)).items()
    }
    with pytest.raises(ValueError, match="features"):
        model.drift(container(later[:, :5]))


def test_a_gap_in_a_matrix_is_reported():
    model = nbfast.GaussianNB().fit(np.arange(400.0).reshape(-1, 2), [0, 1] * 100)
    report = model.drift(np.column_stack([np.arange(400.0), np.full(400, np.nan)]))
    assert (report.drifted, report[1]) == ([1], (1, None, None))


@pytest.mark.parametrize("options", [{}, {"model": "multinomial"}, {"weighting": "tfidf"}, {"ngram_range": (2, 2)}])
def test_texts(options):
    random = np.random.default_rng(0)
    model = nbfast.TextNB(**options).fit(sentences(random, 2000), [0, 1] * 1000)
    assert model.drift(sentences(random, 30)).drifted == model.drift(sentences(random, 9000)).drifted == []
    report = model.drift(sentences(random, 300, "new"))
    assert (report.drifted, report["text"].unseen) == (["text"], 1)
    assert model.drift([""] * 300).drifted == ["text"]


@pytest.mark.parametrize("kind", [nbfast.MixedNB, nbfast.AutoNB])
def test_a_column_of_text(kind):
    random = np.random.default_rng(0)
    model = kind(columns={"note": "text"}).fit(pd.DataFrame({"note": sentences(random, 1000)}), [0, 1] * 500)
    notes = sentences(random, 300), sentences(random, 300, "new"), [""] * 300
    assert [model.drift(pd.DataFrame({"note": own})).drifted for own in notes] == [[], ["note"], ["note"]]


def test_a_compact_model_says_what_it_cannot_judge():
    model = nbfast.TextNB().fit(["good film", "bad film"] * 5, [1, 0] * 5).compact()
    report = model.drift(["good news"] * 100)
    assert (report.drifted, report["text"].unseen) == ([], 0.5)
    assert "cannot say" in report.note


def test_an_older_autonb_says_what_it_cannot_judge():
    models = map(nbfast.load, (Path(__file__).parent / "models").glob("v[12]-*.nbfast"))
    older = [model for model in models if isinstance(model, nbfast.AutoNB)]
    assert older
    for model in older:
        used = [name for name, kind in model.column_kinds_.items() if kind != "ignore"]
        report = model.drift([dict.fromkeys(model.column_kinds_)] * 500)
        assert {name: figures.missing for name, figures in report.items()} == dict.fromkeys(used, 1)
        assert "Fit it again" in repr(report)


def test_a_live_model_follows_its_rows():
    model = nbfast.MixedNB()
    for _ in range(100):
        model.learn_one({"plan": "free"}, 0)
    later = [{"plan": "team"}, {"plan": "free"}] * 50
    assert model.drift(later).drifted == ["plan"]
    for _ in range(100):
        model.learn_one({"plan": "team"}, 1)
    assert model.drift(later).drifted == []


def test_names_stay_text():
    name = "<b>$x^$\x1b"
    report = nbfast.MixedNB().fit([{name: "a"}, {name: "<i>"}] * 50, [0, 1] * 50).drift([{name: "<i>"}] * 100)
    assert "\x1b" not in repr(report)
    assert "<b>" not in report._repr_html_()
    figure = Figure()
    assert [bar.get_width() for bar in report.plot(figure.subplots()).patches] == [0.5, 1]
    figure.savefig(io.BytesIO())
