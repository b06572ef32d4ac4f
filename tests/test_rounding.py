"""Unlearning and decay, where float64 has little left to work with."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_state import reloaded

import nbfast
from nbfast import GaussianNB, MixedNB

each_gaussian = pytest.mark.parametrize("kind", [GaussianNB, MixedNB])
Y = np.arange(600) % 2
X = np.random.default_rng(0).normal(3 * Y)[:, None]
COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "thirds": lambda rng, n: rng.integers(4, size=n) * 0.1 + 1 / 3,
    "rare flag": lambda rng, n: 1.0 * (rng.random(n) < 0.05),
    "rare amount": lambda rng, n: (rng.random(n) < 0.05) * rng.uniform(0, 1e5, n),
    "time": lambda rng, n: 1.7e9 + 1e3 * rng.normal(size=n),
    "heavy tail": lambda rng, n: rng.lognormal(0, 3, n),
}


def with_typo(kind, typo, place):
    if place == "learnt":
        return kind().fit(X, Y).learn_one([typo], 0)
    return kind().fit(np.insert(X, place, typo, axis=0), np.insert(Y, place, 0))


@each_gaussian
@pytest.mark.parametrize("place", [0, 300, "learnt"])
@pytest.mark.parametrize("typo, error", [(1e4, 1e-8), (1e7, 1e-3)])
def test_a_wild_value_is_taken_back(kind, place, typo, error):
    model = with_typo(kind, typo, place).unlearn_one([typo], 0)
    assert_allclose(model.predict_proba(X), kind().fit(X, Y).predict_proba(X), atol=error)
    for row, label in zip(X, Y, strict=True):
        model.unlearn_one(row, label)
    assert not model.class_count_.any()


@each_gaussian
@pytest.mark.parametrize("place", [0, 300, "learnt"])
def test_a_value_that_has_swamped_its_class_is_refused(kind, place):
    model = with_typo(kind, 1e11, place)
    before = model.predict_proba(X)
    for refused in lambda: model.unlearn_one([1e11], 0), lambda: model.unlearn([[1e11], X[1]], [0, 1]):
        with pytest.raises(ValueError, match="lost their spread"):
            refused()
    assert_allclose(model.predict_proba(X), before)


@each_gaussian
@pytest.mark.parametrize("typo", [99999999.0, 2e8])
@pytest.mark.parametrize("other_spread", [1, 100])
def test_a_wild_value_that_keeps_coming_is_refused_before_its_rounding_shows(kind, typo, other_spread):
    rows = X * np.where(Y, other_spread, 1)[:, None]
    model = kind().fit(rows, Y)
    expected = model.predict_proba(rows)
    with pytest.raises(ValueError, match="lost their spread"):
        for _ in range(300):
            model.learn_one([typo], 0).unlearn_one([typo], 0)
            assert_allclose(model.predict_proba(rows), expected, atol=0.03)


@each_gaussian
@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("seed", range(3))
def test_ordinary_rows_are_taken_back_to_the_last(kind, column, seed):
    rng = np.random.default_rng(seed)
    rows, weights, order = COLUMNS[column](rng, 600)[:, None], rng.uniform(0.1, 3, 600) ** seed, rng.permutation(600)
    model, left = kind().fit(rows, Y, weights), order[-8:]
    for row in order[:-8]:
        model.unlearn_one(rows[row], Y[row], weights[row])
    model, expected = reloaded(model), kind().partial_fit(rows[left], Y[left], [0, 1], weights[left])
    assert_allclose(model.predict_proba(rows[left]), expected.predict_proba(rows[left]), atol=1e-3)
    for row in left:
        model.unlearn_one(rows[row], Y[row], weights[row])
    assert not model.class_count_.any()


@each_gaussian
@pytest.mark.parametrize("constant", [0.0, 5.1])
@pytest.mark.parametrize("factor, rounds", [(0.1, 400), (1e-30, 20), (1e-300, 3)])
def test_decay_goes_on_after_a_column_has_turned_constant(kind, constant, factor, rounds):
    rng = np.random.default_rng(0)
    model = kind().fit(np.c_[2 * X, rng.normal(size=600)], Y)
    for _ in range(rounds):
        model.decay(factor)
        for label in Y[:10]:
            model.learn_one([rng.normal(6 * label, 0.5), constant], label)
        assert model.predict([[0, constant], [6, constant]]).tolist() == [0, 1]
    assert reloaded(model).predict([[0, constant], [6, constant]]).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["GaussianNB", "BernoulliNB", "CategoricalNB", "MixedNB", "TextNB"])
def test_a_class_that_never_comes_again_fades_away(name):
    rows = ["a b", "b", "a", "c", "b c"] if name == "TextNB" else [[0, 1], [1, 1], [1, 0], [2, 2], [0, 2]]
    model = getattr(nbfast, name)().fit(rows, [0, 0, 0, 1, 1], [1, 0.3, 0.7, 1, 1])
    for _ in range(110):
        model = reloaded(model.decay(1e-3).partial_fit(rows[3:], [1, 1]))
    assert model.class_count_[0] == 0 and model.predict_one(rows[0]) == 1
