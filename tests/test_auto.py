"""AutoNB's kernels against plain NumPy, and the behaviour that its methods are there for."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import twins
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy
from sklearn.metrics import log_loss, mutual_info_score
from sklearn.utils.estimator_checks import check_estimator
from test_explain import assert_adds_up

import nbfast
from nbfast import AutoNB, MixedNB, _core
from nbfast._statistics.network import Marginals, Network, Rows

X, Y = twins.people(3000)
NEW, NEW_Y = twins.people(1500, seed=1)
each_structure = pytest.mark.parametrize("structure", ["naive", "tree", "averaged"])
all_structures = pytest.mark.parametrize("structure", ["corrected", "naive", "tree", "averaged"])


def chances(codes, y, weights, query, child, parent, size):
    """P(the query's child | its parent, class), from codes with NaN for missing values."""
    if np.isnan(query[child]):
        return np.ones(y.max() + 1)

    def tally(rows):
        return np.bincount(y[rows], weights[rows], y.max() + 1)

    present, same = ~np.isnan(codes[:, child]), codes[:, child] == query[child]
    marginal = (tally(same) + 1) / (tally(present) + size)
    context = np.zeros(len(y), bool) if parent is None else codes[:, parent] == query[parent]
    return (tally(same & context) + 5 * marginal) / (tally(present & context) + 5)


def twin_terms(structure, parents, codes, y, weights, query, sizes):
    """Log-probabilities (units, classes)."""
    columns = range(len(sizes))
    if structure != "averaged":
        return np.log([chances(codes, y, weights, query, j, parents[j], sizes[j]) for j in columns])
    groups = [
        np.prod([chances(codes, y, weights, query, j, None if j == head else head, sizes[j]) for j in columns], axis=0)
        for head in columns
        if not np.isnan(query[head])
    ]
    return np.log([np.mean(groups, axis=0) if groups else np.ones(y.max() + 1)])


def gappy_codes(rows, classes):
    codes, y = twins.sample(rows, 5, classes)
    codes = np.where(np.random.default_rng(1).random(codes.shape) < 0.2, np.nan, codes.cumsum(axis=1) % 4)
    codes[0] = np.nan
    return codes, y, np.random.default_rng(2).uniform(0.5, 2, rows)


@each_structure
@pytest.mark.parametrize("classes", [2, 11])
def test_predictions_against_the_twin(isa, structure, classes):
    codes, y, weights = gappy_codes(900, classes)
    model = AutoNB(columns=dict.fromkeys(range(5), "categorical"), structure=structure).fit(codes, y, weights)
    factors = list(model.column_weights_.values())[: 1 if structure == "averaged" else None]
    # Rows that are equal by chance merge, and count as if each had their mean weight.
    merged = np.unique(np.column_stack([np.nan_to_num(codes, nan=4), y]), axis=0, return_inverse=True)[1].ravel()
    units = (np.bincount(merged, weights) / np.bincount(merged))[merged]
    evidence = weights * (np.bincount(y, weights) / np.bincount(y, weights * units))[y]
    bias = model.predict_joint_log_proba(codes[:1])[0]
    expected = [
        bias + factors @ twin_terms(structure, model.parents_, codes, y, evidence, query, [4] * 5)
        for query in codes[:40]
    ]
    assert_allclose(model.predict_joint_log_proba(codes[:40]), expected, rtol=1e-10)
    assert_array_equal(
        [list(model.predict_proba_one(row).values()) for row in codes[:40]], model.predict_proba(codes[:40])
    )


@each_structure
def test_leave_one_out_equals_refitting(structure):
    (codes, y, weights), sizes, parents = gappy_codes(61, 3), np.full(5, 4, np.int32), [None] * 5
    rows = Rows(list(np.nan_to_num(codes, nan=4).astype(np.uint8).T), sizes, y.astype(np.int32), weights, 3)
    network = Network.naive(sizes)
    marginals = Marginals(sizes, network.count(rows))
    if structure == "tree":
        network, parents = Network(sizes, np.arange(5), np.array([-1, 0, 0, 4, 1])), [None, 0, 0, 4, 1]
    elif structure == "averaged":
        network = Network.averaged(sizes, np.arange(5))
    terms = marginals.held_out(network, network.count(rows), rows)
    for row in range(61):
        expected = twin_terms(structure, parents, codes, y, weights * (np.arange(61) != row), codes[row], sizes)
        assert_allclose(terms[row // 8, :, :, row % 8], expected - expected.mean(axis=1, keepdims=True), atol=1e-12)


def test_conditional_mutual_information():
    codes, y, _ = gappy_codes(500, 3)
    encoded = np.ascontiguousarray(np.nan_to_num(codes, nan=4).T, np.int32)
    found = _core.pair_information(encoded, np.full(5, 4, np.int32), y.astype(np.int32), np.ones(500), 3, 0, 5)
    for a, b in zip(*np.tril_indices(5, -1), strict=True):
        groups = [codes[~np.isnan(codes[:, a] + codes[:, b]) & (y == label)].astype(str) for label in range(3)]
        assert found[a, b] == pytest.approx(sum(len(g) * mutual_info_score(g[:, a], g[:, b]) for g in groups))


def mdl_edges(x, y):
    def bits(labels):
        return entropy(np.bincount(labels), base=2)

    distinct = np.unique(x)
    if len(distinct) < 2:
        return []
    edge = min((distinct[1:] + distinct[:-1]) / 2, key=lambda e: sum(len(p) * bits(p) for p in (y[x < e], y[x > e])))
    left, right = y[x < edge], y[x > edge]
    gain = bits(y) - (len(left) * bits(left) + len(right) * bits(right)) / len(y)
    delta = np.log2(3 ** len(set(y)) - 2) - len(set(y)) * bits(y) + sum(len(set(p)) * bits(p) for p in (left, right))
    if gain <= (np.log2(len(y) - 1) + delta) / len(y):
        return []
    return [*mdl_edges(x[x < edge], left), edge, *mdl_edges(x[x > edge], right)]


@pytest.mark.parametrize("spread", [0, 1, 3, 9])
def test_bins_follow_the_mdl_rule(spread):
    y = np.arange(400) % 4
    x = np.random.default_rng(0).normal(spread * y).round(1)
    others = [y == label for label in range(4)]  # so that bins of equal frequency are not tried
    model = AutoNB(structure="naive").fit(np.column_stack([x, *others]), y)
    assert model.bin_edges_[0].tolist() == pytest.approx(mdl_edges(x, y))


def test_bins_of_many_and_extreme_values(isa):
    x = np.random.default_rng(0).normal(size=60_000)
    x[::7] = 0.25
    y = (x > 1) + 2 * (x == 0.25)
    assert AutoNB().fit(x[:, None], y).score(x[:, None], y) > 0.998
    x, y = np.repeat([-1.7e308, 0, 5e-324, 1, np.nextafter(1, 2), 1.7e308], 50)[:, None], np.arange(300) // 50
    assert_array_equal(AutoNB().fit(x, y).predict(x), y)


@all_structures
def test_a_column_ten_times_over_barely_moves_the_probabilities(structure):
    def repeated(frame):
        return frame.assign(**{f"age{n}": frame.age * n for n in range(1, 10)})

    once = AutoNB(structure=structure).fit(X, Y).predict_proba(NEW)
    assert np.abs(AutoNB(structure=structure).fit(repeated(X), Y).predict_proba(repeated(NEW)) - once).max() < 0.01
    assert np.abs(MixedNB().fit(repeated(X), Y).predict_proba(repeated(NEW)) - once).max() > 0.4


def test_noisy_copies_are_not_counted_again():
    rng = np.random.default_rng(0)
    train, new = (f.assign(**{f"age{n}": rng.normal(f.age, 1) for n in range(9)}) for f in (X, NEW))
    once = log_loss(NEW_Y, AutoNB().fit(X, Y).predict_proba(NEW))
    assert log_loss(NEW_Y, AutoNB().fit(train, Y).predict_proba(new)) < once + 0.02


def test_a_tree_finds_a_dependence():
    bits = np.random.default_rng(0).random((1000, 4)) < 0.5
    model = AutoNB(structure="tree").fit(bits, bits[:, 1] ^ bits[:, 3])
    assert model.structure_ == "tree" and model.score(bits, bits[:, 1] ^ bits[:, 3]) == 1
    assert model.parents_[1] == 3 or model.parents_[3] == 1


@pytest.mark.filterwarnings("ignore:Column .row. looks like")
def test_identifiers_are_left_out_unless_declared():
    order = np.argsort(Y, kind="stable")
    frame = X.iloc[order].assign(
        row=np.arange(3000), name=[f"p{n}" for n in order], ticket=[f"t{n // 3}" for n in order],
        income=np.random.default_rng(0).choice(10**8, 3000, replace=False),
    )  # fmt: skip
    some = np.random.default_rng(0).permutation(3000)[:1500]  # as cross-validation leaves it
    model = AutoNB().fit(frame.iloc[some], Y[order][some])
    assert [name for name, kind in model.column_kinds_.items() if kind == "ignore"] == ["row", "name"]
    assert len(model.predict(frame.drop(columns=["row", "name"]))) == 3000
    declared = AutoNB(columns={"row": "gaussian", "name": "categorical"}).fit(frame, Y[order])
    assert "ignore" not in declared.column_kinds_.values() and declared.score(frame, Y[order]) == 1
    assert declared.column_weights_["name"] < 1.01


@each_structure
def test_explanations(structure):
    model = AutoNB(structure=structure).fit(X.assign(constant=1), Y)
    for row in [*NEW[:30].assign(constant=2).to_dict("records"), dict.fromkeys([*X, "constant"])]:
        why = assert_adds_up(model, row | {"doors": "7"})
        assert set(why.skipped) == {"doors"} | {name for name in row if pd.isna(row[name])}


@all_structures
def test_weights_and_threads(structure):
    weights, results = np.random.default_rng(1).integers(3, size=3000), set()
    for threads, rows, scale in (1, weights >= 0, 1), (2, weights > 0, 1), (5, weights >= 0, 1024):
        nbfast.set_num_threads(threads)
        model = AutoNB(structure=structure).fit(X[rows], Y[rows], scale * weights[rows])
        results.add(pickle.loads(pickle.dumps(model)).predict_proba(NEW).round(14).tobytes())
    assert len(results) == 1


@all_structures
@pytest.mark.parametrize("rows", [[[1.0], [2.0], [3.0]], [[None], [None], [None]], [["a", 1], ["b", 1], ["a", 1]]])
def test_tiny_tables(structure, rows):
    for y, weights in ([0, 1, 0], None), ([5, 5, 5], None), ([0, 1, 2], [1, 0, 1]):
        model = AutoNB(structure=structure).fit(rows, y, weights)
        assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
        assert 1 not in model.predict(rows) or weights is None
    nothing = AutoNB(columns={0: "ignore"}, structure=structure).fit([[1], [2], [3]], [0, 1, 1])
    assert (nothing.predict_one([1]), nothing.column_weights_, nothing.explain([1]).contributions) == (1, {0: 0}, {})


def test_budgets():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=20_000)
    frame = pd.DataFrame({name: pd.Categorical(rng.integers(9000, size=len(y))) for name in "ab"})
    frame = frame.assign(c=rng.random(len(y)) < 0.5, d=lambda frame: frame.c ^ y.astype(bool))
    model = AutoNB().fit(frame, y)
    assert model.score(frame, y) == 1 and model.parents_["a"] is model.parents_["b"] is None
    wide = rng.normal(y[:300, None], size=(300, 1100))
    for structure, table, words in ("tree", frame, "cells"), ("averaged", frame, "cells"), ("tree", wide, "1,000"):
        tracemalloc.start()
        with pytest.raises(ValueError, match=f"{structure}.*{words}"):
            AutoNB(structure=structure).fit(table, y[: len(table)])
        assert tracemalloc.get_traced_memory()[1] < 5e7
        tracemalloc.stop()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_with_scikit_learn():
    failed = {r["check_name"] for r in check_estimator(AutoNB(), on_fail=None) if r["status"] == "failed"}
    assert failed <= {"check_sample_weight_equivalence_on_dense_data"}  # weights are relative, not copies
    assert not hasattr(AutoNB(), "partial_fit")


def test_many_classes_with_few_rows_each():
    rng, y = np.random.default_rng(0), np.arange(2000) % 100
    rows = rng.normal(size=(100, 20))[y] + rng.normal(size=(2000, 20))
    assert AutoNB().fit(rows[:1000], y[:1000]).score(rows[1000:], y[1000:]) > 0.4  # the rule alone finds no cut


@pytest.mark.parametrize("form", [lambda x: x, lambda x: (x > 0) * 1])
def test_numbers_that_matter_only_together(form):
    x = np.random.default_rng(0).normal(size=(4000, 4))
    y = x[:, 0] * x[:, 1] > 0
    assert AutoNB().fit(form(x[:3000]), y[:3000]).score(form(x[3000:]), y[3000:]) > 0.9


def test_heavy_and_repeated_rows_are_one_observation_each():
    rare = np.flatnonzero(Y == "top")[:40]
    rows = np.concatenate([np.flatnonzero(Y == "low"), rare])
    test, truth = NEW[NEW_Y != "mid"], NEW_Y[NEW_Y != "mid"]
    weighted = AutoNB().fit(X.iloc[rows], Y[rows], np.where(Y[rows] == "top", 25, 1))
    assert log_loss(truth, weighted.predict_proba(test)) < 0.5
    rows = np.concatenate([rows, np.tile(rare, 24)])
    assert log_loss(truth, AutoNB().fit(X.iloc[rows], Y[rows]).predict_proba(test)) < 0.5


def test_a_counter_with_a_step_and_a_repeat():
    frame = X.assign(row=np.append(np.arange(2999), 0) * 100)
    assert AutoNB().fit(frame, Y).column_kinds_["row"] == "ignore"
    with pytest.warns(UserWarning, match="identifier"):
        AutoNB().fit(frame[["row"]], Y)


def test_auto_finds_no_dependence_in_noise():
    y = np.arange(2000) % 2
    rows = np.random.default_rng(0).normal(0.15 * y[:, None], size=(2000, 200))
    assert log_loss(y[1000:], AutoNB().fit(rows[:1000], y[:1000]).predict_proba(rows[1000:])) < 0.62


def test_a_trees_explanation_names_each_parent():
    frame, y = twins.people()
    model, row = AutoNB(structure="tree").fit(frame, y), frame.dropna().iloc[0].to_dict()
    parents = {child: parent for child, parent in model.parents_.items() if parent is not None}
    why, (child, parent) = model.explain(row), next(iter(parents.items()))
    assert why.parents == parents and f", given {parent} = " in repr(why)
    assert child not in model.explain(row | {parent: None}).parents
