"""The column kind "kernel"."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from test_explain import assert_adds_up
from test_state import reloaded

import nbfast
from nbfast import AutoNB, MixedNB

RNG = np.random.default_rng(0)
Y = np.arange(2000) % 2
# Both classes have the same mean and spread, but one has two humps.
X = np.where(Y, RNG.choice([-2, 2], 2000) + RNG.normal(0, 0.5, 2000), RNG.normal(0, 2.06, 2000))[:, None]
make = partial(MixedNB, columns={0: "kernel"})


def test_it_is_a_sum_of_normal_curves(isa):
    model, at = make().fit(X, Y), np.linspace(-4, 4, 50)[:, None]
    within = np.sqrt(np.mean([X[label == Y].var() for label in (0, 1)]))
    exact = [stats.norm.pdf(at, X[label == Y, 0], 0.8 * within * 1000**-0.2).mean(axis=1) for label in (0, 1)]
    assert_allclose(2 * np.exp(model.predict_joint_log_proba(at)), np.transpose(exact), atol=0.02)
    points, densities = zip(*model.tables_[0][1].items(), strict=True)
    assert np.trapezoid(densities, points) == pytest.approx(1, abs=0.01)


def test_it_sees_what_a_gaussian_cannot():
    model = make().fit(np.c_[X, RNG.normal(size=2000)], Y)
    assert MixedNB().fit(X, Y).score(X, Y) < 0.55 < 0.7 < make().fit(X, Y).score(X, Y)
    assert model.feature_importances_[0] > 0.9
    assert_adds_up(model, [1.9, 0.0])
    assert model.explain([None, 0.0]).skipped == [0]
    assert model.predict_proba_one([1e9, None])[0] == pytest.approx(0.5, abs=0.01)


def test_it_adds_up():
    whole, parts = make().fit(X[:1500], Y[:1500]), [make().fit(X[at:1500:3], Y[at:1500:3]) for at in range(3)]
    live = make().fit(X[:1490], Y[:1490]).learn_one([99.0], 0).unlearn_one([99.0], 0)
    for row in range(1490, 1500):
        live.learn_one(X[row], Y[row])
    for other in reloaded(nbfast.merge(parts)), make().fit(X, Y).unlearn(X[1500:], Y[1500:]), live:
        assert_allclose(other.predict_proba(X[:50]), whole.predict_proba(X[:50]), atol=1e-9)
    assert live._state.kept_model is None
    with pytest.raises(ValueError, match="not learnt"):
        live.unlearn_one([0.123456], 0)


@pytest.mark.parametrize("rows", [1.7e9 + X, 0 * X, np.where(X > 0, 1, np.nan), np.full_like(X, np.nan)])
def test_values_that_show_no_shape_are_scored_as_gaussian(rows):
    assert_allclose(make().fit(rows, Y).predict_proba(rows), MixedNB().fit(rows, Y).predict_proba(rows))


def test_auto_bins_it():
    model = reloaded(AutoNB(columns={0: "kernel"}).fit(X, Y))
    assert model.column_kinds_ == {0: "kernel"} and len(model.bin_edges_[0]) > 3 and model.score(X, Y) > 0.7
