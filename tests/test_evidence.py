"""AutoNB claims no more than its rows show: rare classes, codes, gaps, repeats, wide tables and the future."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from test_corrected import loss
from test_explain import assert_adds_up

import nbfast
from nbfast import AutoNB


def reloaded(model):
    model.save(file := io.BytesIO())
    return nbfast.load(io.BytesIO(file.getvalue()))


def combinations(model):
    return [len(one.features) for one in model._fitted_model().statistics.tables.combinations]


def entropy(y):
    return -np.log(np.where(y, y.mean(), 1 - y.mean())).mean()


def named(prefix, codes):
    return np.array([f"{prefix}{code}" for code in codes], object)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_is_calibrated(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(60_000, 6))
    y = rng.random(len(x)) < expit(1.5 * x[:, 0] - 7)
    model = AutoNB().fit(x[:20_000], y[:20_000])
    assert model.n_tables_ <= 64 and loss(model, x[20_000:], y[20_000:]) < entropy(y[20_000:])
    assert model.predict_proba(x[20_000:])[:, 1].mean() == pytest.approx(y[:20_000].mean(), rel=0.3)


def test_a_class_weight_multiplies_the_odds():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=3000), "shop": named("s", rng.integers(60, size=3000))})
    y = rng.random(3000) < expit(2 * frame.x - 3)
    frame["note"] = [f"note {n} is a {'sad' if bad else 'fine'} one" for n, bad in enumerate(y ^ (frame.x > 1))]
    plain, weighted = (AutoNB().fit(frame, y, weights).predict_log_proba(frame) for weights in (None, 1 + 15 * y))
    assert_allclose(np.diff(weighted) - np.diff(plain), np.log(16), atol=1e-3)


@pytest.mark.parametrize("levels", [20, 150, 1000])
def test_unrelated_categories_give_the_base_rate(levels):
    rng = np.random.default_rng(0)
    frame, y = pd.DataFrame({"shop": named("s", rng.integers(levels, size=12_000))}), rng.random(12_000) < 0.2
    assert loss(AutoNB().fit(frame[:3000], y[:3000]), frame[3000:], y[3000:]) < entropy(y[3000:]) + 0.01


@pytest.mark.parametrize("form", ["integers", "floats with gaps", "counted"])
def test_whole_numbers_are_learnt_one_by_one(isa, form):
    rng = np.random.default_rng(0)
    codes, risks, of_row = rng.choice(90_000, 800, False), rng.choice([0.1, 0.9], 800), rng.integers(800, size=16_000)
    frame, y = pd.DataFrame({"zip": codes[of_row]}), rng.random(16_000) < risks[of_row]
    if form == "floats with gaps":
        frame = frame.mask(frame.zip == codes[0])
    groups = frame[:12_000].assign(y=y[:12_000]).value_counts().reset_index()
    given = (groups[["zip"]], groups.y, groups["count"]) if form == "counted" else (frame[:12_000], y[:12_000])
    model = reloaded(AutoNB().fit(*given))
    assert combinations(model) == [1] and model.score(frame[12_000:], y[12_000:]) > 0.88
    for value in int(codes[0]), int(codes[1]), 0.5, -3, 1e300, None:
        assert_adds_up(model, {"zip": value})
    assert 0.2 < model.predict_proba_one({"zip": codes[1] + 0.5})[True] < 0.8


def test_amounts_are_not_taken_for_codes():
    rng = np.random.default_rng(0)
    x = rng.integers(1500, size=(8000, 3))
    assert not combinations(AutoNB().fit(x, rng.random(8000) < expit(3 * np.sin(x[:, 0] / 60) + x[:, 1] / 700 - 1)))


def test_a_pair_of_codes_is_learnt_and_credited_to_both(isa):
    rng = np.random.default_rng(0)
    user, item, other = rng.integers(45, size=(3, 24_000))
    y = rng.random(24_000) < rng.choice([0.1, 0.9], (45, 45))[user, item]
    frame = pd.DataFrame({"user": named("u", user), "item": named("i", item), "other": named("o", other)})
    model = pickle.loads(pickle.dumps(AutoNB().fit(frame[:20_000], y[:20_000])))
    assert combinations(model) == [2] and model.score(frame[20_000:], y[20_000:]) > 0.87
    assert model.feature_importances_[:2].min() > 0.4
    why = assert_adds_up(model, {"user": "u1", "item": "i2", "other": "o3"})
    assert why.contributions["user"] == pytest.approx(why.contributions["item"], rel=0.3)
    assert assert_adds_up(model, {"user": None, "item": "i2", "other": "o3"}).skipped == ["user"]


def test_a_new_code_is_evidence_and_a_gap_is_not():
    rng = np.random.default_rng(0)
    is_new = rng.random(6000) < 0.15
    y = rng.random(6000) < np.where(is_new, 0.7, 0.05)
    frame = pd.DataFrame({"device": named("d", np.where(is_new, 100 + np.arange(6000), rng.integers(100, size=6000)))})
    model = reloaded(AutoNB().fit(frame, y))
    new, gap = model.predict_proba([{"device": "other"}, {"device": None}])[:, 1]
    assert new == pytest.approx(0.7, abs=0.1) and gap == pytest.approx(y.mean(), abs=0.05)
    assert assert_adds_up(model, {"device": "other"}).values == {"device": "(unseen)"}
    with pytest.raises(ValueError, match="device"):
        model.predict_one({})


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("likeness", [0, 0.9])
def test_a_missing_column_costs_about_what_a_refit_does(isa, classes, likeness):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 3))
    x[:, 1] = likeness * x[:, 0] + np.sqrt(1 - likeness**2) * x[:, 1]
    y = np.argsort(np.argsort(2 * x[:, 0] - x[:, 1] + x[:, 2] / 2 + rng.normal(size=8000) / 3)) * classes // 8000
    model = reloaded(AutoNB(class_prior=[1] * classes).fit(x[:4000], y[:4000]))
    for lost in [0], [1], [0, 1, 2]:
        new = x[4000:].copy()
        new[:, lost] = np.nan
        refit = AutoNB(columns=dict.fromkeys(lost, "ignore")).fit(x[:4000], y[:4000])
        assert loss(model, new, y[4000:]) < loss(refit, new, y[4000:]) + 0.08
        assert assert_adds_up(model, new[0]).skipped == lost


def test_a_repaired_row_leaves_an_impossible_class_impossible():
    x = np.random.default_rng(0).normal(size=(2000, 2))
    model = AutoNB(class_prior=[0, 1, 1]).fit(x, np.digitize(x.sum(axis=1), [-1, 1]))
    chances = list(model.predict_proba_one([None, -3]).values())
    assert chances[0] == 0 and sum(chances) == pytest.approx(1)


@pytest.mark.parametrize("levels", [6, 60])
def test_repeated_columns_share_the_work(levels):
    rng = np.random.default_rng(0)
    shop, size = rng.integers(levels, size=4000), rng.normal(size=4000)
    y = (size > np.where(shop % 3 == 0, -1, 1)) ^ (rng.random(4000) < 0.05)
    frame = pd.DataFrame({"code": named("c", shop), "cm": size, "name": named("n", levels - shop), "inch": size / 2.54})
    model, single = reloaded(AutoNB().fit(frame, y)), AutoNB().fit(frame[["code", "cm"]], y)
    assert_allclose(model.predict_proba(frame), single.predict_proba(frame), atol=1e-9)
    assert_allclose(model.feature_importances_[:2], model.feature_importances_[2:])
    assert min(model.score(frame.assign(**{name: None}), y) for name in frame) > 0.85


def test_a_wide_table_keeps_only_the_columns_that_pay():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12_000, 120))
    x[:, 100] = x[:, 5]
    y = rng.random(12_000) < expit(2 * x[:, 5] + 3 * np.sign(x[:, 40] * x[:, 90]) + x[:, 10:20].sum(axis=1) / 2)
    model = reloaded(AutoNB(columns={7: "gaussian"}).fit(x[:8000], y[:8000]))
    read = {column for column, kind in model.column_kinds_.items() if kind != "ignore"}
    assert {5, 7, 40, 90, 100} <= read and len(read & {*range(10, 20)}) >= 9 and len(read) < 30
    everything = AutoNB(columns=dict.fromkeys(range(120), "gaussian")).fit(x[:8000], y[:8000])
    assert loss(model, x[8000:], y[8000:]) < loss(everything, x[8000:], y[8000:]) + 0.005
    assert_allclose(model.predict_proba(x), model.predict_proba(np.asfortranarray(x)))
    x[9000, 40] = np.inf
    with pytest.raises(ValueError, match="40 holds inf in row 9000"):
        model.predict(x)


@pytest.mark.parametrize("structure", ["corrected", "naive", "tree", "averaged"])
def test_the_last_hours_and_unseen_months_do_not_set_the_future(structure):
    rng = np.random.default_rng(0)
    days = np.sort(rng.uniform(0, 90, 30_000))
    y = rng.random(len(days)) < np.where(days > 89, 0.7, np.where(days < 31, 0.05, 0.12))
    past, future = (
        pd.DataFrame({"at": pd.Timestamp("2023-01-01") + pd.to_timedelta(own, "D")}) for own in (days, days[::30] + 91)
    )
    model = reloaded(AutoNB(structure=structure).fit(past, y))
    assert 0.06 < model.predict_proba(future)[:, 1].mean() < 0.2
