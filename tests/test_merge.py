"""Merging and Dask: the parts give the model of one fit."""

from decimal import Decimal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
import twins
from dask.callbacks import Callback
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import nbfast
from nbfast import GaussianNB, MixedNB, TextNB
from nbfast._io import sampling
from nbfast._io.partitions import paired_partitions

X, Y = twins.sample(300, 5, 4)
FRAME, FRAME_Y = twins.people()
TEXTS, TEXT_Y = twins.messages(300)
PLAIN = {"alpha": 0.5, "calibrate": False}


@pytest.mark.parametrize(
    "make, rows, y",
    [
        *((kind, X, Y) for kind in twins.FIVE),
        (GaussianNB, X + 1e9, Y),
        (lambda: MixedNB(columns={"visits": "poisson"}), FRAME, FRAME_Y),
        (lambda: TextNB(**PLAIN), np.array(TEXTS), TEXT_Y),
        (lambda: TextNB(ngram_range=(2, 3), model="bernoulli", stop_words=["w1"], **PLAIN), np.array(TEXTS), TEXT_Y),
    ],
)
def test_shards_with_different_classes_categories_and_words(make, rows, y):
    weights, by_row = np.linspace(0.5, 2, len(y)), getattr(rows, "iloc", rows)
    shards = [make().fit(by_row[at], y[at], weights[at]) for at in np.split(np.argsort(y), [3, 50, 200])]
    merged, whole = nbfast.merge(iter(shards)), make().fit(rows, y, weights)
    assert_allclose(merged.predict_proba(rows), whole.predict_proba(rows), atol=1e-11)
    assert_array_equal(merged.classes_, whole.classes_, strict=True)
    assert shards[0].class_count_.sum() < 7 and merged.get_params() == whole.get_params()


def test_tables_with_other_orders_and_empty_columns():
    first, second = FRAME[:300].assign(job=np.nan), FRAME[300:].iloc[:, ::-1]
    merged = nbfast.merge([MixedNB().fit(first, FRAME_Y[:300]), MixedNB().fit(second, FRAME_Y[300:])])
    assert_allclose(
        merged.predict_proba(FRAME), MixedNB().fit(pd.concat([first, second]), FRAME_Y).predict_proba(FRAME)
    )


@pytest.mark.parametrize(
    "models, words",
    [
        (list, "one or more"),
        (lambda: [GaussianNB()], "not fitted"),
        (lambda: [GaussianNB().fit(X, Y), MixedNB().fit(X, Y)], "GaussianNB with a MixedNB"),
        (lambda: [GaussianNB().fit(X, Y), GaussianNB(var_smoothing=1).fit(X, Y)], "var_smoothing"),
        (lambda: [nbfast.BernoulliNB(binarize=t).fit(X, Y).set_params(binarize=0) for t in (0, 1)], "binarize"),
        (lambda: [GaussianNB().fit(X, Y), GaussianNB().fit(X[:, 1:], Y)], "different columns"),
        (lambda: [GaussianNB().fit(X, Y), GaussianNB().fit(X, Y.astype(str))], "labels differ"),
        (lambda: [GaussianNB(priors=[0.25] * 4).fit(X, Y + shift) for shift in (0, 1)], "Number of priors"),
        (lambda: [MixedNB().fit(X, Y), MixedNB().fit(X[:, 1:], Y)], "different columns"),
        (
            lambda: [MixedNB().fit(f, FRAME_Y) for f in (FRAME, FRAME.assign(age="old"))],
            "'age' began .* 'old'",
        ),
        (lambda: [nbfast.AutoNB().fit(X, Y)] * 2, "AutoNB"),
        (lambda: [TextNB(model="complement").fit(TEXTS, TEXT_Y)] * 2, "tuned"),
        (lambda: [TextNB(weighting="tfidf", **PLAIN).fit(TEXTS, TEXT_Y)] * 2, "tfidf"),
        (lambda: [TextNB(min_df=2, **PLAIN).fit(TEXTS, TEXT_Y)] * 2, "min_df"),
    ],
)
def test_what_cannot_be_merged(models, words):
    with pytest.raises(ValueError, match=words):
        nbfast.merge(models())


