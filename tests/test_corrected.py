"""AutoNB's corrected model: its kernels against plain NumPy, and the data that it must not be fooled by."""

import signal

import numpy as np
import pandas as pd
import pytest
import twins
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.metrics import log_loss
from test_explain import assert_adds_up

import nbfast
from nbfast import AutoNB, _core
from nbfast._auto.boosting import rounds
from nbfast._util import progress

X, Y = twins.people(3000)
NEW, NEW_Y = twins.people(1500, seed=1)
each_class_count = pytest.mark.parametrize("classes", [2, 3, 5, 21])


def loss(model, rows, y):
    return log_loss(y, model.predict_proba(rows), labels=model.classes_)


def curved(rows, columns, classes, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    level = x[:, 0] * x[:, 1] + x[:, 2] - x[:, 3] + rng.normal(size=rows) / 2
    return x, np.argsort(np.argsort(level)) * classes // rows


def training(classes, rows=1500):
    rng = np.random.default_rng(0)
    codes = rng.integers(9, size=(3, rows)).astype(np.uint8)
    labels = ((codes[1] > 3) + (codes[1] > 3) * (codes[2] > 5) + (rng.random(rows) < 0.1) * codes[0]) % classes
    chances, state = rng.dirichlet([30] * classes, rows), np.zeros((rows, _core.state_pitch(classes)), np.float32)
    own = chances[np.arange(rows), labels]
    state[:, :classes] = chances if classes > 2 else (1 / own - 1)[:, None]
    flags, weights = np.array([False, True, True]), rng.uniform(0.5, 2, rows)
    counts, judges = rng.integers(1, 3, rows) * 1.0, rng.integers(4, size=rows).astype(np.uint8)
    fields = codes, np.full(3, 9), flags, flags, flags, labels.astype(np.int32), classes, weights, counts, judges, state
    return rounds.Training(*fields), chances


def sampled(booster, size, threads=1):
    return rounds._sample(booster, np.array([booster.need(band) for band in range(booster.bands)]), size, 0.3, threads)


def cells_of(tests, codes):
    return sum(test["answers"][codes[test["feature"]]].astype(int) << level for level, test in enumerate(tests))


@each_class_count
def test_tests_are_the_best_cuts_without_their_judge(isa, classes):
    rows, _ = training(classes)
    booster = _core.Booster(rows, 2, 1, 30, 0.1, 1.5)
    sample, slopes = sampled(booster, 500)
    booster.choose(0, sample, slopes, None)
    slopes, sample = slopes[rows.judges[sample] != 0], sample[rows.judges[sample] != 0]
    codes, tests = rows.codes[:, sample], booster.tests[0]

    def gain(cells):
        sums = np.array([np.bincount(cells, column) for column in slopes.T])
        return (sums[:-1] ** 2 / (sums[-1] + 1.5)).sum()

    for level in range(2):
        before = cells_of(tests[:level], codes)
        cuts = [(codes[j] - np.uint8(shift)) > cut for j in (1, 2) for shift in (0, 1) for cut in range(8)]
        best = max(gain(before + (cut.astype(int) << level)) for cut in cuts)
        assert gain(cells_of(tests[: level + 1], codes)) >= best * (1 - 1e-5)


@each_class_count
def test_a_sample_stands_for_all_rows(classes):
    rows, chances = training(classes, 70_000)
    sample, slopes = sampled(_core.Booster(rows, 2, 1, 3, 0.1, 1), 20_000, 2)
    residuals = rows.weights[:, None] * (np.eye(classes)[rows.labels] - chances)
    assert abs(len(sample) - 20_000) <= 3 and (np.diff(sample) > 0).all()
    expected = residuals.sum(axis=0)[1 if classes == 2 else 0 :]
    assert_allclose(slopes[:, : len(expected)].sum(axis=0), expected, atol=1000)


@each_class_count
def test_cells_take_a_newton_step(isa, classes):
    rows, chances = training(classes, 40_000)
    booster = _core.Booster(rows, 3, 3, 3, 0.1, 1.5)
    for table in range(3):
        booster.choose(table, *sampled(booster, 500), None)
        for band in range(booster.bands):
            booster.add_up(table, band)
        gains, cells = booster.finish(table), cells_of(booster.tests[table], rows.codes)
        residuals = rows.weights * (np.eye(classes)[rows.labels] - chances).T
        parts = residuals, rows.weights * (chances * (1 - chances)).T, residuals * (rows.judges == table)
        G, H, J = (np.array([np.bincount(cells, own, 8) for own in part]).T for part in parts)
        steps = 0.1 * np.clip(G / (H + 1.5), -4, 4)
        assert_allclose(booster.cells[table] / _core.CELL_SCALE, np.diff(steps) if classes == 2 else steps, atol=2e-4)
        judged, at_root = (16 / 3 * ((g - j) * j / (h + 1.5)).sum() for g, h, j in [(G, H, J), np.sum([G, H, J], 1)])
        assert_allclose(gains, [(G**2 / (H + 1.5)).sum(), judged], rtol=2e-3)
        assert booster.credits[table].sum() == pytest.approx(0.1 * (judged - at_root), abs=2e-4 * judged)
        assert_allclose(booster.cell_weights[table], np.bincount(cells, rows.weights, 8), rtol=1e-4)
        chances = softmax(np.log(chances) + steps[cells], axis=1)


@each_class_count
@pytest.mark.parametrize("columns", [5, 150])
def test_scores_equal_their_explanations(isa, classes, columns):
    x, y = curved(4000, columns, classes)
    x[::9, 1] = np.nan
    model = AutoNB().fit(x, y)
    assert model.n_tables_ > 10 and len(model._fitted_model().statistics.tables.discriminants)
    x[:12:2, 0] = x[:12:3, 2] = x[0] = np.nan  # training always had these
    for row in x[:12]:
        assert {*assert_adds_up(model, row).skipped} - {1} == {*np.flatnonzero(np.isnan(row))} - {1}
    assert_array_equal([list(model.predict_proba_one(row).values()) for row in x[:40]], model.predict_proba(x)[:40])


def test_rates_equal_their_twin():
    rng = np.random.default_rng(0)
    codes, is_inside, weights = rng.integers(50, size=900, dtype=np.int32), rng.random(900) < 0.3, rng.random(900)
    bounds = np.array([0, 100, 100, 550, 900])
    folds = np.repeat(range(4), np.diff(bounds))

    def levels(rows):
        inside, outside = (np.bincount(codes[rows], (weights * side)[rows], 52) + 2 for side in (is_inside, ~is_inside))
        return np.floor(128.5 + 12 * np.log(inside / outside))

    by_code, by_row = _core.rate_levels(codes, 52, is_inside.view(np.uint8), weights, bounds, 2)
    assert_array_equal(by_code, levels(folds >= 0))
    assert_array_equal(by_row, np.array([levels(folds != fold) for fold in range(4)])[folds, codes])
    sums = _core.sums_by_byte(by_row, np.column_stack([weights, is_inside]))
    assert_allclose(sums.T, [np.bincount(by_row, own, 256) for own in (weights, is_inside)])


def test_bins_equal_a_search():
    rng = np.random.default_rng(0)
    for count in 0, 1, 2, 127, 128, 254:
        edges, codes = np.sort(rng.choice(300, count, replace=False)) * 1.0, np.empty(301, np.uint8)
        _core.bin_into(np.append(np.arange(300.0), np.nan), edges, codes)
        assert codes.tolist() == [*np.searchsorted(edges, np.arange(300)), count + 1]


@each_class_count
def test_any_threads_and_column_order_give_one_model(classes, tmp_path):
    (x, y), results = curved(70_000 // classes, 6, classes), set()
    for threads, order in (1, slice(None)), (5, slice(None)), (2, slice(None, None, -1)):
        nbfast.set_num_threads(threads)
        AutoNB().fit(x[:, order], y).save(tmp_path / "model")
        results.add(nbfast.load(tmp_path / "model").predict_proba(x[:300, order]).round(12).tobytes())
    assert len(results) == 1


def test_a_value_that_training_always_had_is_averaged_out():
    x = np.random.default_rng(0).random((4000, 2))
    model = AutoNB().fit(x, (x[:, 0] > 0.5) ^ (x[:, 1] > 0.5))
    assert model.predict_proba_one([0.4, 0.9])[True] > 0.99
    assert 0.3 < model.predict_proba_one([None, 0.9])[True] < 0.7


def test_a_gap_that_means_something_is_no_unseen_category():
    rows, y = [{"a": ["x", "y", None][i % 3], "b": i % 2} for i in range(300)], np.arange(300) % 3 == 2
    model = AutoNB().fit(rows, y)
    assert model.predict([{"b": 0}, {"a": "new", "b": 0}]).tolist() == [True, False]
    assert assert_adds_up(model, {"b": 0}).values["a"] == "(absent)"
    assert assert_adds_up(model, {"a": "new", "b": 0}).skipped == ["a"]


def test_noise_gives_the_prior():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(1400, 500)), rng.integers(2, size=1400)
    assert loss(AutoNB().fit(x[:400], y[:400]), x[400:], y[400:]) < 0.72


def test_a_pair_among_many_columns_is_found_and_credited():
    x = np.random.default_rng(0).normal(size=(4000, 150))
    y = (x[:, 7] > 0.2) ^ (x[:, 90] > 0)
    model = AutoNB().fit(x[:3000], y[:3000])
    assert model.score(x[3000:], y[3000:]) > 0.95 and model.feature_importances_[[7, 90]].sum() > 0.8


def test_a_ratio_of_two_close_columns_is_followed():
    rng = np.random.default_rng(0)
    size, y = rng.normal(size=4000), rng.integers(5, size=4000)
    x = np.exp(np.column_stack([size, size + 0.1 * y + rng.normal(size=4000) / 50]))
    assert AutoNB().fit(x[:3000], y[:3000]).score(x[3000:], y[3000:]) > 0.75


def test_columns_whose_values_all_differ_are_no_repeats():
    x = np.random.default_rng(0).normal(size=(150, 3))
    assert AutoNB().fit(x[:100], x[:100, 2] > 0).score(x[100:], x[100:, 2] > 0) > 0.9


@pytest.mark.parametrize("structure", ["corrected", "naive", "tree", "averaged"])
def test_whole_weights_of_distinct_rows_are_counts(structure):
    columns = ["job", "doors"]
    groups = X[columns].assign(y=Y).value_counts(dropna=False).reset_index()
    grouped = AutoNB(structure=structure).fit(groups[columns], groups.y, groups["count"])
    assert loss(grouped, NEW, NEW_Y) < loss(AutoNB(structure=structure).fit(X[columns], Y), NEW, NEW_Y) + 0.005


@pytest.mark.parametrize("structure", ["corrected", "tree"])
@pytest.mark.parametrize("extra", ["customer", "counter", "long", "objects", "instant"])
def test_many_rows_for_each_customer(structure, extra):
    people, numbers = np.repeat(np.arange(800), 8), np.arange(7900)
    key = {
        "customer": np.array([f"c{n}" for n in [*people, *range(-1500, 0)]]),
        "counter": numbers,
        "long": 2**60 + numbers,
        "objects": (2**60 + numbers).astype(object),
        "instant": np.random.default_rng(0).random(7900),
    }[extra]
    model = AutoNB(structure=structure).fit(X.iloc[people].assign(key=key[:6400]), Y[people])
    once = AutoNB(structure=structure).fit(X[:800], Y[:800])
    assert loss(model, NEW.assign(key=key[6400:]), NEW_Y) < loss(once, NEW, NEW_Y) + 0.03
    assert (model.column_kinds_["key"] == "ignore") == (extra not in ("customer", "instant"))


@pytest.mark.parametrize("structure", ["corrected", "naive", "tree", "averaged"])
def test_a_key_that_decides_the_label_is_still_used(structure):
    rng = np.random.default_rng(0)
    products = rng.integers(300, size=3000)
    frame, y = pd.DataFrame({"product": [f"p{n}" for n in products], "noise": rng.random(3000)}), products % 4
    assert AutoNB(structure=structure).fit(frame[:2500], y[:2500]).score(frame[2500:], y[2500:]) > 0.98


def test_progress_is_shown_only_when_asked_for(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN", 0)
    AutoNB().fit(X, Y)
    assert not capsys.readouterr().err
    AutoNB(verbose=True).fit(X, Y)
    assert "8 of at most 400 tables" in capsys.readouterr().err


def test_an_interrupted_fit_keeps_the_model(monkeypatch):
    def interrupt(self, state):
        if "tables" in state:
            signal.default_int_handler(signal.SIGINT, None)

    model = AutoNB().fit(X, Y)
    monkeypatch.setattr(progress.Progress, "report", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*curved(2000, 4, 5))
    assert len(model.classes_) == 3
