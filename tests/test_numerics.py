"""The numerical promises, on the kinds of input where the obvious formulas break them."""

import numpy as np
import pytest
import scipy.sparse as sp
import twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from twins import FIVE, sample

from nbfast import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

pytestmark = pytest.mark.usefixtures("isa")
dense_and_sparse = pytest.mark.parametrize("form", [np.array, sp.csr_array])


def proba(model, row, form=np.array):
    """One row's probabilities, which must be the same alone and in a panel."""
    alone = model.predict_proba(form(np.array([row], float)))[0]
    assert_array_equal(model.predict_proba(form(np.array([row] * 33, float))), [alone] * 33)
    assert model.predict(form(np.array([row] * 33, float))).tolist() == [model.classes_[alone.argmax()]] * 33
    assert alone.sum() == pytest.approx(1, abs=1e-14)
    return alone


@dense_and_sparse
def test_an_offset_changes_nothing(form):
    X, y = sample(3000, 5, 3)
    near, far = GaussianNB().fit(X, y), GaussianNB().fit(form(X + 1e9), y)
    assert_allclose(far.var_, near.var_, rtol=1e-12)
    assert_allclose(far.predict_proba(form(X + 1e9)), near.predict_proba(X), rtol=0, atol=1e-12)
    assert_allclose(proba(far, X[0] + 1e9, form), proba(near, X[0]), rtol=0, atol=1e-12)


def test_row_by_row_with_an_offset_loses_no_digits():
    X, y = sample(200, 3, 2)
    model = GaussianNB()
    for row, label in zip(X + 1e12, y, strict=True):
        model.partial_fit([row], [label], classes=[0, 1])
        assert np.isfinite(model.predict_proba([row])).all()
    assert_allclose(model.var_, GaussianNB().fit(X, y).var_, rtol=1e-12)


def test_float32_is_counted_in_float64():
    X = (10_000 + 2 * (np.arange(400_000) // 2 % 2)).astype(np.float32)[:, None]
    model = GaussianNB().fit(X, np.arange(len(X)) % 2)
    assert_allclose(model.var_, 1, rtol=1e-6)
    assert model.var_.dtype == model.predict_proba(X[:40]).dtype == model.predict_proba(X[:1]).dtype == np.float32


@dense_and_sparse
@pytest.mark.parametrize("smoothing", [1e-9, 0])
@pytest.mark.parametrize("value", [0.1, 0, 0.2, 1.1, 1e5, 1e200, -1.7e308])
def test_a_constant_column_cancels(form, smoothing, value):
    X, y = sample(90, 4, 3)
    weights = np.random.default_rng(0).uniform(0.1, 1, 90)
    without = GaussianNB(var_smoothing=smoothing).fit(X, y, weights)
    model = GaussianNB(var_smoothing=smoothing).fit(form(np.c_[X, [0.1] * 90]), y, weights)
    assert_allclose(proba(model, [*X[0], value], form), proba(without, X[0]), atol=1e-9)


def test_a_term_shared_by_the_leading_classes_cancels():
    X, y = [[0, 5], [1, 5], [2, 5], [3, 5], [0, 9], [3, 9]], [0, 0, 1, 1, 2, 2]
    expected = proba(GaussianNB().fit([[0], [1], [2], [3]], y[:4]), [1.6])
    assert_allclose(proba(GaussianNB().fit(X, y), [1.6, -1e6]), [*expected, 0], atol=1e-7)


@dense_and_sparse
@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB])
def test_a_huge_count_of_a_neutral_word_cancels(kind, form):
    model = kind().fit([[1, 2, 4], [2, 1, 4]], [0, 1])
    for count in 1e9, 1e18, 1.7e308:
        assert_allclose(proba(model, [1, 0, count], form), [0.4, 0.6], atol=1e-12)


@dense_and_sparse
@pytest.mark.parametrize("far", [1e10, 1e20, 1e200, 1.7e308])
def test_far_out_the_wider_or_nearer_class_wins(form, far):
    assert proba(GaussianNB().fit([[0], [1], [-5], [6]], [0, 0, 1, 1]), [far], form).tolist() == [0, 1]
    equal_widths = GaussianNB().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert proba(equal_widths, [far], form).tolist() == [0, 1]
    assert proba(equal_widths, [-far], form).tolist() == [1, 0]
    crossed = GaussianNB().fit([[-1, -3], [1, 3], [-2, -1], [2, 1]], [0, 0, 1, 1])
    assert proba(crossed, [far, far], form).tolist() == [1, 0]


@pytest.mark.parametrize("kind", [GaussianNB, MultinomialNB, ComplementNB, BernoulliNB])
@given(row=st.lists(st.floats(0, allow_infinity=False), min_size=4, max_size=4), unsmoothed=st.booleans())
def test_finite_input_never_gives_nan(kind, row, unsmoothed):
    X, y = [[0, 1, 0, 2], [0, 3, 0, 2], [1, 0, 0, 2], [4, 0, 0, 5], [2, 2, 0, 0]], [0, 0, 1, 1, 2]
    settings = {"var_smoothing" if kind is GaussianNB else "alpha": 0} if unsmoothed else {}
    model = kind(**settings).partial_fit(X, y, classes=range(4))
    for form in np.array, sp.csr_array:
        assert proba(model, row, form)[3] == 0
        for method in model.predict_log_proba, model.predict_joint_log_proba:
            assert not np.isnan(method(form(np.array([row] * 33)))).any()