@pytest.mark.parametrize("kind", [*twins.FIVE, MixedNB])
def test_dask_arrays_however_they_are_cut(kind):
    order, weights = np.argsort(Y), np.arange(300) // 20 % 3
    rows, y = da.from_array(X[order], chunks=((20, 0, 1, 79, 100, 50, 50), 2)), Y[order]
    settings = {"priors" if kind is GaussianNB else "class_prior": [0.1, 0.2, 0.3, 0.4]}
    expected = kind(**settings).fit(X[order], y, weights)
    for labels in y, da.from_array(y, chunks=70), da.from_array(y, chunks=rows.chunks[:1]):
        model = nbfast.dask.fit(kind(**settings), rows, labels, weights)
        assert_allclose(nbfast.dask.predict_proba(model, rows).compute(), expected.predict_proba(X[order]), atol=1e-12)
    assert_array_equal(nbfast.dask.predict(model, rows).compute(), expected.predict(X[order]), strict=True)


def test_dask_sparse_blocks_and_unknown_lengths():
    rows, y = da.from_array(X, chunks=(70, 5)), da.from_array(Y, chunks=70)
    model = nbfast.dask.fit(nbfast.MultinomialNB(), rows.map_blocks(sp.csr_matrix), y)
    assert_array_equal(model.feature_count_, nbfast.MultinomialNB().fit(X, Y).feature_count_)
    assert_array_equal(nbfast.dask.predict(model, rows.map_blocks(sp.csr_matrix)).compute(), model.predict(X))
    assert nbfast.dask.fit(GaussianNB(), rows[y > 0], y[y > 0]).classes_.tolist() == [1, 2, 3]


def partitioned():
    """One partition is empty, one has a column all missing and a single class, and `doors` looks numeric in some."""
    frame = FRAME.assign(y=FRAME_Y).sort_values(["y", "doors"], ignore_index=True)
    frame.loc[:59, ["job", "height"]] = None
    parts = dd.from_pandas(frame, npartitions=10)
    return parts[~parts.index.to_series().between(120, 179)], frame.drop(index=range(120, 180))


def test_dask_frames_on_a_cluster():
    parts, frame = partitioned()
    expected = MixedNB().fit(frame.drop(columns="y"), frame.y)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        model = nbfast.dask.fit(MixedNB(), parts.drop(columns="y"), parts.y)
        lazy = nbfast.dask.predict(model, parts), nbfast.dask.predict_proba(model, parts)
        model.fit(FRAME, FRAME_Y[::-1])
        labels, chances = dask.compute(*lazy)
    assert labels.to_dict() == dict(zip(frame.index, expected.predict(frame), strict=True))
    assert list(chances.columns) == ["low", "mid", "top"]
    assert_allclose(chances, expected.predict_proba(frame), atol=1e-12)


def test_dask_text_is_as_if_begun_with_partial_fit():
    parts, tasks = dd.from_pandas(pd.DataFrame({"text": TEXTS, "y": TEXT_Y}), npartitions=6), []
    with Callback(pretask=lambda key, *_: tasks.append(str(key))):  # what the progress bar sees
        model = nbfast.dask.fit(TextNB(model="complement"), parts.text, parts.y)
    expected = TextNB(model="complement").partial_fit(TEXTS, TEXT_Y, [0, 1, 2]).predict_proba(TEXTS)
    assert_allclose(nbfast.dask.predict_proba(model, parts.text).compute(), expected, atol=1e-12)
    assert sum("_count" in task for task in tasks) == 6


def test_dask_errors():
    frame = pd.DataFrame({"a": [str(n) for n in range(40)], "b": [1.0] * 39 + [np.inf], "y": [0, 1] * 20})
    parts = dd.from_pandas(frame.assign(when="03/04/2020"), npartitions=10)
    for estimator, rows, y, words in [
        (MixedNB(), parts[["when"]], parts.y, "'when'.*date"),
        (GaussianNB(), parts[["b"]], parts.y, "partition 9.*infinity at row 3, column 'b'"),
        (GaussianNB(), parts[["y"]].values, [0, 1], "40 rows"),
        (GaussianNB(), parts[parts.y > 5][["b"]], parts[parts.y > 5].y, "no rows"),
        (GaussianNB(), parts[["y"]].values, ["a", np.nan] * 20, "NaN"),
        (GaussianNB(), X, Y, "Dask"),
        (nbfast.AutoNB(), parts[["y"]].values, ["a", np.nan] * 20, "partition .*NaN"),
        (nbfast.AutoNB(), parts[parts.y > 5][["b"]], parts[parts.y > 5].y, "no rows"),
        (TextNB(weighting="tfidf"), parts.a, parts.y, "tfidf"),
    ]:
        with pytest.raises(ValueError, match=words):
            nbfast.dask.fit(estimator, rows, y)
        assert not hasattr(estimator, "classes_")


