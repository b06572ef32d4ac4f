"""Columns of free text and of dates, in both table models."""

import datetime
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_explain import assert_adds_up

import nbfast
import nbfast.dask
from nbfast import AutoNB, MixedNB, TextNB, _core

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=600)
WORDS = np.array([a + b + c for a in "bdgklm" for b in "aeiou" for c in "nrst"])
NOTES = [" ".join(WORDS[[*RNG.integers(120, size=4), *(label * 20 + RNG.integers(30, size=3))]]) for label in Y]
AT = pd.Timestamp("2023-01-01") + pd.to_timedelta(
    RNG.integers(700, size=600) * 24 + Y * 6 + RNG.integers(9, size=600), "h"
)
X = pd.DataFrame({"note": NOTES, "at": AT, "size": RNG.normal(Y / 2)}).mask(RNG.random((600, 3)) < 0.05)
ROWS = X.to_dict("records")
MAKERS = [MixedNB, AutoNB, *(lambda name=name: AutoNB(structure=name) for name in ("naive", "tree", "averaged"))]
each_maker = pytest.mark.parametrize("make", MAKERS)
both = pytest.mark.parametrize("make", MAKERS[:2])


@each_maker
def test_they_work_wherever_other_columns_do(isa, make, tmp_path):
    model = make().fit(X[:400], Y[:400])
    assert model.column_kinds_ == {"note": "text", "at": "datetime", "size": "gaussian"}
    assert model.score(X[400:], Y[400:]) > 0.88 and model.feature_importances_[2] < model.feature_importances_[:2].min()
    expected = model.predict_proba(X)
    model.save(tmp_path / "model")
    for other in model, nbfast.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(other.predict_proba(X), expected)
        assert_array_equal([list(other.predict_proba_one(row).values()) for row in ROWS], expected)
    for row in ROWS[:30]:
        why = assert_adds_up(model, row)
        assert set(why.words.get("note", ())) <= set() if pd.isna(row["note"]) else why.words["note"]
    model._predict_row = None
    assert model.predict_one({"note": "ban bar", "at": "2024-05-01T03:00Z", "size": None}) == 0


@both
@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
@pytest.mark.parametrize(
    "form",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.copy().convert_dtypes(dtype_backend="pyarrow"),  # pandas may overwrite the NaTs it reads
        lambda frame: frame.assign(at=[str(at) for at in frame["at"]]),
        lambda frame: frame.assign(at=[None if pd.isna(at) else f" {at.isoformat()} " for at in frame["at"]]),
    ],
)
def test_every_form_of_a_date_gives_one_model(make, zone, form):
    frame = X.assign(at=X["at"].dt.tz_localize(zone))
    assert_allclose(make().fit(form(frame), Y).predict_proba(form(frame)), make().fit(frame, Y).predict_proba(frame))


def test_parts_follow_the_calendar_and_the_values_own_clock():
    zone = datetime.timezone(datetime.timedelta(hours=-9, minutes=-30))
    times = [
        datetime.datetime(1, 1, 2, tzinfo=zone) + datetime.timedelta(hours=hours) for hours in range(0, 87_000_000, 997)
    ]
    expected = [(time.weekday(), time.hour, time.month - 1, time.timestamp()) for time in times]
    assert_array_equal(_core.DateReader(4).read_values(times), expected)


@both
def test_a_day_is_its_midnight(make):
    days = pd.DataFrame({"day": AT.normalize()})
    expected = make().fit(days, AT.day_of_week > 4).predict_proba(days)
    for form in AT.date, AT.strftime("%Y-%m-%d"):
        assert_allclose(make().fit(pd.DataFrame({"day": form}), AT.day_of_week > 4).predict_proba(days), expected)
    assert_array_equal(expected.argmax(axis=1), AT.day_of_week > 4)


def test_only_autonb_uses_the_instant():
    born = pd.DataFrame({"born": pd.Timestamp("1940") + pd.to_timedelta(RNG.integers(25_000, size=900), "D")})
    y = born.born < "1970"
    assert MixedNB().fit(born, y).score(born, y) < 0.7 < 0.98 < AutoNB().fit(born, y).score(born, y)


@both
@pytest.mark.parametrize("value", ["03/04/2024", "2024-02-30", 20240101, "soon", ["2024-01-01"]])
def test_a_bad_date_is_refused(make, value):
    with pytest.raises(ValueError, match="Column 'at' holds"):
        make().fit(X, Y).predict_one(ROWS[0] | {"at": value})
    with pytest.raises(ValueError, match=r"Column 'at' holds .* in row 600"):
        make().fit([*ROWS, ROWS[0] | {"at": value}], [*Y, 0])


@pytest.mark.parametrize(
    "values, kind",
    [
        ([f"SW{n}A {n % 9}AA" for n in range(300)], "categorical"),
        ([f"PC AB {n}" for n in range(300)], "categorical"),
        ([f"user{n}@example.com" for n in range(300)], "categorical"),
        ([f"1.{n % 12 + 1}.{n // 12 + 1}" for n in range(300)], "categorical"),
        (["Bank transfer (automatic)", "Mailed check", "No internet service"] * 4, "categorical"),
        (["I strongly agree with all of this", "I do not agree with any of this"] * 50, "categorical"),
        ([f"{a} {b}" for a in WORDS[:8] for b in WORDS[:5]] * 8, "categorical"),
        ([f"{a} {b}" for a in WORDS[:8] for b in WORDS[:5]], "text"),
        (NOTES[:2], "text"),
        (NOTES[:250] * 3, "text"),
        ([f"送餐很{chr(0x4E00 + n)}" for n in range(50)], "text"),
    ],
)
def test_what_is_text(values, kind):
    assert MixedNB().fit(pd.DataFrame({"a": values}), np.arange(len(values)) % 2).column_kinds_ == {"a": kind}