@dense_and_sparse
def test_an_impossible_row_gets_the_prior(form):
    X, y = [[1, 0], [0, 1], [0, 1], [0, 1]], [0, 1, 1, 1]
    for model in MultinomialNB(alpha=0), BernoulliNB(alpha=0), CategoricalNB(alpha=0), GaussianNB(var_smoothing=0):
        model.fit(form(X), y)
        assert_allclose(proba(model, [1, 1], form), [0.25, 0.75])
        assert proba(model, [1, 0], form).tolist() == [1, 0]
        assert np.isneginf(model.predict_joint_log_proba(form([[1, 1]]))).all()


def test_a_word_in_one_class_alone_decides_an_unsmoothed_complement():
    model = ComplementNB(alpha=0).fit([[2, 1, 0], [0, 1, 0]], [0, 1])
    assert_allclose(proba(model, [1, 3, 1]), [1, 0], atol=1e-12)


def test_bernoulli_keeps_a_tiny_chance_of_absence():
    model = BernoulliNB(alpha=1e-14).fit([[1]] * 3000, [0] * 1000 + [1] * 2000)
    assert_allclose(proba(model, [0]), [0.5, 0.5], atol=1e-9)


@pytest.mark.parametrize("kind", FIVE)
def test_a_tie_goes_to_the_first_class_however_it_rounds(kind):
    rng = np.random.default_rng(0)
    for _ in range(30):
        X = rng.integers(4, size=(5, 3))
        X[0] = 3
        model = kind().fit(np.vstack([X, X[:, ::-1]]), [0] * 5 + [1] * 5)
        assert proba(model, [3, 1, 3]).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("kind", FIVE)
@dense_and_sparse
@given(cuts=st.sets(st.integers(1, 59), max_size=6))
def test_any_batching_equals_one_fit_and_weight_k_is_k_copies(kind, form, cuts):
    X, y = sample(60, 5, 3)
    weights = np.random.default_rng(0).integers(4, size=60)
    X[weights == 0] = 40
    copies, streamed = kind().fit(X.repeat(weights, axis=0), y.repeat(weights)), kind()
    for rows in np.split(np.arange(60), sorted(cuts)):
        streamed.partial_fit(form(X[rows]), y[rows], [0, 1, 2], weights[rows])
    assert_allclose(streamed.predict_proba(X[weights > 0]), copies.predict_proba(X[weights > 0]), atol=1e-12)


@pytest.mark.parametrize("kind", FIVE)
def test_a_class_without_weight_stays_and_is_never_predicted(kind):
    X, y = sample(60, 5, 3)
    model = kind().fit(X, y, sample_weight=y != 1)
    assert model.classes_.tolist() == [0, 1, 2]
    expected = kind().fit(X[y != 1], y[y != 1]).predict_proba(X[y != 1])
    assert_allclose(model.predict_proba(X[y != 1]), np.insert(expected, 1, 0, axis=1), atol=1e-12)


def test_a_code_met_only_without_weight_is_skipped():
    X, y = np.array([[0, 0], [1, 1], [1, 0], [10**12, 1]]), [0, 1, 1, 0]
    model = CategoricalNB().fit(X, y, sample_weight=[1, 1, 1, 0])
    assert model.n_categories_.tolist() == [2, 2]
    assert_allclose(proba(model, X[3]), proba(CategoricalNB().fit(X[:3, 1:], y[:3]), [1]))


def test_sparse_gaussian_with_columns_that_are_never_zero():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 6)) * (rng.random((200, 6)) < 0.3), np.arange(200) % 2
    X[:, 2] = rng.normal(1e4, 1, 200)
    model = GaussianNB().fit(sp.csr_array(X), y)
    X[:5, 2] = 0
    assert_allclose(model.predict_proba(sp.csr_array(X)), model.predict_proba(X), atol=1e-11)
    X[:5, 2] = 1e4
    expected = twins.softmax(twins.joint(GaussianNB, X, y, X))
    assert_allclose(GaussianNB().fit(sp.csr_array(X), y).predict_proba(sp.csr_array(X)), expected, atol=1e-9)


def test_float32_is_compared_with_a_float32_threshold():
    X = np.array([[0.1], [0.2]])
    for values in X, X.astype(np.float32):
        assert BernoulliNB(binarize=0.1).fit(values, [0, 1]).feature_count_.tolist() == [[0], [1]]


@dense_and_sparse
def test_a_light_outlier_that_comes_first(form):
    model = GaussianNB(var_smoothing=0).fit(form([[1e15], [0.1], [0.2], [0.3]]), [0] * 4, [1e-40, 1, 1, 1])
    assert_allclose([model.theta_[0, 0], model.var_[0, 0]], [0.2, (0.02 + 1e-10) / 3], rtol=1e-12)


def test_a_complement_count_beside_a_huge_one():
    model = ComplementNB(alpha=0).fit([[1e17, 1], [3, 1]], [0, 1])
    assert_allclose(model.feature_log_prob_[0], -np.log([0.75, 0.25]))


def test_an_impossible_row_does_not_go_to_a_class_without_rows():
    model = GaussianNB(priors=[0.2, 0.3, 0.5], var_smoothing=0).fit([[1], [2], [9]], [0, 1, 2], [1, 1, 0])
    assert_allclose(proba(model, [3]), [0.4, 0.6, 0])
