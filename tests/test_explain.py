"""Explanations add up, and importances find the features that matter."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import twins
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.feature_selection import RFE, SelectFromModel
from twins import FIVE, sample

import nbfast

X, Y = sample(120, 7, 4)


def assert_adds_up(model, row, against=None):
    why, chances = model.explain(row, against), model.predict_proba_one(row)
    ranked = sorted(chances, key=chances.get, reverse=True)
    assert (why.label, why.against) == (
        tuple(ranked[:2]) if against is None else (ranked[int(ranked[0] == against)], against)
    )
    expected = np.log(chances[why.label] / chances[why.against]) if chances[why.against] else np.inf
    assert why.baseline + sum(why.contributions.values()) == pytest.approx(expected, abs=1e-9)
    assert list(why.contributions.values()) == sorted(why.contributions.values(), key=abs, reverse=True)
    return why


@pytest.mark.parametrize("kind", FIVE)
@pytest.mark.parametrize("form", [np.array, sp.csr_array])
@pytest.mark.parametrize("smoothed", [True, False])
def test_arrays(kind, form, smoothed):
    settings = {} if smoothed or kind is nbfast.GaussianNB else {"alpha": 0}
    model = kind(**settings).fit(X[:100], Y[:100], 1 + Y[:100])
    for row in X[90:].clip(0, 3):
        why = assert_adds_up(model, form(row))
        assert_adds_up(model, form(row), against=(why.label + 1) % 4)
        prior_odds = (
            0 if kind is nbfast.ComplementNB else np.log(np.divide(*model.class_count_[[why.label, why.against]]))
        )
        if (kind, form) != (nbfast.BernoulliNB, sp.csr_array):
            assert why.baseline == pytest.approx(prior_odds)
        elif smoothed:
            assert set(why.contributions) == set(np.flatnonzero(row))


def test_tables():
    frame, y = twins.people()
    model = nbfast.MixedNB(columns={"visits": "poisson", "doors": "ignore"}).fit(frame, y)
    for row in frame[:50].to_dict("records"):
        why = assert_adds_up(model, row | {"member": "perhaps"}, against="mid")
        assert set(why.skipped) == {"member"} | {name for name in row if pd.isna(row[name])}
        assert set(why.contributions) == set(row) - {"doors", *why.skipped}


def test_corners():
    constant = nbfast.GaussianNB().fit([[0, 5], [1, 5], [2, 5], [3, 5]], [0, 0, 1, 1])
    assert assert_adds_up(constant, [1.6, 1e200]).contributions[1] == 0
    assert assert_adds_up(constant, [1e308, 5]).contributions[0] == np.inf
    for model in nbfast.MultinomialNB(alpha=0), nbfast.GaussianNB(var_smoothing=0), nbfast.MixedNB(var_smoothing=0):
        why = assert_adds_up(model.fit([[2, 0], [0, 2], [0, 2]], [0, 1, 1]), [2, 2])
        assert (why.contributions, why.skipped) == ({}, [0, 1])
    assert nbfast.CategoricalNB(handle_unknown="ignore").fit(X, Y).explain([99, *X[0, 1:]]).skipped == [0]
    with pytest.raises(ValueError, match="not one of the classes"):
        constant.explain([0, 5], against="0")
    with pytest.raises(ValueError, match="one class"):
        nbfast.GaussianNB().fit(X, 0 * Y).explain(X[0])
    with pytest.raises(ValueError, match="NaN"):
        constant.explain([0, np.nan])


def test_names_stay_text():
    names = ["<script>alert(1)</script>", r"cost in $\oops$", "long " * 40, "two\nlines", *(f"c{j}" for j in range(20))]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 24)), columns=names)
    frame.iloc[20:, :4] += 9
    why = nbfast.GaussianNB().fit(frame, ["<b>"] * 20 + [r"$\no$"] * 20).explain(frame.iloc[0])
    assert (
        "&lt;script&gt;" in why._repr_html_() and "<script>" not in why._repr_html_() and "<b>" not in why._repr_html_()
    )
    assert len(str(why).splitlines()) == 18 and "(9 more)" in str(why)
    figure = Figure()
    ax = why.plot(figure.subplots(), top=5)
    figure.draw_without_rendering()  # would raise on the dollar signs if they were typeset
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(why.log_odds)


@pytest.mark.parametrize("kind", [*FIVE, nbfast.MixedNB, nbfast.AutoNB])
def test_importances_select_the_informative_features(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    counts = rng.poisson(1, (2000, 8))
    counts[:, 2], counts[:, 5] = rng.poisson(0.2 + 2 * y), rng.poisson(2.2 - 2 * y)
    assert kind().fit(counts, y).feature_importances_.sum() == pytest.approx(1)
    for selector in SelectFromModel(kind()), RFE(kind(), n_features_to_select=2):
        assert selector.fit(counts, y).get_support(indices=True).tolist() == [2, 5]


def test_gaussian_importance_is_the_mean_squared_hellinger_distance():
    model, distances = nbfast.GaussianNB().fit(X, Y), np.zeros(7)
    for label, j in np.ndindex(4, 7):
        own, overall = (stats.norm(values.mean(), values.std()) for values in (X[label == Y, j], X[:, j]))
        grid = np.linspace(-20, 20, 4001)
        distances[j] += integrate.trapezoid((own.pdf(grid) ** 0.5 - overall.pdf(grid) ** 0.5) ** 2, grid)
    assert_allclose(model.feature_importances_, distances / distances.sum(), rtol=1e-5)