def test_dask_learns_many_partitions_of_texts_in_chains():
    (texts, y), (new, new_y) = twins.messages(2000), twins.messages(500, seed=1)
    frame = dd.from_pandas(pd.DataFrame({"text": texts, "y": np.where(np.arange(2000) == 1990, 3, y)}), npartitions=80)
    model, whole = nbfast.dask.fit(TextNB(), frame.text, frame.y), TextNB().fit(texts, y)
    assert model.class_count_[3] == 1 and model.vocabulary_.keys() == whole.vocabulary_.keys()
    assert model.score(new, new_y) > whole.score(new, new_y) - 0.03


def test_dask_gives_autonb_all_of_a_small_table():
    frame, y = twins.people(2000)
    parts = dd.from_pandas(frame.assign(y=y), npartitions=7)
    model = nbfast.dask.fit(nbfast.AutoNB(), parts[list(frame)], parts.y)
    assert_allclose(model.predict_proba(frame), nbfast.AutoNB().fit(frame, y).predict_proba(frame))


@pytest.mark.parametrize("weight", [None, 3.0])
def test_dask_samples_the_large_classes_and_restores_the_prior(monkeypatch, weight):
    monkeypatch.setattr(sampling, "MOST_ROWS", 4000)
    rng = np.random.default_rng(0)
    y = np.sort(rng.choice(3, 60_000, p=[0.7, 0.295, 0.005]))
    rows = rng.normal(size=(len(y), 2)) + y[:, None]
    lazy = da.from_array(rows, chunks=(7000, 2))
    sample = sampling.sample_of(paired_partitions(lazy, y=y, sample_weight=weight), 2)
    assert (sample.y == 2).sum() == (y == 2).sum() and len(sample.y) == pytest.approx(4000, rel=0.05)
    model = nbfast.dask.fit(nbfast.AutoNB(), lazy, y, weight)
    assert_allclose(model.class_count_, np.bincount(y) * (weight or 1))
    assert_allclose(model.predict_proba(rows).mean(axis=0), np.bincount(y) / len(y), rtol=0.15)


def test_dask_kinds_of_arrays_and_decimals():
    model = nbfast.dask.fit(MixedNB(columns={1: "poisson"}), da.from_array(X > 1, chunks=70), Y.tolist())
    assert_allclose(model.predict_proba(X > 1), MixedNB(columns={1: "poisson"}).fit(X > 1, Y).predict_proba(X > 1))
    prices = pd.DataFrame({"price": pd.array([Decimal(int(n)) for n in X[:, 0]], pd.ArrowDtype(pa.decimal128(5, 2)))})
    parts = dd.from_pandas(prices.assign(text=prices.index.astype(str)), npartitions=60)
    assert set(nbfast.dask.fit(MixedNB(), parts, pd.Series(Y)).column_kinds_.values()) == {"gaussian"}


def test_merging_adds_columns_and_joins_twin_labels():
    first, second = [{"a": 1.0}, {"a": 2.5}, {"a": 9.0}], [{"a": 3.0, "b": "x"}, {"b": "y"}]
    merged = nbfast.merge([MixedNB().fit(first, ["p", "q", "q"]), MixedNB().fit(second, ["q ", "p"])])
    whole = MixedNB().fit(first + second, ["p", "q", "q", "q", "p"])
    assert merged.classes_.tolist() == ["p", "q"] and merged.feature_names_in_.tolist() == ["a", "b"]
    assert_allclose(merged.predict_proba(first + second), whole.predict_proba(first + second))