def test_mixed_terms_are_the_multinomial_models_and_the_categories():
    words = TextNB(model="multinomial", alpha=1, calibrate=False, ngram_range=(1, 1)).fit(NOTES, Y)
    notes = pd.DataFrame({"note": NOTES})
    assert_allclose(MixedNB().fit(notes, Y).predict_joint_log_proba(notes), words.predict_joint_log_proba(NOTES))
    parts, at = (
        pd.DataFrame({"day": AT.day_name(), "hour": AT.hour.map("h{}".format), "month": AT.month_name()}),
        pd.DataFrame({"at": AT}),
    )
    model = MixedNB().fit(at, Y)
    assert_allclose(model.predict_joint_log_proba(at), MixedNB().fit(parts, Y).predict_joint_log_proba(parts))
    assert model.tables_["at"][0]["Monday"] == MixedNB().fit(parts, Y).tables_["day"][0]["Monday"]


def test_mixed_learns_unlearns_merges_and_runs_on_dask(tmp_path):
    expected, stream = MixedNB().fit(X[:400], Y[:400]), MixedNB()
    for row, label in zip(ROWS[:450], Y[:450], strict=True):
        stream.learn_one(row, label, 0.5)
    for row in range(400, 450):
        stream.unlearn_one(ROWS[row], Y[row], 0.5)
    stream.partial_fit(X[:400], Y[:400], sample_weight=0.5)
    parts = dd.from_pandas(X[:400].assign(y=Y[:400]), npartitions=4)
    for model in (
        stream,
        MixedNB().fit(X, Y).unlearn(X[400:], Y[400:]),
        MixedNB().fit(X[:400], Y[:400], 4).decay(0.25),
        nbfast.merge([MixedNB().fit(X[:400][Y[:400] == label], Y[:400][Y[:400] == label]) for label in range(3)]),
        nbfast.dask.fit(MixedNB(), parts.drop(columns="y"), parts.y),
    ):
        assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-9)
    secret = ROWS[0] | {"note": "zorblax"}
    with pytest.raises(ValueError, match="not learnt"):
        stream.unlearn_one(secret, 0)
    stream.learn_one(secret, 0).unlearn_one(secret, 0).save(tmp_path / "model")
    assert b"zorblax" not in (tmp_path / "model").read_bytes()


@both
def test_blank_and_unknown_text_says_nothing(make):
    model = make().fit(pd.DataFrame({"note": NOTES}), Y)
    assert model.explain({"note": "  "}).skipped == model.explain({"note": None}).skipped == ["note"]
    assert max(model.predict_proba_one({"note": "zzz"}).values()) < 0.6
    assert (
        "note: +ban" in repr(model.explain({"note": "ban <b>"}))
        and "<b>" not in model.explain({"note": "<b>"})._repr_html_()
    )


def test_copies_of_a_text_do_not_vouch_for_each_other():
    noise, frame = RNG.integers(2, size=600), pd.DataFrame({"note": NOTES})
    model = AutoNB().fit(pd.concat([frame[:300]] * 3), np.tile(noise[:300], 3))
    assert -np.log(model.predict_proba(frame[300:])[np.arange(300), noise[300:]]).mean() < 0.75


@pytest.mark.parametrize("keys", [["note"], ["at"], list(X)])
def test_mixed_learns_and_answers_in_place(keys):
    rows = X[keys].to_dict("records")
    model = MixedNB().fit(rows[:200], Y[:200]).learn_one(rows[200], Y[200])
    live, expected = model._state.live, MixedNB().fit(rows[99:300], Y[99:300])
    for row in range(201, 300):
        model.learn_one(rows[row], Y[row]).unlearn_one(rows[row - 201], Y[row - 201])
    with pytest.raises(ValueError, match="not learnt"):
        model.unlearn_one(rows[150], Y[150], 20)
    model.learn_one(rows[0], 0).unlearn_one(rows[0], 0)
    for row in rows[300:330]:
        assert model.predict_proba_one(row) == pytest.approx(expected.predict_proba_one(row), abs=1e-9)
    assert model._state.live is live and model._state.kept_model is None
    assert_allclose(model.predict_proba(rows), expected.predict_proba(rows), atol=1e-9)


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_a_common_text_has_the_rate_of_its_rows(share):
    rng = np.random.default_rng(0)
    y = np.append(rng.random(900) < share, rng.random(600) < 0.5)
    model = AutoNB(columns={"note": "text"}).fit(pd.DataFrame({"note": ["No comment"] * 900 + NOTES}), y)
    assert model.predict_proba_one({"note": "No comment"})[True] == pytest.approx(share, abs=0.12)


def test_similar_texts_of_one_observation_do_not_vouch_for_each_other():
    rng, copies = np.random.default_rng(0), np.repeat(np.arange(400), 5)
    numbers = rng.normal(size=(400, 4))
    y = 2 * numbers[:, 0] + rng.logistic(size=400) > 0
    frame = pd.DataFrame(numbers[copies]).assign(note=[f"{NOTES[row]} {rng.choice(WORDS)}" for row in copies])
    assert AutoNB().fit(frame, y[copies]).feature_importances_[-1] < 0.15
