"""The estimators as users hold them: attributes, containers, single rows, pickles and memory."""

import copy
import enum
import pickle
import tracemalloc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from twins import FIVE, sample

import nbfast
from nbfast import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB

X, Y = sample(100, 4, 3)
NAMES = list("abcd")
each_kind = pytest.mark.parametrize("kind", FIVE)


def fitted_attributes(model):
    return [name for name in dir(model) if name.endswith("_") and name[0] != "_" and hasattr(model, name)]


@each_kind
def test_one_row_in_any_container(kind):
    model = kind().fit(X, np.array(list("xyz"))[Y])
    row, label, chances = X[5], model.predict(X)[5], dict(zip("xyz", model.predict_proba(X)[5], strict=True))
    forms = [row, row.astype("f4"), row.astype("f2"), row.tolist(), tuple(row.tolist()), list(row), row[None]]
    forms += [pd.Series(row), pl.Series(row), sp.csr_matrix(X)[5], sp.csr_array(X)[5], sp.csr_array(row)]
    for form in forms * 2:  # SciPy's classes take the compiled path once they have been met
        assert model.predict_one(form) == label and type(model.predict_one(form)) is str
        assert model.predict_proba_one(form) == pytest.approx(chances, abs=1e-12)


@each_kind
def test_common_rows_are_answered_in_compiled_code(kind):
    model = kind().fit(sp.csr_matrix(X), Y)
    model._predict_batch = model._predict_row = None
    for row in X[0], X[0].tolist(), sp.csr_matrix(X[:1]):
        assert model.predict_one(row) == model.predict(X[:1])[0] == model.predict([X[0].tolist()])[0]


@each_kind
@pytest.mark.parametrize(
    "frame",
    [
        lambda X: pd.DataFrame(X, columns=NAMES),
        lambda X: pd.DataFrame(X, columns=NAMES).astype({"a": "Int8", "b": "f4", "c": object, "d": "category"}),
        lambda X: pd.DataFrame(X, columns=NAMES).astype({"a": "Int8", "b": "f4", "c": "int64[pyarrow]"}),
        lambda X: pl.DataFrame(X, NAMES).cast({"a": pl.UInt8, "b": pl.Float32}),
        lambda X: pa.table(dict(zip(NAMES, X.T, strict=True))),
    ],
)
def test_frames(kind, frame):
    big, y = sample(70_000, 4, 3)  # more than one piece
    model = kind().fit(frame(big), y)
    assert model.feature_names_in_.tolist() == NAMES
    assert_array_equal(model.predict_proba(frame(big)), kind().fit(big, y).predict_proba(big))