def test_dask_takes_kinds_and_decimal_marks_from_the_first_partition():
    amounts = [f"{n},5" for n in range(30)] + ["1,250", "?"] * 15
    frame = pd.DataFrame({"amount": amounts, "y": [0, 1] * 30})
    parts = dd.from_pandas(frame, npartitions=2)
    model = nbfast.dask.fit(MixedNB(), parts[["amount"]], parts.y)
    assert model.tables_["amount"][0]["mean"] == pytest.approx((14.5 + 1.25) / 2)


NUMBERED = pd.DataFrame({"x": np.arange(120) % 3 * 1.0, "y": np.arange(120) % 3, "key": np.arange(120) % 7})
MIXED_UP = NUMBERED.sample(frac=1, random_state=0)[:100]


def shuffled(frame=NUMBERED):
    return dd.from_pandas(frame, npartitions=4).shuffle("key", shuffle_method="disk")


@pytest.mark.parametrize(
    "pair",
    [
        lambda: (dd.from_pandas(MIXED_UP[["x"]], npartitions=3), MIXED_UP.y),
        lambda: (dd.from_pandas(MIXED_UP[["x"]], npartitions=3), dd.from_pandas(MIXED_UP.y, npartitions=5, sort=False)),
        lambda: ((parts := shuffled())[["x"]], parts.y),
        lambda: ((parts := shuffled())[["x"]].repartition(npartitions=2), parts.y),
        lambda: (shuffled()[["x"]], NUMBERED.y),
        lambda: ((parts := shuffled(NUMBERED.set_axis([0] * 120)))[["x"]], parts.y),
        lambda: ((parts := dd.from_pandas(NUMBERED, npartitions=4).set_index("key"))[["x"]], parts.y),
        lambda: ((parts := dd.from_pandas(MIXED_UP, npartitions=3))[["x"]].values, parts.y),
    ],
)
def test_dask_pairs_each_row_with_its_own_label(pair):
    assert nbfast.dask.fit(GaussianNB(), *pair()).theta_.ravel().tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "pair",
    [
        lambda: (dd.from_pandas(MIXED_UP[["x"]], npartitions=3), MIXED_UP.y.to_numpy()),
        lambda: (da.from_array(MIXED_UP[["x"]].to_numpy(), 30), dd.from_pandas(MIXED_UP.y, npartitions=3)),
        lambda: ((parts := shuffled())[["x"]], parts.y.values),
        lambda: ((parts := shuffled())[["x"]].values, parts.y.values),
        lambda: (shuffled()[["x"]], NUMBERED.y.tolist()),
        lambda: (dd.from_pandas(MIXED_UP[["x"]], npartitions=3, sort=False), MIXED_UP.y.to_numpy()),
        lambda: (dd.from_pandas(NUMBERED[["x"]], npartitions=3).reset_index(drop=True), NUMBERED.y),
        lambda: (shuffled().persist()[["x"]], NUMBERED.y.values),
        lambda: (dd.from_pandas(NUMBERED, npartitions=4).shuffle("key", shuffle_method="tasks"), NUMBERED.y.values),
        lambda: (dd.from_pandas(NUMBERED, npartitions=4).sample(frac=1.0), NUMBERED.y.values),
        lambda: (dd.from_pandas(NUMBERED, npartitions=1).sort_values("key"), NUMBERED.y.values),
        lambda: (dd.from_pandas(NUMBERED.assign(id=range(119, -1, -1)), npartitions=4).set_index("id"), NUMBERED.y),
        lambda: (dd.from_pandas(NUMBERED[::-1].reset_index(drop=True), npartitions=4), NUMBERED.y[::-1]),
        lambda: (shuffled(NUMBERED.set_axis([0] * 120))[["x"]], NUMBERED.y.set_axis([0] * 120)),
        lambda: (dd.from_pandas(MIXED_UP[["x"]], npartitions=3), MIXED_UP.y.reset_index(drop=True)),
    ],
)
def test_dask_refuses_rows_and_labels_that_it_cannot_pair(pair):
    with pytest.raises(ValueError, match=r"pair.*Keep y as a column"):
        nbfast.dask.fit(GaussianNB(), *pair())
