"""Plans made by hand: any blocks may stand side by side, and each is scored and explained by its formula."""

from itertools import permutations

import numpy as np
import pytest
import twins
from numpy.testing import assert_allclose
from scipy import stats

import nbfast
from nbfast import _core
from nbfast._input.encoders import NumberEncoder
from nbfast._plan.linear import Linear, Poisson
from nbfast._plan.lookup import Lookup
from nbfast._plan.normal import Normal
from nbfast._plan.plan import Plan
from nbfast._plan.schema import TableFeature, TableSchema
from nbfast._serving.scorers import scorer_for

ROWS = 70


def parts(classes):
    """Blocks of two features, each with rows for it and with the terms that it should give, (rows, 2, classes)."""
    rng = np.random.default_rng(classes)
    x, (a, b) = rng.integers(4, size=(ROWS, 2)), rng.uniform(0.5, 2, (2, 2, classes))
    table, column = rng.normal(size=(9, classes)) * (np.arange(9) < 8)[:, None], x[:, :, None]
    centres = np.array([0.0, 1.0])
    return {
        "normal": (
            Normal(a, b, centres, np.ones(classes, bool)),
            x,
            stats.norm.logpdf(column, a + centres[:, None], b**0.5),
        ),
        "linear": (Linear(a, b), x, column * a + b),
        "poisson": (Poisson(a), x, stats.poisson.logpmf(column, a)),
        "lookup": (Lookup(table, np.array([4, 4]), np.full(2, np.inf)), x, table[x + np.array([0, 4])]),
    }


def plan_of(blocks, bias):
    width = sum(block.features for block in blocks)
    features = tuple(TableFeature(position, NumberEncoder(), True) for position in range(width))
    return Plan(np.arange(len(bias)), bias, tuple(blocks), TableSchema(tuple(range(width)), features, "Plan"), bias)


@pytest.mark.parametrize("classes", [2, 11, 37])
@pytest.mark.parametrize(
    "names", [*permutations(["normal", "linear", "poisson", "lookup"], 3), ("normal", "lookup", "normal")]
)
def test_blocks_in_any_order(isa, classes, names):
    blocks, columns, terms = zip(*(parts(classes)[name] for name in names), strict=True)
    X, terms, bias = np.hstack(columns).astype(float), np.hstack(terms), np.linspace(-1, 0, classes)
    is_missing = np.random.default_rng(0).random(X.shape) < 0.2
    X[is_missing], terms[is_missing] = np.nan, 0
    plan = plan_of(blocks, bias)
    assert_allclose(
        scorer_for(plan).source.score(scorer_for(plan), X, "joint", one_row=False), bias + terms.sum(axis=1), atol=1e-12
    )
    why = scorer_for(plan).source.explain(scorer_for(plan), X[0], _core.Contests(len(plan.classes), -1, 0))
    assert why.skipped == np.flatnonzero(is_missing[0]).tolist()
    assert why.contributions == pytest.approx(
        {j: terms[0, j, why.label] - terms[0, j, 0] for j in np.flatnonzero(~is_missing[0])}
    )


def test_a_network_beside_other_blocks(isa):
    X, y = twins.sample(ROWS, 3, 5)
    model = nbfast.AutoNB(structure="averaged").fit(X, y)
    plan = model._compile(model._fitted_model()).plan
    (network,), bias = plan.blocks, plan.bias
    (normal, x, normal_terms), (lookup, _, lookup_terms) = parts(5)["normal"], parts(5)["lookup"]
    plan = plan_of([normal, lookup, network], bias)
    expected = model.predict_joint_log_proba(X) + (normal_terms + lookup_terms).sum(axis=1)
    assert_allclose(
        scorer_for(plan).source.score(scorer_for(plan), np.c_[x, x, X], "joint", one_row=False), expected, atol=1e-12
    )


def test_tables_of_the_wrong_shape_are_refused():
    for block in Linear(np.zeros((2, 3))), Lookup(np.zeros((4, 2)), np.array([2, 2]), np.full(2, np.inf)):
        with pytest.raises(ValueError, match="do not fit together"):
            scorer_for(plan_of([block], np.zeros(2)))