def test_names_are_checked():
    frame = pd.DataFrame(X, columns=NAMES)
    model = GaussianNB().fit(frame, Y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(pl.from_pandas(frame[NAMES[::-1]]))
    with pytest.raises(ValueError, match="same order"):
        model.predict_one(frame.iloc[0, ::-1])
    with pytest.warns(UserWarning, match="does not have valid feature names") as caught:
        model.predict(X[:1])
    assert caught[0].filename == __file__
    assert model.predict_one(X[0]) == model.predict_one(frame.iloc[0]) == model.predict(frame)[0]
    del model.feature_names_in_
    assert not hasattr(model, "feature_names_in_")


def test_a_memory_map(tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_array_equal(GaussianNB().fit(mapped, Y).predict_proba(mapped), GaussianNB().fit(X, Y).predict_proba(X))


def test_repeated_counts_are_checked_as_their_sum():
    X = sp.csr_array(([3.0, 1, -1, 2], [1, 0, 1, 0], [0, 3, 4]), shape=(2, 2))
    model = nbfast.MultinomialNB().fit(X, [0, 1])
    assert_array_equal(model.feature_count_, [[1, 2], [2, 0]])
    assert_allclose(model.predict_proba(X), model.predict_proba([[1, 2], [2, 0]]))
    with pytest.raises(ValueError, match="infinity at row 0, column 1"):
        model.predict(sp.csr_array(([1e308, 1e308], [1, 1], [0, 2]), shape=(1, 2)))


def test_repeated_true_is_true():
    matrix = sp.csr_array((np.ones(3, bool), [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    assert MultinomialNB().fit(matrix, [0, 1]).feature_count_.tolist() == [[0, 1], [1, 0]]


def test_labels_in_any_container():
    class Colour(str, enum.Enum):  # noqa: UP042
        RED, BLUE, GREEN = "red", "blue", "green"

    members = [list(Colour)[label] for label in Y]
    words = [member.value for member in members]
    forms = [members, words, tuple(words), np.array(words, object), np.array(words, "T"), pl.Series(words)]
    forms += [pd.Series(words, index=range(100, 0, -1), dtype=dtype) for dtype in (object, "string", "category")]
    forms += [pl.Series(words, dtype=pl.Categorical), pa.chunked_array([words])]
    for form in forms:
        assert_array_equal(
            GaussianNB().fit(X, form).predict(X), GaussianNB().fit(X, np.array(words)).predict(X), strict=True
        )
    assert GaussianNB().fit(X, pd.Series(Y, dtype="Int64")).classes_.dtype == np.int64


@each_kind
def test_attributes_are_read_only_and_can_be_assigned(kind):
    model = kind().fit(X, Y)
    before = model.predict_proba(X)
    for name in fitted_attributes(model):
        value = getattr(model, name)
        if isinstance(value, np.ndarray | list):
            with pytest.raises(ValueError, match="read-only"):
                value[0] = value[0]
        for bad in "text", None, [[[1]]], np.full(np.shape(value[0] if isinstance(value, list) else value), np.nan):
            with pytest.raises(ValueError):
                setattr(model, name, bad)
        if name != "feature_importances_":
            setattr(model, name, value)
    assert_allclose(model.predict_proba(X), before, atol=1e-12)


@each_kind
def test_an_assigned_attribute_holds_until_the_next_fit(kind):
    model, other = kind().fit(X, Y), kind().fit(X, Y[::-1])
    for name in ["theta_", "var_"] if kind is GaussianNB else ["feature_log_prob_"]:
        setattr(model, name, getattr(other, name))
    model.classes_ = ["z", "y", "x"]
    for holder in model, pickle.loads(pickle.dumps(model)):
        assert_allclose(holder.predict_proba(X), other.predict_proba(X), atol=1e-12)
        assert holder.predict(X).tolist() == ["zyx"[label] for label in other.predict(X)]
    model.partial_fit(X, Y)
    assert_allclose(model.predict_proba(X), kind().fit(X, Y, 2).predict_proba(X), atol=1e-12)


def test_the_model_shares_no_memory_with_its_parameters():
    prior, mine = np.array([0.2, 0.3, 0.5]), np.full((3, 4), -1.0)
    model = MultinomialNB(class_prior=prior).fit(X, Y)
    model.feature_log_prob_ = mine
    prior[:], mine[0] = 0, 0
    assert_allclose(model.predict_proba(X[:1]), [[0.2, 0.3, 0.5]])


def test_only_binarize_and_handle_unknown_act_without_a_refit():
    model = BernoulliNB().fit(X, Y)
    expected = model.predict_proba(X > 2)
    model.set_params(binarize=2, alpha=500)
    assert_array_equal(model.predict_proba(X), expected)
    model = pickle.loads(pickle.dumps(model.set_params(binarize="high")))
    with pytest.raises(ValueError, match="binarize"):
        model.predict(X)
    assert_array_equal(model.set_params(binarize=2).predict_proba(X), expected)


@each_kind
def test_copies_predict_the_same_and_learn_apart(kind):
    model = kind().fit(X, Y)
    model.note = "kept"
    before = model.predict_proba(X)
    pickles = [pickle.loads(pickle.dumps(model, protocol)) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
    for twin in [*pickles, copy.copy(model), copy.deepcopy(model)]:
        assert_array_equal(twin.predict_proba(X), before)
        assert (twin.note, twin.partial_fit(X, Y).class_count_.sum()) == ("kept", 200)
    assert_array_equal(model.predict_proba(X), before)


@each_kind
def test_before_a_fit(kind):
    model = pickle.loads(pickle.dumps(kind()))
    assert fitted_attributes(model) == []
    for call in model.predict, model.predict_one, lambda value: setattr(model, "classes_", value):
        with pytest.raises(nbfast.NotFittedError):
            call(X[0])


def test_min_categories_and_growing_batches():
    model = CategoricalNB(min_categories=[1, 4]).partial_fit([[2, 0]], [0], classes=[0, 1]).partial_fit([[0, 1]], [1])
    assert [counts.tolist() for counts in model.category_count_] == [
        [[0, 0, 1], [1, 0, 0]],
        [[1, 0, 0, 0], [0, 1, 0, 0]],
    ]


def peak_bytes(call):
    tracemalloc.start()  # sees the kernels' scratch memory too, which comes from Python's allocator
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@each_kind
@pytest.mark.parametrize(
    "form",
    [np.asfortranarray, lambda X: X.astype("f2"), sp.csr_array, lambda X: pd.DataFrame(X).astype({0: "f4"})],
)
def test_no_copy_of_x_and_no_rows_by_classes(kind, form):
    big, y = sample(100_000, 50, 40)
    big, model = form(big.astype("u1")), kind()
    nbfast.set_num_threads(1)
    assert peak_bytes(lambda: model.fit(big, y).predict(big)) < 8e6  # either would take 32 MB or more


@each_kind
def test_a_sparse_row_costs_by_its_non_zeros(kind):
    wide = sp.csr_array((np.ones(6), [5, 70_000, 9, 5, 8, 99_999], [0, 2, 3, 5, 6]), shape=(4, 100_000))
    model, row = kind().fit(wide, [0, 0, 1, 1]), wide[[0]]
    assert peak_bytes(lambda: model.predict(row)) < 5000


def test_times_as_labels():
    days = Y.astype("M8[D]")
    model = GaussianNB().partial_fit(X, days.astype("M8[ns]"), classes=days.astype("M8[ns]"))
    assert model.predict_one(X[0]) == GaussianNB().fit(X, days).predict(X)[0]


def test_one_rows_result_is_the_callers_own():
    model = GaussianNB().fit([[0], [1], [8], [9]], [1, 1, 2, 2])
    for keep in lambda result: result, lambda result: result[:], memoryview:
        kept = keep(model.predict([[0]]))
        assert (model.predict([[9]])[0], kept[0]) == (2, 1)
    weak = weakref.ref(model.predict([[0]]))
    assert model.predict([[9]]) is not weak()
    for spoil in lambda a: a.resize(0, refcheck=False), lambda a: a.resize((1, 1)), lambda a: a.setflags(write=False):
        spoil(model.predict([[0]]))
        result = model.predict([[9]])
        assert result.tolist() == [2] and result.flags.writeable
